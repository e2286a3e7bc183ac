//! Every log in `fixtures/logs/` is read, and compared with the `.expected` file beside it.
//!
//! `UPDATE_EXPECTED=1 cargo test fixture` writes those files anew. Read the diff: a refresh
//! approves whatever it finds.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use crate::extract::{Findings, Patterns, Scanner, Symptom};

pub(super) fn fixture_logs() -> Vec<PathBuf> {
    let entries = |folder: &Path| {
        std::fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect::<Vec<_>>()
    };
    let tools = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/logs"));
    let files = tools
        .iter()
        .filter(|path| path.is_dir())
        .flat_map(|folder| entries(folder));
    let mut logs: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|extension| extension == "log"))
        .collect();
    logs.sort();
    logs
}

fn describe(findings: &Findings) -> String {
    let mut text = String::new();
    let mut entry = |title: String,
                     file: &Option<String>,
                     line: Option<u32>,
                     symptom: &Option<Symptom>,
                     error: &str| {
        writeln!(text, "{title}").unwrap();
        if let Some(file) = file {
            writeln!(
                text,
                "  at {file}{}",
                line.map(|line| format!(":{line}")).unwrap_or_default()
            )
            .unwrap();
        }
        if let Some(symptom) = symptom {
            writeln!(text, "  symptom {}", symptom.id).unwrap();
        }
        error
            .lines()
            .for_each(|line| writeln!(text, "  | {line}").unwrap());
    };
    for (outcome, tests) in [("failed", &findings.tests), ("retried", &findings.retried)] {
        for test in tests {
            let scope = test
                .scope
                .as_ref()
                .map(|scope| format!(" in {scope}"))
                .unwrap_or_default();
            let build = if test.does_not_build {
                ", does not build"
            } else {
                ""
            };
            entry(
                format!("{outcome} ({}{scope}{build}): {}", test.runner, test.name),
                &test.file,
                test.line,
                &test.symptom,
                &test.error,
            );
        }
    }
    for problem in &findings.problems {
        let title = format!(
            "problem ({:?}): {}",
            problem.kind,
            problem.pattern.as_deref().unwrap_or("no pattern")
        );
        entry(
            title,
            &problem.file,
            problem.line,
            &problem.symptom,
            &problem.error,
        );
    }
    if let Some(why) = &findings.unaccounted {
        writeln!(text, "unaccounted: {why}").unwrap();
    }
    if findings.mirrors_other_jobs {
        writeln!(text, "mirrors other jobs").unwrap();
    }
    text
}

#[test]
fn every_fixture_log_is_read_as_expected() {
    let mut wrong = Vec::new();
    for log in fixture_logs() {
        let actual = describe(&Scanner::scan(
            &std::fs::read(&log).unwrap(),
            &Patterns::default(),
        ));
        let expected = log.with_extension("expected");
        if std::env::var_os("UPDATE_EXPECTED").is_some() {
            std::fs::write(&expected, &actual).unwrap();
        } else if std::fs::read_to_string(&expected).ok().as_ref() != Some(&actual) {
            wrong.push(format!("{} reads as:\n{actual}", log.display()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
