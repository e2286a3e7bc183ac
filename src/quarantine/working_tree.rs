//! The checkout that the command runs in. Nothing is read or written through a link, which could
//! lead outside it.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use super::list::ListFile;
use super::locate::own_files_to_read;
use super::{
    Action, ChoiceError, Mode, Options, Plan, Sources, check_known, files_to_read, marker,
};
use crate::disk::{self, FileError};
use crate::report::FlakyTest;
use crate::repository::flaky_list::{self, FlakyList};
use crate::repository::git;
use crate::text::{decode, file_name};

/// Where git cannot say which files are the project's own.
const FOREIGN_FOLDERS: [&str; 5] = [".git", "node_modules", "target", "vendor", ".venv"];

#[derive(Debug, thiserror::Error)]
pub(crate) enum TreeError {
    #[error("Nothing was changed: {0} is, or lies behind, a link. Make it a plain file.")]
    BehindALink(String),
    #[error(transparent)]
    Choice(#[from] ChoiceError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Folder(#[from] io::Error),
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

    /// The edits that would quarantine or release `chosen`. `all` is every test of the ledger.
    pub fn plan(
        &self,
        chosen: &[&FlakyTest],
        all: &[FlakyTest],
        options: Options,
    ) -> Result<Plan, TreeError> {
        let mut sources = Sources::new(self.paths());
        self.read(&mut sources, |read| {
            files_to_read(chosen, options.action, read)
        })?;
        let list = sources
            .contents
            .get(flaky_list::PATH)
            .cloned()
            .unwrap_or_default();
        check_known(chosen, all, &FlakyList::parse(&decode(&list)))?;
        let mut chosen = chosen.to_vec();
        if options.action != Action::Release {
            // A run that was stopped may have left a marker on a test that is not chosen today.
            let list = ListFile(list);
            let mut others: Vec<&FlakyTest> = all.iter().collect();
            others.retain(|test| !chosen.contains(test) && !list.says_skipped(test));
            self.read(&mut sources, |read| own_files_to_read(&others, read))?;
            others.retain(|test| marker::find(test, &sources).is_some());
            let listing = Action::Quarantine(Mode::List);
            self.read(&mut sources, |read| files_to_read(&others, listing, read))?;
            chosen.extend(others);
        }
        Ok(Plan::new(&chosen, all, &sources, options))
    }

    fn read(
        &self,
        sources: &mut Sources,
        still_needed: impl Fn(&Sources) -> BTreeSet<String>,
    ) -> Result<(), TreeError> {
        loop {
            let wanted = still_needed(sources);
            if wanted.is_empty() {
                return Ok(());
            }
            for path in wanted {
                let Some(file) = self.inside(&path).filter(|file| file.is_file()) else {
                    sources.paths.remove(&path);
                    continue;
                };
                let bytes = std::fs::read(&file).map_err(|error| FileError::Read(file, error))?;
                sources.contents.insert(path, bytes);
            }
        }
    }

    /// Makes the edits, or none if any of them is behind a link. Wherever it is stopped, each test
    /// that has a marker is listed.
    pub fn apply(&self, plan: &Plan) -> Result<(), TreeError> {
        let interim = plan
            .interim_list
            .iter()
            .map(|list| (flaky_list::PATH, Some(list)));
        let edits = plan.edits.iter();
        let edits = edits.map(|edit| (edit.path.as_str(), (!edit.deletes).then_some(&edit.after)));
        let mut targets = Vec::new();
        for (path, bytes) in interim.chain(edits) {
            let Some(file) = self.inside(path) else {
                return Err(TreeError::BehindALink(path.to_owned()));
            };
            targets.push((file, bytes));
        }
        self.remove_drafts();
        for (file, bytes) in targets {
            let Some(bytes) = bytes else {
                std::fs::remove_file(&file).map_err(|error| FileError::Write(file, error))?;
                continue;
            };
            disk::create_folder(disk::folder_of(&file))?;
            disk::write(&file, bytes)?;
        }
        Ok(())
    }

    fn remove_drafts(&self) {
        let mut drafts = self.paths();
        drafts.retain(|path| file_name(path).starts_with(disk::DRAFT_PREFIX));
        for draft in drafts.iter().filter_map(|path| self.inside(path)) {
            // One that stays does no harm to the edits.
            let _ = std::fs::remove_file(draft);
        }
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
