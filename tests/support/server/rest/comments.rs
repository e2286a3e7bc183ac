//! Comments on pull requests. As on GitHub, a token that can write may edit and delete anyone's.

use serde_json::{Value, json};

use super::{Call, Response};
use crate::support::world::{BOT, Comment, World};

const MAX_CHARACTERS: usize = 65_536;

pub(super) fn list(call: &mut Call) -> Option<Response> {
    let comments = call
        .world
        .comments_on(call.world.find_pull(call.id()?)?.number);
    Some(call.page(&comments, |comment| show(call.world, comment), |list| list))
}

pub(super) fn create(call: &mut Call) -> Option<Response> {
    let pull = call.world.find_pull(call.id()?)?.number;
    let Some(body) = valid_body(call) else {
        return Some(invalid());
    };
    call.world.comment(pull, BOT, &body);
    Some(Response::json(
        201,
        &show(call.world, call.world.comments.last()?),
    ))
}

pub(super) fn edit(call: &mut Call) -> Option<Response> {
    let index = position(call)?;
    let Some(body) = valid_body(call) else {
        return Some(invalid());
    };
    call.world.comments[index].body = body;
    Some(Response::json(
        200,
        &show(call.world, &call.world.comments[index]),
    ))
}

pub(super) fn delete(call: &mut Call) -> Option<Response> {
    let index = position(call)?;
    call.world.comments.remove(index);
    Some(Response::bytes(204, Vec::new()))
}

fn position(call: &Call) -> Option<usize> {
    call.world
        .comments
        .iter()
        .position(|comment| Some(comment.id) == call.id())
}

/// Trimmed, as GitHub stores it.
fn valid_body(call: &Call) -> Option<String> {
    let body = call.request.json()["body"].as_str()?.trim().to_owned();
    (1..=MAX_CHARACTERS)
        .contains(&body.chars().count())
        .then_some(body)
}

fn invalid() -> Response {
    Response::error(422, "Validation Failed")
}

fn show(world: &World, comment: &Comment) -> Value {
    json!({
        "id": comment.id,
        "body": comment.body,
        "user": { "login": comment.author },
        "html_url": world.link(&format!("pull/{}#issuecomment-{}", comment.pull, comment.id)),
    })
}
