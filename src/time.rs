//! The clock.

use jiff::{SignedDuration, Timestamp};

/// The moment `length` before now, and no earlier than 1970, which GitHub's filters need.
pub(crate) fn ago(length: SignedDuration) -> Timestamp {
    let moment = Timestamp::now().checked_sub(length);
    moment.map_or(Timestamp::UNIX_EPOCH, |it| it.max(Timestamp::UNIX_EPOCH))
}
