//! RSpec 2 and 3. A numbered entry gives a failure's error, and the list under the totals gives its
//! file.

use std::collections::{HashMap, HashSet, VecDeque};

use super::ruby::{self, Summaries};
use super::toolkit::{CheckedTest, MAX_LINES_SEARCHED, Message, command, number_in, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "rspec",
    markers: &[
        "Failure/Error:",
        " examples, ",
        "1 example, ",
        "Failed examples:",
    ],
    wraps: &[],
    parse,
    reproduce,
};

#[derive(Default)]
struct Reader<'a> {
    runs: Vec<RunnerOutput>,
    current: RunnerOutput,
    summaries: Summaries,
    in_pending: bool,
    /// Two formatters can print the same entry.
    headings: HashSet<&'a str>,
    /// By name, the run and position of each entry that the list has yet to locate.
    unlocated: HashMap<String, VecDeque<(usize, usize)>>,
    failed_locations: HashSet<&'a str>,
    tries: Vec<(&'a str, RawFailure)>,
}

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    // An example without a description gets its words only once it has run.
    let name = test.name();
    let (group, words) = name.split_at(name.find(" is expected ").unwrap_or(name.len()));
    let mut pattern = ::regex::escape(group);
    if !words.is_empty() {
        pattern += &format!("({}| )?", ::regex::escape(words));
    }
    let filter = format!("--example-matches=^{pattern}$");
    Some(command(&["bundle", "exec", "rspec", test.file()?, &filter]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut reader = Reader::default();
    let mut at = 0;
    while at < lines.len() {
        at = reader
            .read_error(lines, at)
            .or_else(|| reader.read_try(lines, at))
            .unwrap_or_else(|| {
                reader.read_line(lines[at], at);
                at + 1
            });
    }
    reader.finish(ruby::parallel_processes(lines))
}

impl<'a> Reader<'a> {
    /// Reads an example's or a file's error, and returns where it ends.
    fn read_error(&mut self, lines: &[&'a str], at: usize) -> Option<usize> {
        if let Some(failure) = load_error(lines, at) {
            let end = failure.span.end;
            self.current.failed.push(failure);
            return Some(end);
        }
        let failure = entry(lines, at)?;
        let end = failure.span.end;
        if !self.in_pending && self.headings.insert(lines[at]) {
            let position = (self.runs.len(), self.current.failed.len());
            self.unlocated
                .entry(failure.name.clone())
                .or_default()
                .push_back(position);
            self.current.failed.push(failure);
        }
        Some(end)
    }

    /// rspec-retry names an example by its location alone, and prints its error only if asked to.
    fn read_try(&mut self, lines: &[&'a str], at: usize) -> Option<usize> {
        let line = lines[at];
        if !line.starts_with("1st Try") && !line.contains("RSpec::Retry") {
            return None;
        }
        let parts =
            regex!(r"(?:^1st Try error in|RSpec::Retry: 2nd try) ((\S+):(\d+))").captures(line)?;
        let searched = if line.starts_with("1st") {
            MAX_LINES_SEARCHED
        } else {
            0
        };
        let error: Vec<_> = lines[at + 1..]
            .iter()
            .take(searched)
            .take_while(|line| !line.contains("RSpec::Retry"))
            .map(|line| line.trim_start())
            .collect();
        let failure = RawFailure {
            name: format!("example at line {}", &parts[3]),
            file: Some(parts[2].to_owned()),
            line: parts[3].parse().ok(),
            message: error.iter().copied().collect::<Message>().text(),
            span: at..at + 1 + error.len(),
            ..RawFailure::default()
        };
        self.tries.push((parts.get(1)?.as_str(), failure));
        Some(at + 1)
    }

    fn read_line(&mut self, line: &'a str, at: usize) {
        if line.starts_with("Pending:") {
            self.in_pending = true;
        } else if line == "Failures:" {
            self.in_pending = false;
        } else if line.starts_with("Finished in ") {
            self.in_pending = false;
            self.summaries.announce();
        } else if line.starts_with("RSpec is shutting down") {
            self.current.unfinished = true;
        } else if line.starts_with("rspec ") {
            self.locate(line, at);
        } else if line.contains(" example") {
            self.read_totals(line);
        }
    }

    fn read_totals(&mut self, line: &str) {
        let totals = regex!(
            r"^(\d+) examples?, (\d+) failures?(?:, (\d+) pendings?)?(?:, (\d+) errors? occurred.*)?$"
        );
        let Some(parts) = totals.captures(line) else {
            return;
        };
        let counted = number_in(&parts, 2).saturating_add(number_in(&parts, 4));
        if self.summaries.accept(counted) {
            let ran = Some(number_in(&parts, 1).saturating_sub(number_in(&parts, 3)));
            self.runs.push(RunnerOutput {
                counted,
                ran,
                ..std::mem::take(&mut self.current)
            });
            self.headings.clear();
        }
    }

    fn locate(&mut self, line: &'a str, at: usize) -> Option<()> {
        let parts = regex!(r#"^rspec ['"]?((.+?\.\w+)(?::(\d+)|\[[\d:]+\]))['"]? # ?(.*)"#)
            .captures(line)?;
        let (file, name) = (&parts[2], parts[4].trim());
        self.failed_locations.insert(parts.get(1)?.as_str());
        let failure = if let Some((run, index)) =
            self.unlocated.get_mut(name).and_then(VecDeque::pop_front)
        {
            self.runs
                .get_mut(run)
                .unwrap_or(&mut self.current)
                .failed
                .get_mut(index)?
        } else {
            let run = self
                .runs
                .last_mut()
                .filter(|run| run.failed.len() < run.counted)?;
            run.failed.push(RawFailure {
                name: name.to_owned(),
                span: at..at + 1,
                ..RawFailure::default()
            });
            run.failed.last_mut()?
        };
        failure.line =
            ruby::line_in(file, &failure.frames).or_else(|| parts.get(3)?.as_str().parse().ok());
        failure.file = Some(file.to_owned());
        Some(())
    }

    fn finish(mut self, processes: usize) -> RunnerOutput {
        self.current.unfinished |= !self.current.failed.is_empty() || self.runs.len() < processes;
        let mut output = sum_of_runs(self.runs.into_iter().chain([self.current]));
        // An example that is listed by its id, or not at all, could be any of those that were tried
        // again.
        let all_are_located = output.ran.is_some()
            && !output.unfinished
            && self.failed_locations.len() >= output.counted
            && !self
                .failed_locations
                .iter()
                .any(|location| location.ends_with(']'));
        if all_are_located {
            let passed = self
                .tries
                .into_iter()
                .filter(|(location, _)| self.failed_locations.insert(location));
            output.retried = passed.map(|(_, failure)| failure).collect();
        }
        output
    }
}

fn entry(lines: &[&str], at: usize) -> Option<RawFailure> {
    let line = lines[at];
    if !line.starts_with("  ") || !line.contains(')') {
        return None;
    }
    let name = regex!(r"^  \d+\) (.*?)(?: FIXED)?$")
        .captures(line)?
        .get(1)?
        .as_str()
        .trim();
    let length = lines[at + 1..]
        .iter()
        .take_while(|line| line.is_empty() || line.starts_with("   "))
        .count();
    let body = &lines[at + 1..at + 1 + length];
    let mut failure = RawFailure {
        name: name.to_owned(),
        span: at..at + 1 + length,
        ..error_in(body)
    };
    let own = failure
        .frames
        .iter()
        .rfind(|frame| ruby::is_test_file(&frame.file));
    failure.file = own.map(|frame| frame.file.clone());
    failure.line = failure
        .file
        .as_deref()
        .and_then(|file| ruby::line_in(file, &failure.frames));
    // Mocha numbers its failures alike.
    (!failure.frames.is_empty() || body.iter().any(|line| line.contains("Failure/Error:")))
        .then_some(failure)
}

fn load_error(lines: &[&str], at: usize) -> Option<RawFailure> {
    let heading = regex!(
        r"^(?:An error occurred while loading (\S+)\.(?:$| - Did)|While loading (\S+) an? `)"
    );
    let line = lines[at];
    if !line.contains("hile loading ") {
        return None;
    }
    let parts = heading.captures(line)?;
    let file = parts
        .get(1)
        .or_else(|| parts.get(2))?
        .as_str()
        .trim_start_matches("./");
    let is_inside = |line: &&&str| {
        line.is_empty()
            || line.starts_with([' ', '#'])
            || regex!(r"^(?:Failure/Error:|[A-Z]\w*(?:::\w+)*:$)").is_match(line)
                && **line != "Failures:"
    };
    let end = at + 1 + lines[at + 1..].iter().take_while(is_inside).count();
    let suggestions = lines[at + 1..end]
        .iter()
        .take_while(|line| line.trim_start().starts_with("rspec "))
        .count();
    let error = error_in(&lines[at + 1 + suggestions..end]);
    Some(RawFailure {
        name: file.to_owned(),
        file: Some(file.to_owned()),
        line: ruby::line_in(file, &error.frames),
        span: at..end,
        failed_to_load: true,
        ..error
    })
}

/// The message and frames, without the source code that RSpec quotes. Aggregated failures follow
/// one another.
pub(in crate::extract) fn error_in(body: &[&str]) -> RawFailure {
    let mut message = Message::default();
    let mut frames = Vec::new();
    let mut in_source = false;
    let noise = regex!(
        r"^(?:-{18}$|Shared Example Group: |\[Screenshot|Showing full backtrace|See docs for RSpec|RSpec::Configuration#)"
    );
    for line in body.iter().map(|line| line.trim_start()) {
        let comment = line.strip_prefix("# ").map(str::trim_start);
        let text = comment.unwrap_or(line);
        if line.contains("Failure/Error:") {
            in_source = line.ends_with("Failure/Error:");
        } else if line.is_empty() || line == "#" {
            in_source = false;
        } else if let Some(frame) = comment.and_then(ruby::frame) {
            frames.push(frame);
        } else if !in_source && !noise.is_match(text) {
            message.push(text);
        }
    }
    // An exception's class stands on a line of its own, where Ruby and the patterns have it before
    // the message.
    let class = regex!(r"(?m)^([A-Z]\w*(?:::\w+)*:)\n");
    let message = message
        .text()
        .reworded(|text| class.replace_all(text, "$1 ").into_owned());
    RawFailure {
        message,
        frames,
        ..RawFailure::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUN: &str = "Failures:\n\n  1) Cart pays\n     Failure/Error: pay\n       declined\n\nFinished in 1 second\n2 examples, 1 failure\n";

    fn read(text: &str) -> RunnerOutput {
        parse(&text.lines().collect::<Vec<_>>())
    }

    #[test]
    fn the_sum_of_parallel_processes_is_not_counted_again() {
        let output = read(&format!(
            "{RUN}Finished in 1 second\n3 examples, 0 failures\n\n5 examples, 1 failure"
        ));
        assert_eq!(
            (output.failed.len(), output.counted, output.ran),
            (1, 1, Some(5))
        );
    }

    #[test]
    fn a_parallel_process_that_died_leaves_the_run_unfinished() {
        assert!(
            read(&format!(
                "2 processes for 4 specs, ~ 2 specs per process\n{RUN}2 examples, 1 failure"
            ))
            .unfinished
        );
    }

    #[test]
    fn a_shared_example_that_failed_every_try_did_not_pass_on_a_retry() {
        let log = format!(
            "RSpec::Retry: 2nd try ./spec/shared.rb:3\n{RUN}rspec './spec/cart_spec.rb[1:2]' # Cart pays"
        );
        let output = read(&log);
        assert_eq!(
            (output.failed[0].file.as_deref(), output.retried.len()),
            (Some("./spec/cart_spec.rb"), 0)
        );
    }

    #[test]
    fn another_runners_numbered_failures_are_left_alone() {
        assert!(
            read("  1) Cart\n       pays:\n     Error: declined\n      at pay (cart.js:1:2)")
                .is_empty()
        );
    }
}
