//! The JUnit reports in an artifact's zip. Its author controls every size in it, so only bytes really inflated count.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, Encoding, UTF_16BE, UTF_16LE};
use zip::ZipArchive;

use super::case::clean;
use super::results::Results;
use super::{JunitError, TestReport, document, looks_like_xml};
use crate::extract::Patterns;
use crate::text::shorten;

const MAX_MEMBERS: usize = 100_000;
const MAX_INFLATED_MEGABYTES: u64 = 1_024;
const SNIFFED_BYTES: u64 = 1_024;
const MAX_MEMBER_NAME_BYTES: usize = 200;

/// All the reports in `zip` together, or `None` if it holds none.
pub(crate) fn read_artifact(
    zip: &[u8],
    patterns: &Patterns,
) -> Result<Option<TestReport>, JunitError> {
    read_within(zip, patterns, MAX_INFLATED_MEGABYTES)
}

pub(super) fn read_within(
    zip: &[u8],
    patterns: &Patterns,
    megabytes: u64,
) -> Result<Option<TestReport>, JunitError> {
    let mut archive = ZipArchive::new(Cursor::new(zip))?;
    if archive.len() > MAX_MEMBERS {
        return Err(JunitError::TooManyMembers {
            found: archive.len(),
            limit: MAX_MEMBERS,
        });
    }
    let mut results = Results::new(patterns);
    let (mut allowance, mut has_report) = (megabytes << 20, false);
    for index in 0..archive.len() {
        let name = archive
            .name_for_index(index)
            .and_then(Result::ok)
            .unwrap_or_default()
            .into_owned();
        results.member = Some(shorten(&clean(&name), MAX_MEMBER_NAME_BYTES));
        let outcome = archive
            .by_index(index)
            .map_err(JunitError::from)
            .and_then(|member| {
                let mut member = member.take(allowance);
                let outcome = read_member(&mut member, &mut results);
                allowance = member.limit();
                outcome
            });
        match outcome {
            Ok(()) => has_report = true,
            Err(JunitError::NotJunit { .. }) => {}
            Err(JunitError::NoContent) if !is_named_like_a_report(&name) => {}
            Err(error) => results.add_gap(error.to_string()),
        }
        if allowance == 0 {
            results.member = None;
            results.add_gap(format!(
                "only the first {megabytes} MB of the artifact were read"
            ));
            break;
        }
    }
    match results.first_gap() {
        _ if has_report => Ok(Some(results.finish())),
        Some(reason) => Err(JunitError::NoReadableMember {
            reason: reason.to_owned(),
        }),
        None => Ok(None),
    }
}

/// macOS adds a file of metadata, `._NAME`, for each file that it zips.
fn is_named_like_a_report(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.to_ascii_lowercase().ends_with(".xml") && !name.starts_with("._")
}

fn read_member(mut member: impl Read, results: &mut Results) -> Result<(), JunitError> {
    let mut start = Vec::new();
    member
        .by_ref()
        .take(SNIFFED_BYTES)
        .read_to_end(&mut start)?;
    let encoding = utf_16(&start);
    let is_xml = match encoding {
        Some(encoding) => looks_like_xml(encoding.decode(&start).0.as_bytes()),
        None => looks_like_xml(&start),
    };
    if !is_xml {
        return Err(JunitError::NoContent);
    }
    let bytes = BufReader::new(start.as_slice().chain(member));
    match encoding {
        Some(encoding) => document::read(
            BufReader::new(Utf16 {
                bytes,
                decoder: encoding.new_decoder(),
            }),
            results,
        ),
        None => document::read(bytes, results),
    }
}

fn utf_16(start: &[u8]) -> Option<&'static Encoding> {
    match start {
        [0xFF, 0xFE, ..] | [b'<', 0, ..] => Some(UTF_16LE),
        [0xFE, 0xFF, ..] | [0, b'<', ..] => Some(UTF_16BE),
        _ => None,
    }
}

/// UTF-16 bytes as UTF-8. It needs room for a whole character, so it is read through a `BufReader`.
struct Utf16<R> {
    bytes: R,
    decoder: Decoder,
}

impl<R: BufRead> Read for Utf16<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        loop {
            let (_, read, written, _) =
                self.decoder
                    .decode_to_utf8(self.bytes.fill_buf()?, output, false);
            self.bytes.consume(read);
            if written > 0 || read == 0 {
                return Ok(written);
            }
        }
    }
}
