//! Playwright Test, with its list, line, dot and github reporters.
//!
//! The summary says which tests failed and which were flaky. Their errors are in numbered blocks
//! above it, which look the same for both, and which the github reporter prints once more.
//!
//! This file matches the summary with the blocks. `label` reads a test's name, and `error` a block.

pub(in crate::extract) mod error;
pub(in crate::extract) mod label;

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use self::label::Label;
use super::mocha::numbered;
use super::toolkit::{CheckedTest, command, javascript_literal};
use super::{RawFailure, Runner, RunnerOutput};
use crate::extract::Patterns;

use crate::text::{file_name, indentation, regex};

pub(in crate::extract) const RUNNER: Runner = Runner {
    name: "playwright",
    markers: &[
        " › ",
        label::GARBLED_ARROW,
        " test using ",
        " tests using ",
        "Error: No tests found",
        "Require stack:",
    ],
    wraps: &[],
    parse,
    reproduce,
};

const SUMMARY_COLUMN: usize = 2;

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let file = test.file()?;
    // A path is a regex here, in which a dot may stay.
    let path = javascript_literal(file).replace(r"\.", ".");
    // Without the slashes it ignores case.
    let filter = format!("--grep=/{}/", title_pattern(file_name(file), test));
    let mut words = command(&["npx", "playwright", "test", &path, "--retries=0", &filter]);
    let project = test
        .scope()
        .and_then(|its| its.strip_prefix('[')?.split_once("] "));
    words.extend(project.map(|(name, _)| format!("--project={name}")));
    Some(words)
}

/// Playwright matches the file's name and each title, with its own tags after it. It prints all the
/// tags at the end.
fn title_pattern(file: &str, test: &CheckedTest) -> String {
    const ANY_TAGS: &str = r"( @\S+)*";
    let file = javascript_literal(file);
    let Some(tags) = regex!(r"(?: @\S+)+$").find(test.name()) else {
        return format!("{file} {}$", test.javascript_pattern());
    };
    let titles = javascript_literal(&test.name()[..tags.start()]);
    let titles = titles.replace(" > ", &format!("{ANY_TAGS} (> )?"));
    let tags = tags.as_str().split_whitespace().map(javascript_literal);
    let has_each: String = tags.map(|tag| format!("(?=.* {tag}( |$))")).collect();
    format!("^{has_each}.*{file}{ANY_TAGS} {titles}{ANY_TAGS}$")
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut reader = Reader {
        lines,
        ..Reader::default()
    };
    let mut at = 0;
    while at < lines.len() {
        at = reader.read_from(at);
    }
    reader.finish()
}

#[derive(Default, PartialEq)]
enum Progress {
    #[default]
    NotStarted,
    Running,
    SummedUp,
}

#[derive(Default)]
struct Reader<'a> {
    lines: &'a [&'a str],
    progress: Progress,
    /// The line on which the latest run began.
    run_start: usize,
    stopped_at_max_failures: bool,
    blocks: BTreeMap<Label, Range<usize>>,
    /// Tests whose latest line in the list reporter has a cross.
    crossed: BTreeMap<Label, Range<usize>>,
    failed_in_run: HashSet<(usize, Label)>,
    errors: HashSet<(Label, Option<String>)>,
    flaky: HashSet<Label>,
    unnamed: usize,
    /// Each run's count of each outcome. The github reporter prints them twice.
    outcomes: BTreeMap<(usize, String), usize>,
    output: RunnerOutput,
}

impl Reader<'_> {
    /// Reads what begins on line `at`, and returns the line after it.
    fn read_from(&mut self, at: usize) -> usize {
        let text = self.lines[at].trim_start();
        if let Some(label) = numbered(text).and_then(|(_, rest)| Label::parse(rest)) {
            return self.read_block(at, label);
        } else if text.starts_with(|first: char| first.is_ascii_digit()) {
            return self.read_total(at);
        } else if text.starts_with("Running ")
            && regex!(r"^Running \d+ tests? using \d+ worker").is_match(text)
        {
            self.abandon_run();
            (self.progress, self.run_start, self.stopped_at_max_failures) =
                (Progress::Running, at, false);
        } else if text.starts_with("Testing stopped early after ") {
            self.stopped_at_max_failures = true;
        } else if self.progress == Progress::Running {
            self.read_list_line(at);
        } else if let Some(failure) = error::load_failure(self.lines, at) {
            self.output.failed.push(failure);
        }
        at + 1
    }

    fn read_block(&mut self, at: usize, label: Label) -> usize {
        let margin = indentation(self.lines[at]).max(SUMMARY_COLUMN);
        let body = self.lines[at + 1..]
            .iter()
            .take_while(|line| line.is_empty() || indentation(line) > margin);
        let block = at..at + 1 + body.count();
        let known = self.blocks.entry(label).or_default();
        // An annotation repeats only one of a block's errors.
        if known.start < self.run_start || known.len() < block.len() {
            *known = block.clone();
        }
        if self.progress == Progress::NotStarted {
            self.progress = Progress::Running;
        }
        block.end
    }

    fn read_list_line(&mut self, at: usize) {
        let Some((has_passed, label)) = Label::in_list(self.lines[at]) else {
            return;
        };
        if has_passed {
            self.crossed.remove(&label);
        } else {
            self.crossed.insert(label, at..at + 1);
        }
    }

    fn read_total(&mut self, at: usize) -> usize {
        let total = regex!(
            r"^\s*(\d+) (failed|flaky|interrupted|skipped|did not run|passed|errors? (?:was|were) not a part of any test)(?: \([\d.]+\w+\)|, see above.*)?$"
        );
        let Some(found) = total.captures(self.lines[at]) else {
            return at + 1;
        };
        let labels: Vec<Label> = self.lines[at + 1..]
            .iter()
            .map_while(|line| Label::in_summary(line))
            .collect();
        let (count, next) = (
            found[1].parse().unwrap_or(usize::MAX),
            at + 1 + labels.len(),
        );
        if self.progress == Progress::NotStarted && labels.is_empty() {
            return next;
        }
        self.progress = Progress::SummedUp;
        self.outcomes
            .insert((self.run_start, found[2].to_owned()), count);
        // Reaching `--max-failures` interrupts tests, and is itself counted as an error.
        let stop = usize::from(self.stopped_at_max_failures);
        match &found[2] {
            "failed" => {
                self.unnamed = self
                    .unnamed
                    .saturating_add(count.saturating_sub(labels.len()));
                labels
                    .into_iter()
                    .zip(at + 1..)
                    .for_each(|(label, line)| self.add_failed(label, line..line + 1));
            }
            "flaky" => labels
                .into_iter()
                .zip(at + 1..)
                .for_each(|(label, line)| self.add_flaky(label, line..line + 1)),
            "interrupted" => self.output.unfinished |= !self.stopped_at_max_failures,
            kind if kind.starts_with("error") => {
                self.unnamed = self.unnamed.saturating_add(count.saturating_sub(stop))
            }
            _ => {}
        }
        self.crossed.clear();
        next
    }

    /// Once for each run, unless an earlier run failed the same way.
    fn add_failed(&mut self, label: Label, mention: Range<usize>) {
        if !self.failed_in_run.insert((self.run_start, label.clone())) {
            return;
        }
        let failure = self.failure(&label, mention);
        self.output.failed.extend(
            failure.filter(|failure| self.errors.insert((label, failure.message.digest()))),
        );
    }

    fn add_flaky(&mut self, label: Label, mention: Range<usize>) {
        if self.flaky.insert(label.clone()) {
            let failure = self.failure(&label, mention);
            self.output.retried.extend(failure);
        }
    }

    /// Nothing for a test that another test wrote and ran: that one's own result is what counts.
    fn failure(&mut self, label: &Label, mention: Range<usize>) -> Option<RawFailure> {
        let heading = self
            .blocks
            .range(label..)
            .next()
            .map(|(heading, _)| heading)
            .filter(|it| it.is_within(label));
        let span = heading
            .cloned()
            .and_then(|heading| self.blocks.remove(&heading))
            .unwrap_or(mention);
        let has_symptom = |message: &str| Patterns::default().symptom_in(message).is_some();
        let error = error::of_block(&self.lines[span.clone()], has_symptom);
        (!label.is_generated(&error.frames)).then(|| label.failure(error, span))
    }

    /// Names what had failed in a run that has no summary.
    fn abandon_run(&mut self) {
        if self.progress != Progress::Running {
            return;
        }
        let mut mentions = std::mem::take(&mut self.crossed);
        if mentions.is_empty() {
            mentions = std::mem::take(&mut self.blocks);
            mentions.retain(|_, block| block.start >= self.run_start);
        }
        self.output.unfinished |= !mentions.is_empty();
        mentions
            .into_iter()
            .for_each(|(label, mention)| self.add_failed(label, mention));
    }

    fn ran(&self) -> Option<usize> {
        let counts = |kinds: &'static [&str]| {
            self.outcomes
                .iter()
                .filter(|((_, kind), _)| kinds.contains(&kind.as_str()))
                .map(|(_, count)| *count)
        };
        let has_stopped_early =
            self.stopped_at_max_failures || counts(&["interrupted", "did not run"]).count() > 0;
        if has_stopped_early {
            return None;
        }
        counts(&["passed", "flaky", "failed"]).reduce(usize::saturating_add)
    }

    fn finish(mut self) -> RunnerOutput {
        self.output.ran = self.ran();
        self.output.unfinished |= self.progress == Progress::Running;
        self.abandon_run();
        self.output.counted = self.output.failed.len().saturating_add(self.unnamed);
        self.output
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = "Running 2 tests using 1 worker\n";
    const BLOCK: &str = "  1) a.spec.ts:3:1 › adds ───\n\n    Error: no items\n\n";
    const SUMMARY: &str = "  1 failed\n    a.spec.ts:3:1 › adds ───\n";

    fn output(parts: &[&str]) -> RunnerOutput {
        parse(&parts.concat().lines().collect::<Vec<_>>())
    }

    #[test]
    fn an_error_outside_tests_is_counted() {
        let output = output(&[
            START,
            BLOCK,
            SUMMARY,
            "  1 error was not a part of any test, see above for details",
        ]);
        assert_eq!((output.failed.len(), output.counted), (1, 2));
    }

    #[test]
    fn a_second_run_adds_a_failure_only_if_its_error_differs() {
        let failures = |second: &str| {
            output(&[START, BLOCK, SUMMARY, START, second, SUMMARY])
                .failed
                .len()
        };
        assert_eq!(
            (
                failures(BLOCK),
                failures(&BLOCK.replace("no items", "no cart"))
            ),
            (1, 2)
        );
    }

    #[test]
    fn an_interrupted_run_is_unfinished() {
        let output = output(&[
            START,
            BLOCK,
            SUMMARY,
            "  1 interrupted\n    a.spec.ts:9:1 › waits",
        ]);
        assert_eq!((output.failed.len(), output.unfinished), (1, true));
    }

    #[test]
    fn a_killed_run_names_the_tests_that_had_not_recovered() {
        let list = "  ✘  1 a.spec.ts:3:1 › adds (5ms)\n  ✘  2 a.spec.ts:9:1 › waits (1.0s)\n  \
                    ✓  3 a.spec.ts:9:1 › waits (retry #1) (2ms)";
        for output in [output(&[START, list]), output(&[START, BLOCK])] {
            assert_eq!(
                (
                    output.failed.len(),
                    output.failed[0].name.as_str(),
                    output.unfinished
                ),
                (1, "adds", true)
            );
        }
    }

    #[test]
    fn a_test_that_another_test_generated_is_no_failure() {
        let frame = "        at /shop/test-results/reporter-works/a.spec.ts:4:1\n";
        assert!(output(&[START, START, BLOCK, frame, SUMMARY, "  2 passed (1.0s)"]).is_empty());
    }

    #[test]
    fn a_title_garbled_by_powershell_is_read() {
        let log = [START, BLOCK, SUMMARY]
            .concat()
            .replace('›', "ΓÇ║")
            .replace('─', "ΓöÇ");
        assert_eq!(output(&[&log]).failed[0].name, "adds");
    }

    #[test]
    fn totals_of_other_tools_are_ignored() {
        assert!(output(&["  ● Cart › adds\n  2 failed\n  3 passed"]).is_empty());
    }
}
