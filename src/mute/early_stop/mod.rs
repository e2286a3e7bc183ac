//! Did the listed failure stop the run? Then the tests after it may be broken, and nobody would know.
//!
//! Most runners say so, and the extractor then gives no total. Others print nothing of it, so their
//! flags and settings are searched. A script or a build tool may also have had more to run.
//!
//! `scripts` follows the command into the scripts that it starts. `shell` parses each, `programs`
//! says what a command in it does, and `order` finds the work that failed tests would leave out.
//! `settings` searches the runners' own files.

mod order;
mod programs;
mod scripts;
mod settings;
mod shell;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::env;

use crate::extract::Findings;
use crate::text::{regex, shorten};
use programs::{Program, flag_that_stops};
use scripts::Scripts;

const MAX_QUOTED_BYTES: usize = 200;
const VARIABLES: [&str; 4] = ["GOFLAGS", "MOCHA_OPTIONS", "SPEC_OPTS", "TESTOPTS"];
/// It counts its tests only when it is verbose.
const GO_TEST: &str = "go-test";

/// A clause that gives a reason to think that the run stopped early.
type Sign = String;

pub(super) struct EarlyStops {
    /// The first one.
    found: Option<Sign>,
    scripts: Scripts,
    /// A test binary failed, and cargo has not said that it went on.
    has_cargo_stopped: bool,
    /// Gradle was told to go on.
    continues: bool,
}

/// Whether the command is a test runner, and no script around one.
pub(super) fn is_a_runner(words: &[String]) -> bool {
    matches!(Program::of(words), Program::Runner)
}

impl EarlyStops {
    pub fn of_command(words: &[String]) -> Self {
        let mut scripts = Scripts::default();
        let in_a_variable = VARIABLES.iter().find_map(|name| {
            let flag = flag_that_stops(&env::var(name).ok()?)?;
            Some(format!("{name} has the flag {flag}"))
        });
        Self {
            found: scripts.start(words).err().or(in_a_variable),
            scripts,
            has_cargo_stopped: false,
            continues: words.iter().any(|word| word.contains("--continue")),
        }
    }

    pub fn read(&mut self, lines: &str) {
        let cargo = regex!(r"(?m)^error: (?:(?:doc)?test failed, to rerun|(\d+) targets? failed)");
        if let Some(last) = cargo.captures_iter(lines).last() {
            self.has_cargo_stopped = last.get(1).is_none();
        }
        // Package managers and `sh -x` show what they run.
        let echoed = regex!(r"(?m)^(?:[>$+] [^ \n]|go test ).*").find_iter(lines);
        for line in echoed {
            if self.found.is_none() {
                let command = line.as_str().trim_start_matches(['>', '$', '+']);
                self.found = self.scripts.echo(command).err();
            }
        }
        let notice = regex!(concat!(
            r"(?m)^ *Summary \[.*\] \d+/\d+ tests? run.*|^!+ (?:stopping after|Interrupted).*",
            r"|^g?make(?:\[\d+\])?: \*\*\* .*|^error: Recipe `.*|^.*ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL",
            r"|^\[INFO\] .* \.* ?SKIPPED$|^(BUILD FAILED) in ",
            r"|subtest may have called FailNow on a parent test",
        ));
        for found in notice.captures_iter(lines) {
            if self.found.is_none() && !(self.continues && found.get(1).is_some()) {
                let line = shorten(found[0].trim(), MAX_QUOTED_BYTES);
                self.found = Some(format!("it printed `{line}`"));
            }
        }
    }

    /// `without_a_total` are the runners that did not count all their tests.
    pub fn check(
        &self,
        findings: &Findings,
        without_a_total: &BTreeSet<String>,
    ) -> Result<(), String> {
        match self.sign(findings, without_a_total) {
            Some(sign) => Err(format!("the run may have stopped at the failure: {sign}")),
            None => Ok(()),
        }
    }

    fn sign(&self, findings: &Findings, without_a_total: &BTreeSet<String>) -> Option<Sign> {
        if self.found.is_some() {
            return self.found.clone();
        }
        if self.has_cargo_stopped {
            return Some("cargo runs no further test binary without --no-fail-fast".to_owned());
        }
        let mut runners = without_a_total.iter();
        if let Some(runner) = runners.find(|its| *its != GO_TEST) {
            return Some(format!("{runner} does not show that it ran every test"));
        }
        let file = settings::file_that_stops(findings, &self.scripts.named_files)?;
        Some(format!("{} tells it to", file.display()))
    }
}
