//! Failed tests where no parser knows the runner: the lines to show, and the text that tells them
//! from other failures.

use std::collections::BTreeSet;

use super::ending::{is_failed_test, kind_of};
use crate::extract::log::Step;
use crate::extract::patterns::{LineKind, without_prefix};
use crate::text::{indentation, regex};

const LINES_SHOWN: usize = 18;
const FAILURES_SHOWN: usize = 3;
/// Runners list their failures first and describe them later, so this many are tried for one with a
/// description.
const FAILURES_TRIED: usize = 60;
const LINES_SEARCHED: usize = 25;

/// The first failures that come with a description, and the runner's total. Empty if no test
/// failed.
pub(super) fn shown<'a>(step: &Step<'a>) -> Vec<&'a str> {
    let lines = &step.lines[..step.own_length()];
    let titles = (0..lines.len())
        .filter(|&at| is_failed_test(lines[at]))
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
    chosen.extend(
        (0..lines.len())
            .rev()
            .take(LINES_SEARCHED)
            .find(|&at| kind_of(lines[at]) == LineKind::Tally),
    );
    chosen.into_iter().map(|at| lines[at]).collect()
}

/// Every failed test and error with its description, and each count of failures, on one line. It
/// leaves out passing tests and their number, which any other change can alter. Empty if there are
/// only counts.
pub(super) fn every_failure(lines: &[&str]) -> String {
    let mut described = Vec::new();
    let mut counts = Vec::new();
    // The kind of the line that the next ones may describe.
    let mut heading = None;
    for line in lines.iter().map(|line| without_prefix(line)) {
        let kind = kind_of(line);
        if kind != LineKind::FailedTest && is_a_total(line, kind) {
            counts.extend(failures_counted(line));
            heading = None;
            continue;
        }
        let is_part_of_a_failure = match kind {
            LineKind::FailedTest => {
                heading = Some(kind);
                true
            }
            LineKind::Error | LineKind::Tally => {
                heading = heading.or(Some(LineKind::Error));
                true
            }
            LineKind::Progress | LineKind::Exit | LineKind::Success => {
                heading = None;
                false
            }
            LineKind::Frame | LineKind::Warning | LineKind::Epilogue => false,
            LineKind::Plain if line.is_empty() => false,
            LineKind::Plain => {
                if heading == Some(LineKind::Error) && !is_a_detail(line) {
                    heading = None;
                }
                heading.is_some()
            }
        };
        if is_part_of_a_failure {
            described.push(without_its_position(line.trim()));
        }
    }
    described.retain(|text| text.contains(char::is_alphanumeric));
    if described.is_empty() {
        return String::new();
    }
    described.append(&mut counts);
    described.join(" ")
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

/// The title, then an error just before it, as Bun prints it, then what follows up to the next
/// test.
fn failure_at(lines: &[&str], title: usize) -> Vec<usize> {
    let error_before = (0..title)
        .rev()
        .take(LINES_SEARCHED)
        .take_while(|&at| !ends_a_failure(lines[at]))
        .find(|&at| lines[at].starts_with("error: "));
    let after = (title + 1..lines.len())
        .take(LINES_SEARCHED)
        .take_while(|&at| !ends_a_failure(lines[at]))
        .filter(|&at| has_content(lines[at]));
    std::iter::once(title)
        .chain(error_before)
        .chain(after)
        .collect()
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
