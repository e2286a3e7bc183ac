//! The failures in a green job that `mute` has excused. It leaves them in an annotation.

use std::collections::HashMap;

use super::Observer;
use crate::extract::{Muted, muted_in};
use crate::github::queries::checks;
use crate::github::{Batch, GitHubError};
use crate::snapshot::{Annotation, Job, Run};

const JOBS_A_SECTION: usize = 100;
/// GitHub drops a job's further annotations.
const MAX_ANNOTATIONS: usize = 50;

impl Observer<'_> {
    /// It asks even without a flaky list, since `mute --list` may name any file.
    pub(super) async fn add_notes(&self, runs: &mut [Run]) -> Result<(), GitHubError> {
        let own = runs.iter_mut().filter(|run| !run.is_from_a_fork());
        let green = own
            .flat_map(|run| &mut run.jobs)
            .filter(|job| job.has_passed());
        let mut jobs: HashMap<String, &mut Job> =
            green.map(|job| (job.key.0.clone(), job)).collect();
        let mut ids: Vec<String> = jobs.keys().cloned().collect();
        ids.sort();
        let mut batch = Batch::default();
        let tickets: Vec<_> = ids
            .chunks(JOBS_A_SECTION)
            .map(|ids| batch.add(checks::notes(ids)))
            .collect();
        let mut replies = self.github.send(batch).await;
        for ticket in tickets {
            for notes in replies.take(ticket)?.into_iter().flatten() {
                let (Some(job), Some(page)) = (jobs.get_mut(&notes.id), notes.annotations) else {
                    continue;
                };
                let is_full = page.nodes.len() >= MAX_ANNOTATIONS;
                job.annotations
                    .extend(page.nodes.into_iter().map(|note| Annotation {
                        title: note.title.unwrap_or_default(),
                        message: note.message,
                        ..Annotation::default()
                    }));
                job.has_all_annotations = !is_full;
            }
        }
        Ok(())
    }
}

/// `None` where nothing was muted.
pub(super) fn in_job(job: &Job) -> Option<Muted> {
    let notes = job.annotations.iter();
    let mut all = Muted {
        tests: Vec::new(),
        is_partial: !job.annotations.is_empty() && !job.has_all_annotations,
    };
    for muted in notes.filter_map(|note| muted_in(&note.title, &note.message)) {
        all.tests.extend(muted.tests);
        all.is_partial |= muted.is_partial;
    }
    (all.is_partial || !all.tests.is_empty()).then_some(all)
}
