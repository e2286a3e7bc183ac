//! Each field of each GraphQL reply is made null in turn, with and without an error at its path.
//! Nothing may turn green or flaky by that.
//!
//! It uses the library, since thousands of processes would take minutes.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use ci_flake_classifier::{Client, Options};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use crate::library::{client_of, without_a_proxy};
use crate::stories::*;
use crate::support::{Fault, Report, Server, World, cancelled, log, pass, running};

/// The fields and aliases that GitHub's schema marks with `!`. Any other is swept, a new one too.
const NEVER_NULL: &str = "baseRefName changedFiles commit commits context contexts createdAt event \
    first hasNextPage headRefName headRefOid history id isCrossRepository isRequired line location \
    login mergeable message name nameWithOwner number oid pageInfo parents path pullRequests \
    requiredStatusChecks resourcePath runAttempt slug start state totalCount type updatedAt url \
    workflow";

/// A null in one of these, without an error, is GitHub's own way to say that there is none, so it
/// has to be believed. With an error they are swept like the rest.
const MEANS_NONE: [&str; 1] = [
    // The commit has no statuses.
    "status",
];

/// A client slows down after a burst of requests, and a new one takes a while to make.
const FIELDS_A_CLIENT: usize = 12;

/// One field of the reply to one query.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Field {
    query: String,
    /// A JSON pointer into the reply's `data`.
    pointer: String,
}

impl Field {
    fn name(&self) -> &str {
        self.pointer.rsplit('/').next().unwrap_or_default()
    }

    fn made_null(&self, has_an_error: bool) -> Fault {
        let field = self.clone();
        Fault::rewrite(move |request, reply| {
            if request.body != field.query {
                return;
            }
            *reply["data"]
                .pointer_mut(&field.pointer)
                .expect("the reply is as before") = Value::Null;
            if has_an_error {
                let step = |step: &str| step.parse::<usize>().map_or(json!(step), Value::from);
                let path: Vec<Value> = field.pointer.split('/').skip(1).map(step).collect();
                // An error of this type is not asked again, so nothing waits.
                let mut errors =
                    vec![json!({ "type": "FORBIDDEN", "path": path, "message": "No" })];
                errors.extend(reply["errors"].as_array().cloned().unwrap_or_default());
                reply["errors"] = json!(errors);
            }
        })
    }
}

/// The pointers of all that may be null under `value`, which is at `pointer`.
fn nullable_under(value: &Value, pointer: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(name, its)| (name.clone(), its))
            .collect(),
        Value::Array(items) => (0..).map(|at: usize| at.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    let mut pointers = Vec::new();
    for (name, child) in children {
        let its_pointer = format!("{pointer}/{name}");
        pointers.extend(nullable_under(child, &its_pointer));
        // A check's `status` is a word and never null. A commit's is an object.
        let is_a_checks_status = name == "status" && child.is_string();
        if !is_a_checks_status && !NEVER_NULL.split_whitespace().any(|never| never == name) {
            pointers.push(its_pointer);
        }
    }
    pointers
}

struct Story {
    server: Server,
    client: Client,
    runtime: Runtime,
}

impl Story {
    fn new(world: World) -> Self {
        let server = Server::start(world);
        let runtime = Builder::new_current_thread().enable_all().build();
        Self {
            client: client_of(&server),
            runtime: runtime.expect("a runtime starts"),
            server,
        }
    }

    /// `None` where there is no answer at all, which is not a green one.
    fn report_under(&self, fault: Fault) -> Option<Report> {
        self.server.clear_faults();
        self.server.set_rest_budget(5000);
        self.server.inject(fault.on_path("/graphql"));
        let options = Options::default();
        let report = self
            .runtime
            .block_on(self.client.classify("acme/shop", 7, &options));
        self.server.take_exchanges();
        Some(Report(json!(report.ok()?)))
    }

    fn undisturbed(&self) -> (Report, BTreeSet<Field>) {
        let fields = Arc::new(Mutex::new(BTreeSet::new()));
        let noted = Arc::clone(&fields);
        let report = self.report_under(Fault::rewrite(move |request, reply| {
            let mut noted = noted.lock().expect("nothing has panicked");
            for pointer in nullable_under(&reply["data"], "") {
                noted.insert(Field {
                    query: request.body.clone(),
                    pointer,
                });
            }
        }));
        let fields = fields.lock().expect("nothing has panicked").clone();
        (report.expect("the story has an answer"), fields)
    }
}

/// How far a check is cleared.
fn clearance(report: &Report, check: &str) -> usize {
    if !report
        .each("classifications", "check_name")
        .contains(&check)
    {
        return 0;
    }
    match report.verdict(check).split(' ').next() {
        Some("flaky") => 3,
        Some("suspected_flaky") => 2,
        Some("held") => 1,
        _ => 0,
    }
}

/// What is greener in `after`. No story starts green.
fn what_improved(before: &Report, after: &Report) -> Option<String> {
    if after["status"] == "passing" || after["status"] == "not_blocking" {
        return Some(after["status"].to_string());
    }
    if after.each("recovered", "check_name").len() > before.each("recovered", "check_name").len() {
        return Some("recovered".to_owned());
    }
    let mut checks = after.each("classifications", "check_name").into_iter();
    let check = checks.find(|check| clearance(after, check) > clearance(before, check))?;
    Some(format!("{check}: {}", after.verdict(check)))
}

#[track_caller]
fn sweep(world: World, status: &str) {
    without_a_proxy(|| {
        let mut story = Story::new(world);
        let (before, fields) = story.undisturbed();
        assert_eq!(before["status"], status, "{before:?}");
        let (mut improved, mut noticed) = (Vec::new(), 0);
        for (position, field) in fields.iter().enumerate() {
            if position % FIELDS_A_CLIENT == 0 {
                story.client = client_of(&story.server);
            }
            for has_an_error in [true, false] {
                if !has_an_error && MEANS_NONE.contains(&field.name()) {
                    continue;
                }
                let after = story.report_under(field.made_null(has_an_error));
                noticed += usize::from(after.as_ref() != Some(&before));
                if let Some(what) = after.and_then(|after| what_improved(&before, &after)) {
                    improved.push(format!(
                        "{} (error: {has_an_error}) gave {what}",
                        field.pointer
                    ));
                }
            }
        }
        assert_eq!(story.undisturbed().0, before, "the server has worn out");
        assert!(noticed > 0, "no null reached the product");
        assert!(improved.is_empty(), "{improved:#?}");
    });
}

#[test]
fn a_real_failure_beside_a_known_flakes_history_stays_real() {
    // Only the two failures of the base say that this time it is no flake.
    let mut world = pull_with_known_flake();
    world.commit(300).ci([wrong_total()]);
    world.commit(200).ci([wrong_total()]);

    sweep(world, "blocking");
}

#[test]
fn a_symptom_that_came_back_on_a_rerun_stays_real() {
    let mut world = green_base();
    world
        .pull(7)
        .push(60)
        .ci([connection_reset()])
        .rerun([connection_reset()]);

    sweep(world, "blocking");
}

#[test]
fn a_touched_known_flake_is_not_cleared() {
    sweep(
        changing(log::TEST_FILE, pull_with_known_flake()),
        "blocking",
    );
}

#[test]
fn a_held_check_is_not_cleared() {
    sweep(
        changing("shop/stock.py", pull_with([connection_reset()])),
        "unverified",
    );
}

#[test]
fn a_pending_run_does_not_pass() {
    let mut world = pull_with([pass("unit")]);
    world
        .pull(7)
        .head()
        .workflow("Browser", [running("browser")]);

    sweep(world, "pending");
}

#[test]
fn a_manual_run_does_not_pass() {
    let mut world = green_base();
    world
        .pull(7)
        .push(60)
        .ci([pass("unit")])
        .event("workflow_dispatch");

    sweep(world, "no_checks");
}

#[test]
fn a_check_that_protection_requires_stays_missing() {
    let mut world = pull_with([pass("unit")]);
    world.require("browser");

    sweep(world, "unverified");
}

#[test]
fn a_check_that_a_ruleset_requires_stays_missing() {
    let mut world = pull_with([pass("unit")]);
    world.require_by_ruleset("browser");

    sweep(world, "unverified");
}

#[test]
fn a_conflict_does_not_pass() {
    let mut world = pull_with([pass("unit")]);
    world.pull(7).mergeable("CONFLICTING");

    sweep(world, "unverified");
}

#[test]
fn a_red_commit_status_does_not_pass() {
    let mut world = pull_with([pass("unit")]);
    world
        .pull(7)
        .head()
        .status("ci/packaging", "failure", "Broke");

    sweep(world, "unverified");
}

#[test]
fn a_workflow_that_was_red_and_has_not_run_again_does_not_pass() {
    let mut world = pull_with([wrong_total()]);
    world.pull(7).push(30).workflow("Labels", [pass("label")]);

    sweep(world, "unverified");
}

#[test]
fn a_queue_run_that_ran_out_of_time_does_not_pass() {
    let mut world = pull_with([pass("unit")]);
    let reason = "The job has exceeded the maximum execution time of 30m0s";
    world.pull(7).enqueue(20).ci([cancelled("unit", reason)]);

    sweep(world, "blocking");
}
