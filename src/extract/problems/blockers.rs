//! What blocks in a step beside its failing tests. A flaky test's lines must not crowd it out of the
//! excerpt.

use super::account::{Read, unexplained_signs};
use super::closing;
use super::ending::kind_of;
use super::mixed_step::outside_tests;
use crate::extract::log::Step;
use crate::extract::patterns::{LineKind, SignKind, without_prefix};

const MAX_LINES: usize = 12;
const MAX_SIGNS: usize = 3;
const MAX_PROBLEMS: usize = 3;
const LINES_OF_A_PROBLEM: usize = 2;
/// How far below a sign its error is looked for, and how many lines of it are shown.
const LINES_SEARCHED: usize = 10;
const LINES_OF_A_SIGN: usize = 4;

pub(in crate::extract) fn lines_that_block(step: &Step, read: &Read) -> Vec<String> {
    let lines = &step.lines[..step.own_length()];
    let outside = outside_tests(lines, read.test_spans);
    let mut shown: Vec<String> = Vec::new();
    for problem in read.problems.iter().take(MAX_PROBLEMS) {
        shown.extend(problem.file.as_ref().map(|file| format!("{file}:")));
        let error = problem.error.lines().take(LINES_OF_A_PROBLEM);
        shown.extend(error.map(str::to_owned));
    }
    // A parser counts the errors outside its tests, and names none of them.
    let reports = read.signs.iter().filter(|sign| {
        sign.kind == SignKind::Report
            && sign.is_read_by(read.runners)
            && !outside[sign.at].is_empty()
    });
    let signs = unexplained_signs(step, read).chain(reports).take(MAX_SIGNS);
    let of_signs = signs.flat_map(|sign| with_its_error(lines, &outside, sign.at));
    for line in of_signs.chain(closing::complaint(step, &outside, read)) {
        if !shown.iter().any(|seen| seen.trim() == line.trim()) {
            shown.push(line.to_owned());
        }
    }
    shown.truncate(MAX_LINES);
    shown
}

/// The line `at`, the next one, and the errors close below. `outside` has the tests' lines left blank.
fn with_its_error<'a>(lines: &[&'a str], outside: &[&'a str], at: usize) -> Vec<&'a str> {
    let below = outside.iter().skip(at + 1).take(LINES_SEARCHED);
    let below = below.map(|line| without_prefix(line));
    let below = below.filter(|line| line.contains(char::is_alphanumeric));
    let errors = below
        .enumerate()
        .filter(|(index, line)| match kind_of(line) {
            LineKind::Error | LineKind::FailedTest => true,
            LineKind::Plain => *index == 0,
            _ => false,
        });
    std::iter::once(without_prefix(lines[at]))
        .chain(errors.map(|(_, line)| line))
        .take(LINES_OF_A_SIGN)
        .collect()
}
