//! The files that differ between two commits.

use serde_json::json;

use super::{Call, Response};

pub(super) fn get(call: &mut Call) -> Option<Response> {
    let (from, to) = call.captures.first()?.split_once("...")?;
    let world = &*call.world;
    let (from, to) = (world.find_commit(from)?, world.find_commit(to)?);
    let between = std::iter::successors(Some(to), |commit| world.parent(commit))
        .take_while(|commit| commit.sha != from.sha);
    let files: Vec<_> = between
        .flat_map(|commit| &commit.files)
        .map(|path| json!({ "filename": path, "status": "modified", "changes": 1, "patch": "+a line" }))
        .collect();
    Some(Response::json(200, &json!({ "files": files })))
}
