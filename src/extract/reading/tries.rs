//! A step that runs its command again after a failure, by a retry action or in a loop.
//!
//! The last try decides. What failed in an earlier try is let go only if the last surely got as
//! far, since a try that dies early shows nothing about the tests after that point.

use std::collections::HashSet;
use std::ops::Range;

use super::{MAX_PROBLEMS, StepReading};
use crate::extract::failure::MAX_TESTS;
use crate::extract::log::Step;
use crate::extract::{ProblemKind, TestFailure};
use crate::text::regex;

/// More tries than this are a wait for something.
const MAX_TRIES: usize = 20;
/// How many of a step's first lines are tried as the one with which each try starts.
const OPENING_LINES: usize = 5;
const LINES_OF_A_LAST_WORD: usize = 100;

/// The lines of each try. Empty if the step is not known to have tried more than once.
pub(super) fn tries_in(step: &Step) -> Vec<Range<usize>> {
    if !step.header.iter().any(|line| speaks_of_retrying(line)) {
        return Vec::new();
    }
    let lines = &step.lines[..step.own_length()];
    let Some(borders) = announced_borders(lines).or_else(|| unannounced_borders(lines)) else {
        return Vec::new();
    };
    let mut tries = Vec::new();
    let mut start = 0;
    for border in borders {
        tries.push(start..border.start);
        start = border.end;
    }
    tries.push(start..step.lines.len());
    tries
}

fn speaks_of_retrying(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    ["retry", "retries", "attempt", "tries"]
        .iter()
        .any(|word| line.contains(word))
}

/// The lines that say that a try failed and another follows. They have to count 1, 2, 3: a script
/// that retries several commands counts anew for each.
fn announced_borders(lines: &[&str]) -> Option<Vec<Range<usize>>> {
    let failed = regex!(concat!(
        r"(?i)^\W*(?:(?:tests?|command) failed\W+(?:on |in )?(?:attempt|try) #?(\d+)\b",
        r"|(?:test )?(?:attempt|try) #?(\d+)(?:(?:/| of )\d+)? failed\b)",
    ));
    let mut borders = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let Some(groups) = failed.captures(line) else {
            continue;
        };
        let number: usize = groups.get(1).or(groups.get(2))?.as_str().parse().ok()?;
        if number != borders.len() + 1 || number > MAX_TRIES {
            return None;
        }
        borders.push(at..at + 1);
    }
    // A loop says so of its last try too, and then only gives up.
    let last = borders.last()?;
    let is_the_end = lines[last.end..]
        .iter()
        .all(|line| line.is_empty() || gives_up(line));
    if is_the_end {
        borders.pop();
    }
    (!borders.is_empty()).then_some(borders)
}

fn gives_up(line: &str) -> bool {
    regex!(r"(?i)attempts|tries|retrying|giving up|^Process completed with exit code")
        .is_match(line)
}

/// `Wandalen/wretry.action` prints nothing between tries, and counts them at the end. Each starts
/// as the first did.
fn unannounced_borders(lines: &[&str]) -> Option<Vec<Range<usize>>> {
    let made = regex!(r"Attempts exhausted, made (\d+) attempts");
    let mut last_lines = lines.iter().rev().take(LINES_OF_A_LAST_WORD);
    let tries: usize = last_lines.find_map(|line| made.captures(line))?[1]
        .parse()
        .ok()?;
    if !(2..=MAX_TRIES).contains(&tries) {
        return None;
    }
    let openings = lines.iter().filter(|line| !line.is_empty());
    openings.take(OPENING_LINES).find_map(|opening| {
        let starts = (0..lines.len()).filter(|&at| lines[at] == *opening);
        let borders: Vec<_> = starts.skip(1).map(|at| at..at).collect();
        (borders.len() + 1 == tries).then_some(borders)
    })
}

impl StepReading {
    /// Adds what still counts of the `earlier` tries to the reading of the last, whose lines are
    /// `last_lines`.
    pub(super) fn add_earlier_tries(&mut self, earlier: Vec<Self>, last_lines: &[&str]) {
        // The tests that are added must not hide a gap in the last try's own counts.
        self.unexplained = self.unaccounted();
        let failed_last: HashSet<String> = self.tests.iter().map(TestFailure::id).collect();
        let is_whole = self.unexplained.is_none();
        let passed_packages = passed_go_packages(last_lines);
        for mut earlier in earlier {
            let got_as_far = is_whole && self.ran_as_many_as(&earlier);
            if !got_as_far {
                self.unexplained = self.unexplained.take().or_else(|| earlier.unaccounted());
            }
            for test in std::mem::take(&mut earlier.tests) {
                let scope = test.scope.as_deref().unwrap_or_default();
                let was_reached = got_as_far || passed_packages.contains(scope);
                if was_reached && !failed_last.contains(&test.id()) {
                    add_unless_listed(&mut self.retried, test);
                } else {
                    self.has_doubtful_totals |= !was_reached;
                    add_unless_listed(&mut self.tests, test);
                }
            }
            self.add_earlier_problems(earlier);
        }
    }

    /// Whether each runner of `earlier` ran to its end in both tries, with equal totals.
    fn ran_as_many_as(&self, earlier: &Self) -> bool {
        !self.has_doubtful_totals
            && !earlier.tallies.is_empty()
            && earlier.unexplained.is_none()
            && earlier.tallies.iter().all(|(runner, before)| {
                let now = self.tallies.get(runner);
                before.ran.is_some() && now.is_some_and(|now| now.ran == before.ran)
            })
    }

    /// Nothing shows that the last try got past an error that is not a test. So it counts, unless it
    /// was transient or the last try passed.
    fn add_earlier_problems(&mut self, earlier: Self) {
        if self.tests.is_empty() && self.problems.is_empty() {
            return;
        }
        for problem in earlier.problems {
            let is_transient =
                problem.kind == ProblemKind::Infrastructure || problem.symptom.is_some();
            if !is_transient
                && self.problems.len() < MAX_PROBLEMS
                && !self.problems.contains(&problem)
            {
                self.problems.push(problem);
            }
        }
    }
}

/// Without `-v`, `go test` gives no total, and says which packages passed.
pub(super) fn passed_go_packages<'a>(lines: &[&'a str]) -> HashSet<&'a str> {
    lines
        .iter()
        .filter(|line| !line.ends_with("[no tests to run]"))
        .filter_map(|line| line.strip_prefix("ok  \t")?.split('\t').next())
        .filter(|package| !package.is_empty())
        .collect()
}

/// A test that fails in another way is another failure, so that a flake cannot hide a real one.
fn add_unless_listed(tests: &mut Vec<TestFailure>, test: TestFailure) {
    let is_listed = tests
        .iter()
        .any(|listed| listed.fingerprint == test.fingerprint && listed.name == test.name);
    if !is_listed && tests.len() < MAX_TESTS {
        tests.push(test);
    }
}
