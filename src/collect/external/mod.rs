//! Checks of other CI systems, as runs of pipelines. The verdict then treats them as any other.
//!
//! `follow` reads the subject's failing checks at their providers. `commits` lists what GitHub
//! holds of the same checks on other commits, `history` chooses which of those a verdict needs, and
//! `past` which a backtest does. `runs` makes runs of them all.

mod commits;
mod follow;
mod history;
mod past;
mod runs;

use super::{Remote, Scope};
use crate::snapshot::Snapshot;
pub(super) use past::SystemsInUse;
pub(super) use runs::add_starts;

/// Asks nothing unless a failing check has a provider's address.
pub(super) async fn add_runs(remote: &Remote<'_>, snapshot: &mut Snapshot, scope: &Scope) {
    let apps = follow::failing_checks(remote, snapshot).await;
    if snapshot.subject.runs.iter().any(|run| run.is_external()) {
        history::add(remote, snapshot, scope, apps).await;
        snapshot.sort();
    }
}
