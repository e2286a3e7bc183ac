//! Each runner fills a report in its own way. A dialect gives a test the name and the error that its log would.

mod go;
mod javascript;
mod other;
mod python;

use super::case::{Fault, Placed, clean};
use crate::extract::runners::RawFailure;

/// The first that recognises a case reads it, so those that a report names outright come first.
const DIALECTS: &[Dialect] = &[
    javascript::JEST,
    javascript::CYPRESS,
    javascript::MOCHA,
    other::NEXTEST,
    other::RSPEC,
    other::GOOGLETEST,
    other::DOTNET,
    other::PHPUNIT,
    javascript::PLAYWRIGHT,
    javascript::VITEST,
    python::PYTEST,
    go::GO,
    other::CTEST,
];

pub(super) struct Dialect {
    /// The name of the parser that reads this runner's logs.
    pub runner: &'static str,
    pub repeats: Repeats,
    /// It must not depend on the outcome, or a test's passes and failures would get different names.
    recognises: fn(Placed) -> bool,
    /// The test's name, file and scope.
    name: fn(Placed) -> RawFailure,
    /// Adds the error, from the clean lines of each fault of one try. `span` starts where the excerpt should.
    error: fn(RawFailure, &[Vec<&str>]) -> RawFailure,
}

/// What it means when a suite has two cases of one name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repeats {
    Retries,
    /// The runner allows equal names, and writes each test once however often it was tried.
    OtherTests,
    /// Retries, unless they fail with different errors.
    Unknown,
}

impl Dialect {
    pub fn of(placed: Placed) -> &'static Self {
        DIALECTS.iter().find(|dialect| (dialect.recognises)(placed)).unwrap_or(&other::UNKNOWN)
    }

    pub fn identify(&self, placed: Placed) -> RawFailure {
        if !placed.name().is_empty() {
            return (self.name)(placed);
        }
        // An error of a whole suite, which stands for its tests.
        let name = [placed.class(), placed.suite_name()].into_iter().find(|name| !name.is_empty());
        RawFailure { failed_to_load: true, ..in_its_file(placed, name.unwrap_or("unnamed test").to_owned()) }
    }

    /// The failure that the faults of one try describe, and the text that its span refers to.
    pub fn explain(&self, placed: Placed, faults: &[Fault]) -> (RawFailure, String) {
        let output = &placed.case.output;
        let texts: Vec<String> = match faults {
            [] => vec![clean(placed.case.skipped.as_ref().map_or("", |skipped| skipped.get("message")))],
            // nextest guesses which part of the output is the error, and its log shows all of it.
            _ if self.runner == other::NEXTEST.runner && output.contains(" panicked at ") => vec![clean(output)],
            _ => faults.iter().map(|fault| clean(fault.body())).collect(),
        };
        let lines: Vec<Vec<&str>> = texts.iter().map(|text| text.lines().collect()).collect();
        let mut failure = (self.error)(self.identify(placed), &lines);
        let Some(Fault { tag, .. }) = faults.first() else { return (failure, texts.concat()) };
        let headline = clean(tag.get("message"));
        if self.runner == other::NEXTEST.runner && tag.get("type") == "test timeout" {
            failure.message = "test timed out".to_owned();
        } else if self.lacks_headline(&failure.message, &headline) {
            failure.message = format!("{headline}\n{}", failure.message);
            return (failure, format!("{headline}\n{}", texts.join("\n")));
        }
        (failure, texts.join("\n"))
    }

    /// Whether a fault's `message` attribute says something that its text does not.
    fn lacks_headline(&self, message: &str, headline: &str) -> bool {
        // A word that every failure shares would give them all one fingerprint.
        let is_stock = self.runner == go::GO.runner || headline == "Failed";
        let is_apart = [other::UNKNOWN.runner, other::DOTNET.runner].contains(&self.runner);
        !is_stock && (message.is_empty() || is_apart && !message.contains(crate::text::first_line(headline)))
    }

    pub fn may_be_a_parent(&self, name: &str, text: &str) -> bool {
        self.runner == go::GO.runner && !go::has_own_error(name, text)
    }
}

fn in_its_file(placed: Placed, name: String) -> RawFailure {
    let line = placed.case.tag.get("line").parse().ok();
    RawFailure { name, file: placed.file().map(str::to_owned), line, ..RawFailure::default() }
}

/// `outer` and `inner` joined, unless `inner` is already the whole name.
fn qualified(outer: &str, separator: &str, inner: &str) -> String {
    let is_whole = inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(separator));
    if outer.is_empty() || is_whole { inner.to_owned() } else { format!("{outer}{separator}{inner}") }
}
