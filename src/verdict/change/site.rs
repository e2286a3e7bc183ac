//! Where in the repository a failure is. Logs name files from wherever the runner ran.

use crate::extract::TestFailure;
use crate::snapshot::Layout;
use crate::text::{file_name, folder_of, is_same_file, is_under};
use crate::verdict::failure::Failure;

#[derive(Debug, Default)]
pub(in crate::verdict) struct Site {
    /// The test's own file first, where it has one, and then those of the trace.
    pub files: Vec<String>,
    /// The test's own file.
    pub test_file: Option<String>,
    /// The folder of a Go test's package.
    pub go_package: Option<String>,
    pub is_in_a_browser: bool,
    anchor: Anchor,
}

/// What the paths start from.
#[derive(Debug, Default, PartialEq)]
enum Anchor {
    /// Any of them may be the tail of a longer path.
    #[default]
    Unknown,
    /// The log points to the root, but only the layout can confirm it. A runner may have started
    /// further down than this folder, or the repository have been checked out to a subfolder.
    Likely(String),
    Root,
}

const GO_RUNNERS: &[&str] = &["go-test", "gotestsum", "ginkgo"];
const BROWSER_RUNNERS: &[&str] = &["cypress", "playwright"];

impl Site {
    pub fn of(failure: &Failure, layout: Option<&Layout>) -> Self {
        let mut site = Self {
            files: failure.files().into_iter().map(str::to_owned).collect(),
            ..Self::default()
        };
        let Some(test) = failure.test() else {
            return site;
        };
        site.test_file = test.file.clone();
        if let Some(folder) = &test.working_directory {
            let meant = layout.zip(test.file.as_ref());
            let exists = meant.is_some_and(|(layout, file)| {
                layout
                    .files_meant
                    .get(file)
                    .is_some_and(|meant| meant.contains(file))
            });
            site.anchor = if exists {
                Anchor::Root
            } else {
                Anchor::Likely(folder.clone())
            };
        }
        site.is_in_a_browser = BROWSER_RUNNERS.contains(&test.runner.as_str());
        if Self::is_go(test) {
            site.go_package = test.file.as_deref().map(|file| folder_of(file).to_owned());
            site.anchor = Anchor::Likely(String::new());
            if let Some(folder) = layout.and_then(|layout| go_folder(layout, test)) {
                site.move_go_package_to(folder);
            }
        }
        site
    }

    pub fn is_go(test: &TestFailure) -> bool {
        GO_RUNNERS.contains(&test.runner.as_str())
            || test.file.as_ref().is_some_and(|file| file.ends_with(".go"))
    }

    /// Go prints a package's import path, from which its folder could only be guessed so far.
    fn move_go_package_to(&mut self, folder: String) {
        let guess = self.go_package.take();
        for file in self.files.iter_mut().chain(&mut self.test_file) {
            if !file.contains('/') || guess.as_deref() == Some(folder_of(file)) {
                *file = joined(&folder, file_name(file));
            }
        }
        self.anchor = Anchor::Root;
        self.go_package = Some(folder);
    }

    /// Whether `changed` is, or may be, one of the failure's files.
    pub fn names(&self, changed: &str) -> bool {
        self.files.iter().any(|file| match &self.anchor {
            // Only the test's own file was confirmed. A frame may be from anywhere.
            Anchor::Root if Some(file) == self.test_file.as_ref() => file == changed,
            Anchor::Likely(folder) if is_under(changed, folder) && is_under(file, folder) => {
                let [changed, file] = [changed, file].map(|path| &path[folder.len()..]);
                is_same_file(
                    changed.trim_start_matches('/'),
                    file.trim_start_matches('/'),
                )
            }
            _ => is_same_file(changed, file),
        })
    }

    /// Whether the layout could show that `changed` is only a namesake of the test's file.
    pub fn may_be_a_namesake_of(&self, changed: &str) -> bool {
        matches!(self.anchor, Anchor::Likely(_)) && !self.files.iter().any(|file| file == changed)
    }

    /// The repository's files that the test's own may be. `None` if it has none, or it was not
    /// found.
    pub fn test_files(&self, layout: &Layout) -> Option<Vec<String>> {
        if let (None, Some(folder)) = (&self.test_file, &self.go_package) {
            return Some(vec![joined(folder, "any_test.go")]);
        }
        let file = self.test_file.as_ref()?;
        if self.anchor == Anchor::Root {
            return Some(vec![file.clone()]);
        }
        match layout.files_meant.get(file)?.as_slice() {
            // It was made by the build. Its path still places it if it starts with a package's.
            [] => {
                let mut folders = layout.packages.iter().map(|package| &package.folder);
                let is_placed = layout.packages.is_empty()
                    || folders.any(|folder| !folder.is_empty() && is_under(file, folder));
                is_placed.then(|| vec![file.clone()])
            }
            meant => Some(meant.to_vec()),
        }
    }
}

/// The folder of the test's package.
fn go_folder(layout: &Layout, test: &TestFailure) -> Option<String> {
    let (rest, module_folder) = go_module(layout, test)?;
    Some(joined(module_folder, rest))
}

pub(in crate::verdict) fn go_module_folder(layout: &Layout, test: &TestFailure) -> Option<String> {
    go_module(layout, test).map(|(_, folder)| folder.clone())
}

/// Of the module with the longest path that holds the test's package: the rest of the package's
/// path, and the module's folder.
fn go_module<'a>(layout: &'a Layout, test: &'a TestFailure) -> Option<(&'a str, &'a String)> {
    let import_path = test.scope.as_deref()?;
    let modules = layout.packages.iter().filter_map(|package| {
        let rest = import_path.strip_prefix(package.name.as_deref()?)?;
        let rest = if rest.is_empty() {
            rest
        } else {
            rest.strip_prefix('/')?
        };
        Some((rest, &package.folder))
    });
    modules.min_by_key(|(rest, _)| rest.len())
}

fn joined(folder: &str, rest: &str) -> String {
    format!("{folder}/{rest}").trim_matches('/').to_owned()
}
