//! Nothing failed in the job but what was read.

use crate::extract::NO_END;
use crate::snapshot::{Job, Log};
use crate::verdict::ending::Ending;
use crate::verdict::reporters::is_a_report;

pub(in crate::verdict) struct WholeJob(());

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
        if let Some(why) = &findings.unaccounted {
            return Err(why.clone());
        }
        // A runner that is lost has no time to close the log.
        if !findings.reaches_its_end && ending != Ending::RunnerLost {
            return Err(NO_END.to_owned());
        }
        Ok(Self(()))
    }
}
