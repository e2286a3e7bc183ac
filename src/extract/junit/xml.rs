//! Tags and text from XML that may be malformed, in bounded memory.
//!
//! quick-xml reads the attributes. Its event reader holds a whole node in memory and refuses bytes
//! that are not UTF-8, and a test can print gigabytes of anything, so the nodes are found here.
//! Declared entities are never expanded.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io::{self, BufRead, Take};
use std::ops::Range;

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::BytesStart;

use crate::extract::log::OMISSION;
use crate::text::decode_piece;

/// Of a longer text, this much of the start and of the end is kept: Java puts the error first, and
/// Python last.
const TEXT_END_BYTES: usize = 256 * 1024;
const MAX_REPORT_MB: u64 = 512;
const MAX_ATTRIBUTE_BYTES: usize = 64 * 1024;
const MAX_TAG_BYTES: usize = 256 * 1024;
pub(in crate::extract) const MAX_DEPTH: usize = 500;

/// How reading a report ended.
pub(in crate::extract) enum Ending {
    Whole,
    Cut,
    Malformed,
    TooDeep,
}

pub(in crate::extract) enum Node {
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

/// A large report has millions, so all of its strings are in one.
#[derive(Default)]
pub(in crate::extract) struct Tag {
    /// Its name, and then each attribute's key and value.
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
            attributes.push((key, append(unescape(&attribute.value).trim())));
        }
        Self {
            text,
            name_length,
            attributes,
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
    pub fn get(&self, key: &str) -> &str {
        self.value(key).unwrap_or_default()
    }

    /// The sum of these attributes. One that is missing or no number counts as 0.
    pub fn sum_of(&self, keys: &[&str]) -> usize {
        let numbers = keys.iter().filter_map(|key| self.get(key).parse().ok());
        numbers.fold(0, usize::saturating_add)
    }

    fn value(&self, key: &str) -> Option<&str> {
        let is_key = |range: &Range<usize>| self.text.as_bytes()[range.clone()] == *key.as_bytes();
        let (_, value) = self.attributes.iter().find(|(its, _)| is_key(its))?;
        Some(&self.text[value.clone()])
    }
}

fn without_prefix(name: &str) -> &str {
    let colon = name.bytes().rposition(|byte| byte == b':');
    colon.map_or(name, |colon| &name[colon + 1..])
}

/// The start and the end of a text, with a mark where its middle was dropped.
#[derive(Default)]
pub(in crate::extract) struct Clipped {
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
        text_without_nul(&self.head).into_owned()
    }
}

/// XML cannot hold NUL, which tests print all the same.
fn text_without_nul(bytes: &[u8]) -> Cow<'_, str> {
    let text = decode_piece(bytes);
    match memchr::memchr(0, bytes) {
        Some(_) => text.replace('\0', "").into(),
        None => text,
    }
}

/// An unknown entity, or a bare `&`, stays as it is written.
fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('&') {
        return text.into();
    }
    let mut parts = text.split('&');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let entity = part.split_once(';');
        match entity.and_then(|(name, rest)| Some((character_named(name)?, rest))) {
            Some((character, rest)) => {
                plain.push(character);
                plain.push_str(rest);
            }
            None => plain.extend(["&", part]),
        }
    }
    plain.into()
}

/// The character of an entity such as `lt`, `#60` or `#x3c`.
fn character_named(name: &str) -> Option<char> {
    let Some(number) = name.strip_prefix('#') else {
        return resolve_xml_entity(name)?.chars().next();
    };
    let (digits, radix, max_digits) = match number.strip_prefix(['x', 'X']) {
        Some(hex) => (hex, 16, 8),
        None => (number, 10, 10),
    };
    if !(1..=max_digits).contains(&digits.len()) || !digits.chars().all(|c| c.is_digit(radix)) {
        return None;
    }
    let code = u32::from_str_radix(digits, radix).ok();
    Some(
        code.and_then(char::from_u32)
            .unwrap_or(char::REPLACEMENT_CHARACTER),
    )
}

/// Adds `bytes` to `text`, if that is wanted.
fn keep(text: &mut Option<&mut Clipped>, bytes: &[u8]) {
    if let Some(text) = text {
        text.push(bytes);
    }
}

pub(in crate::extract) struct Nodes<R> {
    xml: Take<R>,
    tag: TagBytes,
}

impl<R: BufRead> Nodes<R> {
    pub fn new(xml: R) -> Self {
        Self {
            xml: xml.take(MAX_REPORT_MB << 20),
            tag: TagBytes::default(),
        }
    }

    /// Why the nodes may not be the whole report, given how reading them ended.
    pub fn gap(&self, ending: io::Result<Ending>) -> Option<String> {
        Some(match ending {
            Err(error) => format!("the report could not be read to its end: {error}"),
            Ok(_) if self.xml.limit() == 0 => {
                format!("only the first {MAX_REPORT_MB} MB of the report were read")
            }
            Ok(Ending::TooDeep) => format!("the report nests more than {MAX_DEPTH} levels deep"),
            Ok(Ending::Cut) => "the report is cut short, so tests may be missing".to_owned(),
            Ok(Ending::Malformed) => "the report is malformed, so tests may be missing".to_owned(),
            Ok(Ending::Whole) => return None,
        })
    }

    /// The next tag. The text before it is added to `text`, if that is wanted.
    pub fn next(&mut self, mut text: Option<&mut Clipped>) -> io::Result<Option<Node>> {
        loop {
            let has_markup = match &mut text {
                Some(text) => self.read_text(text)?,
                None => self.read_past(b'<', None)?,
            };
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

    /// Says whether markup follows the text.
    fn read_text(&mut self, text: &mut Clipped) -> io::Result<bool> {
        let mut raw = Clipped::default();
        let has_markup = self.read_past(b'<', Some(&mut raw))?;
        text.push(unescape(&raw.into_string()).as_bytes());
        Ok(has_markup)
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        Ok(self.xml.fill_buf()?.first().copied())
    }

    /// Consumes as much of `expected` as comes next, and says whether that was all of it.
    fn accept(&mut self, expected: &[u8]) -> io::Result<bool> {
        for byte in expected {
            if self.peek()? != Some(*byte) {
                return Ok(false);
            }
            self.xml.consume(1);
        }
        Ok(true)
    }

    /// Says whether `end` was found before the input ended.
    fn read_past(&mut self, end: u8, mut text: Option<&mut Clipped>) -> io::Result<bool> {
        loop {
            let buffer = self.xml.fill_buf()?;
            let found = memchr::memchr(end, buffer);
            let length = found.unwrap_or(buffer.len());
            keep(&mut text, &buffer[..length]);
            self.xml.consume(length + usize::from(found.is_some()));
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
        self.xml.consume(1);
        if self.accept(b"[CDATA[")? {
            return self.read_past_doubled(b']', text);
        } else if self.accept(b"--")? {
            return self.read_past_doubled(b'-', None);
        }
        while let Some(byte) = self.peek()? {
            self.xml.consume(1);
            match byte {
                b'>' | b'[' => return Ok(true),
                b'"' | b'\'' => _ = self.read_past(byte, None)?,
                _ => {}
            }
        }
        Ok(false)
    }

    fn read_tag(&mut self) -> io::Result<Node> {
        self.tag.clear();
        loop {
            let buffer = self.xml.fill_buf()?;
            if buffer.is_empty() {
                return Ok(Node::Cut);
            }
            let end = self.tag.take(buffer);
            // After a stray `<` in text, the next one starts the real tag.
            let length = end.map_or(buffer.len(), |end| end + usize::from(buffer[end] == b'>'));
            self.xml.consume(length);
            if end.is_some() {
                return Ok(self.tag.to_node());
            }
        }
    }
}

/// A tag that is being read.
#[derive(Default)]
struct TagBytes {
    kept: Vec<u8>,
    /// The quote that opened the current value, and the value's length so far.
    value: Option<(u8, usize)>,
    /// The last byte outside a value that is not a space.
    previous: u8,
}

impl TagBytes {
    fn clear(&mut self) {
        self.kept.clear();
        (self.value, self.previous) = (None, 0);
    }

    /// Takes the tag's next bytes, and gives the position of the `>` or `<` that ends it.
    fn take(&mut self, bytes: &[u8]) -> Option<usize> {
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

    fn to_node(&self) -> Node {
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
