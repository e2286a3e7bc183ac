//! The comment on a pull request: the answer first, blockers in view, and the rest folded away.

use super::reruns::{Rerun, Reruns};
use super::{answer, check, check_link, list, next_step};
use crate::render::escape::markdown::{code, prose};
use crate::render::wording::{blocks, check_facts, not_shown, pending_title};
use crate::report::{Cause, CheckVerdict, Classification, Report, Status};
use crate::text::{count, shorten};

/// GitHub takes 65,536 characters. These are bytes, and what they leave is for the frame around
/// them, and the hidden line that `publish` adds.
const ROOM_IN_VIEW: usize = 31_000;
const ROOM_IN_FOLD: usize = 12_000;
const ROOM_FOR_EACH_LIST: usize = 3_000;
/// However many checks fail, this many may each take this much, so that some error is always in
/// view.
const LEADING_CHECKS: usize = 3;
const LEADING_SHARE: usize = 3_000;
/// Tests shown for a check: ever fewer, until it fits its share.
const TESTS_SHOWN: [usize; 4] = [10, 3, 1, 0];
const SENTENCE_BYTES: usize = 400;
const MAX_COMMANDS: usize = 5;

pub(crate) fn comment(report: &Report, reruns: &[Rerun]) -> String {
    let mut blocks = opening(report, reruns);
    let (in_view, folded): (Vec<_>, Vec<_>) = report
        .classifications
        .iter()
        .partition(|check| is_in_view(check));
    let title = fold_title(&folded);
    blocks.extend(fit(in_view, ROOM_IN_VIEW));
    blocks.extend(omission(report.omitted_checks));
    let gaps = report
        .gaps
        .iter()
        .map(|gap| prose(&format!("{}: {}", gap.what, gap.why)));
    blocks.extend(short_list(gaps).map(|gaps| format!("**Not seen**\n\n{gaps}")));
    blocks.extend(fold(&title, Some(fit(folded, ROOM_IN_FOLD).join("\n\n"))));
    blocks.extend(fold(
        "Failed, then passed on this commit",
        short_list(report.recovered.iter().map(check_link)),
    ));
    blocks.extend(fold(
        pending_title(report),
        short_list(report.pending.iter().map(check_link)),
    ));
    let notes = short_list(report.notes.iter().map(|note| prose(note)));
    blocks.extend(notes.map(|notes| format!("**Notes**\n\n{notes}")));
    // Counts of what was scanned change with every run elsewhere, and would cause needless edits.
    let commit = code(&report.head_sha.chars().take(7).collect::<String>());
    blocks.push(format!(
        "<sub>ci-flake-classifier, for commit {commit}. This comment is edited in place.</sub>"
    ));
    blocks.join("\n\n") + "\n"
}

/// The answer, and what to do.
fn opening(report: &Report, runs: &[Rerun]) -> Vec<String> {
    let reruns = Reruns { report, runs };
    let announcement = reruns.announcement();
    if let Some((announcement, reassurance)) = announcement.as_ref().zip(reruns.reassurance()) {
        return vec![format!("### 🔄 {announcement}: {reassurance}")];
    }
    let mut blocks = vec![format!("### {}", answer(report))];
    blocks.extend(announcement.map(|text| format!("🔄 {text}.")));
    if report.status != Status::Passing {
        let mut step = reruns.next_step();
        step.summary = shorten(&step.summary, SENTENCE_BYTES);
        step.commands
            .retain(|command| command.len() <= SENTENCE_BYTES);
        step.commands.truncate(MAX_COMMANDS);
        blocks.extend(next_step(&step));
    }
    blocks
}

fn is_follower(check: &CheckVerdict) -> bool {
    check.cause == Cause::AnotherJob
}

fn is_in_view(check: &CheckVerdict) -> bool {
    !is_follower(check)
        && (blocks(check)
            || check.is_held()
            || check.classification == Classification::ExternalUnknown)
}

/// "2 flaky checks, and 1 that only follows another job".
fn fold_title(folded: &[&CheckVerdict]) -> String {
    let followers = folded.iter().filter(|check| is_follower(check)).count();
    let is_suspected =
        |check: &&CheckVerdict| check.classification == Classification::SuspectedFlaky;
    let noun = if folded.iter().any(is_suspected) {
        "probably flaky check"
    } else {
        "flaky check"
    };
    let follow = if followers == 1 {
        "only follows another job"
    } else {
        "only follow another job"
    };
    match (folded.len() - followers, followers) {
        (flaky, 0) => count(flaky, noun),
        (0, _) => format!("{} that {follow}", count(followers, "check")),
        (flaky, _) => format!("{}, and {followers} that {follow}", count(flaky, noun)),
    }
}

/// Each check gets an equal share of the room that is left, so one with 300 failures cannot crowd
/// out the others.
fn fit(mut checks: Vec<&CheckVerdict>, mut room: usize) -> Vec<String> {
    checks.sort_by_key(|check| (is_follower(check), !blocks(check)));
    let (mut accounts, mut lines) = (Vec::new(), Vec::new());
    for (position, check) in checks.iter().enumerate() {
        let least = if position < LEADING_CHECKS {
            LEADING_SHARE
        } else {
            0
        };
        let (text, kept) = match richest_within(check, least.max(room / (checks.len() - position)))
        {
            Some(account) => (account, &mut accounts),
            None => (one_line(check), &mut lines),
        };
        if let Some(left) = room.checked_sub(text.len() + "- \n".len()) {
            room = left;
            kept.push(text);
        }
    }
    let left_out = checks.len() - accounts.len() - lines.len();
    // Without a heading the lines would read as the last account's evidence.
    let heading =
        (!accounts.is_empty() && !lines.is_empty()).then(|| "#### Also failing".to_owned());
    accounts
        .into_iter()
        .chain(heading)
        .chain(list(lines.into_iter()))
        .chain(omission(left_out))
        .collect()
}

/// The fullest account of a check that fits in `share`. A follower has nothing of its own to show.
fn richest_within(check: &CheckVerdict, share: usize) -> Option<String> {
    let name = format!(
        "{}: {}",
        check::check_label(check),
        check::linked_name(check)
    );
    let title = std::iter::once(name)
        .chain(check_facts(check))
        .collect::<Vec<_>>()
        .join(" · ");
    if is_follower(check) || title.len() > share {
        return None;
    }
    TESTS_SHOWN
        .into_iter()
        .map(|tests| format!("#### {title}\n\n{}", check::body(&with_tests(check, tests))))
        .find(|text| text.len() <= share)
}

/// The check with only its first `tests` tests. With none, it has no other text of its log either.
fn with_tests(check: &CheckVerdict, tests: usize) -> CheckVerdict {
    let left_out = check.failing_tests.len().saturating_sub(tests);
    let mut shown = check.clone();
    shown.failing_tests.truncate(tests);
    shown.omitted_tests = shown.omitted_tests.saturating_add(left_out);
    if tests == 0 {
        shown.excerpt.clear();
        shown.errors.clear();
        shown.step = None;
        shown.broken_since = None;
    }
    shown
}

fn one_line(check: &CheckVerdict) -> String {
    let short = CheckVerdict {
        check_name: shorten(&check.check_name, SENTENCE_BYTES),
        workflow: check
            .workflow
            .as_deref()
            .map(|name| shorten(name, SENTENCE_BYTES)),
        url: check.url.clone().filter(|url| url.len() <= SENTENCE_BYTES),
        reason: shorten(&check.reason, SENTENCE_BYTES),
        ..check.clone()
    };
    format!("{}: {}", check::check_label(check), check::one_line(&short))
}

fn omission(checks: usize) -> Option<String> {
    not_shown(checks, "check").map(|text| format!("_{text}._"))
}

fn short_list(items: impl ExactSizeIterator<Item = String>) -> Option<String> {
    let (total, mut size) = (items.len(), 0);
    let fits = |item: &String| {
        size += item.len() + "- \n".len();
        size <= ROOM_FOR_EACH_LIST
    };
    let shown: Vec<String> = items.take_while(fits).collect();
    let more = (shown.len() < total).then(|| format!("and {} more", total - shown.len()));
    list(shown.into_iter().chain(more))
}

/// `summary` is HTML, so it must be our own words.
fn fold(summary: &str, body: Option<String>) -> Option<String> {
    body.filter(|body| !body.is_empty())
        .map(|body| format!("<details>\n<summary>{summary}</summary>\n\n{body}\n\n</details>"))
}
