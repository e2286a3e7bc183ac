//! Looks for namesakes in the source of the checkout. A run may not say which files it ran, and a
//! shard runs only some.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::definitions::Language;
use crate::extract::TestFailure;
use crate::mute::list::{List, matches_two};
use crate::repository::git;
use crate::text::{file_name, folder_of, is_same_file, regex};

const MAX_FILES: usize = 200_000;
const MAX_SOURCE_BYTES: usize = 256 << 20;

/// One failed test, and what was found for it.
struct Search<'a> {
    test: &'a TestFailure,
    line: &'a str,
    language: Language,
    /// The line names no file.
    is_bare: bool,
    /// Its own file, where that is sure. Until then, the first that defines it is taken for it.
    own_file: Option<String>,
}

/// Each of `tests` comes with its line. `ran` are the files that the run named.
pub(super) fn check(
    tests: &[(&TestFailure, &str)],
    ran: &BTreeSet<String>,
    list: &List,
) -> Result<(), String> {
    let mut files = files_under(list.top());
    files.retain(|file| Language::of_file(file).is_some_and(|its| its.may_have_tests_in(file)));
    files.retain(|file| !is_foreign(file));
    let ran = ran.iter().map(|file| list.locate(Path::new(file)));
    files.extend(ran.filter(|file| list.top().join(file).is_file()));
    let mut searches: Vec<Search> = tests
        .iter()
        .filter_map(|(test, line)| Search::new(test, line, &files, list))
        .collect();
    let mut bytes_read = 0;
    for file in &files {
        let mut source = None;
        for search in searches.iter_mut().filter(|its| its.covers(file, list)) {
            search.read(file, source.get_or_insert_with(|| list.source(file)))?;
        }
        bytes_read += source.map_or(0, |its| its.len());
        if bytes_read > MAX_SOURCE_BYTES {
            break;
        }
    }
    Ok(())
}

impl<'a> Search<'a> {
    fn new(
        test: &'a TestFailure,
        line: &'a str,
        files: &BTreeSet<String>,
        list: &List,
    ) -> Option<Self> {
        let language = Language::of_test(test)?;
        // Rust gives the place of the panic, which may be far from the test.
        let own_file = list.file_of(test);
        let own_file = own_file.filter(|its| language != Language::Rust && files.contains(its));
        Some(Self {
            test,
            line,
            language,
            is_bare: list.names(line, &test.name, None),
            own_file,
        })
    }

    /// Whether the line would match a test of that name in `file`.
    fn covers(&self, file: &str, list: &List) -> bool {
        Language::of_file(file) == Some(self.language)
            && (self.is_bare
                || (self.line.contains(file_name(file))
                    && list.names(self.line, &self.test.name, Some(file))))
    }

    fn read(&mut self, file: &str, source: &str) -> Result<(), String> {
        let count = self.language.count(&self.test.name, file, source);
        if count == 0 {
            return Ok(());
        }
        let own_file = self.own_file.get_or_insert_with(|| file.to_owned());
        let is_its_own = match self.language {
            Language::Go => folder_of(own_file) == folder_of(file),
            _ => own_file == file,
        };
        if is_its_own && count == 1 {
            return Ok(());
        }
        // Where its own file was a guess, the one that the runner printed tells the two apart.
        let printed = self.test.file.as_deref().unwrap_or_default();
        let was_a_wrong_guess = *own_file != printed && is_same_file(file, printed);
        let other = if was_a_wrong_guess { own_file } else { file };
        Err(matches_two(
            self.line,
            self.test,
            &format!("one in {other}"),
        ))
    }
}

/// Whether `path` is among dependencies, fixtures or what a build wrote.
fn is_foreign(path: &str) -> bool {
    let folder = regex!(
        r"(?:^|/)(?:\.[^/]+|node_modules|vendor|third_party|testdata|site-packages|target|dist)/"
    );
    folder.is_match(path)
}

/// From `top`. A container often has the checkout, and no git that will read it.
fn files_under(top: &Path) -> BTreeSet<String> {
    if let Some(files) = git::files(top) {
        return files.into_iter().take(MAX_FILES).collect();
    }
    let mut files = BTreeSet::new();
    let mut folders = vec![String::new()];
    while let Some(folder) = folders.pop() {
        let entries = fs::read_dir(top.join(&folder)).into_iter().flatten();
        for entry in entries.flatten() {
            let path = format!("{folder}{}", entry.file_name().to_string_lossy());
            if !entry.file_type().is_ok_and(|its| its.is_dir()) {
                files.insert(path);
            } else if !is_foreign(&format!("{path}/")) && files.len() < MAX_FILES {
                folders.push(path + "/");
            }
        }
    }
    files
}
