//! Adds up the runs of one step, as under tox or a script that tries several sets of features.

use std::collections::HashSet;

use super::{RawFailure, RunnerOutput};
use crate::extract::identity::mask;
use crate::text::first_line;

/// A test that fails the same way in a later run is one failure. With another error it is a second, so that a known
/// flake in one run cannot hide a real failure in the next.
pub(super) fn sum_of_runs(runs: impl IntoIterator<Item = RunnerOutput>) -> RunnerOutput {
    let key = |test: &RawFailure| {
        (
            test.scope.clone(),
            test.file.clone(),
            test.name.clone(),
            mask(first_line(&test.message)),
        )
    };
    let mut sum = RunnerOutput::default();
    let mut known = HashSet::new();
    for run in runs {
        sum.ran = ran_in_both(&sum, &run);
        let unnamed = run.counted.saturating_sub(run.failed.len());
        let new: Vec<_> = run
            .failed
            .into_iter()
            .filter(|test| !known.contains(&key(test)))
            .collect();
        known.extend(new.iter().map(key));
        sum.counted = sum
            .counted
            .saturating_add(unnamed)
            .saturating_add(new.len());
        sum.failed.extend(new);
        sum.retried.extend(run.retried);
        sum.unfinished |= run.unfinished;
    }
    let mut named: HashSet<_> = known
        .into_iter()
        .map(|(scope, file, name, _)| (scope.or(file), name))
        .collect();
    sum.retried.retain(|test| {
        named.insert((
            test.scope.clone().or_else(|| test.file.clone()),
            test.name.clone(),
        ))
    });
    sum
}

/// A run that failed without a total leaves the sum unknown.
pub(super) fn ran_in_both(first: &RunnerOutput, second: &RunnerOutput) -> Option<usize> {
    match (first.ran, second.ran) {
        (Some(first), Some(second)) => first.checked_add(second),
        (ran, None) if second.is_empty() => ran,
        (None, ran) if first.is_empty() => ran,
        _ => None,
    }
}
