//! Whether a reviewer's verdict stands as green, as a deferral, or not at all. It believes only the
//! runs on disk.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;

use super::checkout::Checkout;
use super::triage::{Deferral, TriageFile};
use crate::report::{Disposition, GateDecision};

#[derive(Deserialize)]
struct Verdict {
    valid: bool,
    #[serde(default)]
    failed_checks: Vec<String>,
    recommendation: Option<String>,
    disposition: Option<Claim>,
}

#[derive(Deserialize)]
struct Claim {
    kind: String,
    check_id: String,
}

/// `verdict` is the reviewer's JSON, or why it could not be read.
pub(crate) fn gate(
    verdict: Result<String, String>,
    check_id: &str,
    triage_file: &Path,
) -> GateDecision {
    let (valid, deferred, reason) =
        match verdict.and_then(|verdict| decide(&verdict, check_id, triage_file)) {
            Ok(None) => (true, false, None),
            Ok(Some(reason)) => (false, true, Some(reason)),
            Err(reason) => (false, false, Some(reason)),
        };
    GateDecision {
        valid,
        deferred,
        non_green_outcome: !valid,
        reason,
    }
}

/// `None` for green, the reason for a deferral, or the reason for a refusal.
fn decide(verdict: &str, check_id: &str, triage_file: &Path) -> Result<Option<String>, String> {
    let verdict: Verdict = serde_json::from_str(verdict)
        .map_err(|error| format!("The verdict cannot be read: {error}."))?;
    let recommendation = verdict
        .recommendation
        .unwrap_or_default()
        .trim()
        .to_lowercase();
    let refusal = match (verdict.valid, verdict.disposition) {
        _ if recommendation.starts_with("revise") || recommendation.starts_with("block") => {
            "The verdict recommends to revise or block."
        }
        (true, None) => return Ok(None),
        (true, Some(_)) => {
            "A valid verdict has nothing to defer, so it must not hold a disposition."
        }
        (false, None) => "The verdict is not valid, and claims no deferral.",
        (false, Some(_)) if verdict.failed_checks.is_empty() => {
            "A deferral must name the checks that failed."
        }
        (false, Some(claim)) if claim.kind != "deferred_nondeterministic" => {
            "Only a nondeterministic failure can be deferred."
        }
        (false, Some(claim)) if claim.check_id != check_id => {
            "The verdict's disposition is for another check."
        }
        (false, Some(_)) if names_it_beside_others(&verdict.failed_checks, check_id) => {
            "The verdict names other failed checks too, and one check's runs defer no other."
        }
        (false, Some(_)) => return defer(check_id, verdict.failed_checks, triage_file).map(Some),
    };
    Err(refusal.to_owned())
}

/// A lone entry is a free label. A list that holds the check's own id is a list of checks.
fn names_it_beside_others(failed_checks: &[String], check_id: &str) -> bool {
    let comparable = |name: &str| name.trim().to_lowercase();
    let names: BTreeSet<String> = failed_checks.iter().map(|its| comparable(its)).collect();
    let id = comparable(check_id);
    // Reports put the workflow before a check's name.
    let qualifies = |long: &str, short: &str| long.ends_with(&format!(" / {short}"));
    let is_it = |name: &String| *name == id || qualifies(name, &id) || qualifies(&id, name);
    names.len() > 1 && names.iter().any(is_it)
}

fn defer(check_id: &str, failed_checks: Vec<String>, triage_file: &Path) -> Result<String, String> {
    let checkout = Checkout::now(triage_file);
    // A refusal must leave no file behind, and the file may change before the lock is held, so it
    // is judged twice.
    reason_to_defer(
        &TriageFile::read(triage_file).map_err(|error| error.to_string())?,
        check_id,
        &checkout,
    )?;
    let stored = TriageFile::update(triage_file, |file| {
        let reason = reason_to_defer(file, check_id, &checkout)?;
        file.deferrals.insert(
            check_id.to_owned(),
            Deferral {
                commit: checkout.commit.clone(),
                failed_checks,
                reason: reason.clone(),
            },
        );
        Ok(reason)
    });
    stored.map_err(|error| error.to_string())?
}

fn reason_to_defer(
    file: &TriageFile,
    check_id: &str,
    checkout: &Checkout,
) -> Result<String, String> {
    let evidence = file
        .checks
        .get(check_id)
        .ok_or_else(|| format!("The triage file has no evidence for {check_id}."))?;
    if let Some(fault) = evidence.faults(check_id).first() {
        return Err(format!(
            "The evidence for {check_id} does not add up: {fault}."
        ));
    }
    let refusal = match evidence.disposition {
        _ if evidence.commit != checkout.commit => {
            "The evidence is from another commit. Repeat the check on this one."
        }
        _ if evidence.edits != checkout.edits => {
            "Tracked files have changed since the runs. Repeat the check."
        }
        Disposition::DeterministicFailure => {
            "Every run failed. A deterministic failure must be fixed."
        }
        Disposition::NotReproduced => {
            "No run failed, so nothing shows that the failure is nondeterministic."
        }
        Disposition::InsufficientEvidence => {
            "The evidence is insufficient or void. Repeat the check."
        }
        Disposition::DeferredNondeterministic => {
            let (failures, runs) = (evidence.failures, evidence.runs.len());
            return Ok(format!(
                "{check_id} failed in {failures} of {runs} runs of the same code. It is deferred as nondeterministic, and is not green."
            ));
        }
    };
    Err(refusal.to_owned())
}
