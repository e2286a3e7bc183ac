//! Tags and text from XML that may be malformed, in bounded memory.
//!
//! quick-xml's event reader holds a whole node in memory and refuses bytes that are not UTF-8, and a
//! test can print gigabytes of anything, so the nodes are found here. `tag` reads each one's
//! attributes. Declared entities are never expanded.

mod entities;
mod tag;

use std::collections::VecDeque;
use std::io::{self, BufRead, Take};

use self::entities::{text_without_nul, unescape};
pub(in crate::extract) use self::tag::Tag;
use self::tag::{TagBytes, plain_tag};
use crate::extract::log::OMISSION;

/// Of a longer text, this much of the start and of the end is kept: Java puts the error first, and
/// Python last.
const TEXT_END_BYTES: usize = 256 * 1024;
const MAX_REPORT_MB: u64 = 512;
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

/// Adds `bytes` to `text`, if that is wanted.
fn keep(text: &mut Option<&mut Clipped>, bytes: &[u8]) {
    if let Some(text) = text {
        text.push(bytes);
    }
}

pub(in crate::extract) struct Nodes<R> {
    xml: Take<R>,
}

impl<R: BufRead> Nodes<R> {
    pub fn new(xml: R) -> Self {
        Self {
            xml: xml.take(MAX_REPORT_MB << 20),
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
        if let Some((node, length)) = plain_tag(self.xml.fill_buf()?) {
            self.xml.consume(length);
            return Ok(node);
        }
        let mut tag = TagBytes::default();
        loop {
            let buffer = self.xml.fill_buf()?;
            if buffer.is_empty() {
                return Ok(Node::Cut);
            }
            let end = tag.take(buffer);
            // After a stray `<` in text, the next one starts the real tag.
            let length = end.map_or(buffer.len(), |end| end + usize::from(buffer[end] == b'>'));
            self.xml.consume(length);
            if end.is_some() {
                return Ok(tag.to_node());
            }
        }
    }
}
