//! One test's walks through all its jobs, added up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::flips::{Failed, Step, Walk};
use super::identity::Test;
use super::kinds::Kinds;
use super::score::RECENT_RUNS;
use super::{TESTS_OF_AN_INCIDENT, View, causes, date_of, score};
use crate::extract::Fingerprint;
use crate::report::{BrokenTest, FlakyTest, Quarantine, RunResult, TestStatus};
use crate::repository::flaky_list::Entry;
use crate::snapshot::{JobId, Recorded, Sha};

const NEW_FOR: SignedDuration = SignedDuration::from_hours(24);
const QUIET_DAYS: i64 = 30;
const QUIET: SignedDuration = SignedDuration::from_hours(24 * QUIET_DAYS);
const PASSES_FOR_RELEASE: usize = 20;
const RECENT_OBSERVATIONS: usize = 20;
const RUNS_IN_A_STRIP: usize = 40;
const MAX_URLS: usize = 5;
const MAX_PRINTED_NAMES: usize = 5;

pub(super) struct History<'a> {
    pub test: &'a Test,
    pub walks: Vec<Walk<'a>>,
    view: &'a View,
}

fn time_of(failed: &Failed) -> Timestamp {
    failed.tried.execution.time
}

impl<'a> History<'a> {
    pub fn new(test: &'a Test, walks: Vec<Walk<'a>>, view: &'a View) -> Self {
        Self { test, walks, view }
    }

    /// The last steps of each of its jobs, oldest first. The last [`RUNS_IN_A_STRIP`] of them are its
    /// very last.
    fn last_steps(&self) -> Vec<Step> {
        let mut steps = Vec::new();
        for walk in &self.walks {
            let newest_first = walk.steps_in(Timestamp::MIN..Timestamp::MAX).rev();
            let start = steps.len();
            steps.extend(newest_first.take(RUNS_IN_A_STRIP));
            steps[start..].reverse();
        }
        steps.sort_by_key(|step| step.time);
        steps
    }

    /// `last_steps` are those that the view covers. A matrix gives a run several steps, which must
    /// not lower its share of flips.
    fn score(&self, last_steps: &[Step], failure_rate: f64) -> f64 {
        let since = self.view.since.unwrap_or(Timestamp::MIN);
        // For each workflow, the most builds of any of its jobs, and its unopened runs.
        let mut by_workflow: BTreeMap<&String, (usize, &[Timestamp])> = BTreeMap::new();
        for walk in &self.walks {
            let Some(first) = walk.red_steps().next() else {
                continue;
            };
            let unopened = walk.unopened.green_from(first.time.max(since));
            let builds = walk.tally_from(since).builds;
            let (most, green) = by_workflow.entry(&walk.series.workflow).or_default();
            // Other CI systems say nothing of runs, so each of their builds is one.
            *most = if walk.series.workflow.is_empty() {
                *most + builds
            } else {
                builds.max(*most)
            };
            *green = std::cmp::max_by_key(*green, unopened, |times| times.len());
        }
        let runs = by_workflow
            .values()
            .map(|(builds, green)| builds + green.len())
            .sum();
        let red_steps = self.walks.iter().flat_map(Walk::red_steps);
        let flips =
            by_run(red_steps.filter(|step| step.result == RunResult::Flip && step.time >= since));
        let mut recent = by_run(last_steps.iter());
        for (_, green) in by_workflow.values() {
            recent.extend(
                green
                    .iter()
                    .rev()
                    .take(RECENT_RUNS)
                    .map(|time| (*time, false)),
            );
        }
        recent.sort_by_key(|(time, _)| *time);
        let recent: Vec<bool> = recent
            .iter()
            .rev()
            .take(RECENT_RUNS)
            .map(|(_, flipped)| *flipped)
            .collect();
        score::score((flips.len(), runs), &recent, failure_rate)
    }

    pub fn failures(&self) -> impl Iterator<Item = &Failed<'a>> {
        self.walks.iter().flat_map(|walk| &walk.failures)
    }

    pub fn flips(&self) -> impl Iterator<Item = Timestamp> {
        self.failures()
            .filter(|failed| failed.flip.is_some())
            .map(time_of)
    }

    pub fn breakage(&self) -> Option<BrokenTest> {
        // A job that has not run for a month was renamed or removed, and its last failures are not
        // "now".
        let current = self
            .walks
            .iter()
            .filter_map(|walk| walk.breakage)
            .filter(|(_, last)| self.view.now.duration_since(last.execution.time) < QUIET);
        let (since, last) = current.min_by_key(|(since, _)| *since)?;
        Some(BrokenTest {
            name: self.test.name.clone(),
            file: self.test.file.clone(),
            since,
            url: last.url(),
        })
    }

    /// It has flipped, or has a failure that no bug, edit or mass failure explains.
    pub fn is_worth_listing(&self) -> bool {
        let is_broken = self.breakage().is_some();
        let kinds = Kinds::among(self.failures().map(|failed| failed.failure));
        // A pull request inherits the default branch's bug, with its fingerprint.
        let bugs: BTreeSet<_> = self
            .failures()
            .filter(|failed| failed.is_explained)
            .map(|failed| kinds.of(failed.failure))
            .collect();
        let is_unexplained = |failed: &Failed| {
            !is_broken
                && !bugs.contains(&kinds.of(failed.failure))
                && failed.tried.failures.len() <= TESTS_OF_AN_INCIDENT
        };
        self.failures().any(|failed| {
            self.view.covers(time_of(failed)) && (failed.flip.is_some() || is_unexplained(failed))
        })
    }

    /// The last flip that a month without one has followed. A month without runs is not enough: it
    /// must have passed in that month.
    fn last_flip_before_a_fix(&self) -> Option<Timestamp> {
        let mut flips: Vec<Timestamp> = self.flips().chain([self.view.now]).collect();
        flips.sort();
        let is_a_fix = |pair: &&[Timestamp]| {
            let passed_in_the_month = |walk: &Walk| {
                let mut steps = walk.steps_in(pair[1] - QUIET..pair[1]);
                steps.any(|step| step.result == RunResult::Pass)
            };
            pair[1].duration_since(pair[0]) >= QUIET && self.walks.iter().any(passed_in_the_month)
        };
        flips.windows(2).rfind(is_a_fix).map(|pair| pair[0])
    }

    pub fn recorded(&self) -> Vec<(Fingerprint, Recorded)> {
        let fixed_after = self.last_flip_before_a_fix();
        let current = self
            .failures()
            .filter(|failed| Some(time_of(failed)) > fixed_after && !failed.is_explained);
        current.flat_map(records_of).collect()
    }

    pub fn summary(&self, entry: Option<&Entry>) -> FlakyTest {
        let view = self.view;
        let last_steps = self.last_steps();
        let steps = &last_steps[last_steps.partition_point(|step| !view.covers(step.time))..];
        let since = view.since.unwrap_or(Timestamp::MIN);
        let mut failures: Vec<&Failed> = self
            .failures()
            .filter(|failed| view.covers(time_of(failed)))
            .collect();
        failures.sort_by_key(|failed| (failed.flip.is_none(), Reverse(time_of(failed))));
        let flips = &failures[..failures.partition_point(|failed| failed.flip.is_some())];
        let failure_rate = failure_rate(steps);
        let telling = if flips.is_empty() { &failures } else { flips };
        let error = usual_error(telling);
        let (likely_cause, suggested_fix) = causes::guess(&error);
        let quarantine = entry.map(|entry| quarantine(entry, view));
        let clean_passes: usize = last_steps
            .iter()
            .rev()
            .take_while(|step| step.result == RunResult::Pass)
            .map(|step| step.passes)
            .sum();
        let last_flip = self.flips().max();
        FlakyTest {
            name: self.test.name.clone(),
            file: self.test.file.clone(),
            scope: self.test.scope.clone(),
            runner: Some(self.test.runner.clone()),
            jobs: self
                .failures()
                .map(|failed| &failed.tried.execution.job)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .cloned()
                .collect(),
            status: match last_flip {
                _ if entry.is_some() => TestStatus::Quarantined,
                None => TestStatus::Watching,
                last if last == self.last_flip_before_a_fix() => TestStatus::Fixed,
                Some(_) => TestStatus::Active,
            },
            is_new: self
                .flips()
                .min()
                .is_some_and(|first| view.now.duration_since(first) < NEW_FOR),
            score: self.score(steps, failure_rate),
            flips: flips.len(),
            failures: failures.len(),
            observations: self
                .walks
                .iter()
                .map(|walk| walk.tally_from(since).observations)
                .sum::<usize>()
                .max(failures.len()),
            failure_rate: crate::statistics::rounded(failure_rate),
            first_seen: self.failures().map(time_of).min(),
            last_seen: self.failures().map(time_of).max(),
            minutes_lost: flips
                .iter()
                .map(|failed| seconds_lost(failed))
                .sum::<u64>()
                .div_ceil(60),
            urls: failures
                .iter()
                .filter_map(|failed| failed.tried.url())
                .take(MAX_URLS)
                .collect(),
            error,
            likely_cause,
            suggested_fix,
            // A green job whose log is not read does not show that a test is skipped, so the list
            // must say it.
            release_candidate: quarantine.as_ref().is_some_and(|listed| !listed.skipped)
                && clean_passes >= PASSES_FOR_RELEASE,
            quarantine,
            owners: Vec::new(),
            source_url: None,
            printed_names: printed_names(telling),
            has_recovered: clean_passes >= PASSES_FOR_RELEASE,
            recent: steps[steps.len().saturating_sub(RUNS_IN_A_STRIP)..]
                .iter()
                .map(|step| step.result)
                .collect(),
        }
    }
}

/// The failure under each fingerprint that it is looked up by.
fn records_of(failed: &Failed) -> Vec<(Fingerprint, Recorded)> {
    let Some(fingerprint) = failed.failure.fingerprint.clone() else {
        return Vec::new();
    };
    let execution = &failed.tried.execution;
    let recorded = Recorded {
        job_id: (execution.job_id != 0).then_some(JobId(execution.job_id)),
        sha: Sha(execution.sha.clone()),
        branch: execution.branch.clone(),
        url: failed.tried.url(),
        flip: failed.flip,
    };
    let mut records = vec![(fingerprint, recorded.clone())];
    if let Some(coarse) = &failed.failure.coarse_fingerprint {
        records.push((coarse.among_newer_records(), recorded));
    }
    records
}

/// A listed test that the ledger has never seen fail.
pub(super) fn of_unseen(entry: &Entry, view: &View) -> FlakyTest {
    let (likely_cause, suggested_fix) = causes::guess("");
    let (name, quarantine) = (entry.test.clone(), Some(quarantine(entry, view)));
    FlakyTest {
        name,
        status: TestStatus::Quarantined,
        likely_cause,
        suggested_fix,
        quarantine,
        ..FlakyTest::default()
    }
}

fn quarantine(entry: &Entry, view: &View) -> Quarantine {
    let (since, skipped) = (entry.date(), entry.is_skipped());
    let is_old = since.is_none_or(|since| date_of(view.now).duration_since(since) >= QUIET);
    Quarantine {
        reason: entry.reason.clone(),
        since,
        skipped,
        due_for_review: skipped && is_old,
    }
}

fn failure_rate(steps: &[Step]) -> f64 {
    let newest_first = steps.iter().rev().flat_map(|step| {
        std::iter::repeat_n(false, step.passes).chain(std::iter::repeat_n(true, step.failures))
    });
    let recent: Vec<bool> = newest_first.take(RECENT_OBSERVATIONS).collect();
    recent.iter().filter(|failed| **failed).count() as f64 / recent.len().max(1) as f64
}

/// For each run, its time and whether the test flipped in it.
fn by_run<'a>(steps: impl Iterator<Item = &'a Step>) -> Vec<(Timestamp, bool)> {
    let (mut runs, mut positions) = (Vec::new(), BTreeMap::new());
    for step in steps {
        let at = match step.run_id {
            0 => runs.len(),
            id => *positions.entry(id).or_insert(runs.len()),
        };
        if at == runs.len() {
            runs.push((step.time, false));
        }
        runs[at].1 |= step.result == RunResult::Flip;
    }
    runs
}

/// `failures` are newest first.
fn printed_names(failures: &[&Failed]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for name in failures
        .iter()
        .filter_map(|failed| failed.failure.name_as_printed())
    {
        if names.len() < MAX_PRINTED_NAMES && names.iter().all(|known| known != name) {
            names.push(name.to_owned());
        }
    }
    names
}

/// A runner's own retry fails no job, and nor does a muted failure.
fn seconds_lost(failed: &Failed) -> u64 {
    if !failed.failure.fails_its_job() || !failed.tried.has_failed() {
        return 0;
    }
    let Some(results) = failed.tried.results() else {
        return 0;
    };
    let sharers = results
        .failures
        .iter()
        .filter(|failure| failure.fails_its_job())
        .count();
    u64::from(results.seconds) / sharers.max(1) as u64
}

/// The first, which is the newest, of the most frequent kind.
fn usual_error(failures: &[&Failed]) -> String {
    let kinds = Kinds::among(failures.iter().map(|failed| failed.failure));
    let mut counts: BTreeMap<Option<Fingerprint>, usize> = BTreeMap::new();
    failures
        .iter()
        .for_each(|failed| *counts.entry(kinds.of(failed.failure)).or_default() += 1);
    let usual = failures
        .iter()
        .map(|failed| failed.failure)
        .min_by_key(|failure| {
            (
                failure.error.is_empty(),
                Reverse(counts.get(&kinds.of(failure))),
            )
        });
    usual
        .map(|failure| failure.error.clone())
        .unwrap_or_default()
}
