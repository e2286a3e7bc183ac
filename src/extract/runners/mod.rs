//! One parser for each test runner.
//!
//! A runner is one file or folder with a [`Runner`]: the markers that show that it wrote into a
//! step, a `parse` that reads its output, and a `reproduce` that gives the command for one test.
//! To add one, write that file, declare it below and add it to [`RUNNERS`]. `toolkit` has what
//! all runners share. `java`, `javascript`, `python`, `ruby` and `rust` read a language's errors
//! for its runners, and `targets` serves the runners that start other runners.

mod android;
mod ava;
mod bazel;
mod bun;
mod cargo_test;
mod catch2;
mod ctest;
mod cucumber;
pub(super) mod cypress;
mod dart;
mod deno;
mod dotnet;
mod exunit;
mod ginkgo;
pub(super) mod go_test;
mod googletest;
mod gotestsum;
mod gradle;
mod jasmine;
pub(super) mod java;
pub(super) mod javascript;
pub(super) mod javascript_report;
pub(super) mod jest;
mod junit_console;
mod karma;
mod minitest;
pub(super) mod mocha;
pub(super) mod nextest;
mod node_test;
mod pest;
pub(super) mod phpunit;
pub(super) mod playwright;
pub(super) mod pytest;
pub(super) mod python;
mod robot;
pub(super) mod rspec;
mod ruby;
pub(super) mod rust;
mod scalatest;
mod surefire;
mod swift_testing;
mod tap;
mod targets;
mod test_unit;
pub(super) mod toolkit;
mod unittest;
pub(super) mod vitest;
mod xctest;

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use self::toolkit::{CheckedTest, ErrorText, TestToRun};
use super::frames::Frame;

const RUNNERS: &[Runner] = &[
    android::RUNNER,
    ava::RUNNER,
    bazel::RUNNER,
    bun::RUNNER,
    cargo_test::RUNNER,
    catch2::RUNNER,
    catch2::DOCTEST,
    ctest::RUNNER,
    cucumber::RUNNER,
    cucumber::BEHAT,
    cucumber::BEHAVE,
    cucumber::JVM,
    cucumber::RUBY,
    cypress::RUNNER,
    dart::RUNNER,
    dart::FLUTTER,
    deno::RUNNER,
    dotnet::RUNNER,
    exunit::RUNNER,
    ginkgo::RUNNER,
    go_test::RUNNER,
    googletest::RUNNER,
    gotestsum::RUNNER,
    gradle::RUNNER,
    jasmine::RUNNER,
    jest::RUNNER,
    junit_console::RUNNER,
    karma::RUNNER,
    minitest::RUNNER,
    mocha::RUNNER,
    nextest::RUNNER,
    node_test::RUNNER,
    pest::RUNNER,
    phpunit::RUNNER,
    playwright::RUNNER,
    pytest::RUNNER,
    robot::RUNNER,
    rspec::RUNNER,
    scalatest::RUNNER,
    surefire::RUNNER,
    swift_testing::RUNNER,
    tap::RUNNER,
    test_unit::RUNNER,
    unittest::RUNNER,
    vitest::RUNNER,
    xctest::RUNNER,
];

pub(super) struct Runner {
    pub name: &'static str,
    /// Literals whose absence from a step proves that this runner has nothing to report in it.
    pub markers: &'static [&'static str],
    /// Runners whose output this one prints inside its own. They are not asked where this one found
    /// something.
    pub wraps: &'static [&'static str],
    /// Reads a step's clean lines, which may hold several runs, other tools' output and nothing of
    /// this runner at all.
    pub parse: fn(&[&str]) -> RunnerOutput,
    /// The command that runs one test alone. `None` if there is none, or the log says too little.
    pub reproduce: fn(&CheckedTest) -> Option<Vec<String>>,
}

#[derive(Debug, Default)]
pub(super) struct RunnerOutput {
    /// Tests that failed in the end, each once, leaves only.
    pub failed: Vec<RawFailure>,
    /// Tests that failed and then passed on a retry.
    pub retried: Vec<RawFailure>,
    /// The failures that the runner's own totals count, less parents and repeats that `failed`
    /// rightly leaves out.
    pub counted: usize,
    /// The tests that its totals say passed or failed, skipped ones aside. `None` where it prints
    /// no such total, or is known to have left tests out, since two runs that stop early can reach
    /// one total with different tests.
    pub ran: Option<usize>,
    /// The runner started and died before its summary, so tests after that point never ran.
    pub unfinished: bool,
}

impl RunnerOutput {
    fn is_empty(&self) -> bool {
        self.failed.is_empty() && self.retried.is_empty() && self.counted == 0 && !self.unfinished
    }
}

/// A failing test as the runner printed it. Paths and credentials are tidied later.
#[derive(Debug, Clone, Default)]
pub(super) struct RawFailure {
    /// The full name, with its suites and parameters, and without its file.
    pub name: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// What tells equal names apart where `file` cannot: a Go package, a test binary.
    pub scope: Option<String>,
    /// The name of the test that starts this one, where the runner can select only that.
    pub enclosing_test: Option<String>,
    /// The Go tests around this one that printed something themselves, which may be an error.
    pub parents_with_output: Vec<String>,
    /// The absolute path of the folder that the runner ran in, where the log announces it.
    pub folder: Option<String>,
    /// The error's own lines: its type, message and causes. No source code, frames or captured
    /// output, since symptoms are looked for here and the fingerprint is made of it.
    pub message: ErrorText,
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// The lines that describe the failure best. The excerpt is cut from them.
    pub span: Range<usize>,
    /// A whole file failed to load, and stands for its tests under its own name.
    pub failed_to_load: bool,
}

/// All the markers in one automaton, and the runner that each belongs to.
static MARKERS: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
    let owned = RUNNERS
        .iter()
        .enumerate()
        .flat_map(|(index, runner)| runner.markers.iter().map(move |marker| (*marker, index)));
    let (markers, owners): (Vec<&str>, Vec<usize>) = owned.unzip();
    (
        AhoCorasick::new(markers).expect("a few hundred short literals always build"),
        owners,
    )
});

/// The command that runs one test again, as a list of arguments. `None` where the runner has no
/// way to pick the test, or the log does not say enough.
pub(crate) fn reproduce(test: TestToRun) -> Option<Vec<String>> {
    test.command_at(None)
}

impl TestToRun<'_> {
    /// As [`reproduce`]. The failure's line tells apart the rows of a Cucumber outline.
    pub fn command_at(self, line: Option<u32>) -> Option<Vec<String>> {
        let runner = RUNNERS.iter().find(|runner| runner.name == self.runner)?;
        (runner.reproduce)(&CheckedTest::of(self)?.at(line))
    }
}

/// What each runner that wrote into `lines` has to report. For a run that passed, that is its
/// total alone.
pub(super) fn parse(lines: &[&str]) -> Vec<(&'static str, RunnerOutput)> {
    let outputs: Vec<_> = runners_in(lines)
        .map(|runner| (runner, (runner.parse)(lines)))
        .filter(|(runner, output)| {
            let passed_without_a_total =
                runner.name == go_test::RUNNER.name && go_test::shows_a_pass(lines);
            !output.is_empty() || output.ran.is_some() || passed_without_a_total
        })
        .collect();
    let is_wrapped: Vec<bool> = outputs
        .iter()
        .map(|(runner, output)| is_wrapped(runner, output, &outputs))
        .collect();
    outputs
        .into_iter()
        .zip(is_wrapped)
        .filter(|(_, is_wrapped)| !is_wrapped)
        .map(|((runner, output), _)| (runner.name, output))
        .collect()
}

/// The runners that have a marker in `lines`.
fn runners_in(lines: &[&str]) -> impl Iterator<Item = &'static Runner> {
    let (finder, owners) = &*MARKERS;
    let mut present = [false; RUNNERS.len()];
    for found in lines
        .iter()
        .flat_map(|line| finder.find_overlapping_iter(*line))
    {
        present[owners[found.pattern().as_usize()]] = true;
    }
    RUNNERS
        .iter()
        .zip(present)
        .filter_map(|(runner, is_present)| is_present.then_some(runner))
}

/// Whether another runner reports this output as its own. One that passed cannot stand for a
/// failure.
fn is_wrapped(runner: &Runner, output: &RunnerOutput, all: &[(&Runner, RunnerOutput)]) -> bool {
    all.iter().any(|(outer, outer_output)| {
        outer.wraps.contains(&runner.name) && (!outer_output.is_empty() || output.is_empty())
    })
}

#[cfg(test)]
pub(super) fn names() -> Vec<&'static str> {
    RUNNERS.iter().map(|runner| runner.name).collect()
}
