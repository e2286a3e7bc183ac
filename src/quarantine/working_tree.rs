//! The checkout that the command runs in. Nothing is read or written through a link, which could
//! lead outside it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Options, Plan, files_to_read};
use crate::disk::{self, FileError};
use crate::report::FlakyTest;
use crate::repository::{flaky_list, git};

/// Where git cannot say which files are the project's own.
const FOREIGN_FOLDERS: [&str; 5] = [".git", "node_modules", "target", "vendor", ".venv"];

#[derive(Debug, thiserror::Error)]
pub(crate) enum TreeError {
    #[error("Nothing was changed: {0} is, or lies behind, a link. Make it a plain file.")]
    BehindALink(String),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Folder(#[from] std::io::Error),
}

pub(crate) struct WorkingTree {
    root: PathBuf,
}

impl WorkingTree {
    /// The git repository that we are in, or else the current folder.
    pub fn find() -> Result<Self, TreeError> {
        let root = git::top().map_or_else(std::env::current_dir, Ok)?;
        Ok(Self {
            root: root.canonicalize()?,
        })
    }

    /// The edits that would quarantine `chosen`. `all` is every test of the ledger.
    pub fn plan(
        &self,
        chosen: &[&FlakyTest],
        all: &[FlakyTest],
        options: Options,
    ) -> Result<Plan, TreeError> {
        let mut contents = BTreeMap::new();
        for path in files_to_read(chosen, options.mode, &self.paths()) {
            if let Some(file) = self.inside(&path).filter(|file| file.is_file()) {
                let bytes = std::fs::read(&file).map_err(|error| FileError::Read(file, error))?;
                contents.insert(path, bytes);
            }
        }
        Ok(Plan::new(chosen, all, &contents, options))
    }

    /// Makes the edits, or none if any of them is behind a link.
    pub fn apply(&self, plan: &Plan) -> Result<(), TreeError> {
        let mut targets = Vec::new();
        for edit in &plan.edits {
            let Some(file) = self.inside(&edit.path) else {
                return Err(TreeError::BehindALink(edit.path.clone()));
            };
            targets.push((file, &edit.after));
        }
        for (file, bytes) in targets {
            std::fs::create_dir_all(disk::folder_of(&file))?;
            disk::write(&file, bytes)?;
        }
        Ok(())
    }

    /// The project's own files, as paths from the root.
    fn paths(&self) -> Vec<String> {
        let mut paths = git::files(&self.root).unwrap_or_else(|| walk(&self.root));
        // The list must be read even if git ignores it, or it would be overwritten.
        if self.root.join(flaky_list::PATH).exists() {
            paths.push(flaky_list::PATH.to_owned());
        }
        paths
    }

    /// `path` under the root, unless a link on the way could lead elsewhere.
    fn inside(&self, path: &str) -> Option<PathBuf> {
        let whole = self.root.join(path);
        whole
            .ancestors()
            .take_while(|part| *part != self.root)
            .all(|part| !part.is_symlink())
            .then_some(whole)
    }
}

fn walk(root: &Path) -> Vec<String> {
    let (mut paths, mut folders) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(root.join(&folder))
            .into_iter()
            .flatten()
            .flatten()
        {
            let name = entry.file_name().to_string_lossy().into_owned();
            match entry.file_type() {
                Ok(kind) if kind.is_dir() && !FOREIGN_FOLDERS.contains(&name.as_str()) => {
                    folders.push(format!("{folder}{name}/"))
                }
                Ok(kind) if kind.is_file() => paths.push(format!("{folder}{name}")),
                _ => {}
            }
        }
    }
    paths
}
