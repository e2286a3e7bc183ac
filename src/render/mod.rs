//! Every printed type as text for people. Nothing here does I/O, or knows more than `report` and
//! `text`.
//!
//! `terminal`, `markdown` and `brief` are the formats of a pull request's report, and share its
//! `headline` and `wording`. `terminal` also shows what the other commands print. `flakes` has the formats of
//! the ledger's report, and `json` makes any value safe to print.
//!
//! Reports are also loaded from files, so every string in one is untrusted and reaches the output
//! through `escape`.

pub(crate) mod backtest;
mod brief;
mod escape;
mod fit;
pub(crate) mod flakes;
mod headline;
mod json;
pub(crate) mod list;
mod markdown;
mod terminal;
#[cfg(test)]
mod tests;
mod wording;

pub(crate) use brief::brief;
pub(crate) use escape::plain;
pub(crate) use fit::cut_to_size;
pub(crate) use json::{json, json_line};
pub(crate) use markdown::{Rerun, comment, markdown};
pub(crate) use terminal::{
    TerminalOptions, diagnoses, inspections, publications, quarantine, repetition, terminal,
};
