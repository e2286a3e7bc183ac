//! A job's log as a whole: whether it reaches the job's end, and which steps failed the job.
//!
//! `outline` keeps the heading of every step and notes how the log ends. `listing` matches those
//! headings with the steps that GitHub lists, since only GitHub knows that a step was allowed to
//! fail. The log and that list arrive at the same time, so a [`JobLog`] keeps its steps apart until
//! it is asked for its findings.

mod listing;
mod outline;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::reading::{StepFindings, combine};
use super::{Findings, Merge};
pub(crate) use listing::{ListedStep, StepResult};
pub(crate) use outline::NO_END;
pub(super) use outline::Outline;

/// What each step of a log says.
#[derive(Serialize, Deserialize)]
pub(crate) struct JobLog {
    pub(super) outline: Outline,
    /// The steps that say something, in order.
    pub(super) steps: Vec<StepFindings>,
    pub(super) tests_run: Option<usize>,
    pub(super) runners: BTreeSet<String>,
    pub(super) runners_without_a_total: BTreeSet<String>,
    pub(super) passed_packages: BTreeSet<String>,
    pub(super) tested_merge: Option<Merge>,
}

/// A listed step that did not pass, and the positions of the headings that may be its own.
type Suspect<'a> = (&'a ListedStep, Range<usize>);

impl JobLog {
    pub fn reaches_its_end(&self) -> bool {
        self.outline.reaches_its_end()
    }

    pub fn count_failed_steps(&self) -> usize {
        self.failed_steps().count()
    }

    /// Without GitHub's list of the job's steps, every step that failed counts.
    pub fn findings(mut self, listed: &[ListedStep]) -> Findings {
        let suspects = self.suspects(listed);
        let unshown = self.unshown_failure(listed, &suspects);
        let mut tolerated = Vec::new();
        if unshown.is_none() {
            for step in self.remove_tolerated_steps(&suspects) {
                tolerated.extend(step.tests.into_iter().map(|test| test.name));
            }
        }
        let failed_in_set_up = unshown.is_none() && self.failed_in_set_up();
        self.name_steps(listed, &suspects);
        let findings = combine(self.steps);
        Findings {
            unaccounted: findings.unaccounted.or(unshown),
            reaches_its_end: self.outline.reaches_its_end(),
            failed_in_set_up,
            tolerated_tests: tolerated,
            tests_run: self.tests_run,
            runners: self.runners,
            passed_packages: self.passed_packages,
            tested_merge: self.tested_merge,
            ..findings
        }
    }

    /// The findings of a file that may come from anywhere. Only an Actions log has an end to miss.
    pub(super) fn findings_of_a_file(self) -> Findings {
        Findings {
            reaches_its_end: self.reaches_its_end() || !self.outline.is_of_actions(),
            ..self.findings(&[])
        }
    }

    /// Gives each step the name that GitHub lists it under, where it can only be one.
    fn name_steps(&mut self, listed: &[ListedStep], suspects: &[Suspect]) {
        let is_alone = self.count_failed_steps() == 1;
        for step in self.steps.iter_mut().filter(|step| step.has_failed) {
            let over_it = suspects.iter().filter(|(_, its)| step.is_under(its));
            let mut candidates: Vec<&ListedStep> = over_it.map(|(its, _)| *its).collect();
            if candidates.is_empty() && is_alone {
                candidates.extend(listed.iter().filter(|its| its.has_failed()));
            }
            if let ([only], Some(shown)) = (candidates.as_slice(), &mut step.shown) {
                shown.name.clone_from(&only.name);
            }
        }
    }

    fn failed_steps(&self) -> impl Iterator<Item = &StepFindings> {
        self.steps.iter().filter(|step| step.has_failed)
    }

    /// Empty where the list cannot be matched with the log.
    fn suspects<'a>(&self, listed: &'a [ListedStep]) -> Vec<Suspect<'a>> {
        if self.failed_steps().next().is_none() {
            return Vec::new();
        }
        let mut matched = listing::match_with(listed, &self.outline);
        matched.retain(|(step, _)| step.result != StepResult::Passed);
        matched
    }

    /// Why the log cannot be all, if GitHub lists a failed step that it does not show.
    fn unshown_failure(&self, listed: &[ListedStep], suspects: &[Suspect]) -> Option<String> {
        for (step, headings) in suspects {
            let is_shown = self.failed_steps().any(|its| its.is_under(headings));
            if step.has_failed() && !is_shown {
                let name = &step.name;
                return Some(format!(
                    "the step \"{name}\" failed, and the log does not show why"
                ));
            }
        }
        let failed = listed.iter().filter(|step| step.has_failed()).count();
        // A log that marks no step as failed is taken whole for one failure.
        let shown = self.count_failed_steps().max(1);
        (failed > shown).then(|| format!("{failed} steps failed, and the log shows only {shown}"))
    }

    /// Takes out the steps that failed under `continue-on-error`, which GitHub lists as passed.
    fn remove_tolerated_steps(&mut self, suspects: &[Suspect]) -> Vec<StepFindings> {
        let mut tolerated = Vec::new();
        let mut is_passed_on = false;
        // A failure can be tolerated only where another one is known to have failed the job.
        if !self.failed_steps().any(|step| is_a_suspect(step, suspects)) {
            return tolerated;
        }
        for at in (0..self.steps.len()).rev() {
            let step = &self.steps[at];
            if !step.has_failed {
                continue;
            }
            if is_a_suspect(step, suspects) || !self.outline.is_a_workflow_step(step.heading) {
                is_passed_on |= self.may_fail_for_an_earlier_step(step);
            } else if !is_passed_on {
                tolerated.push(self.steps.remove(at));
            }
        }
        tolerated
    }

    /// A step that gives no reason of its own may be running only because another one failed.
    fn may_fail_for_an_earlier_step(&self, step: &StepFindings) -> bool {
        let has_a_symptom = step.problems.iter().any(|its| its.symptom.is_some());
        step.only_reports
            || self.outline.may_pass_on_a_result(step.heading)
            || !(step.explains_itself || has_a_symptom)
    }

    fn failed_in_set_up(&self) -> bool {
        self.failed_steps().last().is_some_and(|last| {
            self.outline.is_set_up_until(last.heading)
                && self.steps.iter().all(|step| step.tests.is_empty())
        })
    }
}

fn is_a_suspect(step: &StepFindings, suspects: &[Suspect]) -> bool {
    suspects.iter().any(|(_, headings)| step.is_under(headings))
}
