//! A branch is not mended by a run that fails sooner. If a download breaks or a flake stops the run,
//! the test that failed on the commit before has still not passed.

use crate::report::Gap;
use crate::snapshot::{Job, Outcome, Run, Snapshot};
use crate::verdict::checks::failing_jobs;
use crate::verdict::failure::Failure;
use crate::verdict::followers::is_follower;

pub(super) fn hidden_failures(snapshot: &Snapshot) -> Vec<Gap> {
    if !snapshot.subject.is_a_branch() {
        return Vec::new();
    }
    let mut failing = failing_jobs(snapshot);
    failing.retain(|(run, job)| !is_follower(snapshot, run, job));
    let gaps = failing
        .into_iter()
        .filter_map(|(run, job)| hidden_by(snapshot, run, job));
    gaps.collect()
}

fn hidden_by(snapshot: &Snapshot, run: &Run, job: &Job) -> Option<Gap> {
    let branch = snapshot.base_branch(run.pipeline_id()?);
    let before = &branch.commits[..branch.position_of_the_subject()?];
    for commit in before.iter().rev() {
        let mut runs = commit.runs.iter();
        match commit.result_of(&job.name) {
            None if runs.any(|its| {
                its.outcome == Outcome::Passed && !its.lists_all_tries_of(&job.name)
            }) =>
            {
                return None;
            }
            None => {}
            Some(earlier) if earlier.has_passed() || goes_as_far_as(job, earlier) => return None,
            Some(earlier) if Failure::is_all_infrastructure(earlier) => {}
            Some(_) => {
                let why = format!(
                    "it failed at {:.7}, and this run may have stopped before that point",
                    commit.sha
                );
                return Some(Gap::new(format!("a whole run of {}", job.name), why));
            }
        }
    }
    None
}

/// Whether `job` would have shown the failures of the `earlier` one.
fn goes_as_far_as(job: &Job, earlier: &Job) -> bool {
    let (Some(ours), Some(theirs)) = (job.findings(), earlier.findings()) else {
        return false;
    };
    let own = Failure::in_log(job);
    let has_it = |failure: &Failure| {
        own.iter()
            .any(|its| its.fingerprint() == failure.fingerprint())
    };
    let ran_as_many = ours.tests_run.is_some() && ours.tests_run >= theirs.tests_run;
    // The same trouble again says nothing of what lies behind it.
    let is_the_same =
        !Failure::is_all_infrastructure(earlier) && Failure::in_log(earlier).iter().all(has_it);
    is_the_same || (ran_as_many && !theirs.tests.is_empty())
}
