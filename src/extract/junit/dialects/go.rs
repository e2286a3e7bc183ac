//! go-junit-report and gotestsum, which write a suite for each package and a case for each test and
//! subtest.

use super::{Dialect, Repeats};
use crate::extract::junit::case::Placed;
use crate::extract::runners::RawFailure;
use crate::extract::runners::go_test::output::TestError;
use crate::extract::runners::go_test::{self, Line};
use crate::text::regex;

pub(super) const GO: Dialect = Dialect {
    runner: go_test::RUNNER.name,
    repeats: Repeats::Retries,
    recognises,
    name,
    error,
};

/// What the converters call a package that failed outside its tests.
const WHOLE_PACKAGE: &[&str] = &["TestMain", "[build failed]", "[setup failed]"];

fn recognises(placed: Placed) -> bool {
    let (package, class) = (placed.suite_name(), placed.class());
    let is_package = !package.is_empty() && !package.contains(' ') && package.ends_with(class);
    let is_test = regex!(r"^(?:Test|Example|Fuzz|Benchmark)[^\sa-z(]").is_match(placed.name());
    // A dotted name without a folder is a class.
    is_package
        && (is_test || WHOLE_PACKAGE.contains(&placed.name()))
        && (package.contains('/') || !package.contains('.'))
}

fn name(placed: Placed) -> RawFailure {
    RawFailure {
        name: placed.name().to_owned(),
        scope: Some(placed.suite_name().to_owned()),
        failed_to_load: WHOLE_PACKAGE.contains(&placed.name()),
        ..RawFailure::default()
    }
}

fn error(_: Placed, test: RawFailure, faults: &[Vec<&str>]) -> RawFailure {
    let lines = faults.concat();
    if test.failed_to_load {
        return RawFailure {
            message: lines.join("\n").into(),
            ..test
        };
    }
    let (error, _) = read(&test.name, &lines);
    error.into_failure(&test.name, test.scope.as_deref(), 0)
}

pub(super) fn has_own_error(name: &str, text: &str) -> bool {
    let (error, has_crashed) = read(name, &text.lines().collect::<Vec<_>>());
    has_crashed || error.has_assertion
}

/// The error, and whether it is a crash.
fn read(name: &str, texts: &[&str]) -> (TestError, bool) {
    let is_crash = |text: &&str| text.starts_with("panic: ") || text.starts_with("fatal error: ");
    // go-junit-report 1 drops the indentation that marks a test's own lines.
    let indent = |text: &&str| {
        if regex!(r"^\S+\.go:\d+: ").is_match(text) {
            format!("    {text}")
        } else {
            (*text).to_owned()
        }
    };
    let indented: Vec<String> = texts.iter().map(indent).collect();
    let lines: Vec<Line> = indented
        .iter()
        .enumerate()
        .map(|(index, text)| Line { index, text })
        .collect();
    match texts.iter().position(is_crash) {
        Some(start) => {
            let mut crash = TestError::of_crash(&lines[start..]);
            let earlier = TestError::read(name, &lines[..start]);
            if earlier.has_assertion {
                crash.message.include_error(&earlier.message);
            }
            (crash, true)
        }
        None => (TestError::read(name, &lines), false),
    }
}
