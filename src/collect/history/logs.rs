//! The fourth wave: the logs that could still change a verdict. It repeats until all is settled.

use std::collections::BTreeSet;

use futures::join;

use super::pulls::PullsAsked;
use super::{HistoryCollector, selection};
use crate::collect::tries::TriesWanted;
use crate::collect::{Progress, Remote, announce};
use crate::github::Batch;
use crate::report::Gap;
use crate::snapshot::{Job, JobId, Log, Snapshot};
use crate::text::count;
use crate::verdict::{Need, needs};

/// The logs of other changes that are read at first, and each time after that.
const FIRST_LOGS: usize = 15;
const LATER_LOGS: usize = 64;
/// Past this size a log costs more than a round trip, so at first only a few are read for each
/// open check.
const LARGE_LOG_BYTES: usize = 1 << 20;
const LARGE_LOGS_A_CHECK: usize = 4;
const LARGE_LOGS_IN_A_SPOT_CHECK: usize = 12;

/// The logs to read next.
struct Wave {
    /// Of the base and of the subject. No cap applies to them.
    deciding: BTreeSet<JobId>,
    /// Of other changes, best first.
    history: Vec<JobId>,
}

impl HistoryCollector {
    /// Keeps a spot check's cost level, by giving up a log for each of the `other_requests`.
    pub fn read_fewer_logs(&mut self, remote: &Remote, other_requests: usize) {
        if remote.jobs.largest_log() > LARGE_LOG_BYTES {
            self.max_logs = self.max_logs.min(LARGE_LOGS_IN_A_SPOT_CHECK);
        }
        self.max_logs = self.max_logs.saturating_sub(other_requests);
    }

    pub async fn read_logs(
        &self,
        remote: &Remote<'_>,
        snapshot: &mut Snapshot,
        progress: Progress<'_>,
    ) {
        let mut history_read = 0;
        loop {
            let Wave {
                deciding: mut logs,
                mut history,
            } = self.next_wave(remote, snapshot, history_read);
            let affordable = remote.github.spare_requests().saturating_sub(logs.len());
            if history.len() > affordable {
                let why = "the token's API budget is nearly spent, and the rest is left for others";
                let unread = Gap::new("more logs of other changes", why);
                snapshot.history.gaps.push(unread);
                history.truncate(affordable);
            }
            history_read += history.len();
            logs.extend(history);
            if logs.is_empty() {
                return;
            }
            let wave = format!("Reading {} of earlier failures", count(logs.len(), "log"));
            announce(progress, &wave);
            read_wave(remote, snapshot, &logs, self.is_past).await;
        }
    }

    fn next_wave(&self, remote: &Remote, snapshot: &Snapshot, history_read: usize) -> Wave {
        let needs = needs(snapshot);
        let open_checks = needs.iter().filter(|need| need.wants_history()).count();
        let has_large_logs = remote.jobs.largest_log() > LARGE_LOG_BYTES;
        let size = match history_read {
            0 if has_large_logs => FIRST_LOGS.min(open_checks * LARGE_LOGS_A_CHECK),
            ..FIRST_LOGS => FIRST_LOGS - history_read,
            _ => LATER_LOGS,
        };
        let size = size.min(self.max_logs.saturating_sub(history_read));
        let deciding = unread_deciding_logs(snapshot, &needs);
        let mut history = selection::best_logs(snapshot, &needs, size + deciding.len());
        history.retain(|job| !deciding.contains(job));
        history.truncate(size);
        Wave { deciding, history }
    }
}

fn unread_deciding_logs(snapshot: &Snapshot, needs: &[Need]) -> BTreeSet<JobId> {
    let wanted: BTreeSet<&JobId> = needs.iter().flat_map(|need| &need.deciding_logs).collect();
    snapshot
        .jobs()
        .filter(|(_, job)| job.log == Log::NotFetched)
        .filter_map(|(_, job)| job.id)
        .filter(|id| wanted.contains(id))
        .collect()
}

/// Reads the logs, and beside them whether their jobs passed later and whose they are.
async fn read_wave(
    remote: &Remote<'_>,
    snapshot: &mut Snapshot,
    logs: &BTreeSet<JobId>,
    knows_whose: bool,
) {
    let (mut jobs, mut runs): (Vec<&Job>, Vec<_>) = (Vec::new(), Vec::new());
    let mut reruns = TriesWanted::default();
    for (run, job) in snapshot.jobs() {
        if job.id.is_some_and(|id| logs.contains(&id)) {
            jobs.push(job);
            runs.push(run);
            // Only its log says whether the green try tested the same base.
            jobs.extend(run.green_try_of(job).filter(|green| {
                let lacks_a_base = green.log == Log::NotFetched && green.base_outside().is_none();
                lacks_a_base && green.was_merged_apart_from(job)
            }));
            if run.attempt() > 1 {
                reruns.add(run, &job.name);
            }
        }
    }
    // A cancelled job's log may turn out to hold a failure, which is then compared with the base.
    for need in needs(snapshot) {
        if need.job.id.is_some_and(|id| logs.contains(&id)) {
            for run in need.base_runs.iter().filter_map(|key| snapshot.run(key)) {
                reruns.add(run, &need.job.name);
            }
        }
    }
    if knows_whose {
        runs.clear();
    }
    let mut batch = Batch::default();
    let tries = reruns.ask(remote, &mut batch);
    let pulls = PullsAsked::new(remote, &mut batch, snapshot, &runs);
    let (mut replies, fetched) = join!(remote.github.send(batch), remote.jobs.fetch_logs(&jobs));

    let read = fetched.add_to(snapshot);
    let gaps = tries.add_to(snapshot, &mut replies);
    snapshot.history.gaps.extend(gaps);
    pulls.add_to(snapshot, &mut replies);
    snapshot.sort();
    remote.jobs.add_test_reports(snapshot, &read).await;
}
