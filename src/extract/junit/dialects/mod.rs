//! Each runner fills a report in its own way. A dialect gives a test the name and the error that
//! its log would.
//!
//! A [`Dialect`] recognises a writer by its attributes, and reads the error with the code that
//! reads that runner's logs. They are grouped by language, and `other` has the rest and the
//! fallback.

mod go;
mod javascript;
mod jvm;
mod other;
mod python;

pub(in crate::extract) use self::javascript::{with_jest_errors, with_v8_errors};
pub(in crate::extract) use self::other::with_any_error;
pub(in crate::extract) use self::python::with_pytest_errors;
use super::case::{Fault, Placed, clean};
use crate::extract::log::OMISSION;
use crate::extract::runners::RawFailure;
use crate::extract::runners::toolkit::ErrorText;
use crate::text::{first_line, regex};

/// The first that recognises a case reads it, so those that a report names outright come first.
const DIALECTS: &[Dialect] = &[
    javascript::JEST_FILE,
    javascript::JEST,
    javascript::CYPRESS,
    javascript::MOCHA,
    other::NEXTEST,
    other::RSPEC,
    other::GOOGLETEST,
    other::DOTNET,
    other::PHPUNIT,
    jvm::SUREFIRE,
    javascript::PLAYWRIGHT,
    javascript::VITEST,
    python::PYTEST,
    go::GO,
    other::CTEST,
    jvm::TESTNG,
    jvm::GRADLE,
    jvm::GRADLE_DISPLAY_NAME,
    jvm::PLAIN,
];

pub(super) struct Dialect {
    /// The name of the parser that reads this runner's logs.
    pub runner: &'static str,
    pub repeats: Repeats,
    /// It must not depend on the outcome, or a test's passes and failures would get different
    /// names.
    recognises: fn(Placed) -> bool,
    /// The test's name, file and scope.
    name: fn(Placed) -> RawFailure,
    /// Adds the error, from the clean lines of each fault of one try. `span` starts where the
    /// excerpt should.
    error: fn(Placed, RawFailure, &[Vec<&str>]) -> RawFailure,
}

/// What it means when a suite has two cases of one name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repeats {
    Retries,
    /// The runner allows equal names, and writes each test once however often it was tried.
    OtherTests,
    /// One test that ran with different data, so that a pass excuses nothing.
    Invocations,
    /// Retries, unless they fail with different errors.
    Unknown,
}

impl Dialect {
    pub fn of(placed: Placed) -> &'static Self {
        DIALECTS
            .iter()
            .find(|dialect| (dialect.recognises)(placed))
            .unwrap_or(&other::UNKNOWN)
    }

    pub fn identify(&self, placed: Placed) -> RawFailure {
        if !placed.name().is_empty() {
            return (self.name)(placed);
        }
        // An error of a whole suite, which stands for its tests.
        let name = [placed.class(), placed.suite_name()]
            .into_iter()
            .find(|name| !name.is_empty());
        RawFailure {
            failed_to_load: true,
            ..in_its_file(placed, name.unwrap_or("unnamed test").to_owned())
        }
    }

    /// The failure that the faults of one try describe, and the text that its span refers to.
    pub fn explain(&self, placed: Placed, faults: &[Fault]) -> (RawFailure, String) {
        let output = clean(&placed.case.output);
        let texts: Vec<String> = match faults {
            [] => vec![clean(
                placed
                    .case
                    .skipped
                    .as_ref()
                    .map_or("", |skipped| skipped.get("message")),
            )],
            // nextest guesses which part of the output is the error, and its log shows all of it.
            _ if self.runner == other::NEXTEST.runner && output.contains(" panicked at ") => {
                vec![output.clone()]
            }
            _ => faults.iter().map(|fault| clean(fault.body())).collect(),
        };
        let lines: Vec<Vec<&str>> = texts.iter().map(|text| text.lines().collect()).collect();
        let mut failure = (self.error)(placed, self.identify(placed), &lines);
        let mut text = texts.join("\n");
        if let Some(fault) = faults.first() {
            self.add_headline(fault, &mut failure.message, &mut text);
        }
        if self.has_headlines_apart() {
            for (fault, text) in faults.iter().zip(&texts) {
                let headline = clean(fault.tag.get("message"));
                if !says_nothing(&headline) && !text.contains(&headline) {
                    failure.message.include(&headline.into());
                }
            }
        }
        if texts.iter().any(|text| text.contains(OMISSION)) {
            failure.message.mark_a_gap();
        }
        if says_nothing(&failure.message) {
            failure.message = ErrorText::default();
            text = format!("{text}\n{output}");
        }
        (failure, text)
    }

    /// Whether a fault's text can lack the message that its attribute holds.
    fn has_headlines_apart(&self) -> bool {
        [other::UNKNOWN.runner, other::DOTNET.runner].contains(&self.runner)
    }

    /// Adds what a fault's attributes say and its text does not.
    fn add_headline(&self, fault: &Fault, message: &mut ErrorText, text: &mut String) {
        let headline = clean(fault.tag.get("message"));

        if self.runner == other::NEXTEST.runner && fault.tag.get("type") == "test timeout" {
            *message = "test timed out".into();
        } else if says_nothing(message) {
            *text = if text.contains(&headline) {
                text.clone()
            } else {
                format!("{headline}\n{text}")
            };
            *message = headline.into();
        } else if self.has_headlines_apart() && !text.contains(first_line(&headline)) {
            *text = format!("{headline}\n{text}");
            let rest = std::mem::replace(message, headline.into());
            message.append(&rest);
        }
    }

    pub fn may_be_a_parent(&self, name: &str, text: &str) -> bool {
        self.runner == go::GO.runner && !go::has_own_error(name, text)
    }
}

/// Words that any failure would have must not give different failures one fingerprint.
pub(super) fn says_nothing(message: &str) -> bool {
    regex!(r"(?i)^(?:(?:test )?fail(?:ed|ure)|error|exited with error code \d+)?$")
        .is_match(message.trim())
}

fn in_its_file(placed: Placed, name: String) -> RawFailure {
    let line = placed.case.tag.get("line").parse().ok();
    RawFailure {
        name,
        file: placed.file().map(str::to_owned),
        line,
        ..RawFailure::default()
    }
}

/// `outer` and `inner` joined, unless `inner` is already the whole name.
fn qualified(outer: &str, separator: &str, inner: &str) -> String {
    let is_whole = inner
        .strip_prefix(outer)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(separator));
    if outer.is_empty() || is_whole {
        inner.to_owned()
    } else {
        format!("{outer}{separator}{inner}")
    }
}
