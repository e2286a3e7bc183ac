//! A long log says what its short form says, although the sieve drops most of it and the rest is
//! read in stretches.

use super::fixtures::fixture_logs;
use super::scan;
use crate::extract::{Findings, Scanner};
use crate::text::regex;

/// Few and long, which is quick to read in an unoptimised build.
const NOISE_LINES: usize = 24;
/// Each piece of noise is then longer than the blocks that the sieve keeps around trouble.
const LONG_LINE_BYTES: usize = 4_000;
/// The sieve keeps the start of a log whole.
const PIECES_BEFORE_THE_RUN: usize = 7;
const STRETCH_BYTES: usize = 64 * 1024;

fn noise(level: &str, lines: usize, padding: usize) -> String {
    format!(
        "[web] {level} GET /cart?id={} 200 3ms\n",
        "7".repeat(padding)
    )
    .repeat(lines)
}

/// Noise next to a failure may be shown with it, and pushes an echoed command out of sight.
fn without_excerpt(findings: Findings) -> Findings {
    Findings {
        excerpt: String::new(),
        steps: Vec::new(),
        ..findings
    }
}

/// Whether a server could well have written between these two lines: while tests run, or before a
/// report or a summary.
fn is_between_sections(before: &str, after: &str) -> bool {
    let progress = regex!(
        r"✓|✔|\bPASS|\.\.\. ok|^ok |RUN |(?i:running)[ :]|Starting \d|collected \d|%\]| OK \]| Passed "
    );
    let report = regex!(concat!(
        r"Test Suites: |Test Files |Failed (?:Tests|Suites)|\d+ passing|= (?:FAILURES|ERRORS|short test)|test result: ",
        r"|Summary \[|\(Run Finished\)|^[Ff]ailures:|^Finished in |^Ran \d|^Time: |(?i:tests run): |^Tests: |\d runs, ",
    ));
    progress.is_match(before) || report.is_match(after)
}

/// A fixture, cut wherever a little noise changes nothing.
struct Sections {
    name: String,
    texts: Vec<String>,
    findings: Findings,
}

impl Sections {
    fn of_every_fixture() -> impl Iterator<Item = Self> {
        let texts = fixture_logs()
            .into_iter()
            .filter_map(|path| Some((std::fs::read_to_string(&path).ok()?, path)));
        texts.filter_map(|(log, path)| Self::of(path.display().to_string(), &log))
    }

    fn of(name: String, log: &str) -> Option<Self> {
        let (little, findings) = (noise("INFO", NOISE_LINES, 1), without_excerpt(scan(log)));
        let is_harmless = |texts: &[String], rest: &str| {
            without_excerpt(scan(&format!("{}{little}{rest}", texts.join(&little)))) == findings
        };
        let mut texts = vec![String::new()];
        if !is_harmless(&texts, log) {
            return None;
        }
        let (mut start, mut end, mut before) = (0, 0, "");
        for line in log.split_inclusive('\n') {
            if end > 0 && is_between_sections(before, line) {
                texts.push(log[start..end].to_owned());
                if is_harmless(&texts, &log[end..]) {
                    start = end;
                } else {
                    texts.pop();
                }
            }
            (end, before) = (end + line.len(), line);
        }
        texts.push(log[start..].to_owned());
        Some(Self {
            name,
            texts,
            findings,
        })
    }

    fn difference(&self, findings: Findings) -> Option<String> {
        let outline = |findings: &Findings| {
            let tests = findings.tests.iter().chain(&findings.retried);
            let tests: Vec<_> = tests
                .map(|test| (&test.scope, &test.file, &test.name, &test.error))
                .collect();
            format!(
                "{tests:?} {:?} {:?} {:?}",
                findings.problems, findings.unaccounted, findings.tests_run
            )
        };
        let findings = without_excerpt(findings);
        (findings != self.findings).then(|| {
            format!(
                "{}:\n{}\n{}",
                self.name,
                outline(&self.findings),
                outline(&findings)
            )
        })
    }
}

#[test]
fn quiet_noise_between_sections_changes_nothing() {
    let quiet = noise("INFO", NOISE_LINES, LONG_LINE_BYTES);
    let differences = Sections::of_every_fixture().filter_map(|sections| {
        sections.difference(scan(
            &(quiet.repeat(PIECES_BEFORE_THE_RUN) + &sections.texts.join(&quiet)),
        ))
    });
    let differences: Vec<_> = differences.collect();
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}

#[test]
fn a_step_longer_than_a_stretch_has_each_failure_once_and_stays_complete() {
    // The sieve keeps these lines, and every piece of noise holds the end of a stretch.
    let loud = noise("no-errors", STRETCH_BYTES / 50, 30);
    let with_tests =
        Sections::of_every_fixture().filter(|sections| !sections.findings.tests.is_empty());
    let differences = with_tests.filter_map(|sections| {
        let mut scanner = Scanner::with_limits(STRETCH_BYTES, 2 * STRETCH_BYTES);
        scanner.feed(sections.texts.join(&loud).as_bytes());
        sections.difference(scanner.finish())
    });
    let differences: Vec<_> = differences.collect();
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}

/// Reads `parts` with the end of a stretch between them, and no room to carry anything over.
fn scan_apart(parts: [&str; 2]) -> Findings {
    let mut scanner = Scanner::with_limits(STRETCH_BYTES, 0);
    scanner.feed(
        parts
            .join(&noise("no-errors", NOISE_LINES, LONG_LINE_BYTES))
            .as_bytes(),
    );
    scanner.finish()
}

const JEST_FAILURE: &str = "FAIL a.test.js\n  ● adds\n\n    boom\n\n";
const JEST_TOTALS: &str = "Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 total\n";

#[test]
fn a_summary_accounts_for_failures_that_could_not_be_carried_over() {
    let findings = scan_apart([JEST_FAILURE, JEST_TOTALS]);
    assert_eq!(
        (
            findings.tests.len(),
            findings.unaccounted,
            findings.tests_run
        ),
        (1, None, None)
    );
}

#[test]
fn a_failure_of_an_earlier_run_does_not_account_for_one_of_a_later_run() {
    assert!(
        scan_apart([&format!("{JEST_FAILURE}{JEST_TOTALS}"), JEST_TOTALS])
            .unaccounted
            .is_some()
    );
}

#[test]
fn a_later_run_that_passed_does_not_finish_one_that_died() {
    assert!(
        scan_apart([JEST_FAILURE, &JEST_TOTALS.replace("failed", "passed")])
            .unaccounted
            .is_some()
    );
}

#[test]
fn a_test_that_two_stretches_name_is_one_failure_with_its_error() {
    let report = "failures:\n---- adds stdout ----\nError: no price\nfailures:\n    adds\n\
                  test result: FAILED. 0 passed; 1 failed\n";
    let findings = scan_apart([
        "Doc-tests shop\nrunning 1 test\ntest adds ... FAILED\n",
        report,
    ]);
    let tests: Vec<_> = findings
        .tests
        .iter()
        .map(|test| (test.name.as_str(), test.error.as_str()))
        .collect();
    assert_eq!(
        (tests, findings.unaccounted),
        (vec![("adds", "Error: no price")], None)
    );
}

#[test]
fn a_test_that_fails_another_way_in_a_later_stretch_loses_its_excuses() {
    let run = format!("{JEST_FAILURE}{JEST_TOTALS}");
    let tests = scan_apart([&run.replace("boom", "read ECONNRESET"), &run]).tests;
    assert_eq!((tests.len(), tests[0].error.as_str()), (1, "boom"));
    assert_eq!((&tests[0].symptom, &tests[0].fingerprint), (&None, &None));
    let repeated = scan_apart([&run, &run]);
    assert_eq!((repeated.tests.len(), repeated.unaccounted), (1, None));
    assert!(repeated.tests[0].fingerprint.is_some());
}
