//! Invents a snapshot, for the demo and for tests. Each call happens after the one before it.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::{
    Files, Job, Listing, Log, Origin, OtherPull, Outcome, Pull, Run, SCHEMA_VERSION, Snapshot,
    Source, Workflow,
};
use crate::extract::Findings;
use crate::text::digest;

/// A name reserved for examples, so that no link leads anywhere.
const HOST: &str = "github.example";
const REPO: &str = "acme/shop";
const WORKFLOW: u64 = 1;
const STEP: SignedDuration = SignedDuration::from_mins(5);

/// The jobs that really ran in each attempt of a run, oldest attempt first.
pub(crate) type Attempts = Vec<Vec<Job>>;

/// One repository with one workflow, in which every run and job could be listed.
pub(crate) struct Builder {
    snapshot: Snapshot,
    now: Timestamp,
    last_run_id: u64,
    last_job_id: u64,
}

impl Job {
    /// A job whose log was not read. The builder gives it an id, times and an address.
    pub fn invented(name: &str, outcome: Outcome) -> Self {
        Self {
            name: name.to_owned(),
            outcome,
            ..Self::default()
        }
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
        let head_sha = sha_of("head");
        let pull = Pull {
            number,
            url: Some(format!("https://{HOST}/{REPO}/pull/{number}")),
            author: Some("author".to_owned()),
            commits: BTreeSet::from([head_sha.clone()]),
            head_sha,
            base_branch: "main".to_owned(),
            files: files(paths),
            ..Pull::default()
        };
        let snapshot = Snapshot {
            schema_version: SCHEMA_VERSION,
            repo: REPO.to_owned(),
            // Suggested commands name the host, so a pasted one cannot act on a real repository.
            host: Some(HOST.to_owned()),
            window_days: 7,
            pull,
            listings: [(WORKFLOW, Listing::Complete)].into(),
            ..Snapshot::default()
        };
        Self {
            snapshot,
            now: Timestamp::UNIX_EPOCH,
            last_run_id: 7000,
            last_job_id: 52000,
        }
    }

    /// A new commit of the base, which later runs of pull requests test.
    pub fn base_commit(&mut self, attempts: Attempts) -> &mut Run {
        self.run(Origin::Base, self.new_sha(), attempts)
    }

    /// A run of another pull request, on a branch of the repository itself.
    pub fn other_pull(
        &mut self,
        number: u64,
        author: &str,
        paths: &[&str],
        attempts: Attempts,
    ) -> &mut Run {
        let sha = self.new_sha();
        let origin = Origin::Other {
            branch: format!("change-{number}"),
            fork: None,
        };
        let key = self.run(origin, sha.clone(), attempts).key.clone();
        let others = &mut self.snapshot.others;
        let at = others
            .iter()
            .position(|pull| pull.number == number)
            .unwrap_or_else(|| {
                let author = Some(author.to_owned());
                others.push(OtherPull {
                    number,
                    author,
                    files: files(paths),
                    ..OtherPull::default()
                });
                others.len() - 1
            });
        others[at].commits.insert(sha);
        others[at].runs.insert(key);
        self.last_run()
    }

    #[cfg(test)]
    pub fn earlier_push(&mut self, attempts: Attempts) -> &mut Run {
        let sha = self.new_sha();
        self.snapshot.pull.commits.insert(sha.clone());
        self.run(Origin::EarlierPush, sha, attempts)
    }

    /// A run on the head. A later one supersedes it.
    pub fn head(&mut self, attempts: Attempts) -> &mut Run {
        self.run(Origin::Head, self.snapshot.pull.head_sha.clone(), attempts)
    }

    /// The head's commit statuses, which have no ids and keep their own addresses.
    pub fn statuses(&mut self, statuses: Vec<Job>) {
        let jobs: Vec<Job> = statuses
            .into_iter()
            .map(|job| Job {
                is_latest: true,
                ..job
            })
            .collect();
        self.snapshot.runs.push(Run {
            key: "statuses".to_owned(),
            head_sha: self.snapshot.pull.head_sha.clone(),
            created_at: self.now,
            outcome: outcome_of(&jobs),
            failures_listed: true,
            has_passes: jobs.iter().any(|job| job.outcome == Outcome::Passed),
            jobs,
            ..Run::default()
        });
    }

    pub fn finish(mut self) -> Snapshot {
        let jobs = self.snapshot.runs.iter().flat_map(|run| &run.jobs);
        let names: BTreeSet<String> = jobs.map(|job| job.name.clone()).collect();
        self.snapshot
            .runs
            .iter_mut()
            .for_each(|run| run.names_listed.clone_from(&names));
        self.snapshot.sort();
        self.snapshot
    }

    fn run(&mut self, origin: Origin, head_sha: String, attempts: Attempts) -> &mut Run {
        self.last_run_id += 1;
        let (run_id, created_at) = (self.last_run_id, self.tick());
        let url = format!("https://{HOST}/{REPO}/actions/runs/{run_id}");
        let (mut jobs, mut latest, mut attempt) = (Vec::new(), Vec::new(), 0);
        for ran in attempts {
            let listed = self.attempt(&url, &latest, ran);
            jobs.extend(std::mem::replace(&mut latest, listed));
            attempt += 1;
        }
        let outcome = outcome_of(&latest);
        let has_passes =
            origin.is_judged() && latest.iter().any(|job| job.outcome == Outcome::Passed);
        jobs.extend(latest.into_iter().map(|job| Job {
            is_latest: origin.is_judged(),
            ..job
        }));
        let event = if origin == Origin::Base {
            "push"
        } else {
            "pull_request"
        }
        .to_owned();
        self.snapshot.runs.push(Run {
            key: format!("run-{run_id}"),
            source: Source::Actions(Workflow {
                id: WORKFLOW,
                name: "CI".to_owned(),
                run_id,
                event,
                attempt,
            }),
            origin,
            head_sha,
            created_at,
            outcome,
            url: Some(url),
            jobs,
            failures_listed: true,
            has_passes,
            ..Run::default()
        });
        self.last_run()
    }

    /// What GitHub lists for an attempt: the jobs that ran, and under new ids the others, with their old times.
    fn attempt(&mut self, run_url: &str, previous: &[Job], ran: Vec<Job>) -> Vec<Job> {
        let (started_at, end) = (Some(self.tick()), self.tick());
        let left_alone = previous
            .iter()
            .filter(|job| ran.iter().all(|again| again.name != job.name));
        let mut listed: Vec<Job> = left_alone
            .map(|job| Job {
                log: Log::NotFetched,
                ..job.clone()
            })
            .collect();
        let timed = |job: Job| Job {
            started_at,
            completed_at: job.outcome.is_finished().then_some(end),
            ..job
        };
        listed.extend(ran.into_iter().map(timed));
        for job in &mut listed {
            self.last_job_id += 1;
            job.id = self.last_job_id;
            job.node_id = format!("job-{}", job.id);
            job.url = Some(format!("{run_url}/job/{}", job.id));
        }
        listed
    }

    fn last_run(&mut self) -> &mut Run {
        let at = self.snapshot.runs.len() - 1;
        &mut self.snapshot.runs[at]
    }

    fn tick(&mut self) -> Timestamp {
        self.now += STEP;
        self.now
    }

    fn new_sha(&self) -> String {
        sha_of(&self.last_run_id.to_string())
    }
}

fn sha_of(label: &str) -> String {
    digest([label]).chars().cycle().take(40).collect()
}

fn files(paths: &[&str]) -> Files {
    Files {
        paths: paths.iter().map(|path| (*path).to_owned()).collect(),
        complete: true,
    }
}

fn outcome_of(jobs: &[Job]) -> Outcome {
    use Outcome::{Cancelled, Failed, Passed, Running, Skipped, TimedOut};
    let is_there = |outcome: &Outcome| jobs.iter().any(|job| job.outcome == *outcome);
    [Running, Failed, TimedOut, Cancelled, Passed]
        .into_iter()
        .find(is_there)
        .unwrap_or(Skipped)
}
