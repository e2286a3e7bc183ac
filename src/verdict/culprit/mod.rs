//! Since when a branch has failed in one way, and whose commit it may have been. No verdict rests
//! on it.
//!
//! `standing` says what one commit shows, and `edge` walks to either end of the breakage. `wanted`
//! tells the collector what would narrow it down.

mod edge;
mod standing;
mod wanted;

use super::evidence::Evidence;
use super::ruling::Ruling;
use crate::report::{BrokenSince, Cause, CheckVerdict, Suspect};
use crate::snapshot::{History, KnownCommit, Sha};
use crate::text::shorten;
use edge::Edge;
use standing::{Standing, shows};
pub(crate) use wanted::{CulpritWanted, culprits_wanted};

const MAX_SUSPECTS: usize = 10;
/// A saved snapshot's parents may go round in a circle.
const MAX_COMMITS_WALKED: usize = 1_000;
const MAX_NAME_BYTES: usize = 120;

struct Breakage<'a> {
    /// The job that has it on the branch.
    job: &'a str,
    /// When the commit that the search starts from first ran.
    seen_at: jiff::Timestamp,
    start: Edge<'a>,
    end: Edge<'a>,
}

impl<'a> Breakage<'a> {
    /// `None` where the failure is not the branch's.
    fn of(evidence: &Evidence<'a>, ruling: &Ruling) -> Option<Self> {
        let (failed_job, failure) = (evidence.failed_job, &evidence.failure);
        let snapshot = failed_job.snapshot;
        let applies = snapshot.subject.is_a_commit() || ruling.cause == Cause::BaseBranch;
        if !applies || !ruling.classification.blocks_merge() {
            return None;
        }
        let branch = snapshot.whole_base_branch(failed_job.run.pipeline_id()?);
        let (at, job) = match branch.position_of_the_subject() {
            Some(own) => (own, failed_job.job),
            None => {
                let tested = branch.position_tested_in(failed_job.run, failed_job.job)?;
                (0..=tested).rev().find_map(|at| {
                    let mut failed = branch.commits[at].lasting_failures();
                    failed.retain(|job| shows(job, failure));
                    let job = failed
                        .iter()
                        .min_by_key(|job| job.name != failed_job.job.name)?;
                    Some((at, *job))
                })?
            }
        };
        let (before, from_red) = branch.commits.split_at(at);
        let (red, after) = from_red.split_first()?;
        let mut runs = red.runs.iter();
        let event = runs
            .find(|run| run.jobs.iter().any(|its| its.is(job)))?
            .event()?;
        let standing = |commit| Standing::of(commit, &job.name, event, failure);
        let (mut start, mut after) = (Edge::at(red.sha), Vec::from_iter(after));
        if standing(red) == Standing::TurnedRed {
            start.green = Some(red.sha);
            // Other events passed before it too, so their passes show no fix.
            after.retain(|commit| !commit.only_for(event).runs.is_empty());
        } else {
            start = start.walk(before.iter().rev().map(|its| (its, standing(its))));
        }
        // After the start, one that passed before it failed is only still red.
        let after = after.into_iter().map(|its| match standing(its) {
            Standing::TurnedRed => (its, Standing::Red),
            other => (its, other),
        });
        Some(Self {
            job: &job.name,
            seen_at: red.runs.first()?.created_at,
            start,
            end: Edge::at(red.sha).walk(after),
        })
    }

    /// The commits after the last green one, newest first, and whether that is all of them.
    fn suspects(&self, history: &'a History) -> (Vec<(&'a Sha, &'a KnownCommit)>, bool) {
        let (mut commits, mut next) = (Vec::new(), Some(self.start.red));
        while self.start.green.is_some()
            && next != self.start.green
            && commits.len() < MAX_COMMITS_WALKED
            && let Some((sha, commit)) = next.and_then(|sha| history.commits.get_key_value(sha))
        {
            commits.push((sha, commit));
            next = commit.parent.as_ref();
        }
        (commits, next.is_some() && next == self.start.green)
    }
}

pub(super) fn broken_since(evidence: &Evidence, ruling: &Ruling) -> Option<BrokenSince> {
    let breakage = Breakage::of(evidence, ruling)?;
    let history = &evidence.failed_job.snapshot.history;
    let (mut commits, is_all) = breakage.suspects(history);
    let changers = evidence.site.files.iter();
    let changers: Vec<_> = changers
        .filter_map(|file| history.changers.get(file))
        .collect();
    commits.sort_by_key(|(sha, _)| !changers.iter().any(|its| its.contains(sha)));
    let suspects = commits.iter().take(MAX_SUSPECTS);
    Some(BrokenSince {
        last_green_sha: breakage.start.green.map(Sha::to_string),
        first_red_sha: breakage.start.red.to_string(),
        complete: is_all && commits.len() <= MAX_SUSPECTS,
        suspects: suspects.map(|(sha, commit)| suspect(sha, commit)).collect(),
        fixed_by_sha: breakage.end.green.map(Sha::to_string),
    })
}

fn suspect(sha: &Sha, commit: &KnownCommit) -> Suspect {
    Suspect {
        sha: sha.to_string(),
        title: commit.title.clone(),
        author: commit.author.clone(),
        pr_number: commit.pull.map(|number| number.0),
    }
}

/// Says so if the start of a breakage was not reached.
pub(super) fn note(entries: &[CheckVerdict]) -> Option<String> {
    let roots = entries.iter().filter(|its| its.cause != Cause::AnotherJob);
    let (entry, since) = roots
        .filter_map(|entry| Some((entry, entry.broken_since.as_ref()?)))
        .find(|(_, since)| since.last_green_sha.is_none())?;
    Some(format!(
        "The start of the breakage of {} was not reached: no pass was seen before {:.7}.",
        shorten(&entry.check_name, MAX_NAME_BYTES),
        since.first_red_sha
    ))
}
