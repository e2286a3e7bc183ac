//! The files in which a runner can be told to stop at a failure, without a trace in its output.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use ::regex::Regex;

use crate::extract::Findings;
use crate::mute::small_file;
use crate::text::regex;

/// The first such file. `named` are those that the command names.
pub(super) fn file_that_stops(findings: &Findings, named: &BTreeSet<PathBuf>) -> Option<PathBuf> {
    let here = env::current_dir().unwrap_or_default();
    for runner in &findings.runners {
        let Some((setting, usual_names)) = setting_of(runner) else {
            continue;
        };
        // A test's own file can set it too.
        let of_tests = findings
            .tests
            .iter()
            .filter_map(|test| test.file.as_deref());
        let names: BTreeSet<&str> = usual_names.split_whitespace().chain(of_tests).collect();
        // Runners look for their settings in the folders above, too.
        let nearby = here
            .ancestors()
            .flat_map(|folder| names.iter().map(|name| folder.join(name)));
        let mut files = nearby.chain(named.iter().cloned()).chain(go_settings());
        if let Some(file) = files.find(|file| is_set(setting, file)) {
            return Some(file.strip_prefix(&here).unwrap_or(&file).to_owned());
        }
    }
    None
}

/// What finds the setting and its value, and the files that `runner` reads unasked.
fn setting_of(runner: &str) -> Option<(&'static Regex, &'static str)> {
    Some(match runner {
        "mocha" => (
            regex!(r#"\bbail["']?\s*(?::|=|\()\s*([!)]|\w+)"#),
            ".mocharc.js .mocharc.cjs .mocharc.mjs .mocharc.json .mocharc.jsonc .mocharc.yml \
             .mocharc.yaml package.json",
        ),
        "rspec" => (
            regex!(r"(?:^\s*--fail-fast=?|\.fail_fast *= *)(\w*)"),
            ".rspec spec/spec_helper.rb spec/rails_helper.rb",
        ),
        "phpunit" | "pest" => (
            regex!(r#"stopOn(?:Failure|Error|Defect)="(\w+)""#),
            "phpunit.xml phpunit.xml.dist phpunit.dist.xml",
        ),
        "unittest" => (regex!(r"\bfailfast *= *(\w+)"), ""),
        "go-test" | "gotestsum" => (regex!(r"^GOFLAGS=.*-failfast=?(\w*)"), ""),
        _ => return None,
    })
}

/// Where `go env -w` writes.
fn go_settings() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let folder = if cfg!(target_os = "macos") {
        variable("HOME").map(|home| home.join("Library/Application Support"))
    } else {
        variable("XDG_CONFIG_HOME").or(variable("HOME").map(|home| home.join(".config")))
    };
    variable("GOENV").or(folder.map(|its| its.join("go/env")))
}

/// A value that is worked out, such as `!!process.env.CI`, is taken to be on.
fn is_set(setting: &Regex, file: &Path) -> bool {
    let text = small_file(file).unwrap_or_default();
    let comment = regex!(r"^\s*(?:#|//|/?\*)");
    let lines = text.lines().filter(|line| !comment.is_match(line));
    let mut values = lines.flat_map(|line| setting.captures_iter(line));
    values.any(|its| !["false", "False", "0", "nil", "null"].contains(&&its[1]))
}
