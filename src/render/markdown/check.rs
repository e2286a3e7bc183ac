//! One check in Markdown. Its title and body each stand alone, so a caller may fold, or leave out,
//! any of them.

use super::list;
use crate::render::escape::WebUrl;
use crate::render::escape::markdown::{code, fence, link, prose};
use crate::render::wording::{
    EXCERPT_LINES, Evidence, check_facts, check_name, class_name, evidence, location,
    needed_excerpt, not_shown, quoted, verdict_name,
};
use crate::report::{CheckVerdict, Classification, FailingTest};

const ERROR_LINES: usize = 10;
const LINKS_PER_CLAIM: usize = 5;

/// The check's emoji, linked name and facts, on one line.
pub(super) fn title(check: &CheckVerdict) -> String {
    let name = format!("{} {}", emoji(check.classification), linked_name(check));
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
        vec![prose(&check.reason) + &sources(in_reason.iter().flat_map(|item| item.urls))];
    blocks.extend(list(further.iter().map(|item| claim(item, check))));
    blocks.extend(log_text(needed_excerpt(check), EXCERPT_LINES));
    blocks.extend(
        check
            .failing_tests
            .iter()
            .flat_map(|test| failing_test(test, check.classification)),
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

/// "⚠️ Flaky", or "⚠️ Held".
pub(super) fn check_label(check: &CheckVerdict) -> String {
    format!("{} {}", emoji(check.classification), verdict_name(check))
}

fn class_label(class: Classification) -> String {
    format!("{} {}", emoji(class), class_name(class))
}

fn emoji(class: Classification) -> &'static str {
    match class {
        Classification::Flaky
        | Classification::SuspectedFlaky
        | Classification::ExternalUnknown => "⚠️",
        Classification::Genuine => "❌",
        Classification::Deterministic => "🔧",
        Classification::Unknown => "❓",
    }
}

/// Evidence that names no other job was seen in the check's own.
fn claim(item: &Evidence, check: &CheckVerdict) -> String {
    let urls = if item.urls.is_empty() {
        check.url.as_slice()
    } else {
        item.urls
    };
    format!(
        "_{}:_ {}{}",
        item.bearing.label(),
        prose(item.detail),
        sources(urls.iter())
    )
}

/// " (job 1, job 2)", each a link.
fn sources<'a>(urls: impl Iterator<Item = &'a String>) -> String {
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

fn failing_test(test: &FailingTest, class_of_check: Classification) -> Vec<String> {
    let mut title = format!("**{}**", code(&test.name));
    if let Some(location) = location(test) {
        title += &format!(" at {}", code(&location));
    }
    if test.classification != class_of_check {
        title += &format!(" · {}", class_label(test.classification));
    }
    std::iter::once(title)
        .chain(log_text(&test.error, ERROR_LINES))
        .collect()
}

fn log_text(text: &str, limit: usize) -> Option<String> {
    let lines = quoted(text, limit);
    (!lines.is_empty()).then(|| fence("text", &lines))
}
