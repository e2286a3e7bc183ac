//! One test's way through one job's builds: where it failed, and which of those failures are flips.
//!
//! Only the builds in which it failed are walked through. What it did in any other is worked out
//! when that is asked.

use std::collections::HashMap;
use std::ops::Range;

use jiff::Timestamp;

use super::identity::Test;
use super::passes::Tally;
use super::series::{Series, Try};
use super::unopened::Unopened;
use crate::ledger::record::Failure;
use crate::report::RunResult;
use crate::snapshot::Flip;
use crate::text::is_same_file;

/// The files that differ between two commits, or `None` where they could not all be listed.
pub(super) type Changes = HashMap<(String, String), Option<Vec<String>>>;

pub(super) struct Failed<'a> {
    pub tried: &'a Try,
    /// The try's position in its series.
    pub position: usize,
    pub failure: &'a Failure,
    pub flip: Option<Flip>,
    /// It is part of a bug on the default branch, or came with an edit of the test.
    pub is_explained: bool,
}

/// What the test did in one build.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub time: Timestamp,
    pub run_id: u64,
    pub passes: usize,
    pub failures: usize,
    pub result: RunResult,
}

/// A build in which the test failed.
struct RedBuild {
    build: usize,
    step: Step,
    /// Positions in the walk's failures.
    failures: Range<usize>,
    /// The total of its last failing try, which surely reached the test.
    tests_run: Option<usize>,
}

/// The default branch's nearest build on one side of another, in which the test was seen.
#[derive(Clone, Copy, PartialEq)]
enum Neighbour {
    Build(usize),
    None,
    /// A run that has not been read may be nearer.
    Unknown,
}

pub(super) struct Walk<'a> {
    pub series: &'a Series,
    pub unopened: &'a Unopened,
    test: &'a Test,
    position: usize,
    /// Oldest first.
    red_builds: Vec<RedBuild>,
    pub failures: Vec<Failed<'a>>,
    /// The failures that the default branch ends on, if they are more than chance.
    pub breakage: Option<(Timestamp, &'a Try)>,
    pub unknown_changes: Vec<(String, String)>,
}

impl<'a> Walk<'a> {
    pub fn of(
        (series, unopened): (&'a Series, &'a Unopened),
        (position, test): (usize, &'a Test),
        changes: &Changes,
    ) -> Self {
        let mut walk = Self {
            series,
            unopened,
            test,
            position,
            red_builds: Vec::new(),
            failures: Vec::new(),
            breakage: None,
            unknown_changes: Vec::new(),
        };
        for &build in series.builds_failing.get(&position).into_iter().flatten() {
            walk.take_in(build);
        }
        walk.judge_streaks(changes);
        walk
    }

    /// The attempts of one build. Each pass on the same code makes one failure a flip.
    fn take_in(&mut self, build: usize) {
        let first = self.failures.len();
        for position in self.series.builds[build].tries.clone() {
            let tried = &self.series.tries[position];
            if let Some(failure) = tried.failure_of(self.position) {
                let flip = failure.passed_on_retry.then_some(Flip::SameCode);
                self.failures.push(Failed {
                    tried,
                    position,
                    failure,
                    flip,
                    is_explained: false,
                });
            }
        }
        // There is none if it failed only in an incident.
        let Some(latest) = self.failures[first..].last() else {
            return;
        };
        let tests_run = latest.tried.tests_run();
        let passes = self.passes_in(build, tests_run);
        let failed = &mut self.failures[first..];
        let retries = failed.iter().filter(|failed| failed.flip.is_some()).count();
        let unflipped = failed
            .iter_mut()
            .rev()
            .filter(|failed| failed.flip.is_none());
        unflipped
            .take(passes)
            .for_each(|failed| failed.flip = Some(Flip::SameCode));
        let result = if passes + retries == 0 {
            RunResult::Fail
        } else {
            RunResult::Flip
        };
        let failures = first..self.failures.len();
        let step = Step {
            passes: passes + retries,
            failures: failures.len(),
            result,
            ..self.pass_at(build)
        };
        self.red_builds.push(RedBuild {
            build,
            step,
            failures,
            tests_run,
        });
    }

    fn passes_in(&self, build: usize, tests_run: Option<usize>) -> usize {
        let tries = self.series.tries_of(build).iter();
        tries
            .filter(|tried| tried.has_passed(self.position, self.test, tests_run))
            .count()
    }

    fn pass_at(&self, build: usize) -> Step {
        Step {
            time: self.series.builds[build].time,
            run_id: self
                .series
                .tries_of(build)
                .first()
                .map_or(0, |its| its.execution.run_id),
            passes: 1,
            failures: 0,
            result: RunResult::Pass,
        }
    }

    /// `None` where the test was not seen.
    fn step_at(&self, build: usize) -> Option<Step> {
        let count = self.red_builds.partition_point(|red| red.build <= build);
        let tests_run = match self.red_builds[..count].last() {
            Some(red) if red.build == build => return Some(red.step),
            Some(latest) => latest.tests_run,
            None => self.failures.first()?.tried.tests_run(),
        };
        let passes = self.passes_in(build, tests_run);
        (passes > 0).then(|| Step {
            passes,
            ..self.pass_at(build)
        })
    }

    /// The builds from `time` on that count. Before its first failure, a green job may not have had
    /// the test at all.
    fn builds_from(&self, time: Timestamp) -> Range<usize> {
        let end = self.series.builds.len();
        let first_failure = self.red_builds.first().map_or(end, |red| red.build);
        first_failure.max(self.series.first_build_from(time))..end
    }

    /// Oldest first.
    pub fn steps_in(&self, times: Range<Timestamp>) -> impl DoubleEndedIterator<Item = Step> {
        let builds = self.builds_from(times.start).start..self.series.first_build_from(times.end);
        builds.filter_map(|build| self.step_at(build))
    }

    pub fn red_steps(&self) -> impl Iterator<Item = &Step> {
        self.red_builds.iter().map(|red| &red.step)
    }

    /// The sum of its steps from `time` on.
    pub fn tally_from(&self, time: Timestamp) -> Tally {
        let (counted, runner) = (self.builds_from(time), &self.test.runner);
        let skipping = self
            .series
            .builds_skipping
            .get(&self.test.hash)
            .map_or(&[][..], Vec::as_slice);
        let mut tally = Tally::default();
        for (at, red) in self.red_builds.iter().enumerate() {
            if counted.contains(&red.build) {
                tally = tally + Tally::of_a_build(red.step.passes + red.step.failures);
            }
            let end = self
                .red_builds
                .get(at + 1)
                .map_or(counted.end, |next| next.build);
            let between = (red.build + 1).max(counted.start).min(end)..end;
            tally = tally + self.series.passes.tally(&between, runner, red.tests_run);
            let skipped =
                skipping[skipping.partition_point(|build| *build < between.start)..].iter();
            for &build in skipped.take_while(|build| **build < end) {
                tally = tally + Tally::of_a_build(self.passes_in(build, red.tests_run))
                    - self
                        .series
                        .passes
                        .tally(&(build..build + 1), runner, red.tests_run);
            }
        }
        tally
    }

    /// Each unbroken run of failing commits is a lone failure, which may be a flip, or a bug.
    fn judge_streaks(&mut self, changes: &Changes) {
        let mut failing = Vec::new();
        for (at, red) in self.red_builds.iter().enumerate() {
            if self.series.builds[red.build].is_on_default && red.step.result == RunResult::Fail {
                failing.push((at, red.build, self.neighbours_of(red.build)));
            }
        }
        for streak in
            failing.chunk_by(|(_, _, [_, after]), (_, next, _)| *after == Neighbour::Build(*next))
        {
            let (Some(&(first, build, [before, _])), Some(&(_, _, [_, after]))) =
                (streak.first(), streak.last())
            else {
                continue;
            };
            let failures = streak
                .iter()
                .flat_map(|(at, ..)| self.red_builds[*at].failures.clone());
            match (Vec::from_iter(failures).as_slice(), before, after) {
                (&[lone], Neighbour::Build(before), Neighbour::Build(after))
                    if self.is_a_flip_between(lone, [before, build, after], changes) =>
                {
                    self.failures[lone].flip = Some(Flip::BetweenPasses);
                    self.red_builds[first].step.result = RunResult::Flip;
                }
                (all @ &[_, .., last], _, after) => {
                    all.iter()
                        .for_each(|&at| self.failures[at].is_explained = true);
                    let since = self.series.builds[build].time;
                    self.breakage =
                        (after == Neighbour::None).then(|| (since, self.failures[last].tried));
                }
                _ => {}
            }
        }
    }

    /// Before and after a build of the default branch.
    fn neighbours_of(&self, build: usize) -> [Neighbour; 2] {
        let all = &self.series.builds_on_default;
        let (earlier, later) = all.split_at(all.partition_point(|its| *its < build));
        let is_seen = |its: &usize| *its != build && self.step_at(*its).is_some();
        let before = earlier.iter().copied().rfind(is_seen);
        let after = later.iter().copied().find(is_seen);
        let time = |its: usize| self.series.builds[its].time;
        let sides = [
            (before, before.map_or(Timestamp::MIN, time), time(build)),
            (after, time(build), after.map_or(Timestamp::MAX, time)),
        ];
        sides.map(|(nearest, from, to)| match nearest {
            _ if self.unopened.hides_a_commit(from, to) => Neighbour::Unknown,
            Some(its) => Neighbour::Build(its),
            None => Neighbour::None,
        })
    }

    /// Between two passes it is a flip, unless the commit that brought it or the one that ended it
    /// changed its files.
    fn is_a_flip_between(&mut self, at: usize, builds: [usize; 3], changes: &Changes) -> bool {
        let [before, failing, after] =
            builds.map(|build| &self.series.tries_of(build)[0].execution.sha);
        let failed = &mut self.failures[at];
        let files: Vec<&String> = self
            .test
            .file
            .iter()
            .chain(&failed.failure.trace_files)
            .collect();
        let mut all_known = !files.is_empty();
        for pair in [
            (before.clone(), failing.clone()),
            (failing.clone(), after.clone()),
        ] {
            match changes.get(&pair) {
                Some(Some(changed)) => {
                    let is_named =
                        |path: &String| files.iter().any(|file| is_same_file(path, file));
                    failed.is_explained |= changed.iter().any(is_named);
                }
                Some(None) => all_known = false,
                None => {
                    all_known = false;
                    self.unknown_changes
                        .extend((failed.tried.execution.run_id != 0).then_some(pair));
                }
            }
        }
        all_known && !failed.is_explained
    }
}
