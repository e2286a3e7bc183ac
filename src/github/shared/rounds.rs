//! Gathers GraphQL sections into rounds. A round takes sections until it is sent.
//!
//! A section is thus answered after it was asked, and a collector that asks again sees what has
//! changed. Only an answer that says how long it is valid is used in a later round.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep};

use super::lock;
use super::merge::{Answers, Questions};
use crate::github::GitHub;
use crate::github::graphql::{Answer, Answered, Part};

/// A round is sent once nothing has happened for this long.
const QUIET: Duration = Duration::from_millis(10);
/// So that one slow download holds nobody else up.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Rounds {
    open: Mutex<Round>,
    /// By the section's cache key. They serve where there is no cache.
    valid_answers: Mutex<HashMap<String, Value>>,
}

#[derive(Default)]
struct Round {
    questions: Questions,
    askers: usize,
    answers: Arc<OnceCell<Answers>>,
}

impl Rounds {
    /// `None` for each part that the round did not answer. While `is_busy`, other collectors are
    /// waiting for a reply, and will soon have sections of their own.
    pub async fn answer(
        &self,
        github: &GitHub,
        parts: &[&Part],
        is_busy: impl Fn() -> bool,
    ) -> Vec<Option<Answer>> {
        let mut answers: Vec<Option<Answer>> = parts.iter().map(|its| self.recall(its)).collect();
        let mut wanted: Vec<_> = parts.iter().zip(&mut answers).collect();
        wanted.retain(|(_, slot)| slot.is_none());
        if wanted.is_empty() {
            return answers;
        }
        let round = self.join(wanted.iter().map(|(part, _)| **part));
        let send = || async {
            self.wait_for_others(is_busy).await;
            self.close(&round).send(github).await
        };
        let sent = round.get_or_init(send).await;
        for (part, slot) in wanted {
            *slot = sent.to(part);
            if let (Some(key), Some(Ok(answered))) = (&part.cache_key, slot)
                && !answered.is_partial
            {
                lock(&self.valid_answers).insert(key.clone(), answered.value.clone());
            }
        }
        answers
    }

    fn recall(&self, part: &Part) -> Option<Answer> {
        let key = part.cache_key.as_ref()?;
        Some(Ok(Answered {
            value: lock(&self.valid_answers).get(key)?.clone(),
            is_partial: false,
        }))
    }

    fn join<'a>(&self, parts: impl Iterator<Item = &'a Part>) -> Arc<OnceCell<Answers>> {
        let mut open = lock(&self.open);
        open.askers += 1;
        parts.for_each(|part| open.questions.add(part));
        open.answers.clone()
    }

    async fn wait_for_others(&self, is_busy: impl Fn() -> bool) {
        let start = Instant::now();
        while start.elapsed() < LONGEST_WAIT {
            let (was_busy, askers) = (is_busy(), lock(&self.open).askers);
            sleep(QUIET).await;
            if !was_busy && !is_busy() && lock(&self.open).askers == askers {
                return;
            }
        }
    }

    /// The round's questions. There are none if an asker closed it and was then dropped.
    fn close(&self, round: &Arc<OnceCell<Answers>>) -> Questions {
        let mut open = lock(&self.open);
        if !Arc::ptr_eq(&open.answers, round) {
            return Questions::default();
        }
        std::mem::take(&mut *open).questions
    }
}
