//! A parsed source file, and the places in it where lines are added or removed.

use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

use super::Refusal;

pub(super) struct Source {
    /// With `_` for each byte that is not UTF-8, so that offsets are those of the file.
    text: String,
    tree: Tree,
}

pub(super) struct Insertion {
    pub at: usize,
    pub text: String,
}

impl Insertion {
    pub fn new(at: usize, text: impl Into<String>) -> Self {
        Self {
            at,
            text: text.into(),
        }
    }
}

/// `node` and all below it, in source order.
pub(super) fn descendants(node: Node) -> Vec<Node> {
    let (mut all, mut stack) = (Vec::new(), vec![node]);
    while let Some(node) = stack.pop() {
        all.push(node);
        let first_child = stack.len();
        stack.extend(node.children(&mut node.walk()));
        stack[first_child..].reverse();
    }
    all
}

/// Its parts, without punctuation and comments.
pub(super) fn parts(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk())
        .filter(|child| !child.is_extra())
        .collect()
}

/// Outermost first.
pub(super) fn ancestors(node: Node) -> Vec<Node> {
    let mut all: Vec<Node> = std::iter::successors(node.parent(), Node::parent).collect();
    all.reverse();
    all
}

pub(super) fn only<T>(found: impl IntoIterator<Item = T>) -> Result<T, Refusal> {
    let mut found = found.into_iter();
    let first = found.next().ok_or(Refusal::NotFound)?;
    found.next().map_or(Ok(first), |_| Err(Refusal::Ambiguous))
}

impl Source {
    pub fn parse(bytes: &[u8], grammar: &tree_sitter::Language) -> Result<Self, Refusal> {
        let text: String = bytes
            .utf8_chunks()
            .map(|chunk| chunk.valid().to_owned() + &"_".repeat(chunk.invalid().len()))
            .collect();
        let mut parser = Parser::new();
        let tree = parser
            .set_language(grammar)
            .ok()
            .and_then(|()| parser.parse(&text, None))
            .filter(|tree| !tree.root_node().has_error());
        Ok(Self {
            tree: tree.ok_or(Refusal::Other("its file does not parse"))?,
            text,
        })
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    pub fn all(&self, kind: &str) -> Vec<Node<'_>> {
        descendants(self.root())
            .into_iter()
            .filter(|node| node.kind() == kind)
            .collect()
    }

    pub fn text(&self, node: Node) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// The text of one of a node's fields, or nothing.
    pub fn field(&self, node: Node, name: &str) -> &str {
        node.child_by_field_name(name)
            .map_or("", |child| self.text(child))
    }

    pub fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        }
    }

    pub fn all_text(&self) -> &str {
        &self.text
    }

    /// What precedes `at` on its line, without a byte-order mark.
    pub fn line_before(&self, at: usize) -> &str {
        let before = self.text.get(..at).unwrap_or_default();
        let line = before.rsplit('\n').next().unwrap_or_default();
        line.trim_start_matches('\u{feff}')
    }

    /// The white space before `node`, if it is the first thing on its line.
    pub fn indentation(&self, node: Node) -> Option<&str> {
        let line = self.line_before(node.start_byte());
        line.trim().is_empty().then_some(line)
    }

    /// `lines` above the line whose text starts at `at`.
    pub fn lines_at(&self, at: usize, indentation: &str, lines: &str) -> Insertion {
        let mut text = String::new();
        for line in lines.split('\n') {
            if !line.is_empty() {
                text.push_str(indentation);
            }
            text.push_str(line);
            text.push_str(self.newline());
        }
        Insertion::new(at - self.line_before(at).len(), text)
    }

    /// The comments on the lines right above `node`, nearest first, each without its white space.
    pub fn comments_above(&self, node: Node, opener: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let mut start = node.start_byte() - self.line_before(node.start_byte()).len();
        while self
            .text
            .get(..start)
            .is_some_and(|before| before.ends_with('\n'))
        {
            let line = self.line_before(start - 1);
            if !line.trim_start().starts_with(opener) {
                break;
            }
            let text = start - 1 - line.trim_start().len();
            found.push(text..text + line.trim().len());
            start -= line.len() + 1;
        }
        found
    }

    /// A marker goes here, so that comments stay with the line that they are about.
    pub fn start_of_comments_above(&self, node: Node, opener: &str) -> usize {
        let comments = self.comments_above(node, opener);
        comments.last().map_or(node.start_byte(), |top| top.start)
    }

    pub fn with_its_line(&self, node: Node) -> Range<usize> {
        self.with_its_lines(node.start_byte()..node.start_byte() + self.text(node).trim_end().len())
    }

    /// The whole lines of `range`, or where it shares them, the range and what parts it from the next thing.
    pub fn with_its_lines(&self, range: Range<usize>) -> Range<usize> {
        let before = self.line_before(range.start);
        let end = self.after_blank_line(range.end);
        if before.trim().is_empty() && end > range.end {
            return range.start - before.len()..end;
        }
        let rest = self.text.get(range.end..).unwrap_or_default();
        let joint = ["; ", " "]
            .into_iter()
            .find(|joint| rest.starts_with(joint));
        range.start..range.end + joint.map_or(0, str::len)
    }

    /// Past the line break, if nothing but white space lies between `at` and it.
    pub fn after_blank_line(&self, at: usize) -> usize {
        match self.text.get(at..).and_then(|rest| rest.split_once('\n')) {
            Some((line, _)) if line.trim().is_empty() => at + line.len() + 1,
            _ => at,
        }
    }

    /// The start of the line above the one that starts at `at`, if that is blank.
    pub fn before_blank_line(&self, at: usize) -> usize {
        let Some(end) = at.checked_sub(1) else {
            return at;
        };
        let line = self.line_before(end);
        if line.trim().is_empty() {
            end - line.len()
        } else {
            at
        }
    }

    /// `line` above `node` and indented like it, or `inline` before it where it shares its line.
    pub fn above(&self, node: Node, line: &str, inline: &str) -> Insertion {
        let text = self.indentation(node).map_or_else(
            || format!("{inline} "),
            |indentation| format!("{line}{}{indentation}", self.newline()),
        );
        Insertion::new(node.start_byte(), text)
    }

    /// Where the line that holds the end of `node` ends, before its line break.
    pub fn end_of_line(&self, node: Node) -> usize {
        let rest = self.text.get(node.end_byte()..).unwrap_or_default();
        node.end_byte() + rest.find(['\r', '\n']).unwrap_or(rest.len())
    }

    pub fn tokens_outside(&self, inserted: &[Range<usize>]) -> Vec<(&str, &str)> {
        let is_old = |node: &Node| {
            node.child_count() == 0
                && !inserted
                    .iter()
                    .any(|range| range.contains(&node.start_byte()))
        };
        descendants(self.root())
            .into_iter()
            .filter(is_old)
            .map(|node| (node.kind(), self.text(node).trim_end()))
            .collect()
    }
}
