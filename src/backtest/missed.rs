//! The flakes that were blocked, and what would have cleared them. Pure.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::SignedDuration;
use regex::Regex;

use super::trial::{Trial, entry_of};
use crate::extract::{Patterns, Symptom};
use crate::report::backtest::{CaseOutcome, MissedFlake, MoreHistory};
use crate::report::{CheckVerdict, Classification, CounterSignalKind};
use crate::snapshot::{Job, Log, Snapshot};
use crate::text::{first_line, regex, shorten};
use crate::verdict::judge;

const MAX_LISTED: usize = 5;
const MAX_LINE_BYTES: usize = 200;
/// A shorter line, such as "Error: failed", would match much else.
const FEWEST_WORDS: usize = 3;

pub(super) struct Miss {
    name: String,
    line: String,
    /// A pattern with which the verdict would have cleared or held it.
    symptom: Option<Regex>,
    /// Nothing spoke against a flake, and nothing for one.
    lacked_only_history: bool,
}

impl Miss {
    pub fn of(snapshot: &Snapshot, job: &Job, entry: &CheckVerdict) -> Self {
        let test = entry.failing_tests.first();
        let test = test.filter(|its| its.classification.blocks_merge());
        let of_a_step = entry.errors.first().map(|its| &its.error);
        let error = test.map(|its| &its.error).or(of_a_step);
        let pattern = error.and_then(|its| pattern_for(its));
        let mut against = entry.counter_signals.iter();
        Self {
            name: test.map_or(&job.name, |its| &its.name).clone(),
            line: shorten(first_line(error.unwrap_or(&entry.reason)), MAX_LINE_BYTES),
            symptom: pattern.filter(|its| would_clear(its, snapshot, job)),
            lacked_only_history: entry.classification == Classification::Genuine
                && against.all(|its| its.kind == CounterSignalKind::WithinReach),
        }
    }
}

/// Its first line, with any number. An assertion or a mistake in the code is how real failures look.
fn pattern_for(error: &str) -> Option<Regex> {
    let line = first_line(error).trim();
    let words = regex!(r"[A-Za-z]{2,}").find_iter(line).count();
    if Patterns::is_a_plain_error(error) || words < FEWEST_WORDS || line.len() > MAX_LINE_BYTES {
        return None;
    }
    let numbers = regex!(r"\b(?:0x)?[0-9a-f]*\d[0-9a-f]*\b|\d+");
    let parts: Vec<String> = numbers.split(line).map(regex::escape).collect();
    // A TOML string in single quotes can hold anything else.
    Regex::new(&parts.join(r"\w+").replace('\'', ".")).ok()
}

/// Asks the ordinary verdict again, as if the configuration had the symptom.
fn would_clear(pattern: &Regex, snapshot: &Snapshot, job: &Job) -> bool {
    let mut snapshot = snapshot.clone();
    let Some(Log::Read(findings)) = snapshot.job_mut(&job.key).map(|its| &mut its.log) else {
        return false;
    };
    let of_tests = findings
        .tests
        .iter_mut()
        .map(|its| (&its.error, &mut its.symptom));
    let of_problems = findings
        .problems
        .iter_mut()
        .map(|its| (&its.error, &mut its.symptom));
    for (_, symptom) in of_tests
        .chain(of_problems)
        .filter(|(error, _)| matches(pattern, error))
    {
        symptom.get_or_insert_with(|| Symptom {
            id: String::new(),
            description: String::new(),
            of_the_machine: false,
        });
    }
    let report = judge(&snapshot);
    let mut jobs = snapshot.jobs();
    let entry = jobs
        .find(|(_, its)| its.is(job))
        .and_then(|(run, job)| entry_of(&report, run, job));
    entry.is_some_and(|its| !its.blocks_merge)
}

fn matches(pattern: &Regex, error: &str) -> bool {
    error.lines().any(|line| pattern.is_match(line))
}

/// The most frequent first, and of those the ones that a symptom would clear.
pub(super) fn commonest(trials: &[Trial]) -> Vec<MissedFlake> {
    let mut by_name: BTreeMap<&String, MissedFlake> = BTreeMap::new();
    for trial in trials {
        let Some(miss) = &trial.miss else { continue };
        let flake = by_name.entry(&miss.name).or_insert_with(|| MissedFlake {
            name: miss.name.clone(),
            error: miss.line.clone(),
            times: 0,
            url: trial.case.url.clone(),
            symptom: None,
        });
        flake.times += 1;
        if let Some(pattern) = &miss.symptom
            && flake.symptom.is_none()
            && !matches_a_real_failure(pattern, trials)
        {
            flake.symptom = Some(pattern.as_str().to_owned());
        }
    }
    let mut flakes: Vec<MissedFlake> = by_name.into_values().collect();
    flakes.sort_by_key(|flake| Reverse((flake.times, flake.symptom.is_some())));
    flakes.truncate(MAX_LISTED);
    flakes
}

fn matches_a_real_failure(pattern: &Regex, trials: &[Trial]) -> bool {
    let real = trials
        .iter()
        .filter(|its| its.case.outcome == CaseOutcome::Real);
    real.flat_map(|its| &its.errors)
        .any(|error| matches(pattern, error))
}

/// Counts the misses that an earlier flake among the cases would have cleared, had it been read.
pub(super) fn more_history(trials: &[Trial], window: SignedDuration, deep: bool) -> MoreHistory {
    let mut more = MoreHistory::default();
    for missed in trials {
        if !missed
            .miss
            .as_ref()
            .is_some_and(|its| its.lacked_only_history)
        {
            continue;
        }
        let newest = trials
            .iter()
            .filter(|other| would_have_cleared(other, missed));
        match newest
            .map(|its| missed.case.failed_at.duration_since(its.case.failed_at))
            .min()
        {
            Some(age) if age > window => more.wider_window += 1,
            Some(_) if !deep => more.deep += 1,
            _ => {}
        }
    }
    more
}

fn would_have_cleared(flake: &Trial, missed: &Trial) -> bool {
    flake
        .passed_at
        .is_some_and(|at| at <= missed.case.failed_at)
        && flake.case.pr_number != missed.case.pr_number
        && !missed.fingerprints.is_empty()
        && missed.fingerprints.is_subset(&flake.fingerprints)
}

#[cfg(test)]
mod tests {
    use super::pattern_for;

    #[test]
    fn a_pattern_takes_any_number_and_nothing_else_for_granted() {
        let pattern = pattern_for("Error: warehouse 'eu-17' (a3f9) is resuming\n  at x").unwrap();
        assert!(pattern.is_match("Error: warehouse 'eu-4' (77b0) is resuming"));
        assert!(!pattern.is_match("Error: warehouse 'eu-4' (77b0) is gone"));
        assert!(!pattern.as_str().contains('\''));
    }

    #[test]
    fn no_pattern_is_made_of_an_assertion_or_of_a_few_words() {
        assert!(pattern_for("AssertionError: expected the total to be 30").is_none());
        assert!(pattern_for("Error: failed").is_none());
    }
}
