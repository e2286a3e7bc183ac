//! The layout of GitHub's zip of a run's logs.
//!
//! `1_unit.txt` is the whole log of the job `unit`. The folder `unit/` may hold the same lines again,
//! a file for each step, and `system.txt`, on the wait for a runner. Some zips have only the steps.

use std::collections::{BTreeMap, HashSet};

use crate::text::{decode, file_name, folder_of, regex};

/// The files in one job's folder, as positions among the zip's names.
#[derive(Default)]
pub(super) struct JobFolder {
    /// In the order in which they ran.
    pub steps: Vec<usize>,
    pub system: Option<usize>,
}

/// The folders among `names` that are a job's, by their paths.
pub(super) fn job_folders(names: &[String]) -> BTreeMap<String, JobFolder> {
    let first_steps = names
        .iter()
        .filter(|name| numbered(name).is_some_and(|(_, title)| title == "Set up job"));
    let jobs: HashSet<String> = first_steps
        .map(|name| folder_of(name).to_owned())
        .chain(names.iter().filter_map(|name| folder_of_job(name)))
        .collect();
    let mut folders: BTreeMap<String, JobFolder> = BTreeMap::new();
    for (index, name) in names.iter().enumerate() {
        let is_step = numbered(name).is_some();
        let path = folder_of(name);
        if jobs.contains(path) && (is_step || file_name(name) == "system.txt") {
            let folder = folders.entry(path.to_owned()).or_default();
            if is_step {
                folder.steps.push(index);
            } else {
                folder.system = Some(index);
            }
        }
    }
    for folder in folders.values_mut() {
        folder.steps.sort_by_key(|index| numbered(&names[*index]));
    }
    folders
}

/// `logs/unit` for `logs/1_unit.txt`.
pub(super) fn folder_of_job(path: &str) -> Option<String> {
    let (_, job) = numbered(path)?;
    Some(format!("{}{job}", path.strip_suffix(file_name(path))?))
}

/// The number and the title of a file such as `unit/3_Run tests.txt`.
fn numbered(path: &str) -> Option<(i64, &str)> {
    let (number, title) = file_name(path).strip_suffix(".txt")?.split_once('_')?;
    Some((number.parse().ok()?, title))
}

/// Whether a file starts as the runner's logs do.
pub(super) fn is_of_the_runner(start: &[u8]) -> bool {
    regex!(r"^\d{4}-\d\d-\d\dT[\d:.]+Z ").is_match(&decode(start))
}
