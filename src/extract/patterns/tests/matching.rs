//! What counts as a symptom or a build error, with the built-in patterns and with configured ones.

use crate::extract::patterns::{CustomSymptom, PatternError, Patterns};

#[test]
fn trouble_that_an_assertion_only_quotes_is_no_symptom() {
    for error in [
        "expect(received).toThrow(expected)\n\nExpected substring: \"bad card\"\nReceived message: \"read ECONNRESET\"",
        "assertion `left == right` failed\n  left: Err(Os { code: 111, kind: ConnectionRefused })\n right: Ok(3)",
        "assert 'Error: socket hang up' == 'ok'",
        "Error: Not equal:\nexpected: \"ok\"\nactual  : \"dial tcp: i/o timeout\"",
        "dial tcp 127.0.0.1:80: connect: connection refused\ntotal = 3, want 4",
        "AssertionError: expected 'Timed out retrying after 4000ms: Expected to find element' to equal 'ok'",
    ] {
        assert_eq!(Patterns::default().symptom_in(error), None, "{error}");
    }
}

#[test]
fn a_definite_error_is_not_excused_by_the_timeout_that_it_caused() {
    let error = "TypeError: Cannot read properties of null (reading 'id')\nTest timeout of 30000ms exceeded.";
    assert_eq!(Patterns::default().symptom_in(error), None);
}

#[test]
fn an_error_that_an_assertion_passes_on_keeps_its_symptom() {
    let error = "Received unexpected error:\ndial tcp 127.0.0.1:80: connect: connection refused";
    assert_eq!(
        Patterns::default().symptom_in(error).unwrap().id,
        "connection-refused"
    );
}

#[test]
fn a_file_that_does_not_parse_is_a_build_error_and_one_that_throws_is_not() {
    let patterns = Patterns::default();
    assert!(patterns.is_build_error("Cannot find module './tax' from 'src/cart.test.js'"));
    assert!(patterns.is_build_error("SyntaxError: invalid syntax"));
    assert!(!patterns.is_build_error("RuntimeError: the database is not ready"));
}

fn configured(pattern: &str) -> Result<Patterns, PatternError> {
    Patterns::with_symptoms(&[CustomSymptom {
        id: "licence".into(),
        pattern: pattern.into(),
        description: None,
    }])
}

#[test]
fn a_configured_symptom_is_matched_on_each_line() {
    let patterns = configured("^no seats left$").unwrap();
    assert_eq!(
        patterns
            .symptom_in("LicenceError\nno seats left")
            .unwrap()
            .id,
        "licence"
    );
    assert_eq!(patterns.symptom_in("3 seats left"), None);
}

#[test]
fn a_configured_symptom_that_is_broken_or_matches_everything_is_refused_by_name() {
    for (pattern, mistake) in [("seats(", "unclosed group"), ("seats|", "empty string")] {
        let message = configured(pattern).unwrap_err().to_string();
        assert!(
            message.contains("`licence`") && message.contains(mistake),
            "{message}"
        );
    }
}
