//! The list in a terminal: a line for each pull request, under what to do about it.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::wording::{
    MORE, NOT_SEEN, TO_RERUN, checks, footnote, gaps, groups, headline, reruns, tone,
};
use crate::render::escape::{WebUrl, plain};
use crate::render::headline::Tone;
use crate::render::terminal::page::{DIM, Page, Span};
use crate::render::terminal::{BOLD, TerminalOptions, colour, mark};
use crate::report::list::{ListedPull, PullList};

const WIDEST: usize = 80;
const WIDEST_AUTHOR: usize = 14;
const WIDEST_CHECKS: usize = 22;
const NARROWEST_TITLE: usize = 10;
/// The mark and its space, and two spaces between each two of the four columns.
const BETWEEN_COLUMNS: usize = 2 + 3 * 2;

/// The whole list, with colour codes that the caller strips where they are not wanted.
pub(crate) fn terminal(list: &PullList, mut options: TerminalOptions) -> String {
    options.width = options.width.min(WIDEST);
    let table = Table::fitting(&list.pulls, options);
    let mut blocks = vec![table.paragraph(0, &[Span::new(BOLD, &headline(list))])];
    for group in groups(list) {
        let heading = table.paragraph(0, &[Span::new(BOLD, &group.heading)]);
        blocks.push(heading + &table.rows(&group.pulls));
    }
    blocks.push(footer(list, options));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

fn footer(list: &PullList, options: TerminalOptions) -> String {
    let mut page = Page::new(options);
    for gap in gaps(list) {
        let label = Span::new(colour(Tone::Open).bold(), NOT_SEEN);
        page.wrapped((0, 2), &[label, Span::normal(&gap)]);
    }
    if list.has_more {
        page.wrapped((0, 2), &[Span::new(DIM, MORE)]);
    }
    let reruns = reruns(list);
    if !reruns.is_empty() {
        page.gap();
        page.wrapped((0, 2), &[Span::new(BOLD, TO_RERUN)]);
    }
    for command in reruns {
        page.line(2, &[Span::normal(command)]);
    }
    page.finish().trim_start_matches('\n').to_owned()
}

/// The width of each column.
struct Table {
    options: TerminalOptions,
    number: usize,
    title: usize,
    author: usize,
}

impl Table {
    /// The title gets what the other columns leave.
    fn fitting(pulls: &[ListedPull], options: TerminalOptions) -> Self {
        let widest = |cell: fn(&ListedPull) -> String| {
            let widths = pulls.iter().map(|pull| cell(pull).width());
            widths.max().unwrap_or(0)
        };
        let (number, author) = (widest(number), widest(author));
        let taken = BETWEEN_COLUMNS + number + author + widest(checks_cell);
        let room = options.width.saturating_sub(taken).max(NARROWEST_TITLE);
        Self {
            options,
            number,
            title: widest(title).min(room),
            author,
        }
    }

    /// An error is said once, under the rows that have it.
    fn rows(&self, pulls: &[&ListedPull]) -> String {
        let mut text = String::new();
        for alike in pulls.chunk_by(|one, other| one.error == other.error) {
            text.extend(alike.iter().map(|pull| self.row(pull)));
            if let Some(error) = alike.first().and_then(|pull| pull.error.as_ref()) {
                text += &self.paragraph(4, &[Span::normal(error)]);
            }
        }
        text
    }

    fn row(&self, pull: &ListedPull) -> String {
        let number = Span::normal(&number(pull)).linked(WebUrl::of(&pull.url));
        let mut row = self.painted(mark(tone(pull))) + " " + &self.painted(number);
        let mut room_left = self.number.saturating_sub(self::number(pull).width());
        let cells = [
            (Style::new(), cut(&title(pull), self.title), self.title),
            (DIM, author(pull), self.author),
            (colour(tone(pull)), checks_cell(pull), 0),
        ];
        for (style, text, width) in cells {
            row += &" ".repeat(room_left + 2);
            row += &self.painted(Span::new(style, &text));
            room_left = width.saturating_sub(text.width());
        }
        format!("{}\n", row.trim_end())
    }

    fn painted(&self, span: Span) -> String {
        let mut page = Page::new(self.options);
        page.line(0, &[span]);
        page.finish().trim_end().to_owned()
    }

    fn paragraph(&self, indent: usize, spans: &[Span]) -> String {
        let mut page = Page::new(self.options);
        page.wrapped((indent, indent), spans);
        page.finish()
    }
}

fn number(pull: &ListedPull) -> String {
    format!("#{}", pull.pr_number)
}

fn title(pull: &ListedPull) -> String {
    plain(pull.title.as_deref().unwrap_or_default())
}

fn author(pull: &ListedPull) -> String {
    let login = plain(pull.author.as_deref().unwrap_or_default());
    cut(&login, WIDEST_AUTHOR)
}

/// The mildest are left out where not all fit.
fn checks_cell(pull: &ListedPull) -> String {
    let mut words = checks(pull);
    let mut text = words.join(", ");
    while text.width() > WIDEST_CHECKS && words.len() > 1 {
        words.pop();
        text = words.join(", ") + ", …";
    }
    text + footnote(pull)
}

/// `text` in at most `columns`, with an ellipsis where it is cut.
fn cut(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let mut kept = String::new();
    for character in text.chars() {
        kept.push(character);
        if kept.width() >= columns {
            kept.pop();
            break;
        }
    }
    format!("{}…", kept.trim_end())
}
