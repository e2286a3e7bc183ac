//! What the rest of the snapshot says about a failure.

mod base;
mod index;
mod objections;
mod places;

pub(super) use base::{BaseView, Standing};
pub(super) use index::{Index, Sighting};
pub(super) use objections::{Objections, own_tries};
pub(super) use places::{Place, independent_pair, is_part_of_a_breakage};
