//! AVA. It lists each result as it comes in, and then describes the failures between two rules.
//!
//! Where several files run, a title starts with a short form of its file: `cart › adds`.

use std::collections::HashSet;
use std::ops::Range;

use super::javascript::{self, PrintedError};
use super::toolkit::{
    CheckedTest, command, follows_a_dead_run, glob_literal, number_in, sum_of_runs,
};
use super::{RawFailure, Runner, RunnerOutput};
use crate::extract::frames::Frame;
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "ava",
    markers: &["✘ [fail]: ", RULE],
    wraps: &[],
    parse,
    reproduce,
};

const RULE: &str = "  ─";
const FAILED: &str = "  ✘ [fail]: ";
const UNEXPECTED_PASS: &str = "  ✘ [unexpected pass]: ";
const SEPARATOR: &str = " › ";
/// A title is looked for among this many first words of a line.
const MAX_TITLE_WORDS: usize = 100;
/// These introduce an error that the test ran into. Any other text is an assertion's.
const THROWN: &[&str] = &[
    "Error thrown in test:",
    "Rejected promise returned by test. Reason:",
    "Function threw:",
    "Promise rejected with:",
    "Returned promise rejected with:",
];

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let file = test.file()?;
    let mut title = test.name();
    while let Some((start, rest)) = title.split_once(SEPARATOR)
        && file.contains(start)
    {
        title = rest;
    }
    if is_a_hook(title) {
        return None;
    }
    // A pattern that starts with `!` picks all the other tests.
    let pattern = title.replace('\\', r"\\").replace('*', r"\*");
    let pattern = regex!("^!").replace(&pattern, "*");
    Some(command(&[
        "npx",
        "ava",
        &glob_literal(file),
        &format!("--match={pattern}"),
    ]))
}

fn is_a_hook(title: &str) -> bool {
    regex!(r"\b(?:before|after)(?:Each)?(?:\.always)? hook\b").is_match(title)
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut runs = Vec::new();
    let mut start = 0;
    let mut first_rule = None;
    for at in (0..lines.len()).filter(|at| lines[*at] == RULE) {
        let Some(totals) = Totals::after(lines, at) else {
            first_rule = Some(at);
            continue;
        };
        let described = first_rule.take().unwrap_or(at)..at;
        runs.push(finished_run(lines, start, described, &totals));
        start = at;
    }
    runs.push(unfinished_run(lines, start));
    sum_of_runs(runs)
}

#[derive(Default)]
struct Totals {
    /// It is given only where nothing failed.
    passed: Option<usize>,
    failed: usize,
    uncaught: usize,
    rejections: usize,
    pending: usize,
}

impl Totals {
    fn after(lines: &[&str], rule: usize) -> Option<Self> {
        let mut totals: Option<Self> = None;
        for line in lines[rule + 1..].iter().filter(|line| !line.is_empty()) {
            if line.starts_with("  `--fail-fast` is on") || line.starts_with("  Ran ") {
                continue;
            }
            let total = regex!(concat!(
                r"^  (\d+) (?:tests? |hooks? )?",
                r"(passed|failed|skipped|todo|known|uncaught|unhandled|remained)",
                r"(?: failures?| exceptions?| rejections?| pending after a timeout)?$",
            ));
            let Some(found) = total.captures(line) else {
                break;
            };
            let (totals, count) = (totals.get_or_insert_default(), number_in(&found, 1));
            match &found[2] {
                "passed" => totals.passed = Some(count),
                "failed" => totals.failed = totals.failed.saturating_add(count),
                "uncaught" => totals.uncaught = count,
                "unhandled" => totals.rejections = count,
                "remained" => totals.pending = count,
                _ => {}
            }
        }
        totals
    }
}

fn finished_run(
    lines: &[&str],
    start: usize,
    described: Range<usize>,
    totals: &Totals,
) -> RunnerOutput {
    let listing = &lines[start..described.start];
    let mut failed = described_failures(lines, described.clone(), listing);
    let crashed = uncaught_exceptions(lines, start..described.start);
    let crashes = totals.uncaught.max(crashed.len());
    failed.extend(crashed);
    let troubles = troubles_in(listing, &failed);
    let counted = [totals.failed, crashes, totals.rejections.max(troubles)];
    let counted = counted.into_iter().fold(0, usize::saturating_add);
    let has_timed_out = listing.iter().any(|line| is_a_timeout(line));
    let left_tests_out = crashes > 0
        || failed.iter().any(|test| is_a_hook(&test.name))
        || (lines.get(described.end + 2)).is_some_and(|line| line.contains("--fail-fast"));
    let printed = lines[start..described.end].iter();
    let marked = printed
        .filter(|line| line.starts_with(FAILED) || line.starts_with(UNEXPECTED_PASS))
        .count();
    RunnerOutput {
        ran: ran(listing, totals).filter(|_| !left_tests_out),
        unfinished: has_timed_out
            || totals.pending > 0
            || follows_a_dead_run(marked, totals.failed),
        counted,
        failed,
        retried: Vec::new(),
    }
}

/// The totals of a run that failed leave out the tests that passed.
fn ran(listing: &[&str], totals: &Totals) -> Option<usize> {
    let passes = listing.iter().filter(|line| line.starts_with("  ✔ "));
    let listed = passes.filter(|line| !line.starts_with("  ✔ [expected fail]"));
    let passed = totals.passed.unwrap_or_else(|| listed.count());
    passed.checked_add(totals.failed)
}

fn unfinished_run(lines: &[&str], start: usize) -> RunnerOutput {
    let failure = |at: usize| {
        let text = lines[at].strip_prefix(FAILED)?;
        let title = regex!(r" (?:Error thrown in|Rejected promise returned by) test$");
        Some(PrintedError::default().into_failure(&title.replace(text, ""), None, at..at + 1))
    };
    let failed: Vec<RawFailure> = (start..lines.len()).filter_map(failure).collect();
    RunnerOutput {
        unfinished: !failed.is_empty(),
        failed,
        ..RunnerOutput::default()
    }
}

/// What follows the cross in the listing. Before AVA 5 there is no label.
fn crossed(line: &str) -> Option<&str> {
    let text = line.strip_prefix("  ")?.strip_prefix(['✘', '✖', '×'])?;
    let labels = [" [fail]: ", " [unexpected pass]: ", " "];
    labels.iter().find_map(|label| text.strip_prefix(label))
}

fn is_a_timeout(line: &str) -> bool {
    crossed(line).is_some_and(|text| text.starts_with("Timed out while running tests"))
}

/// How many files failed the run in a way that is in no total, and that `failed` does not explain.
fn troubles_in(listing: &[&str], failed: &[RawFailure]) -> usize {
    let crashed = failed.iter().filter(|test| test.failed_to_load);
    let crashed: HashSet<_> = crashed.filter_map(|test| test.file.as_deref()).collect();
    let trouble = regex!(concat!(
        r"^(?:(\S+) exited (?:with a non-zero exit code|due to)|No tests found in |Internal error",
        r"|Exiting due to |Error in shared worker|Line numbers for )",
    ));
    let troubles = listing
        .iter()
        .filter_map(|line| trouble.captures(crossed(line)?));
    troubles
        .filter(|found| {
            !found
                .get(1)
                .is_some_and(|file| crashed.contains(file.as_str()))
        })
        .count()
}

/// A title follows the rule or several blank lines, and the listing has it before its message.
fn described_failures(lines: &[&str], section: Range<usize>, listing: &[&str]) -> Vec<RawFailure> {
    let mut titles = HashSet::new();
    for text in listing.iter().filter_map(|line| crossed(line)) {
        let ends = text.match_indices(' ').take(MAX_TITLE_WORDS);
        titles.extend(ends.map(|(end, _)| &text[..end]).chain([text]));
    }
    let is_a_title = |at: &usize| {
        lines[at - 1].is_empty()
            && (lines[at - 2].is_empty() || lines[at - 2] == RULE)
            && (lines[*at].strip_prefix("  ")).is_some_and(|text| titles.contains(text))
    };
    let starts: Vec<usize> = (section.start + 2..section.end)
        .filter(is_a_title)
        .collect();
    let ends = starts.iter().skip(1).copied().chain([section.end]);
    let failure = |(&at, end): (&usize, usize)| {
        error_in(&lines[at + 1..end]).into_failure(lines[at].trim(), None, at..end)
    };
    starts.iter().zip(ends).map(failure).collect()
}

/// Such an error ends its file's process.
fn uncaught_exceptions(lines: &[&str], listing: Range<usize>) -> Vec<RawFailure> {
    let ends_it = |line: &str| {
        !line.is_empty()
            && regex!(r"^ ?\S|^  (?:[✔✘✖×√─]|- \[|Un(?:caught exception|handled rejection) in )")
                .is_match(line)
    };
    let failure = |at: usize| {
        let file = lines[at].strip_prefix("  Uncaught exception in ")?;
        let end = (at + 1..listing.end).find(|next| ends_it(lines[*next]));
        let end = end.unwrap_or(listing.end);
        let own = own_lines(&lines[at + 1..end]);
        Some(read(&own).into_failure_to_load(file, at..end))
    };
    listing.clone().filter_map(failure).collect()
}

fn error_in(lines: &[&str]) -> PrintedError {
    let mut own = own_lines(lines);
    let first = own.iter().position(|line| frame(line).is_none());
    let Some(first) = first else {
        return read(&own);
    };
    if THROWN.contains(&own[first].trim()) {
        let headline = headline_of(&own[first + 1..]).unwrap_or_default();
        own.retain(|line| line.trim() != headline);
        if let Some(introduction) = own.get_mut(first) {
            *introduction = &headline;
        }
        return read(&own);
    }
    let mut error = read(&own);
    if !regex!(r"^  \w*Error: ").is_match(own[first]) {
        error.rule_out_symptoms();
    }
    error
}

/// `TypeError: no`, from the `TypeError {` and the `message: 'no',` of a thrown value.
fn headline_of(value: &[&str]) -> Option<String> {
    let kind = value.first()?.trim().strip_suffix(" {")?;
    let message = value
        .iter()
        .find_map(|line| line.strip_prefix("    message: '")?.strip_suffix("',"));
    let message = message.unwrap_or_default().replace(r"\'", "'");
    Some(format!("{kind}: {message}"))
}

/// `lines` without blank ones, what the test logged, and the source that is quoted under a place.
fn own_lines<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let mut own: Vec<&str> = Vec::new();
    let mut is_in_log = false;
    let mut is_in_source = false;
    for &line in lines.iter().filter(|line| !line.is_empty()) {
        is_in_log = line.starts_with("    ℹ ") || (is_in_log && line.starts_with("      "));
        is_in_source &= regex!(r"^ {3,}\d+:(?: |$)").is_match(line);
        // The trace of a plain error starts by repeating it.
        if !is_in_log && !is_in_source && own.last() != Some(&line) {
            own.push(line);
        }
        is_in_source |= place_on(line.trim()).is_some();
    }
    own
}

fn read(lines: &[&str]) -> PrintedError {
    PrintedError::read_in_any_runtime(lines.iter().copied(), frame)
}

/// V8's frame, AVA's `› total (test/cart.js:2:37)`, or the place above quoted source.
fn frame(line: &str) -> Option<Frame> {
    match line.trim_start().strip_prefix("› ") {
        Some(rest) => javascript::frame(&format!("at {rest}")),
        None => javascript::frame(line).or_else(|| place_on(line.trim())),
    }
}

fn place_on(text: &str) -> Option<Frame> {
    let (file, line) = text.rsplit_once(':')?;
    let is_a_place =
        line.parse::<u32>().is_ok() && !file.contains(' ') && javascript::is_script(file);
    is_a_place.then(|| Frame::at(file, line))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract::runners::javascript::testing::*;

    fn run(before: &str, error: &str) -> RunnerOutput {
        let listing = format!("  ✔ opens\n  ✘ [fail]: pays\n{before}");
        output_of(
            &RUNNER,
            &format!("{listing}  ─\n\n  pays\n\n{error}\n\n  ─\n\n  1 test failed\n"),
        )
    }

    #[test]
    fn the_total_takes_the_passes_from_the_listing() {
        let output = run("", "  Error: no");
        assert_eq!((output.counted, output.ran), (1, Some(2)));
        assert_eq!(output_of(&RUNNER, "  ─\n\n  3 tests passed").ran, Some(3));
    }

    #[test]
    fn only_an_error_that_the_test_ran_into_has_a_symptom() {
        let value = "  Error {\n    message: 'read ECONNRESET',\n  }";
        let has_one = |label| has_a_symptom(&run("", &format!("  {label}\n\n{value}")).failed[0]);
        assert!(has_one("Error thrown in test:"));
        assert!(!has_one("Value is not falsy:"));
    }

    #[test]
    fn a_file_that_failed_without_a_test_is_counted() {
        assert_eq!(
            run("  ✘ test/till.js exited due to SIGSEGV\n", "  Error: no").counted,
            2
        );
    }

    #[test]
    fn a_run_that_timed_out_or_died_is_unfinished() {
        assert!(run("  ✘ Timed out while running tests\n", "  Error: no").unfinished);
        let output = output_of(&RUNNER, "  ✘ [fail]: pays Error thrown in test");
        assert_eq!(
            (names(&output.failed), output.unfinished),
            (vec!["pays"], true)
        );
    }

    #[test]
    fn a_command_leaves_the_file_out_of_the_title() {
        assert_eq!(
            command_for(&RUNNER, "shop › cart › sums › 2*2", "test/shop/cart.js").unwrap(),
            r"npx ava test/shop/cart.js --match=sums › 2\*2"
        );
    }
}
