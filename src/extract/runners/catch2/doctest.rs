//! doctest 2, for C++.

use super::{FailedCheck, Heading, Run, SEPARATOR, Totals, is_rule, place};
use crate::extract::runners::toolkit::{Message, as_assertion, sum_of_runs};
use crate::extract::runners::{Runner, RunnerOutput};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "doctest",
    markers: &[PREFIX],
    wraps: &[],
    parse,
    // The output does not name the binary.
    reproduce: |_| None,
};

pub(super) const PREFIX: &str = "[doctest] ";

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut runs = Vec::new();
    let mut run = Run::default();
    for (at, line) in lines.iter().enumerate() {
        let own = line.strip_prefix(PREFIX).unwrap_or_default();
        if own.starts_with("run with ") {
            runs.push(std::mem::take(&mut run).finish(None));
            run.has_started = true;
        } else if let Some(totals) = Totals::read(own) {
            runs.push(std::mem::take(&mut run).finish(Some(totals)));
        } else if let Some(heading) = heading(lines, at) {
            run.headings.push((heading, Vec::new()));
            run.has_started = true;
        } else if line.ends_with(" marking it as not failed") || line.ends_with(" as not failed!") {
            forget_the_last_case(&mut run);
        } else if let Some(check) = failed_check(lines, at) {
            run.has_crashed |= check.error.starts_with("test case CRASHED");
            run.add(check);
        }
    }
    runs.push(run.finish(None));
    sum_of_runs(runs)
}

/// It is allowed or expected to fail.
fn forget_the_last_case(run: &mut Run) {
    let Some((last, _)) = run.headings.pop() else {
        return;
    };
    while run
        .headings
        .pop_if(|(heading, _)| heading.case == last.case)
        .is_some()
    {}
}

/// A rule, the case's place, then its suite, its title and its subcases.
fn heading(lines: &[&str], at: usize) -> Option<Heading> {
    if !is_rule(lines[at], b'=') {
        return None;
    }
    let declared = place(lines.get(at + 1)?.strip_suffix(':')?)?;
    let mut heading = Heading {
        declared: Some(declared),
        at: at + 1,
        ..Heading::default()
    };
    let mut suite = String::new();
    let titles = lines[at + 2..]
        .iter()
        .take_while(|line| !line.is_empty() && !is_rule(line, b'='));
    for line in titles {
        if let Some(name) = line.strip_prefix("TEST SUITE: ") {
            suite = format!("{name}{SEPARATOR}");
        } else if !heading.case.is_empty() {
            heading.sections.push(line.trim_start().to_owned());
        } else if line.starts_with("TEST CASE: ") || line.starts_with("  Scenario: ") {
            let title = line.trim_start_matches("TEST CASE: ").trim_start();
            heading.case = format!("{suite}{title}");
        }
    }
    (!heading.case.is_empty()).then_some(heading)
}

fn failed_check(lines: &[&str], at: usize) -> Option<FailedCheck> {
    let line = lines[at];
    if !line.contains("ERROR: ") && !line.contains(": error: ") {
        return None;
    }
    let check = regex!(r"^(.+?[:(]\d+\)?): (?:(?:FATAL )?ERROR|error): (.*)$");
    let (_, [position, words]) = check.captures(line)?.extract();
    let is_inside =
        |line: &&&str| !line.is_empty() && !is_rule(line, b'=') && !check.is_match(line);
    let rest = lines[at + 1..].iter().take_while(is_inside);
    let end = at + 1 + rest.clone().count();
    let values = rest
        .map(|line| line.trim_start())
        .take_while(|line| !line.starts_with("logged: "));
    let text = std::iter::once(words)
        .chain(values)
        .collect::<Message>()
        .text();
    let is_assertion = regex!(r"^(?:CHECK|REQUIRE)\w*\(").is_match(words)
        && !words.contains(") THREW exception: ");
    Some(FailedCheck {
        place: place(position)?,
        error: if is_assertion {
            as_assertion(text)
        } else {
            text
        },
        lines: at..end,
    })
}
