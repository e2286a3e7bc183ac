//! A set of patterns from TOML. Literals choose the few that a line is tried against, and only
//! those are compiled.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::text::compile_ascii;

/// A built-in regex, with an alternative on each line of its source.
#[derive(Deserialize)]
#[serde(from = "String")]
pub(in crate::extract) struct LazyRegex {
    pub(super) source: String,
    compiled: OnceLock<Regex>,
}

impl From<String> for LazyRegex {
    fn from(source: String) -> Self {
        Self {
            source,
            compiled: OnceLock::new(),
        }
    }
}

impl LazyRegex {
    pub fn get(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let alternatives: Vec<_> = self
                .source
                .lines()
                .map(|line| format!("(?:{line})"))
                .collect();
            compile_ascii(&alternatives.join("|")).expect("a test compiles every built-in pattern")
        })
    }
}

#[derive(Deserialize)]
pub(in crate::extract) struct Pattern<Meaning> {
    pub id: String,
    pub(super) literals: Vec<String>,
    pub regex: LazyRegex,
    unless: Option<LazyRegex>,
    #[cfg(test)]
    pub(super) matches: Vec<String>,
    #[cfg(test)]
    pub(super) rejects: Vec<String>,
    #[serde(flatten)]
    pub meaning: Meaning,
}

pub(in crate::extract) struct Catalogue<Meaning> {
    /// Sorted by id, so that nothing depends on a position in a file.
    pub(super) patterns: Vec<Pattern<Meaning>>,
    literals: Literals,
    /// The pattern that each literal belongs to.
    owners: Vec<usize>,
}

/// Finds a catalogue's literals. A DFA is three times as fast, but takes longer to build than most
/// logs take to read, so it is built once the text has proved long.
struct Literals {
    texts: Vec<String>,
    small: AhoCorasick,
    fast: OnceLock<AhoCorasick>,
    bytes_searched: AtomicUsize,
}

impl Literals {
    const BYTES_WORTH_A_DFA: usize = 400_000;

    fn new(texts: Vec<String>) -> Self {
        Self {
            small: Self::build(&texts, AhoCorasickKind::ContiguousNFA),
            texts,
            fast: OnceLock::new(),
            bytes_searched: AtomicUsize::new(0),
        }
    }

    fn finder_for(&self, line: &str) -> &AhoCorasick {
        if let Some(fast) = self.fast.get() {
            return fast;
        }
        if self.bytes_searched.fetch_add(line.len(), Ordering::Relaxed) < Self::BYTES_WORTH_A_DFA {
            return &self.small;
        }
        self.fast
            .get_or_init(|| Self::build(&self.texts, AhoCorasickKind::DFA))
    }

    fn build(texts: &[String], kind: AhoCorasickKind) -> AhoCorasick {
        AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .kind(Some(kind))
            .build(texts)
            .expect("a few hundred short literals always build")
    }
}

#[derive(Deserialize)]
struct File<Meaning> {
    pattern: Vec<Pattern<Meaning>>,
}

impl<Meaning: DeserializeOwned> Catalogue<Meaning> {
    pub(super) fn load(files: &[&str]) -> Self {
        let parse = |text| {
            toml::from_str::<File<Meaning>>(text)
                .expect("a test loads every built-in file")
                .pattern
        };
        let mut patterns: Vec<_> = files.iter().copied().flat_map(parse).collect();
        patterns.sort_by(|a, b| a.id.cmp(&b.id));
        let (literals, owners): (Vec<String>, Vec<usize>) = (patterns.iter().enumerate())
            .flat_map(|(index, pattern)| {
                pattern
                    .literals
                    .iter()
                    .map(move |literal| (literal.clone(), index))
            })
            .unzip();
        let literals = Literals::new(literals);
        Self {
            patterns,
            literals,
            owners,
        }
    }
}

impl<Meaning> Catalogue<Meaning> {
    /// The patterns that have a literal in `line`.
    pub fn candidates(
        &self,
        line: &str,
    ) -> impl Iterator<Item = &Pattern<Meaning>> + use<'_, Meaning> {
        let hits = self.literals.finder_for(line).find_overlapping_iter(line);
        let mut indices: Vec<usize> = hits
            .map(|hit| self.owners[hit.pattern().as_usize()])
            .collect();
        indices.sort_unstable();
        indices.dedup();
        indices.into_iter().map(|index| &self.patterns[index])
    }

    /// The patterns that match `line`, in the order of their ids.
    pub fn matching<'a>(&'a self, line: &str) -> impl Iterator<Item = &'a Pattern<Meaning>> {
        self.candidates(line)
            .filter(move |pattern| pattern.is_match(line))
    }
}

impl<Meaning> Pattern<Meaning> {
    pub fn is_match(&self, line: &str) -> bool {
        let line = line.trim();
        self.regex.get().is_match(line)
            && !self
                .unless
                .as_ref()
                .is_some_and(|unless| unless.get().is_match(line))
    }
}
