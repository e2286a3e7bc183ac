//! The runs that were listed as green, and whose jobs have not been read. They lower a rate of flips.
//! They are no passes: the test may have been skipped or muted in them.

use std::collections::HashMap;

use jiff::Timestamp;

use crate::ledger::record::SyncedRun;
use crate::snapshot::Outcome;

/// Of one workflow, oldest first.
#[derive(Default)]
pub(super) struct Unopened {
    pub green: Vec<Timestamp>,
    /// Also the red ones.
    on_default: Vec<Timestamp>,
}

impl Unopened {
    pub fn by_workflow(runs: &[SyncedRun], default_branch: Option<&str>) -> HashMap<String, Self> {
        let mut all: HashMap<String, Self> = HashMap::new();
        for run in runs.iter().filter(|run| run.is_unopened()) {
            let Some(listed) = &run.listed else { continue };
            let its = all.entry(listed.series()).or_default();
            if !run.may_be_red() && listed.outcome == Outcome::Passed {
                its.green.push(run.time);
            }
            if listed.event == "push" && Some(run.branch.as_str()) == default_branch {
                its.on_default.push(run.time);
            }
        }
        for its in all.values_mut() {
            its.green.sort();
            its.on_default.sort();
        }
        all
    }

    pub fn green_from(&self, time: Timestamp) -> &[Timestamp] {
        &self.green[self.green.partition_point(|its| *its < time)..]
    }

    /// Whether the default branch has a commit between two times whose result is not known.
    pub fn hides_a_commit(&self, after: Timestamp, before: Timestamp) -> bool {
        let first = self.on_default.partition_point(|its| *its <= after);
        self.on_default.get(first).is_some_and(|its| *its < before)
    }
}
