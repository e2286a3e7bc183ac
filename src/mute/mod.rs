//! `mute`: runs the tests, and lets them pass when all that failed is on the flaky list.
//!
//! `process` runs the command and forwards signals. `relay` passes its output on, and to the
//! extractor. `decision` says whether the failures are muted, for which `early_stop` looks for signs
//! that tests were left out, `wider_failures` for what is more than one test's failure, `list` finds
//! each failure's line, `namesakes` looks for another test of that line, and `reports` reads the
//! test reports that this run wrote. `annotations` keeps room for what is said to GitHub Actions.

mod annotations;
mod decision;
mod early_stop;
mod list;
mod namesakes;
mod process;
mod relay;
mod reports;
mod wider_failures;

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::extract::TestFailure;
use crate::render::plain;
use crate::text::{count, decode, shorten};
use list::List;
use process::Exit;
use relay::Relay;
use reports::Reports;

/// `patterns/closing.toml` knows it, so that these lines are no failure in a job's log.
const PREFIX: &str = "ci-flake-classifier mute:";
const MAX_LINE_BYTES: usize = 1_000;
const MAX_FILE_BYTES: u64 = 1 << 20;

pub(crate) struct Muting {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    /// `None` for the checkout's own.
    pub list: Option<PathBuf>,
    pub reports: Vec<PathBuf>,
    pub is_on_actions: bool,
}

/// Gives the code to exit with.
pub(crate) async fn mute(muting: &Muting) -> u8 {
    // Both come first, since the command may change them.
    let list = List::read(muting.list.as_deref());
    let reports = Reports::before_the_run(&muting.reports);
    let relay = Relay::new(muting, list.as_ref().ok());
    let (exit, relay) = match process::run(muting, relay).await {
        Ok(finished) => finished,
        Err(error) => {
            let program = muting.program.to_string_lossy();
            say(&format!("could not run {program}: {error}."));
            // As a shell does.
            let is_missing = error.kind() == io::ErrorKind::NotFound;
            return if is_missing { 127 } else { 126 };
        }
    };
    let (output, tail) = relay.finish();
    let code = if exit == Exit::Code(0) {
        0
    } else {
        tail.end_the_line();
        match decision::decide(exit, output, list, &reports) {
            Ok(muted) => {
                name(&muted);
                tail.annotate(&muted);
                0
            }
            Err(why) => {
                say(&format!("muted nothing, since {why}."));
                exit.code()
            }
        }
    };
    tail.finish();
    code
}

fn name(muted: &[TestFailure]) {
    for test in muted {
        say(&format!("muted {}", described(test)));
    }
    let tests = count(muted.len(), "listed test");
    say(&format!("only {tests} failed, so the exit code is 0."));
}

/// "test_order (tests/test_feed.py)".
fn described(test: &TestFailure) -> String {
    let name = shorten(&test.name, MAX_LINE_BYTES / 4);
    match test.scope.as_ref().or(test.file.as_ref()) {
        Some(place) => format!("{name} ({place})"),
        None => name,
    }
}

/// The text of a script, a test file or a runner's settings.
fn small_file(path: &Path) -> Option<String> {
    let about = fs::metadata(path).ok()?;
    if !about.is_file() || about.len() > MAX_FILE_BYTES {
        return None;
    }
    Some(decode(&fs::read(path).ok()?).to_string())
}

/// On standard error, so that a pipe gets the command's output alone.
fn say(text: &str) {
    // If it cannot be written, the exit code is all that is left to say.
    let text = shorten(&plain(text), MAX_LINE_BYTES);
    let _ = writeln!(io::stderr(), "{PREFIX} {text}");
}
