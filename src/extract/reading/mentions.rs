//! One failure can be named in several steps, and in several parts of a long one.

use std::collections::HashMap;

use crate::extract::TestFailure;
use crate::extract::failure::MAX_TESTS;

/// More tests of one name are not compared, and stay apart.
const MAX_NAMESAKES: usize = 50;

/// Adds the tests that are not among `tests` yet, and merges the others in.
pub(super) fn add_new_tests(tests: &mut Vec<TestFailure>, more: Vec<TestFailure>) {
    if more.is_empty() {
        return;
    }
    let names = more.iter().map(|test| (test.name.clone(), Vec::new()));
    let mut unmatched: HashMap<String, Vec<usize>> = names.collect();
    for (at, test) in tests.iter().enumerate() {
        if let Some(places) = unmatched.get_mut(&test.name) {
            places.push(at);
        }
    }
    for test in more {
        let earlier = unmatched.get_mut(&test.name).and_then(|places| {
            let position = places
                .iter()
                .take(MAX_NAMESAKES)
                .position(|at| is_one_test(&tests[*at], &test))?;
            Some(places.remove(position))
        });
        match earlier {
            Some(at) => merge(&mut tests[at], test),
            None if tests.len() < MAX_TESTS => tests.push(test),
            None => {}
        }
    }
}

/// One part of a step may not know the test's file, or its package.
fn is_one_test(first: &TestFailure, second: &TestFailure) -> bool {
    first.runner == second.runner
        && agree(&first.scope, &second.scope)
        && agree(&first.file, &second.file)
}

fn agree(one: &Option<String>, other: &Option<String>) -> bool {
    one.is_none() || other.is_none() || one == other
}

/// A test that failed in two ways loses its fingerprint, and keeps a symptom only if both have one,
/// so that a flake cannot hide a real failure.
fn merge(first: &mut TestFailure, mut later: TestFailure) {
    if later.error.is_empty() {
        return;
    }
    if first.error.is_empty() {
        *first = later;
        return;
    }
    if first.error_digest.is_some() && first.error_digest == later.error_digest {
        return;
    }
    if first.symptom.is_some() && later.symptom.is_none() {
        std::mem::swap(first, &mut later);
    }
    (first.fingerprint, first.error_digest) = (None, None);
    first.does_not_build |= later.does_not_build;
    later
        .trace_files
        .retain(|file| !first.trace_files.contains(file));
    first.trace_files.append(&mut later.trace_files);
}
