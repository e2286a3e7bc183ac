//! A commit's statuses and check runs, as runs of other systems' pipelines. Pure.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::providers::{Address, Providers};
use crate::snapshot::{
    Branch, Event, HowToRerun, Job, JobId, JobKey, JobsRead, Outcome, Outside, PipelineId,
    PipelineRun, Run, RunId, RunKey, Sha, Source,
};
use crate::text::{digest, regex};

/// One try of a check whose address can be followed.
#[derive(Clone)]
pub(super) struct Posted {
    pub job: Job,
    pub address: Address,
}

/// Whose commit it is.
#[derive(Clone)]
pub(super) struct Place {
    pub commit: Sha,
    pub branch: Option<Branch>,
    pub is_of_a_pull: bool,
    /// For a pull request's commit, the newest commit of the base that it holds.
    pub contained_base: Option<Sha>,
}

impl Posted {
    /// `None` for any other address.
    pub fn of(check: &Job, place: &Place, providers: &Providers) -> Option<Self> {
        let address = providers.recognise(check.url.as_ref()?)?;
        let tested_base = if address.tests_a_merge {
            let said = check.base_in_status();
            let said = said.filter(|sha| regex!("^[0-9a-f]{40}$").is_match(sha));
            said.map(|sha| Sha(sha.to_owned()))
        } else {
            place.contained_base.clone()
        };
        let mut job = check.clone();
        // The same status may stand in a snapshot as a status too.
        job.key = JobKey(format!("{} at {}", check.key, address.provider));
        job.id = Some(own_id(&job.key));
        if job.outcome.is_finished() {
            job.completed_at = job.completed_at.or(job.started_at);
        }
        if job.has_passed() && job.says_it_did_not_run() {
            job.outcome = Outcome::Skipped;
        }
        job.outside = Some(Box::new(Outside {
            provider: address.provider.to_owned(),
            title: address.title.to_owned(),
            commit: place.commit.clone(),
            tested_base,
            merged_by: (address.tests_a_merge && place.is_of_a_pull).then(|| address.build.clone()),
            may_skip_the_merge: address.may_skip_the_merge(),
            retests_on_newest_base: address.retests_on_newest_base && place.is_of_a_pull,
            jobs_with_checks: BTreeSet::new(),
            jobs_read: JobsRead::new(),
            has_more_to_come: false,
            why_unread: None,
            stop: None,
            rerun: HowToRerun::default(),
        }));
        Some(Self { job, address })
    }

    pub fn pipeline(&self) -> PipelineId {
        let name = self.address.pipeline(&self.job.name);
        PipelineId::External(format!("{} {name}", self.address.provider))
    }

    /// Whether both are of one try. A job can post several times, and an override keeps its address.
    fn is_same_try(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.job, &other.job);
        let is_one_posting =
            ours.completed_at == theirs.completed_at && ours.outcome == theirs.outcome;
        ours.name == theirs.name
            && self.address.build == other.address.build
            && self.address.job == other.address.job
            && (self.address.job.is_some() || is_one_posting)
    }
}

/// Starts each finished status at the first of all `postings` with its address. Two that ran at once
/// are then known to be namesakes, and not tries of one job.
pub(in crate::collect) fn add_starts(
    statuses: &mut [Job],
    postings: &[Job],
    providers: &Providers,
) {
    for job in statuses.iter_mut().filter(|job| job.outcome.is_finished()) {
        let address = job.url.as_ref().and_then(|url| providers.recognise(url));
        // A whole build keeps its address through retries.
        if address.is_some_and(|its| its.job.is_some()) {
            let its_own = postings
                .iter()
                .filter(|its| its.url == job.url && its.name == job.name);
            job.completed_at = job.completed_at.or(job.started_at);
            job.started_at = its_own
                .filter_map(|its| its.started_at)
                .chain(job.started_at)
                .min();
        }
    }
}

/// Far above any of GitHub's.
fn own_id(key: &JobKey) -> JobId {
    let digest = digest([key.0.as_str()]);
    let number = u64::from_str_radix(digest.get(..15).unwrap_or_default(), 16);
    JobId(1 << 62 | number.unwrap_or_default())
}

/// Leaves one posting of each try, oldest first: the one that stands, or else a red one. Each check
/// of a whole build is told which jobs have checks of their own.
pub(super) fn one_for_each_try(mut posted: Vec<Posted>) -> Vec<Posted> {
    let stands = |its: &Posted| its.job.attempt.is_some() && its.job.outcome.is_red();
    posted.sort_by_key(|its| (!stands(its), !its.job.outcome.is_red()));
    let mut tries: Vec<Posted> = Vec::new();
    for one in posted {
        if stands(&one) || !tries.iter().any(|known| known.is_same_try(&one)) {
            tries.push(one);
        }
    }
    tries.sort_by_key(|its| its.job.completed_at.or(its.job.started_at));
    let red = tries.iter().filter(|its| its.job.outcome.is_red());
    let job_of = |its: &Posted| its.address.job.clone();
    let ever_red: BTreeSet<String> = red.clone().filter_map(job_of).collect();
    // Of several jobs that post under one name, GitHub shows only the last.
    let standing: BTreeSet<String> = red.filter(|its| stands(its)).filter_map(job_of).collect();
    for one in tries.iter_mut().filter(|its| its.address.job.is_none()) {
        let with_checks = if stands(one) { &standing } else { &ever_red };
        if let Some(outside) = &mut one.job.outside {
            outside.jobs_with_checks = with_checks.clone();
        }
    }
    tries
}

/// A run for each pipeline among `tries`. A job's attempt is the number of its try.
pub(super) fn runs_of(place: &Place, tries: Vec<Posted>) -> Vec<Run> {
    let mut by_pipeline: BTreeMap<PipelineId, Vec<Posted>> = BTreeMap::new();
    for one in tries {
        by_pipeline.entry(one.pipeline()).or_default().push(one);
    }
    let mut runs = Vec::new();
    for (pipeline, tries) in by_pipeline {
        let is_merged = place.is_of_a_pull && tries.iter().any(|its| its.address.tests_a_merge);
        let mut run = empty_run(place, pipeline, is_merged);
        let mut counts: BTreeMap<String, u32> = BTreeMap::new();
        for Posted { mut job, .. } in tries {
            let count = counts.entry(job.name.clone()).or_default();
            *count += 1;
            job.attempt = Some(*count);
            run.jobs.push(job);
        }
        if let Source::Pipeline(its) = &mut run.source {
            its.attempt = counts.into_values().max().unwrap_or(1);
        }
        let starts = run.jobs.iter().filter_map(|job| job.started_at);
        run.created_at = starts.min().unwrap_or(run.created_at);
        let ends = run.jobs.iter().filter_map(|job| job.completed_at);
        run.updated_at = ends.max().unwrap_or(run.created_at);
        run.outcome = outcome_of(&run.jobs);
        runs.push(run);
    }
    runs
}

pub(super) fn empty_run(place: &Place, pipeline: PipelineId, is_merged: bool) -> Run {
    let name = match &pipeline {
        PipelineId::External(name) => name.clone(),
        PipelineId::Actions(workflow) => workflow.to_string(),
    };
    let key = RunKey(format!("{name} on {}", place.commit));
    let event = if is_merged { "pull_request" } else { "push" };
    let source = Source::Pipeline(PipelineRun {
        pipeline,
        name,
        id: RunId(0),
        event: Event(event.to_owned()),
        attempt: 1,
    });
    let commit = place.commit.clone();
    let mut run = Run::new(key, source, commit, Timestamp::UNIX_EPOCH, Outcome::Skipped);
    run.branch = place.branch.clone();
    run.listed.everything = true;
    run
}

/// By the last try of each name that was not skipped.
fn outcome_of(tries: &[Job]) -> Outcome {
    let ran = tries.iter().filter(|job| job.outcome != Outcome::Skipped);
    let last: BTreeMap<&String, Outcome> = ran.map(|job| (&job.name, job.outcome)).collect();
    if last.values().any(|outcome| outcome.is_red()) {
        Outcome::Failed
    } else if last.values().any(|outcome| !outcome.is_finished()) {
        Outcome::Running
    } else if last.is_empty() {
        Outcome::Skipped
    } else {
        Outcome::Passed
    }
}

/// Gives a commit's checks the `names` that the same jobs have elsewhere. Two checks of one commit
/// are two jobs, however alike their names, so those stay as they are.
pub(super) fn rename(tries: &mut [Posted], names: &BTreeSet<String>) {
    let here: BTreeSet<String> = tries.iter().map(|its| its.job.name.clone()).collect();
    for Posted { job, address } in tries {
        if names.contains(&job.name) {
            continue;
        }
        let own = address.job_name(&job.name);
        let is_alike = |name: &&String| address.job_name(name) == own;
        if let Some(name) = names.iter().find(is_alike)
            && here.iter().filter(is_alike).count() == 1
        {
            job.name = name.clone();
        }
    }
}
