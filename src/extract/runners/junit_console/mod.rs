//! JUnit without Maven or Gradle: the ConsoleLauncher of JUnit 5, the JUnitCore of JUnit 4, and
//! Ant's `junit` task. Names are `package.Class.method`, as Surefire's are.

mod ant;
mod core;
mod launcher;

use std::ops::Range;

use super::toolkit::{sum_of_runs, with_all_errors};
use super::{RawFailure, Runner, RunnerOutput, java};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "junit-console",
    markers: &[
        launcher::FINISHED,
        launcher::LIST,
        core::BANNER,
        core::FAILED,
        ant::PREFIX,
    ],
    wraps: &[],
    parse,
    // The output does not give the class path.
    reproduce: |_| None,
};

fn parse(lines: &[&str]) -> RunnerOutput {
    // Ant's `java` task can start either of the first two.
    let plain: Vec<_> = lines
        .iter()
        .map(|line| after_task(line, "[java]").unwrap_or(line))
        .collect();
    let runs = [launcher::runs(&plain), core::runs(&plain), ant::runs(lines)];
    sum_of_runs(runs.into_iter().flatten())
}

/// What one of Ant's tasks printed on this line.
fn after_task<'a>(line: &'a str, task: &str) -> Option<&'a str> {
    let rest = line.trim_start().strip_prefix(task)?;
    Some(rest.strip_prefix(' ').unwrap_or(rest))
}

/// The class and the method in JUnit 4's `method[0](package.Class)`. A class may fail as a whole.
fn class_and_method(title: &str) -> (&str, &str) {
    let parts = regex!(r"^(.*)\(([\w.$]+)\)$").captures(title);
    parts.map_or((title, ""), |parts| {
        let (_, [method, class]) = parts.extract();
        (class, method)
    })
}

/// The test whose trace is in `lines[trace]`, under a title on the line `at`.
fn failure(
    lines: &[&str],
    at: usize,
    trace: Range<usize>,
    class: &str,
    method: &str,
) -> RawFailure {
    let failure = java::failure_in(&lines[trace.clone()], class);
    RawFailure {
        name: java::test_name(class, method),
        span: at..trace.start + failure.span.end,
        ..failure
    }
}

/// A run whose totals count `errors`, of which a test can have several.
fn run_of(failures: Vec<RawFailure>, errors: usize) -> RunnerOutput {
    let unnamed = errors.saturating_sub(failures.len());
    let failed = with_all_errors(failures);
    RunnerOutput {
        counted: failed.len().saturating_add(unnamed),
        failed,
        ..RunnerOutput::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(log: &str) -> RunnerOutput {
        parse(&log.lines().collect::<Vec<_>>())
    }

    #[test]
    fn a_run_that_passed_gives_only_its_total() {
        for log in [
            "JUnit version 4.13.2\n..\nTime: 0.1\n\nOK (2 tests)",
            "Test run finished after 9 ms\n[  2 tests successful  ]\n[  0 tests failed  ]",
            "[junit] Running shop.A\n[junit] Tests run: 2, Failures: 0, Errors: 0, Time elapsed: 1 sec\nBUILD SUCCESSFUL",
        ] {
            let output = read(log);
            assert_eq!((output.is_empty(), output.ran), (true, Some(2)), "{log}");
        }
    }

    #[test]
    fn a_run_without_totals_is_unfinished() {
        assert!(read("JUnit version 4.13.2\n..Killed").unfinished);
        assert!(
            read("[junit] Running shop.A\n[junit] Test shop.A FAILED (crashed)\nBUILD FAILED")
                .unfinished
        );
    }

    #[test]
    fn failures_that_ant_only_sums_up_are_counted() {
        let output = read(
            "[junit] Running shop.A\n[junit] Tests run: 3, Failures: 1, Errors: 1, Time elapsed: 1 sec\nBUILD FAILED",
        );
        assert_eq!((output.failed.len(), output.counted), (0, 2));
    }

    #[test]
    fn the_list_of_phpunit_is_left_alone() {
        assert!(read("There was 1 failure:\n\n1) CartTest::testPays\nno\n\nFAILURES!").is_empty());
    }
}
