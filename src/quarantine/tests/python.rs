//! Skipping a test in Python.

use super::{
    assert_refuses, assert_releases, assert_skips, edit, flake, marked_file, release, skip,
    with_test_skipped,
};
use crate::quarantine::Refusal;

#[test]
fn a_python_test_gets_its_decorator_and_its_import_below_the_future() {
    let sample = "\"\"\"Doc.\"\"\"\nfrom __future__ import annotations+\n\nimport pytest+\n\n\ndef test_a_b(): pass\n\n\n\
                  +@pytest.mark.skip(reason=\"N\")\n+def test_a(): pass\n";
    assert_skips("test_a.py", "test_a", sample);
    assert_skips(
        "t.py",
        "test_a",
        "#!/usr/bin/env python\n+import pytest\n\n\n@pytest.mark.skip(reason=\"N\")\n+async def test_a(): pass\n",
    );
    let sample = "import pytest\nslow = pytest.mark.slow\ndef test_a(): pass\nclass TestCart:\n    +@pytest.mark.skip(reason=\"N\")\n    +@slow\n    def test_a(self): pass\n";
    assert_skips("t.py", "TestCart::test_a", sample);
    let sample = "+import unittest\n+from unittest import TestCase  # why\nclass Cart(TestCase):\n  +@unittest.skip(\"N\")\n  +def test_a(self): pass\n";
    assert_skips("t.py", "tests.t.Cart.test_a", sample);
}

#[test]
fn one_python_parameter_is_skipped_alone_or_refused() {
    let sample = "import pytest\n@pytest.mark.parametrize('f', [\n    +pytest.param(\n        +'ipv4'+,\n        \
                  marks=pytest.mark.skip(\n            reason='N',\n        ),\n    )+,\n    'ipv6',\n])\ndef test_a(f): pass\n";
    assert_skips("t.py", "test_a[ipv4]", sample);
    assert_refuses(
        "t.py",
        "test_a[1-2]",
        "@pytest.mark.parametrize('a,b', [(1, 2)])\ndef test_a(a, b): pass\n",
        Refusal::OneCase,
    );
    assert_refuses(
        "t.py",
        "test_a[x]",
        "@pytest.mark.parametrize('a', ['x', 'y'], ids=['y', 'x'])\ndef test_a(a): pass\n",
        Refusal::OneCase,
    );
    let inherited = "class TestA:\n  def test_a(self): pass\nclass TestB(TestA): pass\n";
    assert!(matches!(
        skip("t.py", "TestA::test_a", inherited.as_bytes()),
        Err(Refusal::Inherited)
    ));
}

#[test]
fn bytes_that_are_not_utf_8_are_kept() {
    let after = skip(
        "t.py",
        "test_a",
        b"# coding: latin-1\nimport pytest\ndef test_a(): assert 'caf\xe9'\n",
    )
    .unwrap();
    assert!(after.ends_with(b"assert 'caf\xe9'\n"));
}

#[test]
fn one_of_anyios_backends_is_skipped_by_its_name() {
    let sample = "+import os\n\n+import anyio+\nimport pytest+\n\n\nasync def test_a():\n    \"\"\"Doc.\"\"\"\n\
                  +    if os.getenv(\"PYTEST_CURRENT_TEST\", \"\").endswith(\n        \"::test_a[trio] (call)\",\n    ):\n        \
                  pytest.skip(\"N\")\n\n+    # Why.\n    await f()\n";
    assert_skips("t.py", "test_a[trio]", sample);
    let source = "def test_a(token):\n    f()\n";
    assert_refuses("t.py", "test_a[9f86d081884c]", source, Refusal::OneCase);
}

#[test]
fn an_import_is_removed_with_the_last_marker_unless_it_was_there() {
    let tests = "\n\ndef test_a():\n    pass\n\n\ndef test_b(x):\n    pass\n";
    for head in [
        "import sys\n",
        "import pytest\n",
        "import os\n",
        "\"\"\"Doc.\"\"\"\n",
        "from . import a\n",
        "A = 1\n",
    ] {
        for order in [["test_a", "test_b[x]"], ["test_b[x]", "test_a"]] {
            let original = format!("{head}{tests}");
            let one = skip("t.py", "test_a", original.as_bytes()).unwrap();
            let both = skip("t.py", "test_b[x]", &one).unwrap();
            let one = release("t.py", order[0], &both).unwrap();
            assert!(String::from_utf8_lossy(&one).contains("import pytest\n"));
            let none = release("t.py", order[1], &one).unwrap();
            assert_eq!(String::from_utf8_lossy(&none), original);
        }
    }
}

#[test]
fn the_markers_of_the_first_release_are_removed_too() {
    let sample = "import os\nfrom a import b+\nimport pytest+\n\n\n+@pytest.mark.skip(reason=\"N\")\n+def test_a(): pass\n";
    assert_releases("t.py", "test_a", sample);
    let sample = "import pytest\n@pytest.mark.parametrize('f', [+pytest.param(+'ipv4'+, marks=pytest.mark.skip(reason=\"N\"))+, 'ipv6'])\ndef test_a(f): pass\n";
    assert_releases("t.py", "test_a[ipv4]", sample);
}

#[test]
fn a_method_that_any_file_inherits_is_refused() {
    for (other, is_an_heir) in [
        (
            "from t import TestA as Base\nclass TestB(Mixin, Base): pass",
            true,
        ),
        (
            "import t\nclass TestA(\n    t.TestA,  # why: so\n): pass",
            true,
        ),
        ("class TestA: pass\nclass TestB(TestA): pass", false),
        ("from t import TestA\nclass TestB(TestAB): pass", false),
    ] {
        let files = [
            (
                "t.py",
                b"class TestA:\n  def test_a(self): pass\n".as_slice(),
            ),
            ("lib/u.py", other.as_bytes()),
        ];
        let refusal = edit(with_test_skipped, "TestA::test_a", &files).err();
        assert_eq!(refusal, is_an_heir.then_some(Refusal::Inherited), "{other}");
    }
}

#[test]
fn a_unittest_method_that_another_calls_is_refused() {
    let source =
        "class A(TestCase):\n  def test_a(self): pass\n  def test_b(self): self.test_a()\n";
    assert!(skip("t.py", "t.A.test_b", source.as_bytes()).is_ok());
    assert!(matches!(
        skip("t.py", "t.A.test_a", source.as_bytes()),
        Err(Refusal::Other(_))
    ));
}

#[test]
fn a_test_that_another_test_file_imports_is_refused() {
    let source = "def test_a(db): pass\nclass TestB:\n  def test_b(self, db): pass\n  def test_c(self): pass\n";
    for (name, other, is_imported) in [
        ("test_a", "from test_lite import *", true),
        (
            "test_a",
            "from .test_lite import (\n  db,\n  test_a,\n)",
            true,
        ),
        (
            "test_a",
            "from tests.test_lite import db, \\\n  test_a as test_z",
            true,
        ),
        (
            "test_a",
            "import test_lite\ntest_a = test_lite.test_a\n",
            true,
        ),
        ("TestB::test_b", "from test_lite import TestB", true),
        ("TestB::test_c", "from test_lite import *", true),
        (
            "TestB::test_c",
            "from test_lite import TestB\n@fixture(autouse=True)\ndef pg(): pass",
            true,
        ),
        ("TestB::test_c", "from test_lite import TestB", false),
        ("test_a", "from test_lite import db  # not test_a", false),
        (
            "test_a",
            "from test_lite import *\ndef test_a(): pass",
            false,
        ),
        (
            "test_a",
            "from ..test_lite import *\nfrom old.test_lite import *",
            false,
        ),
    ] {
        let files = [("tests/test_lite.py", source), ("tests/test_pg.py", other)];
        assert_eq!(
            marked_file(&flake(name, "tests/test_lite.py"), &files).err(),
            is_imported.then(|| Refusal::Imported("tests/test_pg.py".to_owned())),
            "{other}"
        );
    }
}
