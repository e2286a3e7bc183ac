//! The waves of an ordinary verdict, on the snapshot of an earlier moment. GitHub answers with what
//! it knows today, so the snapshot is cut again after each wave that lists runs or jobs.

use std::collections::BTreeSet;

use futures::future::join_all;
use futures::join;
use jiff::Timestamp;

use super::Past;
use crate::collect::change::{ChangeQuestion, SharedTree};
use crate::collect::history::HistoryCollector;
use crate::collect::subject::SubjectCollector;
use crate::collect::{Remote, convert, gap};
use crate::extract::Fingerprint;
use crate::github::changes::MAX_COMPARED_FILES;
use crate::github::queries::checks;
use crate::github::{GitHub, GitHubError};
use crate::snapshot::{Files, Job, Moment, PastPull, PullNumber, Run, Sha, Snapshot};
use crate::verdict::{failed_by_itself, files_could_matter};

const SECONDS_A_DAY: i64 = 24 * 60 * 60;

impl Past<'_> {
    /// All that a verdict would have read at `moment`. `None` if its jobs were only interrupted, or
    /// followed others.
    pub async fn replay(&self, github: &GitHub, moment: &Moment<'_>) -> Option<Snapshot> {
        let remote = &self.remote(github);
        let mut snapshot = self.archive.as_of(moment, self.scope.window);
        let mut history = HistoryCollector::until(moment.at, self.scope, &mut snapshot.history);
        let mut subject = SubjectCollector::of_the_past();
        let failures = subject.fetch_failures(remote, &snapshot).await;
        subject.add_failures(remote, &mut snapshot, failures).await;
        snapshot.cut_at(moment.at);
        if !has_a_root(&snapshot, moment) {
            return None;
        }

        if moment.pull.opened_at < self.listed_since {
            add_unlisted_pushes(remote, &mut snapshot).await;
        }
        if !snapshot.subject.files.complete && files_could_matter(&snapshot) {
            match files_at(remote, moment.pull, &moment.run.head_sha).await {
                Ok(files) => snapshot.subject.files = files,
                Err(error) => {
                    snapshot
                        .subject
                        .gaps
                        .push(gap("the changed files", &error, "contents: read"))
                }
            }
        }
        history.list_jobs(remote, &mut snapshot).await;
        snapshot.cut_at(moment.at);

        let question =
            ChangeQuestion::of_the_past(&snapshot, &moment.pull.base, self.tree_for(moment));
        if self.scope.is_a_spot_check {
            history.read_fewer_logs(remote, question.requests());
        }
        let (change, ()) = join!(
            question.fetch(github, &remote.repo),
            history.read_logs(remote, &mut snapshot, &|_| {})
        );
        change.add_to(&mut snapshot.subject);
        self.add_files_of_witnesses(remote, &mut snapshot, moment.at)
            .await;
        snapshot.cut_at(moment.at);
        snapshot.sort();
        Some(snapshot)
    }

    /// The base as the moment's day began. A tree for each head would double the requests.
    fn tree_for(&self, moment: &Moment) -> Option<SharedTree> {
        let midnight = moment.at.as_second() / SECONDS_A_DAY * SECONDS_A_DAY;
        let midnight = Timestamp::from_second(midnight).ok()?;
        Some(SharedTree {
            commit: self
                .archive
                .tip_of(&moment.pull.base_branch, midnight)?
                .clone(),
            listed: self.trees.clone(),
        })
    }

    /// What the other pull requests that had the same failure were changing at the time.
    async fn add_files_of_witnesses(
        &self,
        remote: &Remote<'_>,
        snapshot: &mut Snapshot,
        time: Timestamp,
    ) {
        let mut requests = Vec::new();
        for number in witnesses_without_files(snapshot) {
            if let Some(pull) = self.archive.pull(number)
                && let Some(head) = self.archive.head_of(pull, time)
            {
                requests.push(async move { (number, files_at(remote, pull, head).await) });
            }
        }
        for (number, files) in join_all(requests).await {
            // One whose files stay unknown counts as involved, which clears less.
            let mut pulls = snapshot.history.pulls.iter_mut();
            if let (Some(pull), Ok(files)) = (pulls.find(|its| its.number == number), files) {
                pull.files = files;
            }
        }
    }
}

fn has_a_root(snapshot: &Snapshot, moment: &Moment) -> bool {
    let mut jobs = snapshot.subject.runs.iter().flat_map(Run::jobs_with_run);
    jobs.any(|(run, job)| {
        moment.jobs.iter().any(|its| its.is(job)) && failed_by_itself(snapshot, run, job)
    })
}

async fn files_at(remote: &Remote<'_>, pull: &PastPull, head: &Sha) -> Result<Files, GitHubError> {
    let (cache, repo) = (remote.github.cache(), &remote.repo);
    let key = format!("files of {repo} from {} to {head}", pull.base);
    if let Some(files) = cache.get(&key) {
        return Ok(files);
    }
    // The reply holds the patches too, which the verdict may want next.
    let listed = remote
        .github
        .patches_between(repo, &pull.base.0, &head.0)
        .await?;
    let files = Files {
        complete: (1..MAX_COMPARED_FILES).contains(&listed.len()),
        paths: listed.into_iter().map(|file| file.filename).collect(),
    };
    cache.put(&key, &files);
    Ok(files)
}

/// The runs of the few commits before the head, which a verdict sees however old they are.
async fn add_unlisted_pushes(remote: &Remote<'_>, snapshot: &mut Snapshot) {
    let section = checks::lineage(&remote.repo, &snapshot.subject.head.0, None);
    let Ok(Some(mut lineage)) = remote.github.ask(section).await else {
        snapshot.subject.pushes_unseen = true;
        return;
    };
    let subject = &snapshot.subject;
    lineage.nodes.retain(|commit| {
        commit.oid != subject.head.0 && subject.commits.contains(&Sha(commit.oid.clone()))
    });
    let commits = lineage.nodes.into_iter();
    let mut suites: Vec<_> = commits.flat_map(|its| its.check_suites.nodes).collect();
    remote
        .github
        .fill_in_attempts(&remote.repo, suites.iter_mut().collect())
        .await;
    for run in suites.iter().map(convert::run_of_suite) {
        snapshot.history.add_run(run);
    }
}

fn witnesses_without_files(snapshot: &Snapshot) -> BTreeSet<PullNumber> {
    let own_jobs = snapshot.subject.runs.iter().flat_map(|run| &run.jobs);
    let ours: BTreeSet<&Fingerprint> = own_jobs.flat_map(Job::fingerprints).collect();
    let mut numbers = BTreeSet::new();
    for run in &snapshot.history.runs {
        if run
            .jobs
            .iter()
            .flat_map(Job::fingerprints)
            .any(|its| ours.contains(its))
            && let Some(pull) = snapshot.history.pull_of(run)
            && !pull.files.complete
        {
            numbers.insert(pull.number);
        }
    }
    numbers
}
