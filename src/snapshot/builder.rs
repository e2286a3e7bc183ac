//! Invents a snapshot, for the demo and for tests. Each call happens after the one before it.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::{
    Branch, Event, Extent, Files, History, Job, JobId, JobKey, Log, OtherPull, Outcome, PipelineId,
    PipelineRun, PullNumber, PullRequest, Repository, Run, RunId, RunKey, Sha, Snapshot, Source,
    Subject, SubjectKind,
};
use crate::extract::Findings;
use crate::text::digest;

/// A name reserved for examples, so that no link leads anywhere.
const HOST: &str = "github.example";
const REPO: &str = "acme/shop";
const BASE: &str = "main";
const PIPELINE: PipelineId = PipelineId::Actions(1);
const STEP: SignedDuration = SignedDuration::from_mins(5);

/// The jobs that really ran in each attempt of a run, oldest attempt first.
pub(crate) type Attempts = Vec<Vec<Job>>;

/// One repository with one pipeline, in which every run and job could be listed.
pub(crate) struct Builder {
    snapshot: Snapshot,
    now: Timestamp,
    last_run_id: u64,
    last_job_id: u64,
}

impl Job {
    /// A job whose log was not read. The builder gives it an id, times and an address.
    pub fn invented(name: &str, outcome: Outcome) -> Self {
        Self::new(JobKey(name.to_owned()), name.to_owned(), outcome)
    }

    pub fn failed_with(name: &str, findings: Findings) -> Self {
        Self {
            log: Log::Read(Box::new(findings)),
            ..Self::invented(name, Outcome::Failed)
        }
    }
}

impl Builder {
    /// Starts on the pull request `number`, which changes `paths`.
    pub fn new(number: u64, paths: &[&str]) -> Self {
        let repository = Repository {
            name: REPO.to_owned(),
            // Suggested commands name the host, so a pasted one cannot act on a real repository.
            host: Some(HOST.to_owned()),
            ..Repository::default()
        };
        let pull = SubjectKind::PullRequest(PullRequest {
            number: PullNumber(number),
            title: String::new(),
            url: Some(format!("https://{HOST}/{REPO}/pull/{number}")),
            opened_at: Timestamp::UNIX_EPOCH,
            is_closed: false,
            merge: None,
        });
        let subject = Subject {
            author: Some("author".to_owned()),
            commits: BTreeSet::from([sha_of("head")]),
            files: files(paths),
            ..Subject::new(pull, sha_of("head"), BASE.to_owned())
        };
        let history = History {
            window_days: 7,
            listings: vec![(PIPELINE, Extent::Complete)],
            ..History::default()
        };
        Self {
            snapshot: Snapshot::new(repository, subject, history),
            now: Timestamp::UNIX_EPOCH,
            last_run_id: 7000,
            last_job_id: 52000,
        }
    }

    /// A new commit of the base, which later runs of pull requests test.
    pub fn base_commit(&mut self, attempts: Attempts) -> &mut Run {
        let mut run = self.run("push", self.new_sha(), attempts);
        run.branch = Some(Branch::here(BASE));
        self.snapshot.history.runs.push_mut(run)
    }

    /// A run of another pull request, on a branch of the repository itself.
    pub fn other_pull(
        &mut self,
        number: u64,
        author: &str,
        paths: &[&str],
        attempts: Attempts,
    ) -> &mut Run {
        let mut run = self.run("pull_request", self.new_sha(), attempts);
        run.branch = Some(Branch::here(&format!("change-{number}")));
        let (number, pulls) = (PullNumber(number), &mut self.snapshot.history.pulls);
        let pull = match pulls.iter().position(|pull| pull.number == number) {
            Some(position) => &mut pulls[position],
            None => pulls.push_mut(OtherPull {
                number,
                author: Some(author.to_owned()),
                commits: BTreeSet::new(),
                files: files(paths),
                merged_as: None,
                runs: BTreeSet::new(),
            }),
        };
        pull.commits.insert(run.head_sha.clone());
        pull.runs.insert(run.key.clone());
        self.snapshot.history.runs.push_mut(run)
    }

    #[cfg(test)]
    pub fn earlier_push(&mut self, attempts: Attempts) -> &mut Run {
        let mut run = self.run("pull_request", self.new_sha(), attempts);
        run.sum_up_jobs(&self.snapshot.config().checks.ignore);
        self.snapshot.subject.commits.insert(run.head_sha.clone());
        self.snapshot.history.runs.push_mut(run)
    }

    /// A run on the head. A later one supersedes it.
    pub fn head(&mut self, attempts: Attempts) -> &mut Run {
        let head = self.snapshot.subject.head.clone();
        let mut run = self.run("pull_request", head, attempts);
        run.sum_up_jobs(&self.snapshot.config().checks.ignore);
        self.snapshot.subject.runs.push_mut(run)
    }

    /// The head's commit statuses, which have no ids and keep their own addresses.
    pub fn statuses(&mut self, mut statuses: Vec<Job>) {
        for status in &mut statuses {
            status.attempt = Some(1);
        }
        let head = self.snapshot.subject.head.clone();
        let (key, outcome) = (RunKey::of_statuses(&head), outcome_of(&statuses));
        let mut run = Run::new(key, Source::Statuses, head, self.now, outcome);
        run.listed.everything = true;
        run.has_passes = statuses.iter().any(Job::has_passed);
        run.jobs = statuses;
        self.snapshot.subject.runs.push(run);
    }

    pub fn finish(mut self) -> Snapshot {
        self.snapshot.sort();
        self.snapshot
    }

    fn run(&mut self, event: &str, head_sha: Sha, attempts: Attempts) -> Run {
        self.last_run_id += 1;
        let (id, created_at) = (RunId(self.last_run_id), self.tick());
        let url = format!("https://{HOST}/{REPO}/actions/runs/{id}");
        let (mut jobs, mut latest, mut attempt) = (Vec::new(), Vec::new(), 0);
        for ran in attempts {
            attempt += 1;
            latest = self.attempt(&url, attempt, &latest, ran);
            jobs.extend(latest.iter().cloned());
        }
        let source = Source::Pipeline(PipelineRun {
            pipeline: PIPELINE,
            name: "CI".to_owned(),
            id,
            event: Event(event.to_owned()),
            attempt,
        });
        let key = RunKey(format!("run-{id}"));
        let mut run = Run::new(key, source, head_sha, created_at, outcome_of(&latest));
        run.url = Some(url);
        run.jobs = jobs;
        run.listed.everything = true;
        run
    }

    /// What GitHub lists for an attempt: the jobs that ran, and copies of the others.
    fn attempt(&mut self, run_url: &str, number: u32, previous: &[Job], ran: Vec<Job>) -> Vec<Job> {
        let (start, end) = (self.tick(), self.tick());
        let mut listed = previous.to_vec();
        listed.retain(|copy| ran.iter().all(|job| job.name != copy.name));
        for copy in &mut listed {
            copy.log = Log::NotFetched;
        }
        for mut job in ran {
            job.started_at = Some(start);
            job.completed_at = job.outcome.is_finished().then_some(end);
            listed.push(job);
        }
        for job in &mut listed {
            self.last_job_id += 1;
            let id = JobId(self.last_job_id);
            job.id = Some(id);
            job.key = JobKey(format!("job-{id}"));
            job.attempt = Some(number);
            job.url = Some(format!("{run_url}/job/{id}"));
        }
        listed
    }

    fn tick(&mut self) -> Timestamp {
        self.now += STEP;
        self.now
    }

    fn new_sha(&self) -> Sha {
        sha_of(&self.last_run_id.to_string())
    }
}

fn sha_of(label: &str) -> Sha {
    Sha(digest([label]).chars().cycle().take(40).collect())
}

fn files(paths: &[&str]) -> Files {
    Files {
        paths: paths.iter().map(|path| (*path).to_owned()).collect(),
        complete: true,
    }
}

/// A run stands as its worst job does.
fn outcome_of(jobs: &[Job]) -> Outcome {
    use Outcome::{Cancelled, Failed, Passed, Running, Skipped, TimedOut};
    [Running, Failed, TimedOut, Cancelled, Passed]
        .into_iter()
        .find(|outcome| jobs.iter().any(|job| job.outcome == *outcome))
        .unwrap_or(Skipped)
}
