//! JUnit XML reports.
//!
//! `xml` cuts bytes into tags and text, `document` gathers them into test cases, `dialects` names
//! each case as its runner's log would, and `results` adds the cases up. What could not be read
//! always leaves a warning and `unaccounted`, or an error, so that it never looks like a pass.
//! The readers of `other_reports` add to the same [`Results`].

mod case;
mod dialects;
mod document;
mod results;
#[cfg(test)]
mod tests;
pub(super) mod xml;

use std::io::{self, BufRead, BufReader, Read};

use serde::{Deserialize, Serialize};

use super::Findings;
use crate::text::{decode, decode_piece, decoding_as, regex};
pub(super) use case::{clean, quoted};
pub(super) use dialects::{with_any_error, with_jest_errors, with_pytest_errors, with_v8_errors};
pub(super) use document::read as read_junit;
pub(super) use results::{FailedTest, MAX_SKIPPED_TESTS, Results};

const BUFFER_BYTES: usize = 64 * 1024;

/// What one or more reports say. A test that passed only on a retry is in `findings.retried`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TestReport {
    pub findings: Findings,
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
pub(super) enum JunitError {
    #[error("the XML is not a test report: <{root}> holds no <testsuite> or <testcase>")]
    NotJunit { root: String },
    #[error("the report is empty, is not XML, or ends before its first test suite")]
    NoContent,
    #[error("the report could not be read: {0}")]
    Io(#[from] io::Error),
}

/// `xml`, whose first bytes are `start`, as UTF-8.
pub(super) fn decoded<R: Read>(xml: R, start: &[u8]) -> impl BufRead + use<R> {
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
