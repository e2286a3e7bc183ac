//! Whether a command's failures are muted.

use super::described;
use super::list::List;
use super::process::Exit;
use super::relay::Output;
use super::reports::Reports;
use crate::extract::{FailedCommand, Findings, TestFailure};
use crate::text::first_line;
use crate::verdict::WholeJob;

/// `timeout` and shells keep the codes from here on for a time limit, a missing program or a signal.
const FIRST_RESERVED_CODE: u8 = 124;

/// The muted tests, or else a clause that says why there are none.
pub(super) fn decide(
    exit: Exit,
    output: Output,
    list: Result<List, String>,
    reports: &Reports,
) -> Result<Vec<TestFailure>, String> {
    let Exit::Code(code) = exit else {
        return Err("a signal stopped the command".to_owned());
    };
    let list = list?;
    if output.was_cut_off {
        return Err("the command's output could not all be passed on".to_owned());
    }
    let FailedCommand {
        mut findings,
        runners_without_a_total,
    } = output.scanner.finish(code);
    findings.add_test_reports(reports.written_by_the_run()?);

    check_that_only_tests_failed(&findings, code)?;
    output.wider_failures.check(&findings)?;
    let lines = list.lines_of(&findings.tests)?;
    output.stops.check(&findings, &runners_without_a_total)?;
    let listed: Vec<_> = findings.tests.iter().zip(lines).collect();
    output.passes.check(&listed, &list)?;
    Ok(findings.tests)
}

fn check_that_only_tests_failed(findings: &Findings, code: u8) -> Result<(), String> {
    WholeJob::of_findings(findings).map_err(|why| format!("the run is not whole: {why}"))?;
    if findings.tests.is_empty() {
        return Err(
            "no failing test could be read. For a runner that `inspect` does not know, \
                    name its report with --junit"
                .to_owned(),
        );
    }
    if let Some(problem) = findings.problems.first() {
        let error = first_line(&problem.error);
        return Err(format!("something failed that is no test: {error}"));
    }
    let mut tests = findings.tests.iter();
    if let Some(file) = tests.find(|test| test.does_not_build || test.stands_for_a_file()) {
        return Err(format!("{} did not load", described(file)));
    }
    let mut tests = findings.tests.iter();
    if !tests.any(|test| means_failed_tests(code, &test.runner, findings.tests.len())) {
        return Err(format!("exit code {code} is not that of failed tests"));
    }
    Ok(())
}

/// Whether `runner`, or a wrapper of it, exits with `code` when tests fail and nothing else does.
fn means_failed_tests(code: u8, runner: &str, failures: usize) -> bool {
    match runner {
        _ if code == 1 => true,
        "pytest" | "unittest" | "jest" | "vitest" | "playwright" | "go-test" | "gotestsum" => false,
        "cargo test" => code == 101,
        "nextest" => code == 100,
        "mocha" => usize::from(code) == failures,
        _ => code < FIRST_RESERVED_CODE,
    }
}
