//! The reporters `spec` and `mocha`, which indent each test under its suites. The first prints an
//! error under its test. The second prints the tree again at the end, with the errors.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use super::after_browser;
use super::error::{error_in, tabbed};
use crate::extract::runners::RawFailure;
use crate::extract::runners::mocha::numbered;
use crate::text::indentation;

const CLOSING_LIST: &str = "FAILED TESTS:";
const MAX_SUITES: usize = 30;

/// A failed test in the tree.
struct Leaf<'a> {
    name: String,
    title: &'a str,
    /// Its own line.
    at: usize,
    /// The first of the suites that are printed right above it.
    start: usize,
}

/// Each failure, with the number of browsers that it stands for. The first tree is over by the line
/// `tree_end`.
pub(super) fn failures(
    lines: &[&str],
    run: Range<usize>,
    tree_end: usize,
) -> Vec<(RawFailure, usize)> {
    let Some(list) = run.clone().find(|at| lines[*at] == CLOSING_LIST) else {
        let failure = |leaf: &Leaf| {
            let details = tabbed(&lines[leaf.at + 1..run.end]);
            let span = leaf.at..leaf.at + 1 + details.len();
            (error_in(details).into_failure(&leaf.name, None, span), 1)
        };
        return leaves(lines, run.start..tree_end)
            .iter()
            .map(failure)
            .collect();
    };
    // The list leaves out a suite whose last test was skipped, so the first tree has better names.
    let mut names: HashMap<&str, VecDeque<String>> = HashMap::new();
    for leaf in leaves(lines, run.start..list) {
        names.entry(leaf.title).or_default().push_back(leaf.name);
    }
    let is_outside = |at: &usize| !lines[*at].is_empty() && indentation(lines[*at]) == 0;
    let list_end = (list + 1..run.end).find(is_outside).unwrap_or(run.end);
    let listed = leaves(lines, list + 1..list_end);
    let ends = listed.iter().skip(1).map(|next| next.start);
    let failure = |(leaf, end): (&Leaf, usize)| {
        let details = &lines[leaf.at + 1..end];
        let is_a_browser = |line: &&&str| matches!(after_browser(line.trim()), Some((_, "")));
        let browsers = details.iter().take_while(is_a_browser).count();
        let name = names.get_mut(leaf.title).and_then(VecDeque::pop_front);
        let name = name.as_ref().unwrap_or(&leaf.name);
        let failure = error_in(&details[browsers..]).into_failure(name, None, leaf.at..end);
        (failure, browsers.max(1))
    };
    (listed.iter().zip(ends.chain([list_end])))
        .map(failure)
        .collect()
}

/// The list in which the reporter `spec` numbers the failures after its totals.
pub(super) fn numbered_list(lines: &[&str], run: Range<usize>) -> Option<Range<usize>> {
    let totals = run.clone().rfind(|at| lines[*at].starts_with("TOTAL: "))?;
    let start = (totals + 1..run.end).find(|at| !lines[*at].is_empty())?;
    let is_listed =
        |line: &&&str| line.is_empty() || line.starts_with("    ") || numbered(line).is_some();
    let length = lines[start..run.end].iter().take_while(is_listed).count();
    lines[start]
        .starts_with("1) ")
        .then_some(start..start + length)
}

fn leaves<'a>(lines: &[&'a str], tree: Range<usize>) -> Vec<Leaf<'a>> {
    let mut leaves = Vec::new();
    let mut suites: Vec<&str> = Vec::new();
    let mut after_last_test = tree.start;
    for at in tree {
        let Some((has_failed, title)) = test_on(lines[at]) else {
            continue;
        };
        // Suites are printed together with their first test, which tells them from logged text.
        let mut start = at;
        while start > after_last_test && is_suite_of(lines[start - 1], lines[start]) {
            start -= 1;
        }
        let level = indentation(lines[start]) / 2;
        suites.truncate(level.saturating_sub(1));
        suites.extend(lines[start..at].iter().map(|suite| suite.trim()));
        suites.truncate(MAX_SUITES);
        after_last_test = at + 1;
        if has_failed {
            let name = [&suites[..], &[title]].concat().join(" > ");
            leaves.push(Leaf {
                name,
                title,
                at,
                start,
            });
        }
    }
    leaves
}

fn is_suite_of(line: &str, next: &str) -> bool {
    line.starts_with("  ") && indentation(line) + 2 == indentation(next)
}

/// Whether the test on this line failed, and its title.
fn test_on(line: &str) -> Option<(bool, &str)> {
    let text = line.strip_prefix("  ")?.trim_start_matches(' ');
    let title = text.strip_prefix(['✓', '✔', '√', '-', '✗', '✖', '×'])?;
    let title = title.strip_prefix(' ')?;
    let has_failed = text.starts_with(['✗', '✖', '×']) && !title.ends_with(" (skipped)");
    Some((has_failed, title))
}
