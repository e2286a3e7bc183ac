//! A repository's past as GitHub lists it today, and the snapshot that any moment of it would have
//! given.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::{
    Branch, Extent, Files, History, Job, JobCoverage, OtherPull, Outcome, PipelineId, PullNumber,
    PullRequest, Repository, Run, RunKey, Sha, Snapshot, Subject, SubjectKind,
};
use crate::repository::flaky_list::FlakyList;

/// GitHub lists no more of a workflow's runs, so no verdict has seen more.
const MAX_RUNS_OF_A_PIPELINE: usize = 1_000;

/// It holds no log.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Archive {
    /// Without its flaky list.
    pub repository: Repository,
    /// The flaky list from each of these times on, oldest first.
    pub flaky_lists: Vec<(Timestamp, FlakyList)>,
    /// Oldest first. A run that is not green at its first attempt lists all its tries.
    runs: Vec<Run>,
    pulls: Vec<PastPull>,
    /// Positions in `runs`, in order.
    runs_of_pipeline: BTreeMap<PipelineId, Vec<usize>>,
    runs_of_pull: BTreeMap<PullNumber, Vec<usize>>,
    /// For each of `runs`, a position in `pulls`.
    pull_of_run: Vec<Option<usize>>,
}

/// A pull request as it is today.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct PastPull {
    pub number: PullNumber,
    pub author: Option<String>,
    pub branch: Branch,
    pub base_branch: String,
    /// A commit of the base that holds none of its own, to compare any of its heads with.
    pub base: Sha,
    pub opened_at: Timestamp,
    pub closed_at: Option<Timestamp>,
    pub merged_as: Option<Sha>,
    pub head: Sha,
    /// Oldest first.
    pub commits: Vec<Sha>,
    pub branched_from: Option<Sha>,
    /// Those of `head`.
    pub files: Files,
}

/// The end of an attempt in which jobs of a pull request's run were red for the first time.
#[derive(Debug, Clone)]
pub(crate) struct Moment<'a> {
    pub at: Timestamp,
    pub pull: &'a PastPull,
    pub run: &'a Run,
    pub jobs: Vec<&'a Job>,
}

impl PastPull {
    /// Whether `run` tested it. A branch's name can be used again after it is closed.
    pub fn has(&self, run: &Run) -> bool {
        let was_open = self.opened_at <= run.created_at
            && self.closed_at.is_none_or(|closed| run.created_at <= closed);
        let is_of_a_pull = run.event().is_some_and(|its| its.is_pull_request());
        let is_its_head = is_of_a_pull && run.head_sha == self.head;
        run.branch.as_ref() == Some(&self.branch) && (was_open || is_its_head)
    }

    /// Its commits up to `head`, and the `earlier` heads that a force-push has taken out.
    fn commits_at<'a>(
        &'a self,
        head: &'a Sha,
        earlier: impl Iterator<Item = &'a Sha>,
    ) -> BTreeSet<Sha> {
        let count = self.commits.iter().position(|sha| sha == head);
        let kept = self.commits.iter().take(count.unwrap_or(0));
        kept.chain(earlier).chain([head]).cloned().collect()
    }

    /// Those of another head have to be looked up.
    fn files_at(&self, head: &Sha) -> Files {
        if *head == self.head {
            self.files.clone()
        } else {
            Files::default()
        }
    }
}

impl Archive {
    pub fn new(repository: Repository, mut runs: Vec<Run>, pulls: Vec<PastPull>) -> Self {
        runs.sort_by(|a, b| a.order().cmp(&b.order()));
        let mut of_branch: BTreeMap<&Branch, Vec<usize>> = BTreeMap::new();
        for (at, pull) in pulls.iter().enumerate() {
            of_branch.entry(&pull.branch).or_default().push(at);
        }
        let (mut runs_of_pipeline, mut runs_of_pull) = (BTreeMap::new(), BTreeMap::new());
        let mut pull_of_run = Vec::new();
        for (at, run) in runs.iter().enumerate() {
            if let Some(pipeline) = run.pipeline_id() {
                Vec::push(runs_of_pipeline.entry(pipeline.clone()).or_default(), at);
            }
            // The default branch can be the head of a pull request too, as for a release.
            let is_on_the_default = run.tested_branch().is_some()
                && run.tested_branch() == repository.default_branch.as_deref();
            let candidates = run.branch.as_ref().and_then(|its| of_branch.get(its));
            let owners = candidates.into_iter().flatten().copied();
            let owner = owners
                .filter(|&pull| !is_on_the_default && pulls[pull].has(run))
                .min_by_key(|&pull| pulls[pull].number);
            if let Some(pull) = owner {
                Vec::push(runs_of_pull.entry(pulls[pull].number).or_default(), at);
            }
            pull_of_run.push(owner);
        }
        Self {
            repository,
            flaky_lists: Vec::new(),
            runs,
            pulls,
            runs_of_pipeline,
            runs_of_pull,
            pull_of_run,
        }
    }

    /// Those of the runs from `since` on, newest first.
    pub fn moments(&self, since: Timestamp) -> Vec<Moment<'_>> {
        let mut moments = Vec::new();
        for (run, pull) in self.runs.iter().zip(&self.pull_of_run) {
            let counts = run.event().is_some_and(|its| its.counts_for_a_pull());
            let (Some(pull), true) = (pull, counts && run.created_at >= since) else {
                continue;
            };
            let mut jobs_at: BTreeMap<Timestamp, Vec<&Job>> = BTreeMap::new();
            for job in first_red_tries(run) {
                // Outside Actions a job can be tried again while the others are still going.
                let end = match job.outside {
                    Some(_) => job.completed_at,
                    None => run.end_of_attempt(job.attempt),
                };
                if let Some(at) = end {
                    jobs_at.entry(at).or_default().push(job);
                }
            }
            let pull = &self.pulls[*pull];
            moments.extend(jobs_at.into_iter().map(|(at, jobs)| Moment {
                at,
                pull,
                run,
                jobs,
            }));
        }
        moments.sort_by(|a, b| (b.at, b.run.order()).cmp(&(a.at, a.run.order())));
        moments
    }

    /// Oldest first.
    pub fn runs_of(&self, pull: &PastPull) -> impl Iterator<Item = &Run> {
        let positions = self.runs_of_pull.get(&pull.number).into_iter().flatten();
        positions.map(|&at| &self.runs[at])
    }

    pub fn pull(&self, number: PullNumber) -> Option<&PastPull> {
        self.pulls.iter().find(|pull| pull.number == number)
    }

    /// Its newest head that had a run by `time`.
    pub fn head_of<'a>(&'a self, pull: &PastPull, time: Timestamp) -> Option<&'a Sha> {
        let runs = self.runs_of(pull).take_while(|run| run.created_at <= time);
        runs.last().map(|run| &run.head_sha)
    }

    /// The newest commit of `branch` that had a run before `time`.
    pub fn tip_of(&self, branch: &str, time: Timestamp) -> Option<&Sha> {
        let count = self.runs.partition_point(|run| run.created_at < time);
        let mut earlier = self.runs[..count].iter();
        let newest = earlier.rfind(|run| run.tested_branch() == Some(branch))?;
        Some(&newest.head_sha)
    }

    /// What could be seen of the moment's pull request and of the `window` before it. Nothing that
    /// happened later is in it.
    pub fn as_of(&self, moment: &Moment, window: SignedDuration) -> Snapshot {
        let mut repository = self.repository.clone();
        if let Some((_, list)) = self
            .flaky_lists
            .iter()
            .rfind(|(from, _)| *from <= moment.at)
        {
            repository.flaky_list = list.clone();
        }
        let subject = self.subject_at(moment);
        let history = self.history_at(moment, &subject, window);
        let mut snapshot = Snapshot::new(repository, subject, history);
        snapshot.sort();
        snapshot
    }

    /// The pull request's runs that had begun, without those that would supersede the moment's.
    fn own_runs_at<'a>(&'a self, moment: &'a Moment) -> impl Iterator<Item = &'a Run> {
        let ours = moment.run;
        self.runs_of(moment.pull).filter(move |run| {
            let stands_beside_ours = run.head_sha == ours.head_sha
                && (run.pipeline_id(), run.event()) != (ours.pipeline_id(), ours.event());
            run.order() <= ours.order() || (stands_beside_ours && run.created_at <= moment.at)
        })
    }

    fn subject_at(&self, moment: &Moment) -> Subject {
        let (pull, head) = (moment.pull, &moment.run.head_sha);
        let kind = SubjectKind::PullRequest(PullRequest {
            number: pull.number,
            title: String::new(),
            url: None,
            opened_at: pull.opened_at,
            is_closed: false,
            merge: None,
        });
        let mut subject = Subject {
            author: pull.author.clone(),
            branch: Some(pull.branch.clone()),
            commits: pull.commits_at(head, self.own_runs_at(moment).map(|run| &run.head_sha)),
            files: pull.files_at(head),
            ..Subject::new(kind, head.clone(), pull.base_branch.clone())
        };
        if pull.commits.contains(head) {
            subject.branched_from = pull.branched_from.clone();
        }
        for run in self.own_runs_at(moment).filter(|run| run.head_sha == *head) {
            let mut run = run.clone();
            run.cut_at(moment.at);
            run.carry_jobs_over();
            run.sum_up_jobs(&self.repository.config.checks.ignore);
            subject.runs.push(run);
        }
        subject
    }

    fn history_at(&self, moment: &Moment, subject: &Subject, window: SignedDuration) -> History {
        let since = moment.at.checked_sub(window).unwrap_or(Timestamp::MIN);
        let own: BTreeSet<&RunKey> = self.own_runs_at(moment).map(|run| &run.key).collect();
        let mut history = History::default();
        let mut runs_of_pulls: BTreeMap<usize, Vec<&Run>> = BTreeMap::new();
        for (pipeline, names) in red_names(subject) {
            let all = self
                .runs_of_pipeline
                .get(pipeline)
                .map_or(&[][..], Vec::as_slice);
            let end = all.partition_point(|&at| self.runs[at].created_at <= moment.at);
            let start = all.partition_point(|&at| self.runs[at].created_at < since);
            let first_listed = start.max(end.saturating_sub(MAX_RUNS_OF_A_PIPELINE));
            let extent = if first_listed > start {
                Extent::Truncated
            } else {
                Extent::Complete
            };
            history.set_extent(pipeline, extent);
            for &at in all.get(first_listed..end).unwrap_or_default() {
                let (run, pull) = (&self.runs[at], self.pull_of_run[at]);
                if pull.is_some_and(|pull| self.pulls[pull].number == moment.pull.number) {
                    continue;
                }
                let then = with_few_jobs(run, moment.at, &names);
                if let (Some(pull), true) = (pull, then.failed_tries().next().is_some()) {
                    runs_of_pulls.entry(pull).or_default().push(run);
                }
                history.runs.push(then);
            }
            for run in self.runs_of(moment.pull) {
                let is_earlier = own.contains(&run.key) && run.head_sha != subject.head;
                if is_earlier && run.pipeline_id() == Some(pipeline) {
                    history.runs.push(with_few_jobs(run, moment.at, &names));
                }
            }
        }
        for (pull, runs) in runs_of_pulls {
            self.add_other_pull(&mut history, &self.pulls[pull], runs, moment.at);
        }
        history
    }

    fn add_other_pull(
        &self,
        history: &mut History,
        pull: &PastPull,
        mut runs: Vec<&Run>,
        time: Timestamp,
    ) {
        let Some(head) = self.head_of(pull, time) else {
            return;
        };
        let was_merged = pull.merged_as.is_some() && pull.closed_at.is_some_and(|at| at <= time);
        // Of a fork, only the head that was merged counts.
        runs.retain(|run| !run.is_from_a_fork() || (was_merged && run.head_sha == pull.head));
        if runs.is_empty() {
            return;
        }
        let of_forks = runs.iter().filter(|run| run.is_from_a_fork());
        history
            .merged_fork_runs
            .extend(of_forks.map(|run| run.key.clone()));
        history.pulls.push(OtherPull {
            number: pull.number,
            author: pull.author.clone(),
            commits: pull.commits_at(head, runs.iter().map(|run| &run.head_sha)),
            files: pull.files_at(head),
            merged_as: pull.merged_as.clone().filter(|_| was_merged),
            runs: runs.iter().map(|run| run.key.clone()).collect(),
        });
    }
}

/// For each name, its first try that failed, or else the first that was cancelled, which is how
/// GitHub shows a time limit.
fn first_red_tries(run: &Run) -> impl Iterator<Item = &Job> {
    let mut first: BTreeMap<&String, &Job> = BTreeMap::new();
    let cancelled = run
        .jobs
        .iter()
        .filter(|job| job.outcome == Outcome::Cancelled);
    for job in run
        .jobs
        .iter()
        .filter(|job| job.has_failed())
        .chain(cancelled)
    {
        first.entry(&job.name).or_insert(job);
    }
    first.into_values()
}

/// The pipelines that are red on the subject, each with the names of its red jobs.
fn red_names(subject: &Subject) -> BTreeMap<&PipelineId, BTreeSet<&String>> {
    let mut names: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for run in &subject.runs {
        for job in run.latest_jobs().filter(|job| job.outcome.is_red()) {
            if let Some(pipeline) = run.pipeline_id() {
                names.entry(pipeline).or_default().insert(&job.name);
            }
        }
    }
    names
}

/// The run at `time`, with only the tries of `names` and of what failed in it. A verdict lists no
/// others, and a run can have hundreds.
fn with_few_jobs(run: &Run, time: Timestamp, names: &BTreeSet<&String>) -> Run {
    let mut then = run.clone();
    then.cut_at(time);
    if !then.listed.everything {
        return then;
    }
    let failed = then.jobs.iter().filter(|job| job.has_failed());
    let names = failed.map(|job| &job.name).chain(names.iter().copied());
    let names: BTreeSet<String> = names.cloned().collect();
    then.jobs.retain(|job| names.contains(&job.name));
    then.jobs.shrink_to_fit();
    then.listed = JobCoverage {
        failures: true,
        names,
        ..JobCoverage::default()
    };
    then
}

#[cfg(test)]
mod tests;
