//! Skipping a test in Python.

use super::{assert_refuses, assert_skips, skip};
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
    let sample = "import pytest\ndef test_a(): pass\nclass TestCart:\n    +@pytest.mark.skip(reason=\"N\")\n    +@slow\n    def test_a(self): pass\n";
    assert_skips("t.py", "TestCart::test_a", sample);
    let sample = "from unittest import TestCase  # why+\nimport unittest+\nclass Cart(TestCase):\n  +@unittest.skip(\"N\")\n  +def test_a(self): pass\n";
    assert_skips("t.py", "tests.t.Cart.test_a", sample);
}

#[test]
fn one_python_parameter_is_skipped_alone_or_refused() {
    let sample = "import pytest\n@pytest.mark.parametrize('f', [+pytest.param(+'ipv4'+, marks=pytest.mark.skip(reason=\"N\"))+, 'ipv6'])\ndef test_a(f): pass\n";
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
        Err(Refusal::Other(_))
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
