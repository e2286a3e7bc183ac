//! A run's artifacts. As on GitHub, nothing says which job or attempt uploaded one.

use std::io::{Cursor, Write};

use serde_json::json;

use super::{Call, Response};
use crate::support::world::{Artifact, CheckRun, Suite};

/// Each with its id and its job. A copied job has uploaded nothing.
fn uploads(suite: &Suite) -> impl Iterator<Item = (u64, &CheckRun, &Artifact)> {
    let ran = suite.check_runs.iter().filter(|check| !check.is_copy());
    ran.flat_map(|check| {
        check
            .job
            .artifacts
            .iter()
            .zip(0..)
            .map(move |(artifact, index)| (check.id * 100 + index, check, artifact))
    })
}

/// The repository's, of which the product reads only the number.
pub(super) fn count(call: &mut Call) -> Option<Response> {
    let total_count = call.world.suites.iter().flat_map(uploads).count();
    Some(Response::json(
        200,
        &json!({ "total_count": total_count, "artifacts": [] }),
    ))
}

pub(super) fn list(call: &mut Call) -> Option<Response> {
    let (suite, _) = call
        .world
        .runs()
        .find(|(_, run)| Some(run.id) == call.id())?;
    let uploads: Vec<_> = uploads(suite).collect();
    let show = |(id, check, artifact): &(u64, &CheckRun, &Artifact)| {
        json!({
            "id": id, "name": artifact.name, "size_in_bytes": artifact.report.len(), "expired": false,
            "created_at": check.completed_at(suite),
        })
    };
    Some(call.page(
        &uploads,
        show,
        |shown| json!({ "total_count": uploads.len(), "artifacts": shown }),
    ))
}

pub(super) fn redirect(call: &mut Call) -> Option<Response> {
    Some(Response::redirect(
        302,
        call.gateway
            .signed_url(&format!("/artifacts/{}", call.id()?)),
    ))
}

pub(super) fn download(call: &mut Call) -> Option<Response> {
    let (.., artifact) = call
        .world
        .suites
        .iter()
        .flat_map(uploads)
        .find(|(id, ..)| Some(*id) == call.id())?;
    if !artifact.is_zipped {
        return Some(Response::bytes(200, artifact.report.clone().into_bytes()));
    }
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(
        "reports/junit.xml",
        zip::write::SimpleFileOptions::default(),
    )
    .ok()?;
    zip.write_all(artifact.report.as_bytes()).ok()?;
    Some(Response::bytes(200, zip.finish().ok()?.into_inner()))
}
