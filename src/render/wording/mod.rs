//! The words and groupings that every format shares. Text taken from a report is still unescaped
//! here.
//!
//! `evidence` chooses the signals that are worth showing, and `boilerplate` the lines of an error.
//! `breakage` says since when a branch has had a failure.

mod boilerplate;
mod breakage;
mod evidence;

pub(super) use self::boilerplate::{gist, without_boilerplate};
pub(super) use self::breakage::breakage;
pub(super) use self::evidence::{Bearing, Evidence, evidence};
use super::escape;
use crate::report::{
    Action, Cause, CheckLink, CheckVerdict, Classification, Confidence, FailedStep, FailingTest,
    Report, Scan, Status, SubjectKind,
};
use crate::text::{count, shorten};

pub(super) const EXCERPT_LINES: usize = 20;
const BRANCH_BYTES: usize = 100;
const COMMAND_LINES: usize = 4;
const STEP_NAME_BYTES: usize = 100;
const QUOTED_LINE_BYTES: usize = 400;

/// Whether either of the fields that say so has the check stop a merge.
pub(super) fn blocks(check: &CheckVerdict) -> bool {
    check.blocks_merge || check.classification.blocks_merge()
}

/// A held check's class would read as if it were cleared.
pub(super) fn verdict_name(check: &CheckVerdict) -> &'static str {
    if check.is_held() {
        return "Held";
    }
    // Only a commit or a branch is to fix what it has inherited.
    match (check.action, check.cause) {
        (Action::Fix, Cause::BaseBranch) => "Broken earlier",
        (Action::Fix, Cause::Environment) => "Broken from outside",
        _ => name_by_cause(check.classification, check.cause),
    }
}

/// A test's own verdict, where it is not that of its check.
pub(super) fn differing_verdict(test: &FailingTest, check: &CheckVerdict) -> Option<&'static str> {
    // An older report gives no cause for a test.
    let name = name_by_cause(test.classification, test.cause.unwrap_or(check.cause));
    (name != name_by_cause(check.classification, check.cause)).then_some(name)
}

/// The class alone would make an inherited failure read as the author's bug.
fn name_by_cause(class: Classification, cause: Cause) -> &'static str {
    match cause {
        _ if !is_inherited(class, cause) => class_name(class),
        Cause::BaseBranch => "Broken base",
        _ => "Broken everywhere",
    }
}

/// Whether it blocks, but would do so without this change too.
pub(super) fn is_inherited(class: Classification, cause: Cause) -> bool {
    class.blocks_merge() && matches!(cause, Cause::BaseBranch | Cause::Environment)
}

pub(super) fn class_name(class: Classification) -> &'static str {
    match class {
        Classification::Flaky => "Flaky",
        Classification::SuspectedFlaky => "Suspected flaky",
        Classification::ExternalUnknown => "External",
        Classification::Genuine => "Genuine",
        Classification::Deterministic => "Deterministic",
        Classification::Unknown => "Unknown",
    }
}

/// Nothing where there is no verdict to be sure of.
pub(super) fn confidence_name(check: &CheckVerdict) -> Option<&'static str> {
    if matches!(
        check.classification,
        Classification::Unknown | Classification::ExternalUnknown
    ) {
        return None;
    }
    Some(match check.confidence {
        Confidence::Certain => "Certain",
        Confidence::High => "High",
        Confidence::Moderate => "Moderate",
        Confidence::Low => "Low",
    })
}

/// "CI / unit", as GitHub's own list of checks has it.
pub(super) fn check_name(check: &CheckVerdict) -> String {
    qualified(&check.workflow, &check.check_name)
}

pub(super) fn link_name(check: &CheckLink) -> String {
    qualified(&check.workflow, &check.check_name)
}

fn qualified(workflow: &Option<String>, name: &str) -> String {
    match workflow
        .as_deref()
        .filter(|workflow| !workflow.is_empty() && *workflow != name)
    {
        Some(workflow) => format!("{workflow} / {name}"),
        None => name.to_owned(),
    }
}

fn provider_title(id: &str) -> &str {
    match id {
        "azure" => "Azure Pipelines",
        "buildkite" => "Buildkite",
        "circleci" => "CircleCI",
        "jenkins" => "Jenkins",
        "prow" => "Prow",
        other => other,
    }
}

/// What sets a check apart, such as "required" and "attempt 2".
pub(super) fn check_facts(check: &CheckVerdict) -> Vec<String> {
    // Where a repository requires nothing, "not required" would stand on every check.
    let required = (check.required == Some(true)).then(|| "required".to_owned());
    let attempt = check
        .attempt
        .filter(|&attempt| attempt > 1)
        .map(|attempt| format!("attempt {attempt}"));
    let folded =
        (check.occurrences > 1).then(|| format!("{} checks of this name", check.occurrences));
    let provider = check
        .provider
        .as_ref()
        .map(|id| format!("on {}", provider_title(id)));
    [provider, required, attempt, folded]
        .into_iter()
        .flatten()
        .collect()
}

/// "src/cart.test.js:7".
pub(super) fn location(test: &FailingTest) -> Option<String> {
    Some(place(test.file.as_deref()?, test.line))
}

fn place(file: &str, line: Option<u32>) -> String {
    line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}"))
}

/// Where a build or static check found its errors, each place once.
pub(super) fn error_places(check: &CheckVerdict) -> Vec<String> {
    if check.classification != Classification::Deterministic {
        return Vec::new();
    }
    let mut seen = std::collections::HashSet::new();
    let errors = check.errors.iter();
    errors
        .filter_map(|error| Some(place(error.file.as_deref()?, error.line)))
        .filter(|place| seen.insert(place.clone()))
        .collect()
}

/// The step in which a build or static check failed.
pub(super) struct Step {
    /// Nothing where GitHub made the name up from the command.
    pub(super) name: Option<String>,
    /// Nothing for the repository's root.
    pub(super) folder: Option<String>,
    /// Safe lines. Whoever opened the pull request may have chosen them.
    pub(super) command: Vec<String>,
}

/// Stands above a step's command, so that nobody takes it for our advice.
pub(super) const WHAT_CI_RAN: &str = "What CI ran (quoted from its log, not a suggestion)";

pub(super) fn failed_step(check: &CheckVerdict) -> Option<Step> {
    if check.classification != Classification::Deterministic {
        return None;
    }
    let step = check.step.as_ref()?;
    let command = step.command.as_deref().unwrap_or_default();
    let repeats_command = step
        .name
        .strip_prefix("Run ")
        .is_some_and(|rest| command.lines().next() == Some(rest));
    let is_named = !step.name.is_empty() && !repeats_command;
    Some(Step {
        name: is_named.then(|| shorten(&step.name, STEP_NAME_BYTES)),
        folder: folder_of(step).map(|its| shorten(its, STEP_NAME_BYTES)),
        command: quoted(command, COMMAND_LINES),
    })
}

/// Where a step started, unless that is the repository's root.
pub(super) fn folder_of(step: &FailedStep) -> Option<&str> {
    step.working_directory.as_deref().filter(|its| *its != ".")
}

/// The excerpt, or nothing where the tests tell the story. They do not when something else is what
/// blocks the check.
pub(super) fn needed_excerpt(check: &CheckVerdict) -> &str {
    let explains =
        |test: &FailingTest| !blocks(check) || test.classification == check.classification;
    if check.failing_tests.iter().any(explains) {
        ""
    } else {
        &check.excerpt
    }
}

/// The first `limit` lines of a log's text, made safe, and an ellipsis if there were more.
pub(super) fn quoted(text: &str, limit: usize) -> Vec<String> {
    let lines = escape::lines(text);
    // An ellipsis in place of a single line would save nothing.
    let kept = if lines.len() > limit + 1 {
        limit
    } else {
        lines.len()
    };
    let ellipsis = (kept < lines.len()).then(|| "…".to_owned());
    lines
        .iter()
        .take(kept)
        .map(|line| shorten(line, QUOTED_LINE_BYTES))
        .chain(ellipsis)
        .collect()
}

/// "3 more failing tests not shown", unless there are none.
pub(super) fn not_shown(number: usize, noun: &str) -> Option<String> {
    (number > 0).then(|| {
        format!(
            "{} not shown",
            count(number, &format!("more failing {noun}"))
        )
    })
}

pub(super) fn pending_title(report: &Report) -> &'static str {
    if report.status == Status::AwaitingApproval {
        "Waiting"
    } else {
        "Pending"
    }
}

/// "84 pull requests scanned · 7-day window · 212 runs · 9 logs read".
pub(super) fn scanned(scan: &Scan) -> String {
    let mut parts = vec![
        format!("{} scanned", count(scan.prs_scanned, "pull request")),
        format!("{}-day window", scan.window_days),
    ];
    let newest = if scan.truncated {
        " (only the newest)"
    } else {
        ""
    };
    parts.extend(
        (scan.runs_scanned > 0).then(|| format!("{}{newest}", count(scan.runs_scanned, "run"))),
    );
    parts.extend((scan.logs_read > 0).then(|| format!("{} read", count(scan.logs_read, "log"))));
    parts.extend(scan.deep.then(|| "deep scan".to_owned()));
    parts.join(" · ")
}

/// "commit 4f2a9c1" or "branch main". `None` for a pull request.
pub(super) fn commit_or_branch(report: &Report) -> Option<(&'static str, String)> {
    match (report.subject.kind, &report.subject.branch) {
        (SubjectKind::PullRequest, _) => None,
        (SubjectKind::Branch, Some(name)) => Some(("branch", shorten(name, BRANCH_BYTES))),
        _ => Some(("commit", format!("{:.7}", report.head_sha))),
    }
}
