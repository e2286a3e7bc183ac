//! A test has one identity in its report and in its log. The reports written out here are invented.

use super::{names, read};
use crate::extract::{Findings, Patterns, Scanner, TestFailure};

fn log_and_report(tool: &str) -> (Findings, Findings) {
    let file = |extension| {
        std::fs::read(format!(
            "{}/fixtures/junit/{tool}.{extension}",
            env!("CARGO_MANIFEST_DIR")
        ))
    };
    (
        Scanner::scan(&file("log").unwrap(), &Patterns::default()),
        read(file("xml").unwrap()).findings,
    )
}

#[test]
fn the_log_and_the_report_of_a_run_agree() {
    let described = |tests: &[TestFailure]| {
        let describe = |it: &TestFailure| {
            format!(
                "{} {} {:?} {:?} {:?}",
                it.runner,
                it.id(),
                it.file,
                it.line,
                it.fingerprint
            )
        };
        let mut lines: Vec<_> = tests.iter().map(describe).collect();
        lines.sort();
        lines
    };
    for tool in ["jest", "mocha", "nextest", "playwright", "pytest", "vitest"] {
        let (log, report) = log_and_report(tool);
        assert!(
            !log.tests.is_empty() && report.unaccounted.is_none(),
            "{tool}"
        );
        assert_eq!(
            described(&report.tests),
            described(&log.tests),
            "{:#?}\n{:#?}",
            report.tests,
            log.tests
        );
        assert_eq!(described(&report.retried), described(&log.retried));
    }
}

#[test]
fn each_dialect_names_a_test_alike_whether_it_is_skipped_or_fails() {
    #[rustfmt::skip]
    let dialects = [
        ("pytest", "", "name='unit'", "classname='tests.test_cart.TestCart' name='test_adds[a.b]'", "TestCart::test_adds[a.b]"),
        ("jest", "name='jest tests'", "name='src/cart.test.js'", "classname='Cart › total' name='adds'", "Cart > total > adds"),
        ("cypress", "name='Mocha Tests'", "name='Cart' file='cart.cy.js'", "classname='adds' name='Cart adds'", "Cart > adds"),
        ("go-test", "", "name='example.com/shop/cart'", "classname='cart' name='TestAdds/twice'", "TestAdds/twice"),
        ("surefire", "", "name='org.shop.CartTest'", "classname='org.shop.CartTest' name='adds'", "org.shop.CartTest.adds"),
        ("gradle", "", "name='shop.Cart' hostname='ci' timestamp='1'", "classname='shop.Cart' name='adds()'", "shop.Cart.adds"),
        ("rspec", "", "name='rspec'", "classname='spec.cart_spec' name='Cart adds' file='./spec/cart_spec.rb'", "Cart adds"),
        ("phpunit", "", "", r"class='Shop\Cart' name='testAdds' file='Cart.php' assertions='1'", r"Shop\Cart::testAdds"),
        ("googletest", "name='AllTests'", "name='Cart'", "classname='Cart' name='Adds' status='run'", "Cart.Adds"),
        ("ctest", "", "disabled='0'", "classname='import prices' name='import prices' status='run'", "import prices"),
        ("dotnet test", "", "name='Shop.dll'", "classname='Shop.CartTests' name='Adds(n: 1)'", "Shop.CartTests.Adds(n: 1)"),
    ];
    for (runner, root, suite, case, name) in dialects {
        let with = |body| {
            read(format!(
                "<testsuites {root}><testsuite {suite}><testcase {case}>{body}</testcase>"
            ))
        };
        let (failed, skipped) = (
            with("<failure>wrong</failure>").findings.tests.remove(0),
            with("<skipped/>").skipped.remove(0),
        );
        assert_eq!(
            (failed.runner.as_str(), failed.name.as_str()),
            (runner, name)
        );
        assert_eq!(
            (failed.name, failed.file, failed.scope),
            (skipped.name, skipped.file, skipped.scope)
        );
    }
}

#[test]
fn the_parent_of_a_go_subtest_is_listed_only_for_an_error_of_its_own() {
    let with_parent = |output: &str| {
        read(format!(
            "<testsuite name='example.com/shop/cart' failures='2'>\
             <testcase name='TestAdds/twice'><failure message='Failed'>    cart_test.go:9: got 3, want 4</failure></testcase>\
             <testcase name='TestAdds'><failure message='Failed'>{output}</failure></testcase></testsuite>"
        ))
        .findings
    };
    let findings = with_parent("--- FAIL: TestAdds (0.00s)");
    assert_eq!(
        (names(&findings.tests), &findings.unaccounted),
        (vec!["TestAdds/twice"], &None)
    );
    assert_eq!(
        (findings.tests[0].error.as_str(), findings.tests[0].line),
        ("got 3, want 4", Some(9))
    );
    assert_eq!(
        with_parent("    cart_test.go:12: got 1, want 2")
            .tests
            .len(),
        2
    );
}
