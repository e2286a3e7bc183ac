//! One thing that went wrong in a job. Each is judged by itself.

use std::fmt;

use super::ending::Ending;
use super::proof::WholeJob;
use crate::extract::{Fingerprint, Problem, ProblemKind, Symptom, TestFailure};
use crate::snapshot::{Job, Log};
use crate::text::{first_line, shorten};

#[derive(Debug, Clone)]
pub(super) enum Failure<'a> {
    Test(&'a TestFailure),
    /// An error that is not a test.
    Problem(&'a Problem),
    /// GitHub itself says that the machine failed, in these words.
    Machine(&'static str),
    /// Something failed that cannot be read, for this reason.
    Unreadable(String),
}

impl<'a> Failure<'a> {
    /// Never empty: a red job that shows no failure has an unreadable one.
    pub fn all_in(job: &'a Job) -> Vec<Self> {
        let mut failures = Self::in_log(job);
        failures.extend(Self::in_ending(Ending::of(job)));
        // Whatever was not seen is a failure too, which no history and no symptom clears.
        failures.extend(WholeJob::prove(job).err().map(Self::Unreadable));
        if failures.is_empty() {
            failures.push(Self::Unreadable("its log shows no error".to_owned()));
        }
        failures
    }

    pub fn in_log(job: &'a Job) -> Vec<Self> {
        let Some(findings) = job.findings() else {
            return Vec::new();
        };
        let mut failures: Vec<Self> = findings.tests.iter().map(Self::Test).collect();
        for problem in &findings.problems {
            // "The operation was canceled" is no failure of its own where the ending explains it.
            if Ending::of(job) == Ending::Failed || problem.fingerprint.is_some() {
                failures.push(Self::Problem(problem));
            }
        }
        failures
    }

    /// Whether a red job failed only in a download or the like, or lost its runner and so its log.
    pub fn is_all_infrastructure(job: &Job) -> bool {
        let failures = Failure::in_log(job);
        let is_all = !failures.is_empty() && failures.iter().all(Failure::is_infrastructure);
        is_all || job.log == Log::Missing
    }

    /// What the way in which the job ended adds.
    fn in_ending(ending: Ending) -> Option<Self> {
        let why = match ending {
            Ending::Failed => return None,
            Ending::NoRunner => return Some(Self::Machine("no runner picked the job up")),
            Ending::RunnerLost => return Some(Self::Machine("the runner was lost")),
            Ending::TimedOut => {
                "the job hit its own time limit, which a hang and a slow machine both do"
            }
            Ending::Cancelled => "the job was cancelled before it finished",
            Ending::Superseded => "a newer run in its concurrency group cancelled the job",
            Ending::FailFast => "another job's failure cancelled the job before it finished",
        };
        Some(Self::Unreadable(why.to_owned()))
    }

    pub fn error(&self) -> Option<&'a str> {
        match self {
            Self::Test(test) => Some(&test.error),
            Self::Problem(problem) => Some(&problem.error),
            Self::Machine(_) | Self::Unreadable(_) => None,
        }
    }

    pub fn test(&self) -> Option<&'a TestFailure> {
        match self {
            Self::Test(test) => Some(test),
            _ => None,
        }
    }

    pub fn fingerprint(&self) -> Option<&'a Fingerprint> {
        match self {
            Self::Test(test) => test.fingerprint.as_ref(),
            Self::Problem(problem) => problem.fingerprint.as_ref(),
            Self::Machine(_) | Self::Unreadable(_) => None,
        }
    }

    pub fn symptom(&self) -> Option<&'a Symptom> {
        match self {
            Self::Test(test) => test.symptom.as_ref(),
            Self::Problem(problem) => problem.symptom.as_ref(),
            Self::Machine(_) | Self::Unreadable(_) => None,
        }
    }

    /// The files that it names: its own first, then those of its trace.
    pub fn files(&self) -> Vec<&'a str> {
        let (own, trace) = match self {
            Self::Test(test) => (&test.file, test.trace_files.as_slice()),
            Self::Problem(problem) => (&problem.file, problem.trace_files.as_slice()),
            Self::Machine(_) | Self::Unreadable(_) => return Vec::new(),
        };
        own.iter().chain(trace).map(String::as_str).collect()
    }

    pub fn is_build_error(&self) -> bool {
        match self {
            Self::Test(test) => test.does_not_build,
            Self::Problem(problem) => problem.kind == ProblemKind::Build,
            Self::Machine(_) | Self::Unreadable(_) => false,
        }
    }

    /// Whether the runner, a download or the disk failed.
    pub fn is_infrastructure(&self) -> bool {
        match self {
            Self::Machine(_) => true,
            Self::Problem(problem) if problem.kind == ProblemKind::Infrastructure => true,
            _ if self.is_build_error() => false,
            _ => self.symptom().is_some_and(|its| its.of_the_machine),
        }
    }

    /// Whether the repository's code was running, and could have made this happen. It can fill a
    /// disk of its own, but it cannot break another machine's server or lose a runner.
    pub fn could_be_the_codes_doing(&self, job: &Job) -> bool {
        // The runner warns when its own disk is full.
        let is_another_disk = self.symptom().is_some_and(|its| its.id == "disk-full")
            && !job
                .findings()
                .is_some_and(|its| its.excerpt.contains("running out of disk space"));
        // A handle that the code left open keeps an image busy too.
        let is_a_busy_image = self
            .symptom()
            .is_some_and(|its| its.id == "disk-image-busy");
        let is_in_set_up = job.findings().is_some_and(|its| its.failed_in_set_up);
        self.is_readable()
            && !is_in_set_up
            && (self.test().is_some()
                || is_another_disk
                || is_a_busy_image
                || !self.is_infrastructure())
    }

    /// Whether there is an error to compare and to judge.
    pub fn is_readable(&self) -> bool {
        match self {
            Self::Unreadable(_) => false,
            Self::Problem(problem) => problem.kind != ProblemKind::Exhausted,
            Self::Test(_) | Self::Machine(_) => true,
        }
    }
}

/// A few words that tell it from the job's other failures.
impl fmt::Display for Failure<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let text = match self {
            Self::Test(test) => &test.name,
            Self::Problem(problem) => first_line(&problem.error),
            Self::Machine(words) => words,
            Self::Unreadable(why) => why.as_str(),
        };
        formatter.write_str(&shorten(text, 100))
    }
}
