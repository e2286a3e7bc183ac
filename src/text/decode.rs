//! The one way from bytes to text: UTF-8, unless a byte-order mark says UTF-16, as after
//! PowerShell's `>`, or the document declares another encoding. The mark is dropped.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The text of bytes in memory. What is not valid becomes U+FFFD.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// The same for a stream. UTF-8 passes through unchecked, which keeps large logs fast, so the
/// pieces that are kept go through [`decode_piece`].
pub(crate) fn decoding(reader: impl Read) -> impl Read {
    decoding_as(reader, None)
}

/// The same for a document that names its encoding, as XML can. An unknown name is ignored.
pub(crate) fn decoding_as<R: Read>(reader: R, declared: Option<&[u8]>) -> impl Read + use<R> {
    // A declaration that was readable as ASCII is wrong if it says UTF-16, as .NET's often do.
    // `output_encoding` gives UTF-8 for those, which needs no decoder.
    let declared = declared
        .and_then(Encoding::for_label)
        .map(Encoding::output_encoding)
        .filter(|encoding| *encoding != UTF_8);
    DecodeReaderBytesBuilder::new()
        .encoding(declared)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(reader)
}

/// The byte-order mark that a text lacks, if it starts like UTF-16: mostly ASCII, of which every
/// other byte is zero.
pub(crate) fn missing_mark(start: &[u8]) -> Option<[u8; 2]> {
    let (units, _) = start.as_chunks::<2>();
    if units.len() < 4 || Encoding::for_bom(start).is_some() || units.contains(&[0, 0]) {
        return None;
    }
    let is_text = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let is_mostly_ascii = |low: usize| {
        let ascii = units
            .iter()
            .filter(|unit| is_text(unit[low]) && unit[1 - low] == 0);
        ascii.count() * 2 > units.len()
    };
    if is_mostly_ascii(0) {
        return Some([0xff, 0xfe]);
    }
    is_mostly_ascii(1).then_some([0xfe, 0xff])
}

/// The text of a piece of a stream. Bytes at its start that look like a byte-order mark are not
/// one: a test can print anything.
pub(crate) fn decode_piece(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode_without_bom_handling(bytes).0
}
