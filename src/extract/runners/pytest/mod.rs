//! pytest. Its short summary and `-v` lines name the failures, and the reports under `FAILURES` and
//! `ERRORS` explain them. Flags can switch off any of the three, so each stands in for the others.
//!
//! `session` cuts the output into those parts, `outcome` reads a line that names a test, and
//! `traceback` reads a report. `death` names the test in which the process ended. This file pairs
//! the outcomes with the reports.

mod death;
mod outcome;
mod session;
pub(in crate::extract) mod traceback;

use std::collections::{HashMap, HashSet, VecDeque};

use self::outcome::{Outcome, Status};
use self::session::{Report, Session};
use super::toolkit::{CheckedTest, Scripts, command, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput};
use crate::extract::frames::Frame;
use crate::text::{first_line, regex};

pub(in crate::extract) const RUNNER: Runner = Runner {
    name: "pytest",
    markers: &[
        "= test session starts =",
        "= short test summary info =",
        "= FAILURES =",
        "= ERRORS =",
        ".py::",
        "[100%]",
        " in pytest_runtest_",
    ],
    wraps: &[],
    parse,
    reproduce,
};

/// Enough to show the statement that failed.
pub(in crate::extract) const LINES_BEFORE_THE_ERROR: usize = 6;
pub(in crate::extract) const WORKER_CRASHED: &str = "the worker crashed while running this test";

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    // The address in an object's `<repr>` differs from run to run.
    let name = if regex!(r"<.*(?:0x[0-9a-fA-F]|\d{6})").is_match(test.name()) {
        test.name_without_case()
    } else {
        test.name()
    };
    Some(command(&["pytest", &format!("{}::{name}", test.file()?)]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let scripts = Scripts::running("pytest", session::is_totals, lines);
    sum_of_runs(session::sessions(lines).iter().map(|session| {
        let mut run = read_session(session, lines);
        for test in run.failed.iter_mut().chain(&mut run.retried) {
            // pytest gives paths from where it was started, which is usually its `rootdir`.
            let folder = scripts.folder_at(test.span.start).or(session.rootdir);
            test.folder = folder.map(str::to_owned);
        }
        run
    }))
}

fn read_session(session: &Session, lines: &[&str]) -> RunnerOutput {
    let mut all = failures(session, Status::Failed, lines);
    explain_from_single_lines(&mut all, session, lines);
    all.extend(failures(session, Status::Error, lines));
    let unnamed = session.total.unwrap_or(0).saturating_sub(all.len());
    let mut failed = leaves(all);
    let unfinished = session.was_interrupted
        || !session.reached_its_end()
        || death::has_died(session, &failed, lines);
    if unfinished {
        failed.extend(death::killer(session, &failed, lines));
    }
    let retried = retried(session, &failed, !unfinished && unnamed == 0);
    let ran = if session.has_stopped_early {
        None
    } else {
        session.ran
    };
    RunnerOutput {
        counted: failed.len().saturating_add(unnamed),
        failed,
        retried,
        ran,
        unfinished,
    }
}

/// Every failure, or every error, with its report where it has one.
fn failures(session: &Session, status: Status, lines: &[&str]) -> Vec<RawFailure> {
    let listed = |outcomes| with_status(outcomes, status);
    let outcomes = Some(listed(&session.summary))
        .filter(|it| !it.is_empty())
        .unwrap_or_else(|| listed(&session.progress));
    let mut reports = Reports::new(session, status, lines);
    let mut paired: Vec<_> = outcomes
        .iter()
        .map(|outcome| reports.pair(outcome))
        .collect();
    let spare = reports.spare();
    // A plugin's tests choose their own headings, but are reported in the order of the summary.
    if paired.iter().filter(|(_, report)| report.is_none()).count() == spare.len() {
        let unpaired = paired.iter_mut().filter(|(_, report)| report.is_none());
        unpaired
            .zip(&spare)
            .for_each(|((_, report), spare)| *report = Some(spare));
    } else if outcomes.is_empty() || session.summary.is_empty() {
        let room = session
            .total
            .filter(|total| *total > 0)
            .map_or(usize::MAX, |it| it.saturating_sub(paired.len()));
        paired.extend(
            spare
                .iter()
                .take(room)
                .map(|report| (named_by_heading(report, lines), Some(*report))),
        );
    }
    paired
        .into_iter()
        .map(|(failure, report)| explained(failure, report, lines))
        .collect()
}

fn with_status<'a>(outcomes: &[Outcome<'a>], status: Status) -> Vec<Outcome<'a>> {
    outcomes
        .iter()
        .filter(|outcome| outcome.status == status)
        .copied()
        .collect()
}

/// The reports that no outcome has claimed yet, by title. Equal titles are in the order of their
/// outcomes.
struct Reports<'a>(HashMap<String, VecDeque<&'a Report<'a>>>);

impl<'a> Reports<'a> {
    fn new(session: &'a Session, status: Status, lines: &[&str]) -> Self {
        let mut by_title: HashMap<_, VecDeque<_>> = HashMap::new();
        for report in session
            .reports
            .iter()
            .filter(|it| it.heading.starts_with("ERROR ") == (status == Status::Error))
        {
            by_title
                .entry(title(&named_by_heading(report, lines).name))
                .or_default()
                .push_back(report);
        }
        Self(by_title)
    }

    fn pair(&mut self, outcome: &Outcome) -> (RawFailure, Option<&'a Report<'a>>) {
        let mut likeliest = None;
        for (id, error) in outcome.readings() {
            let mut failure = named_by_id(id, outcome.index);
            failure.failed_to_load &= outcome.status == Status::Error;
            if !outcome.subtest.is_empty() {
                failure.name = format!("{} {}", failure.name, outcome.subtest);
            }
            // What is left of an error that was cut to fit the terminal may be common to different
            // failures.
            if !error.ends_with("...") {
                failure.message = traceback::with_type(error.into());
            }
            if let Some(report) = self
                .0
                .get_mut(&title(&failure.name))
                .and_then(VecDeque::pop_front)
            {
                return (failure, Some(report));
            }
            likeliest.get_or_insert(failure);
        }
        (likeliest.unwrap_or_default(), None)
    }

    fn spare(self) -> Vec<&'a Report<'a>> {
        let mut spare: Vec<_> = self
            .0
            .into_values()
            .flatten()
            .filter(|report| report.is_certain)
            .collect();
        spare.sort_by_key(|report| report.lines.start);
        spare
    }
}

/// A name as both its node id and its heading give it.
fn title(name: &str) -> String {
    name.replace("::", ".").replace('\\', "/")
}

fn named_by_id(id: &str, index: usize) -> RawFailure {
    let (file, name) = id.split_once("::").unwrap_or((id, id));
    RawFailure {
        // Before pytest 4, an id had a part for the instance of its class.
        name: name.replace("::()::", "::"),
        file: Some(file.to_owned()),
        span: index..index + 1,
        failed_to_load: !id.contains("::"),
        ..RawFailure::default()
    }
}

fn named_by_heading(report: &Report, lines: &[&str]) -> RawFailure {
    let crashed = lines[report.lines.clone()].iter().take(4).find_map(|line| {
        let (_, id) = line
            .strip_prefix("worker '")?
            .split_once("' crashed while running ")?;
        Some(id.trim_matches(['\'', '"']))
    });
    if let Some(id) = crashed.or(report.heading.strip_prefix("ERROR collecting ")) {
        return named_by_id(id, report.lines.start);
    }
    let heading = report.heading;
    let test = heading
        .strip_prefix("ERROR at ")
        .and_then(|it| it.split_once(" of "))
        .map_or(heading, |(_, test)| test);
    let name = test
        .strip_prefix("[doctest] ")
        .map(str::to_owned)
        .unwrap_or_else(|| {
            let (path, parameters) = test.split_at(test.find(['[', ' ']).unwrap_or(test.len()));
            path.replace('.', "::") + parameters
        });
    RawFailure {
        name,
        ..RawFailure::default()
    }
}

fn explained(mut failure: RawFailure, report: Option<&Report>, lines: &[&str]) -> RawFailure {
    let Some(report) = report else { return failure };
    let body = report.lines.start + 1..report.lines.end;
    let chain = traceback::read(&lines[body.clone()]);
    let message = traceback::with_type(chain.message());
    if message.starts_with("worker '") {
        // Which worker ran the test is chance.
        failure.message = WORKER_CRASHED.into();
    } else if !message.is_empty() {
        failure.message = message;
    }
    failure.frames = chain.frames();
    failure.span = (body.start + chain.offset())
        .saturating_sub(LINES_BEFORE_THE_ERROR)
        .max(report.lines.start)..body.end;
    locate(&mut failure);
    failure
}

/// Finds the failing line in the test's own file, and that file too if no node id gave it.
pub(in crate::extract) fn locate(failure: &mut RawFailure) {
    let function = failure
        .name
        .split(['[', ' '])
        .next()
        .and_then(|path| path.rsplit("::").next());
    let is_the_test = |frame: &&Frame| frame.function.as_deref() == function;
    let Some(file) = &failure.file else {
        let own = failure.frames.iter().find(is_the_test);
        (failure.file, failure.line) = (
            own.map(|frame| frame.file.clone()),
            own.and_then(|frame| frame.line),
        );
        return;
    };
    let file = file.replace('\\', "/");
    let suffix = format!("/{}", file.trim_start_matches("../"));
    let mut own = failure
        .frames
        .iter()
        .filter(|frame| format!("/{}", frame.file.replace('\\', "/")).ends_with(&suffix));
    failure.line = own
        .clone()
        .find(is_the_test)
        .or_else(|| own.next())
        .and_then(|frame| frame.line);
}

/// `--tb=line` prints a line for each failure, in order and without its name.
fn explain_from_single_lines(failures: &mut [RawFailure], session: &Session, lines: &[&str]) {
    let errors: Vec<_> = session
        .unheaded
        .clone()
        .filter_map(|at| Some((at, traceback::one_line(lines[at])?)))
        .collect();
    if errors.len() != failures.len() {
        return;
    }
    for (failure, (index, (frame, error))) in failures.iter_mut().zip(errors) {
        failure.message = traceback::with_type(error.into());
        (failure.frames, failure.span) = (vec![frame], index..index + 1);
        locate(failure);
    }
}

/// Each test once, without the parents of subtests. An error in the teardown of a test that has
/// failed counts, but is not shown: it is usually a consequence, and a symptom in it must not
/// excuse the failure.
fn leaves(all: Vec<RawFailure>) -> Vec<RawFailure> {
    let has_subtests = all.iter().any(|failure| failure.name.contains(' '));
    let mut leaves: Vec<RawFailure> = Vec::new();
    let mut places = HashMap::new();
    for failure in all {
        if has_subtests && regex!(r"^contains \d+ failed subtests?$").is_match(&failure.message) {
            continue;
        }
        let place = *places
            .entry((failure.file.clone(), failure.name.clone()))
            .or_insert(leaves.len());
        // Without a file, nothing shows that two equal names are one test.
        match leaves.get_mut(place) {
            Some(first) if failure.file.is_some() => {
                if !is_left_over(&first.message, &failure.message) {
                    first.message.include_error(&failure.message);
                }
                first.frames.extend(failure.frames);
            }
            _ => leaves.push(failure),
        }
    }
    leaves
}

/// A test that a timeout interrupts leaves objects open. Whether the garbage collector warns of
/// them during its teardown, later or never is chance.
fn is_left_over(error: &str, in_teardown: &str) -> bool {
    let warning = first_line(in_teardown);
    error.starts_with("Failed: Timeout")
        && (warning.contains("PytestUnraisableExceptionWarning")
            || warning.contains("multiple unraisable exception warnings"))
}

fn retried(
    session: &Session,
    failed: &[RawFailure],
    all_failures_are_named: bool,
) -> Vec<RawFailure> {
    let failed: HashSet<_> = failed.iter().map(|failure| failure.name.as_str()).collect();
    let outcomes = || session.progress.iter().chain(&session.summary);
    let passed: HashSet<_> = outcomes()
        .filter(|it| it.status == Status::NotFailed)
        .map(|it| it.text)
        .collect();
    outcomes()
        .filter(|it| {
            it.status == Status::Rerun && (all_failures_are_named || passed.contains(it.text))
        })
        .filter_map(|outcome| Some(named_by_id(outcome.readings().next()?.0, outcome.index)))
        .filter(|test| !failed.contains(test.name.as_str()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::{RunnerOutput, parse};

    fn read(log: &str) -> RunnerOutput {
        parse(&log.lines().map(str::trim_end).collect::<Vec<_>>())
    }

    fn names(output: &RunnerOutput) -> Vec<&str> {
        output
            .failed
            .iter()
            .map(|test| test.name.as_str())
            .collect()
    }

    #[test]
    fn the_traceback_style_changes_neither_name_nor_error() {
        let describe = |log| {
            let tests = read(log).failed.into_iter();
            tests
                .map(|test| (test.name, test.line, test.message.to_string()))
                .collect::<Vec<_>>()
        };
        let long = describe(include_str!("../../../../fixtures/logs/pytest/long.log"));
        assert_eq!(long.len(), 6);
        assert_eq!(
            describe(include_str!(
                "../../../../fixtures/logs/pytest/short-verbose-no-summary.log"
            )),
            long
        );
    }

    #[test]
    fn a_native_traceback_gives_its_error_and_line() {
        let output = read(
            "== FAILURES ==\n__ TestCart.test_total __\nTraceback (most recent call last):\n  \
         File \"/shop/test_cart.py\", line 4, in test_total\n    assert 1 == 2\nAssertionError: assert 1 == 2\n\
         1 failed in 0.01s",
        );
        assert_eq!(names(&output), ["TestCart::test_total"]);
        assert_eq!(
            (output.failed[0].line, output.failed[0].message.as_str()),
            (Some(4), "AssertionError: assert 1 == 2")
        );
    }

    #[test]
    fn an_error_cut_to_fit_the_terminal_is_not_used_to_recognise_a_failure() {
        let summary = "== short test summary info ==\nFAILED a.py::test_a[x - y] - ValueError: no...\n1 failed in 0.1s";
        let output = read(summary);
        assert_eq!(
            (names(&output), output.failed[0].message.as_str()),
            (vec!["test_a[x - y]"], "")
        );
        let with_line_style = read(&format!(
            "== FAILURES ==\n/shop/a.py:5: ValueError: no price\n{summary}"
        ));
        assert_eq!(with_line_style.failed[0].message, "ValueError: no price");
    }

    #[test]
    fn failures_that_are_only_counted_stay_counted() {
        let output =
            read("== test session starts ==\na.py FE\n== 1 failed, 1 error in 0.12 seconds ==");
        assert_eq!((output.failed.len(), output.counted), (0, 2));
    }

    #[test]
    fn an_internal_error_leaves_the_run_unfinished_despite_its_totals() {
        let output = read(
            "== test session starts ==\na.py::test_a FAILED [ 50%]\nINTERNALERROR> KeyError: 'x'\n== 1 failed in 0.07s ==",
        );
        assert_eq!((names(&output), output.unfinished), (vec!["test_a"], true));
    }

    #[test]
    fn a_timeout_that_ends_the_process_names_the_running_test() {
        let output = read("== test session starts ==\na.py::test_slow[a b] +++++ Timeout +++++");
        assert_eq!(
            (names(&output), output.unfinished),
            (vec!["test_slow[a b]"], true)
        );
    }

    const DUMP: &str = "Fatal Python error: Aborted\n\nCurrent thread 0x01 (most recent call first):\n  \
        File \"/shop/test_a.py\", line 4 in test_pays\n  File \"/lib/python3/_pytest/runner.py\", line 9 in pytest_runtest_call\n";

    #[test]
    fn the_test_in_which_the_interpreter_died_is_named_however_much_pytest_printed() {
        for (log, name) in [
            (format!("..{DUMP}"), "test_pays"),
            (
                format!("== test session starts ==\n{DUMP}test_a.py::TestCart::test_pays[2]"),
                "TestCart::test_pays[2]",
            ),
        ] {
            let output = read(&log);
            assert_eq!((names(&output), output.unfinished), (vec![name], true));
            assert_eq!(output.failed[0].line, Some(4));
        }
    }

    #[test]
    fn a_worker_that_died_is_named_once_and_leaves_the_run_unfinished() {
        let output = read(&format!(
            "== test session starts ==\n.{DUMP}== FAILURES ==\n__ test_a.py __\n\
             worker 'gw0' crashed while running 'test_a.py::test_pays'\n== 1 failed, 2 passed in 1s =="
        ));
        assert_eq!(
            (names(&output), output.unfinished),
            (vec!["test_pays"], true)
        );
    }

    #[test]
    fn the_death_of_a_process_that_a_passing_test_started_is_no_failure() {
        let log = format!("== test session starts ==\n{DUMP}== 1 passed in 1s ==");
        assert!(read(&log).is_empty());
    }

    #[test]
    fn a_session_after_one_that_died_is_read() {
        let output = read(
            "== test session starts ==\na.py ..Killed\n== test session starts ==\nb.py::test_b FAILED\n== 1 failed in 1s ==",
        );
        assert_eq!((names(&output), output.unfinished), (vec!["test_b"], true));
    }

    #[test]
    fn a_quiet_session_in_captured_output_is_not_read() {
        let output = read(
            "== FAILURES ==\n__ test_outer __\nE   assert 1 == 0\n-- Captured stdout call --\n2 passed in 0.1s\n\
         == FAILURES ==\n__ test_inner __\nE   assert 0\n1 failed in 0.1s\n__ test_next __\nE   assert 0\n2 failed in 1s",
        );
        assert_eq!(
            (names(&output), output.counted),
            (vec!["test_outer", "test_next"], 2)
        );
    }

    #[test]
    fn a_test_that_fails_in_two_sessions_is_two_failures_only_if_its_error_differs() {
        let session = |error| {
            format!(
                "== short test summary info ==\nFAILED a.py::test_a - {error}\n1 failed in 1s\n"
            )
        };
        assert_eq!(
            read(&(session("KeyError") + &session("KeyError"))).counted,
            1
        );
        assert_eq!(
            read(&(session("KeyError") + &session("OSError"))).counted,
            2
        );
    }

    #[test]
    fn a_passing_session_reports_nothing() {
        assert!(
            read(
                "== test session starts ==\na.py::test_a XFAIL\n== 1 xfailed, 1 passed in 0.1s =="
            )
            .is_empty()
        );
    }
}
