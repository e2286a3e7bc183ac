//! One line of XCTest, of xcodebuild, or of a formatter that rewords them.

use crate::extract::runners::toolkit::number_in;
use crate::text::regex;

/// The suites that hold all the others.
const OUTERMOST_SUITES: &[&str] = &["All tests", "Selected tests"];

/// A test's `name` is `Class.method`, since most forms leave out the module.
pub(super) enum Event<'a> {
    RunStarted,
    SuiteStarted(&'a str),
    SuiteEnded {
        is_outermost: bool,
    },
    Totals {
        ran: usize,
        errors: usize,
    },
    Started {
        name: String,
        is_a_repetition: bool,
    },
    Error {
        name: String,
        place: Option<Place<'a>>,
        text: &'a str,
    },
    Ended {
        name: String,
        outcome: Outcome,
    },
    EndedInParallel {
        name: String,
        outcome: Outcome,
    },
    /// xcbeautify's line for a parallel test without its class. On Actions, a failed test and a
    /// skipped one read alike.
    EndedVaguely,
    Crashed,
    /// `swift test --parallel` started a test, whose output it prints only if the test fails.
    Scheduled,
    ListStarted,
    Verdict {
        has_passed: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Passed,
    Failed,
    Skipped,
}

#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub file: &'a str,
    pub line: &'a str,
}

impl<'a> Event<'a> {
    pub fn of(line: &'a str) -> Option<Self> {
        let text = line.trim_start();
        if text.starts_with("Executed ") {
            return Self::of_totals(text);
        }
        if OUTERMOST_SUITES.contains(&line) {
            return Some(Self::RunStarted);
        }
        match text.trim_start_matches("▸ ") {
            "Failing tests:" => return Some(Self::ListStarted),
            "** TEST FAILED **" | "** TEST EXECUTE FAILED **" => {
                return Some(Self::Verdict { has_passed: false });
            }
            "** TEST SUCCEEDED **"
            | "** TEST EXECUTE SUCCEEDED **"
            | "Test Succeeded"
            | "Test Execute Succeeded" => return Some(Self::Verdict { has_passed: true }),
            _ => {}
        }
        Self::of_a_case(line)
            .or_else(|| Self::of_an_error(line))
            .or_else(|| Self::of_a_suite(line))
            .or_else(|| Self::of_a_formatted_parallel_case(line))
            .or_else(|| is_a_crash(line).then_some(Self::Crashed))
            .or_else(|| is_scheduled(line).then_some(Self::Scheduled))
    }

    fn of_totals(text: &str) -> Option<Self> {
        let totals = regex!(
            r"^Executed (\d+) tests?, with (?:(\d+) tests? skipped and )?(\d+) failures? \(\d+ unexpected\)"
        );
        let parts = totals.captures(text)?;
        Some(Self::Totals {
            ran: number_in(&parts, 1).saturating_sub(number_in(&parts, 2)),
            errors: number_in(&parts, 3),
        })
    }

    /// What a test printed without a line break may come first.
    fn of_a_case(line: &'a str) -> Option<Self> {
        if !line.contains("ase '") {
            return None;
        }
        let case = regex!(r"Test [Cc]ase '(.+?)' (started|passed|failed|skipped|exceeded)( on ')?");
        let parts = case.captures(line)?;
        let name = test_name(&parts[1]);
        let outcome = match &parts[2] {
            "passed" => Outcome::Passed,
            "failed" => Outcome::Failed,
            "skipped" => Outcome::Skipped,
            "exceeded" => return Some(Self::Crashed),
            _ => {
                return Some(Self::Started {
                    name,
                    is_a_repetition: line.contains(" (Iteration ")
                        && !line.contains(" (Iteration 1 of "),
                });
            }
        };
        if parts.get(3).is_some() {
            return Some(Self::EndedInParallel { name, outcome });
        }
        Some(Self::Ended { name, outcome })
    }

    fn of_an_error(line: &'a str) -> Option<Self> {
        let (place, rest) = line.split_once(": error: ")?;
        let parts = regex!(r"^(-\[\S+ .+?\]|\w+\.\w+) :(?: |$)(.*)").captures(rest)?;
        Some(Self::Error {
            name: test_name(&parts[1]),
            place: Place::of(place),
            text: parts.get(2)?.as_str(),
        })
    }

    /// The formatters may drop the quotes and the time.
    fn of_a_suite(line: &'a str) -> Option<Self> {
        let rest = line.strip_prefix("Test Suite ")?;
        let parts = regex!(r"^'?(.+?)'? (started|passed|failed)(?: at .*)?$").captures(rest)?;
        let suite = parts.get(1)?.as_str();
        let is_outermost = OUTERMOST_SUITES.contains(&suite);
        Some(match &parts[2] {
            "started" if is_outermost => Self::RunStarted,
            "started" => Self::SuiteStarted(suite),
            _ => Self::SuiteEnded { is_outermost },
        })
    }

    /// `    ✖ [CartTests] testAdds on 'Clone 1 of iPhone' (0.1 seconds)`
    fn of_a_formatted_parallel_case(line: &str) -> Option<Self> {
        if !line.ends_with(" seconds)") || !line.contains(" on '") {
            return None;
        }
        let parts = regex!(r"^    (?:([✔✖]) )?(?:\[(\S+)\] )?(\S+) on '").captures(line)?;
        let outcome = match parts.get(1).map(|mark| mark.as_str()) {
            Some("✔") => Outcome::Passed,
            _ => Outcome::Failed,
        };
        let Some(class) = parts.get(2) else {
            return (outcome == Outcome::Failed).then_some(Self::EndedVaguely);
        };
        let name = test_name(&format!("{}.{}", class.as_str(), &parts[3]));
        Some(Self::EndedInParallel { name, outcome })
    }

    /// The lines of xcpretty and xcbeautify that mean something only inside a run. `suite` is the
    /// last heading.
    pub fn of_a_formatter(line: &'a str, suite: &str) -> Option<Self> {
        // On Actions an annotation takes the place of the mark.
        let line = match line.strip_prefix("::error ") {
            Some(annotation) => annotation.split_once("::")?.1,
            None => line,
        };
        let Some(text) = line.strip_prefix("    ") else {
            return is_a_class(line).then_some(Self::SuiteStarted(line));
        };
        let name = |method| test_name(&format!("-[{suite} {method}]"));
        if let Some(parts) = regex!(r"^[✓✔.] (\S+) \([\d.]+ seconds\)$").captures(text) {
            return Some(Self::Ended {
                name: name(parts.get(1)?.as_str()),
                outcome: Outcome::Passed,
            });
        }
        let parts = regex!(r"^(?:[✗✖x] (\w+)|(test\w*)), (.*)").captures(text)?;
        Some(Self::Error {
            name: name(parts.get(1).or(parts.get(2))?.as_str()),
            place: None,
            text: parts.get(3)?.as_str(),
        })
    }
}

impl<'a> Place<'a> {
    /// `None` for `<unknown>:0`.
    fn of(text: &'a str) -> Option<Self> {
        let (file, line) = text.trim_start().rsplit_once(':')?;
        (file.contains('.') && line.parse::<u32>().is_ok()).then_some(Self { file, line })
    }
}

/// xcpretty ends a run with its failures under their classes, each as `  testAdds, error` with its
/// place below. Gives the name and the place if line `at` is such a place.
pub(super) fn located<'a>(
    lines: &[&'a str],
    at: usize,
    suite: &str,
) -> Option<(String, Place<'a>)> {
    let line = without_fastlanes_prefix(lines[at]);
    let place = Place::of(line.strip_prefix("  ").filter(|it| it.starts_with('/'))?)?;
    let above = without_fastlanes_prefix(lines.get(at.checked_sub(1)?)?);
    let (method, _) = above.strip_prefix("  ")?.split_once(", ")?;
    Some((test_name(&format!("-[{suite} {method}]")), place))
}

/// `Class.method` for `-[Module.Class method]`, `Class.method()` and `Suite/function()`.
fn test_name(printed: &str) -> String {
    let in_brackets = printed
        .strip_prefix("-[")
        .and_then(|rest| rest.strip_suffix(']'));
    match in_brackets.and_then(|inner| inner.split_once(' ')) {
        Some((class, method)) => format!("{}.{method}", class.rsplit('.').next().unwrap_or(class)),
        None => printed.trim_end_matches("()").replace('/', "."),
    }
}

/// The test on a line under "Failing tests:". Older versions group them under `Target:`, and Dart
/// has a list of that title too.
pub(super) fn listed_name(line: &str) -> Option<String> {
    let text = line.trim_start();
    (!text.ends_with(':') && !text.contains(".dart") && !text.starts_with("..."))
        .then(|| test_name(text))
}

fn is_a_class(line: &str) -> bool {
    line.starts_with(|c: char| c.is_ascii_uppercase())
        && line
            .chars()
            .all(|c| c.is_alphanumeric() || c == '_' || c == '.')
        && (line.contains("Test") || line.contains("Spec"))
}

fn is_a_crash(line: &str) -> bool {
    line.contains("Restarting after unexpected exit")
        || line.starts_with("*** Program crashed")
        || line.starts_with("error: ")
            && regex!(r"[Ee]xited with (?:unexpected )?signal").is_match(line)
        || line.starts_with('\t') && line.contains(" encountered an error")
}

fn is_scheduled(line: &str) -> bool {
    line.starts_with('[') && line.contains("] Testing ")
}

/// `Shop/Cart.swift:12: Fatal error: Index out of range`, or an exception of Objective-C.
pub(super) fn fatal_error(line: &str) -> Option<(Option<Place<'_>>, &str)> {
    let start =
        regex!(r"Fatal error|Precondition failed|Assertion failed|\*\*\* Terminating app due to");
    let (before, text) = line.split_at(start.find(line)?.start());
    Some((Place::of(before.trim_end_matches(": ")), text))
}

/// A line of the system's log, or a step of a UI test.
pub(super) fn is_logged(line: &str) -> bool {
    regex!(r"^\d{4}-\d\d-\d\d \d\d:|^ +t = +\S+s ").is_match(line)
}

/// fastlane puts `[10:52:59]: ▸ ` before a formatter's lines.
pub(super) fn without_fastlanes_prefix(line: &str) -> &str {
    let rest = line.strip_prefix('[').and_then(|rest| rest.get(8..));
    rest.and_then(|rest| rest.strip_prefix("]: ▸ "))
        .unwrap_or(line)
}
