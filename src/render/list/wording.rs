//! What both formats of the list say.

use std::collections::BTreeMap;

use crate::render::headline::Tone;
use crate::report::list::{ListedPull, PullList};
use crate::report::{Action, Gap, Status};
use crate::text::count;

pub(super) const MORE: &str = "There are more. Raise --limit to see them.";
pub(super) const TO_RERUN: &str = "To rerun what deserves it:";
pub(super) const NOT_SEEN: &str = "† Not seen:";
const MAX_GAPS: usize = 5;

/// The pull requests that call for the same thing.
pub(super) struct Group<'a> {
    pub heading: String,
    pub pulls: Vec<&'a ListedPull>,
}

pub(super) fn headline(list: &PullList) -> String {
    let repo = &list.repo;
    if list.pulls.is_empty() && list.is_filtered {
        return format!("{repo} has no open pull request that matches");
    }
    if list.pulls.is_empty() {
        return format!("{repo} has no open pull request");
    }
    let blocked = list
        .pulls
        .iter()
        .filter(|its| its.status == Status::Blocking);
    let undecided = list.pulls.iter().filter(|its| tone(its) == Tone::Open);
    let all = count(list.pulls.len(), "pull request");
    let states = tally(&[
        (blocked.count(), "blocked"),
        (undecided.count(), "undecided"),
    ]);
    if states.is_empty() {
        return format!("{repo}: {all}, none blocked");
    }
    format!("{repo}: {all}, {}", states.join(", "))
}

pub(super) fn groups(list: &PullList) -> Vec<Group<'_>> {
    let mut groups: BTreeMap<_, Vec<&ListedPull>> = BTreeMap::new();
    for pull in &list.pulls {
        groups.entry(task(pull)).or_default().push(pull);
    }
    let groups = groups.into_iter().map(|((_, task), pulls)| Group {
        heading: format!("{task} ({})", pulls.len()),
        pulls,
    });
    groups.collect()
}

/// What to do, and its place in the list. Reruns come last, next to their commands.
fn task(pull: &ListedPull) -> (u8, &'static str) {
    match pull.next_step.action {
        _ if pull.error.is_some() => (0, "Could not be judged"),
        Action::Fix => (1, "Fix the change"),
        Action::ResolveConflicts => (2, "Resolve the conflicts"),
        Action::UpdateBranch => (3, "Update the branch"),
        Action::Investigate | Action::Other => (4, "Look into it"),
        Action::CheckExternal => (5, "Look at the other CI system"),
        Action::FixSeparately => (6, "Fix in a pull request of its own"),
        Action::WaitForBase => (7, "Wait until the base branch is fixed"),
        Action::AskMaintainer => (8, "Ask a maintainer to approve or rerun"),
        Action::Wait => (9, "Wait for the checks"),
        Action::None => (10, "Nothing to do"),
        Action::Rerun => (11, "Rerun"),
    }
}

/// As in a single report, what has a gap is not shown as good.
pub(super) fn tone(pull: &ListedPull) -> Tone {
    let has_a_conflict = pull.next_step.action == Action::ResolveConflicts;
    match pull.status {
        Status::Blocking => Tone::Bad,
        Status::Passing | Status::NotBlocking if pull.gaps.is_empty() && !has_a_conflict => {
            Tone::Good
        }
        _ => Tone::Open,
    }
}

/// Its checks in a few words each, the worst first: "1 real", "2 flaky".
pub(super) fn checks(pull: &ListedPull) -> Vec<String> {
    let Some(summary) = &pull.summary else {
        return Vec::new();
    };
    let mut words = tally(&[
        (summary.genuine + summary.deterministic, "real"),
        (summary.unknown, "unknown"),
        (summary.external_unknown, "external"),
        (summary.held, "held"),
        (
            summary.suspected_flaky.saturating_sub(summary.held),
            "likely flaky",
        ),
        (summary.flaky, "flaky"),
    ]);
    let state = match pull.status {
        Status::AwaitingApproval => "not approved",
        Status::Pending => "running",
        Status::Unverified if summary.held + summary.external_unknown == 0 => "not all seen",
        Status::Passing => "passed",
        Status::NoChecks => "no checks",
        Status::Blocking | Status::Unverified | Status::NotBlocking => return words,
    };
    words.insert(0, state.to_owned());
    words
}

/// Follows the checks of a pull request whose verdict did not see everything.
pub(super) fn footnote(pull: &ListedPull) -> &'static str {
    if pull.gaps.is_empty() { "" } else { "†" }
}

fn tally(counts: &[(usize, &str)]) -> Vec<String> {
    let present = counts.iter().filter(|(number, _)| *number > 0);
    present
        .map(|(number, word)| format!("{number} {word}"))
        .collect()
}

/// What was not seen, the most widespread first.
pub(super) fn gaps(list: &PullList) -> Vec<String> {
    let mut counts: BTreeMap<&Gap, usize> = BTreeMap::new();
    for gap in list.pulls.iter().flat_map(|pull| &pull.gaps) {
        *counts.entry(gap).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, pulls)| std::cmp::Reverse(*pulls));
    let mut lines = Vec::new();
    for (Gap { what, why }, pulls) in counts.iter().take(MAX_GAPS) {
        lines.push(format!("{what}: {why} ({})", count(*pulls, "pull request")));
    }
    if counts.len() > MAX_GAPS {
        lines.push(format!(
            "{} more, which the JSON lists",
            counts.len() - MAX_GAPS
        ));
    }
    lines
}

/// They are meant to be pasted together, so those that merge or that run a test are left out.
pub(super) fn reruns(list: &PullList) -> Vec<&str> {
    let mut reruns = Vec::new();
    for command in list.pulls.iter().flat_map(|its| &its.next_step.commands) {
        if command.starts_with("gh run rerun ") && !reruns.contains(&command.as_str()) {
            reruns.push(command.as_str());
        }
    }
    reruns
}
