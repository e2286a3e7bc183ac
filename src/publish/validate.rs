//! A report comes from a job that read a stranger's logs, so it is checked before a token that can write acts on it.

use super::{PublishError, Publisher, reading};
use crate::github::Repo;
use crate::github::queries::pulls;
use crate::report::{Action, CheckVerdict, Classification, FlakeReport, Report, Status, Summary};

/// A report that names a real place, and does not contradict itself.
pub(crate) struct ValidReport {
    pub(super) report: Report,
    pub repo: Repo,
}

impl ValidReport {
    pub fn new(report: Report) -> Result<Self, PublishError> {
        let invalid = |why: &str| PublishError::Invalid(why.to_owned());
        let repo = Repo::parse(&report.repo).ok_or_else(|| invalid("`repo` is not OWNER/NAME"))?;
        let checks = &report.classifications;
        let reruns_a_real_failure = |check: &CheckVerdict| {
            check.action == Action::Rerun
                && matches!(
                    check.classification,
                    Classification::Genuine | Classification::Deterministic
                )
        };
        let Summary {
            genuine,
            deterministic,
            unknown,
            ..
        } = report.summary;
        let has_blockers = checks.iter().any(|check| check.blocks_merge)
            || [genuine, deterministic, unknown] != [0; 3];
        let faults = [
            (
                report.pr_number == 0 || i32::try_from(report.pr_number).is_err(),
                "`pr_number` is not a pull request's",
            ),
            (
                !matches!(report.head_sha.len(), 40 | 64)
                    || !report.head_sha.bytes().all(|byte| byte.is_ascii_hexdigit()),
                "`head_sha` is not a commit's",
            ),
            (
                checks
                    .iter()
                    .any(|check| check.blocks_merge != check.classification.blocks_merge()),
                "`blocks_merge` contradicts a classification",
            ),
            (
                has_blockers && report.status != Status::Blocking,
                "`status` hides a blocking check",
            ),
            (
                checks.iter().any(reruns_a_real_failure),
                "it advises a rerun of a real failure",
            ),
        ];
        match faults.into_iter().find(|(is_faulty, _)| *is_faulty) {
            Some((_, why)) => Err(invalid(why)),
            None => Ok(Self { report, repo }),
        }
    }
}

/// A flake report that names a real place, and whose numbers are possible.
pub(crate) struct ValidFlakeReport {
    pub(super) report: FlakeReport,
    pub repo: Repo,
}

impl ValidFlakeReport {
    pub fn new(report: FlakeReport) -> Result<Self, PublishError> {
        let invalid = |why: &str| PublishError::Invalid(why.to_owned());
        let repo = Repo::parse(&report.repo).ok_or_else(|| invalid("`repo` is not OWNER/NAME"))?;
        if report
            .tests
            .iter()
            .any(|test| !(0.0..=1.0).contains(&test.score))
        {
            return Err(invalid("a `score` is not between 0 and 1"));
        }
        Ok(Self { report, repo })
    }
}

impl Publisher<'_> {
    /// Why the report is out of date, if the pull request has been pushed to since.
    pub(super) async fn staleness(&self, report: &Report) -> Result<Option<String>, PublishError> {
        let pull = self
            .github
            .ask(pulls::head(self.repo, report.pr_number))
            .await
            .map_err(reading("the pull request"))?;
        let (judged, head) = (&report.head_sha, &pull.head_ref_oid);
        Ok((judged != head)
            .then(|| format!("The report is for {judged:.7}, and the head is now {head:.7}.")))
    }
}
