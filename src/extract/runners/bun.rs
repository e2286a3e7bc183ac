//! `bun test`. It prints a test's errors first and its result after them, under a heading for
//! each file.

use std::collections::HashSet;
use std::ops::Range;

use super::javascript::{self, PrintedError, is_caret, is_frame, name_pattern};
use super::toolkit::{CheckedTest, command, sum_of_runs};
use super::{Runner, RunnerOutput};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "bun",
    markers: &[BANNER, "(fail) ", " test across ", " tests across "],
    wraps: &[],
    parse,
    reproduce,
};

const BANNER: &str = "bun test v";
const UNHANDLED: &str = "# Unhandled error between tests";
const RULE: &str = "-------------------------------";
/// Stands in the place of a test's title when a `beforeAll` or an `afterAll` fails.
const HOOK: &str = "(unnamed)";

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    if test.name().ends_with(HOOK) {
        return None;
    }
    // Without `./` a path is only a filter. Before 1.2 a name starts with a space.
    let file = format!("./{}", test.file()?);
    let filter = format!("--test-name-pattern=^ ?{}$", name_pattern(test.name()));
    Some(command(&["bun", "test", &file, &filter]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut runs = Vec::new();
    let mut run = Run::default();
    for (at, line) in lines.iter().enumerate() {
        if line.starts_with(BANNER) {
            runs.push(std::mem::take(&mut run).finish(false));
            (run.has_banner, run.unread_from) = (true, at + 1);
        } else if line.starts_with("Ran ")
            && regex!(r"^Ran \d+ tests? across \d+ files?\.").is_match(line)
        {
            runs.push(std::mem::take(&mut run).finish(true));
            run.unread_from = at + 1;
        } else {
            run.read(lines, at);
        }
    }
    runs.push(run.finish(false));
    sum_of_runs(runs)
}

#[derive(Default)]
struct Run<'a> {
    output: RunnerOutput,
    has_banner: bool,
    file: Option<&'a str>,
    file_has_results: bool,
    /// The errors of this file that belong to no test.
    unhandled: Vec<(PrintedError, Range<usize>)>,
    /// The heading of the one that is being read.
    unhandled_from: Option<usize>,
    /// The first line after the last result or heading.
    unread_from: usize,
    /// The names in the results so far, once the closing list has begun to repeat them.
    repeated: Option<HashSet<String>>,
    errors_of_files_that_did_not_load: usize,
    errors_seen: usize,
    passed: Option<usize>,
    failed: usize,
    errors: usize,
}

impl<'a> Run<'a> {
    fn read(&mut self, lines: &[&'a str], at: usize) {
        let line = lines[at];
        if let Some(start) = self.unhandled_from {
            if line == RULE && at > start + 1 {
                let error = PrintedError::joined(errors_in(&lines[start + 2..at]));
                self.unhandled.push((error, start..at + 1));
                (self.unhandled_from, self.unread_from) = (None, at + 1);
            }
        } else if line == UNHANDLED {
            self.unhandled_from = Some(at);
            self.errors_seen += 1;
        } else if let Some((has_failed, text)) = result_on(line, self.has_banner) {
            self.read_result(has_failed, text, lines, at);
        } else if let Some(file) = heading_on(line) {
            self.end_file();
            (self.file, self.unread_from) = (Some(file), at + 1);
        } else if line.trim_start().starts_with(|c: char| c.is_ascii_digit()) {
            self.read_total(line.trim_start());
        }
    }

    fn read_total(&mut self, line: &str) {
        let Some((count, kind)) = line.split_once(' ') else {
            return;
        };
        let Ok(count) = count.parse() else { return };
        match kind {
            "pass" => (self.passed, self.failed, self.errors) = (Some(count), 0, 0),
            "fail" => self.failed = count,
            "error" | "errors" => self.errors = count,
            "tests skipped:" | "tests todo:" | "tests failed:" if self.repeated.is_none() => {
                self.end_file();
                self.file = None;
                let names = self.output.failed.iter().map(|test| test.name.clone());
                self.repeated = Some(names.collect());
            }
            _ => {}
        }
    }

    fn read_result(&mut self, has_failed: bool, text: &str, lines: &[&str], at: usize) {
        let start = self.unread_from.min(at);
        self.unread_from = at + 1;
        self.file_has_results = true;
        if !has_failed && !text.contains(" (attempt ") {
            return;
        }
        let title = regex!(r"^(.*?)( \(attempt \d+\))?(?: \[[\d.]+m?s\])?$").captures(text);
        let Some(title) = title.filter(|title| has_failed || title.get(2).is_some()) else {
            return;
        };
        if self
            .repeated
            .as_ref()
            .is_some_and(|names| names.contains(&title[1]))
        {
            return;
        }
        let printed = &lines[start..at];
        let mut errors = errors_in(printed);
        if let Some(remark) = lines.get(at + 1).and_then(|next| next.strip_prefix("  ^ ")) {
            errors.push(PrintedError::read([remark], javascript::frame));
            self.unread_from += 1;
        }
        let first = printed
            .iter()
            .position(|line| is_source(line) || starts_an_error(line));
        let span = first.map_or(at, |first| start + first)..self.unread_from;
        let failure = PrintedError::joined(errors).into_failure(&title[1], self.file, span);
        if has_failed {
            self.output.failed.push(failure);
        } else {
            self.output.retried.push(failure);
        }
    }

    /// A file with errors and no results did not load. Other errors outside tests are only counted.
    fn end_file(&mut self) {
        let (errors, spans): (Vec<_>, Vec<_>) = self.unhandled.drain(..).unzip();
        if !std::mem::take(&mut self.file_has_results)
            && let (Some(file), Some(first), Some(last)) = (self.file, spans.first(), spans.last())
        {
            self.errors_of_files_that_did_not_load += errors.len();
            let error = PrintedError::joined(errors);
            let failure = error.into_failure_to_load(file, first.start..last.end);
            self.output.failed.push(failure);
        }
    }

    fn finish(mut self, has_summary: bool) -> RunnerOutput {
        self.end_file();
        let failed = &self.output.failed;
        if !has_summary && !self.has_banner && failed.is_empty() {
            return RunnerOutput::default();
        }
        // A file that does not load is counted both as a failure and as an error.
        let outside_tests = (self.errors.max(self.errors_seen))
            .saturating_sub(self.errors_of_files_that_did_not_load);
        let left_tests_out = failed
            .iter()
            .any(|test| test.failed_to_load || test.name.ends_with(HOOK));
        let passed = self.passed.filter(|_| has_summary && !left_tests_out);
        RunnerOutput {
            counted: self.failed.max(failed.len()).saturating_add(outside_tests),
            ran: passed.map(|passed| passed.saturating_add(self.failed)),
            unfinished: !has_summary,
            ..self.output
        }
    }
}

/// Whether the test on this line failed, and what follows its mark. With colours the marks are
/// signs that other tools print too.
fn result_on(line: &str, is_surely_bun: bool) -> Option<(bool, &str)> {
    if !line.starts_with(['(', '✗', '✓', '»', '✎']) {
        return None;
    }
    match line.split_once(' ')? {
        ("(fail)", text) => Some((true, text)),
        ("(pass)" | "(skip)" | "(todo)", text) => Some((false, text)),
        ("✗", text) if is_surely_bun => Some((true, text)),
        ("✓" | "»" | "✎", text) if is_surely_bun => Some((false, text)),
        _ => None,
    }
}

/// The file in `test/cart.test.ts:`.
fn heading_on(line: &str) -> Option<&str> {
    let line = line.split_once(": (run #").map_or_else(
        || line.strip_suffix(':'),
        |(file_that_runs_again, _)| Some(file_that_runs_again),
    )?;
    let file = line.trim_start_matches("::group::");
    regex!(r"^(?:\S+|[^\s:][^:]*[._](?:test|spec))\.[cm]?[jt]sx?$")
        .is_match(file)
        .then_some(file)
}

fn is_source(line: &str) -> bool {
    let text = line.trim_start();
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < text.len() && (rest == " |" || rest.starts_with(" | "))
}

/// An error for which Bun has no source to quote.
fn starts_an_error(line: &str) -> bool {
    regex!(r"^(?:error|Timeout|\w*(?:Error|Exception)|Connection[A-Z]\w+|E[A-Z]{4,}): ")
        .is_match(line)
        && !line.starts_with("ERROR")
}

/// The errors among a test's output. Each ends with its trace, so the annotation that repeats it
/// on GitHub Actions is left out.
fn errors_in(lines: &[&str]) -> Vec<PrintedError> {
    let mut errors: Vec<PrintedError> = Vec::new();
    // A cause follows its error after one blank line, and so does an error after a logged one.
    let mut cause_would_start_at = None;
    let mut source_from = None;
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        if is_source(line) {
            source_from.get_or_insert(at);
            at += 1;
            continue;
        }
        let source = source_from.take();
        let is_under_source = source.is_some() && is_caret(line);
        if !is_under_source && !starts_an_error(line) {
            at += 1;
            continue;
        }
        let start = at + usize::from(is_under_source);
        at = end_of_error(lines, start, is_under_source);
        let own = lines[start..at].iter().copied();
        let own = own.filter(|line| !line.starts_with("::error "));
        let error = PrintedError::read_in_any_runtime(own, javascript::frame);
        let is_a_cause = source.is_some() && source == cause_would_start_at;
        let outer = errors.pop_if(|_| is_a_cause);
        errors.push(with_cause(outer, error));
        cause_would_start_at = lines.get(at).filter(|next| next.is_empty()).map(|_| at + 1);
    }
    errors
}

/// The `outer` error may only have been logged, so it is the last one that must show a symptom.
fn with_cause(outer: Option<PrintedError>, cause: PrintedError) -> PrintedError {
    let Some(mut outer) = outer else { return cause };
    outer.message.include_error(&cause.message);
    outer.message.append(&cause.message);
    outer.frames.extend(cause.frames);
    outer
}

/// The index after the trace of the error at `start`, or that of the next error.
fn end_of_error(lines: &[&str], start: usize, is_under_source: bool) -> usize {
    let mut is_in_trace = false;
    for (at, line) in lines.iter().enumerate().skip(start + 1) {
        let starts_another = is_source(line) || (!is_under_source && starts_an_error(line));
        if starts_another || (is_in_trace && !is_frame(line)) {
            return at;
        }
        is_in_trace = is_frame(line);
    }
    lines.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract::runners::javascript::testing::*;

    const START: &str = "bun test v1.2.0 (0a1b2c3d)\n\ncart.test.ts:\n";
    const END: &str = "\n 2 pass\n 1 fail\nRan 3 tests across 1 file. [9.00ms]\n";

    fn thrown(message: &str) -> String {
        format!("1 | pay();\n    ^\nerror: {message}\n      at pay (cart.test.ts:1:1)\n")
    }

    #[test]
    fn the_closing_list_repeats_no_failure() {
        let list = "\n1 tests failed:\n(fail) pays [1.00ms]\n";
        let output = output_of(
            &RUNNER,
            &format!("{START}{}(fail) pays [1.00ms]\n{list}{END}", thrown("no")),
        );
        assert_eq!(names(&output.failed), ["pays"]);
        assert_eq!(
            (output.counted, output.ran, output.unfinished),
            (1, Some(3), false)
        );
    }

    #[test]
    fn an_error_that_was_only_logged_gives_no_symptom() {
        let has_one = |first: &str, gap: &str, second: &str| {
            let log = format!(
                "{START}{}{gap}{}(fail) pays\n{END}",
                thrown(first),
                thrown(second)
            );
            has_a_symptom(&output_of(&RUNNER, &log).failed[0])
        };
        assert!(has_one("no payment", "\n", "read ECONNRESET"));
        assert!(!has_one("read ECONNRESET", "\n", "wrong total"));
        assert!(!has_one("wrong total", "", "read ECONNRESET"));
    }

    #[test]
    fn a_run_without_its_summary_is_unfinished() {
        let output = output_of(&RUNNER, &format!("{START}(fail) pays\n{START}{END}"));
        assert!(output.unfinished);
    }

    #[test]
    fn a_command_picks_a_test_and_never_a_hook() {
        assert_eq!(
            command_for(&RUNNER, "cart > adds (1)", "a.test.ts").unwrap(),
            r"bun test ./a.test.ts --test-name-pattern=^ ?cart (?:> )?adds \(1\)$"
        );
        assert_eq!(command_for(&RUNNER, "cart > (unnamed)", "a.test.ts"), None);
    }
}
