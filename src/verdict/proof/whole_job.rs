//! Nothing failed in the job but what was read.

use crate::extract::{Findings, NO_END};
use crate::snapshot::{Job, Log};
use crate::verdict::ending::Ending;
use crate::verdict::reporters::is_a_report;

pub(crate) struct WholeJob(());

impl WholeJob {
    /// The error says what was not seen.
    pub fn prove(job: &Job) -> Result<Self, String> {
        let ending = Ending::of(job);
        let findings = match (&job.log, ending) {
            (Log::Read(findings), _) => findings,
            // It never started, or its log was lost with its runner.
            (_, Ending::NoRunner) | (Log::Missing, Ending::RunnerLost) => return Ok(Self(())),
            (Log::Missing, Ending::FailFast | Ending::Cancelled | Ending::Superseded)
                if job.steps.is_empty() && job.has_all_annotations =>
            {
                return Ok(Self(()));
            }
            (Log::Unreadable(why), _) => return Err(format!("its log could not be read ({why})")),
            (Log::NotFetched, _) => return Err("its log was not read".to_owned()),
            (Log::Missing, _) if is_a_report(job) => {
                return Err("it is a test reporter's check, and no failed job's log has all the tests that it names".to_owned());
            }
            (Log::Missing, _) => return Err("it has no log".to_owned()),
        };
        // A runner that is lost has no time to close the log.
        if ending == Ending::RunnerLost && findings.unaccounted.is_none() {
            return Ok(Self(()));
        }
        Self::of_findings(findings)
    }

    /// For a log that was read, or a command's output.
    pub fn of_findings(findings: &Findings) -> Result<Self, String> {
        if let Some(why) = &findings.unaccounted {
            return Err(why.clone());
        }
        if !findings.reaches_its_end {
            return Err(NO_END.to_owned());
        }
        Ok(Self(()))
    }
}
