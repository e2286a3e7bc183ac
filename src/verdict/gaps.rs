//! What was not seen.

use std::collections::BTreeMap;

use super::ending::Ending;
use crate::report::Gap;
use crate::snapshot::{Log, Origin, Snapshot};
use crate::text::count;

/// The collector's own gaps, each unread log that could have blocked, and a count of the other unread logs.
pub(super) fn of(snapshot: &Snapshot) -> Vec<Gap> {
    let mut gaps = Vec::new();
    let mut elsewhere: BTreeMap<&str, usize> = BTreeMap::new();
    for (run, job) in snapshot
        .runs
        .iter()
        .flat_map(|run| run.jobs.iter().map(move |job| (run, job)))
    {
        let why = match &job.log {
            Log::Unreadable(why) => why,
            Log::Missing if Ending::of(job) != Ending::RunnerLost => "GitHub has none",
            Log::Missing | Log::NotFetched | Log::Read(_) => continue,
        };
        let place = match &run.origin {
            Origin::Head | Origin::Queue { .. } => String::new(),
            Origin::EarlierPush => " on an earlier push".to_owned(),
            Origin::Base => format!(" on {}", snapshot.pull.base_branch),
            Origin::DefaultBranch | Origin::Other { .. } => {
                *elsewhere.entry(why).or_default() += 1;
                continue;
            }
        };
        gaps.push((
            !run.origin.is_judged(),
            Gap::new(format!("log of {}{place}", job.name), why),
        ));
    }
    gaps.sort();
    gaps.dedup();
    let of_history = elsewhere
        .into_iter()
        .map(|(why, logs)| Gap::new(format!("{} of other changes", count(logs, "log")), why));
    snapshot
        .gaps
        .iter()
        .cloned()
        .chain(gaps.into_iter().map(|(_, gap)| gap))
        .chain(of_history)
        .collect()
}
