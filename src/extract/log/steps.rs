//! Splits an Actions log into its steps. A log without its headers is one step.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::clean::{CleanLine, Marker};
use crate::text::regex;

/// One step's text, or the part of it that lies in the stretch being read.
pub(in crate::extract) struct Step<'a> {
    /// The script, inputs and environment that the runner echoes before the step starts. Empty if
    /// there are none.
    pub header: &'a [&'a str],
    /// What the step printed, without the runner's markers.
    pub lines: &'a [&'a str],
    /// The runner has said all that it will about this step, so if no error shows, it passed.
    pub has_ended: bool,
    /// Repeated lines were left out of the log, so passing tests and totals may be missing.
    pub lacks_repeats: bool,
    markers: &'a [Marker],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(in crate::extract) enum StepOutcome {
    Failed,
    /// The step passed, or the log does not say.
    #[default]
    NotKnownToFail,
}

/// What a header of the Actions runner starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::extract) enum StepKind {
    /// The runner sets the job up, and starts its containers.
    Opening,
    Script,
    Action,
    /// A script of a self-hosted runner's own, before or after the job.
    Hook,
    /// Cleaning up, which comes after every step of the workflow.
    Closing,
}

impl<'a> Step<'a> {
    /// The first line of the header.
    pub fn title(&self) -> &'a str {
        self.header.first().copied().unwrap_or_default()
    }

    /// `None` without a header of the Actions runner.
    pub fn kind(&self) -> Option<StepKind> {
        let title = self.title();
        if title.starts_with(START_OF_A_JOB) {
            Some(StepKind::Opening)
        } else if matches!(title, CLEANING_UP | END_OF_THE_JOB) {
            Some(StepKind::Closing)
        } else if !title.starts_with("Run ") {
            None
        } else if !self.is_a_script() {
            Some(StepKind::Action)
        } else if title.starts_with("Run '") && self.script().is_empty() {
            Some(StepKind::Hook)
        } else {
            Some(StepKind::Script)
        }
    }

    fn is_a_script(&self) -> bool {
        self.header.iter().any(|line| line.starts_with("shell: "))
    }

    /// Whether its last words are its failure. The runner has the last word on a script.
    pub fn ends_in_failure(&self) -> bool {
        let Some(last) = self.lines.iter().rposition(|line| !line.is_empty()) else {
            return false;
        };
        if self.is_a_script() {
            self.is_marked_as_error(last) && self.is_the_runners_failure(last)
        } else {
            self.ends_on_an_error()
        }
    }

    /// Whether the runner was stopped during this step, so that no other could follow.
    pub fn was_shut_down(&self) -> bool {
        self.errors().any(|at| self.lines[at].contains(SHUTDOWN))
    }

    /// The lines of the step's script. Empty for an action.
    pub fn script(&self) -> &'a [&'a str] {
        let end = self
            .header
            .iter()
            .position(|line| line.starts_with("shell: "));
        end.and_then(|end| self.header.get(1..end))
            .unwrap_or_default()
    }

    /// The step as if it had printed only these lines.
    pub fn part(&self, lines: Range<usize>) -> Self {
        Self {
            lines: &self.lines[lines.clone()],
            markers: &self.markers[lines],
            ..*self
        }
    }

    /// Whether the line came with `##[warning]`.
    pub fn is_marked_as_warning(&self, line: usize) -> bool {
        self.markers.get(line) == Some(&Marker::Warning)
    }

    /// Whether the line came with `##[error]`.
    pub fn is_marked_as_error(&self, line: usize) -> bool {
        self.markers.get(line) == Some(&Marker::Error)
    }

    /// How many of `lines` are the step's own. The runner prepares the next step without a header.
    pub fn own_length(&self) -> usize {
        match self.errors().next_back() {
            Some(last) if self.is_the_runners_failure(last) => last + 1,
            _ => self.lines.len(),
        }
    }

    /// Whether the line is one with which the Actions runner itself fails a step.
    fn is_the_runners_failure(&self, line: usize) -> bool {
        let text = self.lines[line];
        let is_a_time_limit = text.starts_with("The action ") && text.contains("has timed out");
        is_a_time_limit || RUNNER_FAILURES.iter().any(|words| text.contains(words))
    }

    /// Whether the script wrote this error itself, or a problem matcher made it of a tool's line.
    fn is_an_annotation(&self, line: usize) -> bool {
        let text = self.lines[line];
        let is_echoed = self
            .script()
            .iter()
            .any(|command| command.contains("::error") && command.contains(text));
        is_echoed || regex!(r"^\s*(?:\S+\.\w+[:(]\d+|\d+:\d+ +error )").is_match(text)
    }

    /// A step that fails ends on an error. One in the middle is an annotation, which a passing step
    /// can write too.
    pub fn outcome(&self) -> StepOutcome {
        let has_failed =
            self.errors().any(|at| self.is_the_runners_failure(at)) || self.ends_on_an_error();
        if has_failed {
            StepOutcome::Failed
        } else {
            StepOutcome::NotKnownToFail
        }
    }

    /// The positions of the lines that came with `##[error]`.
    fn errors(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.lines.len()).filter(|&at| self.is_marked_as_error(at))
    }

    fn ends_on_an_error(&self) -> bool {
        let Some(last_error) = self.errors().next_back() else {
            return false;
        };
        if !self.is_a_script() {
            return last_error >= self.start_of_last_lines();
        }
        // The runner says so when a script fails, unless the log is cut short or the runner itself
        // is in trouble.
        let is_last_line = last_error + 1 == self.lines.len();
        is_last_line && !(self.has_ended && self.is_an_annotation(last_error))
    }

    /// The earliest line on which an action's last error can start.
    fn start_of_last_lines(&self) -> usize {
        (0..self.lines.len())
            .rev()
            .filter(|&at| !self.lines[at].starts_with([' ', '\t']))
            .nth(LINES_OF_A_LAST_ERROR - 1)
            .unwrap_or(0)
    }
}

/// An action's error can run on for some lines that carry no marker, besides an indented stack
/// trace.
const LINES_OF_A_LAST_ERROR: usize = 12;

/// A file can hold several jobs.
const START_OF_A_JOB: &str = "Current runner version: ";
const CLEANING_UP: &str = "Post job cleanup.";
pub(in crate::extract) const END_OF_THE_JOB: &str = "Cleaning up orphan processes";

/// What the runner itself says of a step that it saw fail.
const RUNNER_FAILURES: &[&str] = &[
    "Process completed with exit code",
    "The operation was canceled",
    SHUTDOWN,
];
const SHUTDOWN: &str = "received a shutdown signal";

/// Whether the line shows that its log is of GitHub Actions.
pub(in crate::extract) fn is_of_the_actions_runner(line: CleanLine) -> bool {
    match line.marker {
        Marker::Group => line.text.starts_with("Run "),
        _ => line.text.starts_with(START_OF_A_JOB),
    }
}

/// Always at least one step: what comes before the first header.
pub(in crate::extract) fn split_steps<'a>(
    lines: &'a [&'a str],
    markers: &'a [Marker],
    lacks_repeats: bool,
) -> Vec<Step<'a>> {
    let mut steps = Vec::new();
    let mut header = &lines[..0];
    let mut start = 0;
    let mut at = 0;
    while at < lines.len() {
        let Some(length) = header_length(&lines[at..], &markers[at..]) else {
            at += 1;
            continue;
        };
        steps.push(Step {
            header,
            lines: &lines[start..at],
            has_ended: true,
            lacks_repeats,
            markers: &markers[start..at],
        });
        header = &lines[at..at + length];
        at += length;
        start = at;
    }
    let has_ended = header == [END_OF_THE_JOB];
    steps.push(Step {
        header,
        lines: &lines[start..],
        has_ended,
        lacks_repeats,
        markers: &markers[start..],
    });
    steps
}

/// The number of lines in the step header that starts here, if one does.
fn header_length(lines: &[&str], markers: &[Marker]) -> Option<usize> {
    let first = *lines.first()?;
    if matches!(first, CLEANING_UP | END_OF_THE_JOB) || first.starts_with(START_OF_A_JOB) {
        return Some(1);
    }
    if markers[0] == Marker::Section && first.starts_with("Starting: ") {
        return Some(1);
    }
    if markers[0] != Marker::Group || !first.starts_with("Run ") {
        return None;
    }
    let end = 1 + markers[1..]
        .iter()
        .position(|marker| *marker != Marker::None)?;
    // Tools open groups called "Run tests" too. The runner's own hold settings, or nothing at all.
    let holds_settings = lines[1..end]
        .iter()
        .any(|line| line.starts_with("shell: ") || matches!(*line, "with:" | "env:"));
    (markers[end] == Marker::EndGroup && (holds_settings || end <= 2)).then_some(end + 1)
}
