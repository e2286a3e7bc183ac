//! One red job, with what all its failures are judged against.

use super::Sightings;
use super::base::BaseResults;
use crate::snapshot::{Job, Log, Origin, Run, Snapshot, same_matrix};
use crate::verdict::change::ChangedFiles;
use crate::verdict::log_could_matter;

pub(in crate::verdict) struct FailedJob<'a> {
    pub snapshot: &'a Snapshot,
    pub sightings: &'a Sightings<'a>,
    pub changed_files: &'a ChangedFiles<'a>,
    pub run: &'a Run,
    pub job: &'a Job,
    pub base: BaseResults<'a>,
    /// The other runs of its pipeline, oldest first. All jobs of a pipeline share history, because
    /// tests move between shards.
    pub other_runs: Vec<&'a Run>,
    /// The subject's runs in which a failure could repeat: all on the head, and this pipeline's on
    /// earlier pushes.
    pub own_runs: Vec<&'a Run>,
    /// Their failed tries. Of earlier pushes, only those of this job's matrix.
    pub own_tries: Vec<&'a Job>,
}

impl<'a> FailedJob<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        sightings: &'a Sightings<'a>,
        changed_files: &'a ChangedFiles<'a>,
        run: &'a Run,
        job: &'a Job,
    ) -> Self {
        let mut failed_job = Self {
            snapshot,
            sightings,
            changed_files,
            run,
            job,
            base: BaseResults::new(snapshot, run, job),
            other_runs: Vec::new(),
            own_runs: Vec::new(),
            own_tries: Vec::new(),
        };
        for other in snapshot.runs() {
            if other.is_of_a_pipeline() {
                failed_job.add_run(other);
            }
        }
        failed_job
    }

    fn add_run(&mut self, other: &'a Run) {
        let is_same_pipeline = other.pipeline_id() == self.run.pipeline_id();
        if is_same_pipeline && !other.is(self.run) {
            self.other_runs.push(other);
        }
        let origin = self.snapshot.origin_of(other);
        if origin.is_judged() || (origin == Origin::EarlierPush && is_same_pipeline) {
            self.own_runs.push(other);
            for job in other.failed_tries() {
                let is_related = origin.is_judged() || same_matrix(&job.name, &self.job.name);
                if is_related && log_could_matter(self.snapshot, other, job) {
                    self.own_tries.push(job);
                }
            }
        }
    }

    /// For a scheduled run, the job's pass in an earlier run of the same commit.
    pub fn pass_before_its_schedule(&self) -> Option<&'a Job> {
        self.run.event().filter(|event| event.is_schedule())?;
        let runs = self.other_runs.iter().copied();
        runs.filter(|run| run.head_sha == self.run.head_sha && run.order() < self.run.order())
            .flat_map(|run| run.tries_of(&self.job.name))
            .rfind(|job| job.has_passed())
    }

    /// The pipeline's runs that tested other code than the subject's.
    pub fn runs_elsewhere(&self) -> impl DoubleEndedIterator<Item = &'a Run> {
        let runs = self.other_runs.iter().copied();
        runs.filter(|run| !self.snapshot.is_own(run))
    }
}

/// Whether `other` failed in a way that was not read, and so may hide a failure of `ours`. A job of
/// another name that has no log at all lost its runner.
pub(super) fn may_hide_a_failure(other: &Job, ours: &Job) -> bool {
    match other.log {
        Log::Read(_) => false,
        Log::Missing => other.name == ours.name,
        Log::NotFetched | Log::Unreadable(_) => true,
    }
}
