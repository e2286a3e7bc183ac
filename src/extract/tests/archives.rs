//! Saved files that are packed, damaged or not text at all.

use std::io::{Cursor, Write};

use crate::extract::archive::{Wanted, unpack_within};
use crate::extract::{Findings, Patterns, read_file, read_test_reports};

const BZIP2: &[u8] = b"BZh11AY&SY\x01\x02";
const LOG: &[u8] =
    b"--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: got 1\nFAIL\nFAIL\tshop/cart\t0.01s\n";

fn report(test: &str) -> Vec<u8> {
    let case = format!("<testcase name=\"{test}\"><failure message=\"wrong\"/></testcase>");
    format!("<testsuite>{case}</testsuite>").into_bytes()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, *bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        let options = zip::write::SimpleFileOptions::default();
        writer.start_file(*name, options).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn noise() -> Vec<u8> {
    let bytes = (0..2_000_u32).map(|at| at.wrapping_mul(2_654_435_761).to_be_bytes()[0]);
    bytes.collect()
}

fn read(file: &[u8]) -> Findings {
    read_file(file, &Patterns::default()).unwrap().findings
}

fn names(findings: &Findings) -> Vec<&str> {
    findings.tests.iter().map(|its| its.name.as_str()).collect()
}

fn is_refused_or_unaccounted(file: &[u8]) -> bool {
    match read_file(file, &Patterns::default()) {
        Ok(reading) => reading.findings.unaccounted.is_some(),
        Err(_) => true,
    }
}

#[test]
fn reports_and_logs_are_found_however_they_are_packed() {
    let inner = zip(&[("pays.xml.gz", &gzip(&report("pays")))]);
    let long_name = format!("{}/chart.js", "deep".repeat(40));
    let members: &[(&str, &[u8])] = &[
        ("console.txt", LOG),
        ("adds.xml", &report("adds")),
        ("shard.zip", &inner),
        ("coverage.xml", b"<?xml version=\"1.0\"?><coverage/>"),
        ("screen", b"\x89PNG\r\n\x1a\n"),
        (&long_name, &noise()),
    ];
    for file in [tar(members), gzip(&gzip(&tar(members))), zip(members)] {
        let findings = read(&file);
        assert_eq!(names(&findings), ["TestTotal", "adds", "pays"]);
        assert_eq!(findings.unaccounted, None);
        let reports = read_test_reports(file.as_slice(), &Patterns::default());
        assert_eq!(names(&reports.unwrap().findings), ["adds", "pays"]);
    }
}

#[test]
fn a_member_that_may_hold_results_and_cannot_be_read_is_unaccounted() {
    let too_deep = (0..5).fold(report("pays"), |inner, _| gzip(&inner));
    let unreadable: [(&str, &[u8]); 6] = [
        ("more.bz2", BZIP2),
        ("results.bin", &noise()),
        ("more.xml", b""),
        ("more.xml", b"<testsuite><testcase"),
        ("more.trx", b"<?xml version=\"1.0\"?><TestRun></TestRun>"),
        ("more.gz", &too_deep),
    ];
    for member in unreadable {
        for pack in [tar, zip] {
            let findings = read(&pack(&[("adds.xml", &report("adds")), member]));
            assert_eq!(names(&findings), ["adds"]);
            assert!(findings.unaccounted.is_some(), "{}", member.0);
        }
    }
}

#[test]
fn an_archive_that_is_cut_anywhere_is_never_whole() {
    let plain = tar(&[("adds.xml", &report("adds")), ("pays.xml", &report("pays"))]);
    for whole in [gzip(&plain), gzip(&report("adds")), plain] {
        assert!(!is_refused_or_unaccounted(&whole));
        // A tar's first 263 bytes do not say what it is.
        let shortest = whole.len() / 8;
        for length in (shortest..whole.len()).rev().step_by(4) {
            assert!(is_refused_or_unaccounted(&whole[..length]), "{length}");
        }
        assert!(is_refused_or_unaccounted(&whole[..whole.len() * 2 / 3]));
    }
}

#[test]
fn binary_data_is_never_a_log_in_which_nothing_failed() {
    for file in [BZIP2, b"\xfd7zXZ\0", b"%PDF-1.7\n", &noise(), &[0; 2_000]] {
        assert!(is_refused_or_unaccounted(file));
    }
    assert!(!is_refused_or_unaccounted(
        b"\x1b[32mgr\xfc\xdfe\x1b[0m\0\n"
    ));
}

#[test]
fn unpacking_stops_at_its_limit() {
    let file = gzip(&tar(&[
        ("filler", &[b'x'; 50_000]),
        ("adds.xml", &report("adds")),
    ]));
    let within = |bytes| {
        let reading = unpack_within(
            file.as_slice(),
            Wanted::Reports,
            &Patterns::default(),
            bytes,
        );
        reading.unwrap().findings.unaccounted
    };
    assert!(within(10_000).is_some());
    assert_eq!(within(100_000), None);
}
