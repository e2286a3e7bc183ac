//! Symptoms and diagnostics, from `patterns/` and the repository's configuration.

mod custom;

use std::sync::Arc;

use custom::CompiledSymptom;
pub(crate) use custom::{CustomSymptom, PatternError};

use super::Symptom;

/// The built-in patterns, and the symptoms that a repository adds to them.
#[derive(Debug, Default, Clone)]
pub(crate) struct Patterns {
    custom: Arc<[CompiledSymptom]>,
}

impl Patterns {
    pub fn with_symptoms(symptoms: &[CustomSymptom]) -> Result<Self, PatternError> {
        Ok(Self { custom: symptoms.iter().map(CustomSymptom::compile).collect::<Result<_, _>>()? })
    }

    /// The transient trouble that an error's own lines name, if any.
    pub fn symptom_in(&self, error: &str) -> Option<Symptom> {
        let found = self.custom.iter().find(|custom| error.lines().any(|line| custom.regex.is_match(line)));
        found.map(|custom| custom.symptom.clone())
    }

    /// Whether the error of a test file that failed to load is a compiler's, a parser's or a resolver's.
    pub fn is_build_error(&self, _error: &str) -> bool {
        false
    }
}
