//! Zips of reports.

use super::{FAILING, PASSING, names, zip_of};
use crate::extract::Patterns;
use crate::extract::junit::artifact::{read_artifact, read_within};
use crate::extract::junit::{JunitError, TestReport};

fn read(members: &[(&str, &[u8])]) -> Result<Option<TestReport>, JunitError> {
    read_artifact(&zip_of(members), &Patterns::default())
}

#[test]
fn other_files_are_ignored() {
    let others = [
        ("coverage.xml", &b"<coverage/>"[..]),
        ("a.png", b"\x89PNG"),
        ("__MACOSX/._a.xml", b"\0\x05"),
    ];
    assert_eq!(read(&others).unwrap(), None);
}

#[test]
fn a_copy_of_a_report_adds_nothing_and_a_pass_in_another_excuses_nothing() {
    let members = [
        ("a.xml", FAILING),
        ("copy/a.xml", FAILING),
        ("b.xml", PASSING),
    ];
    let report = read(&members.map(|(name, xml)| (name, xml.as_bytes())))
        .unwrap()
        .unwrap();
    assert_eq!(
        (
            names(&report.findings.tests),
            report.findings.retried.len(),
            report.passed.len()
        ),
        (vec!["adds"], 0, 1)
    );
}

#[test]
fn a_report_in_utf_16_is_read() {
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let xml: Vec<u8> = format!("\u{feff}{FAILING}")
            .replace("adds", "añade")
            .encode_utf16()
            .flat_map(to_bytes)
            .collect();
        assert_eq!(
            names(&read(&[("a.xml", &xml)]).unwrap().unwrap().findings.tests),
            ["añade"]
        );
    }
}

#[test]
fn an_unreadable_report_is_never_a_pass() {
    assert!(matches!(
        read(&[("a.xml", b"")]),
        Err(JunitError::NoReadableMember { .. })
    ));
    let report = read(&[
        ("a.xml", PASSING.as_bytes()),
        ("b.xml", b"<?xml version='1.0'?><testsu"),
    ])
    .unwrap()
    .unwrap();
    assert!(report.findings.unaccounted.unwrap().starts_with("b.xml: "));
}

#[test]
fn inflating_stops_at_the_limit() {
    let padded = format!("{PASSING}{}", " ".repeat(2 << 20));
    let zip = zip_of(&[("a.xml", padded.as_bytes()), ("b.xml", FAILING.as_bytes())]);
    let findings = read_within(&zip, &Patterns::default(), 1)
        .unwrap()
        .unwrap()
        .findings;
    assert_eq!(
        findings.unaccounted.as_deref(),
        Some("only the first 1 MB of the artifact were read")
    );
}
