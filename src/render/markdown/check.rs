//! One check in Markdown. Its title and body each stand alone, so a caller may fold, or leave out,
//! any of them.

use super::list;
use crate::render::escape::WebUrl;
use crate::render::escape::markdown::{code, fence, link, prose};
use crate::render::wording::{
    EXCERPT_LINES, Evidence, WHAT_CI_RAN, breakage, check_facts, check_name, differing_verdict,
    error_places, evidence, failed_step, gist, is_inherited, location, needed_excerpt, not_shown,
    verdict_name,
};
use crate::report::{Cause, CheckVerdict, Classification, FailingTest};

const ERROR_LINES: usize = 10;
const LINKS_PER_CLAIM: usize = 5;

/// The check's emoji, linked name and facts, on one line.
pub(super) fn title(check: &CheckVerdict) -> String {
    let name = format!(
        "{} {}",
        emoji(check.classification, check.cause),
        linked_name(check)
    );
    std::iter::once(name)
        .chain(check_facts(check))
        .collect::<Vec<_>>()
        .join(" · ")
}

/// The reason, the evidence, and what the log shows.
pub(super) fn body(check: &CheckVerdict) -> String {
    let (in_reason, further): (Vec<_>, Vec<_>) = evidence(check)
        .into_iter()
        .partition(|item| item.is_in_reason);
    let mut blocks =
        vec![prose(&check.reason) + &sources(in_reason.iter().flat_map(|item| &item.urls))];
    let commits = breakage(check).into_iter().map(|line| {
        let commit = link(&code(&line.sha), line.url);
        let text = format!("_{}:_ {commit} {}", line.label, prose(&line.words));
        text.trim_end().to_owned()
    });
    blocks.extend(list(commits.chain(further.iter().map(claim))));
    blocks.extend(log_text(needed_excerpt(check), EXCERPT_LINES));
    blocks.extend(build_failure(check));
    blocks.extend(
        check
            .failing_tests
            .iter()
            .flat_map(|test| failing_test(test, check)),
    );
    blocks.extend(not_shown(check.omitted_tests, "test").map(|text| format!("_{text}._")));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
}

/// The linked name and the reason.
pub(super) fn one_line(check: &CheckVerdict) -> String {
    format!("**{}** {}", linked_name(check), prose(&check.reason))
        .trim_end()
        .to_owned()
}

pub(super) fn linked_name(check: &CheckVerdict) -> String {
    link(&code(&check_name(check)), WebUrl::of(&check.url))
}

/// "⚠️ Flaky", or "🚧 Broken base". A follower has its root's class, which is no verdict on itself.
pub(super) fn check_label(check: &CheckVerdict) -> String {
    if check.cause == Cause::AnotherJob {
        return "↳ Follower".to_owned();
    }
    format!(
        "{} {}",
        emoji(check.classification, check.cause),
        verdict_name(check)
    )
}

fn emoji(class: Classification, cause: Cause) -> &'static str {
    if is_inherited(class, cause) {
        return "🚧";
    }
    match class {
        Classification::Flaky
        | Classification::SuspectedFlaky
        | Classification::ExternalUnknown => "⚠️",
        Classification::Genuine => "❌",
        Classification::Deterministic => "🔧",
        Classification::Unknown => "❓",
    }
}

fn claim(item: &Evidence) -> String {
    format!(
        "_{}:_ {}{}",
        item.bearing.label(),
        prose(item.detail),
        sources(item.urls.iter())
    )
}

/// " (job 1, job 2)", each a link.
fn sources<'a>(urls: impl Iterator<Item = &'a &'a str>) -> String {
    let urls: Vec<_> = urls
        .filter_map(|url| WebUrl::parse(url))
        .take(LINKS_PER_CLAIM)
        .collect();
    let is_alone = urls.len() == 1;
    let label = |number: usize| {
        if is_alone {
            "job".to_owned()
        } else {
            format!("job {number}")
        }
    };
    let links: Vec<_> = urls
        .into_iter()
        .zip(1..)
        .map(|(url, number)| link(&label(number), Some(url)))
        .collect();
    if links.is_empty() {
        String::new()
    } else {
        format!(" ({})", links.join(", "))
    }
}

/// Where a build or static check failed, and what it ran.
fn build_failure(check: &CheckVerdict) -> Vec<String> {
    let places: Vec<_> = error_places(check)
        .iter()
        .map(|place| code(place))
        .collect();
    let mut facts = Vec::new();
    if !places.is_empty() {
        facts.push(format!("_Where:_ {}", places.join(", ")));
    }
    let mut command = None;
    if let Some(step) = failed_step(check) {
        facts.extend(
            step.name
                .map(|name| format!("_Failed step:_ {}", code(&name))),
        );
        facts.extend(
            step.folder
                .map(|its| format!("_It ran in:_ {}", code(&its))),
        );
        if !step.command.is_empty() {
            facts.push(format!("_{WHAT_CI_RAN}:_"));
            command = Some(fence("text", &step.command));
        }
    }
    list(facts.into_iter()).into_iter().chain(command).collect()
}

fn failing_test(test: &FailingTest, check: &CheckVerdict) -> Vec<String> {
    let mut title = format!("**{}**", code(&test.name));
    if let Some(location) = location(test) {
        title += &format!(" at {}", code(&location));
    }
    if let Some(verdict) = differing_verdict(test, check) {
        let emoji = emoji(test.classification, test.cause.unwrap_or(check.cause));
        title += &format!(" · {emoji} {verdict}");
    }
    std::iter::once(title)
        .chain(log_text(&test.error, ERROR_LINES))
        .collect()
}

fn log_text(text: &str, limit: usize) -> Option<String> {
    let lines = gist(text, limit);
    (!lines.is_empty()).then(|| fence("text", &lines))
}
