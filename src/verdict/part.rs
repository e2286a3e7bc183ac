//! All that is said of one commit's checks. A branch can have several, which add up.

use super::checks::Checks;
use super::proof::CiRan;
use super::{culprit, entry, gaps, scan, settings, status};
use crate::report::{CheckLink, CheckVerdict, Gap, Scan, Status};
use crate::snapshot::Snapshot;

/// Where a branch's commits differ, the first of these holds.
const WORST_FIRST: [Status; 6] = [
    Status::Blocking,
    Status::AwaitingApproval,
    Status::Pending,
    Status::Unverified,
    Status::NotBlocking,
    Status::Passing,
];

pub(super) struct Part {
    pub status: Status,
    pub entries: Vec<CheckVerdict>,
    pub recovered: Vec<CheckLink>,
    pub pending: Vec<CheckLink>,
    /// The checks that were expected and have not run.
    pub not_run: Vec<Gap>,
    pub gaps: Vec<Gap>,
    pub scan: Scan,
    pub notes: Vec<String>,
}

impl Part {
    /// Of the subject, and of a branch's older commits too.
    pub fn whole(snapshot: &Snapshot) -> Self {
        let mut whole = Self::of(snapshot);
        for older in &snapshot.older_commits {
            whole.add(Self::of(older));
        }
        whole.notes.extend(scan::older_commits(snapshot));
        whole.notes.extend(culprit::note(&whole.entries));
        whole
    }

    fn of(snapshot: &Snapshot) -> Self {
        let checks = Checks::of(snapshot);
        let entries = entry::entries(snapshot, &checks);
        let ci_ran = CiRan::prove(snapshot);
        let status = status::of(snapshot, &checks, &entries, ci_ran.as_ref().ok());
        // While checks are running, the others may yet come.
        let not_run = ci_ran.err().filter(|_| checks.pending.is_empty());
        let scan = scan::of(snapshot);
        let mut notes = scan::notes(snapshot, &entries, &scan);
        notes.extend(settings::notes(snapshot, &entries, &checks.pending));
        Self {
            status,
            entries,
            recovered: checks.recovered,
            pending: checks.pending,
            not_run: not_run.unwrap_or_default(),
            gaps: gaps::of(snapshot),
            scan,
            notes,
        }
    }

    fn add(&mut self, mut other: Self) {
        let mut statuses = WORST_FIRST.into_iter();
        let worst = statuses.find(|its| [self.status, other.status].contains(its));
        self.status = worst.unwrap_or(Status::NoChecks);
        self.entries.append(&mut other.entries);
        self.entries = entry::joined(std::mem::take(&mut self.entries));
        add_new(&mut self.recovered, other.recovered);
        add_new(&mut self.pending, other.pending);
        add_new(&mut self.not_run, other.not_run);
        add_new(&mut self.gaps, other.gaps);
        // The others would repeat these with other counts.
        if self.notes.is_empty() {
            self.notes = other.notes;
        }
        // Their histories overlap, so the counts are those of the one that looked at most.
        if other.scan.logs_read > self.scan.logs_read {
            self.scan = other.scan;
        }
    }
}

fn add_new<T: PartialEq>(known: &mut Vec<T>, mut others: Vec<T>) {
    others.retain(|other| !known.contains(other));
    known.append(&mut others);
}
