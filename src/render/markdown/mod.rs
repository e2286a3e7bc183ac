//! The report that a reviewer reads on GitHub.
//!
//! Each function gives blocks, which blank lines then separate. `check` describes one failing
//! check, and `table` sets the checks side by side. `comment` is the shorter form, which always
//! fits a pull request's comment.

mod check;
mod comment;
mod table;

pub(crate) use comment::comment;

use super::escape::markdown::{code, fence, link, prose};
use super::escape::{WebUrl, plain};
use super::headline::headline;
use super::wording::{link_name, not_shown, pending_title, scanned};
use crate::report::{Action, Cause, CheckLink, CheckVerdict, Classification, NextStep, Report};
use crate::text::count;

const DETAIL_SECTIONS: [(&str, &[Classification]); 4] = [
    (
        "Flaky Details",
        &[Classification::Flaky, Classification::SuspectedFlaky],
    ),
    (
        "Genuine Failures",
        &[Classification::Genuine, Classification::Deterministic],
    ),
    ("Unknown Failures", &[Classification::Unknown]),
    ("External Checks", &[Classification::ExternalUnknown]),
];

const ADVICE: [(Action, &str); 9] = [
    (Action::Fix, "Fix in this pull request"),
    (Action::Investigate, "Read the job's page"),
    (
        Action::UpdateBranch,
        "Update the branch, since a rerun would test the old base",
    ),
    (Action::WaitForBase, "Wait for a fix on the base branch"),
    (Action::FixSeparately, "Fix in a separate pull request"),
    (Action::AskMaintainer, "Ask a maintainer"),
    (Action::CheckExternal, "Look at the other CI system"),
    (Action::Rerun, "Rerun"),
    (Action::Wait, "Wait"),
];

/// The whole report in GitHub's Markdown.
pub(crate) fn markdown(report: &Report) -> String {
    let mut blocks = vec![format!(
        "## CI Failure Classification — PR #{}",
        report.pr_number
    )];
    blocks.extend(next_step(&report.next_step));
    blocks.push(format!(
        "**{}** · {}",
        count(report.summary.total_failures, "failure"),
        scanned(&report.scan)
    ));
    blocks.extend(table::table(&report.classifications));
    blocks.extend(not_shown(report.omitted_checks, "check").map(|text| format!("_{text}._")));
    let (held, others): (Vec<_>, Vec<_>) = report
        .classifications
        .iter()
        .partition(|check| check.is_held());
    blocks.extend(section("Held for a Rerun", details(held.into_iter())));
    for (title, classes) in DETAIL_SECTIONS {
        let checks = others
            .iter()
            .copied()
            .filter(|check| classes.contains(&check.classification));
        blocks.extend(section(title, details(checks)));
    }
    let recovered = report
        .recovered
        .iter()
        .map(|check| check_link(check) + " failed, then passed on this commit.");
    blocks.extend(section("Recovered", list(recovered)));
    blocks.extend(section(
        pending_title(report),
        list(report.pending.iter().map(check_link)),
    ));
    let gaps = report
        .gaps
        .iter()
        .map(|gap| prose(&format!("{}: {}", gap.what, gap.why)));
    blocks.extend(section("Not seen", list(gaps)));
    blocks.extend(section(
        "Notes",
        list(report.notes.iter().map(|note| prose(note))),
    ));
    blocks.extend(section("Recommendation", recommendation(report)));
    blocks.join("\n\n") + "\n"
}

fn next_step(step: &NextStep) -> Vec<String> {
    let commands: Vec<_> = step.commands.iter().map(|command| plain(command)).collect();
    let mut blocks = vec![format!("**Next step:** {}", prose(&step.summary))];
    blocks.extend((!commands.is_empty()).then(|| fence("sh", &commands)));
    blocks
}

/// A block for each check that failed by itself, then a line for each that only follows another.
fn details<'a>(checks: impl Iterator<Item = &'a CheckVerdict>) -> Vec<String> {
    let (followers, roots): (Vec<_>, Vec<_>) =
        checks.partition(|check| check.cause == Cause::AnotherJob);
    let block = |check| format!("#### {}\n\n{}", check::title(check), check::body(check));
    let mut blocks: Vec<_> = roots.into_iter().map(block).collect();
    if !followers.is_empty() {
        blocks.push("#### Following another job".to_owned());
        blocks.extend(list(followers.into_iter().map(check::one_line)));
    }
    blocks
}

fn recommendation(report: &Report) -> Vec<String> {
    let advice = ADVICE.iter().filter_map(|(action, advice)| {
        let checks = report
            .classifications
            .iter()
            .filter(|check| check.action == *action);
        let names: Vec<_> = checks.map(check::linked_name).collect();
        (!names.is_empty()).then(|| format!("{advice}: {}", names.join(", ")))
    });
    let (_, answer) = headline(report);
    std::iter::once(format!("**{answer}.**"))
        .chain(list(advice))
        .collect()
}

fn check_link(check: &CheckLink) -> String {
    format!(
        "**{}**",
        link(&code(&link_name(check)), WebUrl::of(&check.url))
    )
}

/// Nothing if there are no `blocks`.
fn section(title: &str, blocks: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut blocks: Vec<_> = blocks.into_iter().collect();
    if !blocks.is_empty() {
        blocks.insert(0, format!("### {title}"));
    }
    blocks
}

fn list(items: impl Iterator<Item = String>) -> Option<String> {
    let lines: Vec<_> = items
        .filter(|item| !item.is_empty())
        .map(|item| format!("- {item}"))
        .collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}
