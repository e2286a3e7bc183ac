//! Says whether a red pull request is the author's fault.

pub mod cli;
mod extract;
mod render;
pub mod report;
mod text;
