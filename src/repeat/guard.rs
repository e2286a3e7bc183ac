//! A second process that ends the runs if `repeat` is killed and cannot.
//!
//! It reads a pipe from `repeat`: the variable that marks the runs, then `+GROUP` and `-GROUP` as
//! they start and end. However `repeat` ends, the system closes the pipe.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::io::Write;
use std::process::Child;
use std::time::{SystemTime, UNIX_EPOCH};

use super::strays;

const VARIABLE_PREFIX: &str = "CI_FLAKE_RUN_";

pub(super) struct Guard {
    /// Its name is this `repeat`'s own, so that a `repeat` inside a run keeps the outer mark.
    pub variable: String,
    runs: Cell<usize>,
    /// `None` where it could not be started, which is no reason not to run.
    process: RefCell<Option<Child>>,
}

impl Guard {
    pub fn start() -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH);
        let (id, nanos) = (std::process::id(), now.unwrap_or_default().as_nanos());
        let guard = Self {
            variable: format!("{VARIABLE_PREFIX}{id}_{nanos}"),
            runs: Cell::new(0),
            process: RefCell::new(start_process()),
        };
        guard.tell(&guard.variable);
        guard
    }

    /// The variable's value for one run. No value is the start of another.
    pub fn next_value(&self) -> String {
        self.runs.set(self.runs.get() + 1);
        format!("{}.", self.runs.get())
    }

    pub fn watch(&self, group: u32) {
        self.tell(&format!("+{group}"));
    }

    pub fn forget(&self, group: u32) {
        self.tell(&format!("-{group}"));
    }

    fn tell(&self, line: &str) {
        let mut process = self.process.borrow_mut();
        if let Some(pipe) = process.as_mut().and_then(|it| it.stdin.as_mut()) {
            // In one write, so that half a number never arrives. Without a guard the runs go on.
            let _ = pipe.write_all(format!("{line}\n").as_bytes());
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if let Some(process) = self.process.get_mut() {
            // Waiting closes the pipe first.
            let _ = process.wait();
        }
    }
}

/// In a group of its own, since a shell or a CI job often kills all of `repeat`'s.
#[cfg(unix)]
fn start_process() -> Option<Child> {
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};
    Command::new(std::env::current_exe().ok()?)
        .args(["repeat", "--guard"])
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .ok()
}

/// A job object ends with the process that holds it.
#[cfg(not(unix))]
fn start_process() -> Option<Child> {
    None
}

/// All that the second process does.
pub(crate) fn stand_guard() {
    let mut lines = std::io::stdin().lines().map_while(Result::ok);
    let Some(variable) = lines.next().filter(|it| it.starts_with(VARIABLE_PREFIX)) else {
        return;
    };
    let mut groups = BTreeSet::new();
    for line in lines {
        match line
            .split_at_checked(1)
            .map(|(sign, id)| (sign, id.parse()))
        {
            Some(("+", Ok(group))) => groups.insert(group),
            Some(("-", Ok(group))) => groups.remove(&group),
            _ => continue,
        };
    }
    strays::end(&format!("{variable}="), &groups);
    strays::end_groups(&groups);
}
