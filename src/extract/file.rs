//! Reads a saved file of any kind that people keep: a log or a JUnit report, plain, gzipped, zipped
//! or in UTF-16.

use std::io::{self, BufRead, BufReader, Read};

use flate2::read::MultiGzDecoder;

use super::junit::{looks_like_xml, read_junit};
use super::sniff::{SNIFFED_BYTES, sniff};
use super::{Findings, Patterns, Scanner, TestName, TestReport, read_artifact};
use crate::text::{decode, decoding};

/// After decompression. The rest of a longer log is not read, and its findings say so.
pub(crate) const MAX_LOG_MB: u64 = 4096;
/// A zip is read in memory.
pub(crate) const MAX_ZIP_MB: u64 = 100;
const BUFFER_BYTES: usize = 128 * 1024;

const GZIP: &[u8] = b"\x1f\x8b";
const ZIP: &[u8] = b"PK\x03\x04";
/// How xz, bzip2, zstd and 7z files start.
const OTHER_COMPRESSION: [&[u8]; 4] = [b"\xfd7zXZ", b"BZh9", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf"];

/// What one file says.
pub(crate) struct FileReading {
    pub findings: Findings,
    pub is_test_report: bool,
    /// Only a test report names them.
    pub skipped: Vec<TestName>,
    pub warnings: Vec<String>,
}

impl FileReading {
    /// What cannot be read must never pass for a file without failures.
    fn unreadable(why: impl ToString) -> Self {
        let findings = Findings {
            unaccounted: Some(why.to_string()),
            ..Findings::default()
        };
        Self {
            findings,
            is_test_report: true,
            skipped: Vec::new(),
            warnings: vec![why.to_string()],
        }
    }

    fn of_report(report: TestReport) -> Self {
        Self {
            findings: report.findings,
            is_test_report: true,
            skipped: report.skipped,
            warnings: report.warnings,
        }
    }
}

/// Tells the kind of file from its first bytes, and reads it.
pub(crate) fn read_file(reader: impl Read, patterns: &Patterns) -> io::Result<FileReading> {
    let (mut start, mut reader) = sniff(reader)?;
    if start.starts_with(GZIP) {
        (start, reader) = sniff(MultiGzDecoder::new(reader))?;
    }
    if start.starts_with(GZIP)
        || OTHER_COMPRESSION
            .iter()
            .any(|magic| start.starts_with(magic))
    {
        return Err(io::Error::other(
            "it is compressed with something other than one gzip or zip, so unpack it first",
        ));
    }
    if start.starts_with(ZIP) {
        return read_zip(reader, patterns);
    }
    if start.len() < SNIFFED_BYTES && decode(&start).trim_ascii().is_empty() {
        return Ok(FileReading::unreadable("the file is empty"));
    }
    if looks_like_xml(&start) {
        return Ok(match read_junit(reader, patterns) {
            Ok(report) => FileReading::of_report(report),
            Err(error) => FileReading::unreadable(error),
        });
    }
    let log = BufReader::with_capacity(BUFFER_BYTES, decoding(reader));
    Ok(read_log(log, patterns, MAX_LOG_MB << 20))
}

fn read_zip(reader: impl Read, patterns: &Patterns) -> io::Result<FileReading> {
    let mut zip = Vec::new();
    reader.take((MAX_ZIP_MB << 20) + 1).read_to_end(&mut zip)?;
    if zip.len() as u64 > MAX_ZIP_MB << 20 {
        return Err(io::Error::other(format!(
            "a zip may have {MAX_ZIP_MB} MB at most, so unpack it first"
        )));
    }
    Ok(match read_artifact(&zip, patterns) {
        Ok(Some(report)) => FileReading::of_report(report),
        Ok(None) => FileReading::unreadable(
            "the zip holds no JUnit report; if it holds logs, unpack it first",
        ),
        Err(error) => FileReading::unreadable(error),
    })
}

fn read_log(mut reader: impl BufRead, patterns: &Patterns, max_bytes: u64) -> FileReading {
    let mut scanner = Scanner::new(patterns);
    let mut size = 0;
    let cut_short = loop {
        let length = match reader.fill_buf() {
            Ok([]) => break None,
            Ok(_) if size >= max_bytes => {
                break Some(format!(
                    "only the first {} MB of the log were read",
                    max_bytes >> 20
                ));
            }
            Ok(bytes) => {
                scanner.feed(bytes);
                bytes.len()
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
            Err(error) => break Some(format!("the end of the log could not be read: {error}")),
        };
        reader.consume(length);
        size += length as u64;
    };
    let mut findings = scanner.finish();
    findings.unaccounted = cut_short.clone().or(findings.unaccounted);
    FileReading {
        findings,
        is_test_report: false,
        skipped: Vec::new(),
        warnings: cut_short.into_iter().collect(),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    const LOG: &str = "=== RUN   TestTotal\n    cart_test.go:9: got 1, want 2 €\n--- FAIL: TestTotal (0.00s)\nFAIL\nFAIL\tshop/cart\t0.01s\n";

    fn read(bytes: &[u8]) -> FileReading {
        read_file(bytes, &Patterns::default()).unwrap()
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn a_log_reads_the_same_however_it_was_saved() {
        let plain = read(LOG.as_bytes()).findings;
        assert_eq!(plain.tests[0].name, "TestTotal");
        let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
            format!("\u{feff}{LOG}")
                .encode_utf16()
                .flat_map(to_bytes)
                .collect::<Vec<u8>>()
        };
        let line_ends = ["\r\n", "\r"].map(|end| LOG.replace('\n', end).into_bytes());
        for saved in [
            gzip(LOG.as_bytes()),
            utf16(u16::to_le_bytes),
            gzip(&utf16(u16::to_be_bytes)),
        ]
        .into_iter()
        .chain(line_ends)
        {
            assert_eq!(read(&saved).findings, plain);
        }
    }

    #[test]
    fn a_gzip_that_is_cut_short_keeps_its_failures_and_is_not_complete() {
        let noise: String = (0..20_000).map(|line| format!("line {line}\n")).collect();
        let whole = gzip(format!("{LOG}{noise}").as_bytes());
        let reading = read(&whole[..whole.len() / 2]);
        assert_eq!(reading.findings.tests.len(), 1);
        assert!(reading.findings.unaccounted.is_some() && !reading.warnings.is_empty());
    }

    #[test]
    fn a_log_past_the_limit_is_marked_as_cut() {
        let endless = BufReader::new(LOG.as_bytes().chain(io::repeat(b'x')));
        let reading = read_log(endless, &Patterns::default(), 1 << 20);
        assert_eq!(
            reading.findings.unaccounted.as_deref(),
            Some("only the first 1 MB of the log were read")
        );
    }

    #[test]
    fn an_empty_file_and_other_xml_do_not_pass_for_a_clean_run() {
        for bytes in [
            &b""[..],
            b"<?xml version=\"1.0\"?><coverage/>",
            b"PK\x03\x04 not really",
        ] {
            assert!(read(bytes).findings.unaccounted.is_some());
        }
    }
}
