//! Matches the steps that GitHub lists for a job with the headings in its log.
//!
//! A heading shows a step's command and not its name, and a composite action has a heading for each
//! of its own steps too. What the two share is their order. So every way to divide the headings
//! among the listed steps is considered, and a step may own any heading that one of them gives it.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::outline::{Heading, Outline, title_of};
use crate::text::regex;

/// A step that ran, as GitHub lists it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ListedStep {
    pub name: String,
    pub result: StepResult,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StepResult {
    /// Also a step that failed under `continue-on-error`.
    Passed,
    Failed,
    /// It was cancelled, or never finished.
    Stopped,
}

impl ListedStep {
    pub fn new(name: &str, result: StepResult) -> Self {
        Self {
            name: title_of(name),
            result,
        }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.result == StepResult::Failed
    }

    /// Whether the runner added it to the workflow's steps. Such a step has no "Run" heading.
    fn is_the_runners(&self, all: &[Self]) -> bool {
        let own = regex!(
            r"^(?:(?:Set up|Complete) (?:job|runner)|(?:Initialize|Stop) containers|Build \S+@\S+|Pull \S+[/:]\S+)$"
        );
        let cleans_up_after = self.name.strip_prefix("Post ");
        own.is_match(&self.name) || all.iter().any(|its| Some(&*its.name) == cleans_up_after)
    }
}

/// Each of the workflow's steps, with the positions of the headings that may be its own. Empty if
/// the log does not fit the list.
pub(super) fn match_with<'a>(
    listed: &'a [ListedStep],
    outline: &Outline,
) -> Vec<(&'a ListedStep, Range<usize>)> {
    let (positions, headings): (Vec<usize>, Vec<&Heading>) =
        outline.workflow_steps().into_iter().unzip();
    let mut steps: Vec<&ListedStep> = listed.iter().collect();
    steps.retain(|step| !step.is_the_runners(listed));

    // Forwards: where each step can start, given the steps before it.
    let mut starts_of_steps = Vec::new();
    let mut next_starts = BTreeSet::from([0]);
    for step in &steps {
        let starts = possible_starts(step, next_starts, &headings);
        next_starts = starts
            .iter()
            .flat_map(|&start| possible_ends(start, &headings))
            .collect();
        starts_of_steps.push(starts);
    }

    // Backwards: which of those leave the right headings for the steps after it.
    let mut matched = Vec::new();
    let mut ends = BTreeSet::from([headings.len()]);
    for (step, mut starts) in steps.into_iter().zip(starts_of_steps).rev() {
        starts.retain(|&start| ends.range(possible_ends(start, &headings)).next().is_some());
        let (Some(&first), Some(&end)) = (starts.first(), ends.last()) else {
            return Vec::new();
        };
        matched.push((step, positions[first]..positions[end - 1] + 1));
        ends = starts;
    }
    matched.reverse();
    matched
}

/// A step without a name of its own is listed under its heading's title, so it starts there.
fn possible_starts(
    step: &ListedStep,
    mut starts: BTreeSet<usize>,
    headings: &[&Heading],
) -> BTreeSet<usize> {
    let is_a_title = headings.iter().any(|its| its.title == step.name);
    starts.retain(|&start| {
        let heading = headings.get(start);
        heading.is_some_and(|its| !is_a_title || its.title == step.name)
    });
    starts
}

/// Where the step after the one at `start` can begin.
fn possible_ends(start: usize, headings: &[&Heading]) -> Range<usize> {
    if headings[start].may_hold_steps() {
        start + 1..headings.len() + 1
    } else {
        start + 1..start + 2
    }
}
