//! A tag's name and attributes.
//!
//! Nearly every tag is well formed and lies whole in the reader's buffer, and [`plain_tag`] reads it
//! in one pass. [`TagBytes`] gathers any other, and quick-xml reads its attributes.

use std::ops::Range;

use quick_xml::events::BytesStart;

use super::Node;
use super::entities::{text_without_nul, unescape};
use crate::extract::log::OMISSION;

const MAX_ATTRIBUTE_BYTES: usize = 64 * 1024;
const MAX_TAG_BYTES: usize = 256 * 1024;

/// A large report has millions, so all of its strings are in one.
#[derive(Default)]
pub(in crate::extract) struct Tag {
    /// It starts with the name, and holds each attribute's key and value.
    text: String,
    name_length: usize,
    attributes: Vec<(Range<usize>, Range<usize>)>,
}

impl Tag {
    fn parse(content: &str) -> Self {
        let name_end = content.find(char::is_whitespace).unwrap_or(content.len());
        let mut text = String::with_capacity(content.len());
        let mut append = |part: &str| {
            text.push_str(part);
            text.len() - part.len()..text.len()
        };
        let name_length = append(without_prefix(&content[..name_end])).end;
        let start = BytesStart::from_content(content, name_end);
        let mut attributes = Vec::new();
        for attribute in start.html_attributes().with_checks(false).flatten() {
            let key = append(attribute.key.0);
            attributes.push((key, append(&unescape(&attribute.value))));
        }
        Self {
            text,
            name_length,
            attributes,
        }
    }

    fn unescape_values(&mut self) {
        for (_, value) in &mut self.attributes {
            let plain =
                unescape(&text_without_nul(self.text[value.clone()].as_bytes())).into_owned();
            *value = self.text.len()..self.text.len() + plain.len();
            self.text.push_str(&plain);
        }
    }

    /// Without its namespace prefix.
    pub fn name(&self) -> &str {
        &self.text[..self.name_length]
    }

    pub fn has(&self, key: &str) -> bool {
        self.value(key).is_some()
    }

    /// The attribute's trimmed value, which is empty if there is none.
    #[inline(always)]
    pub fn get(&self, key: &str) -> &str {
        self.value(key).map_or("", str::trim)
    }

    /// The sum of these attributes. One that is missing or no number counts as 0.
    pub fn sum_of(&self, keys: &[&str]) -> usize {
        let numbers = keys.iter().filter_map(|key| self.get(key).parse().ok());
        numbers.fold(0, usize::saturating_add)
    }

    /// Inlined, a literal key is compared without a call.
    #[inline(always)]
    fn value(&self, key: &str) -> Option<&str> {
        let is_key = |range: &Range<usize>| {
            range.end - range.start == key.len()
                && self.text.as_bytes()[range.clone()] == *key.as_bytes()
        };
        let (_, value) = self.attributes.iter().find(|(its, _)| is_key(its))?;
        Some(&self.text[value.clone()])
    }
}

fn without_prefix(name: &str) -> &str {
    let colon = name.bytes().rposition(|byte| byte == b':');
    colon.map_or(name, |colon| &name[colon + 1..])
}

/// The tag that `bytes` start with, after its `<`, and its length. `None` unless it is whole, has
/// no namespace prefix, and all its attributes are written as ` key="value"`.
pub(super) fn plain_tag(bytes: &[u8]) -> Option<(Node, usize)> {
    let bytes = &bytes[..bytes.len().min(MAX_ATTRIBUTE_BYTES)];
    if let [b'/', rest @ ..] = bytes {
        let length = rest.iter().position(|byte| !is_in_a_name(*byte))?;
        let name = str::from_utf8(&rest[..length]).ok()?.to_owned();
        return (rest[length] == b'>').then_some((Node::End { name }, length + 2));
    }
    let end_of_name =
        |from: usize| Some(from + bytes[from..].iter().position(|byte| !is_in_a_name(*byte))?);
    let name_length = end_of_name(0)?;
    let (mut attributes, mut at) = (Vec::new(), name_length);
    let is_empty = loop {
        let key_start = match bytes[at..] {
            [b'>', ..] => break false,
            [b'/', b'>', ..] | [b' ', b'/', b'>', ..] => break true,
            [b' ', first, ..] if is_in_a_name(first) => at + 1,
            _ => return None,
        };
        let key = key_start..end_of_name(key_start)?;
        let value = bytes[key.end..].strip_prefix(b"=\"")?;
        let value = key.end + 2..key.end + 2 + memchr::memchr(b'"', value)?;
        at = value.end + 1;
        attributes.push((key, value));
    };
    let mut tag = Tag {
        text: str::from_utf8(&bytes[..at]).ok()?.to_owned(),
        name_length,
        attributes,
    };
    if memchr::memchr2(b'&', 0, &bytes[..at]).is_some() {
        tag.unescape_values();
    }
    let length = at + bytes[at..].iter().position(|byte| *byte == b'>')? + 1;
    Some((Node::Start { tag, is_empty }, length))
}

fn is_in_a_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

/// A tag that is read piece by piece.
#[derive(Default)]
pub(super) struct TagBytes {
    kept: Vec<u8>,
    /// The quote that opened the current value, and the value's length so far.
    value: Option<(u8, usize)>,
    /// The last byte outside a value that is not a space.
    previous: u8,
}

impl TagBytes {
    /// Takes the tag's next bytes, and gives the position of the `>` or `<` that ends it.
    pub fn take(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        loop {
            if let Some((quote, length)) = self.value {
                at += self.take_value(&bytes[at..], quote, length)?;
            }
            let rest = &bytes[at..];
            let is_special = |byte: &u8| matches!(byte, b'>' | b'<' | b'"' | b'\'');
            let special = rest.iter().position(is_special);
            let plain = &rest[..special.unwrap_or(rest.len())];
            self.previous = *plain.trim_ascii_end().last().unwrap_or(&self.previous);
            self.keep(plain);
            let byte = rest[special?];
            at += plain.len();
            if matches!(byte, b'>' | b'<') {
                return Some(at);
            }
            self.value = (self.previous == b'=').then_some((byte, 0));
            self.previous = byte;
            self.keep(&[byte]);
            at += 1;
        }
    }

    /// Takes more of a value that has `length` bytes so far. If it ends, gives how many were taken.
    fn take_value(&mut self, bytes: &[u8], quote: u8, length: usize) -> Option<usize> {
        let end = memchr::memchr(quote, bytes);
        let more = end.unwrap_or(bytes.len());
        if let Some(room) = MAX_ATTRIBUTE_BYTES.checked_sub(length) {
            self.keep(&bytes[..more.min(room)]);
            if more > room {
                self.keep(OMISSION.as_bytes());
            }
        }
        self.value = end.is_none().then_some((quote, length + more));
        let end = end?;
        self.keep(&[quote]);
        Some(end + 1)
    }

    fn keep(&mut self, bytes: &[u8]) {
        let room = MAX_TAG_BYTES - self.kept.len();
        self.kept.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }

    pub fn to_node(&self) -> Node {
        let content = text_without_nul(&self.kept);
        match content.strip_prefix('/') {
            Some(rest) => {
                let name = rest.split_whitespace().next().unwrap_or_default();
                Node::End {
                    name: without_prefix(name).to_owned(),
                }
            }
            None => Node::Start {
                tag: Tag::parse(content.trim_end().trim_end_matches('/')),
                is_empty: self.previous == b'/',
            },
        }
    }
}
