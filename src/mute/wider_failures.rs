//! Failures that a runner puts down to one test, or to none, and that are more than that test's: a
//! shared hook, a crash, a command that never started. No line of the list excuses them.

use super::early_stop::is_a_runner;
use crate::extract::{Findings, TestFailure};
use crate::text::{file_name, regex, shorten};

const MAX_QUOTED_BYTES: usize = 200;
/// Scripts ask these about the terminal and the machine, and go on without them.
const OPTIONAL_PROGRAMS: [&str; 8] = [
    "clear",
    "hostname",
    "locale",
    "lsb_release",
    "nproc",
    "stty",
    "sysctl",
    "tput",
];

pub(super) struct WiderFailures {
    /// A clause about the first one.
    found: Option<String>,
    /// Around a bare runner, what a shell says comes from the tests.
    is_a_script: bool,
    has_pytest_errors: bool,
    has_errors_in_setup: bool,
}

impl WiderFailures {
    pub fn of_command(words: &[String]) -> Self {
        Self {
            found: None,
            is_a_script: !is_a_runner(words),
            has_pytest_errors: false,
            has_errors_in_setup: false,
        }
    }

    pub fn read(&mut self, lines: &str) {
        let totals = regex!(r"(?m)^(?:=+ )?(?:\d+ \w+, )*\d+ errors?(?:, \d+ \w+)* in [\d.]+s");
        self.has_pytest_errors |= totals.is_match(lines);
        self.has_errors_in_setup |= lines.contains("_ ERROR at setup of ");
        if self.found.is_none() {
            self.found = self.first_in(lines).map(|(what, line)| {
                let line = shorten(line.trim_matches([' ', '_', '⎯']), MAX_QUOTED_BYTES);
                format!("{what}: `{line}`")
            });
        }
    }

    /// What happened, and the line that says so.
    fn first_in<'a>(&self, lines: &'a str) -> Option<(&'static str, &'a str)> {
        let teardown = regex!(r"(?m)^_+ ERROR at teardown of .*");
        // Vitest has a section for these. For `node --test`, only the stack trace tells.
        let suite = regex!(r"(?m)^⎯+ Failed Suites \d.*|^ +(?:at )?SuiteContext\.<anonymous> \(.*");
        let crash = regex!(concat!(
            r"(?m)^ {0,11}(?:TRY \d+ )?(?:SIG ?[A-Z\d]+|ABORT(?: SIG \d+)?|ABRT|SEGV|BUS|ILL|KILL) \[ *[\d.]+s\].*",
            r"|^.*Test +#\d+: .*\*\*\*Exception:.*|^ *Error: worker process exited unexpectedly.*",
        ));
        for (what, pattern) in [
            ("a teardown failed, which other tests may share", teardown),
            ("a suite failed outside its tests", suite),
            ("a test crashed", crash),
        ] {
            if let Some(line) = pattern.find(lines) {
                return Some((what, line.as_str()));
            }
        }
        if !self.is_a_script {
            return None;
        }
        Some(("a command did not start", missing_command(lines)?))
    }

    pub fn check(&self, findings: &Findings) -> Result<(), String> {
        if let Some(found) = &self.found {
            return Err(found.clone());
        }
        if let Some(hook) = findings.tests.iter().find(|test| is_a_hook(test)) {
            return Err(format!("{} failed outside a test", super::described(hook)));
        }
        if findings.tests_run == Some(0) {
            return Err("the runner says that no test ran".to_owned());
        }
        if self.has_pytest_errors && !self.has_errors_in_setup {
            return Err("pytest counts an error that may be a teardown's".to_owned());
        }
        Ok(())
    }
}

/// The line on which a shell, `env` or Python says that it could not start a program.
fn missing_command(lines: &str) -> Option<&str> {
    let complaint = regex!(concat!(
        r"(?m)^(?:\S+: (?:line )?\d+|\S*\b(?:(?:ba|da)?sh|env)): (?:exec: )?(\S+): ",
        r"(?:(?:command )?not found|Permission denied|No such file or directory|cannot execute.*)$",
        r"|^\S+:\d+: command not found: (\S+)$",
        r"|^\S*python[\d.]*: (?:No module named|can't open file) (\S+).*",
    ));
    for found in complaint.captures_iter(lines) {
        let program = found.iter().skip(1).flatten().next()?.as_str();
        if !OPTIONAL_PROGRAMS.contains(&file_name(program)) {
            return found.get(0).map(|line| line.as_str());
        }
    }
    None
}

/// Runners report the hook of a class, a module or a suite as if it were a test.
fn is_a_hook(test: &TestFailure) -> bool {
    let name = regex!(concat!(
        r"(?:^|[ .:(\[])(?:(?:setUp|tearDown)(?:Class|Module|All)|classMethod|initializationError",
        r"|executionError|(?:Synchronized)?(?:Before|After)Suite)(?:$|[ )\]])",
        r#"|" hook\b|\b(?:before|after)(?:Each)?(?:\.always)? hook$|\(unnamed\)$"#,
    ));
    name.is_match(&test.name) || test.error.contains("failed on teardown with")
}
