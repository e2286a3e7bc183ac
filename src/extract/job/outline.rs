//! The headings of a log's steps, and whether the log goes on to the job's end.

use serde::{Deserialize, Serialize};

use crate::extract::log::{Step, StepKind};
use crate::extract::patterns::{COMMANDS, CommandKind};
use crate::text::{redact, regex, shorten};

/// Why a log that does not reach its end clears nothing.
pub(crate) const NO_END: &str = "the log stops before the job's end, so more may have failed";

/// Later steps get no heading, and the log is then matched with no list.
const MAX_HEADINGS: usize = 400;
const MAX_TITLE_BYTES: usize = 200;

#[derive(Default, Serialize, Deserialize)]
pub(in crate::extract) struct Outline {
    headings: Vec<Heading>,
    /// The runner opened a job, and has not closed it.
    is_open: bool,
    /// The last step so far is the end of its job.
    has_ended: bool,
    /// A file can hold several jobs, and one before the last was cut.
    has_a_cut_job: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Heading {
    pub title: String,
    pub kind: StepKind,
    is_set_up: bool,
    may_pass_on_a_result: bool,
}

impl Outline {
    /// Takes each step in turn, and each part of a long one.
    pub fn add(&mut self, step: &Step) {
        match step.kind() {
            Some(StepKind::Opening) => {
                self.has_a_cut_job |= self.is_open && !self.has_ended;
                self.is_open = true;
            }
            Some(StepKind::Closing) => self.is_open = false,
            _ => {}
        }
        if let Some(kind) = step.kind()
            && self.headings.len() <= MAX_HEADINGS
        {
            self.headings.push(Heading::of(step, kind));
        }
        let kind = step.kind().or(self.headings.last().map(|last| last.kind));
        self.has_ended = match kind {
            Some(StepKind::Closing) => true,
            // The runner closes every job, unless it could not set the job up or was shut down.
            // Until then a step with `if: always()` can follow a failure.
            Some(StepKind::Script | StepKind::Action | StepKind::Hook) if self.is_open => {
                step.was_shut_down()
            }
            _ => step.ends_in_failure(),
        };
    }

    /// Another CI system's log ends in that system's own way.
    pub fn set_the_end(&mut self, has_ended: bool) {
        (self.has_ended, self.has_a_cut_job) = (has_ended, false);
    }

    /// The position of the last heading. `None` before the first, and past the limit.
    pub fn position(&self) -> Option<usize> {
        let last = self.headings.len().checked_sub(1)?;
        (last < MAX_HEADINGS).then_some(last)
    }

    pub(super) fn reaches_its_end(&self) -> bool {
        self.has_ended && !self.has_a_cut_job
    }

    pub(super) fn is_of_actions(&self) -> bool {
        !self.headings.is_empty()
    }

    /// The steps of the workflow and of its composite actions, each with its position. Empty if
    /// there are too many.
    pub(super) fn workflow_steps(&self) -> Vec<(usize, &Heading)> {
        if self.headings.len() > MAX_HEADINGS {
            return Vec::new();
        }
        let headings = self.headings.iter().enumerate();
        headings
            .filter(|(at, _)| self.is_a_workflow_step(Some(*at)))
            .collect()
    }

    pub(super) fn is_a_workflow_step(&self, position: Option<usize>) -> bool {
        self.heading(position)
            .is_some_and(|its| matches!(its.kind, StepKind::Script | StepKind::Action))
    }

    pub(super) fn may_pass_on_a_result(&self, position: Option<usize>) -> bool {
        self.heading(position)
            .is_some_and(|its| its.may_pass_on_a_result)
    }

    /// Whether none of the repository's code had run by the end of this step.
    pub(super) fn is_set_up_until(&self, position: Option<usize>) -> bool {
        position
            .and_then(|last| self.headings.get(..=last))
            .is_some_and(|headings| headings.iter().all(|its| its.is_set_up))
    }

    fn heading(&self, position: Option<usize>) -> Option<&Heading> {
        self.headings.get(position?)
    }
}

impl Heading {
    fn of(step: &Step, kind: StepKind) -> Self {
        let is_set_up = match kind {
            StepKind::Opening | StepKind::Hook => true,
            StepKind::Action => runs(step, CommandKind::SetUp) && !is_given_project_files(step),
            StepKind::Script | StepKind::Closing => false,
        };
        Self {
            title: title_of(step.title()),
            kind,
            is_set_up,
            may_pass_on_a_result: runs(step, CommandKind::Report) || is_made_to_fail(step),
        }
    }

    /// The steps of a composite action follow its own heading, and look like any other. GitHub's
    /// common actions are not composite.
    pub fn may_hold_steps(&self) -> bool {
        self.kind == StepKind::Action && !self.title.starts_with("Run actions/")
    }
}

/// A step's title or name, as it is kept and compared.
pub(super) fn title_of(text: &str) -> String {
    shorten(redact(text).trim(), MAX_TITLE_BYTES)
}

fn runs(step: &Step, kind: CommandKind) -> bool {
    COMMANDS
        .matching(step.title())
        .any(|pattern| pattern.meaning.runs == kind)
}

/// Some inputs have a set-up action install the project's dependencies, or obey one of its files.
fn is_given_project_files(step: &Step) -> bool {
    let input = regex!(
        r"^ +(?:bundler-cache|run_install|submodules|[\w-]*(?:version|environment)-file): *(.*)$"
    );
    step.header
        .iter()
        .filter_map(|line| input.captures(line))
        .any(|found| !matches!(&found[1], "false" | "null"))
}

/// Whether the script ends in `exit 1`, or it was handed another step's outcome.
fn is_made_to_fail(step: &Step) -> bool {
    let last_command = step.script().iter().rfind(|line| !line.is_empty());
    let outcome = regex!(r#"(?:^|[\s"'=])failure(?:$|[\s"';])"#);
    last_command.is_some_and(|line| regex!(r"(?:^|; |&& )(?:exit [1-9]\d*|false)$").is_match(line))
        || step.header.iter().any(|line| outcome.is_match(line))
}
