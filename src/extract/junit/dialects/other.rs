//! The dialects that take a few lines each, and reports whose writer is unknown.

use super::{Dialect, Repeats, in_its_file, qualified};
use crate::extract::frames::Frame;
use crate::extract::junit::case::Placed;
use crate::extract::runners::{RawFailure, javascript, nextest, python, rust};
use crate::text::regex;

const MAX_MESSAGE_LINES: usize = 40;
const MAX_FRAMES: usize = 50;

pub(super) const UNKNOWN: Dialect =
    Dialect { runner: "junit", repeats: Repeats::Unknown, recognises: |_| true, name: dotted_name, error: any_error };

pub(super) const NEXTEST: Dialect = Dialect {
    runner: nextest::RUNNER.name,
    repeats: Repeats::OtherTests,
    recognises: |placed| {
        placed.root_name() == "nextest-run" || placed.root.has("uuid") && placed.class() == placed.suite_name()
    },
    // The binary's id stands in as the scope until its error is read.
    name: |placed| RawFailure {
        name: placed.name().to_owned(),
        scope: nextest::binary(placed.class()).name,
        ..RawFailure::default()
    },
    error: nextest_error,
};

pub(super) const RSPEC: Dialect = Dialect {
    runner: "rspec",
    repeats: Repeats::OtherTests,
    recognises: |placed| regex!(r"^rspec\d*$").is_match(placed.suite_name()),
    name: |placed| in_its_file(placed, placed.name().to_owned()),
    error: any_error,
};

pub(super) const GOOGLETEST: Dialect = Dialect {
    runner: "googletest",
    recognises: |placed| placed.root_name() == "AllTests" && placed.case.tag.has("status"),
    ..UNKNOWN
};

pub(super) const CTEST: Dialect = Dialect {
    runner: "ctest",
    recognises: |placed| {
        placed.class() == placed.name() && placed.case.tag.has("status") && placed.suite.has("disabled")
    },
    ..UNKNOWN
};

pub(super) const DOTNET: Dialect = Dialect {
    runner: "dotnet",
    repeats: Repeats::OtherTests,
    recognises: |placed| placed.suite_name().ends_with(".dll"),
    ..UNKNOWN
};

pub(super) const PHPUNIT: Dialect = Dialect {
    runner: "phpunit",
    repeats: Repeats::OtherTests,
    recognises: |placed| placed.case.tag.has("assertions") && placed.file().is_some_and(|file| file.contains(".php")),
    name: |placed| in_its_file(placed, qualified(placed.case.tag.get("class"), "::", placed.name())),
    error: phpunit_error,
};

fn dotted_name(placed: Placed) -> RawFailure {
    let class = placed.class();
    let separator = if class.contains(' ') { " > " } else { "." };
    let test = in_its_file(placed, qualified(class, separator, placed.name()));
    // Without a class or a file, only the suite tells equal names apart.
    let is_bare = class.is_empty() && test.file.is_none();
    RawFailure { scope: Some(placed.suite_name().to_owned()).filter(|suite| is_bare && !suite.is_empty()), ..test }
}

fn nextest_error(test: RawFailure, faults: &[Vec<&str>]) -> RawFailure {
    let lines: Vec<rust::Line> = faults.iter().flatten().copied().enumerate().collect();
    let binary = rust::Binary { name: test.scope, is_integration_test: false };
    rust::failure(&test.name, &binary, &lines, 0..0)
}

/// The text starts with the test's name, at times with no line break after it.
fn phpunit_error(test: RawFailure, faults: &[Vec<&str>]) -> RawFailure {
    let mut lines = faults.concat();
    lines.iter_mut().take(1).for_each(|first| *first = first.strip_prefix(&test.name).unwrap_or(first));
    any_error(test, &[lines])
}

/// Sorts the lines of any language's error into its message and its frames.
fn any_error(mut test: RawFailure, faults: &[Vec<&str>]) -> RawFailure {
    let lines = faults.concat();
    if let Some(start) = lines.iter().position(|line| python::starts_traceback(line)) {
        let chain = python::Chain::read(&lines[start..], python::exception);
        (test.message, test.frames) = (chain.message(), chain.frames());
    } else {
        let texts = lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty());
        let is_trace = |line: &str| regex!(r"^(?:at \S.*\)$|at \S+$|\.\.\. \d+ more$)").is_match(line);
        let message = texts.clone().filter(|line| frame(line).is_none() && !is_trace(line));
        test.message = message.take(MAX_MESSAGE_LINES).collect::<Vec<_>>().join("\n");
        test.frames = texts.filter_map(frame).take(MAX_FRAMES).collect();
    }
    let is_own =
        |frame: &&Frame| test.file.as_ref().is_some_and(|file| frame.file.ends_with(file.trim_start_matches("./")));
    test.line = test.frames.iter().find(is_own).and_then(|frame| frame.line).or(test.line);
    test
}

/// A frame of JavaScript, of .NET, of Ruby, or a bare `file:line` as PHP and C++ write it.
fn frame(line: &str) -> Option<Frame> {
    let shapes = [
        regex!(r"^at (?<function>[^(]+)\(.*\) in (?<file>.+):line (?<line>\d+)$"),
        regex!(r"^(?:# )?(?<file>\S+\.\w+):(?<line>\d+):in [`'](?<function>.*)'$"),
        regex!(r"^(?:at )?(?<file>[^\s(]+\.[A-Za-z]\w*):(?<line>\d+)$"),
    ];
    javascript::frame(line).or_else(|| {
        let found = shapes.iter().find_map(|shape| shape.captures(line))?;
        let function = found.name("function").map(|name| name.as_str().to_owned());
        Some(Frame { function, file: found["file"].to_owned(), line: found["line"].parse().ok() })
    })
}
