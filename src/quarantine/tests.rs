//! Each language's edit. `+…+` in a sample marks what is to be inserted, and `N` stands for the note.

use super::Refusal;
use super::languages::Target;
use super::source::with_test_skipped;

fn skip(path: &str, name: &str, source: &[u8]) -> Result<Vec<u8>, Refusal> {
    with_test_skipped(
        source,
        &Target {
            name,
            path,
            note: "N",
        },
    )
}

#[track_caller]
fn assert_skips(path: &str, name: &str, sample: &str) {
    for sample in [sample.to_owned(), sample.replace('\n', "\r\n")] {
        let before: String = sample.split('+').step_by(2).collect();
        let after = skip(path, name, before.as_bytes()).unwrap();
        assert_eq!(String::from_utf8_lossy(&after), sample.replace('+', ""));
        assert_eq!(skip(path, name, &after), Err(Refusal::AlreadySkipped));
    }
}

#[track_caller]
fn assert_refuses(path: &str, name: &str, source: &str, refusal: Refusal) {
    assert_eq!(skip(path, name, source.as_bytes()).err(), Some(refusal));
}

#[test]
fn of_two_javascript_tests_with_one_title_only_the_named_suites_is_skipped() {
    let sample = "describe('a', () => {\n  it('works', f);\n});\ndescribe('b', () => {\n\t+// N\n\t+it+.skip+('works', f);\n});\n";
    assert_skips("a.test.js", "b > works", sample);
    assert_skips(
        "a.spec.ts",
        "cart > it's paid",
        "test.describe(`cart`, () => { +/* N */ +test+.skip+('it\\'s paid', async ({ page }: Args) => {}) })",
    );
    assert_skips(
        "a.test.tsx",
        "shows",
        "\u{feff}+// N\n+test.concurrent+.skip+(\"shows\", () => render(<Cart />));\n",
    );
}

#[test]
fn generated_repeated_and_whole_suites_are_refused_in_javascript() {
    assert_refuses(
        "a.js",
        "adds 1",
        "it.each([1])('adds %i', f); it(`adds ${n}`, f);",
        Refusal::NotFound,
    );
    assert_refuses(
        "a.js",
        "works",
        "it('works', f); it('works', g);",
        Refusal::Ambiguous,
    );
    assert_refuses(
        "a.js",
        "works",
        "sizes.forEach(size => { it('works', f) });",
        Refusal::OneCase,
    );
    assert_refuses(
        "a.js",
        "cart",
        "test.describe('cart', () => {}); describe('cart', f);",
        Refusal::NotFound,
    );
    assert_refuses(
        "a.js",
        "works",
        "it('works', () => {",
        Refusal::Other("its file does not parse"),
    );
}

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

#[test]
fn a_go_test_or_subtest_is_skipped_through_its_own_t() {
    assert_skips(
        "a_test.go",
        "TestA",
        "package a\nfunc TestAB(t *testing.T) { f() }\nfunc TestA(tt *testing.T) {\n\t+tt.Skip(\"N\")\n\t+f()\n}\n",
    );
    let parent = "package a\nfunc TestA(t *testing.T) {\n\tt.Run(\"cold start\", func(s *testing.T) { +s.Skip(\"N\"); +f() })\n\
                  \tfor _, c := range cases {\n\t\tt.Run(c.name, func(t *testing.T) { f() })\n\t}\n}\n";
    assert_skips("a_test.go", "TestA/cold_start", parent);
    let parent = parent.replace('+', "");
    assert_refuses(
        "a_test.go",
        "TestA/from_the_table",
        &parent,
        Refusal::OneCase,
    );
    assert_refuses(
        "a_test.go",
        "TestA",
        &parent,
        Refusal::Other("it has subtests, which would all be skipped"),
    );
}

#[test]
fn a_rust_test_is_found_by_its_modules() {
    let sample = "fn works() {}\nmod tests {\n    #[tokio::test]\n    +#[ignore = \"N\"]\n    +async fn works() {}\n    mod more { #[test] fn works() {} }\n}\n";
    assert_skips("src/cart/mod.rs", "cart::tests::works", sample);
    assert_skips(
        "tests/api.rs",
        "works",
        "#[test] +#[ignore = \"N\"] +fn works() {}",
    );
    assert_refuses(
        "src/cart.rs",
        "orders::tests::works",
        "mod tests { #[test] fn works() {} }",
        Refusal::NotFound,
    );
}

#[test]
fn a_java_test_gets_the_annotation_of_its_junit() {
    let sample = "+import org.junit.jupiter.api.Disabled;\n+import org.junit.jupiter.api.Test;\nclass CartTest {\n  @Test void pays() {}\n  \
                  class Empty {\n    +@Disabled(\"N\")\n    +@Test\n    void pays() {}\n  }\n}\n";
    assert_skips("CartTest.java", "shop.CartTest$Empty.pays", sample);
    assert_skips(
        "CartTest.java",
        "CartTest.pays",
        "import org.junit.*;\nclass CartTest {\n  +@Ignore(\"N\")\n  +@Test public void pays() {}\n}\n",
    );
    assert_refuses(
        "CartTest.java",
        "CartTest.pays[1]",
        "class CartTest { @ParameterizedTest void pays(int n) {} }",
        Refusal::OneCase,
    );
}
