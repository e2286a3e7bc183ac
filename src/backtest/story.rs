//! What happened to a failure afterwards. Pure, and it never sees a verdict.

use std::collections::BTreeSet;

use crate::extract::Fingerprint;
use crate::report::backtest::CaseOutcome;
use crate::snapshot::{Archive, Job, Moment, Outcome, Run, Sha};
use crate::text::is_same_file;

/// A failure that comes this many tries running is real.
const TRIES_RUNNING: usize = 3;
/// So far ahead the push that ended a failure is looked for.
const TRIES_AHEAD: usize = 6;
const MAX_PATHS: usize = 8;

pub(super) enum Story<'a> {
    /// With the try that passed.
    PassedLater(&'a Job),
    /// Nothing that came later can make it real, for this reason.
    CannotBeReal(&'static str),
    Lasted(Box<Tries<'a>>),
}

/// A job's tries on a pull request, around the one that is the case.
pub(super) struct Tries<'a> {
    /// Nearest first, and no further than the first that did not fail.
    before: Vec<Try<'a>>,
    ours: Try<'a>,
    after: Vec<Try<'a>>,
}

#[derive(Clone)]
struct Try<'a> {
    head: &'a Sha,
    /// `None` where it did not fail.
    failed: Option<Job>,
}

/// The push after which a failure was gone.
pub(super) struct Ending<'a> {
    /// The last head that failed, and the next that had a result.
    pub heads: [&'a Sha; 2],
    /// The repository's files that the failure may name.
    pub paths: Vec<String>,
}

impl<'a> Story<'a> {
    pub fn of(archive: &'a Archive, moment: &Moment<'a>, job: &'a Job) -> Self {
        let ours = moment.run;
        if !ours.is_one_job(&job.name) {
            return Self::CannotBeReal("another job of the run has its name");
        }
        let mut tries = ours.tries_of(&job.name);
        if let Some(pass) = tries.find(|its| its.has_passed() && its.attempt > job.attempt) {
            return Self::PassedLater(pass);
        }
        let runs = archive.runs_of(moment.pull);
        let runs = runs
            .filter(|run| run.pipeline_id() == ours.pipeline_id() && run.event() == ours.event());
        let tries: Vec<Try> = runs.flat_map(|run| tries_in(run, job)).collect();
        if tries
            .iter()
            .any(|its| *its.head == ours.head_sha && its.failed.is_none())
        {
            return Self::CannotBeReal("passed on that commit, but not in a later attempt");
        }
        let position = tries
            .iter()
            .position(|its| its.failed.as_ref().is_some_and(|it| it.is(job)));
        let Some((before, [ours, after @ ..])) = position.map(|at| tries.split_at(at)) else {
            return Self::CannotBeReal("was never tried again");
        };
        Self::Lasted(Box::new(Tries {
            before: nearest(before.iter().rev().take(TRIES_RUNNING - 1)),
            ours: ours.clone(),
            after: nearest(after.iter().take(TRIES_AHEAD)),
        }))
    }
}

/// The results of `job` and its namesakes. A green run's jobs are not listed.
fn tries_in<'a>(run: &'a Run, job: &Job) -> Vec<Try<'a>> {
    let head = &run.head_sha;
    if !run.listed.everything && run.outcome == Outcome::Passed {
        return vec![Try { head, failed: None }];
    }
    let tries = run.tries_of(&job.name);
    let results = tries
        .filter(|its| its.has_failed() || its.has_passed() || its.is(job) || ended_alike(job, its));
    let as_a_try = |its: &Job| Try {
        head,
        failed: (!its.has_passed()).then(|| its.clone()),
    };
    results.map(as_a_try).collect()
}

/// For tries without an error to compare. A case that was cancelled has met its time limit, and so
/// has a try that was cancelled as late.
fn ended_alike(case: &Job, other: &Job) -> bool {
    let durations = case.duration().zip(other.duration());
    match (case.outcome, other.outcome) {
        (Outcome::Cancelled, Outcome::Cancelled) => {
            durations.is_some_and(|(ours, its)| its * 20 >= ours * 19)
        }
        (ours, its) => ours == its && case.findings().is_some() && other.findings().is_some(),
    }
}

fn nearest<'a: 'b, 'b>(tries: impl Iterator<Item = &'b Try<'a>>) -> Vec<Try<'a>> {
    let mut nearest: Vec<Try> = tries.cloned().collect();
    if let Some(pass) = nearest.iter().position(|its| its.failed.is_none()) {
        nearest.truncate(pass + 1);
    }
    nearest
}

impl<'a> Tries<'a> {
    /// The jobs whose logs must be read before anything else is asked.
    pub fn failed_jobs(&mut self) -> Vec<&mut Job> {
        let all = self
            .before
            .iter_mut()
            .chain([&mut self.ours])
            .chain(&mut self.after);
        all.filter_map(|its| its.failed.as_mut()).collect()
    }

    /// Whether one of its failures came three tries running.
    fn kept_failing(&self) -> bool {
        let failures = self.ours.fingerprints();
        if failures.is_empty() {
            return self.came_running(|its| its.fails_in_silence_like(&self.ours));
        }
        let mut failures = failures.into_iter();
        failures.any(|failure| self.came_running(|its| its.fingerprints().contains(failure)))
    }

    fn came_running(&self, is_alike: impl Fn(&Try) -> bool) -> bool {
        let running = |tries: &[Try]| tries.iter().take_while(|its| is_alike(its)).count();
        running(&self.before) + 1 + running(&self.after) >= TRIES_RUNNING
    }

    /// `None` where it cannot settle anything. `changed` are files of the pull request, by which a
    /// log's partial paths are made whole.
    pub fn ending(&self, changed: &[&String]) -> Option<Ending<'a>> {
        if self.kept_failing() {
            return None;
        }
        let (ours, mut last_red) = (self.ours.fingerprints(), self.ours.head);
        for later in &self.after {
            if later.head != last_red && later.is_rid_of(&ours) {
                let paths = self.named_paths(changed);
                return Some(Ending {
                    heads: [last_red, later.head],
                    paths,
                });
            }
            if !later.fingerprints().is_disjoint(&ours) {
                last_red = later.head;
            }
        }
        None
    }

    fn named_paths(&self, changed: &[&String]) -> Vec<String> {
        let mut named: Vec<&String> = Vec::new();
        if let Some(findings) = self.ours.failed.as_ref().and_then(Job::findings) {
            named.extend(
                findings
                    .tests
                    .iter()
                    .flat_map(|its| its.file.iter().chain(&its.trace_files)),
            );
            named.extend(
                findings
                    .problems
                    .iter()
                    .flat_map(|its| its.file.iter().chain(&its.trace_files)),
            );
        }
        let of_the_pull = changed.iter().copied();
        let of_the_pull =
            of_the_pull.filter(|path| named.iter().any(|name| is_same_file(path, name)));
        // A merge of the base can bring the fix, in a file that is none of the pull request's.
        let as_named = named
            .iter()
            .copied()
            .filter(|name| !name.starts_with(['/', '.']));
        let mut seen = BTreeSet::new();
        let paths = of_the_pull
            .chain(as_named)
            .filter(|path| seen.insert(*path));
        paths.take(MAX_PATHS).cloned().collect()
    }

    /// `fixed_file` is one of the [`Ending`]'s paths that its push changed.
    pub fn outcome(&self, fixed_file: Option<&str>) -> (CaseOutcome, String) {
        if self.kept_failing() {
            let why = format!("failed in the same way {TRIES_RUNNING} tries running");
            return (CaseOutcome::Real, why);
        }
        if let Some(file) = fixed_file {
            return (
                CaseOutcome::Real,
                format!("ended with a push that changed {file}"),
            );
        }
        let why = match self.after.last() {
            None => "was never tried again",
            Some(Try { failed: None, .. }) => {
                "passed after a push that changed no file that it names"
            }
            Some(_) => "failed again, but not in the same way three tries running",
        };
        (CaseOutcome::Unsettled, why.to_owned())
    }
}

impl Try<'_> {
    fn fingerprints(&self) -> BTreeSet<&Fingerprint> {
        self.failed.iter().flat_map(Job::fingerprints).collect()
    }

    fn fails_in_silence_like(&self, case: &Try) -> bool {
        let both = case.failed.as_ref().zip(self.failed.as_ref());
        self.fingerprints().is_empty()
            && both.is_some_and(|(ours, theirs)| ended_alike(ours, theirs))
    }

    /// A try that stopped at a download or the compiler does not show that a test is mended.
    fn is_rid_of(&self, failures: &BTreeSet<&Fingerprint>) -> bool {
        let Some(job) = &self.failed else { return true };
        let ran_its_tests = job.findings().is_some_and(|its| !its.tests.is_empty());
        ran_its_tests && self.fingerprints().is_disjoint(failures)
    }
}
