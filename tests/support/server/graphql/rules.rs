//! What a base branch requires: its protection, and its rulesets.

use serde_json::{Value, json};

use super::Node;
use crate::support::World;

/// `refUpdateRule` shows only what binds the viewer, and nothing binds an administrator.
pub(super) fn base_ref(world: &World) -> Node<'_> {
    let binds = !world.required_checks.is_empty() && world.viewer_permission != "ADMIN";
    let protection = binds.then(|| json!({ "requiredStatusCheckContexts": world.required_checks }));
    let plain = json!({ "refUpdateRule": protection });
    Node::object("Ref", plain, move |field, arguments| {
        (field == "rules").then(|| Node::connection(arguments, rules(world), rule))
    })
}

#[derive(Clone, Copy)]
enum Rule<'w> {
    NoDeletion,
    NeedsAReview,
    NeedsChecks(&'w [String]),
}

/// Rules of other kinds stand beside the one that matters.
fn rules(world: &World) -> Vec<Rule<'_>> {
    if world.ruleset_checks.is_empty() {
        return Vec::new();
    }
    vec![
        Rule::NoDeletion,
        Rule::NeedsAReview,
        Rule::NeedsChecks(&world.ruleset_checks),
    ]
}

fn rule(rule: Rule<'_>) -> Node<'_> {
    let kind = match rule {
        Rule::NoDeletion => "DELETION",
        Rule::NeedsAReview => "PULL_REQUEST",
        Rule::NeedsChecks(_) => "REQUIRED_STATUS_CHECKS",
    };
    Node::object(
        "RepositoryRule",
        json!({ "type": kind }),
        move |field, _| (field == "parameters").then(|| parameters(rule)),
    )
}

fn parameters(rule: Rule<'_>) -> Node<'_> {
    match rule {
        Rule::NoDeletion => Node::NULL,
        Rule::NeedsAReview => Node::object("PullRequestParameters", Value::Null, |_, _| None),
        Rule::NeedsChecks(names) => {
            let checks: Vec<Value> = names
                .iter()
                .map(|name| json!({ "context": name }))
                .collect();
            let plain = json!({ "requiredStatusChecks": checks });
            Node::object("RequiredStatusChecksParameters", plain, |_, _| None)
        }
    }
}
