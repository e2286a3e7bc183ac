//! Where a test is written, and what skips it.
//!
//! Each file finds one test in a tree-sitter tree and says what to insert, or why it cannot be
//! skipped alone. To add a language, write its file and add it to [`LANGUAGES`].

mod go;
mod java;
mod javascript;
mod python;
mod rust;

use super::Refusal;
use super::source::{Insertion, Source};

const LANGUAGES: &[Language] = &[
    go::LANGUAGE,
    java::LANGUAGE,
    javascript::LANGUAGE,
    python::LANGUAGE,
    rust::LANGUAGE,
];

pub(super) struct Language {
    extensions: &'static [&'static str],
    pub grammar: fn(path: &str) -> tree_sitter::Language,
    /// What skips exactly this test. For one that is skipped it must say so, which is how its own
    /// edit is checked.
    pub skip: fn(&Source, &Target) -> Result<Vec<Insertion>, Refusal>,
}

pub(super) struct Target<'a> {
    /// As the ledger has it, masked.
    pub name: &'a str,
    pub path: &'a str,
    /// Our own words, which need no escaping in a string or a comment.
    pub note: &'a str,
}

impl Target<'_> {
    fn is_named(&self, written: &str) -> bool {
        crate::extract::comparable_name(written) == crate::extract::comparable_name(self.name)
    }
}

pub(super) fn of(path: &str) -> Option<&'static Language> {
    let (_, extension) = path.rsplit_once('.')?;
    LANGUAGES
        .iter()
        .find(|language| language.extensions.contains(&extension))
}
