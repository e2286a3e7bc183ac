//! What `doctor` found.

use serde::Serialize;

#[derive(Debug, Serialize)]
pub(crate) struct Checkup {
    /// No check failed. There may be warnings.
    pub ok: bool,
    pub checks: Vec<Diagnosis>,
    /// The first failure, and how to mend it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Checkup {
    pub fn of(checks: Vec<Diagnosis>) -> Self {
        let error = checks
            .iter()
            .find(|check| check.has_failed())
            .map(|failed| {
                let fix = failed.fix.as_deref().unwrap_or_default();
                format!("{}: {}. {fix}", failed.name, failed.detail)
            });
        Self {
            ok: error.is_none(),
            checks,
            error,
        }
    }
}

/// The result of one check.
#[derive(Debug, Serialize)]
pub(crate) struct Diagnosis {
    pub name: &'static str,
    pub status: Health,
    pub detail: String,
    /// How to mend it.
    pub fix: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Health {
    Ok,
    /// Verdicts are given, with gaps.
    Warning,
    Failed,
}

impl Diagnosis {
    pub fn ok(name: &'static str, detail: impl Into<String>) -> Self {
        Self {
            name,
            status: Health::Ok,
            detail: detail.into(),
            fix: None,
        }
    }

    pub fn failed(name: &'static str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            name,
            status: Health::Failed,
            detail: detail.into(),
            fix: Some(fix.into()),
        }
    }

    pub fn has_failed(&self) -> bool {
        self.status == Health::Failed
    }

    pub fn into_warning(mut self) -> Self {
        if self.has_failed() {
            self.status = Health::Warning;
        }
        self
    }
}
