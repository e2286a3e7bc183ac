//! Recognises a step that fails only because an earlier one did: a test reporter, an upload of
//! files that were never written, or a script that passes on an earlier step's result.
//!
//! Such a step is left out of the findings, so it has to show both what it is and why it failed.

use super::gate::holds_a_failed_result;
use super::runs;
use super::shell::{commands_in, is_inert};
use crate::extract::log::Step;
use crate::extract::patterns::{CommandKind, is_definite};
use crate::text::regex;

pub(super) fn only_reports(step: &Step) -> bool {
    let output = &step.lines[..step.own_length()];
    if runs(step, CommandKind::Report).is_some() && step.script().len() <= 1 {
        let was_refused = output.iter().any(|line| is_definite(line));
        return !was_refused
            && output
                .iter()
                .any(|line| speaks_of_failed_tests(line) || finds_no_files(line));
    }
    let script = step.script().join("\n");
    let Some(commands) = commands_in(&script) else {
        return false;
    };
    if commands.is_empty() || script.contains("$(") || !commands.iter().all(|word| is_inert(word)) {
        return false;
    }
    let decides_nothing = commands
        .iter()
        .all(|word| matches!(word.as_str(), "echo" | "exit" | "false"));
    let is_silent = output.len() == 1;
    (decides_nothing || holds_a_failed_result(step.header))
        && (is_silent || output.iter().any(|line| speaks_of_failed_tests(line)))
}

fn speaks_of_failed_tests(line: &str) -> bool {
    regex!(concat!(
        r"(?i)\b(?:tests?|specs?|test (?:step|run|suite)s?)(?: have| has)? (?:failed|failures|did not pass)\b",
        r"|\bfail(?:ed|ing) tests?\b|\btests reported [1-9]|\bconclusion(?: is|:) failure|\btest results.* failures",
    ))
    .is_match(line)
}

fn finds_no_files(line: &str) -> bool {
    regex!(concat!(
        r"(?i)\bno (?:\w+ ){0,3}(?:files?|reports?|results?) (?:were |was )?(?:found|match)|\bfound 0 coverage files",
        r"|\bcould not find any (?:\w+ )?files|\b(?:lcov|coverage) file not found|\bnothing to report|^no data to report",
    ))
    .is_match(line)
}
