//! Failed tests where no parser knows the runner: the lines to show, the text that tells them from
//! other failures, and whether all of them look transient.

use std::collections::{BTreeSet, HashSet};

use super::closing::is_a_complaint;
use super::crashes::{Counting, crashes_in};
use super::ending::{is_failed_test, kind_of};
use super::shown::is_traced;
use super::signs::Sign;
use crate::extract::log::Step;
use crate::extract::patterns::{LineKind, SignKind, without_prefix};
use crate::extract::{Patterns, Symptom};
use crate::text::{indentation, regex};

const LINES_SHOWN: usize = 16;
const FAILURES_SHOWN: usize = 3;
/// Runners list their failures first and describe them later, so this many are tried for one with a
/// description.
const FAILURES_TRIED: usize = 60;
const LINES_SEARCHED: usize = 25;
/// Room for a stack trace between a title and its error.
const LINES_OF_A_FAILURE: usize = 60;
const ERRORS_OF_A_FAILURE: usize = 2;

/// The first failures that come with a description, and the runner's total. Empty if no test
/// failed.
pub(super) fn shown<'a>(step: &Step<'a>) -> Vec<&'a str> {
    let lines = &step.lines[..step.own_length()];
    let titles = (0..lines.len())
        .filter(|&at| is_failed_test(lines[at]) && !is_traced(lines[at]))
        .take(FAILURES_TRIED);
    let mut failures: Vec<Vec<usize>> = titles.map(|title| failure_at(lines, title)).collect();
    if failures.is_empty() {
        return Vec::new();
    }
    failures.sort_by_cached_key(|failure| !is_described(lines, failure));
    let share = LINES_SHOWN / failures.len().min(FAILURES_SHOWN);
    let mut chosen = BTreeSet::new();
    for at in failures
        .iter()
        .flat_map(|failure| failure.iter().take(share))
    {
        if chosen.len() < LINES_SHOWN {
            chosen.insert(*at);
        }
    }
    let last_lines = (0..lines.len()).rev().take(LINES_OF_A_FAILURE);
    let totals = last_lines.filter(|&at| kind_of(lines[at]) == LineKind::Tally);
    // "Tests failed" follows the total that says how many.
    chosen.extend(totals.min_by_key(|&at| failures_counted(lines[at]).is_empty()));
    chosen.into_iter().map(|at| lines[at]).collect()
}

/// Whether the signs are surely of tests. A script marks its own checks in much the same way.
pub(super) fn shows_failed_tests(lines: &[&str], signs: &[Sign]) -> bool {
    let counts_tests =
        regex!(r"(?i)\b(?:tests?|specs?|examples?|scenarios?|assertions?|cases?|failing|passed)\b");
    let marks_a_test = regex!(
        r"^(?:not ok \d|\S+\.py |[.FEs]{3,}(?:$| +[\[\d]))|(?:\b|_)(?:test|spec)|Test|Spec\b"
    );
    let has_a_title = signs.iter().any(|sign| sign.kind == SignKind::FailedTest);
    signs.iter().any(|sign| {
        let line = without_prefix(lines[sign.at]).trim();
        match sign.kind {
            SignKind::Count => has_a_title || counts_tests.is_match(line),
            SignKind::FailedTest => marks_a_test.is_match(line) && !is_traced(line),
            SignKind::Report | SignKind::Crash => false,
        }
    })
}

/// A failed test or another error, with its description.
struct Failure<'a> {
    title: Option<&'a str>,
    description: Vec<&'a str>,
}

impl<'a> Failure<'a> {
    fn lines(&self) -> impl Iterator<Item = &'a str> {
        self.title
            .into_iter()
            .chain(self.description.iter().copied())
    }

    /// The title is left out, since it may hold any words.
    fn symptom(&self, patterns: &Patterns) -> Option<Symptom> {
        let lines: Vec<&str> = self
            .description
            .iter()
            .map(|line| uncommented(line))
            .collect();
        patterns.symptom_in(&lines.join("\n"))
    }

    /// Nothing tells a test's error from what it logged, so each line has to name the trouble or
    /// be no more than a place or a label.
    fn names_only_trouble(&self, patterns: &Patterns) -> bool {
        let place_or_label = regex!(r"^\W*(?:[\w ]{1,20}:|(?:\w+:? )?\(?\S+\.\w+:\d+[:\d]*\)?)$");
        // Some runners put the message where others put the title.
        let comparison = regex!(
            r"(?i)\b(?:expected|want(?:ed)?)\b.*\b(?:got|but|actual|found)\b|\bgot\b.*\b(?:expected|want(?:ed)?)\b| != |, not \d"
        );
        self.symptom(patterns).is_some()
            && !self.title.is_some_and(|title| comparison.is_match(title))
            && self.description.iter().all(|line| {
                !line.contains(char::is_alphanumeric)
                    || place_or_label.is_match(line)
                    || patterns.symptom_in(uncommented(line)).is_some()
            })
    }
}

fn uncommented(line: &str) -> &str {
    line.trim_start_matches(['#', ' '])
}

/// All that a step says of failures. It leaves out passing tests and their number, which any other
/// change can alter.
pub(super) struct Output<'a> {
    failures: Vec<Failure<'a>>,
    totals: Vec<&'a str>,
    /// A line under a failure was left out as a warning or as progress. It may be the real error.
    has_skipped_a_detail: bool,
}

impl<'a> Output<'a> {
    pub fn of(lines: &[&'a str]) -> Self {
        let mut failures: Vec<Failure> = Vec::new();
        let mut totals = Vec::new();
        // Whether the next lines may describe the last failure.
        let mut is_open = false;
        let mut has_skipped_a_detail = false;
        let mut margin = 0;
        for line in lines.iter().map(|line| without_prefix(line)) {
            let kind = kind_of(line);
            if kind != LineKind::FailedTest && is_a_total(line, kind) {
                totals.push(line.trim());
                is_open = false;
                continue;
            }
            let is_under_a_title = failures.last().is_some_and(|last| last.title.is_some());
            has_skipped_a_detail |= is_open
                && matches!(kind, LineKind::Warning | LineKind::Progress)
                && indentation(line) > margin;
            match kind {
                LineKind::Frame | LineKind::Warning | LineKind::Epilogue => continue,
                LineKind::Plain if line.is_empty() => continue,
                LineKind::Plain => is_open &= is_under_a_title || is_a_detail(line),
                LineKind::Progress | LineKind::Exit | LineKind::Success => is_open = false,
                LineKind::Error | LineKind::Tally if is_open => {}
                LineKind::Error | LineKind::Tally | LineKind::FailedTest => {
                    failures.push(Failure {
                        title: (kind == LineKind::FailedTest).then_some(line.trim()),
                        description: Vec::new(),
                    });
                    is_open = true;
                    margin = indentation(line);
                }
            }
            if is_open
                && kind != LineKind::FailedTest
                && let Some(last) = failures.last_mut()
            {
                last.description.push(line.trim());
            }
        }
        Self {
            failures,
            totals,
            has_skipped_a_detail,
        }
    }

    /// Every failure and each count of failures, on one line. Empty if there are only counts.
    pub fn every_failure(&self) -> String {
        let lines = self.failures.iter().flat_map(Failure::lines);
        let mut described: Vec<&str> = lines.map(without_its_position).collect();
        described.retain(|text| text.contains(char::is_alphanumeric));
        if described.is_empty() {
            return String::new();
        }
        described.extend(self.totals.iter().flat_map(|total| failures_counted(total)));
        described.join(" ")
    }

    /// Every failure and every total, as they were printed.
    pub fn every_line(&self) -> String {
        let lines = self.failures.iter().flat_map(Failure::lines);
        let lines: Vec<&str> = lines.chain(self.totals.iter().copied()).collect();
        lines.join("\n")
    }

    /// The first failed tests, each with its first error, and the last total that counts them.
    pub fn summary(&self) -> Option<String> {
        let tests = self.failures.iter();
        let tests = tests.filter(|failure| failure.title.is_some_and(|title| !is_traced(title)));
        let mut lines = Vec::new();
        for test in tests.take(FAILURES_SHOWN) {
            let mut description = test.description.iter().copied();
            lines.extend(test.title);
            lines.extend(description.find(|line| kind_of(line) == LineKind::Error));
        }
        if lines.is_empty() {
            return None;
        }
        let mut totals = self.totals.iter().copied();
        lines.extend(totals.rfind(|total| kind_of(total) == LineKind::Tally));
        Some(lines.join("\n"))
    }

    /// The lines of the first failure that has a symptom, and that symptom.
    pub fn first_with_a_symptom(&self, patterns: &Patterns) -> Option<(String, Symptom)> {
        let has_titles = self.failures.iter().any(|failure| failure.title.is_some());
        // Beside failed tests, a loose error is what some test logged.
        let mut failures = self
            .failures
            .iter()
            .filter(|failure| failure.title.is_some() == has_titles);
        failures.find_map(|failure| {
            let symptom = failure.symptom(patterns)?;
            Some((failure.lines().collect::<Vec<_>>().join("\n"), symptom))
        })
    }

    /// Whether the runner counted its failures, each of them is described by a symptom alone, and
    /// nothing else went wrong in `lines`.
    pub fn is_all_transient(&self, lines: &[&str], signs: &[Sign], patterns: &Patterns) -> bool {
        let mut titles = HashSet::new();
        for failure in &self.failures {
            let is_listed_again = failure.description.is_empty()
                && failure.title.is_some_and(|title| titles.contains(title));
            if !is_listed_again && !failure.names_only_trouble(patterns) {
                return false;
            }
            titles.extend(failure.title);
        }
        let counts = self.totals.iter().flat_map(|total| failures_counted(total));
        let counted = counts
            .map(|count| count.parse().unwrap_or(usize::MAX))
            .fold(0, usize::saturating_add);
        let Some(total) = signs.last().filter(|sign| sign.kind == SignKind::Count) else {
            return false;
        };
        let complains_later = lines[total.at + 1..].iter().any(|line| {
            is_a_complaint(line) && !line.starts_with("Process completed with exit code")
        });
        counted == titles.len()
            && counted > 0
            && !complains_later
            && !self.has_skipped_a_detail
            && !self.totals.iter().any(|total| counts_other_mishaps(total))
            && signs.iter().all(|sign| sign.kind != SignKind::Report)
            && crashes_in(lines, Counting::Deaths).is_empty()
    }
}

/// Whether `line` counts tests. A message such as "expected 2 errors" does not.
fn is_a_total(line: &str, kind: LineKind) -> bool {
    let counts_tests = regex!(concat!(
        r"(?i)^\W*(?:[a-z]+\W+){0,5}(?:\d+ (?:pass|tests?\b|skip|pending|todo|expect\(\)|assertions|examples|specs|scenarios|steps)",
        r"|(?:pass|passed|tests|total|skipped|run)\W+\d+(?:$|[,;]))|^\d+\.\.\d+$",
    ));
    (kind == LineKind::Tally || (kind == LineKind::Plain && counts_tests.is_match(line)))
        && !regex!(r"(?i)\b(?:expected|got|want|actual|received)\b").is_match(line)
}

/// The numbers in a total that count failures and errors.
fn failures_counted(total: &str) -> Vec<&str> {
    let forms = [
        regex!(r"(?i)\b(?:fail|error)\w*[:=] *(\d+)(?:$|[,;.)]| +[|A-Z])"),
        regex!(r"(?i)\b(\d+)(?:/\d+| of \d+)? (?:(?:test|spec|check)s? )?(?:fail|error)"),
        regex!(r"(?i)\b(?:fail|error)\w* +(\d+)"),
    ];
    for form in forms {
        let numbers = form.captures_iter(total).filter_map(|groups| groups.get(1));
        let numbers: Vec<&str> = numbers.map(|number| number.as_str()).collect();
        if !numbers.is_empty() {
            return numbers;
        }
    }
    Vec::new()
}

/// Whether `total` counts tests that neither passed nor are among its failures and errors.
fn counts_other_mishaps(total: &str) -> bool {
    regex!(concat!(
        r"(?i)\b[1-9]\d* (?:tests? )?(?:crash|abort|broke|wrong|timed? ?out|incomplete|undefined|ambiguous|unexpected|cancel|killed|panic|not run)",
        r"|\b(?:crash|abort|broke|wrong|timed? ?out|incomplete|undefined|ambiguous|unexpected|cancel|killed|panic)\w*[:=] *[1-9]",
    ))
    .is_match(total)
}

fn is_a_detail(line: &str) -> bool {
    indentation(line) > 0
        || regex!(r"(?i)^(?:[-+] |(?:expected|received|actual|got|want)\b)").is_match(line)
}

/// `line` without what says how many tests came before: a number, a running count, a row of marks.
fn without_its_position(line: &str) -> &str {
    let position = regex!(
        r"^(?:not ok \d+|\d+\)|\d\d:\d\d \+\d+(?: [~-]\d+)*:|(?:\S+\.py )?[.·*sxXSFEU-]+(?:$| +[\[\d][\d /%()\[\]]*$))"
    );
    position
        .find(line)
        .map_or(line, |found| &line[found.end()..])
}

/// Whether a line after the failure's title describes an error.
fn is_described(lines: &[&str], failure: &[usize]) -> bool {
    failure
        .iter()
        .skip(1)
        .any(|&at| describes_an_error(lines[at]))
}

/// The positions of a failure's lines, the most telling first: the title, the next line, the errors
/// under it or else above it, and the rest up to the next test.
fn failure_at(lines: &[&str], title: usize) -> Vec<usize> {
    let after = (title + 1..lines.len())
        .take(LINES_OF_A_FAILURE)
        .take_while(|&at| !ends_a_failure(lines[at]))
        .filter(|&at| has_content(lines[at]));
    let after: Vec<usize> = after.collect();
    let mut errors: Vec<usize> = after
        .iter()
        .copied()
        .filter(|&at| is_an_error(lines[at]))
        .collect();
    if errors.is_empty() {
        let before = (0..title).rev().take(LINES_SEARCHED);
        let before = before.take_while(|&at| !ends_a_failure(lines[at]));
        errors.extend(before.filter(|&at| is_an_error(lines[at])));
    }
    let mut failure = vec![title];
    failure.extend(after.first());
    for &at in errors.iter().take(ERRORS_OF_A_FAILURE) {
        failure.push(at);
        let announces_more = lines[at].ends_with(':');
        if announces_more && lines.get(at + 1).is_some_and(|next| has_content(next)) {
            failure.push(at + 1);
        }
    }
    failure.extend(after);
    let mut seen = HashSet::new();
    failure.retain(|at| seen.insert(*at));
    failure
}

fn is_an_error(line: &str) -> bool {
    matches!(kind_of(line), LineKind::Error | LineKind::FailedTest) && !is_traced(line)
}

fn ends_a_failure(line: &str) -> bool {
    let text = line.trim_start();
    matches!(
        kind_of(text),
        LineKind::Progress | LineKind::Tally | LineKind::Exit
    ) || text.starts_with("ok ")
        || text.starts_with("(pass)")
        || is_another_title(text)
}

fn has_content(line: &str) -> bool {
    line.contains(char::is_alphanumeric)
        && !matches!(kind_of(line), LineKind::Frame | LineKind::Epilogue)
}

/// An assertion's message shows a failed test too, and belongs to the title above it.
fn is_another_title(line: &str) -> bool {
    is_failed_test(line) && !line.contains("ssert")
}

fn describes_an_error(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    [
        "error",
        "expect",
        "assert",
        "exception",
        "difference",
        "failed",
    ]
    .iter()
    .any(|word| line.contains(word))
}
