//! Replacing a file in one step, so that a failure leaves the old one whole and no reader sees
//! half of the new one. Also the wording of a failed read or write of a user's file.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A file is written beside its place under such a name, by which a later run knows what a killed
/// one left.
pub(crate) const DRAFT_PREFIX: &str = ".ci-flake-classifier-draft-";

#[derive(Debug, thiserror::Error)]
pub(crate) enum FileError {
    #[error("Could not read {}: {}. {}", .0.display(), .1, advice_for_read(.1))]
    Read(PathBuf, io::Error),
    #[error("Could not write {}: {}. Check the folder and its permissions.", .0.display(), .1)]
    Write(PathBuf, io::Error),
    #[error("Could not create {}: {}. Check its permissions.", .0.display(), .1)]
    CreateFolder(PathBuf, io::Error),
}

fn advice_for_read(error: &io::Error) -> &'static str {
    if error.raw_os_error().is_some() {
        "Check the path."
    } else {
        "Check the file."
    }
}

/// The folder that holds `path`, which is `.` for a bare name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

pub(crate) fn create_folder(path: &Path) -> Result<(), FileError> {
    std::fs::create_dir_all(path).map_err(|error| FileError::CreateFolder(path.to_owned(), error))
}

/// Writes a file of the user's, which keeps its permissions.
pub(crate) fn write(path: &Path, contents: &[u8]) -> Result<(), FileError> {
    write_in_place_of(path, contents).map_err(|error| FileError::Write(path.to_owned(), error))
}

fn write_in_place_of(path: &Path, contents: &[u8]) -> io::Result<()> {
    // A pipe or a device cannot be replaced, and a link should not be.
    if path
        .symlink_metadata()
        .is_ok_and(|existing| !existing.is_file())
    {
        return std::fs::write(path, contents);
    }
    let new = tempfile::Builder::new()
        .prefix(DRAFT_PREFIX)
        .make_in(folder_of(path), |path| File::create_new(path))?;
    if let Ok(existing) = path.metadata() {
        new.as_file().set_permissions(existing.permissions())?;
    }
    replace(path, new, contents)
}

/// Writes a file that only its owner can read. A link at `path` is replaced, and never followed.
pub(crate) fn write_private(path: &Path, contents: &[u8]) -> io::Result<()> {
    replace(path, NamedTempFile::new_in(folder_of(path))?, contents)
}

fn replace(path: &Path, mut new: NamedTempFile, contents: &[u8]) -> io::Result<()> {
    new.write_all(contents)?;
    new.as_file().sync_all()?;
    new.persist(path)?;
    Ok(())
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn mode_of(path: &Path) -> u32 {
        path.metadata().unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn a_users_file_keeps_its_permissions() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("run.py");
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();

        write(&path, b"new").unwrap();

        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(mode_of(&path), 0o755);
    }

    #[test]
    fn a_private_file_is_not_written_through_a_link() {
        let folder = tempfile::tempdir().unwrap();
        let (link, target) = (folder.path().join("link"), folder.path().join("target"));
        symlink(&target, &link).unwrap();

        write_private(&link, b"new").unwrap();

        assert!(!target.exists());
        assert_eq!(mode_of(&link), 0o600);
    }
}
