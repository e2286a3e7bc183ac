//! Notes on settings that were likely meant for something in this report, and miss it.
//!
//! A setting that merely matches nothing gets none: its check may not run for every change.

use std::collections::BTreeSet;

use crate::report::{CheckLink, CheckVerdict};
use crate::repository::config::{self, is_named_by};
use crate::repository::flaky_list;
use crate::snapshot::Snapshot;
use crate::text::shorten;

const MAX_NOTES: usize = 5;
/// The list clears no test where many fail, so there is no need to look at them all.
const MAX_TESTS: usize = 20;
const MAX_QUOTED_BYTES: usize = 120;
/// How alike two names are if one is the other with a slip of the finger.
const ALIKE: f32 = 0.82;

/// A check's workflow, if it has one, and its own name.
type Check<'a> = (Option<&'a str>, &'a str);

pub(super) fn notes(
    snapshot: &Snapshot,
    entries: &[CheckVerdict],
    pending: &[CheckLink],
) -> Vec<String> {
    let failing = entries.iter().map(|its| (&its.workflow, &its.check_name));
    let pending = pending.iter().map(|its| (&its.workflow, &its.check_name));
    let shown: Vec<Check> = failing
        .chain(pending)
        .map(|(workflow, name)| (workflow.as_deref(), name.as_str()))
        .collect();
    let mut notes = names_that_miss(snapshot, &shown);
    notes.extend(lines_that_miss(snapshot, entries));
    notes.truncate(MAX_NOTES);
    notes
}

fn names_that_miss(snapshot: &Snapshot, shown: &[Check]) -> Vec<String> {
    let mut notes = Vec::new();
    if shown.is_empty() {
        return notes;
    }
    let seen = checks_seen(snapshot);
    for (key, pattern) in snapshot.config().checks.patterns() {
        let mut all = shown.iter().chain(&seen);
        if all.any(|&(workflow, name)| is_named_by(pattern, workflow, name)) {
            continue;
        }
        if let Some(meant) = shown.iter().find_map(|&check| meant_by(pattern, check)) {
            notes.push(format!(
                "In {}, \"{}\" of {key} matches no check. Did you mean \"{}\"?",
                config::PATH,
                shorten(pattern, MAX_QUOTED_BYTES),
                shorten(&meant, MAX_QUOTED_BYTES),
            ));
        }
    }
    notes
}

fn checks_seen(snapshot: &Snapshot) -> BTreeSet<Check<'_>> {
    let mut seen = BTreeSet::new();
    for run in snapshot.runs() {
        let workflow = run.workflow_run().map(|its| its.name.as_str());
        let listed = run.jobs.iter().map(|job| &job.name);
        let names = listed.chain(&run.passed).chain(&run.skipped);
        seen.extend(names.map(|name| (workflow, name.as_str())));
    }
    seen
}

/// What `pattern` should have been, if it was likely meant for this check.
fn meant_by(pattern: &str, (workflow, name): Check) -> Option<String> {
    // GitHub's own page adds the event.
    let given = pattern.trim_end_matches(" (pull_request)");
    let given = given.trim_end_matches(" (push)");
    let is_meant = |name: &str| {
        let mut parts = std::iter::once(given).chain(given.split('|'));
        let in_full = workflow.map(|workflow| format!("{workflow} / {name}"));
        parts.any(|part| are_alike(part, name) || in_full.iter().any(|its| are_alike(part, its)))
    };
    if is_meant(name) {
        return Some(name.to_owned());
    }
    if let Some((matrix, _)) = name.split_once(" (")
        && is_meant(matrix)
    {
        return Some(format!("{matrix} (*)"));
    }
    let workflow = workflow.filter(|workflow| are_alike(given, workflow))?;
    Some(format!("{workflow} / *"))
}

/// Whether they differ only in punctuation, or by a slip. Another number or leg is another check.
fn are_alike(given: &str, name: &str) -> bool {
    let kept = |text: &str, keep: fn(&char) -> bool| -> String {
        text.to_lowercase().chars().filter(keep).collect()
    };
    let [given_words, words] = [given, name].map(|its| kept(its, |c| c.is_alphanumeric()));
    let [given_digits, digits] = [given, name].map(|its| kept(its, char::is_ascii_digit));
    let may_be_a_slip = given_digits == digits
        && given_words.len().abs_diff(words.len()) <= 1
        && !name.contains('(');
    let similarity = || similar::TextDiff::from_chars(&given_words, &words).ratio();
    !words.is_empty() && (given_words == words || (may_be_a_slip && similarity() >= ALIKE))
}

fn lines_that_miss(snapshot: &Snapshot, entries: &[CheckVerdict]) -> BTreeSet<String> {
    let list = &snapshot.repository.flaky_list;
    let tests = entries.iter().flat_map(|entry| &entry.failing_tests);
    let mut notes = BTreeSet::new();
    for test in tests.take(MAX_TESTS) {
        if let Some(entry) = list.entry_that_misses(&test.name, test.file.as_deref()) {
            notes.insert(format!(
                "In {}, \"{}\" does not name the failing test \"{}\". To list it, write its whole name, a tab and the reason.",
                flaky_list::PATH,
                shorten(&entry.test, MAX_QUOTED_BYTES),
                shorten(&test.name, MAX_QUOTED_BYTES),
            ));
        }
    }
    notes
}

#[cfg(test)]
mod tests {
    use super::meant_by;

    #[test]
    fn a_name_that_nearly_matches_is_told_what_would() {
        for (pattern, name, meant) in [
            ("unit", "unit (linux, 3.12)", "unit (*)"),
            ("Checks / unit", "unit (linux)", "unit (*)"),
            (
                "unit (linux,3.12)",
                "unit (linux, 3.12)",
                "unit (linux, 3.12)",
            ),
            ("Checks/unit", "unit", "unit"),
            ("Checks / unit (pull_request)", "unit", "unit"),
            ("^(lint|unit)$", "unit", "unit"),
            ("licence-headers", "License headers", "License headers"),
            ("checks", "unit", "Checks / *"),
        ] {
            let found = meant_by(pattern, (Some("Checks"), name));
            assert_eq!(found.as_deref(), Some(meant), "{pattern}");
        }
    }

    #[test]
    fn the_name_of_a_check_that_did_not_run_is_no_slip() {
        for (pattern, name) in [
            ("codecov/*", "unit"),
            ("integration (mssql)", "integration (mysql)"),
            ("integration-1", "integration-2"),
            ("Nightly / unit", "unit"),
            ("*?", "✓"),
        ] {
            assert_eq!(meant_by(pattern, (Some("CI"), name)), None, "{pattern}");
        }
    }
}
