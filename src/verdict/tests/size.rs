//! However much fails, the report fits an agent's context, and what blocks is not what is left out.

use super::faults::{CHANGED, Fault, TESTS, Try, test};
use crate::extract::Findings;
use crate::render;
use crate::report::{Classification, Report, Status};
use crate::snapshot::Job;
use crate::snapshot::builder::{Attempts, Builder};
use crate::verdict::judge;

fn report_within_50_kb(attempts: Attempts) -> Report {
    let mut builder = Builder::new(100, &[CHANGED]);
    builder.head(attempts);
    let report = render::cut_to_size(judge(&builder.finish()));
    let bytes = render::json(&report).unwrap().len();
    assert!(bytes < 50_000, "{bytes} bytes");
    assert_eq!(report.status, Status::Blocking);
    report
}

/// As long as the extractor lets a name, an error and an excerpt be.
fn wordy(name: &str, tests: std::ops::Range<usize>) -> Job {
    let failure = |number| {
        test(
            &format!("{number} {}", "\"name\" ".repeat(140)),
            TESTS,
            &"\"error\"\n".repeat(250),
        )
    };
    let excerpt = format!("{}\n", "excerpt ".repeat(50)).repeat(20);
    let tests = tests.map(failure).collect();
    Job::failed_with(
        name,
        Findings {
            tests,
            excerpt,
            reaches_its_end: true,
            tests_run: Some(900),
            ..Findings::default()
        },
    )
}

#[test]
fn of_500_failing_tests_the_one_that_blocks_comes_first() {
    // Only the last test fails in both attempts.
    let report = report_within_50_kb(vec![
        vec![wordy("unit", 499..500)],
        vec![wordy("unit", 0..500)],
    ]);
    let check = &report.classifications[0];
    assert_eq!(check.failing_tests.len() + check.omitted_tests, 500);
    assert!(check.failing_tests[0].name.starts_with("499 "));
    assert_eq!(
        check.failing_tests[0].classification,
        Classification::Genuine
    );
    assert_eq!(check.failing_tests[1].classification, Classification::Flaky);
}

#[test]
fn of_300_failing_checks_those_that_block_come_first() {
    let job = |number| match format!("unit ({number:03})") {
        name if number >= 297 => wordy(&name, 0..3),
        name => Try::Fails(vec![Fault::Download]).job(&name),
    };
    let report = report_within_50_kb(vec![(0..300).map(job).collect()]);
    assert_eq!(report.summary.total_failures, 300);
    assert_eq!(report.classifications.len() + report.omitted_checks, 300);
    let described = report.omitted.iter().map(|group| group.checks);
    assert_eq!(described.sum::<usize>(), report.omitted_checks);
    let first: Vec<_> = report
        .classifications
        .iter()
        .map(|check| check.blocks_merge)
        .take(4)
        .collect();
    assert_eq!(first, [true, true, true, false]);
}

#[test]
fn a_matrix_of_300_that_fails_twice_in_one_way_fits() {
    let attempt = || {
        (0..300)
            .map(|number| Try::Fails(vec![Fault::Timeout]).job(&format!("unit ({number})")))
            .collect()
    };
    assert_eq!(
        report_within_50_kb(vec![attempt(), attempt()])
            .summary
            .genuine,
        300
    );
}
