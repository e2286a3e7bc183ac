//! The flaky list in the checkout, and the line of it that each failure has.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::{described, small_file};
use crate::extract::{TestFailure, mask};
use crate::repository::flaky_list::{self, Entry, FlakyList, OUR_WORDS, names_test};
use crate::repository::git;
use crate::text::{decode, file_name, regex};

#[derive(Clone)]
pub(super) struct List {
    entries: FlakyList,
    /// The top of the checkout.
    top: PathBuf,
    /// The folder that the command runs in.
    here: PathBuf,
}

impl List {
    /// A relative `path` is taken from the current folder, or else from the top of the checkout.
    pub fn read(path: Option<&Path>) -> Result<Self, String> {
        let here = env::current_dir().unwrap_or_default();
        // A container often has the checkout, and no git that will read it.
        let marked = here.ancestors().find(|folder| folder.join(".git").exists());
        let top = git::top().unwrap_or_else(|| marked.unwrap_or(&here).to_owned());
        let path = match path {
            Some(path) if path.exists() => path.to_owned(),
            Some(path) => top.join(path),
            None => top.join(flaky_list::PATH),
        };
        let bytes = fs::read(&path)
            .map_err(|error| format!("the list {} could not be read: {error}", path.display()))?;
        Ok(Self {
            entries: FlakyList::parse(&decode(&bytes)),
            top,
            here,
        })
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The test of each line, without its reason.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.entries.0.iter().map(|entry| entry.test.as_str())
    }

    /// For each test, a line that names no other of them.
    pub fn lines_of(&self, tests: &[TestFailure]) -> Result<Vec<&str>, String> {
        let mut named = Vec::new();
        for test in tests {
            let file = self.file_of(test);
            let mut entries: Vec<&Entry> = self.entries.0.iter().collect();
            entries.retain(|entry| self.names(&entry.test, &test.name, file.as_deref()));
            let Some(first) = entries.first().copied() else {
                return Err(self.why_unlisted(test, file.as_deref()));
            };
            entries.retain(|entry| !self.skips_another(entry, test, file.as_deref()));
            if entries.is_empty() {
                return Err(format!(
                    "the line `{}` is for a skipped test, and {} ran. If that one is flaky too, \
                     list it as FILE::NAME",
                    first.test,
                    described(test)
                ));
            }
            let lines: Vec<&str> = entries.iter().map(|entry| entry.test.as_str()).collect();
            let is_listed = |name| {
                self.lines()
                    .any(|its| self.names(its, name, file.as_deref()))
            };
            if let Some(parent) = test.parents_with_output.iter().find(|its| !is_listed(its)) {
                return Err(format!(
                    "{parent} printed something beside its subtest, which may be a failure of its \
                     own. If it is only a log, list {parent} too, which also mutes any real \
                     failure of {parent} itself"
                ));
            }
            named.push(lines);
        }
        let mut chosen = Vec::new();
        for (at, lines) in named.iter().enumerate() {
            let other_test_of =
                |line| (0..tests.len()).find(|&its| its != at && named[its].contains(&line));
            // The longest says the most of where its test is.
            let line = lines.iter().copied();
            let line = line.max_by_key(|line| (other_test_of(line).is_none(), line.len()));
            let line = line.unwrap_or_default();
            if let Some(other) = other_test_of(line) {
                return Err(matches_two(line, &tests[at], &described(&tests[other])));
            }
            chosen.push(line);
        }
        Ok(chosen)
    }

    /// A skipped test can be run on purpose. But then the line names its file, or that has the skip.
    fn skips_another(&self, entry: &Entry, test: &TestFailure, file: Option<&str>) -> bool {
        entry.is_skipped()
            && self.names(&entry.test, &test.name, None)
            && !file.is_some_and(|file| self.source(file).contains(OUR_WORDS))
    }

    /// Stricter than for a verdict, which has other evidence too. `file` is as [`Self::locate`] gives it.
    pub fn names(&self, line: &str, name: &str, file: Option<&str>) -> bool {
        if !names_test(line, name, file) {
            return false;
        }
        // `fires after 100ms` is another test than `fires after 250ms`.
        let is_written_out = line
            .replace(" > ", " ")
            .ends_with(&name.replace(" > ", " "));
        let before_name = line.split_once("::").map(|(its, _)| its);
        let is_another_file = before_name.zip(file).is_some_and(|(listed, file)| {
            listed != file && self.top.join(listed).is_file() && self.top.join(file).is_file()
        });
        (is_written_out || mask(line) == line) && !is_another_file
    }

    fn why_unlisted(&self, test: &TestFailure, file: Option<&str>) -> String {
        let why = format!("{} is not listed", described(test));
        let masked = mask(&test.name);
        if masked != test.name && self.entries.entry_of(&test.name, file).is_some() {
            return format!("{why}. If its name differs from run to run, list it as `{masked}`");
        }
        match self.entries.entry_that_misses(&test.name, file) {
            Some(entry) => format!("{why}. The line `{}` does not quite name it", entry.test),
            None => why,
        }
    }

    /// The test's file, from the top of the checkout where it can be found.
    pub fn file_of(&self, test: &TestFailure) -> Option<String> {
        let file = test.file.as_deref()?;
        match &test.scope {
            Some(package) if file.ends_with(".go") => {
                let folder = self.folder_of_package(package);
                let folder = folder.unwrap_or_else(|| package.into());
                Some(self.locate(&folder.join(file_name(file))))
            }
            _ => Some(self.locate(Path::new(file))),
        }
    }

    /// A path that a runner printed, from the top of the checkout where it can be found.
    pub fn locate(&self, printed: &Path) -> String {
        let folders = self.here.ancestors();
        let mut paths = folders.map(|folder| folder.join(printed));
        let found = paths.find(|path| path.starts_with(&self.top) && path.is_file());
        let from_top = found
            .as_ref()
            .and_then(|its| its.strip_prefix(&self.top).ok());
        let path = from_top.unwrap_or(printed);
        path.to_string_lossy().replace('\\', "/")
    }

    /// The text of a file that was located. Empty if there is none.
    pub fn source(&self, file: &str) -> String {
        small_file(&self.top.join(file)).unwrap_or_default()
    }

    /// Where a package of the current Go module is.
    fn folder_of_package(&self, package: &str) -> Option<PathBuf> {
        let mut folders = self.here.ancestors();
        let root = folders.find(|folder| folder.join("go.mod").is_file())?;
        let manifest = fs::read_to_string(root.join("go.mod")).ok()?;
        let module = regex!(r#"(?m)^module\s+"?([^\s"]+)"#).captures(&manifest)?;
        Some(root.join(Path::new(package).strip_prefix(&module[1]).ok()?))
    }
}

pub(super) fn matches_two(line: &str, test: &TestFailure, other: &str) -> String {
    format!(
        "the line `{line}` matches two tests: {} and {other}. List the flaky one as \
         FILE::NAME, or rename it",
        described(test)
    )
}
