//! Ant's `junit` task. `printsummary` only counts, and the `plain` and `brief` formatters name tests.

use super::{after_task, class_and_method, failure, run_of};
use crate::extract::runners::java;
use crate::extract::runners::toolkit::number_in;
use crate::extract::runners::{RawFailure, RunnerOutput};
use crate::text::regex;

pub(super) const PREFIX: &str = "[junit]";

#[derive(Default)]
struct Build<'a> {
    class: &'a str,
    /// The class has yet to print its totals, which it may do twice.
    is_running: bool,
    failures: Vec<RawFailure>,
    errors: usize,
    ran: Option<usize>,
    has_died: bool,
}

pub(super) fn runs(lines: &[&str]) -> Vec<RunnerOutput> {
    let own: Vec<_> = lines
        .iter()
        .map(|line| after_task(line, PREFIX).unwrap_or_default())
        .collect();
    let mut runs = Vec::new();
    let mut build = Build::default();
    for (at, line) in lines.iter().enumerate() {
        if !matches!(*line, "BUILD FAILED" | "BUILD SUCCESSFUL") {
            build.read(&own, at);
            continue;
        }
        let mut run = std::mem::take(&mut build).finish();
        // This is how `haltonfailure` ends a build, before the other classes.
        let halt = regex!(r":\d+: Test \S+ failed");
        if lines
            .get(at + 1)
            .is_some_and(|reason| halt.is_match(reason))
        {
            run.ran = None;
        }
        runs.push(run);
    }
    let last = build.finish();
    runs.push(RunnerOutput {
        unfinished: last.unfinished || !last.failed.is_empty(),
        ..last
    });
    runs
}

impl<'a> Build<'a> {
    fn read(&mut self, lines: &[&'a str], at: usize) {
        let line = lines[at];
        if let Some(class) = started(line) {
            (self.class, self.is_running) = (class, true);
        } else if line.starts_with("Tests run: ") {
            self.read_totals(lines, at);
        } else if line.starts_with("Testcase: ") {
            self.failures.extend(described(lines, at, self.class));
        } else if line.starts_with("Test") {
            self.has_died |=
                line.ends_with(" FAILED (crashed)") || line.ends_with(" FAILED (timeout)");
        }
    }

    fn read_totals(&mut self, lines: &[&str], at: usize) {
        let totals =
            regex!(r"^Tests run: (\d+), Failures: (\d+), Errors: (\d+)(?:, Skipped: (\d+))?, Time");
        let Some(parts) = totals.captures(lines[at]) else {
            return;
        };
        let is_repeated = !self.is_running && lines[..at].last() == Some(&lines[at]);
        self.is_running = false;
        if is_repeated {
            return;
        }
        let errors = number_in(&parts, 2).saturating_add(number_in(&parts, 3));
        let ran = number_in(&parts, 1).saturating_sub(number_in(&parts, 4));
        self.errors = self.errors.saturating_add(errors);
        self.ran = Some(self.ran.unwrap_or(0).saturating_add(ran));
    }

    fn finish(self) -> RunnerOutput {
        let has_died = |test: &RawFailure| {
            test.message.contains("Forked Java VM exited abnormally")
                || test.message.contains("Timeout occurred. Please note")
        };
        RunnerOutput {
            ran: self.ran,
            unfinished: self.has_died || self.is_running || self.failures.iter().any(has_died),
            ..run_of(self.failures, self.errors)
        }
    }
}

fn started(line: &str) -> Option<&str> {
    let class = line
        .strip_prefix("Running ")
        .or_else(|| line.strip_prefix("Testsuite: "))?;
    regex!(r"^[\w.$]+$").is_match(class).then_some(class)
}

fn described(lines: &[&str], at: usize, running: &str) -> Option<RawFailure> {
    let is_a_failure = |words: &str| matches!(words.trim(), "FAILED" | "Caused an ERROR");
    let title = lines[at].strip_prefix("Testcase: ")?;
    let (class, method, start) = match title.rsplit_once(" took ") {
        Some((method, _)) if lines.get(at + 1).is_some_and(|next| is_a_failure(next)) => {
            (running, if method == running { "" } else { method }, at + 2)
        }
        _ => {
            let (title, _) = title
                .rsplit_once(':')
                .filter(|(_, words)| is_a_failure(words))?;
            let (class, method) = class_and_method(title);
            (class, method, at + 1)
        }
    };
    let is_inside = |line: &&&str| !line.starts_with("Testcase: ") && started(line).is_none();
    let end = start + lines[start..].iter().take_while(is_inside).count();
    // The message is printed once by itself, and then in the trace.
    let trace = (start + 1..end).find(|at| java::starts_with_a_class(lines[*at]));
    Some(failure(
        lines,
        at,
        trace.unwrap_or(start)..end,
        class,
        method,
    ))
}
