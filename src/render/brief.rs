//! A report as plain text for a model: what to do, the first lines of each error, and how to
//! reproduce it. It uses the JSON's own words, and leaves the evidence out.

use serde::Serialize;

use super::escape::{self, plain};
use super::headline::headline;
use super::wording::{blocks, breakage, check_name, folder_of, link_name, without_boilerplate};
use crate::report::{Action, Cause, CheckVerdict, FailingTest, NextStep, Report, Status};
use crate::text::{count, repeat_line, shorten};

/// What any report may take, and what each check beyond the fourth adds to that.
const BYTES: usize = 2_400;
const BYTES_A_FURTHER_CHECK: usize = 400;
const MAX_CHECKS: usize = 12;
const MAX_PENDING: usize = 3;
/// Those on a closed pull request and on the local commit come first, and no gap displaces them.
const NOTES_ALWAYS_SHOWN: usize = 2;
/// A report lists no more of a check's errors, and does not count the rest.
const ERRORS_IN_A_REPORT: usize = 5;
const COMMAND_LEFT_OUT: &str = "  command: see --format json";

/// How much is shown.
#[derive(Clone, Copy)]
struct Detail {
    /// For each check. With none, a check has only its first line.
    failures: usize,
    lines: usize,
    line_bytes: usize,
    name_bytes: usize,
    sentence_bytes: usize,
    /// For a test's command, and for those of the next step together. A command cannot be cut, so
    /// a longer one is left to the JSON.
    command_bytes: usize,
    gaps_and_notes: usize,
    /// A test's command names it too.
    names_a_test_twice: bool,
    /// Otherwise only the first check that has a command shows it.
    shows_every_command: bool,
}

const FULL: Detail = Detail {
    failures: 5,
    lines: 8,
    line_bytes: 200,
    name_bytes: 160,
    sentence_bytes: 300,
    command_bytes: 600,
    gaps_and_notes: 4,
    names_a_test_twice: true,
    shows_every_command: true,
};
#[rustfmt::skip]
const ONE_LINE: Detail = Detail { failures: 1, lines: 1, line_bytes: 120, ..FULL };
#[rustfmt::skip]
const ONE_COMMAND: Detail = Detail { names_a_test_twice: false, shows_every_command: false, ..ONE_LINE };
#[rustfmt::skip]
const SHORT: Detail = Detail { line_bytes: 80, name_bytes: 60, sentence_bytes: 130, gaps_and_notes: 2, ..ONE_COMMAND };

/// Each is tried in turn, until the report fits. The last fits whatever the text.
#[rustfmt::skip]
const DETAILS: [Detail; 10] = [
    FULL,
    Detail { failures: 3, lines: 5, ..FULL },
    Detail { failures: 2, lines: 4, line_bytes: 160, ..FULL },
    Detail { failures: 1, lines: 3, line_bytes: 140, ..FULL },
    ONE_LINE,
    Detail { names_a_test_twice: false, ..ONE_LINE },
    ONE_COMMAND,
    Detail { name_bytes: 100, sentence_bytes: 160, ..ONE_COMMAND },
    SHORT,
    Detail { failures: 0, command_bytes: 200, gaps_and_notes: 1, ..SHORT },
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
    let mut lines = opening(report, detail);
    let mut detail = *detail;
    for check in report.classifications.iter().take(MAX_CHECKS) {
        let its_lines = check_lines(check, &detail);
        if !detail.shows_every_command && its_lines.iter().any(|line| line.starts_with("  $ ")) {
            detail.command_bytes = 0;
        }
        lines.push(String::new());
        lines.extend(its_lines);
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

fn opening(report: &Report, detail: &Detail) -> Vec<String> {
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
            cut(&next.summary, detail.sentence_bytes)
        ),
    ];
    lines.extend(next_commands(next, detail));
    lines.extend(unfinished(report, detail));
    lines.extend(gaps_and_notes(report, detail));
    lines
}

fn next_commands(next: &NextStep, detail: &Detail) -> Vec<String> {
    // The other commands open a log, or wait for longer than an agent's shell does.
    if !matches!(next.action, Action::Rerun | Action::UpdateBranch) {
        return Vec::new();
    }
    let (mut lines, mut room) = (Vec::new(), detail.command_bytes);
    // Each check has its own line on how to repeat it.
    let commands = next.commands.iter();
    for command in commands.filter(|line| !line.contains("ci-flake-classifier repeat ")) {
        let Some(line) = command_line(command, room) else {
            lines.push(COMMAND_LEFT_OUT.to_owned());
            break;
        };
        room = room.saturating_sub(line.len() + 1);
        lines.push(line);
    }
    lines
}

fn unfinished(report: &Report, detail: &Detail) -> Option<String> {
    if report.pending.is_empty() || report.subject.closed {
        return None;
    }
    let state = match report.status {
        Status::AwaitingApproval => "awaiting approval",
        _ => "still running",
    };
    let names = report.pending.iter().take(MAX_PENDING);
    let names: Vec<String> = names
        .map(|its| cut(&link_name(its), detail.name_bytes))
        .collect();
    let more = if report.pending.len() > MAX_PENDING {
        ", and more"
    } else {
        ""
    };
    Some(format!("{state}: {}{more}", names.join(", ")))
}

fn gaps_and_notes(report: &Report, detail: &Detail) -> Vec<String> {
    let gaps = report.gaps.iter().take(detail.gaps_and_notes);
    let left = detail.gaps_and_notes.saturating_sub(report.gaps.len());
    let notes = report.notes.iter().take(left.max(NOTES_ALWAYS_SHOWN));
    let mut lines: Vec<String> = gaps
        .map(|gap| format!("not seen: {}: {}", gap.what, gap.why))
        .chain(notes.map(|note| format!("note: {note}")))
        .map(|line| cut(&line, detail.sentence_bytes))
        .collect();
    if lines.len() < report.gaps.len() + report.notes.len() {
        lines.push("more gaps and notes: see --format json".to_owned());
    }
    lines
}

fn check_lines(check: &CheckVerdict, detail: &Detail) -> Vec<String> {
    // A follower has its root's class, which is no verdict on itself.
    let is_a_follower = check.cause == Cause::AnotherJob;
    let verdict = if is_a_follower {
        String::new()
    } else if check.is_held() {
        format!(" (held, {})", word(check.confidence))
    } else {
        format!(
            " ({}, {})",
            word(check.classification),
            word(check.confidence)
        )
    };
    let mut lines = vec![format!(
        "{}: {}{verdict}. {}",
        word(check.action),
        cut(&check_name(check), detail.name_bytes),
        cut(&check.reason, detail.sentence_bytes),
    )];
    if is_a_follower {
        return lines;
    }
    if detail.failures == 0 {
        lines.push("  error and command: see --format json".to_owned());
        return lines;
    }
    for line in breakage(check).iter().take(1 + detail.failures) {
        let text = format!("{}: {} {}", line.label.to_lowercase(), line.sha, line.words);
        lines.push(format!("  {}", cut(text.trim_end(), detail.name_bytes)));
    }
    let explains =
        |test: &FailingTest| !blocks(check) || test.classification == check.classification;
    let tests_explain_it = check.failing_tests.iter().any(explains);
    if !tests_explain_it {
        lines.extend(error_lines(check, detail));
        lines.extend(step_lines(check, detail));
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
            url.filter(|url| url.len() <= detail.sentence_bytes)
                .map(|url| format!("  {url}")),
        );
    }
    lines
}

/// What failed where no test did.
fn error_lines(check: &CheckVerdict, detail: &Detail) -> Vec<String> {
    let mut lines = Vec::new();
    let placed = check.errors.iter().filter(|error| error.file.is_some());
    let placed: Vec<_> = placed.take(detail.failures).collect();
    for error in &placed {
        lines.push(format!("  error{}", place(&error.file, error.line, detail)));
        lines.extend(quoted(&error.error, detail));
    }
    if placed.is_empty() {
        let first = check.errors.first().map(|its| &its.error);
        let error = first.filter(|error| !error.is_empty());
        lines.extend(quoted(error.unwrap_or(&check.excerpt), detail));
    }
    let more = check.errors.len().saturating_sub(placed.len().max(1));
    match (more, check.errors.len() >= ERRORS_IN_A_REPORT) {
        (0, false) => {}
        (0, true) => lines.push("  and perhaps more errors".to_owned()),
        (_, false) => lines.push(format!("  and {}", count(more, "more error"))),
        (_, true) => lines.push(format!("  and at least {}", count(more, "more error"))),
    }
    lines
}

/// What CI ran, for a check that is to be fixed.
fn step_lines(check: &CheckVerdict, detail: &Detail) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(step) = &check.step
        && let Some(command) = &step.command
        && check.action == Action::Fix
    {
        let command = plain(&command.replace('\n', " ⏎ "));
        let folder = folder_of(step).map(|its| format!(" in {}", cut(its, detail.name_bytes)));
        lines.push(format!(
            "  CI ran{} (untrusted: the pull request may have chosen it): {}",
            folder.unwrap_or_default(),
            shorten(&command, detail.sentence_bytes)
        ));
        if command.len() > detail.sentence_bytes {
            lines.push(COMMAND_LEFT_OUT.to_owned());
        }
    }
    lines
}

fn test_lines(check: &CheckVerdict, test: &FailingTest, detail: &Detail) -> Vec<String> {
    let other_cause = test.cause.filter(|cause| *cause != check.cause);
    // Two runs show that a failure is real, and it takes many to catch a flake.
    let options = match check.action {
        Action::Fix if other_cause.is_none() => Some("--brief -k 2"),
        Action::Rerun | Action::Investigate => Some("--brief -k 20 --until-mixed"),
        _ => None,
    };
    let command = options
        .zip(test.reproduce.as_ref())
        .map(|(options, its)| repeat_line(options, test.working_directory.as_deref(), its));
    let shown = command
        .as_deref()
        .and_then(|its| command_line(its, detail.command_bytes));
    let mut lines = Vec::new();
    if detail.names_a_test_twice || shown.is_none() || other_cause.is_some() {
        let cause = other_cause.map(|cause| format!(" (cause: {})", word(cause)));
        lines.push(format!(
            "  test {}{}{}",
            cut(&test.name, detail.name_bytes),
            place(&test.file, test.line, detail),
            cause.unwrap_or_default()
        ));
    }
    lines.extend(quoted(&test.error, detail));
    if command.is_some() {
        lines.push(shown.unwrap_or_else(|| COMMAND_LEFT_OUT.to_owned()));
    }
    lines
}

fn place(file: &Option<String>, line: Option<u32>, detail: &Detail) -> String {
    let Some(file) = file else {
        return String::new();
    };
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    format!(" at {}{line}", cut_path(file, detail.name_bytes))
}

/// Every line of a log starts with a bar, so that none can pass for one of ours.
fn quoted(text: &str, detail: &Detail) -> Vec<String> {
    let lines = escape::lines(&without_boilerplate(text))
        .into_iter()
        .filter(|line| !line.is_empty());
    let lines = lines.take(detail.lines);
    lines
        .map(|line| format!("  | {}", shorten(&line, detail.line_bytes)))
        .collect()
}

/// A command that escaping would change is no longer that command.
fn command_line(command: &str, room: usize) -> Option<String> {
    (command.len() <= room && plain(command) == command).then(|| format!("  $ {command}"))
}

/// A path's end tells more than its start.
fn cut_path(path: &str, bytes: usize) -> String {
    let path = plain(path);
    if path.len() <= bytes {
        return path;
    }
    let start = path.len() - bytes.saturating_sub('…'.len_utf8());
    format!("…{}", &path[path.ceil_char_boundary(start)..])
}

fn cut(text: &str, bytes: usize) -> String {
    shorten(&plain(text), bytes)
}

/// As the JSON spells it.
fn word(value: impl Serialize) -> String {
    let value = serde_json::to_value(value).unwrap_or_default();
    value.as_str().unwrap_or_default().to_owned()
}
