//! Pull requests by their branch, and their patches.

use std::cmp::Reverse;

use serde_json::json;

use super::{Call, Response};
use crate::support::world::Pull;

/// Newest first.
pub(super) fn list(call: &mut Call) -> Option<Response> {
    let world = &*call.world;
    let state = |pull: &Pull| {
        if pull.closed_at.is_some() {
            "closed"
        } else {
            "open"
        }
    };
    let label = |pull: &Pull| {
        Some(format!(
            "{}:{}",
            pull.head_repository(world).split_once('/')?.0,
            pull.branch
        ))
    };
    let wanted_state = call
        .request
        .parameter("state")
        .unwrap_or_else(|| "open".to_owned());
    let head = call.request.parameter("head");
    let is_wanted = |pull: &&Pull| {
        ["all", state(pull)].contains(&wanted_state.as_str())
            && (head.is_none() || head == label(pull))
    };
    let mut pulls: Vec<&Pull> = world.pulls.iter().filter(is_wanted).collect();
    pulls.sort_by_cached_key(|pull| Reverse(pull.created_at(world)));
    let show = |pull: &&Pull| {
        json!({
            "number": pull.number,
            "state": state(pull),
            "head": { "label": label(pull), "ref": pull.branch, "sha": pull.head() },
            "base": { "ref": pull.base },
            "html_url": world.link(&format!("pull/{}", pull.number)),
        })
    };
    Some(call.page(&pulls, show, |list| list))
}

/// A file without a diff has no `patch` at all.
pub(super) fn files(call: &mut Call) -> Option<Response> {
    let pull = call.world.find_pull(call.id()?)?;
    let show = |path: &String| match pull.patch_of(path) {
        Some(patch) => {
            let changes = patch.lines().filter(|line| line.starts_with(['+', '-']));
            json!({ "filename": path, "status": "modified", "changes": changes.count(), "patch": patch })
        }
        None => json!({ "filename": path, "status": "modified", "changes": 0 }),
    };
    Some(call.page(&pull.files, show, |list| list))
}
