//! Why a job ended. GitHub calls a timeout, a fail-fast and a person's click all "cancelled", and
//! only their annotations differ.

use crate::snapshot::{Job, Outcome, Run, Stop};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    /// A step failed.
    Failed,
    RunnerLost,
    NoRunner,
    TimedOut,
    /// Another leg of its matrix failed.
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
        let said = match &job.outside {
            // A job's own output can end up in the annotations of another system's check.
            Some(outside) => outside.stop.map(|stop| match stop {
                Stop::MachineLost => Self::RunnerLost,
                Stop::AnotherJobFailed => Self::FailFast,
            }),
            None => Self::in_annotations(job),
        };
        match (job.outcome, said) {
            (Outcome::TimedOut, _) => Self::TimedOut,
            // A job that had already failed is told of its sibling's failure too.
            (Outcome::Failed, Some(Self::FailFast | Self::Superseded)) => Self::Failed,
            (_, Some(ending)) => ending,
            (Outcome::Cancelled, None) => Self::Cancelled,
            (_, None) => Self::Failed,
        }
    }

    fn in_annotations(job: &Job) -> Option<Self> {
        // The runner's own belong to no file. One that does is a test's or a compiler's text.
        let of_the_runner = job.annotations.iter().filter(|note| note.path.is_none());
        let (_, ending) = ANNOTATIONS.iter().find(|(fragment, _)| {
            of_the_runner
                .clone()
                .any(|note| note.message.contains(fragment))
        })?;
        Some(*ending)
    }

    /// Whether the job ended by itself, so that its own log could say why it is red.
    pub fn is_its_own(self) -> bool {
        matches!(self, Self::Failed | Self::RunnerLost | Self::TimedOut)
    }

    /// Whether another job or run stopped it.
    pub fn is_anothers_doing(self) -> bool {
        matches!(self, Self::FailFast | Self::Superseded)
    }
}

/// Whether nothing in the run failed or ran out of time. Without the Checks API, which
/// `has_annotations`, a time limit cannot be told from any other cancellation.
pub(crate) fn was_only_interrupted(run: &Run, has_annotations: bool) -> bool {
    let was_interrupted = |job: &Job| {
        let is_known = job.has_all_annotations || !has_annotations;
        is_known && matches!(Ending::of(job), Ending::Superseded | Ending::Cancelled)
    };
    let red_jobs = run.latest_jobs().filter(|job| job.outcome.is_red());
    let has_failed = run.outcome.is_red() && run.outcome != Outcome::Cancelled;
    !has_failed && red_jobs.map(|job| run.original(job)).all(was_interrupted)
}
