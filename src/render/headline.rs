//! The one line that answers "is it the author's fault?".

use super::wording::blocks;
use crate::report::{
    Action, Cause, CheckVerdict, Classification, Confidence, Report, Status, SubjectKind,
};

/// How a piece of news should look.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Good,
    /// Neither good nor bad yet, or not wholly seen.
    Open,
    Bad,
}

impl Tone {
    /// The tone for a reader without colour.
    pub(super) fn symbol(self) -> &'static str {
        match self {
            Self::Good => "✓",
            Self::Open => "!",
            Self::Bad => "✗",
        }
    }
}

/// The answer, without a full stop.
pub(super) fn headline(report: &Report) -> (Tone, &'static str) {
    let checks = &report.classifications;
    let has = |class| checks.iter().any(|check| check.classification == class);
    let is_only_suspected =
        has(Classification::SuspectedFlaky) || report.summary.suspected_flaky > 0;
    match report.status {
        // A report from a file may contradict itself, and then the worse half is believed.
        _ if checks.iter().any(blocks) => (Tone::Bad, blame(report)),
        Status::Blocking => (Tone::Bad, blame(report)),
        _ if report.next_step.action == Action::ResolveConflicts => (
            Tone::Open,
            "No answer: a conflict with the base branch keeps CI from running",
        ),
        _ if report.subject.closed && !report.pending.is_empty() => (
            Tone::Open,
            "No answer: it was closed before its checks had finished",
        ),
        Status::AwaitingApproval => (
            Tone::Open,
            "No answer yet: a workflow waits for a maintainer's approval",
        ),
        Status::Pending => (Tone::Open, "No answer yet: checks are still running"),
        Status::NoChecks => (Tone::Open, "No answer: no check ran on this commit"),
        _ if !report.pending.is_empty() => {
            (Tone::Open, "No answer yet: some checks have not finished")
        }
        _ if has(Classification::ExternalUnknown) => (
            Tone::Open,
            "No answer: a check failed outside GitHub Actions",
        ),
        _ if has_held(report) => (
            Tone::Open,
            "Looks transient, but this change could cause it: one rerun will tell",
        ),
        Status::Unverified => (
            Tone::Open,
            "No answer: some checks have not run, or could not be seen",
        ),
        Status::Passing if checks.is_empty() && report.gaps.is_empty() => {
            (Tone::Good, "Every check passed")
        }
        Status::Passing if checks.is_empty() => (
            Tone::Open,
            "No failure was found, but not everything could be seen",
        ),
        _ if !report.gaps.is_empty() => (
            Tone::Open,
            "The failures look flaky, but not everything could be seen",
        ),
        _ if report.subject.kind == SubjectKind::Branch && is_only_suspected => (
            Tone::Good,
            "Probably not broken: the failures look transient",
        ),
        _ if report.subject.kind == SubjectKind::Branch => {
            (Tone::Good, "Not broken: every failure is flaky")
        }
        _ if is_only_suspected => (
            Tone::Good,
            "Probably not this change's fault: the failures look transient",
        ),
        Status::NotBlocking | Status::Passing => (
            Tone::Good,
            "Not this change's fault: every failure is flaky",
        ),
    }
}

fn blame(report: &Report) -> &'static str {
    let is_root_blocker = |check: &&CheckVerdict| blocks(check) && check.cause != Cause::AnotherJob;
    let roots: Vec<_> = report
        .classifications
        .iter()
        .filter(is_root_blocker)
        .collect();
    let any = |cause| roots.iter().any(|check| check.cause == cause);
    let only = |causes: &[Cause]| {
        !roots.is_empty() && roots.iter().all(|check| causes.contains(&check.cause))
    };
    let mut own = roots.iter().filter(|check| check.cause == Cause::Change);
    let is_surely_own = own.any(|check| is_sure(check.confidence));
    let is_real = any(Cause::Change) || any(Cause::BaseBranch) || any(Cause::Environment);
    if is_real && report.subject.kind != SubjectKind::PullRequest {
        blame_without_a_pull(report.subject.kind, &roots)
    } else if is_surely_own {
        "This change broke CI"
    } else if any(Cause::Change) {
        "This change probably broke CI"
    } else if only(&[Cause::Infrastructure]) && roots.iter().all(|check| check.rule == "set_up") {
        "Blocked: a job could not be set up, so this change is untested"
    } else if only(&[Cause::Infrastructure]) {
        "Blocked: the infrastructure keeps failing, so this change is untested"
    } else if !only(&[Cause::BaseBranch, Cause::Environment]) {
        "Blocked, and it is not clear whose fault it is"
    } else {
        match (any(Cause::BaseBranch), everything_was_judged(report)) {
            (true, true) => "Not this change's fault, but blocked: the base branch failed too",
            (true, false) => "Blocked by the base branch; this change is not cleared yet",
            (false, true) => "Not this change's fault, but blocked: every change fails this way",
            (false, false) => {
                "Blocked by a failure that every change has; this change is not cleared yet"
            }
        }
    }
}

/// Some of the `roots` are real failures.
fn blame_without_a_pull(kind: SubjectKind, roots: &[&CheckVerdict]) -> &'static str {
    let with = |cause| roots.iter().filter(move |check| check.cause == cause);
    let has_one_suspect = |check: &&CheckVerdict| {
        let since = check.broken_since.as_ref();
        since.is_some_and(|its| its.complete && its.suspects.len() == 1)
    };
    let is_surely_broken = roots.iter().any(|check| is_sure(check.confidence));
    let mut only_its_own = with(Cause::Change).copied().filter(has_one_suspect);
    if with(Cause::Change).chain(with(Cause::BaseBranch)).count() == 0 {
        "Red, and probably through something outside the repository"
    } else if kind == SubjectKind::Branch && is_surely_broken {
        "This branch is broken"
    } else if kind == SubjectKind::Branch {
        "This branch is probably broken"
    } else if only_its_own.clone().any(|check| is_sure(check.confidence)) {
        "This commit broke CI"
    } else if only_its_own.next().is_some() {
        "This commit probably broke CI"
    } else if with(Cause::Change).count() > 0 {
        "This commit, or one before it that was not tested, probably broke CI"
    } else {
        "The branch was broken before this commit"
    }
}

fn is_sure(confidence: Confidence) -> bool {
    matches!(confidence, Confidence::Certain | Confidence::High)
}

fn has_held(report: &Report) -> bool {
    report.summary.held > 0 || report.classifications.iter().any(CheckVerdict::is_held)
}

fn everything_was_judged(report: &Report) -> bool {
    let is_external =
        |check: &CheckVerdict| check.classification == Classification::ExternalUnknown;
    report.gaps.is_empty()
        && !has_held(report)
        && report.next_step.action != Action::ResolveConflicts
        && report.pending.is_empty()
        && report.omitted_checks == 0
        && !report.classifications.iter().any(is_external)
}
