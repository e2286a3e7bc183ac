//! Each way in which the collector can come back with less, and what that leaves in the snapshot.

use crate::snapshot::{
    Extent, Files, JobCoverage, JobKey, Log, Origin, Outcome, PullNumber, Run, RunKey, Snapshot,
};

#[derive(Debug, Clone)]
pub(super) enum Loss {
    Log { job: JobKey, left: Log },
    Files,
    Layout,
    Patches,
    FlakyList,
    Ledger,
    Listing,
    OldestPush,
    Failures { run: RunKey },
    Names { run: RunKey },
    AllJobs { run: RunKey },
    OtherPull { number: PullNumber },
    OtherPullsFiles { number: PullNumber },
}

impl Loss {
    pub fn all_of(snapshot: &Snapshot) -> Vec<Self> {
        let mut losses = vec![
            Self::Files,
            Self::Layout,
            Self::Patches,
            Self::FlakyList,
            Self::Ledger,
            Self::Listing,
            Self::OldestPush,
        ];
        for run in snapshot.runs() {
            if run.is_of_a_pipeline() {
                losses.extend(Self::all_in(run));
            }
        }
        for number in snapshot.history.pulls.iter().map(|pull| pull.number) {
            losses.extend([Self::OtherPull { number }, Self::OtherPullsFiles { number }]);
        }
        losses
    }

    fn all_in(run: &Run) -> Vec<Self> {
        let key = || run.key.clone();
        let mut losses = vec![
            Self::Failures { run: key() },
            Self::Names { run: key() },
            Self::AllJobs { run: key() },
        ];
        for job in run.jobs.iter().filter(|job| job.log != Log::NotFetched) {
            for left in [Log::NotFetched, Log::Unreadable("expired".to_owned())] {
                let job = job.key.clone();
                losses.push(Self::Log { job, left });
            }
        }
        losses
    }

    pub fn applied_to(&self, snapshot: &Snapshot) -> Snapshot {
        let mut less = snapshot.clone();
        match self {
            Self::Log { job, left } => less.job_mut(job).unwrap().log = left.clone(),
            Self::Files => less.subject.files = Files::default(),
            Self::Layout => less.subject.layout = None,
            Self::Patches => {
                let patches = &mut less.subject.patches;
                patches
                    .unread_for
                    .extend(std::mem::take(&mut patches.terms).into_keys());
            }
            Self::FlakyList => less.repository.flaky_list = Default::default(),
            Self::Ledger => less.history.ledger.clear(),
            Self::Listing => {
                for (_, extent) in &mut less.history.listings {
                    *extent = Extent::Failed;
                }
                less.history.runs.retain(|run| snapshot.is_own(run));
            }
            Self::OldestPush => {
                less.subject.pushes_unseen = true;
                let mut runs = snapshot.history.runs.iter();
                if let Some(at) = runs.position(|it| snapshot.origin_of(it) == Origin::EarlierPush)
                {
                    less.history.runs.remove(at);
                }
            }
            Self::Failures { run } => unlist(&mut less, run, false, &["unit (linux)"]),
            Self::Names { run } => unlist(&mut less, run, true, &[]),
            Self::AllJobs { run } => unlist(&mut less, run, false, &[]),
            Self::OtherPull { number } => less.history.pulls.retain(|pull| pull.number != *number),
            Self::OtherPullsFiles { number } => {
                let mut pulls = less.history.pulls.iter_mut();
                pulls.find(|pull| pull.number == *number).unwrap().files = Files::default();
            }
        }
        less
    }
}

/// Leaves a run with at most its failures and the tries of `names`. The head's current red and
/// unfinished checks always stay.
fn unlist(snapshot: &mut Snapshot, key: &RunKey, failures: bool, names: &[&str]) {
    let is_judged = snapshot.origin_of(snapshot.run(key).unwrap()).is_judged();
    let run = snapshot.run_mut(key).unwrap();
    let names = names.iter().filter(|name| run.lists_all_tries_of(name));
    run.listed = JobCoverage {
        last_red: is_judged,
        has_more_unfinished: false,
        has_more_finished: false,
        everything: false,
        failures: failures && run.lists_all_failures(),
        names: names.map(|name| (*name).to_owned()).collect(),
    };
    let before = run.clone();
    run.jobs.retain(|job| {
        let is_current = is_judged && before.is_in_latest_attempt(job);
        before.lists_all_tries_of(&job.name)
            || (before.lists_all_failures() && job.outcome.is_red())
            || (is_current && !matches!(job.outcome, Outcome::Passed | Outcome::Skipped))
    });
}
