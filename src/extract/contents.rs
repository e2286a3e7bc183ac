//! Reads a file of any kind, with all that is packed in it, or the files of a folder.
//!
//! A file that may hold results and cannot be read leaves the findings unaccounted.

use std::cell::Cell;
use std::collections::HashSet;
use std::io::{self, BufRead, Read};

use flate2::read::MultiGzDecoder;

use super::archive::{Zip, read_tar};
use super::banner::{self, Format};
use super::failure::MAX_TESTS;
use super::junit::{JunitError, Results, decoded, quoted, read_junit};
use super::log_file::{LogFile, MAX_LOG_MB, UNREAD_RESULTS, read_log};
use super::members::{holds_no_results, is_named_json, is_named_like_a_report};
use super::other_reports::XmlFormat;
use super::run_logs::{self, JobFolder};
use super::sniff::{FileKind, is_an_error_reply, may_hide_results, sniff};
use super::{FileReading, Findings, Members, Patterns};
use crate::text::{decode, decode_piece, regex};

/// Each tar, zip and gzip is a layer.
const MAX_LAYERS: usize = 5;
pub(crate) const MAX_MEMBERS: usize = 100_000;
const MAX_FAILED_LOGS: usize = 200;
/// A report in JSON, and any report among other text, is read in memory.
const MAX_TEXT_REPORT_MB: u64 = 64;

pub(super) const OTHER_COMPRESSION: &str =
    "it is compressed with something other than gzip or zip, so unpack it first";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    ReportsAndLogs,
    /// The reports alone say whether the job passed, so results in any other form are a gap.
    Reports,
    /// The job's own log is read elsewhere, so results in another form only repeat it.
    ReportsBesideALog,
}

/// What has been found in a file or a folder so far.
pub(super) struct Contents<'a> {
    patterns: &'a Patterns,
    wanted: Wanted,
    /// What decompression may still produce, in all layers together.
    bytes_left: &'a Cell<u64>,
    members: usize,
    /// All the reports together, and why each file that was not read was not.
    results: Results<'a>,
    has_a_report: bool,
    /// The first log, and each later one that shows a failure.
    logs: Vec<Findings>,
    /// How many logs of GitHub's runner were read.
    job_logs: usize,
}

impl Contents<'_> {
    /// What a file and all that is in it say. `None` if that is nothing.
    pub fn of_file(file: impl Read, wanted: Wanted, patterns: &Patterns) -> Option<FileReading> {
        Self::of_file_within(file, wanted, patterns, MAX_LOG_MB << 20)
    }

    pub fn of_file_within(
        mut file: impl Read,
        wanted: Wanted,
        patterns: &Patterns,
        max_bytes: u64,
    ) -> Option<FileReading> {
        Self::gather(wanted, patterns, max_bytes, |contents| {
            contents.read("", &mut file, 0)
        })
    }

    pub fn of_folder(
        folder: &mut dyn Members,
        wanted: Wanted,
        patterns: &Patterns,
    ) -> Option<FileReading> {
        Self::gather(wanted, patterns, MAX_LOG_MB << 20, |contents| {
            contents.read_members(folder, 0)
        })
    }

    fn gather(
        wanted: Wanted,
        patterns: &Patterns,
        max_bytes: u64,
        read: impl FnOnce(&mut Contents) -> io::Result<()>,
    ) -> Option<FileReading> {
        let mut contents = Contents {
            patterns,
            wanted,
            bytes_left: &Cell::new(max_bytes),
            members: 0,
            results: Results::new(patterns),
            has_a_report: false,
            logs: Vec::new(),
            job_logs: 0,
        };
        if let Err(error) = read(&mut contents) {
            contents.add_unread("", error);
        }
        contents.finish()
    }

    /// `name` is empty for the outermost file.
    fn read(&mut self, name: &str, file: &mut dyn Read, layers: usize) -> io::Result<()> {
        let (start, mut file) = sniff(file)?;
        let must_be_read = name.is_empty() || is_named_like_a_report(name);
        let wants_logs = self.wanted == Wanted::ReportsAndLogs;
        let why = match FileKind::of(&start) {
            FileKind::Gzip | FileKind::Tar | FileKind::Zip if layers >= MAX_LAYERS => {
                "it is packed too many times over"
            }
            FileKind::Gzip => {
                let mut inner = Metered(MultiGzDecoder::new(file), self.bytes_left);
                return self.read(name.trim_end_matches(".gz"), &mut inner, layers + 1);
            }
            FileKind::Tar => return self.read_tar(&mut file, layers + 1),
            FileKind::Zip => return self.read_members(&mut Zip::read(file)?, layers + 1),
            FileKind::Xml => return self.read_xml(name, &start, decoded(file, &start)),
            FileKind::Json if banner::holds_a_report(&start) => {
                return self.read_reports_in_text(name, &start, file);
            }
            FileKind::Json => return self.pass_over_json(name, &start),
            FileKind::Text => return self.read_text(name, &start, file),
            FileKind::OtherCompression => OTHER_COMPRESSION,
            FileKind::Empty if must_be_read => "it is empty",
            FileKind::Html if must_be_read || wants_logs => "it is an HTML page",
            FileKind::MediaOrProgram if must_be_read => "it is an image or other binary data",
            FileKind::OtherBinary if must_be_read || wants_logs => "it is binary data",
            _ => return Ok(()),
        };
        Err(io::Error::other(why))
    }

    fn read_tar(&mut self, file: &mut dyn Read, layers: usize) -> io::Result<()> {
        read_tar(file, |name, entry| {
            self.count_a_member()?;
            if let Some(entry) = entry.filter(|_| !holds_no_results(name))
                && let Err(error) = entry.and_then(|entry| self.read(name, entry, layers))
            {
                self.add_unread(name, error);
            }
            Ok(())
        })
    }

    fn read_members(&mut self, members: &mut dyn Members, layers: usize) -> io::Result<()> {
        let names = members.names();
        let mut jobs = run_logs::job_folders(&names);
        let in_a_job: HashSet<usize> = jobs
            .values()
            .flat_map(|job| job.steps.iter().copied().chain(job.system))
            .collect();
        for (index, name) in names.iter().enumerate() {
            self.count_a_member()?;
            if holds_no_results(name) || in_a_job.contains(&index) {
                continue;
            }
            let job_logs = self.job_logs;
            let read = members
                .open(index)
                .and_then(|member| self.read(name, &mut Metered(member, self.bytes_left), layers));
            if let Err(error) = read {
                self.add_unread(name, error);
            }
            if let Some(job) = run_logs::folder_of_job(name).filter(|_| self.job_logs > job_logs) {
                jobs.remove(&job);
            }
        }
        for (name, job) in &jobs {
            self.check_failures()?;
            if let Err(error) = self.read_steps(name, job, members) {
                self.add_unread(name, error);
            }
        }
        Ok(())
    }

    /// Reads a job that has no whole log from the files of its steps.
    fn read_steps(
        &mut self,
        name: &str,
        job: &JobFolder,
        members: &mut dyn Members,
    ) -> io::Result<()> {
        if self.wanted != Wanted::ReportsAndLogs {
            return Ok(());
        }
        if job.steps.is_empty() {
            return Err(io::Error::other("the job's log is missing"));
        }
        let mut log = LogFile::new(self.patterns);
        for step in &job.steps {
            log.add(Metered(members.open(*step)?, self.bytes_left));
        }
        self.add_log(name, log.finish());
        Ok(())
    }

    fn read_xml(&mut self, name: &str, start: &[u8], xml: impl BufRead) -> io::Result<()> {
        self.name_the_member(name);
        let read = match XmlFormat::of(start) {
            Some(format) => {
                format.read(xml, &mut self.results);
                Ok(())
            }
            None => read_junit(xml, &mut self.results),
        };
        match read {
            Ok(()) => self.has_a_report = true,
            Err(JunitError::NotJunit { root }) if self.may_pass_over_xml(name, &root) => {}
            Err(JunitError::NoContent) if !name.is_empty() && !is_named_like_a_report(name) => {}
            Err(error) => return Err(io::Error::other(error)),
        }
        Ok(())
    }

    /// Most XML beside a report is coverage or configuration.
    fn may_pass_over_xml(&self, name: &str, root: &str) -> bool {
        let is_an_error_reply = ["html", "error"].contains(&root.to_ascii_lowercase().as_str());
        // Robot Framework's, Boost.Test's, Catch2's and CTest's own reports.
        let holds_results = ["robot", "TestLog", "Catch", "Catch2TestRun", "Site"].contains(&root);
        match self.wanted {
            Wanted::ReportsBesideALog => !is_an_error_reply,
            _ => !(is_an_error_reply || holds_results || name.is_empty()),
        }
    }

    /// JSON that is no report of a known format.
    fn pass_over_json(&self, name: &str, start: &[u8]) -> io::Result<()> {
        let is_beside_a_log = self.wanted == Wanted::ReportsBesideALog;
        let is_a_report = name.is_empty() || is_named_like_a_report(name);
        let why = if is_an_error_reply(start) && (is_a_report || !is_beside_a_log) {
            "it is an error message in JSON, saved in place of the file"
        } else if is_a_report && !is_named_json(name) {
            "it is JSON, and no test report of a known format"
        } else if may_hide_results(start) && !is_beside_a_log {
            UNREAD_RESULTS
        } else {
            return Ok(());
        };
        Err(io::Error::other(why))
    }

    fn read_text(&mut self, name: &str, start: &[u8], text: impl Read) -> io::Result<()> {
        // `go test -json` writes a log, which people call `results.json`.
        let is_json_lines = is_named_json(name) && decode(start).starts_with('{');
        let must_be_read = name.is_empty() || (is_named_like_a_report(name) && !is_json_lines);
        if self.wanted == Wanted::ReportsBesideALog && !must_be_read && !is_named_json(name) {
            return Ok(());
        }
        if banner::holds_a_report(start) {
            return self.read_reports_in_text(name, start, text);
        }
        if must_be_read {
            return Err(io::Error::other("it is text, and no test report"));
        }
        if self.wanted == Wanted::ReportsAndLogs && !repeats_a_report(start) {
            self.job_logs += usize::from(run_logs::is_of_the_runner(start));
            self.add_log(name, read_log(start, text, self.patterns));
        } else if self.wanted == Wanted::Reports && may_hide_results(start) {
            return Err(io::Error::other(UNREAD_RESULTS));
        }
        Ok(())
    }

    /// The text around the reports is a log.
    fn read_reports_in_text(
        &mut self,
        name: &str,
        start: &[u8],
        file: impl Read,
    ) -> io::Result<()> {
        let mut bytes = Vec::new();
        let file = decoded(file, banner::declaration(start));
        file.take((MAX_TEXT_REPORT_MB << 20) + 1)
            .read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_TEXT_REPORT_MB << 20 {
            return Err(io::Error::other(format!(
                "a report in JSON or among other text may have {MAX_TEXT_REPORT_MB} MB at most"
            )));
        }
        let text = decode_piece(&bytes);
        let (mut around, mut done) = (String::new(), 0);
        for (format, span) in banner::reports_in(&text) {
            self.count_a_member()?;
            around.push_str(&text[done..span.start]);
            done = span.end;
            let report = &text[span];
            self.name_the_member(name);
            match format {
                Format::Xml => self.read_xml(name, report.as_bytes(), report.as_bytes())?,
                Format::Json(format) => format.read(report, &mut self.results),
            }
            self.has_a_report = true;
        }
        around.push_str(&text[done..]);
        let around = banner::without_greeting(&around);
        if self.wanted == Wanted::ReportsAndLogs && !around.trim().is_empty() {
            let mut log = read_log(around.as_bytes(), around.as_bytes(), self.patterns);
            // What looks like a report can be a part of a test's error.
            if !log.findings.tests.is_empty() {
                log = read_log(&[], text.as_bytes(), self.patterns);
            }
            self.add_log(name, log);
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
        self.check_failures()
    }

    fn check_failures(&self) -> io::Result<()> {
        let tests: usize = self
            .logs
            .iter()
            .map(|its| its.tests.len() + its.retried.len())
            .sum();
        if tests > MAX_TESTS || self.logs.len() > MAX_FAILED_LOGS {
            return Err(io::Error::other("it has more failures than can be listed"));
        }
        Ok(())
    }

    fn name_the_member(&mut self, name: &str) {
        self.results.member = (!name.is_empty()).then(|| quoted(name));
    }

    fn add_unread(&mut self, name: &str, why: impl ToString) {
        self.name_the_member(name);
        // An error of the tar reader can quote a header.
        self.results.add_gap(quoted(&why.to_string()));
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
        if !self.has_a_report && self.logs.is_empty() && !self.results.has_a_gap() {
            return None;
        }
        let is_test_report = self.has_a_report || self.logs.is_empty();
        let mut report = self.results.finish();
        if let Some(mut findings) = Findings::of_logs(self.logs) {
            findings.add_test_report(report.findings);
            report.findings = findings;
        }
        // A log that was cut is among the gaps.
        report.findings.reaches_its_end = true;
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
            let why = format!("the files have more than {MAX_LOG_MB} MB together");
            return Err(io::Error::other(why));
        }
        let length = reader.read(buffer)?;
        left.set(left.get().saturating_sub(length as u64));
        Ok(length)
    }
}

/// Surefire writes a part of each report as text too.
fn repeats_a_report(start: &[u8]) -> bool {
    regex!(r"^-+\r?\nTest set: ").is_match(&decode(start))
}
