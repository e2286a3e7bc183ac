//! A report comes from a job that read a stranger's logs, so it is checked before a token that can write acts on it.

use super::{PublishError, Publisher, reading};
use crate::github::Repo;
use crate::github::queries::pulls::{self, PullHead};
use crate::report::{Action, Classification, FlakeReport, Report, Status, SubjectKind};

/// A report that names a real place, and does not contradict itself.
pub(crate) struct ValidReport {
    pub(super) report: Report,
    pub repo: Repo,
}

impl ValidReport {
    pub fn new(report: Report) -> Result<Self, PublishError> {
        let repo = repo_named(&report.repo)?;
        match fault_in(&report) {
            Some(why) => Err(PublishError::Invalid(why.to_owned())),
            None => Ok(Self { report, repo }),
        }
    }
}

fn repo_named(name: &str) -> Result<Repo, PublishError> {
    Repo::parse(name).ok_or_else(|| PublishError::Invalid("`repo` is not OWNER/NAME".to_owned()))
}

fn fault_in(report: &Report) -> Option<&'static str> {
    let (checks, sha) = (&report.classifications, &report.head_sha);
    let listed = checks
        .iter()
        .map(|check| (check.classification, check.action));
    let omitted = report
        .omitted
        .iter()
        .map(|group| (group.classification, group.action));
    let verdicts: Vec<(Classification, Action)> = listed.chain(omitted).collect();
    let summary = &report.summary;
    let has_blockers = verdicts.iter().any(|(class, _)| class.blocks_merge())
        || [summary.genuine, summary.deterministic, summary.unknown] != [0; 3];
    let is_of_a_pull = report.subject.kind == SubjectKind::PullRequest;
    if report.subject.kind == SubjectKind::Other {
        Some("its subject is of a kind that this release does not know")
    } else if !is_of_a_pull && (report.pr_number != 0 || report.subject.branch.is_none()) {
        Some("its subject needs a `branch`, and 0 as `pr_number`")
    } else if is_of_a_pull && !matches!(i32::try_from(report.pr_number), Ok(1..)) {
        Some("`pr_number` is not a pull request's")
    } else if !matches!(sha.len(), 40 | 64) || !sha.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        Some("`head_sha` is not a commit's")
    } else if checks
        .iter()
        .any(|check| check.blocks_merge != check.classification.blocks_merge())
    {
        Some("`blocks_merge` contradicts a classification")
    } else if has_blockers && report.status != Status::Blocking {
        Some("`status` hides a blocking check")
    } else if verdicts.contains(&(Classification::Genuine, Action::Rerun))
        || verdicts.contains(&(Classification::Deterministic, Action::Rerun))
    {
        Some("it advises a rerun of a real failure")
    } else {
        None
    }
}

/// A flake report that names a real place, and whose numbers are possible.
pub(crate) struct ValidFlakeReport {
    pub(super) report: FlakeReport,
    pub repo: Repo,
}

impl ValidFlakeReport {
    pub fn new(report: FlakeReport) -> Result<Self, PublishError> {
        let repo = repo_named(&report.repo)?;
        if report
            .tests
            .iter()
            .any(|test| !(0.0..=1.0).contains(&test.score))
        {
            let why = "a `score` is not between 0 and 1";
            return Err(PublishError::Invalid(why.to_owned()));
        }
        Ok(Self { report, repo })
    }
}

impl Publisher<'_> {
    pub(super) async fn pull_now(&self, report: &Report) -> Result<PullHead, PublishError> {
        let pull = self.github.ask(pulls::head(self.repo, report.pr_number));
        pull.await.map_err(reading("the pull request"))
    }
}

/// Why the report is out of date, if the pull request has been pushed to since.
pub(super) fn staleness(report: &Report, pull: &PullHead) -> Option<String> {
    let (judged, head) = (&report.head_sha, &pull.head_ref_oid);
    (judged != head)
        .then(|| format!("The report is for {judged:.7}, and the head is now {head:.7}."))
}
