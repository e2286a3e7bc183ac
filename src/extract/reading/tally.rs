//! A runner's own counts, against which the failures that were read are checked.

use crate::extract::runners::RunnerOutput;
use crate::text::count;

/// The fields mean what they do in a [`RunnerOutput`].
#[derive(Default)]
pub(super) struct Tally {
    pub counted: usize,
    pub ran: Option<usize>,
    pub unfinished: bool,
}

impl Tally {
    pub fn of(output: &RunnerOutput) -> Self {
        Self {
            counted: output.counted.max(output.failed.len()),
            ran: if output.unfinished { None } else { output.ran },
            unfinished: output.unfinished,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.counted > 0 || self.unfinished
    }

    /// The tally of two parts of a step, which both name `repeats` of the failures.
    pub fn followed_by(&self, later: &Self, repeats: usize) -> Self {
        // The summary of a run that was under way counts its earlier failures too. Another run's
        // adds to them.
        let counted = if self.unfinished {
            self.counted.max(later.counted)
        } else {
            self.counted
                .saturating_add(later.counted)
                .saturating_sub(repeats)
        };
        // A summary with fewer failures is not that of the run under way.
        let unfinished = later.unfinished || (self.unfinished && later.counted < self.counted);
        Self {
            counted,
            ran: later.ran,
            unfinished,
        }
    }

    /// Why the `named` failures that were read may not be all of this runner's.
    pub fn unaccounted(&self, runner: &str, named: usize) -> Option<String> {
        if self.counted > named {
            let counted = count(self.counted, "failure");
            return Some(format!(
                "{runner} counted {counted}, and {named} could be read"
            ));
        }
        if self.unfinished && named > 0 {
            return Some(format!(
                "{runner} stopped before its summary, so some tests never ran"
            ));
        }
        None
    }
}
