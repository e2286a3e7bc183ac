//! Each way in which the collector can come back with less, and what it then leaves in the snapshot.

use crate::snapshot::{Listing, Log, Origin, Outcome, Run, Snapshot};

/// Runs and jobs are named by their positions.
#[derive(Debug, Clone)]
pub(super) enum Loss {
    Log { run: usize, job: usize, left: Log },
    Files,
    Listing,
    OldestPush,
    Failures { run: usize },
    Names { run: usize },
    AllJobs { run: usize },
    OtherPull { number: u64 },
    OtherPullsFiles { number: u64 },
}

impl Loss {
    pub fn all_of(snapshot: &Snapshot) -> Vec<Self> {
        let mut losses = vec![Self::Files, Self::Listing, Self::OldestPush];
        for (run, its) in snapshot
            .runs
            .iter()
            .enumerate()
            .filter(|(_, run)| run.workflow().is_some())
        {
            losses.extend([
                Self::Failures { run },
                Self::Names { run },
                Self::AllJobs { run },
            ]);
            for (job, _) in its
                .jobs
                .iter()
                .enumerate()
                .filter(|(_, job)| job.log != Log::NotFetched)
            {
                let unread = [Log::NotFetched, Log::Unreadable("expired".to_owned())];
                losses.extend(unread.map(|left| Self::Log { run, job, left }));
            }
        }
        for number in snapshot.others.iter().map(|pull| pull.number) {
            losses.extend([Self::OtherPull { number }, Self::OtherPullsFiles { number }]);
        }
        losses
    }

    pub fn applied_to(&self, snapshot: &Snapshot) -> Snapshot {
        let mut less = snapshot.clone();
        match *self {
            Self::Log { run, job, ref left } => less.runs[run].jobs[job].log = left.clone(),
            Self::Files => less.pull.files = Default::default(),
            Self::Listing => {
                less.listings
                    .values_mut()
                    .for_each(|listing| *listing = Listing::Failed);
                less.runs.retain(|run| run.origin.is_own());
            }
            Self::OldestPush => {
                less.pushes_unseen = true;
                if let Some(oldest) = less
                    .runs
                    .iter()
                    .position(|run| run.origin == Origin::EarlierPush)
                {
                    less.runs.remove(oldest);
                }
            }
            Self::Failures { run } => unlist(&mut less.runs[run], |run| {
                run.failures_listed = false;
                run.names_listed.retain(|name| name == "unit (linux)");
            }),
            Self::Names { run } => unlist(&mut less.runs[run], |run| run.names_listed.clear()),
            Self::AllJobs { run } => unlist(&mut less.runs[run], |run| {
                run.failures_listed = false;
                run.names_listed.clear();
            }),
            Self::OtherPull { number } => less.others.retain(|pull| pull.number != number),
            Self::OtherPullsFiles { number } => {
                let pulls = less.others.iter_mut().filter(|pull| pull.number == number);
                pulls.for_each(|pull| pull.files = Default::default());
            }
        }
        less
    }
}

/// Changes what a run claims to list, and drops the other jobs. The head's current red and unfinished checks stay.
fn unlist(run: &mut Run, change: impl Fn(&mut Run)) {
    change(run);
    run.jobs.retain(|job| {
        run.names_listed.contains(&job.name)
            || (run.failures_listed && job.outcome.is_red())
            || (job.is_latest && !matches!(job.outcome, Outcome::Passed | Outcome::Skipped))
    });
}
