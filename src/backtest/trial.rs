//! One case: the verdict of its moment, beside what happened next.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::missed::Miss;
use super::story::Story;
use crate::collect::past::Past;
use crate::extract::{Fingerprint, MAX_LOG_MB};
use crate::github::{GitHub, GitHubError};
use crate::report::backtest::{Case, CaseOutcome};
use crate::report::{Action, Cause, CheckVerdict, Gap, Report};
use crate::snapshot::{Job, Log, Moment, Run, Snapshot};
use crate::verdict::{failed_by_itself, judge};

/// A job can fail thousands of tests, and every case is kept until the end.
const MAX_ERRORS: usize = 20;

pub(super) struct Trial {
    pub case: Case,
    pub fingerprints: BTreeSet<Fingerprint>,
    pub errors: Vec<String>,
    /// When a flake's later try passed.
    pub passed_at: Option<Timestamp>,
    /// For a flake that was blocked.
    pub miss: Option<Miss>,
    /// `None` unless `publish rerun` would have rerun its run.
    pub rerun: Option<Rerun>,
}

pub(super) struct Rerun {
    /// How long the job takes.
    pub length: SignedDuration,
    /// Until a person started the next attempt.
    pub waited: SignedDuration,
    /// The jobs of that attempt that had passed already.
    pub needless: SignedDuration,
}

/// The cases of one moment, and what their verdicts did not see.
#[derive(Default)]
pub(super) struct Judged {
    pub trials: Vec<Trial>,
    pub gaps: Vec<Gap>,
}

/// Why a moment cannot be judged as it would have been then.
pub(super) enum LeftOut {
    Expired,
    Unread(String),
    /// No later one can be either.
    MustStop(GitHubError),
}

pub(super) async fn all_at(past: &Past<'_>, moment: &Moment<'_>) -> Result<Judged, LeftOut> {
    let github = past.open().map_err(LeftOut::MustStop)?;
    let judged = judged_at(past, &github, moment).await;
    if github.met_the_reserve() {
        Err(LeftOut::MustStop(GitHubError::Reserved))
    } else if !github.has_patience() {
        Err(LeftOut::MustStop(GitHubError::Silent))
    } else {
        judged
    }
}

async fn judged_at(
    past: &Past<'_>,
    github: &GitHub,
    moment: &Moment<'_>,
) -> Result<Judged, LeftOut> {
    let Some(snapshot) = past.replay(github, moment).await else {
        return Ok(Judged::default());
    };
    check_the_logs(&snapshot)?;
    let report = judge(&snapshot);
    let mut trials = Vec::new();
    for &listed in &moment.jobs {
        let Some((job, entry)) = verdict_on(&snapshot, &report, moment.run, listed) else {
            continue;
        };
        let story = Story::of(&past.archive, moment, listed);
        let passed_at = match story {
            Story::PassedLater(pass) => pass.completed_at,
            _ => None,
        };
        let (outcome, why) = outcome_of(story, past, github, moment, &snapshot).await?;
        let case = Case {
            pr_number: moment.pull.number.0,
            run_id: moment.run.id().map_or(0, |id| id.0),
            job_id: moment.run.id().and(job.id).map_or(0, |id| id.0),
            check_name: job.name.clone(),
            url: job.url.clone().or_else(|| moment.run.url.clone()),
            failed_at: moment.at,
            classification: entry.classification,
            held: entry.is_held(),
            rule: entry.rule.clone(),
            outcome,
            why,
        };
        trials.push(Trial {
            fingerprints: job.fingerprints().cloned().collect(),
            errors: errors_of(job),
            passed_at,
            miss: case
                .is_a_missed_flake()
                .then(|| Miss::of(&snapshot, job, entry)),
            rerun: would_be_rerun(&report, entry).then(|| Rerun::of(moment, job)),
            case,
        });
    }
    let gaps = snapshot.subject.gaps.iter().chain(&snapshot.history.gaps);
    Ok(Judged {
        trials,
        gaps: gaps.cloned().collect(),
    })
}

/// A log that cannot be read today could be read then. Only its size would have stopped it.
fn check_the_logs(snapshot: &Snapshot) -> Result<(), LeftOut> {
    for (run, job) in snapshot.jobs() {
        let Log::Unreadable(why) = &job.log else {
            continue;
        };
        if *why == GitHubError::Expired.to_string() {
            if snapshot.origin_of(run).is_judged() {
                return Err(LeftOut::Expired);
            }
        } else if *why != GitHubError::TooLarge(MAX_LOG_MB).to_string() {
            return Err(LeftOut::Unread(format!("a log could not be read: {why}")));
        }
    }
    Ok(())
}

/// The job as it was read, and its entry. `None` for one that is ignored, or that followed another.
fn verdict_on<'a>(
    snapshot: &'a Snapshot,
    report: &'a Report,
    run: &Run,
    listed: &Job,
) -> Option<(&'a Job, &'a CheckVerdict)> {
    let run = snapshot.run(&run.key)?;
    let job = run.jobs.iter().find(|job| job.is(listed))?;
    let entry = entry_of(report, run, job)?;
    (failed_by_itself(snapshot, run, job) && entry.cause != Cause::AnotherJob)
        .then_some((job, entry))
}

pub(super) fn entry_of<'a>(report: &'a Report, run: &Run, job: &Job) -> Option<&'a CheckVerdict> {
    let workflow = run.workflow_run().map(|its| &its.name);
    let mut entries = report.classifications.iter();
    entries.find(|entry| entry.check_name == job.name && entry.workflow.as_ref() == workflow)
}

async fn outcome_of(
    story: Story<'_>,
    past: &Past<'_>,
    github: &GitHub,
    moment: &Moment<'_>,
    snapshot: &Snapshot,
) -> Result<(CaseOutcome, String), LeftOut> {
    let mut tries = match story {
        Story::PassedLater(pass) => {
            let attempt = pass.attempt.unwrap_or_default();
            return Ok((CaseOutcome::Flake, format!("passed in attempt {attempt}")));
        }
        Story::CannotBeReal(why) => return Ok((CaseOutcome::Unsettled, why.to_owned())),
        Story::Lasted(tries) => tries,
    };
    past.read_logs(github, &mut tries.failed_jobs()).await;
    let changed = moment
        .pull
        .files
        .paths
        .iter()
        .chain(&snapshot.subject.files.paths);
    let mut fixed_file = None;
    if let Some(ending) = tries.ending(&changed.collect::<Vec<_>>()) {
        let found = past
            .first_changed(github, moment.pull, ending.heads, &ending.paths)
            .await;
        fixed_file = match found {
            Ok(file) => file,
            // GitHub has dropped a commit that was force-pushed away.
            Err(GitHubError::NotFound | GitHubError::Broken(_)) => None,
            Err(error) => {
                return Err(LeftOut::Unread(format!(
                    "what a push changed could not be read: {error}"
                )));
            }
        };
    }
    Ok(tries.outcome(fixed_file.as_deref()))
}

fn errors_of(job: &Job) -> Vec<String> {
    let Some(findings) = job.findings() else {
        return Vec::new();
    };
    let of_tests = findings.tests.iter().map(|its| &its.error);
    let errors = of_tests.chain(findings.problems.iter().map(|its| &its.error));
    errors.take(MAX_ERRORS).cloned().collect()
}

/// A run is rerun only if nothing in it blocks, and only on GitHub Actions.
fn would_be_rerun(report: &Report, entry: &CheckVerdict) -> bool {
    let mut of_its_run = report
        .classifications
        .iter()
        .filter(|its| its.run_id == entry.run_id);
    entry.action == Action::Rerun
        && entry.run_id.is_some()
        && of_its_run.all(|its| !its.blocks_merge)
}

impl Rerun {
    fn of(moment: &Moment, job: &Job) -> Self {
        let so_far = moment
            .run
            .jobs
            .iter()
            .filter(|its| its.attempt <= job.attempt);
        let had_passed: BTreeMap<&String, bool> =
            so_far.map(|its| (&its.name, its.has_passed())).collect();
        let next = moment
            .run
            .jobs_of_attempt(job.attempt.map(|number| number + 1));
        let started = next.clone().filter_map(|its| its.started_at).min();
        let needless = next.filter(|its| had_passed.get(&its.name) == Some(&true));
        Self {
            length: job.duration().unwrap_or_default(),
            waited: started
                .map(|at| at.duration_since(moment.at))
                .unwrap_or_default(),
            needless: needless.filter_map(|its| its.duration()).sum(),
        }
    }
}
