//! A parsed source file. Edits are insertions only, so line ends, indentation and encoding stay as
//! they were.

use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

use super::Refusal;
use super::languages::{self, Target};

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
    fn parse(bytes: &[u8], grammar: &tree_sitter::Language) -> Result<Self, Refusal> {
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

    /// The white space before `node`, if it is the first thing on its line.
    pub fn indentation(&self, node: Node) -> Option<&str> {
        let line = self
            .text
            .get(..node.start_byte())?
            .rsplit('\n')
            .next()?
            .trim_start_matches('\u{feff}');
        line.trim().is_empty().then_some(line)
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

    fn tokens_outside(&self, inserted: &[Range<usize>]) -> Vec<(&str, &str)> {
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

/// The file with the test skipped. It is parsed again, to prove that every old token stands and
/// that the skip is seen.
pub(super) fn with_test_skipped(bytes: &[u8], target: &Target) -> Result<Vec<u8>, Refusal> {
    let language =
        languages::of(target.path).ok_or(Refusal::Other("its language is not supported"))?;
    let grammar = (language.grammar)(target.path);
    let before = Source::parse(bytes, &grammar)?;
    let mut insertions = (language.skip)(&before, target)?;
    insertions.sort_by_key(|insertion| insertion.at);
    let (mut edited, mut inserted, mut copied) = (Vec::new(), Vec::new(), 0);
    for Insertion { at, text } in insertions {
        edited.extend_from_slice(bytes.get(copied..at).unwrap_or_default());
        inserted.push(edited.len()..edited.len() + text.len());
        edited.extend_from_slice(text.as_bytes());
        copied = at;
    }
    edited.extend_from_slice(bytes.get(copied..).unwrap_or_default());
    let is_proved = Source::parse(&edited, &grammar).is_ok_and(|after| {
        after.tokens_outside(&inserted) == before.tokens_outside(&[])
            && (language.skip)(&after, target).err() == Some(Refusal::AlreadySkipped)
    });
    is_proved.then_some(edited).ok_or(Refusal::Other(
        "the marker could not be added without changing other code",
    ))
}
