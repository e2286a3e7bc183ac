//! The jobs that show whether CI ran, where the first query leaves that open. Mostly there are none.

use crate::collect::tries::{TriesAsked, TriesWanted};
use crate::collect::{Remote, convert, version_of};
use crate::github::queries::checks::{self, LastResults};
use crate::github::{Batch, Replies, Ticket};
use crate::snapshot::{Job, RunKey, Snapshot};
use crate::verdict::{required_but_unreported, runs_to_compare};

pub(in crate::collect) struct UnprovenAsked {
    /// Of earlier runs, one of whose red jobs the head's run may have skipped.
    results: Vec<(RunKey, Ticket<LastResults>)>,
    /// Of required checks, in the runs that have more jobs than were named.
    tries: TriesAsked,
}

impl UnprovenAsked {
    pub fn new(remote: &Remote, batch: &mut Batch, snapshot: &Snapshot) -> Self {
        let mut results = Vec::new();
        for run in runs_to_compare(snapshot) {
            if !run.listed.last_red && !run.listed.everything {
                let section = checks::last_results(&run.key.0).valid_while(version_of([run]));
                results.push((run.key.clone(), batch.add(section)));
            }
        }
        let mut wanted = TriesWanted::default();
        for name in required_but_unreported(snapshot) {
            let runs = snapshot.subject.runs.iter();
            for run in runs.filter(|run| run.listed.has_more_finished) {
                wanted.add(run, name);
            }
        }
        let tries = wanted.ask(remote, batch);
        Self { results, tries }
    }

    pub fn add_to(self, snapshot: &mut Snapshot, replies: &mut Replies) {
        let gaps = self.tries.add_to(snapshot, replies);
        snapshot.subject.gaps.extend(gaps);
        for (key, ticket) in self.results {
            // Without an answer the verdict says that they were not seen.
            let (Ok(LastResults { red, passed }), Some(run)) =
                (replies.take(ticket), snapshot.run_mut(&key))
            else {
                continue;
            };
            run.listed.last_red = red.is_whole();
            run.passed = passed.nodes.into_iter().map(|job| job.name).collect();
            let red = red.nodes.into_iter();
            let jobs: Vec<Job> = red
                .map(|check| convert::job_of_latest_check(check, run))
                .collect();
            run.add_jobs(jobs);
        }
    }
}
