//! Whether the machine, a download or a limit is what ended a step.

use super::ending::Ending;
use super::{Diagnosis, problem, runs};
use crate::extract::log::Step;
use crate::extract::patterns::{Cause, CommandKind, INFRASTRUCTURE, is_definite};
use crate::extract::{Patterns, Problem, ProblemKind, Symptom, identity};
use crate::text::regex;

/// How far back from the end a cause is looked for, where the last error is known to follow from it.
const LINES_BEFORE_A_CONSEQUENCE: usize = 12;
const ERRORS_OF_A_FULL_DISK: usize = 2;

pub(super) fn trouble(step: &Step, ending: &Ending, patterns: &Patterns) -> Option<Diagnosis> {
    let found = limit(ending, Cause::Exhausted)
        .or_else(|| machine(ending, patterns))
        .or_else(|| outage(ending))
        .or_else(|| failed_download(step, ending, patterns))
        .or_else(|| unreachable_index(ending, patterns))
        .or_else(|| limit(ending, Cause::Killed))?;
    let mut shown = ending.shown();
    let closing: Vec<_> = ending
        .closing_lines()
        .filter(|line| line.trim() == found.error && !shown.contains(line))
        .collect();
    shown.extend(closing);
    let unread = ending
        .unread_failure()
        .map(|line| problem(ProblemKind::Other, None, line));
    Some(Diagnosis::new(
        [found].into_iter().chain(unread).collect(),
        shown,
    ))
}

/// A lost runner or a full disk.
pub(super) fn machine(ending: &Ending, patterns: &Patterns) -> Option<Problem> {
    let of_the_machine = |text: &str| {
        patterns
            .symptom_in(text)
            .filter(|symptom| symptom.of_the_machine)
    };
    let recent = || ending.output_backwards().take(LINES_BEFORE_A_CONSEQUENCE);
    // Once the disk is full, all sorts of errors follow. The runner's own warning shows that it really was.
    let runner_agrees = recent().any(|line| line.starts_with("You are running out of disk space"));
    let earlier = recent().filter(|_| runner_agrees).map(str::to_owned);
    // A job that is killed for filling the disk leaves half-written lines after its last errors.
    let last_errors: Vec<String> = ending
        .errors_backwards()
        .take(ERRORS_OF_A_FULL_DISK)
        .collect();
    let all_agree = last_errors.len() == ERRORS_OF_A_FULL_DISK
        && limit(ending, Cause::Killed).is_some()
        && last_errors
            .iter()
            .all(|error| of_the_machine(error).is_some());
    let agreed = last_errors.into_iter().filter(|_| all_agree);
    let (symptom, error) = ending
        .final_error()
        .into_iter()
        .chain(earlier)
        .chain(agreed)
        .find_map(|text| Some((of_the_machine(&text)?, text)))?;
    Some(infrastructure(&symptom.id.clone(), &error, Some(symptom)))
}

fn outage(ending: &Ending) -> Option<Problem> {
    let error = ending.final_error()?;
    let id = error
        .lines()
        .find_map(|line| pattern_in(line, Cause::Outage))?;
    // The runner reports why it could not download an action on the lines before.
    let is_refused = ending.output_backwards().take(3).any(is_definite);
    (!is_refused).then(|| infrastructure(id, &error, None))
}

fn failed_download(step: &Step, ending: &Ending, patterns: &Patterns) -> Option<Problem> {
    let error = ending.final_error().filter(|_| !ending.was_cancelled())?;
    // A server on this machine is the project's own, and the change may have broken it.
    let local_server = regex!(
        r"(?:://|to |host |tcp |ECONN[A-Z]+ |curl .* )(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[?::1\b)"
    );
    if local_server.is_match(&error) {
        return None;
    }
    let script = step.script().join("\n");
    let asks_a_remote_server = script.contains("https://") && !local_server.is_match(&script);
    let request = || {
        error
            .lines()
            .find_map(|line| pattern_in(line, Cause::Request))
            .filter(|_| asks_a_remote_server)
    };
    let id = error
        .lines()
        .find_map(download_in)
        .or_else(request)
        .or_else(|| runs(step, CommandKind::Transfer))?;
    Some(infrastructure(
        id,
        &error,
        Some(patterns.symptom_in_download(&error)?),
    ))
}

/// pip says that a package does not exist when it could not reach the index. Its last retry is then just above.
fn unreachable_index(ending: &Ending, patterns: &Patterns) -> Option<Problem> {
    let lines: Vec<&str> = ending.output_backwards().take(3).collect();
    let [last, versions, retry] = lines[..] else {
        return None;
    };
    if !last.contains("No matching distribution") || !versions.contains("(from versions: none)") {
        return None;
    }
    let (_, cause) = retry
        .split_once("Retry(total=0")?
        .1
        .split_once("after connection broken by ")?;
    Some(infrastructure(
        "python-download",
        retry,
        Some(patterns.symptom_in_download(cause)?),
    ))
}

/// The limit says nothing of what used up the time or the memory, so it is no fingerprint.
fn limit(ending: &Ending, cause: Cause) -> Option<Problem> {
    let (id, line) = ending
        .closing_lines()
        .find_map(|line| Some((pattern_in(line, cause)?, line)))?;
    Some(problem(ProblemKind::Exhausted, Some(id), line))
}

/// The id of the pattern by which `line` is about a download.
pub(super) fn download_in(line: &str) -> Option<&'static str> {
    pattern_in(line, Cause::Download)
}

fn pattern_in(line: &str, cause: Cause) -> Option<&'static str> {
    let found = INFRASTRUCTURE
        .candidates(line)
        .find(|pattern| pattern.meaning.means == cause && pattern.is_match(line));
    found.map(|pattern| pattern.id.as_str())
}

fn infrastructure(id: &str, error: &str, symptom: Option<Symptom>) -> Problem {
    let problem = problem(ProblemKind::Infrastructure, Some(id), error);
    Problem {
        symptom,
        fingerprint: identity::fingerprint(id, &problem.error, std::iter::empty()),
        ..problem
    }
}
