//! Where else a failure was seen, and whether those places are independent of each other and of us.

use std::fmt;

use super::base::COMMITS_SEARCHED;
use super::{Evidence, Sighting};
use crate::snapshot::{BaseBranch, BaseCommit, Origin, OtherPull, Outcome, Run, Sha, Snapshot};
use crate::verdict::proof::SameFailure;

/// Code other than the subject's.
#[derive(Debug, Clone, Copy)]
pub(in crate::verdict) enum Place<'a> {
    /// A commit of the base or of the default branch.
    Commit(&'a Sha),
    Pull(&'a OtherPull),
}

impl<'a> Place<'a> {
    /// `None` for a run that is no evidence: the subject's own, a fork's unmerged one, one that
    /// is built on the subject's commits, or one of the pull request that became the subject.
    pub fn of(snapshot: &'a Snapshot, run: &'a Run) -> Option<Self> {
        match snapshot.origin_of(run) {
            Origin::Base | Origin::DefaultBranch => Some(Self::Commit(&run.head_sha)),
            Origin::Other => {
                let pull = snapshot.history.pull_of(run)?;
                let subject = &snapshot.subject;
                let is_unrelated = pull.commits.is_disjoint(&subject.commits)
                    && pull.merged_as.as_ref() != Some(&subject.head);
                is_unrelated.then_some(Self::Pull(pull))
            }
            Origin::Head | Origin::Queue | Origin::EarlierPush => None,
        }
    }

    /// Whether it has neither the subject's author nor a change of the failing code.
    fn is_uninvolved_in(self, evidence: &Evidence) -> bool {
        let Self::Pull(pull) = self else { return true };
        are_two_people(&pull.author, &evidence.failed_job.snapshot.subject.author)
            && pull.files.complete
            && !pull
                .files
                .paths
                .iter()
                .any(|file| evidence.site.names(file))
    }

    fn is_independent_of(self, other: Self) -> bool {
        match (self, other) {
            (Self::Commit(first), Self::Commit(second)) => first != second,
            (Self::Pull(first), Self::Pull(second)) => {
                are_two_people(&first.author, &second.author)
                    && first.commits.is_disjoint(&second.commits)
            }
            (Self::Commit(sha), Self::Pull(pull)) | (Self::Pull(pull), Self::Commit(sha)) => {
                pull.merged_as.as_ref() != Some(sha) && !pull.commits.contains(sha)
            }
        }
    }
}

/// An author who is not known may be anyone.
fn are_two_people(first: &Option<String>, second: &Option<String>) -> bool {
    first.is_some() && second.is_some() && first != second
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Commit(sha) => write!(formatter, "commit {sha:.7}"),
            Self::Pull(pull) => write!(formatter, "#{}", pull.number),
        }
    }
}

/// The earliest two of `seen` that are independent of each other and of the subject.
pub(in crate::verdict) fn independent_pair<'a>(
    evidence: &Evidence,
    mut seen: Vec<SameFailure<'a>>,
) -> Option<[SameFailure<'a>; 2]> {
    seen.retain(|seen| seen.place().is_uninvolved_in(evidence));
    for (position, first) in seen.iter().enumerate() {
        let mut later = seen.iter().skip(position + 1);
        if let Some(second) = later.find(|second| first.place().is_independent_of(second.place())) {
            return Some([*first, *second]);
        }
    }
    None
}

/// Whether a sighting is, or inherited, a breakage of the base: a failure that lasted there.
pub(in crate::verdict) fn is_part_of_a_breakage(
    base: &BaseBranch,
    evidence: &Evidence,
    seen: Sighting,
) -> bool {
    let commits = &base.commits;
    match evidence.failed_job.snapshot.origin_of(seen.run) {
        Origin::Base => base.position_of(&seen.run.head_sha).is_some_and(|at| {
            may_have_been_rerun(seen)
                || nearest_may_fail_too(commits.iter().take(at).rev(), evidence, seen)
                || nearest_may_fail_too(commits.iter().skip(at + 1), evidence, seen)
        }),
        // Only the base's commits are put in order, so another branch's breakage is not ruled out.
        Origin::DefaultBranch => true,
        _ => base
            .position_tested_in(seen.run, seen.job)
            .is_some_and(|at| {
                nearest_may_fail_too(commits.iter().take(at + 1).rev(), evidence, seen)
            }),
    }
}

fn may_have_been_rerun(Sighting { run, job, .. }: Sighting) -> bool {
    let is_unlisted = run.attempt() > 1 && !run.lists_all_tries_of(&job.name);
    is_unlisted || run.tries_of(&job.name).count() > 1
}

/// Looks through `commits` up to the first with a sure result. One on which the job was cancelled
/// or never reached does not end a breakage.
fn nearest_may_fail_too<'a>(
    commits: impl Iterator<Item = &'a BaseCommit<'a>>,
    evidence: &Evidence,
    seen: Sighting,
) -> bool {
    for commit in commits.take(COMMITS_SEARCHED) {
        if may_fail_too(commit, evidence, seen) {
            return true;
        }
        let has_a_green_run = commit.runs.iter().any(|run| run.outcome == Outcome::Passed);
        if has_a_green_run || commit.result_of(&seen.job.name).is_some() {
            return false;
        }
    }
    false
}

/// A failed log that was not read may hold the failure.
fn may_fail_too(commit: &BaseCommit, evidence: &Evidence, seen: Sighting) -> bool {
    if commit.runs.iter().any(|run| !run.lists_all_failures()) {
        return true;
    }
    let (sightings, fingerprint) = (
        evidence.failed_job.sightings,
        evidence.failure.fingerprint(),
    );
    commit
        .lasting_failures()
        .into_iter()
        .filter(|job| !job.is(seen.job))
        .any(|job| job.findings().is_none() || sightings.times_in(job, fingerprint) > 0)
}
