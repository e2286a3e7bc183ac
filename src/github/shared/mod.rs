//! Lets several verdicts of one command share their reads, without their collectors knowing.
//!
//! Start one [`SharedReads`], open a [`GitHub`] from it for each verdict, and await the collectors
//! side by side. `memory` makes each REST read, log and artifact once. `rounds` gathers the GraphQL
//! sections that are asked for at about the same time, and `merge` turns them into few queries.
//!
//! Each handle has its own patience, so the faults that one verdict meets cost no other.

mod memory;
mod merge;
mod rounds;

use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::graphql::{Answer, Part};
use super::{GitHub, GitHubError, Reserve};
use memory::Memory;
use rounds::Rounds;

/// What is read through it is not read again, so it must not outlive one look at the repository:
/// polling through it sees nothing new.
#[derive(Clone)]
pub(crate) struct SharedReads(Arc<Shared>);

struct Shared {
    /// Sends the merged queries. It reads alone.
    github: GitHub,
    memory: Memory,
    rounds: Rounds,
}

impl SharedReads {
    pub async fn start(github: &GitHub) -> Result<Self, GitHubError> {
        github.learn_the_budget().await;
        Ok(Self(Arc::new(Shared {
            github: github.alone().keeping(Reserve::Usual)?,
            memory: Memory::default(),
            rounds: Rounds::default(),
        })))
    }

    /// A handle for one verdict. It spends nothing of the API reserve, so ask
    /// [`GitHub::met_the_reserve`] before you trust what it collected.
    pub fn open(&self) -> Result<GitHub, GitHubError> {
        Ok(GitHub {
            shared: Some(self.clone()),
            ..self.open_alone()?
        })
    }

    /// The same for reads that nobody else needs, and that need not stay in memory.
    pub fn open_alone(&self) -> Result<GitHub, GitHubError> {
        self.0.github.keeping(Reserve::Usual)
    }

    /// Patches are large, and few verdicts share them.
    pub fn forget_patches(&self) {
        self.0.memory.forget(super::changes::PATCHES);
    }

    /// An answer for each part. What a merged query fails to give, `asker` asks for alone, so that
    /// a section that breaks its query spoils nobody else's.
    pub(super) async fn answer(&self, asker: &GitHub, parts: &[&Part]) -> Vec<Answer> {
        let Shared {
            github,
            memory,
            rounds,
        } = &*self.0;
        let is_busy = || memory.is_reading() || github.transport.link.is_busy();
        let mut answers = rounds.answer(github, parts, is_busy).await;
        let unanswered = parts.iter().zip(&answers).filter(|(_, its)| its.is_none());
        let again: Vec<&Part> = unanswered.map(|(part, _)| *part).collect();
        let empty_slots = answers.iter_mut().filter(|slot| slot.is_none());
        for (slot, answer) in empty_slots.zip(asker.answer_alone(&again).await) {
            *slot = Some(answer);
        }
        answers.into_iter().flatten().collect()
    }
}

impl GitHub {
    /// Awaits `read`, unless a handle of the same [`SharedReads`] has begun the one of this `key`.
    ///
    /// It is boxed, since each future that it is passed to holds a copy, and reads are nested.
    pub async fn once<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        read: Pin<Box<impl Future<Output = Result<T, GitHubError>>>>,
    ) -> Result<T, GitHubError> {
        let Some(shared) = &self.shared else {
            return read.await;
        };
        let answer = shared.0.memory.once(key, read).await;
        // The refusal may have been another handle's.
        if matches!(answer, Err(GitHubError::Reserved)) {
            self.transport.spending.note_a_refusal();
        }
        answer
    }

    /// The same handle without the sharing, for the steps of a read that is shared as a whole.
    pub(super) fn alone(&self) -> Self {
        Self {
            shared: None,
            ..self.clone()
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
