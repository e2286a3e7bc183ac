//! The words and groupings that every format shares. Text taken from a report is still unescaped
//! here.

use super::escape;
use crate::report::{
    CheckLink, CheckVerdict, Classification, Confidence, FailingTest, Report, Scan, Status,
    Strength,
};
use crate::text::{count, shorten};

pub(super) const EXCERPT_LINES: usize = 20;
const QUOTED_LINE_BYTES: usize = 400;

/// Whether either of the fields that say so has the check stop a merge.
pub(super) fn blocks(check: &CheckVerdict) -> bool {
    check.blocks_merge || check.classification.blocks_merge()
}

/// A held check's class would read as if it were cleared.
pub(super) fn verdict_name(check: &CheckVerdict) -> &'static str {
    if check.is_held() {
        "Held"
    } else {
        class_name(check.classification)
    }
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

pub(super) fn confidence_name(confidence: Confidence) -> &'static str {
    match confidence {
        Confidence::Certain => "Certain",
        Confidence::High => "High",
        Confidence::Moderate => "Moderate",
        Confidence::Low => "Low",
    }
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

/// What sets a check apart, such as "required" and "attempt 2".
pub(super) fn check_facts(check: &CheckVerdict) -> Vec<String> {
    let required = check
        .required
        .map(|required| if required { "required" } else { "not required" }.to_owned());
    let attempt = check
        .attempt
        .filter(|&attempt| attempt > 1)
        .map(|attempt| format!("attempt {attempt}"));
    let folded =
        (check.occurrences > 1).then(|| format!("{} checks of this name", check.occurrences));
    [required, attempt, folded].into_iter().flatten().collect()
}

/// "src/cart.test.js:7".
pub(super) fn location(test: &FailingTest) -> Option<String> {
    let file = test.file.as_deref()?;
    Some(
        test.line
            .map_or_else(|| file.to_owned(), |line| format!("{file}:{line}")),
    )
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

/// Which way a piece of evidence points.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Bearing {
    Against,
    Flaky,
    Context,
}

impl Bearing {
    pub(super) fn of(strength: Strength) -> Self {
        if strength == Strength::None {
            Self::Context
        } else {
            Self::Flaky
        }
    }

    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Against => "Against a flake",
            Self::Flaky => "For a flake",
            Self::Context => "Context",
        }
    }
}

/// A signal or a counter-signal.
pub(super) struct Evidence<'a> {
    pub(super) bearing: Bearing,
    pub(super) detail: &'a str,
    pub(super) urls: &'a [String],
    /// The check's reason says this already.
    pub(super) is_in_reason: bool,
}

/// What speaks against a flake, what speaks for one, and then context.
pub(super) fn evidence(check: &CheckVerdict) -> Vec<Evidence<'_>> {
    let reason = check.reason.to_lowercase();
    let counter_signals = check
        .counter_signals
        .iter()
        .map(|signal| (Bearing::Against, &signal.detail, &signal.urls));
    let signals = check
        .signals
        .iter()
        .map(|signal| (Bearing::of(signal.strength), &signal.detail, &signal.urls));
    let mut evidence: Vec<_> = counter_signals
        .chain(signals)
        .map(|(bearing, detail, urls)| {
            let is_in_reason = reason.contains(detail.to_lowercase().trim_end_matches('.'));
            Evidence {
                bearing,
                detail,
                urls,
                is_in_reason,
            }
        })
        .collect();
    evidence.sort_by_key(|item| item.bearing);
    evidence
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
