//! A branch, with the checks that its protection requires. Anyone who may read sees those.

use serde_json::json;

use super::{Call, Response};

pub(super) fn get(call: &mut Call) -> Option<Response> {
    let (name, required) = (call.captures.join("/"), &call.world.required_checks);
    let mut bases = call.world.pulls.iter().map(|pull| &pull.base);
    if call.world.head_of(&name).is_none() && !bases.any(|base| *base == name) {
        return None;
    }
    let is_protected = !required.is_empty();
    let branch = json!({
        "name": name,
        "protected": is_protected,
        "protection": { "enabled": is_protected, "required_status_checks": { "contexts": required } },
    });
    Some(Response::json(200, &branch))
}
