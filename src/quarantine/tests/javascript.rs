//! Skipping a test in JavaScript and TypeScript.

use super::{assert_refuses, assert_skips, flake, marked_file, skip};
use crate::quarantine::Refusal;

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
fn a_conditional_test_is_skipped_and_kept_from_prettier() {
    for callee in [
        "it.skipIf(os.name === 'a.b')",
        "test.concurrent.runIf(isCi())",
    ] {
        let sample =
            format!("+// N\n// prettier-ignore\n+// Why.\n{callee}+.skip+('works', () => {{}});\n");
        assert_skips("a.test.ts", "works", &sample);
    }
}

#[test]
fn a_namesake_after_masking_a_shared_test_and_a_parent_are_refused_in_javascript() {
    assert_refuses(
        "a.js",
        "fires after 250ms",
        "it('fires after 100ms', f)",
        Refusal::NotFound,
    );
    assert_refuses(
        "a.js",
        "works",
        "function shared() { it('works', f) }",
        Refusal::OneCase,
    );
    assert_refuses(
        "a.js",
        "cart",
        "test('cart', t => { t.test('adds', () => {}) })",
        Refusal::RunsASuite,
    );
}

#[test]
fn somebody_elses_skip_is_not_released() {
    assert_eq!(
        super::release("a.js", "works", b"// Slow.\nit.skip('works', f)"),
        Err(Refusal::NotFound)
    );
}

#[test]
fn a_test_whose_suites_end_elsewhere_is_not_taken_for_the_flake() {
    let source = "describe('parse url', () => { it('throws', f) })";
    assert_refuses("a.js", "parse > url throws", source, Refusal::NotFound);

    let mut test = flake("parse url throws", "a.js");
    test.printed_names.push("parse > url throws".to_owned());
    assert_eq!(
        marked_file(&test, &[("a.js", source)]),
        Err(Refusal::NotFound)
    );
}

#[test]
fn a_reporter_may_leave_out_the_separators_between_suites() {
    let source = "describe('a', () => { describe('b', () => { it('1 > 0', f) }) })";
    for name in ["a > b > 1 > 0", "a > b 1 > 0", "a b 1 > 0"] {
        assert!(skip("a.js", name, source.as_bytes()).is_ok(), "{name}");
    }
}

#[test]
fn a_test_is_not_skipped_if_a_computed_title_may_have_its_name() {
    for (name, other, is_skipped) in [
        (
            "parse url throws",
            "it.each(kinds)('parse %s throws', f)",
            false,
        ),
        ("parse url throws", "it(`parse ${kind} throws`, f)", false),
        (
            "parse url throws",
            "it.each(kinds)('parse %s works', f)",
            true,
        ),
        (
            "parse > url throws",
            "describe('parse', () => { it.each(['url'])('%s throws', f) })",
            false,
        ),
        (
            "parse > url throws",
            "describe('parse', () => { it.each(['uri'])('%s throws', f) })",
            true,
        ),
        (
            "parse > url throws",
            "describe('parse', () => { it.each(kinds)('%s', f) })",
            true,
        ),
    ] {
        let source = format!("describe('parse', () => {{ it('url throws', f) }});\n{other}");
        let refusal = skip("a.js", name, source.as_bytes()).err();
        assert_eq!(
            refusal,
            (!is_skipped).then_some(Refusal::Ambiguous),
            "{other}"
        );
    }
}

#[test]
fn a_test_file_that_another_imports_is_not_marked() {
    for (path, is_skipped) in [("test/pg/db.test.js", false), ("test/pg/index.js", true)] {
        let files = [
            ("test/db.test.ts", "it('works', f)"),
            (path, "process.env.DB = 'pg';\nrequire('../db.test');"),
        ];
        let marked = marked_file(&flake("works", "test/db.test.ts"), &files);
        assert_eq!(marked.is_ok(), is_skipped, "{path}");
    }
}
