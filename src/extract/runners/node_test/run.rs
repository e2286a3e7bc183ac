//! The results of one run. Both reporters print a suite's result after those of its tests.

use std::ops::Range;

use crate::extract::frames::{Frame, repository_path};
use crate::extract::runners::javascript::{self, PrintedError};
use crate::extract::runners::{RawFailure, RunnerOutput};
use crate::text::regex;

const MAX_SUITES: usize = 30;
const MAX_CRASH_LINES: usize = 200;
const CANCELLED: &str = "test did not finish before its parent and was cancelled";
/// All that is said of a file whose process exits with an error.
const PROCESS_FAILED: &str = "test failed";

#[derive(Default)]
pub(super) struct TestResult {
    pub name: String,
    pub depth: usize,
    /// `None` unless it failed by an error of its own.
    pub error: Option<PrintedError>,
    /// `path:line:column`
    pub location: Option<String>,
    /// Suites are not in the totals. Only TAP tells them from tests with subtests.
    pub is_suite: bool,
    /// The uncaught error printed just before it.
    pub crash: Option<(PrintedError, usize)>,
    pub span: Range<usize>,
    pub parent: Option<usize>,
}

#[derive(Default)]
pub(super) struct Run {
    pub results: Vec<TestResult>,
    /// The results whose suite has not ended yet.
    orphans: Vec<usize>,
    passed: usize,
    failed: usize,
    pub has_totals: bool,
}

impl Run {
    pub fn add(&mut self, result: TestResult) {
        let position = self.results.len();
        while let Some(child) = self
            .orphans
            .pop_if(|child| self.results[*child].depth > result.depth)
        {
            self.results[child].parent = Some(position);
        }
        self.orphans.push(position);
        self.results.push(result);
    }

    pub fn has_results_below(&self, depth: usize) -> bool {
        self.orphans
            .last()
            .is_some_and(|last| self.results[*last].depth > depth)
    }

    pub fn has_passed(&self) -> bool {
        self.has_totals && self.failed == 0
    }

    /// Reads a line such as `fail 2`.
    pub fn read_total(&mut self, text: &str) {
        match text
            .split_once(' ')
            .map(|(kind, count)| (kind, count.parse::<usize>()))
        {
            Some(("tests", Ok(_))) => (self.passed, self.failed) = (0, 0),
            Some(("pass", Ok(count))) => self.passed = count,
            Some(("fail" | "cancelled", Ok(count))) => {
                self.failed = self.failed.saturating_add(count)
            }
            Some(("duration_ms", _)) => self.has_totals = true,
            _ => {}
        }
    }

    fn ancestors(&self, result: &TestResult) -> impl Iterator<Item = usize> {
        std::iter::successors(result.parent, |parent| self.results[*parent].parent).take(MAX_SUITES)
    }

    /// A failed hook cancels its suite's tests, and is the reason why they failed.
    fn cancelled_by(&self, result: &TestResult) -> Option<usize> {
        if !was_cancelled(result) {
            return None;
        }
        self.ancestors(result).find(|at| {
            let suite = &self.results[*at];
            suite.error.is_some() && !was_cancelled(suite)
        })
    }

    pub fn finish(self) -> RunnerOutput {
        let mut holds_failure = vec![false; self.results.len()];
        let mut is_told_by_child = holds_failure.clone();
        let mut failed = Vec::new();
        let mut unlisted_parents = 0;
        for (position, result) in self.results.iter().enumerate() {
            let is_cancelled = was_cancelled(result);
            let is_listed =
                !(is_told_by_child[position] || (is_cancelled && holds_failure[position]));
            let own = match &result.error {
                Some(own) if is_listed => own,
                _ => {
                    unlisted_parents += usize::from(holds_failure[position] && !result.is_suite);
                    continue;
                }
            };
            self.ancestors(result)
                .for_each(|ancestor| holds_failure[ancestor] = true);
            let cause = self.cancelled_by(result);
            let mut failure = self.failure(
                result,
                cause
                    .and_then(|at| self.results[at].error.as_ref())
                    .unwrap_or(own),
            );
            if let Some(cause) = cause {
                is_told_by_child[cause] = true;
                failure.span = self.results[cause].span.clone();
            }
            failure.enclosing_test = self.enclosing_test(result, &failure.name);
            failed.push(failure);
        }
        // The totals count a parent that is a test. Where they count none, all are suites.
        if self.has_totals && self.failed <= failed.len() {
            failed.iter_mut().for_each(|its| its.enclosing_test = None);
        }
        RunnerOutput {
            counted: if self.has_totals {
                self.failed.saturating_sub(unlisted_parents)
            } else {
                0
            },
            ran: self
                .has_totals
                .then(|| self.passed.saturating_add(self.failed)),
            unfinished: !self.has_totals && !failed.is_empty(),
            failed,
            retried: Vec::new(),
        }
    }

    /// The start of `name`, up to the outermost parent that may be a test. Only that test's code
    /// declares its subtests, so a filter has to let it run.
    fn enclosing_test(&self, result: &TestResult, name: &str) -> Option<String> {
        let mut inner = result;
        let mut rest = name;
        let mut outermost = None;
        for parent in self.ancestors(result).map(|at| &self.results[at]) {
            let Some(start) = rest.strip_suffix(&format!(" > {}", inner.name)) else {
                break;
            };
            if !parent.is_suite {
                outermost = Some(start);
            }
            (inner, rest) = (parent, start);
        }
        outermost.map(str::to_owned)
    }

    fn failure(&self, result: &TestResult, error: &PrintedError) -> RawFailure {
        let mut names: Vec<&str> = self
            .ancestors(result)
            .map(|at| self.results[at].name.as_str())
            .collect();
        // Early versions make each file a suite.
        names.pop_if(|name| is_file(name) && (name.starts_with('/') || name.contains(":\\")));
        names.reverse();
        names.push(&result.name);
        let mut failure = RawFailure {
            name: names.join(" > "),
            span: result.span.clone(),
            ..RawFailure::default()
        };
        let declared = result
            .location
            .as_deref()
            .and_then(|place| javascript::frame(&format!("at {place}")));
        // A library that wraps `test` is where Node takes the test to be declared.
        let mut place = declared
            .filter(Frame::is_in_project)
            .or_else(|| error.frames.last().cloned());
        let mut error = error.clone();
        if error.message == PROCESS_FAILED && is_file(&result.name) {
            // Those words are the same for any crash, so they must not make a fingerprint.
            (error, failure.span.start) = result
                .crash
                .clone()
                .unwrap_or((PrintedError::default(), result.span.start));
            place = place.or_else(|| {
                Some(Frame {
                    file: result.name.clone(),
                    ..Frame::default()
                })
            });
            failure.name = repository_path(&result.name);
            failure.failed_to_load = true;
        }
        let line = place
            .as_ref()
            .and_then(|place| error.line_in(&place.file).or(place.line));
        RawFailure {
            file: place.map(|place| place.file),
            line,
            message: error.message,
            frames: error.frames,
            ..failure
        }
    }
}

fn was_cancelled(result: &TestResult) -> bool {
    result
        .error
        .as_ref()
        .is_some_and(|error| error.message == CANCELLED)
}

fn is_file(name: &str) -> bool {
    javascript::is_script(name) && (!name.contains(' ') || name.contains(['/', '\\']))
}

/// An error as `util.inspect` prints it, less what TAP leaves out: its code and its other
/// properties.
pub(super) fn inspected_error(lines: &[&str]) -> PrintedError {
    let mut in_properties = false;
    let kept = lines.iter().map(|line| line.trim()).filter(|line| {
        let is_frame = line.starts_with("at ")
            && (line.ends_with([')', '{']) || javascript::frame(line).is_some());
        in_properties = is_frame || (in_properties && !line.starts_with("[cause]: "));
        !in_properties || javascript::frame(line).is_some()
    });
    let mut error = PrintedError::read(kept, javascript::frame);
    let code = regex!(r"^(\w+) \[\w+\]:");
    error.message = error
        .message
        .reworded(|text| code.replace(text, "$1:").into_owned());
    error
}

/// The error that ended the process of the file `name`, and where it starts, among the `printed`
/// lines before its result.
pub(super) fn crash(
    name: &str,
    lines: &[&str],
    printed: Range<usize>,
) -> Option<(PrintedError, usize)> {
    if !is_file(name) {
        return None;
    }
    let start = printed
        .start
        .max(printed.end.saturating_sub(MAX_CRASH_LINES));
    let printed = lines.get(start..printed.end)?;
    let texts: Vec<&str> = printed
        .iter()
        .map(|line| line.strip_prefix("# ").unwrap_or(line))
        .collect();
    let end = texts
        .iter()
        .rposition(|text| text.starts_with("Node.js v"))?;
    let first = texts[..end]
        .iter()
        .rposition(|text| regex!(r"^\[?\w*(?:Error|Exception)\b").is_match(text))?;
    Some((inspected_error(&texts[first..end]), start + first))
}
