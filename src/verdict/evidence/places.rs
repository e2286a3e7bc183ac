//! Where else a failure was seen, and whether those places are independent of each other and of us.

use std::fmt;

use super::base::REACH;
use super::{Index, Sighting};
use crate::snapshot::{BaseCommit, BaseHistory, Origin, OtherPull, Outcome, Run, Snapshot};
use crate::verdict::failure::Failure;

#[derive(Debug, Clone, Copy)]
pub(in crate::verdict) enum Place<'a> {
    /// A commit of the base or of the default branch.
    Commit(&'a str),
    Pull(&'a OtherPull),
}

impl<'a> Place<'a> {
    /// `None` for a run that is no evidence for us: our own, a fork's unmerged one, or one built on our commits.
    pub fn of(snapshot: &'a Snapshot, run: &'a Run) -> Option<Self> {
        match run.origin {
            Origin::Base | Origin::DefaultBranch => Some(Self::Commit(&run.head_sha)),
            Origin::Other { .. } => snapshot
                .pull_of(run)
                .filter(|pull| pull.commits.is_disjoint(&snapshot.pull.commits))
                .map(Self::Pull),
            Origin::Head | Origin::Queue { .. } | Origin::EarlierPush => None,
        }
    }

    /// Whether it could fail in this way for no reason that it shares with us or brings itself.
    fn is_a_bystander(self, snapshot: &Snapshot, failure: &Failure) -> bool {
        let Self::Pull(pull) = self else { return true };
        pull.author != snapshot.pull.author
            && pull.files.complete
            && failure.files().all(|file| pull.files.find(file).is_none())
    }

    fn is_independent_of(self, other: Self) -> bool {
        match (self, other) {
            (Self::Commit(first), Self::Commit(second)) => first != second,
            (Self::Pull(first), Self::Pull(second)) => {
                first.author != second.author && first.commits.is_disjoint(&second.commits)
            }
            (Self::Commit(sha), Self::Pull(pull)) | (Self::Pull(pull), Self::Commit(sha)) => {
                pull.merged_as.as_deref() != Some(sha) && !pull.commits.contains(sha)
            }
        }
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Commit(sha) => write!(formatter, "commit {sha:.7}"),
            Self::Pull(pull) => write!(formatter, "#{}", pull.number),
        }
    }
}

/// The earliest two of `seen` that are independent of each other and of the pull request.
pub(in crate::verdict) fn independent_pair<'a>(
    snapshot: &Snapshot,
    failure: &Failure,
    seen: impl Iterator<Item = (Place<'a>, Sighting<'a>)>,
) -> Option<[(Place<'a>, Sighting<'a>); 2]> {
    let bystanders: Vec<_> = seen
        .filter(|(place, _)| place.is_a_bystander(snapshot, failure))
        .collect();
    bystanders.iter().enumerate().find_map(|(position, first)| {
        let second = bystanders[position + 1..]
            .iter()
            .find(|second| first.0.is_independent_of(second.0))?;
        Some([*first, *second])
    })
}

/// Whether a sighting is, or inherited, a breakage of the base. A failed log that was not read may show one.
pub(in crate::verdict) fn is_part_of_a_breakage(
    history: &BaseHistory,
    index: &Index,
    failure: &Failure,
    seen: Sighting,
) -> bool {
    let may_show_it = |commit: &BaseCommit| {
        let mut others = commit
            .standing_failures()
            .map(|(_, job)| job)
            .filter(|job| !std::ptr::eq(*job, seen.job));
        commit.runs.iter().any(|run| !run.failures_listed)
            || others.any(|job| {
                job.findings().is_none() || index.times_in(job, failure.fingerprint()) > 0
            })
    };
    let (commits, name) = (&history.commits, seen.job.name.as_str());
    let shows_before =
        |end: usize| up_to_a_sure_result(commits.iter().take(end).rev(), name).any(may_show_it);
    match seen.run.origin {
        Origin::Base => history
            .position_of(&seen.run.head_sha)
            .is_some_and(|position| {
                let is_unlisted = seen.run.attempt() > 1 && !seen.run.names_listed.contains(name);
                let was_tried_again = is_unlisted || seen.run.tries_of(name).count() > 1;
                was_tried_again
                    || shows_before(position)
                    || up_to_a_sure_result(commits.iter().skip(position + 1), name).any(may_show_it)
            }),
        // Only the base's commits are put in order, so a breakage of another branch cannot be ruled out.
        Origin::DefaultBranch => true,
        _ => history
            .position_tested_by(seen.run)
            .is_some_and(|position| shows_before(position + 1)),
    }
}

/// A commit on which the job was cancelled or never reached does not end a breakage, so the next one is looked at too.
fn up_to_a_sure_result<'a, 'c>(
    commits: impl Iterator<Item = &'c BaseCommit<'a>>,
    name: &str,
) -> impl Iterator<Item = &'c BaseCommit<'a>>
where
    'a: 'c,
{
    let has_result = move |commit: &BaseCommit| {
        commit.result_of(name).is_some()
            || commit.runs.iter().any(|run| run.outcome == Outcome::Passed)
    };
    commits.take(REACH).scan(false, move |has_ended, commit| {
        (!std::mem::replace(has_ended, has_result(commit))).then_some(commit)
    })
}
