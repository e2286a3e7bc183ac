//! Raw bytes to the clean lines of each step.

mod clean;
mod labels;
mod mojibake;
mod prefixes;
mod sieve;
mod steps;
mod streams;

pub(super) use clean::{CleanText, Marker, middle_to_drop};
pub(super) use sieve::Sieve;
pub(super) use steps::{Outcome, Step, split_steps};
