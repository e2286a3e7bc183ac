//! How and where a step started its programs.
//!
//! `script` splits a step's script into commands and follows its `cd`. `workflow` finds the folder
//! that the step itself starts in, which no log shows. `launcher` and `options` make the command for
//! one test start its runner as the step did.

mod launcher;
mod options;
mod script;
#[cfg(test)]
mod tests;
mod workflow;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::log::Step;
use super::working_directory::joined;
use crate::text::{digest, redact, shorten};
pub(crate) use workflow::{WorkflowStep, workflow_steps};

const MAX_COMMAND_BYTES: usize = 500;
const MAX_TITLE_BYTES: usize = 200;

/// A step that failed, as its log shows it. All of it is untrusted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ShownStep {
    /// As GitHub lists it, or else its heading.
    pub name: String,
    /// Its script. `None` for an action.
    pub command: Option<String>,
    /// The folder that all of its commands ran in, from the one that it started in.
    pub folder: Option<String>,
    starts: Vec<Start>,
    /// Digests of its tests' names and of its errors, where other steps failed too.
    failures: BTreeSet<String>,
}

/// One command of a step.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Start {
    words: Vec<String>,
    /// From the folder that the step started in. `None` where that cannot be followed.
    pub folder: Option<String>,
}

impl ShownStep {
    /// `None` without a header of the Actions runner.
    pub(super) fn of(step: &Step) -> Option<Self> {
        step.kind()?;
        let script = step.script().join("\n");
        let script = redact(script.trim());
        let mut starts = script::commands(&script);
        let folder = script::only_folder(&starts);
        starts.extend(script::echoed(step.lines, &starts));
        Some(Self {
            name: shorten(&redact(step.title()), MAX_TITLE_BYTES),
            command: (!script.is_empty()).then(|| shorten(&script, MAX_COMMAND_BYTES)),
            folder,
            starts,
            failures: BTreeSet::new(),
        })
    }

    pub(super) fn note_failure(&mut self, name_or_error: &str) {
        self.failures.insert(digest([name_or_error]));
    }

    pub(super) fn forget_failures(&mut self) {
        self.failures.clear();
    }

    /// The one of `steps` in which the test of this name failed, or this error came.
    pub fn holding<'a>(steps: &'a [Self], name_or_error: &str) -> Option<&'a Self> {
        if let [only] = steps {
            return Some(only);
        }
        let wanted = digest([name_or_error]);
        steps.iter().find(|step| step.failures.contains(&wanted))
    }

    /// How the step started the runner that `command` starts. If it did so in several folders, the
    /// start has none.
    pub fn start_of(&self, command: &[String]) -> Option<Start> {
        let program = launcher::program_of(command)?;
        let mut starts = self.starts.iter();
        let mut next = || starts.find(|start| launcher::position_of(program, start).is_some());
        let mut first = next()?.clone();
        while let Some(other) = next() {
            first
                .folder
                .take_if(|its| other.folder.as_ref() != Some(its));
        }
        Some(first)
    }
}

/// `path`, followed from `folder`. `None` unless it is a plain path that stays in the repository.
pub(crate) fn follow(folder: &str, path: &str) -> Option<String> {
    let is_plain = |c: char| c.is_alphanumeric() || "._-/@+ []()".contains(c);
    if path.starts_with(['/', '-']) || !path.chars().all(is_plain) {
        return None;
    }
    joined(folder, path).filter(|path| !path.starts_with('-'))
}
