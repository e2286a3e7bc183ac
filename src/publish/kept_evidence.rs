//! While a job is rerun, GitHub shows it as running, and a new report lacks its failure. So the
//! comment keeps the entries that asked for a rerun in a hidden last line, from which the next
//! comment is made. They are kept as data, and escaped again like any report's.

use std::io::{Read, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;

use crate::report::{Action, Cause, CheckVerdict, Report, Status};
use crate::text::{redact, shorten};

const START: &str = "<!-- kept for a rerun of ";
const END: &str = " -->";
/// With the rest of the comment, it stays under GitHub's limit.
const MAX_LINE_BYTES: usize = 5_000;
const MAX_JSON_BYTES: u64 = 1 << 20;
const MAX_CHECKS: usize = 64;
const MAX_TESTS: usize = 10;
const MAX_TEXT_BYTES: usize = 1_000;

/// The hidden line, if anything in `report` asks for a rerun.
pub(super) fn line_for(report: &Report) -> Option<String> {
    let checks = report
        .classifications
        .iter()
        .filter(|check| asks_for_a_rerun(check));
    let mut checks: Vec<CheckVerdict> = checks.take(MAX_CHECKS).cloned().collect();
    let mut tests = MAX_TESTS;
    while !checks.is_empty() {
        checks.iter_mut().for_each(|check| cut(check, tests));
        let line = format!("{START}{}: {}{END}", report.head_sha, packed(&checks)?);
        if line.len() <= MAX_LINE_BYTES {
            return Some(line);
        }
        if tests == 0 {
            checks.truncate(checks.len() / 2);
        }
        tests /= 2;
    }
    None
}

/// The entries that `comment` keeps of this commit, and that `report` says nothing new about.
pub(super) fn missing_from(report: &Report, comment: &str) -> Vec<CheckVerdict> {
    if report.status == Status::Passing {
        return Vec::new();
    }
    let mut kept = unpacked(comment, &report.head_sha).unwrap_or_default();
    kept.retain(|old| {
        let failed = report
            .classifications
            .iter()
            .map(|its| (&its.check_name, &its.workflow));
        let passed = report
            .recovered
            .iter()
            .map(|its| (&its.check_name, &its.workflow));
        let mut known = failed.chain(passed);
        asks_for_a_rerun(old) && !known.any(|its| its == (&old.check_name, &old.workflow))
    });
    kept
}

/// A comment without what its hidden line keeps, which is no reason for an edit.
pub(super) fn without_entries(comment: &str) -> &str {
    match comment.trim_end().rsplit_once('\n') {
        Some((shown, last)) if last.starts_with(START) => &comment[..shown.len() + 1 + START.len()],
        _ => comment,
    }
}

fn asks_for_a_rerun(check: &CheckVerdict) -> bool {
    check.action == Action::Rerun && check.cause != Cause::AnotherJob && check.run_id.is_some()
}

fn cut(check: &mut CheckVerdict, tests: usize) {
    let left_out = check.failing_tests.len().saturating_sub(tests);
    check.failing_tests.truncate(tests);
    check.omitted_tests = check.omitted_tests.saturating_add(left_out);
    if tests == 0 {
        check.excerpt.clear();
        check.errors.clear();
        check.step = None;
    }
    for test in &mut check.failing_tests {
        test.reproduce = None;
    }
    let errors = check.failing_tests.iter_mut().map(|test| &mut test.error);
    for text in errors.chain([&mut check.excerpt]) {
        *text = shorten(&redact(text), MAX_TEXT_BYTES);
    }
}

fn packed(checks: &[CheckVerdict]) -> Option<String> {
    let mut json = serde_json::to_value(checks).ok()?;
    mask_credentials(&mut json);
    let mut packer = DeflateEncoder::new(Vec::new(), Compression::best());
    packer.write_all(json.to_string().as_bytes()).ok()?;
    Some(STANDARD.encode(packer.finish().ok()?))
}

/// What the comment does not show must not be in its source either.
fn mask_credentials(value: &mut serde_json::Value) {
    match value {
        serde_json::Value::String(text) => *text = redact(text).into_owned(),
        serde_json::Value::Array(items) => items.iter_mut().for_each(mask_credentials),
        serde_json::Value::Object(fields) => fields.values_mut().for_each(mask_credentials),
        _ => {}
    }
}

/// Only the last line is ours for sure. A log's text can stand on any other.
fn unpacked(comment: &str, sha: &str) -> Option<Vec<CheckVerdict>> {
    let last = comment.trim_end().lines().next_back()?;
    let packed = last.strip_prefix(&format!("{START}{sha}: "))?;
    let bytes = STANDARD.decode(packed.strip_suffix(END)?).ok()?;
    serde_json::from_reader(DeflateDecoder::new(bytes.as_slice()).take(MAX_JSON_BYTES)).ok()
}
