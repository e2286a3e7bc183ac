//! Where a test is written, and what skips it.
//!
//! Each language finds one test in a tree-sitter tree, and says what to insert, or why it cannot be
//! skipped alone, and what to remove again. A marker takes a shape that the language's formatters
//! keep at any line width. To add a language, write its file and add it to [`LANGUAGES`].

pub(super) mod go;
pub(super) mod heirs;
mod java;
mod javascript;
mod python;
pub(super) mod rust;

use std::ops::Range;

use super::source::{Insertion, Source};
use super::{Refusal, Sources};
use crate::extract::comparable_name;

/// What every marker of ours says, in every release.
pub(super) const OUR_WORDS: &str = "FLAKY: quarantined";

const LANGUAGES: &[Language] = &[
    go::LANGUAGE,
    java::LANGUAGE,
    javascript::LANGUAGE,
    python::LANGUAGE,
    rust::LANGUAGE,
];

/// The stretches of a file that make up one marker.
type Ranges = Vec<Range<usize>>;

pub(super) struct Language {
    extensions: &'static [&'static str],
    pub grammar: fn(path: &str) -> tree_sitter::Language,
    /// What skips exactly this test.
    pub skip: fn(&Source, &Target) -> Result<Vec<Insertion>, Refusal>,
    /// Our marker on this test, whichever release wrote it.
    pub marker: fn(&Source, &Target) -> Result<Ranges, Refusal>,
    /// An import that came with a marker which is now removed, and that nothing else uses.
    pub spare_import: fn(&Source, marker: &str) -> Option<Range<usize>>,
}

pub(super) struct Target<'a> {
    /// As its runner printed it. Untrusted text.
    pub name: &'a str,
    /// Names are compared after masking, which is only ever done to find a marker.
    pub is_masked: bool,
    pub path: &'a str,
    /// Our own words, which need no escaping in a string or a comment.
    pub note: &'a str,
    pub sources: &'a Sources,
}

impl Target<'_> {
    fn is_named(&self, written: &str) -> bool {
        self.is_same(written, self.name)
    }

    fn is_same(&self, first: &str, second: &str) -> bool {
        if self.is_masked {
            return comparable_name(first) == comparable_name(second);
        }
        is_same_name(first, second)
    }
}

/// Some reporters join suites with a space.
pub(super) fn is_same_name(first: &str, second: &str) -> bool {
    let words = |name: &str| {
        name.replace(" > ", " ")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    words(first) == words(second)
}

/// A quick look, so that a package's other files are not parsed, and cannot refuse for it.
pub(super) fn may_hold(target: &Target) -> bool {
    let text = target.sources.text(target.path);
    if target.path.ends_with(".go") {
        let mut functions = target.name.split('/').take(2);
        return functions.any(|name| text.contains(&format!(" {name}(")));
    }
    !target.path.ends_with(".rs")
        || text.contains(target.name.rsplit("::").next().unwrap_or_default())
}

/// What a marker adds to its note where its import was there before it, unused. A release would
/// otherwise take that import for ours.
fn keeps(import: &str) -> String {
    format!("; keep {import}")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

pub(super) fn of(path: &str) -> Option<&'static Language> {
    let (_, extension) = path.rsplit_once('.')?;
    LANGUAGES
        .iter()
        .find(|language| language.extensions.contains(&extension))
}
