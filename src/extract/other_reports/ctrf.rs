//! The Common Test Report Format, which reporters for many runners write. Each fills `name` and
//! `suite` in its own way.

use serde::Deserialize;

use super::errors::{CYPRESS, JEST, MOCHA, PLAYWRIGHT, PYTEST, VITEST, failed_test};
use crate::extract::frames::repository_path;
use crate::extract::junit::{Results, quoted};
use crate::extract::runners::RawFailure;
use crate::text::is_same_file;

/// The runner of a tool whose way to name tests is not known.
const ANY_TOOL: &str = "ctrf";

#[derive(Deserialize)]
pub(super) struct Report {
    results: Run,
}

#[derive(Deserialize)]
struct Run {
    #[serde(default)]
    tool: Tool,
    #[serde(default)]
    summary: Summary,
    tests: Vec<Test>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tool {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    failed: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    name: String,
    status: String,
    raw_status: Option<String>,
    message: Option<String>,
    trace: Option<String>,
    suite: Option<Suite>,
    file_path: Option<String>,
    line: Option<u32>,
    flaky: Option<bool>,
    retry_attempts: Option<Vec<Attempt>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Suite {
    Titles(Vec<String>),
    /// Before version 1.
    Joined(String),
}

#[derive(Deserialize)]
struct Attempt {
    status: String,
    message: Option<String>,
    trace: Option<String>,
}

pub(super) fn add(Report { results: run }: Report, results: &mut Results) {
    let runner = [JEST, VITEST, MOCHA, CYPRESS, PLAYWRIGHT, PYTEST]
        .into_iter()
        .find(|runner| runner.eq_ignore_ascii_case(&run.tool.name))
        .unwrap_or(ANY_TOOL);
    let mut failures = 0;
    for test in &run.tests {
        match test.status.to_ascii_lowercase().as_str() {
            "passed" if !test.was_retried() => results.add_passed_test(),
            "passed" => test.add_failed(runner, true, results),
            "failed" => {
                failures += 1;
                test.add_failed(runner, false, results);
            }
            "skipped" | "pending" => results.add_skipped_test(test.named(runner)),
            _ if test.raw_status.as_deref() == Some("todo") => {
                results.add_skipped_test(test.named(runner))
            }
            _ => results.add_gap(format!(
                "the outcome of \"{}\" is not known",
                quoted(&test.name)
            )),
        }
    }
    results.check_total(run.summary.failed, failures);
}

impl Test {
    fn failed_attempts(&self) -> impl Iterator<Item = &Attempt> {
        let attempts = self.retry_attempts.iter().flatten();
        attempts.filter(|attempt| attempt.status == "failed")
    }

    fn was_retried(&self) -> bool {
        self.flaky == Some(true) || self.failed_attempts().next().is_some()
    }

    fn add_failed(&self, runner: &'static str, passed_on_retry: bool, results: &mut Results) {
        if !results.has_room(0) {
            return;
        }
        let earlier = self.failed_attempts().map(|its| (&its.message, &its.trace));
        let tries = [(&self.message, &self.trace)].into_iter().chain(earlier);
        let errors: Vec<String> = tries
            .map(|(message, trace)| error_of(runner, message.as_deref(), trace.as_deref()))
            .filter(|error| !error.is_empty())
            .collect();
        let mut failed = failed_test(runner, self.named(runner), &errors, results.patterns);
        failed.test.line = failed.test.line.or(self.line);
        failed.passed_on_retry = passed_on_retry;
        results.add_failed_test(failed);
    }

    /// The titles before the one that is the test's file, and those after it.
    fn titles(&self) -> (Vec<&str>, Vec<&str>) {
        let mut titles: Vec<&str> = match &self.suite {
            Some(Suite::Titles(titles)) => titles.iter().map(String::as_str).collect(),
            Some(Suite::Joined(joined)) => joined.split(" > ").collect(),
            None => Vec::new(),
        };
        titles.retain(|title| !title.is_empty());
        let file = repository_path(self.file_path.as_deref().unwrap_or_default());
        let is_the_file =
            |title: &&str| !file.is_empty() && is_same_file(&file, &title.replace('\\', "/"));
        match titles.iter().position(is_the_file) {
            Some(at) => (titles[..at].to_vec(), titles[at + 1..].to_vec()),
            None => (Vec::new(), titles),
        }
    }

    fn named(&self, runner: &str) -> RawFailure {
        let (projects, groups) = self.titles();
        let mut file = self.file_path.clone().filter(|file| !file.is_empty());
        let (mut name, mut scope) = (self.name.clone(), None);
        match runner {
            PYTEST => {
                if let Some((module, test)) = self.name.split_once("::") {
                    (file, name) = (Some(module.to_owned()), test.to_owned());
                }
            }
            PLAYWRIGHT => {
                name = [&groups[..], &[&self.name]].concat().join(" > ");
                let place = projects.first().zip(file.as_deref());
                scope =
                    place.map(|(project, file)| format!("[{project}] {}", repository_path(file)));
            }
            _ if groups.is_empty() => {}
            // Only the suite tells equal names apart.
            ANY_TOOL => {
                let place = file.as_deref().map(repository_path);
                let parts: Vec<&str> = place.as_deref().into_iter().chain(groups).collect();
                scope = Some(parts.join(" > "));
            }
            // The name is the whole one, joined with spaces.
            _ => {
                let title = self.name.strip_prefix(&format!("{} ", groups.join(" ")));
                if let Some(title) = title.filter(|title| !title.starts_with("> ")) {
                    name = format!("{} > {title}", groups.join(" > "));
                }
            }
        }
        RawFailure {
            name,
            file,
            scope,
            ..RawFailure::default()
        }
    }
}

/// Some reporters repeat the message in the trace, and some do not.
fn error_of(runner: &str, message: Option<&str>, trace: Option<&str>) -> String {
    let (message, trace) = (
        message.unwrap_or_default().trim(),
        trace.unwrap_or_default().trim(),
    );
    // Jest's reporter adds the error's details, as an object that it fails to print.
    let trace = trace.trim_end_matches("[object Object]");
    // The reporters of Mocha and pytest reword the message.
    let has_its_own =
        [MOCHA, PYTEST].contains(&runner) && !trace.is_empty() && !trace.starts_with("at ");
    if has_its_own || trace.contains(message) {
        return trace.to_owned();
    }
    format!("{message}\n{trace}")
}
