//! Gradle's test tasks, in the short and the full exception format.
//!
//! This file follows a build's tasks and totals. `event` reads one test's result and exception, and
//! `task` decides which of a task's failures were final.

mod event;
mod task;

use std::collections::{BTreeMap, HashSet};

use super::android::Devices;
use super::toolkit::{CheckedTest, command, number_in, sum_of_independent_runs};
use super::{Runner, RunnerOutput};
use crate::text::regex;
pub(super) use event::Title;
use task::{Ending, Task};

pub(super) const RUNNER: Runner = Runner {
    name: "gradle",
    markers: &[
        " tests completed, ",
        " test completed, ",
        "> Task :",
        "BUILD FAILED",
        "Gradle Test Executor",
    ],
    wraps: &[],
    parse,
    reproduce,
};

/// More test tasks than this do not run at once.
const MAX_OPEN_TASKS: usize = 64;
const MAX_CLASS_BYTES: usize = 300;

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    // Gradle shows a case of JUnit 4 as a level of its own: `CartTest.[0] > rounds[0]`.
    let name = regex!(r"\.\[.*?\] > ").replace(test.name(), ".");
    let (method, case) = name.split_at(name.find(['[', '(', '{']).unwrap_or(name.len()));
    let mut words = command(&["./gradlew", "cleanTest", "test", "--no-build-cache"]);
    // A class needs no package here, and `*` before it would pick `BigCartTest` with `CartTest`.
    words.push(format!("--tests={}", method.trim_end()));
    // JUnit 4 finds a case only with its brackets, and JUnit 5 only without.
    if case.starts_with('[') {
        words.push(format!("--tests={name}"));
    }
    Some(words)
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut outputs = Vec::new();
    let mut build = Build::default();
    let devices = Devices::of(lines);
    // What failed on a device is for `android` to read.
    for at in (0..lines.len()).filter(|at| !devices.has_failure(lines[*at])) {
        // Parts of a failed build's report can follow its last line, so only the next build's first
        // task ends it.
        if build.has_ended && task_heading(lines[at]).is_some() {
            outputs.extend(std::mem::take(&mut build).finish());
        }
        build.read(lines, at);
    }
    outputs.extend(build.finish());
    sum_of_independent_runs(outputs)
}

#[derive(Default)]
struct Build<'a> {
    /// The task whose output is being printed. Empty where Gradle prints no headings.
    current: &'a str,
    /// Before Gradle 4.7, the output of parallel tasks could appear under any of their headings.
    groups_output: bool,
    /// Only those in which a test failed.
    tasks: BTreeMap<&'a str, Task>,
    /// The same from the test-logger plugin, which usually replaces Gradle's own lines.
    logged: BTreeMap<&'a str, Task>,
    /// Tasks with failures that no totals have covered yet.
    open: Vec<&'a str>,
    failed_tasks: HashSet<&'a str>,
    /// The line at the margin under which the test-logger plugin lists a class's tests.
    last_unindented: &'a str,
    totals: Totals,
    has_ended: bool,
    worker_died: bool,
    another_task_failed: bool,
}

#[derive(Default)]
struct Totals {
    ran: Option<usize>,
    failed: usize,
    /// The part of `failed` from totals that agree with no task's printed failures.
    unmatched: usize,
}

impl<'a> Build<'a> {
    fn read(&mut self, lines: &[&'a str], at: usize) {
        let line = lines[at];
        if let Some(task) = task_heading(line) {
            self.current = task;
            self.groups_output |= line.starts_with('>');
            self.failed_tasks
                .extend(line.ends_with(" FAILED").then_some(task));
        } else if let Some(title) = Title::of_failure(lines, at) {
            self.tasks
                .entry(self.current)
                .or_default()
                .add_failure(&title, lines, at);
            if !self.open.contains(&self.current) && self.open.len() < MAX_OPEN_TASKS {
                self.open.push(self.current);
            }
        } else if let Some(title) = Title::of_logged_failure(line, self.last_unindented) {
            self.logged
                .entry(self.current)
                .or_default()
                .add_failure(&title, lines, at);
        } else if let Some((task, title)) =
            self.tasks.get_mut(self.current).zip(Title::of_pass(line))
        {
            task.add_pass(&title);
        } else if let Some(rest) = line.strip_prefix("Execution failed for task '") {
            self.failed_tasks.extend(rest.split('\'').next());
            self.another_task_failed |= !lines
                .get(at + 1)
                .is_some_and(|why| why.contains("There were failing tests"));
        } else if line.contains(" completed, ") {
            self.read_totals(line);
        } else if line.len() <= MAX_CLASS_BYTES
            && !line.is_empty()
            && !line.starts_with([' ', '\t'])
        {
            self.last_unindented = line;
        }
        self.has_ended |= line.starts_with("BUILD FAILED") || line.starts_with("BUILD SUCCESSFUL");
        self.worker_died |=
            line.contains("'Gradle Test Executor ") && line.contains("finished with non-zero exit");
    }

    /// Totals can appear under another task's heading, and again after each round of retries.
    fn read_totals(&mut self, line: &str) {
        let totals = regex!(r"^(\d+) tests? completed, (\d+) failed(?:, (\d+) skipped)?$");
        let Some(groups) = totals.captures(line) else {
            return;
        };
        let failed = number_in(&groups, 2);
        self.totals.ran = Some(
            self.totals
                .ran
                .unwrap_or(0)
                .saturating_add(number_in(&groups, 1).saturating_sub(number_in(&groups, 3))),
        );
        self.totals.failed = self.totals.failed.saturating_add(failed);
        let agrees = |name: &&str| {
            self.tasks
                .get(name)
                .is_some_and(|task| task.failed_tries() == failed)
        };
        if let Some(index) = self.open.iter().rposition(agrees) {
            self.open.remove(index);
        } else {
            self.totals.unmatched = self.totals.unmatched.saturating_add(failed);
            self.open.retain(|name| *name != self.current);
        }
    }

    /// An output for each task, and one for what belongs to none.
    fn finish(mut self) -> Vec<RunnerOutput> {
        if self.tasks.is_empty() && self.totals.failed > 0 {
            self.tasks = self.logged;
        }
        let printed: usize = self.tasks.values().map(Task::failed_tries).sum();
        let unnamed = self
            .totals
            .failed
            .saturating_sub(printed)
            .min(self.totals.unmatched);
        let failures_are_fatal = self
            .tasks
            .keys()
            .any(|name| self.failed_tasks.contains(name));
        let ending = |name: &str| match self.has_ended
            && !name.is_empty()
            && !self.failed_tasks.contains(name)
        {
            true if failures_are_fatal && self.groups_output && !self.open.contains(&name) => {
                Ending::Passed
            }
            true => Ending::PassedOrIgnoredFailures,
            false => Ending::Failed,
        };
        let mut outputs: Vec<_> = self
            .tasks
            .into_iter()
            .map(|(name, task)| task.finish(ending(name)))
            .collect();
        let any_failed = outputs.iter().any(|output| !output.failed.is_empty());
        outputs.push(RunnerOutput {
            counted: unnamed.saturating_add(usize::from(any_failed && self.another_task_failed)),
            ran: self.totals.ran,
            unfinished: self.worker_died || (!self.open.is_empty() && !self.has_ended),
            ..RunnerOutput::default()
        });
        outputs
    }
}

/// The path in `> Task :app:test FAILED`, or in `:app:test` before Gradle 4.7.
fn task_heading(line: &str) -> Option<&str> {
    let heading = line.strip_prefix("> Task ").unwrap_or(line);
    let (path, outcome) = heading
        .strip_prefix(':')
        .map(|_| heading.split_once(' ').unwrap_or((heading, "")))?;
    (path.len() > 1
        && outcome
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'-'))
    .then_some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(log: &str) -> RunnerOutput {
        parse(&log.lines().collect::<Vec<_>>())
    }

    fn failure(title: &str) -> String {
        format!("\n{title} FAILED\n    java.lang.AssertionError at CartTest.java:7\n")
    }

    fn names(output: &RunnerOutput) -> Vec<&str> {
        output
            .failed
            .iter()
            .map(|test| test.name.as_str())
            .collect()
    }

    #[test]
    fn titles_become_names_as_in_a_junit_report() {
        for (title, name) in [
            ("CartTest > Empty > pays()", "CartTest$Empty.pays"),
            ("CartTest > pays(int) > [1] 5", "CartTest.pays(int)[1] 5"),
            (
                "CartTest > pays(int) > org.shop.CartTest.pays(int)[2]",
                "org.shop.CartTest.pays(int)[2]",
            ),
            (
                "A cart > when empty > is free",
                "A cart > when empty > is free",
            ),
            (
                "Gradle Test Run :test > Gradle Test Executor 12 > CartTest > pays()",
                "CartTest.pays",
            ),
            (
                "Gradle suite > Gradle test > org.shop.CartTest > pays",
                "org.shop.CartTest.pays",
            ),
            ("org.shop.CartTest.pays[jvm]", "org.shop.CartTest.pays[jvm]"),
        ] {
            assert_eq!(names(&read(&failure(title))), [name]);
        }
    }

    #[test]
    fn rows_that_share_a_display_name_are_not_taken_for_retries() {
        let rows = failure("CartTest > pays(int) > by card").repeat(3);
        let output = read(&format!(
            "> Task :test FAILED\n{}{rows}\n9 tests completed, 4 failed\nBUILD FAILED",
            failure("CartTest > adds()")
        ));
        assert_eq!(
            names(&output),
            ["CartTest.adds", "CartTest.pays(int) > by card"]
        );
    }

    #[test]
    fn ignored_failures_are_still_failures() {
        let output = read(&format!(
            "> Task :test\n{}\n2 tests completed, 1 failed\nBUILD SUCCESSFUL",
            failure("CartTest > adds()")
        ));
        assert_eq!(names(&output), ["CartTest.adds"]);
    }

    #[test]
    fn failures_that_were_not_printed_and_other_failed_tasks_are_counted() {
        let first = format!(
            "> Task :a:test FAILED\n{}\n2 tests completed, 1 failed\n",
            failure("CartTest > adds()")
        );
        for rest in [
            "> Task :b:test FAILED\n2 tests completed, 1 failed",
            "Execution failed for task ':docs'.\n> broken link",
        ] {
            let output = read(&format!("{first}{rest}"));
            assert_eq!((output.failed.len(), output.counted), (1, 2));
        }
    }

    #[test]
    fn a_worker_that_died_leaves_the_run_unfinished() {
        let death =
            "> Process 'Gradle Test Executor 1' finished with non-zero exit value 3\nBUILD FAILED";
        assert!(
            read(&format!(
                "{}\n2 tests completed, 1 failed\n{death}",
                failure("CartTest > adds()")
            ))
            .unfinished
        );
    }

    #[test]
    fn the_test_logger_plugin_is_read_where_gradle_prints_no_failure() {
        let output = read(
            "org.shop.CartTest\n\n  Test adds() FAILED (1.2s)\n\n  java.lang.Error: no\n  Test pays() PASSED\n\n2 tests completed, 1 failed",
        );
        assert_eq!(names(&output), ["org.shop.CartTest.adds"]);
        assert_eq!(
            (output.failed[0].message.as_str(), output.counted),
            ("java.lang.Error: no", 1)
        );
    }
}
