//! cargo-nextest. Its runs hold libtest's output, so the `cargo test` parser skips their
//! [`extents`]. That parser still reads the rest of the step, where the doctests that nextest
//! cannot run often follow.

use std::collections::HashMap;
use std::ops::Range;

use super::rust::{self, Binary};
use super::toolkit::{CheckedTest, command, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput};
use crate::text::regex;

pub(in crate::extract) const RUNNER: Runner = Runner {
    name: "nextest",
    markers: &[
        "Nextest run ID",
        " tests across ",
        " test across ",
        " Summary [",
        " FAIL [ ",
    ],
    wraps: &[],
    parse,
    reproduce,
};

/// Status words are aligned to the right of this many columns. Further right, they are in a test's
/// own output.
const STATUS_WIDTH: usize = 12;
const SIGNALS: &[&str] = &[
    "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "SEGV", "PIPE", "ALRM",
    "TERM",
];

#[derive(Clone, Copy, PartialEq)]
enum Status<'a> {
    Started,
    Passed,
    Failed,
    TimedOut,
    Leaked,
    Killed {
        signal: &'a str,
    },
    /// It passed on a retry, and the configuration calls that a failure.
    FailedAsFlaky,
    /// Slow, skipped or waiting for a retry.
    Other,
}

/// A status line, and the output that follows it.
struct Event<'a> {
    status: Status<'a>,
    binary: &'a str,
    test: &'a str,
    lines: Range<usize>,
}

#[derive(Default)]
struct Run<'a> {
    lines: Range<usize>,
    events: Vec<Event<'a>>,
    total: Option<usize>,
    ran: Option<usize>,
    failed_scripts: usize,
    was_interrupted: bool,
}

struct Test<'a> {
    binary: &'a str,
    name: &'a str,
    /// How its last failed try ended, and that try's output.
    failure: Option<(Status<'a>, Range<usize>)>,
    /// Under `--no-capture`, the output follows the start of a try and not its end.
    live_output: Option<Range<usize>>,
    has_passed: bool,
}

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let mut words = command(&["cargo", "nextest", "run", "--workspace", "--retries=0"]);
    // Another test binary can have a test of the same name. The scope is the end of a binary's id,
    // with `_` for `-`.
    let binary = test
        .scope()
        .filter(|name| regex!(r"^[\w-]+$").is_match(name));
    words.extend(
        binary.map(|name| format!(r"-Ebinary_id(/(^|[:\/]){}$/)", name.replace('_', "[-_]"))),
    );
    words.extend(command(&["--", "--exact", test.name()]));
    Some(words)
}

fn parse(lines: &[&str]) -> RunnerOutput {
    sum_of_runs(runs(lines).iter().map(|run| run.output(lines)))
}

/// The lines of each run, in order.
pub(super) fn extents(lines: &[&str]) -> Vec<Range<usize>> {
    runs(lines).into_iter().map(|run| run.lines).collect()
}

fn runs<'a>(lines: &[&'a str]) -> Vec<Run<'a>> {
    let mut runs = Vec::new();
    let mut open: Option<Run> = None;
    for (index, line) in lines.iter().enumerate() {
        let (event, total, is_start) = (event(index, line), total(line), is_start(line));
        if is_start || event.is_none() && open.as_ref().is_some_and(|run| run.is_over_at(line)) {
            runs.extend(open.take());
        }
        if is_start
            || total.is_some()
            || event
                .as_ref()
                .is_some_and(|event| event.status != Status::Other)
        {
            open.get_or_insert_with(|| Run {
                lines: index..index,
                ..Run::default()
            });
        }
        let Some(run) = &mut open else { continue };
        run.lines.end = index + 1;
        if total.is_some() {
            (run.total, run.ran) = (total, ran(line));
        }
        match event {
            Some(event) => run.events.push(event),
            None if total.is_none() => run.read(index, line),
            None => {}
        }
    }
    runs.extend(open);
    runs
}

impl<'a> Run<'a> {
    fn is_over_at(&self, line: &str) -> bool {
        let is_cargos = line.starts_with("   Doc-tests ")
            || line.starts_with("     Running ") && line.contains("deps");
        line == "error: test run failed" || self.total.is_some_and(|total| total == 0 || is_cargos)
    }

    fn read(&mut self, index: usize, line: &str) {
        let text = line.trim_start();
        self.failed_scripts += usize::from(self.total.is_none() && text.starts_with("SETUP FAIL"));
        if text.starts_with("Cancelling due to ") || text.starts_with("Canceling due to ") {
            self.was_interrupted |= !text.contains("test failure");
        } else if let Some(event) = self.events.last_mut()
            && event.lines.end == index
            && !matches!(line, "------------" | "────────────")
        {
            event.lines.end += 1;
        }
    }

    fn tests(&self, lines: &[&str]) -> Vec<Test<'a>> {
        let mut tests = Vec::new();
        let mut places = HashMap::new();
        for event in self
            .events
            .iter()
            .filter(|event| event.status != Status::Other)
        {
            let (binary, name) = (event.binary, event.test);
            let place = *places.entry((binary, name)).or_insert_with(|| {
                tests.push(Test {
                    binary,
                    name,
                    failure: None,
                    live_output: None,
                    has_passed: false,
                });
                tests.len() - 1
            });
            tests[place].update(event, lines);
        }
        tests
    }

    fn output(&self, lines: &[&str]) -> RunnerOutput {
        let mut output = RunnerOutput {
            ran: self.ran,
            ..RunnerOutput::default()
        };
        for test in self.tests(lines) {
            let list = if test.has_passed {
                &mut output.retried
            } else {
                &mut output.failed
            };
            list.extend(test.describe(lines));
        }
        output.counted = self
            .total
            .unwrap_or(0)
            .max(output.failed.len())
            .saturating_add(self.failed_scripts);
        output.unfinished = self.total.is_none() || self.was_interrupted;
        output
    }
}

impl<'a> Test<'a> {
    fn update(&mut self, event: &Event<'a>, lines: &[&str]) {
        match event.status {
            Status::Started => self.live_output = Some(event.lines.clone()),
            Status::Passed => self.has_passed = true,
            Status::Other => {}
            status => {
                self.has_passed = false;
                let has_output = lines[event.lines.clone()]
                    .iter()
                    .take(4)
                    .any(|line| is_output_header(line));
                let live_output = self.live_output.take();
                let output = if has_output {
                    Some(event.lines.clone())
                } else {
                    live_output
                };
                // The summary repeats the status, usually without the output.
                let earlier = self
                    .failure
                    .take()
                    .filter(|(it, _)| *it == status || status == Status::FailedAsFlaky);
                let bare = event.lines.start..event.lines.start + 1;
                self.failure = output
                    .map(|it| (status, it))
                    .or(earlier)
                    .or(Some((status, bare)));
            }
        }
    }

    fn describe(&self, lines: &[&str]) -> Option<RawFailure> {
        let (status, span) = self.failure.clone()?;
        let is_indented = lines[span.clone()]
            .iter()
            .take(4)
            .any(|line| line.starts_with("  ") && is_output_header(line));
        let margin = if is_indented { "    " } else { "" };
        let output: Vec<_> = span
            .clone()
            .map(|at| (at, lines[at].strip_prefix(margin).unwrap_or(lines[at])))
            .collect();
        let mut failure = rust::failure(self.name, &binary(self.binary), &output, span.clone());
        match status {
            Status::TimedOut => (failure.message, failure.span) = ("test timed out".into(), span),
            Status::Leaked => failure.message = "test leaked handles".into(),
            Status::Killed { signal } => {
                failure.message.append(&rust::crash_message(signal).into())
            }
            _ => {}
        }
        Some(failure)
    }
}

/// The crate that `package`, `package::target` or `package::kind/target` builds.
pub(in crate::extract) fn binary(id: &str) -> Binary {
    let target = id.split_once("::").map(|(_, target)| target);
    let name = target.map_or(id, |target| target.rsplit('/').next().unwrap_or(target));
    Binary {
        name: Some(name.replace('-', "_")),
        is_integration_test: target.is_some_and(|it| !it.contains('/')),
    }
}

fn is_output_header(line: &str) -> bool {
    (line.contains("───") || line.contains("---"))
        && regex!(
            r"^(?:  (?:stdout|stderr|output|execfail) (?:───|---)|(?:---|────) (?:TRY \d+ )?(?:STDOUT|STDERR|OUTPUT))"
        )
        .is_match(line)
}

fn is_start(line: &str) -> bool {
    line.starts_with("    Starting ")
        && regex!(r"^    Starting \d+ tests? across \d+ binar").is_match(line)
}

/// The word or words before ` [   0.012s] `, and what follows it.
fn split_status(line: &str) -> Option<(&str, &str)> {
    let at = line
        .bytes()
        .take(2 * STATUS_WIDTH)
        .position(|byte| byte == b'[')?;
    let label = line[..at]
        .strip_suffix(' ')
        .filter(|label| label.len() <= STATUS_WIDTH || !label.starts_with(' '))?;
    let (time, rest) = line[at + 1..].split_once("] ")?;
    let is_time = time.len() >= 7
        && time
            .trim_start_matches(|c| matches!(c, ' ' | '>' | '.' | '0'..='9'))
            .len()
            <= 1;
    (is_time && time.ends_with(['s', ' '])).then_some((label.trim_start(), rest.trim_start()))
}

/// `TRY 2 FAIL [   0.006s] (4/5) shop::till never_recovers`
fn event(index: usize, line: &str) -> Option<Event<'_>> {
    let (label, mut rest) = split_status(line)?;
    if label == "Summary" || label.starts_with("SETUP") {
        return None;
    }
    // The iteration of a stress run, and the progress counter.
    for (open, close) in [('[', "] "), ('(', ") ")] {
        rest = rest
            .strip_prefix(open)
            .and_then(|it| it.split_once(close))
            .map_or(rest, |(_, it)| it.trim_start());
    }
    let (binary, test) = rest.split_once(' ')?;
    Some(Event {
        status: status(label),
        binary,
        test: test.trim_start(),
        lines: index..index + 1,
    })
}

fn status(label: &str) -> Status<'_> {
    let word = label
        .strip_prefix("TRY ")
        .and_then(|rest| rest.split_once(' '))
        .map_or(label, |(_, word)| word);
    match word.split(' ').next().unwrap_or(word) {
        "START" | "RETRY" => Status::Started,
        "PASS" | "LEAK" | "FLAKY" | "TMPASS" | "TIMEOUT-PASS" => Status::Passed,
        "FAIL" | "FL+LK" | "XFAIL" => Status::Failed,
        "TIMEOUT" | "TMT" => Status::TimedOut,
        "LEAK-FAIL" | "LKFAIL" => Status::Leaked,
        "FLKY-FL" => Status::FailedAsFlaky,
        first if first == "ABORT" || first.starts_with("SIG") || SIGNALS.contains(&first) => {
            Status::Killed { signal: word }
        }
        // Early versions gave a failed try as `1/3 RETRY`.
        _ if word.ends_with(" RETRY") => Status::Failed,
        _ => Status::Other,
    }
}

/// The failures in
/// `Summary [ 2.046s] 5 tests run: 2 passed (1 flaky), 2 failed, 1 timed out, 0 skipped`.
fn total(line: &str) -> Option<usize> {
    let (_, rest) = split_status(line).filter(|(label, _)| *label == "Summary")?;
    let counts = regex!(r"\([^)]*\)").replace_all(rest.split_once(" run: ")?.1, "");
    let failures = regex!(r"(\d+) (?:failed|exec failed|timed out)").captures_iter(&counts);
    Some(
        failures
            .filter_map(|found| found[1].parse().ok())
            .fold(0, usize::saturating_add),
    )
}

/// The number in `5 tests run`. There is none in the `2/5 tests run` of a run that stopped early.
fn ran(summary: &str) -> Option<usize> {
    split_status(summary)?.1.split_once(" test")?.0.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(log: &str) -> RunnerOutput {
        parse(&log.lines().map(str::trim_end).collect::<Vec<_>>())
    }

    #[test]
    fn a_test_is_the_same_failure_as_under_cargo_test() {
        let describe =
            |test: RawFailure| (test.scope, test.name, test.file, test.line, test.message);
        let log: Vec<_> = include_str!("../../../fixtures/logs/cargo-test/several-binaries.log")
            .lines()
            .collect();
        let by_cargo: Vec<_> = (super::super::cargo_test::RUNNER.parse)(&log)
            .failed
            .into_iter()
            .map(describe)
            .collect();
        let by_nextest = read(include_str!(
            "../../../fixtures/logs/nextest/several-binaries.log"
        ))
        .failed;
        assert_eq!(by_nextest.len(), 6);
        for test in by_nextest.into_iter().map(describe) {
            assert!(by_cargo.contains(&test), "{test:?}");
        }
    }

    #[test]
    fn the_older_format_is_read() {
        let output = read(
            "        FAIL [   0.004s]   shop::bin/till adds\n\n--- STDERR:   shop::bin/till adds ---\n\
             thread 'adds' panicked at 'no price', src/main.rs:9:5\n\n   Canceling due to test failure: 0 running\n\
             ------------\n     Summary [   0.005s] 1/4 tests run: 0 passed, 1 failed, 0 skipped",
        );
        assert_eq!(
            (
                output.failed[0].scope.as_deref(),
                output.failed[0].message.as_str()
            ),
            (Some("till"), "no price")
        );
        assert_eq!((output.counted, output.unfinished), (1, false));
    }

    #[test]
    fn a_flake_that_is_configured_to_fail_is_a_failure() {
        let output = read(
            "  TRY 1 FAIL [   0.015s] (───) shop a\n  TRY 2 PASS [   0.011s] (1/1) shop a\n     \
             Summary [   2.032s] 1 test run: 0 passed, 1 failed, 0 skipped\n FLKY-FL 2/2 [   0.011s] (1/1) shop a",
        );
        assert_eq!((output.failed.len(), output.retried.len()), (1, 0));
    }

    #[test]
    fn a_run_without_a_summary_is_unfinished() {
        assert!(read("        FAIL [   0.004s] shop adds").unfinished);
    }

    #[test]
    fn a_passing_run_reports_nothing() {
        let log = "        LEAK [   0.204s] shop a\n     Summary [   0.205s] 1 test run: 1 passed (1 leaky), 0 skipped";
        assert!(read(log).is_empty());
    }
}
