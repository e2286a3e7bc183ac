//! Whether the machine, a download or a limit is what ended a step.

use super::crashes::{self, Counting};
use super::ending::Ending;
use super::servers::names_a_local_server;
use super::signs::Sign;
use super::{
    Diagnosis, UNNAMED_TESTS, fingerprint, index, problem, runs, transfer, unknown_runner,
};
use crate::extract::log::Step;
use crate::extract::patterns::{Cause, CommandKind, INFRASTRUCTURE, is_definite};
use crate::extract::{Patterns, Problem, ProblemKind, Symptom};

/// How far back from the end a cause is looked for, where the last error is known to follow from
/// it.
const LINES_BEFORE_A_CONSEQUENCE: usize = 12;
const ERRORS_OF_A_FULL_DISK: usize = 2;
/// How much may follow the error that says that the memory, the time or the disk ran out.
const ERRORS_AFTER_A_LIMIT: usize = 4;
const LINES_AFTER_A_LIMIT: usize = 60;

pub(super) fn trouble(
    step: &Step,
    ending: &Ending,
    signs: &[Sign],
    patterns: &Patterns,
) -> Option<Diagnosis> {
    let mut unrelated = None;
    let mut found = limit(ending, Cause::Exhausted)
        .or_else(|| machine(ending, patterns))
        .or_else(|| outage(ending, patterns))
        .or_else(|| index::unreachable(step, ending, patterns))
        .or_else(|| {
            let download = failed_download(step, ending, patterns)
                .or_else(|| transfer::failed(step, ending, patterns))?;
            if transfer::is_lasting(&download.error) || transfer::is_lasting(&ending.last_errors())
            {
                return None;
            }
            unrelated = transfer::unrelated_error(ending, patterns);
            Some(download)
        })
        .or_else(|| limit(ending, Cause::Killed))
        .or_else(|| limit_before_its_consequences(ending))?;
    let mut shown = ending.shown();
    let unread = ending.unread_failure();
    shown.splice(..0, unread.filter(|line| !shown.contains(line)));
    let closing: Vec<_> = ending
        .closing_lines()
        .filter(|line| line.trim() == found.error && !shown.contains(line))
        .collect();
    shown.extend(closing);
    let unread = unread.map(|line| {
        let pattern =
            unknown_runner::shows_failed_tests(step.lines, signs).then_some(UNNAMED_TESTS);
        problem(ProblemKind::Other, pattern, line)
    });
    let mut crashes = Vec::new();
    // After a full disk or a lost runner, any program may crash.
    if !found.symptom.as_ref().is_some_and(|its| its.of_the_machine) {
        found.trace_files = ending.files_of_the_last_error();
        crashes = crashes::crashes_in(step.lines, Counting::Deaths);
        crashes.retain(|crash| {
            crash.names_the_project()
                && crash.lines.end <= ending.last_error_start()
                && patterns.symptom_in_download(&crash.message).is_none()
        });
    }
    let mut problems = vec![found];
    problems.extend(unread);
    problems.extend(crashes::problems(crashes, patterns));
    let mut diagnosis = Diagnosis::new(problems, shown);
    if let Some(line) = unrelated {
        diagnosis.add(problem(ProblemKind::Other, None, line));
    }
    Some(diagnosis)
}

/// A lost runner or a full disk.
pub(super) fn machine(ending: &Ending, patterns: &Patterns) -> Option<Problem> {
    let (symptom, error) = ending
        .final_error()
        .into_iter()
        .chain(lines_near_a_disk_warning(ending))
        .chain(errors_before_a_kill(ending, patterns))
        .find_map(|text| Some((machine_symptom(&text, patterns)?, text)))?;
    Some(infrastructure(&symptom.id.clone(), &error, Some(symptom)))
}

pub(super) fn machine_symptom(text: &str, patterns: &Patterns) -> Option<Symptom> {
    patterns
        .symptom_in(text)
        .filter(|symptom| symptom.of_the_machine)
}

/// Once the disk is full, all sorts of errors follow. The runner's own warning shows that it really
/// was, and then any of the last lines counts.
fn lines_near_a_disk_warning(ending: &Ending) -> Vec<String> {
    let recent: Vec<&str> = ending
        .output_backwards()
        .take(LINES_BEFORE_A_CONSEQUENCE)
        .collect();
    if !recent
        .iter()
        .any(|line| line.starts_with("You are running out of disk space"))
    {
        return Vec::new();
    }
    recent.into_iter().map(str::to_owned).collect()
}

/// A job that is killed for filling the disk leaves half-written lines after its last errors. Those
/// errors count if they all blame the machine.
fn errors_before_a_kill(ending: &Ending, patterns: &Patterns) -> Vec<String> {
    let errors: Vec<String> = ending
        .errors_backwards()
        .take(ERRORS_OF_A_FULL_DISK)
        .collect();
    let all_agree = errors.len() == ERRORS_OF_A_FULL_DISK
        && limit(ending, Cause::Killed).is_some()
        && errors
            .iter()
            .all(|error| machine_symptom(error, patterns).is_some());
    if all_agree { errors } else { Vec::new() }
}

fn outage(ending: &Ending, patterns: &Patterns) -> Option<Problem> {
    let error = ending.final_error()?;
    let id = error
        .lines()
        .find_map(|line| pattern_in(line, Cause::Outage))?;
    // The runner reports why it could not download an action on the lines before.
    let is_refused = ending.output_backwards().take(3).any(is_definite);
    (!is_refused).then(|| infrastructure(id, &error, patterns.symptom_in_download(&error)))
}

fn failed_download(step: &Step, ending: &Ending, patterns: &Patterns) -> Option<Problem> {
    if ending.was_cancelled() {
        return None;
    }
    let error = ending.final_error()?;
    // An installer lists every download that failed, and a rerun will not bring one that was refused.
    if names_a_local_server(&error) || is_refusal_among(&ending.last_errors()) {
        return None;
    }
    let id = error
        .lines()
        .find_map(download_in)
        .or_else(|| remote_request(step, &error))
        .or_else(|| runs(step, CommandKind::Transfer))?;
    let symptom = patterns.symptom_in_download(&error)?;
    Some(infrastructure(id, &error, Some(symptom)))
}

fn is_refusal_among(errors: &str) -> bool {
    let mut lines = errors.lines();
    lines.any(|line| is_definite(line) && download_in(line).is_some())
}

/// The id of the pattern by which `error` is a failed request, if the script asks a remote server.
pub(super) fn remote_request(step: &Step, error: &str) -> Option<&'static str> {
    let script = step.script().join("\n");
    if !script.contains("https://") || names_a_local_server(&script) {
        return None;
    }
    error
        .lines()
        .find_map(|line| pattern_in(line, Cause::Request))
}

/// The limit says nothing of what used up the time or the memory, so it has no fingerprint.
fn limit(ending: &Ending, cause: Cause) -> Option<Problem> {
    let (id, line) = ending
        .closing_lines()
        .find_map(|line| Some((pattern_in(line, cause)?, line)))?;
    Some(problem(ProblemKind::Exhausted, Some(id), line))
}

/// A process that runs out of memory takes others with it, and each of them says so.
fn limit_before_its_consequences(ending: &Ending) -> Option<Problem> {
    if !ending.says_failure() || ending.unread_failure().is_some() {
        return None;
    }
    let errors = ending.errors_backwards().take(ERRORS_AFTER_A_LIMIT);
    let errors: Vec<String> = errors.collect();
    let recent: Vec<&str> = ending
        .output_backwards()
        .take(LINES_AFTER_A_LIMIT)
        .map(str::trim)
        .collect();
    for line in errors.iter().flat_map(|error| error.lines()) {
        // A bare "Killed" may be a server that the script stopped itself.
        let killed = pattern_in(line, Cause::Killed).filter(|_| line.contains("signal"));
        let id = pattern_in(line, Cause::Exhausted).or(killed);
        if id.is_some() && recent.contains(&line) {
            return Some(problem(ProblemKind::Exhausted, id, line));
        }
    }
    None
}

/// A disk that filled up some time before the step's last error. That error may follow from it or
/// not, so both count.
pub(super) fn earlier_full_disk(
    step: &Step,
    ending: &Ending,
    patterns: &Patterns,
) -> Option<Problem> {
    let lines = step.lines.iter().enumerate();
    let mut full = lines
        .filter(|(_, line)| line.contains("o space left on device"))
        .filter_map(|(at, line)| Some((at, line, machine_symptom(line, patterns)?)));
    let (at, line, symptom) = full.next()?;
    let later_errors = ending
        .errors
        .iter()
        .filter(|error| ending.offset + error.start > at);
    let is_recent = at >= ending.offset && later_errors.count() < ERRORS_AFTER_A_LIMIT;
    if !is_recent && full.next().is_none() {
        return None;
    }
    Some(infrastructure(&symptom.id.clone(), line, Some(symptom)))
}

/// The id of the pattern by which `line` is about a download.
pub(super) fn download_in(line: &str) -> Option<&'static str> {
    pattern_in(line, Cause::Download)
}

pub(super) fn pattern_in(line: &str, cause: Cause) -> Option<&'static str> {
    let found = INFRASTRUCTURE
        .candidates(line)
        .find(|pattern| pattern.meaning.means == cause && pattern.is_match(line));
    found.map(|pattern| pattern.id.as_str())
}

pub(super) fn infrastructure(id: &str, error: &str, symptom: Option<Symptom>) -> Problem {
    let problem = problem(ProblemKind::Infrastructure, Some(id), error);
    Problem {
        symptom,
        fingerprint: fingerprint(id, error),
        ..problem
    }
}
