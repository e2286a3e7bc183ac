//! Saved files that are packed, damaged or not text at all.

use std::io::{Cursor, Write};

use super::step;
use crate::extract::contents::{Contents, Wanted};
use crate::extract::{Findings, Patterns, read_artifact, read_file, read_test_reports};

type Writer = fn(&str) -> Vec<u8>;

const BZIP2: &[u8] = b"BZh11AY&SY\x01\x02";
const PASSING: &[u8] = b"<testsuite><testcase name='adds'/></testsuite>";
const NOT_FOUND: &[u8] = br#"{"message":"Not Found","status":"404"}"#;
const LOG: &[u8] =
    b"--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: got 1\nFAIL\nFAIL\tshop/cart\t0.01s\n";

fn report(test: &str) -> Vec<u8> {
    let case = format!("<testcase name=\"{test}\"><failure message=\"wrong\"/></testcase>");
    format!("<testsuite>{case}</testsuite>").into_bytes()
}

fn ctrf(test: &str) -> Vec<u8> {
    format!(r#"{{"results": {{"tests": [{{"name": "{test}", "status": "failed"}}]}}}}"#)
        .into_bytes()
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
        assert_eq!(names(&reports.findings), ["adds", "pays"]);
    }
}

#[test]
fn a_member_that_may_hold_results_and_cannot_be_read_is_unaccounted() {
    let too_deep = (0..5).fold(report("pays"), |inner, _| gzip(&inner));
    let unreadable: [(&str, &[u8]); 7] = [
        ("more.bz2", BZIP2),
        ("results.bin", &noise()),
        ("more.xml", b""),
        ("more.xml", b"<testsuite><testcase"),
        ("more.trx", b"<?xml version=\"1.0\"?><TestRun></TestRun>"),
        ("more.gz", &too_deep),
        ("output.xml", b"<robot><suite/></robot>"),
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
        let reading = Contents::of_file_within(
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

#[test]
fn what_was_saved_in_place_of_a_report_is_never_a_pass() {
    let patterns = Patterns::default();
    for bytes in [
        &b""[..],
        b" \n",
        BZIP2,
        NOT_FOUND,
        b"\x04\x22\x4d\x18\x64\x40\xa7\x01\0\0",
        b"\x89PNG\r\n\x1a\n",
        b"PK\x03\x04 not really",
        b"assemblies>\n  <assembly total='1' failed='1'>",
        b"<!doctype html><title>Sign in</title>",
        b"<?xml version='1.0'?><html><body>Bad gateway</body></html>",
        b"<?xml version='1.0'?><Error><Code>BlobNotFound</Code></Error>",
        br#"{"numFailedTests": 1, "testResults": ["#,
        br#""numFailedTests": 1, "testResults": []}"#,
    ] {
        let shown = String::from_utf8_lossy(bytes);
        assert!(is_refused_or_unaccounted(bytes), "{shown}");
        let beside = |name| zip(&[("adds.xml", PASSING), (name, bytes)]);
        for file in [
            bytes,
            &beside("more.xml"),
            &beside("more.trx"),
            &beside("ctrf.json"),
        ] {
            let readings = [
                read_artifact(file, &patterns).unwrap(),
                read_test_reports(file, &patterns),
            ];
            assert!(
                readings
                    .iter()
                    .all(|its| its.findings.unaccounted.is_some()),
                "{shown}"
            );
        }
    }
}

#[test]
fn one_document_of_other_json_or_xml_is_not_understood_and_json_lines_are_a_log() {
    for file in [
        &br#"{"level": "info"}"#[..],
        b"[]",
        b"<?xml version='1.0'?><coverage/>",
    ] {
        assert!(is_refused_or_unaccounted(file));
    }
    let lines = b"{\"level\": \"info\"}\n{\"level\": \"info\"}\n";
    for file in [
        &lines[..],
        b"[0] started\n",
        &zip(&[("results.json", lines)]),
    ] {
        assert!(!is_refused_or_unaccounted(file));
    }
}

#[test]
fn results_in_an_unknown_format_are_a_gap_unless_the_jobs_log_is_read_too() {
    let patterns = Patterns::default();
    let file = zip(&[
        ("adds.xml", PASSING),
        ("results.json", br#"{"stats": {"failures": 1}}"#),
    ]);
    assert!(read(&file).unaccounted.is_some());
    assert!(
        read_test_reports(&file[..], &patterns)
            .findings
            .unaccounted
            .is_some()
    );
    assert_eq!(
        read_artifact(&file[..], &patterns)
            .unwrap()
            .findings
            .unaccounted,
        None
    );
}

#[test]
fn an_artifact_of_other_files_holds_no_report() {
    let others = zip(&[
        ("coverage.xml", b"<coverage/>"),
        ("a.png", b"\x89PNG\r\n\x1a\n"),
        ("reply.json", NOT_FOUND),
        ("__MACOSX/._a.xml", b"\0\x05"),
    ]);
    assert!(read_artifact(&others[..], &Patterns::default()).is_none());
}

#[test]
fn a_copy_of_a_report_adds_nothing_and_a_pass_in_another_excuses_nothing() {
    let failing = report("adds");
    for pack in [tar, zip] {
        let findings = read(&pack(&[
            ("a.xml", &failing),
            ("copy/a.xml", &failing),
            ("b.xml", PASSING),
        ]));
        assert_eq!(
            (names(&findings), findings.retried.len()),
            (vec!["adds"], 0)
        );
    }
}

#[test]
fn letters_that_are_also_a_signature_hide_nothing() {
    let log = [b"BMW and MZ\n", &[b'.'; 245][..], b"mustard\n", LOG].concat();
    for file in [zip(&[("inner", &tar(&[("BM.txt", &log)]))]), log] {
        assert_eq!(names(&read(&file)), ["TestTotal"]);
    }
}

fn printed(parts: &[&[u8]]) -> Vec<u8> {
    parts.join(&b'\n')
}

const BANNER: &[u8] = b"\n> shop@1.0.0 test\n> ./run-tests\n";

#[test]
fn reports_are_found_among_what_a_package_manager_prints() {
    let complaint = b"npm ERR! Test failed.  See above for more details.";
    let pairs: [[Writer; 2]; 4] = [
        [report, report],
        [ctrf, ctrf],
        [report, ctrf],
        [ctrf, report],
    ];
    for [first, second] in pairs {
        let file = printed(&[BANNER, &first("adds"), BANNER, &second("pays"), complaint]);
        let findings = read(&file);
        assert_eq!(names(&findings), ["adds", "pays"]);
        assert_eq!(
            (findings.problems, findings.unaccounted),
            (Vec::new(), None)
        );
        assert_eq!(
            read_test_reports(&file[..], &Patterns::default())
                .findings
                .tests
                .len(),
            2
        );
    }
    assert!(!read(&printed(&[BANNER, PASSING])).shows_a_failure());
}

#[test]
fn yarns_banner_is_no_error() {
    let (banner, complaint) = (
        b"yarn run v1.22.22\n$ ./run-tests",
        b"error Command failed with exit code 1.",
    );
    let findings = read(&printed(&[banner, &report("adds"), complaint]));
    assert_eq!(
        (names(&findings), findings.problems.len()),
        (vec!["adds"], 0)
    );
}

#[test]
fn a_text_of_tags_that_never_close_is_a_gap() {
    let tags = "<testsuite \n<?xml \n".repeat(100_000);
    assert!(
        read(&printed(&[BANNER, b"<testsuites>", tags.as_bytes()]))
            .unaccounted
            .is_some()
    );
}

#[test]
fn a_failure_printed_around_a_report_is_kept() {
    for parts in [
        [LOG, PASSING, BANNER, PASSING],
        [BANNER, PASSING, LOG, PASSING],
        [BANNER, PASSING, PASSING, LOG],
    ] {
        assert_eq!(names(&read(&printed(&parts))), ["TestTotal"]);
    }
}

#[test]
fn a_report_too_far_down_to_be_found_is_never_a_pass() {
    // The second puts the report's start across two reads.
    for dots in [100_000, 64 * 1024 - 5] {
        assert!(read(&printed(&[&vec![b'.'; dots], &report("adds")])).shows_a_failure());
    }
}

/// The three steps of a job, as the runner stamps them.
fn steps_of_a_job(output: &str) -> [Vec<u8>; 3] {
    let texts = [
        "Current runner version: '2.330.0'\n",
        &step("go test ./...", output),
        "Post job cleanup.\nCleaning up orphan processes",
    ];
    texts.map(|text| {
        let stamped = text
            .lines()
            .map(|line| format!("2026-01-02T03:04:05.1234567Z {line}\n"));
        format!("\u{feff}{}", stamped.collect::<String>()).into_bytes()
    })
}

#[test]
fn a_job_in_the_zip_of_a_run_is_read_once_from_its_whole_log_or_from_its_steps() {
    let failed = format!(
        "{}##[error]Process completed with exit code 1.",
        String::from_utf8_lossy(LOG)
    );
    let [set_up, tests, end] = steps_of_a_job(&failed);
    let (whole, green) = (
        [&set_up[..], &tests, &end].concat(),
        steps_of_a_job("ok").concat(),
    );
    let members: &[(&str, &[u8])] = &[
        ("unit/10_Complete job.txt", &end),
        ("unit/1_Set up job.txt", &set_up),
        ("unit/2_Run tests.txt", &tests),
        ("unit/system.txt", b"Waiting for a runner"),
        ("0_lint.txt", &green),
        ("1_unit.txt", &whole),
    ];
    for members in [members, &members[..5], &members[2..], &members[3..]] {
        let findings = read(&zip(members));
        assert_eq!(names(&findings), ["TestTotal"]);
        assert_eq!(
            (findings.problems, findings.unaccounted),
            (Vec::new(), None)
        );
    }
    assert!(!read(&zip(&[members[4]])).shows_a_failure());
    let lost = zip(&[members[3], members[4], ("1_unit.txt", b"")]);
    assert!(read(&lost).unaccounted.is_some());
}
