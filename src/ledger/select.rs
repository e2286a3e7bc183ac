//! What a command is asked about: one repository of the ledger, and some tests of its report.

use super::record::Repository;
use super::{Ledger, LedgerError};
use crate::github::Host;
use crate::report::{FlakeReport, FlakyTest};
use crate::repository::address::{self, AddressError, RepoAddress};
use crate::repository::flaky_list::names_test;

#[derive(Debug, thiserror::Error)]
pub(crate) enum SelectionError {
    #[error(
        "The ledger has nothing of {meant}. {}. Run `ledger sync`, or pass --repo.",
        contents(known)
    )]
    NotInLedger { meant: String, known: Vec<String> },
    #[error(transparent)]
    Address(#[from] AddressError),
    #[error(transparent)]
    Ledger(#[from] LedgerError),
}

fn contents(known: &[String]) -> String {
    if known.is_empty() {
        return "It is empty".to_owned();
    }
    format!("It has {}", known.join(", "))
}

impl Ledger {
    /// The `stated` repository. Without one, that of the git remotes, or else the only one that the
    /// ledger has.
    pub fn select_repository(
        &self,
        stated: Option<RepoAddress>,
        host: &Host,
    ) -> Result<Repository, SelectionError> {
        let is_stated = stated.is_some();
        let meant = address::find(stated, host).map(|repo| repo.to_string());
        if let Ok(meant) = &meant
            && let Some(repository) = self.repository(meant)?
        {
            return Ok(repository);
        }
        match self.repositories()?.as_slice() {
            [only] if !is_stated => Ok(only.clone()),
            known => Err(SelectionError::NotInLedger {
                meant: meant?,
                known: known.iter().map(|each| each.repo.clone()).collect(),
            }),
        }
    }
}

/// Keeps the worst `top` tests, and counts the others as omitted.
pub(crate) fn keep_worst(report: &mut FlakeReport, top: usize) {
    report.omitted_tests = report.tests.len().saturating_sub(top);
    report.tests.truncate(top);
}

/// Keeps only what is about the tests of exactly this name, or failing that, those whose name holds
/// it.
pub(crate) fn keep_named(report: &mut FlakeReport, given: &str) {
    let FlakeReport { tests, broken, .. } = report;
    if tests.iter().any(|test| is_named(test, given)) {
        tests.retain(|test| is_named(test, given));
    } else {
        let part = given.to_lowercase();
        tests.retain(|test| test.name.to_lowercase().contains(&part));
    }
    broken.retain(|broken| {
        tests
            .iter()
            .any(|test| (&test.name, &test.file) == (&broken.name, &broken.file))
    });
    report.trend.clear();
    report.incidents.clear();
    report.jobs.clear();
}

fn is_named(test: &FlakyTest, given: &str) -> bool {
    names_test(given, &test.name, test.file.as_deref())
}
