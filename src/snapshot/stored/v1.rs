//! Version 1 of the snapshot. It kept all runs in one list, and stored whose each one was.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Deserialize;

use crate::report::Gap;
use crate::repository::config::Config;
use crate::repository::flaky_list::FlakyList;
use crate::snapshot::{
    self as current, Annotation, Branch, Event, Extent, Files, Home, JobId, JobKey, LedgerRecords,
    Log, OtherPull, Outcome, PipelineId, PullNumber, RunId, RunKey, Sha,
};

/// Version 1 did not keep the name of the default branch or of a fork's. No branch can have this one.
const UNKNOWN_BRANCH: &str = "HEAD";

#[derive(Deserialize)]
pub(super) struct Snapshot {
    repo: String,
    host: Option<String>,
    window_days: u32,
    deep: bool,
    config: Config,
    pull: Pull,
    runs: Vec<Run>,
    listings: BTreeMap<u64, Extent>,
    others: Vec<OtherPull>,
    lineages: BTreeMap<RunKey, Vec<Sha>>,
    checks_unseen: bool,
    pushes_unseen: bool,
    merged_fork_runs: BTreeSet<RunKey>,
    #[serde(default)]
    flaky_list: FlakyList,
    #[serde(default)]
    recorded: LedgerRecords,
    gaps: Vec<Gap>,
}

#[derive(Deserialize)]
struct Pull {
    number: PullNumber,
    url: Option<String>,
    author: Option<String>,
    head_sha: Sha,
    branch: Option<String>,
    base_branch: String,
    branched_from: Option<Sha>,
    commits: BTreeSet<Sha>,
    files: Files,
    may_rerun: Option<bool>,
}

#[derive(Deserialize)]
struct Run {
    key: RunKey,
    source: Source,
    origin: Origin,
    head_sha: Sha,
    created_at: Timestamp,
    outcome: Outcome,
    url: Option<String>,
    jobs: Vec<Job>,
    failures_listed: bool,
    names_listed: BTreeSet<String>,
    has_passes: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Source {
    Actions {
        id: u64,
        name: String,
        run_id: RunId,
        event: Event,
        attempt: u32,
    },
    App(String),
    Statuses,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Origin {
    Head,
    Queue {
        base_sha: Sha,
    },
    EarlierPush,
    Base,
    DefaultBranch,
    Other {
        branch: String,
        fork: Option<String>,
    },
}

#[derive(Deserialize)]
struct Job {
    /// 0 for a commit status.
    id: u64,
    node_id: JobKey,
    name: String,
    outcome: Outcome,
    started_at: Option<Timestamp>,
    completed_at: Option<Timestamp>,
    url: Option<String>,
    is_latest: bool,
    required: Option<bool>,
    #[serde(default)]
    annotations: Vec<Annotation>,
    #[serde(default)]
    summary: String,
    log: Log,
}

impl Snapshot {
    pub fn upgrade(self) -> current::Snapshot {
        let repository = current::Repository {
            name: self.repo,
            host: self.host,
            default_branch: Some(UNKNOWN_BRANCH.to_owned()),
            may_rerun: self.pull.may_rerun,
            config: self.config,
            flaky_list: self.flaky_list,
        };
        let subject = current::Subject {
            lineages: self.lineages,
            checks_unseen: self.checks_unseen,
            pushes_unseen: self.pushes_unseen,
            gaps: self.gaps,
            ..self.pull.upgrade()
        };
        let listings = self.listings.into_iter();
        let history = current::History {
            window_days: self.window_days,
            deep: self.deep,
            listings: listings
                .map(|(workflow, extent)| (PipelineId::Actions(workflow), extent))
                .collect(),
            pulls: self.others,
            merged_fork_runs: self.merged_fork_runs,
            ledger: self.recorded,
            ..current::History::default()
        };
        let mut snapshot = current::Snapshot::new(repository, subject, history);
        for run in self.runs {
            add_run(&mut snapshot, run);
        }
        snapshot
    }
}

/// Gives the run and the subject the facts from which the stored origin follows.
fn add_run(snapshot: &mut current::Snapshot, old: Run) {
    let origin = old.origin.clone();
    let mut run = old.upgrade();
    let subject = &mut snapshot.subject;
    match origin {
        Origin::Head => return subject.runs.push(run),
        Origin::Queue { base_sha } => {
            subject.queue_turn = Some(current::QueueTurn {
                commit: run.head_sha.clone(),
                base: base_sha,
            });
            return subject.runs.push(run);
        }
        Origin::EarlierPush if subject.commits.contains(&run.head_sha) => {}
        // A force-push removed its commit, so only its branch and its time can show whose it is.
        Origin::EarlierPush => {
            run.branch = subject.branch.clone();
            if let current::SubjectKind::PullRequest(pull) = &mut subject.kind {
                pull.opened_at = pull.opened_at.min(run.created_at);
            }
        }
        Origin::Base => run.branch = Some(Branch::here(&subject.base_branch)),
        Origin::DefaultBranch => run.branch = Some(Branch::here(UNKNOWN_BRANCH)),
        Origin::Other { branch, fork } => {
            let home = fork.map_or(Home::ThisRepository, |fork| Home::Fork(Some(fork)));
            run.branch = Some(Branch { name: branch, home });
        }
    }
    snapshot.history.runs.push(run);
}

impl Pull {
    fn upgrade(self) -> current::Subject {
        let kind = current::SubjectKind::PullRequest(current::PullRequest {
            title: String::new(),
            is_closed: false,
            merge: None,
            number: self.number,
            url: self.url,
            // It was not kept. `add_run` moves it back to the first push that it must cover.
            opened_at: Timestamp::MAX,
        });
        let branch = match &self.branch {
            Some(name) => Branch::here(name),
            None => Branch {
                name: UNKNOWN_BRANCH.to_owned(),
                home: Home::Fork(None),
            },
        };
        current::Subject {
            author: self.author,
            branch: Some(branch),
            branched_from: self.branched_from,
            commits: self.commits,
            files: self.files,
            ..current::Subject::new(kind, self.head_sha, self.base_branch)
        }
    }
}

impl Run {
    fn upgrade(self) -> current::Run {
        let source = self.source.upgrade();
        let run = current::Run::new(
            self.key,
            source,
            self.head_sha,
            self.created_at,
            self.outcome,
        );
        let jobs = self.jobs.into_iter();
        current::Run {
            url: self.url,
            jobs: jobs.map(|job| job.upgrade(run.attempt())).collect(),
            listed: current::JobCoverage {
                last_red: false,
                has_more_unfinished: false,
                has_more_finished: false,
                everything: false,
                failures: self.failures_listed,
                names: self.names_listed,
            },
            has_passes: self.has_passes,
            passed: Default::default(),
            skipped: Default::default(),
            ..run
        }
    }
}

impl Source {
    fn upgrade(self) -> current::Source {
        match self {
            Self::Actions {
                id,
                name,
                run_id,
                event,
                attempt,
            } => current::Source::Pipeline(current::PipelineRun {
                pipeline: PipelineId::Actions(id),
                name,
                id: run_id,
                event,
                attempt,
            }),
            Self::App(name) => current::Source::App(name),
            Self::Statuses => current::Source::Statuses,
        }
    }
}

impl Job {
    fn upgrade(self, latest_attempt: u32) -> current::Job {
        current::Job {
            outside: None,
            id: (self.id != 0).then_some(JobId(self.id)),
            attempt: self.is_latest.then_some(latest_attempt),
            started_at: self.started_at,
            completed_at: self.completed_at,
            url: self.url,
            required: self.required,
            annotations: self.annotations,
            summary: self.summary,
            log: self.log,
            ..current::Job::new(self.node_id, self.name, self.outcome)
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::snapshot::{Origin, parse_stored};

    #[test]
    fn every_stored_origin_is_derived_again_and_the_commits_stay() {
        let sample = include_str!("../../../fixtures/snapshots/v1.json");
        for (stored, derived) in [
            (json!("base"), Origin::Base),
            (json!("default_branch"), Origin::DefaultBranch),
            (json!("earlier_push"), Origin::EarlierPush),
            (json!({"queue": {"base_sha": "abc"}}), Origin::Queue),
            (json!({"other": {"branch": "change-7"}}), Origin::Other),
            (
                json!({"other": {"branch": "main", "fork": "a/shop"}}),
                Origin::Other,
            ),
        ] {
            let mut old: Value = serde_json::from_str(sample).unwrap();
            old["runs"][1]["origin"] = stored;
            old["runs"][1]["key"] = "changed".into();

            let snapshot = parse_stored(&old.to_string(), 1).unwrap();

            let mut runs = snapshot.runs().into_iter();
            let run = runs.find(|run| run.key.0 == "changed").unwrap();
            assert_eq!(snapshot.origin_of(run), derived);
            assert_eq!(snapshot.subject.commits.len(), 1);
        }
    }
}
