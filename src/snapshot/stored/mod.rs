//! Opens a saved snapshot of any version.

mod v1;

use serde::Deserialize;
use serde_json::Value;

use super::Snapshot;

/// A snapshot from a file, brought up to the current version.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct StoredSnapshot(pub Snapshot);

impl TryFrom<Value> for StoredSnapshot {
    type Error = serde_json::Error;

    fn try_from(json: Value) -> Result<Self, Self::Error> {
        let mut snapshot = match json["schema_version"].as_u64() {
            Some(1) => serde_json::from_value::<v1::Snapshot>(json)?.upgrade(),
            _ => serde_json::from_value::<Snapshot>(json)?,
        };
        snapshot.sort();
        Ok(Self(snapshot))
    }
}
