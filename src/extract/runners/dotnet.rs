//! `dotnet test`: VSTest's console logger, old and new, and Microsoft.Testing.Platform, under any
//! framework.
//!
//! Assemblies run at once and their lines interleave, so a step is read as one run.

use std::collections::HashSet;

use super::toolkit::{CheckedTest, FailureKey, MAX_FRAMES, Message, command};
use super::{RawFailure, Runner, RunnerOutput};
use crate::extract::frames::Frame;

use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "dotnet test",
    markers: &[
        "Test run for ",
        "! - Failed:",
        "!  - Failed:",
        "Total tests: ",
        "Test run summary: ",
        "[xUnit.net ",
        "  Error Message:",
        ".dll (net",
    ],
    wraps: &[],
    parse,
    reproduce,
};

const ABORTED: &[&str] = &[
    "The active test run was aborted",
    "The active Test Run was aborted",
    "Test Run Aborted",
    "Test Run Canceled",
    "Test run summary: Aborted",
    "Testhost process ",
];
const FRAMEWORKS: &[&str] = &[
    "System.",
    "Xunit.",
    "NUnit.",
    "Microsoft.VisualStudio.",
    "Microsoft.Testing.",
];

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let filter = format!("FullyQualifiedName~{}", test.name_without_case());
    Some(command(&["dotnet", "test", "--filter", &filter]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let totals = Totals::of(lines);
    let headers: Vec<_> = (0..lines.len())
        .filter_map(|at| Some((at, header(lines, at)?)))
        .collect();
    let ends = headers
        .iter()
        .skip(1)
        .map(|(at, _)| *at)
        .chain([lines.len()]);
    let mut failed: Vec<_> = headers
        .iter()
        .zip(ends)
        .map(|((at, name), end)| failure(name, &lines[..end], *at))
        .collect();
    let described: HashSet<_> = headers.iter().map(|(_, name)| *name).collect();
    let missing = if totals.summaries == 0 {
        usize::MAX
    } else {
        totals.failed.saturating_sub(failed.len())
    };
    failed.extend(
        only_named(lines)
            .filter(|test| !described.contains(test.name.as_str()))
            .take(missing),
    );

    // Each target framework repeats a failure. With another error it is a second one.
    let unnamed = totals.failed.saturating_sub(failed.len());
    let mut known = HashSet::new();
    failed.retain(|test| known.insert(FailureKey::of(test)));
    let lacks_summary = totals.summaries < totals.assemblies.max(usize::from(!failed.is_empty()));
    RunnerOutput {
        counted: failed.len().saturating_add(unnamed),
        ran: (totals.summaries > 0).then(|| totals.passed.saturating_add(totals.failed)),
        unfinished: totals.was_aborted || lacks_summary,
        failed,
        retried: Vec::new(),
    }
}

#[derive(Default)]
struct Totals {
    passed: usize,
    failed: usize,
    assemblies: usize,
    summaries: usize,
    was_aborted: bool,
}

impl Totals {
    fn of(lines: &[&str]) -> Self {
        let mut totals = Self::default();
        let mut is_in_summary = false;
        for line in lines.iter().map(|line| line.trim_start()) {
            if is_in_summary && regex!(r"^\w+: \d+$|^$|\.(?:dll|exe) \(.*\) \w+").is_match(line) {
                totals.add(line);
                continue;
            }
            is_in_summary =
                line.starts_with("Total tests: ") || line.starts_with("Test run summary: ");
            if is_in_summary || is_one_line_summary(line) {
                totals.summaries += 1;
                totals.add(line);
            }
            totals.assemblies += usize::from(line.starts_with("Test run for "));
            if line.starts_with("No test is available in ")
                || line.starts_with("No test matches the given ")
            {
                totals.assemblies = totals.assemblies.saturating_sub(1);
            }
            totals.was_aborted |= ABORTED.iter().any(|words| line.starts_with(words))
                || (line.starts_with("[xUnit.net ") && line.contains("Catastrophic failure"));
        }
        totals
    }

    fn add(&mut self, line: &str) {
        let counts = regex!(r"\b([Ff]ailed|error|Passed|succeeded): +(\d+)").captures_iter(line);
        for (_, [outcome, number]) in counts.map(|found| found.extract()) {
            let total = if matches!(outcome, "Passed" | "succeeded") {
                &mut self.passed
            } else {
                &mut self.failed
            };
            *total = total.saturating_add(number.parse().unwrap_or(usize::MAX));
        }
    }
}

fn is_one_line_summary(line: &str) -> bool {
    line.contains("- Failed: ") && regex!(r"^\s*\w+! +- Failed: +\d+, Passed: ").is_match(line)
}

/// The name of the test whose failure is described from this line on.
fn header<'a>(lines: &[&'a str], at: usize) -> Option<&'a str> {
    let line = lines[at];
    let pattern = if line.starts_with("failed ") {
        regex!(r"^failed (?:\(canceled\) )?(.+) \((?:\d+[dhms] )*\d+m?s\)$")
    } else if ["Failed ", "X "]
        .iter()
        .any(|start| line.trim_start().starts_with(start))
    {
        let mut following = lines
            .iter()
            .skip(at + 1)
            .take(4)
            .filter(|line| !line.starts_with("[xUnit.net "));
        if following
            .next()
            .is_some_and(|next| matches!(next.trim(), "Error Message:" | "Stack Trace:"))
        {
            regex!(r"^\s*(?:Failed|X) +(.+?)(?: \[(?:< ?)?(?:\d+ ?(?:ms|[hms]) ?)+\])?$")
        } else {
            regex!(r"^  Failed ([\w.+]+(?: ?\(.*\))?) \[(?:< )?(?:\d+ (?:ms|[hms]) ?)+\]$")
        }
    } else {
        return None;
    };
    Some(pattern.captures(line)?.get(1)?.as_str())
}

/// The tests that xUnit announces as they fail. A quiet or crashed run says no more about them.
fn only_named<'a>(lines: &'a [&str]) -> impl Iterator<Item = RawFailure> + 'a {
    lines.iter().enumerate().filter_map(|(at, line)| {
        let name = line
            .strip_prefix("[xUnit.net ")?
            .strip_suffix(" [FAIL]")?
            .split_once(']')?
            .1
            .trim();
        Some(RawFailure {
            name: name.to_owned(),
            span: at..at + 1,
            ..RawFailure::default()
        })
    })
}

fn ends_failure(line: &str) -> bool {
    let next = regex!(concat!(
        r"^\s*(?:Standard (?:Output|Error) Messages:|Debug Traces Messages:|(?:Standard|Error) output$|Results File: ",
        r"|Test [Rr]un (?:for |summary: |Failed|Aborted)|Total tests: |The active test run )",
        r"|^(?:  )?(?:Passed|Skipped|√|!) +\S|^(?:passed|skipped) \S",
    ));
    next.is_match(line) || is_one_line_summary(line)
}

/// The failure whose header is at `start`. `lines` end before the next one.
fn failure(name: &str, lines: &[&str], start: usize) -> RawFailure {
    // The testing platform indents all of a failure. VSTest indents only a message's first line.
    let is_indented = lines[start].starts_with("failed ");
    let mut message = Message::default();
    let mut frames = Vec::new();
    let mut end = start + 1;
    let mut is_in_trace = false;
    for (at, line) in lines
        .iter()
        .enumerate()
        .skip(start + 1)
        .filter(|(_, line)| !line.starts_with("[xUnit.net "))
    {
        let is_outdented = !line.starts_with(' ') && !line.starts_with("--");
        if ends_failure(line)
            || (is_indented && is_outdented && !line.is_empty())
            || (is_in_trace && line.is_empty())
        {
            break;
        }
        end = at + 1;
        let text = line.trim();
        if let Some(frame) = frame(text) {
            is_in_trace |= is_indented;
            if frames.len() < MAX_FRAMES {
                frames.push(frame);
            }
        } else if text == "Stack Trace:" {
            is_in_trace = true;
        } else if !is_in_trace && !is_boilerplate(text) {
            message.push(text);
        }
    }
    let (name, own) = qualified(name, &frames);
    frames.retain(|frame| !frame.file.is_empty() && !is_of_a_framework(frame));
    let place = own
        .filter(|frame| !frame.file.is_empty())
        .or_else(|| frames.last().cloned());
    RawFailure {
        name,
        line: place.as_ref().and_then(|frame| frame.line),
        file: place.map(|frame| frame.file),
        message: message.text(),
        frames,
        span: start..end,
        ..RawFailure::default()
    }
}

fn is_boilerplate(text: &str) -> bool {
    text.is_empty()
        || text == "Error Message:"
        || (text.starts_with("from ") && text.contains(" (net"))
}

fn is_of_a_framework(frame: &Frame) -> bool {
    frame
        .function
        .as_ref()
        .is_some_and(|function| FRAMEWORKS.iter().any(|prefix| function.starts_with(prefix)))
}

/// A frame, whose file is empty where there are no symbols.
fn frame(text: &str) -> Option<Frame> {
    let found = regex!(r"^([^\s(]+) ?\(.*?\)(?: in (.+):(?:line )?(\d+))?$")
        .captures(text.strip_prefix("at ")?)?;
    let function = regex!(r"<(\w+)>d__\d+\.MoveNext$")
        .replace(&found[1], "$1")
        .into_owned();
    // A deterministic build writes `/_/` for the repository's root.
    let file = found
        .get(2)
        .map_or("", |file| file.as_str().trim_start_matches("/_/"))
        .to_owned();
    Some(Frame {
        function: Some(function),
        file,
        line: found.get(3).and_then(|line| line.as_str().parse().ok()),
    })
}

/// The full name, and the test's own frame. NUnit and MSTest print only the method, so its class
/// comes from that frame.
fn qualified(name: &str, frames: &[Frame]) -> (String, Option<Frame>) {
    let path = name.split('(').next().unwrap_or(name).trim_end();
    let suffix = format!(".{}", path.rsplit('.').next().unwrap_or(path));
    let own = frames
        .iter()
        .rev()
        .find_map(|frame| Some((frame.function.as_ref()?.strip_suffix(&suffix)?, frame)));
    match own {
        Some((class, frame)) if !path.contains('.') => {
            (format!("{class}.{name}"), Some(frame.clone()))
        }
        _ => (name.to_owned(), own.map(|(_, frame)| frame.clone())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quiet_xunit_run_names_its_tests() {
        let output = parse(&[
            "[xUnit.net 00:00:00.31]     Shop.CartTests.Adds [FAIL]",
            "Failed!  - Failed:     2, Passed:     3, Skipped:     0, Total:     5, Duration: 9 ms - Shop.dll (net8.0)",
        ]);
        assert_eq!(
            (output.failed[0].name.as_str(), output.counted, output.ran),
            ("Shop.CartTests.Adds", 2, Some(5))
        );
    }

    #[test]
    fn an_assembly_without_a_summary_is_unfinished_unless_it_has_no_tests() {
        assert!(parse(&["Test run for /a.dll (.NETCoreApp,Version=v8.0)"]).unfinished);
        assert!(
            parse(&[
                "Test run for /a.dll (.NETCoreApp,Version=v8.0)",
                "No test is available in /a.dll."
            ])
            .is_empty()
        );
    }

    #[test]
    fn other_failures_are_no_tests() {
        assert!(
            parse(&[
                "  Failed to restore /src/Shop.csproj (in 2 sec).",
                "Failed to connect [3 ms]"
            ])
            .is_empty()
        );
    }
}
