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
