//! Which marker goes with a test's line. Every file is searched, since the test may have moved and
//! a bare line stands for its namesakes too. The line stays for as long as a marker may need it.

use std::collections::BTreeSet;

use super::choose::apart_from_its_file;
use super::languages::{self, OUR_WORDS};
use super::list::{ListFile, is_listed};
use super::marker::{self, Edited};
use super::source::only;
use super::{Refusal, Sources, locate};
use crate::report::FlakyTest;
use crate::repository::flaky_list::FlakyList;

/// The file without the test's marker, or `None` if its line can go without an edit.
pub(super) fn edit(
    listed: &FlakyTest,
    all: &[FlakyTest],
    list: &ListFile,
    sources: &Sources,
) -> Result<Option<Edited>, Refusal> {
    let mut rest = list.clone();
    rest.remove(listed);
    let test = &apart_from_its_file(listed);
    let search = Search {
        test,
        namesakes: all
            .iter()
            .filter(|other| other.name == test.name && *other != listed)
            .collect(),
        logged: locate::logged_files(test, sources),
        candidates: locate::candidates(test, sources),
        rest: rest.entries(),
        sources,
    };
    let says_skipped = list.says_skipped(listed);
    let marked = search.marked_files();
    let own = search.own_among(&marked, says_skipped);
    let is_missing = says_skipped && own.is_empty();
    let entries = list.entries();
    for path in marked.into_iter().filter(|path| !own.contains(path)) {
        if is_missing || entries.entry_of(&test.name, Some(path)).is_some() {
            return Err(Refusal::SkippedNamesake(path.to_owned()));
        }
    }
    if is_missing && search.has_a_marker_too_many()? {
        return Err(Refusal::MayBeRenamed);
    }
    if own.is_empty() {
        return Ok(None);
    }
    let path = only(own)?;
    Ok(Some((
        path.to_owned(),
        marker::remove(test, path, sources)?,
    )))
}

struct Search<'a> {
    test: &'a FlakyTest,
    /// The ledger's other tests of its name.
    namesakes: Vec<&'a FlakyTest>,
    logged: Vec<&'a str>,
    candidates: Vec<&'a str>,
    /// The list without the test's line.
    rest: FlakyList,
    sources: &'a Sources,
}

impl<'a> Search<'a> {
    /// The files with our marker on a test of this name, but for those that another line is about.
    fn marked_files(&self) -> Vec<&'a str> {
        let (test, sources) = (self.test, self.sources);
        let mut paths =
            BTreeSet::from_iter(locate::files_with_markers(sources).unwrap_or_default());
        paths.retain(|path| languages::is_in_module(&marker::as_listed(test, path, sources)));
        paths.extend(&self.candidates);
        paths
            .into_iter()
            .filter(|path| marker::remove(test, path, sources) != Err(Refusal::NotFound))
            .filter(|path| self.logged.contains(path) || !self.has_another_line(path))
            .collect()
    }

    fn has_another_line(&self, path: &str) -> bool {
        self.rest.entry_of(&self.test.name, Some(path)).is_some()
            || self
                .namesake_in(path)
                .is_some_and(|other| is_listed(&self.rest, other))
    }

    fn namesake_in(&self, path: &str) -> Option<&'a FlakyTest> {
        self.namesakes.iter().copied().find(|other| {
            let files = if self.candidates.contains(&path) {
                locate::logged_files(other, self.sources)
            } else {
                locate::candidates(other, self.sources)
            };
            files.contains(&path)
        })
    }

    /// A marker in another file is the test's only if the list `says_skipped` and the test has left
    /// its own file.
    fn own_among(&self, marked: &[&'a str], says_skipped: bool) -> Vec<&'a str> {
        let mut own = marked.to_vec();
        if own.iter().any(|path| self.logged.contains(path)) {
            own.retain(|path| self.logged.contains(path));
            return own;
        }
        own.retain(|path| self.namesake_in(path).is_none());
        let is_in_place = self
            .candidates
            .iter()
            .any(|path| languages::holds(&marker::as_listed(self.test, path, self.sources)));
        if is_in_place || !says_skipped || own.iter().any(|path| self.candidates.contains(path)) {
            own.retain(|path| self.candidates.contains(path));
        }
        own
    }

    /// A renamed test cannot be found by its name, but its marker can be counted.
    fn has_a_marker_too_many(&self) -> Result<bool, Refusal> {
        let mut paths = BTreeSet::from_iter(locate::files_with_markers(self.sources)?);
        paths.extend(&self.candidates);
        let markers: usize = paths
            .iter()
            .map(|path| self.sources.text(path).matches(OUR_WORDS).count())
            .sum();
        let lines = self.rest.0.iter().filter(|entry| entry.is_skipped());
        Ok(markers > lines.count())
    }
}
