//! A file's findings, as `inspect` prints them.

use super::problems::{BUILD_COMMAND, UNNAMED_TESTS};
use super::{FileReading, Problem, ProblemKind, Symptom, TestFailure};
use crate::report::{FailureKind, InspectedError, InspectedSymptom, InspectedTest, Inspection};

impl Inspection {
    pub fn of(
        path: String,
        FileReading {
            findings,
            mut warnings,
            ..
        }: FileReading,
    ) -> Self {
        let of_tests = findings.tests.iter().map(|test| &test.symptom);
        let named = of_tests
            .chain(findings.problems.iter().map(|problem| &problem.symptom))
            .flatten();
        let mut symptoms: Vec<_> = named
            .map(
                |Symptom {
                     id, description, ..
                 }| InspectedSymptom {
                    id: id.clone(),
                    description: description.clone(),
                },
            )
            .collect();
        symptoms.sort();
        symptoms.dedup();
        let mut patterns = findings.problems.iter().map(|its| its.pattern.as_deref());
        let has_failed_tests =
            !findings.tests.is_empty() || patterns.any(|its| its == Some(UNNAMED_TESTS));
        let errors: Vec<InspectedError> = findings.problems.into_iter().map(Into::into).collect();
        let complete = findings.unaccounted.is_none() && findings.reaches_its_end;
        warnings.extend(findings.unaccounted.filter(|why| !warnings.contains(why)));
        let without_tests = errors
            .iter()
            .map(|error| error.kind)
            .min()
            .unwrap_or(if complete {
                FailureKind::None
            } else {
                FailureKind::Other
            });
        Self {
            schema_version: 1,
            path,
            failure: if has_failed_tests {
                FailureKind::Tests
            } else {
                without_tests
            },
            failing_tests: findings.tests.into_iter().map(Into::into).collect(),
            retried_tests: findings.retried.into_iter().map(Into::into).collect(),
            errors,
            symptoms,
            complete,
            warnings,
            excerpt: findings.excerpt,
        }
    }
}

impl From<TestFailure> for InspectedTest {
    fn from(
        TestFailure {
            name,
            file,
            line,
            error,
            runner,
            fingerprint,
            ..
        }: TestFailure,
    ) -> Self {
        Self {
            name,
            file,
            line,
            error,
            runner,
            fingerprint: fingerprint.map(|fingerprint| fingerprint.0),
        }
    }
}

impl From<Problem> for InspectedError {
    fn from(
        Problem {
            kind,
            pattern,
            file,
            line,
            error,
            fingerprint,
            ..
        }: Problem,
    ) -> Self {
        let kind = match kind {
            ProblemKind::Build => FailureKind::Build,
            ProblemKind::Infrastructure | ProblemKind::Exhausted => FailureKind::Infrastructure,
            ProblemKind::Other if pattern.as_deref() == Some(BUILD_COMMAND) => FailureKind::Build,
            ProblemKind::Other => FailureKind::Other,
        };
        Self {
            kind,
            pattern,
            file,
            line,
            error,
            fingerprint: fingerprint.map(|fingerprint| fingerprint.0),
        }
    }
}
