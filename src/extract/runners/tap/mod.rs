//! The Test Anything Protocol, as tape, node-tap, Bats, Testem, Perl and others print it. What
//! Node's own runner prints is left to `node_test`.
//!
//! `stream` reads the results, plans and subtests. What a failure says is in its `yaml` or its
//! `comments`. `prove` reads Perl's harness, which hides the stream.

mod comments;
mod prove;
mod stream;
mod yaml;

use super::toolkit::{CheckedTest, command, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "tap",
    markers: &[
        "not ok",
        "TAP version ",
        "1..",
        "Bail out!",
        " wallclock sec",
    ],
    wraps: &[],
    parse,
    reproduce,
};

/// A stream does not say what printed it. Only a file of Bats shows that.
fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let file = test.file().filter(|file| file.ends_with(".bats"))?;
    if test.name().ends_with("_file failed") {
        return None;
    }
    // Bats matches a title as the file spells it, where these characters may be escaped.
    let name = ::regex::escape(test.name());
    let name = regex!(r#"\\[\\$]|["`]"#).replace_all(&name, r"\\?$0");
    let filter = format!("^{name}$");
    Some(command(&["bats", "--filter", &filter, file]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut runs = Vec::new();
    let mut start = 0;
    for (own_lines, run) in prove::runs(lines) {
        runs.extend(stream::runs(lines, start..own_lines.start));
        runs.push(run);
        start = own_lines.end;
    }
    runs.extend(stream::runs(lines, start..lines.len()));
    let mut output = sum_of_runs(runs);
    // Nothing else in a saved stream would say that it failed.
    if output.unfinished && is_only_tap(lines) {
        output.counted = output.counted.max(1);
    }
    output
}

/// Whether nothing was printed before or after the stream, such as the reason why it stopped.
fn is_only_tap(lines: &[&str]) -> bool {
    let is_of_a_stream =
        |line: &&str| stream::is_of_the_protocol(line) || line.starts_with(['#', ' ']);
    let mut printed = lines.iter().filter(|line| !line.is_empty());
    printed.next().is_some_and(is_of_a_stream) && printed.next_back().is_none_or(is_of_a_stream)
}

/// Failures, each with the indentation of its outermost test so far. A test's result comes after
/// those of its subtests.
#[derive(Default)]
struct Leaves(Vec<(usize, RawFailure)>);

impl Leaves {
    /// Names the failures inside the test that has just ended. Returns whether it has any.
    fn end_test(&mut self, depth: usize, name_it: impl Fn(&mut RawFailure)) -> bool {
        let inside = self.0.iter_mut().rev();
        let mut has_any = false;
        for (own_depth, failure) in inside.take_while(|(own_depth, _)| *own_depth > depth) {
            (*own_depth, has_any) = (depth, true);
            name_it(failure);
        }
        has_any
    }

    fn drop_inside(&mut self, depth: usize) {
        while self.0.pop_if(|(own_depth, _)| *own_depth > depth).is_some() {}
    }

    fn push(&mut self, depth: usize, failure: RawFailure) {
        self.0.push((depth, failure));
    }

    fn into_failures(self) -> Vec<RawFailure> {
        self.0.into_iter().map(|(_, failure)| failure).collect()
    }
}

/// Longer names are cut anyway, and a log can nest tests without end.
const MAX_NAME_BYTES: usize = 1_000;

fn put_under(parent: &str, failure: &mut RawFailure) {
    if failure.name.len() < MAX_NAME_BYTES {
        let parent = &parent[..parent.floor_char_boundary(MAX_NAME_BYTES)];
        failure.name = format!("{parent} > {}", failure.name);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract::runners::javascript::testing::*;

    fn output(log: &str) -> RunnerOutput {
        output_of(&RUNNER, log)
    }

    #[test]
    fn todo_and_skip_are_no_failures_and_not_in_the_total() {
        let output = output("1..4\nok 1\nnot ok 2 a # TODO\nok 3 # skip\nnot ok 4 - b \\# TODO");
        assert_eq!(names(&output.failed), ["b # TODO"]);
        assert_eq!((output.ran, output.unfinished), (Some(2), false));
    }

    #[test]
    fn a_stream_that_breaks_its_plan_is_unfinished() {
        for log in [
            "1..3\nnot ok 1 a\nok 2 b",
            "not ok 1 a\nok 2 b",
            "1..1\nnot ok 1 a\nBail out! no database",
            "1..1\n    1..2\n    not ok 1 a\nnot ok 1 b",
            "1..1\nnot ok 1 a\n1..2\nok 1 b",
        ] {
            let output = output(log);
            assert_eq!((output.unfinished, output.failed.len()), (true, 1), "{log}");
        }
    }

    #[test]
    fn passes_that_were_left_out_of_a_long_log_break_no_plan() {
        let log = |last| {
            format!(
                "1..9\nnot ok 1 a\nok 2 b{}\nok {last} c",
                crate::extract::log::OMISSION
            )
        };
        assert_eq!(
            (output(&log(9)).unfinished, output(&log(9)).ran),
            (false, None)
        );
        assert!(output(&log(8)).unfinished);
    }

    #[test]
    fn a_saved_stream_that_stops_short_is_a_failure() {
        assert_eq!(output("1..3\nok 1 a").counted, 1);
        assert_eq!(
            output("1..3\nok 1 a\nThe operation was canceled.").counted,
            0
        );
    }

    #[test]
    fn several_streams_add_up() {
        let output =
            output("ok 1\nnot ok 2 a\n1..2\n1..1\nnot ok 1 b\nTAP version 14\nnot ok - c\n1..1");
        assert_eq!(names(&output.failed), ["a", "b", "c"]);
        assert_eq!((output.ran, output.unfinished), (Some(4), false));
    }

    #[test]
    fn a_parent_is_listed_only_for_an_error_of_its_own() {
        let parent = |message| {
            format!(
                "    not ok 1 - a\n    1..1\nnot ok 1 - b\n  ---\n  message: {message}\n  ...\n1..1"
            )
        };
        assert_eq!(
            names(&output(&parent("1 subtest failed")).failed),
            ["b > a"]
        );
        assert_eq!(
            names(&output(&parent("not cleaned")).failed),
            ["b > a", "b"]
        );
    }

    #[test]
    fn a_compared_value_or_a_comment_is_no_symptom() {
        let has_one =
            |details| has_a_symptom(&output(&format!("1..1\nnot ok 1 a\n{details}")).failed[0]);
        assert!(has_one("  ---\n  message: read ECONNRESET\n  ..."));
        assert!(!has_one(
            "  ---\n  message: differs\n  found: read ECONNRESET\n  ..."
        ));
        assert!(!has_one("# Error: read ECONNRESET"));
    }

    #[test]
    fn what_a_test_logged_does_not_hide_its_block() {
        let output = output("not ok 1 - a\n#   paying\n  ---\n  message: no\n  ...\n1..1");
        assert_eq!(output.failed[0].message, "no");
    }

    #[test]
    fn a_name_has_no_browser_and_no_time() {
        let output = output(
            "not ok 1 Chrome 120.0 - [31 ms] - Cart: adds\nnot ok 2     - sums      12 ms\n1..2",
        );
        assert_eq!(names(&output.failed), ["Cart: adds", "sums"]);
    }

    #[test]
    fn other_programs_that_say_ok_are_not_read() {
        let output = output("ok 200\nok\nok  \tshop\t0.1s");
        assert!(output.is_empty() && output.ran.is_none());
    }

    #[test]
    fn only_a_test_of_bats_has_a_command() {
        assert_eq!(
            command_for(&RUNNER, "adds (1)", "test/a.bats").unwrap(),
            r"bats --filter ^adds \(1\)$ test/a.bats"
        );
        assert_eq!(command_for(&RUNNER, "adds", "test/a.js"), None);
    }
}
