//! Opens a saved snapshot of any version.

mod v1;

use super::Snapshot;

/// A snapshot of this version from a file, brought up to the current one.
pub(crate) fn parse_stored(json: &str, version: u64) -> serde_json::Result<Snapshot> {
    let mut snapshot = match version {
        1 => serde_json::from_str::<v1::Snapshot>(json)?.upgrade(),
        _ => serde_json::from_str::<Snapshot>(json)?,
    };
    snapshot.sort();
    Ok(snapshot)
}
