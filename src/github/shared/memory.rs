//! Makes each read once, however many ask for it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

use super::lock;
use crate::github::GitHubError;

/// The answer is kept as JSON, which is compact, and gives each reader a copy of its own.
type Read = OnceCell<Result<String, GitHubError>>;

#[derive(Default)]
pub(super) struct Memory(Mutex<HashMap<String, Arc<Read>>>);

impl Memory {
    /// A failure that may pass reaches only those who are waiting for it. The next one reads again.
    pub async fn once<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        read: impl Future<Output = Result<T, GitHubError>>,
    ) -> Result<T, GitHubError> {
        // One address may be read as two types, each of which keeps other fields.
        let key = format!("{key} as {}", std::any::type_name::<T>());
        let entry = lock(&self.0).entry(key.clone()).or_default().clone();
        let first_read = || async {
            let json = read.await.and_then(|its| Ok(serde_json::to_string(&its)?));
            if json.as_ref().is_err_and(|error| !is_an_answer(error)) {
                lock(&self.0).remove(&key);
            }
            json
        };
        match entry.get_or_init(first_read).await {
            Ok(json) => Ok(serde_json::from_str(json)?),
            Err(error) => Err(error.clone()),
        }
    }

    pub fn forget(&self, start_of_key: &str) {
        lock(&self.0).retain(|key, _| !key.starts_with(start_of_key));
    }

    /// Whether somebody waits for a read. A log is still being read after its download has ended.
    pub fn is_reading(&self) -> bool {
        let reads = lock(&self.0);
        reads.values().any(|read| Arc::strong_count(read) > 1)
    }
}

fn is_an_answer(error: &GitHubError) -> bool {
    matches!(
        error,
        GitHubError::NotFound | GitHubError::Expired | GitHubError::TooLarge(_)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_fault_reaches_those_who_wait_and_an_answer_everyone() {
        let memory = Memory::default();
        let failing = async {
            tokio::task::yield_now().await;
            Err::<u8, _>(GitHubError::Silent)
        };

        let both = futures::join!(
            memory.once("log", failing),
            memory.once("log", async { Ok(1_u8) })
        );

        assert_eq!(both, (Err(GitHubError::Silent), Err(GitHubError::Silent)));
        assert_eq!(memory.once("log", async { Ok(2_u8) }).await, Ok(2));
        assert_eq!(memory.once("log", async { Ok(3_u8) }).await, Ok(2));
        assert!(!memory.is_reading());
    }
}
