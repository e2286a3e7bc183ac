//! How much of a repository's history the ledger can vouch for.

use jiff::Timestamp;

use super::store::Work;
use super::{Ledger, LedgerError};
use crate::report::Coverage;

impl Ledger {
    pub(super) fn coverage(&self, repo: &str) -> Result<Coverage, LedgerError> {
        let Some(listing) = self.listing(repo)? else {
            // A sync of version 1 did not record how far it got. `add` is told all that there is.
            return Ok(Coverage {
                complete: !self.has_runs(repo)?,
                complete_since: None,
            });
        };
        let unread = self
            .runs_for(Work::OpenRed, repo, (Timestamp::MIN, None), 1)?
            .pop();
        let listed_since = listing.periods.first().map(|newest| newest.from);
        Ok(Coverage {
            complete: listing.is_finished && listing.periods.len() <= 1 && unread.is_none(),
            complete_since: listed_since.max(unread.map(|run| run.time)),
        })
    }
}
