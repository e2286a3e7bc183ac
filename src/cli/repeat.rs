//! `repeat`: run a command many times, to tell flaky from broken.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{NonEmptyStringValueParser, RangedU64ValueParser};
use jiff::SignedDuration;

use super::output::{self, PlainFormat, Progress};
use super::{CliResult, duration, session};
use crate::render;
use crate::repeat::{DEFAULT_RATE_TO_RULE_OUT, Repetition, repeat};
use crate::report::{CommandRun, Evidence};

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
    #[command(flatten)]
    store: Store,
    /// The command as a JSON array of strings
    #[arg(long, value_name = "JSON", value_parser = parse_command, conflicts_with = "command")]
    command_json: Option<Words>,
    /// The command and its arguments. No shell is used
    #[arg(
        value_name = "COMMAND",
        last = true,
        required_unless_present = "command_json"
    )]
    command: Vec<String>,
}

#[derive(Clone)]
struct Words(Vec<String>);

#[derive(clap::Args)]
pub(super) struct Store {
    /// The triage file
    #[arg(long, value_name = "FILE", default_value = ".ci-flake/triage.json")]
    pub evidence: PathBuf,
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

impl Store {
    pub fn print(&self, evidence: &Evidence) -> CliResult<ExitCode> {
        if self.format.is_text() {
            return output::print_styled(&render::repetition(
                evidence,
                &self.evidence.display().to_string(),
                output::terminal_options(),
            ));
        }
        output::print_json(evidence)
    }
}

pub(super) fn run(arguments: Arguments) -> CliResult<ExitCode> {
    let repetition = Repetition {
        command: arguments
            .command_json
            .map_or(arguments.command, |Words(words)| words),
        times: arguments.times,
        jobs: arguments.jobs,
        timeout: arguments.timeout.unsigned_abs(),
        until_mixed: arguments.until_mixed,
        check_id: arguments.check_id,
        rate_to_rule_out: arguments.rule_out,
    };
    let progress = Progress::start();
    let evidence = session::block_on(repeat(&repetition, &arguments.store.evidence, &|runs| {
        progress.say(&standing(runs, repetition.times));
    }))??;
    drop(progress);
    arguments.store.print(&evidence)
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
