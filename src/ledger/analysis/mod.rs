//! From the tries of jobs to each test's flips, score and status. Pure once it is loaded.
//!
//! `series` lines up one job's tries and says what a test did in each. `flips` walks a test through
//! a series. `summary` adds a test's series up, and `kinds` tells it which failures are the same.
//! Jobs are never compared with each other: another variant is another build.

mod causes;
mod flips;
mod kinds;
mod score;
mod series;
mod summary;

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::record::Repository;
use super::{Ledger, LedgerError};
use crate::extract::Fingerprint;
use crate::report::{Day, FLAKE_SCHEMA_VERSION, FlakeReport, FlakyTest, Incident, TestStatus};
use crate::repository::flaky_list::{Entry, FlakyList, names_test};
use crate::snapshot::Recorded;
use flips::{Changes, Walk};
use series::{Series, Tests};
use summary::History;

/// Tests flipping in one job that make it an outage: this many, or most of a job that has at least
/// the smaller number.
const TESTS_OF_AN_INCIDENT: usize = 100;
const FEWEST_TESTS_OF_AN_INCIDENT: usize = 5;

/// The part of the ledger that is asked about.
pub(crate) struct View {
    pub now: Timestamp,
    pub since: Option<Timestamp>,
    pub branch: Option<String>,
}

impl View {
    pub fn all() -> Self {
        Self {
            now: Timestamp::now(),
            since: None,
            branch: None,
        }
    }

    fn covers(&self, time: Timestamp) -> bool {
        self.since.is_none_or(|since| time >= since)
    }
}

pub(crate) struct Analysis {
    repository: Repository,
    view: View,
    list: FlakyList,
    series: Vec<Series>,
    tests: Tests,
    changes: Changes,
    incidents: Vec<Incident>,
    run_times: Vec<Timestamp>,
}

fn date_of(time: Timestamp) -> Date {
    Offset::UTC.to_datetime(time).date()
}

impl Analysis {
    pub fn of(ledger: &Ledger, repository: Repository, view: View) -> Result<Self, LedgerError> {
        let repo = &repository.repo;
        let is_asked = |branch: &str| view.branch.as_deref().is_none_or(|asked| asked == branch);
        let mut executions = ledger.executions(repo)?;
        executions.retain(|execution| is_asked(&execution.branch));
        let runs = ledger
            .runs(repo)?
            .into_iter()
            .map(|run| (run.branch, run.time))
            .chain(ledger.added_commits(repo)?);
        let run_times = runs
            .filter(|(branch, time)| is_asked(branch) && view.covers(*time))
            .map(|(_, time)| time)
            .collect();
        let changes = ledger
            .changes(repo)?
            .into_iter()
            .map(|change| ((change.from, change.to), change.files))
            .collect();
        let mut tests = Tests::default();
        let series = Series::all(executions, repository.default_branch.as_deref(), &mut tests);
        let list = FlakyList::parse(&repository.flaky_list);
        let mut analysis = Self {
            repository,
            view,
            list,
            series,
            tests,
            changes,
            incidents: Vec::new(),
            run_times,
        };
        analysis.set_incidents_aside();
        Ok(analysis)
    }

    fn set_incidents_aside(&mut self) {
        for series in &mut self.series {
            let suspects = series
                .tries
                .iter()
                .filter(|tried| tried.failures.len() >= FEWEST_TESTS_OF_AN_INCIDENT);
            let tests: BTreeSet<usize> = suspects
                .flat_map(|tried| tried.failures.iter().map(|(test, _)| *test))
                .collect();
            let mut flipped: BTreeMap<usize, usize> = BTreeMap::new();
            for test in tests {
                let walk = Walk::of(series, test, &self.tests.all[test], &self.changes);
                walk.failures
                    .iter()
                    .filter(|failed| failed.flip.is_some())
                    .for_each(|failed| *flipped.entry(failed.position).or_default() += 1);
            }
            for (position, tests) in flipped {
                let tried = &mut series.tries[position];
                let is_most = tried.tests_run().is_some_and(|run| tests * 2 > run);
                tried.is_incident = tests > TESTS_OF_AN_INCIDENT
                    || (tests >= FEWEST_TESTS_OF_AN_INCIDENT && is_most);
                if tried.is_incident && self.view.covers(tried.execution.time) {
                    self.incidents.push(Incident {
                        url: tried.url(),
                        tests,
                        job: tried.execution.job.clone(),
                        at: Some(tried.execution.time),
                    });
                }
            }
        }
        self.incidents.sort_by_key(|incident| Reverse(incident.at));
    }

    fn histories(&self) -> impl Iterator<Item = History<'_>> {
        self.tests.all.iter().enumerate().map(|(index, test)| {
            let walks = test
                .series
                .iter()
                .map(|&series| Walk::of(&self.series[series], index, test, &self.changes));
            History::new(test, walks.collect(), &self.view)
        })
    }

    /// The pairs of commits whose changed files would decide a lone failure.
    pub(super) fn unknown_changes(&self) -> BTreeSet<(String, String)> {
        self.histories()
            .flat_map(|history| history.walks)
            .flat_map(|walk| walk.unknown_changes)
            .collect()
    }

    /// With `everything`, also the tests whose every failure has an explanation, such as a bug
    /// since fixed.
    pub fn report(&self, everything: bool) -> FlakeReport {
        let mut days: BTreeMap<Date, Day> = BTreeMap::new();
        let (mut tests, mut broken) = (Vec::new(), Vec::new());
        for time in &self.run_times {
            day_of(&mut days, *time).runs += 1;
        }
        for history in self.histories() {
            for time in history.flips().filter(|time| self.view.covers(*time)) {
                day_of(&mut days, time).flips += 1;
            }
            broken.extend(history.breakage());
            let entry = self
                .list
                .entry_of(&history.test.name, history.test.file.as_deref());
            if everything || entry.is_some() || history.is_worth_listing() {
                tests.push(history.summary(entry));
            }
        }
        let is_seen = |entry: &&Entry| {
            tests
                .iter()
                .any(|test| names_test(&entry.test, &test.name, test.file.as_deref()))
        };
        let unseen: Vec<FlakyTest> = self
            .list
            .0
            .iter()
            .filter(|entry| !is_seen(entry))
            .map(|entry| summary::of_unseen(entry, &self.view))
            .collect();
        tests.extend(unseen);
        tests.sort_by(worse_first);
        broken.sort_by(|a, b| (a.since, &a.name).cmp(&(b.since, &b.name)));
        FlakeReport {
            schema_version: FLAKE_SCHEMA_VERSION,
            repo: self.repository.repo.clone(),
            branch: self
                .view
                .branch
                .clone()
                .or_else(|| self.repository.default_branch.clone()),
            runs_reviewed: self.run_times.len(),
            from: whole_seconds(
                self.view
                    .since
                    .or_else(|| self.run_times.iter().min().copied())
                    .unwrap_or(self.view.now),
            ),
            to: whole_seconds(self.view.now),
            tests,
            omitted_tests: 0,
            broken,
            incidents: self.incidents.clone(),
            trend: days.into_values().collect(),
            coverage: Default::default(),
            totals: Default::default(),
            jobs: Vec::new(),
        }
    }

    /// For a pull request's verdict: where each failure has been seen since its test was last
    /// fixed.
    pub fn recorded_failures(&self) -> BTreeMap<Fingerprint, Vec<Recorded>> {
        let mut recorded: BTreeMap<Fingerprint, Vec<Recorded>> = BTreeMap::new();
        for (fingerprint, record) in self.histories().flat_map(|history| history.recorded()) {
            recorded.entry(fingerprint).or_default().push(record);
        }
        recorded
    }
}

fn day_of(days: &mut BTreeMap<Date, Day>, time: Timestamp) -> &mut Day {
    let date = date_of(time);
    days.entry(date).or_insert(Day {
        date,
        runs: 0,
        flips: 0,
        totals: Default::default(),
    })
}

/// By score and then by failures, with the fixed tests last.
fn worse_first(a: &FlakyTest, b: &FlakyTest) -> Ordering {
    (a.status == TestStatus::Fixed)
        .cmp(&(b.status == TestStatus::Fixed))
        .then(b.score.total_cmp(&a.score))
        .then(b.failures.cmp(&a.failures))
        .then_with(|| (&a.name, &a.file).cmp(&(&b.name, &b.file)))
}

fn whole_seconds(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}
