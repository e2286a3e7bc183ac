//! Did the listed failure stop the run? Then the tests after it may be broken, and nobody would know.
//!
//! Most runners say so, and the extractor then gives no total. Others print nothing of it, so their
//! flags and settings are searched. A script or a build tool may also have had more to run.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use crate::extract::Findings;
use crate::text::{decode, regex, shorten};

const MAX_SCRIPT_BYTES: u64 = 1 << 20;
const MAX_QUOTED_BYTES: usize = 200;
const VARIABLES: [&str; 4] = ["GOFLAGS", "MOCHA_OPTIONS", "SPEC_OPTS", "TESTOPTS"];
/// The files in which a runner can be told to stop, without a trace in its output.
const SETTINGS: [(&str, &str); 4] = [
    (
        "mocha",
        ".mocharc.js .mocharc.cjs .mocharc.json .mocharc.jsonc .mocharc.yml .mocharc.yaml package.json",
    ),
    ("rspec", ".rspec spec/spec_helper.rb"),
    ("phpunit", "phpunit.xml phpunit.xml.dist phpunit.dist.xml"),
    ("pest", "phpunit.xml phpunit.xml.dist phpunit.dist.xml"),
];
/// It counts its tests only when it is verbose.
const GO_TEST: &str = "go-test";

pub(super) struct EarlyStops {
    /// The first reason to think that the run stopped early.
    found: Option<String>,
    /// A test binary failed, and cargo has not said that it went on.
    has_cargo_stopped: bool,
    /// Gradle was told to go on.
    continues: bool,
}

impl EarlyStops {
    pub fn of_command(words: &[String]) -> Self {
        let command = words.join(" ");
        let scripts = words.iter().filter_map(|word| shell_script(word));
        let variables = VARIABLES.iter().filter_map(|name| env::var(name).ok());
        let mut texts = std::iter::once(command.clone())
            .chain(scripts)
            .chain(variables);
        Self {
            found: texts.find_map(|text| stop_in_script(&text)),
            has_cargo_stopped: false,
            continues: command.contains("--continue"),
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
            self.found = self.found.take().or_else(|| stop_in_script(line.as_str()));
        }
        let notice = regex!(concat!(
            r"(?m)^ *Summary \[.*\] \d+/\d+ tests? run.*|^!+ (?:stopping after|Interrupted).*",
            r"|^g?make(?:\[\d+\])?: \*\*\* .*|^error: Recipe `.*|^.*ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL",
            r"|^\[INFO\] .* \.* ?SKIPPED$|^(BUILD FAILED) in ",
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

    fn sign(&self, findings: &Findings, without_a_total: &BTreeSet<String>) -> Option<String> {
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
        let settings = SETTINGS.iter();
        let settings = settings.filter(|(runner, _)| findings.runners.contains(*runner));
        let mut files = settings.flat_map(|(_, files)| files.split(' '));
        let file = files.find(|file| is_set_to_stop(file))?;
        Some(format!("{file} tells it to"))
    }
}

fn small_file(path: &Path) -> Option<String> {
    let about = fs::metadata(path).ok()?;
    if !about.is_file() || about.len() > MAX_SCRIPT_BYTES {
        return None;
    }
    Some(decode(&fs::read(path).ok()?).to_string())
}

fn shell_script(path: &str) -> Option<String> {
    let text = small_file(Path::new(path))?;
    (path.ends_with(".sh") || regex!(r"^#!.*sh\b").is_match(&text)).then_some(text)
}

/// Runners look for their settings in the folders above, too.
fn is_set_to_stop(file: &str) -> bool {
    let setting = regex!(
        r#"(?m)^[^#\n]*(?:\bbail\W+true|^\s*--fail-fast|\.fail_fast *= *[t1-9]|stopOn(?:Failure|Error|Defect)="true)"#
    );
    let here = env::current_dir().unwrap_or_default();
    let mut texts = here
        .ancestors()
        .filter_map(|its| small_file(&its.join(file)));
    texts.any(|text| setting.is_match(&text))
}

fn stop_in_script(script: &str) -> Option<String> {
    let joined = script.replace("\\\n", " ");
    let mut lines = joined.lines().filter(|line| !line.trim().starts_with('#'));
    lines.find_map(|line| flag_in(line).or_else(|| command_after_tests(line)))
}

fn flag_in(line: &str) -> Option<String> {
    let flag = regex!(concat!(
        r#"(?:(?:^|[ ='"])(--?(?:test\.)?fail-?fast|--bail|--stop-on-(?:failure|error|defect))"#,
        r"|mocha\b.* (-b)|unittest\b.* (-v?fv?))\b([= ](?:false|0)\b)?",
    ));
    let found = flag.captures_iter(line).find(|its| its.get(4).is_none())?;
    let flag = found.get(1).or(found.get(2)).or(found.get(3))?;
    Some(format!("it has the flag {}", flag.as_str()))
}

/// In `jest && tsc`, a listed failure keeps `tsc` from running.
fn command_after_tests(line: &str) -> Option<String> {
    let (before, last) = line.rsplit_once("&&")?;
    let runs_tests = regex!(
        r"(?:^|[ /])(?:(?:py|vi|unit|nex|c)?test|jest|mocha|rspec|phpunit|gotestsum)(?:[ :]|$)"
    );
    let prepares =
        regex!(r"^\W*(?:(?:ba)?sh -\w+ )?(?:cd|mkdir|rm|cp|export|source|test -\w|pip install) ");
    let mut commands = before.split("&&");
    commands.find(|command| runs_tests.is_match(command) && !prepares.is_match(command))?;
    let last = shorten(last.trim(), MAX_QUOTED_BYTES);
    Some(format!("`&& {last}` runs only after tests that pass"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_that_stops_at_a_failure_is_told_from_one_that_goes_on() {
        for script in [
            "go test -failfast ./...",
            "env GOFLAGS=-failfast go test",
            "mocha -b",
            "vitest run --bail 1",
            "python -m unittest -f",
            "> jest && tsc",
            "sh -c cd web && npm run test:unit && npm run lint",
        ] {
            assert!(stop_in_script(script).is_some(), "{script}");
        }
        for script in [
            "cargo test --no-fail-fast",
            "go test -failfast=false",
            "jest --bail=0",
            "sh -c cd test && pytest",
            "> tsc && jest",
            "# never use --bail\nmocha",
        ] {
            assert_eq!(stop_in_script(script), None, "{script}");
        }
    }
}
