//! Log bytes to [`Findings`]. No network and no clock.
//!
//! A [`Scanner`] is fed a log in pieces. `log` drops the quiet parts, cleans the rest and splits it
//! into steps. `reading` gives each step to the `runners` whose markers it holds, and to `problems`
//! for errors that are not tests, and then adds the steps up. `junit` reads test reports, `file`
//! tells which of the two a saved file is, and `merge` joins the findings of several files.
//!
//! Every failing test passes through `failure`, which tidies it, looks for a symptom with
//! `patterns`, has `working_directory` give its paths from the repository's root, and has `identity`
//! give it a fingerprint, by which it is recognised in another log.

mod excerpt;
mod failure;
mod file;
mod findings;
mod frames;
mod identity;
mod inspection;
mod junit;
mod log;
mod merge;
mod passes;
mod patterns;
mod problems;
mod reading;
mod runners;
mod scanner;
mod sniff;
mod working_directory;

pub(crate) use file::{FileReading, MAX_LOG_MB, MAX_ZIP_MB, read_file};
pub(crate) use findings::*;
pub(crate) use identity::{comparable_name, mask};
pub(crate) use junit::{TestName, TestReport, read_artifact};
pub(crate) use passes::RedTry;
pub(crate) use patterns::{CustomSymptom, PatternError, Patterns};
pub(crate) use runners::reproduce;
pub(crate) use runners::toolkit::TestToRun;
pub(crate) use scanner::Scanner;

#[cfg(test)]
mod tests;
