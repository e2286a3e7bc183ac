//! JUnit XML reports, alone or in an artifact's zip.
//!
//! `xml` cuts bytes into tags and text, `document` gathers them into test cases, `dialects` names
//! each case as its runner's log would, and `results` adds the cases up. What could not be read
//! always leaves a warning and `unaccounted`, or an error, so that it never looks like a pass.

mod artifact;
mod case;
mod dialects;
mod document;
mod results;
#[cfg(test)]
mod tests;
mod xml;

use std::io::{self, BufRead, BufReader, Read};

use serde::{Deserialize, Serialize};

use self::results::Results;
use super::sniff::sniff;
use super::{Findings, Patterns};
use crate::text::{decode, decode_piece, decoding_as, regex};
pub(crate) use artifact::read_artifact;

const BUFFER_BYTES: usize = 16 * 1024;

/// What one or more reports say. A test that passed only on a retry is in `findings.retried`, and
/// not in `passed`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TestReport {
    pub findings: Findings,
    pub passed: Vec<TestName>,
    pub skipped: Vec<TestName>,
    pub warnings: Vec<String>,
}

/// A test, named as in a [`TestFailure`](super::TestFailure).
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TestName {
    pub name: String,
    pub file: Option<String>,
    pub scope: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum JunitError {
    #[error("the XML is not a JUnit report: <{root}> holds no <testsuite> or <testcase>")]
    NotJunit { root: String },
    #[error("the report is empty, is not XML, or ends before its first test suite")]
    NoContent,
    #[error("the report could not be read: {0}")]
    Io(#[from] io::Error),
    #[error("the artifact could not be read as a zip: {0}")]
    Zip(#[from] zip::result::ZipError),
    #[error("the artifact holds {found} files, and at most {limit} are read")]
    TooManyMembers { found: usize, limit: usize },
    #[error("no report in the artifact could be read: {reason}")]
    NoReadableMember { reason: String },
}

/// Reads one report.
pub(super) fn read_junit(xml: impl Read, patterns: &Patterns) -> Result<TestReport, JunitError> {
    let (start, xml) = sniff(xml)?;
    let mut results = Results::new(patterns);
    document::read(decoded(xml, &start), &mut results)?;
    Ok(results.finish())
}

/// `xml`, whose first bytes are `start`, as UTF-8.
fn decoded<R: Read>(xml: R, start: &[u8]) -> impl BufRead + use<R> {
    // Nothing matches after a byte-order mark, which thereby overrules the declaration.
    let start = decode_piece(start);
    let declaration = regex!(r#"^\s*<\?xml\s[^>]*\bencoding\s*=\s*["']([^"']+)"#).captures(&start);
    let declared = declaration.as_ref().map(|found| found[1].as_bytes());
    BufReader::with_capacity(BUFFER_BYTES, decoding_as(xml, declared))
}

/// Whether a file that starts with these bytes is XML, and not a log whose first line starts like
/// `<stdin>:1:`.
pub(super) fn looks_like_xml(start: &[u8]) -> bool {
    let markup = regex!(
        r"^<(?:\?xml|!--|!DOCTYPE|testsuite|testcase|[A-Za-z_][\w:.-]*(?:\s+[\w:.-]+\s*=|\s*/>|\s*>\s*(?:<|$)))"
    );
    markup.is_match(decode(start).trim_ascii_start())
}
