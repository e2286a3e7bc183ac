//! The tree that the spec reporter prints while tests run. Only indentation says which suite a test
//! is in.

use super::numbered;
use crate::extract::runners::RawFailure;
use crate::text::indentation;

/// How far from a failure to look for a passing test, which shows that the numbered line is
/// Mocha's.
const NEARBY_LINES: usize = 10;
const MAX_DEPTH: usize = 20;

/// The suites that are open at a line.
#[derive(Default)]
pub(in crate::extract::runners) struct Suites<'a> {
    titles: Vec<&'a str>,
    follows_text: bool,
}

impl<'a> Suites<'a> {
    /// Takes the next line, of any kind.
    pub fn observe(&mut self, line: &'a str) {
        let follows_text = std::mem::replace(&mut self.follows_text, !line.is_empty());
        let Some(depth) = depth(line) else { return };
        let title = line.trim_start();
        let is_test = is_pass(line)
            || numbered(line).is_some()
            || title.starts_with("- ")
            || title.contains("(Attempt ");
        // An outermost suite comes after a blank line, which tells it from most of what tests
        // print.
        if !is_test && depth <= self.titles.len().min(MAX_DEPTH) && (depth > 0 || !follows_text) {
            self.titles.truncate(depth);
            self.titles.push(title);
        }
    }

    /// The full name of the test that `line` calls `title`.
    pub fn name(&self, line: &str, title: &str) -> String {
        let suites = self.titles.iter().take(depth(line).unwrap_or_default());
        suites
            .copied()
            .chain([title])
            .collect::<Vec<_>>()
            .join(" > ")
    }
}

fn depth(line: &str) -> Option<usize> {
    let indent = indentation(line);
    if !indent.is_multiple_of(2) {
        return None;
    }
    (indent / 2).checked_sub(1)
}

/// Also knows the Windows tick as PowerShell garbles it.
pub(in crate::extract::runners) fn is_pass(line: &str) -> bool {
    let line = line.trim_start();
    ["✓", "✔", "√", "ΓêÜ"]
        .iter()
        .any(|tick| line.starts_with(tick))
}

/// The failures in `lines[start..]`, which have no errors yet.
pub(super) fn failures(lines: &[&str], start: usize) -> Vec<RawFailure> {
    let mut suites = Suites::default();
    let mut failed = Vec::new();
    let mut is_mocha = false;
    for (at, line) in lines.iter().enumerate().skip(start) {
        suites.observe(line);
        let Some((number, title)) = numbered(line) else {
            continue;
        };
        if number == failed.len() + 1 && depth(line).is_some_and(|depth| depth > 0) {
            let mut nearby = lines
                .iter()
                .skip(at.saturating_sub(NEARBY_LINES))
                .take(2 * NEARBY_LINES);
            is_mocha = is_mocha
                || nearby.any(|other| is_pass(other) && indentation(other) == indentation(line));
            failed.push(RawFailure {
                name: suites.name(line, title),
                span: at..at + 1,
                ..RawFailure::default()
            });
        }
    }
    if is_mocha { failed } else { Vec::new() }
}
