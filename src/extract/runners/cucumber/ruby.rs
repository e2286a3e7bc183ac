//! Cucumber for Ruby, with the `pretty` and `progress` formats. A closing list names the scenarios.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::totals::Dialect;
use super::{Errors, Place, Run, exactly, heading, read_runs, with_line};
use crate::extract::runners::toolkit::{CheckedTest, Message, as_assertion, command, sum_of_runs};
use crate::extract::runners::{RawFailure, Runner, RunnerOutput, ruby};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "cucumber-ruby",
    markers: &[" Scenarios:", " scenarios (", "1 scenario ("],
    wraps: &[],
    parse,
    reproduce,
};

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    // Old versions number the rows of an outline, and no title picks one of those.
    let name = regex!(r", [^,]*\(#\d+\)$").replace(test.name(), "");
    let filter = format!("--name={}", exactly(&name));
    Some(command(&[
        "bundle",
        "exec",
        "cucumber",
        &with_line(test.file()?, test.line()),
        &filter,
    ]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut named = HashSet::new();
    let runs = read_runs(lines, Dialect::Ruby, |run| {
        let mut listed = listed(lines, run.lines.clone());
        // parallel_tests ends by listing the failures of all its processes again.
        if run
            .totals
            .is_some_and(|totals| totals.dialect == Dialect::Unknown)
        {
            listed.retain(|scenario| !named.contains(&scenario.place));
        }
        named.extend(listed.iter().map(|scenario| scenario.place));
        read(lines, run, &listed)
    });
    let finished = runs.iter().filter(|run| run.ran.is_some()).count();
    let mut output = sum_of_runs(runs);
    output.unfinished |= finished < ruby::parallel_feature_processes(lines);
    output
}

struct Listed<'a> {
    /// The first word of the list's heading.
    list: &'a str,
    at: usize,
    place: Place<'a>,
    name: &'a str,
}

fn listed<'a>(lines: &[&'a str], run: Range<usize>) -> Vec<Listed<'a>> {
    let entry = regex!(r"^cucumber (?:-p \S+ )*(.+?\.feature(?::\d+)+)(?: # [^:]+: ?(.*))?$");
    let mut listed = Vec::new();
    let mut list = None;
    for at in run {
        let line = lines[at];
        if let Some(list) = list
            && let Some(parts) = entry.captures(line)
            && let Some(place) = parts.get(1).and_then(|place| Place::parse(place.as_str()))
        {
            let name = parts.get(2).map_or("", |name| name.as_str());
            listed.push(Listed {
                list,
                at,
                place,
                name,
            });
        } else {
            list = line.strip_suffix(" Scenarios:");
        }
    }
    listed
}

fn read(lines: &[&str], run: &Run, listed: &[Listed]) -> RunnerOutput {
    let flaky = run.totals.filter(|totals| totals.dialect == Dialect::Ruby);
    let flaky = flaky.map_or(0, |totals| totals.flaky);
    let mut output = RunnerOutput::default();
    if listed.is_empty() && flaky == 0 {
        return output;
    }
    let end = listed.first().map_or(run.lines.end, |first| first.at);
    let printed = printed_errors(lines, run.lines.start..end);
    let mut unlisted = passed_in_the_end(&printed, listed);
    let mut errors = by_scenario(printed, listed, flaky > 0);
    for scenario in listed {
        let failure = errors.take(scenario.place, scenario.name, scenario.at);
        match scenario.list {
            "Flaky" => output.retried.push(failure),
            "Failing" => output.failed.push(failure),
            _ => {
                output.failed.push(failure);
                output.counted += 1;
            }
        }
    }
    if unlisted.len() != flaky {
        unlisted.clear();
    }
    let passed = unlisted.into_iter();
    output
        .retried
        .extend(passed.map(|(name, place)| errors.take(place, name, 0)));
    output
}

struct PrintedError<'a> {
    error: RawFailure,
    /// The heading that it is under. `progress` prints none.
    under: Option<(&'a str, Place<'a>)>,
    /// The lines of feature files in its trace: the step, and the row of an outline.
    steps: Vec<Place<'a>>,
}

/// The scenarios that show an error and are in no list.
fn passed_in_the_end<'a>(
    printed: &[PrintedError<'a>],
    listed: &[Listed<'a>],
) -> Vec<(&'a str, Place<'a>)> {
    let listed: HashSet<_> = listed.iter().map(|scenario| scenario.place).collect();
    let mut seen = HashSet::new();
    printed
        .iter()
        .filter(|error| !error.steps.iter().any(|step| listed.contains(step)))
        .filter_map(|error| error.under)
        .filter(|(_, place)| !listed.contains(place) && seen.insert(*place))
        .collect()
}

fn by_scenario<'a>(
    printed: Vec<PrintedError<'a>>,
    listed: &[Listed<'a>],
    some_are_flaky: bool,
) -> Errors<'a> {
    let failing = listed.iter().filter(|scenario| scenario.list == "Failing");
    let failing: Vec<_> = failing.map(|scenario| scenario.place).collect();
    let by_line: BTreeMap<_, _> = failing.iter().map(|at| ((at.file, at.line), *at)).collect();
    let is_one_each = printed.len() == failing.len();
    let mut errors = Errors::default();
    for (index, printed) in printed.into_iter().enumerate() {
        let mut steps = printed.steps.iter().map(|step| (step.file, step.line));
        let row = steps.clone().find_map(|step| by_line.get(&step).copied());
        let guess = || {
            if is_one_each {
                return failing.get(index).copied();
            }
            let (file, line) = steps.next()?;
            let (_, above) = by_line.range((file, 0)..=(file, line)).next_back()?;
            Some(*above)
        };
        let heading = printed.under.map(|(_, place)| place);
        // The error of a scenario that passed in the end would be given to its neighbour.
        let place = row
            .or(heading)
            .or_else(|| (!some_are_flaky).then(guess).flatten());
        if let Some(place) = place {
            errors.add(place, [printed.error]);
        }
    }
    errors
}

/// An error is a message that ends in its class, then its trace.
fn printed_errors<'a>(lines: &[&'a str], run: Range<usize>) -> Vec<PrintedError<'a>> {
    let lines = &lines[..run.end];
    let mut errors = Vec::new();
    let mut under = None;
    let mut is_listing = false;
    let mut start = run.start;
    let mut at = run.start;
    while let Some(line) = lines.get(at) {
        at += 1;
        if let Some(found) = heading(line) {
            (under, start) = (Some(found), at);
        } else if *line == "(::) failed steps (::)" {
            errors.clear();
            (under, start, is_listing) = (None, at, true);
        } else if is_a_step(line) || (start + 1 == at && is_a_row(line)) {
            start = at;
        } else if line.ends_with(')') && lines.get(at).is_some_and(|next| is_in_trace(next)) {
            let end = at
                + lines[at..]
                    .iter()
                    .take_while(|line| is_in_trace(line))
                    .count();
            let error = printed_error(lines, start..at, end, under);
            // Without a heading or the list, nothing marks the start of a message.
            let has_a_start = under.is_some() || is_listing;
            errors.extend(error.filter(|_| has_a_start && !line.ends_with("(Cucumber::Pending)")));
            (start, at) = (end, end);
        }
    }
    errors
}

/// Whether `line` is a step with the place of its definition, or starts an outline's table.
fn is_a_step(line: &str) -> bool {
    line.starts_with("    ") && regex!(r" # \S+:\d+$|^ {4,6}(?:Examples|Scenarios):").is_match(line)
}

/// Whether `line` is a row of a table.
fn is_a_row(line: &str) -> bool {
    line.trim_start().starts_with("| ") && line.ends_with(" |")
}

fn is_in_trace(line: &str) -> bool {
    let line = line.trim_start();
    ruby::frame(line).is_some() || step_in_trace(line).is_some()
}

fn step_in_trace(line: &str) -> Option<Place<'_>> {
    Place::parse(line.trim_start().split_once(":in ")?.0)
}

fn printed_error<'a>(
    lines: &[&'a str],
    message: Range<usize>,
    end: usize,
    under: Option<(&'a str, Place<'a>)>,
) -> Option<PrintedError<'a>> {
    // Under a heading, what is not indented was printed by a hook.
    let text: Message = lines[message.clone()]
        .iter()
        .filter(|line| under.is_none() || line.starts_with(' '))
        .map(|line| line.trim_start())
        .filter(|line| !line.is_empty())
        .collect();
    let class = regex!(r"(?:^| )\(([A-Z]\w*(?:::\w+)*)\)$").captures(text.last()?)?;
    let trace = &lines[message.end..end];
    let code = trace.iter().filter(|line| step_in_trace(line).is_none());
    // Ruby and the patterns have the class before the message.
    let mut whole = text.join("\n");
    whole.truncate(whole.len().saturating_sub(class[0].len()));
    let between = if text.len() > 1 { "\n" } else { " " };
    let whole = format!("{}:{between}{}", &class[1], whole.trim_end());
    let whole = whole.lines().collect::<Message>().text();
    let is_assertion = class[1].contains("Assertion") || class[1].contains("Expectation");
    let error = RawFailure {
        message: if is_assertion {
            as_assertion(whole)
        } else {
            whole
        },
        frames: code
            .filter_map(|line| ruby::frame(line.trim_start()))
            .collect(),
        span: message.start.saturating_sub(1)..end,
        ..RawFailure::default()
    };
    Some(PrintedError {
        error,
        under,
        steps: trace
            .iter()
            .filter_map(|line| step_in_trace(line))
            .collect(),
    })
}
