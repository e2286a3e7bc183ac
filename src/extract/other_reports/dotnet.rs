//! The failure of a .NET test, as `dotnet test` would have printed it.

use super::elements::Element;
use crate::extract::junit::{FailedTest, clean};
use crate::extract::runners::{self, RawFailure};
use crate::text::regex;

pub(in crate::extract) const DOTNET: &str = "dotnet test";

pub(super) fn named(name: &str) -> RawFailure {
    let name = if name.is_empty() {
        "unnamed test"
    } else {
        name
    };
    RawFailure {
        name: name.to_owned(),
        ..RawFailure::default()
    }
}

/// The test `name`, with the error that `element` holds.
///
/// The console prints the same message and trace. They are laid out as it does, and read by the
/// log's parser, so that a failure has one fingerprint in a log and in a report.
pub(super) fn failed_test(name: &str, element: &Element) -> FailedTest {
    let (message, trace) = (clean(&element.message), clean(&element.trace));
    let header = format!("  Failed {} [1 ms]", clean(name).replace('\n', " "));
    let mut block = vec![header, "  Error Message:".to_owned()];
    block.extend(message.lines().map(indented));
    block.push("  Stack Trace:".to_owned());
    // Mono adds an offset to each frame, and a module's id where it knows no file.
    let frames = regex!(r"(?m) \[0x[0-9a-f]+\](?: in <.*$)?").replace_all(&trace, "");
    block.extend(frames.lines().filter(|line| !line.is_empty()).map(indented));

    let lines: Vec<&str> = block.iter().map(String::as_str).collect();
    let output = runners::parse(&lines)
        .into_iter()
        .find(|(runner, _)| *runner == DOTNET);
    let mut tests = output.map(|(_, output)| output.failed).unwrap_or_default();
    // A message that quotes a test run can pass for the end of its block.
    tests.retain(|test| test.span == (0..lines.len()));
    let test = tests.pop().unwrap_or_else(|| RawFailure {
        message: message.as_str().into(),
        ..RawFailure::default()
    });
    FailedTest {
        runner: DOTNET,
        test: RawFailure {
            name: named(name).name,
            ..test
        },
        text: format!("{message}\n{trace}"),
        passed_on_retry: false,
    }
}

/// An error outside any test, such as in a fixture's teardown. It stands for the tests of `name`.
pub(super) fn failed_suite(name: &str, element: &Element) -> FailedTest {
    let mut failed = failed_test(name, element);
    failed.test.failed_to_load = true;
    failed
}

/// An assembly's file name. Its folder differs between machines.
pub(super) fn assembly_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn indented(line: &str) -> String {
    format!("    {line}")
}
