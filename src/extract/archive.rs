//! Reads the files in a tar or a zip, and in the archives and gzips among them.
//!
//! Nothing is written to disk, and no size that an archive declares is believed. A member that may
//! hold results and cannot be read leaves the findings unaccounted.

use std::cell::Cell;
use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;
use tar::EntryType;
use zip::ZipArchive;

use super::failure::MAX_TESTS;
use super::file::{MAX_LOG_MB, MAX_ZIP_MB, OTHER_COMPRESSION, read_log};
use super::junit::{JunitError, read_artifact, read_junit};
use super::sniff::{FileKind, sniff};
use super::{FileReading, Findings, Patterns, TestReport};
use crate::text::{decode, redact, regex, shorten};

/// Each tar, zip and gzip is a layer.
const MAX_LAYERS: usize = 5;
const MAX_MEMBERS: usize = 100_000;
const MAX_FAILED_LOGS: usize = 200;
const MAX_WARNINGS: usize = 20;
const MAX_NAME_BYTES: usize = 200;
const MAX_LONG_NAME_BYTES: u64 = 4_096;
const TAR_BLOCK_BYTES: u64 = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    /// The job's own log is read elsewhere, so a text file is another program's.
    Reports,
    ReportsAndLogs,
}

/// One file that is being unpacked, and what has been found in it.
struct Unpacking<'a> {
    patterns: &'a Patterns,
    wanted: Wanted,
    /// What decompression may still produce, in all layers together.
    bytes_left: &'a Cell<u64>,
    members: usize,
    /// All the reports together. `None` until there is one.
    report: Option<TestReport>,
    /// The first log, and each later one that shows a failure.
    logs: Vec<Findings>,
    /// Why each member that was not read was not.
    unread: Vec<String>,
}

/// What a file and all that is in it say. `None` if that is nothing.
pub(super) fn unpack(file: impl Read, wanted: Wanted, patterns: &Patterns) -> Option<FileReading> {
    unpack_within(file, wanted, patterns, MAX_LOG_MB << 20)
}

pub(super) fn unpack_within(
    mut file: impl Read,
    wanted: Wanted,
    patterns: &Patterns,
    max_bytes: u64,
) -> Option<FileReading> {
    let mut unpacking = Unpacking {
        patterns,
        wanted,
        bytes_left: &Cell::new(max_bytes),
        members: 0,
        report: None,
        logs: Vec::new(),
        unread: Vec::new(),
    };
    unpacking.add("", &mut file, 0);
    unpacking.finish()
}

impl Unpacking<'_> {
    /// `name` is empty for the outermost file.
    fn add(&mut self, name: &str, file: &mut dyn Read, layers: usize) {
        if let Err(error) = self.read(name, file, layers) {
            self.add_unread(name, error);
        }
    }

    fn add_unread(&mut self, name: &str, why: impl ToString) {
        let (name, why) = (shorten(&redact(name), MAX_NAME_BYTES), why.to_string());
        // An error of the tar reader can quote a header.
        let why = shorten(&redact(&why), 2 * MAX_NAME_BYTES);
        if self.unread.len() < MAX_WARNINGS {
            self.unread.push(match name.as_str() {
                "" => why,
                _ => format!("{name}: {why}"),
            });
        }
    }

    fn read(&mut self, name: &str, file: &mut dyn Read, layers: usize) -> io::Result<()> {
        let (start, mut file) = sniff(file)?;
        let must_be_read = name.is_empty() || is_named_like_a_report(name);
        match FileKind::of(&start) {
            FileKind::Gzip | FileKind::Tar | FileKind::Zip if layers >= MAX_LAYERS => {
                Err(io::Error::other("it is packed too many times over"))
            }
            FileKind::Gzip => {
                let mut inner = Metered(MultiGzDecoder::new(file), self.bytes_left);
                self.read(name.trim_end_matches(".gz"), &mut inner, layers + 1)
            }
            FileKind::Tar => self.read_tar(&mut file, layers + 1),
            FileKind::Zip => self.read_zip(&mut file, layers + 1),
            FileKind::Xml => self.read_xml(name, file),
            FileKind::OtherCompression => Err(io::Error::other(OTHER_COMPRESSION)),
            _ if must_be_read => Err(io::Error::other("it is not XML")),
            _ if self.wanted == Wanted::Reports => Ok(()),
            FileKind::Text if !repeats_a_report(&start) => {
                self.add_log(name, read_log(&start, file, self.patterns));
                Ok(())
            }
            FileKind::OtherBinary => Err(io::Error::other("it is binary data")),
            FileKind::Text | FileKind::Empty | FileKind::MediaOrProgram => Ok(()),
        }
    }

    fn read_xml(&mut self, name: &str, xml: impl Read) -> io::Result<()> {
        match read_junit(xml, self.patterns) {
            Ok(report) => self.add_report(report),
            Err(JunitError::NotJunit { root }) if !is_another_test_report(&root) => {}
            Err(JunitError::NoContent) if !is_named_like_a_report(name) => {}
            Err(error) => return Err(io::Error::other(error)),
        }
        Ok(())
    }

    fn read_tar(&mut self, file: &mut dyn Read, layers: usize) -> io::Result<()> {
        let mut archive = tar::Archive::new(file);
        let mut long_name = Vec::new();
        // Raw entries, since the reader would otherwise hold a long name of any size in memory.
        for entry in archive.entries()?.raw(true) {
            let mut entry = entry?;
            self.count_a_member()?;
            let mut name = std::mem::take(&mut long_name);
            if name.is_empty() {
                name = entry.path_bytes().into_owned();
            }
            let name = String::from_utf8_lossy(&name);
            let name = name.trim_end_matches('\0');
            match entry.header().entry_type() {
                EntryType::GNULongName => {
                    entry
                        .take(MAX_LONG_NAME_BYTES)
                        .read_to_end(&mut long_name)?;
                }
                EntryType::GNUSparse => self.add_unread(name, "it is a sparse file"),
                EntryType::Regular | EntryType::Continuous if !holds_no_results(name) => {
                    self.add(name, &mut entry, layers);
                }
                _ => {}
            }
        }
        check_end_of_tar(archive.into_inner())
    }

    fn read_zip(&mut self, file: &mut dyn Read, layers: usize) -> io::Result<()> {
        let zip = zip_in_memory(file)?;
        // The reports of the outermost zip are read together, so that a later one can hold a retry.
        let is_outermost = layers == 1;
        if is_outermost
            && let Some(report) = read_artifact(&zip, self.patterns).map_err(io::Error::other)?
        {
            self.add_report(report);
        }
        let mut archive = ZipArchive::new(Cursor::new(zip))?;
        for index in 0..archive.len() {
            self.count_a_member()?;
            let name = archive.name_for_index(index).and_then(Result::ok);
            let name = name.unwrap_or_default().into_owned();
            if holds_no_results(&name) {
                continue;
            }
            let member = Metered(archive.by_index(index)?, self.bytes_left);
            let (start, mut member) = sniff(member)?;
            let was_read = is_outermost
                && FileKind::of(&start) == FileKind::Xml
                && !is_another_test_report(&root_of(&start));
            if !was_read {
                self.add(&name, &mut member, layers);
            }
        }
        Ok(())
    }

    /// An error stops the archive, and in turn each one around it.
    fn count_a_member(&mut self) -> io::Result<()> {
        self.members += 1;
        if self.members > MAX_MEMBERS {
            let why = format!("only the first {MAX_MEMBERS} files in it were read");
            return Err(io::Error::other(why));
        }
        let reported = self.report.iter().map(|report| &report.findings);
        let tests: usize = reported
            .chain(&self.logs)
            .map(|its| its.tests.len() + its.retried.len())
            .sum();
        if tests > MAX_TESTS || self.logs.len() > MAX_FAILED_LOGS {
            return Err(io::Error::other("it has more failures than can be listed"));
        }
        Ok(())
    }

    fn add_report(&mut self, report: TestReport) {
        let all = self.report.get_or_insert_default();
        all.absorb(report);
        all.passed.clear();
        all.skipped.truncate(MAX_MEMBERS);
        all.warnings.truncate(MAX_WARNINGS);
    }

    fn add_log(&mut self, name: &str, log: FileReading) {
        for why in log.warnings {
            self.add_unread(name, why);
        }
        if self.logs.is_empty() || log.findings.shows_a_failure() {
            self.logs.push(log.findings);
        }
    }

    fn finish(self) -> Option<FileReading> {
        if self.report.is_none() && self.logs.is_empty() && self.unread.is_empty() {
            return None;
        }
        let is_test_report = self.report.is_some() || self.logs.is_empty();
        let mut report = self.report.unwrap_or_default();
        if let Some(mut findings) = Findings::of_logs(self.logs) {
            findings.add_test_report(report.findings);
            report.findings = findings;
        }
        let first_unread = self.unread.first().cloned();
        report.findings.unaccounted = report.findings.unaccounted.or(first_unread);
        // A member that was cut is among those unread.
        report.findings.reaches_its_end = true;
        report.warnings.extend(self.unread);
        Some(FileReading {
            is_test_report,
            ..FileReading::of_report(report)
        })
    }
}

/// Decompressed bytes, which fail once the allowance that all layers share is spent.
struct Metered<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(reader, left) = self;
        if left.get() == 0 {
            let why = format!("the archive unpacks to more than {MAX_LOG_MB} MB");
            return Err(io::Error::other(why));
        }
        let length = reader.read(buffer)?;
        left.set(left.get().saturating_sub(length as u64));
        Ok(length)
    }
}

pub(super) fn zip_in_memory(file: impl Read) -> io::Result<Vec<u8>> {
    let mut zip = Vec::new();
    file.take((MAX_ZIP_MB << 20) + 1).read_to_end(&mut zip)?;
    if zip.len() as u64 > MAX_ZIP_MB << 20 {
        return Err(io::Error::other(format!(
            "a zip may have {MAX_ZIP_MB} MB at most, so unpack it first"
        )));
    }
    Ok(zip)
}

/// A tar ends with two blocks of zeros, and its reader stops at the first or where the bytes do.
/// Reading on also has a gzip around it check its sum.
fn check_end_of_tar(rest: impl Read) -> io::Result<()> {
    let mut zeros = 0;
    for byte in io::BufReader::new(rest).bytes() {
        if byte? != 0 {
            return Err(io::Error::other("the tar has more data after its end"));
        }
        zeros += 1;
    }
    if zeros < TAR_BLOCK_BYTES {
        return Err(io::Error::other("the tar is cut short"));
    }
    Ok(())
}

/// Folders, the parts of an HTML report, packages, coverage data, and macOS's `._NAME` files.
fn holds_no_results(path: &str) -> bool {
    regex!(concat!(
        r"(?i)/$|(?:^|/)(?:\._[^/]*|\.coverage)$",
        r"|\.(?:html?|css|js|map|svg|ico|ttf|eot|otf|jar|war|apk|whl|pyc|exec|gcda|gcno|profraw)$",
    ))
    .is_match(path)
}

fn is_named_like_a_report(path: &str) -> bool {
    path.to_ascii_lowercase().ends_with(".xml")
}

/// The roots of TRX, NUnit and xUnit.net reports, which name failures that are not read.
fn is_another_test_report(root: &str) -> bool {
    ["TestRun", "test-run", "test-results", "assemblies"]
        .iter()
        .any(|its| its.eq_ignore_ascii_case(root))
}

fn root_of(start: &[u8]) -> String {
    let text = decode(start);
    let found = regex!(r"<([A-Za-z][\w-]*)").captures(&text);
    found.map(|its| its[1].to_owned()).unwrap_or_default()
}

/// Surefire writes a part of each report as text too.
fn repeats_a_report(start: &[u8]) -> bool {
    regex!(r"^-+\r?\nTest set: ").is_match(&decode(start))
}
