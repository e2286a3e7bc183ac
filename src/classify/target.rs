//! What the user named, as it was typed.

use std::str::FromStr;

use crate::repository::address::RepoAddress;
use crate::repository::git;
use crate::snapshot::{JobId, PullNumber, RunId, Subject};
use crate::text::regex;

/// Fewer digits may be a branch's name.
const WHOLE_SHA: usize = 40;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Target {
    Pull(PullNumber),
    /// The pull request of the checked-out branch.
    Current,
    /// The open pull request from the branch of this name.
    PullFrom(String),
    /// With the pull request that its address names.
    Run(RunId, Option<PullNumber>),
    Job(JobId),
    /// The start of a SHA, in lower case.
    Commit(String),
    /// `None` for the default branch.
    Branch(Option<String>),
}

/// A target as it was typed, which may name its repository too.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct NamedTarget {
    pub repo: Option<RepoAddress>,
    pub target: Target,
}

impl FromStr for NamedTarget {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text.trim()).ok_or(if text.contains("://") {
            "this is not the address of a pull request, a run, a job or a commit on GitHub. For a \
             check of another host, give its pull request"
        } else {
            "give a command; a pull request as 1234, owner/name#1234, its branch or `current`; or \
             the address of a pull request, a run, a job or a commit"
        })
    }
}

impl NamedTarget {
    fn parse(text: &str) -> Option<Self> {
        let address = regex!(
            r"^((?:https?://)?(?:[^/]+/)??[^/]+/[^/]+)/(pull|actions/runs|runs|commit)/([^/?#]+)(.*)$"
        );
        let (repo, target) = if let Some(found) = address.captures(text) {
            let (_, [repo, kind, id, rest]) = found.extract();
            (Some(repo), Target::at_address(kind, id, rest)?)
        } else if let Some((repo, digits)) = text.split_once('#') {
            (
                Some(repo).filter(|its| !its.is_empty()),
                Target::Pull(pull_number(digits)?),
            )
        } else {
            (None, Target::of_word(text)?)
        };
        Some(Self {
            repo: repo.map(str::parse).transpose().ok()?,
            target,
        })
    }
}

fn pull_number(digits: &str) -> Option<PullNumber> {
    PullNumber::new(digits.parse().ok()?)
}

pub(crate) fn parse_sha(text: &str) -> Option<String> {
    regex!(r"^[0-9a-fA-F]{7,64}$")
        .is_match(text)
        .then(|| text.to_lowercase())
}

/// Whether git would take it. None of these can then mean another revision.
pub(crate) fn is_a_branch_name(text: &str) -> bool {
    let is_refused = regex!(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/.]|[/.]$");
    !text.is_empty() && !is_refused.is_match(text)
}

impl Target {
    /// `rest` is what follows the `id`, such as `/attempts/2`, `/job/7?pr=12` or `#step:3:1`.
    fn at_address(kind: &str, id: &str, rest: &str) -> Option<Self> {
        Some(match kind {
            "pull" => Self::Pull(pull_number(id)?),
            "commit" => Self::Commit(parse_sha(id)?),
            "runs" => Self::Job(JobId(id.parse().ok()?)),
            _ => {
                let hint = regex!(r"[?&]pr=(\d+)").captures(rest);
                let hint = hint.and_then(|found| pull_number(&found[1]));
                Self::Run(RunId(id.parse().ok()?), hint)
            }
        })
    }

    fn of_word(word: &str) -> Option<Self> {
        if word == "current" {
            return Some(Self::Current);
        }
        if word.bytes().all(|byte| byte.is_ascii_digit()) {
            return pull_number(word).map(Self::Pull);
        }
        if let Some(sha) = parse_sha(word).filter(|sha| sha.len() >= WHOLE_SHA) {
            return Some(Self::Commit(sha));
        }
        let branch = word.split_once(':').map_or(word, |(_, branch)| branch);
        is_a_branch_name(branch).then(|| Self::PullFrom(word.to_owned()))
    }

    /// Says so if the commit that is checked out, or the run that was named, is not what is judged.
    pub fn note_on(&self, judged: &Subject) -> Option<String> {
        let head = &judged.head;
        match self {
            Self::Current => {
                let local = git::head_commit().filter(|local| *local != head.0)?;
                Some(format!(
                    "This is about {head:.7}, the pull request's head, and the local commit is {local:.7}. \
                     Push or pull, and classify again."
                ))
            }
            Self::Run(id, _) if judged.runs.iter().all(|run| run.id() != Some(*id)) => {
                Some(format!(
                    "This is about {head:.7}, the pull request's head. Run {id} tested another commit."
                ))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target_in_the_shop(text: &str) -> Target {
        let NamedTarget { repo, target } = text.parse().unwrap();
        assert!(
            repo.is_none_or(|it| it.to_string() == "acme/shop"),
            "{text}"
        );
        target
    }

    #[test]
    fn every_spelling_of_a_pull_request_is_understood() {
        for text in [
            "12",
            "#12",
            "acme/shop#12",
            "acme/shop/pull/12",
            "https://github.com/acme/shop/pull/12/files?w=1",
            "https://github.com/acme/shop/pull/12/checks?check_run_id=5",
            "github.com/acme/shop/pull/12#top",
        ] {
            assert_eq!(
                target_in_the_shop(text),
                Target::Pull(PullNumber(12)),
                "{text}"
            );
        }
    }

    #[test]
    fn the_address_of_a_run_a_job_or_a_commit_is_understood() {
        let run = |hint: Option<u64>| Target::Run(RunId(9), hint.map(PullNumber));
        for (path, target) in [
            ("actions/runs/9", run(None)),
            ("actions/runs/9/attempts/2", run(None)),
            ("actions/runs/9/job/5#step:3:12", run(None)),
            ("actions/runs/9/job/5?pr=12", run(Some(12))),
            ("runs/5?check_suite_focus=true", Target::Job(JobId(5))),
            (
                "commit/ABCDEF0/checks",
                Target::Commit("abcdef0".to_owned()),
            ),
        ] {
            assert_eq!(
                target_in_the_shop(&format!("https://github.com/acme/shop/{path}")),
                target
            );
        }
    }

    #[test]
    fn any_other_word_is_a_branch() {
        for text in ["fix/cart", "ana:patch-1", "12-fix"] {
            assert_eq!(target_in_the_shop(text), Target::PullFrom(text.to_owned()));
        }
    }

    #[test]
    fn what_names_nothing_is_refused() {
        let issue = "https://github.com/acme/shop/issues/12";
        let run = "https://github.com/acme/shop/actions/runs/last";
        for text in [
            "",
            "0",
            "-3",
            "two words",
            "99999999999",
            "acme#12",
            "main~1",
            issue,
            run,
        ] {
            assert!(text.parse::<NamedTarget>().is_err(), "{text}");
        }
    }
}
