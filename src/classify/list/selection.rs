//! Which pull requests are listed. The filters come before the limit.

use std::collections::BTreeSet;

use futures::future::join_all;

use crate::collect::{CollectError, reading};
use crate::github::queries::listing::{self, Listed};
use crate::github::queries::pulls;
use crate::github::{GitHub, GitHubError, Repo, SharedReads};
use crate::snapshot::PullNumber;

const DEFAULT_LIMIT: usize = 30;

pub(crate) struct Selection {
    /// Empty for the open pull requests.
    pub numbers: Vec<PullNumber>,
    /// A login, or `@me`.
    pub author: Option<String>,
    pub label: Option<String>,
    /// By default 30 of the open ones, or all that are named.
    pub limit: Option<usize>,
}

pub(super) struct Choice {
    pub pulls: Vec<Chosen>,
    /// The limit left some out.
    pub has_more: bool,
}

/// What is known of a pull request before it is judged.
pub(super) struct Chosen {
    pub number: PullNumber,
    pub title: Option<String>,
    pub author: Option<String>,
    pub url: Option<String>,
    pub head_sha: Option<String>,
}

impl Selection {
    pub(super) async fn choose(
        &self,
        reads: &SharedReads,
        repo: &Repo,
    ) -> Result<Choice, CollectError> {
        let github = reads.open().map_err(reading("from GitHub"))?;
        let author = self.login(&github).await?;
        let (mut pulls, limit) = if self.numbers.is_empty() {
            let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
            let open = self.open(&github, repo, author.as_deref(), limit).await;
            (open.map_err(reading("the open pull requests"))?, limit)
        } else {
            let named = self.named(reads, repo, author.as_deref()).await;
            (named, self.limit.unwrap_or(usize::MAX))
        };
        let has_more = pulls.len() > limit;
        pulls.truncate(limit);
        Ok(Choice { pulls, has_more })
    }

    async fn login(&self, github: &GitHub) -> Result<Option<String>, CollectError> {
        if self.author.as_deref() != Some("@me") {
            return Ok(self.author.clone());
        }
        let viewer = github.ask(pulls::viewer()).await;
        Ok(Some(viewer.map_err(reading("whose token it is"))?))
    }

    /// More than `limit`, if there are. The author is filtered here, since only search could do it
    /// at GitHub, and its index lags.
    async fn open(
        &self,
        github: &GitHub,
        repo: &Repo,
        author: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Chosen>, GitHubError> {
        let (mut pulls, mut seen, mut cursor) = (Vec::new(), BTreeSet::new(), None);
        loop {
            let section = listing::open(repo, self.label.as_deref(), cursor.as_deref());
            let page = github.ask(section).await?;
            cursor = page.next();
            let seen_before = seen.len();
            for pull in page.nodes {
                // An update between two pages moves the others down, so one can be on both.
                if seen.insert(pull.number) && may_be_by(&pull, author) {
                    pulls.push(Chosen::from(pull));
                }
            }
            if cursor.is_none() || pulls.len() > limit || seen.len() == seen_before {
                return Ok(pulls);
            }
        }
    }

    /// One that cannot be read stays, and its verdict says what is wrong.
    async fn named(&self, reads: &SharedReads, repo: &Repo, author: Option<&str>) -> Vec<Chosen> {
        let (mut numbers, mut seen) = (self.numbers.clone(), BTreeSet::new());
        numbers.retain(|number| seen.insert(number.0));
        let read =
            async |number: &PullNumber| reads.open()?.ask(listing::named(repo, number.0)).await;
        let answers = join_all(numbers.iter().map(read)).await;
        let mut pulls = Vec::new();
        for (number, answer) in numbers.into_iter().zip(answers) {
            match answer {
                Ok(pull) if may_be_by(&pull, author) && self.label_fits(&pull) => {
                    pulls.push(pull.into())
                }
                Ok(_) => {}
                Err(_) => pulls.push(Chosen::unread(number)),
            }
        }
        pulls
    }

    fn label_fits(&self, pull: &Listed) -> bool {
        let Some(wanted) = &self.label else {
            return true;
        };
        let mut labels = pull.labels.iter().flat_map(|page| &page.nodes);
        labels.any(|label| label.name.to_lowercase() == wanted.to_lowercase())
    }
}

/// One whose author could not be read is kept, since it may be the red one.
fn may_be_by(pull: &Listed, login: Option<&str>) -> bool {
    match (login, &pull.author) {
        (None, _) => true,
        (Some(login), Some(author)) => bare(&author.login).eq_ignore_ascii_case(bare(login)),
        (Some(_), None) => pull.author_failed,
    }
}

/// A bot is `name` in GraphQL, `name[bot]` on its page and `app/name` in `gh`.
fn bare(login: &str) -> &str {
    let login = login.trim_start_matches('@').trim_start_matches("app/");
    login.trim_end_matches("[bot]")
}

impl Chosen {
    fn unread(number: PullNumber) -> Self {
        Self {
            number,
            title: None,
            author: None,
            url: None,
            head_sha: None,
        }
    }
}

impl From<Listed> for Chosen {
    fn from(pull: Listed) -> Self {
        Self {
            number: PullNumber(pull.number),
            title: pull.title,
            author: pull.author.map(|author| author.login),
            url: Some(pull.url),
            head_sha: Some(pull.head_ref_oid),
        }
    }
}
