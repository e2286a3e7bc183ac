//! Answers kept between commands, a small file each. Any trouble with it is a miss, never an error.
//!
//! Files are written whole and then renamed, so several processes can share the folder without locks.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use etcetera::BaseStrategy;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Host;
use crate::text::digest;

const MAX_BYTES: u64 = 100 << 20;
const MAX_FILES: usize = 5_000;

#[derive(Default)]
pub(crate) struct Cache {
    /// `None` when there is to be no cache.
    folder: Option<PathBuf>,
    /// Part of every key. Another build may read the same log differently, and another host reuses ids.
    scope: String,
    has_grown: AtomicBool,
}

impl Cache {
    /// The cache under `XDG_CACHE_HOME`, or none if that cannot be used.
    pub fn of_user(host: &Host) -> Self {
        match etcetera::choose_base_strategy() {
            Ok(folders) => Self::under(&folders.cache_dir(), host),
            Err(_) => Self::default(),
        }
    }

    /// The cache in a folder of its own under `parent`, or none if that cannot be used.
    pub fn under(parent: &Path, host: &Host) -> Self {
        let Ok(binary) = std::env::current_exe().and_then(fs::metadata) else {
            return Self::default();
        };
        let build = (binary.len(), binary.modified().ok());
        let scope = format!("{} {build:?} {}", env!("CARGO_PKG_VERSION"), host.api);
        Self::at(parent.join(env!("CARGO_PKG_NAME")), scope)
    }

    fn at(folder: PathBuf, scope: String) -> Self {
        Self {
            folder: create_private(&folder).is_ok().then_some(folder),
            scope,
            has_grown: AtomicBool::new(false),
        }
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        Some(
            self.folder
                .as_ref()?
                .join(digest([self.scope.as_str(), key])),
        )
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let text = fs::read_to_string(self.path(key)?).ok()?;
        let (checksum, json) = text.split_once('\n')?;
        if checksum != digest([key, json]) {
            return None;
        }
        serde_json::from_str(json).ok()
    }

    pub fn put(&self, key: &str, value: &impl Serialize) {
        if self.write(key, value).is_some() {
            self.has_grown.store(true, Ordering::Relaxed);
        }
    }

    /// It is not flushed to the disk, which is slow: the checksum tells what a crash has damaged.
    fn write(&self, key: &str, value: &impl Serialize) -> Option<()> {
        let mut file = tempfile::NamedTempFile::new_in(self.folder.as_ref()?).ok()?;
        let json = serde_json::to_string(value).ok()?;
        let entry = format!("{}\n{json}", digest([key, &json]));
        file.write_all(entry.as_bytes()).ok()?;
        file.persist(self.path(key)?).ok().map(drop)
    }

    /// Deletes the oldest files until the cache is within its bounds.
    pub fn trim(&self) {
        if self.has_grown.swap(false, Ordering::Relaxed) {
            self.trim_to(MAX_BYTES, MAX_FILES);
        }
    }

    fn trim_to(&self, max_bytes: u64, max_files: usize) {
        let Some(folder) = &self.folder else {
            return;
        };
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        };
        let mut files: Vec<(SystemTime, u64, PathBuf)> = fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(describe)
            .collect();
        files.sort_by(|a, b| b.cmp(a));
        let mut total = 0;
        for (index, (_, size, path)) in files.into_iter().enumerate() {
            total += size;
            if total > max_bytes || index >= max_files {
                // Another process may have trimmed it first.
                let _ = fs::remove_file(path);
            }
        }
    }
}

/// Findings quote private repositories' logs.
fn create_private(folder: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_entry_is_a_miss_even_when_it_is_still_json() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path().into(), String::new());
        cache.put("job 1", &vec![1, 2]);
        assert_eq!(cache.get("job 1"), Some(vec![1, 2]));
        let path = cache.path("job 1").unwrap();
        fs::write(
            &path,
            fs::read_to_string(&path).unwrap().replace("[1,2]", "[1,3]"),
        )
        .unwrap();
        assert_eq!(cache.get::<Vec<u8>>("job 1"), None);
    }

    #[test]
    fn trimming_bounds_both_size_and_count() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path().into(), String::new());
        (0..10).for_each(|job| cache.put(&job.to_string(), &"x".repeat(1000)));
        cache.trim_to(u64::MAX, 6);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 6);
        cache.trim_to(3500, 6);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }
}
