//! The end of a command that has no answer.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use crate::render::plain;
use crate::report::CommandError;

pub(super) const NO_ANSWER: u8 = 2;

pub(super) type CliResult<T> = Result<T, CliError>;

/// What happened, and what to do about it.
#[derive(Debug)]
pub(super) struct CliError(String);

/// The library's errors already say both.
impl<E: std::error::Error> From<E> for CliError {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

impl CliError {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    pub fn message(&self) -> &str {
        &self.0
    }

    /// JSON for a program that reads stdout, and text for the person who reads stderr.
    pub fn report(&self) -> ExitCode {
        let message = crate::text::redact(&self.0);
        let printed = CommandError {
            error: message.to_string(),
        };
        // If these cannot be written, the exit code is all that is left to say.
        if !std::io::stdout().is_terminal()
            && let Ok(json) = serde_json::to_string(&printed)
        {
            let _ = writeln!(std::io::stdout(), "{json}");
        }
        let label = anstyle::AnsiColor::Red.on_default().bold();
        let lines: Vec<String> = message.lines().map(indented_plain).collect();
        let _ = writeln!(
            anstream::stderr(),
            "{label}error:{label:#} {}",
            lines.join("\n")
        );
        ExitCode::from(NO_ANSWER)
    }
}

/// Errors in TOML and in regexes point at a column, so their indentation is kept.
fn indented_plain(line: &str) -> String {
    let text = line.trim_start_matches(' ');
    format!("{}{}", &line[..line.len() - text.len()], plain(text))
}
