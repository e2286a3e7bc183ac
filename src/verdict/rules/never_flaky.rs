//! The configuration can name a test that no history or symptom may clear, such as one that catches a race.
//! This rule is not in the table: it amends every rule that clears.

use crate::report::{Confidence, Strength};
use crate::verdict::evidence::Evidence;
use crate::verdict::ruling::Ruling;

const NAME: &str = "never_flaky";
const REASON: &str = "The repository's configuration says that this test is never flaky.";

pub(super) fn amend(evidence: &Evidence, ruling: Ruling) -> Ruling {
    let tests = &evidence.failed_job.snapshot.config().tests;
    let test = evidence.failure.test();
    let is_named = test.is_some_and(|test| tests.is_never_flaky(&test.name, test.file.as_deref()));
    if !is_named || ruling.classification.blocks_merge() {
        return ruling;
    }
    let mut signals = ruling.signals;
    for signal in &mut signals {
        signal.strength = Strength::None;
    }
    Ruling {
        signals,
        ..Ruling::genuine(NAME, Confidence::Moderate, REASON)
    }
}
