//! Surefire and Gradle, which write a suite for each class.

use super::{Dialect, Repeats};
use crate::extract::junit::case::Placed;
use crate::extract::runners::{RawFailure, java};
use crate::text::regex;

/// It writes retries inside their case, so a repeated name is a method that ran with other data.
pub(super) const SUREFIRE: Dialect = Dialect {
    runner: "surefire",
    repeats: Repeats::Invocations,
    recognises: |placed| {
        placed
            .suite
            .get("xsi:noNamespaceSchemaLocation")
            .contains("/maven-")
    },
    name,
    error: |placed, test, faults| with_errors(placed.class(), test, faults),
};

/// TestNG's own reports, which lie beside Surefire's, end their timestamps with a zone's name.
pub(super) const TESTNG: Dialect = Dialect {
    recognises: |placed| {
        is_in_class_suite(placed) && regex!(r" [A-Z]{3,4}$").is_match(placed.suite.get("timestamp"))
    },
    ..SUREFIRE
};

pub(super) const GRADLE: Dialect = Dialect {
    runner: "gradle",
    repeats: Repeats::Retries,
    recognises: |placed| is_gradle(placed) && regex!(r"^[\w$]+(?:\(\))?$").is_match(placed.name()),
    ..SUREFIRE
};

/// Gradle calls the first case of each parameterised method `[1] …`, so that different tests share
/// a name.
pub(super) const GRADLE_DISPLAY_NAME: Dialect = Dialect {
    repeats: Repeats::OtherTests,
    recognises: is_gradle,
    ..GRADLE
};

/// Surefire before it named its schema, or reports that a script has merged.
pub(super) const PLAIN: Dialect = Dialect {
    repeats: Repeats::Unknown,
    recognises: is_in_class_suite,
    ..SUREFIRE
};

fn is_in_class_suite(placed: Placed) -> bool {
    let class = placed.class();
    let is_in_suite =
        class == placed.suite_name() || class.split('$').next() == Some(placed.suite_name());
    is_in_suite && regex!(r"^(?:[a-z_][\w$]*\.)+[A-Z][\w$]*$").is_match(class)
}

fn is_gradle(placed: Placed) -> bool {
    is_in_class_suite(placed) && placed.suite.has("hostname") && placed.suite.has("timestamp")
}

fn name(placed: Placed) -> RawFailure {
    let (class, name) = (placed.class(), placed.name());
    let method = if name == class { "" } else { name };
    // TestNG numbers a method's invocations, and retries move the numbers.
    let method = regex!(r"\(\d+\)$").replace(method, "");
    RawFailure {
        name: java::test_name(class, &method),
        ..java::failure_in(&[], class)
    }
}

pub(super) fn with_errors(class: &str, test: RawFailure, faults: &[Vec<&str>]) -> RawFailure {
    let mut failure = java::failure_in(&faults.concat(), class);
    // Reading stops where the first trace ends.
    for fault in faults.iter().skip(1) {
        failure
            .message
            .include_error(&java::failure_in(fault, class).message);
    }
    RawFailure {
        name: test.name,
        scope: test.scope,
        span: 0..0,
        ..failure
    }
}
