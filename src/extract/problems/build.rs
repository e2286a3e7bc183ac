//! Diagnostics to build problems: one for each, with a fingerprint that survives a move to another
//! line.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::ending::{Ending, kind_of};
use super::{Diagnosis, problem};
use crate::extract::frames::repository_path;
use crate::extract::log::Step;
use crate::extract::patterns::{Diagnostic, LineKind, Role, without_prefix};
use crate::extract::{Fingerprint, Problem, ProblemKind};
use crate::text::regex;

pub(super) const MAX_PROBLEMS: usize = 100;
const LINES_SHOWN: usize = 20;

/// The errors that tools named. Failing those, the warnings of a check that says it failed, or just
/// that it did.
pub(super) fn named_errors(step: &Step, diagnostics: &[Diagnostic]) -> Option<Diagnosis> {
    let errors = with_role(diagnostics, Role::Error);
    let summaries = with_role(diagnostics, Role::Summary);
    if !errors.is_empty() {
        let total = summaries
            .last()
            .map(|summary| without_prefix(step.lines[summary.at]));
        let mut lines = shown(step, &errors);
        lines.extend(total.filter(|total| !lines.contains(total)));
        return Some(Diagnosis::new(problems(step, &errors), lines));
    }
    if summaries.is_empty() {
        return None;
    }
    let warnings = with_role(diagnostics, Role::Warning);
    if warnings.is_empty() {
        return Some(diagnosis(step, &summaries));
    }
    Some(diagnosis(step, &warnings))
}

/// Whether `problems` end in one that stands for more than could be listed.
pub(super) fn is_cut(problems: &[Problem]) -> bool {
    let mut errors = problems
        .iter()
        .filter(|problem| problem.kind == ProblemKind::Build);
    errors
        .nth(MAX_PROBLEMS - 1)
        .is_some_and(|last| last.fingerprint.is_none())
}

pub(super) fn with_role<'d, 'a>(
    diagnostics: &'d [Diagnostic<'a>],
    role: Role,
) -> Vec<&'d Diagnostic<'a>> {
    diagnostics
        .iter()
        .filter(|found| found.role() == role)
        .collect()
}

/// A build error that the step ended on, and that trouble with the machine or the network does not
/// explain.
pub(super) fn consequence(
    step: &Step,
    diagnostics: &[Diagnostic],
    ending: &Ending,
) -> Option<Diagnosis> {
    let last = diagnostics
        .iter()
        .find(|found| found.role() == Role::Consequence && found.at >= ending.last_error_start())?;
    let warnings = with_role(diagnostics, Role::Warning);
    if !warnings.is_empty() {
        return Some(diagnosis(step, &warnings));
    }
    let mut problem = problem(
        ProblemKind::Build,
        Some(&last.pattern.id),
        &ending.likeliest_error(),
    );
    problem.fingerprint = super::fingerprint("", &ending.distinguishing_text());
    Some(Diagnosis::new(vec![problem], ending.shown()))
}

fn diagnosis(step: &Step, diagnostics: &[&Diagnostic]) -> Diagnosis {
    Diagnosis::new(problems(step, diagnostics), shown(step, diagnostics))
}

pub(super) fn problems(step: &Step, diagnostics: &[&Diagnostic]) -> Vec<Problem> {
    let mut seen = HashSet::new();
    let mut repeats = HashMap::new();
    let mut problems: Vec<Problem> = Vec::new();
    for diagnostic in diagnostics {
        let file = diagnostic.file.map(repository_path);
        let message = message(step, diagnostic);
        if !seen.insert((file.clone(), diagnostic.line, message.clone())) {
            continue;
        }
        if problems.len() > MAX_PROBLEMS {
            break;
        }
        let mut problem = problem(ProblemKind::Build, Some(&diagnostic.pattern.id), &message);
        if diagnostic.role() != Role::Summary {
            let repeat = repeats
                .entry((file.clone(), message.clone()))
                .and_modify(|count| *count += 1)
                .or_insert(0);
            problem.fingerprint = fingerprint(file.as_deref(), &message, *repeat);
        }
        problems.push(Problem {
            file,
            line: diagnostic.line,
            ..problem
        });
    }
    cut_to_size(&mut problems);
    problems
}

/// The last problem that fits stands for the rest as well, which the base may not have.
pub(super) fn cut_to_size(problems: &mut Vec<Problem>) {
    if problems.len() > MAX_PROBLEMS {
        problems.truncate(MAX_PROBLEMS);
        problems[MAX_PROBLEMS - 1].fingerprint = None;
    }
}

/// A second error with the same words in the same file is a new one, so `repeat` counts those
/// before it.
pub(super) fn fingerprint(file: Option<&str>, message: &str, repeat: usize) -> Option<Fingerprint> {
    // Codes such as TS2322 and RUSTSEC-2020-0001 would be masked as long numbers.
    let codes = regex!(r"\b[A-Z]+-?\d[\d-]{3,}\b")
        .find_iter(message)
        .map(|code| code.as_str());
    let subject = format!(
        "{} {repeat} {}",
        file.unwrap_or_default(),
        codes.collect::<String>()
    );
    super::fingerprint(&subject, message)
}

fn message(step: &Step, diagnostic: &Diagnostic) -> String {
    let text = match (diagnostic.message, diagnostic.file) {
        (Some(message), _) if diagnostic.role() != Role::Summary => message,
        (None, Some(_)) => "The file is not formatted",
        _ => without_prefix(step.lines[diagnostic.at]),
    };
    // Linters align their columns to the longest entry, which changes with its neighbours.
    let words: Vec<&str> = text.split_whitespace().collect();
    match diagnostic.subject {
        Some(subject) => format!("{subject}: {}", words.join(" ")),
        None => words.join(" "),
    }
}

/// The first diagnostics, each with a fair share of the lines that follow it.
fn shown<'a>(step: &Step<'a>, diagnostics: &[&Diagnostic]) -> Vec<&'a str> {
    let share = (LINES_SHOWN / diagnostics.len().max(1)).max(5);
    let mut chosen = BTreeSet::new();
    for diagnostic in diagnostics.iter().take(LINES_SHOWN) {
        chosen.extend(diagnostic.heading);
        chosen.insert(diagnostic.at);
        // In a list under a file's name, the next line is another finding.
        let is_listed = diagnostic.pattern.meaning.above.is_some() && diagnostic.line.is_some();
        if is_listed {
            continue;
        }
        let following = (diagnostic.at + 1..step.lines.len()).take(share - 1);
        chosen.extend(following.take_while(|at| !ends_a_diagnostic(step.lines[*at])));
    }
    chosen
        .into_iter()
        .map(|at| without_prefix(step.lines[at]))
        .collect()
}

fn ends_a_diagnostic(line: &str) -> bool {
    matches!(
        kind_of(without_prefix(line)),
        LineKind::Exit | LineKind::Epilogue | LineKind::Progress
    )
}
