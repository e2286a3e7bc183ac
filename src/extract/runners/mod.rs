//! One parser for each test runner. To add a runner, write its file and add it to [`RUNNERS`].

mod bazel;
mod cargo_test;
mod ctest;
pub(super) mod cypress;
mod dotnet;
mod ginkgo;
pub(super) mod go_test;
mod googletest;
mod gotestsum;
mod gradle;
pub(super) mod java;
pub(super) mod javascript;
pub(super) mod javascript_report;
pub(super) mod jest;
mod minitest;
pub(super) mod mocha;
pub(super) mod nextest;
mod node_test;
pub(super) mod phpunit;
pub(super) mod playwright;
pub(super) mod pytest;
pub(super) mod python;
mod repeats;
pub(super) mod rspec;
mod ruby;
pub(super) mod rust;
mod surefire;
mod targets;
mod unittest;
pub(super) mod vitest;

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::frames::Frame;

const RUNNERS: &[Runner] = &[
    bazel::RUNNER,
    cargo_test::RUNNER,
    ctest::RUNNER,
    cypress::RUNNER,
    dotnet::RUNNER,
    ginkgo::RUNNER,
    go_test::RUNNER,
    googletest::RUNNER,
    gotestsum::RUNNER,
    gradle::RUNNER,
    jest::RUNNER,
    minitest::RUNNER,
    mocha::RUNNER,
    nextest::RUNNER,
    node_test::RUNNER,
    phpunit::RUNNER,
    playwright::RUNNER,
    pytest::RUNNER,
    rspec::RUNNER,
    surefire::RUNNER,
    unittest::RUNNER,
    vitest::RUNNER,
];

pub(super) struct Runner {
    pub name: &'static str,
    /// Literals whose absence from a step proves that this runner has nothing to report in it.
    pub markers: &'static [&'static str],
    /// Runners whose output this one prints inside its own. They are not asked where this one found something.
    pub wraps: &'static [&'static str],
    /// Reads a step's clean lines, which may hold several runs, other tools' output and nothing of this runner at all.
    pub parse: fn(&[&str]) -> RunnerOutput,
}

#[derive(Debug, Default)]
pub(super) struct RunnerOutput {
    /// Tests that failed in the end, each once, leaves only.
    pub failed: Vec<RawFailure>,
    /// Tests that failed and then passed on a retry.
    pub retried: Vec<RawFailure>,
    /// The failures that the runner's own totals count, less parents and repeats that `failed` rightly leaves out.
    pub counted: usize,
    /// The tests that its totals say passed or failed, skipped ones aside. `None` where it prints no such total, or
    /// is known to have left tests out, since two runs that stop early can reach one total with different tests.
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
    /// The error's own lines: its type, message and causes. No source code, frames or captured output, since
    /// symptoms are looked for here and the fingerprint is made of it.
    pub message: String,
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

/// What each runner that wrote into `lines` has to report. For a run that passed, that is its total alone.
pub(super) fn parse(lines: &[&str]) -> Vec<(&'static str, RunnerOutput)> {
    let (finder, owners) = &*MARKERS;
    let mut present = [false; RUNNERS.len()];
    for found in lines
        .iter()
        .flat_map(|line| finder.find_overlapping_iter(*line))
    {
        present[owners[found.pattern().as_usize()]] = true;
    }
    let candidates = RUNNERS
        .iter()
        .zip(present)
        .filter_map(|(runner, is_present)| is_present.then_some(runner));
    let outputs = candidates.map(|runner| (runner, (runner.parse)(lines)));
    let outputs: Vec<_> = outputs
        .filter(|(_, output)| !output.is_empty() || output.ran.is_some())
        .collect();
    let wrappers: Vec<_> = outputs
        .iter()
        .map(|(runner, output)| (runner.wraps, output.is_empty()))
        .collect();
    let is_wrapped = |runner: &Runner, output: &RunnerOutput| {
        wrappers.iter().any(|(wraps, has_passed)| {
            wraps.contains(&runner.name) && (!has_passed || output.is_empty())
        })
    };
    outputs
        .into_iter()
        .filter(|(runner, output)| !is_wrapped(runner, output))
        .map(|(runner, output)| (runner.name, output))
        .collect()
}
