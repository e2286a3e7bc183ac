//! Joins what a job's log says with what its JUnit report says.

use std::collections::HashMap;

use super::{FileReading, Findings, ProblemKind, TestFailure, TestReport, identity};

impl Findings {
    /// All that several files say of one job: its logs together, and then its reports.
    pub fn of_files(mut files: Vec<FileReading>) -> Self {
        files.sort_by_key(|file| file.is_test_report);
        let mut all = Self {
            reaches_its_end: files.iter().all(|file| file.findings.reaches_its_end),
            ..Self::default()
        };
        for file in files {
            let findings = file.findings;
            all.unaccounted = all.unaccounted.or_else(|| findings.unaccounted.clone());
            if file.is_test_report {
                all.add_test_report(findings);
                continue;
            }
            all.problems.extend(findings.problems);
            add_unnamed(&mut all.tests, findings.tests);
            all.retried.extend(findings.retried);
            if all.excerpt.is_empty() {
                all.excerpt = findings.excerpt;
            }
        }
        all
    }

    /// Whether a step failed, and the log says no more than that.
    pub fn is_vague(&self) -> bool {
        self.tests.is_empty()
            && !self.mirrors_other_jobs
            && self
                .problems
                .iter()
                .all(|problem| problem.kind == ProblemKind::Other)
    }

    /// Adds the report's tests that the log did not name. The log alone knows what else failed, so
    /// that stays.
    pub fn add_test_report(&mut self, report: Self) {
        if self.tests.is_empty() && !report.tests.is_empty() {
            // The step that ran the tests failed without naming them, and the report now explains
            // it.
            if let Some(vague) = self
                .problems
                .iter()
                .position(|problem| problem.kind == ProblemKind::Other)
            {
                self.problems.remove(vague);
            }
            if self.problems.is_empty() {
                self.excerpt = report.excerpt;
            }
            self.tests_run = report.tests_run;
            self.unaccounted = self.unaccounted.take().or(report.unaccounted);
        }
        add_unnamed(&mut self.tests, report.tests);
        add_unnamed(&mut self.retried, report.retried);
    }
}

impl TestReport {
    /// Adds another report of the same job.
    pub fn absorb(&mut self, other: Self) {
        let findings = other.findings;
        self.findings.tests.extend(findings.tests);
        self.findings.retried.extend(findings.retried);
        self.findings.tests_run = [self.findings.tests_run, findings.tests_run]
            .into_iter()
            .flatten()
            .reduce(usize::saturating_add);
        self.findings.unaccounted = self.findings.unaccounted.take().or(findings.unaccounted);
        self.passed.extend(other.passed);
        self.skipped.extend(other.skipped);
        self.warnings.extend(other.warnings);
    }
}

/// Adds the `reported` tests that are not among those `named` already.
fn add_unnamed(named: &mut Vec<TestFailure>, reported: Vec<TestFailure>) {
    let mut unmatched: HashMap<String, usize> = HashMap::new();
    for test in named.iter() {
        *unmatched.entry(bare_name(test)).or_default() += 1;
    }
    // One test of the log stands for one of the report, since two files may hold tests of the same
    // name.
    for test in reported {
        match unmatched.get_mut(&bare_name(&test)) {
            Some(left @ 1..) => *left -= 1,
            _ => named.push(test),
        }
    }
}

/// Reporters join a test's suites in their own ways, so only letters and digits are compared.
fn bare_name(test: &TestFailure) -> String {
    identity::mask(&test.name)
        .chars()
        .filter(|c| c.is_alphanumeric())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failing(names: &[&str]) -> Findings {
        let tests = names
            .iter()
            .map(|name| TestFailure {
                name: (*name).to_owned(),
                ..TestFailure::default()
            })
            .collect();
        Findings {
            tests,
            ..Findings::default()
        }
    }

    #[test]
    fn a_test_in_both_is_one_and_a_namesake_is_another() {
        let mut findings = failing(&["cart > adds"]);
        findings.add_test_report(failing(&["cart adds", "cart adds", "pays"]));
        assert_eq!(
            findings
                .tests
                .iter()
                .map(|test| test.name.as_str())
                .collect::<Vec<_>>(),
            ["cart > adds", "cart adds", "pays"]
        );
    }
}
