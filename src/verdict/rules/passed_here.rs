//! The same code passed: the only proof of a flake that needs no other change.

use crate::report::{Action, Cause, Classification, Confidence, SignalKind, Strength};
use crate::snapshot::{Job, Log, Outcome, Run, TestedBase};
use crate::verdict::case::{Case, Trial};
use crate::verdict::ending::Ending;
use crate::verdict::ruling::Ruling;

pub(super) fn rule(trial: &Trial) -> Option<Ruling> {
    let case = trial.case;
    // No pass clears a build error, such as a new advisory's, and a log that was not read may hold one.
    let is_unread = matches!(case.job.log, Log::NotFetched | Log::Unreadable(_));
    if is_unread && case.run.workflow().is_some() && Ending::of(case.job).is_its_own() {
        return None;
    }
    let (proof, detail) = if let Some(pass) = case.run.pass_of(case.job) {
        (pass, "the job passed in another try on this commit")
    } else if let Some(pass) = test_pass_in(trial, case.run) {
        (pass, "the test passed in another attempt of this run")
    } else {
        let pass = case
            .other_runs()
            .filter(|run| tested_the_same_code(case, run))
            .find_map(|run| test_pass_in(trial, run))?;
        (
            pass,
            "the test passed in another run of the same head and base",
        )
    };
    let cause = if trial.failure.is_infrastructure() {
        Cause::Infrastructure
    } else {
        Cause::FlakyTest
    };
    let ruling = Ruling::new(
        Classification::Flaky,
        Confidence::High,
        cause,
        Action::Rerun,
        "It has passed on this same commit.",
    );
    Some(ruling.with(SignalKind::RerunDetected, Strength::High, detail, [proof]))
}

/// A try of this very job in `run` in which the test passed. Only a test will do: a title or label check reads the
/// event, and rightly gives another result in another run.
fn test_pass_in<'a>(trial: &Trial, run: &'a Run) -> Option<&'a Job> {
    let (case, test) = (trial.case, trial.failure.test()?);
    if !run.is_one_job(&case.job.name) || !case.run.is_one_job(&case.job.name) {
        return None;
    }
    let ours = case.job.findings()?;
    run.tries_of(&case.job.name).find(|other| {
        // A runner that stops at its first failure may not have reached the test. Equal totals show that it did.
        let ran_and_passed_it = other.findings().is_some_and(|theirs| {
            theirs
                .tests_run
                .is_some_and(|total| Some(total) == ours.tests_run)
                && theirs
                    .tests
                    .iter()
                    .all(|failed| failed.runner == test.runner)
                && theirs.unaccounted.is_none()
                && theirs.problems.is_empty()
                && theirs
                    .tests
                    .iter()
                    .all(|failed| failed.name != test.name && !failed.stands_for_a_file())
        });
        other.outcome == Outcome::Passed || (other.outcome == Outcome::Failed && ran_and_passed_it)
    })
}

/// A new run on the same head may have merged it into a newer base, and then its pass proves nothing.
fn tested_the_same_code(case: &Case, other: &Run) -> bool {
    if other.head_sha != case.run.head_sha
        || other.event() != case.run.event()
        || !other.origin.is_judged()
    {
        return false;
    }
    let base_of = |run: &Run| match case.snapshot.tested_base(run) {
        TestedBase::Commit(sha) => Some(sha.to_owned()),
        TestedBase::NewestBefore(time) => {
            // A log that could not be read might have named another base.
            run.tries_of(&case.job.name).find_map(Job::findings)?;
            let history = case.base.history.as_ref().filter(|_| case.base.is_listed)?;
            Some(
                history
                    .commits
                    .get(history.newest_before(time)?)?
                    .sha
                    .to_owned(),
            )
        }
    };
    base_of(case.run).is_some_and(|ours| Some(ours) == base_of(other))
}
