//! TRX, which `dotnet test --logger trx` writes under any framework.
//!
//! A result may name only its method. The class is in the test's definition, which comes later.

use std::collections::HashMap;
use std::io::BufRead;

use super::dotnet;
use super::elements::{Element, Tally, walk};
use crate::extract::junit::{FailedTest, MAX_SKIPPED_TESTS, Results, quoted};

const MAX_DEFINITIONS: usize = 500_000;

#[derive(Default)]
struct Run {
    /// Each with the id of its test.
    failed: Vec<(String, FailedTest)>,
    /// The id and the name of each.
    skipped: Vec<(String, String)>,
    /// The class and the method of each id.
    definitions: HashMap<String, (String, String)>,
    counted_failures: usize,
    /// The outcome in its summary.
    outcome: Option<String>,
}

pub(super) fn read(xml: impl BufRead, results: &mut Results) {
    let mut run = Run::default();
    walk(xml, results, |element, around, results| {
        run.add(element, around, results)
    });
    // What a report that is cut short has named so far.
    run.add_tests(results);
}

impl Run {
    fn add(&mut self, element: &Element, around: &[Element], results: &mut Results) -> Tally {
        let tag = &element.tag;
        let Some(parent) = around.last().map(|parent| &parent.tag) else {
            std::mem::take(self).finish(element, results);
            return Tally::default();
        };
        match (parent.name(), tag.name()) {
            ("Results" | "InnerResults", _) => return self.add_result(element, results),
            (_, "TestMethod") if self.definitions.len() < MAX_DEFINITIONS => {
                // MSTest's own runner adds the assembly to the class.
                let class = tag.get("className").split(',').next().unwrap_or_default();
                let definition = (class.to_owned(), tag.get("name").to_owned());
                self.definitions
                    .insert(parent.get("id").to_owned(), definition);
            }
            (_, "Counters") => {
                self.counted_failures = tag.sum_of(&["failed", "error", "timeout", "aborted"])
            }
            (_, "ResultSummary") => self.outcome = Some(tag.get("outcome").to_owned()),
            (_, "RunInfo") if is_an_error_of_the_run(element) => {
                results.add_gap(format!(
                    "the test run reports an error: {}",
                    quoted(&element.message)
                ));
            }
            _ => {}
        }
        Tally::default()
    }

    fn add_result(&mut self, result: &Element, results: &mut Results) -> Tally {
        let (id, name) = (result.tag.get("testId"), result.tag.get("testName"));
        let outcome = result.tag.get("outcome");
        let is_skipped = matches!(outcome, "NotExecuted" | "Inconclusive");
        let has_failed = !is_skipped && !matches!(outcome, "Passed" | "Warning" | "Completed");
        // A test with several rows of data has a result for each inside its own.
        let is_told_by_its_rows =
            result.inside.tests > 0 && (!has_failed || result.inside.failures > 0);
        match (has_failed, is_skipped) {
            _ if is_told_by_its_rows => {}
            (true, _) if results.has_room(self.failed.len()) => {
                self.failed
                    .push((id.to_owned(), dotnet::failed_test(name, result)));
            }
            // One more than can be listed, so that the results warn of it.
            (_, true) if self.skipped.len() <= MAX_SKIPPED_TESTS => {
                self.skipped.push((id.to_owned(), name.to_owned()));
            }
            (false, false) => results.add_passed_test(),
            _ => {}
        }
        Tally::of_a_test(has_failed)
    }

    fn finish(self, root: &Element, results: &mut Results) {
        results.check_total(self.counted_failures, root.inside.failures);
        match self.outcome.as_deref() {
            Some("Completed" | "Passed" | "Warning") => {}
            Some("Failed") if root.inside.failures > 0 => {}
            Some(outcome) => {
                let outcome = quoted(outcome);
                results.add_gap(format!(
                    "no failing test explains the run's outcome \"{outcome}\""
                ));
            }
            None => results.add_gap("the report has no summary".to_owned()),
        }
        self.add_tests(results);
    }

    fn add_tests(self, results: &mut Results) {
        let full_name = |id: &str, name: &str| match self.definitions.get(id) {
            Some((class, method)) if !class.is_empty() && is_of_method(name, method) => {
                format!("{class}.{name}")
            }
            _ => name.to_owned(),
        };
        for (id, mut failed) in self.failed {
            failed.test.name = full_name(&id, &failed.test.name);
            results.add_failed_test(failed);
        }
        for (id, name) in &self.skipped {
            results.add_skipped_test(dotnet::named(&full_name(id, name)));
        }
    }
}

/// Whether `name` is a bare method with its arguments, and neither a full name nor a title.
fn is_of_method(name: &str, method: &str) -> bool {
    let bare = |name: &str| {
        name.split('(')
            .next()
            .unwrap_or_default()
            .trim_end()
            .to_owned()
    };
    bare(name) == bare(method) && !bare(name).contains('.')
}

/// xUnit.net also announces each failing test as an error of the run.
fn is_an_error_of_the_run(info: &Element) -> bool {
    let message = info.message.trim();
    let names_a_test = message.starts_with("[xUnit.net ") && message.ends_with(" [FAIL]");
    matches!(
        info.tag.get("outcome"),
        "Error" | "Failed" | "Aborted" | "Timeout"
    ) && !names_a_test
}
