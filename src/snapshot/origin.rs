//! Whose code a run tested. It follows from the run and the subject, and is never stored.

use super::{Branch, Job, LedgerRecords, Recorded, Run, Snapshot};
use crate::extract::{Fingerprint, TestFailure};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    Head,
    /// The head's last turn in the merge queue.
    Queue,
    /// An earlier head of the subject's branch.
    EarlierPush,
    Base,
    /// The default branch, where it is not the base.
    DefaultBranch,
    /// Somebody else's branch.
    Other,
}

impl Origin {
    /// Whether the run is one of the subject's checks.
    pub fn is_judged(self) -> bool {
        matches!(self, Self::Head | Self::Queue)
    }

    /// Whether the run tested the subject's change, now or earlier.
    pub fn is_own(self) -> bool {
        self.is_judged() || self == Self::EarlierPush
    }
}

impl Snapshot {
    pub fn origin_of(&self, run: &Run) -> Origin {
        let subject = &self.subject;
        let tested_branch = run.tested_branch();
        if run.head_sha == subject.head {
            Origin::Head
        } else if subject.queue_turn_at(&run.head_sha).is_some() {
            Origin::Queue
        } else if tested_branch == Some(&subject.base_branch) || self.is_of_an_ancestor(run) {
            Origin::Base
        } else if subject.commits.contains(&run.head_sha) || self.is_on_own_branch(run) {
            Origin::EarlierPush
        } else if tested_branch.is_some()
            && tested_branch == self.repository.default_branch.as_deref()
        {
            Origin::DefaultBranch
        } else {
            Origin::Other
        }
    }

    /// A force-push takes commits out of a pull request, and then only the branch shows whose
    /// they were. Before it was opened, the name may have been another change's.
    fn is_on_own_branch(&self, run: &Run) -> bool {
        let pull = self.subject.pull();
        run.branch.is_some()
            && run.branch == self.subject.branch
            && pull.is_some_and(|its| run.created_at >= its.opened_at)
    }

    /// The parent of a branch's first commit, or of a tag's, ran under another branch's name.
    fn is_of_an_ancestor(&self, run: &Run) -> bool {
        let mut ancestors = self.subject.lineages.values().flatten();
        self.subject.is_a_commit()
            && run.tested_branch().is_some()
            && ancestors.any(|sha| *sha == run.head_sha)
    }

    pub fn is_own(&self, run: &Run) -> bool {
        self.origin_of(run).is_own()
    }

    fn own_runs(&self) -> Vec<&Run> {
        let mut runs = self.runs();
        runs.retain(|run| self.is_own(run));
        runs
    }

    /// Keeps a ledger's records of the subject's failures that have been read.
    pub fn consult_ledger(&mut self, ledger: &LedgerRecords) {
        let jobs = self.own_runs().into_iter().flat_map(|run| &run.jobs);
        let relevant: LedgerRecords = jobs
            .filter_map(Job::findings)
            .flat_map(|findings| &findings.tests)
            .flat_map(|test| records_of(test, ledger))
            .map(|(fingerprint, records)| (fingerprint.clone(), records.clone()))
            .collect();
        self.history.ledger.extend(relevant);
        for older in &mut self.older_commits {
            older.consult_ledger(ledger);
        }
    }

    /// The ledger's records of a failure on other changes. The subject's own are no evidence.
    pub fn recorded_elsewhere(&self, test: &TestFailure) -> Vec<&Recorded> {
        let records = records_of(test, &self.history.ledger);
        if records.is_empty() {
            return Vec::new();
        }
        let own_runs = self.own_runs();
        let own_branch = self.subject.branch.as_ref().and_then(Branch::name_here);
        records
            .into_iter()
            .flat_map(|(_, records)| records)
            .filter(|record| !self.subject.commits.contains(&record.sha))
            .filter(|record| own_runs.iter().all(|run| run.head_sha != record.sha))
            .filter(|record| own_branch != Some(&record.branch))
            .collect()
    }
}

/// The ledger's entries for a failure: its own, and those that know less about it.
fn records_of<'a>(
    test: &TestFailure,
    ledger: &'a LedgerRecords,
) -> Vec<(&'a Fingerprint, &'a Vec<Recorded>)> {
    let Some(fingerprint) = &test.fingerprint else {
        return Vec::new();
    };
    let coarse = match &test.coarse_fingerprint {
        Some(coarse) => coarse.clone(),
        None => fingerprint.among_newer_records(),
    };
    let mut entries = Vec::from_iter(ledger.get_key_value(&coarse));
    // A log often names the test's folder where a report of the same run does not. Only two folders
    // that are both known tell failures apart.
    let anywhere = fingerprint.without_folder();
    for (key, records) in ledger.range(&anywhere..) {
        if key.without_folder() != anywhere {
            break;
        }
        if key == fingerprint || *key == anywhere || test.working_directory.is_none() {
            entries.push((key, records));
        }
    }
    entries
}
