//! Branches, commits, trees and blobs.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::{Call, Response};
use crate::support::world::{Files, GitCommit, blob_sha};

fn reference(status: u16, sha: &str) -> Response {
    Response::json(status, &json!({ "object": { "sha": sha } }))
}

pub(super) fn branch(call: &mut Call) -> Option<Response> {
    Some(reference(
        200,
        &call.world.head_of(&call.captures.join("/"))?,
    ))
}

pub(super) fn commit(call: &mut Call) -> Option<Response> {
    Some(Response::json(
        200,
        &json!({ "tree": { "sha": call.world.tree_of(call.captures[0])? } }),
    ))
}

pub(super) fn tree(call: &mut Call) -> Option<Response> {
    let mut files = call.world.files_at(call.captures[0])?;
    if call.request.parameter("recursive").is_none() {
        files.retain(|path, _| !path.contains('/'));
    }
    let entries: Vec<_> = files
        .iter()
        .map(|(path, text)| json!({ "path": path, "mode": "100644", "type": "blob", "sha": blob_sha(text) }))
        .collect();
    Some(Response::json(
        200,
        &json!({ "sha": call.captures[0], "tree": entries, "truncated": call.world.git.truncates_trees }),
    ))
}

pub(super) fn blob(call: &mut Call) -> Option<Response> {
    let mut texts = call
        .world
        .git
        .trees
        .values()
        .chain([&call.world.files])
        .flat_map(Files::values);
    let text = texts.find(|text| blob_sha(text) == call.captures[0])?;
    Some(Response::json(
        200,
        &json!({ "content": BASE64_STANDARD.encode(text) + "\n", "encoding": "base64" }),
    ))
}

pub(super) fn create_tree(call: &mut Call) -> Option<Response> {
    let body = call.request.json();
    let mut files = match body["base_tree"].as_str() {
        Some(base) => call.world.files_in(base)?.clone(),
        None => Files::new(),
    };
    for entry in body["tree"].as_array()? {
        files.insert(
            entry["path"].as_str()?.to_owned(),
            entry["content"].as_str()?.to_owned(),
        );
    }
    Some(Response::json(
        201,
        &json!({ "sha": call.world.add_tree(files) }),
    ))
}

pub(super) fn create_commit(call: &mut Call) -> Option<Response> {
    let body = call.request.json();
    let commit = GitCommit {
        tree: body["tree"].as_str()?.to_owned(),
        parent: body["parents"][0].as_str()?.to_owned(),
    };
    Some(Response::json(
        201,
        &json!({ "sha": call.world.add_commit(commit) }),
    ))
}

pub(super) fn create_branch(call: &mut Call) -> Option<Response> {
    let body = call.request.json();
    let (name, sha) = (
        body["ref"].as_str()?.strip_prefix("refs/heads/")?,
        body["sha"].as_str()?,
    );
    if call.world.head_of(name).is_some() {
        return Some(Response::error(422, "Reference already exists"));
    }
    call.world
        .git
        .branches
        .insert(name.to_owned(), sha.to_owned());
    Some(reference(201, sha))
}

pub(super) fn move_branch(call: &mut Call) -> Option<Response> {
    let (name, body) = (call.captures.join("/"), call.request.json());
    let sha = body["sha"].as_str()?;
    if body["force"] != true && !call.world.descends_from(sha, &call.world.head_of(&name)?) {
        return Some(Response::error(422, "Update is not a fast forward"));
    }
    call.world.git.branches.insert(name, sha.to_owned());
    Some(reference(200, sha))
}
