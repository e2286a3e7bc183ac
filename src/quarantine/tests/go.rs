//! Skipping a test in Go.

use super::{assert_refuses, assert_skips};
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
    assert_refuses(
        "a_test.go",
        "TestA",
        &parent,
        Refusal::Other("it has subtests, which would all be skipped"),
    );
}
