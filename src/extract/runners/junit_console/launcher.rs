//! JUnit 5's ConsoleLauncher. Whatever `--details` says, it ends with the failures and a table.

use std::ops::Range;

use crate::extract::runners::{RawFailure, RunnerOutput, java};
use crate::text::regex;

pub(super) const LIST: &str = "Failures (";
pub(super) const FINISHED: &str = "Test run finished after ";
/// Six rows count containers, and six count tests.
const TABLE_ROWS: usize = 12;

pub(super) fn runs(lines: &[&str]) -> Vec<RunnerOutput> {
    let mut runs = Vec::new();
    let mut list = None;
    for (at, line) in lines.iter().enumerate() {
        if line.starts_with(LIST) && regex!(r"^Failures \(\d+\):$").is_match(line) {
            runs.extend(list.replace(at).map(|start| died(lines, start..at)));
        } else if line.starts_with(FINISHED) {
            let failed = failures(lines, list.take().unwrap_or(at)..at);
            runs.push(with_totals(failed, &lines[at + 1..]));
        }
    }
    runs.extend(list.map(|start| died(lines, start..lines.len())));
    runs
}

fn died(lines: &[&str], list: Range<usize>) -> RunnerOutput {
    let failed = failures(lines, list);
    RunnerOutput {
        unfinished: !failed.is_empty(),
        failed,
        ..RunnerOutput::default()
    }
}

fn with_totals(failed: Vec<RawFailure>, table: &[&str]) -> RunnerOutput {
    let number = |label: &str| -> Option<usize> {
        let mut rows = table.iter().take(TABLE_ROWS);
        let digits = rows.find_map(|row| row.trim_matches(['[', ']', ' ']).strip_suffix(label))?;
        Some(digits.parse().unwrap_or(usize::MAX))
    };
    let tests = number(" tests failed");
    let containers = number(" containers failed").unwrap_or(0);
    RunnerOutput {
        counted: tests.unwrap_or(0).saturating_add(containers),
        ran: tests
            .zip(number(" tests successful"))
            .map(|(bad, good)| bad.saturating_add(good)),
        unfinished: tests.is_none() && !failed.is_empty(),
        failed,
        ..RunnerOutput::default()
    }
}

/// An entry is its path through the tree, mostly its source, and then its error after an arrow.
fn failures(lines: &[&str], list: Range<usize>) -> Vec<RawFailure> {
    let is_a_title = |line: &str| line.starts_with("  ") && !line.starts_with("   ");
    let mut entries = Vec::new();
    for arrow in list.clone().filter(|at| lines[*at].starts_with("    => ")) {
        let above = list.start.max(arrow.saturating_sub(2))..arrow;
        let title = above.rev().find(|at| is_a_title(lines[*at]));
        entries.extend(title.map(|title| (title, arrow)));
    }
    let ends = entries
        .iter()
        .skip(1)
        .map(|(title, _)| *title)
        .chain([list.end]);
    let failures = entries.iter().zip(ends).map(|(&(title, arrow), end)| {
        let (class, name) = class_and_name(lines[title].trim_start(), lines[arrow - 1]);
        let trace = as_a_trace(lines.get(arrow..end).unwrap_or_default());
        let trace: Vec<_> = trace.iter().map(String::as_str).collect();
        RawFailure {
            name,
            span: title..end,
            ..java::failure_in(&trace, class)
        }
    });
    failures.collect()
}

fn class_and_name<'a>(path: &str, source: &'a str) -> (&'a str, String) {
    let source_of_code = regex!(
        r"^ +(?:Class|Method)Source \[className = '([^']+)'(?:, methodName = '(.+?)', methodParameterTypes = (?:'(.*)'|null))?"
    );
    let Some(parts) = source_of_code.captures(source) else {
        let (_engine, name) = path.split_once(':').unwrap_or(("", path));
        return ("", name.replace(':', " > "));
    };
    let [class, method, types] =
        [1, 2, 3].map(|group| parts.get(group).map_or("", |part| part.as_str()));
    let types: Vec<_> = types
        .split(", ")
        .filter_map(|name| name.rsplit('.').next())
        .collect();
    let method = match method {
        "" => String::new(),
        _ => format!("{method}({})", types.join(", ")),
    };
    let name = java::test_name(class, &method);
    (
        class,
        format!(
            "{name}{}",
            invocation(path, parts.get(2).map_or("", |part| part.as_str()))
        ),
    )
}

/// What tells one call of a parameterised, repeated or dynamic test from the others.
fn invocation(path: &str, method: &str) -> String {
    if let Some(parts) = regex!(r":(\[\d+\]) ").captures(path) {
        return parts[1].to_owned();
    }
    let after_method = path
        .split_once(&format!(":{method}"))
        .filter(|_| !method.is_empty());
    let Some((_, rest)) = after_method else {
        return String::new();
    };
    // JUnit 4 puts its parameters right after the method.
    if rest.starts_with('[') {
        return rest.to_owned();
    }
    rest.split_once("):")
        .map(|(_, name)| format!("[{name}]"))
        .unwrap_or_default()
}

/// The launcher leaves the `at` out of a frame.
fn as_a_trace(error: &[&str]) -> Vec<String> {
    let is_a_frame =
        regex!(r"^ {6,}[^\s(]+\.[^(]+\((?:[\w$-]+\.\w+(?::\d+)?|Native Method|Unknown Source)\)$");
    let lines = error.iter().filter(|line| line.trim_start() != "[...]");
    let lines = lines.map(|line| {
        let text = line.trim_start();
        if is_a_frame.is_match(line) {
            format!("\tat {text}")
        } else if text.starts_with("Suppressed: ") {
            format!("\t{text}")
        } else {
            text.trim_start_matches("=> ").to_owned()
        }
    });
    lines.collect()
}
