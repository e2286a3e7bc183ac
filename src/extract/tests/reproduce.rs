//! The command that runs one test again.

use crate::extract::{TestToRun, reproduce};
use crate::text::repeat_line;

fn line(runner: &str, name: &str, file: &str) -> Option<String> {
    let command = reproduce(TestToRun {
        runner,
        name,
        file: Some(file),
        scope: Some("example.com/shop/cart"),
    })?;
    Some(
        repeat_line("", None, &command)
            .split_once(" -- ")?
            .1
            .to_owned(),
    )
}

#[test]
fn a_command_picks_exactly_its_test() {
    assert_eq!(
        line("pytest", "TestCart::test_a[ipv4]", "tests/t.py").unwrap(),
        "pytest 'tests/t.py::TestCart::test_a[ipv4]'"
    );
    assert_eq!(
        line("jest", "cart > adds (1-2)", "a.test.js").unwrap(),
        r"npx jest --runTestsByPath a.test.js '--testNamePattern=^cart (> )?adds \(1-2\)$'"
    );
    assert_eq!(
        line("jest", "adds", "[id]/a.test.js").unwrap(),
        r"npx jest '\[id\]/a\.test\.js$' '--testNamePattern=^adds$'"
    );
    for (runner, path) in [
        ("vitest", " '[id]/a.test.j' "),
        ("mocha", " '--spec=[id]/a.test.js' "),
    ] {
        assert!(
            line(runner, "adds", "[id]/a.test.js")
                .unwrap()
                .contains(path)
        );
    }
    assert_eq!(
        line("go-test", "TestA/cold", "a_test.go").unwrap(),
        "go test -count=1 '-run=^TestA$/^cold$' example.com/shop/cart"
    );
}

#[test]
fn a_name_from_a_log_is_never_a_flag_a_path_outside_or_a_shells_word() {
    assert_eq!(line("cargo test", "--config=evil", "a.rs"), None);
    for file in ["-pevil", "../../evil.py", "/etc/evil.py", "@arguments"] {
        assert_eq!(line("pytest", "test_a", file), None);
    }
    assert_eq!(
        line("pytest", "test_a['; $(id)]", "t.py").unwrap(),
        r"pytest 't.py::test_a['\''; $(id)]'"
    );
}

fn words(runner: &str, name: &str, file: &str) -> Vec<String> {
    let test = TestToRun {
        runner,
        name,
        file: Some(file),
        scope: None,
    };
    test.command_at(Some(24)).unwrap_or_default()
}

#[test]
fn a_filter_leaves_out_neighbours_and_other_cases() {
    for (runner, name, filter) in [
        ("playwright", "adds", r"--grep=/a\.bats adds$/"),
        ("ginkgo", "cart adds", "--focus= cart +adds *$"),
        (
            "phpunit",
            r"Shop\Cart::testA",
            r"--filter=/\bShop\\Cart::testA($|::| )/",
        ),
        (
            "phpunit",
            r#"Cart::testA with data set "1/2""#,
            r#"--filter=/\bCart::testA with data set "1\/2"$/"#,
        ),
        ("pytest", "test_a[a < b]", "a.bats::test_a[a < b]"),
        (
            "pytest",
            "test_a[<Cart object at 0x7f3a>]",
            "a.bats::test_a",
        ),
        ("tap", r#"costs "$1""#, r#"^costs \\?"\\?\$1\\?"$"#),
        (
            "surefire",
            "shop.Cart.rounds[0]",
            "-Dtest=shop.Cart#rounds+rounds[0]",
        ),
        (
            "surefire",
            "shop.Cart.rounds[a, b]",
            "-Dtest=shop.Cart#rounds+rounds[*]",
        ),
        ("gradle", "CartTest.adds", "--tests=CartTest.adds"),
        ("gradle", "CartTest.rounds[0]", "--tests=CartTest.rounds[0]"),
        ("gradle", "Cart.[0] > rounds[0]", "--tests=Cart.rounds[0]"),
        ("cucumber", "rounds", "a.bats:24"),
        ("cucumber-ruby", "rounds, Examples (#1)", "a.bats:24"),
    ] {
        let words = words(runner, name, "a.bats");
        assert!(words.iter().any(|word| word == filter), "{words:?}");
    }
}

#[test]
fn a_path_is_no_glob() {
    for runner in ["ava", "jasmine", "cucumber"] {
        let line = words(runner, "renders", "(shop)/[id]/a.js").join(" ");
        assert!(line.contains(" [(]shop[)]/[[]id]/a.js"), "{line}");
    }
}

#[test]
fn nextest_finds_a_binary_by_the_end_of_its_id() {
    let test = TestToRun {
        runner: "nextest",
        name: "pays",
        file: None,
        scope: Some("check_out"),
    };
    assert_eq!(
        reproduce(test).unwrap()[5],
        r"-Ebinary_id(/(^|[:\/])check[-_]out$/)"
    );
}

#[test]
fn a_title_that_starts_like_a_flag_stays_inside_its_filter() {
    let runners = "ava behave bun ctest cucumber cucumber-ruby deno ginkgo jasmine jest mocha \
        node-test playwright rspec tap vitest";
    for runner in runners.split(' ') {
        for name in ["--evil", "@evil/cart > adds", "+evil", "a › --evil"] {
            let words = words(runner, name, "a.bats");
            let filter = words.iter().find(|word| word.contains("evil")).unwrap();
            let before = filter.split("evil").next().unwrap();
            assert!(before.contains(['=', '^']), "{words:?}");
        }
    }
}
