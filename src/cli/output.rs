//! Standard output, and the progress indicator on standard error.

use std::io::{ErrorKind, IsTerminal, Write};
use std::process::ExitCode;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::{CliError, CliResult};
use crate::render::{self, TerminalOptions};
use crate::report::{Report, Status};

const DEFAULT_WIDTH: usize = 100;
const BLOCKING: u8 = 1;
/// What `gh pr checks` gives for checks that are pending.
const NOT_DECIDED: u8 = 8;

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Format {
    Json,
    Markdown,
    Text,
    Brief,
}

/// The choice for results that have no brief form.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum DocumentFormat {
    Json,
    Markdown,
    Text,
}

impl DocumentFormat {
    pub fn or_default(chosen: Option<Self>) -> Self {
        match chosen {
            Some(format) => format,
            None if is_terminal() => Self::Text,
            None => Self::Json,
        }
    }
}

/// The choice for results that have no Markdown.
#[derive(clap::Args)]
pub(super) struct PlainFormat {
    /// How to print the result [default: text on a terminal, else json]
    #[arg(long, value_parser = ["json", "text"])]
    format: Option<String>,
}

impl PlainFormat {
    /// A sentence and its warnings for a person, or `value` for a program.
    pub fn print(
        &self,
        sentence: &str,
        warnings: &[String],
        value: &impl serde::Serialize,
    ) -> CliResult<ExitCode> {
        if !self.is_text() {
            return print_json(value);
        }
        let warnings = warnings
            .iter()
            .map(|warning| format!("Warning: {}\n", render::plain(warning)));
        print(
            &warnings
                .chain([render::plain(sentence)])
                .collect::<String>(),
        )
    }

    pub fn is_text(&self) -> bool {
        self.format
            .as_ref()
            .map_or_else(is_terminal, |format| format == "text")
    }
}

/// How a report is printed.
#[derive(clap::Args)]
pub(super) struct ReportOptions {
    /// How to print the report [default: text on a terminal, else json]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Exit 1 if the pull request is blocked, and 8 if it is pending, unverified, unapproved or without checks
    #[arg(long)]
    exit_status: bool,
}

impl ReportOptions {
    /// A fresh report, which is cut to size first.
    pub fn print(&self, report: Report) -> CliResult<ExitCode> {
        self.print_with_default(
            &render::cut_to_size(report),
            if is_terminal() {
                Format::Text
            } else {
                Format::Json
            },
        )
    }

    pub fn print_with_default(&self, report: &Report, default: Format) -> CliResult<ExitCode> {
        match self.format.unwrap_or(default) {
            Format::Json => print_json(report)?,
            Format::Markdown => print(&render::markdown(report))?,
            Format::Brief => print(&render::brief(report))?,
            Format::Text => print_styled(&render::terminal(report, terminal_options()))?,
        };
        Ok(ExitCode::from(match report.status {
            _ if !self.exit_status => 0,
            Status::Blocking => BLOCKING,
            Status::AwaitingApproval | Status::Pending | Status::Unverified | Status::NoChecks => {
                NOT_DECIDED
            }
            Status::NotBlocking | Status::Passing => 0,
        }))
    }
}

pub(super) fn is_terminal() -> bool {
    std::io::stdout().is_terminal()
}

pub(super) fn terminal_options() -> TerminalOptions {
    let columns = terminal_size::terminal_size_of(std::io::stdout())
        .map(|(width, _)| usize::from(width.0))
        .or_else(|| std::env::var("COLUMNS").ok()?.trim().parse().ok())
        .filter(|columns| *columns > 0);
    let has_colour =
        anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never;
    let links = has_colour && is_terminal() && supports_hyperlinks::supports_hyperlinks();
    TerminalOptions {
        width: columns.map_or(DEFAULT_WIDTH, |columns| columns.min(120)),
        links,
    }
}

pub(super) fn print_json(value: &impl serde::Serialize) -> CliResult<ExitCode> {
    print(&render::json(value)?)
}

pub(super) fn print(text: &str) -> CliResult<ExitCode> {
    write_to(std::io::stdout().lock(), text)
}

/// Colour is dropped where stdout is no terminal, or `NO_COLOR` is set.
pub(super) fn print_styled(text: &str) -> CliResult<ExitCode> {
    write_to(anstream::stdout().lock(), text)
}

fn write_to(mut stream: impl Write, text: &str) -> CliResult<ExitCode> {
    match writeln!(stream, "{}", text.trim_end_matches('\n')).and_then(|()| stream.flush()) {
        // A reader that has seen enough, such as `head`, is no failure.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(CliError::new(format!(
            "Could not write the result: {error}."
        ))),
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// A spinner that shows only on a terminal, and is gone when this is dropped.
pub(super) struct Progress(ProgressBar);

impl Progress {
    pub fn start() -> Self {
        // It would overwrite the lines of `--verbose`.
        let spinner = if super::verbose::is_on() {
            ProgressBar::hidden()
        } else {
            ProgressBar::new_spinner()
        };
        if !spinner.is_hidden() {
            spinner.enable_steady_tick(Duration::from_millis(80));
        }
        Self(spinner)
    }

    pub fn say(&self, message: &str) {
        self.0.set_message(format!("{message}…"));
    }

    /// Adds a bar, which shows that `done` of `total` are finished.
    pub fn count(&self, done: usize, total: usize) {
        if self.0.length().is_none()
            && let Ok(style) = ProgressStyle::with_template("{spinner} {msg} {bar:30} {pos}/{len}")
        {
            self.0.set_style(style);
        }
        self.0.set_length(total as u64);
        self.0.set_position(done as u64);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
