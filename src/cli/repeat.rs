//! `repeat`: run a command many times, to tell flaky from broken.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::{NonEmptyStringValueParser, RangedU64ValueParser};
use jiff::SignedDuration;

use super::error::NO_ANSWER;
use super::output::{self, PlainFormat, Progress};
use super::{CliResult, duration, session};
use crate::render;
use crate::repeat::{
    DEFAULT_RATE_TO_RULE_OUT, Repetition, TriagePlace, WorkingFolder, repeat, stand_guard,
};
use crate::report::{BriefEvidence, CommandRun, Evidence};
use crate::text::redact;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// How many times to run it
    #[arg(short = 'k', long, value_name = "K", default_value_t = 10, value_parser = RangedU64ValueParser::<usize>::new().range(1..=10_000))]
    times: usize,
    /// The limit for each run, past which it counts as a failure
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = duration::parse)]
    timeout: SignedDuration,
    /// Stop at the first proof: one pass and one failure
    #[arg(long)]
    until_mixed: bool,
    /// Run this many copies side by side, which also brings out flakes that need load
    #[arg(long, short, value_name = "N", default_value_t = 1, value_parser = RangedU64ValueParser::<usize>::new().range(1..=256))]
    jobs: usize,
    /// If every run passes, say how many passes would rule out this failure rate
    #[arg(long, value_name = "RATE", default_value_t = DEFAULT_RATE_TO_RULE_OUT, value_parser = parse_rate)]
    rule_out: f64,
    /// The name to store the runs under [default: the command]
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    check_id: Option<String>,
    /// Run the command in this folder of the checkout. A relative one is taken from its top
    #[arg(long, value_name = "DIR")]
    cwd: Option<String>,
    /// Print only the summary and the end of one failing run. Everything is still stored
    #[arg(long)]
    brief: bool,
    /// Be the process that ends the runs of a `repeat` that was killed
    #[arg(long, hide = true, exclusive = true)]
    guard: bool,
    #[command(flatten)]
    store: Store,
    /// The command as a JSON array of strings
    #[arg(long, value_name = "JSON", value_parser = parse_command, conflicts_with = "command")]
    command_json: Option<Words>,
    /// The command and its arguments. No shell is used
    #[arg(
        value_name = "COMMAND",
        last = true,
        required_unless_present_any = ["command_json", "guard"]
    )]
    command: Vec<String>,
}

#[derive(Clone)]
struct Words(Vec<String>);

#[derive(clap::Args)]
pub(super) struct Store {
    /// The triage file [default: .ci-flake/triage.json at the top of the checkout]
    #[arg(long, value_name = "FILE")]
    evidence: Option<PathBuf>,
    #[command(flatten)]
    pub format: PlainFormat,
}

fn parse_rate(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|rate| (0.0001..1.0).contains(rate))
        .ok_or("give a rate from 0.0001 to under 1, such as 0.01")
}

fn parse_command(text: &str) -> Result<Words, &'static str> {
    let words = serde_json::from_str::<Vec<String>>(text)
        .ok()
        .filter(|words| !words.is_empty());
    words
        .map(Words)
        .ok_or(r#"give a JSON array of one or more strings, such as ["pytest", "-x"]"#)
}

#[derive(serde::Serialize)]
struct Printed<'a, T> {
    #[serde(flatten)]
    evidence: T,
    /// Why it was not stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
}

impl Store {
    pub fn place(&self) -> TriagePlace {
        TriagePlace::find(self.evidence.as_deref())
    }

    /// `stored` is the file that holds the evidence, or why none does.
    pub fn print(
        &self,
        evidence: &Evidence,
        is_brief: bool,
        stored: Result<&Path, &str>,
    ) -> CliResult<ExitCode> {
        let brief = is_brief.then(|| BriefEvidence::from(evidence));
        if self.format.is_text() {
            let file = stored.map(Path::to_string_lossy);
            return output::print_styled(&render::repetition(
                evidence,
                brief.as_ref(),
                file.as_deref().map_err(|error| *error),
                output::terminal_options(),
            ));
        }
        let error = stored.err();
        match brief {
            Some(evidence) => output::print_json(&Printed { evidence, error }),
            None => output::print_json(&Printed { evidence, error }),
        }
    }
}

pub(super) fn run(arguments: Arguments) -> CliResult<ExitCode> {
    if arguments.guard {
        stand_guard();
        return Ok(ExitCode::SUCCESS);
    }
    let repetition = Repetition {
        command: arguments
            .command_json
            .map_or(arguments.command, |Words(words)| words),
        folder: arguments
            .cwd
            .as_deref()
            .map(WorkingFolder::find)
            .transpose()?,
        times: arguments.times,
        jobs: arguments.jobs,
        timeout: arguments.timeout.unsigned_abs(),
        until_mixed: arguments.until_mixed,
        check_id: arguments.check_id,
        rate_to_rule_out: arguments.rule_out,
    };
    let (store, file) = (&arguments.store, arguments.store.place().file);
    let progress = Progress::start();
    let repeated = session::block_on(repeat(&repetition, &file, &|runs| {
        progress.say(&standing(runs, repetition.times));
    }))??;
    drop(progress);
    let Some(error) = repeated.not_stored else {
        return store.print(&repeated.evidence, arguments.brief, Ok(&file));
    };
    let error = redact(&error.to_string()).into_owned();
    store.print(&repeated.evidence, arguments.brief, Err(&error))?;
    Ok(ExitCode::from(NO_ANSWER))
}

/// "Run 4 of 10: 2 passed, 1 failed".
fn standing(runs: &[CommandRun], times: usize) -> String {
    let failures = runs.iter().filter(|run| !run.passed).count();
    format!(
        "Run {} of {times}: {} passed, {failures} failed",
        times.min(runs.len() + 1),
        runs.len() - failures
    )
}
