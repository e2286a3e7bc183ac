//! What a failing check says of itself, its annotations and steps, and whether a merge requires it.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::collect::{convert, gap, version_of};
use crate::github::queries::checks::{self, CheckOutput, Requirement};
use crate::github::{Batch, Replies, Ticket};
use crate::snapshot::{Job, JobKey, PullNumber, Run, Snapshot};

const CHECKS_A_SECTION: usize = 50;
/// Branch protection can change at any time, and nothing says when.
const SECONDS_TO_TRUST_REQUIREMENTS: i64 = 600;

#[derive(Default)]
pub(super) struct DetailsAsked {
    pub jobs: Vec<JobKey>,
    outputs: Vec<Ticket<Vec<Option<CheckOutput>>>>,
    requirements: Vec<Ticket<Vec<Option<Requirement>>>>,
}

impl DetailsAsked {
    pub fn new(batch: &mut Batch, pull: Option<PullNumber>, jobs: &[(&Run, &Job)]) -> Self {
        let keys: BTreeSet<JobKey> = jobs.iter().map(|(_, job)| job.key.clone()).collect();
        let mut asked = Self {
            jobs: keys.into_iter().collect(),
            ..Self::default()
        };
        let version = version_of(jobs.iter().map(|(run, _)| *run));
        let period = Timestamp::now().as_second() / SECONDS_TO_TRUST_REQUIREMENTS;
        for keys in asked.jobs.chunks(CHECKS_A_SECTION) {
            let ids: Vec<String> = keys.iter().map(ToString::to_string).collect();
            let outputs = checks::outputs(&ids).valid_while(version.clone());
            asked.outputs.push(batch.add(outputs));
            if let Some(pull) = pull {
                let required =
                    checks::requirements(&ids, pull.0).valid_while(Some(period.to_string()));
                asked.requirements.push(batch.add(required));
            }
        }
        asked
    }

    pub fn add_to(self, snapshot: &mut Snapshot, replies: &mut Replies) {
        for ticket in self.outputs {
            let outputs = replies.take(ticket).unwrap_or_else(|error| {
                let unread = gap("the annotations of failed checks", &error, "checks: read");
                snapshot.subject.gaps.push(unread);
                Vec::new()
            });
            for output in outputs.into_iter().flatten() {
                if let Some(job) = snapshot.job_mut(&JobKey(output.id.clone())) {
                    convert::add_output(job, output);
                }
            }
        }
        for ticket in self.requirements {
            // Without an answer `required` stays null, which says so.
            let requirements = replies.take(ticket).unwrap_or_default();
            for Requirement { id, is_required } in requirements.into_iter().flatten() {
                if let Some(job) = snapshot.job_mut(&JobKey(id)) {
                    job.required = Some(is_required);
                }
            }
        }
    }
}
