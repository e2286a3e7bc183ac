//! Raw bytes to the clean lines of each step.

mod clean;
mod labels;
mod sieve;
mod steps;

pub(super) use clean::CleanText;
pub(super) use sieve::Sieve;
pub(super) use steps::{Outcome, Step, split_steps};
