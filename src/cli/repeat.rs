//! `repeat`: run a command many times, to tell flaky from broken.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{NonEmptyStringValueParser, RangedU64ValueParser};
use jiff::SignedDuration;

use super::output::{self, PlainFormat, Progress};
use super::{CliResult, duration};
use crate::render;
use crate::repeat::{Checkout, Evidence, Repetition, Run, TriageError, TriageFile, repeat};

pub(super) const DEFAULT_RATE_TO_RULE_OUT: f64 = 0.05;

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
    pub fn keep(&self, evidence: &Evidence) -> CliResult<ExitCode> {
        TriageFile::update(&self.evidence, |file| file.store(evidence.clone()))?;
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
    let Arguments {
        times,
        timeout,
        until_mixed,
        jobs,
        rule_out,
        check_id,
        store,
        command_json,
        command,
    } = arguments;
    // A file that cannot take the result is better found before the runs than after.
    match TriageFile::read(&store.evidence) {
        Ok(_) | Err(TriageError::Missing(_)) => {}
        Err(error) => return Err(error.into()),
    }
    let command = command_json.map_or(command, |Words(words)| words);
    let repetition = Repetition {
        command,
        times,
        jobs,
        timeout: timeout.unsigned_abs(),
        until_mixed,
    };
    let checkout = Checkout::now(&store.evidence);
    let progress = Progress::start();
    let say = |runs: &[Run]| {
        let failures = runs.iter().filter(|run| !run.passed).count();
        progress.say(&format!(
            "Run {} of {times}: {} passed, {failures} failed",
            times.min(runs.len() + 1),
            runs.len() - failures
        ));
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let (runs, interrupted) = runtime.block_on(repeat(&repetition, &checkout, &say))?;
    drop(progress);
    let check_id = check_id.unwrap_or_else(|| Evidence::id_of(&repetition.command));
    store.keep(&Evidence {
        interrupted,
        ..Evidence::new(&check_id, &repetition.command, &checkout, runs, rule_out)
    })
}
