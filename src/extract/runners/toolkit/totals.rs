//! Reads a runner's counts, and adds up the runs of one step, as under tox or a script that tries
//! several sets of features.

use std::collections::HashSet;

use regex::Captures;

use crate::extract::runners::{RawFailure, RunnerOutput};

/// The count in a group of digits: 0 if the group is absent, and `usize::MAX` if it is too large.
pub(in crate::extract::runners) fn number_in(totals: &Captures, group: usize) -> usize {
    totals
        .get(group)
        .map_or(0, |digits| digits.as_str().parse().unwrap_or(usize::MAX))
}

/// Whether the lines before a run's totals show more failures than these count. The others are of
/// an earlier run, which died before its own totals.
pub(in crate::extract::runners) fn follows_a_dead_run(shown: usize, counted: usize) -> bool {
    shown > counted
}

/// A test that fails the same way in a later run is one failure. With another error it is a
/// second, so that a known flake in one run cannot hide a real failure in the next.
pub(in crate::extract::runners) fn sum_of_runs(
    runs: impl IntoIterator<Item = RunnerOutput>,
) -> RunnerOutput {
    let mut sum = RunnerOutput::default();
    let mut known = HashSet::new();
    for mut run in runs {
        sum.ran = ran_in_both(&sum, &run);
        let unnamed = run.counted.saturating_sub(run.failed.len());
        run.failed
            .retain(|test| !known.contains(&FailureKey::of(test)));
        known.extend(run.failed.iter().map(FailureKey::of));
        sum.counted = sum
            .counted
            .saturating_add(unnamed)
            .saturating_add(run.failed.len());
        sum.failed.extend(run.failed);
        sum.retried.extend(run.retried);
        sum.unfinished |= run.unfinished;
    }
    // A test counts as retried once, and only if it failed in no run.
    let mut named: HashSet<_> = sum.failed.iter().map(test_key).collect();
    sum.retried.retain(|test| named.insert(test_key(test)));
    sum
}

/// The same, but a run without a total does not make the sum's total unknown.
pub(in crate::extract::runners) fn sum_of_independent_runs(
    runs: Vec<RunnerOutput>,
) -> RunnerOutput {
    let ran = runs
        .iter()
        .filter_map(|run| run.ran)
        .reduce(usize::saturating_add);
    RunnerOutput {
        ran,
        ..sum_of_runs(runs)
    }
}

/// A run that failed without a total leaves the sum unknown.
pub(in crate::extract::runners) fn ran_in_both(
    first: &RunnerOutput,
    second: &RunnerOutput,
) -> Option<usize> {
    match (first.ran, second.ran) {
        (Some(first), Some(second)) => first.checked_add(second),
        (ran, None) if second.is_empty() => ran,
        (None, ran) if first.is_empty() => ran,
        _ => None,
    }
}

/// Equal for one test that fails in one way.
#[derive(PartialEq, Eq, Hash)]
pub(in crate::extract::runners) struct FailureKey {
    folder: Option<String>,
    scope: Option<String>,
    file: Option<String>,
    name: String,
    error: Option<String>,
}

impl FailureKey {
    pub fn of(test: &RawFailure) -> Self {
        Self {
            folder: test.folder.clone(),
            scope: test.scope.clone(),
            file: test.file.clone(),
            name: test.name.clone(),
            error: test.message.digest(),
        }
    }
}

/// Equal for one test, however it fails.
fn test_key(test: &RawFailure) -> (Option<String>, String) {
    let place = test.scope.as_ref().or(test.file.as_ref());
    (place.cloned(), test.name.clone())
}
