//! Cucumber for the JVM. Its summary lists the scenarios, then the totals, then the errors.

use std::collections::HashSet;

use super::totals::Dialect;
use super::{Place, Run, sum_of};
use crate::extract::runners::{
    RawFailure, Runner, RunnerOutput, gradle, java, junit_console, surefire,
};
use crate::text::{first_line, regex};

pub(super) const RUNNER: Runner = Runner {
    name: "cucumber-jvm",
    markers: &[" Scenarios (", "Failed scenarios:"],
    wraps: &[],
    parse,
    // The output does not say what started it.
    reproduce: |_| None,
};

fn parse(lines: &[&str]) -> RunnerOutput {
    let output = sum_of(lines, Dialect::Jvm, |run| read(lines, run));
    without_what_the_host_reports(output, lines)
}

/// Under Surefire, Gradle or JUnit, each scenario is also one of their tests.
pub(super) fn without_what_the_host_reports(
    mut output: RunnerOutput,
    lines: &[&str],
) -> RunnerOutput {
    if output.failed.is_empty() && output.ran.is_none() {
        return output;
    }
    let hosts = [surefire::RUNNER, gradle::RUNNER, junit_console::RUNNER];
    let hosts = hosts.map(|host| (host.parse)(lines));
    if hosts
        .iter()
        .all(|host| host.is_empty() && host.ran.is_none())
    {
        return output;
    }
    let tests = || {
        hosts
            .iter()
            .flat_map(|host| host.failed.iter().chain(&host.retried))
    };
    let errors: HashSet<_> = tests().map(|test| first_line(&test.message)).collect();
    // A host puts the feature or a class before the title.
    let titles: HashSet<_> = tests().flat_map(|test| endings(&test.name)).collect();
    let before = output.failed.len();
    output.failed.retain(|scenario| {
        let error = first_line(&scenario.message);
        !titles.contains(scenario.name.as_str()) && (error.is_empty() || !errors.contains(error))
    });
    output.counted = output.counted.saturating_sub(before - output.failed.len());
    output.ran = output.ran.filter(|_| !output.is_empty());
    output
}

/// `name`, and what follows each of its first separators.
fn endings(name: &str) -> impl Iterator<Item = &str> {
    let separators = regex!(r"\.| > | - |: ").find_iter(name).take(20);
    std::iter::once(name).chain(separators.map(|found| &name[found.end()..]))
}

fn read(lines: &[&str], run: &Run) -> RunnerOutput {
    let mut listed = Vec::new();
    let mut list = "";
    for at in run.lines.clone() {
        let line = lines[at];
        if let Some(kind) = line.strip_suffix(" scenarios:") {
            list = kind;
        } else if !list.is_empty()
            && let Some((place, name)) = line.split_once("# ")
            && let Some(place) = Place::parse(place.trim_end())
        {
            listed.push((list, at, place, name));
        } else {
            list = "";
        }
    }
    if run.totals.is_some_and(|totals| !totals.has_failures()) {
        listed.clear();
    }
    let mut errors = errors_after(lines, run);
    // Only their order ties the errors to the scenarios.
    if errors.len() != listed.iter().filter(|(list, ..)| *list == "Failed").count() {
        errors.clear();
    }
    let mut errors = errors.into_iter();
    let failed = listed.into_iter().map(|(list, at, place, name)| {
        let error = (list == "Failed").then(|| errors.next()).flatten();
        let span = error
            .as_ref()
            .map_or(at..at + 1, |error| error.span.clone());
        place.failure(name, span, error.as_slice())
    });
    RunnerOutput {
        failed: failed.collect(),
        ..RunnerOutput::default()
    }
}

/// The traces that follow the totals of scenarios and steps, and the duration.
fn errors_after(lines: &[&str], run: &Run) -> Vec<RawFailure> {
    let lines = &lines[..run.next_end];
    let mut errors = Vec::new();
    let mut at = run.lines.end + 3;
    while let Some(line) = lines.get(at) {
        if line.is_empty() {
            at += 1;
            continue;
        }
        if !java::starts_with_a_class(line) {
            break;
        }
        let length = lines[at..]
            .windows(2)
            .position(|pair| pair[0].starts_with('\t') && pair[1].is_empty());
        let end = length.map_or(lines.len(), |length| at + length + 1);
        let error = error_in(&lines[at..end]);
        errors.push(RawFailure {
            span: at..end.min(at + error.span.end + 1),
            ..error
        });
        at = end;
    }
    errors
}

pub(super) fn error_in(trace: &[&str]) -> RawFailure {
    // The step is in the trace as a frame of its own, whose text may be anything.
    let is_a_step =
        |line: &&str| line.contains(".feature:") && line.trim_start().starts_with("at ");
    let trace: Vec<_> = trace
        .iter()
        .copied()
        .filter(|line| !is_a_step(line))
        .collect();
    java::failure_in(&trace, "")
}
