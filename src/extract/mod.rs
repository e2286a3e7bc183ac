//! Log bytes to [`Findings`]. No network and no clock.
//!
//! A [`Scanner`] is fed a log in pieces. `log` drops the quiet parts, cleans the rest and splits it
//! into steps. `reading` gives each step to the `runners` whose markers it holds, and to `problems`
//! for errors that are not tests. `job` says whether the log is whole and which steps count.
//! `other_ci` first rewrites the log of another CI system as one of Actions.
//!
//! `file` reads what people save. `sniff` tells a file's kind, and `contents` gives it, or each file
//! in it, to its reader: `archive`, `log_file`, `junit` or `other_reports`. `banner` finds a report
//! among other text, `members` says what a file's name means, and `run_logs` knows GitHub's zip of a
//! run. `merge` joins the findings of several files, with `error_lines` to say what a report explains.
//!
//! Every failing test passes through `failure`, which tidies it, looks for a symptom with
//! `patterns`, has `working_directory` give its paths from the repository's root, and has `identity`
//! give it a fingerprint, by which it is recognised in another log. `launch` says how and where a
//! failed step started its runner.
//!
//! For `mute`, `command` reads a command's output as a step, and `muted` is its annotation.

mod archive;
mod banner;
mod command;
mod contents;
mod error_lines;
mod excerpt;
mod failure;
mod file;
mod findings;
mod frames;
mod identity;
mod inspection;
mod job;
mod junit;
mod launch;
mod log;
mod log_file;
mod members;
mod merge;
mod muted;
mod other_ci;
mod other_reports;
mod passes;
mod patterns;
mod problems;
mod reading;
mod run_logs;
mod runners;
mod scanner;
mod sniff;
mod working_directory;

pub(crate) use archive::MAX_ZIP_MB;
pub(crate) use command::{CommandScanner, FailedCommand};
pub(crate) use contents::{MAX_MEMBERS, Wanted};
pub(crate) use file::{FileReading, read_artifact, read_file, read_folder, read_test_reports};
pub(crate) use findings::*;
pub(crate) use identity::{comparable_name, mask};
pub(crate) use job::{JobLog, ListedStep, NO_END, StepResult};
pub(crate) use junit::{TestName, TestReport};
pub(crate) use launch::{ShownStep, WorkflowStep, follow, workflow_steps};
pub(crate) use log_file::MAX_LOG_MB;
pub(crate) use members::Members;
pub(crate) use muted::{MUTED_TITLE, Muted, muted_in, muted_message};
pub(crate) use other_ci::STOPPED;
pub(crate) use passes::RedTry;
pub(crate) use patterns::{CustomSymptom, PatternError, Patterns};
pub(crate) use runners::reproduce;
pub(crate) use runners::toolkit::TestToRun;
pub(crate) use scanner::Scanner;

#[cfg(test)]
mod tests;
