//! One failing job, with all that its failures are judged against.

use super::evidence::{BaseView, Index, Objections, Standing, own_tries};
use super::failure::Failure;
use crate::snapshot::{Job, Run, Snapshot};

pub(super) struct Case<'a> {
    pub snapshot: &'a Snapshot,
    pub index: &'a Index<'a>,
    pub run: &'a Run,
    pub job: &'a Job,
    pub base: BaseView<'a>,
    /// The pull request's own failed tries, in which a failure could repeat.
    pub own_tries: Vec<&'a Job>,
}

/// One failure of a case, with the evidence that more than one rule needs.
pub(super) struct Trial<'a> {
    pub case: &'a Case<'a>,
    pub failure: Failure<'a>,
    pub on_base: Standing<'a>,
    pub objections: Objections,
}

impl<'a> Case<'a> {
    pub fn new(snapshot: &'a Snapshot, index: &'a Index<'a>, run: &'a Run, job: &'a Job) -> Self {
        Self {
            snapshot,
            index,
            run,
            job,
            base: BaseView::new(snapshot, run, job),
            own_tries: own_tries(snapshot, run, job).collect(),
        }
    }

    pub fn trials(&'a self) -> Vec<Trial<'a>> {
        let trial = |failure: Failure<'a>| {
            let on_base = self.base.standing_of(&failure, self.index);
            Trial {
                case: self,
                objections: Objections::to(self, &failure, &on_base),
                failure,
                on_base,
            }
        };
        Failure::all_in(self.job).into_iter().map(trial).collect()
    }

    /// The other runs of this job's workflow, wherever they ran. All its jobs share history.
    pub fn other_runs(&self) -> impl Iterator<Item = &'a Run> {
        let (snapshot, key) = (self.snapshot, &self.run.key);
        self.run
            .workflow()
            .into_iter()
            .flat_map(move |workflow| snapshot.runs_of(workflow.id))
            .filter(move |run| run.key != *key)
    }

    /// Those that tested other code than the pull request's.
    pub fn runs_elsewhere(&self) -> impl Iterator<Item = &'a Run> {
        self.other_runs().filter(|run| !run.origin.is_own())
    }
}
