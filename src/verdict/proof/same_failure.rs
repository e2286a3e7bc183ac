//! A failure on another change is this very failure.

use crate::snapshot::Snapshot;
use crate::verdict::evidence::{Place, Sighting, Sightings};
use crate::verdict::failure::Failure;

#[derive(Debug, Clone, Copy)]
pub(in crate::verdict) struct SameFailure<'a> {
    place: Place<'a>,
    sighting: Sighting<'a>,
}

impl<'a> SameFailure<'a> {
    /// Every one that was read, oldest first. Only an equal fingerprint will do, which takes in all
    /// of a message. A failure without one is like no other.
    pub fn find_all(
        snapshot: &'a Snapshot,
        sightings: &Sightings<'a>,
        failure: &Failure,
    ) -> Vec<Self> {
        let mut found = Vec::new();
        for &sighting in sightings.of(failure.fingerprint()) {
            if let Some(place) = Place::of(snapshot, sighting.run) {
                found.push(Self { place, sighting });
            }
        }
        found
    }

    pub fn place(self) -> Place<'a> {
        self.place
    }

    pub fn sighting(self) -> Sighting<'a> {
        self.sighting
    }
}
