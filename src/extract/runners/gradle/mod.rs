//! Gradle's test tasks, in the short and the full exception format.

mod event;
mod task;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};

use super::repeats::sum_of_runs;
use super::{Runner, RunnerOutput};
use crate::text::regex;
use event::Title;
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
};

/// More test tasks than this do not run at once.
const MAX_OPEN_TASKS: usize = 64;
const MAX_CLASS_BYTES: usize = 300;

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut outputs = Vec::new();
    let mut build = Build::default();
    for at in 0..lines.len() {
        // Parts of a failed build's report can follow its last line, so only the next build's first task ends it.
        if build.has_ended && task_heading(lines[at]).is_some() {
            outputs.extend(std::mem::take(&mut build).finish());
        }
        build.read(lines, at);
    }
    outputs.extend(build.finish());
    let ran = outputs
        .iter()
        .filter_map(|output| output.ran)
        .reduce(usize::saturating_add);
    RunnerOutput {
        ran,
        ..sum_of_runs(outputs)
    }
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
        let number = |index| {
            groups.get(index).map_or(0, |digits| {
                digits.as_str().parse().unwrap_or(u32::MAX) as usize
            })
        };
        let failed = number(2);
        self.totals.ran = Some(
            self.totals
                .ran
                .unwrap_or(0)
                .saturating_add(number(1).saturating_sub(number(3))),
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
