//! The same code passed: the only proof of a flake that needs no other change.

use super::{Rule, WhyNot};
use crate::extract::{RedTry, TestFailure};
use crate::report::{Cause, SignalKind, Strength};
use crate::snapshot::{Job, Log, Outcome, Run, Sha, TestedBase};
use crate::verdict::ending::Ending;
use crate::verdict::evidence::{Evidence, FailedJob};
use crate::verdict::ruling::{Ruling, signal};

pub(super) const RULE: Rule = Rule {
    name: "passed_here",
    apply,
};

fn apply(evidence: &Evidence) -> Result<Ruling, WhyNot> {
    let FailedJob { run, job, .. } = evidence.failed_job;
    // No pass clears a build error, such as a new advisory's.
    let is_unread = matches!(job.log, Log::NotFetched | Log::Unreadable(_));
    if is_unread && run.is_of_a_pipeline() && Ending::of(job).is_its_own() {
        return Err("its log was not read, and may hold a build error");
    }
    let (pass, detail) = find_a_pass(evidence).ok_or("it has not passed on this commit")?;
    let mut ruling = Ruling::flaky(RULE.name, "It has passed on this same commit.");
    if evidence.failure.is_infrastructure() {
        ruling.cause = Cause::Infrastructure;
    }
    Ok(ruling.with(signal(
        SignalKind::RerunDetected,
        Strength::High,
        detail,
        [pass],
    )))
}

/// The try that passed, and words for it.
fn find_a_pass<'a>(
    Evidence {
        failed_job,
        failure,
        ..
    }: &Evidence<'a>,
) -> Option<(&'a Job, &'static str)> {
    if let Some(pass) = failed_job.run.pass_of(failed_job.job) {
        return Some((pass, "the job passed in another try on this commit"));
    }
    // From here on only a test will do. A title or label check reads the event, and rightly gives
    // another result in another run.
    let test = failure.test()?;
    if let Some(pass) = pass_of_test(failed_job, test, failed_job.run) {
        return Some((pass, "the test passed in another attempt of this run"));
    }
    let pass = failed_job
        .other_runs
        .iter()
        .filter(|run| tested_the_same_code(failed_job, run))
        .find_map(|run| pass_of_test(failed_job, test, run))?;
    Some((
        pass,
        "the test passed in another run of the same head and base",
    ))
}

/// A try of this very job in `run` in which the test passed.
fn pass_of_test<'a>(failed_job: &FailedJob, test: &TestFailure, run: &'a Run) -> Option<&'a Job> {
    let name = &failed_job.job.name;
    if !run.is_one_job(name) || !failed_job.run.is_one_job(name) {
        return None;
    }
    let tests_run = failed_job.job.findings()?.tests_run;
    run.tries_of(name).find(|other| match other.outcome {
        Outcome::Passed => true,
        Outcome::Failed => passed_in_red_try(test, tests_run, other),
        _ => false,
    })
}

fn passed_in_red_try(test: &TestFailure, tests_run: Option<usize>, red: &Job) -> bool {
    let Some(findings) = red.findings() else {
        return false;
    };
    if findings.tests.iter().any(|other| other.name == test.name) {
        return false;
    }
    let red_try = RedTry {
        failed_only_in_tests: findings.unaccounted.is_none()
            && findings.problems.is_empty()
            && !findings.tests.iter().any(TestFailure::stands_for_a_file),
        tests_run: findings.tests_run,
        failing_runners: findings.tests.iter().map(|other| other.runner.as_str()),
    };
    red_try.passed_test_of(&test.runner, tests_run)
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
