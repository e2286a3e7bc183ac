//! Lays styled text out in lines. All text enters as a [`Span`], which makes it safe.

use anstyle::Style;

use super::TerminalOptions;
use crate::render::escape::{WebUrl, plain, without_commands};

const NARROWEST: usize = 30;
/// Longer lines of prose are hard to read, however wide the window.
const WIDEST_PROSE: usize = 110;
pub(in crate::render) const DIM: Style = Style::new().dimmed();

/// Words in one style.
#[derive(Debug, Clone)]
pub(in crate::render) struct Span {
    text: String,
    style: Style,
    url: Option<WebUrl>,
}

impl Span {
    pub(in crate::render) fn new(style: Style, text: &str) -> Self {
        Self {
            text: plain(text),
            style,
            url: None,
        }
    }

    pub(in crate::render) fn normal(text: &str) -> Self {
        Self::new(Style::new(), text)
    }

    pub(in crate::render) fn linked(self, url: Option<WebUrl>) -> Self {
        Self { url, ..self }
    }
}

/// The output so far.
pub(in crate::render) struct Page {
    text: String,
    width: usize,
    links: bool,
}

impl Page {
    pub(in crate::render) fn new(options: TerminalOptions) -> Self {
        Self {
            text: String::new(),
            width: options.width.max(NARROWEST),
            links: options.links,
        }
    }

    pub(in crate::render) fn finish(self) -> String {
        self.text
    }

    /// An empty line, unless there is one already.
    pub(in crate::render) fn gap(&mut self) {
        if !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// `spans` with spaces between them, wrapped. The first line is indented by `first`, and the
    /// others by `rest`.
    ///
    /// A word longer than a line stays whole, since it is usually a path or an address.
    pub(in crate::render) fn wrapped(&mut self, (first, rest): (usize, usize), spans: &[Span]) {
        let width = self.width.min(WIDEST_PROSE);
        let (mut indent, mut used) = (first, first);
        let mut line: Vec<Span> = Vec::new();
        for span in spans {
            let mut is_on_line = false;
            for word in span.text.split_whitespace() {
                if !line.is_empty() && used + columns(word) > width {
                    self.line(indent, &std::mem::take(&mut line));
                    (indent, used, is_on_line) = (rest, rest, false);
                }
                let word = if line.is_empty() {
                    without_commands(word)
                } else {
                    word.to_owned()
                };
                used += columns(&word) + 1;
                match line.last_mut() {
                    Some(last) if is_on_line => last.text.extend([" ", &word]),
                    _ => line.push(Span {
                        text: word,
                        style: span.style,
                        url: span.url.clone(),
                    }),
                }
                is_on_line = true;
            }
        }
        self.line(indent, &line);
    }

    /// `spans` on one line, however long. Nothing if there are none.
    pub(in crate::render) fn line(&mut self, indent: usize, spans: &[Span]) {
        let painted: Vec<_> = spans
            .iter()
            .filter(|span| !span.text.is_empty())
            .map(|span| self.paint(span))
            .collect();
        if !painted.is_empty() {
            self.text += &format!("{:indent$}{}\n", "", painted.join(" "));
        }
    }

    /// Lines from `wording::quoted` behind a bar. A long one continues on the next, with its spaces
    /// kept.
    pub(in crate::render) fn quote(&mut self, indent: usize, lines: &[String]) {
        let room = self.width.saturating_sub(indent + 2);
        for piece in lines.iter().flat_map(|line| pieces(line, room)) {
            self.text += format!("{:indent$}{DIM}│{DIM:#} {piece}", "").trim_end();
            self.text.push('\n');
        }
    }

    /// The address on a line of its own, where names cannot be clicked.
    pub(in crate::render) fn address(&mut self, indent: usize, url: Option<WebUrl>) {
        if !self.links
            && let Some(url) = url
        {
            self.text += &format!("{:indent$}{DIM}{url}{DIM:#}\n", "");
        }
    }

    fn paint(&self, Span { text, style, url }: &Span) -> String {
        match url {
            Some(url) if self.links => {
                format!("\x1b]8;;{url}\x1b\\{style}{text}{style:#}\x1b]8;;\x1b\\")
            }
            _ => format!("{style}{text}{style:#}"),
        }
    }
}

/// `line` in pieces of at most `room` columns, broken after a space where there is one in the
/// second half.
fn pieces(mut line: &str, room: usize) -> Vec<&str> {
    let mut pieces = Vec::new();
    loop {
        let mut used = 0;
        let overflow = line.char_indices().find(|&(index, c)| {
            used += char_columns(c);
            index > 0 && used > room
        });
        let Some((end, _)) = overflow else { break };
        let end = line[..end]
            .rfind(' ')
            .filter(|&space| space > end / 2)
            .map_or(end, |space| space + 1);
        pieces.push(&line[..end]);
        line = &line[end..];
    }
    pieces.push(line);
    pieces
}

fn columns(text: &str) -> usize {
    text.chars().map(char_columns).sum()
}

/// Near enough for wrapping: East Asian scripts and emoji take two columns.
fn char_columns(c: char) -> usize {
    match c {
        '\u{2e80}'..='\u{d7a3}' | '\u{ff01}'..='\u{ff60}' | '\u{1f300}'..='\u{3ffff}' => 2,
        _ => 1,
    }
}
