//! `ledger report`, `show` and `export`.

use std::process::ExitCode;

use super::LedgerOptions;
use crate::cli::CliResult;
use crate::cli::output::{self, PlainFormat};
use crate::ledger::{self, Ledger, View};
use crate::render::{self, flakes};

const BYTES_AT_ONCE: usize = 1 << 20;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Format {
    Json,
    Markdown,
    Html,
    Text,
}

pub(super) fn report(
    place: &LedgerOptions,
    view: View,
    top: Option<usize>,
    format: Option<Format>,
) -> CliResult<ExitCode> {
    let mut report = place.analyse(view)?.report(false);
    if let Some(top) = top {
        ledger::keep_worst(&mut report, top);
    }
    let default = if output::is_terminal() {
        Format::Text
    } else {
        Format::Json
    };
    match format.unwrap_or(default) {
        Format::Json => output::print_json(&report),
        Format::Markdown => output::print(&flakes::markdown(&report)),
        Format::Html => output::print(&flakes::html(&report)),
        Format::Text => {
            output::print_styled(&flakes::terminal(&report, output::terminal_options()))
        }
    }
}

pub(super) fn show(place: &LedgerOptions, test: &str, format: &PlainFormat) -> CliResult<ExitCode> {
    let mut report = place.analyse(View::all())?.report(true);
    ledger::keep_named(&mut report, test);
    if format.is_text() {
        return output::print_styled(&flakes::one_test(&report, test, output::terminal_options()));
    }
    output::print_json(&report)
}

pub(super) fn export(place: &LedgerOptions) -> CliResult<ExitCode> {
    let only = place.repo.named.as_ref().map(ToString::to_string);
    let mut text = String::new();
    Ledger::open(&place.path()?)?.export(only.as_deref(), |line| {
        if text.len() > BYTES_AT_ONCE {
            output::print(&std::mem::take(&mut text))?;
        }
        text += &render::json_line(&line)?;
        text.push('\n');
        CliResult::Ok(())
    })?;
    output::print(&text)
}
