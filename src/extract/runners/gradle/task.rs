//! Which of a task's failures were final. The retry plugin prints each failed try, and by default
//! no pass.

use std::collections::HashMap;

use super::event::Title;
use crate::extract::runners::{RawFailure, RunnerOutput, java};

/// Two failures under one name may be two classes from different packages.
const TRIES_THAT_PROVE_RETRIES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    /// Or it is not known how the task ended.
    Failed,
    Passed,
    /// A task with `ignoreFailures` ends as one whose retries all passed.
    PassedOrIgnoredFailures,
}

#[derive(Default)]
pub(super) struct Task {
    tries: Vec<RawFailure>,
    tests: HashMap<String, History>,
}

#[derive(Default)]
struct History {
    failures: usize,
    passed_last: bool,
    has_unique_name: bool,
    is_a_class_failure: bool,
}

impl Task {
    pub fn add_failure(&mut self, title: &Title, lines: &[&str], at: usize) {
        let failure = title.failure(lines, at);
        let history = self.tests.entry(failure.name.clone()).or_default();
        *history = History {
            failures: history.failures + 1,
            passed_last: false,
            has_unique_name: title.is_unique(),
            is_a_class_failure: title.is_a_class_failure(),
        };
        self.tries.push(failure);
    }

    pub fn add_pass(&mut self, title: &Title) {
        if let Some(history) = self.tests.get_mut(&title.name()) {
            history.passed_last = true;
        }
    }

    pub fn failed_tries(&self) -> usize {
        self.tries.len()
    }

    pub fn finish(self, ending: Ending) -> RunnerOutput {
        // A test that failed in the end failed in every round, so one with fewer failures passed.
        let final_failures = self
            .tests
            .values()
            .filter(|test| test.has_unique_name && !test.passed_last);
        let rounds = final_failures.map(|test| test.failures).max().unwrap_or(0);
        let passed = |test: &History| match ending {
            Ending::Passed => true,
            Ending::PassedOrIgnoredFailures => test.passed_last,
            Ending::Failed if test.passed_last => rounds > 1 && test.failures < rounds,
            Ending::Failed => {
                rounds >= TRIES_THAT_PROVE_RETRIES
                    && test.failures < rounds
                    && !test.is_a_class_failure
            }
        };
        let (retried, failed): (Vec<_>, Vec<_>) = java::one_for_each_name(self.tries)
            .into_iter()
            .partition(|test| self.tests.get(&test.name).is_some_and(passed));
        RunnerOutput {
            counted: failed.len(),
            failed,
            retried,
            ..RunnerOutput::default()
        }
    }
}
