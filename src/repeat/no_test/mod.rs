//! Notices a run in which a known runner ran no test, whose exit code says nothing about any test.
//!
//! It takes a line that says why none ran, and no sign anywhere in the output that one did.

#[cfg(test)]
mod tests;
mod wordings;

use std::collections::BTreeMap;

use regex::bytes::Captures;

use super::tail::{masked, without_colours};
use crate::text::{file_name, regex, shorten};
use wordings::{Meaning, RUNNERS, Runner, Wording};

const QUOTED_BYTES: usize = 160;

/// Reads the output of one run.
#[derive(Default)]
pub(super) struct NoTestWatch {
    /// Also those inside a script for `sh -c`.
    words: Vec<String>,
    is_a_script: bool,
    has_run_a_test: bool,
    /// For each runner, its tests without those that it did not run.
    counts: BTreeMap<&'static str, i64>,
    /// The first line that gave each reason, and its runner.
    reasons: BTreeMap<Meaning, (&'static str, String)>,
    package: Package,
}

/// What `go test -v` has shown of the package that it is at.
#[derive(Default)]
struct Package {
    has_a_pass: bool,
    has_a_skip: bool,
}

impl NoTestWatch {
    pub fn new(command: &[String]) -> Self {
        let is_separator = |c: char| c.is_whitespace() || "=;&|()'\"".contains(c);
        let words = command.iter().flat_map(|word| word.split(is_separator));
        Self {
            words: words.map(|word| word.replace('\\', "/")).collect(),
            is_a_script: command
                .first()
                .is_some_and(|program| regex!(r"(?:^|/)(?:ba|da|z)?sh$").is_match(program)),
            ..Self::default()
        }
    }

    /// Takes whole lines.
    pub fn feed(&mut self, lines: &[u8]) {
        if self.has_run_a_test {
            return;
        }
        for line in without_colours(&String::from_utf8_lossy(lines)).lines() {
            match output_in_go_json(line) {
                Some(output) => self.read(output.trim()),
                None => self.read(line.trim_ascii()),
            }
        }
    }

    fn read(&mut self, line: &str) {
        let Some((runner, wording, groups)) = self.wording_of(line) else {
            return;
        };
        let count = self.counts.entry(&runner.name).or_default();
        *count = count.saturating_add(tests_counted(&groups));
        match wording.means {
            Meaning::Ran => self.has_run_a_test = true,
            Meaning::Count => {}
            Meaning::TestPassed => self.package.has_a_pass = true,
            Meaning::TestSkipped => {
                self.package.has_a_skip = true;
                self.note(Meaning::Skipped, runner, line);
            }
            Meaning::PackagePassed => {
                let package = std::mem::take(&mut self.package);
                self.has_run_a_test |= package.has_a_pass || !package.has_a_skip;
            }
            reason => {
                self.package = Package::default();
                self.note(reason, runner, line);
            }
        }
    }

    fn wording_of<'a>(
        &self,
        line: &'a str,
    ) -> Option<(&'static Runner, &'static Wording, Captures<'a>)> {
        let mut matching = wordings::matching(line.as_bytes()).into_iter();
        matching.find_map(|(runner, wording)| {
            if wording.named && !self.names(runner) {
                return None;
            }
            let groups = wording.captures(line.as_bytes())?;
            let is_of_the_command = groups
                .name("asked")
                .is_none_or(|name| self.asks_for(&String::from_utf8_lossy(name.as_bytes())));
            is_of_the_command.then_some((runner, wording, groups))
        })
    }

    fn note(&mut self, reason: Meaning, runner: &'static Runner, line: &str) {
        self.reasons
            .entry(reason)
            .or_insert_with(|| (&runner.name, line.to_owned()));
    }

    fn names(&self, runner: &Runner) -> bool {
        let has = |wanted: &str| {
            self.words.iter().any(|word| {
                let rest = file_name(word).strip_prefix(wanted);
                rest.is_some_and(|rest| rest.is_empty() || is_ending_of_a_program(rest))
            })
        };
        let mut commands = runner.commands.iter();
        commands.any(|command| command.split(' ').all(has))
    }

    /// Whether `name` is a part of a path or of a dotted name in the command.
    fn asks_for(&self, name: &str) -> bool {
        let dotted = |text: &str| format!(".{}.", text.replace(['/', ':', '['], "."));
        let name = dotted(name);
        self.words.iter().any(|word| dotted(word).contains(&name))
    }

    /// Why no test ran, in a sentence or two. `has_failed_tests` is whether the readers of logs
    /// found any, who know more runners than this does.
    pub fn finish(self, exit_code: i32, has_failed_tests: bool) -> Option<String> {
        if self.has_run_a_test || self.counts.values().any(|count| *count > 0) {
            return None;
        }
        let mut reasons = self.reasons.iter();
        let fitting = reasons.find_map(|(reason, (runner, line))| {
            let why = match (reason, exit_code) {
                (Meaning::NotInstalled, 1..) if !has_failed_tests => "is not installed",
                (Meaning::NoCommand, 126 | 127) if !has_failed_tests => "could not start a program",
                (Meaning::Configuration, 1..) if !has_failed_tests => "refused its configuration",
                (Meaning::Listed, 0) => "only listed its tests",
                // Those readers take a name that was not found for a failed test.
                (Meaning::Missing, 1..) => "did not find what it was asked to run",
                (Meaning::Usage, 1..) if !has_failed_tests => "refused its arguments",
                (Meaning::NoneFound, _) if !has_failed_tests => "found no test to run",
                (Meaning::Skipped, 0) => "selected no test, or skipped them all",
                (Meaning::Cached, 0) => "replayed a cached result",
                _ => return None,
            };
            let line = masked(line.trim_matches(['=', ' '])).replace('\t', " ");
            let line = shorten(&line, QUOTED_BYTES);
            Some(format!(
                "{runner} {why} ({line}). {}",
                advice(*reason, runner)
            ))
        });
        fitting.or_else(|| self.reason_in(exit_code))
    }

    /// For a runner that was told to print nothing. A script's exit code may be another program's.
    fn reason_in(&self, exit_code: i32) -> Option<String> {
        let runner = RUNNERS.iter().find(|runner| {
            runner.exit_code_for_none_found == Some(exit_code)
                && !self.is_a_script
                && self.names(runner)
        })?;
        Some(format!(
            "{} found no test to run (exit code {exit_code}). {}",
            runner.name,
            advice(Meaning::NoneFound, &runner.name)
        ))
    }
}

fn advice(reason: Meaning, runner: &str) -> &'static str {
    match (reason, runner) {
        (Meaning::Cached, "go test") => "Add -count=1.",
        (Meaning::Cached, "Gradle") => "Add --rerun after the task.",
        (Meaning::Cached, _) => "Turn its cache of results off.",
        (Meaning::NotInstalled | Meaning::NoCommand, _) => {
            "Install it, with the project's other dependencies."
        }
        (Meaning::Configuration, _) => "Install what that names, or correct it.",
        (Meaning::Listed, _) => "Use -run in place of -list.",
        (Meaning::Usage, _) => "Correct the command.",
        _ => "Check the path, the filter and the folder (--cwd).",
    }
}

fn is_ending_of_a_program(text: &str) -> bool {
    regex!(r"^(?:\.(?:exe|cmd|bat|phar|[cm]?js)|@.+)$").is_match(text)
}

fn tests_counted(groups: &Captures) -> i64 {
    let number = |name| -> Option<i64> {
        let digits = str::from_utf8(groups.name(name)?.as_bytes()).ok()?;
        digits.parse::<u32>().ok().map(i64::from)
    };
    let one = |name| i64::from(groups.name(name).is_some());
    number("all").unwrap_or(0) + one("one") - number("idle").unwrap_or(0) - one("one_idle")
}

/// `go test -json` wraps each line that it would have printed.
fn output_in_go_json(line: &str) -> Option<String> {
    if !line.starts_with("{\"Time\":") && !line.starts_with("{\"ImportPath\":") {
        return None;
    }
    let event: serde_json::Value = serde_json::from_str(line).ok()?;
    Some(event.get("Output")?.as_str()?.to_owned())
}
