//! Looks at the first bytes of a stream, which say what kind of file it is.

use std::io::{self, Cursor, Read};

use super::junit::looks_like_xml;
use crate::text::{decode, regex};

const SNIFFED_BYTES: usize = 1_024;

/// How xz, zstd, 7z, RAR, LZ4, lzip and `compress` files start.
#[rustfmt::skip]
const OTHER_COMPRESSION: &[&[u8]] = &[
    b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!\x1a", b"\x04\x22\x4d\x18", b"LZIP\x01", b"\x1f\x9d",
];
/// How PNG, JPEG, GIF, WebP, WebM, WOFF, ELF, Java class and macOS metadata files start.
#[rustfmt::skip]
const MEDIA_AND_PROGRAMS: &[&[u8]] = &[
    b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"\x1a\x45\xdf\xa3", b"wOF", b"\x7fELF", b"\xca\xfe\xba\xbe",
    b"\x00\x05\x16\x07", b"\x00\x00\x00\x01Bud1",
];
/// How PDF and SQLite files start. Their first bytes can pass for text.
const OTHER_DATA: &[&[u8]] = &[b"%PDF-", b"SQLite format 3\0"];
const TAR_MAGIC_AT: usize = 257;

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
    Xml,
    Text,
}

/// The first bytes, and a reader that still has them.
pub(super) fn sniff<'a>(mut reader: impl Read + 'a) -> io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let mut start = Vec::new();
    reader
        .by_ref()
        .take(SNIFFED_BYTES as u64)
        .read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(reader))))
}

impl FileKind {
    pub fn of(start: &[u8]) -> Self {
        let starts_as = |magics: &[&[u8]]| magics.iter().any(|magic| start.starts_with(magic));
        let holds = |at: usize, magic: &[u8]| start.get(at..at + magic.len()) == Some(magic);
        if holds(TAR_MAGIC_AT, b"ustar\0") || holds(TAR_MAGIC_AT, b"ustar  \0") {
            Self::Tar
        } else if starts_as(&[b"\x1f\x8b"]) {
            Self::Gzip
        } else if starts_as(&[b"PK\x03\x04", b"PK\x05\x06"]) {
            Self::Zip
        } else if starts_as(OTHER_COMPRESSION) || (holds(0, b"BZh") && holds(4, b"1AY&SY")) {
            Self::OtherCompression
        } else if starts_as(MEDIA_AND_PROGRAMS) || holds(4, b"ftyp") {
            Self::MediaOrProgram
        } else if start.len() < SNIFFED_BYTES && decode(start).trim_ascii().is_empty() {
            Self::Empty
        } else if looks_like_xml(start) {
            Self::Xml
        } else if starts_as(OTHER_DATA) || is_binary(start) {
            Self::OtherBinary
        } else {
            Self::Text
        }
    }
}

/// A log can hold NULs, colour codes and text in any encoding, but few other control codes.
fn is_binary(start: &[u8]) -> bool {
    let text = decode(start);
    let length = text.chars().count();
    let control = text
        .matches(|c| matches!(c, '\x01'..='\x06' | '\x0e'..='\x1a' | '\x1c'..='\x1f'))
        .count();
    let invalid = text.matches(char::REPLACEMENT_CHARACTER).count();
    let nuls = text.matches('\0').count();
    control * 10 > length
        || (control * 50 > length && invalid * 5 > length)
        || nuls * 4 > length * 3
}

/// Whether a text starts like results in a form that the log reader may not understand: a JSON
/// report, a failure in TAP, XML after other text, or UTF-16 without a byte-order mark.
pub(super) fn may_hide_results(start: &[u8]) -> bool {
    let text = decode(start);
    let report = regex!(concat!(
        r#"(?s)^\s*[\[{].*"(?:numFailedTest\w*|testResults|stats|summary|suites|examples|failures|config)"\s*:"#,
        r"|(?m:^(?:not ok |\s*<testsuites?[ >]))",
    ));
    report.is_match(&text) || text.matches('\0').count() * 3 > text.len()
}
