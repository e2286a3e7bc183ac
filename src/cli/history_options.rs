//! `--deep`, `--since`, `--max-logs` and `--no-external`, which the main command and `list` take.

use jiff::SignedDuration;

use super::duration;
use crate::classify::Options;
use crate::collect::Scope;

#[derive(clap::Args)]
pub(super) struct HistoryOptions {
    /// Read all the failed logs in the window, not only the most promising
    #[arg(long)]
    deep: bool,
    /// How far back to look for the same failure
    #[arg(long, value_name = "DURATION", default_value = "7d", value_parser = duration::parse, allow_hyphen_values = true)]
    since: SignedDuration,
    /// The most logs of other changes to read [default: 15, or 200 with --deep]
    #[arg(long, value_name = "N")]
    max_logs: Option<usize>,
    /// Ask no host but GitHub: leave checks on other CI systems unread
    #[arg(long)]
    no_external: bool,
}

impl HistoryOptions {
    pub(super) fn scope(&self) -> Scope {
        let mut options = Options::default().window(self.since.unsigned_abs());
        if let Some(max_logs) = self.max_logs {
            options = options.max_logs(max_logs);
        }
        options.deep(self.deep).external(!self.no_external).scope()
    }
}
