//! One test's way through one job's builds: where it failed, and which of those failures are flips.

use std::collections::HashMap;

use jiff::Timestamp;

use super::series::{Series, Test, Try};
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

/// A build of the default branch in which the test was seen.
struct Commit<'a> {
    sha: &'a str,
    step: usize,
    /// Where its failures start in the walk's.
    first_failure: usize,
}

#[derive(Default)]
pub(super) struct Walk<'a> {
    /// From the first failure on. Before that, a green job may not have had the test at all.
    pub steps: Vec<Step>,
    pub failures: Vec<Failed<'a>>,
    /// The failures that the default branch ends on, if they are more than chance.
    pub breakage: Option<(Timestamp, &'a Try)>,
    pub unknown_changes: Vec<(String, String)>,
    /// The total of a try that surely reached the test: its latest failure so far, and before any,
    /// its first.
    tests_run: Option<usize>,
}

impl<'a> Walk<'a> {
    pub fn of(series: &'a Series, position: usize, test: &Test, changes: &Changes) -> Self {
        let mut walk = Self {
            tests_run: series.first_failure_of(position).and_then(Try::tests_run),
            ..Self::default()
        };
        let mut commits = Vec::new();
        for build in &series.builds {
            let tries = &series.tries[build.tries.clone()];
            let first_failure = walk.failures.len();
            let Some(step) = walk.take_in(tries, build.tries.start, position, test) else {
                continue;
            };
            if build.is_on_default {
                commits.push(Commit {
                    sha: &tries[0].execution.sha,
                    step: walk.steps.len(),
                    first_failure,
                });
            }
            walk.steps.push(step);
        }
        walk.judge_streaks(&commits, test, changes);
        let before_the_first_failure = walk
            .steps
            .iter()
            .take_while(|step| step.failures == 0)
            .count();
        walk.steps.drain(..before_the_first_failure);
        walk
    }

    /// The attempts of one build. Each pass on the same code makes one failure a flip.
    fn take_in(
        &mut self,
        tries: &'a [Try],
        offset: usize,
        position: usize,
        test: &Test,
    ) -> Option<Step> {
        let first = self.failures.len();
        for (at, tried) in tries.iter().enumerate() {
            if let Some(failure) = tried.failure_of(position) {
                let flip = failure.passed_on_retry.then_some(Flip::SameCode);
                self.failures.push(Failed {
                    tried,
                    position: offset + at,
                    failure,
                    flip,
                    is_explained: false,
                });
            }
        }
        if let Some(latest) = self.failures.last() {
            self.tests_run = latest.tried.tests_run();
        }
        let passes = tries
            .iter()
            .filter(|tried| tried.has_passed(position, test, self.tests_run))
            .count();
        let failed = &mut self.failures[first..];
        let retries = failed.iter().filter(|failed| failed.flip.is_some()).count();
        failed
            .iter_mut()
            .rev()
            .filter(|failed| failed.flip.is_none())
            .take(passes)
            .for_each(|failed| failed.flip = Some(Flip::SameCode));
        let result = match (failed.len(), passes + retries) {
            (0, 0) => return None,
            (0, _) => RunResult::Pass,
            (_, 0) => RunResult::Fail,
            _ => RunResult::Flip,
        };
        let execution = &tries.first()?.execution;
        Some(Step {
            time: execution.time,
            run_id: execution.run_id,
            passes: passes + retries,
            failures: failed.len(),
            result,
        })
    }

    /// Each unbroken run of failing commits is a lone failure, which may be a flip, or a bug.
    fn judge_streaks(&mut self, commits: &[Commit], test: &Test, changes: &Changes) {
        let has_failed: Vec<bool> = commits
            .iter()
            .map(|commit| self.steps[commit.step].result == RunResult::Fail)
            .collect();
        let mut start = 0;
        for streak in has_failed.chunk_by(|a, b| a == b) {
            let (before, end) = (commits[..start].last(), start + streak.len());
            let failing = &commits[start..end];
            start = end;
            let ([true, ..], [first, ..]) = (streak, failing) else {
                continue;
            };
            let failures: Vec<usize> = failing
                .iter()
                .flat_map(|commit| (commit.first_failure..).take(self.steps[commit.step].failures))
                .collect();
            match (failures.as_slice(), before, commits.get(end)) {
                (&[lone], Some(before), Some(after)) => {
                    self.judge_lone_failure(lone, [before, first, after], test, changes)
                }
                (&[_, .., last], _, after) => {
                    failures
                        .iter()
                        .for_each(|&at| self.failures[at].is_explained = true);
                    self.breakage = after
                        .is_none()
                        .then(|| (self.steps[first.step].time, self.failures[last].tried));
                }
                _ => {}
            }
        }
    }

    /// Between two passes it is a flip, unless the commit that brought it or the one that ended it
    /// changed its files.
    fn judge_lone_failure(
        &mut self,
        at: usize,
        [before, failing, after]: [&Commit; 3],
        test: &Test,
        changes: &Changes,
    ) {
        let failed = &mut self.failures[at];
        let files: Vec<&String> = test
            .file
            .iter()
            .chain(&failed.failure.trace_files)
            .collect();
        let mut all_known = !files.is_empty();
        for pair in [(before, failing), (failing, after)]
            .map(|(from, to)| (from.sha.to_owned(), to.sha.to_owned()))
        {
            match changes.get(&pair) {
                Some(Some(changed)) => {
                    failed.is_explained |= changed
                        .iter()
                        .any(|path| files.iter().any(|file| is_same_file(path, file)))
                }
                Some(None) => all_known = false,
                None => {
                    all_known = false;
                    self.unknown_changes
                        .extend((failed.tried.execution.run_id != 0).then_some(pair));
                }
            }
        }
        if all_known && !failed.is_explained {
            failed.flip = Some(Flip::BetweenPasses);
            self.steps[failing.step].result = RunResult::Flip;
        }
    }
}
