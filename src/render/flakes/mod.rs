//! The ledger's flake report as text for people.

mod html;
mod markdown;
mod terminal;
#[cfg(test)]
mod tests;
mod wording;

pub(crate) use html::html;
pub(crate) use markdown::markdown;
pub(crate) use terminal::{one_test, terminal};
