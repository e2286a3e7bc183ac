//! `--console dotted`, which describes the failures at the end.

use super::{error_in, is_any_rule, is_rule, totals};
use crate::extract::runners::{RawFailure, RunnerOutput};
use crate::text::regex;

pub(super) const START: &str = "Running suite '";

pub(super) fn runs(lines: &[&str]) -> Vec<RunnerOutput> {
    let mut runs: Vec<RunnerOutput> = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        if line.starts_with(START) && regex!(r"'(?: with \d+ \w+)?\.$").is_match(line) {
            runs.push(RunnerOutput {
                unfinished: true,
                ..RunnerOutput::default()
            });
        }
        let Some(run) = runs.last_mut().filter(|run| run.unfinished) else {
            continue;
        };
        if let Some(name) = line.strip_prefix("FAIL: ")
            && lines[..at].last().is_some_and(|above| is_rule(above, b'-'))
        {
            let message = lines[at + 1..].iter().take_while(|line| !is_any_rule(line));
            let end = at + 1 + message.count();
            run.failed.push(RawFailure {
                name: name.to_owned(),
                message: error_in(&lines[at + 1..end]),
                span: at..end,
                ..RawFailure::default()
            });
        } else if let Some((counted, ran)) = totals(line) {
            (run.counted, run.ran, run.unfinished) = (counted, Some(ran), false);
        }
    }
    runs
}
