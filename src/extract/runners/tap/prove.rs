//! `prove`, and `make test` in a Perl project. The harness keeps the stream to itself, so tests are
//! named by what Test::More says of them, and counted by the closing report.

use std::collections::HashMap;
use std::ops::Range;

use super::comments::{comments_at, is_perls_failure, perl};
use super::{Leaves, put_under, stream};
use crate::extract::runners::javascript::PrintedError;
use crate::extract::runners::toolkit::number_in;
use crate::extract::runners::{RawFailure, RunnerOutput};
use crate::text::{indentation, regex};

/// Each run, with the lines from its first file to its totals. These count skipped tests too, so
/// they do not say how many ran.
pub(super) fn runs(lines: &[&str]) -> Vec<(Range<usize>, RunnerOutput)> {
    let mut runs = Vec::new();
    let mut start = 0;
    for (at, line) in lines.iter().enumerate() {
        if !line.starts_with("Files=") || !regex!(r"^Files=\d+, Tests=\d+, ").is_match(line) {
            continue;
        }
        let first_file = (start..at).find(|at| file_on(lines[*at]).is_some());
        let own_lines = first_file.unwrap_or(at)..at + 1;
        // What a file says of its failures can come before its name.
        let mut run = read(lines, start..at, own_lines.start);
        let mut closing = lines[at..].iter().take(3);
        run.unfinished = closing.any(|line| line.starts_with("FAILED--Further testing stopped"));
        runs.push((own_lines, run));
        start = at + 1;
    }
    runs
}

/// The file in `t/cart.t ..... ok`.
fn file_on(line: &str) -> Option<&str> {
    if !line.contains(" ..") {
        return None;
    }
    let found = regex!(r"^(?:\[[\d:]+\] )?(\S+) \.{2,}(?: |$)").captures(line)?;
    Some(found.get(1)?.as_str())
}

fn read(lines: &[&str], run: Range<usize>, first_file: usize) -> RunnerOutput {
    let (mut failed, mut named) = failed_tests(lines, run.clone());
    if failed.is_empty() {
        // With `--verbose`, the streams of other producers are shown.
        let streams = stream::runs(lines, first_file..run.end).into_iter();
        failed = streams.flat_map(|stream| stream.failed).collect();
        named = failed.len();
    }
    let mut deaths = last_words(lines, run.clone());
    let mut counted: usize = 0;
    for at in run.clone() {
        let Some((file, failures)) = report_on(lines[at]) else {
            continue;
        };
        counted = counted.saturating_add(failures);
        let is_a_detail = |line: &&&str| line.starts_with("  ");
        let details = lines[at + 1..run.end].iter().take_while(is_a_detail);
        let end = at + 1 + details.clone().count();
        if details
            .into_iter()
            .any(|line| shows_a_death(line, failures))
        {
            let (errors, span) = deaths.remove(file).unwrap_or((Vec::new(), at..end));
            failed.push(PrintedError::joined(errors).into_failure_to_load(file, span));
        }
    }
    RunnerOutput {
        counted: counted.saturating_sub(named).saturating_add(failed.len()),
        failed,
        ..RunnerOutput::default()
    }
}

/// The leaves that failed, and the number of outermost tests that they are in.
fn failed_tests(lines: &[&str], run: Range<usize>) -> (Vec<RawFailure>, usize) {
    let mut leaves = Leaves::default();
    let mut outermost = 0;
    for at in run.clone() {
        let comment = lines[at].trim_start().strip_prefix('#');
        let Some(comment) = comment
            .map(str::trim_start)
            .filter(|text| is_perls_failure(text))
        else {
            continue;
        };
        let depth = indentation(lines[at]);
        outermost += usize::from(depth == 0);
        let name = match comment.strip_prefix("Failed test '") {
            Some(name) => name.strip_suffix('\'').unwrap_or(name),
            None => comment.trim_start_matches("Failed ").trim_end_matches('.'),
        };
        if !leaves.end_test(depth, |failure| put_under(name, failure)) {
            let comments = comments_at(&lines[at..run.end]);
            leaves.push(depth, perl(name, &comments, at..at + comments.len()));
        }
    }
    (leaves.into_failures(), outermost)
}

/// The file and its failures in `t/cart.t (Wstat: 768 Tests: 6 Failed: 3)`.
fn report_on(line: &str) -> Option<(&str, usize)> {
    let (file, counts) = line.split_once("(Wstat: ")?;
    let found = regex!(r" Failed: (\d+)\)$").captures(counts)?;
    Some((file.trim(), number_in(&found, 1))).filter(|_| !file.starts_with(' '))
}

/// Test::More exits with the number of its failures, up to 254. Other producers exit with 1.
fn shows_a_death(detail: &str, failures: usize) -> bool {
    if let Some(status) = detail.strip_prefix("  Non-zero exit status: ") {
        return failures == 0 || (status != "1" && status.parse() != Ok(failures.min(254)));
    }
    detail.starts_with("  Parse errors: ") || detail.starts_with("  Non-zero wait status: ")
}

/// The errors and warnings that Perl printed while each file ran, if it ended badly.
fn last_words<'a>(
    lines: &[&'a str],
    run: Range<usize>,
) -> HashMap<&'a str, (Vec<PrintedError>, Range<usize>)> {
    let mut deaths = HashMap::new();
    let mut said: Vec<usize> = Vec::new();
    let mut file = None;
    for at in run {
        let line = lines[at];
        file = file_on(line).or(file);
        if line.starts_with("Dubious, test returned ") {
            let error = |at: &usize| PrintedError {
                message: lines[*at].into(),
                frames: Vec::new(),
            };
            if let (Some(file), Some(first)) = (file, said.first()) {
                deaths.insert(file, (said.iter().map(error).collect(), *first..at + 1));
            }
            said.clear();
        } else if line == "ok" || line.ends_with(". ok") {
            said.clear();
        } else if line.contains(" line ") && regex!(r"^[^#\s].* at \S+ line \d+").is_match(line) {
            said.push(at);
        }
    }
    deaths
}
