//! Looks at the first bytes of a stream, which say what kind of file it is.

use std::io::{self, Cursor, Read};

use infer::MatcherType;
use serde::de::IgnoredAny;

use super::junit::looks_like_xml;
use crate::text::{decode, missing_mark, regex};

/// Enough to reach a report that follows a banner.
const SNIFFED_BYTES: usize = 64 * 1024;
/// Enough to tell text from other data.
const HEAD_BYTES: usize = 1_024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FileKind {
    Gzip,
    Zip,
    Tar,
    OtherCompression,
    /// Binary, and of a kind that holds no results.
    MediaOrProgram,
    OtherBinary,
    Empty,
    Html,
    Xml,
    /// One document. A log in JSON Lines is text.
    Json,
    Text,
}

/// The first bytes, and a reader that still has them. UTF-16 gets the mark that it may lack.
pub(super) fn sniff<'a>(mut reader: impl Read + 'a) -> io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let mut start = Vec::new();
    let read = reader
        .by_ref()
        .take(SNIFFED_BYTES as u64)
        .read_to_end(&mut start);
    if let Some(mark) = missing_mark(head(&start)) {
        start.splice(..0, mark);
    }
    let sniffed = Cursor::new(start.clone());
    match read {
        Ok(_) => Ok((start, Box::new(sniffed.chain(reader)))),
        Err(error) if start.len() < HEAD_BYTES => Err(error),
        // What came before the error is still worth reading.
        Err(error) => Ok((start, Box::new(sniffed.chain(Failing(error))))),
    }
}

struct Failing(io::Error);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::new(self.0.kind(), self.0.to_string()))
    }
}

fn head(start: &[u8]) -> &[u8] {
    &start[..start.len().min(HEAD_BYTES)]
}

impl FileKind {
    pub fn of(start: &[u8]) -> Self {
        if let Some(kind) = Self::by_signature(head(start)) {
            return kind;
        }
        let text = decode(start);
        if start.len() < SNIFFED_BYTES && text.trim_ascii().is_empty() {
            Self::Empty
        } else if looks_like_xml(start) {
            Self::Xml
        } else if is_binary(head(start)) {
            Self::OtherBinary
        } else if is_one_json_document(&text) {
            Self::Json
        } else {
            Self::Text
        }
    }

    fn by_signature(head: &[u8]) -> Option<Self> {
        let is_binary = head
            .iter()
            .any(|byte| *byte == 0 || is_rare_in_text(char::from(*byte)));
        // A tar starts with the name of its first file, which can look like any signature.
        if is_binary && infer::archive::is_tar(head) {
            return Some(Self::Tar);
        }
        let found = infer::get(head)?;
        match (found.matcher_type(), found.extension()) {
            // XML can start with a comment too.
            (_, "html") if !head.trim_ascii_start().starts_with(b"<!--") => Some(Self::Html),
            (MatcherType::Text, _) => None,
            (_, "gz") => Some(Self::Gzip),
            (_, "zip") => Some(Self::Zip),
            (_, "pdf") => Some(Self::OtherBinary),
            // Some signatures are two letters, such as `BM`, with which a log can start as well.
            _ if !is_binary => None,
            (_, "7z" | "bz2" | "bz3" | "lz" | "lz4" | "rar" | "xz" | "Z" | "zst") => {
                Some(Self::OtherCompression)
            }
            (MatcherType::Archive | MatcherType::Book | MatcherType::Doc, _) => {
                Some(Self::OtherBinary)
            }
            _ => Some(Self::MediaOrProgram),
        }
    }
}

/// A log can hold NULs, colour codes and text in any encoding, but few other control codes.
fn is_rare_in_text(c: char) -> bool {
    matches!(c, '\x01'..='\x06' | '\x0e'..='\x1a' | '\x1c'..='\x1f')
}

fn is_binary(head: &[u8]) -> bool {
    let text = decode(head);
    let length = text.chars().count();
    let control = text.matches(is_rare_in_text).count();
    let invalid = text.matches(char::REPLACEMENT_CHARACTER).count();
    let nuls = text.matches('\0').count();
    control * 10 > length
        || (control * 50 > length && invalid * 5 > length)
        || nuls * 4 > length * 3
}

/// Whether `start` is an object or a list with nothing after it, or the beginning of one.
fn is_one_json_document(start: &str) -> bool {
    start.trim_start().starts_with(['{', '['])
        && serde_json::from_str::<IgnoredAny>(start)
            .err()
            .is_none_or(|error| error.is_eof())
}

/// Whether a text starts like results in a form that the log reader may not understand: a JSON
/// report, a failure in TAP, XML after other text, or UTF-16 that was not recognised.
pub(super) fn may_hide_results(start: &[u8]) -> bool {
    let text = decode(head(start));
    let report = regex!(concat!(
        r#"(?s)^\s*[\[{].*"(?:testResults|stats|summary|suites|examples|elements|tests|failures|config)"\s*:"#,
        r#"|"(?:num(?:Failed|Total)Test\w*|reportFormat|specVersion)"\s*:"#,
        r"|(?m:^(?:not ok [^#\n]*$|\s*<(?:testsuites?|testcase|test-suite|UnitTestResult|assembly)[ >]))",
    ));
    report.is_match(&text) || text.matches('\0').count() * 3 > text.len()
}

/// Whether a JSON document is what an API sends in place of a file, such as `{"message": "Not Found"}`.
pub(super) fn is_an_error_reply(start: &[u8]) -> bool {
    let reply = regex!(
        r#"(?i)^\s*\{[^{\[]*"(?:message|error|detail)"\s*:\s*["{]|^\s*\{\s*"errors"\s*:\s*\[\s*["{]"#
    );
    start.len() < HEAD_BYTES && reply.is_match(&decode(start))
}
