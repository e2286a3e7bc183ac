//! The ledger's flake report as text for people.
//!
//! `terminal`, `markdown` and `html` are the formats of `ledger report`, and share their `wording`.
//! The others are what gets published: the weekly `digest`, the `tracker` of quarantined tests, the
//! `proposal` that a quarantine's pull request makes, and the message to `slack`.
//! `cost` has the words for what flakes cost, and `coverage` those for a ledger that is incomplete.

mod cost;
mod coverage;
mod digest;
mod html;
mod markdown;
mod proposal;
mod slack;
mod terminal;
#[cfg(test)]
mod tests;
mod tracker;
mod wording;

pub(crate) use coverage::coverage_warning;
pub(crate) use digest::{digest, digest_title};
pub(crate) use html::html;
pub(crate) use markdown::markdown;
pub(crate) use proposal::{proposal, release};
pub(crate) use slack::slack;
pub(crate) use terminal::{one_test, terminal};
pub(crate) use tracker::{TrackedTest, tracker};
