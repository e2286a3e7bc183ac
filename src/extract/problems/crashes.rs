//! Programs that died in the middle of a step, such as a server in the background. The step goes on
//! and fails on a wait or a refused connection, which looks transient. So each crash is a problem
//! of its own.

use std::ops::Range;

use super::ending::kind_of;
use super::traces::{is_frame, trace_files};
use super::{fingerprint, problem};
use crate::extract::patterns::{LineKind, SIGNS, SignKind, is_definite, without_prefix};
use crate::extract::{Patterns, Problem, ProblemKind};
use crate::text::{indentation, regex};

const MAX_CRASHES: usize = 20;
/// How far above its last line Node may have printed the error that ended it.
const LINES_OF_A_NODE_CRASH: usize = 200;
const UNCAUGHT: &str = "uncaught-exception";
const LOGGED: &str = "logged-error";

/// Which errors count.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Counting {
    /// Only those that surely ended a program.
    Deaths,
    /// Also any error with a stack trace, and any mistake in the code.
    Traces,
    /// Also any line that starts like an error.
    Errors,
}

pub(super) struct Crash {
    /// The id of what recognised it.
    id: &'static str,
    pub lines: Range<usize>,
    /// The error's own lines, without frames.
    pub message: String,
    trace_files: Vec<String>,
}

impl Crash {
    pub fn names_the_project(&self) -> bool {
        !self.trace_files.is_empty()
    }
}

/// The crashes in `lines`, in order, one for each message.
pub(super) fn crashes_in(lines: &[&str], counting: Counting) -> Vec<Crash> {
    let lines: Vec<&str> = lines.iter().map(|line| without_a_label(line)).collect();
    let mut crashes: Vec<Crash> = Vec::new();
    let mut read_until = 0;
    let mut at = 0;
    while at < lines.len() && crashes.len() <= MAX_CRASHES {
        let Some(id) = starts_a_crash(&lines, at, counting) else {
            at += 1;
            continue;
        };
        let is_nodes_last_line = lines[at].starts_with("Node.js v");
        let start = if is_nodes_last_line {
            error_that_ended_node(&lines, read_until..at)
        } else {
            Some(at)
        };
        at += 1;
        let Some(start) = start else { continue };
        let end = end_of_the_error(&lines, start).max(at);
        (at, read_until) = (end, end);
        let message = message(&lines[start..end]);
        if !was_handled(&lines, end) && crashes.iter().all(|crash| crash.message != message) {
            crashes.push(Crash {
                id,
                lines: start..end,
                message,
                trace_files: trace_files(&lines[start..end]),
            });
        }
    }
    crashes
}

pub(super) fn problems(crashes: Vec<Crash>, patterns: &Patterns) -> Vec<Problem> {
    let mut problems = Vec::new();
    for crash in crashes {
        let mut problem = problem(ProblemKind::Other, Some(crash.id), &crash.message);
        // The one past the limit stands for the rest as well, so nothing may excuse it.
        if problems.len() < MAX_CRASHES {
            problem.symptom = patterns.symptom_in(&crash.message);
            problem.fingerprint = fingerprint(&crash.trace_files.join(" "), &crash.message);
        }
        problem.trace_files = crash.trace_files;
        problems.push(problem);
    }
    problems
}

/// Whether `problems` hold as many crashes as are read, so that there may be more.
pub(super) fn is_cut(problems: &[Problem]) -> bool {
    let crashes = problems
        .iter()
        .filter(|problem| problem.kind == ProblemKind::Other);
    crashes.filter(|problem| problem.pattern.is_some()).count() > MAX_CRASHES
}

/// Playwright and others put `[WebServer] ` before what a server prints.
fn without_a_label(line: &str) -> &str {
    let line = without_prefix(line);
    if !line.starts_with('[') || line.starts_with("[nodemon]") {
        return line;
    }
    let label = regex!(r"^\[[A-Za-z][a-z][\w-]*\](?: |$)").find(line);
    label.map_or(line, |label| &line[label.end()..])
}

/// The id of what recognises a crash at this line.
fn starts_a_crash(lines: &[&str], at: usize, counting: Counting) -> Option<&'static str> {
    let line = lines[at];
    // Runners indent what their tests print.
    if line.is_empty() || indentation(line) > 0 {
        return None;
    }
    let next = lines.get(at + 1).copied().unwrap_or_default();
    if is_a_traceback(line) {
        let starts_at_the_top =
            next.ends_with(", in <module>") || next.ends_with(", in _run_module_as_main");
        if starts_at_the_top {
            return Some(UNCAUGHT);
        }
        return (counting != Counting::Deaths).then_some(LOGGED);
    }
    let death = SIGNS
        .candidates(line)
        .find(|pattern| pattern.meaning.shows == SignKind::Crash && pattern.is_match(line));
    if let Some(pattern) = death {
        return Some(&pattern.id);
    }
    let counts = match counting {
        Counting::Deaths => false,
        Counting::Traces => is_frame(next) || is_definite(line),
        Counting::Errors => is_frame(next) || starts_like_an_error(line),
    };
    (counts && matches!(kind_of(line), LineKind::Error | LineKind::FailedTest)).then_some(LOGGED)
}

fn is_a_traceback(line: &str) -> bool {
    line.ends_with("Traceback (most recent call last):")
}

fn starts_like_an_error(line: &str) -> bool {
    regex!(r"^(?:[\w.]*(?:Error|Exception)(?: \[\w+\])?|ERROR|FATAL|error|[Ff]atal): ")
        .is_match(line)
}

/// The last error in `range`. Where what was thrown is no error, the place that Node quotes.
fn error_that_ended_node(lines: &[&str], range: Range<usize>) -> Option<usize> {
    let error = regex!(r"^\[?\w*(?:Error|Exception|Rejection)\b|^\S+\.[cm]?[jt]s:\d+$");
    range
        .rev()
        .take(LINES_OF_A_NODE_CRASH)
        .find(|&at| error.is_match(lines[at]))
}

/// The index after the last frame, detail or cause of the error that starts at `start`.
fn end_of_the_error(lines: &[&str], start: usize) -> usize {
    let goes_on = regex!(
        r"^(?:goroutine \d|\[signal |Caused by|[Ss]tack (?:back)?trace:|Require stack:|created by |[-+] |#\d|\}$|note: |\S+\(.*\)$)"
    );
    // Python's message follows its frames, and Rust's follows its place.
    let mut awaits_its_message = lines[start].ends_with(':');
    let mut end = start + 1;
    for (at, line) in lines.iter().enumerate().skip(end) {
        if line.is_empty() {
            continue;
        }
        if indentation(line) == 0
            && !std::mem::take(&mut awaits_its_message)
            && !goes_on.is_match(line)
        {
            break;
        }
        end = at + 1;
    }
    end
}

/// Whether Python goes on to the error that this one led to.
fn was_handled(lines: &[&str], end: usize) -> bool {
    lines[end..].iter().take(2).any(|line| {
        line.starts_with("During handling of the above") || line.starts_with("The above exception")
    })
}

fn message(lines: &[&str]) -> String {
    let mut own = Vec::new();
    let mut is_among_frames = false;
    for (at, line) in lines.iter().enumerate() {
        let is_pythons_message = is_a_traceback(lines[0]) && indentation(line) == 0;
        if is_a_traceback(line) || line.starts_with("goroutine ") || (at > 0 && is_frame(line)) {
            is_among_frames = true;
        } else if is_pythons_message || line.contains("Caused by") || line.contains("[cause]") {
            is_among_frames = false;
        }
        if !is_among_frames && !line.is_empty() && !line.starts_with("note: ") {
            own.push(line.trim());
        }
    }
    if own.is_empty() {
        return lines[0].to_owned();
    }
    own.join("\n")
}
