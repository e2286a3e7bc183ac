//! Swift Testing, also as xcbeautify rewords it. Tests run side by side, and a line names a test
//! without its suite. The totals count issues, not tests.

use std::collections::{HashMap, HashSet};

use super::toolkit::{
    CheckedTest, ErrorText, FailureKey, Message, command, number_in, sum_of_runs,
};
use super::{RawFailure, Runner, RunnerOutput};
use crate::extract::frames::Frame;
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "swift-testing",
    markers: &["Test run started.", "Test run with ", " recorded an issue"],
    wraps: &[],
    parse,
    reproduce,
};

/// The filter sees a test's function, so a display name is of no use.
fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let is_a_function = regex!(r"^\w+\([\w:]*\)$").is_match(test.name());
    let filter = format!("--filter=[./]{}", regex::escape(test.name()));
    is_a_function.then(|| command(&["swift", "test", &filter]))
}

#[derive(Default)]
struct Run<'a> {
    failed: Vec<RawFailure>,
    /// By name, the tests that have recorded issues and not ended: the position in `failed`, and how
    /// many issues.
    open: HashMap<&'a str, (usize, usize)>,
    /// On Actions, xcbeautify does not say whose an issue is.
    nameless_issues: Vec<&'a str>,
    issues: usize,
    skipped: usize,
    has_started: bool,
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut outputs = Vec::new();
    let mut run = Run::default();
    for (at, line) in lines.iter().enumerate() {
        let text = without_symbol(line);
        if text == "Test run started." {
            outputs.push(std::mem::take(&mut run).without_totals());
            run.has_started = true;
        } else if let Some(totals) = Totals::of(text) {
            outputs.push(std::mem::take(&mut run).with(&totals));
        } else {
            run.read(text, lines, at);
        }
    }
    outputs.push(run.without_totals());
    sum_of_runs(outputs)
}

/// The symbols differ between systems, and those of macOS are private characters.
fn without_symbol(line: &str) -> &str {
    let line = line.trim_start().trim_start_matches("[!]");
    line.trim_start_matches(|c: char| c == ' ' || !c.is_ascii() && !c.is_alphanumeric())
}

struct Totals {
    tests: usize,
    issues: usize,
}

impl Totals {
    fn of(text: &str) -> Option<Self> {
        let rest = text.strip_prefix("Test run with ")?;
        let parts = regex!(r"^(\d+) tests?(?: in \d+ suites?)? (passed|failed) after (.*)")
            .captures(rest)?;
        let has_failed = &parts[2] == "failed";
        Some(Self {
            tests: number_in(&parts, 1),
            issues: if has_failed { issues_in(&parts[3]) } else { 0 },
        })
    }
}

/// The issues that fail a test, in `with 3 issues (including 1 warning and 1 known issue)`. Only
/// asked of what has failed, so there is at least one.
fn issues_in(text: &str) -> usize {
    let count = |pattern: &regex::Regex| {
        let found = pattern.captures(text);
        found.map_or(0, |found| number_in(&found, 1))
    };
    count(regex!(r"(\d+) issue"))
        .saturating_sub(count(regex!(r"(\d+) known issue")))
        .saturating_sub(count(regex!(r"(\d+) warning")))
        .max(1)
}

impl<'a> Run<'a> {
    fn read(&mut self, text: &'a str, lines: &[&str], at: usize) {
        if let Some(issue) = text.strip_prefix("Recorded an issue") {
            self.nameless_issues.push(issue);
        } else if text.ends_with(" issue(s)") && !text.starts_with("Suite ") {
            self.read_formatted_end(text, at);
        } else if let Some(rest) = text.strip_prefix("Test ") {
            if let Some((title, issue)) = rest.split_once(" recorded an issue") {
                self.read_issue(name_in(title), issue, lines, at);
            } else if let Some((title, issues)) = rest.rsplit_once(" failed after ") {
                self.read_end(title, issues, at);
            } else if rest.ends_with(" skipped.") || rest.contains(" skipped: ") {
                self.skipped += 1;
            }
        }
    }

    fn read_issue(&mut self, name: &'a str, issue: &str, lines: &[&str], at: usize) {
        let details = lines[at + 1..].iter().take_while(|line| is_a_detail(line));
        let details: Vec<&str> = details.map(|line| without_symbol(line)).collect();
        let parts = regex!(r"^(?: with \d+ arguments? (.*?))? at ([^:]+\.swift):(\d+):\d+: (.*)")
            .captures(issue);
        let part = |group| Some(parts.as_ref()?.get(group)?.as_str());
        let text = part(4).unwrap_or(issue.trim_start_matches([':', ' ']));
        // The comments above an expectation are source code. The arguments are the test's data, in
        // which no symptom must be found.
        let said = details.iter().filter(|line| !line.starts_with("//"));
        let shown: Vec<&str> = std::iter::once(text).chain(said.copied()).collect();
        let whole: Message = shown.iter().copied().chain(part(1)).collect();
        let mut error = whole.text_showing(&shown);
        if parts.is_none() && issue.starts_with(" with ") {
            // An argument has a line break, or xcbeautify has dropped the error.
            error.mark_a_gap();
        }

        let (index, issues) = self.open.entry(name).or_insert((self.failed.len(), 0));
        *issues += 1;
        self.issues = self.issues.saturating_add(1);
        if *index == self.failed.len() {
            self.failed.push(RawFailure {
                name: name.to_owned(),
                file: part(2).map(str::to_owned),
                line: part(3).and_then(|line| line.parse().ok()),
                message: error,
                span: at..at + 1 + details.len(),
                ..RawFailure::default()
            });
        } else {
            self.failed[*index].message.include_error(&error);
        }
        let place = part(2).zip(part(3));
        let frames = &mut self.failed[*index].frames;
        frames.extend(place.map(|(file, line)| Frame::at(file, line)));
    }

    fn read_end(&mut self, title: &'a str, issues: &str, at: usize) {
        if regex!(r"^[\d.]+ seconds with \d+ issue").is_match(issues) {
            self.end(name_in(title), issues_in(issues), at);
        }
    }

    /// `adds() (0.001 seconds) 1 issue(s)`
    fn read_formatted_end(&mut self, text: &'a str, at: usize) {
        if let Some((title, issues)) = text.rsplit_once(" seconds) ")
            && let Some((title, _)) = title.rsplit_once(" (")
        {
            self.end(name_in(title), issues_in(issues), at);
        }
    }

    fn end(&mut self, name: &str, issues: usize, at: usize) {
        if let Some((index, read)) = self.open.remove(name) {
            // Two suites that run at once can each have a test of this name.
            if read != issues {
                self.failed[index].message.mark_a_gap();
            }
            return;
        }
        self.issues = self.issues.saturating_add(issues);
        let mut message = ErrorText::default();
        let mut start = at;
        // A test's issues come before its end, so if there are no more than its own, they are its own.
        if self.nameless_issues.len() == issues {
            message = error_of_nameless(&std::mem::take(&mut self.nameless_issues));
            start = at.saturating_sub(1);
        }
        self.failed.push(RawFailure {
            name: name.to_owned(),
            message,
            span: start..at + 1,
            ..RawFailure::default()
        });
    }

    fn with(mut self, totals: &Totals) -> RunnerOutput {
        // xcodebuild can repeat a run's tests.
        let mut known = HashSet::new();
        self.failed
            .retain(|test| known.insert(FailureKey::of(test)));
        let unread = totals.issues.saturating_sub(self.issues);
        RunnerOutput {
            counted: self.failed.len().saturating_add(unread),
            ran: Some(totals.tests.saturating_sub(self.skipped)),
            failed: self.failed,
            ..RunnerOutput::default()
        }
    }

    fn without_totals(self) -> RunnerOutput {
        RunnerOutput {
            unfinished: self.has_started || !self.failed.is_empty(),
            failed: self.failed,
            ..RunnerOutput::default()
        }
    }
}

/// Each is ` (error)`, or says only how many arguments the test had.
fn error_of_nameless(issues: &[&str]) -> ErrorText {
    let mut message = ErrorText::default();
    for issue in issues {
        let error = issue.strip_prefix(" (").and_then(|it| it.strip_suffix(')'));
        match error.filter(|_| !issue.ends_with(" argument(s)")) {
            Some(error) if message.is_empty() => message.append(&error.into()),
            Some(error) => message.include_error(&error.into()),
            None => message.mark_a_gap(),
        }
    }
    message
}

/// `adds(price:)`, or a display name without its quotes.
fn name_in(title: &str) -> &str {
    let extra = regex!(r"(?: \(aka '.*'\))?(?: with \d+ test cases?)?$");
    let name = &title[..extra.find(title).map_or(title.len(), |found| found.start())];
    let quoted = name.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    quoted.unwrap_or(name)
}

/// A comment, a value or a difference under an issue, or a further line of one.
fn is_a_detail(line: &str) -> bool {
    let text = without_symbol(line);
    let is_marked = line.starts_with(['↳', '±', '\u{100135}', '\u{10017a}']);
    let goes_on = line.starts_with("  ") && text.len() == line.trim_start().len();
    (is_marked || goes_on) && !text.starts_with("Test ") && !text.ends_with(" issue(s)")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract::TestToRun;

    const ISSUE: &str =
        "✘ Test pays() recorded an issue at Cart.swift:9:5: Expectation failed: paid\n";
    const END: &str = "✘ Test pays() failed after 0.1 seconds with 1 issue.\n";

    fn read(log: &str) -> RunnerOutput {
        parse(&log.lines().collect::<Vec<_>>())
    }

    #[test]
    fn an_issue_that_no_test_explains_stays_counted_unless_it_is_known() {
        for (issues, counted) in [
            ("1 issue", 1),
            ("2 issues", 2),
            ("3 issues (including 1 warning and 1 known issue)", 1),
        ] {
            let totals = format!("✘ Test run with 2 tests failed after 1 seconds with {issues}.");
            assert_eq!(read(&format!("{ISSUE}{END}{totals}")).counted, counted);
        }
    }

    #[test]
    fn a_passing_run_gives_only_its_total() {
        let output = read(
            "◇ Test run started.\n➜ Test pays() skipped.\n✘ Test adds() recorded a known issue at Cart.swift:3:5: no\n\
             ✘ Test run with 3 tests in 1 suite passed after 0.1 seconds with 1 known issue.",
        );
        assert_eq!((output.is_empty(), output.ran), (true, Some(2)));
    }

    #[test]
    fn namesakes_that_fail_at_once_cannot_be_recognised() {
        let output = read(&format!("{ISSUE}{ISSUE}{END}{END}"));
        assert_eq!(output.failed.len(), 2);
        assert!(output.failed.iter().all(|it| it.message.digest().is_none()));
    }

    #[test]
    fn the_symbols_of_macos_and_xcbeautify_are_passed_over() {
        for symbol in ["\u{100884} ", "    ⚠️ ", "    [!] "] {
            let output = read(&ISSUE.replace('✘', symbol));
            assert_eq!(output.failed[0].message, "Expectation failed: paid");
        }
    }

    #[test]
    fn an_issue_without_a_name_is_given_to_a_test_only_if_it_can_be_no_others() {
        let issue = "Recorded an issue (Expectation failed: paid)\n";
        let error = |issues: usize| {
            let log = issue.repeat(issues) + "pays() (0.1 seconds) 1 issue(s)";
            read(&log).failed[0].message.to_string()
        };
        assert_eq!([error(1), error(2)], ["Expectation failed: paid", ""]);
    }

    #[test]
    fn only_a_test_that_is_named_by_its_function_can_be_run_alone() {
        let filter = |name| {
            let test = TestToRun {
                runner: RUNNER.name,
                name,
                file: None,
                scope: None,
            };
            reproduce(&CheckedTest::of(test)?)?.pop()
        };
        assert_eq!(filter("adds(to:)").unwrap(), r"--filter=[./]adds\(to:\)");
        assert_eq!(filter("Adds the tax"), None);
    }
}
