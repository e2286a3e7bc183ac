//! GoogleTest's console output, with or without `--gtest_brief`.

use std::collections::HashSet;
use std::ops::Range;

use super::toolkit::{MAX_FRAMES, MAX_LAST_WORDS, Message, sum_of_independent_runs};
use super::{RawFailure, Runner, RunnerOutput};
use crate::extract::frames::Frame;
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "googletest",
    markers: &[STARTED, "[  FAILED  ]"],
    wraps: &[],
    parse: |lines| read(lines, None),
    // The output does not name the binary.
    reproduce: |_| None,
};

pub(super) const STARTED: &str = "[ RUN      ]";
/// How far past a test's last line of its own the words of a crash are looked for.
const CRASH_LINES: usize = 400;

/// `death` is what a parent process says of the binary's end. Without it, and without a crash's own
/// words, a test that never finished is not blamed: the job may have been cancelled.
pub(super) fn read(lines: &[&str], death: Option<&str>) -> RunnerOutput {
    let mut runs = Vec::new();
    let mut run = Run::default();
    for (at, line) in lines.iter().enumerate() {
        let Some((tag, text)) = tagged(line) else {
            continue;
        };
        let is_banner = tag == "==========" && text.starts_with("Running ");
        // A brief run has no banner, so a second one shows only by what follows the first's totals.
        let outlives_totals =
            run.total.is_some() && (matches!(tag, "==========" | "RUN") || is_timed(text));
        if is_banner || outlives_totals {
            let next = Run {
                since: if is_banner { at } else { run.since },
                ..Run::default()
            };
            runs.push(std::mem::replace(&mut run, next).finish(&lines[..at], death));
        }
        run.read(lines, at, tag, text);
    }
    runs.push(run.finish(lines, death));
    sum_of_independent_runs(runs)
}

#[derive(Default)]
struct Run<'a> {
    output: RunnerOutput,
    named: HashSet<&'a str>,
    /// The first line after the last tag.
    since: usize,
    running: Option<&'a str>,
    planned: Option<usize>,
    started: usize,
    total: Option<usize>,
    passed: usize,
    /// The first failure of a suite's or the environment's set-up or tear-down.
    outside_tests: Option<RawFailure>,
}

impl<'a> Run<'a> {
    fn read(&mut self, lines: &[&str], at: usize, tag: &str, text: &'a str) {
        let since = std::mem::replace(&mut self.since, at + 1);
        let number = text
            .trim_start_matches("Running ")
            .split(' ')
            .next()
            .and_then(|word| word.parse().ok());
        if self.running.is_none() && tag != "FAILED" && self.outside_tests.is_none() {
            self.outside_tests =
                Some(failure("", lines, since..at)).filter(|found| !found.message.is_empty());
        }
        match tag {
            "==========" if text.starts_with("Running ") => self.planned = number,
            "==========" => self.total = number,
            "RUN" => (self.running, self.started) = (Some(text), self.started + 1),
            "OK" | "SKIPPED" => self.running = None,
            "PASSED" => self.passed = number.unwrap_or(0),
            "FAILED" if text.ends_with("listed below:") => {
                self.output.counted = number.unwrap_or(0)
            }
            "FAILED" => self.failed(lines, since..at + 1, text),
            _ => {}
        }
    }

    fn failed(&mut self, lines: &[&str], span: Range<usize>, text: &'a str) {
        self.running = None;
        if let Some(suite) = text.split_once(": SetUpTest").map(|(suite, _)| suite) {
            let found = self.outside_tests.take().unwrap_or_else(|| RawFailure {
                span,
                ..RawFailure::default()
            });
            self.output.counted = self.output.counted.saturating_add(1);
            self.output.failed.push(RawFailure {
                name: suite.to_owned(),
                ..found
            });
            return;
        }
        let name = regex!(r"^(.+?)(?:, where .*| \(\d+ ms\))?$")
            .captures(text)
            .and_then(|found| found.get(1));
        // cmocka shares the tags, and its names have no suite.
        if let Some(name) = name
            .map(|name| name.as_str())
            .filter(|name| name.contains('.'))
            && self.named.insert(name)
        {
            self.output.failed.push(failure(name, lines, span));
        }
    }

    fn finish(mut self, lines: &[&str], death: Option<&str>) -> RunnerOutput {
        let crashed = self
            .running
            .and_then(|name| crash(name, lines, self.since, death));
        let was_the_last = crashed.is_some() && self.planned == Some(self.started);
        self.output.failed.extend(crashed);
        let failures = self.output.counted.max(self.output.failed.len());
        let has_begun = self.started > 0 || failures > 0;
        RunnerOutput {
            counted: failures
                .saturating_add(usize::from(has_begun && self.outside_tests.is_some())),
            ran: self
                .total
                .map(|_| self.passed.saturating_add(self.named.len())),
            unfinished: has_begun && self.total.is_none() && !was_the_last,
            ..self.output
        }
    }
}

/// A tag and the text after it. A test's output that lacks a final newline comes before the tag.
fn tagged(line: &str) -> Option<(&str, &str)> {
    if !line.contains("] ") {
        return None;
    }
    let tag = regex!(r"\[(={10}|-{10}| RUN {6}| {7}OK |  SKIPPED |  PASSED  |  FAILED  )\] (.*)");
    let (_, [tag, text]) = tag.captures(line)?.extract();
    Some((tag.trim(), text))
}

fn is_timed(text: &str) -> bool {
    text.ends_with(" ms)")
}

/// The place of a failed assertion, and the words that MSVC's layout puts on the same line.
fn assertion(line: &str) -> Option<(Option<Frame>, &str)> {
    if !line.ends_with(": Failure") && !line.contains(": error: ") {
        return None;
    }
    let found =
        regex!(r"^(?:unknown file|(.+?)[:(](\d+)\)?): (?:Failure$|error: (.*))").captures(line)?;
    let line = found.get(2).and_then(|number| number.as_str().parse().ok());
    let place = found.get(1).map(|file| Frame {
        function: None,
        file: file.as_str().to_owned(),
        line,
    });
    Some((place, found.get(3).map_or("", |words| words.as_str())))
}

/// Before 1.14 no blank line closes an assertion, so the test's logging can follow it directly.
fn ends_assertion(line: &str) -> bool {
    let logging = regex!(
        r"^(?:[IWEF]\d{4,8} |\[?\d{4}-\d\d-\d\d|\[?\d\d:\d\d:\d\d|\[?(?i:debug|info|warn(?:ing)?)\b)"
    );
    line.is_empty() || line == "Stack trace:" || logging.is_match(line) || tagged(line).is_some()
}

fn failure(name: &str, lines: &[&str], span: Range<usize>) -> RawFailure {
    let mut message = Message::default();
    let mut frames = Vec::new();
    let mut first = None;
    let mut is_inside = false;
    for (at, line) in span
        .clone()
        .zip(lines.get(span.clone()).unwrap_or_default())
    {
        if let Some((place, words)) = assertion(line) {
            first.get_or_insert(at);
            if frames.len() < MAX_FRAMES {
                frames.extend(place);
            }
            if !words.is_empty() {
                message.push(words);
            }
            is_inside = true;
        } else if is_inside {
            is_inside = !ends_assertion(line);
            if is_inside {
                message.push(line);
            }
        }
    }
    RawFailure {
        name: name.to_owned(),
        file: frames.first().map(|frame| frame.file.clone()),
        line: frames.first().and_then(|frame| frame.line),
        message: message.text(),
        frames,
        span: first.unwrap_or(span.start)..span.end,
        ..RawFailure::default()
    }
}

/// What a dying C or C++ program, or its shell, says on this line.
pub(super) fn last_words(line: &str) -> Option<&str> {
    let words = regex!(concat!(
        r"^terminate called .*|^libc\+\+abi.*: terminating .*|^\s+what\(\): .*|^SUMMARY: \w+Sanitizer: .*",
        r"|\bAssertion (?:`.*' failed|failed: .*)|\bCheck failed: .*",
        r"|\b(?:Segmentation fault|Bus error|Illegal instruction|Floating point exception|Abort trap)\b",
        r"|\bAborted +\(core dumped\)|\bexit code (?:13[24569]|-1073\d{6})\b",
    ));
    words.find(line).map(|found| found.as_str().trim())
}

fn crash(name: &str, lines: &[&str], since: usize, death: Option<&str>) -> Option<RawFailure> {
    let mut found = failure(name, lines, since..lines.len());
    let tail = lines
        .get(since.max(lines.len().saturating_sub(CRASH_LINES))..)
        .unwrap_or_default();
    let words: Message = tail
        .iter()
        .filter_map(|line| last_words(line))
        .filter(|words| !found.message.contains(words))
        .collect();
    if !words.is_empty() {
        let shown = &words[..words.len().min(MAX_LAST_WORDS)];
        found.message.append(&words.text_showing(shown));
    }
    if let Some(death) = death.filter(|death| !death.is_empty()) {
        found.message.append(&death.into());
    }
    found.span.start = since.saturating_sub(1);
    (death.is_some() || !found.message.is_empty()).then_some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(log: &str) -> RunnerOutput {
        read(&log.lines().collect::<Vec<_>>(), None)
    }

    #[test]
    fn a_test_that_was_only_interrupted_is_not_blamed() {
        let output = parse(
            "[==========] Running 2 tests from 1 test suite.\n[ RUN      ] Cart.Adds\nCanceled.",
        );
        assert!(output.failed.is_empty() && output.unfinished);
    }

    #[test]
    fn msvc_places_are_read_and_logging_stays_out_of_the_message() {
        let output = parse(
            "[ RUN      ] Cart.Adds\nD:\\cart.cc(7): error: Value of: ok\n  Actual: false\n\
             W0101 10:00:00 db.cc:3] connection refused\ndone[  FAILED  ] Cart.Adds (1 ms)",
        );
        assert_eq!(
            (output.failed[0].message.as_str(), output.failed[0].line),
            ("Value of: ok\n  Actual: false", Some(7))
        );
    }

    #[test]
    fn a_failure_of_the_environment_is_counted_beside_the_named_ones() {
        let output = parse(
            "[ RUN      ] Cart.Adds\n[  FAILED  ] Cart.Adds (1 ms)\n[----------] Global test environment tear-down\n\
             main.cc:4: Failure\nFailed\n[==========] 1 test from 1 test case ran. (1 ms total)",
        );
        assert_eq!((output.failed.len(), output.counted), (1, 2));
    }
}
