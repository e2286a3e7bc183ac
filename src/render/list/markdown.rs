//! The list in GitHub's Markdown: a table for each thing to do.

use super::wording::{
    MORE, NOT_SEEN, TO_RERUN, checks, footnote, gaps, groups, headline, reruns, tone,
};
use crate::render::escape::markdown::{cell, code, fence, link, prose};
use crate::render::escape::{WebUrl, plain};
use crate::report::list::{ListedPull, PullList};

const HEADER: &str =
    "| Pull request | Title | Author | Checks | Next step |\n| --- | --- | --- | --- | --- |";
const EMPTY: &str = "—";

pub(crate) fn markdown(list: &PullList) -> String {
    let mut blocks = vec![format!("## {}", prose(&headline(list)))];
    for group in groups(list) {
        let rows: Vec<String> = group.pulls.into_iter().map(row).collect();
        blocks.push(format!("### {}", group.heading));
        blocks.push(format!("{HEADER}\n{}", rows.join("\n")));
    }
    for gap in gaps(list) {
        blocks.push(format!("**{NOT_SEEN}** {}", prose(&gap)));
    }
    if list.has_more {
        blocks.push(prose(MORE));
    }
    let reruns: Vec<String> = reruns(list).into_iter().map(plain).collect();
    if !reruns.is_empty() {
        blocks.extend([TO_RERUN.to_owned(), fence("sh", &reruns)]);
    }
    blocks.join("\n\n")
}

fn row(pull: &ListedPull) -> String {
    let mark = tone(pull).symbol();
    // Without a link, a bare number would refer to whatever has it where this is posted.
    let number = format!("#{}", pull.pr_number);
    let number = match WebUrl::of(&pull.url) {
        None => code(&number),
        url => link(&number, url),
    };
    let cells = [
        format!("{mark} {number}"),
        pull.title.as_deref().map(code).unwrap_or_default(),
        pull.author.as_deref().map(code).unwrap_or_default(),
        checks(pull).join(", ") + footnote(pull),
        prose(pull.error.as_ref().unwrap_or(&pull.next_step.summary)),
    ];
    let cells = cells.map(|text| cell(if text.is_empty() { EMPTY } else { &text }));
    format!("| {} |", cells.join(" | "))
}
