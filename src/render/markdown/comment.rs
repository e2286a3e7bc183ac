//! The comment on a pull request: the answer first, blockers in view, and the rest folded away.

use super::{check, check_link, list, next_step};
use crate::render::escape::markdown::{code, prose};
use crate::render::headline::{Tone, headline};
use crate::render::wording::{blocks, not_shown, pending_title};
use crate::report::{Cause, CheckVerdict, Classification, Report, Status};
use crate::text::shorten;

/// GitHub takes 65,536 characters. These are bytes, and what they leave is for the frame around them.
const ROOM_FOR_CHECKS: usize = 44_000;
const ROOM_FOR_EACH_LIST: usize = 3_000;
/// Tests shown for a check: ever fewer, until it fits its share.
const TESTS_SHOWN: [usize; 4] = [10, 3, 1, 0];
const SENTENCE_BYTES: usize = 400;
const MAX_COMMANDS: usize = 5;

pub(crate) fn comment(report: &Report) -> String {
    let (tone, answer) = headline(report);
    let emoji = match tone {
        Tone::Good => "✅",
        Tone::Open => "⚠️",
        Tone::Bad => "❌",
    };
    let mut blocks = vec![format!("### {emoji} {answer}")];
    if report.status != Status::Passing {
        let mut step = report.next_step.clone();
        step.summary = shorten(&step.summary, SENTENCE_BYTES);
        step.commands.retain(|command| command.len() <= SENTENCE_BYTES);
        step.commands.truncate(MAX_COMMANDS);
        blocks.extend(next_step(&step));
    }
    let Checks { in_view, folded, left_out } = Checks::fit(&report.classifications);
    blocks.extend(in_view);
    blocks.extend(not_shown(left_out.saturating_add(report.omitted_checks), "check").map(|text| format!("_{text}._")));
    let gaps = report.gaps.iter().map(|gap| prose(&format!("{}: {}", gap.what, gap.why)));
    blocks.extend(short_list(gaps).map(|gaps| format!("**Not seen**\n\n{gaps}")));
    blocks.extend(fold(&format!("Flaky, or following another job ({})", folded.len()), Some(folded.join("\n\n"))));
    blocks.extend(fold("Failed, then passed on this commit", short_list(report.recovered.iter().map(check_link))));
    blocks.extend(fold(pending_title(report), short_list(report.pending.iter().map(check_link))));
    blocks.extend(short_list(report.notes.iter().map(|note| prose(note))));
    // Counts of what was scanned change with every run elsewhere, and would cause needless edits.
    let commit = code(&report.head_sha.chars().take(7).collect::<String>());
    blocks.push(format!("<sub>ci-flake-classifier, for commit {commit}. This comment is edited in place.</sub>"));
    blocks.join("\n\n") + "\n"
}

#[derive(Default)]
struct Checks {
    in_view: Vec<String>,
    folded: Vec<String>,
    left_out: usize,
}

impl Checks {
    /// Each check gets an equal share of the room that is left, so one with 300 failures cannot crowd out the others.
    fn fit(checks: &[CheckVerdict]) -> Self {
        let is_in_view = |check: &CheckVerdict| {
            check.cause != Cause::AnotherJob
                && (blocks(check) || check.classification == Classification::ExternalUnknown)
        };
        let mut ordered: Vec<&CheckVerdict> = checks.iter().collect();
        ordered.sort_by_key(|check| (!is_in_view(check), !blocks(check) || check.cause == Cause::AnotherJob));
        let (mut fitted, mut room) = (Self::default(), ROOM_FOR_CHECKS);
        for (position, check) in ordered.iter().enumerate() {
            let text = richest_within(check, room / (ordered.len() - position));
            match room.checked_sub(text.len() + 2) {
                Some(left) => room = left,
                None => {
                    fitted.left_out += 1;
                    continue;
                }
            }
            if is_in_view(check) { &mut fitted.in_view } else { &mut fitted.folded }.push(text);
        }
        fitted
    }
}

/// The fullest account of a check that fits in `share`, or else one line.
fn richest_within(check: &CheckVerdict, share: usize) -> String {
    let with_tests = |tests: usize| {
        let shown = CheckVerdict {
            failing_tests: check.failing_tests.iter().take(tests).cloned().collect(),
            omitted_tests: check.omitted_tests.saturating_add(check.failing_tests.len().saturating_sub(tests)),
            excerpt: if tests == 0 { String::new() } else { check.excerpt.clone() },
            ..check.clone()
        };
        format!("#### {}\n\n{}", check::title(&shown), check::body(&shown))
    };
    let mut accounts = TESTS_SHOWN.into_iter().filter(|_| check.cause != Cause::AnotherJob).map(with_tests);
    accounts.find(|text| text.len() <= share).unwrap_or_else(|| format!("- {}", check::one_line(check)))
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
