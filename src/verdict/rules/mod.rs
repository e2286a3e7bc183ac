//! The verdict table, a file for each rule. The first rule that applies to a failure decides it.
//!
//! A rule gives a [`Ruling`], or says in a few words why it does not apply, which `--verbose`
//! prints. Its name is that of its file, and is in the manual and in the report. To add one, write
//! its file and put it in [`RULES`].
//!
//! Whatever rule decides, `never_flaky` and `passed_before` may overrule it, and `held` and `set_up`
//! then weigh its ruling against the change.

mod broken_base;
mod broken_everywhere;
mod build_error;
mod external;
mod genuine;
mod green_without_a_log;
mod held;
mod infrastructure;
mod known_flake;
mod name_recurrence;
mod never_flaky;
mod passed_before;
mod passed_here;
mod quarantined;
mod recorded_flake;
mod set_up;
mod symptom;
mod unreadable;

use super::evidence::{ClearingBy, Evidence};
use super::ruling::Ruling;
pub(super) use name_recurrence::same_name_elsewhere;

const RULES: &[Rule] = &[
    build_error::RULE,
    passed_here::RULE,
    external::RULE,
    infrastructure::RULE,
    broken_base::RULE,
    quarantined::RULE,
    recorded_flake::RULE,
    known_flake::RULE,
    name_recurrence::RULE,
    green_without_a_log::RULE,
    symptom::RULE,
    genuine::RULE,
];

struct Rule {
    name: &'static str,
    apply: fn(&Evidence) -> Result<Ruling, WhyNot>,
}

/// Why a rule does not apply.
type WhyNot = &'static str;

/// The ruling on one failure.
pub(super) fn decide(evidence: &Evidence) -> Ruling {
    let ruling = never_flaky::amend(evidence, first_that_applies(evidence));
    let ruling = passed_before::amend(evidence, ruling);
    let ruling = held::amend(evidence, ruling);
    set_up::amend(evidence, ruling)
}

pub(super) fn first_that_applies(evidence: &Evidence) -> Ruling {
    RULES
        .iter()
        .find_map(|rule| (rule.apply)(evidence).ok())
        .unwrap_or_else(|| unreadable::ruling(evidence))
}

/// Logs how `ruling` was reached, if anybody is listening.
pub(super) fn explain(evidence: &Evidence, ruling: &Ruling) {
    if !tracing::enabled!(tracing::Level::DEBUG) {
        return;
    }
    tracing::debug!("{}: {}", evidence.failed_job.job.name, evidence.failure);
    for against in &evidence.counter_signals.signals {
        tracing::debug!("  against clearing it: {}", against.detail);
    }
    for rule in RULES {
        let Err(why_not) = (rule.apply)(evidence) else {
            break;
        };
        tracing::debug!("  not {}: {why_not}", rule.name);
    }
    tracing::debug!("  {} decides. {}", ruling.rule, ruling.reason);
}

/// Stops a rule that would clear in a way that the counter-signals rule out.
fn require(evidence: &Evidence, clearing: ClearingBy) -> Result<(), WhyNot> {
    if evidence.counter_signals.allow(clearing) {
        Ok(())
    } else {
        Err("a counter-signal outweighs it")
    }
}

/// Stops a rule that needs an error to look at.
fn require_readable(evidence: &Evidence) -> Result<(), WhyNot> {
    if evidence.failure.is_readable() {
        Ok(())
    } else {
        Err("there is no error to read")
    }
}
