//! Which of one test's failures are the same error.

use std::collections::HashMap;

use crate::extract::Fingerprint;
use crate::ledger::record::Failure;

/// For each coarse fingerprint, the first whole one that was recorded with it.
pub(super) struct Kinds<'a>(HashMap<&'a Fingerprint, &'a Fingerprint>);

impl<'a> Kinds<'a> {
    pub fn among(failures: impl Iterator<Item = &'a Failure>) -> Self {
        let mut whole_ones = HashMap::new();
        for failure in failures {
            if let (Some(coarse), Some(whole)) = (&failure.coarse_fingerprint, &failure.fingerprint)
            {
                whole_ones.entry(coarse).or_insert(whole);
            }
        }
        Self(whole_ones)
    }

    /// Equal for the same error, whichever release recorded it, and from a log or from a report.
    pub fn of(&self, failure: &Failure) -> Option<Fingerprint> {
        let own = failure.fingerprint.as_ref()?;
        Some(self.0.get(own).copied().unwrap_or(own).without_folder())
    }
}
