//! Cypress, which runs Mocha once for each spec file and adds its own totals.

use std::collections::HashSet;

use super::mocha::listing::{Suites, is_pass};
use super::mocha::{self, Runs, numbered};
use super::toolkit::{CheckedTest, Message, command};
use super::{RawFailure, Runner, RunnerOutput};
use crate::extract::frames::{Frame, repository_path};
use crate::text::{indentation, regex};

pub(in crate::extract) const RUNNER: Runner = Runner {
    name: "cypress",
    markers: &["  Running: "],
    wraps: &["mocha"],
    parse,
    reproduce,
};

/// The title of the test that Cypress makes up when a spec throws while it loads.
const OUTSIDE_A_TEST: &str = "An uncaught error was detected outside of a test";
const WRAPPED_PATH_COLUMN: usize = 12;
const MAX_WRAPPED_LINES: usize = 5;
const MAX_BUNDLER_LINES: usize = 30;

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let spec = format!("--spec={}", test.file()?);
    Some(command(&["npx", "cypress", "run", &spec]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let specs: Vec<(usize, String)> = (0..lines.len())
        .filter_map(|at| Some((at, spec_path(&lines[at..])?)))
        .collect();
    let (Some((first, _)), Some((last, _))) = (specs.first(), specs.last()) else {
        return RunnerOutput::default();
    };
    let mut runs = Runs::default();
    // Mocha is not asked about this step, and may have run before Cypress did.
    mocha::read(&lines[..*first], 0)
        .into_iter()
        .for_each(|run| runs.add(run));
    let ends = specs.iter().skip(1).map(|(at, _)| *at).chain([lines.len()]);
    for ((start, spec), end) in specs.iter().zip(ends) {
        let results = (*start..end)
            .find(|at| lines[*at].trim_start() == "(Results)")
            .unwrap_or(end);
        let mut run = read_spec(&lines[..results], *start, spec);
        run.counted = run.counted.max(
            lines[results..end]
                .iter()
                .find_map(|line| failing_total(line))
                .unwrap_or(0),
        );
        runs.add(run);
        mocha::read(&lines[..end], results)
            .into_iter()
            .for_each(|run| runs.add(run));
    }
    runs.output.unfinished |= !lines[*last..]
        .iter()
        .any(|line| line.trim_start() == "(Run Finished)");
    // Cypress Cloud deals the specs out anew for each attempt.
    if lines[..*first]
        .iter()
        .any(|line| line.contains("Parallel: true"))
    {
        runs.output.ran = None;
    }
    runs.output
}

/// The spec that the first of `lines` announces. A long path is wrapped.
fn spec_path(lines: &[&str]) -> Option<String> {
    let (first, rest) = lines
        .split_first()
        .filter(|(first, _)| first.trim_start().starts_with("Running: "))?;
    let found = regex!(r"^\s+Running: +(\S.*?)(?:\.\.\.)? +\(\d+ of \d+\)$").captures(first)?;
    let wrapped = rest
        .iter()
        .take(MAX_WRAPPED_LINES)
        .take_while(|line| indentation(line) == WRAPPED_PATH_COLUMN);
    Some(
        wrapped
            .fold(found[1].to_owned(), |path, line| path + line.trim_start())
            .replace('\\', "/"),
    )
}

fn failing_total(line: &str) -> Option<usize> {
    line.split_once(" Failing: ")?
        .1
        .split_whitespace()
        .next()?
        .parse()
        .ok()
}

/// What became of the spec that runs in `lines[start..]`.
fn read_spec(lines: &[&str], start: usize, spec: &str) -> RunnerOutput {
    let mut runs = Runs::default();
    mocha::read(lines, start)
        .into_iter()
        .for_each(|run| runs.add(run));
    let mut output = runs.output;
    output.failed.extend(bundler_failure(lines, start));
    let failed: HashSet<&str> = output
        .failed
        .iter()
        .map(|test| test.name.as_str())
        .collect();
    output.retried = passed_on_retry(lines, start)
        .into_iter()
        .filter(|test| !failed.contains(&*test.name))
        .collect();
    output
        .failed
        .iter_mut()
        .chain(&mut output.retried)
        .for_each(|test| place_in_spec(test, spec));
    output
}

/// "Running:" leaves out the folders that all specs share, so a frame in the spec has the better
/// path.
fn place_in_spec(test: &mut RawFailure, spec: &str) {
    for frame in &mut test.frames {
        // Without source maps, a frame is a line of the bundle.
        if frame.file.ends_with("/__cypress/tests") {
            (frame.file, frame.line) = (spec.to_owned(), None);
        }
    }
    let is_in_spec = |frame: &&Frame| {
        repository_path(&frame.file)
            .strip_suffix(spec)
            .is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
    };
    let frame = test.frames.iter().find(is_in_spec);
    let file = frame.map_or_else(|| spec.to_owned(), |frame| repository_path(&frame.file));
    test.failed_to_load |= test.name == OUTSIDE_A_TEST;
    if test.failed_to_load {
        test.name.clone_from(&file);
    }
    (test.file, test.line) = (Some(file), frame.and_then(|frame| frame.line));
}

fn bundler_failure(lines: &[&str], start: usize) -> Option<RawFailure> {
    let at = (start..lines.len())
        .find(|at| lines[*at].starts_with("Oops...we found an error preparing this test"))?;
    let text = lines[at..]
        .iter()
        .take(MAX_BUNDLER_LINES)
        .take_while(|line| !line.starts_with("This occurred while"));
    let span = at..at + text.clone().count();
    let file = text.clone().find_map(|line| line.strip_prefix("  > "));
    let frames = Vec::from_iter(file.map(|file| Frame {
        file: file.to_owned(),
        ..Frame::default()
    }));
    let error = text.skip_while(|line| **line != "The error was:").skip(1);
    let message: Message = error
        .copied()
        .filter(|line| !line.is_empty() && !regex!(r"^\s+at |^[\s>]*\d* \|").is_match(line))
        .collect();
    let mut message = message.text();
    if span.len() == MAX_BUNDLER_LINES {
        message.mark_a_gap();
    }
    Some(RawFailure {
        message,
        frames,
        span,
        failed_to_load: true,
        ..RawFailure::default()
    })
}

/// Tests with an "(Attempt 1 of 3)" line and then a tick. Cypress prints no error for them.
fn passed_on_retry(lines: &[&str], start: usize) -> Vec<RawFailure> {
    let mut suites = Suites::default();
    let mut retried = Vec::new();
    let mut attempt: Option<(usize, &str)> = None;
    for (at, line) in lines.iter().enumerate().skip(start) {
        suites.observe(line);
        if is_pass(line) {
            if let Some((failed_at, title)) =
                attempt.take().filter(|(_, title)| line.contains(title))
            {
                retried.push(RawFailure {
                    name: suites.name(line, title),
                    span: failed_at..at + 1,
                    ..Default::default()
                });
            }
        } else if let Some((_, rest)) = line.split_once("(Attempt ") {
            attempt = rest.split_once(") ").map(|(_, title)| (at, title));
        } else if numbered(line).is_some() {
            attempt = None;
        }
    }
    retried
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output(log: &str) -> RunnerOutput {
        parse(&log.lines().collect::<Vec<_>>())
    }

    #[test]
    fn failures_that_another_reporter_hides_are_counted() {
        let output = output(
            "  Running:  a.cy.js   (1 of 1)\n  (Results)\n  │ Failing:      2  │\n  (Run Finished)",
        );
        assert_eq!(
            (output.failed.len(), output.counted, output.unfinished),
            (0, 2, false)
        );
    }

    #[test]
    fn a_mocha_run_in_the_same_step_is_not_lost() {
        let mocha = "  0 passing (1ms)\n  1 failing\n\n  1) adds:\n     Error: no\n\n\n";
        let cypress = "  Running:  a.cy.js   (1 of 1)\n  (Results)\n  (Run Finished)\n";
        for log in [format!("{mocha}{cypress}"), format!("{cypress}{mocha}")] {
            let failed = output(&log).failed;
            assert_eq!((failed[0].name.as_str(), &failed[0].file), ("adds", &None));
        }
    }
}
