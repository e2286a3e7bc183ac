//! JUnit XML reports, alone or in an artifact's zip.
//!
//! `xml` cuts bytes into tags and text, `document` gathers them into test cases, `dialects` names each case as its
//! runner's log would, and `results` adds the cases up. What could not be read always leaves a warning and
//! `unaccounted`, or an error, so that it never looks like a pass.

mod artifact;
mod case;
mod dialects;
mod document;
mod results;
#[cfg(test)]
mod tests;
mod xml;

use std::io::{self, BufRead};

use serde::{Deserialize, Serialize};

use self::results::Results;
use super::{Findings, Patterns};
use crate::text::regex;
pub(crate) use artifact::read_artifact;

/// What one or more reports say. A test that passed only on a retry is in `findings.retried`, and not in `passed`.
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

/// Reads one report. Bytes that are not UTF-8 are taken for Latin-1, whatever the declaration says.
pub(crate) fn read_junit(xml: impl BufRead, patterns: &Patterns) -> Result<TestReport, JunitError> {
    let mut results = Results::new(patterns);
    document::read(xml, &mut results)?;
    Ok(results.finish())
}

/// Whether a file that starts with these bytes is XML, and not a log whose first line starts like `<stdin>:1:`.
pub(crate) fn looks_like_xml(start: &[u8]) -> bool {
    const ENOUGH: usize = 512;
    let start = start
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(start)
        .trim_ascii_start();
    let markup = regex!(
        r"^<(?:\?xml|!--|!DOCTYPE|testsuite|testcase|[A-Za-z_][\w:.-]*(?:\s+[\w:.-]+\s*=|\s*/>|\s*>\s*(?:<|$)))"
    );
    markup.is_match(&String::from_utf8_lossy(
        start.get(..ENOUGH).unwrap_or(start),
    ))
}
