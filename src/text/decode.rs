//! The one way from bytes to text: UTF-8, unless a byte-order mark says UTF-16, as after
//! PowerShell's `>`. The mark is dropped.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The text of bytes in memory. What is not valid becomes U+FFFD.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The same for a stream. UTF-8 passes through unchecked, which keeps large logs fast.
pub(crate) fn decoding(reader: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(reader)
}
