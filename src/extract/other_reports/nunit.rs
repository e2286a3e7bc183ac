//! NUnit's `TestResult.xml`: version 3, whose root is `<test-run>`, and version 2, whose root is
//! `<test-results>`. PowerShell's Pester writes them too.

use std::io::BufRead;

use super::dotnet;
use super::elements::{Element, Tally, walk};
use crate::extract::junit::xml::Tag;
use crate::extract::junit::{FailedTest, Results};

#[derive(PartialEq)]
enum Outcome {
    Passed,
    Skipped,
    Failed,
}

pub(super) fn read(xml: impl BufRead, results: &mut Results) {
    walk(xml, results, |element, around, results| {
        let own = match element.tag.name() {
            "test-case" => add_case(element, around, results),
            "test-suite" => add_suite(element, around, results),
            _ => Tally::default(),
        };
        if around.is_empty() {
            check_run(
                &element.tag,
                element.inside.failures + own.failures,
                results,
            );
        }
        own
    });
}

/// What is not known to be a pass or a skip is a failure.
fn outcome_of(tag: &Tag) -> Outcome {
    match tag.get("result") {
        "Passed" | "Success" | "Warning" => Outcome::Passed,
        "Skipped" | "Ignored" | "Inconclusive" => Outcome::Skipped,
        // Before version 2.5 there is no `result`.
        "" if tag.get("executed") == "False" => Outcome::Skipped,
        "" if tag.get("success") == "True" => Outcome::Passed,
        _ => Outcome::Failed,
    }
}

fn add_case(case: &Element, around: &[Element], results: &mut Results) -> Tally {
    let outcome = outcome_of(&case.tag);
    let name = match case.tag.get("fullname") {
        "" => case.tag.get("name"),
        full_name => full_name,
    };
    match outcome {
        Outcome::Passed => results.add_passed_test(),
        Outcome::Skipped => results.add_skipped_test(dotnet::named(name)),
        Outcome::Failed if results.has_room(0) => {
            // Version 2 gives the error of a fixture's set-up to the fixture alone.
            let fixture = around.iter().rfind(|its| !its.message.is_empty());
            let source = fixture.filter(|_| case.message.starts_with("TestFixtureSetUp failed"));
            add_failed(
                dotnet::failed_test(name, source.unwrap_or(case)),
                around,
                results,
            );
        }
        Outcome::Failed => {}
    }
    Tally::of_a_test(outcome == Outcome::Failed)
}

/// A suite fails with its tests. It is listed only for an error of its own.
fn add_suite(suite: &Element, around: &[Element], results: &mut Results) -> Tally {
    let failed_in_teardown =
        suite.tag.get("site") == "TearDown" || suite.message.contains("TearDown : ");
    let has_an_outcome = suite.tag.has("result") || suite.tag.has("success");
    let is_explained = suite.inside.failures > 0 && !failed_in_teardown;
    if !has_an_outcome || outcome_of(&suite.tag) != Outcome::Failed || is_explained {
        return Tally::default();
    }
    if results.has_room(0) {
        add_failed(
            dotnet::failed_suite(&suite_name(suite, around), suite),
            around,
            results,
        );
    }
    Tally {
        tests: 0,
        failures: 1,
    }
}

fn suite_name(suite: &Element, around: &[Element]) -> String {
    let tag = &suite.tag;
    if tag.get("type") == "Assembly" {
        return dotnet::assembly_name(tag.get("name")).to_owned();
    } else if tag.has("fullname") {
        return tag.get("fullname").to_owned();
    }
    let namespaces = around
        .iter()
        .filter(|its| its.tag.get("type") == "Namespace");
    let names: Vec<&str> = namespaces
        .chain([suite])
        .map(|its| its.tag.get("name"))
        .collect();
    names.join(".")
}

fn add_failed(mut failed: FailedTest, around: &[Element], results: &mut Results) {
    // `dotnet test` cannot run its tests again.
    if around
        .first()
        .is_some_and(|root| root.tag.get("name") == "Pester")
    {
        failed.runner = "pester";
    }
    results.add_failed_test(failed);
}

fn check_run(run: &Tag, named: usize, results: &mut Results) {
    results.check_total(
        run.sum_of(&["failed", "failures", "errors", "invalid"]),
        named,
    );
    let why = if !run.has("total") && !run.has("result") {
        "the report has no totals"
    } else if run.get("label") == "Cancelled" {
        "the test run was cancelled"
    } else if run.get("result").starts_with("Failed") && named == 0 {
        "the test run failed, and names no failing test"
    } else {
        return;
    };
    results.add_gap(why.to_owned());
}
