//! Skipping a test in JavaScript and TypeScript.

use super::{assert_refuses, assert_skips};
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
