//! `cargo test`, and other harnesses that print as libtest does.
//!
//! Cargo writes to stderr and the tests to stdout, so Cargo's lines can arrive a little early or
//! late. Only the harness's own lines start and end a suite.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::rust::{self, Binary};
use super::toolkit::{CheckedTest, command, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput, nextest};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "cargo test",
    markers: &[
        "test result: ",
        " ... FAILED",
        " --- FAILED",
        "test failed, to rerun pass",
    ],
    wraps: &[],
    parse,
    reproduce,
};

/// One run of one test executable.
#[derive(Default)]
struct Suite<'a> {
    binary: Binary,
    has_started: bool,
    /// Tests that were shown as failed while they ran, and where.
    shown: Vec<(&'a str, usize)>,
    /// The names under the last `failures:`.
    listed: Vec<(&'a str, usize)>,
    /// What each test printed under `--nocapture`.
    live: Outputs<'a>,
    captured: Outputs<'a>,
    /// The test that a crash would be the fault of.
    running: Option<(&'a str, usize)>,
    crash: Option<&'a str>,
    part: Part,
    total: Option<usize>,
    ran: Option<usize>,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Part {
    #[default]
    Progress,
    Captured,
    List,
}

#[derive(Default)]
struct Outputs<'a> {
    by_test: HashMap<&'a str, Range<usize>>,
    open: Option<&'a str>,
}

impl<'a> Outputs<'a> {
    fn start(&mut self, test: &'a str, index: usize) {
        self.by_test.insert(test, index..index + 1);
        self.open = Some(test);
    }

    fn extend_to(&mut self, index: usize) {
        if let Some(range) = self.open.and_then(|test| self.by_test.get_mut(test)) {
            range.end = index + 1;
        }
    }
}

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let is_doctest = test.name().contains(" - ");
    let selection = if is_doctest {
        ["--doc", "--", test.file()?]
    } else {
        ["--", "--exact", test.name()]
    };
    Some(command(
        &[["cargo", "test", "--workspace"], selection].concat(),
    ))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let (suites, failed_targets) = suites(lines);
    let last = suites.len().saturating_sub(1);
    let outputs: Vec<_> = suites
        .iter()
        .enumerate()
        .map(|(at, suite)| suite.output(lines, at == last))
        .collect();
    // A target with a harness of its own fails without any line that names a test.
    let unexplained =
        failed_targets.saturating_sub(outputs.iter().filter(|output| output.counted > 0).count());
    sum_of_runs(outputs.into_iter().chain([RunnerOutput {
        counted: unexplained,
        ..RunnerOutput::default()
    }]))
}

/// The suites outside nextest's runs, and how many targets Cargo says failed.
fn suites<'a>(lines: &[&'a str]) -> (Vec<Suite<'a>>, usize) {
    let mut nextest_runs = nextest::extents(lines).into_iter().peekable();
    let mut suites: Vec<Suite> = Vec::new();
    let mut suite = Suite::default();
    let mut next_binary = None;
    let (mut depth, mut failed_targets) = (0_usize, 0);
    for (index, line) in lines.iter().enumerate() {
        while nextest_runs.next_if(|run| run.end <= index).is_some() {}
        if nextest_runs.peek().is_some_and(|run| run.contains(&index)) {
            continue;
        }
        let starts_suite =
            line.starts_with("running ") && regex!(r"^running \d+ tests?$").is_match(line);
        if starts_suite && suite.part == Part::Captured && suite.captured.open.is_some() {
            // A test ran other tests, and this is its captured output.
            depth += 1;
        } else if depth > 0 {
            depth -= usize::from(total(line).is_some());
        } else if starts_suite {
            let binary = next_binary.take().unwrap_or_default();
            suites.push(std::mem::replace(
                &mut suite,
                Suite {
                    binary,
                    has_started: true,
                    ..Suite::default()
                },
            ));
        } else if let Some(total) = total(line) {
            (suite.total, suite.ran) = (
                Some(total),
                passes(line).and_then(|passes| passes.checked_add(total)),
            );
            suites.push(std::mem::take(&mut suite));
        } else if let Some(binary) = announced_binary(line) {
            next_binary = Some(binary);
        } else {
            let is_cargos =
                suite.part == Part::Progress && line.contains("test failed, to rerun pass");
            failed_targets += usize::from(is_cargos);
            suite.read(index, line);
        }
    }
    suites.push(suite);
    (suites, failed_targets)
}

impl<'a> Suite<'a> {
    fn read(&mut self, index: usize, line: &'a str) {
        if line == "failures:" || line == "failures (time limit exceeded):" {
            self.part = Part::List;
            if line == "failures:" {
                self.listed.clear();
            }
        } else if self.part == Part::Progress {
            self.read_progress(index, line);
        } else if let Some(test) = line
            .strip_prefix("---- ")
            .and_then(|rest| rest.strip_suffix(" stdout ----"))
        {
            self.part = Part::Captured;
            self.captured.start(test, index);
        } else if self.part == Part::Captured {
            self.captured.extend_to(index);
        } else if let Some(test) = line
            .strip_prefix("    ")
            .filter(|test| !test.starts_with(' '))
        {
            self.listed.push((test, index));
        }
    }

    fn read_progress(&mut self, index: usize, line: &'a str) {
        if let Some((test, result)) = status(line) {
            (self.live.open, self.running) = (None, None);
            if result.starts_with("FAILED") {
                self.shown.push((test, index));
            } else if !regex!(r"^(?:ok$|ok <|ignored|bench:)").is_match(result) {
                // On one thread, the name is printed before the test runs.
                self.running = Some((test, index));
                self.live.start(test, index);
            }
        } else if line == "FAILED" || line == "ok" {
            let finished = self.running.take();
            if line == "FAILED" {
                self.shown.extend(finished);
            }
            self.live.open = None;
        } else if self.running.is_none()
            && let Some((thread, _)) = rust::panic_header(line)
        {
            self.live.start(thread, index);
        } else if self.running.is_none()
            && let Some(thread) = overflowed_thread(line)
        {
            self.running = Some((thread, index));
            self.live.start(thread, index);
        } else if let Some(command) = line
            .trim_start()
            .strip_prefix("process didn't exit successfully: ")
        {
            self.crash = command
                .rsplit_once("` (")
                .map(|(_, why)| why.strip_suffix(')').unwrap_or(why));
            self.live.open = None;
        } else {
            self.live.extend_to(index);
        }
    }

    fn output(&self, lines: &[&str], is_last: bool) -> RunnerOutput {
        // The list is the harness's own word. Other lines can be torn by a test's output, or come
        // from a child process.
        let tests = if self.total == Some(self.listed.len()) {
            &self.listed
        } else {
            &self.shown
        };
        let mut seen = HashSet::new();
        let tests = tests
            .iter()
            .filter(|(test, _)| self.total != Some(0) && seen.insert(*test));
        let mut failed: Vec<_> = tests
            .map(|(test, index)| self.failure(test, *index, lines))
            .collect();
        let mut counted = self.total.unwrap_or(failed.len());
        if self.has_started
            && self.total.is_none()
            && let Some(why) = self.crash
        {
            counted += 1;
            failed.extend(self.running.map(|(test, index)| {
                let mut failure = self.failure(test, index, lines);
                failure.message.append(&rust::crash_message(why).into());
                failure
            }));
        }
        let unfinished = self.total.is_none() && (counted > 0 || self.has_started && is_last);
        RunnerOutput {
            failed,
            counted,
            ran: self.ran,
            unfinished,
            ..RunnerOutput::default()
        }
    }

    fn failure(&self, test: &str, index: usize, lines: &[&str]) -> RawFailure {
        let [live, captured] =
            [&self.live, &self.captured].map(|outputs| outputs.by_test.get(test).cloned());
        let span = captured
            .clone()
            .or(live.clone())
            .unwrap_or(index..index + 1);
        let live = live
            .into_iter()
            .flatten()
            .map(|at| (at, status(lines[at]).map_or(lines[at], |(_, rest)| rest)));
        let output: Vec<_> = live
            .chain(captured.into_iter().flatten().map(|at| (at, lines[at])))
            .collect();
        let mut failure = rust::failure(test, &self.binary, &output, span);
        // A doctest's panic gives a line of generated code. Its name gives the real one, which
        // `mask` ignores.
        if let Some(found) = regex!(r"^(.+?) - .*\(line (\d+)\)$").captures(test) {
            (failure.file, failure.line) = (Some(found[1].to_owned()), found[2].parse().ok());
            failure
                .frames
                .retain(|frame| !frame.file.contains("rustdoctest"));
        }
        failure
    }
}

/// The name and the rest of `test cart::adds ... FAILED`, or of `cart::adds --- FAILED` under
/// `--quiet`.
fn status(line: &str) -> Option<(&str, &str)> {
    let (test, result) = match line.strip_suffix(" --- FAILED") {
        Some(test) => (test, "FAILED"),
        None => line.strip_prefix("test ")?.split_once(" ...")?,
    };
    let modes = [" - should panic", " - compile fail", " - compile"];
    Some((
        modes
            .iter()
            .find_map(|mode| test.strip_suffix(mode))
            .unwrap_or(test)
            .trim_end(),
        result.trim_start(),
    ))
}

fn overflowed_thread(line: &str) -> Option<&str> {
    let (thread, _) = line
        .strip_suffix(" has overflowed its stack")?
        .strip_prefix("thread '")?
        .rsplit_once('\'')?;
    Some(thread)
        .filter(|thread| thread.contains("::") || !thread.contains(['<', '-']) && *thread != "main")
}

/// The failures in `test result: FAILED. 1 passed; 5 failed; …`.
fn total(line: &str) -> Option<usize> {
    let (_, counts) = line
        .strip_prefix("test result: ")?
        .split_once(" passed; ")?;
    counts.split_once(" failed")?.0.parse().ok()
}

fn passes(totals: &str) -> Option<usize> {
    totals
        .split_once(" passed; ")?
        .0
        .rsplit(' ')
        .next()?
        .parse()
        .ok()
}

/// `Running tests/cart.rs (target/debug/deps/cart-c3501987bfd67119)`, or `Doc-tests shop`.
fn announced_binary(line: &str) -> Option<Binary> {
    let line = line.trim_start();
    if let Some(name) = line.strip_prefix("Doc-tests ") {
        return Some(Binary {
            name: Some(name.replace('-', "_")),
            is_integration_test: false,
        });
    }
    let by_tarpaulin = || {
        Some(
            line.split_once("cargo_tarpaulin::process_handling: running ")?
                .1,
        )
    };
    let command = line.strip_prefix("Running ").or_else(by_tarpaulin)?;
    let found = regex!(r"^(?:[^(]*\()?\S*[/\\]([\w-]+)-[0-9a-f]{16}(?:\.\w+)?(?:[)` ]|$)")
        .captures(command)?;
    Some(Binary {
        name: Some(found[1].replace('-', "_")),
        is_integration_test: command.starts_with("tests"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(log: &str) -> (Vec<String>, usize, bool) {
        let output = parse(&log.lines().collect::<Vec<_>>());
        (
            output.failed.into_iter().map(|test| test.name).collect(),
            output.counted,
            output.unfinished,
        )
    }

    #[test]
    fn a_crash_that_names_no_test_is_counted() {
        let log = "running 3 tests\ntest a ... FAILED\nerror: test failed, to rerun pass `--lib`\n\nCaused by:\n  \
                   process didn't exit successfully: `deps/shop-1` (signal: 9, SIGKILL: kill)";
        assert_eq!(read(log), (vec!["a".to_owned()], 2, true));
    }

    #[test]
    fn a_stack_overflow_names_its_test() {
        let log = "running 3 tests\nthread 'cart::loops' (7) has overflowed its stack\n  \
                   process didn't exit successfully: `deps/shop-1` (signal: 6, SIGABRT: process abort signal)";
        assert_eq!(read(log), (vec!["cart::loops".to_owned()], 1, true));
    }

    #[test]
    fn a_target_with_its_own_harness_is_counted() {
        assert_eq!(
            read("error: test failed, to rerun pass `--test ui`"),
            (vec![], 1, false)
        );
    }

    #[test]
    fn a_suite_in_captured_output_is_not_read() {
        let log = "running 1 test\nfailures:\n---- outer stdout ----\nrunning 1 test\nfailures:\n    inner\n\
                   test result: FAILED. 0 passed; 1 failed\nfailures:\n    outer\ntest result: FAILED. 0 passed; 1 failed";
        assert_eq!(read(log), (vec!["outer".to_owned()], 1, false));
    }

    #[test]
    fn doctests_after_a_nextest_run_are_read_and_its_tests_are_not() {
        let log = "    Starting 1 test across 1 binary\n        FAIL [   0.1s] shop adds\n--- STDOUT: shop adds ---\n\
                   running 1 test\ntest adds ... FAILED\n     Summary [   0.1s] 1 test run: 0 passed, 1 failed\n\
                   error: test run failed\nrunning 1 test\ntest a.rs - f (line 1) ... FAILED\n\
                   test result: FAILED. 0 passed; 1 failed";
        assert_eq!(read(log), (vec!["a.rs - f (line 1)".to_owned()], 1, false));
    }

    #[test]
    fn a_binary_has_one_name_however_it_is_announced() {
        for line in [
            "     Running unittests src/lib.rs (target/debug/deps/shop-507999230d6984fa)",
            r"     Running `D:\a\shop\shop\target\debug\deps\shop-507999230d6984fa.exe`",
            "INFO cargo_tarpaulin::process_handling: running /shop/target/debug/deps/shop-507999230d6984fa",
        ] {
            assert_eq!(
                announced_binary(line)
                    .and_then(|binary| binary.name)
                    .as_deref(),
                Some("shop")
            );
        }
    }

    #[test]
    fn a_passing_suite_reports_nothing() {
        assert_eq!(
            read("running 1 test\ntest a ... ok\ntest result: ok. 1 passed; 0 failed"),
            (vec![], 0, false)
        );
    }
}
