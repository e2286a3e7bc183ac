//! What failed has also passed, on the very same code.
//!
//! A green job is not enough. It may have run no tests, or on another base, or be a namesake of the
//! failing job, or a maintainer's override.

use crate::extract::{Findings, RedTry, TestFailure};
use crate::snapshot::{Job, Log, Outcome, Run, Sha, Source, TestedBase};
use crate::verdict::evidence::{FailedJob, Sighting};
use crate::verdict::failure::Failure;

pub(in crate::verdict) struct Pass<'a> {
    job: &'a Job,
    words: &'static str,
}

impl<'a> Pass<'a> {
    /// A pass of the subject's failure, on the subject's head.
    pub fn here(failed_job: &FailedJob<'a>, failure: &Failure) -> Option<Self> {
        let FailedJob { run, job, .. } = failed_job;
        let mut tries = run.other_tries_of(job);
        tries.retain(|other| tested_the_same_merge(job, other) && other.shows_the_jobs_of(job));
        if let Some(job) = tries.iter().rfind(|other| is_a_pass(run, job, other)) {
            let words = "the job passed in another try on this commit";
            return Some(Self { job, words });
        }
        // From here on only a test will do. A title or label check reads the event, and rightly gives
        // another result in another run.
        let (test, ours) = (failure.test()?, job.findings()?);
        if let Some(job) = tries.iter().find(|red| passed_in_red_try(test, ours, red)) {
            let words = "the test passed in another attempt of this run";
            return Some(Self { job, words });
        }
        // A commit runs again by a schedule or by hand, in another world or with other inputs.
        failed_job.snapshot.subject.pull()?;
        let mut other_runs = failed_job.other_runs.iter();
        let job = other_runs.find_map(|other| pass_in_another_run(failed_job, test, other))?;
        let words = "the test passed in another run of the same head and base";
        Some(Self { job, words })
    }

    /// A green try of which GitHub has no log. One that skipped the tests would have been quicker.
    pub fn without_a_log(FailedJob { run, job, .. }: &FailedJob<'a>) -> Option<Self> {
        let ours = job.duration()?;
        let mut tries = run.other_tries_of(job).into_iter();
        let job = tries.rfind(|other| {
            let took_as_long = other.duration().is_some_and(|its| its * 10 >= ours * 9);
            other.has_passed() && other.log == Log::Missing && took_as_long
        })?;
        let words = "the job was green in another try, which took as long";
        Some(Self { job, words })
    }

    /// The later try in which a failure of another run did not come back. Its log is not read: a
    /// rerun has the same event, and this alone clears nothing.
    pub fn after(sighting: Sighting<'a>) -> Option<Self> {
        let Sighting { run, job, .. } = sighting;
        if sighting.passed_on_retry {
            let words = "passed on a retry";
            return Some(Self { job, words });
        }
        let pass = run.green_try_of(job)?;
        // A pass that came first says only that something broke in between.
        (pass.started_at > job.started_at && tested_the_same_merge(job, pass)).then_some(Self {
            job: pass,
            words: "passed on a rerun",
        })
    }

    pub fn job(&self) -> &'a Job {
        self.job
    }

    pub fn words(&self) -> &'static str {
        self.words
    }
}

/// Whether `other`, a try of the same job in `run`, passed all that `failed` ran.
fn is_a_pass(run: &Run, failed: &Job, other: &Job) -> bool {
    if !other.has_passed() {
        return false;
    }
    match (&run.source, failed.findings()) {
        (Source::Statuses, _) => is_another_build(failed, other),
        // A test that fails and then errs in its teardown is counted twice.
        (Source::Pipeline(_), Some(ours)) if ours.may_have_failed_in_tests() => {
            ran_as_many(other, ours, ours.tests.len())
        }
        (Source::Pipeline(_) | Source::App(_), _) => true,
        (Source::UnreadPipeline, _) => false,
    }
}

/// Whether the green try ran as many tests as ours did, give or take `leeway`.
fn ran_as_many(green: &Job, ours: &Findings, leeway: usize) -> bool {
    let Some(theirs) = green.findings() else {
        return false;
    };
    let go_tests = ours.tests.iter().filter(|test| test.runner == "go-test");
    let mut packages = go_tests.map(|test| test.scope.as_ref());
    let ran_every_runner = ours.runners.is_subset(&theirs.runners)
        && packages.all(|package| package.is_some_and(|its| theirs.passed_packages.contains(its)));
    match (theirs.tests_run, ours.tests_run) {
        (Some(theirs), Some(ours)) => theirs > 0 && theirs.saturating_add(leeway) >= ours,
        // Ours stopped before its total.
        (Some(theirs), None) => theirs > 0 && ran_every_runner,
        (None, Some(_)) => false,
        // The runner prints no total, as `go test` does not.
        (None, None) => ran_every_runner,
    }
}

/// One build posts again as its results come in, and Prow reports an override and a skip as success.
fn is_another_build(failed: &Job, green: &Job) -> bool {
    let has_another_address =
        failed.url.is_some() && green.url.is_some() && failed.url != green.url;
    has_another_address
        && !green.says_it_did_not_run()
        && failed.base_in_status() == green.base_in_status()
}

/// A rerun checks out the same merge, unless the workflow asks for the newest.
fn tested_the_same_merge(first: &Job, second: &Job) -> bool {
    if first.was_merged_apart_from(second) {
        let is_known = |job: &Job| {
            let may_be_unmerged = job
                .outside
                .as_ref()
                .is_some_and(|its| its.may_skip_the_merge);
            job.base_outside().is_some() || (may_be_unmerged && job.findings().is_some())
        };
        return is_known(first)
            && is_known(second)
            && first.base_outside() == second.base_outside();
    }
    match [first, second].map(|job| job.findings()?.tested_merge.as_ref()) {
        [Some(first), Some(second)] => first == second,
        _ => true,
    }
}

fn pass_in_another_run<'a>(
    failed_job: &FailedJob,
    test: &TestFailure,
    other: &'a Run,
) -> Option<&'a Job> {
    let (name, ours) = (&failed_job.job.name, failed_job.job.findings()?);
    let is_one_job = other.is_one_job(name) && failed_job.run.is_one_job(name);
    if !is_one_job || !tested_the_same_code(failed_job, other) {
        return None;
    }
    // That run had another event, such as a draft's, and may have left tests out for it.
    other.tries_of(name).find(|job| {
        (job.has_passed() && ran_as_many(job, ours, 0)) || passed_in_red_try(test, ours, job)
    })
}

fn passed_in_red_try(test: &TestFailure, ours: &Findings, red: &Job) -> bool {
    let (Outcome::Failed, Some(findings)) = (red.outcome, red.findings()) else {
        return false;
    };
    if findings.tests.iter().any(|other| other.name == test.name) {
        return false;
    }
    let red_try = RedTry {
        failed_only_in_tests: super::WholeJob::prove(red).is_ok()
            && findings.problems.is_empty()
            && !findings.tests.iter().any(TestFailure::stands_for_a_file),
        tests_run: findings.tests_run,
        failing_runners: findings.tests.iter().map(|other| other.runner.as_str()),
    };
    red_try.passed_test_of(&test.runner, ours.tests_run)
}

/// A new run on the same head may have merged it into a newer base. Its pass then proves nothing.
fn tested_the_same_code(failed_job: &FailedJob, other: &Run) -> bool {
    if other.head_sha != failed_job.run.head_sha || other.event() != failed_job.run.event() {
        return false;
    }
    let ours = sure_base_of(failed_job, failed_job.run);
    ours.is_some() && ours == sure_base_of(failed_job, other)
}

fn sure_base_of(failed_job: &FailedJob, run: &Run) -> Option<Sha> {
    let started = match failed_job.snapshot.tested_base(run) {
        TestedBase::Commit(sha) => return Some(sha),
        TestedBase::NewestBefore(time) => time,
    };
    // A log that was not read might have named another base.
    let mut tries = run.tries_of(&failed_job.job.name);
    if !tries.any(|job| job.findings().is_some()) || !failed_job.base.is_listed {
        return None;
    }
    let base = failed_job.base.branch.as_ref()?;
    Some(base.commits.get(base.newest_before(started)?)?.sha.clone())
}
