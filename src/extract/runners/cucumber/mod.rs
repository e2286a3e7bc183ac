//! Cucumber and its relatives, a file for each. All name a scenario by its title and feature file,
//! and end a run with a line such as `12 scenarios (1 failed, 11 passed)`.

mod behat;
mod behave;
mod javascript;
mod jvm;
mod ruby;
mod totals;

use std::collections::HashMap;
use std::ops::Range;

use self::totals::{Dialect, Totals};
use super::toolkit::{all_errors, follows_a_dead_run, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput};
use crate::text::{indentation, regex};

pub(super) const RUNNER: Runner = javascript::RUNNER;
pub(super) const BEHAT: Runner = behat::RUNNER;
pub(super) const BEHAVE: Runner = behave::RUNNER;
pub(super) const JVM: Runner = jvm::RUNNER;
pub(super) const RUBY: Runner = ruby::RUNNER;

/// A scenario's feature file and line. For a row of an outline, that is the row's line.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place<'a> {
    file: &'a str,
    line: u32,
}

impl<'a> Place<'a> {
    /// Reads `features/cart.feature:9`.
    fn parse(text: &'a str) -> Option<Self> {
        let place = regex!(r"^(.+?\.feature(?:\.md)?):(\d+)(?::\d+)*$");
        let (_, [file, line]) = place.captures(text)?.extract();
        Some(Self {
            file,
            line: line.parse().ok()?,
        })
    }

    /// The scenario that is here, with the errors that it ran into.
    fn failure(self, name: &str, span: Range<usize>, errors: &[RawFailure]) -> RawFailure {
        let messages: Vec<_> = errors.iter().map(|error| error.message.clone()).collect();
        let file = self.file.trim_start_matches("classpath:");
        let name = match name.trim() {
            "" => format!("scenario at line {}", self.line),
            name => name.to_owned(),
        };
        RawFailure {
            name,
            file: Some(file.to_owned()),
            line: Some(self.line),
            message: all_errors(&messages),
            frames: errors
                .iter()
                .flat_map(|error| error.frames.clone())
                .collect(),
            span,
            ..RawFailure::default()
        }
    }
}

/// Splits `Scenario: Adds the tax  # features/cart.feature:9` at its comment.
fn placed(line: &str) -> Option<(&str, Place<'_>)> {
    if !line.contains(".feature") {
        return None;
    }
    let (text, place) = line.rsplit_once(" # ")?;
    Some((text.trim(), Place::parse(place)?))
}

/// The title and place in a scenario's heading, whose keyword may be in any language.
fn heading(line: &str) -> Option<(&str, Place<'_>)> {
    let (text, place) = placed(line)?;
    let keyword = regex!(r"^[^\s:]+(?: [^\s:]+){0,2}:(?: |$)").find(text)?;
    Some((&text[keyword.end()..], place))
}

/// One scenario, as the `pretty` format prints it while it runs.
struct Section<'a> {
    name: &'a str,
    place: Place<'a>,
    span: Range<usize>,
}

/// The scenarios in `lines[run]` whose headings are indented by at most `depth`.
fn sections<'a>(lines: &[&'a str], run: Range<usize>, depth: usize) -> Vec<Section<'a>> {
    let mut sections: Vec<Section> = Vec::new();
    for at in run {
        let is_shallow = indentation(lines[at]) <= depth;
        if is_shallow && let Some((name, place)) = heading(lines[at]) {
            let span = at..at + 1;
            sections.push(Section { name, place, span });
        } else if let Some(section) = sections.last_mut() {
            section.span.end = at + 1;
        }
    }
    sections
}

/// The errors that were printed for each scenario.
#[derive(Default)]
struct Errors<'a>(HashMap<Place<'a>, Vec<RawFailure>>);

impl<'a> Errors<'a> {
    fn add(&mut self, place: Place<'a>, errors: impl IntoIterator<Item = RawFailure>) {
        self.0.entry(place).or_default().extend(errors);
    }

    /// The scenario that a closing list names on the line `at`.
    fn take(&mut self, place: Place<'a>, name: &str, at: usize) -> RawFailure {
        let errors = self.0.remove(&place).unwrap_or_default();
        let span = errors
            .first()
            .map_or(at..at + 1, |first| first.span.clone());
        place.failure(name, span, &errors)
    }
}

/// The lines up to one run's totals, or those after the last totals.
struct Run {
    lines: Range<usize>,
    /// Where the next run's totals are, or the step ends.
    next_end: usize,
    totals: Option<Totals>,
}

/// Adds up the runs of one dialect. `read` names a run's scenarios.
fn read_runs(
    lines: &[&str],
    dialect: Dialect,
    mut read: impl FnMut(&Run) -> RunnerOutput,
) -> Vec<RunnerOutput> {
    let mut ends: Vec<_> = (0..lines.len())
        .filter_map(|at| Some((at, Some(Totals::read(&lines[at..])?))))
        .collect();
    ends.push((lines.len(), None));
    let mut outputs = Vec::new();
    let mut start = 0;
    let mut follows_its_own_run = false;
    for (index, &(end, totals)) in ends.iter().enumerate() {
        let run = Run {
            lines: start..end,
            next_end: ends.get(index + 1).map_or(end, |(at, _)| *at),
            totals,
        };
        let mut output = read(&run);
        let own = totals.filter(|totals| totals.dialect == dialect);
        if let Some(totals) = own {
            output.counted = output.counted.saturating_add(totals.counted());
            output.ran = totals.ran();
            output.unfinished |= follows_a_dead_run(output.failed.len(), output.counted);
        } else {
            let has_begun = follows_its_own_run
                && totals.is_none()
                && lines[start..end]
                    .iter()
                    .any(|line| line.starts_with("Feature: "));
            output.unfinished |= has_begun || !output.failed.is_empty();
        }
        outputs.push(output);
        (start, follows_its_own_run) = (end, own.is_some());
    }
    outputs
}

fn sum_of(
    lines: &[&str],
    dialect: Dialect,
    read: impl FnMut(&Run) -> RunnerOutput,
) -> RunnerOutput {
    sum_of_runs(read_runs(lines, dialect, read))
}

/// The value of `--name` that picks one title.
fn exactly(name: &str) -> String {
    format!("^{}$", ::regex::escape(name))
}

/// The rows of an outline share a title, so only its line picks one.
fn with_line(path: &str, line: Option<u32>) -> String {
    line.map_or_else(|| path.to_owned(), |line| format!("{path}:{line}"))
}

#[cfg(test)]
mod tests;
