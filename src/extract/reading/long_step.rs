//! A step that is too long to hold in memory, and so is read in parts.
//!
//! A runner's summary has to be matched with what it printed long before. So the lines about the
//! tests of one part are carried over, and read again with the next.

use super::condense::condense;
use super::mentions::add_new_tests;
use super::step::is_told_to_stop_early;
use super::{MAX_PROBLEMS, StepReading};
use crate::extract::failure::MAX_TESTS;
use crate::extract::log::{Marker, Step};
use crate::extract::{Patterns, Problem, ProblemKind, problems};

impl StepReading {
    /// At most `room` bytes of this part's lines, to be read again before the next part. The
    /// reading forgets its tests, since those lines name the very same ones. If no such lines fit,
    /// it keeps them and returns nothing.
    pub fn carry_over(
        &mut self,
        step: &Step,
        room: usize,
        patterns: &Patterns,
    ) -> Vec<(String, Marker)> {
        let Some((kept, again)) = self.condensed(step, room, patterns) else {
            self.has_doubtful_totals = true;
            return Vec::new();
        };
        self.has_doubtful_totals |= again.ran() != self.ran() || is_told_to_stop_early(step);
        self.tests = Vec::new();
        self.retried = Vec::new();
        self.tallies.clear();
        self.unexplained = None;
        kept.into_iter().map(|at| carried_line(step, at)).collect()
    }

    /// The positions of the lines to carry over, and what they say by themselves. `None` if they do
    /// not fit, or do not give the same failures.
    fn condensed(
        &self,
        step: &Step,
        room: usize,
        patterns: &Patterns,
    ) -> Option<(Vec<usize>, Self)> {
        // The list is cut by then, and reading them all again for each stretch takes quadratic time.
        if self.failed_spans.len() > MAX_TESTS {
            return None;
        }
        let crashes = problems::crash_spans(step.lines);
        let spans = self
            .failed_spans
            .iter()
            .chain(&self.retried_spans)
            .chain(&self.sign_spans)
            .chain(&crashes);
        let kept = condense(step.lines, spans, room)?;
        let lines: Vec<&str> = kept.iter().map(|at| step.lines[*at]).collect();
        let again = Self::of_runners(&lines, patterns);
        again.has_the_failures_of(self).then_some((kept, again))
    }

    fn has_the_failures_of(&self, other: &Self) -> bool {
        self.tests == other.tests
            && self.retried == other.retried
            && self.failure_counts().eq(other.failure_counts())
    }

    /// For each runner that failed, its count and whether it stopped short.
    fn failure_counts(&self) -> impl Iterator<Item = (&'static str, usize, bool)> {
        self.tallies
            .iter()
            .filter(|(_, tally)| tally.has_failed())
            .map(|(runner, tally)| (*runner, tally.counted, tally.unfinished))
    }

    /// Whether it has as many failing tests as are listed.
    pub fn is_full(&self) -> bool {
        self.tests.len() >= MAX_TESTS
    }

    /// Adds the reading of the next part.
    pub fn continue_with(&mut self, mut later: Self) {
        self.outcome = later.outcome;
        self.passed_packages.append(&mut later.passed_packages);
        self.unexplained = self.unexplained.take().or(later.unexplained.take());
        self.only_reports &= later.only_reports;
        self.has_doubtful_totals |= later.has_doubtful_totals;
        self.add_later_problems(
            std::mem::take(&mut later.problems),
            std::mem::take(&mut later.excerpt),
        );
        self.add_later_tests(later);
    }

    fn add_later_problems(&mut self, mut problems: Vec<Problem>, excerpt: String) {
        // Of the earlier problems only build errors still count: the step went on after the others.
        self.problems
            .retain(|problem| problem.kind == ProblemKind::Build);
        if self.explains_itself() {
            problems
                .retain(|problem| problem.kind != ProblemKind::Other || problem.pattern.is_some());
        } else {
            self.excerpt = excerpt;
        }
        // Lines that were carried over name their problems again.
        problems.retain(|problem| !self.problems.contains(problem));
        self.problems.append(&mut problems);
        // One too many shows that the list was cut.
        self.problems.truncate(MAX_PROBLEMS + 1);
    }

    fn add_later_tests(&mut self, later: Self) {
        let named_apart: Vec<usize> = later
            .tallies
            .keys()
            .map(|runner| self.tests_named_by(runner) + later.tests_named_by(runner))
            .collect();
        add_new_tests(&mut self.tests, later.tests);
        add_new_tests(&mut self.retried, later.retried);
        for ((runner, tally), named_apart) in later.tallies.into_iter().zip(named_apart) {
            let repeats = named_apart.saturating_sub(self.tests_named_by(runner));
            let earlier = self.tallies.entry(runner).or_default();
            self.has_doubtful_totals |= earlier.has_failed() || earlier.ran.is_some();
            *earlier = earlier.followed_by(&tally, repeats);
        }
    }
}

/// Only a warning keeps its marker. An error's would say that the step has ended.
fn carried_line(step: &Step, at: usize) -> (String, Marker) {
    let marker = if step.is_marked_as_warning(at) {
        Marker::Warning
    } else {
        Marker::None
    };
    (step.lines[at].to_owned(), marker)
}
