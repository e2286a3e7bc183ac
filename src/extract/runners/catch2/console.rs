//! Catch2 2 and 3.

use super::{FailedCheck, Heading, RULE_WIDTH, Run, Totals, is_rule, place};
use crate::extract::runners::toolkit::{MAX_LINES_SEARCHED, Message, as_assertion, sum_of_runs};
use crate::extract::runners::{Runner, RunnerOutput};
use crate::text::{indentation, regex};

pub(super) const RUNNER: Runner = Runner {
    name: "catch2",
    markers: &[BANNER, ": FAILED:", "test cases: ", PASSED],
    wraps: &[],
    parse,
    // The output does not say where the binary is.
    reproduce: |_| None,
};

const BANNER: &str = " host application.";
const PASSED: &str = "All tests passed (";

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut runs = Vec::new();
    let mut run = Run::default();
    for (at, line) in lines.iter().enumerate() {
        if line.ends_with(BANNER) && line.contains(" is a Catch") {
            runs.push(std::mem::take(&mut run).finish(None));
            run.has_started = true;
        } else if let Some(totals) = totals(line) {
            runs.push(std::mem::take(&mut run).finish(Some(totals)));
        } else if let Some(heading) = heading(lines, at) {
            run.headings.push((heading, Vec::new()));
            run.has_started = true;
        } else if let Some(check) = failed_check(lines, at) {
            run.has_crashed |= check.error.contains("due to a fatal error condition");
            run.add(check);
        }
    }
    runs.push(run.finish(None));
    sum_of_runs(runs)
}

fn totals(line: &str) -> Option<Totals> {
    let Some(passed) = line.strip_prefix(PASSED) else {
        return Totals::read(line);
    };
    let parts = regex!(r"^\d+ assertions? in (\d+) test cases?\)$").captures(passed)?;
    Some(Totals {
        ran: parts[1].parse().ok()?,
        ..Totals::default()
    })
}

/// The heading that ends in a rule of dots on the line `at`: titles between two rules, then a place.
fn heading(lines: &[&str], at: usize) -> Option<Heading> {
    if !is_rule(lines[at], b'.') {
        return None;
    }
    let rule_before = |end: usize| {
        let searched = end.saturating_sub(MAX_LINES_SEARCHED)..end;
        searched.rev().find(|at| is_rule(lines[*at], b'-'))
    };
    let end = rule_before(at)?;
    let start = rule_before(end)? + 1;
    let mut titles = unwrapped(&lines[start..end]).into_iter();
    Some(Heading {
        case: titles.next()?,
        sections: titles.collect(),
        declared: place(&lines[end + 1..at].concat()),
        at: start,
    })
}

/// A long title goes on under its own start, or under what follows its first colon.
fn unwrapped(lines: &[&str]) -> Vec<String> {
    let mut titles: Vec<String> = Vec::new();
    let (mut hanging, mut above) = (0, "");
    for line in lines {
        let (depth, text) = (indentation(line), line.trim_start());
        let word = text.split(' ').next().unwrap_or(text);
        let had_no_room = above.len() + 1 + word.len() >= RULE_WIDTH;
        match titles.last_mut() {
            Some(title) if depth == 0 || (depth == hanging && had_no_room) => {
                title.push(' ');
                title.push_str(text);
            }
            _ => {
                titles.push(text.to_owned());
                hanging = line.find(": ").map_or(depth, |colon| colon + 2);
            }
        }
        above = line;
    }
    titles
}

fn failed_check(lines: &[&str], at: usize) -> Option<FailedCheck> {
    let place = place(lines[at].strip_suffix(": FAILED:")?)?;
    let label = regex!(r"^(?:with|due to|explicitly with|because) .*:$");
    let mut parts: Vec<String> = Vec::new();
    let mut end = at + 1;
    while let Some(line) = lines.get(end) {
        // A message may have a blank line in it.
        let goes_on = line.is_empty()
            && lines
                .get(end + 1)
                .is_some_and(|next| next.starts_with("  "));
        if line.ends_with(": FAILED:")
            || !(goes_on || line.starts_with("  ") || label.is_match(line))
        {
            break;
        }
        // The text under a label is wrapped at any word.
        match parts.last_mut() {
            Some(part) if line.starts_with(' ') => {
                part.push(' ');
                part.push_str(line.trim_start());
            }
            _ if goes_on => {}
            _ => parts.push(line.trim_start().to_owned()),
        }
        end += 1;
    }
    // Only some versions print this.
    parts.retain(|part| part != "{Unknown expression after the reported line}");
    // With several messages, all but the last are what the test logged.
    let is_an_error = parts.last().is_some_and(|part| {
        part.starts_with("due to unexpected exception with message:")
            || part.starts_with("explicitly with message:")
    });
    let text = parts.iter().map(String::as_str).collect::<Message>().text();
    let text = if text.is_empty() {
        "FAILED".into()
    } else {
        text
    };
    Some(FailedCheck {
        place,
        error: if is_an_error {
            text
        } else {
            as_assertion(text)
        },
        lines: at..end,
    })
}
