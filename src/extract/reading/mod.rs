//! What each step of a log says, and how the steps add up to the log's findings.
//!
//! `step` reads one step: its failing tests, its other problems, and a `tally` of each runner's own
//! counts, which shows whether every failure was read. `tries` finds the tries of a step that runs
//! its command again, and keeps what still counts of the earlier ones. A step that is too long for memory is read
//! in parts, which `long_step` joins, with `condense` to choose the lines that it carries from one
//! part to the next. `combine` decides which steps explain the job's failure. `mentions` merges a
//! test that several parts or steps name.

mod combine;
mod condense;
mod long_step;
mod mentions;
mod step;
mod tally;
mod tries;

pub(super) use combine::{
    StepFindings, combine, passed_packages, runners, runners_without_a_total, tests_run,
};
pub(super) use step::{StepReading, shows_a_failure};

const MAX_PROBLEMS: usize = 200;
