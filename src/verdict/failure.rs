//! One thing that went wrong in a job. Each is judged by itself.

use std::fmt;

use super::ending::Ending;
use crate::extract::{Fingerprint, NO_END, Problem, ProblemKind, Symptom, TestFailure};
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
        let ending = Ending::of(job);
        let mut failures = Self::in_log(job, ending);
        failures.extend(Self::in_ending(job, ending));
        if failures.is_empty() {
            failures.push(Self::Unreadable("its log shows no error".to_owned()));
        }
        failures
    }

    fn in_log(job: &'a Job, ending: Ending) -> Vec<Self> {
        let Some(findings) = job.findings() else {
            return Vec::new();
        };
        let mut failures: Vec<Self> = findings.tests.iter().map(Self::Test).collect();
        for problem in &findings.problems {
            // "The operation was canceled" is no failure of its own where the ending explains it.
            if ending == Ending::Failed || problem.fingerprint.is_some() {
                failures.push(Self::Problem(problem));
            }
        }
        failures.extend(findings.unaccounted.clone().map(Self::Unreadable));
        failures
    }

    /// What the way in which the job ended, or the lack of its log, adds.
    fn in_ending(job: &Job, ending: Ending) -> Option<Self> {
        let why = match (ending, &job.log) {
            (Ending::Failed, Log::Read(findings)) if findings.reaches_its_end => return None,
            (Ending::Failed, Log::Read(_)) => NO_END,
            (Ending::NoRunner, _) => return Some(Self::Machine("no runner picked the job up")),
            (Ending::RunnerLost, Log::Missing | Log::Read(_)) => {
                return Some(Self::Machine("the runner was lost"));
            }
            (Ending::TimedOut, _) => {
                "the job hit its own time limit, which a hang and a slow machine both do"
            }
            (Ending::Cancelled, _) => "the job was cancelled before it finished",
            (Ending::Superseded, _) => "a newer run in its concurrency group cancelled the job",
            (Ending::FailFast, _) => "another job's failure cancelled the job before it finished",
            (_, Log::Unreadable(why)) => &format!("its log could not be read ({why})"),
            (_, Log::Missing | Log::NotFetched) => "it has no log",
        };
        Some(Self::Unreadable(why.to_owned()))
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
            Self::Problem(problem) => (&problem.file, [].as_slice()),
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
