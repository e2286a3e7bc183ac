//! A job's log: a redirect from the API, and then the blob.

use super::{Call, Response};
use crate::support::log;
use crate::support::world::Log;

pub(super) fn redirect(call: &mut Call) -> Option<Response> {
    let (_, check) = call
        .world
        .find_check_run(call.id()?)
        .filter(|(suite, _)| suite.run.is_some())?;
    match check.job.log {
        Log::Missing => None,
        // These really are GitHub's words for it.
        Log::Expired => Some(Response::error(410, "Server Error")),
        Log::Steps(_) | Log::Verbatim(_) => Some(Response::redirect(
            302,
            call.gateway.signed_url(&format!("/logs/{}", check.id)),
        )),
    }
}

pub(super) fn download(call: &mut Call) -> Option<Response> {
    let (suite, check) = call.world.find_check_run(call.id()?)?;
    let bytes = match &check.job.log {
        Log::Steps(steps) => log::stamped(
            &(suite.checkout(call.world) + steps),
            check.started_at(suite),
        ),
        Log::Verbatim(bytes) => bytes.to_vec(),
        Log::Missing | Log::Expired => return None,
    };
    Some(Response::bytes(200, bytes).header("content-type", "text/plain"))
}
