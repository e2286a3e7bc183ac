//! A download or an upload that ended a step, in the words of any tool. It takes three things: a
//! line that names trouble with a transfer, nothing after it but advice and consequences, and a
//! sign that the other side was not the project's own server.

use std::ops::Range;

use super::commands::{failed_in_installing, only_installs, runs};
use super::ending::Ending;
use super::failed_build::is_a_lasting_failure;
use super::infrastructure::{download_in, infrastructure, pattern_in, remote_request};
use super::servers::{names_a_container, names_a_local_server, names_another_machine};
use crate::extract::log::{Step, StepKind};
use crate::extract::patterns::{Cause, CommandKind, LineKind, Sequel, TRANSFERS};
use crate::extract::{Patterns, Problem, Symptom};
use crate::text::regex;

/// How much a tool may say after its error.
const MAX_LINES_AFTER: usize = 60;
/// The address, the server that it led to, and the same again after a redirect.
const LINES_OF_A_REQUEST: usize = 4;

pub(super) fn failed(step: &Step, ending: &Ending, patterns: &Patterns) -> Option<Problem> {
    if ending.was_cancelled() {
        return None;
    }
    let installer = runs(step, CommandKind::Transfer)
        .or_else(|| only_installs(step))
        .or_else(|| failed_in_installing(ending))
        .filter(|_| !has_run_a_script_of_the_project(ending));
    let (at, symptom) = last_trouble(ending, installer.is_some(), patterns)?;
    let lines = ending.start_of_the_errors_at(at)..ending.lines.len();
    let error = error_in(ending, lines.clone());
    // A veto on any of its lines rules the symptom out.
    patterns.symptom_in_download(&error)?;
    // A mistyped host fails like this too, and only its name can show that the change has it.
    let may_be_a_typo = matches!(symptom.id.as_str(), "dns" | "connection-refused");
    let is_unsure = may_be_a_typo || names_a_container(&error);
    if names_a_local_server(&error) || (is_unsure && !names_another_machine(&error)) {
        return None;
    }
    let id = known_download(ending, lines)
        .or(installer)
        .or_else(|| remote_request(step, &error))
        .or_else(|| {
            let id = transfer_in(&error).or_else(|| request_of_an_action(step, ending, at));
            id.filter(|_| !is_a_finding(ending.lines[at].text))
        })?;
    Some(infrastructure(id, &error, Some(symptom)))
}

/// An installer that runs the project's own scripts can fail in any way that they do.
fn has_run_a_script_of_the_project(ending: &Ending) -> bool {
    let banner = regex!(concat!(
        r"^> (?:\S+@\S+ )?(?:(?:pre|post)?install|prepare)(?:$| /)|^\. (?:(?:pre|post)?install|prepare)\$ ",
        r"|^\$ (?:node|tsx?|ts-node) |^> @php ",
    ));
    let mut lines = ending.lines.iter();
    lines.any(|line| line.text.starts_with(['>', '.', '$']) && banner.is_match(line.text))
}

/// Whether `line` is what a check found out about a transfer, and not the transfer's own error.
fn is_a_finding(line: &str) -> bool {
    regex!(concat!(
        r"(?i)(?:^| )(?:should|must|expected|tests?|health ?check|smoke|unhealthy",
        r"|(?:was|were|did) not (?:resume|retr[iy]|recover|handle)\w*)(?:$|[ :,.])",
    ))
    .is_match(line)
}

/// An error before a failed transfer that the network does not explain: a build that failed, or
/// another matter among the step's last errors.
pub(super) fn unrelated_error<'a>(ending: &Ending<'a>, patterns: &Patterns) -> Option<&'a str> {
    let is_about_a_transfer = |error: &Range<usize>| {
        ending.lines[error.clone()].iter().any(|line| {
            download_in(line.text).is_some() || patterns.symptom_in_download(line.text).is_some()
        })
    };
    let trouble = ending.errors.iter().rposition(is_about_a_transfer)?;
    let start = ending.start_of_the_errors_at(ending.errors[trouble].start);
    // What follows an earlier try's trouble is a consequence of it.
    let earlier = ending.errors[..trouble].iter();
    let mut earlier = earlier.take_while(|error| !is_about_a_transfer(error));
    let error = earlier.find(|error| {
        let text = without_a_border(ending.lines[error.start].text);
        if error.start >= start && sequel_of(text) == Some(Sequel::OtherMatter) {
            return true;
        }
        // A tool's heading for the transfer's own error comes just before it.
        let may_be_a_heading = error.start >= start && !text.contains("/nix/store/");
        !may_be_a_heading && !is_a_consequence(text) && is_a_lasting_failure(ending, error.start)
    })?;
    Some(ending.lines[error.start].text)
}

/// The last line that names trouble with a transfer, unless the step went on after it.
fn last_trouble(
    ending: &Ending,
    only_installs: bool,
    patterns: &Patterns,
) -> Option<(usize, Symptom)> {
    let lines = ending.lines.iter().enumerate().rev();
    let lines = lines
        .filter(|(_, line)| !line.is_wrapper() && line.kind != LineKind::Frame && line.has_words());
    let mut ends_on_unknown_words = false;
    for (at, line) in lines.take(MAX_LINES_AFTER) {
        let sequel = sequel_of(line.text);
        if line.kind == LineKind::Warning && sequel != Some(Sequel::Recovery) {
            continue;
        }
        let may_name_it = matches!(line.kind, LineKind::Error | LineKind::Plain);
        if may_name_it
            && sequel != Some(Sequel::Advice)
            && let Some(symptom) = trouble_at(ending, at, patterns)
        {
            return Some((at, symptom));
        }
        let is_a_detail = ending.error_at(at).is_some_and(|error| error.start < at);
        let may_follow = match (sequel, line.kind) {
            (_, LineKind::FailedTest)
            | (Some(Sequel::Definite | Sequel::Recovery | Sequel::OtherMatter), _) => false,
            // The installer went on, and what it said after that may be why it stopped.
            (_, LineKind::Progress) => only_installs && !ends_on_unknown_words,
            (Some(Sequel::UnderWay), _) => only_installs,
            (Some(Sequel::Advice), _) => true,
            (Some(Sequel::Consequence), _) => {
                is_a_detail || only_installs || !gives_its_own_reason(line.text)
            }
            (None, LineKind::Plain) => is_a_detail || only_installs,
            (None, _) => is_a_detail,
        };
        if !may_follow {
            return None;
        }
        ends_on_unknown_words |= sequel.is_none() && line.kind == LineKind::Plain && !is_a_detail;
    }
    None
}

/// "Failed to update the schema: the column exists" does not only repeat that a transfer failed.
fn gives_its_own_reason(line: &str) -> bool {
    let Some((claim, reason)) = line.trim_end().rsplit_once(": ") else {
        return false;
    };
    let only_points_back =
        regex!(r"(?i)\bexit(?:ed)? (?:with )?(?:code|status)|^(?:git|curl|wget) ");
    TRANSFERS
        .matching(without_a_border(claim))
        .any(|pattern| pattern.id == "transfer-failed")
        && !claim.contains("caused by")
        && reason.split_whitespace().count() > 2
        && !only_points_back.is_match(reason)
        && !matches!(
            sequel_of(reason),
            Some(Sequel::Advice | Sequel::Consequence)
        )
}

/// A tool that wraps its messages may break the line in the middle of the words that matter.
fn trouble_at(ending: &Ending, at: usize, patterns: &Patterns) -> Option<Symptom> {
    let text = without_a_border(ending.lines[at].text);
    if let Some(symptom) = patterns.symptom_of_a_transfer(text) {
        return Some(symptom);
    }
    if ending.error_at(at)?.start == at {
        return None;
    }
    let before = without_a_border(ending.lines[at - 1].text);
    if patterns.symptom_of_a_transfer(before).is_some() {
        return None;
    }
    patterns.symptom_of_a_transfer(&format!("{before} {text}"))
}

/// The errors in `lines`, after the line that names their server if they do not. The lines of a box
/// are joined again.
fn error_in(ending: &Ending, lines: Range<usize>) -> String {
    let mut error = String::new();
    for line in &ending.lines[lines.clone()] {
        if !line.has_content() || !line.has_words() || is_advice(line.text) {
            continue;
        }
        let is_in_a_box = line.text.trim_start().starts_with('│');
        error.push(if is_in_a_box { ' ' } else { '\n' });
        error.push_str(without_a_border(line.text));
    }
    if !names_another_machine(&error) && !names_a_container(&error) {
        error.insert_str(0, &request_before(ending, lines.start).join("\n"));
    }
    error.trim().to_owned()
}

/// The lines that name the server of a transfer which was still under way at the line `at`.
fn request_before<'a>(ending: &Ending<'a>, at: usize) -> Vec<&'a str> {
    let mut request = Vec::new();
    for line in ending.lines[..at]
        .iter()
        .rev()
        .filter(|line| line.has_words())
    {
        let sequel = sequel_of(line.text);
        let names_a_server = names_another_machine(line.text) || names_a_local_server(line.text);
        if names_a_server && sequel != Some(Sequel::Recovery) && request.len() < LINES_OF_A_REQUEST
        {
            request.insert(0, line.text.trim());
        }
        if sequel != Some(Sequel::UnderWay) {
            break;
        }
    }
    request
}

/// Frames and closing lines can show whose error it is, too.
fn known_download(ending: &Ending, lines: Range<usize>) -> Option<&'static str> {
    ending.lines[lines]
        .iter()
        .filter(|line| line.kind != LineKind::Warning && line.kind != LineKind::Epilogue)
        .filter(|line| !is_advice(line.text))
        .find_map(|line| download_in(line.text))
}

fn transfer_in(error: &str) -> Option<&'static str> {
    if !names_another_machine(error) {
        return None;
    }
    let mut lines = error.lines();
    lines.find_map(|line| pattern_in(line, Cause::Transfer))
}

/// The runner, or someone else's action, that fails with the error of a request has asked its own service, unless
/// it was given a script to run or an address to try.
fn request_of_an_action(step: &Step, ending: &Ending, at: usize) -> Option<&'static str> {
    let start = ending.error_at(at)?.start;
    let runs_the_project = step.title().starts_with("Run ./")
        || step.header.iter().any(|line| {
            let input = line.trim_start().split(':').next().unwrap_or_default();
            let is_an_address = line.contains("://") && !line.contains("github.com");
            is_an_address
                || names_a_local_server(line)
                || matches!(input, "script" | "command" | "run" | "start")
        });
    let is_its_own_error = matches!(step.kind(), Some(StepKind::Action | StepKind::Opening))
        && step.is_marked_as_error(ending.offset + start)
        && !runs_the_project;
    is_its_own_error.then_some("action-request")
}

fn sequel_of(line: &str) -> Option<Sequel> {
    let matching = TRANSFERS.matching(without_a_border(line));
    matching.map(|pattern| pattern.meaning.is).min()
}

/// Whether one of the `errors` shows that a rerun would fail in the same way.
pub(super) fn is_lasting(errors: &str) -> bool {
    errors
        .lines()
        .any(|line| sequel_of(line) == Some(Sequel::Definite))
}

/// Whether `line` only says again that a transfer, or the command that made it, has failed.
pub(super) fn is_a_consequence(line: &str) -> bool {
    sequel_of(line) == Some(Sequel::Consequence)
}

fn is_advice(line: &str) -> bool {
    sequel_of(line) == Some(Sequel::Advice)
}

fn without_a_border(line: &str) -> &str {
    line.trim_start_matches([' ', '\t', '│', '├', '╰', '─', '▶', '×', '>', '|'])
}
