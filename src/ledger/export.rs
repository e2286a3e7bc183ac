//! The ledger as sorted JSON Lines: what was observed, and nothing of when it was synced.

use std::io::{BufRead, BufReader, Read};

use serde::{Deserialize, Serialize};

use super::record::{Change, Execution, Repository, SyncedRun};
use super::{Ledger, LedgerError};
use crate::report::ImportSummary;
use crate::text::{decoding, shorten};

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
    pub fn import(&mut self, export: impl Read) -> Result<ImportSummary, LedgerError> {
        let mut lines = LineReader {
            export: BufReader::new(decoding(export)),
            number: 0,
        };
        self.write(|writer| {
            let (mut new_records, mut has_header) = (0, false);
            while let Some(line) = lines.next_line()? {
                let is_new = match line {
                    Line::LedgerExport { schema_version } if schema_version > VERSION => {
                        return Err(lines.fault(format!(
                            "has version {schema_version}, which is from a newer release; upgrade \
                             ci-flake-classifier"
                        )));
                    }
                    Line::LedgerExport { .. } => {
                        has_header = true;
                        false
                    }
                    _ if !has_header => {
                        let why = "is not the header that `ledger export` starts with";
                        return Err(lines.fault(why));
                    }
                    Line::Repository(repository) => writer.add_repository(&repository)?,
                    Line::Run(run) => writer.add_run(&run)?,
                    Line::Execution(execution) => writer.add_execution(&execution)?,
                    Line::Change(change) => writer.add_change(&change)?,
                };
                new_records += usize::from(is_new);
            }
            if !has_header {
                return Err(lines.fault("is missing: the file is empty"));
            }
            Ok(ImportSummary { new_records })
        })
    }
}

struct LineReader<R> {
    export: R,
    /// That of the line that was last asked for, from 1.
    number: usize,
}

impl<R: BufRead> LineReader<R> {
    /// The next line that is not blank, or `None` at the end.
    fn next_line(&mut self) -> Result<Option<Line>, LedgerError> {
        let mut text = String::new();
        while text.trim().is_empty() {
            self.number += 1;
            text.clear();
            let read = (&mut self.export).take(MAX_LINE_BYTES).read_line(&mut text);
            if read.map_err(|error| self.fault(format!("cannot be read: {error}")))? == 0 {
                return Ok(None);
            }
        }
        serde_json::from_str(&text).map(Some).map_err(|error| {
            let why = shorten(&error.to_string(), 200);
            self.fault(format!("is not from `ledger export`: {why}"))
        })
    }

    fn fault(&self, why: impl Into<String>) -> LedgerError {
        LedgerError::Import {
            line: self.number,
            why: why.into(),
        }
    }
}
