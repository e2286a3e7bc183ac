//! Workflow runs and their jobs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Call, Response};
use crate::support::world::{CheckRun, Run, Suite, World};

/// With any of these, GitHub lists only the newest runs, though it counts them all.
const FILTERS: [&str; 5] = ["branch", "created", "event", "head_sha", "status"];
const MAX_FILTERED: usize = 1000;

pub(super) fn list(call: &mut Call) -> Option<Response> {
    let world = &*call.world;
    let is_imposed = |run: &Run| world.imposed_workflows.contains(&run.workflow.as_str());
    if world
        .runs()
        .any(|(_, run)| Some(run.workflow_id) == call.id() && is_imposed(run))
    {
        return None;
    }
    let filters = FILTERS.map(|name| call.request.parameter(name));
    let [branch, created, event, head_sha, status] = filters.each_ref().map(Option::as_deref);
    let Some(created) = created.map_or(Some(Timestamp::MIN..=Timestamp::MAX), time_range) else {
        return Some(Response::error(
            422,
            "`created` takes >=TIME or TIME..TIME here",
        ));
    };
    let is_wanted = |(suite, run): &(&Suite, &Run)| {
        call.id().is_none_or(|workflow| workflow == run.workflow_id)
            && branch.is_none_or(|branch| suite.branch(world).as_deref() == Some(branch))
            && created.contains(&suite.created_at())
            && event.is_none_or(|event| event == run.event)
            && head_sha.is_none_or(|sha| sha == suite.sha)
            && status
                .is_none_or(|status| status == suite.status() || Some(status) == suite.conclusion())
    };
    let mut runs: Vec<_> = world.runs().filter(is_wanted).collect();
    runs.sort_by_key(|(suite, run)| Reverse((suite.created_at(), run.id)));
    let total_count = runs.len();
    if filters.iter().any(Option::is_some) {
        runs.truncate(MAX_FILTERED);
    }
    let wrap = |runs| json!({ "total_count": total_count, "workflow_runs": runs });
    Some(call.page(&runs, |(suite, run)| show_run(world, suite, run), wrap))
}

fn time_range(text: &str) -> Option<std::ops::RangeInclusive<Timestamp>> {
    match text.split_once("..") {
        Some((from, to)) => Some(from.parse().ok()?..=to.parse().ok()?),
        None => Some(text.strip_prefix(">=")?.parse().ok()?..=Timestamp::MAX),
    }
}

pub(super) fn get(call: &mut Call) -> Option<Response> {
    let (suite, run) = call
        .world
        .runs()
        .find(|(_, run)| Some(run.id) == call.id())?;
    Some(Response::json(200, &show_run(call.world, suite, run)))
}

pub(super) fn workflows(call: &mut Call) -> Option<Response> {
    let world = &*call.world;
    let by_id: BTreeMap<u64, &str> = world
        .runs()
        .map(|(_, run)| (run.workflow_id, run.workflow.as_str()))
        .collect();
    let mut all: Vec<_> = by_id.into_iter().collect();
    all.retain(|(_, name)| !world.imposed_workflows.contains(name));
    let show = |(id, name): &(u64, &str)| {
        let is_disabled = world.disabled_workflows.contains(name);
        json!({ "id": id, "state": if is_disabled { "disabled_manually" } else { "active" } })
    };
    let wrap = |shown| json!({ "total_count": all.len(), "workflows": shown });
    Some(call.page(&all, show, wrap))
}

pub(super) fn job(call: &mut Call) -> Option<Response> {
    let world = &*call.world;
    world.runs().find_map(|(suite, run)| {
        let check = suite
            .check_runs
            .iter()
            .find(|check| Some(check.id) == call.id())?;
        Some(Response::json(200, &show_job(world, suite, run, check)))
    })
}

pub(super) fn attempt(call: &mut Call) -> Option<Response> {
    let (suite, run) = call
        .world
        .runs()
        .find(|(_, run)| Some(run.id) == call.id())?;
    let number: usize = call.captures[1].parse().ok()?;
    let started_at = suite.attempts.get(number.checked_sub(1)?)?;
    let mut shown = show_run(call.world, suite, run);
    if number < suite.attempts.len() {
        shown["status"] = json!("completed");
        shown["conclusion"] = json!(suite.conclusion_of(number));
        shown["run_attempt"] = json!(number);
        shown["run_started_at"] = json!(started_at);
    }
    Some(Response::json(200, &shown))
}

pub(super) fn jobs(call: &mut Call) -> Option<Response> {
    let (suite, run) = call
        .world
        .runs()
        .find(|(_, run)| Some(run.id) == call.id())?;
    let wants_all = call.request.parameter("filter").as_deref() == Some("all");
    let mut jobs: Vec<&CheckRun> = if wants_all {
        suite.check_runs.iter().collect()
    } else {
        suite.latest().collect()
    };
    jobs.retain(|check| !check.job.is_a_report);
    let wrap = |shown| json!({ "total_count": jobs.len(), "jobs": shown });
    Some(call.page(&jobs, |check| show_job(call.world, suite, run, check), wrap))
}

fn show_run(world: &World, suite: &Suite, run: &Run) -> Value {
    let pull = suite.pull(world);
    // GitHub names only pull requests that are open now, and never a fork's.
    let named = pull
        .filter(|pull| pull.closed_at.is_none() && !pull.is_fork)
        .map(|pull| json!({ "number": pull.number }));
    let mut shown = json!({
        "id": run.id,
        "name": run.workflow,
        "workflow_id": run.workflow_id,
        "check_suite_id": suite.id,
        "event": run.event,
        "status": suite.status(),
        "conclusion": suite.conclusion(),
        "run_attempt": suite.attempts.len(),
        "head_sha": suite.sha,
        "head_branch": suite.branch(world),
        "head_repository": { "full_name": pull.map_or_else(|| world.name.clone(), |pull| pull.head_repository(world)) },
        "repository": { "full_name": world.name },
        "pull_requests": named.as_slice(),
        "created_at": suite.created_at(),
        "run_started_at": suite.last_started_at(),
        "updated_at": suite.updated_at(),
        "html_url": world.link(&format!("actions/runs/{}", run.id)),
    });
    if run.names_its_suite {
        shown["check_suite_node_id"] = json!(suite.node_id());
    }
    shown
}

fn show_job(world: &World, suite: &Suite, run: &Run, check: &CheckRun) -> Value {
    let steps = check.job.steps.iter();
    let steps: Vec<Value> = steps
        .map(|(name, conclusion)| json!({ "name": name, "conclusion": conclusion }))
        .collect();
    json!({
        "id": check.id,
        "node_id": check.node_id(),
        "run_id": run.id,
        "run_attempt": check.attempt,
        "head_sha": suite.sha,
        "name": check.job.name,
        "status": check.status(),
        "conclusion": check.job.conclusion,
        "created_at": suite.attempts[check.attempt - 1],
        "started_at": check.started_at(suite),
        "completed_at": check.completed_at(suite),
        "html_url": check.url(world, suite),
        "steps": steps,
    })
}
