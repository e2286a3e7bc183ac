//! Which lines of a step's ending a person is shown.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::closing::is_a_complaint;
use super::ending::Ending;
use crate::extract::patterns::LineKind;

const LINES_SHOWN: usize = 20;
/// What a step printed before it was stopped only says how far it got.
const LINES_OF_A_CANCELLED_STEP: usize = 5;
const EARLIER_ERRORS: usize = 4;

impl<'a> Ending<'a> {
    /// The last error first in importance, then earlier ones, then what is around it.
    pub fn shown(&self) -> Vec<&'a str> {
        self.shown_with(None)
    }

    /// The same, with the line `at` and its neighbours before all else.
    pub fn shown_with(&self, at: Option<usize>) -> Vec<&'a str> {
        let is_stopped = self.was_cancelled() && !self.has_an_error();
        let room = if is_stopped {
            LINES_OF_A_CANCELLED_STEP
        } else {
            LINES_SHOWN
        };
        let mut chosen = BTreeSet::new();
        let mut seen = HashSet::new();
        if self.was_cancelled() {
            chosen.extend(self.lines.iter().rposition(|line| !line.text.is_empty()));
        }
        for at in self.around(at).chain(self.by_importance()) {
            if chosen.len() < room && seen.insert(self.lines[at].text.trim()) {
                chosen.insert(at);
            }
        }
        if chosen.is_empty() {
            chosen.extend(self.lines.iter().rposition(|line| !line.text.is_empty()));
        }
        chosen.into_iter().map(|at| self.lines[at].text).collect()
    }

    fn around(&self, at: Option<usize>) -> impl Iterator<Item = usize> {
        at.into_iter().flat_map(|at| {
            let after = self.telling(at + 1..self.lines.len()).take(3);
            let before = self.telling(0..at).rev().take(2);
            std::iter::once(at).chain(after).chain(before)
        })
    }

    /// The positions of the lines that are worth showing. They may repeat.
    fn by_importance(&self) -> Vec<usize> {
        let end = self.lines.len();
        let last = self.errors.last().cloned().unwrap_or(end..end);
        let earlier = &self.errors[..self.errors.len().saturating_sub(1)];
        let mut order = self.gist(last.clone(), 4);
        order.extend(self.telling(last.end..end).rev().take(3));
        for error in earlier.iter().rev().take(EARLIER_ERRORS) {
            order.extend(self.gist(error.clone(), 2));
        }
        // The first error is often the cause of the others.
        if let Some(first) = earlier.first() {
            order.extend(self.telling(first.clone()).take(2));
        }
        order.extend(self.complaints().take(3));
        order.extend(self.telling(0..last.start).rev().take(3));
        order.extend(self.telling(last.clone()).take(10));
        order.extend(self.telling(last.end..end).take(4));
        order.extend(self.visible(last.end..end).rev().take(8));
        order.extend(self.visible(last.clone()).take(5));
        let before = self.visible(0..last.start).rev();
        order.extend(before.take(if last.is_empty() { 12 } else { 8 }));
        order
    }

    /// The first lines of an error, the errors that it quotes, and its last lines, where a chain of
    /// causes or a program's output ends.
    fn gist(&self, error: Range<usize>, first_lines: usize) -> Vec<usize> {
        let quoted = self.telling(error.clone()).skip(first_lines);
        let quoted = quoted.filter(|&at| self.lines[at].kind == LineKind::Error);
        self.telling(error.clone())
            .take(first_lines)
            .chain(self.telling(error).rev().take(first_lines / 2))
            .chain(quoted.take(first_lines / 2))
            .collect()
    }

    /// Lines that speak of a failure without looking like an error, last first.
    fn complaints(&self) -> impl Iterator<Item = usize> {
        self.telling(0..self.lines.len()).rev().filter(|&at| {
            self.lines[at].kind == LineKind::Plain && is_a_complaint(self.lines[at].text)
        })
    }

    /// The positions in `range` of the lines that say more than what the step was doing.
    fn telling(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = usize> {
        self.visible(range).filter(|&at| {
            let line = &self.lines[at];
            line.has_content() && line.kind != LineKind::Progress && !is_traced(line.text)
        })
    }

    /// The positions in `range` of the lines that are no wrappers or rules.
    fn visible(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = usize> {
        range.filter(|&at| !self.lines[at].is_wrapper() && self.lines[at].has_words())
    }
}

/// Whether `line` is a command as a shell echoes it under `set -x`.
pub(super) fn is_traced(line: &str) -> bool {
    let command = line.trim_start_matches('+');
    command.len() < line.len()
        && command
            .strip_prefix(' ')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_lowercase() || c == '\''))
}
