//! The counter-signals: reasons not to clear a failure by its history or its symptom.

use super::Standing;
use crate::report::{CounterSignal, CounterSignalKind as Kind};
use crate::snapshot::{Job, Log, Origin, Run, Snapshot, same_family};
use crate::verdict::case::Case;
use crate::verdict::failure::Failure;
use crate::verdict::log_could_matter;
use crate::verdict::ruling::urls;

const REPEATS_AGAINST_A_SYMPTOM: usize = 2;
/// On GitHub 45% of third attempts still pass, so three failures running do not outweigh a known flake.
const REPEATS_AGAINST_HISTORY: usize = 4;
const MANY_TESTS: usize = 5;

/// How strong the evidence for a flake must be, weakest first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Bar {
    #[default]
    Symptom,
    Recurrence,
    PassElsewhere,
    PassHere,
}

#[derive(Default)]
pub(in crate::verdict) struct Objections {
    bar: Bar,
    pub signals: Vec<CounterSignal>,
    /// The changed file that the failure names.
    pub touched_file: Option<String>,
    /// They rule out clearing it by history, and no further log can lift them.
    pub are_final: bool,
}

impl Objections {
    pub fn to(case: &Case, failure: &Failure, on_base: &Standing) -> Self {
        let mut objections = Self::default();
        let files = &case.snapshot.pull.files;
        objections.touched_file = failure
            .files()
            .find_map(|file| files.find(file))
            .map(str::to_owned);
        if let Some(file) = &objections.touched_file {
            objections.raise(
                Bar::PassHere,
                Kind::TouchesChange,
                format!("the pull request changes {file}"),
                [],
            );
        }
        if !failure.is_readable() || failure.is_build_error() || failure.is_infrastructure() {
            return objections;
        }
        objections.weigh_repeats(case, failure);
        let tests = case
            .job
            .findings()
            .map_or(0, |findings| findings.tests.len());
        if tests >= MANY_TESTS {
            objections.raise(
                Bar::PassHere,
                Kind::ManyFailures,
                format!("{tests} tests fail at once"),
                [],
            );
        }
        if !files.complete {
            objections.miss("not all the changed files could be listed");
        }
        objections.are_final =
            objections.touched_file.is_some() || tests >= MANY_TESTS || !files.complete;
        match on_base {
            Standing::Unread => objections.miss("the base's failures could not all be read"),
            Standing::FailedOnce(job) => {
                let detail =
                    "the tested base failed in the same way, once, so the base may be at fault"
                        .to_owned();
                objections.raise(Bar::PassElsewhere, Kind::BaseFailedOnce, detail, [*job]);
            }
            Standing::Clean | Standing::Broken { .. } => {}
        }
        objections
    }

    fn weigh_repeats(&mut self, case: &Case, failure: &Failure) {
        let by_name = failure
            .test()
            .map(|test| case.index.failures_of_test(&test.id()))
            .unwrap_or_default();
        let seen: Vec<_> = case
            .index
            .sightings(failure.fingerprint())
            .iter()
            .chain(by_name)
            .filter(|seen| !seen.was_retried)
            .collect();
        // What could not be read may be the same failure. Another job that has no log at all is a lost runner.
        let is_unread = |job: &Job| {
            job.findings().is_none() && (job.log != Log::Missing || job.name == case.job.name)
        };
        let is_repeat =
            |job: &Job| is_unread(job) || seen.iter().any(|seen| std::ptr::eq(seen.job, job));
        let others: Vec<&Job> = case
            .own_tries
            .iter()
            .copied()
            .filter(|job| !std::ptr::eq(*job, case.job) && is_repeat(job))
            .collect();
        let times = others.len() + 1;
        if times >= REPEATS_AGAINST_A_SYMPTOM {
            let bar = if times >= REPEATS_AGAINST_HISTORY {
                Bar::PassHere
            } else {
                Bar::Recurrence
            };
            let unread = others.iter().filter(|job| job.findings().is_none()).count();
            let detail = match unread {
                0 => format!("failed {times} times on this pull request"),
                _ => format!(
                    "may have failed {times} times on this pull request, counting {unread} whose log could not be read"
                ),
            };
            self.raise(bar, Kind::RepeatsHere, detail, others);
        }
        if own_runs(case.snapshot, case.run).any(|run| !run.failures_listed)
            || case.snapshot.pushes_unseen
        {
            self.miss("the pull request's earlier tries could not all be listed");
        }
    }

    fn miss(&mut self, what: &str) {
        self.raise(Bar::PassHere, Kind::MissingEvidence, what.to_owned(), []);
    }

    fn raise<'a>(
        &mut self,
        bar: Bar,
        kind: Kind,
        detail: String,
        jobs: impl IntoIterator<Item = &'a Job>,
    ) {
        self.bar = self.bar.max(bar);
        self.signals.push(CounterSignal {
            kind,
            detail,
            urls: urls(jobs),
        });
    }

    pub fn allow_a_symptom(&self) -> bool {
        self.bar <= Bar::Symptom
    }

    /// Failures in two independent places.
    pub fn allow_recurrence(&self) -> bool {
        self.bar <= Bar::Recurrence
    }

    /// A failure and then a pass on one commit elsewhere.
    pub fn allow_a_pass_elsewhere(&self) -> bool {
        self.bar <= Bar::PassElsewhere
    }
}

fn own_runs<'a>(snapshot: &'a Snapshot, judged: &'a Run) -> impl Iterator<Item = &'a Run> {
    let workflow = judged.workflow().map(|workflow| workflow.id);
    snapshot.runs.iter().filter(move |run| {
        run.workflow().is_some_and(|its| {
            run.origin.is_judged()
                || (run.origin == Origin::EarlierPush && Some(its.id) == workflow)
        })
    })
}

/// The failed tries in which a failure could repeat: any job on the head, and this job's matrix on earlier pushes.
pub(in crate::verdict) fn own_tries<'a>(
    snapshot: &'a Snapshot,
    judged: &'a Run,
    failing: &'a Job,
) -> impl Iterator<Item = &'a Job> {
    own_runs(snapshot, judged).flat_map(move |run| {
        let is_in_scope =
            move |job: &&Job| run.origin.is_judged() || same_family(&job.name, &failing.name);
        run.failed_tries()
            .filter(is_in_scope)
            .filter(|job| log_could_matter(snapshot, job))
    })
}
