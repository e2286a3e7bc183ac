//! Clearing takes a proof, and a proof is a value that only one function can make, from evidence.
//!
//! | Proof | Is needed |
//! | --- | --- |
//! | [`WholeJob`] | to clear a check by its failures, or to lend it another job's verdict |
//! | [`Pass`] | to say that the same code passed, here or elsewhere |
//! | [`SameFailure`] | to count a failure elsewhere as this one |
//! | [`CiRan`] | for a green status |

mod ci_ran;
mod hidden_failures;
mod pass;
mod same_failure;
mod whole_job;

pub(super) use ci_ran::CiRan;
pub(crate) use ci_ran::{
    EARLIER_RUNS_OF_A_BRANCH, may_hide_a_conflict, required_but_unreported, runs_to_compare,
};
pub(super) use pass::Pass;
pub(super) use same_failure::SameFailure;
pub(crate) use whole_job::WholeJob;
