//! The ledger as sorted JSON Lines: what was observed, and nothing of when it was synced.

use std::io::BufRead;

use serde::{Deserialize, Serialize};

use super::record::{Change, Execution, Repository, SyncedRun};
use super::{Ledger, LedgerError};

const VERSION: u32 = 1;
const MAX_LINE_BYTES: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Line {
    /// Always the first.
    LedgerExport {
        schema_version: u32,
    },
    Repository(Repository),
    Run(SyncedRun),
    Execution(Execution),
    Change(Change),
}

impl Ledger {
    /// The lines of one repository, or of all.
    pub fn export(&self, only: Option<&str>) -> Result<Vec<Line>, LedgerError> {
        let mut lines = vec![Line::LedgerExport {
            schema_version: VERSION,
        }];
        for repository in self
            .repositories()?
            .into_iter()
            .filter(|known| only.is_none_or(|repo| known.repo.eq_ignore_ascii_case(repo)))
        {
            let repo = repository.repo.clone();
            lines.push(Line::Repository(repository));
            lines.extend(self.runs(&repo)?.into_iter().map(Line::Run));
            lines.extend(self.executions(&repo)?.into_iter().map(Line::Execution));
            lines.extend(self.changes(&repo)?.into_iter().map(Line::Change));
        }
        Ok(lines)
    }

    /// Adds an export whole or not at all, and says how many of its records were new.
    pub fn import(&mut self, mut export: impl BufRead) -> Result<usize, LedgerError> {
        self.write(|writer| {
            let (mut new, mut number, mut text) = (0, 0, String::new());
            let mut has_header = false;
            loop {
                number += 1;
                let fault = |why: String| LedgerError::Import { line: number, why };
                text.clear();
                let read = std::io::Read::take(&mut export, MAX_LINE_BYTES).read_line(&mut text);
                match read.map_err(|error| fault(format!("cannot be read: {error}")))? {
                    0 if has_header => return Ok(new),
                    0 => return Err(fault("is missing: the file is empty".to_owned())),
                    _ if text.trim().is_empty() => continue,
                    _ => {}
                }
                let line = serde_json::from_str(&text).map_err(|error| {
                    fault(format!("is not from `ledger export`: {}", crate::text::shorten(&error.to_string(), 200)))
                })?;
                new += usize::from(match line {
                    Line::LedgerExport { schema_version: ..=VERSION } => {
                        has_header = true;
                        false
                    }
                    Line::LedgerExport { schema_version } => {
                        return Err(fault(format!(
                            "has version {schema_version}, which is from a newer release; upgrade ci-flake-classifier"
                        )));
                    }
                    _ if !has_header => {
                        return Err(fault("is not the header that `ledger export` starts with".to_owned()));
                    }
                    Line::Repository(repository) => writer.add_repository(&repository)?,
                    Line::Run(run) => writer.add_run(&run)?,
                    Line::Execution(execution) => writer.add_execution(&execution)?,
                    Line::Change(change) => writer.add_change(&change)?,
                });
            }
        })
    }
}
