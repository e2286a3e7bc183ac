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
    // `output_encoding` gives UTF-8 for those.
    let declared = declared
        .and_then(Encoding::for_label)
        .map(Encoding::output_encoding);
    DecodeReaderBytesBuilder::new()
        .encoding(declared)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(reader)
}

/// The text of a piece of a stream. Bytes at its start that look like a byte-order mark are not
/// one: a test can print anything.
pub(crate) fn decode_piece(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode_without_bom_handling(bytes).0
}
