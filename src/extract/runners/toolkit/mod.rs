//! What the runners, and the dialects of JUnit reports, have in common.
//!
//! `message` collects a failure's message and holds every limit on its size. `totals` reads a
//! runner's counts and adds up the runs of a step. `command` checks a test's name and place before
//! a runner puts them in a command. What only the runners of one language share is in that
//! language's file, such as `python` or `java`.

mod command;
mod message;
mod totals;

pub(crate) use command::TestToRun;
pub(in crate::extract) use command::{CheckedTest, command};
pub(in crate::extract) use message::*;
pub(super) use totals::{number_in, ran_in_both, sum_of_independent_runs, sum_of_runs};
