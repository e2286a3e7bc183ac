//! The dialects that take a few lines each, and reports whose writer is unknown.

use super::{Dialect, Repeats, in_its_file, jvm, qualified};
use crate::extract::frames::Frame;
use crate::extract::junit::case::Placed;
use crate::extract::runners::toolkit::{MAX_FRAMES, Message};
use crate::extract::runners::{
    RawFailure, java, javascript, nextest, phpunit, python, rspec, rust,
};
use crate::text::regex;

pub(super) const UNKNOWN: Dialect = Dialect {
    runner: "junit",
    repeats: Repeats::Unknown,
    recognises: |_| true,
    name: dotted_name,
    error: any_error,
};

pub(super) const NEXTEST: Dialect = Dialect {
    runner: nextest::RUNNER.name,
    repeats: Repeats::OtherTests,
    recognises: |placed| {
        placed.root_name() == "nextest-run"
            || placed.root.has("uuid") && placed.class() == placed.suite_name()
    },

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
    error: rspec_error,
};

pub(super) const GOOGLETEST: Dialect = Dialect {
    runner: "googletest",
    recognises: |placed| placed.root_name() == "AllTests" && placed.case.tag.has("status"),
    error: googletest_error,
    ..UNKNOWN
};

pub(super) const CTEST: Dialect = Dialect {
    runner: "ctest",
    recognises: |placed| {
        placed.class() == placed.name()
            && placed.case.tag.has("status")
            && placed.suite.has("disabled")
    },
    ..UNKNOWN
};

pub(super) const DOTNET: Dialect = Dialect {
    runner: "dotnet test",
    repeats: Repeats::OtherTests,
    recognises: |placed| placed.suite_name().ends_with(".dll"),
    error: dotnet_error,
    ..UNKNOWN
};

pub(super) const PHPUNIT: Dialect = Dialect {
    runner: "phpunit",
    repeats: Repeats::OtherTests,
    recognises: |placed| {
        placed.case.tag.has("assertions") && placed.file().is_some_and(|file| file.contains(".php"))
    },
    name: |placed| {
        in_its_file(
            placed,
            qualified(placed.case.tag.get("class"), "::", placed.name()),
        )
    },
    error: phpunit_error,
};

fn dotted_name(placed: Placed) -> RawFailure {
    let class = placed.class();
    let separator = if class.contains(' ') { " > " } else { "." };
    let test = in_its_file(placed, qualified(class, separator, placed.name()));
    // Without a class or a file, only the suite tells equal names apart.
    let is_bare = class.is_empty() && test.file.is_none();
    let suite = placed.suite_name();
    RawFailure {
        scope: (is_bare && !suite.is_empty()).then(|| suite.to_owned()),
        ..test
    }
}

fn nextest_error(placed: Placed, test: RawFailure, faults: &[Vec<&str>]) -> RawFailure {
    let lines: Vec<rust::Line> = faults.iter().flatten().copied().enumerate().collect();

    rust::failure(&test.name, &nextest::binary(placed.class()), &lines, 0..0)
}

/// The text starts with the test's name, at times with no line break after it.
fn phpunit_error(placed: Placed, test: RawFailure, faults: &[Vec<&str>]) -> RawFailure {
    let mut lines = faults.concat();
    lines
        .iter_mut()
        .take(1)
        .for_each(|first| *first = first.strip_prefix(&test.name).unwrap_or(first));
    let class = placed
        .case
        .tag
        .get("class")
        .rsplit('\\')
        .next()
        .unwrap_or_default();
    with_error(test, phpunit::error_in(lines.into_iter(), class))
}

/// The log marks each frame with a `#`, and the report does not.
fn rspec_error(_: Placed, test: RawFailure, faults: &[Vec<&str>]) -> RawFailure {
    let marked = |line: &&str| {
        if frame(line.trim()).is_some() {
            format!("# {line}")
        } else {
            (*line).to_owned()
        }
    };
    let lines: Vec<String> = faults.iter().flatten().map(marked).collect();
    with_error(
        test,
        rspec::error_in(&lines.iter().map(String::as_str).collect::<Vec<_>>()),
    )
}

/// Each fault starts with its place, and an exception has none.
fn googletest_error(placed: Placed, test: RawFailure, faults: &[Vec<&str>]) -> RawFailure {
    let lines = faults
        .concat()
        .into_iter()
        .filter(|line| *line != "unknown file")
        .collect();
    let test = any_error(placed, test, &[lines]);
    RawFailure {
        file: test
            .frames
            .first()
            .map(|frame| frame.file.clone())
            .or(test.file),
        ..test
    }
}

/// Only the project's own frames have a file, and the test's is the outermost.
fn dotnet_error(placed: Placed, test: RawFailure, faults: &[Vec<&str>]) -> RawFailure {
    let test = any_error(placed, test, faults);
    let own = test.frames.last().cloned();
    RawFailure {
        line: own.as_ref().and_then(|frame| frame.line),
        file: own.map(|frame| frame.file),
        ..test
    }
}

fn with_error(test: RawFailure, error: RawFailure) -> RawFailure {
    let is_own = |frame: &&Frame| {
        test.file
            .as_ref()
            .is_some_and(|file| frame.file.ends_with(file.trim_start_matches("./")))
    };
    let line = error
        .frames
        .iter()
        .find(is_own)
        .and_then(|frame| frame.line)
        .or(test.line);
    RawFailure {
        message: error.message,
        frames: error.frames,
        line,
        ..test
    }
}

fn any_error(placed: Placed, test: RawFailure, faults: &[Vec<&str>]) -> RawFailure {
    with_any_error(placed.class(), test, faults)
}

/// Sorts the lines of any language's error into its message and its frames.
pub(in crate::extract) fn with_any_error(
    class: &str,
    test: RawFailure,
    faults: &[Vec<&str>],
) -> RawFailure {
    let lines = faults.concat();
    if lines.iter().any(|line| java::is_frame(line)) {
        return jvm::with_errors(class, test, faults);
    }
    let (message, frames) =
        if let Some(start) = lines.iter().position(|line| python::starts_traceback(line)) {
            let chain = python::Chain::read(&lines[start..], python::exception);
            (chain.message(), chain.frames())
        } else {
            let texts = lines
                .iter()
                .map(|line| line.trim())
                .filter(|line| !line.is_empty());
            let is_trace =
                |line: &str| regex!(r"^at \S(?:.*\)|\S*)$").is_match(line) || frame(line).is_some();
            let message: Message = texts.clone().filter(|line| !is_trace(line)).collect();
            (
                message.text(),
                texts.filter_map(frame).take(MAX_FRAMES).collect(),
            )
        };
    with_error(
        test,
        RawFailure {
            message,
            frames,
            ..RawFailure::default()
        },
    )
}

/// A frame of JavaScript, of .NET, of Ruby, or a bare `file:line` as PHP and C++ write it.
fn frame(line: &str) -> Option<Frame> {
    let shapes = [
        regex!(r"^at (?<function>[^(]+)\(.*\) in (?<file>.+):line (?<line>\d+)$"),
        regex!(r"^(?:# )?(?<file>\S+\.\w+):(?<line>\d+):in [`'](?<function>.*)'$"),
        regex!(r"^(?:at )?(?<file>[^\s(]+\.(?:php|rb|[ch](?:c|pp|xx)?|py|swift)):(?<line>\d+)$"),
    ];
    javascript::frame(line).or_else(|| {
        let found = shapes.iter().find_map(|shape| shape.captures(line))?;
        let function = found.name("function").map(|name| name.as_str().to_owned());
        Some(Frame {
            function,
            file: found["file"].to_owned(),
            line: found["line"].parse().ok(),
        })
    })
}
