//! Keeps a symptom from being found in a real failure, for runners whose assertions have no wording
//! that a veto could know.

use std::collections::{HashMap, HashSet};

use super::ErrorText;
use crate::extract::runners::RawFailure;

/// The blank lines and rules that a runner may put between two errors.
const MAX_LINES_BETWEEN_ERRORS: usize = 4;

/// The errors of one test. They have a symptom only if each of them has one.
pub(in crate::extract::runners) fn all_errors(errors: &[ErrorText]) -> ErrorText {
    if let [only] = errors {
        return only.clone();
    }
    let mut all = ErrorText::default();
    let mut shown = HashSet::new();
    for error in errors.iter().filter(|error| !error.is_empty()) {
        all.include_error(error);
        if shown.insert(error.as_str()) {
            all.append_error(error);
        }
    }
    all
}

/// One failure for each name, where a runner lists each error of a test by itself.
pub(in crate::extract::runners) fn with_all_errors(listed: Vec<RawFailure>) -> Vec<RawFailure> {
    let mut positions = HashMap::new();
    let mut tests: Vec<(RawFailure, Vec<ErrorText>)> = Vec::new();
    for entry in listed {
        let position = *positions.entry(entry.name.clone()).or_insert(tests.len());
        let error = entry.message.clone();
        let Some((test, errors)) = tests.get_mut(position) else {
            tests.push((entry, vec![error]));
            continue;
        };
        if entry.span.start <= test.span.end + MAX_LINES_BETWEEN_ERRORS {
            test.span.end = test.span.end.max(entry.span.end);
        }
        test.frames.extend(entry.frames);
        errors.push(error);
    }
    let joined = tests.into_iter().map(|(test, errors)| RawFailure {
        message: all_errors(&errors),
        ..test
    });
    joined.collect()
}

/// The same text, which has no symptom whatever the values that it compares may say.
pub(in crate::extract::runners) fn as_assertion(mut error: ErrorText) -> ErrorText {
    if !error.is_empty() {
        error.include_error(&"an assertion".into());
    }
    error
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract::Patterns;

    const RESET: &str = "Error: read ECONNRESET";

    fn has_a_symptom(error: &ErrorText) -> bool {
        error.allows_a_symptom_in(error, &Patterns::default())
    }

    #[test]
    fn one_plain_error_takes_the_symptom_from_the_others() {
        let joined = |errors: [&str; 2]| all_errors(&errors.map(ErrorText::from));
        assert!(has_a_symptom(&joined([RESET, RESET])));
        assert!(!has_a_symptom(&joined([RESET, "wrong total"])));
        assert!(!has_a_symptom(&joined(["wrong total", RESET])));
    }

    #[test]
    fn a_repeated_error_is_shown_once() {
        assert_eq!(all_errors(&[RESET.into(), RESET.into()]), RESET);
    }

    #[test]
    fn an_assertion_has_no_symptom() {
        assert!(!has_a_symptom(&as_assertion(RESET.into())));
    }
}
