//! The name under which a test is listed. A bare name stands for that name in every file.

use super::choose::with_file;
use super::languages::{self, importers};
use super::sources::MAX_SEARCHED;
use super::{Sources, locate, marker};
use crate::report::FlakyTest;

/// With its file where the name alone would quarantine a namesake too, or read as a comment.
pub(super) fn listed_name(test: &FlakyTest, all: &[FlakyTest], sources: &Sources) -> String {
    let is_in_the_ledger = all
        .iter()
        .any(|other| other.name == test.name && other.file != test.file);
    if is_in_the_ledger || test.name.starts_with('#') || may_be_in_the_source(test, sources) {
        with_file(test)
    } else {
        test.name.clone()
    }
}

fn may_be_in_the_source(test: &FlakyTest, sources: &Sources) -> bool {
    let own = locate::candidates(test, sources);
    let Some(path) = own.first().copied().or(test.file.as_deref()) else {
        return false;
    };
    let mut holders = sources.matching(|other| languages::is_a_test_file_like(other, path));
    // Not all of them have been read.
    if holders.len() > MAX_SEARCHED {
        return true;
    }
    holders.retain(|other| languages::holds(&marker::as_listed(test, other, sources)));
    match holders[..] {
        [] => false,
        [only] => {
            !own.contains(&only) || importers::has_a_copy(&marker::as_listed(test, only, sources))
        }
        _ => true,
    }
}
