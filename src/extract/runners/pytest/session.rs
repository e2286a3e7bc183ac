//! Cuts pytest's output into sessions, and each session into the parts that speak of failures.

use std::ops::Range;

use super::death;
use super::outcome::{self, Outcome};
use crate::text::regex;

const START: &str = "= test session starts =";

#[derive(Default)]
pub(super) struct Session<'a> {
    /// The outcomes that `-v` prints as tests run, and those of the rerun summary.
    pub progress: Vec<Outcome<'a>>,
    pub summary: Vec<Outcome<'a>>,
    pub reports: Vec<Report<'a>>,
    /// The lines under `FAILURES` before any heading, which are all that `--tb=line` prints.
    pub unheaded: Range<usize>,
    /// The failures and errors on the last line.
    pub total: Option<usize>,
    pub ran: Option<usize>,
    /// By `-x`, `--maxfail`, `--stepwise` or an error in collection.
    pub has_stopped_early: bool,
    pub was_interrupted: bool,
    /// The last test that `-v` announced, if it never got an outcome.
    pub running: Option<(usize, &'a str)>,
    /// The line on which an interpreter last died while tests ran.
    pub fatal_error: Option<usize>,
    pub end: usize,
    /// The folder in its header.
    pub rootdir: Option<&'a str>,
    has_header: bool,
    /// A test ran a session, and only one of the two has totals.
    holds_an_open_session: bool,
    part: Part,
    in_captured_output: bool,
}

/// A heading and its traceback, without the captured output.
pub(super) struct Report<'a> {
    pub heading: &'a str,
    pub lines: Range<usize>,
    /// False among the progress lines, where a heading may be pytest-instafail's or any test's own
    /// output.
    pub is_certain: bool,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Part {
    #[default]
    Progress,
    Errors,
    Failures,
    Reruns,
    Summary,
    Other,
}

impl Part {
    /// Tests print banners too, so only pytest's own titles start a part.
    fn titled(title: &str) -> Option<Self> {
        const OTHERS: &[&str] = &[
            "warnings summary",
            "PASSES",
            "XFAILURES",
            "XPASSES",
            "RERUNS",
            "slowest ",
            "tests coverage",
        ];
        match title {
            "ERRORS" => Some(Self::Errors),
            "FAILURES" => Some(Self::Failures),
            "rerun test summary info" => Some(Self::Reruns),
            "short test summary info" => Some(Self::Summary),
            _ => OTHERS
                .iter()
                .any(|other| title.starts_with(other))
                .then_some(Self::Other),
        }
    }
}

/// The first and last lines of sessions that are still to come. They tell a session that a test ran
/// from one that follows a crash: only the first leaves a last line over for the session around it.
#[derive(Default)]
struct Ahead {
    starts: usize,
    ends: usize,
    framed_ends: usize,
}

pub(super) fn sessions<'a>(lines: &[&'a str]) -> Vec<Session<'a>> {
    let mut ahead = Ahead::default();
    for line in lines {
        ahead.starts += usize::from(line.contains(START));
        if total(line).is_some() {
            ahead.ends += 1;
            ahead.framed_ends += usize::from(line.starts_with('='));
        }
    }
    let mut sessions = Vec::new();
    let mut session = Session::default();
    let mut depth = 0_usize;
    for (index, line) in lines.iter().enumerate() {
        session.end = index;
        if let Some(total) = total(line) {
            ahead.ends -= 1;
            ahead.framed_ends -= usize::from(line.starts_with('='));
            if depth > 0 {
                depth -= 1;
            } else if session.can_end_with(line, total) {
                (session.total, session.ran) = (Some(total), ran(line));
                sessions.push(std::mem::take(&mut session));
            }
        } else if line.contains(START) {
            let is_nested = if session.in_captured_output {
                ahead.ends > depth + 1
            } else {
                session.has_header && ahead.framed_ends > ahead.starts + depth
            };
            ahead.starts -= 1;
            if is_nested {
                depth += 1;
            } else if depth == 0 && !(session.in_captured_output && ahead.ends > 0) {
                sessions.push(std::mem::take(&mut session));
                session.has_header = true;
            } else {
                session.holds_an_open_session |= depth == 0;
            }
        } else if depth == 0 && ahead.ends > 1 && session.is_quiet_inner_report(line) {
            depth = 1;
        } else if depth == 0 {
            session.read(index, line);
        }
    }
    session.end = lines.len();
    sessions.push(session);
    sessions
}

impl<'a> Session<'a> {
    /// `-qq` prints neither a header nor totals.
    pub fn reached_its_end(&self) -> bool {
        if self.holds_an_open_session {
            // Totals that count fewer failures than were reported are those of the inner session.
            return self.total.is_some_and(|total| total >= self.reports.len());
        }
        self.total.is_some()
            || !self.has_header && (self.part != Part::Progress || self.progress.is_empty())
    }

    fn can_end_with(&self, line: &str, total: usize) -> bool {
        let is_framed = line.starts_with('=');
        let is_of_a_quiet_inner_run =
            self.has_header && !is_framed || total == 0 && self.is_among_reports();
        line.starts_with("Results (") || !is_of_a_quiet_inner_run
    }

    fn is_among_reports(&self) -> bool {
        matches!(self.part, Part::Errors | Part::Failures)
    }

    /// A session that a test ran with `-q` has no header, and shows itself by a part that this one
    /// has passed.
    fn is_quiet_inner_report(&self, line: &str) -> bool {
        self.in_captured_output
            && match title(line, '=').and_then(Part::titled) {
                Some(Part::Errors) => true,
                Some(Part::Failures) => self.part != Part::Errors,
                _ => false,
            }
    }

    fn read(&mut self, index: usize, line: &'a str) {
        self.was_interrupted |= is_interruption(line);
        self.has_stopped_early |= title(line, '!').is_some();
        if let Some(part) = title(line, '=').and_then(Part::titled) {
            (self.part, self.in_captured_output) = (part, false);
            if part == Part::Failures {
                self.unheaded = index + 1..index + 1;
            }
            return;
        }
        if self.part == Part::Progress && self.rootdir.is_none() {
            // Before pytest 7.3, the configuration follows on the same line.
            self.rootdir = line
                .strip_prefix("rootdir: ")
                .and_then(|rest| rest.split(", ").next());
        }
        match self.part {
            Part::Summary => self.summary.extend(outcome::in_summary(index, line)),
            Part::Reruns => self.progress.extend(outcome::in_summary(index, line)),
            Part::Other => self.in_captured_output |= starts_captured_output(line),
            Part::Errors | Part::Failures => self.read_report(index, line),
            Part::Progress => self.read_progress(index, line),
        }
    }

    fn read_progress(&mut self, index: usize, line: &'a str) {
        if line.contains("atal ") && death::fatal_error(line).is_some() {
            self.fatal_error = Some(index);
        }
        if let Some(outcome) = outcome::in_progress(index, line) {
            self.progress.push(outcome);
            self.running = None;
        } else if let Some(id) = outcome::announced(line) {
            self.running = Some((index, id));
        } else if self.has_header {
            self.read_report(index, line);
        }
    }

    fn read_report(&mut self, index: usize, line: &'a str) {
        let is_certain = self.is_among_reports();
        if let Some(heading) =
            title(line, '_').filter(|heading| heading.contains(|c| c != '_' && c != ' '))
        {
            self.reports.push(Report {
                heading,
                lines: index..index + 1,
                is_certain,
            });
            self.in_captured_output = false;
            return;
        }
        if self.part == Part::Failures && self.unheaded.end == index {
            self.unheaded.end += 1;
        }
        if starts_captured_output(line) {
            self.in_captured_output = is_certain;
        } else if let Some(report) = self.reports.last_mut()
            && report.lines.end == index
            && !is_plugin_banner(line)
        {
            report.lines.end += 1;
        }
    }
}

/// The text of `==== text ====`. On Windows and for long titles, the rule shrinks to one character.
fn title(line: &str, rule: char) -> Option<&str> {
    let inner = line
        .strip_prefix(rule)?
        .strip_suffix(rule)?
        .trim_matches(rule);
    inner.strip_prefix(' ')?.strip_suffix(' ')
}

fn starts_captured_output(line: &str) -> bool {
    title(line, '-').is_some_and(|title| title.starts_with("Captured "))
}

fn is_plugin_banner(line: &str) -> bool {
    title(line, '-').or_else(|| title(line, '=')).is_some()
}

fn is_interruption(line: &str) -> bool {
    line.starts_with("INTERNALERROR>")
        || title(line, '!')
            .is_some_and(|why| why.contains("KeyboardInterrupt") || why.contains("Exit"))
        || title(line, '=').is_some_and(|why| why.starts_with("xdist: "))
}

/// The tests that passed or failed, on a line of totals. An error in teardown is counted beside its
/// test's outcome, so errors are left out.
fn ran(totals: &str) -> Option<usize> {
    let counts = regex!(r"(\d+) (?:passed|failed|xpassed)\b").captures_iter(totals);
    counts
        .filter_map(|found| found[1].parse().ok())
        .reduce(usize::saturating_add)
}

pub(super) fn is_totals(line: &str) -> bool {
    total(line).is_some()
}

/// The failures and errors of `== 2 failed, 7 passed, 1 error in 0.12s ==`, which ends a session.
fn total(line: &str) -> Option<usize> {
    // pytest-sugar and pytest-pretty replace the totals with a table.
    if line.starts_with("Results (") && line.ends_with("s):") {
        return Some(0);
    }
    let text = title(line, '=').unwrap_or(line);
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == 'n') || !text.contains(" in ") {
        return None;
    }
    let shape = regex!(
        r"^(no tests ran|\d+ [a-z -]+(?:, \d+ [a-z -]+)*) in [\d.]+(?:s| seconds)(?: \([^)]*\))?$"
    );
    let counts: Vec<_> = shape
        .captures(text)?
        .get(1)?
        .as_str()
        .split(", ")
        .filter_map(|it| it.split_once(' '))
        .collect();
    let is_failure = |word: &str| matches!(word, "failed" | "error" | "errors" | "subtests failed");
    let is_other = |word: &str| {
        matches!(
            word,
            "passed"
                | "skipped"
                | "deselected"
                | "xfailed"
                | "xpassed"
                | "warning"
                | "warnings"
                | "tests ran"
        )
    };
    let failures = counts
        .iter()
        .filter(|(_, word)| is_failure(word))
        .filter_map(|(number, _)| number.parse().ok());
    counts
        .iter()
        .any(|(_, word)| is_failure(word) || is_other(word))
        .then(|| failures.fold(0, usize::saturating_add))
}
