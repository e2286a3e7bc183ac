//! How much history a verdict looks at.

use std::time::Duration;

use jiff::SignedDuration;

use crate::collect::Scope;
use crate::providers::Providers;
use crate::snapshot::LedgerRecords;

const DEFAULT_WINDOW: Duration = Duration::from_secs(7 * 24 * 60 * 60);
const SPOT_CHECKED_LOGS: usize = 15;
const DEEP_LOGS: usize = 200;

/// How much history to look at. The default is the command's: a week, and 15 of its failed logs.
#[derive(Debug, Clone)]
pub struct Options {
    window: Duration,
    deep: bool,
    max_logs: Option<usize>,
    external: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            window: DEFAULT_WINDOW,
            deep: false,
            max_logs: None,
            external: false,
        }
    }
}

impl Options {
    /// Looks this far back for the same failure, like `--since`.
    #[must_use]
    pub fn window(self, window: Duration) -> Self {
        Self { window, ..self }
    }

    /// Reads up to 200 failed logs and the jobs' test reports, like `--deep`.
    #[must_use]
    pub fn deep(self, deep: bool) -> Self {
        Self { deep, ..self }
    }

    /// Reads at most this many logs of other changes, like `--max-logs`.
    #[must_use]
    pub fn max_logs(self, max_logs: usize) -> Self {
        Self {
            max_logs: Some(max_logs),
            ..self
        }
    }

    /// Follows failing checks to other CI systems, with the tokens in the environment. The command
    /// does so unless it is given `--no-external`; a program asks no other host until it says so.
    #[must_use]
    pub fn external(self, external: bool) -> Self {
        Self { external, ..self }
    }

    pub(crate) fn scope(&self) -> Scope {
        let usual_logs = if self.deep {
            DEEP_LOGS
        } else {
            SPOT_CHECKED_LOGS
        };
        Scope {
            window: SignedDuration::try_from(self.window).unwrap_or(SignedDuration::MAX),
            deep: self.deep,
            max_logs: self.max_logs.unwrap_or(usual_logs),
            is_a_spot_check: !self.deep && self.max_logs.is_none(),
            config: None,
            providers: if self.external {
                Providers::from_environment()
            } else {
                Providers::none()
            },
            ledger: LedgerRecords::new(),
        }
    }
}
