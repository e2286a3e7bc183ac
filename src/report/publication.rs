//! What `publish` did.

use serde::Serialize;

#[derive(Debug, Serialize)]
pub(crate) struct PublishSummary {
    pub dry_run: bool,
    /// Something was written.
    pub changed: bool,
    pub results: Vec<Publication>,
    /// The reasons for the refusals, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl PublishSummary {
    pub fn of(results: Vec<Publication>, dry_run: bool) -> Self {
        let refusals: Vec<&str> = results
            .iter()
            .filter(|result| result.outcome == PublicationOutcome::Refused)
            .map(|result| result.detail.as_str())
            .collect();
        Self {
            dry_run,
            changed: !dry_run && results.iter().any(|result| result.outcome.is_a_change()),
            error: (!refusals.is_empty()).then(|| refusals.join(" ")),
            results,
        }
    }
}

/// What was done about one comment, run or issue, or in a dry run what would be.
#[derive(Debug, Serialize)]
pub(crate) struct Publication {
    pub outcome: PublicationOutcome,
    /// What and why, in one sentence.
    pub detail: String,
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<u64>,
    /// In a dry run, the text that would be written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PublicationOutcome {
    Created,
    Updated,
    Rerun,
    Unchanged,
    Skipped,
    Refused,
}

impl PublicationOutcome {
    fn is_a_change(self) -> bool {
        matches!(self, Self::Created | Self::Updated | Self::Rerun)
    }
}

impl Publication {
    pub fn new(
        outcome: PublicationOutcome,
        detail: impl Into<String>,
        url: Option<String>,
    ) -> Self {
        Self {
            outcome,
            detail: detail.into(),
            url,
            run_id: None,
            body: None,
        }
    }

    pub fn skipped(why: impl Into<String>) -> Self {
        Self::new(PublicationOutcome::Skipped, why, None)
    }

    /// A dry run's answer.
    pub fn planned(outcome: PublicationOutcome, detail: impl Into<String>, body: &str) -> Self {
        Self {
            body: Some(body.to_owned()),
            ..Self::new(outcome, detail, None)
        }
    }
}
