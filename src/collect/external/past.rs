//! For a backtest: other CI systems' runs on the default branch and on the pull requests for it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use jiff::Timestamp;

use super::commits::{Commit, Lister};
use crate::collect::Remote;
use crate::github::GitHubError;
use crate::github::queries::Page;
use crate::github::queries::external::SampledPull;
use crate::providers::Providers;
use crate::report::Gap;
use crate::snapshot::Run;

const MAX_PAGES: usize = 10;
/// Each costs a request.
const MAX_COMMITS: usize = 1_000;

pub(in crate::collect) struct SystemsInUse {
    /// Those of the systems that post check runs.
    apps: BTreeSet<String>,
}

impl SystemsInUse {
    /// `None` if no check of the sample has a provider's address.
    pub fn in_sample(sample: Page<SampledPull>, providers: &Providers) -> Option<Self> {
        let is_known = |url: &Option<String>| {
            url.as_ref()
                .is_some_and(|url| providers.recognise(url).is_some())
        };
        let (mut apps, mut has_statuses) = (BTreeSet::new(), false);
        for head in sample.nodes.into_iter().flat_map(|pull| pull.commits.nodes) {
            let mut statuses = head
                .commit
                .statuses
                .status
                .iter()
                .flat_map(|its| &its.contexts);
            has_statuses |= statuses.any(|status| is_known(&status.target_url));
            for suite in head
                .commit
                .check_suites
                .into_iter()
                .flat_map(|page| page.nodes)
            {
                if suite
                    .check_runs
                    .nodes
                    .iter()
                    .any(|check| is_known(&check.details_url))
                {
                    apps.extend(suite.app.map(|app| app.name));
                }
            }
        }
        (has_statuses || !apps.is_empty()).then_some(Self { apps })
    }

    /// The runs from `since` on, and a gap if that is not all of them.
    pub async fn runs(
        self,
        remote: &Remote<'_>,
        branch: &str,
        since: Timestamp,
    ) -> Result<(Vec<Run>, Option<Gap>), GitHubError> {
        let lister = Lister {
            remote,
            since,
            apps: self.apps,
        };
        let no_others = BTreeSet::new();
        let (base, pulls) = futures::try_join!(
            lister.base(branch, &no_others, MAX_PAGES),
            lister.pulls(MAX_PAGES)
        )?;
        let mut seen: BTreeSet<_> = base
            .items
            .iter()
            .map(|its| its.place.commit.clone())
            .collect();
        let mut of_pulls = Vec::new();
        for pull in pulls
            .items
            .into_iter()
            .filter(|pull| pull.head.base_ref_name == branch)
        {
            of_pulls.extend(lister.commits_of(pull, &seen));
        }
        of_pulls.retain(|its| seen.insert(its.place.commit.clone()));
        let mut commits = base.items;
        commits.append(&mut of_pulls);
        lister.add_check_runs(&mut commits).await?;

        let last_result = |commit: &Commit| commit.checks().filter_map(|job| job.started_at).max();
        commits.retain(|commit| last_result(commit) >= Some(since));
        commits.sort_by_cached_key(|commit| Reverse(last_result(commit)));
        // Without its earlier statuses a commit would hide its flakes, and so bend the rates.
        let is_whole = base.is_whole && pulls.is_whole && commits.len() <= MAX_COMMITS;
        commits.truncate(MAX_COMMITS);
        let unopened = commits.iter_mut().filter(|its| !its.has_earlier_statuses);
        lister.add_earlier_statuses(unopened.collect()).await?;

        let on_pulls = commits.iter().filter(|its| its.place.is_of_a_pull);
        let red = on_pulls
            .flat_map(Commit::checks)
            .filter(|job| job.outcome.is_red());
        let names = red.map(|job| job.name.clone()).collect();
        let runs = commits
            .iter()
            .flat_map(|commit| lister.runs_of(commit, &names));
        let gap = Gap::new(
            "older checks of other CI systems",
            "there are too many to list",
        );
        Ok((runs.collect(), (!is_whole).then_some(gap)))
    }
}
