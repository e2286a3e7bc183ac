//! xUnit.net's own XML, whose root is `<assemblies>`, or one `<assembly>` in version 1.

use std::io::BufRead;

use super::dotnet;
use super::elements::{Element, Tally, walk};
use crate::extract::junit::Results;
use crate::text::regex;

pub(super) fn read(xml: impl BufRead, results: &mut Results) {
    let mut has_totals = false;
    walk(xml, results, |element, around, results| {
        match element.tag.name() {
            "test" => add_test(element, results),
            "error" => add_error(element, around, results),
            // Version 1 gives the error of a class's fixture to the class.
            "class" if !element.message.is_empty() => add_error(element, around, results),
            "assembly" => {
                has_totals = element.tag.has("total");
                results.check_total(
                    element.tag.sum_of(&["failed", "errors"]),
                    element.inside.failures,
                );
                Tally::default()
            }
            _ => Tally::default(),
        }
    });
    if !has_totals {
        results.add_gap("the report has no totals".to_owned());
    }
}

fn add_test(test: &Element, results: &mut Results) -> Tally {
    let name = &unescaped(test.tag.get("name"));
    match test.tag.get("result") {
        "Pass" => results.add_passed_test(),
        "Skip" | "NotRun" => results.add_skipped_test(dotnet::named(name)),
        _ => {
            if results.has_room(0) {
                results.add_failed_test(dotnet::failed_test(name, &error_in(test)));
            }
            return Tally::of_a_test(true);
        }
    }
    Tally::of_a_test(false)
}

/// An error outside any test: in a fixture's clean-up, or one that killed the run and has no name.
fn add_error(error: &Element, around: &[Element], results: &mut Results) -> Tally {
    let assembly = around.iter().rfind(|its| its.tag.name() == "assembly");
    let name = match error.tag.get("name") {
        "" => assembly.map_or("", |its| dotnet::assembly_name(its.tag.get("name"))),
        name if error.tag.get("type") == "assembly-cleanup" => dotnet::assembly_name(name),
        name => name,
    };
    if results.has_room(0) {
        results.add_failed_test(dotnet::failed_suite(name, &error_in(error)));
    }
    Tally {
        tests: 0,
        failures: 1,
    }
}

fn error_in(element: &Element) -> Element {
    Element {
        message: unescaped(&element.message),
        trace: element.trace.clone(),
        ..Element::default()
    }
}

/// Names and messages are written with the escapes of a C# string.
fn unescaped(text: &str) -> String {
    let plain =
        regex!(r#"\\[\\"nrt]"#).replace_all(text, |escape: &::regex::Captures| match &escape[0] {
            r"\n" => "\n",
            r"\r" => "\r",
            r"\t" => "\t",
            r"\\" => "\\",
            _ => "\"",
        });
    plain.into_owned()
}
