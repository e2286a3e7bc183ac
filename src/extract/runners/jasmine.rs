//! Jasmine's console reporter, and jasmine-spec-reporter. Both number the failures after the run.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::javascript::{self, PrintedError, is_frame, name_pattern};
use super::toolkit::{CheckedTest, command, glob_literal, number_in, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput};
use crate::extract::frames::Frame;
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "jasmine",
    markers: &[
        " spec, ",
        " specs, ",
        " spec (",
        " specs (",
        " spec SUCCESS",
        " specs SUCCESS",
        MESSAGE,
        "Jasmine started",
        SEED,
    ],
    wraps: &[],
    parse,
    reproduce,
};

const MESSAGE: &str = "  Message:";
const STACK: &str = "  Stack:";
const SEED: &str = "Randomized with seed ";
const SUITE_ERROR: &str = "Suite error: ";
/// The suite that holds all the others.
const TOP_SUITE: &str = "top suite";
const NOT_RUN: &str = "Not run because a beforeAll function failed.";
const MAX_NAME_WORDS: usize = 100;

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    if test.name().starts_with(SUITE_ERROR) {
        return None;
    }
    let filter = format!("--filter=^{}$", name_pattern(test.name()));
    let mut words = command(&["npx", "jasmine", &filter]);
    words.extend(test.file().map(glob_literal));
    Some(words)
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut runs = Vec::new();
    let mut start = 0;
    let mut is_running = false;
    let mut last_totals: Option<Totals> = None;
    for (at, line) in lines.iter().enumerate() {
        if starts_a_run(lines, at) {
            // jasmine-spec-reporter may be on beside the console reporter.
            if is_running && at > start + 2 {
                runs.push(unfinished_run(lines, start..at, true));
            }
            (start, is_running, last_totals) = (at, true, None);
        } else if let Some(totals) = Totals::on(line) {
            let run = finished_run(lines, start..at, &totals);
            // Where both reporters sum up one run, the console's has the traces.
            let is_repeated = last_totals.take().is_some_and(|last| totals.repeat(&last));
            if is_repeated && totals.is_of_the_console {
                runs.pop();
            }
            if !is_repeated || totals.is_of_the_console {
                runs.push(run);
            }
            last_totals = (!is_repeated).then_some(totals);
            (start, is_running) = (at + 1, false);
        }
    }
    runs.push(unfinished_run(lines, start..lines.len(), is_running));
    sum_of_runs(runs)
}

fn starts_a_run(lines: &[&str], at: usize) -> bool {
    let follows_a_seed = || at > 0 && lines[at - 1].starts_with(SEED);
    let is_a_row = |line: &&str| !line.is_empty() && line.chars().all(|c| ".F*".contains(c));
    match lines[at] {
        "Jasmine started" => true,
        // Ruby's test-unit starts with the same word.
        "Started" if at > 0 && lines[at - 1].starts_with("Loaded suite ") => false,
        "Started" => follows_a_seed() || lines.get(at + 1).is_some_and(is_a_row),
        _ => false,
    }
}

struct Totals {
    ran: usize,
    /// Errors in suites are among them.
    failures: usize,
    is_of_the_console: bool,
}

impl Totals {
    fn repeat(&self, last: &Self) -> bool {
        self.is_of_the_console != last.is_of_the_console
            && (self.ran, self.failures) == (last.ran, last.failures)
    }

    fn on(line: &str) -> Option<Self> {
        if line.starts_with("Executed ") {
            let found = regex!(
                r"^Executed (\d+) of \d+ specs?(?: [A-Z]+)?(?: \((\d+) ERRORS?\))?(?: \((\d+) FAILED\))?.* in \d"
            )
            .captures(line)?;
            return Some(Self {
                ran: number_in(&found, 1),
                failures: number_in(&found, 2).saturating_add(number_in(&found, 3)),
                is_of_the_console: false,
            });
        }
        if !line.starts_with(|c: char| c.is_ascii_digit()) || !line.contains(" spec") {
            return None;
        }
        let found =
            regex!(r"^(\d+) specs?, (\d+) failures?(?:, (\d+) pending specs?)?$").captures(line)?;
        Some(Self {
            ran: number_in(&found, 1).saturating_sub(number_in(&found, 3)),
            failures: number_in(&found, 2),
            is_of_the_console: true,
        })
    }
}

fn finished_run(lines: &[&str], run: Range<usize>, totals: &Totals) -> RunnerOutput {
    let is_a_part = run.end > 0 && regex!(r"^Ran \d+ of \d+ spec").is_match(lines[run.end - 1]);
    let described = described_failures(lines, run);
    let unnamed = totals.failures.saturating_sub(described.len());
    let has_a_suite_error = described
        .iter()
        .any(|test| test.name.starts_with(SUITE_ERROR));
    let failed = with_errors_of_hooks(described);
    RunnerOutput {
        counted: failed.len().saturating_add(unnamed),
        ran: (!is_a_part && !has_a_suite_error).then_some(totals.ran),
        failed,
        ..RunnerOutput::default()
    }
}

fn unfinished_run(lines: &[&str], run: Range<usize>, has_started: bool) -> RunnerOutput {
    let failed = described_failures(lines, run);
    RunnerOutput {
        unfinished: has_started || !failed.is_empty(),
        failed,
        ..RunnerOutput::default()
    }
}

fn described_failures(lines: &[&str], run: Range<usize>) -> Vec<RawFailure> {
    let mut failed = Vec::new();
    let mut is_under_the_banner = false;
    for at in run.clone() {
        let line = lines[at];
        if line.starts_with("*  ") && line.ends_with("  *") {
            is_under_the_banner = line.trim_matches(['*', ' ']) == "Failures";
        }
        let rest = &lines[at + 1..run.end];
        let has_details = rest.first().is_some_and(|next| {
            *next == MESSAGE || (is_under_the_banner && next.starts_with("  - "))
        });
        if !has_details {
            continue;
        }
        let Some(name) = title_on(line) else { continue };
        let is_indented = |line: &&&str| line.is_empty() || line.starts_with("  ");
        let details = &rest[..rest.iter().take_while(is_indented).count()];
        let span = at..at + 1 + details.len();
        failed.push(error_in(details).into_failure(name, None, span));
    }
    failed
}

/// The name in `1) cart adds`. A suite's error keeps its label, since it is no spec.
fn title_on(line: &str) -> Option<&str> {
    if line.starts_with(SUITE_ERROR) {
        return Some(line);
    }
    let (number, name) = line.split_once(") ")?;
    number.parse::<usize>().is_ok().then_some(name)
}

/// Each expectation that failed has a message and a stack, which may start with the message again.
fn error_in(details: &[&str]) -> PrintedError {
    let is_of_the_console = details.first() == Some(&MESSAGE);
    let starts_another =
        |line: &str| line == MESSAGE || (!is_of_the_console && line.starts_with("  - "));
    let expectation = |lines: &[&str]| {
        let mut parts = lines.splitn(2, |line| *line == STACK);
        let message = parts.next().unwrap_or_default().iter();
        let message = message.filter(|line| **line != MESSAGE);
        let message = message.map(|line| line.strip_prefix("  - ").unwrap_or(line));
        let stack = parts.next().unwrap_or_default().iter().copied();
        let stack = stack.filter(|line| is_frame(line) || line.contains("Caused by: "));
        expectation_in(message.chain(stack), javascript::frame)
    };
    let errors = details.chunk_by(|_, next| !starts_another(next));
    PrintedError::joined(errors.map(expectation).collect())
}

/// One error of a spec. Every matcher's message has the word "Expected" first, or after its context.
pub(super) fn expectation_in<'a>(
    lines: impl IntoIterator<Item = &'a str>,
    frame_on: fn(&str) -> Option<Frame>,
) -> PrintedError {
    let own = lines
        .into_iter()
        .filter(|line| !line.trim_start().starts_with("error properties: "));
    let mut error = PrintedError::read_in_any_runtime(own, frame_on);
    if regex!(r"(?m)(?:^|: )Expected ").is_match(&error.message) {
        error.rule_out_symptoms();
    }
    error
}

/// A spec that never ran failed by the errors of its suites, which are then not listed again.
fn with_errors_of_hooks(mut failed: Vec<RawFailure>) -> Vec<RawFailure> {
    let mut suites: HashMap<String, Vec<usize>> = HashMap::new();
    for (at, test) in failed.iter().enumerate() {
        if let Some(suite) = test.name.strip_prefix(SUITE_ERROR) {
            suites.entry(suite.to_owned()).or_default().push(at);
        }
    }
    let mut told = HashSet::new();
    for at in 0..failed.len() {
        if !failed[at].message.starts_with(NOT_RUN) {
            continue;
        }
        let name = failed[at].name.clone();
        let ends = name.match_indices(' ').take(MAX_NAME_WORDS);
        let mut around = ends.map(|(end, _)| &name[..end]).chain([TOP_SUITE]);
        // Of two suites with one name, either may be this spec's.
        let Some(&[suite]) = around.find_map(|name| suites.get(name)).map(Vec::as_slice) else {
            continue;
        };
        told.insert(suite);
        failed[at] = RawFailure {
            name: name.clone(),
            ..failed[suite].clone()
        };
    }
    let kept = failed.into_iter().enumerate();
    kept.filter(|(at, _)| !told.contains(at))
        .map(|(_, test)| test)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract::runners::javascript::testing::*;

    fn run(messages: &[&str]) -> String {
        let detail =
            |message| format!("  Message:\n    {message}\n  Stack:\n        at spec/cart.js:1:1\n");
        let details: String = messages.iter().map(detail).collect();
        format!(
            "Started\n.F*\n\nFailures:\n1) cart pays\n{details}\n3 specs, 1 failure, 1 pending spec\n"
        )
    }

    #[test]
    fn pending_specs_are_not_in_the_total() {
        let output = output_of(&RUNNER, &run(&["Error: no"]));
        assert_eq!((output.counted, output.ran), (1, Some(2)));
    }

    #[test]
    fn a_spec_has_a_symptom_only_if_each_of_its_errors_has_one() {
        let has_one = |messages| has_a_symptom(&output_of(&RUNNER, &run(messages)).failed[0]);
        assert!(has_one(&["Error: read ECONNRESET"]));
        assert!(!has_one(&["Failed: wrong total", "Error: read ECONNRESET"]));
        assert!(!has_one(&[
            "Expected 'Error: read ECONNRESET' to start with 'ok'."
        ]));
    }

    #[test]
    fn two_reporters_give_one_run() {
        let other = "*   Failures   *\n\n1) cart pays\n  - Error: no\n\nExecuted 2 of 3 specs (1 FAILED) (1 PENDING) in 1 sec.\n";
        let output = output_of(&RUNNER, &(run(&["Error: no"]) + other));
        assert_eq!(
            (names(&output.failed), output.ran),
            (vec!["cart pays"], Some(2))
        );
    }

    #[test]
    fn a_second_run_that_died_is_unfinished() {
        assert!(output_of(&RUNNER, &(run(&["Error: no"]) + "Started\n..F")).unfinished);
    }

    #[test]
    fn a_command_picks_a_spec_and_never_a_suite() {
        assert_eq!(
            command_for(&RUNNER, "cart adds (1)", "spec/a.js").unwrap(),
            r"npx jasmine --filter=^cart adds \(1\)$ spec/a.js"
        );
        assert_eq!(command_for(&RUNNER, "Suite error: cart", "spec/a.js"), None);
    }
}
