//! ScalaTest, under sbt and as Maven's plugin and its own runner print it.
//!
//! `outline` follows the suites and scopes that name a test, and `error` reads what is under a
//! failed one. sbt runs projects side by side and sums each up later, so a step is read as a whole.

mod error;
mod outline;

use std::collections::HashSet;

use self::outline::Outline;
use super::toolkit::{CheckedTest, FailureKey, command, follows_a_dead_run, number_in};
use super::{RawFailure, Runner, RunnerOutput};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "scalatest",
    markers: &[
        FAILED,
        ABORTED,
        "Tests: succeeded ",
        "Run starting. Expected test count",
    ],
    wraps: &[],
    parse,
    reproduce,
};

const FAILED: &str = " *** FAILED ***";
const ABORTED: &str = " *** ABORTED ***";
const CANCELED: &str = " !!! CANCELED !!!";
/// Why the `Retries` trait cancels a test.
const PASSED_ON_A_RETRY: &str = "Test canceled because flickered";

/// Selects by a part of the name, since the scopes that were read may not be exact, and a name that
/// selects nothing would pass.
fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let (suite, rest) = test.name().split_once(" > ").unwrap_or((test.name(), ""));
    let title = rest.rsplit(" > ").next()?;
    // sbt reads its argument as a line of commands.
    if !outline::is_a_class(suite) || title.contains(['"', '\\', ';']) {
        return None;
    }
    let task = match title {
        "" => format!("testOnly *{suite}"),
        _ => format!("testOnly *{suite} -- -z \"{title}\""),
    };
    Some(command(&["sbt", &task]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut reader = Reader::default();
    let mut at = 0;
    while at < lines.len() {
        at = reader.read(lines, at);
    }
    reader.finish()
}

/// A line without the label that sbt or Ant puts before it.
fn without_label(line: &str) -> Option<&str> {
    let rest = line
        .strip_prefix("[info]")
        .or(line.strip_prefix("[scalatest]"))?;
    Some(rest.strip_prefix(' ').unwrap_or(rest))
}

#[derive(Default)]
struct Reader<'a> {
    outline: Outline<'a>,
    output: RunnerOutput,
    /// Where the report is labelled, the lines without a label are the tests' own output.
    is_labelled: bool,
    /// The suite and title of each failure.
    failures: HashSet<(&'a str, &'a str)>,
    failed_suites: HashSet<&'a str>,
    /// The totals may be followed by the failures once more.
    may_be_in_a_reminder: bool,
    awaits_totals: bool,
    left_tests_out: bool,
    /// sbt's own count and list, which take in the other frameworks of a project.
    counted_by_sbt: usize,
    listed_by_sbt: HashSet<&'a str>,
    is_in_sbts_list: bool,
}

impl<'a> Reader<'a> {
    /// Returns the next line to read.
    fn read(&mut self, lines: &[&'a str], at: usize) -> usize {
        if let Some(text) = lines[at].strip_prefix("[error] ") {
            self.read_sbts_error(text);
            return at + 1;
        }
        self.is_in_sbts_list = false;
        let labelled = without_label(lines[at]);
        let text = labelled.unwrap_or(lines[at]);
        if self.read_summary(text) {
            return at + 1;
        }
        if let Some(end) = self.read_outcome(text, lines, at) {
            return end;
        }
        if labelled.is_some() || !self.is_labelled {
            let starts_a_suite = self.outline.read(text);
            self.is_labelled |= starts_a_suite && labelled.is_some();
            self.may_be_in_a_reminder &= !text.trim_start().starts_with("- ");
        }
        at + 1
    }

    fn read_outcome(&mut self, text: &'a str, lines: &[&'a str], at: usize) -> Option<usize> {
        if !text.ends_with(['*', '!', ')']) {
            return None;
        }
        let (mark, heading) = [FAILED, ABORTED, CANCELED]
            .into_iter()
            .find_map(|mark| Some((mark, text.split_once(mark)?.0)))?;
        let (suite, title, name) = if mark == ABORTED {
            let class = heading.rsplit([' ', '.']).next().unwrap_or(heading);
            (class, "", class.to_owned())
        } else {
            self.outline.test(heading)
        };
        // Other programs print these marks too, but neither under a suite nor after a dash.
        if suite.is_empty() && !heading.trim_start().starts_with("- ") {
            return None;
        }
        let failure = RawFailure {
            name,
            ..error::under(lines, at, suite)
        };
        let end = failure.span.end;
        if mark == CANCELED {
            if failure.message.starts_with(PASSED_ON_A_RETRY) {
                self.output.retried.push(failure);
            }
        } else if self.failures.insert((suite, title)) || !self.may_be_in_a_reminder {
            (self.awaits_totals, self.may_be_in_a_reminder) = (true, false);
            self.failed_suites.insert(suite);
            self.output.failed.push(failure);
        }
        Some(end)
    }

    /// Returns whether the line is about a whole run.
    fn read_summary(&mut self, text: &str) -> bool {
        let output = &mut self.output;
        if text.starts_with("Run starting. ") {
            output.unfinished |= self.awaits_totals;
            (self.awaits_totals, self.may_be_in_a_reminder) = (true, false);
        } else if text.starts_with("*** RUN ABORTED ***") || text.starts_with("Run stopped") {
            output.unfinished = true;
        } else if text.starts_with("Suites: completed ") {
            let aborted = regex!(r", aborted (\d+)").captures(text);
            let aborted = aborted.map_or(0, |parts| number_in(&parts, 1));
            output.counted = output.counted.saturating_add(aborted);
            self.left_tests_out |= aborted > 0;
        } else if let Some(rest) = text.strip_prefix("Tests: succeeded ")
            && let Some(parts) = regex!(r"^(\d+), failed (\d+), ").captures(rest)
        {
            let ran = number_in(&parts, 1).saturating_add(number_in(&parts, 2));
            output.counted = output.counted.saturating_add(number_in(&parts, 2));
            output.ran = Some(output.ran.unwrap_or(0).saturating_add(ran));
            (self.awaits_totals, self.may_be_in_a_reminder) = (false, true);
        } else {
            return false;
        }
        true
    }

    fn read_sbts_error(&mut self, text: &'a str) {
        self.may_be_in_a_reminder = false;
        if self.is_in_sbts_list && text.starts_with([' ', '\t']) {
            self.listed_by_sbt.insert(text.trim_start());
            return;
        }
        self.is_in_sbts_list = matches!(text, "Failed tests:" | "Error during tests:");
        let totals = regex!(r"^(?:Failed|Error): Total \d+, Failed (\d+), Errors (\d+),");
        if let Some(parts) = totals.captures(text) {
            let failed = number_in(&parts, 1).saturating_add(number_in(&parts, 2));
            self.counted_by_sbt = self.counted_by_sbt.saturating_add(failed);
        }
    }

    fn finish(self) -> RunnerOutput {
        let mut output = self.output;
        output.unfinished |=
            self.awaits_totals || follows_a_dead_run(output.failed.len(), output.counted);
        output.ran = output.ran.filter(|_| !self.left_tests_out);
        if output.failed.is_empty() {
            return output;
        }
        let unread_suites = self.listed_by_sbt.iter().filter(|class| {
            let suite = class.rsplit('.').next().unwrap_or(class);
            !self.failed_suites.contains(suite)
        });
        let counted = output.counted.max(self.counted_by_sbt);
        let unread = counted.saturating_sub(output.failed.len());
        // A build for several versions of Scala runs each test in each.
        let mut known = HashSet::new();
        output
            .failed
            .retain(|test| known.insert(FailureKey::of(test)));
        output.counted = unread
            .max(unread_suites.count())
            .saturating_add(output.failed.len());
        output
    }
}

#[cfg(test)]
mod tests;
