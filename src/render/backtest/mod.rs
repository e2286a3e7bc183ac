//! The backtest for people: its `terminal` and `markdown` formats, and the `wording` that they share.

mod markdown;
mod terminal;
mod wording;

pub(crate) use markdown::markdown;
pub(crate) use terminal::terminal;
