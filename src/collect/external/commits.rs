//! The base's and pull requests' commits, with the checks that other CI systems posted on them.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::{join_all, try_join_all};
use jiff::{SignedDuration, Timestamp};

use super::runs::{self, Place, Posted};
use crate::collect::all_tries::{Answers, add_by_checks_api};
use crate::collect::{Remote, convert};
use crate::github::GitHubError;
use crate::github::queries::external::{self, CheckedCommit, CheckedPull, Suites};
use crate::snapshot::{Branch, Job, Run, Sha, Source};

const COMMITS_A_PAGE: usize = 100;
/// Of a tested base that is older than those pages.
const ANCESTORS: usize = 20;
const ONE_SECOND: SignedDuration = SignedDuration::from_secs(1);

pub(super) struct Lister<'a> {
    pub remote: &'a Remote<'a>,
    pub since: Timestamp,
    /// The apps whose check runs are wanted beside the statuses.
    pub apps: BTreeSet<String>,
}

pub(super) struct Commit {
    pub place: Place,
    /// On the base, each is earlier than its child's.
    pub committed_at: Timestamp,
    /// The latest of each context, until `has_earlier_statuses`.
    pub statuses: Vec<Job>,
    pub has_earlier_statuses: bool,
    suites: Vec<Run>,
    has_all_suites: bool,
}

/// What was listed, and whether it goes back to the start of the window.
pub(super) struct Listed<T> {
    pub items: Vec<T>,
    pub is_whole: bool,
}

impl Lister<'_> {
    pub fn suites(&self) -> Suites {
        if self.apps.is_empty() {
            Suites::NotWanted
        } else {
            Suites::Wanted
        }
    }

    /// The branch's own commits in the window, and each of `tested` with its nearest ancestors.
    pub async fn base(
        &self,
        branch: &str,
        tested: &BTreeSet<Sha>,
        max_pages: usize,
    ) -> Result<Listed<Commit>, GitHubError> {
        let (github, repo) = (self.remote.github, &self.remote.repo);
        let older = try_join_all(tested.iter().map(|sha| {
            github.ask(external::ancestors(
                repo,
                &sha.0,
                (ANCESTORS, None),
                self.suites(),
            ))
        }));
        let (recent, older) = futures::try_join!(self.recent_commits(branch, max_pages), older)?;
        let tip = recent.items.first().map(|commit| commit.oid.clone());
        let older = older.into_iter().flatten().flat_map(|page| page.nodes);
        let all = recent.items.into_iter().chain(older);
        let mut unplaced: BTreeMap<String, CheckedCommit> =
            all.map(|its| (its.oid.clone(), its)).collect();

        // A history holds the commits of merged branches too, so only first parents are followed.
        let mut items = Vec::new();
        for start in tip.into_iter().chain(tested.iter().map(Sha::to_string)) {
            let (mut next, mut child_at) = (Some(start), Timestamp::MAX);
            while let Some(listed) = next.and_then(|sha| unplaced.remove(&sha)) {
                next = listed
                    .parents
                    .nodes
                    .first()
                    .map(|parent| parent.oid.clone());
                let mut commit = self.commit(listed, Branch::here(branch), None, false);
                child_at = commit
                    .committed_at
                    .min(child_at.checked_sub(ONE_SECOND).unwrap_or(child_at));
                commit.committed_at = child_at;
                items.push(commit);
            }
        }
        let is_whole = recent.is_whole;
        Ok(Listed { items, is_whole })
    }

    async fn recent_commits(
        &self,
        branch: &str,
        max_pages: usize,
    ) -> Result<Listed<CheckedCommit>, GitHubError> {
        let (mut items, mut cursor) = (Vec::new(), None::<String>);
        let revision = format!("refs/heads/{branch}");
        for _ in 0..max_pages {
            let page = (COMMITS_A_PAGE, cursor.as_deref());
            let section = external::ancestors(&self.remote.repo, &revision, page, self.suites());
            let page = self.remote.github.ask(section).await?;
            cursor = page.as_ref().and_then(|page| page.next());
            items.extend(page.into_iter().flat_map(|page| page.nodes));
            if cursor.is_none()
                || items
                    .last()
                    .is_none_or(|its| its.committed_date < self.since)
            {
                return Ok(Listed {
                    items,
                    is_whole: true,
                });
            }
        }
        Ok(Listed {
            items,
            is_whole: false,
        })
    }

    /// The pull requests that were updated in the window, newest first.
    pub async fn pulls(&self, max_pages: usize) -> Result<Listed<CheckedPull>, GitHubError> {
        let (mut items, mut cursor) = (Vec::new(), None::<String>);
        for _ in 0..max_pages {
            let section =
                external::checked_pulls(&self.remote.repo, cursor.as_deref(), self.suites());
            let page = self.remote.github.ask(section).await?;
            cursor = page.next();
            items.extend(page.nodes);
            if cursor.is_none() || items.last().is_none_or(|its| its.updated_at < self.since) {
                items.retain(|pull| pull.updated_at >= self.since);
                return Ok(Listed {
                    items,
                    is_whole: true,
                });
            }
        }
        Ok(Listed {
            items,
            is_whole: false,
        })
    }

    pub fn commits_of(&self, pull: CheckedPull, base: &BTreeSet<Sha>) -> Vec<Commit> {
        let first = pull.first.nodes.first();
        let parent = first.and_then(|first| first.commit.parents.nodes.first());
        let branch = convert::branch_of_pull(&pull.head, &self.remote.repo);
        let commits = pull.commits.nodes.into_iter().map(|its| its.commit);
        self.branch_commits(
            commits,
            &branch,
            parent.map(|its| Sha(its.oid.clone())),
            base,
        )
    }

    /// A pull request's commits, oldest first. A merge of the `base` moves the commit that they hold.
    pub fn branch_commits(
        &self,
        listed: impl Iterator<Item = CheckedCommit>,
        branch: &Branch,
        mut contained: Option<Sha>,
        base: &BTreeSet<Sha>,
    ) -> Vec<Commit> {
        let mut commits = Vec::new();
        for commit in listed {
            let merged = commit.parents.nodes.get(1).map(|its| Sha(its.oid.clone()));
            contained = merged.filter(|sha| base.contains(sha)).or(contained);
            commits.push(self.commit(commit, branch.clone(), contained.clone(), true));
        }
        commits
    }

    fn commit(
        &self,
        listed: CheckedCommit,
        branch: Branch,
        contained_base: Option<Sha>,
        is_of_a_pull: bool,
    ) -> Commit {
        let suites = listed.check_suites.iter().flat_map(|page| &page.nodes);
        let mut suites: Vec<Run> = suites.map(convert::run_of_suite).collect();
        suites.retain(|run| matches!(&run.source, Source::App(app) if self.apps.contains(app)));
        let statuses = listed.status.into_iter().flat_map(|its| its.contexts);
        let mut statuses: Vec<Job> = statuses.map(convert::job_of_status).collect();
        let providers = self.remote.jobs.providers();
        statuses.retain(|job| {
            job.url
                .as_ref()
                .is_some_and(|url| providers.recognise(url).is_some())
        });
        Commit {
            place: Place {
                commit: Sha(listed.oid),
                branch: Some(branch),
                is_of_a_pull,
                contained_base,
            },
            committed_at: listed.committed_date,
            has_earlier_statuses: statuses.is_empty(),
            statuses,
            has_all_suites: !suites.is_empty()
                || listed.check_suites.is_none_or(|page| page.is_whole()),
            suites,
        }
    }

    pub async fn add_check_runs(&self, commits: &mut [Commit]) -> Result<(), GitHubError> {
        let mut suites: Vec<&mut Run> =
            commits.iter_mut().flat_map(|its| &mut its.suites).collect();
        add_by_checks_api(self.remote.github, &mut suites, Answers::Cached).await
    }

    /// At a request a commit, since GraphQL has only the latest. The error is one commit's.
    pub async fn add_earlier_statuses(&self, commits: Vec<&mut Commit>) -> Result<(), GitHubError> {
        let requests = commits.into_iter().map(async |commit| {
            let earlier = self.finished_statuses(commit).await?;
            // Of two postings of one try the first is kept, and these have their starts.
            commit.statuses.splice(..0, earlier);
            commit.has_earlier_statuses = true;
            Ok(())
        });
        join_all(requests).await.into_iter().collect()
    }

    /// They stay the same for as long as the latest do.
    async fn finished_statuses(&self, commit: &Commit) -> Result<Vec<Job>, GitHubError> {
        let (github, repo, sha) = (self.remote.github, &self.remote.repo, &commit.place.commit);
        let latest = commit
            .statuses
            .iter()
            .map(|job| (&job.key, job.started_at, job.outcome, &job.url));
        let key = format!(
            "statuses of {sha} in {repo} up to {:?}",
            Vec::from_iter(latest)
        );
        if let Some(jobs) = github.cache().get(&key) {
            return Ok(jobs);
        }
        let all = github.status_history(repo, &sha.0).await?.into_iter();
        let postings: Vec<Job> = all.map(convert::job_of_earlier_status).collect();
        let mut jobs = postings.clone();
        jobs.retain(|job| job.outcome.is_finished());
        runs::add_starts(&mut jobs, &postings, self.remote.jobs.providers());
        github.cache().put(&key, &jobs);
        Ok(jobs)
    }

    /// The commit's runs, in which the jobs that have one of `names` elsewhere have it too.
    pub fn runs_of(&self, commit: &Commit, names: &BTreeSet<String>) -> Vec<Run> {
        let (place, providers) = (&commit.place, self.remote.jobs.providers());
        let checks = commit
            .checks()
            .filter_map(|check| Posted::of(check, place, providers));
        let mut tries: Vec<Posted> = checks.collect();
        tries.iter_mut().for_each(|its| its.job.attempt = None);
        let mut tries = runs::one_for_each_try(tries);
        runs::rename(&mut tries, names);
        // Beside its jobs' own checks, that of a whole build would only cost a request.
        if tries.iter().any(|its| its.address.job.is_some()) {
            tries.retain(|its| its.address.job.is_some() || names.contains(&its.job.name));
        }
        let mut runs = runs::runs_of(place, tries);
        for run in &mut runs {
            run.listed.everything = commit.lists_what_matters();
            if !place.is_of_a_pull {
                run.created_at = commit.committed_at;
            }
        }
        runs
    }
}

impl Commit {
    pub fn checks(&self) -> impl Iterator<Item = &Job> {
        let check_runs = self.suites.iter().flat_map(|suite| &suite.jobs);
        self.statuses.iter().chain(check_runs)
    }

    pub fn has_a_red_status(&self) -> bool {
        self.statuses.iter().any(|job| job.outcome.is_red())
    }

    pub fn has_all_check_runs(&self) -> bool {
        self.has_all_suites && self.suites.iter().all(|suite| suite.listed.everything)
    }

    /// The failures behind a green status have passed since, so they can only clear.
    fn lists_what_matters(&self) -> bool {
        self.has_all_check_runs() && (self.has_earlier_statuses || !self.has_a_red_status())
    }
}
