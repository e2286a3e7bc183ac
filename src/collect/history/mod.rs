//! Collects the history: as much of what else happened as could change a verdict.
//!
//! `listing` gets the window's runs of each failing pipeline, and `lineage` those of a base that is
//! older. `jobs` lists the jobs of the runs that matter. `logs` reads the logs that `selection`
//! picks, and `pulls` finds whose pull requests they are. Last, `culprits` searches for the start
//! of each breakage of the base, and `suspects` reads the commits there.

mod culprits;
mod jobs;
mod lineage;
mod listing;
mod logs;
mod pulls;
mod selection;
mod suspects;

use jiff::Timestamp;

use super::Scope;
use crate::snapshot::{History, Snapshot};

const SECONDS_A_DAY: u64 = 24 * 60 * 60;

/// What is remembered between waves, beside the snapshot.
pub(super) struct HistoryCollector {
    /// The start of the window.
    since: Timestamp,
    max_logs: usize,
    /// The window has ended, and its snapshot already says whose each run was then.
    is_past: bool,
    /// A listing held a run of a merge queue.
    pub saw_a_merge_queue: bool,
}

impl HistoryCollector {
    /// For the window that ends now.
    pub fn start(scope: &Scope, history: &mut History) -> Self {
        let days = scope
            .window
            .unsigned_abs()
            .as_secs()
            .div_ceil(SECONDS_A_DAY);
        history.window_days = u32::try_from(days).unwrap_or(u32::MAX);
        history.deep = scope.deep;
        Self {
            since: crate::time::ago(scope.window),
            max_logs: scope.max_logs,
            is_past: false,
            saw_a_merge_queue: false,
        }
    }

    /// For the window that ended at `moment`, whose runs are in `history`.
    pub fn until(moment: Timestamp, scope: &Scope, history: &mut History) -> Self {
        Self {
            since: moment.checked_sub(scope.window).unwrap_or(Timestamp::MIN),
            is_past: true,
            ..Self::start(scope, history)
        }
    }

    /// Whether the subject is a pull request that was opened inside the window.
    fn holds_the_whole_pull(&self, snapshot: &Snapshot) -> bool {
        let pull = snapshot.subject.pull();
        pull.is_some_and(|its| its.opened_at >= self.since)
    }
}
