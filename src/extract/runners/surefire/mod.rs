//! Maven's Surefire and Failsafe plugins.
//!
//! A build is read as a whole, since the modules of a parallel reactor print between each other.
//!
//! This file reads the traces as tests fail, `results` reads the lists and totals that end a run,
//! and `name` reads a test's name in either.

mod name;
mod results;

use std::collections::HashSet;

use super::toolkit::{CheckedTest, command, sum_of_independent_runs};
use super::{RawFailure, Runner, RunnerOutput, java};
use crate::text::regex;
use name::TestName;
use results::Results;

pub(super) const RUNNER: Runner = Runner {
    name: "surefire",
    markers: &[
        "Tests run: ",
        "<<< FAILURE!",
        "<<< ERROR!",
        "The forked VM terminated",
    ],
    wraps: &[],
    parse,
    reproduce,
};

const FORK_DIED: &str = "The forked VM terminated without properly saying goodbye";

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let (class, method) = test.name_without_case().rsplit_once('.')?;
    let mut filter = format!("-Dtest={class}#{method}");
    // JUnit 4 finds a case only with its brackets, and JUnit 5 only without.
    if let Some(case) = test.case_in_brackets() {
        let is_an_index = regex!(r"^\[\d+\]$").is_match(case);
        filter += &format!("+{method}{}", if is_an_index { case } else { "[*]" });
    }
    Some(command(&[
        "mvn",
        "test",
        &filter,
        "-Dsurefire.failIfNoSpecifiedTests=false",
    ]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut builds = Vec::new();
    let mut build = Build::default();
    for at in 0..lines.len() {
        if untagged(lines[at]).starts_with("Scanning for projects") {
            builds.push(std::mem::take(&mut build).finish());
        }
        build.read(lines, at);
    }
    builds.push(build.finish());
    sum_of_independent_runs(builds)
}

#[derive(Default)]
struct Build<'a> {
    /// The class whose results are being printed.
    class: &'a str,
    /// One for each time that a test failed.
    tries: Vec<RawFailure>,
    results: Results<'a>,
    /// Runs of the plugin that have begun and not yet printed their totals.
    open_runs: usize,
    fork_died: bool,
    fork_was_killed: bool,
    is_listing_crashes: bool,
    crashed: Vec<RawFailure>,
    another_goal_failed: bool,
}

impl<'a> Build<'a> {
    fn read(&mut self, lines: &[&'a str], at: usize) {
        let text = untagged(lines[at]);
        if text.trim_start() == "T E S T S" {
            self.open_runs += 1;
        } else if self.results.read_totals(text) {
            self.open_runs = self.open_runs.saturating_sub(1);
        } else if text.starts_with("Tests run: ") {
            self.class = text
                .split_once("- in ")
                .map_or(self.class, |(_, class)| class);
        } else if let Some(class) = text
            .strip_prefix("Running ")
            .filter(|class| !class.contains(' '))
        {
            self.class = class;
        } else if let Some(title) = failure_title(text) {
            self.tries
                .push(failure(lines, at, &TestName::parse(title, self.class)));
            self.open_runs = self.open_runs.max(1);
        } else {
            self.results.read(text, at);
            self.read_ending(text, at);
        }
    }

    fn read_ending(&mut self, text: &str, at: usize) {
        let is_a_crashed_class = self.is_listing_crashes && regex!(r"^[\w.$]+$").is_match(text);
        if is_a_crashed_class {
            let crash = java::failure_in(&[FORK_DIED], text);
            self.crashed.push(RawFailure {
                name: text.to_owned(),
                span: at.saturating_sub(2)..at + 1,
                ..crash
            });
        }
        self.is_listing_crashes = is_a_crashed_class || text == "Crashed tests:";
        self.fork_was_killed |= matches!(text, "Process Exit Code: 137" | "Process Exit Code: 143");
        self.fork_died |= text.contains(FORK_DIED)
            || text.contains("There was a timeout") && text.contains(" in the fork")
            || text.contains("There was an error in the forked process");
        self.another_goal_failed |= text.starts_with("Failed to execute goal ")
            && !text.contains("surefire")
            && !text.contains("failsafe");
    }

    fn finish(self) -> RunnerOutput {
        let unfinished = self.fork_died || self.open_runs > 0;
        let Results { counted, ran, .. } = self.results;
        let tries = if self.tries.is_empty() {
            self.results.failures()
        } else {
            self.tries
        };
        let flakes: HashSet<String> = self.results.flakes().collect();
        let all_passed_in_the_end = counted == 0 && self.results.counted_flakes && !unfinished;
        let (retried, mut failed): (Vec<_>, Vec<_>) = tries
            .into_iter()
            .partition(|test| all_passed_in_the_end || flakes.contains(&test.name));
        // Otherwise equal names are different tests: the rows of a data provider, or classes of two
        // modules.
        if self.results.lists_reruns || failed.len() > counted {
            failed = java::one_for_each_name(failed);
        }
        let unnamed = counted.saturating_sub(failed.len())
            + usize::from(self.another_goal_failed && !failed.is_empty());
        // A signal from outside says nothing of the class that was running.
        if !self.fork_was_killed {
            failed.extend(java::one_for_each_name(self.crashed));
        }
        let counted = failed.len().saturating_add(unnamed);
        RunnerOutput {
            failed,
            retried: java::one_for_each_name(retried),
            counted,
            ran,
            unfinished,
        }
    }
}

/// The name in `NAME  Time elapsed: 0.1 s  <<< FAILURE!`.
fn failure_title(text: &str) -> Option<&str> {
    let text = text
        .strip_suffix("<<< FAILURE!")
        .or_else(|| text.strip_suffix("<<< ERROR!"))?;
    let (title, _) = text.rsplit_once("Time elapsed")?;
    Some(title.trim().trim_end_matches("--").trim_end())
}

/// The failure whose title is on line `at`.
fn failure(lines: &[&str], at: usize, name: &TestName) -> RawFailure {
    // A build inside a build, or in Maven's daemon, has this before every line.
    let lead = tag(lines[at]).rsplit_once('[').map_or("", |(lead, _)| lead);
    let following = lines[at + 1..]
        .iter()
        .map(|line| line.strip_prefix(lead.trim_end()).unwrap_or(line));
    let mut trace: Vec<&str> = following.take_while(|line| !is_from_maven(line)).collect();
    if !trace.iter().any(|line| java::is_frame(line)) {
        trace.truncate(
            trace
                .iter()
                .position(|line| line.is_empty())
                .unwrap_or(trace.len()),
        );
    }
    let failure = java::failure_in(&trace, name.class);
    RawFailure {
        name: name.to_string(),
        span: at..at + 1 + failure.span.end,
        ..failure
    }
}

fn is_from_maven(line: &str) -> bool {
    let text = line.trim_start();
    !tag(text).is_empty()
        || failure_title(text).is_some()
        || ["Tests run: ", "Results :", "Results:"]
            .iter()
            .any(|start| line.starts_with(start))
}

/// The level that starts `line`, with any time, thread or module before it.
fn tag(line: &str) -> &str {
    if !line.starts_with(|c: char| c == '[' || c.is_ascii_digit()) {
        return "";
    }
    let tag = regex!(r"^(?:\[[^\]]+\] +|\d[\d:.,TZ+-]* +)*\[(?:INFO|WARN|WARNING|ERROR)\](?: |$)");
    tag.find(line).map_or("", |found| found.as_str())
}

fn untagged(line: &str) -> &str {
    &line[tag(line).len()..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(log: &str) -> RunnerOutput {
        parse(&log.lines().collect::<Vec<_>>())
    }

    const FAILURE: &str = "[ERROR] org.shop.CartTest.pays -- Time elapsed: 0.1 s <<< ERROR!\n";

    #[test]
    fn every_version_gives_a_test_the_same_name() {
        for (title, name) in [
            ("pays(org.shop.CartTest)", "org.shop.CartTest.pays"),
            ("pays", "org.shop.CartTest.pays"),
            ("pays()", "org.shop.CartTest.pays"),
            (
                "org.shop.CartTest.pays(org.shop.CartTest)",
                "org.shop.CartTest.pays",
            ),
            (
                "org.shop.CartTest.pays[1.5](3)",
                "org.shop.CartTest.pays[1.5]",
            ),
            (
                "pays[1.5](3)(org.shop.CartTest)",
                "org.shop.CartTest.pays[1.5]",
            ),
            ("pays{String}[1]", "org.shop.CartTest.pays(String)[1]"),
            ("pays(TestInfo)", "org.shop.CartTest.pays(TestInfo)"),
            (
                "org.shop.CartTest$Empty.pays",
                "org.shop.CartTest$Empty.pays",
            ),
            ("org.shop.TillTest", "org.shop.TillTest"),
        ] {
            assert_eq!(
                TestName::parse(title, "org.shop.CartTest").to_string(),
                name
            );
        }
    }

    #[test]
    fn a_timeout_in_one_try_does_not_hide_an_assertion_in_the_next() {
        let output = read(&format!(
            "{FAILURE}java.util.concurrent.TimeoutException\n{FAILURE}java.lang.AssertionError
[ERROR] Tests run: 3, Failures: 0, Errors: 1, Skipped: 1"
        ));
        assert_eq!(
            (output.failed.len(), output.counted, output.ran),
            (1, 1, Some(2))
        );
        assert_eq!(
            output.failed[0].message,
            "java.util.concurrent.TimeoutException\njava.lang.AssertionError"
        );
    }

    #[test]
    fn another_module_that_does_not_build_is_counted() {
        let output = read(&format!(
        "{FAILURE}java.lang.Error\n[ERROR] Tests run: 1, Failures: 0, Errors: 1, Skipped: 0
[ERROR] Failed to execute goal org.shop:docs-maven-plugin:1.0:check (default) on project till: broken link"
    ));
        assert_eq!((output.failed.len(), output.counted), (1, 2));
    }

    #[test]
    fn a_run_without_totals_is_unfinished() {
        assert!(read(&format!("{FAILURE}java.lang.Error")).unfinished);
    }

    #[test]
    fn a_fork_that_was_killed_blames_no_class() {
        let output = read(&format!(
            "[ERROR] {FORK_DIED}.\n[ERROR] Process Exit Code: 137\n[ERROR] Crashed tests:\n[ERROR] org.shop.CartTest"
        ));
        assert!(output.failed.is_empty() && output.unfinished);
    }

    #[test]
    fn the_list_names_failures_whose_traces_went_to_files() {
        let output = read(
        "Failed tests:   addsUp(org.shop.CartTest): expected:<2> but was:<3>
Tests in error:\n  TillTest>Base.opens:12 » IllegalState closed\nTests run: 2, Failures: 1, Errors: 1, Skipped: 0",
    );
        let found: Vec<_> = output
            .failed
            .iter()
            .map(|test| (test.name.as_str(), test.message.as_str()))
            .collect();
        assert_eq!(
            found,
            [
                ("org.shop.CartTest.addsUp", "expected:<2> but was:<3>"),
                ("TillTest.opens", "IllegalState closed")
            ]
        );
    }
}
