//! How bad a command's output looks, where the log does not say which command failed.

use super::ending::kind_of;
use super::infrastructure::download_in;
use super::signs::signs_in;
use crate::extract::patterns::{LineKind, Role, diagnostics_in, without_prefix};

/// A command that fails on an error says so near its end.
const LAST_LINES: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::extract) enum Gravity {
    Harmless,
    /// A line reads like an error, as a passing command's may.
    Error,
    /// A failed test, a crash, or an error of a compiler or a linter.
    Failure,
}

pub(in crate::extract) fn gravity(lines: &[&str]) -> Gravity {
    let has_a_build_error = diagnostics_in(lines).iter().any(|found| {
        let meaning = &found.pattern.meaning;
        let is_a_download = meaning.may_be_transient && download_in(lines[found.at]).is_some();
        found.role() == Role::Error && !meaning.fallback && !is_a_download
    });
    if has_a_build_error || !signs_in(lines).is_empty() {
        return Gravity::Failure;
    }
    let mut last_lines = lines.iter().rev().take(LAST_LINES);
    let is_an_error = |line: &&str| {
        let kind = kind_of(without_prefix(line));
        matches!(
            kind,
            LineKind::Error | LineKind::Exit | LineKind::FailedTest
        )
    };
    if last_lines.any(is_an_error) {
        Gravity::Error
    } else {
        Gravity::Harmless
    }
}
