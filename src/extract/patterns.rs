//! Symptoms and diagnostics, from `patterns/` and the repository's configuration.

use super::Symptom;

#[derive(Default, Clone)]
pub(crate) struct Patterns;

impl Patterns {
    /// The transient trouble that an error's own lines name, if any.
    pub fn symptom_in(&self, _error: &str) -> Option<Symptom> {
        None
    }

    /// Whether the error of a test file that failed to load is a compiler's, a parser's or a resolver's.
    pub fn is_build_error(&self, _error: &str) -> bool {
        false
    }
}
