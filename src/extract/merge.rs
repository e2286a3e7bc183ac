//! Joins what several logs and test reports say of one job. Each adds to the others, and none
//! erases a failure.

use std::collections::{HashMap, HashSet};

use super::excerpt::excerpt;
use super::other_reports::DOTNET;
use super::{FileReading, Findings, ProblemKind, TestFailure, TestReport, error_lines, identity};

impl Findings {
    /// All that is known of one job: its logs together, and then its reports.
    pub fn of_files(own_log: Option<Self>, files: &[&FileReading]) -> Self {
        let logs = files.iter().filter(|file| !file.is_test_report);
        let logs = own_log
            .into_iter()
            .chain(logs.map(|file| file.findings.clone()));
        let mut all = Self::of_logs(logs).unwrap_or_else(|| Self {
            reaches_its_end: true,
            ..Self::default()
        });
        let reports = files.iter().filter(|file| file.is_test_report);
        all.add_test_reports(reports.map(|file| file.findings.clone()));
        all
    }

    /// For a check that stands for a whole build. Without a job, nothing is known to have ended.
    pub fn of_several_jobs(jobs: Vec<Self>) -> Self {
        let all = jobs.into_iter().reduce(|mut all, job| {
            all.add_job(job);
            all
        });
        all.unwrap_or_default()
    }

    fn add_job(&mut self, job: Self) {
        if !self.shows_a_failure() {
            self.mirrors_other_jobs = job.mirrors_other_jobs;
            self.failed_in_set_up = job.failed_in_set_up;
        } else if job.shows_a_failure() {
            self.mirrors_other_jobs &= job.mirrors_other_jobs;
            self.failed_in_set_up &= job.failed_in_set_up;
        }
        self.reaches_its_end &= job.reaches_its_end;
        self.unaccounted = self.unaccounted.take().or(job.unaccounted);
        let counts = self.tests_run.zip(job.tests_run);
        self.tests_run = counts.map(|(ours, its)| ours.saturating_add(its));
        self.tests.extend(job.tests);
        self.retried.extend(job.retried);
        self.problems.extend(job.problems);
        self.steps.extend(job.steps);
        self.tolerated_tests.extend(job.tolerated_tests);
        self.error_lines.extend(job.error_lines);
        self.runners.extend(job.runners);
        self.passed_packages.extend(job.passed_packages);
        self.excerpt = excerpt(self.excerpt.lines().chain(job.excerpt.lines()));
        self.tested_merge = self.tested_merge.take().or(job.tested_merge);
    }

    /// `None` if there is no log.
    pub(super) fn of_logs(logs: impl IntoIterator<Item = Self>) -> Option<Self> {
        logs.into_iter().reduce(|mut all, log| {
            all.add_log(log);
            all
        })
    }

    /// The other log may be a copy of this one. A test that fails in another way is another failure.
    fn add_log(&mut self, mut log: Self) {
        let known: HashSet<_> = self.tests.iter().map(with_its_error).collect();
        log.tests
            .retain(|test| !known.contains(&with_its_error(test)));
        log.problems.retain(|its| !self.problems.contains(its));
        if log.shows_a_failure() {
            self.mirrors_other_jobs = false;
            self.failed_in_set_up = false;
            self.tests_run = None;
        }
        self.reaches_its_end &= log.reaches_its_end;
        self.unaccounted = self.unaccounted.take().or(log.unaccounted);
        self.tests.extend(log.tests);
        self.problems.extend(log.problems);
        self.error_lines.extend(log.error_lines);
        add_unnamed(&mut self.retried, log.retried);
        if self.excerpt.is_empty() {
            self.excerpt = log.excerpt;
        }
    }

    /// What to add reports to where a job has a log that was not read, for the reason `why`. They
    /// name the tests, but only the log could say that nothing else failed.
    pub fn without_a_log(why: &str) -> Self {
        Self {
            unaccounted: Some(format!(
                "its log could not be read ({why}), so more may have failed than its test report \
                 names"
            )),
            ..Self::default()
        }
    }

    pub fn names_all_tests_of(&self, report: &Self) -> bool {
        let mut tests = self.tests.clone();
        add_unnamed(&mut tests, report.tests.clone());
        tests.len() == self.tests.len()
    }

    pub fn shows_a_failure(&self) -> bool {
        !self.tests.is_empty() || !self.problems.is_empty() || self.unaccounted.is_some()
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

    /// Adds the reports as one, since a tally in the log counts the failures of them all.
    pub fn add_test_reports(&mut self, reports: impl IntoIterator<Item = Self>) {
        let together = reports.into_iter().reduce(|mut all, report| {
            all.tests_run = sum(all.tests_run, report.tests_run);
            all.add_failures_of(report);
            all
        });
        if let Some(report) = together {
            self.add_test_report(report);
        }
    }

    /// Adds the report's tests that the log did not name. The log alone knows what else failed, so
    /// that stays.
    pub fn add_test_report(&mut self, mut report: Self) {
        // Where the log is vague, a tolerated test may have failed again in the step that counts.
        if !self.is_vague() {
            let tolerated: HashSet<_> = self.tolerated_tests.iter().map(|its| bare(its)).collect();
            let tests = &mut report.tests;
            tests.retain(|test| !tolerated.contains(&bare(&test.name)));
        }
        if self.tests.is_empty() && !report.tests.is_empty() {
            self.remove_problem_explained_by(&report.tests);
            if self.problems.is_empty() {
                self.excerpt.clear();
            }
            self.tests_run = report.tests_run;
        }
        self.add_failures_of(report);
    }

    fn add_failures_of(&mut self, mut report: Self) {
        if !report.tests.is_empty() || !report.problems.is_empty() {
            self.mirrors_other_jobs = false;
            self.failed_in_set_up = false;
        }
        if self.excerpt.is_empty() {
            self.excerpt = report.excerpt;
        }
        self.unaccounted = self.unaccounted.take().or(report.unaccounted);
        report.problems.retain(|its| !self.problems.contains(its));
        self.problems.extend(report.problems);
        add_unnamed(&mut self.tests, report.tests);
        add_unnamed(&mut self.retried, report.retried);
    }

    /// The step that ran the tests failed without naming them. It is explained if it says no more.
    fn remove_problem_explained_by(&mut self, tests: &[TestFailure]) {
        let other_lines = self.error_lines.iter().map(String::as_str);
        let explained = self.problems.iter().position(|problem| {
            let lines = problem.error.lines().chain(other_lines.clone());
            problem.kind == ProblemKind::Other && error_lines::are_explained_by(lines, tests)
        });
        let Some(at) = explained else { return };
        self.problems.remove(at);
        // A runner without a parser has a second problem, for the one of its tests that has a symptom.
        let repeats_a_test = self.problems.get(at).is_some_and(|next| {
            next.kind == ProblemKind::Other
                && next.pattern.is_none()
                && next.symptom.is_some()
                && error_lines::are_explained_by(next.error.lines(), tests)
        });
        if repeats_a_test {
            self.problems.remove(at);
        }
    }
}

impl TestReport {
    /// Adds another report of the same job.
    pub fn absorb(&mut self, other: Self) {
        let findings = other.findings;
        self.findings.tests.extend(findings.tests);
        self.findings.retried.extend(findings.retried);
        self.findings.tests_run = sum(self.findings.tests_run, findings.tests_run);
        if self.findings.excerpt.is_empty() {
            self.findings.excerpt = findings.excerpt;
        }
        self.findings.unaccounted = self.findings.unaccounted.take().or(findings.unaccounted);
        self.skipped.extend(other.skipped);
        self.warnings.extend(other.warnings);
    }
}

fn sum(first: Option<usize>, second: Option<usize>) -> Option<usize> {
    first
        .into_iter()
        .chain(second)
        .reduce(usize::saturating_add)
}

fn with_its_error(test: &TestFailure) -> (String, String) {
    (test.id(), identity::mask(&test.error))
}

/// Adds the `reported` tests that are not among those `named` already.
fn add_unnamed(named: &mut Vec<TestFailure>, reported: Vec<TestFailure>) {
    let mut unmatched: HashMap<String, Vec<usize>> = HashMap::new();
    for (at, test) in named.iter().enumerate() {
        unmatched.entry(bare(&test.name)).or_default().push(at);
    }
    // One test of the log stands for one of the report, since two files may hold tests of the same
    // name.
    for test in reported {
        let mut name = bare(&test.name);
        if !unmatched.contains_key(&name) && test.runner == DOTNET {
            name = bare(without_class(&test.name));
        }
        let Some(namesakes) = unmatched.get_mut(&name) else {
            named.push(test);
            continue;
        };
        let same = namesakes
            .iter()
            .position(|&at| stands_for(&named[at], &test));
        match same {
            Some(position) => {
                namesakes.swap_remove(position);
            }
            None => named.push(test),
        }
    }
}

/// A log names the class of a .NET test only if its stack trace does.
fn without_class(name: &str) -> &str {
    let path = name.split('(').next().unwrap_or(name);
    path.rfind('.').map_or(name, |dot| &name[dot + 1..])
}

/// Whether two failures of one name are one. A symptom never stands for an error without any.
fn stands_for(named: &TestFailure, reported: &TestFailure) -> bool {
    let is_elsewhere = match (&named.file, &reported.file) {
        (Some(one), Some(other)) => one.rsplit('/').next() != other.rsplit('/').next(),
        _ => false,
    };
    let is_worse = named.symptom.is_some()
        && reported.symptom.is_none()
        && !named.error.contains(reported.error.trim());
    !is_elsewhere && !is_worse
}

/// Reporters join a test's suites in their own ways, so only letters and digits are compared.
fn bare(name: &str) -> String {
    identity::mask(name)
        .chars()
        .filter(|c| c.is_alphanumeric())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract::Patterns;
    use crate::extract::tests::{scan, step};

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

    /// Whether a report of one failing test explains a step that printed `output`.
    fn is_explained(output: &str) -> bool {
        let output = format!("{output}\n##[error]Process completed with exit code 1.");
        let mut findings = scan(&step("./ci.sh", &output));
        assert!(!findings.problems.is_empty());
        let mut report = failing(&["cart pays"]);
        report.tests[0].error = "Error: read ECONNRESET".to_owned();
        findings.add_test_report(report);
        findings.problems.is_empty()
    }

    #[test]
    fn a_report_explains_a_step_that_says_only_that_its_tests_failed() {
        for output in [
            "",
            "> shop@1.0.0 test\n> ./ci.sh",
            "Seeding the database\ntests failed",
            "12 passed, 1 failed in 3.2s\nSee build/reports/index.html",
            "Passed: 12 Failed: 1",
            "FAIL cart pays\nError: read ECONNRESET\nmake: *** [Makefile:3: test] Error 1",
        ] {
            assert!(is_explained(output), "{output}");
        }
    }

    #[test]
    fn a_report_erases_no_other_error_of_the_step() {
        for output in [
            "Error: the bundle is 12 kB too large",
            "Error: no licence for left-pad\nSome tests failed.",
            "branch coverage is below the floor\nSome tests failed.",
            "Some tests failed.\nThe schema has drifted",
            "12 passed, 2 failed",
            "FAIL cart adds\nFAIL cart pays",
            "Build failed",
        ] {
            assert!(!is_explained(output), "{output}");
        }
    }

    #[test]
    fn a_symptom_in_the_log_does_not_hide_another_error_in_the_report() {
        let with_error = |error: &str| {
            let mut findings = failing(&["pays"]);
            findings.tests[0].error = error.to_owned();
            findings.tests[0].symptom = Patterns::default().symptom_in(error);
            findings
        };
        for (reported, failures) in [("read ECONNRESET", 1), ("expected 2, got 3", 2)] {
            let mut findings = with_error("Error: read ECONNRESET");
            findings.add_test_report(with_error(reported));
            assert_eq!(findings.tests.len(), failures);
        }
    }
}
