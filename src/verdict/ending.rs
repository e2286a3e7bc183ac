//! Why a job ended. GitHub calls a timeout, a fail-fast and a person's click all "cancelled"; only annotations differ.

use crate::snapshot::{Job, Outcome};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    /// A step failed.
    Failed,
    RunnerLost,
    NoRunner,
    TimedOut,
    FailFast,
    /// A newer run took its concurrency group.
    Superseded,
    Cancelled,
}

/// Fragments, since the wording around them has changed before. An earlier one outranks a later one.
const ANNOTATIONS: &[(&str, Ending)] = &[
    ("exceeded the maximum execution time", Ending::TimedOut),
    ("configuration was canceled because", Ending::FailFast),
    ("The job was canceled because", Ending::FailFast),
    ("higher priority waiting request", Ending::Superseded),
    ("lost communication with the server", Ending::RunnerLost),
    ("runner has received a shutdown signal", Ending::RunnerLost),
    ("was not acquired by Runner", Ending::NoRunner),
];

impl Ending {
    pub fn of(job: &Job) -> Self {
        // The runner's own annotations belong to no file. One that does is a test's or a compiler's text.
        let says = |fragment: &str| {
            job.annotations
                .iter()
                .any(|note| note.path.is_none() && note.message.contains(fragment))
        };
        let stated = ANNOTATIONS
            .iter()
            .find(|(fragment, _)| says(fragment))
            .map(|(_, ending)| *ending);
        match (job.outcome, stated) {
            (Outcome::TimedOut, _) => Self::TimedOut,
            // A job that had already failed is told of its sibling's failure too.
            (Outcome::Failed, Some(Self::FailFast | Self::Superseded)) => Self::Failed,
            (_, Some(ending)) => ending,
            (Outcome::Cancelled, None) => Self::Cancelled,
            (_, None) => Self::Failed,
        }
    }

    /// Whether the job's own log could say why it is red.
    pub fn is_its_own(self) -> bool {
        matches!(self, Self::Failed | Self::RunnerLost | Self::TimedOut)
    }
}
