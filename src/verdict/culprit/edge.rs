//! One end of a breakage, found by walking away from a commit that has it.
//!
//! A breakage is taken to be unbroken: a job that fails between two commits that have the failure
//! fails in that way too. So few logs are read, however long it has lasted.

use super::standing::Standing;
use crate::snapshot::{BaseCommit, JobId, Outcome, RunKey, Sha};

/// Up to so many unread commits are read at once, and not by halves.
const FEW_COMMITS: usize = 3;
/// The runs whose jobs are listed at a time, and the fewest green ones among them.
const RUNS_AT_ONCE: usize = 100;
const GREEN_RUNS_AT_ONCE: usize = 2;
/// After so many commits without it, the job is taken not to have existed.
const MOST_UNTESTED: usize = 100;

pub(super) struct Edge<'a> {
    /// The furthest commit that is known to have the failure.
    pub red: &'a Sha,
    /// The nearest that is known not to.
    pub green: Option<&'a Sha>,
    /// The runs whose jobs are to be listed next.
    pub unlisted: Vec<RunKey>,
    /// The logs of each unread commit on the way, nearest first.
    unread: Vec<Vec<JobId>>,
    /// How many of those come before `red`.
    unread_inside: usize,
    /// The commits after `red` that say nothing.
    untested: usize,
    /// `green` is red in another way, so the unread commits may be too.
    ends_at_another_failure: bool,
}

impl<'a> Edge<'a> {
    pub fn at(red: &'a Sha) -> Self {
        Self {
            red,
            green: None,
            unlisted: Vec::new(),
            unread: Vec::new(),
            unread_inside: 0,
            untested: 0,
            ends_at_another_failure: false,
        }
    }

    /// `commits` lead away from `red`, each with its standing.
    pub fn walk<'c>(mut self, commits: impl Iterator<Item = (&'c BaseCommit<'a>, Standing)>) -> Self
    where
        'a: 'c,
    {
        let mut green_runs = 0;
        for (commit, standing) in commits {
            match standing {
                Standing::Green => {
                    self.green = Some(commit.sha);
                    self.ends_at_another_failure = !commit.lasting_failures().is_empty();
                }
                Standing::TurnedRed => {
                    self.reach(commit.sha);
                    self.green = Some(commit.sha);
                }
                Standing::Red => self.reach(commit.sha),
                Standing::Untested => self.untested += 1,
                Standing::Unread(logs) => self.unread.push(logs),
                Standing::Unlisted(runs) => {
                    self.unlisted.extend(runs);
                    let is_green = commit.runs.iter().all(|run| run.outcome == Outcome::Passed);
                    green_runs += usize::from(is_green);
                }
            }
            // The more green runs have skipped the job, the more are asked for at once.
            let has_enough_to_list = self.unlisted.len() >= RUNS_AT_ONCE
                || green_runs >= GREEN_RUNS_AT_ONCE.max(self.untested);
            if self.green.is_some() || has_enough_to_list || self.untested >= MOST_UNTESTED {
                break;
            }
        }
        self
    }

    fn reach(&mut self, red: &'a Sha) {
        self.red = red;
        self.unread_inside = self.unread.len();
        self.untested = 0;
    }

    /// The unread commits at which the edge may lie.
    fn open(&self) -> &[Vec<JobId>] {
        &self.unread[self.unread_inside..]
    }

    /// Whether more reading could move it.
    pub fn is_open(&self) -> bool {
        !self.unlisted.is_empty() || !self.open().is_empty()
    }

    /// Whether the breakage goes on past the last commit that there is.
    pub fn runs_out(&self) -> bool {
        self.green.is_none() && !self.is_open() && self.untested < MOST_UNTESTED
    }

    /// Most breakages go on as far as the job fails, so the far end is read first, and then halves.
    pub fn next_logs(&self) -> Vec<JobId> {
        let open = self.open();
        if !self.unlisted.is_empty() {
            Vec::new()
        } else if self.unread.len() <= FEW_COMMITS {
            self.unread.concat()
        } else if self.ends_at_another_failure {
            open.get(open.len() / 2).cloned().unwrap_or_default()
        } else {
            open.last().cloned().unwrap_or_default()
        }
    }
}
