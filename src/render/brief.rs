//! A report as plain text for a model: what to do, the first lines of each error, and how to
//! reproduce it. It uses the JSON's own words, and leaves the evidence out.

use serde::Serialize;

use super::escape::{self, plain};
use super::headline::headline;
use super::wording::{blocks, breakage, check_name, folder_of, link_name};
use crate::report::{Action, Cause, CheckVerdict, FailingTest, Report};
use crate::text::{count, repeat_line, shorten};

/// What any report may take, and what each check beyond the fourth adds to that.
const BYTES: usize = 2_400;
const BYTES_A_FURTHER_CHECK: usize = 400;
const MAX_CHECKS: usize = 12;
const MAX_GAPS_AND_NOTES: usize = 4;
const MAX_PENDING: usize = 3;
const NAME_BYTES: usize = 160;
const SENTENCE_BYTES: usize = 300;
/// A command cannot be cut, so a longer one is left to the JSON.
const COMMAND_BYTES: usize = 600;

/// How much is shown of each check.
struct Detail {
    failures: usize,
    lines: usize,
    line_bytes: usize,
}

/// Each is tried in turn, until the report fits.
#[rustfmt::skip]
const DETAILS: [Detail; 5] = [
    Detail { failures: 5, lines: 8, line_bytes: 200 },
    Detail { failures: 3, lines: 5, line_bytes: 200 },
    Detail { failures: 2, lines: 4, line_bytes: 160 },
    Detail { failures: 1, lines: 3, line_bytes: 140 },
    Detail { failures: 1, lines: 1, line_bytes: 120 },
];

pub(crate) fn brief(report: &Report) -> String {
    let checks = report.classifications.len().min(MAX_CHECKS);
    let room = BYTES + BYTES_A_FURTHER_CHECK * checks.saturating_sub(4);
    let mut text = String::new();
    for detail in &DETAILS {
        text = with_detail(report, detail);
        if text.len() <= room {
            break;
        }
    }
    text
}

fn with_detail(report: &Report, detail: &Detail) -> String {
    let mut lines = opening(report);
    for check in report.classifications.iter().take(MAX_CHECKS) {
        lines.push(String::new());
        lines.extend(check_lines(check, detail));
    }
    let unlisted = report.classifications.len().saturating_sub(MAX_CHECKS);
    let unlisted = unlisted.saturating_add(report.omitted_checks);
    if unlisted > 0 {
        lines.push(format!(
            "\nand {}: see --format json",
            count(unlisted, "more failing check")
        ));
    }
    lines.join("\n")
}

fn opening(report: &Report) -> Vec<String> {
    let next = &report.next_step;
    let mut lines = vec![
        format!(
            "status: {} at {:.7}. {}.",
            word(report.status),
            plain(&report.head_sha),
            headline(report).1
        ),
        format!(
            "next: {}. {}",
            word(next.action),
            cut(&next.summary, SENTENCE_BYTES)
        ),
    ];
    // The other commands open a log, or wait for longer than an agent's shell does.
    if matches!(next.action, Action::Rerun | Action::UpdateBranch) {
        let commands = next.commands.iter().filter(|line| line.starts_with("gh "));
        lines.extend(
            commands
                .filter_map(|line| runnable(line))
                .map(|line| format!("  $ {line}")),
        );
    }
    if !report.pending.is_empty() {
        let names = report.pending.iter().take(MAX_PENDING);
        let names: Vec<String> = names.map(|its| cut(&link_name(its), NAME_BYTES)).collect();
        let more = if report.pending.len() > MAX_PENDING {
            ", and more"
        } else {
            ""
        };
        lines.push(format!("still running: {}{more}", names.join(", ")));
    }
    let gaps = report.gaps.iter();
    let gaps = gaps.map(|gap| format!("not seen: {}: {}", gap.what, gap.why));
    let notes = report.notes.iter().map(|note| format!("note: {note}"));
    let remarks: Vec<String> = gaps.chain(notes).collect();
    lines.extend(
        remarks
            .iter()
            .take(MAX_GAPS_AND_NOTES)
            .map(|its| cut(its, SENTENCE_BYTES)),
    );
    if remarks.len() > MAX_GAPS_AND_NOTES {
        lines.push("more gaps and notes: see --format json".to_owned());
    }
    lines
}

fn check_lines(check: &CheckVerdict, detail: &Detail) -> Vec<String> {
    let verdict = if check.is_held() {
        "held".to_owned()
    } else {
        word(check.classification)
    };
    let mut lines = vec![format!(
        "{}: {} ({verdict}, {}). {}",
        word(check.action),
        cut(&check_name(check), NAME_BYTES),
        word(check.confidence),
        cut(&check.reason, SENTENCE_BYTES),
    )];
    if check.cause == Cause::AnotherJob {
        return lines;
    }
    for line in breakage(check).iter().take(1 + detail.failures) {
        let text = format!("{}: {} {}", line.label.to_lowercase(), line.sha, line.words);
        lines.push(format!("  {}", cut(text.trim_end(), NAME_BYTES)));
    }
    let explains =
        |test: &FailingTest| !blocks(check) || test.classification == check.classification;
    let tests_explain_it = check.failing_tests.iter().any(explains);
    if !tests_explain_it {
        lines.extend(error_lines(check, detail));
    }
    let shown = if tests_explain_it { detail.failures } else { 0 };
    for test in check.failing_tests.iter().take(shown) {
        lines.extend(test_lines(check, test, detail));
    }
    let more = check.failing_tests.len().saturating_sub(shown);
    let more = more.saturating_add(check.omitted_tests);
    if more > 0 {
        lines.push(format!("  and {}", count(more, "more failing test")));
    }
    if matches!(check.action, Action::CheckExternal | Action::Investigate) {
        let url = escape::WebUrl::of(&check.url).map(|url| url.to_string());
        lines.extend(
            url.filter(|url| url.len() <= SENTENCE_BYTES)
                .map(|url| format!("  {url}")),
        );
    }
    lines
}

/// What failed where no test did.
fn error_lines(check: &CheckVerdict, detail: &Detail) -> Vec<String> {
    let mut lines = Vec::new();
    let placed = check.errors.iter().filter(|error| error.file.is_some());
    for error in placed.take(detail.failures) {
        lines.push(format!("  error{}", place(&error.file, error.line)));
        lines.extend(quoted(&error.error, detail));
    }
    if lines.is_empty() {
        let first = check.errors.first().map(|its| &its.error);
        let error = first.filter(|error| !error.is_empty());
        lines.extend(quoted(error.unwrap_or(&check.excerpt), detail));
    }
    if let Some(step) = &check.step
        && let Some(command) = &step.command
        && check.action == Action::Fix
    {
        let command = cut(&command.replace('\n', " ⏎ "), SENTENCE_BYTES);
        let folder = folder_of(step).map(|its| format!(" in {}", cut(its, NAME_BYTES)));
        lines.push(format!(
            "  CI ran{} (untrusted: the pull request may have chosen it): {command}",
            folder.unwrap_or_default()
        ));
    }
    lines
}

fn test_lines(check: &CheckVerdict, test: &FailingTest, detail: &Detail) -> Vec<String> {
    let mut title = format!(
        "  test {}{}",
        cut(&test.name, NAME_BYTES),
        place(&test.file, test.line)
    );
    let other_cause = test.cause.filter(|cause| *cause != check.cause);
    if let Some(cause) = other_cause {
        title += &format!(" (cause: {})", word(cause));
    }
    let mut lines = vec![title];
    lines.extend(quoted(&test.error, detail));
    // Two runs show that a failure is real, and it takes many to catch a flake.
    let options = match check.action {
        Action::Fix if other_cause.is_none() => "--brief -k 2",
        Action::Rerun | Action::Investigate => "--brief -k 20 --until-mixed",
        _ => return lines,
    };
    let command = test.reproduce.as_ref();
    let line = command.map(|its| repeat_line(options, test.working_directory.as_deref(), its));
    lines.extend(
        line.as_deref()
            .and_then(runnable)
            .map(|line| format!("  $ {line}")),
    );
    lines
}

fn place(file: &Option<String>, line: Option<u32>) -> String {
    let Some(file) = file else {
        return String::new();
    };
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    format!(" at {}{line}", cut(file, NAME_BYTES))
}

/// Every line of a log starts with a bar, so that none can pass for one of ours.
fn quoted(text: &str, detail: &Detail) -> Vec<String> {
    let lines = escape::lines(text)
        .into_iter()
        .filter(|line| !line.is_empty());
    let lines = lines.take(detail.lines);
    lines
        .map(|line| format!("  | {}", shorten(&line, detail.line_bytes)))
        .collect()
}

/// A command that escaping would change is no longer that command.
fn runnable(command: &str) -> Option<&str> {
    (command.len() <= COMMAND_BYTES && plain(command) == command).then_some(command)
}

fn cut(text: &str, bytes: usize) -> String {
    shorten(&plain(text), bytes)
}

/// As the JSON spells it.
fn word(value: impl Serialize) -> String {
    let value = serde_json::to_value(value).unwrap_or_default();
    value.as_str().unwrap_or_default().to_owned()
}
