//! Reports that are malformed, cut short, oversized or something else altogether.

use std::io::{BufReader, Read, repeat};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

use super::{FAILING, PASSING, names, read, try_to_read, zip_of};
use crate::extract::junit::results::Results;
use crate::extract::junit::{JunitError, TestReport, document, looks_like_xml};
use crate::extract::{Patterns, read_artifact};

fn is_clean_pass(report: &TestReport) -> bool {
    report.findings.tests.is_empty() && report.findings.unaccounted.is_none()
}

fn error_of(text: &[u8]) -> String {
    read(
        [
            b"<testcase name='adds'><failure>",
            text,
            b"</failure></testcase>",
        ]
        .concat(),
    )
    .findings
    .tests
    .remove(0)
    .error
}

#[test]
fn text_survives_whatever_a_test_printed() {
    for (text, error) in [
        (&b"a &lt; b &amp;&amp; c&#33;&#x21;"[..], "a < b && c!!"),
        (
            b"a <![CDATA[<b> &lt; ]] [c]]]> d<!-- <e> -->",
            "a <b> &lt; ]] [c] d",
        ),
        (
            b"a < b & c &nope; &#xD800;&#99999999;",
            "a < b & c &nope; \u{fffd}\u{fffd}",
        ),
        (b"\x1b[31mred\x1b[0m &#27;[1mbold#x1B[0m\0&#0;", "red bold"),
        (b"caf\xe9", "caf\u{fffd}"),
        (b"\xff\xfe not UTF-16", "\u{fffd}\u{fffd} not UTF-16"),
    ] {
        assert_eq!(error_of(text), error);
    }
}

#[test]
fn a_declared_entity_is_never_expanded() {
    let doctype =
        r#"<!DOCTYPE a [<!ENTITY x "<testcase name='b'/>"><!ENTITY y SYSTEM "prices.txt">]>"#;
    let report = read(format!(
        "{doctype}<testcase name='adds'><failure>&x; &y;</failure></testcase>"
    ));
    assert_eq!(
        (
            report.findings.tests[0].error.as_str(),
            report.findings.tests_run
        ),
        ("&x; &y;", Some(1))
    );
}

#[test]
fn other_xml_is_an_error_that_says_so() {
    for xml in [
        "<coverage><line/></coverage>",
        "<phpunit><testsuites><testsuite name='a'/></testsuites></phpunit>",
    ] {
        let error = try_to_read(xml.as_bytes()).unwrap_err();
        assert!(error.to_string().contains("not a test report"), "{error}");
    }
    assert!(matches!(try_to_read(&b""[..]), Err(JunitError::NoContent)));
}

#[test]
fn xml_is_told_from_a_log() {
    assert!(
        [FAILING, PASSING, "\u{feff}\n<run>\n<a>"]
            .iter()
            .all(|text| looks_like_xml(text.as_bytes()))
    );
    assert!(
        !["", "<stdin>:1: warning", "<<< FAILURE!", "ok"]
            .iter()
            .any(|text| looks_like_xml(text.as_bytes()))
    );
}

#[test]
fn a_report_cut_anywhere_keeps_what_it_read_and_says_that_it_was_cut() {
    let past_the_failure = FAILING.find("<![CDATA[").unwrap();
    for end in 0..FAILING.len() {
        let Ok(report) = try_to_read(&FAILING.as_bytes()[..end]) else {
            continue;
        };
        assert!(
            report.findings.unaccounted.is_some() && !report.warnings.is_empty(),
            "{end}"
        );
        assert_eq!(
            report.findings.tests.len(),
            usize::from(end >= past_the_failure),
            "{end}"
        );
    }
}

#[test]
fn a_huge_attribute_or_text_is_shortened() {
    let filler = || repeat(b'x').take(2 << 20);
    let start = b"<testsuite><testcase id='"
        .chain(filler())
        .chain(&b"' name='adds'><failure>wrong total\n"[..]);
    let xml = start
        .chain(filler())
        .chain(&b"</failure></testcase></testsuite>"[..]);
    let findings = try_to_read(BufReader::new(xml)).unwrap().findings;
    assert_eq!(
        (names(&findings.tests), &findings.unaccounted),
        (vec!["adds"], &None)
    );
    assert!(
        findings.tests[0].error.starts_with("wrong total") && findings.tests[0].error.len() < 3_000
    );
}

#[test]
fn nesting_past_the_limit_is_unaccounted() {
    assert!(
        read("<testsuite>".repeat(100_000))
            .findings
            .unaccounted
            .unwrap()
            .contains("nests")
    );
}

fn mutated(mut bytes: Vec<u8>, edits: &[(Index, Option<u8>)]) -> Vec<u8> {
    for (index, byte) in edits {
        let at = index.index(bytes.len());
        bytes.splice(at..=at, *byte);
    }
    bytes
}

fn edit() -> impl Strategy<Value = (Index, Option<u8>)> {
    (
        any::<Index>(),
        prop::option::of(prop_oneof![
            any::<u8>(),
            prop::sample::select(&b"<>/'\"&]!-"[..])
        ]),
    )
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_changed_byte_turns_a_failing_report_into_a_pass(edit in edit()) {
        let report = try_to_read(&mutated(FAILING.into(), &[edit])[..]);
        prop_assert!(!report.is_ok_and(|report| is_clean_pass(&report)));
    }

    /// With one byte at a time, no tag is ever whole in the buffer.
    #[test]
    fn the_size_of_the_buffer_changes_nothing(edits in prop::collection::vec(edit(), 0..4)) {
        let xml = mutated(FAILING.replace("adds", " a &lt; b/> ").into(), &edits);
        let read_with = |capacity| {
            let patterns = Patterns::default();
            let mut results = Results::new(&patterns);
            document::read(BufReader::with_capacity(capacity, &xml[..]), &mut results).ok()?;
            Some(results.finish())
        };
        prop_assert_eq!(read_with(1), read_with(1_000));
    }

    #[test]
    fn no_damage_to_a_real_report_turns_it_into_a_pass(
        xml in prop::sample::select(&[
            include_str!("../../../../fixtures/junit/pytest.xml"),
            include_str!("../../../../fixtures/junit/mocha.xml"),
            include_str!("../../../../fixtures/junit/nextest.xml"),
            include_str!("../../../../fixtures/junit/vitest.xml"),
        ][..]),
        edits in prop::collection::vec(edit(), 1..20),
    ) {
        let report = try_to_read(&mutated(xml.into(), &edits)[..]);
        prop_assert!(!report.is_ok_and(|report| is_clean_pass(&report)));
    }

    #[test]
    fn no_damage_to_a_zip_turns_it_into_a_pass(edit in edit(), end in prop::option::of(any::<Index>())) {
        let mut zip = mutated(zip_of(&[("a.xml", PASSING.as_bytes()), ("b.xml", FAILING.as_bytes())]), &[edit]);
        zip.truncate(end.map_or(zip.len(), |end| end.index(zip.len())));
        let reading = read_artifact(&zip[..], &Patterns::default());
        prop_assert!(reading.is_some_and(|reading| reading.findings.shows_a_failure()));
    }
}
