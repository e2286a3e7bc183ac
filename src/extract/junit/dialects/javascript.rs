//! The JavaScript runners. Some of their reporters join suites with a space, so that only the
//! boundaries which the report names elsewhere can be given back their " > ".

use std::collections::HashSet;
use std::rc::Rc;

use super::{Dialect, Repeats, in_its_file, qualified};
use crate::extract::Patterns;
use crate::extract::frames::{Frame, repository_path};
use crate::extract::junit::case::Placed;
use crate::extract::runners::javascript::{PrintedError, frame, is_script};
use crate::extract::runners::javascript_report::{self, Entry, FileRun, Subject};
use crate::extract::runners::playwright::label::Label;
use crate::extract::runners::{RawFailure, cypress, jest, mocha, playwright, vitest};
use crate::text::regex;

const MAX_TITLE_WORDS: usize = 40;
const JEST_LOAD_FAILURE: &str = "Test suite failed to run";

pub(super) const JEST: Dialect = Dialect {
    runner: jest::RUNNER.name,
    repeats: Repeats::OtherTests,
    recognises: |placed| placed.root_name() == "jest tests",
    name: jest_name,
    error: |_, test, faults| with_jest_errors(test, faults),
};

/// jest-junit writes a file that fails to load twice, the second time with `{}` for its error.
pub(super) const JEST_FILE: Dialect = Dialect {
    repeats: Repeats::Invocations,
    recognises: |placed| placed.class().starts_with(JEST_LOAD_FAILURE),
    name: |placed| {
        whole_file(
            placed
                .name()
                .trim_start_matches(JEST_LOAD_FAILURE)
                .trim_start(),
        )
    },
    ..JEST
};

pub(super) const VITEST: Dialect = Dialect {
    runner: vitest::RUNNER.name,
    repeats: Repeats::OtherTests,
    recognises: |placed| placed.root_name() == "vitest tests" || is_named_by_script(placed),
    name: vitest_name,
    error: |_, test, faults| {
        with_errors(
            test,
            faults.iter().map(|lines| vitest_error(lines)).collect(),
        )
    },
};

pub(super) const PLAYWRIGHT: Dialect = Dialect {
    runner: playwright::RUNNER.name,
    repeats: Repeats::OtherTests,
    recognises: |placed| placed.root.has("id") && is_named_by_script(placed),
    name: playwright_name,
    error: playwright_error,
};

pub(super) const MOCHA: Dialect = Dialect {
    runner: mocha::RUNNER.name,
    repeats: Repeats::OtherTests,
    recognises: |placed| placed.root_name() == "Mocha Tests",
    name: mocha_name,
    error: |_, test, faults| with_v8_errors(test, faults),
};

pub(super) const CYPRESS: Dialect = Dialect {
    runner: cypress::RUNNER.name,
    recognises: |placed| {
        (MOCHA.recognises)(placed)
            && placed
                .file()
                .is_some_and(|file| regex!(r"\.cy\.|cypress[/\\]").is_match(file))
    },
    ..MOCHA
};

fn is_named_by_script(placed: Placed) -> bool {
    placed.class() == placed.suite_name() && is_test_file(placed.class())
}

/// A suite may be called "Node.js" too.
fn is_test_file(path: &str) -> bool {
    is_script(path) && regex!(r"[/\\]|[._-](?:test|spec|cy|e2e|setup)\.").is_match(path)
}

fn whole_file(path: &str) -> RawFailure {
    RawFailure {
        name: repository_path(path),
        file: Some(path.to_owned()),
        failed_to_load: true,
        ..Default::default()
    }
}

/// By default jest-junit writes the whole name twice, and names the suite after the first
/// `describe`.
fn jest_name(placed: Placed) -> RawFailure {
    let (class, name, suite) = (placed.class(), placed.name(), placed.suite_name());

    let name = match name
        .strip_prefix(suite)
        .and_then(|rest| rest.strip_prefix(' '))
    {
        Some(rest) if class == name && !rest.starts_with(['›', '>']) => {
            format!("{suite} > {rest}")
        }
        _ if is_test_file(class) || name.starts_with(&format!("{class} ")) => name.to_owned(),
        _ => qualified(class, " > ", name),
    };
    let file = placed
        .file()
        .or([suite, class].into_iter().find(|path| is_test_file(path)));
    RawFailure {
        name: name.replace(" › ", " > "),
        file: file.map(str::to_owned),
        ..RawFailure::default()
    }
}

pub(in crate::extract) fn with_jest_errors(test: RawFailure, faults: &[Vec<&str>]) -> RawFailure {
    let read = |lines: &Vec<&str>| {
        let mut lines = lines.clone();
        lines.retain(|line| !line.ends_with(JEST_LOAD_FAILURE) && *line != "{}");
        // Jest's log leaves out the type of a plain error.
        lines
            .iter_mut()
            .take(1)
            .for_each(|first| *first = first.strip_prefix("Error: ").unwrap_or(first));
        jest::read_error(&lines)
    };
    with_errors(test, faults.iter().map(read).collect())
}

fn vitest_name(placed: Placed) -> RawFailure {
    let file = [placed.suite_name(), placed.class()]
        .into_iter()
        .find(|path| is_script(path))
        .or(placed.file());
    if file == Some(placed.name()) {
        return whole_file(placed.name());
    }
    RawFailure {
        name: placed.name().to_owned(),
        file: file.map(str::to_owned),
        ..RawFailure::default()
    }
}

/// What follows a trace is the error's properties, up to its next cause.
fn vitest_error(lines: &[&str]) -> PrintedError {
    let mut in_trace = false;
    let is_error = |line: &&str| {
        let is_frame = line.starts_with("❯ ");
        in_trace =
            is_frame || line.starts_with('⎯') || (in_trace && !line.starts_with("Caused by: "));
        if is_frame {
            vitest::frame(line).is_some()
        } else {
            !in_trace
        }
    };
    PrintedError::read(
        lines.iter().map(|line| line.trim_start()).filter(is_error),
        vitest::frame,
    )
}

/// Joins a test's errors as the log parsers do.
fn with_errors(test: RawFailure, errors: Vec<PrintedError>) -> RawFailure {
    let file = test
        .file
        .clone()
        .or_else(|| errors.iter().find_map(|error| test_file_in(&error.frames)));
    let run = FileRun {
        run: 0,
        project: "",
        path: file.as_deref().unwrap_or_default(),
    };
    let entry = |error| Entry {
        file: run,
        subject: Subject::File,
        error: Rc::new(error),
        span: 0..0,
        folder: None,
    };
    let entries: Vec<Entry> = errors.into_iter().map(entry).collect();
    let joined =
        javascript_report::failure(&entries.iter().collect::<Vec<_>>()).unwrap_or_default();
    RawFailure {
        file,
        line: joined.line,
        message: joined.message,
        frames: joined.frames,
        ..test
    }
}

fn test_file_in(frames: &[Frame]) -> Option<String> {
    let is_test = regex!(r"[._-](?:test|spec)\.\w+$|__tests__[/\\]");
    frames
        .iter()
        .rfind(|it| is_test.is_match(&it.file))
        .map(|it| it.file.clone())
}

fn playwright_name(placed: Placed) -> RawFailure {
    let (project, file) = (
        placed.suite.get("hostname"),
        placed.class().replace('\\', "/"),
    );
    let name = placed
        .name()
        .strip_prefix(&format!("[{project}] "))
        .unwrap_or(placed.name());
    let scope = (!project.is_empty()).then(|| format!("[{project}] {file}"));
    RawFailure {
        name: name.replace(" › ", " > "),
        file: Some(file),
        scope,
        ..RawFailure::default()
    }
}

/// The text is the block that the log shows, under the same heading.
fn playwright_error(placed: Placed, test: RawFailure, faults: &[Vec<&str>]) -> RawFailure {
    let lines: Vec<&str> = faults
        .concat()
        .into_iter()
        .skip_while(|line| line.is_empty())
        .collect();
    let Some(label) = lines.first().and_then(|heading| Label::parse(heading)) else {
        return with_v8_errors(test, faults);
    };
    let has_symptom = |message: &str| Patterns::default().symptom_in(message).is_some();
    let failure = label.failure(playwright::error::of_block(&lines, has_symptom), 0..0);
    // The report's paths start at the folder of tests, and the log's at the configuration's,
    // usually the repository's.
    let project = Some(placed.suite.get("hostname")).filter(|project| !project.is_empty());
    let scope = project
        .zip(failure.file.as_ref())
        .map(|(project, file)| format!("[{project}] {file}"));
    RawFailure {
        name: test.name,
        scope,
        ..failure
    }
}

/// mocha-junit-reporter writes the whole name and the title, in either order. Mocha's `xunit`
/// writes suites and title.
fn mocha_name(placed: Placed) -> RawFailure {
    let (class, name, suite) = (placed.class(), placed.name(), placed.suite_name());
    let split = |whole: &str, title: &str| {
        whole
            .strip_suffix(title)
            .map(|suites| suites.trim_end().to_owned())
    };
    let (suites, title) = match (split(name, class), split(class, name)) {
        _ if suite == "Mocha Tests" => (class.to_owned(), name),
        (Some(suites), _) => (suites, class),
        (_, suites) => (suites.unwrap_or_else(|| class.to_owned()), name),
    };
    let mut parts = split_at_titles(&suites, placed.suite_names);
    parts.push(title);
    in_its_file(placed, parts.join(" > "))
}

/// Takes the longest known title off the front of `suites` for as long as there is one.
fn split_at_titles<'a>(mut suites: &'a str, known: &HashSet<String>) -> Vec<&'a str> {
    let mut titles = Vec::new();
    while !suites.is_empty() {
        let ends = suites
            .match_indices(' ')
            .map(|(at, _)| at)
            .chain([suites.len()])
            .take(MAX_TITLE_WORDS);
        let end = ends
            .filter(|end| known.contains(&suites[..*end]))
            .last()
            .unwrap_or(suites.len());
        titles.push(&suites[..end]);
        suites = suites[end..].trim_start();
    }
    titles
}

pub(in crate::extract) fn with_v8_errors(test: RawFailure, faults: &[Vec<&str>]) -> RawFailure {
    let read = |lines: &Vec<&str>| PrintedError::read(lines.iter().copied(), frame);
    with_errors(test, faults.iter().map(read).collect())
}
