//! Python's `unittest`, and the runners that print its report: Django's, nose and xmlrunner.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::python::{self, Chain};
use super::toolkit::{CheckedTest, command, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput};
use crate::extract::frames::{Frame, repository_path};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "unittest",
    markers: &[THICK_RULE, "FAILED ("],
    wraps: &[],
    parse,
    reproduce,
};

const THICK_RULE: &str = "======================================================================";
const THIN_RULE: &str = "----------------------------------------------------------------------";
/// pynose draws a shorter rule above its totals.
const SHORTEST_RULE: usize = 40;
const UNEXPECTED_SUCCESS: &str = "UNEXPECTED SUCCESS: ";
/// Room under a heading for the test's docstring, and for other output that cuts in.
const MAX_DESCRIPTION_LINES: usize = 5;

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    Some(command(&[
        "python",
        "-m",
        "unittest",
        test.name_without_case(),
    ]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut runs = Vec::new();
    let mut run = Run::default();
    let mut in_pytest = false;
    for (index, line) in lines.iter().enumerate() {
        // What pytest's tests print is no report of the step's own.
        in_pytest = if in_pytest {
            !ends_pytest(line)
        } else {
            starts_pytest(line)
        };
        if in_pytest {
            continue;
        }
        if let Some(tests) = tests_run(line) {
            run.close_report(lines, index);
            run.tests = Some(tests);
        } else if let Some(totals) = run.tests.and_then(|_| Totals::on(line)) {
            runs.push(std::mem::take(&mut run).finish(Some(totals)));
        } else {
            run.read(lines, index);
        }
    }
    run.close_report(lines, lines.len());
    runs.push(run.finish(None));
    sum_of_runs(runs)
}

fn starts_pytest(line: &str) -> bool {
    line.starts_with(['=', '-'])
        && regex!(r"^(?:=+ test session starts =|-+ Captured \w+ \w+ -)").is_match(line)
}

fn ends_pytest(line: &str) -> bool {
    line.contains(" in ")
        && regex!(r"^(?:=+ )?(?:\d+ [a-z ]+(?:, )?|no tests ran)+ in [\d.]+ ?s").is_match(line)
}

fn tests_run(line: &str) -> Option<usize> {
    regex!(r"^(\d+) tests? in -?[\d.]+s$").captures(line.strip_prefix("Ran ")?)?[1]
        .parse()
        .ok()
}

#[derive(Default)]
struct Totals {
    failed: usize,
    skipped: usize,
}

impl Totals {
    /// `FAILED (failures=1, errors=2, skipped=3)` or `OK`
    fn on(line: &str) -> Option<Self> {
        let counts = line
            .strip_prefix("FAILED (")
            .or(line.strip_prefix("OK ("))
            .or((line == "OK").then_some(""))?;
        let mut totals = Self::default();
        for (kind, count) in counts
            .trim_end_matches(')')
            .split(", ")
            .filter_map(|count| count.split_once('='))
        {
            match (kind, count.parse().ok()?) {
                ("failures" | "errors" | "unexpected successes", count)
                    if line.starts_with("FAILED") =>
                {
                    totals.failed = totals.failed.saturating_add(count);
                }
                ("skipped" | "SKIP", count) => totals.skipped = count,
                _ => {}
            }
        }
        Some(totals)
    }
}

/// One failure's report, whose end is not known yet.
struct Report<'a> {
    title: &'a str,
    heading: usize,
    body: usize,
}

#[derive(Default)]
struct Run<'a> {
    open: Option<Report<'a>>,
    failed: Vec<RawFailure>,
    positions: HashMap<String, usize>,
    reports: usize,
    tests: Option<usize>,
}

impl<'a> Run<'a> {
    fn read(&mut self, lines: &[&'a str], index: usize) {
        let previous = index.checked_sub(1).map_or("", |previous| lines[previous]);
        if let Some(title) = lines[index].strip_prefix(UNEXPECTED_SUCCESS) {
            self.close_report(lines, index);
            // xmlrunner prints an object here, and the title below.
            let title = if title.starts_with('<') {
                lines.get(index + 1).unwrap_or(&title)
            } else {
                title
            };
            if let Some((name, _)) = test_name(title) {
                let message = "Unexpected success".into();
                self.add(RawFailure {
                    name,
                    message,
                    span: index..index + 1,
                    ..RawFailure::default()
                });
            }
        } else if previous.ends_with(THICK_RULE)
            && let Some(heading) = regex!(r"^(?:ERROR|FAIL)(?: \[[\d.]+s\])?: ").find(lines[index])
            && let Some(rule) = lines[index..]
                .iter()
                .take(MAX_DESCRIPTION_LINES)
                .position(|line| *line == THIN_RULE)
        {
            self.close_report(lines, index);
            self.open = Some(Report {
                title: &lines[index][heading.end()..],
                heading: index,
                body: index + rule + 1,
            });
        }
    }

    fn close_report(&mut self, lines: &[&str], end: usize) {
        if let Some(report) = self.open.take() {
            self.add(failure(
                &report,
                traceback(lines.get(report.body..end).unwrap_or_default()),
            ));
        }
    }

    /// A test whose body and `tearDown` both fail is reported, and counted, twice.
    fn add(&mut self, failure: RawFailure) {
        self.reports += 1;
        match self.positions.entry(failure.name.clone()) {
            Entry::Occupied(position) => {
                let first = &mut self.failed[*position.get()];
                if first.message.contains(failure.message.as_str()) {
                    first.message.include_error(&failure.message);
                } else {
                    first.message.append_error(&failure.message);
                }
            }
            Entry::Vacant(position) => {
                position.insert(self.failed.len());
                self.failed.push(failure);
            }
        }
    }

    fn finish(self, totals: Option<Totals>) -> RunnerOutput {
        let unfinished = totals.is_none() && self.reports > 0;
        let ran = self
            .tests
            .zip(totals.as_ref())
            .map(|(tests, totals)| tests.saturating_sub(totals.skipped));
        let unnamed = totals.map_or(0, |totals| totals.failed.saturating_sub(self.reports));
        let counted = unnamed.saturating_add(self.failed.len());
        RunnerOutput {
            failed: self.failed,
            retried: Vec::new(),
            counted,
            ran,
            unfinished,
        }
    }
}

/// A report's lines, less the captured output or SQL that follows its traceback.
fn traceback<'a, 'b>(body: &'b [&'a str]) -> &'b [&'a str] {
    let is_doctest = body
        .iter()
        .any(|line| line.starts_with("AssertionError: Failed doctest test for "));
    let is_end = |line: &&str| {
        matches!(*line, "Stdout:" | "Stderr:" | THICK_RULE)
            || line.contains(">> begin captured ")
            || (*line == THIN_RULE && !is_doctest)
    };
    body.split(is_end).next().unwrap_or_default()
}

fn failure(report: &Report, body: &[&str]) -> RawFailure {
    let is_rule = |line: &str| line.len() >= SHORTEST_RULE && THIN_RULE.starts_with(line);
    let is_framing = |line: &&str| {
        is_rule(line) || line.starts_with("ImportError: Failed to import test module")
    };
    let error: Vec<&str> = body
        .iter()
        .copied()
        .filter(|line| !is_framing(line))
        .collect();
    let chain = Chain::read(&error, python::exception);
    let frames = chain.frames();
    let unloaded = unloaded_module(report.title);
    let (name, owner) = test_name(report.title).unwrap_or((report.title.to_owned(), report.title));
    let own = own_frame(&frames, unloaded.unwrap_or(owner));
    let mut failure = RawFailure {
        name,
        file: own.map(|frame| frame.file.clone()),
        line: own.and_then(|frame| frame.line),
        message: chain.message(),
        span: report.heading..report.body + body.len(),
        failed_to_load: unloaded.is_some(),
        frames,
        ..RawFailure::default()
    };
    if let Some(module) = unloaded {
        failure.file = failure
            .file
            .or_else(|| (!module.is_empty()).then(|| format!("{}.py", module.replace('.', "/"))));
        failure.name = failure
            .file
            .as_deref()
            .map_or(failure.name, repository_path);
    }
    failure
}

/// The module that could not be imported. nose does not name it.
fn unloaded_module(title: &str) -> Option<&str> {
    title
        .split_once(" (unittest.loader.")
        .map(|(module, _)| module)
        .or(title.starts_with("Failure: ").then_some(""))
}

/// `module.Class.method`, with any subtest's parameters, and the dotted path of what holds the
/// test.
fn test_name(title: &str) -> Option<(String, &str)> {
    if let Some(suite) = regex!(r"^test suite for <(?:class|module) '([^']+)'").captures(title) {
        return Some((suite[1].to_owned(), suite.get(1)?.as_str()));
    }
    let (method, rest) = title.split_once(" (")?;
    let (path, subtest) = match rest.strip_suffix(')').filter(|path| !path.contains(") ")) {
        Some(path) => (path, String::new()),
        None => rest
            .split_once(") ")
            .map(|(path, subtest)| (path, format!(" {subtest}")))?,
    };
    // Since Python 3.11, the path ends with the method.
    let owner = path
        .strip_suffix(method)
        .and_then(|owner| owner.strip_suffix('.'))
        .unwrap_or(path);
    let is_path = owner.contains(['.', '_']) || !method.contains(' ');
    (is_path && !owner.contains(' ')).then(|| {
        (
            format!(
                "{}.{method}{subtest}",
                owner.trim_start_matches("__main__.")
            ),
            owner,
        )
    })
}

/// The innermost frame in the test's module. An inherited test has none, and takes the file in
/// which it starts.
fn own_frame<'a>(frames: &'a [Frame], owner: &str) -> Option<&'a Frame> {
    let module = owner
        .rsplit_once('.')
        .filter(|(_, last)| last.starts_with(char::is_uppercase));
    let path = format!(
        "/{}.py",
        module.map_or(owner, |(module, _)| module).replace('.', "/")
    );
    let mut own = frames.iter().filter(|frame| frame.is_in_project());
    let in_module = own
        .clone()
        .find(|frame| format!("/{}", frame.file.replace('\\', "/")).ends_with(&path));
    let file = &in_module.or(own.clone().next_back())?.file;
    own.find(|frame| frame.file == *file)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report<'a>(heading: &'a str, error: &'a str) -> Vec<&'a str> {
        vec![
            THICK_RULE,
            heading,
            THIN_RULE,
            "Traceback (most recent call last):",
            error,
            "",
        ]
    }

    fn summary(totals: &str) -> Vec<&str> {
        vec![THIN_RULE, "Ran 3 tests in 0.001s", "", totals]
    }

    #[test]
    fn a_name_is_the_same_in_each_layout() {
        for title in [
            "test_a (shop.Cart) [big] (n=f(1))",
            "test_a (shop.Cart.test_a) [big] (n=f(1))",
        ] {
            assert_eq!(
                test_name(title),
                Some(("shop.Cart.test_a [big] (n=f(1))".to_owned(), "shop.Cart"))
            );
        }
    }

    #[test]
    fn a_report_in_the_output_that_pytest_captured_is_no_failure() {
        let inner = [
            report("FAIL: test_a (shop.Cart)", "AssertionError"),
            summary("FAILED (failures=1)"),
        ]
        .concat();
        let captured = [
            &["---- Captured stderr call ----"],
            &inner[..],
            &["1 failed, 2 passed in 0.12s"],
        ]
        .concat();
        assert!(parse(&captured).is_empty());
        assert_eq!(parse(&[captured, inner].concat()).failed.len(), 1);
    }

    #[test]
    fn a_test_whose_tear_down_fails_too_is_one_failure_with_both_errors() {
        let lines = [
            report("ERROR: test_a (shop.Cart)", "OSError: busy"),
            report("FAIL: test_a (shop.Cart)", "AssertionError: 1 != 2"),
            summary("FAILED (failures=1, errors=1, skipped=1, expected failures=1)"),
        ];
        let output = parse(&lines.concat());
        assert_eq!((output.counted, output.ran), (1, Some(2)));
        assert_eq!(
            output.failed[0].message,
            "OSError: busy\nAssertionError: 1 != 2"
        );
    }

    #[test]
    fn a_report_without_a_summary_is_unfinished() {
        assert!(parse(&report("FAIL: test_a (shop.Cart)", "AssertionError")).unfinished);
    }
}
