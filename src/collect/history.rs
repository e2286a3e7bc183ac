//! The last waves: the logs that could still change a verdict, and whose pull requests they are.

use std::collections::{BTreeMap, BTreeSet};

use futures::join;

use super::jobs::Names;
use super::logs::JobKey;
use super::{Collector, convert, selection};
use crate::github::Batch;
use crate::github::queries::pulls;
use crate::report::Gap;
use crate::snapshot::{Log, Origin, OtherPull, Run};
use crate::text::count;
use crate::verdict::{HistoryWanted, Question, open_questions};

/// The logs of other changes in the first wave, and in each later one. Reading stops between waves once all is settled.
const FIRST_WAVE: usize = 12;
const LATER_WAVES: usize = 64;
/// Past this size a log costs more than a round trip, so the first wave takes only a few for each open check.
const LARGE_LOG_BYTES: usize = 1 << 20;
const LARGE_LOGS_A_CHECK: usize = 4;

impl Collector<'_> {
    pub(super) async fn read_history(&mut self, progress: &dyn Fn(&str)) {
        let mut history_read = 0;
        loop {
            let questions = open_questions(&self.snapshot);
            let open = questions
                .iter()
                .filter(|question| question.history > HistoryWanted::Nothing)
                .count();
            let wave = match history_read {
                0 if self.largest_log > LARGE_LOG_BYTES => {
                    FIRST_WAVE.min(open * LARGE_LOGS_A_CHECK)
                }
                ..FIRST_WAVE => FIRST_WAVE - history_read,
                _ => LATER_WAVES,
            };
            let limit = wave.min(self.request.max_logs.saturating_sub(history_read));
            let mut logs = self.unread_deciding_logs(&questions);
            let mut history =
                selection::history_logs(&self.snapshot, &questions, limit + logs.len());
            history.retain(|key| !logs.contains(key));
            history.truncate(limit);
            let affordable = self.github.spare_requests().saturating_sub(logs.len());
            if history.len() > affordable {
                let why = "the token's API budget is nearly spent, and the rest is left for others";
                self.snapshot
                    .gaps
                    .push(Gap::new("more logs of other changes", why));
                history.truncate(affordable);
            }
            history_read += history.len();
            logs.extend(history);
            if logs.is_empty() {
                return;
            }
            progress(&format!(
                "Reading {} of earlier failures",
                count(logs.len(), "log")
            ));
            self.read_wave(&logs).await;
        }
    }

    fn unread_deciding_logs(&self, questions: &[Question]) -> BTreeSet<JobKey> {
        let wanted: BTreeSet<u64> = questions
            .iter()
            .flat_map(|question| &question.deciding_logs)
            .map(|job| job.id)
            .collect();
        let jobs = self
            .snapshot
            .runs
            .iter()
            .flat_map(|run| run.jobs.iter().map(move |job| (run, job)));
        jobs.filter(|(_, job)| job.log == Log::NotFetched && wanted.contains(&job.id))
            .map(|(run, job)| JobKey::of(run, job))
            .collect()
    }

    async fn read_wave(&mut self, logs: &BTreeSet<JobKey>) {
        let mut names = Names::default();
        let mut unplaced: BTreeMap<String, &Run> = BTreeMap::new();
        for run in &self.snapshot.runs {
            for job in run
                .jobs
                .iter()
                .filter(|job| logs.contains(&JobKey::of(run, job)))
            {
                if run.attempt() > 1 {
                    names.add(run, &job.name);
                }
                if self.snapshot.pull_of(run).is_none() {
                    unplaced.insert(run.key.clone(), run);
                }
            }
        }
        let mut batch = Batch::default();
        let tries = self.ask_for_tries(&mut batch, &names);
        let mut ask_for_pull = |run: &Run| {
            let section = match &run.origin {
                Origin::Other { branch, fork: None } => {
                    pulls::with_changes_from_branch(&self.repo, branch)
                }
                Origin::Other { .. } => pulls::with_changes_of_commit(&self.repo, &run.head_sha),
                _ => return None,
            };
            Some((
                run.key.clone(),
                batch.add(section.valid_while(self.pulls_state.clone())),
            ))
        };
        let pulls: Vec<_> = unplaced
            .into_values()
            .filter_map(&mut ask_for_pull)
            .collect();
        let (mut replies, fetched) = join!(self.github.send(batch), self.fetch_logs(logs));

        self.add_logs(fetched);
        self.add_tries(&mut replies, tries, &names);
        for (key, ticket) in pulls {
            match replies.take(ticket) {
                Ok(candidates) => self.place_run(key, candidates.nodes),
                Err(error) => self.note_gap(
                    "the pull requests of some other runs",
                    &error,
                    "pull-requests: read",
                ),
            }
        }
        self.snapshot.sort();
        self.add_test_reports(logs).await;
    }

    /// Ties a run to its pull request. GitHub's own link is empty for forks and after a merge.
    fn place_run(&mut self, key: String, candidates: Vec<pulls::OtherPull>) {
        let Some(run) = self.snapshot.runs.iter().find(|run| run.key == key) else {
            return;
        };
        let is_its_pull = |pull: &pulls::OtherPull| {
            let head = &pull.head;
            let was_open = head.created_at <= run.created_at
                && head.closed_at.is_none_or(|closed| closed >= run.created_at);
            let holds_the_commit = pull
                .commits
                .nodes
                .iter()
                .any(|node| node.commit.oid == run.head_sha);
            let is_merged_head = head.state == "MERGED" && head.head_ref_oid == run.head_sha;
            if run.origin.is_fork() {
                is_merged_head
            } else {
                !head.is_cross_repository && (holds_the_commit || was_open)
            }
        };
        let Some(pull) = candidates
            .into_iter()
            .find(is_its_pull)
            .filter(|pull| pull.head.number != self.head.number)
        else {
            return;
        };
        match self
            .snapshot
            .others
            .iter_mut()
            .find(|known| known.number == pull.head.number)
        {
            Some(known) => drop(known.runs.insert(key)),
            None => self.snapshot.others.push(OtherPull {
                number: pull.head.number,
                author: pull.head.author.map(|author| author.login),
                commits: pull
                    .commits
                    .nodes
                    .into_iter()
                    .map(|node| node.commit.oid)
                    .collect(),
                files: convert::files(pull.changes),
                merged_as: pull.merge_commit.map(|commit| commit.oid),
                runs: BTreeSet::from([key]),
            }),
        }
    }
}
