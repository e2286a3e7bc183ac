//! A line of the list and its marker stay with one test.

use super::{flake, sources_of};
use crate::quarantine::list::ListFile;
use crate::quarantine::namesakes::listed_name;
use crate::quarantine::{Refusal, release};

const PLAIN: &str = "def test_a(): pass\n";
const MARKED: &str = "@pytest.mark.skip(reason=\"FLAKY: quarantined N\")\ndef test_a(): pass\n";
const BARE: &str = "test_a\tFLAKY (skipped)\n";
const WITH_FILE: &str = "test_x.py::test_a\tFLAKY (skipped)\n";

#[test]
fn a_line_has_the_file_only_if_another_file_has_a_test_of_that_name() {
    let go = "package a\nfunc TestA(t *testing.T) { f() }\n";
    let rust = "mod tests { #[test] fn a() {} }";
    let java = "class ATest { @Test void a() {} }";
    let script = "describe('a', () => { it('waits 5ms', f) })";
    let method = "class TestB:\n  def test_a(self): pass\n";
    for (name, own, other, has_a_namesake) in [
        ("test_a", ("test_x.py", PLAIN), ("test_y.py", PLAIN), true),
        (
            "test_a",
            ("test_x.py", PLAIN),
            ("test_y.py", "from test_x import *"),
            true,
        ),
        ("test_a", ("test_x.py", PLAIN), ("test_y.py", method), false),
        (
            "test_x.TestB.test_a",
            ("test_x.py", method),
            ("test_y.py", method),
            false,
        ),
        ("TestA", ("x/a_test.go", go), ("y/a_test.go", go), true),
        (
            "tests::a",
            ("x/src/lib.rs", rust),
            ("y/src/lib.rs", rust),
            true,
        ),
        ("x::tests::a", ("src/x.rs", rust), ("src/y.rs", rust), false),
        (
            "ATest.a",
            ("x/ATest.java", java),
            ("y/ATest.java", java),
            true,
        ),
        (
            "x.ATest.a",
            ("x/ATest.java", java),
            ("y/ATest.java", java),
            false,
        ),
        (
            "a > waits 9ms",
            ("x.test.js", ""),
            ("y.spec.ts", script),
            true,
        ),
        (
            "waits 5ms",
            ("x.test.js", "it('waits 5ms', f)"),
            ("y.spec.ts", script),
            false,
        ),
    ] {
        let listed = listed_name(&flake(name, own.0), &[], &sources_of(&[own, other]));
        assert_eq!(listed != name, has_a_namesake, "{name} {other:?}");
    }
}

/// The file that releasing `test_x.py::test_a` edits. The ledger has a namesake in each of `known`.
fn released(list: &str, files: &[(&str, &str)], known: &[&str]) -> Result<Option<String>, Refusal> {
    let all: Vec<_> = known.iter().map(|file| flake("test_a", file)).collect();
    let test = flake("test_a", "test_x.py");
    let edited = release::edit(&test, &all, &ListFile(list.into()), &sources_of(files))?;
    Ok(edited.map(|(path, _)| path))
}

#[test]
fn a_test_that_has_moved_is_released_in_its_new_file() {
    let moved = ("test_y.py", MARKED);
    for list in [BARE, WITH_FILE] {
        for files in [
            &[moved][..],
            &[moved, ("test_x.py", "def test_b(): pass\n")],
        ] {
            assert_eq!(released(list, files, &[]), Ok(Some("test_y.py".to_owned())));
        }
    }
}

#[test]
fn a_line_that_a_skipped_namesake_needs_is_not_removed() {
    let other = ("test_y.py", MARKED);
    let refused = Err(Refusal::SkippedNamesake("test_y.py".to_owned()));
    for own in [PLAIN, MARKED] {
        assert_eq!(released(BARE, &[("test_x.py", own), other], &[]), refused);
    }
    assert_eq!(released(BARE, &[other], &["test_y.py"]), refused);
}

#[test]
fn a_namesake_with_a_line_of_its_own_keeps_its_marker_and_holds_nothing_back() {
    let other = ("test_y.py", MARKED);
    for line in [BARE, WITH_FILE] {
        let list = format!("{line}test_y.py::test_a\tFLAKY (skipped)\n");
        assert_eq!(released(&list, &[other], &[]), Ok(None));
        assert_eq!(
            released(&list, &[("test_x.py", MARKED), other], &[]),
            Ok(Some("test_x.py".to_owned()))
        );
    }
}

#[test]
fn a_renamed_test_keeps_its_line_for_as_long_as_its_marker() {
    let renamed = MARKED.replace("test_a", "test_b");
    let files = [("test_x.py", renamed.as_str())];
    assert_eq!(released(BARE, &files, &[]), Err(Refusal::MayBeRenamed));

    let list = format!("{BARE}test_b\tFLAKY (skipped)\n");
    assert_eq!(released(&list, &files, &[]), Ok(None));
}
