//! `go test`, plain, with `-v` and with `-json`.
//!
//! `package` works out which test printed each line and how the test binary ended, `output` finds
//! the error in one test's lines, and `trace` reads goroutine dumps. `json` turns events back into
//! each package's text.

mod json;
pub(in crate::extract) mod output;
mod package;
pub(super) mod trace;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use self::package::{Ending, Package, PackageResult};
use super::toolkit::{CheckedTest, command};
use super::{RawFailure, Runner, RunnerOutput};
use crate::text::regex;

pub(in crate::extract) const RUNNER: Runner = Runner {
    name: "go-test",
    markers: &[
        "--- FAIL: ",
        "--- PASS: ",
        "FAIL\t",
        r"FAIL\t",
        "panic: test timed out",
        // All that a passing run prints without -v.
        "ok  \t",
    ],
    wraps: &[],
    parse,
    reproduce,
};

/// A line of a test binary's output, and its place in the step.
#[derive(Debug, Clone, Copy)]
pub(in crate::extract) struct Line<'a> {
    pub index: usize,
    pub text: &'a str,
}

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    Some(command_for(test.name(), test.scope_as_path()?))
}

/// The command that runs the test or subtest `name` of `package`.
pub(super) fn command_for(name: &str, package: &str) -> Vec<String> {
    let levels: Vec<String> = name
        .split('/')
        .map(|level| format!("^{}$", ::regex::escape(level)))
        .collect();
    let filter = format!("-run={}", levels.join("/"));
    command(&["go", "test", "-count=1", &filter, package])
}

pub(super) fn shows_a_pass(lines: &[&str]) -> bool {
    let mut packages = lines.iter().filter_map(|line| package_line(line));
    packages.any(|package| matches!(package, PackageLine::Passed))
}

pub(super) fn parse(lines: &[&str]) -> RunnerOutput {
    let mut events = json::Streams::default();
    let mut text = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if !events.accept(index, line) {
            text.push((
                Line {
                    index,
                    text: without_log_prefix(line),
                },
                None,
            ));
        }
    }
    let mut totals = Totals::default();
    totals.read(text.into_iter(), None);
    for (package, stream) in events.packages() {
        totals.read(stream.lines(), Some(package));
    }
    totals.into_output()
}

/// Go programs that run `go test` often relay its output through the `log` package.
fn without_log_prefix(line: &str) -> &str {
    if line.as_bytes().get(4) != Some(&b'/') {
        return line;
    }
    regex!(r"^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d ")
        .find(line)
        .map_or(line, |prefix| &line[prefix.end()..])
}

/// What all the packages of a step add up to.
#[derive(Default)]
struct Totals {
    failed: Vec<RawFailure>,
    positions: HashMap<(Option<String>, String), usize>,
    /// Packages that hold a failure for which no test could be listed.
    unexplained: HashSet<Option<String>>,
    unbuilt: HashSet<String>,
    unfinished: bool,
    ran: Option<usize>,
    has_failed_without_a_total: bool,
}

impl Totals {
    /// Reads lines, each with the test that printed it where that is known already.
    fn read<'a>(
        &mut self,
        lines: impl Iterator<Item = (Line<'a>, Option<&'a str>)>,
        known_package: Option<&str>,
    ) {
        let mut package = Package::default();
        for (line, test) in lines {
            match package_line(line.text) {
                Some(PackageLine::Unbuilt(path)) => {
                    self.unbuilt.insert(path.to_owned());
                }
                Some(PackageLine::Failed(path)) => {
                    self.add(
                        std::mem::take(&mut package).finish(Ending::Failed, Some(path)),
                        Some(path),
                    );
                }
                Some(PackageLine::Passed) => self.add(
                    std::mem::take(&mut package).finish(Ending::Passed, None),
                    None,
                ),
                None => package.read(line, test),
            }
        }
        self.add(
            package.finish(Ending::Unknown, known_package),
            known_package,
        );
    }

    fn add(&mut self, result: PackageResult, path: Option<&str>) {
        self.unfinished |= result.died;
        self.ran = self
            .ran
            .into_iter()
            .chain(result.ran)
            .reduce(usize::saturating_add);
        self.has_failed_without_a_total |= result.ran.is_none() && !result.failed.is_empty();
        if result.has_unlisted_failure {
            self.unexplained.insert(path.map(str::to_owned));
        }
        for failure in result.failed {
            match self
                .positions
                .entry((failure.scope.clone(), failure.name.clone()))
            {
                Entry::Occupied(position) => {
                    // With `-count`, a test can fail in two ways, and the first must not stand for
                    // the second.
                    let first = &mut self.failed[*position.get()];
                    first.message.append_new_error(&failure.message);
                }
                Entry::Vacant(position) => {
                    position.insert(self.failed.len());
                    self.failed.push(failure);
                }
            }
        }
    }

    fn into_output(self) -> RunnerOutput {
        let ran_and_failed = self.failed.len() + self.unexplained.len();
        // By itself, a package that does not build is no test failure.
        let counted = if ran_and_failed == 0 {
            0
        } else {
            ran_and_failed + self.unbuilt.len()
        };
        let ran = if self.has_failed_without_a_total {
            None
        } else {
            self.ran
        };
        RunnerOutput {
            failed: self.failed,
            retried: Vec::new(),
            counted,
            ran,
            unfinished: self.unfinished,
        }
    }
}

/// The line with which the `go` command closes a package's output.
enum PackageLine<'a> {
    Passed,
    Failed(&'a str),
    Unbuilt(&'a str),
}

fn package_line(text: &str) -> Option<PackageLine<'_>> {
    if text.starts_with("ok ") {
        return regex!(r"^ok\s+\S+\s+(?:\d+\.\d+s|\(cached\))")
            .is_match(text)
            .then_some(PackageLine::Passed);
    }
    let rest = text.strip_prefix("FAIL")?;
    let found =
        regex!(r"^\s+(\S+)\s+(?:\d+\.\d+s(?:\s|$)|(\[(?:build|setup) failed\]))").captures(rest)?;
    let path = found.get(1)?.as_str();
    Some(if found.get(2).is_some() {
        PackageLine::Unbuilt(path)
    } else {
        PackageLine::Failed(path)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(log: &str) -> RunnerOutput {
        parse(&log.lines().collect::<Vec<_>>())
    }

    fn names(output: &RunnerOutput) -> Vec<&str> {
        output
            .failed
            .iter()
            .map(|failure| failure.name.as_str())
            .collect()
    }

    fn failure_with(entries: &[&str], package: &str) -> RawFailure {
        let lines: Vec<String> = entries
            .iter()
            .zip(1..)
            .map(|(text, line)| format!("    a_test.go:{line}: {text}"))
            .collect();
        read(&format!(
            "--- FAIL: TestA (0.00s)\n{}\nFAIL\nFAIL\t{package}\t0.1s",
            lines.join("\n")
        ))
        .failed
        .remove(0)
    }

    #[test]
    fn logged_network_trouble_stays_out_of_the_message() {
        for (entries, message) in [
            (["connection refused", "total is 3"], "total is 3"),
            (
                ["got 3, want 4", "close: connection reset by peer"],
                "got 3, want 4",
            ),
            (
                ["socket hang up (expected here)", "total is 3"],
                "total is 3",
            ),
            (["total is 3", "i/o timeout, retrying"], "total is 3"),
            (
                ["query: connection refused", "stopping the server"],
                "query: connection refused",
            ),
            (
                ["starting", "gave up retrying: i/o timeout"],
                "gave up retrying: i/o timeout",
            ),
            (["save failed", "total is 3"], "save failed\ntotal is 3"),
        ] {
            assert_eq!(failure_with(&entries, "shop").message, message);
        }
    }

    #[test]
    fn the_file_is_placed_by_its_package() {
        for (package, file) in [
            ("github.com/acme/shop", "a_test.go"),
            ("github.com/acme/shop/v2/cart", "cart/a_test.go"),
            ("github.com/acme/shop/api/v2", "api/v2/a_test.go"),
            ("acme.dev/shop/cart", "cart/a_test.go"),
            ("shop/cart", "cart/a_test.go"),
            ("command-line-arguments", "a_test.go"),
        ] {
            assert_eq!(failure_with(&["no"], package).file.as_deref(), Some(file));
        }
    }

    #[test]
    fn other_text_and_a_lone_build_failure_are_no_test_failures() {
        for log in [
            "FAIL\tshop/cart [build failed]\nFAIL\tshop/stock [setup failed]\nFAIL",
            "FAIL src/cart.test.js (5.1s)\npanic: oh no\n\ngoroutine 1 [running]:",
            "=== RUN   TestA\n--- FAIL: TestInner (0.00s)\n--- PASS: TestA (0.00s)\nPASS\nok  \tshop\t0.1s",
            "=== RUN   TestA\n    a_test.go:1: child said:\n        --- FAIL: TestInner (0.00s)\n--- PASS: TestA (0.00s)",
        ] {
            assert!(read(log).is_empty(), "{log}");
        }
    }

    #[test]
    fn a_package_that_does_not_build_is_counted_beside_a_failing_test() {
        let output =
            read("FAIL\tshop/b [build failed]\n--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tshop/a\t0.1s");
        assert_eq!(
            (output.failed.len(), output.counted, output.unfinished),
            (1, 2, false)
        );
    }

    #[test]
    fn a_parents_own_assertion_is_counted_and_not_listed() {
        let output = read(
            "--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/b (0.00s)\n    a_test.go:9: got 1, want 2\nFAIL",
        );
        assert_eq!((names(&output), output.counted), (vec!["TestA/b"], 2));
    }

    #[test]
    fn a_subtest_that_failed_its_parent_takes_that_error() {
        let output = read(
            "--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/b (0.00s)\n        \
         testing.go:1: subtest may have called FailNow on a parent test\n    a_test.go:9: got 1, want 2\nFAIL",
        );
        assert_eq!(
            (output.failed[0].message.as_str(), output.counted),
            ("got 1, want 2", 1)
        );
    }

    #[test]
    fn a_complaint_of_test_main_is_counted_and_its_other_output_is_not() {
        for (printed, counted) in [
            ("found 2 leaked goroutines", 2),
            ("teardown failed: the table is locked", 2),
            ("coverage: 61.0% of statements in shop/errors", 1),
            ("exit status 1", 1),
            ("stopping the database", 1),
            ("no leaks", 1),
        ] {
            let log = format!("--- FAIL: TestA (0.00s)\nFAIL\n{printed}\nFAIL\tshop\t0.1s");
            assert_eq!(read(&log).counted, counted, "{printed}");
        }
    }

    #[test]
    fn a_slash_in_a_subtests_name_does_not_hide_its_sibling() {
        let output = read(
            "--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/x (0.00s)\n    --- FAIL: TestA/x/y (0.00s)\nFAIL",
        );
        assert_eq!(names(&output), ["TestA/x", "TestA/x/y"]);
    }

    #[test]
    fn a_repeat_that_fails_differently_adds_its_error() {
        let run = |error| format!("--- FAIL: TestA (0.00s)\n    a_test.go:1: {error}\n");
        let output = read(&["one", "two", "one"].map(run).concat());
        assert_eq!(
            (names(&output), output.failed[0].message.as_str()),
            (vec!["TestA"], "one\ntwo")
        );
    }

    #[test]
    fn a_binary_that_exits_without_its_summary_is_unfinished() {
        assert!(read("--- FAIL: TestA (0.00s)\nsignal: killed\nFAIL\tshop\t0.1s\nFAIL").unfinished);
    }

    #[test]
    fn a_panic_that_a_test_only_printed_is_no_crash() {
        let output = read(
            "panic: caught\n--- FAIL: TestA (0.00s)\n\ta_test.go:1: no\nFAIL\nFAIL\tshop\t0.1s",
        );
        assert_eq!(
            (output.failed[0].message.as_str(), output.unfinished),
            ("no", false)
        );
    }

    #[test]
    fn older_versions_panics_and_timeouts_name_their_test() {
        let stack = "\n\ngoroutine 6 [sleep]:\nshop.TestA(0x1)\n\t/shop/a_test.go:5 +0x1\ntesting.tRunner(0x1)\nFAIL\tshop\t1.0s";
        for (start, message) in [
            (
                "--- FAIL: TestA (0.00s)\npanic: boom [recovered]\n\tpanic: boom",
                "panic: boom",
            ),
            (
                "panic: test timed out after 1s",
                "panic: test timed out after 1s",
            ),
        ] {
            let output = read(&format!("{start}{stack}"));
            assert_eq!(
                (names(&output), output.failed[0].message.as_str()),
                (vec!["TestA"], message)
            );
            assert!(output.unfinished);
        }
    }

    #[test]
    fn a_result_is_found_after_a_logs_prefix_or_an_unfinished_line() {
        for log in [
            "2026/01/02 03:04:05 --- FAIL: TestA (0.00s)",
            "progress...--- FAIL: TestA (0.00s)",
        ] {
            assert_eq!(names(&read(log)), ["TestA"]);
        }
    }

    #[test]
    fn a_loggers_opening_lines_do_not_crowd_out_the_error() {
        let steps: String = (0..20)
            .map(|step| format!("    log.go:1: step {step}\n"))
            .collect();
        let output = read(&format!(
            "--- FAIL: TestA (0.00s)\n{steps}    log.go:1: save failed"
        ));
        assert_eq!(output.failed[0].message, "save failed");
    }
}
