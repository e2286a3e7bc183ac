//! The jobs that show whether CI ran, where the first query leaves that open. Mostly there are none.

use crate::collect::tries::TriesWanted;
use crate::collect::{Remote, convert, version_of};
use crate::github::Batch;
use crate::github::queries::checks::{self, Attempts};
use crate::snapshot::{Job, Snapshot};
use crate::verdict::{required_but_unreported, runs_to_compare};

/// Lists the red jobs of earlier runs, where the head's run may have skipped one of them, and
/// looks for each required check in the runs that have more jobs than were named.
pub(in crate::collect) async fn list_what_may_not_have_run(
    remote: &Remote<'_>,
    snapshot: &mut Snapshot,
) {
    let mut batch = Batch::default();
    let mut tickets = Vec::new();
    for run in runs_to_compare(snapshot) {
        if !run.listed.last_red && !run.listed.everything {
            let section = checks::red_runs_of_suite(&run.key.0, Attempts::Latest, None);
            tickets.push((
                run.key.clone(),
                batch.add(section.valid_while(version_of([run]))),
            ));
        }
    }
    let mut wanted = TriesWanted::default();
    for name in required_but_unreported(snapshot) {
        let runs = snapshot.subject.runs.iter();
        for run in runs.filter(|run| run.listed.has_more_finished) {
            wanted.add(run, name);
        }
    }
    let tries = wanted.ask(remote, &mut batch);
    let mut replies = remote.github.send(batch).await;
    let gaps = tries.add_to(snapshot, &mut replies);
    snapshot.subject.gaps.extend(gaps);
    for (key, ticket) in tickets {
        // Without an answer the verdict says that they were not seen.
        if let (Ok(page), Some(run)) = (replies.take(ticket), snapshot.run_mut(&key)) {
            run.listed.last_red = page.is_whole();
            let checks = page.nodes.into_iter();
            let jobs: Vec<Job> = checks
                .map(|check| convert::job_of_latest_check(check, run))
                .collect();
            run.add_jobs(jobs);
        }
    }
}
