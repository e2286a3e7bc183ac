//! Skipping a test in Go.

use super::{assert_refuses, assert_skips, edit, with_test_skipped};
use crate::quarantine::Refusal;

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
    assert_refuses("a_test.go", "TestA", &parent, Refusal::RunsASuite);
}

#[test]
fn a_named_row_of_any_table_is_skipped_by_its_name() {
    for table in [
        r#"[]row{{name: "two events"}, {name: "two events again"}}"#,
        r#"[]row{{"two events", 2}, {"none", 0}}"#,
        r#"map[string]int{`two events`: 2, "none": 0}"#,
    ] {
        let sample = format!(
            "package a\nfunc TestA(t *testing.T) {{\n\trows := {table}\n\
             \tfor _, other := range others {{\n\t\tt.Run(other, func(t *testing.T) {{\n\t\t\tg()\n\t\t}})\n\t}}\n\
             \tfor key, row := range rows {{\n\t\tt.Run(name(key, row), func(t *testing.T) {{\n\
             +\t\t\tif t.Name() == \"TestA/two_events\" {{\n\t\t\t\tt.Skip(\"N\")\n\t\t\t}}\n+\
             \t\t\t// Why.\n\t\t\tf()\n\t\t}})\n\t}}\n}}\n"
        );
        assert_skips("a_test.go", "TestA/two_events", &sample);
        assert_refuses(
            "a_test.go",
            "TestA/#01",
            &sample.replace('+', ""),
            Refusal::OneCase,
        );
    }
}

const SUITE: &str = "package a\ntype Feed struct{ suite.Suite }\nfunc TestFeed(t *testing.T) {\n\tsuite.Run(t, new(Feed))\n}\n";

#[test]
fn a_method_of_a_testify_suite_is_skipped_and_never_the_suite() {
    let method = "func (s *Feed) TestOrder() {\n\t+s.T().Skip(\"N\")\n\t+f()\n}\n";
    let other = "func (s *Other) TestOrder() {\n\tf()\n}\n";
    assert_skips(
        "a_test.go",
        "TestFeed/TestOrder",
        &format!("{SUITE}{other}{method}"),
    );
    assert_refuses("a_test.go", "TestFeed", SUITE, Refusal::RunsASuite);

    let file = b"package a\nfunc (s *Feed) TestOrder() {\n\tf()\n}\n";
    let beside = |more: &str| {
        let other = format!("{SUITE}{more}");
        edit(
            with_test_skipped,
            "TestFeed/TestOrder",
            &[("a_test.go", file), ("b_test.go", other.as_bytes())],
        )
    };
    assert!(beside("").is_ok());
    assert_eq!(
        beside("type Live struct {\n\tFeed\n}\n"),
        Err(Refusal::Inherited)
    );
    let twice =
        beside("func TestLive(t *testing.T) {\n\tsuite.Run(t, &Feed{live: true})\n}\n").unwrap();
    assert!(
        String::from_utf8_lossy(&twice).contains("if s.T().Name() == \"TestFeed/TestOrder\" {")
    );
}

#[test]
fn a_go_test_that_runs_others_through_a_helper_or_a_framework_is_refused() {
    let helper = b"package a\nfunc check(t *testing.T) { each(t) }\nfunc each(t *testing.T) { t.Run(name, one) }\n";
    for call in ["check(t)", "RunSpecs(t, \"Feed\")", "gocheck.TestingT(t)"] {
        let file = format!("package a\nfunc TestA(t *testing.T) {{\n\t{call}\n}}\n");
        let files = [("a_test.go", file.as_bytes()), ("b_test.go", helper)];
        assert_eq!(
            edit(with_test_skipped, "TestA", &files),
            Err(Refusal::RunsASuite),
            "{call}"
        );
    }
}
