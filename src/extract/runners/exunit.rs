//! ExUnit, as `mix test` prints it: a numbered entry for each failure, and totals in the wording of
//! Elixir 1.20 or of earlier versions.

use super::toolkit::{
    CheckedTest, ErrorText, MAX_FRAMES, Message, command, number_in, sum_of_runs,
};
use super::{RawFailure, Runner, RunnerOutput};
use crate::extract::frames::Frame;
use crate::text::{indentation, is_same_file, regex};

pub(super) const RUNNER: Runner = Runner {
    name: "exunit",
    markers: &[START, "s async, ", "Randomized with seed ", "_test.exs:"],
    wraps: &[],
    parse,
    reproduce,
};

const START: &str = "Running ExUnit with seed";
/// Stands for the tests of a module whose `setup_all` failed.
const SETUP_ALL: &str = "setup_all";
/// The indentation of an entry's lines.
const MARGIN: &str = "     ";
const APPLICATIONS_OF_THE_RUNTIME: &[&str] = &[
    "elixir", "erts", "ex_unit", "kernel", "logger", "mix", "stdlib",
];

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let (module, title) = test.name().split_once(" > ")?;
    let filter = if title == SETUP_ALL {
        format!("--only=module:{module}")
    } else {
        format!("--only=test:{title}")
    };
    Some(command(&["mix", "test", test.file()?, &filter]))
}

#[derive(Default)]
struct Run {
    failed: Vec<RawFailure>,
    /// Entries for a `setup_all`, which the totals do not count as failures.
    failed_modules: usize,
    has_started: bool,
    has_stopped_early: bool,
    /// Other runners word their totals alike, but do not print them after the time.
    awaits_totals: bool,
}

struct Totals {
    ran: usize,
    failed: usize,
    /// Tests that did not run because their `setup_all` failed.
    invalid: usize,
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut outputs = Vec::new();
    let mut run = Run::default();
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        if let Some(failure) = failed_test(lines, at) {
            at = failure.span.end;
            run.failed.push(failure);
            continue;
        }
        if let Some(failure) = failed_module(lines, at) {
            at = failure.span.end;
            run.failed.push(failure);
            run.failed_modules += 1;
            continue;
        }
        if line.starts_with(START) {
            outputs.push(std::mem::take(&mut run).without_totals());
            run.has_started = true;
        } else if line.contains("--max-failures reached") {
            run.has_stopped_early = true;
        } else if line.starts_with("Finished in ") {
            run.awaits_totals = true;
        } else if run.awaits_totals
            && let Some(totals) = Totals::of(line)
        {
            outputs.push(std::mem::take(&mut run).with(&totals));
        }
        at += 1;
    }
    outputs.push(run.without_totals());
    sum_of_runs(outputs)
}

impl Run {
    fn with(self, totals: &Totals) -> RunnerOutput {
        let modules = self.failed_modules.max(usize::from(totals.invalid > 0));
        RunnerOutput {
            counted: totals.failed.saturating_add(modules),
            ran: (!self.has_stopped_early && modules == 0).then_some(totals.ran),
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

impl Totals {
    fn of(line: &str) -> Option<Self> {
        if line.starts_with("Result: ") {
            return Self::of_a_result(line);
        }
        if !line.contains(" failure") {
            return None;
        }
        // Where the excluded tests are in parentheses, they are not among those counted before.
        let totals = regex!(concat!(
            r"^((?:\d+ (?:doctests?|tests?|propert(?:y|ies)|features?|scenarios?), )+)(\d+) failures?",
            r"((?:, \d+ (?:excluded|invalid|skipped))*)(?: \(\d+ excluded\))?$",
        ));
        let parts = totals.captures(line)?;
        Some(Self {
            ran: sum_of_numbers(&parts[1]).saturating_sub(sum_of_numbers(&parts[3])),
            failed: number_in(&parts, 2),
            invalid: invalid_in(line),
        })
    }

    /// `Result: 5 passed` or `Result: 4/5 passed, 1 skipped`
    fn of_a_result(line: &str) -> Option<Self> {
        let parts = regex!(r"^Result: (\d+)(?:/(\d+))? (?:passed|tests)\b").captures(line)?;
        let passed = number_in(&parts, 1);
        let ran = number_in(&parts, 2).max(passed);
        Some(Self {
            ran,
            failed: ran - passed,
            invalid: invalid_in(line),
        })
    }
}

fn sum_of_numbers(text: &str) -> usize {
    let numbers = text.split(' ').filter_map(|word| word.parse().ok());
    numbers.fold(0, usize::saturating_add)
}

fn invalid_in(totals: &str) -> usize {
    let found = regex!(r"(\d+) invalid").captures(totals);
    found.map_or(0, |found| number_in(&found, 1))
}

/// What follows the number in `  1) text`.
fn numbered(line: &str) -> Option<&str> {
    let number = line.trim_start_matches(' ');
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.strip_prefix(") ")
        .filter(|_| rest.len() < number.len())
}

fn body<'a, 'b>(lines: &'b [&'a str], heading: usize) -> &'b [&'a str] {
    let below = &lines[heading + 1..];
    let is_inside = |line: &&&str| line.is_empty() || line.starts_with(MARGIN);
    &below[..below.iter().take_while(is_inside).count()]
}

fn failed_test(lines: &[&str], at: usize) -> Option<RawFailure> {
    let (title, module) = numbered(lines[at])?.strip_suffix(')')?.rsplit_once(" (")?;
    let parameters = lines.get(at + 1)?.trim_start().strip_prefix("Parameters: ");
    let place_at = at + 1 + usize::from(parameters.is_some());
    let place = regex!(r"^ {5}(\S.*\.exs?):(\d+)$").captures(lines.get(place_at)?)?;
    let body = body(lines, place_at);
    let (message, frames) = error_in(body);
    let own = frames
        .iter()
        .find(|frame| is_same_file(&frame.file, &place[1]));
    Some(RawFailure {
        name: match parameters {
            Some(parameters) => format!("{module} {parameters} > {title}"),
            None => format!("{module} > {title}"),
        },
        file: Some(place[1].to_owned()),
        line: own.and_then(|frame| frame.line).or(place[2].parse().ok()),
        span: at..place_at + 1 + body.len(),
        message,
        frames,
        ..RawFailure::default()
    })
}

fn failed_module(lines: &[&str], at: usize) -> Option<RawFailure> {
    let (module, _) = numbered(lines[at])?.split_once(": failure on setup_all callback")?;
    let body = body(lines, at);
    let (message, frames) = error_in(body);
    let own = frames
        .iter()
        .find(|frame| frame.file.ends_with("_test.exs"));
    Some(RawFailure {
        name: format!("{module} > {SETUP_ALL}"),
        file: own.map(|frame| frame.file.clone()),
        line: own.and_then(|frame| frame.line),
        span: at..at + 1 + body.len(),
        message,
        frames,
        ..RawFailure::default()
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Error,
    Code,
    Trace,
    /// How to change the timeout.
    Advice,
}

/// The code of a failed assertion is not shown. It still counts, since "Expected truthy, got false"
/// does not tell one assertion of a test from the next.
fn error_in(body: &[&str]) -> (ErrorText, Vec<Frame>) {
    let (mut error, mut code, mut frames) = (Vec::new(), Vec::new(), Vec::new());
    let mut part = Part::Error;
    for line in body.iter().filter(|line| !line.is_empty()) {
        let text = line.trim_start();
        if text == "The following output was logged:" {
            break;
        }
        if indentation(line) == MARGIN.len() {
            part = match text.split(' ').next() {
                Some("code:" | "doctest:") => Part::Code,
                Some("stacktrace:") => Part::Trace,
                _ if text.starts_with("where \"x\" is the timeout") => Part::Advice,
                _ => Part::Error,
            };
        }
        match part {
            Part::Error => error.push(in_usual_words(text)),
            Part::Code => code.push(text),
            Part::Trace => frames.extend(frame(text)),
            Part::Advice => {}
        }
        if text.ends_with(" You can change the timeout:") {
            part = Part::Advice;
        }
    }
    // Where a test was when its time ran out is chance.
    if body
        .iter()
        .any(|line| line.contains("(ExUnit.TimeoutError)"))
    {
        code.clear();
        frames.iter_mut().for_each(|frame| frame.function = None);
    }
    frames.truncate(MAX_FRAMES);
    let shown: Vec<&str> = error.iter().map(String::as_str).collect();
    let whole: Message = shown.iter().copied().chain(code).collect();
    (whole.text_showing(&shown), frames)
}

/// `** (KeyError) text` as `KeyError: text`, which the patterns know, and without the numbers of
/// processes, which differ from run to run.
fn in_usual_words(text: &str) -> String {
    let text = text.trim_end_matches(" You can change the timeout:");
    let text = regex!(r"^\*\* \(([A-Z][\w.]*[a-z]\w*)\) ").replace(text, "$1: ");
    regex!(r"#(PID|Port|Reference)<[\d.]+>")
        .replace_all(&text, "#$1<…>")
        .into_owned()
}

/// `(shop 0.1.0) lib/cart.ex:7: Shop.Cart.price/1`
fn frame(text: &str) -> Option<Frame> {
    let parts = regex!(r"^(?:\((\w+)[^)]*\) )?([^\s:]+):(\d+): (.+)$").captures(text)?;
    let application = parts.get(1).map_or("", |name| name.as_str());
    (!APPLICATIONS_OF_THE_RUNTIME.contains(&application)).then(|| Frame {
        function: Some(parts[4].to_owned()),
        ..Frame::at(&parts[2], &parts[3])
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract::TestToRun;

    const ENTRY: &str = "  1) test pays (Shop.CartTest)\n     test/cart_test.exs:3\n     Expected truthy, got false\n     code: assert paid?\n";

    fn read(log: &str) -> RunnerOutput {
        parse(&log.lines().collect::<Vec<_>>())
    }

    #[test]
    fn the_totals_of_each_version_leave_out_tests_that_did_not_run() {
        for totals in [
            "1 doctest, 5 tests, 1 failure, 2 excluded, 1 skipped",
            "1 property, 3 tests, 1 failure, 1 skipped (2 excluded)",
            "\nResult: 2/3 passed, 1 skipped, 2 excluded\nFailed: 1 test",
        ] {
            let output = read(&format!("{ENTRY}\nFinished in 0.1 seconds\n{totals}"));
            assert_eq!(
                (output.counted, output.ran, output.unfinished),
                (1, Some(3), false),
                "{totals}"
            );
        }
    }

    #[test]
    fn a_run_that_left_tests_out_has_no_total() {
        let stopped = read(&format!(
            "{ENTRY}--max-failures reached, aborting test suite\nFinished in 1 seconds\n1 test, 1 failure"
        ));
        assert_eq!((stopped.counted, stopped.ran), (1, None));
        let invalid = read("Finished in 1 seconds\n2 tests, 0 failures, 2 invalid");
        assert_eq!((invalid.counted, invalid.ran), (1, None));
    }

    #[test]
    fn a_later_run_does_not_finish_one_that_died() {
        let log = format!("{START}: 1\n..\n{START}: 2\nFinished in 1 seconds\n2 tests, 0 failures");
        assert!(read(&log).unfinished);
    }

    #[test]
    fn two_assertions_with_one_message_are_told_apart() {
        let digest = |log: &str| read(log).failed[0].message.digest();
        assert_ne!(digest(ENTRY), digest(&ENTRY.replace("paid?", "empty?")));
    }

    #[test]
    fn the_totals_of_other_runners_are_left_alone() {
        for log in [
            "Finished in 1 second\n2 examples, 1 failure",
            "Finished in 0.1 seconds.\n2 tests, 2 assertions, 1 failures, 0 errors",
            "2 tests, 1 failure",
        ] {
            assert!(read(log).is_empty(), "{log}");
        }
    }

    #[test]
    fn a_test_is_selected_by_its_title_and_a_failed_setup_by_its_module() {
        let filter = |name| {
            let test = TestToRun {
                runner: RUNNER.name,
                name,
                file: Some("test/cart_test.exs"),
                scope: None,
            };
            reproduce(&CheckedTest::of(test)?)?.pop()
        };
        assert_eq!(
            filter("Shop.CartTest > test 2 > 1").unwrap(),
            "--only=test:test 2 > 1"
        );
        assert_eq!(
            filter("Shop.CartTest > setup_all").unwrap(),
            "--only=module:Shop.CartTest"
        );
    }
}
