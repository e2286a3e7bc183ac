//! Ruby's test-unit 2.4 and later. Names are `Class#test_name`, as Minitest's are.

use super::ruby::{self, Summaries};
use super::toolkit::{
    CheckedTest, Message, as_assertion, command, number_in, sum_of_runs, with_all_errors,
};
use super::{RawFailure, Runner, RunnerOutput, minitest};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "test-unit",
    markers: &[START, " omissions, ", "Failure: test", "Error: test"],
    wraps: &[],
    parse,
    reproduce,
};

const START: &str = "Loaded suite ";

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let (class, method) = test.name().split_once('#').unwrap_or((test.name(), ""));
    let mut words = command(&["bundle", "exec", "ruby", "-Itest", test.file()?]);
    words.push(format!("--testcase={class}"));
    if !method.is_empty() {
        words.push(format!("--name={method}"));
    }
    Some(words)
}

#[derive(Default)]
struct Run {
    /// One for each failure or error, of which a test can have several.
    faults: Vec<RawFailure>,
    has_started: bool,
    /// Versions before 2.4 print their failures as Minitest does, whose parser reads them.
    is_old: bool,
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut runs = Vec::new();
    let mut run = Run::default();
    let mut summaries = Summaries::default();
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        if let Some(fault) = fault(lines, at) {
            at = fault.span.end;
            run.faults.push(fault);
            continue;
        }
        if line.starts_with(START) && lines.get(at + 1) == Some(&"Started") {
            runs.push(std::mem::take(&mut run).finish(None));
            run.has_started = true;
        } else if let Some(totals) = totals(line) {
            if summaries.accept(totals.0) {
                runs.push(std::mem::take(&mut run).finish(Some(totals)));
            }
        } else if line.starts_with("Finished in ") && line.ends_with(" seconds.") {
            summaries.announce();
        } else if line.contains(" assertions, ") {
            // Old versions of Minitest start with the same two lines.
            run.has_started = false;
        } else if line.ends_with(':') {
            run.is_old |= minitest::starts_a_failure(&lines[at..]);
        }
        at += 1;
    }
    runs.push(run.finish(None));
    let finished = runs.iter().filter(|run| run.ran.is_some()).count();
    let mut output = sum_of_runs(runs);
    output.unfinished |= finished > 0 && finished < ruby::parallel_processes(lines);
    output
}

impl Run {
    fn finish(self, totals: Option<(usize, usize)>) -> RunnerOutput {
        if self.is_old && self.faults.is_empty() {
            return RunnerOutput::default();
        }
        let (counted, _) = totals.unwrap_or_default();
        let unnamed = counted.saturating_sub(self.faults.len());
        let failed = with_all_errors(self.faults);
        RunnerOutput {
            counted: failed.len().saturating_add(unnamed),
            ran: totals.map(|(_, ran)| ran),
            unfinished: totals.is_none() && (self.has_started || !failed.is_empty()),
            failed,
            ..RunnerOutput::default()
        }
    }
}

/// The failures and errors, and the tests that ran.
fn totals(line: &str) -> Option<(usize, usize)> {
    if !line.contains(" omissions, ") {
        return None;
    }
    let totals = regex!(
        r"^\d+ tests, \d+ assertions, (\d+) failures, (\d+) errors, (\d+) pendings, (\d+) omissions, "
    );
    let parts = totals.captures(line)?;
    let all: usize = line.split(' ').next()?.parse().unwrap_or(usize::MAX);
    Some((
        number_in(&parts, 1).saturating_add(number_in(&parts, 2)),
        all.saturating_sub(number_in(&parts, 3))
            .saturating_sub(number_in(&parts, 4)),
    ))
}

/// A failure is between two rules, or numbered in a closing list.
fn fault(lines: &[&str], at: usize) -> Option<RawFailure> {
    let line = lines[at];
    if !line.contains("Failure:") && !line.contains("Error:") {
        return None;
    }
    let label = regex!(r"^ *(\d+\) )?(Failure|Error):(?: |$)").captures(line)?;
    let is_framed = lines[..at].last().is_some_and(|above| ruby::is_rule(above));
    let (title, start) = match &line[label[0].len()..] {
        // Older versions give the name a line of its own.
        "" if is_framed => (*lines.get(at + 1)?, at + 2),
        title if is_framed || label.get(1).is_some() => (title, at + 1),
        _ => return None,
    };
    let (name, first_words) = name_in(title)?;
    let length = lines[start..]
        .iter()
        .take_while(|line| !ends_a_fault(line))
        .count();
    let mut failure = error_in(first_words, &lines[start..start + length]);
    if &label[2] == "Failure" {
        failure.message = as_assertion(failure.message);
    }
    Some(RawFailure {
        name,
        span: at..start + length,
        ..failure
    })
}

fn ends_a_fault(line: &str) -> bool {
    let next = regex!(r"^ *\d+\) (?:Failure|Error|Pending|Omission|Notification):");
    ruby::is_rule(line)
        || line.starts_with("Finished in ")
        || line.starts_with(START)
        || next.is_match(line)
}

/// The name in `test_pays(CartTest): words`, or of a class whose `startup` failed, and the words.
fn name_in(title: &str) -> Option<(String, &str)> {
    let class = regex!(r"^([A-Z]\w*(?:::[^:]+)*):(?: |$)");
    if let Some(found) = class.captures(title) {
        return Some((found[1].to_owned(), &title[found[0].len()..]));
    }
    let test = regex!(r"^(.*?\S)\(((?:[A-Z]\w*)(?:::.+?)?)\)(?::(?: |$)|$)");
    let found = test.captures(title)?;
    Some((
        format!("{}#{}", &found[2], &found[1]),
        &title[found[0].len()..],
    ))
}

fn error_in(first_words: &str, body: &[&str]) -> RawFailure {
    let is_source = |line| regex!(r"^  (?:=>|  ) +\d+:(?: |$)").is_match(line);
    let mut message = Message::default();
    let mut frames = Vec::new();
    for line in std::iter::once(first_words).chain(body.iter().copied()) {
        if let Some(frame) = ruby::frame(line) {
            frames.push(frame);
        } else if !line.is_empty() && !is_source(line) {
            message.push(line.trim_start());
        }
    }
    let own = frames
        .iter()
        .rfind(|frame| frame.is_in_project() && ruby::is_test_file(&frame.file));
    RawFailure {
        file: own.map(|own| own.file.clone()),
        line: own.and_then(|own| ruby::line_in(&own.file, &frames)),
        message: message.text(),
        frames,
        ..RawFailure::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = "Loaded suite test\nStarted\n";
    const TOTALS: &str =
        "2 tests, 2 assertions, 1 failures, 0 errors, 0 pendings, 0 omissions, 0 notifications\n";

    fn lines(log: &str) -> Vec<&str> {
        log.lines().collect()
    }

    #[test]
    fn every_layout_gives_the_same_name_and_message() {
        let rule = "=".repeat(79);
        for fault in [
            format!("{rule}\nFailure: test_pay(CartTest): no\n{rule}"),
            format!("{rule}\nFailure:\ntest_pay(CartTest)\nno\n{rule}"),
            "1) Failure: test_pay(CartTest):\n  no\n\nFinished in 1 seconds.".to_owned(),
        ] {
            let output = parse(&lines(&format!("{START}{fault}\n{TOTALS}")));
            let test = &output.failed[0];
            assert_eq!((&*test.name, &*test.message), ("CartTest#test_pay", "no"));
        }
    }

    #[test]
    fn a_run_without_totals_is_unfinished() {
        assert!(parse(&lines(&format!("{START}..Killed\n{START}{TOTALS}"))).unfinished);
    }

    #[test]
    fn the_sum_of_parallel_processes_is_not_counted_again() {
        assert_eq!(
            parse(&lines(&format!("{START}{TOTALS}{TOTALS}"))).counted,
            1
        );
    }

    #[test]
    fn a_run_is_read_by_this_parser_or_minitests_and_never_both() {
        let old = "  1) Failure:\ntest_pay(CartTest) [test/cart_test.rb:4]:\nno\n\n";
        for (fault, counted) in [("", (1, 0)), (old, (0, 1))] {
            let log = format!("{START}{fault}{TOTALS}");
            let by_minitest = (minitest::RUNNER.parse)(&lines(&log));
            assert_eq!((parse(&lines(&log)).counted, by_minitest.counted), counted);
        }
    }
}
