//! What the runners, and the dialects of JUnit reports, have in common.
//!
//! `message` collects the lines of an error and limits how many are shown, and `error_text` joins
//! a test's errors. `totals` reads a runner's counts and adds up the runs of a step. `scripts` says
//! which folder a runner was started in. `command` checks a test's name and place before a runner
//! puts them in a command. What only the runners of one language share is in that language's file,
//! such as `python` or `java`.

mod command;
mod error_text;
mod message;
mod scripts;
mod symptomless;
mod totals;

pub(crate) use command::TestToRun;
pub(in crate::extract) use command::{CheckedTest, command, glob_literal, javascript_literal};
pub(in crate::extract) use error_text::ErrorText;
pub(in crate::extract) use message::*;
pub(super) use scripts::Scripts;
pub(super) use symptomless::{all_errors, as_assertion, with_all_errors};
pub(super) use totals::{
    FailureKey, follows_a_dead_run, number_in, ran_in_both, sum_of_independent_runs, sum_of_runs,
};
