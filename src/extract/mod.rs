//! Log bytes to [`Findings`]. No network and no clock.
//!
//! A [`Scanner`] is fed a log in pieces. `log` drops the quiet stretches, cleans the rest and splits it into steps.
//! Each step goes to the `runners` whose markers it holds, and to `problems` for errors that are not tests.
//! `identity` then gives every failure a fingerprint, so that it can be recognised in another log.

mod condense;
mod excerpt;
mod file;
mod findings;
mod frames;
mod identity;
mod inspection;
mod junit;
mod log;
mod mentions;
mod merge;
mod passes;
mod patterns;
mod problems;
mod reading;
mod runners;
mod scanner;

pub(crate) use file::{FileReading, MAX_LOG_MB, MAX_ZIP_MB, read_file};
pub(crate) use findings::*;
pub(crate) use identity::{comparable_name, mask};
pub(crate) use junit::{TestName, TestReport, looks_like_xml, read_artifact, read_junit};
pub(crate) use passes::RedTry;
pub(crate) use patterns::{CustomSymptom, PatternError, Patterns};
pub(crate) use scanner::Scanner;

#[cfg(test)]
mod fixture_tests;
#[cfg(test)]
mod long_log_tests;
#[cfg(test)]
mod property_tests;
#[cfg(test)]
mod totals_tests;
