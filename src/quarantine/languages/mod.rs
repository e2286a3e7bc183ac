//! Where a test is written, and what skips it.
//!
//! Each language finds one test in a tree-sitter tree, and says what to insert, or why it cannot be
//! skipped alone, and what to remove again. A marker takes a shape that the language's formatters
//! keep at any line width. To add a language, write its file and add it to [`LANGUAGES`].

pub(super) mod go;
pub(super) mod heirs;
pub(super) mod importers;
mod java;
mod javascript;
mod python;
pub(super) mod rust;

use std::ops::Range;

use super::source::{Insertion, Source};
use super::{Refusal, Sources};
use crate::extract::comparable_name;
pub(super) use crate::repository::flaky_list::OUR_WORDS;
use crate::text::regex;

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
    /// Whether the file has a test of this name, whether or not that can be skipped.
    holds: fn(&Source, &Target) -> bool,
    /// What skips exactly this test.
    pub skip: fn(&Source, &Target) -> Result<Vec<Insertion>, Refusal>,
    /// Our marker on this test, whichever release wrote it.
    pub marker: fn(&Source, &Target) -> Result<Ranges, Refusal>,
    /// An import that came with a marker which is now removed, and that nothing else uses.
    pub spare_import: fn(&Source, marker: &str) -> Option<Range<usize>>,
}

#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    /// As its runner printed it. Untrusted text.
    pub name: &'a str,
    /// Names are compared after masking, which is never done to place a marker.
    pub is_masked: bool,
    pub path: &'a str,
    /// Our own words, which need no escaping in a string or a comment.
    pub note: &'a str,
    pub sources: &'a Sources,
}

impl Target<'_> {
    fn parse(&self) -> Option<Source> {
        let grammar = (of(self.path)?.grammar)(self.path);
        Source::parse(self.sources.contents.get(self.path)?, &grammar).ok()
    }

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

/// Some reporters join suites with a space, so `printed` may lack a ` > ` of `written`. It never has
/// one elsewhere.
pub(super) fn is_same_name(written: &str, printed: &str) -> bool {
    let mut printed = printed.split_whitespace().peekable();
    let mut written = written.split_whitespace();
    written.all(|word| printed.next_if_eq(&word).is_some() || word == ">")
        && printed.next().is_none()
}

/// Whether the file has a test of this name. One that does not parse is judged by its words.
pub(super) fn holds(target: &Target) -> bool {
    let Some(language) = of(target.path) else {
        return false;
    };
    is_in_module(target)
        && mentions(target)
        && target
            .parse()
            .is_none_or(|source| (language.holds)(&source, target))
}

/// Whether the file has the words that a test of this name must be written with.
pub(super) fn mentions(target: &Target) -> bool {
    let text = target.sources.text(target.path);
    match target.path.rsplit('.').next() {
        Some("go" | "rs") => may_hold(target),
        Some("py" | "java") => words(without_its_case(target.name))
            .last()
            .is_some_and(|function| text.contains(function)),
        _ => {
            let may_be_masked = regex!(r"<\w+>|\S*\d\S*");
            words(&may_be_masked.replace_all(target.name, " ")).all(|word| text.contains(word))
        }
    }
}

/// unittest and JUnit print a module or a package before the class, which rules other files out.
pub(super) fn is_in_module(target: &Target) -> bool {
    if !target.path.ends_with(".py") && !target.path.ends_with(".java") {
        return true;
    }
    let mut parts: Vec<&str> = without_its_case(target.name).split('.').collect();
    parts.pop();
    parts.retain(|part| !part.starts_with(char::is_uppercase));
    let path = format!("/{}/", target.path.replace('.', "/"));
    parts.is_empty() || path.contains(&format!("/{}/", parts.join("/")))
}

fn without_its_case(name: &str) -> &str {
    name.split(['[', '(', '{']).next().unwrap_or_default()
}

/// Whether `other` is in the language of `path`, and is placed or named as a file with tests is.
pub(super) fn is_a_test_file_like(other: &str, path: &str) -> bool {
    let extension = other.rsplit('.').next().unwrap_or_default();
    of(path).is_some_and(|language| language.extensions.contains(&extension))
        && match extension {
            "rs" => true,
            "go" => other.ends_with("_test.go"),
            _ => regex!(r"(?i-u)test|spec|e2e|cypress|\.cy\.").is_match(other),
        }
}

/// The files that are searched for namesakes of a test in `path`, and for other uses of it.
pub(super) fn test_files_around<'a>(path: &str, sources: &'a Sources) -> Vec<&'a str> {
    sources.around(path, |other| is_a_test_file_like(other, path))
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
