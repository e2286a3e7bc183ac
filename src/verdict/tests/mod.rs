//! The verdicts' invariants, over invented snapshots.
//!
//! `faults` is a small pool of failures, `story` makes snapshots from it, and `losses` takes evidence away.

mod faults;
mod invariants;
mod losses;
mod regressions;
mod size;
mod story;
