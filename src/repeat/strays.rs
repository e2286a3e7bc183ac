//! Finds and ends what a run left behind, also outside its process group.
//!
//! Every run has a mark in its environment, which its children inherit. Linux shows environments
//! in `/proc`. Where there is none, only process groups are ended.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

/// A process may start another between being found and being ended.
const MOST_ROUNDS: usize = 5;

struct Process {
    id: u32,
    parent: u32,
    group: u32,
    started: u64,
}

impl Process {
    /// `None` for one that has ended.
    fn read(id: u32) -> Option<Self> {
        let stat = std::fs::read(format!("/proc/{id}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The name before the bracket may hold anything.
        let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let [state, parent, group, ..] = fields[..] else {
            return None;
        };
        if state == "Z" {
            return None;
        }
        Some(Self {
            id,
            parent: parent.parse().ok()?,
            group: group.parse().ok()?,
            started: fields.get(19)?.parse().ok()?,
        })
    }

    fn has_mark(&self, mark: &str) -> bool {
        let environment = std::fs::read(format!("/proc/{}/environ", self.id)).unwrap_or_default();
        let mut variables = environment.split(|byte| *byte == 0);
        variables.any(|variable| variable.starts_with(mark.as_bytes()))
    }
}

/// Ends the processes with a variable that starts with `mark`, those in `groups`, and all their
/// descendants.
pub(super) fn end(mark: &str, groups: &BTreeSet<u32>) {
    for _ in 0..MOST_ROUNDS {
        let found = find(mark, groups);
        if found.is_empty() {
            return;
        }
        kill(found.iter().map(u32::to_string));
    }
}

pub(super) fn end_groups(groups: &BTreeSet<u32>) {
    // To `kill`, 0 and -1 are not a run's group.
    for group in groups.range(2..) {
        kill([format!("-{group}")]);
    }
}

fn find(mark: &str, groups: &BTreeSet<u32>) -> BTreeSet<u32> {
    let (mut found, mut others) = (BTreeSet::new(), younger_processes());
    others.retain(|process| {
        let is_of_the_run = groups.contains(&process.group) || process.has_mark(mark);
        !(is_of_the_run && found.insert(process.id))
    });
    loop {
        let before = found.len();
        others.retain(|process| !(found.contains(&process.parent) && found.insert(process.id)));
        if found.len() == before {
            return found;
        }
    }
}

/// Only a process that started after this one can be a run's.
fn younger_processes() -> Vec<Process> {
    let (Some(own), Ok(entries)) = (
        Process::read(std::process::id()),
        std::fs::read_dir("/proc"),
    ) else {
        return Vec::new();
    };
    entries
        .filter_map(|entry| Process::read(entry.ok()?.file_name().to_str()?.parse().ok()?))
        .filter(|process| process.started >= own.started && process.id != own.id)
        .collect()
}

/// The standard library can signal only a child of its own, and every shell has `kill` built in.
fn kill(targets: impl IntoIterator<Item = String>) {
    // It fails only for what has ended already, or is another user's.
    let _ = Command::new("/bin/sh")
        .args(["-c", r#"kill -s KILL -- "$@""#, "kill"])
        .args(targets)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
}
