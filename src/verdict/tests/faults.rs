//! A few failures and ways for a job to end: so few that the head, the base and other changes often share one.

use crate::extract::{Findings, Fingerprint, Problem, ProblemKind, Symptom, TestFailure};
use crate::snapshot::{Annotation, Job, Log, Outcome};

/// The file that a touched test is in.
pub(super) const CHANGED: &str = "shop/src/cart.ts";
/// The file of most tests.
pub(super) const TESTS: &str = "shop/tests/checkout.test.ts";

/// The host that a failed download names.
pub(super) const HOST: &str = "mirror.example";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Fault {
    Assertion,
    /// The test of `Assertion`, with a symptom for its error.
    Timeout,
    /// A timeout in the changed file.
    TouchedTimeout,
    /// The test of `Assertion` passed on the runner's own retry.
    Retried,
    Compiler,
    Download,
    /// A script's error, with a symptom.
    Reset,
    ExitCode,
    OutOfMemory,
    Unaccounted,
    /// The log stops before the job's end.
    Cut,
}

impl Fault {
    pub const ALL: [Self; 11] = [
        Self::Assertion,
        Self::Timeout,
        Self::TouchedTimeout,
        Self::Retried,
        Self::Compiler,
        Self::Download,
        Self::Reset,
        Self::ExitCode,
        Self::OutOfMemory,
        Self::Unaccounted,
        Self::Cut,
    ];

    pub fn add_to(self, findings: &mut Findings) {
        let problem = |kind, symptom| Problem {
            kind,
            pattern: None,
            error: format!("{self:?}"),
            file: None,
            line: None,
            trace_files: Vec::new(),
            symptom,
            fingerprint: (self != Self::ExitCode).then(|| Fingerprint(format!("{self:?}"))),
        };
        let transient = |test| TestFailure {
            symptom: symptom(),
            ..test
        };
        match self {
            Self::Assertion => findings
                .tests
                .push(test("pays", TESTS, "expected a receipt")),
            Self::Timeout => findings
                .tests
                .push(transient(test("pays", TESTS, "timed out"))),
            Self::TouchedTimeout => {
                findings
                    .tests
                    .push(transient(test("adds", CHANGED, "timed out")))
            }
            Self::Retried => findings
                .retried
                .push(test("pays", TESTS, "expected a receipt")),
            Self::Compiler => findings.problems.push(problem(ProblemKind::Build, None)),
            Self::Download => findings.problems.push(Problem {
                error: format!("503 from https://{HOST}/"),
                ..problem(ProblemKind::Infrastructure, symptom())
            }),
            Self::Cut => findings.reaches_its_end = false,
            Self::Reset => findings
                .problems
                .push(problem(ProblemKind::Other, symptom())),
            Self::ExitCode => findings.problems.push(problem(ProblemKind::Other, None)),
            Self::OutOfMemory => findings
                .problems
                .push(problem(ProblemKind::Exhausted, None)),
            Self::Unaccounted => findings.unaccounted = Some("the runner counted more".to_owned()),
        }
    }
}

pub(super) fn test(name: &str, file: &str, error: &str) -> TestFailure {
    TestFailure {
        name: name.to_owned(),
        file: Some(file.to_owned()),
        error: error.to_owned(),
        fingerprint: Some(Fingerprint(format!("{name} {error}"))),
        ..TestFailure::default()
    }
}

fn symptom() -> Option<Symptom> {
    Some(Symptom {
        id: "transient".to_owned(),
        description: "transient trouble".to_owned(),
        of_the_machine: false,
    })
}

/// How one try of a job ends.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Try {
    Passes,
    PassesWithoutTests,
    PassesWithoutALog,
    Skipped,
    Running,
    Fails(Vec<Fault>),
    /// It fails, and its log has expired.
    Expired,
    /// It fails only to report that others did.
    Mirrors,
    LosesItsRunner,
    TimesOut,
    Cancelled,
    /// With what had failed in it by then.
    CancelledByFailFast(Vec<Fault>),
}

impl Try {
    pub fn job(&self, name: &str) -> Job {
        let read = |faults: &[Fault], mirrors_other_jobs| {
            let mut findings = Findings {
                reaches_its_end: true,
                tests_run: Some(40),
                mirrors_other_jobs,
                ..Findings::default()
            };
            faults.iter().for_each(|fault| fault.add_to(&mut findings));
            Log::Read(Box::new(findings))
        };
        let (outcome, log, annotation) = match self {
            Self::Passes => (Outcome::Passed, read(&[], false), None),
            Self::PassesWithoutALog => (Outcome::Passed, Log::Missing, None),
            Self::PassesWithoutTests => (Outcome::Passed, Log::Read(Box::default()), None),
            Self::Skipped => (Outcome::Skipped, Log::NotFetched, None),
            Self::Running => (Outcome::Running, Log::NotFetched, None),
            Self::Fails(faults) => (Outcome::Failed, read(faults, false), None),
            Self::Expired => (Outcome::Failed, Log::Unreadable("expired".to_owned()), None),
            Self::Mirrors => (Outcome::Failed, read(&[Fault::ExitCode], true), None),
            Self::LosesItsRunner => (
                Outcome::Failed,
                Log::Missing,
                Some("lost communication with the server"),
            ),
            Self::TimesOut => (
                Outcome::Cancelled,
                read(&[], false),
                Some("exceeded the maximum execution time"),
            ),
            Self::Cancelled => (Outcome::Cancelled, Log::NotFetched, None),
            Self::CancelledByFailFast(faults) => (
                Outcome::Cancelled,
                read(faults, false),
                Some("The job was canceled because"),
            ),
        };
        let annotations = annotation.map(|message| Annotation {
            message: message.to_owned(),
            ..Annotation::default()
        });
        Job {
            log,
            annotations: annotations.into_iter().collect(),
            ..Job::invented(name, outcome)
        }
    }
}
