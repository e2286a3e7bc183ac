//! Reads what people save: a log or a test report, plain, gzipped, in an archive or in a folder.

use std::io::{self, Read};

use flate2::read::MultiGzDecoder;

use super::archive::zip_in_memory;
use super::banner::holds_a_report;
use super::contents::{Contents, OTHER_COMPRESSION, Wanted};
use super::log_file::read_log;
use super::sniff::{FileKind, sniff};
use super::{Findings, Members, Patterns, TestName, TestReport};

/// A download can gzip a file that was gzipped already.
const MAX_GZIPS: usize = 3;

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
    let mut kind = FileKind::of(&start);
    for _ in 0..MAX_GZIPS {
        if kind == FileKind::Gzip {
            (start, reader) = sniff(MultiGzDecoder::new(reader))?;
            kind = FileKind::of(&start);
        }
    }
    let wanted = Wanted::ReportsAndLogs;
    let reading = match kind {
        FileKind::Gzip => return Err(io::Error::other("it is gzipped too many times over")),
        FileKind::OtherCompression => return Err(io::Error::other(OTHER_COMPRESSION)),
        FileKind::Text if !holds_a_report(&start) => Some(read_log(&start, reader, patterns)),
        FileKind::Zip => Contents::of_file(zip_in_memory(reader)?.as_slice(), wanted, patterns),
        _ => Contents::of_file(reader, wanted, patterns),
    };
    Ok(reading.unwrap_or_else(|| holds_nothing(wanted)))
}

/// The test reports alone, in a file or an archive.
pub(crate) fn read_test_reports(file: impl Read, patterns: &Patterns) -> FileReading {
    let wanted = Wanted::Reports;
    Contents::of_file(file, wanted, patterns).unwrap_or_else(|| holds_nothing(wanted))
}

/// The test reports that a job uploaded. `None` if the artifact surely holds none.
pub(crate) fn read_artifact(artifact: impl Read, patterns: &Patterns) -> Option<FileReading> {
    Contents::of_file(artifact, Wanted::ReportsBesideALog, patterns)
}

/// A folder is read as an archive of the same files would be.
pub(crate) fn read_folder(
    folder: &mut dyn Members,
    wanted: Wanted,
    patterns: &Patterns,
) -> FileReading {
    Contents::of_folder(folder, wanted, patterns).unwrap_or_else(|| holds_nothing(wanted))
}

fn holds_nothing(wanted: Wanted) -> FileReading {
    FileReading::unreadable(match wanted {
        Wanted::ReportsAndLogs => "it holds no test report and no log",
        Wanted::Reports | Wanted::ReportsBesideALog => "it holds no test report",
    })
}
