//! Errors that are not tests: what a compiler, a linter, an installer or the machine said.

use std::ops::Range;

use super::log::Step;
use super::{Patterns, Problem};

/// A step's problems, and the lines that show them.
#[derive(Default)]
pub(super) struct Diagnosis {
    pub problems: Vec<Problem>,
    pub excerpt: String,
    /// The step only passed on the results of other jobs.
    pub mirrors_other_jobs: bool,
}

/// Why a step in which no test failed did fail. A step that is known to have failed always has a problem.
pub(super) fn diagnose(_step: &Step, _patterns: &Patterns) -> Diagnosis {
    Diagnosis::default()
}

/// What else is wrong in a step in which tests failed: build errors outside the tests' own lines, and a lost runner.
pub(super) fn beside_tests(_step: &Step, _test_spans: &[Range<usize>], _patterns: &Patterns) -> Vec<Problem> {
    Vec::new()
}
