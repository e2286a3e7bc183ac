//! What a runner prints around every error of a kind. Only the JSON keeps it.

use super::quoted;

/// How a line of advice begins, after its indentation.
const ADVICE: [&str; 13] = [
    "When Cypress detects uncaught errors originating from",
    "This behavior is configurable, and you can choose to turn this off",
    "Cypress could not associate this error to any specific test",
    "We dynamically generated a new test to display this failure",
    "https://on.cypress.io/",
    "= help: for further information visit https://",
    "= help: to override `-D ",
    "= note: `-D ",
    "For more information about this error, try `rustc --explain",
    "note: run with `RUST_BACKTRACE=",
    "npm error A complete log of this run can be found in",
    "npm ERR! A complete log of this run can be found in",
    "Use -v to get more diff",
];

/// Whole lines. Any other exit code than 1 may be a clue.
const FILLER: [&str; 2] = ["|", "Process completed with exit code 1."];

/// As [`quoted`], without the boilerplate.
pub(in crate::render) fn gist(text: &str, limit: usize) -> Vec<String> {
    quoted(&without_boilerplate(text), limit)
}

pub(in crate::render) fn without_boilerplate(text: &str) -> String {
    let useful: Vec<_> = text.lines().filter(|line| !is_boilerplate(line)).collect();
    useful.join("\n")
}

fn is_boilerplate(line: &str) -> bool {
    let line = line.trim();
    FILLER.contains(&line) || ADVICE.iter().any(|advice| line.starts_with(advice))
}
