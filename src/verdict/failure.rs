//! One thing that went wrong in a job. Each is judged by itself.

use super::ending::Ending;
use crate::extract::{Fingerprint, Problem, ProblemKind, Symptom, TestFailure};
use crate::snapshot::{Job, Log};

#[derive(Debug, Clone)]
pub(super) enum Failure<'a> {
    Test(&'a TestFailure),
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
        let mut failures = Vec::new();
        if let Some(findings) = job.findings() {
            // "The operation was canceled" is no failure of its own where the ending explains it.
            let counts =
                |problem: &&Problem| ending == Ending::Failed || problem.fingerprint.is_some();
            failures.extend(findings.tests.iter().map(Self::Test));
            failures.extend(findings.problems.iter().filter(counts).map(Self::Problem));
            failures.extend(findings.unaccounted.clone().map(Self::Unreadable));
        }
        let unreadable = |why: &str| Some(Self::Unreadable(why.to_owned()));
        let from_ending = match (ending, &job.log) {
            (Ending::TimedOut, _) => unreadable(
                "the job hit its own time limit, which a hang and a slow machine both do",
            ),
            (Ending::Cancelled, _) => unreadable("the job was cancelled before it finished"),
            (Ending::Superseded, _) => {
                unreadable("a newer run in its concurrency group cancelled the job")
            }
            (Ending::FailFast, _) => {
                unreadable("another job's failure cancelled the job before it finished")
            }
            (Ending::NoRunner, _) => Some(Self::Machine("no runner picked the job up")),
            (Ending::RunnerLost, Log::Missing | Log::Read(_)) => {
                Some(Self::Machine("the runner was lost"))
            }
            (_, Log::Unreadable(why)) => unreadable(&format!("its log could not be read ({why})")),
            (_, Log::Missing | Log::NotFetched) => unreadable("it has no log"),
            (Ending::Failed, Log::Read(_)) => {
                unreadable("its log shows no error").filter(|_| failures.is_empty())
            }
        };
        failures.extend(from_ending);
        failures
    }

    pub fn test(&self) -> Option<&'a TestFailure> {
        if let Self::Test(test) = self {
            Some(test)
        } else {
            None
        }
    }

    pub fn problem(&self) -> Option<&'a Problem> {
        if let Self::Problem(problem) = self {
            Some(problem)
        } else {
            None
        }
    }

    pub fn fingerprint(&self) -> Option<&'a Fingerprint> {
        self.test().map_or_else(
            || self.problem()?.fingerprint.as_ref(),
            |test| test.fingerprint.as_ref(),
        )
    }

    pub fn symptom(&self) -> Option<&'a Symptom> {
        self.test().map_or_else(
            || self.problem()?.symptom.as_ref(),
            |test| test.symptom.as_ref(),
        )
    }

    /// The files that it names: the test's own first, then its trace.
    pub fn files(&self) -> impl Iterator<Item = &'a str> {
        let own = self
            .test()
            .map_or_else(|| self.problem()?.file.as_ref(), |test| test.file.as_ref());
        own.into_iter()
            .chain(self.test().into_iter().flat_map(|test| &test.trace_files))
            .map(String::as_str)
    }

    fn is(&self, kind: ProblemKind) -> bool {
        self.problem().is_some_and(|problem| problem.kind == kind)
    }

    pub fn is_build_error(&self) -> bool {
        self.is(ProblemKind::Build) || self.test().is_some_and(|test| test.does_not_build)
    }

    pub fn is_infrastructure(&self) -> bool {
        let is_of_the_machine =
            self.symptom().is_some_and(|symptom| symptom.of_the_machine) && !self.is_build_error();
        matches!(self, Self::Machine(_))
            || self.is(ProblemKind::Infrastructure)
            || is_of_the_machine
    }

    /// Whether there is an error to compare and to judge.
    pub fn is_readable(&self) -> bool {
        !matches!(self, Self::Unreadable(_)) && !self.is(ProblemKind::Exhausted)
    }
}
