//! Looks at the first bytes of a stream, which say what kind of file it is.

use std::io::{self, Cursor, Read};

pub(super) const SNIFFED_BYTES: usize = 1_024;

/// The first bytes, and a reader that still has them.
pub(super) fn sniff<'a>(mut reader: impl Read + 'a) -> io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let mut start = Vec::new();
    reader
        .by_ref()
        .take(SNIFFED_BYTES as u64)
        .read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(reader))))
}
