//! One failure can be named in several steps, and in several parts of a long one.

use std::collections::HashMap;

use super::TestFailure;
use super::identity::mask;
use super::reading::MAX_TESTS;
use crate::text::first_line;

/// More tests of one name are not compared, and stay apart.
const MAX_NAMESAKES: usize = 50;

/// Adds the failures that `tests` does not have yet. One that was named without its error gets it now.
pub(super) fn add_new_tests(tests: &mut Vec<TestFailure>, more: Vec<TestFailure>) {
    if more.is_empty() {
        return;
    }
    let mut unmatched: HashMap<String, Vec<usize>> = HashMap::new();
    tests.iter().enumerate().for_each(|(at, test)| unmatched.entry(test.name.clone()).or_default().push(at));
    for test in more {
        let earlier = unmatched.get_mut(&test.name).and_then(|places| {
            let position = places.iter().take(MAX_NAMESAKES).position(|at| is_one_failure(&tests[*at], &test))?;
            Some(places.remove(position))
        });
        match earlier {
            Some(at) if tests[at].error.is_empty() && !test.error.is_empty() => tests[at] = test,
            None if tests.len() < MAX_TESTS => tests.push(test),
            _ => {}
        }
    }
}

/// With another error it is a second failure, so that a known flake cannot hide a real one.
fn is_one_failure(first: &TestFailure, second: &TestFailure) -> bool {
    let agree = |one: &Option<String>, other: &Option<String>| one.is_none() || other.is_none() || one == other;
    let headline = |test: &TestFailure| Some(mask(first_line(&test.error))).filter(|line| !line.is_empty());
    first.runner == second.runner
        && agree(&first.scope, &second.scope)
        && agree(&first.file, &second.file)
        && agree(&headline(first), &headline(second))
}
