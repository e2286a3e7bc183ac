//! `inspect`: what a log says, offline.

use std::io::Read;
use std::path::Path;

use crate::extract::{Patterns, ProblemKind, Scanner};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A log, also gzipped
    file: std::path::PathBuf,
}

pub(super) fn run(arguments: &Arguments) -> super::CliResult<std::process::ExitCode> {
    super::output::print_json(
        &inspect(&arguments.file).map_err(|error| super::files::unreadable(&arguments.file, &error))?,
    )
}

fn inspect(path: &Path) -> std::io::Result<serde_json::Value> {
    let mut bytes = std::fs::read(path)?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let mut plain = Vec::new();
        flate2::read::MultiGzDecoder::new(bytes.as_slice()).read_to_end(&mut plain)?;
        bytes = plain;
    }
    let findings = Scanner::scan(&bytes, &Patterns::default());
    let has = |kind| findings.problems.iter().any(|problem| problem.kind == kind);
    let failure = match () {
        () if !findings.tests.is_empty() => "tests",
        () if has(ProblemKind::Build) => "build",
        () if has(ProblemKind::Infrastructure) || has(ProblemKind::Exhausted) => "infrastructure",
        () if has(ProblemKind::Other) => "other",
        () => "none",
    };
    Ok(serde_json::json!({
        "failure": failure, "failing_tests": findings.tests, "retried_tests": findings.retried,
        "problems": findings.problems, "complete": findings.unaccounted.is_none(), "unaccounted": findings.unaccounted,
        "mirrors_other_jobs": findings.mirrors_other_jobs, "excerpt": findings.excerpt,
    }))
}
