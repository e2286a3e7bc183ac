//! The files of the workflows that failed, which say in which folder each step starts.
//!
//! They travel in a query that is sent anyway. No verdict rests on them, so one that cannot be read
//! is no gap.

use std::collections::BTreeMap;

use crate::collect::Remote;
use crate::extract::{WorkflowStep, workflow_steps};
use crate::github::queries::pulls::{self, Blob};
use crate::github::{Batch, Replies, Ticket};
use crate::snapshot::{RunKey, Snapshot};
use crate::verdict::failing_jobs;

const MAX_WORKFLOWS: usize = 10;

enum Answer {
    Cached(Vec<WorkflowStep>),
    Asked {
        ticket: Ticket<Option<Blob>>,
        cache_key: String,
    },
}

pub(super) struct WorkflowsAsked(BTreeMap<RunKey, Answer>);

impl WorkflowsAsked {
    pub fn new(remote: &Remote, batch: &mut Batch, snapshot: &Snapshot) -> Self {
        let mut answers = BTreeMap::new();
        for (run, _) in failing_jobs(snapshot) {
            let Some(path) = &run.workflow_file else {
                continue;
            };
            if answers.len() == MAX_WORKFLOWS || answers.contains_key(&run.key) {
                continue;
            }
            // The file can hold anything, so only what is read from it is cached.
            let cache_key = format!("steps of {path} in {} at {}", remote.repo, run.head_sha);
            let answer = match remote.github.cache().get(&cache_key) {
                Some(steps) => Answer::Cached(steps),
                None => Answer::Asked {
                    ticket: batch.add(pulls::file_at(&remote.repo, &run.head_sha.0, path)),
                    cache_key,
                },
            };
            answers.insert(run.key.clone(), answer);
        }
        Self(answers)
    }

    pub fn add_to(self, remote: &Remote, snapshot: &mut Snapshot, replies: &mut Replies) {
        for (key, answer) in self.0 {
            let steps = match answer {
                Answer::Cached(steps) => steps,
                Answer::Asked { ticket, cache_key } => {
                    let Ok(file) = replies.take(ticket) else {
                        continue;
                    };
                    let text = file.and_then(|file| file.text).unwrap_or_default();
                    let steps = workflow_steps(&text);
                    remote.github.cache().put(&cache_key, &steps);
                    steps
                }
            };
            if let Some(run) = snapshot.run_mut(&key) {
                run.workflow_steps = steps;
            }
        }
    }
}
