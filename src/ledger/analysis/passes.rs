//! Counts the passes in any range of a job's builds without walking through them.

use std::collections::HashMap;
use std::ops::{Add, Range, Sub};

use super::series::Series;

/// The tests that passed in a try, of those that it does not name.
pub(super) enum Passes<'a> {
    All,
    /// Those of this runner that were last seen in a try of this many tests.
    Those(&'a str, usize),
    None,
}

/// A number of observations, and of the builds that hold them.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Tally {
    pub observations: usize,
    pub builds: usize,
}

/// For each build that adds something, its position and the sum up to and with it.
#[derive(Default)]
struct RunningSum(Vec<(usize, Tally)>);

#[derive(Default)]
pub(super) struct PassIndex {
    of_all_tests: RunningSum,
    /// By runner and total.
    of_some_tests: HashMap<(String, usize), RunningSum>,
}

impl PassIndex {
    pub fn of(series: &Series) -> Self {
        let mut index = Self::default();
        for build in 0..series.builds.len() {
            let (mut green, mut red) = (0, HashMap::new());
            for tried in series.tries_of(build) {
                match tried.passes() {
                    Passes::All => green += 1,
                    Passes::Those(runner, total) => {
                        *red.entry((runner.to_owned(), total)).or_default() += 1
                    }
                    Passes::None => {}
                }
            }
            index.of_all_tests.add(build, Tally::of_a_build(green));
            for (kind, observations) in red {
                let builds = usize::from(green == 0);
                index.of_some_tests.entry(kind).or_default().add(
                    build,
                    Tally {
                        observations,
                        builds,
                    },
                );
            }
        }
        index
    }

    /// For a test of `runner` that was last seen among `tests_run`, and that these builds do not name.
    pub fn tally(&self, builds: &Range<usize>, runner: &str, tests_run: Option<usize>) -> Tally {
        let in_red_tries =
            tests_run.and_then(|total| self.of_some_tests.get(&(runner.to_owned(), total)));
        self.of_all_tests.over(builds)
            + in_red_tries.map(|sum| sum.over(builds)).unwrap_or_default()
    }
}

impl RunningSum {
    fn add(&mut self, build: usize, tally: Tally) {
        self.0.push((build, self.before(usize::MAX) + tally));
    }

    fn before(&self, build: usize) -> Tally {
        let count = self.0.partition_point(|(at, _)| *at < build);
        self.0[..count]
            .last()
            .map(|(_, sum)| *sum)
            .unwrap_or_default()
    }

    fn over(&self, builds: &Range<usize>) -> Tally {
        self.before(builds.end) - self.before(builds.start)
    }
}

impl Tally {
    pub fn of_a_build(observations: usize) -> Self {
        Self {
            observations,
            builds: observations.min(1),
        }
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            observations: self.observations + other.observations,
            builds: self.builds + other.builds,
        }
    }
}

impl Sub for Tally {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            observations: self.observations.saturating_sub(other.observations),
            builds: self.builds.saturating_sub(other.builds),
        }
    }
}
