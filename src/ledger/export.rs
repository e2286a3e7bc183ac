//! The ledger as sorted JSON Lines: what was observed, and nothing of when it was synced.

use std::io::{BufRead, BufReader, Read};

use serde::{Deserialize, Serialize};

use super::listing::Listing;
use super::record::{Change, Execution, Repository, SyncedRun};
use super::{Ledger, LedgerError};
use crate::report::ImportSummary;
use crate::text::{decoding, shorten};

const VERSION: u32 = 2;
const CUT_SHORT: &str =
    "should be the export's end, so the file was cut short; export or copy it again";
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
    Listing(Listing),
    /// From version 2 on, always the last. Without it, the export was cut short.
    End,
}

impl Ledger {
    /// Gives `print` the lines of one repository, or of all.
    pub fn export<E: From<LedgerError>>(
        &self,
        only: Option<&str>,
        mut print: impl FnMut(Line) -> Result<(), E>,
    ) -> Result<(), E> {
        // A sync that wrote in between could leave a run that counts as read, without its jobs.
        let _unchanging = self.freeze()?;
        print(Line::LedgerExport {
            schema_version: VERSION,
        })?;
        for repository in self.repositories()? {
            let repo = repository.repo.clone();
            if only.is_some_and(|asked| !repo.eq_ignore_ascii_case(asked)) {
                continue;
            }
            print(Line::Repository(repository))?;
            self.runs(&repo)?
                .into_iter()
                .map(Line::Run)
                .try_for_each(&mut print)?;
            self.for_each_execution(&repo, |its| print(Line::Execution(its)))?;
            self.changes(&repo)?
                .into_iter()
                .map(Line::Change)
                .try_for_each(&mut print)?;
            self.listing(&repo)?
                .into_iter()
                .map(Line::Listing)
                .try_for_each(&mut print)?;
        }
        print(Line::End)
    }

    /// Adds an export whole or not at all, and says how many of its records were new.
    pub fn import(&mut self, export: impl Read) -> Result<ImportSummary, LedgerError> {
        let mut lines = LineReader {
            export: BufReader::new(decoding(export)),
            number: 0,
        };
        self.write(|writer| {
            let (mut new_records, mut has_header, mut awaits_its_end) = (0, false, false);
            while let Some(line) = lines.next_line()? {
                let is_new = match line {
                    Line::LedgerExport { schema_version } if schema_version > VERSION => {
                        return Err(lines.fault(format!(
                            "has version {schema_version}, which is from a newer release; upgrade \
                             ci-flake-classifier"
                        )));
                    }
                    Line::LedgerExport { .. } if awaits_its_end => {
                        return Err(lines.fault(CUT_SHORT));
                    }
                    Line::LedgerExport { schema_version } => {
                        (has_header, awaits_its_end) = (true, schema_version >= 2);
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
                    Line::Listing(listing) => writer.add_listing(&listing)?,
                    Line::End => {
                        awaits_its_end = false;
                        false
                    }
                };
                new_records += usize::from(is_new);
            }
            if !has_header {
                return Err(lines.fault("is missing: the file is empty"));
            }
            if awaits_its_end {
                return Err(lines.fault(CUT_SHORT));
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
