//! A build that failed where no diagnostic names the problem, and a compiler or a coverage tool
//! that crashed, which is no error in the code.

use super::commands::only_runs;
use super::ending::{Ending, is_failed_test};
use crate::extract::Patterns;
use crate::extract::log::Step;
use crate::extract::patterns::{BUILDS, BuildLine, CommandKind, LineKind, without_prefix};

/// Jobs that were running side by side finish after the one that failed.
const LINES_AFTER_A_FAILURE: usize = 80;
/// A tool often prints the reason before it says that it failed.
const LINES_OF_A_REASON: usize = 15;
const LINES_OF_A_LAST_WORD: usize = 2;

pub(super) struct FailedBuild {
    /// The id of the pattern that recognised it.
    pub id: &'static str,
    /// The position in the ending of the line that says so, if one does.
    pub at: Option<usize>,
}

impl FailedBuild {
    /// From the line that says so to the end. Where nothing follows it, the reason came before.
    pub fn error(&self, ending: &Ending) -> String {
        let Some(at) = self.at else {
            return ending.likeliest_error();
        };
        let lines = ending.content(at..ending.lines.len());
        if lines.len() > 1 {
            return lines.join("\n");
        }
        let start = at.saturating_sub(LINES_OF_A_LAST_WORD);
        ending.content(start..ending.lines.len()).join("\n")
    }
}

/// The build that the step ended on, if nothing suggests a cause outside the code.
pub(super) fn at_the_end(step: &Step, ending: &Ending, patterns: &Patterns) -> Option<FailedBuild> {
    let unread = ending.unread_failure();
    if unread.is_some_and(|line| is_failed_test(line) || line.to_lowercase().contains("test")) {
        return None;
    }
    let build = announced(ending).or_else(|| by_its_command(step, ending))?;
    let last_error = ending.last_error_start() - ending.offset;
    let start = build.at.unwrap_or(last_error).min(last_error);
    let mut near = ending.lines[start.saturating_sub(LINES_OF_A_REASON)..].iter();
    let has_another_cause = near.any(|line| {
        let is_output = !matches!(
            line.kind,
            LineKind::Frame | LineKind::Epilogue | LineKind::Progress
        );
        is_output
            && (says(line.text, BuildLine::OtherCause).is_some()
                || patterns.symptom_in_download(line.text).is_some())
    });
    (!has_another_cause).then_some(build)
}

/// The first of the last lines that say that a build failed.
fn announced(ending: &Ending) -> Option<FailedBuild> {
    let last_error = ending.last_error_start() - ending.offset;
    let start = last_error.saturating_sub(LINES_AFTER_A_FAILURE);
    let mut found = None;
    for (at, line) in ending.lines.iter().enumerate().skip(start).rev() {
        if says(line.text, BuildLine::Passed).is_some() {
            break;
        }
        if let Some(id) = says(line.text, BuildLine::Failed) {
            found = Some(FailedBuild { id, at: Some(at) });
        }
    }
    found
}

/// Whether the line `at` of the ending says that a build failed, and none passed after it.
pub(super) fn is_a_lasting_failure(ending: &Ending, at: usize) -> bool {
    let mut later = ending.lines[at..].iter();
    says(ending.lines[at].text, BuildLine::Failed).is_some()
        && !later.any(|line| says(line.text, BuildLine::Passed).is_some())
}

/// A script that only builds or lints can fail in no other way.
fn by_its_command(step: &Step, ending: &Ending) -> Option<FailedBuild> {
    let script = step.script().join("\n");
    if !ending.says_failure() || ending.output_backwards().next().is_none() {
        return None;
    }
    let id = only_runs(&script, CommandKind::Build)
        .or_else(|| only_runs(&script, CommandKind::StaticCheck))?;
    Some(FailedBuild { id, at: None })
}

/// The index of the first line that shows a crash of a tool.
pub(super) fn first_crash(lines: &[&str]) -> Option<usize> {
    lines.iter().position(|line| is_a_crash(line))
}

pub(super) fn is_a_crash(line: &str) -> bool {
    says(line, BuildLine::ToolCrashed).is_some()
}

fn says(line: &str, what: BuildLine) -> Option<&'static str> {
    let found = BUILDS
        .candidates(line)
        .find(|pattern| pattern.meaning.says == what && pattern.is_match(without_prefix(line)));
    found.map(|pattern| pattern.id.as_str())
}
