//! The counter-signals: reasons not to clear a failure by its history or its symptom.

use super::failed_job::may_hide_a_failure;
use super::{Evidence, FailedJob, OnBase};
use crate::report::{CounterSignal, CounterSignalKind as Kind};
use crate::snapshot::Job;
use crate::verdict::failure::Failure;
use crate::verdict::ruling::urls;

const REPEATS_AGAINST_A_SYMPTOM: usize = 2;
/// On GitHub 45% of third attempts still pass, so three failures do not outweigh a known flake.
const REPEATS_AGAINST_HISTORY: usize = 4;
/// Where the change could have caused it, two reruns are all that a known flake gets.
const REPEATS_AGAINST_DOUBTED_HISTORY: usize = 3;
const MANY_TESTS: usize = 5;

/// The ways to clear a failure, weakest first. A counter-signal rules out the weaker ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::verdict) enum ClearingBy {
    /// Its error looks transient.
    #[default]
    Symptom,
    /// It was seen in two independent places.
    Recurrence,
    /// It failed and then passed on one commit elsewhere.
    PassElsewhere,
    /// It passed on this very code. Nothing rules that out.
    PassHere,
}

#[derive(Default)]
pub(in crate::verdict) struct CounterSignals {
    pub signals: Vec<CounterSignal>,
    weakest_allowed: ClearingBy,
    /// It has failed in this way before on the subject, or many tests fail with it.
    pub point_at_the_change: bool,
    /// They rule out clearing it by history, and no further log can lift them.
    pub are_final: bool,
}

impl CounterSignals {
    pub fn against(evidence: &Evidence) -> Self {
        let Evidence {
            failure, change, ..
        } = evidence;
        let mut counter = Self::default();
        if let (true, Some(words)) = (
            change.touches(),
            change.words(&evidence.failed_job.snapshot.subject),
        ) {
            counter.add(ClearingBy::PassHere, Kind::TouchesChange, words, &[]);
            counter.are_final = evidence.is_surely_touched();
        }
        // No history or symptom is asked about the others.
        if failure.is_readable() && !failure.is_build_error() && !failure.is_infrastructure() {
            counter.weigh_repeats(evidence);
            counter.weigh_the_job(evidence);
            counter.weigh_the_base(&evidence.on_base);
            counter.weigh_the_next_commit(evidence);
        }
        counter
    }

    pub fn allow(&self, clearing: ClearingBy) -> bool {
        clearing >= self.weakest_allowed
    }

    fn weigh_repeats(&mut self, evidence: &Evidence) {
        let failed_job = evidence.failed_job;
        let repeats = repeats_of(failed_job, &evidence.failure);
        let times = repeats.len() + 1;
        let against_history = if evidence.is_in_doubt() {
            REPEATS_AGAINST_DOUBTED_HISTORY
        } else {
            REPEATS_AGAINST_HISTORY
        };
        if times >= REPEATS_AGAINST_A_SYMPTOM {
            let needed = if times >= against_history {
                ClearingBy::PassHere
            } else {
                ClearingBy::Recurrence
            };
            let unread = repeats.iter().filter(|job| job.findings().is_none());
            let unread = unread.count();
            self.point_at_the_change |= times - unread >= REPEATS_AGAINST_A_SYMPTOM;
            let noun = failed_job.snapshot.subject.noun();
            let detail = match unread {
                0 => format!("failed {times} times on this {noun}"),
                unread => format!(
                    "may have failed {times} times on this {noun}, counting {unread} whose \
                     log could not be read"
                ),
            };
            self.add(needed, Kind::RepeatsHere, detail, &repeats);
        }
        let are_listed = failed_job
            .own_runs
            .iter()
            .all(|run| run.lists_all_failures());
        if !are_listed || failed_job.snapshot.subject.pushes_unseen {
            self.add_missing("its earlier tries could not all be listed");
        }
    }

    fn weigh_the_job(&mut self, evidence: &Evidence) {
        let tests = evidence
            .failed_job
            .job
            .findings()
            .map_or(0, |its| its.tests.len());
        if tests >= MANY_TESTS {
            let detail = format!("{tests} tests fail at once");
            self.add(ClearingBy::PassHere, Kind::ManyFailures, detail, &[]);
            self.point_at_the_change = true;
            self.are_final = true;
        }
        if let Some(unseen) = evidence.unseen_of_the_change() {
            self.add_missing(unseen);
            self.are_final = true;
        }
    }

    fn weigh_the_base(&mut self, on_base: &OnBase) {
        match on_base {
            OnBase::Unread => self.add_missing("the base's failures could not all be read"),
            OnBase::FailedOnce(job) => self.add(
                ClearingBy::PassElsewhere,
                Kind::BaseFailedOnce,
                "the tested base failed in the same way, once, so the base may be at fault",
                &[job],
            ),
            OnBase::Absent | OnBase::Broken { .. } => {}
        }
    }

    /// Two commits in a row that fail alike are a breakage, whichever of them is judged.
    fn weigh_the_next_commit(
        &mut self,
        Evidence {
            failed_job,
            failure,
            ..
        }: &Evidence,
    ) {
        let mut next = failed_job.base.successors.clone();
        next.retain(|job| failed_job.sightings.times_in(job, failure.fingerprint()) > 0);
        if !next.is_empty() {
            let detail = "the next commit fails in the same way";
            self.add(ClearingBy::PassHere, Kind::RepeatsHere, detail, &next);
            self.point_at_the_change = true;
        }
    }

    fn add_missing(&mut self, what: &str) {
        self.add(ClearingBy::PassHere, Kind::MissingEvidence, what, &[]);
    }

    fn add(&mut self, needed: ClearingBy, kind: Kind, detail: impl Into<String>, jobs: &[&Job]) {
        self.weakest_allowed = self.weakest_allowed.max(needed);
        self.signals.push(CounterSignal {
            kind,
            detail: detail.into(),
            urls: urls(jobs.iter().copied()),
        });
    }
}

/// The subject's other tries that failed in this way or in this test, or may have.
fn repeats_of<'a>(failed_job: &FailedJob<'a>, failure: &Failure) -> Vec<&'a Job> {
    let same_failure = failed_job.sightings.of(failure.fingerprint());
    let same_test = failed_job.sightings.of_test(failure.test());
    let mut repeats = failed_job.own_tries.clone();
    repeats.retain(|job| {
        let mut sightings = same_failure.iter().chain(same_test);
        let shows_it = sightings.any(|seen| seen.job.is(job) && !seen.passed_on_retry);
        !job.is(failed_job.job) && (shows_it || may_hide_a_failure(job, failed_job.job))
    });
    repeats
}
