//! Symptoms and diagnostics, from `patterns/` and the repository's configuration.
//!
//! `built_in` embeds the pattern files, each kind as a `catalogue` that compiles a regex only when
//! a line holds one of its literals. `symptoms` finds transient trouble in an error, and
//! `diagnostics` finds the errors of compilers and linters in a step. `custom` compiles the
//! symptoms that a repository adds.

mod built_in;
mod catalogue;
mod custom;
mod diagnostics;
mod symptoms;

use std::sync::Arc;

pub(super) use built_in::{
    BUILDS, BuildLine, CLOSING, COMMANDS, Cause, ClosingLine, CommandKind, INFRASTRUCTURE, LINES,
    LineKind, Role, SIGNS, Sequel, SignKind, TASKS, TRANSFERS, TaskLine,
};
use custom::CompiledSymptom;
pub(crate) use custom::{CustomSymptom, PatternError};
pub(super) use diagnostics::{Diagnostic, diagnostics_in, without_prefix};
use symptoms::Setting;
pub(super) use symptoms::{is_definite, strongest_veto};

use super::Symptom;

/// The built-in patterns, and the symptoms that a repository adds to them.
#[derive(Debug, Default, Clone)]
pub(crate) struct Patterns {
    custom: Arc<[CompiledSymptom]>,
}

impl Patterns {
    pub fn with_symptoms(symptoms: &[CustomSymptom]) -> Result<Self, PatternError> {
        Ok(Self {
            custom: symptoms
                .iter()
                .map(CustomSymptom::compile)
                .collect::<Result<_, _>>()?,
        })
    }

    /// The transient trouble that an error's own lines name, if any. No veto applies to a
    /// repository's own symptoms.
    pub fn symptom_in(&self, error: &str) -> Option<Symptom> {
        let custom = self
            .custom
            .iter()
            .find(|custom| error.lines().any(|line| custom.regex.is_match(line)));
        custom
            .map(|custom| custom.symptom.clone())
            .or_else(|| symptoms::find(error, Setting::Anywhere))
    }

    /// Whether `error` is an assertion, a refusal or a mistake in the code.
    pub fn is_a_plain_error(error: &str) -> bool {
        symptoms::strongest_veto(error).is_some()
    }

    /// The symptom of an error that is known to be a failed download, where more wordings are
    /// transient.
    pub(super) fn symptom_in_download(&self, error: &str) -> Option<Symptom> {
        self.symptom_in(error)
            .or_else(|| symptoms::find(error, Setting::Download))
    }

    /// Trouble with a connection, a server or a lock on one line of a tool that may be downloading.
    pub(super) fn symptom_of_a_transfer(&self, line: &str) -> Option<Symptom> {
        symptoms::find(line, Setting::Transfer)
    }

    /// Whether the error of a test file that failed to load is a compiler's, a parser's or a
    /// resolver's.
    pub fn is_build_error(&self, error: &str) -> bool {
        let lines: Vec<&str> = error.lines().collect();
        diagnostics_in(&lines)
            .iter()
            .any(|diagnostic| diagnostic.role() != Role::Warning)
    }
}

#[cfg(test)]
mod tests;
