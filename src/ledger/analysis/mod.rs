//! From the tries of jobs to each test's flips, score and status. Pure once it is loaded.
//!
//! `series` lines up one job's tries, `identity` says which failures are of one test, and `passes`
//! counts what is not stored. `flips` walks a test through a series. `summary` adds a test's series
//! up, and `kinds` tells it which failures are the same. Jobs are never compared with each other:
//! another variant is another build. `report` puts the tests in order, with the `costs`.

mod causes;
mod costs;
mod flips;
mod identity;
mod kinds;
mod passes;
mod report;
mod score;
mod series;
mod summary;
#[cfg(test)]
mod tests;
mod unopened;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::record::{Repository, SyncedRun};
use super::{Ledger, LedgerError};
use crate::extract::Fingerprint;
use crate::report::{Coverage, Incident};
use crate::snapshot::{Outcome, Recorded};
use costs::{CountedRun, RunName};
use flips::{Changes, Walk};
use identity::Tests;
use passes::PassIndex;
use series::Series;
use summary::History;
use unopened::Unopened;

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
    coverage: Coverage,
    series: Vec<Series>,
    tests: Tests,
    changes: Changes,
    incidents: Vec<Incident>,
    /// Those that the view covers.
    runs: Vec<CountedRun>,
    /// It has an entry for the workflow of each series.
    unopened: HashMap<String, Unopened>,
}

fn date_of(time: Timestamp) -> Date {
    Offset::UTC.to_datetime(time).date()
}

impl Analysis {
    pub fn of(ledger: &Ledger, repository: Repository, view: View) -> Result<Self, LedgerError> {
        let _unchanging = ledger.freeze()?;
        let (repo, default_branch) = (&repository.repo, repository.default_branch.as_deref());
        let is_asked = |branch: &str| view.branch.as_deref().is_none_or(|asked| asked == branch);
        let mut executions = ledger.executions_of_failing_jobs(repo)?;
        let mut synced = ledger.runs(repo)?;
        // A fork's branch may have any name.
        synced.retain(|run| is_asked(&run.branch) && (view.branch.is_none() || !is_of_a_fork(run)));
        executions
            .retain(|its| is_asked(&its.branch) && (view.branch.is_none() || !its.is_of_a_fork()));
        let mut runs: Vec<CountedRun> = synced.iter().filter_map(counted).collect();
        for (sha, branch, time) in ledger.added_commits(repo)? {
            let name = RunName::Commit(sha);
            runs.extend(is_asked(&branch).then_some(CountedRun {
                name,
                time,
                is_red: false,
                is_of_a_fork: false,
            }));
        }
        runs.retain(|run| view.covers(run.time));
        let changes = ledger
            .changes(repo)?
            .into_iter()
            .map(|change| ((change.from, change.to), change.files))
            .collect();
        let mut tests = Tests::default();
        let series = Series::all(executions, default_branch, &mut tests);
        let mut unopened = Unopened::by_workflow(&synced, default_branch);
        for its in &series {
            unopened.entry(its.workflow.clone()).or_default();
        }
        let mut analysis = Self {
            coverage: ledger.coverage(repo)?,
            repository,
            view,
            series,
            tests,
            changes,
            incidents: Vec::new(),
            runs,
            unopened,
        };
        analysis.set_incidents_aside();
        for series in &mut analysis.series {
            series.passes = PassIndex::of(series);
        }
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
                let way = (&*series, &self.unopened[&series.workflow]);
                let walk = Walk::of(way, (test, &self.tests.all[test]), &self.changes);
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
            let walks = test.series.iter().map(|&at| {
                let series = &self.series[at];
                Walk::of(
                    (series, &self.unopened[&series.workflow]),
                    (index, test),
                    &self.changes,
                )
            });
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

    /// The tests' files, as CI prints them.
    pub(super) fn files(&self) -> BTreeSet<&String> {
        self.tests.all.iter().flat_map(|test| &test.file).collect()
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

fn is_of_a_fork(run: &SyncedRun) -> bool {
    run.listed.as_ref().is_some_and(|its| its.is_of_a_fork)
}

/// `None` for a run that has yet to finish for the first time.
fn counted(run: &SyncedRun) -> Option<CountedRun> {
    let outcome = run.listed.as_ref().map(|its| its.outcome);
    (run.attempt > 0 || outcome.is_some_and(Outcome::is_finished)).then(|| CountedRun {
        name: RunName::Workflow(run.id),
        time: run.time,
        is_red: run.has_failed
            || matches!(
                outcome,
                Some(Outcome::Failed | Outcome::TimedOut | Outcome::FailedToStart)
            ),
        is_of_a_fork: is_of_a_fork(run),
    })
}
