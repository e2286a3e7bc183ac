//! `--wait`: polls with the first query alone, and reads more only when something new has failed.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use super::{CollectError, Collector, Request, collect};
use crate::github::GitHub;
use crate::report::Status;
use crate::snapshot::Snapshot;
use crate::text::count;
use crate::verdict::{judge, unfinished_checks};

const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// Just after a push, GitHub has not yet created its checks.
const GRACE_FOR_CHECKS_TO_APPEAR: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy)]
pub(crate) struct Wait {
    pub limit: Duration,
    /// Go on even though something blocks.
    pub for_all: bool,
}

/// The snapshot once the checks have finished, something blocks, or the time is up.
pub(crate) async fn watch(
    github: &GitHub,
    mut request: Request,
    wait: Wait,
    progress: &dyn Fn(&str),
) -> Result<Snapshot, CollectError> {
    let start = Instant::now();
    let time_left = || wait.limit.saturating_sub(start.elapsed());
    let is_going = |snapshot: &Snapshot| {
        let may_start = start.elapsed() < GRACE_FOR_CHECKS_TO_APPEAR
            && judge(snapshot).status == Status::NoChecks;
        !time_left().is_zero() && (unfinished_checks(snapshot) > 0 || may_start)
    };
    let mut pause = FIRST_PAUSE;
    loop {
        let snapshot = collect(github, &request, progress).await?;
        if !is_going(&snapshot) || (!wait.for_all && judge(&snapshot).status == Status::Blocking) {
            return Ok(snapshot);
        }
        let mut unfinished = unfinished_checks(&snapshot);
        loop {
            progress(&format!(
                "Waiting for {}",
                count(unfinished.max(1), "check")
            ));
            sleep(pause.min(time_left())).await;
            pause = LONGEST_PAUSE.min(pause * 3 / 2);
            github.renew_patience();
            request.now = Timestamp::now();
            match Collector::with_overview(github, &request).await {
                Ok(glance)
                    if !is_going(&glance.snapshot) || has_news(&snapshot, &glance.snapshot) =>
                {
                    break;
                }
                Ok(glance) => unfinished = unfinished_checks(&glance.snapshot),
                // One poll that fails is no reason to give up twenty minutes of waiting.
                Err(CollectError::GitHub { source, .. })
                    if source.is_transient() && !time_left().is_zero() => {}
                Err(error) => return Err(error),
            }
        }
    }
}

/// Whether there is a new head, or a run or a job has turned red. A job keeps its id when it finishes.
fn has_news(judged: &Snapshot, now: &Snapshot) -> bool {
    now.pull.head_sha != judged.pull.head_sha || !red_ids(now).is_subset(&red_ids(judged))
}

fn red_ids(snapshot: &Snapshot) -> BTreeSet<&str> {
    let runs = || snapshot.runs.iter().filter(|run| run.origin.is_judged());
    let jobs = runs()
        .flat_map(|run| &run.jobs)
        .filter(|job| job.outcome.is_red())
        .map(|job| job.node_id.as_str());
    runs()
        .filter(|run| run.outcome.is_red())
        .map(|run| run.key.as_str())
        .chain(jobs)
        .collect()
}
