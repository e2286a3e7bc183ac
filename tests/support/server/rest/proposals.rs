//! Opening and labelling pull requests.

use serde_json::json;

use super::{Call, Response};
use crate::support::world::BOT;

const FIRST_NUMBER: u64 = 500;

pub(super) fn open(call: &mut Call) -> Option<Response> {
    let (body, world) = (call.request.json(), &mut *call.world);
    let head = body["head"].as_str()?;
    if !world.workflows_may_open_pulls {
        return Some(Response::error(
            403,
            "GitHub Actions is not permitted to create or approve pull requests.",
        ));
    }
    if world.head_of(head).is_none()
        || world
            .pulls
            .iter()
            .any(|pull| pull.branch == head && pull.closed_at.is_none())
    {
        return Some(Response::error(422, "Validation Failed"));
    }
    let number = FIRST_NUMBER + world.issues.len() as u64;
    world
        .pull(number)
        .author(BOT)
        .branch(head)
        .base(body["base"].as_str()?)
        .push(0);
    let mut pull = json!({
        "number": number, "state": "open", "title": body["title"], "body": body["body"], "user": { "login": BOT },
        "html_url": world.link(&format!("pull/{number}")),
    });
    let response = Response::json(201, &pull);
    pull["pull_request"] = json!({ "merged_at": null });
    world.issues.push(pull);
    Some(response)
}

pub(super) fn label(call: &mut Call) -> Option<Response> {
    let number = call.id()?;
    let issue = call
        .world
        .issues
        .iter_mut()
        .find(|issue| issue["number"] == number)?;
    issue["labels"] = call.request.json()["labels"].take();
    Some(Response::json(200, &issue["labels"]))
}
