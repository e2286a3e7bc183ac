//! The third wave: which jobs failed in other runs, and where the failing jobs passed.

use std::collections::BTreeSet;

use super::HistoryCollector;
use crate::collect::tries::{self, JobsOfRuns, RUNS_A_SECTION, TriesWanted, suite_ids};
use crate::collect::{Remote, gap, version_of};
use crate::github::queries::checks::{self, SuitePulls};
use crate::github::{Batch, Ticket};
use crate::report::Gap;
use crate::snapshot::{Origin, Outcome, Run, RunKey, Snapshot};
use crate::verdict::{Need, needs};

/// Failed jobs listed for a run whose failures could block, and for any other.
const FAILURES_THAT_BLOCK: usize = 100;
const FAILURES_ELSEWHERE: usize = 30;
/// The newest runs in which a job's pass is looked for: of any result, and green.
const NEWEST_RUNS: usize = 5;
const NEWEST_GREEN_RUNS: usize = 2;
/// Without the Checks API each run costs a request.
const MAX_RUNS_BY_REST: usize = 40;

/// The jobs that are to be listed.
#[derive(Default)]
struct Wanted<'a> {
    /// Runs of the subject and of the base, whose failures could block.
    could_block: Vec<&'a Run>,
    /// Other runs, whose failures could only clear.
    could_clear: Vec<&'a Run>,
    tries: TriesWanted<'a>,
}

impl HistoryCollector {
    pub async fn list_jobs(&self, remote: &Remote<'_>, snapshot: &mut Snapshot) {
        self.add_lineages(remote, snapshot).await;
        if remote.has_checks_api {
            list_by_checks_api(remote, snapshot).await;
        } else {
            list_by_actions_api(remote, snapshot).await;
        }
        snapshot.sort();
    }
}

impl<'a> Wanted<'a> {
    fn of(snapshot: &'a Snapshot) -> Self {
        let needs = needs(snapshot);
        let mut wanted = Self::default();
        for need in &needs {
            let base_runs = need.base_runs.iter().filter_map(|key| snapshot.run(key));
            for run in base_runs.chain(newest_runs(snapshot, need)) {
                wanted.tries.add(run, &need.job.name);
            }
        }
        for run in snapshot.runs() {
            if !run.lists_all_failures() && !run.is_external() {
                wanted.add_if_needed(run, snapshot.origin_of(run), &needs);
            }
        }
        wanted
    }

    fn add_if_needed(&mut self, run: &'a Run, origin: Origin, needs: &[Need]) {
        let mut of_its_pipeline = needs
            .iter()
            .filter(|need| need.run.pipeline_id() == run.pipeline_id());
        if origin.is_own() || origin == Origin::Base {
            if of_its_pipeline.next().is_some() {
                self.could_block.push(run);
            }
        } else if (run.outcome == Outcome::Failed || run.attempt() > 1)
            && of_its_pipeline.any(Need::wants_history)
        {
            self.could_clear.push(run);
        }
    }
}

/// Where a pass of the job would show that it has not been failing ever since.
fn newest_runs<'a>(snapshot: &'a Snapshot, need: &Need) -> Vec<&'a Run> {
    let (Some(pipeline), true) = (need.run.pipeline_id(), need.wants_history()) else {
        return Vec::new();
    };
    let mut runs = snapshot.runs_of(pipeline);
    runs.retain(|run| !snapshot.is_own(run) && !run.is_from_a_fork() && run.outcome.is_a_result());
    let newest = runs.iter().copied().rev();
    let green = newest.clone().filter(|run| run.outcome == Outcome::Passed);
    let newest = newest.take(NEWEST_RUNS);
    newest.chain(green.take(NEWEST_GREEN_RUNS)).collect()
}

async fn list_by_checks_api(remote: &Remote<'_>, snapshot: &mut Snapshot) {
    let wanted = Wanted::of(snapshot);
    let mut batch = Batch::default();
    let tries = wanted.tries.ask(remote, &mut batch);
    let blocking = ask_for_failures(&mut batch, &wanted.could_block, FAILURES_THAT_BLOCK);
    let elsewhere = ask_for_failures(&mut batch, &wanted.could_clear, FAILURES_ELSEWHERE);
    let mut of_forks = wanted.could_clear;
    of_forks.retain(|run| run.is_from_a_fork());
    let mut merged = Vec::new();
    for runs in of_forks.chunks(RUNS_A_SECTION) {
        let section = checks::merged_heads(&suite_ids(runs));
        merged.push(batch.add(section.valid_while(remote.pulls_version.clone())));
    }
    let mut replies = remote.github.send(batch).await;

    let gaps = tries.add_to(snapshot, &mut replies);
    snapshot.history.gaps.extend(gaps);
    for ticket in blocking.into_iter().chain(elsewhere) {
        match replies.take(ticket) {
            Ok(answer) => tries::add_jobs(snapshot, answer, |listed| listed.failures = true),
            Err(error) => {
                let unread = gap("the failed jobs of some other runs", &error, "checks: read");
                snapshot.history.gaps.push(unread);
            }
        }
    }
    for ticket in merged {
        // Without an answer a fork's run is no evidence, which can only clear less.
        for suite in replies
            .take(ticket)
            .unwrap_or_default()
            .into_iter()
            .flatten()
        {
            note_if_merged(snapshot, suite);
        }
    }
}

fn ask_for_failures(batch: &mut Batch, runs: &[&Run], limit: usize) -> Vec<Ticket<JobsOfRuns>> {
    let mut tickets = Vec::new();
    for runs in runs.chunks(RUNS_A_SECTION) {
        let section = checks::failures(&suite_ids(runs), limit);
        tickets.push(batch.add(section.valid_while(version_of(runs.iter().copied()))));
    }
    tickets
}

fn note_if_merged(snapshot: &mut Snapshot, suite: SuitePulls) {
    let key = RunKey(suite.id);
    let Some(run) = snapshot.run(&key) else {
        return;
    };
    let mut pulls = suite.commit.associated_pull_requests.nodes.iter();
    if pulls.any(|pull| pull.merged && pull.head_ref_oid == run.head_sha.0) {
        snapshot.history.merged_fork_runs.insert(key);
    }
}

async fn list_by_actions_api(remote: &Remote<'_>, snapshot: &mut Snapshot) {
    let affordable = MAX_RUNS_BY_REST.min(remote.github.spare_requests());
    let (keys, is_all) = most_wanted_runs(snapshot, affordable);
    if !is_all {
        let why = "without the Checks API each run costs a request";
        let unread = Gap::new("the jobs of older runs", why);
        snapshot.history.gaps.push(unread);
    }
    if let Err(error) = tries::list_by_rest(remote, snapshot, &keys).await {
        let unread = gap("the jobs of some other runs", &error, "actions: read");
        snapshot.history.gaps.push(unread);
    }
}

/// At most `limit` runs, those that could block first, and whether that is all that are wanted.
fn most_wanted_runs(snapshot: &Snapshot, limit: usize) -> (BTreeSet<RunKey>, bool) {
    let wanted = Wanted::of(snapshot);
    let newest_elsewhere = wanted.could_clear.iter().copied().rev();
    let blocking = wanted.could_block.iter().copied();
    let mut keys = BTreeSet::new();
    for run in blocking.chain(wanted.tries.runs()).chain(newest_elsewhere) {
        if keys.len() == limit && !keys.contains(&run.key) {
            return (keys, false);
        }
        keys.insert(run.key.clone());
    }
    (keys, true)
}
