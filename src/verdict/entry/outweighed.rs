//! What speaks for a flake in a failure that blocks all the same. It is only shown.

use crate::report::{Signal, SignalKind};
use crate::text::count;
use crate::verdict::evidence::{Evidence, Place};
use crate::verdict::proof::Pass;
use crate::verdict::ruling::context;

pub(super) fn outweighed(evidence: &Evidence) -> Option<Signal> {
    came_and_went(evidence).or_else(|| in_the_ledger(evidence))
}

fn came_and_went(
    Evidence {
        failed_job,
        failure,
        ..
    }: &Evidence,
) -> Option<Signal> {
    let snapshot = failed_job.snapshot;
    let sightings = failed_job.sightings.of(failure.fingerprint());
    sightings.iter().rev().find_map(|&seen| {
        let pass = Pass::after(seen)?;
        let place = match Place::of(snapshot, seen.run) {
            Some(place) => format!("in {place}"),
            None if snapshot.is_own(seen.run) => format!("on this {}", snapshot.subject.noun()),
            None => return None,
        };
        let detail = format!(
            "the same failure once {} {place}, but that is outweighed",
            pass.words()
        );
        Some(context(
            SignalKind::RerunDetected,
            detail,
            [seen.job, pass.job()],
        ))
    })
}

fn in_the_ledger(
    Evidence {
        failed_job,
        failure,
        ..
    }: &Evidence,
) -> Option<Signal> {
    let records = failed_job.snapshot.recorded_elsewhere(failure.test()?);
    let flips = records
        .iter()
        .filter(|record| record.flip.is_some())
        .count();
    let detail = format!(
        "the ledger has seen the same failure come and go {}, but that is outweighed",
        count(flips, "time")
    );
    (flips > 0).then(|| context(SignalKind::RerunDetected, detail, []))
}
