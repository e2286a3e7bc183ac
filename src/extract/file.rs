//! Reads a saved file of any kind that people keep: a log or a JUnit report, plain, gzipped, in an
//! archive or in UTF-16.

use std::io::{self, BufRead, BufReader, Read};

use flate2::read::MultiGzDecoder;

use super::archive::{Wanted, unpack, zip_in_memory};
use super::junit::read_junit;
use super::sniff::{FileKind, may_hide_results, sniff};
use super::{Findings, NO_END, Patterns, Scanner, TestName, TestReport};
use crate::text::decoding;

/// After decompression. The rest of a longer log is not read, and its findings say so.
pub(crate) const MAX_LOG_MB: u64 = 4096;
/// A zip is read in memory.
pub(crate) const MAX_ZIP_MB: u64 = 100;
const BUFFER_BYTES: usize = 128 * 1024;

/// A download can gzip a file that was gzipped already.
const MAX_GZIPS: usize = 3;

pub(super) const OTHER_COMPRESSION: &str =
    "it is compressed with something other than gzip or zip, so unpack it first";

/// What one file says.
pub(crate) struct FileReading {
    pub findings: Findings,
    /// Also true of an archive that holds one, whose findings can have the problems of logs too.
    pub is_test_report: bool,
    /// Only a test report names them.
    pub skipped: Vec<TestName>,
    pub warnings: Vec<String>,
}

impl FileReading {
    /// What cannot be read must never pass for a file without failures.
    pub fn unreadable(why: impl ToString) -> Self {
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

    pub(super) fn of_report(report: TestReport) -> Self {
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
    for _ in 0..MAX_GZIPS {
        if FileKind::of(&start) == FileKind::Gzip {
            (start, reader) = sniff(MultiGzDecoder::new(reader))?;
        }
    }
    Ok(match FileKind::of(&start) {
        FileKind::Gzip => return Err(io::Error::other("it is gzipped too many times over")),
        FileKind::OtherCompression => return Err(io::Error::other(OTHER_COMPRESSION)),
        FileKind::Zip => read_archive(zip_in_memory(reader)?.as_slice(), patterns),
        FileKind::Tar => read_archive(reader, patterns),
        FileKind::MediaOrProgram | FileKind::OtherBinary => {
            FileReading::unreadable("the file is binary data, and neither a log nor a report")
        }
        FileKind::Empty => FileReading::unreadable("the file is empty"),
        FileKind::Xml => match read_junit(reader, patterns) {
            Ok(report) => FileReading::of_report(report),
            Err(error) => FileReading::unreadable(error),
        },
        FileKind::Text => read_log(&start, reader, patterns),
    })
}

/// The JUnit reports alone, in a file or an archive. `None` if it surely holds none.
pub(crate) fn read_test_reports(file: impl Read, patterns: &Patterns) -> Option<FileReading> {
    unpack(file, Wanted::Reports, patterns)
}

fn read_archive(archive: impl Read, patterns: &Patterns) -> FileReading {
    unpack(archive, Wanted::ReportsAndLogs, patterns)
        .unwrap_or_else(|| FileReading::unreadable("the archive holds no JUnit report and no log"))
}

/// `start` is what `reader` begins with.
pub(super) fn read_log(start: &[u8], reader: impl Read, patterns: &Patterns) -> FileReading {
    let log = BufReader::with_capacity(BUFFER_BYTES, decoding(reader));
    let reading = read_log_within(log, patterns, MAX_LOG_MB << 20);
    if may_hide_results(start) && !reading.findings.shows_a_failure() {
        return FileReading::unreadable("the file may hold results in a format that is not read");
    }
    reading
}

fn read_log_within(mut reader: impl BufRead, patterns: &Patterns, max_bytes: u64) -> FileReading {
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
    let no_end = (!findings.reaches_its_end).then(|| NO_END.to_owned());
    FileReading {
        findings,
        is_test_report: false,
        skipped: Vec::new(),
        warnings: cut_short.or(no_end).into_iter().collect(),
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
        let reading = read_log_within(endless, &Patterns::default(), 1 << 20);
        assert_eq!(
            reading.findings.unaccounted.as_deref(),
            Some("only the first 1 MB of the log were read")
        );
    }

    #[test]
    fn an_empty_file_and_other_formats_do_not_pass_for_a_clean_run() {
        for bytes in [
            &b""[..],
            b"<?xml version=\"1.0\"?><coverage/>",
            b"PK\x03\x04 not really",
            br#"{"numFailedTests": 1, "testResults": []}"#,
            b"> shop@1.0.0 test\n<testsuite><testcase name=\"pays\"><failure/></testcase></testsuite>",
        ] {
            assert!(read(bytes).findings.unaccounted.is_some());
        }
        assert_eq!(read(br#"{"level": "info"}"#).findings.unaccounted, None);
    }
}
