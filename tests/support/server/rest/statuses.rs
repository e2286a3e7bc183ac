//! Commit statuses.

use serde_json::json;

use super::{Call, Response};
use crate::support::world::Status;

/// Every posting, newest first.
pub(super) fn list(call: &mut Call) -> Option<Response> {
    let commit = call.world.find_commit(call.captures.first()?)?;
    let statuses: Vec<&Status> = call
        .world
        .statuses
        .iter()
        .rev()
        .filter(|status| status.sha == commit.sha)
        .collect();
    let show = |status: &&Status| {
        json!({
            "id": status.id,
            "node_id": status.node_id(),
            "context": status.context,
            "state": status.state,
            "description": status.description,
            "target_url": status.url(),
            "created_at": status.created_at,
        })
    };
    Some(call.page(&statuses, show, |list| list))
}
