//! Raw bytes to the clean lines of each step.
//!
//! The parts run in this order. `sieve` drops the blocks of a long log in which `trouble` finds
//! nothing new, unless they hold `echoes` of another CI system's commands. `clean` decodes the rest and strips timestamps and colours, after `mojibake` has repaired
//! garbled symbols and `labels` has removed the columns of `gh run view`. `streams` sorts the mixed
//! output of parallel commands by the `prefixes` on their lines. `steps` splits the result at the
//! headers that the Actions runner prints, and says which steps failed.

mod clean;
mod echoes;
mod labels;
mod mojibake;
mod prefixes;
mod sieve;
mod steps;
mod streams;
mod trouble;
mod trouble_words;

pub(super) use clean::{CleanLine, CleanText, Hint, Marker, middle_to_drop};
pub(super) use sieve::{OMISSION, Sieve};
pub(super) use steps::{
    END_OF_THE_JOB, Step, StepKind, StepOutcome, is_of_the_actions_runner, split_steps,
};
pub(super) use streams::LINES_OF_PROOF;
#[cfg(test)]
pub(super) use trouble_words::any_in as has_a_word_of_trouble;
