//! The report that a reviewer reads on GitHub.
//!
//! Each function gives blocks, which blank lines then separate. `check` describes one failing
//! check, and `table` sets the checks side by side. `comment` is the shorter form, which always
//! fits a pull request's comment, and `reruns` what it says of a rerun that has been started.

mod check;
mod comment;
mod reruns;
mod table;

pub(crate) use comment::comment;
pub(crate) use reruns::Rerun;

use super::escape::markdown::{code, fence, link, prose};
use super::escape::{WebUrl, plain};
use super::headline::{Tone, headline};
use super::wording::{
    commit_or_branch, is_inherited, link_name, not_shown, pending_title, scanned,
};
use crate::report::{Action, Cause, CheckLink, CheckVerdict, Classification, NextStep, Report};
use crate::text::count;

/// The headings under which checks are described, in order: what the author must act on is first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Genuine,
    Unknown,
    Inherited,
    Held,
    External,
    Flaky,
}

const SECTIONS: [(Section, &str); 6] = [
    (Section::Genuine, "Genuine Failures"),
    (Section::Unknown, "Unknown Failures"),
    (Section::Inherited, "Broken Without This Change"),
    (Section::Held, "Held for a Rerun"),
    (Section::External, "External Checks"),
    (Section::Flaky, "Flaky Details"),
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
    let subject = match commit_or_branch(report) {
        Some((noun, name)) => format!("{noun} {}", code(&name)),
        None => format!("PR #{}", report.pr_number),
    };
    let mut blocks = vec![format!("## CI Failure Classification — {subject}")];
    blocks.push(format!("**{}**", answer(report)));
    blocks.extend(next_step(&report.next_step));
    blocks.push(format!(
        "**{}** · {}",
        count(report.summary.total_failures, "failure"),
        scanned(&report.scan)
    ));
    blocks.extend(table::table(&report.classifications));
    blocks.extend(not_shown(report.omitted_checks, "check").map(|text| format!("_{text}._")));
    blocks.extend(details(&report.classifications));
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
    blocks.extend(section("Recommendation", [recommendation(report)]));
    blocks.join("\n\n") + "\n"
}

/// The headline after its emoji.
fn answer(report: &Report) -> String {
    let (tone, answer) = headline(report);
    let emoji = match tone {
        Tone::Good => "✅",
        Tone::Open => "⚠️",
        Tone::Bad => "❌",
    };
    format!("{emoji} {answer}")
}

fn next_step(step: &NextStep) -> Vec<String> {
    let commands: Vec<_> = step.commands.iter().map(|command| plain(command)).collect();
    let mut blocks = vec![format!("**Next step:** {}", prose(&step.summary))];
    blocks.extend((!commands.is_empty()).then(|| fence("sh", &commands)));
    blocks
}

/// A block for each check that failed by itself, then a line for each that only follows another.
fn details(checks: &[CheckVerdict]) -> Vec<String> {
    let (followers, roots): (Vec<_>, Vec<_>) = checks
        .iter()
        .partition(|check| check.cause == Cause::AnotherJob);
    let mut blocks = Vec::new();
    for (wanted, title) in SECTIONS {
        let accounts = roots
            .iter()
            .filter(|check| section_of(check) == wanted)
            .map(|check| format!("#### {}\n\n{}", check::title(check), check::body(check)));
        blocks.extend(section(title, accounts));
    }
    let lines = list(followers.into_iter().map(check::one_line));
    blocks.extend(section("Following Another Job", lines));
    blocks
}

fn section_of(check: &CheckVerdict) -> Section {
    match check.classification {
        _ if check.is_held() => Section::Held,
        class if is_inherited(class, check.cause) && check.action != Action::Fix => {
            Section::Inherited
        }
        Classification::Genuine | Classification::Deterministic => Section::Genuine,
        Classification::Unknown => Section::Unknown,
        Classification::ExternalUnknown => Section::External,
        Classification::Flaky | Classification::SuspectedFlaky => Section::Flaky,
    }
}

/// What to do about each check. The heading always stands, so without checks it has the answer.
fn recommendation(report: &Report) -> String {
    if report.subject.closed {
        return prose(&report.next_step.summary);
    }
    let advice = ADVICE.iter().filter_map(|(action, advice)| {
        let checks = report
            .classifications
            .iter()
            .filter(|check| check.action == *action);
        let names: Vec<_> = checks.map(check::linked_name).collect();
        let has_no_pull = *action == Action::Fix && commit_or_branch(report).is_some();
        let advice = if has_no_pull { "Fix" } else { advice };
        (!names.is_empty()).then(|| format!("{advice}: {}", names.join(", ")))
    });
    list(advice).unwrap_or_else(|| format!("{}.", headline(report).1))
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
