//! The same checks on the base, on earlier pushes and on other pull requests.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use futures::future::OptionFuture;
use futures::join;
use jiff::{SignedDuration, Timestamp};

use super::commits::{Commit, Lister};
use super::runs;
use crate::collect::{Remote, Scope, gap};
use crate::github::GitHubError;
use crate::github::queries::external;
use crate::report::Gap;
use crate::snapshot::{Extent, Job, PipelineId, Run, Sha, Snapshot};
use crate::verdict::needs;

const PERMISSION: &str = "statuses: read";
/// The red commits of the base whose earlier statuses are read.
const RED_BASE_COMMITS: usize = 40;

struct Limits {
    pages_of_the_base: usize,
    pages_of_pulls: usize,
    /// The other commits whose earlier statuses are read, to find a failure that then passed.
    commits_to_open: usize,
}

const USUAL: Limits = Limits {
    pages_of_the_base: 2,
    pages_of_pulls: 1,
    commits_to_open: 12,
};
const DEEP: Limits = Limits {
    pages_of_the_base: 10,
    pages_of_pulls: 6,
    commits_to_open: 300,
};

pub(super) async fn add(
    remote: &Remote<'_>,
    snapshot: &mut Snapshot,
    scope: &Scope,
    apps: BTreeSet<String>,
) {
    let since = crate::time::ago(scope.window);
    let lister = Lister {
        remote,
        since,
        apps,
    };
    let limits = if scope.deep { &DEEP } else { &USUAL };
    let extent = match list(&lister, snapshot, limits).await {
        Ok(extent) => extent,
        Err(error) => {
            let what = "these checks on the base and on earlier pushes";
            snapshot.history.gaps.push(gap(what, &error, PERMISSION));
            snapshot.subject.pushes_unseen = true;
            Extent::Failed
        }
    };
    for pipeline in pipelines_of(snapshot) {
        snapshot.history.set_extent(&pipeline, extent);
    }
}

async fn list(
    lister: &Lister<'_>,
    snapshot: &mut Snapshot,
    limits: &Limits,
) -> Result<Extent, GitHubError> {
    let (remote, subject) = (lister.remote, &snapshot.subject);
    let mut tested = tested_bases(snapshot);
    let wants_history = needs(snapshot)
        .iter()
        .any(|need| need.run.is_external() && need.wants_history());
    let own = subject.pull().map(|pull| {
        remote.github.ask(external::last_commits(
            &remote.repo,
            pull.number.0,
            lister.suites(),
        ))
    });
    let (base, own, pulls) = join!(
        lister.base(&subject.base_branch, &tested, limits.pages_of_the_base),
        OptionFuture::from(own),
        OptionFuture::from(wants_history.then(|| lister.pulls(limits.pages_of_pulls))),
    );
    let (base, own) = (base?, own.transpose()?);
    let on_the_base: BTreeSet<Sha> = base
        .items
        .iter()
        .map(|its| its.place.commit.clone())
        .collect();
    if !tested.is_subset(&on_the_base) {
        return Err(GitHubError::NotFound);
    }
    let mut is_whole = base.is_whole;
    let mut commits = base.items;
    if let Some((own, branch)) = own.zip(subject.branch.as_ref()) {
        let own = own.nodes.into_iter().map(|its| its.commit);
        let own = lister.branch_commits(own, branch, subject.branched_from.clone(), &on_the_base);
        let head = own.iter().find(|its| its.place.commit == subject.head);
        let contained = head.and_then(|head| head.place.contained_base.clone());
        commits.extend(own);
        tested.extend(contained.clone());
        set_contained_base(snapshot, contained);
    }
    let mut merged_heads = BTreeSet::new();
    match pulls {
        None => {}
        Some(Ok(pulls)) => {
            is_whole &= pulls.is_whole;
            for pull in pulls.items {
                let (head, is_a_fork) = (
                    Sha(pull.head.head_ref_oid.clone()),
                    pull.head.is_cross_repository,
                );
                let is_merged = pull.head.state == "MERGED";
                let mut its = lister.commits_of(pull, &on_the_base);
                // A fork chooses its own log text, so only a head that was merged is evidence.
                its.retain(|its| !is_a_fork || (is_merged && its.place.commit == head));
                commits.extend(its);
                merged_heads.extend((is_a_fork && is_merged).then_some(head));
            }
        }
        Some(Err(error)) => {
            let unread = gap("these checks on other pull requests", &error, PERMISSION);
            snapshot.history.gaps.push(unread);
        }
    }
    let mut seen = BTreeSet::from([snapshot.subject.head.clone()]);
    commits.retain(|its| seen.insert(its.place.commit.clone()));

    lister.add_check_runs(&mut commits).await?;
    let others = if wants_history {
        limits.commits_to_open
    } else {
        0
    };
    let opened = commits_to_open(
        &mut commits,
        snapshot,
        others,
        remote.github.spare_requests(),
    );
    if let Err(error) = lister.add_earlier_statuses(opened).await {
        let unread = gap("the earlier statuses of some commits", &error, PERMISSION);
        snapshot.history.gaps.push(unread);
    }
    add_runs(lister, snapshot, &commits, &tested, &merged_heads);
    Ok(if is_whole {
        Extent::Complete
    } else {
        Extent::Truncated
    })
}

fn add_runs(
    lister: &Lister,
    snapshot: &mut Snapshot,
    commits: &[Commit],
    tested: &BTreeSet<Sha>,
    merged_heads: &BTreeSet<Sha>,
) {
    let pipelines = pipelines_of(snapshot);
    let names = own_jobs(snapshot)
        .filter(|job| !job.findings().is_some_and(|its| its.mirrors_other_jobs))
        .map(|job| job.name.clone())
        .collect();
    for commit in commits {
        let (place, sha) = (&commit.place, &commit.place.commit);
        let is_own = snapshot.subject.commits.contains(sha);
        let mut runs = lister.runs_of(commit, &names);
        for pipeline in &pipelines {
            let position = runs
                .iter()
                .position(|run| run.pipeline_id() == Some(pipeline));
            let mut run = match position {
                Some(at) => runs.swap_remove(at),
                // The verdict must find a tested commit on the base, and one that was not seen whole.
                None if tested.contains(sha) || !commit.has_all_check_runs() => {
                    let mut run = runs::empty_run(place, pipeline.clone(), false);
                    (run.created_at, run.updated_at) = (commit.committed_at, commit.committed_at);
                    run.listed.everything = commit.has_all_check_runs();
                    run
                }
                None => continue,
            };
            run.listed.everything &= commit.has_earlier_statuses || !is_own;
            if merged_heads.contains(sha) {
                snapshot.history.merged_fork_runs.insert(run.key.clone());
            }
            if is_own || !place.is_of_a_pull || run.updated_at >= lister.since {
                snapshot.history.add_run(run);
            }
        }
    }
    if commits.iter().any(|its| !its.has_all_check_runs()) {
        let unread = Gap::new(
            "the check runs of some commits",
            "they could not all be listed",
        );
        snapshot.history.gaps.push(unread);
    }
}

/// Those whose earlier statuses could block come first. Then those that were most likely rerun.
fn commits_to_open<'a>(
    commits: &'a mut [Commit],
    snapshot: &Snapshot,
    max_others: usize,
    affordable: usize,
) -> Vec<&'a mut Commit> {
    let (mut own, mut red_on_the_base, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for commit in commits.iter_mut().filter(|its| !its.has_earlier_statuses) {
        if snapshot.subject.commits.contains(&commit.place.commit) {
            own.push(commit);
        } else if !commit.place.is_of_a_pull && commit.has_a_red_status() {
            red_on_the_base.push(commit);
        } else {
            others.push(commit);
        }
    }
    let tested_at = own_jobs(snapshot).filter_map(|job| job.started_at).max();
    let tested_at = tested_at.unwrap_or(Timestamp::MAX);
    red_on_the_base.sort_by_key(|its| its.committed_at.duration_since(tested_at).abs());
    red_on_the_base.truncate(RED_BASE_COMMITS);
    others.sort_by_cached_key(|commit| Reverse(lateness(commit)));
    let affordable = affordable.saturating_sub(own.len() + red_on_the_base.len());
    others.truncate(max_others.min(affordable));
    own.into_iter()
        .chain(red_on_the_base)
        .chain(others)
        .collect()
}

/// How long after the commit's other checks its last green one came. A rerun makes it late.
fn lateness(commit: &Commit) -> Option<SignedDuration> {
    let times = || commit.statuses.iter().filter_map(|job| job.started_at);
    let passes = commit.statuses.iter().filter(|job| job.has_passed());
    let last_pass = passes.filter_map(|job| job.started_at).max()?;
    let first = times().min().filter(|_| times().count() > 1);
    Some(last_pass.duration_since(first.unwrap_or(commit.committed_at)))
}

fn own_runs(snapshot: &Snapshot) -> impl Iterator<Item = &Run> {
    snapshot.subject.runs.iter().filter(|run| run.is_external())
}

fn own_jobs(snapshot: &Snapshot) -> impl Iterator<Item = &Job> {
    own_runs(snapshot).flat_map(Run::latest_jobs)
}

fn pipelines_of(snapshot: &Snapshot) -> Vec<PipelineId> {
    own_runs(snapshot)
        .filter_map(Run::pipeline_id)
        .cloned()
        .collect()
}

fn tested_bases(snapshot: &Snapshot) -> BTreeSet<Sha> {
    let subject = &snapshot.subject;
    let mut tested = BTreeSet::new();
    for run in own_runs(snapshot) {
        if run.event().is_some_and(|event| event.tests_a_merge()) {
            tested.extend(run.latest_jobs().filter_map(Job::base_outside));
        } else {
            tested.extend(subject.branched_from.clone());
        }
    }
    tested
}

/// Where the head is tested unmerged, its base is the newest commit of the base that it holds.
fn set_contained_base(snapshot: &mut Snapshot, contained: Option<Sha>) {
    for run in &mut snapshot.subject.runs {
        if run.event().is_some_and(|event| event.is_push()) {
            for outside in run.jobs.iter_mut().filter_map(|job| job.outside.as_mut()) {
                outside.tested_base = contained.clone();
            }
        }
    }
}
