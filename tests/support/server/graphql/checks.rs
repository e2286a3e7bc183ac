//! Check suites, check runs and commit statuses.

use std::collections::BTreeMap;

use serde_json::json;

use super::repository::commit_at;
use super::{Arguments, Failure, Node};
use crate::support::world::{CheckRun, Commit, Status, Suite, World};

pub(super) fn by_id<'w>(world: &'w World, id: &str) -> Node<'w> {
    let found = id.split_once('_').and_then(|(kind, number)| {
        let number: u64 = number.parse().ok()?;
        match kind {
            "CS" => world
                .suites
                .iter()
                .find(|each| each.id == number)
                .map(|found| suite(world, found)),
            "CR" => world
                .find_check_run(number)
                .map(|(suite, check)| check_run(world, suite, check)),
            "SC" => world
                .statuses
                .iter()
                .find(|each| each.id == number)
                .map(|found| status(world, found)),
            _ => None,
        }
    });
    found.unwrap_or_else(|| Node::not_found(&format!("a node with the global id of '{id}'")))
}

pub(super) fn suites_of<'w>(
    world: &'w World,
    commit: &Commit,
    arguments: &mut Arguments,
) -> Node<'w> {
    let suites = world.suites.iter().filter(|suite| suite.sha == commit.sha);
    Node::connection(arguments, suites, move |each| suite(world, each))
}

fn suite<'w>(world: &'w World, suite: &'w Suite) -> Node<'w> {
    let workflow_run = suite.run.as_ref().map(|run| {
        json!({
            "databaseId": run.id,
            "event": run.event,
            "runAttempt": suite.attempts.len(),
            "url": world.link(&format!("actions/runs/{}", run.id)),
            "workflow": {
                "databaseId": run.workflow_id,
                "name": run.workflow,
                "resourcePath": format!("/acme/shop/actions/workflows/{}.yml", run.workflow.to_lowercase()),
            },
        })
    });
    let plain = json!({
        "id": suite.node_id(),
        "databaseId": suite.id,
        "status": suite.status().to_uppercase(),
        "conclusion": suite.conclusion().map(str::to_uppercase),
        "createdAt": suite.created_at(),
        "updatedAt": suite.updated_at(),
    });
    Node::object("CheckSuite", plain, move |field, arguments| match field {
        "app" if suite.is_of_a_private_app => Some(Node::Failed(Failure::forbidden())),
        "app" => Some(Node::plain(
            json!({ "name": suite.app, "slug": suite.app.to_lowercase().replace(' ', "-") }),
        )),
        "workflowRun" if suite.run.is_some() && !world.may_read_actions => {
            Some(Node::Failed(Failure::forbidden()))
        }
        "workflowRun" => Some(Node::plain(json!(workflow_run))),
        "commit" => Some(commit_at(world, &suite.sha)),
        "checkRuns" => Some(check_runs(world, suite, arguments)),
        _ => None,
    })
}

fn check_runs<'w>(world: &'w World, suite: &'w Suite, arguments: &mut Arguments) -> Node<'w> {
    let wants_all = arguments.text("filterBy.checkType").as_deref() == Some("ALL");
    let name = arguments.text("filterBy.checkName");
    let (has_conclusion, has_status) = (
        arguments.one_of("filterBy.conclusions"),
        arguments.one_of("filterBy.statuses"),
    );
    let wanted = suite.check_runs.iter().filter(|check| {
        (wants_all || check.attempt == suite.attempts.len())
            && name.as_ref().is_none_or(|name| *name == check.job.name)
            && has_conclusion(check.job.conclusion)
            && has_status(Some(check.status()))
    });
    Node::connection(arguments, wanted, move |check| {
        check_run(world, suite, check)
    })
}

fn check_run<'w>(world: &'w World, its_suite: &'w Suite, check: &'w CheckRun) -> Node<'w> {
    let plain = json!({
        "id": check.node_id(),
        "databaseId": check.id,
        "name": check.job.name,
        "status": check.status().to_uppercase(),
        "conclusion": check.job.conclusion.map(str::to_uppercase),
        "startedAt": check.started_at(its_suite),
        "completedAt": check.completed_at(its_suite),
        "detailsUrl": check.url(world, its_suite),
        "title": check.job.title,
        "summary": check.job.summary,
        "text": null,
    });
    Node::object("CheckRun", plain, move |field, arguments| match field {
        "checkSuite" => Some(suite(world, its_suite)),
        "isRequired" => is_required(world, &check.job.name, arguments),
        "steps" => Some(Node::connection(
            arguments,
            &check.job.steps,
            |(name, conclusion)| {
                Node::plain(json!({ "name": name, "conclusion": conclusion.to_uppercase() }))
            },
        )),
        "annotations" => Some(Node::connection(
            arguments,
            &check.job.annotations,
            |note| {
                Node::plain(json!({
                    "annotationLevel": note.level,
                    "title": note.title,
                    "message": note.message,
                    "path": note.path,
                    "location": { "start": { "line": note.line } },
                }))
            },
        )),
        _ => None,
    })
}

fn is_required<'w>(world: &World, name: &str, arguments: &mut Arguments) -> Option<Node<'w>> {
    let number = arguments.take("pullRequestNumber")?;
    Some(match world.find_pull(number) {
        Some(_) => Node::Scalar(json!(
            world
                .required_checks
                .iter()
                .chain(&world.ruleset_checks)
                .any(|required| required == name)
        )),
        None => Node::not_found(&format!("a PullRequest with the number of {number}")),
    })
}

/// The latest posting of each context, or null where there is none.
pub(super) fn status_of<'w>(world: &'w World, commit: &Commit) -> Node<'w> {
    let postings = world
        .statuses
        .iter()
        .filter(|status| status.sha == commit.sha);
    let latest: BTreeMap<&str, &Status> = postings
        .map(|status| (status.context.as_str(), status))
        .collect();
    if latest.is_empty() {
        return Node::NULL;
    }
    Node::holding("Status", "contexts", move || {
        Node::List(latest.values().map(|each| status(world, each)).collect())
    })
}

fn status<'w>(world: &'w World, status: &'w Status) -> Node<'w> {
    let plain = json!({
        "id": status.node_id(),
        "context": status.context,
        "state": status.state.to_uppercase(),
        "description": status.description,
        "targetUrl": status.url(),
        "createdAt": status.created_at,
    });
    Node::object(
        "StatusContext",
        plain,
        move |field, arguments| match field {
            "isRequired" => is_required(world, &status.context, arguments),
            _ => None,
        },
    )
}
