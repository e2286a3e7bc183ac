//! The ledger has seen the very same failure come and go, and no fix of it since.

use crate::report::{Action, Cause, Classification, Confidence, Signal, SignalKind, Strength};
use crate::snapshot::Flip;
use crate::text::count;
use crate::verdict::case::Trial;
use crate::verdict::ruling::Ruling;

/// As with two independent places: one lone failure on the base may be a bug that its next commit fixed.
const LONE_FAILURES: usize = 2;

pub(super) fn rule(trial: &Trial) -> Option<Ruling> {
    let records = trial
        .case
        .snapshot
        .recorded
        .get(trial.failure.fingerprint()?)?;
    let flips_of = |kind| {
        records
            .iter()
            .filter(|record| record.flip == Some(kind))
            .count()
    };
    let (same_code, between_passes) = (flips_of(Flip::SameCode), flips_of(Flip::BetweenPasses));
    let is_proved = (same_code > 0 && trial.objections.allow_a_pass_elsewhere())
        || (between_passes >= LONE_FAILURES && trial.objections.allow_recurrence());
    let detail = format!(
        "the ledger has this same failure {}, and it passed on the same code in {}",
        count(records.len(), "time"),
        same_code + between_passes
    );
    let urls = records
        .iter()
        .rev()
        .filter(|record| record.flip.is_some())
        .filter_map(|record| record.url.clone())
        .take(3)
        .collect();
    let reason = "It is a known flake: the same failure comes and goes in the ledger.";
    let mut ruling = Ruling::new(
        Classification::Flaky,
        Confidence::High,
        Cause::FlakyTest,
        Action::Rerun,
        reason,
    );
    ruling.signals.push(Signal {
        kind: SignalKind::TestRecurrence,
        strength: Strength::VeryHigh,
        detail,
        urls,
    });
    is_proved.then_some(ruling)
}
