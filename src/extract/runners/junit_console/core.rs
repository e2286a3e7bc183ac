//! JUnit 4's JUnitCore, whose report Bazel's runner prints too.

use std::ops::Range;

use super::{class_and_method, failure, run_of};
use crate::extract::runners::toolkit::number_in;
use crate::extract::runners::{RawFailure, RunnerOutput};
use crate::text::regex;

pub(super) const BANNER: &str = "JUnit version ";
pub(super) const FAILED: &str = "FAILURES!!!";

pub(super) fn runs(lines: &[&str]) -> Vec<RunnerOutput> {
    let mut runs = Vec::new();
    let mut start = 0;
    let mut is_running = false;
    let died = |run| RunnerOutput {
        unfinished: true,
        ..run_of(failures(lines, run), 0)
    };
    for (at, line) in lines.iter().enumerate() {
        if line.starts_with(BANNER) && regex!(r"^JUnit version \d\S*$").is_match(line) {
            runs.extend(is_running.then(|| died(start..at)));
            (start, is_running) = (at, true);
        } else if let Some((errors, ran)) = totals(&lines[at..], is_running) {
            runs.push(RunnerOutput {
                ran: Some(ran),
                ..run_of(failures(lines, start..at), errors)
            });
            (start, is_running) = (at + 1, false);
        }
    }
    runs.extend(is_running.then(|| died(start..lines.len())));
    runs
}

/// The errors, and the tests that ran.
fn totals(lines: &[&str], is_running: bool) -> Option<(usize, usize)> {
    let line = *lines.first()?;
    if is_running && line.starts_with("OK (") {
        let parts = regex!(r"^OK \((\d+) tests?\)$").captures(line)?;
        return Some((0, number_in(&parts, 1)));
    }
    let next = lines.get(1).filter(|_| line == FAILED)?;
    let parts =
        regex!(r"^Tests run: (\d+),  Failures: (\d+)(?:,  Errors: (\d+))?$").captures(next)?;
    let errors = number_in(&parts, 2).saturating_add(number_in(&parts, 3));
    Some((errors, number_in(&parts, 1)))
}

fn failures(lines: &[&str], run: Range<usize>) -> Vec<RawFailure> {
    let mut titles = Vec::new();
    // The number that the next entry must have, since a message can hold a numbered list too.
    let mut next = None;
    for at in run.clone() {
        let line = lines[at];
        if line.starts_with("There w")
            && regex!(r"^There (?:was|were) \d+ (?:failure|error)s?:$").is_match(line)
        {
            next = Some(1_usize);
        } else if let Some(number) = next
            && let Some((digits, title)) = line.split_once(") ")
            && digits.parse() == Ok(number)
            && regex!(r"\([\w.$]+\)$|^[\w.$]+$").is_match(title)
        {
            titles.push((at, title));
            next = Some(number + 1);
        }
    }
    let ends = titles.iter().skip(1).map(|(at, _)| *at).chain([run.end]);
    let failures = titles.iter().zip(ends).map(|(&(at, title), end)| {
        let (class, method) = class_and_method(title);
        failure(lines, at, at + 1..end, class, method)
    });
    failures.collect()
}
