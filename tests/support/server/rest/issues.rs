//! Issues. As on GitHub, their listing holds pull requests too.

use serde_json::{Value, json};

use super::{Call, Response};
use crate::support::world::BOT;

const MAX_CHARACTERS: usize = 65_536;

pub(super) fn list(call: &mut Call) -> Option<Response> {
    let state = call
        .request
        .parameter("state")
        .unwrap_or_else(|| "open".to_owned());
    let (creator, label) = (
        call.request.parameter("creator"),
        call.request.parameter("labels"),
    );
    let has_label = |issue: &Value, label: &String| {
        issue["labels"]
            .as_array()
            .is_some_and(|labels| labels.iter().any(|each| each == label))
    };
    let mut issues = call.world.issues.clone();
    issues.retain(|issue| {
        (state == "all" || issue["state"] == state)
            && creator
                .as_ref()
                .is_none_or(|creator| issue["user"]["login"] == *creator)
            && label.as_ref().is_none_or(|label| has_label(issue, label))
    });
    Some(call.page(&issues, Value::clone, |list| list))
}

pub(super) fn create(call: &mut Call) -> Option<Response> {
    let number = call.world.new_id();
    let url = call.world.link(&format!("issues/{number}"));
    let mut issue =
        json!({ "number": number, "state": "open", "user": { "login": BOT }, "html_url": url });
    let response = apply(&call.request.json(), &mut issue, 201)?;
    call.world
        .issues
        .extend((response.status == 201).then_some(issue));
    Some(response)
}

pub(super) fn edit(call: &mut Call) -> Option<Response> {
    let number = call.id()?;
    apply(
        &call.request.json(),
        call.world
            .issues
            .iter_mut()
            .find(|issue| issue["number"] == number)?,
        200,
    )
}

fn apply(changes: &Value, issue: &mut Value, status: u16) -> Option<Response> {
    if changes["body"]
        .as_str()
        .is_some_and(|body| body.chars().count() > MAX_CHARACTERS)
    {
        return Some(Response::error(422, "Validation Failed"));
    }
    issue.as_object_mut()?.extend(changes.as_object()?.clone());
    Some(Response::json(status, issue))
}
