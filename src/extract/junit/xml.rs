//! Tags and text from XML that may be malformed, in bounded memory.
//!
//! quick-xml reads the attributes. Its event reader holds a whole node in memory and refuses bytes
//! that are not UTF-8, and a test can print gigabytes of anything, so the nodes are found here.
//! Declared entities are never expanded.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io::{self, BufRead};

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::BytesStart;

use crate::extract::log::OMISSION;
use crate::text::{decode_piece, regex};

/// Of a longer text, this much of the start and of the end is kept: Java puts the error first, and
/// Python last.
const TEXT_END_BYTES: usize = 256 * 1024;
const MAX_ATTRIBUTE_BYTES: usize = 64 * 1024;
const MAX_TAG_BYTES: usize = 256 * 1024;

pub(super) enum Node {
    Start {
        tag: Tag,
        is_empty: bool,
    },
    End {
        name: String,
    },
    /// The input ended inside a tag, a comment or a CDATA section.
    Cut,
}

#[derive(Default)]
pub(super) struct Tag {
    /// Without its namespace prefix.
    pub name: String,
    attributes: Vec<(String, String)>,
}

impl Tag {
    fn parse(content: &str) -> Self {
        let start = BytesStart::from_content(
            content,
            content.find(char::is_whitespace).unwrap_or(content.len()),
        );
        let mut attributes = start.html_attributes();
        let attributes = attributes.with_checks(false).flatten();
        Self {
            name: local_name(content),
            attributes: attributes
                .map(|it| (it.key.0.to_owned(), unescape(&it.value).into_owned()))
                .collect(),
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.attributes.iter().any(|(name, _)| name == key)
    }

    /// The attribute's trimmed value, which is empty if there is none.
    pub fn get(&self, key: &str) -> &str {
        self.attributes
            .iter()
            .find(|(name, _)| name == key)
            .map_or("", |(_, value)| value.trim())
    }
}

fn local_name(content: &str) -> String {
    content
        .split_whitespace()
        .next()
        .and_then(|name| name.rsplit(':').next())
        .unwrap_or_default()
        .to_owned()
}

/// The start and the end of a text, with a mark where its middle was dropped.
#[derive(Default)]
pub(super) struct Clipped {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    is_cut: bool,
}

impl Clipped {
    fn push(&mut self, bytes: &[u8]) {
        let (first, rest) = bytes.split_at(bytes.len().min(TEXT_END_BYTES - self.head.len()));
        self.head.extend_from_slice(first);
        self.is_cut |= self.tail.len() + rest.len() > TEXT_END_BYTES;
        self.tail
            .extend(&rest[rest.len().saturating_sub(TEXT_END_BYTES)..]);
        self.tail
            .drain(..self.tail.len().saturating_sub(TEXT_END_BYTES));
    }

    pub fn into_string(mut self) -> String {
        if self.is_cut {
            self.head.extend(format!("\n…{OMISSION}\n").bytes());
        }
        self.head.extend(self.tail);
        text_without_nul(&self.head)
    }
}

/// XML cannot hold NUL, which tests print all the same.
fn text_without_nul(bytes: &[u8]) -> String {
    decode_piece(bytes).replace('\0', "")
}

/// An unknown entity, or a bare `&`, stays as it is written.
fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('&') {
        return text.into();
    }
    regex!(r"&(?:#[xX][0-9a-fA-F]{1,8}|#\d{1,10}|[a-z]{2,4});").replace_all(
        text,
        |found: &::regex::Captures| {
            let name = found[0].trim_matches(['&', ';']);
            let Some(number) = name.strip_prefix('#') else {
                return resolve_xml_entity(name).unwrap_or(&found[0]).to_owned();
            };
            let code = number
                .strip_prefix(['x', 'X'])
                .map_or_else(|| number.parse(), |hex| u32::from_str_radix(hex, 16));
            code.ok()
                .and_then(char::from_u32)
                .unwrap_or(char::REPLACEMENT_CHARACTER)
                .to_string()
        },
    )
}

/// Adds `bytes` to `text`, if that is wanted.
fn keep(text: &mut Option<&mut Clipped>, bytes: &[u8]) {
    if let Some(text) = text {
        text.push(bytes);
    }
}

pub(super) struct Nodes<R>(pub R);

impl<R: BufRead> Nodes<R> {
    /// The next tag. The text before it is added to `text`, if that is wanted.
    pub fn next(&mut self, mut text: Option<&mut Clipped>) -> io::Result<Option<Node>> {
        loop {
            let mut raw = Clipped::default();
            let has_markup = self.read_past(b'<', text.is_some().then_some(&mut raw))?;
            if let Some(text) = &mut text {
                text.push(unescape(&raw.into_string()).as_bytes());
            }
            if !has_markup {
                return Ok(None);
            }
            let is_whole = match self.peek()? {
                None => false,
                Some(b'?') => self.read_past(b'>', None)?,
                Some(b'!') => self.read_declaration(text.as_deref_mut())?,
                Some(byte) if byte.is_ascii_alphabetic() || matches!(byte, b'/' | b'_') => {
                    return self.read_tag().map(Some);
                }
                Some(_) => {
                    keep(&mut text, b"<");
                    true
                }
            };
            if !is_whole {
                return Ok(Some(Node::Cut));
            }
        }
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        Ok(self.0.fill_buf()?.first().copied())
    }

    /// Consumes as much of `expected` as comes next, and says whether that was all of it.
    fn accept(&mut self, expected: &[u8]) -> io::Result<bool> {
        for byte in expected {
            if self.peek()? != Some(*byte) {
                return Ok(false);
            }
            self.0.consume(1);
        }
        Ok(true)
    }

    /// Says whether `end` was found before the input ended.
    fn read_past(&mut self, end: u8, mut text: Option<&mut Clipped>) -> io::Result<bool> {
        loop {
            let buffer = self.0.fill_buf()?;
            let found = memchr::memchr(end, buffer);
            let length = found.unwrap_or(buffer.len());
            keep(&mut text, &buffer[..length]);
            self.0.consume(length + usize::from(found.is_some()));
            if found.is_some() || length == 0 {
                return Ok(found.is_some());
            }
        }
    }

    /// Reads past `]]>` or `-->`.
    fn read_past_doubled(&mut self, mark: u8, mut text: Option<&mut Clipped>) -> io::Result<bool> {
        while self.read_past(mark, text.as_deref_mut())? {
            let mut is_doubled = false;
            while self.accept(&[mark])? {
                if is_doubled {
                    keep(&mut text, &[mark]);
                }
                is_doubled = true;
            }
            if is_doubled && self.accept(b">")? {
                return Ok(true);
            }
            keep(&mut text, &[mark, mark][..=usize::from(is_doubled)]);
        }
        Ok(false)
    }

    /// A CDATA section, a comment, or a DOCTYPE or one of the declarations inside it.
    fn read_declaration(&mut self, text: Option<&mut Clipped>) -> io::Result<bool> {
        self.0.consume(1);
        if self.accept(b"[CDATA[")? {
            return self.read_past_doubled(b']', text);
        } else if self.accept(b"--")? {
            return self.read_past_doubled(b'-', None);
        }
        while let Some(byte) = self.peek()? {
            self.0.consume(1);
            match byte {
                b'>' | b'[' => return Ok(true),
                b'"' | b'\'' => _ = self.read_past(byte, None)?,
                _ => {}
            }
        }
        Ok(false)
    }

    fn read_tag(&mut self) -> io::Result<Node> {
        let mut tag = TagBytes::default();
        loop {
            let buffer = self.0.fill_buf()?;
            if buffer.is_empty() {
                return Ok(Node::Cut);
            }
            let end = buffer.iter().position(|byte| tag.ends_at(*byte));
            // After a stray `<` in text, the next one starts the real tag.
            let length = end.map_or(buffer.len(), |end| end + usize::from(buffer[end] == b'>'));
            self.0.consume(length);
            if end.is_some() {
                return Ok(tag.into_node());
            }
        }
    }
}

#[derive(Default)]
struct TagBytes {
    kept: Vec<u8>,
    /// The quote that opened the current value, and the value's length so far.
    value: Option<(u8, usize)>,
    /// The last byte that is not a space.
    previous: u8,
}

impl TagBytes {
    fn ends_at(&mut self, byte: u8) -> bool {
        self.value = match (self.value, byte) {
            (None, b'>' | b'<') => return true,
            (None, b'"' | b'\'') if self.previous == b'=' => Some((byte, 0)),
            (Some((quote, length)), _) if quote != byte => Some((quote, length + 1)),
            _ => None,
        };
        if self.kept.len() < MAX_TAG_BYTES
            && self
                .value
                .is_none_or(|(_, length)| length <= MAX_ATTRIBUTE_BYTES)
        {
            self.kept.push(byte);
        } else if self.kept.len() < MAX_TAG_BYTES
            && self
                .value
                .is_some_and(|(_, length)| length == MAX_ATTRIBUTE_BYTES + 1)
        {
            self.kept.extend(OMISSION.bytes());
        }
        if !byte.is_ascii_whitespace() {
            self.previous = byte;
        }
        false
    }

    fn into_node(self) -> Node {
        let content = text_without_nul(&self.kept);
        match content.strip_prefix('/') {
            Some(rest) => Node::End {
                name: local_name(rest),
            },
            None => {
                let tag = Tag::parse(content.trim_end().trim_end_matches('/'));
                Node::Start {
                    tag,
                    is_empty: self.previous == b'/',
                }
            }
        }
    }
}
