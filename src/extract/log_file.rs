//! Reads a saved log, which may come in several files.

use std::io::{self, BufRead, BufReader, Read};

use memchr::memmem;

use super::sniff::may_hide_results;
use super::{FileReading, NO_END, Patterns, Scanner};
use crate::text::decoding;

/// After decompression. The rest of a longer log is not read, and its findings say so.
pub(crate) const MAX_LOG_MB: u64 = 4096;
const BUFFER_BYTES: usize = 128 * 1024;

/// What a JUnit report and Jest's JSON start with, at the start of a line.
const REPORT_STARTS: [&[u8]; 2] = [b"\n<testsuite", b"\n{\"numFailedTest"];
/// None of those is longer.
const REPORT_START_BYTES: usize = 16;

pub(super) const UNREAD_RESULTS: &str = "it may hold results in a format that is not read";

pub(super) struct LogFile {
    scanner: Scanner,
    bytes: u64,
    max_bytes: u64,
    /// Why a part was not read.
    cut_short: Option<String>,
    /// The last bytes so far, in which the start of a report may begin.
    seam: Vec<u8>,
    holds_a_report: bool,
}

/// `start` is what `log` begins with.
pub(super) fn read_log(start: &[u8], log: impl Read, patterns: &Patterns) -> FileReading {
    let mut file = LogFile::new(patterns);
    file.holds_a_report = may_hide_results(start);
    file.add(log);
    file.finish()
}

impl LogFile {
    pub fn new(patterns: &Patterns) -> Self {
        Self {
            scanner: Scanner::new(patterns),
            bytes: 0,
            max_bytes: MAX_LOG_MB << 20,
            cut_short: None,
            seam: Vec::new(),
            holds_a_report: false,
        }
    }

    /// Reads the log, or its next part.
    pub fn add(&mut self, part: impl Read) {
        if self.seam.last().is_some_and(|byte| *byte != b'\n') {
            self.feed(b"\n");
        }
        let mut part = BufReader::with_capacity(BUFFER_BYTES, decoding(part));
        let why = loop {
            let length = match part.fill_buf() {
                Ok([]) => return,
                Ok(_) if self.bytes >= self.max_bytes => {
                    let megabytes = self.max_bytes >> 20;
                    break format!("only the first {megabytes} MB of the log were read");
                }
                Ok(bytes) => {
                    self.feed(bytes);
                    bytes.len()
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
                Err(error) => break format!("the end of the log could not be read: {error}"),
            };
            part.consume(length);
        };
        self.cut_short.get_or_insert(why);
    }

    fn feed(&mut self, bytes: &[u8]) {
        self.scanner.feed(bytes);
        self.bytes += bytes.len() as u64;
        let (head, rest) = bytes.split_at(bytes.len().min(REPORT_START_BYTES));
        self.seam.extend(head);
        self.holds_a_report |= starts_a_report(&self.seam) || starts_a_report(bytes);
        self.seam.extend(last_bytes(rest));
        self.seam = last_bytes(&self.seam).to_vec();
    }

    pub fn finish(self) -> FileReading {
        let mut findings = self.scanner.finish();
        findings.unaccounted = self.cut_short.clone().or(findings.unaccounted);
        if self.holds_a_report && !findings.shows_a_failure() {
            return FileReading::unreadable(UNREAD_RESULTS);
        }
        let no_end = (!findings.reaches_its_end).then(|| NO_END.to_owned());
        FileReading {
            findings,
            is_test_report: false,
            skipped: Vec::new(),
            warnings: self.cut_short.or(no_end).into_iter().collect(),
        }
    }
}

fn starts_a_report(bytes: &[u8]) -> bool {
    let is_found = |start: &&[u8]| memmem::find(bytes, start).is_some();
    REPORT_STARTS.iter().any(is_found)
}

fn last_bytes(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.len().saturating_sub(REPORT_START_BYTES)..]
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::extract::read_file;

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
            utf16(u16::to_le_bytes)[2..].to_vec(),
            utf16(u16::to_be_bytes)[2..].to_vec(),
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
        let mut log = LogFile::new(&Patterns::default());
        log.max_bytes = 1 << 20;
        log.add(LOG.as_bytes().chain(io::repeat(b'x')));
        let reading = log.finish();
        assert_eq!(
            reading.findings.unaccounted.as_deref(),
            Some("only the first 1 MB of the log were read")
        );
    }
}
