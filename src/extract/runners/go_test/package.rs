//! The output of one test binary: which test printed each line, which tests failed, and how the
//! binary ended.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;

use super::output::TestError;
use super::{Line, trace};
use crate::extract::runners::RawFailure;
use crate::text::{indentation, regex};

const TIMED_OUT: &str = "panic: test timed out after ";
/// What a subtest says when its error was reported on its parent's `t`.
const BLAMES_PARENT: &str = "subtest may have called FailNow on a parent test";

/// What the `go` command said of the package.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Passed,
    Failed,
    /// Nothing: the binary was run directly, or the log stops short.
    Unknown,
}

#[derive(Default)]
pub(super) struct PackageResult {
    pub failed: Vec<RawFailure>,
    pub has_unlisted_failure: bool,
    pub died: bool,
    /// The tests and subtests that passed or failed. Only `-v` shows them all.
    pub ran: Option<usize>,
}

#[derive(Default)]
pub(super) struct Package<'a> {
    /// With `-v`, the tests that started and have no result yet, and what they printed.
    running: HashMap<&'a str, Vec<Line<'a>>>,
    current: Option<&'a str>,
    /// The results that a line with deeper indentation belongs to, outermost first.
    open: Vec<OpenResult<'a>>,
    failed: Vec<FailedTest<'a>>,
    /// How many of `failed` came before the binary's own closing `FAIL`.
    confirmed: usize,
    has_summary: bool,
    /// `TestMain` complained after that summary, as a leak check does.
    has_late_complaint: bool,
    results: usize,
    /// From a panic onwards. Emptied if the binary goes on, since a test then only printed it.
    crash: Vec<Line<'a>>,
    /// A race report, which comes before the result of the test that it fails.
    race: Vec<Line<'a>>,
}

struct OpenResult<'a> {
    name: &'a str,
    depth: usize,
    position_in_failed: Option<usize>,
}

struct FailedTest<'a> {
    name: &'a str,
    depth: usize,
    verdict: usize,
    lines: Vec<Line<'a>>,
    race: Vec<Line<'a>>,
}

impl<'a> Package<'a> {
    /// Reads the next line. `test` printed it, where the reporter says so.
    pub fn read(&mut self, line: Line<'a>, test: Option<&'a str>) {
        if test.is_some() && test != self.current {
            self.current = test;
            self.open.retain(|result| Some(result.name) == test);
        }
        if line.text == "FAIL" || line.text == "PASS" {
            self.note_progress();
            self.open.clear();
            self.has_summary = true;
            if line.text == "FAIL" {
                self.confirmed = self.failed.len();
            }
        } else if let Some(name) = announced_test(line.text) {
            self.note_progress();
            self.open.clear();
            self.current = Some(name);
            self.running.entry(name).or_default();
        } else if !self.read_result(line) {
            self.read_output(line);
        }
    }

    fn note_progress(&mut self) {
        self.has_summary = false;
        self.has_late_complaint = false;
        self.crash.clear();
    }

    fn read_result(&mut self, line: Line<'a>) -> bool {
        let Some((name, has_failed)) = result_line(line.text) else {
            return false;
        };
        let depth = indentation(line.text);
        self.close_results(depth);
        let is_quoted = match self.open.last() {
            Some(parent) => !name.starts_with(parent.name),
            None => depth > 0 && self.current.is_some() && !self.running.contains_key(name),
        };
        if is_quoted {
            return false;
        }
        self.note_progress();
        self.results += usize::from(has_failed || line.text.contains("--- PASS: "));
        let lines = self.running.remove(name).unwrap_or_default();
        // Fuzzing repeats the result one level down.
        let position_in_failed = match self.open.last() {
            Some(parent) if parent.name == name => parent.position_in_failed,
            _ if has_failed => {
                let race = std::mem::take(&mut self.race);
                self.failed.push(FailedTest {
                    name,
                    depth,
                    verdict: line.index,
                    lines,
                    race,
                });
                Some(self.failed.len() - 1)
            }
            _ => None,
        };
        self.open.push(OpenResult {
            name,
            depth,
            position_in_failed,
        });
        true
    }

    fn close_results(&mut self, depth: usize) {
        while self.open.pop_if(|result| result.depth >= depth).is_some() {}
    }

    fn read_output(&mut self, line: Line<'a>) {
        let text = line.text;
        self.has_late_complaint |= self.has_summary && is_a_complaint(text);
        if text.starts_with("panic: ") || text.starts_with("fatal error: ") {
            self.crash = vec![line];
            return;
        }
        if !self.crash.is_empty() {
            self.crash.push(line);
            return;
        }
        if text == "WARNING: DATA RACE"
            || self
                .race
                .last()
                .is_some_and(|last| !last.text.starts_with("======"))
        {
            self.race.push(line);
        }
        // An example's output follows its result without indentation.
        if !text.is_empty()
            && !self
                .open
                .last()
                .is_some_and(|result| result.name.starts_with("Example"))
        {
            self.close_results(indentation(text));
        }
        let owner = match self.open.last() {
            Some(result) => result
                .position_in_failed
                .map(|position| &mut self.failed[position].lines),
            None => self.current.and_then(|name| self.running.get_mut(name)),
        };
        if let Some(lines) = owner {
            lines.push(line);
        }
    }

    pub fn finish(mut self, ending: Ending, path: Option<&str>) -> PackageResult {
        if ending == Ending::Passed {
            // A package that passed only printed those results, unless they are from another binary
            // that ran before it.
            self.failed.truncate(self.confirmed);
            self.crash.clear();
        }
        let timed_out = self
            .crash
            .first()
            .is_some_and(|line| line.text.starts_with(TIMED_OUT));
        let ran = self.current.map(|_| self.results);
        if ending != Ending::Failed && self.failed.is_empty() && !timed_out {
            return PackageResult {
                ran,
                ..PackageResult::default()
            };
        }
        let died = ending != Ending::Passed && !self.has_summary;
        let (mut errors, parent_errors) = self.leaf_errors();
        if timed_out {
            errors.extend(self.timed_out_tests());
        } else if died {
            self.blame_crash(&mut errors);
        }
        let parent_has_error = parent_errors.values().any(|error| error.has_assertion);
        let main_has_error = ending == Ending::Failed && self.has_late_complaint;
        let failure = |(name, verdict, error): NamedError| RawFailure {
            parents_with_output: parents_with_output(&name, &parent_errors),
            ..error.into_failure(&name, path, verdict)
        };
        PackageResult {
            has_unlisted_failure: parent_has_error || main_has_error || errors.is_empty(),
            failed: errors.into_iter().map(failure).collect(),
            died,
            ran,
        }
    }

    /// The errors of the failed tests that have no failed subtest, and what the others printed
    /// themselves.
    fn leaf_errors(&self) -> (Vec<NamedError>, HashMap<&str, TestError>) {
        let depths: BTreeMap<&str, usize> = self
            .failed
            .iter()
            .map(|test| (test.name, test.depth))
            .collect();
        let (parents, leaves): (Vec<_>, Vec<_>) = self
            .failed
            .iter()
            .partition(|test| is_parent(test.name, &depths));
        let mut parent_errors: HashMap<&str, TestError> = parents
            .iter()
            .map(|test| (test.name, test.error()))
            .collect();
        let errors = leaves.iter().map(|test| {
            let mut error = test.error();
            if error.message.contains(BLAMES_PARENT)
                && let Some((parent, _)) = test.name.rsplit_once('/')
                && let Some(parent_error) = parent_errors.remove(parent)
            {
                error = parent_error;
            }
            (test.name.to_owned(), test.verdict, error)
        });
        (errors.collect(), parent_errors)
    }

    /// A test that panics gets its result first. A panic in another goroutine leaves only its trace
    /// to go by.
    fn blame_crash(&self, errors: &mut Vec<NamedError>) {
        let Some(first) = self.crash.first() else {
            return;
        };
        let mut crash = TestError::of_crash(&self.crash);
        let was_recovered = self
            .crash
            .iter()
            .take(20)
            .any(|line| line.text.contains(" [recovered"));
        match errors.last_mut() {
            Some((_, _, error)) if was_recovered => {
                if error.has_assertion {
                    error.message.append_error(&crash.message);
                    crash.message = std::mem::take(&mut error.message);
                }
                *error = crash;
            }
            _ => {
                if let Some(name) = trace::test_function(&crash.frames).map(str::to_owned) {
                    errors.push((name, first.index, crash));
                }
            }
        }
    }

    fn timed_out_tests(&self) -> Vec<NamedError> {
        let Some(first) = self.crash.first() else {
            return Vec::new();
        };
        let mut stacks = BTreeMap::new();
        let is_paused = |lines: &[Line]| {
            lines
                .iter()
                .any(|line| line.text.starts_with("testing.(*T).Parallel("))
        };
        let is_test = |lines: &[Line]| {
            lines
                .iter()
                .any(|line| line.text.starts_with("testing.tRunner("))
        };
        for lines in
            trace::goroutines(&self.crash).filter(|lines| is_test(lines) && !is_paused(lines))
        {
            let frames = trace::frames(lines);
            if let Some(name) = trace::test_function(&frames).map(str::to_owned) {
                stacks.insert(name, frames);
            }
        }
        let listed = self
            .crash
            .iter()
            .skip(1)
            .take_while(|line| line.text.starts_with(['\t', ' ', 'r']));
        let mut names: BTreeMap<&str, usize> = listed
            .filter_map(|line| Some((line.text.trim().split_once(" (")?.0, 0)))
            .collect();
        if names.is_empty() {
            // Before Go 1.20, there is no list of running tests.
            names = stacks.keys().map(|name| (name.as_str(), 0)).collect();
        }
        let error = |name: &str| TestError {
            message: first.text.into(),
            frames: name
                .split('/')
                .next()
                .and_then(|test| stacks.get(test))
                .cloned()
                .unwrap_or_default(),
            span: self
                .crash
                .iter()
                .take(20)
                .next_back()
                .map(|last| first.index..last.index + 1),
            has_assertion: false,
        };
        names
            .keys()
            .filter(|name| !is_parent(name, &names))
            .map(|name| ((*name).to_owned(), first.index, error(name)))
            .collect()
    }
}

/// A test's name, the line of its result, and its error.
type NamedError = (String, usize, TestError);

fn parents_with_output(name: &str, parents: &HashMap<&str, TestError>) -> Vec<String> {
    let names = name.match_indices('/').map(|(end, _)| &name[..end]);
    names
        .filter(|name| parents.get(name).is_some_and(|its| !its.message.is_empty()))
        .map(str::to_owned)
        .collect()
}

impl FailedTest<'_> {
    fn error(&self) -> TestError {
        let mut error = TestError::read(self.name, &self.lines);
        if error.is_race() && !self.race.is_empty() {
            error.frames = trace::frames(&self.race);
            error.span = self.race.first().map(|first| first.index..self.verdict + 1);
        }
        error
    }
}

/// A subtest's own name can hold a slash, so `a/b` is beside `a`, not under it, if it is indented
/// alike.
fn is_parent(name: &str, depths: &BTreeMap<&str, usize>) -> bool {
    let prefix = format!("{name}/");
    let next = depths
        .range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded))
        .next();
    next.is_some_and(|(child, depth)| {
        child.starts_with(&prefix) && (*depth == 0 || Some(depth) != depths.get(name))
    })
}

/// Whether a line that no test printed speaks of a failure, and not just of that of the tests.
fn is_a_complaint(text: &str) -> bool {
    let complains = regex!(concat!(
        r"(?i)(?:^|[\s\[=:])(?:leak(?:s|ed)?|fail(?:s|ed|ures?)?|errors?|fatal|panic|mismatch",
        r"|unexpected|race detected)(?:$|[\s\]:,.!])",
    ));
    let is_harmless = regex!(concat!(
        r"(?i)^(?:coverage: |FAIL\b)|\b(?:0|no) (?:\w+ )?(?:leak|fail|error)|\btests? failed",
        r"|\b(?:debug|info|warn|warning)\b",
    ));
    complains.is_match(text) && !is_harmless.is_match(text)
}

/// The test that the following lines belong to.
fn announced_test(text: &str) -> Option<&str> {
    let (word, name) = text.strip_prefix("=== ")?.split_once(' ')?;
    matches!(word, "RUN" | "CONT" | "NAME" | "PAUSE").then(|| name.trim_start())
}

/// A test's name, and whether it failed. Output without a final newline can come before it on the
/// line.
fn result_line(text: &str) -> Option<(&str, bool)> {
    let (before, result) = text.rsplit_once("--- ")?;
    if !before.trim_start().is_empty()
        && (before.starts_with([' ', '\t']) || before.ends_with([' ', '\t']))
    {
        return None;
    }
    let (word, rest) = result.split_once(": ")?;
    let (name, duration) = rest.split_once(' ').unwrap_or((rest, ""));
    let is_result = matches!(word, "FAIL" | "PASS" | "SKIP" | "BENCH")
        && (name.starts_with("Benchmark")
            || regex!(r"^\(-?[\d.]+(?:s| seconds)\)$").is_match(duration));
    is_result.then_some((name, word == "FAIL"))
}
