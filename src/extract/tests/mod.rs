//! Tests that read whole logs.

mod archives;
mod damage;
mod fixtures;
mod folders;
mod long_logs;
mod noisy_logs;
mod other_ci;
mod reproduce;
mod several_runs;
mod totals;
mod tries;
mod whole_messages;

use super::{Findings, Patterns, Scanner};

pub(super) fn scan(log: &str) -> Findings {
    Scanner::scan(log.as_bytes(), &Patterns::default())
}

/// A step of an Actions log that ran `script` and printed `output`.
pub(super) fn step(script: &str, output: &str) -> String {
    let title = script.lines().next().unwrap_or_default();
    format!(
        "##[group]Run {title}\n{script}\nshell: /usr/bin/bash -e {{0}}\n##[endgroup]\n{output}\n"
    )
}
