//! What a comment keeps when not everything fits.

use super::fixture;
use crate::render::comment;
use crate::report::{CheckLink, CheckVerdict, Classification, FailingTest, Gap, Report};

/// GitHub's limit, less room for the marker.
const LIMIT: usize = 65_536 - 100;

fn check(class: Classification, name: &str, tests: usize) -> CheckVerdict {
    let test = |number| FailingTest {
        reproduce: None,
        working_directory: None,
        name: format!("test {number} of {name}"),
        file: None,
        line: None,
        error: "expected the total to be 42, but it was 41\n".repeat(10),
        classification: class,
        cause: None,
    };
    let sample = fixture("v1")
        .classifications
        .into_iter()
        .find(|check| check.classification == class)
        .unwrap();
    CheckVerdict {
        check_name: name.to_owned(),
        failing_tests: (0..tests).map(test).collect(),
        ..sample
    }
}

fn many(class: Classification, number: usize) -> Vec<CheckVerdict> {
    let sample = check(class, "shard", 2);
    (0..number)
        .map(|index| CheckVerdict {
            check_name: format!("shard-{index}"),
            ..sample.clone()
        })
        .collect()
}

fn comment_on(classifications: Vec<CheckVerdict>) -> String {
    comment(
        &Report {
            classifications,
            ..fixture("v1")
        },
        &[],
    )
}

fn in_view(comment: &str) -> &str {
    comment.split("<details>").next().unwrap()
}

#[test]
fn thousands_of_failures_fit_and_those_left_out_are_counted() {
    let text = comment_on(
        [
            many(Classification::Genuine, 3000),
            many(Classification::Flaky, 3000),
        ]
        .concat(),
    );

    assert!(text.len() <= LIMIT, "{}", text.len());
    let left_out = 3000 - in_view(&text).matches("shard-").count();
    assert!(
        in_view(&text).contains(&format!("_{left_out} more failing checks not shown._")),
        "{text}"
    );
    assert!(in_view(&text).contains("but it was 41"));
}

#[test]
fn a_job_with_300_failures_does_not_crowd_out_the_others() {
    let text = comment_on(
        [
            vec![check(Classification::Genuine, "big", 300)],
            many(Classification::Genuine, 8),
        ]
        .concat(),
    );

    assert!(text.contains("297 more failing tests not shown"), "{text}");
    assert_eq!(text.matches("test 1 of shard").count(), 8);
}

#[test]
fn flaky_checks_take_no_room_from_blockers() {
    let text = comment_on(
        [
            many(Classification::Flaky, 500),
            many(Classification::Genuine, 8),
        ]
        .concat(),
    );

    assert_eq!(in_view(&text).matches("test 1 of shard").count(), 8);
}

#[test]
fn a_blocker_with_an_enormous_name_is_still_listed() {
    let text = comment_on(vec![check(
        Classification::Genuine,
        &"unit".repeat(50_000),
        0,
    )]);

    assert!(in_view(&text).contains("unitunit"));
}

#[test]
fn text_that_grows_when_escaped_still_fits() {
    for piece in ["`", "@ ", "` ", "\u{202e}", "##[", "字"] {
        let text = piece.repeat(400 / piece.len());
        let link = CheckLink {
            check_name: text.clone(),
            workflow: None,
            url: None,
        };
        let mut report = Report {
            recovered: vec![link.clone(); 200],
            pending: vec![link; 200],
            gaps: vec![Gap::new(&text, &text); 200],
            notes: vec![text.clone(); 200],
            ..fixture("v1")
        };
        let checks = [Classification::Genuine, Classification::Flaky]
            .map(|class| vec![check(class, &text, 2); 150]);
        report.classifications = checks.concat();
        report.next_step.commands = vec![text.clone(); 200];
        report.next_step.summary = text.repeat(200);

        assert!(comment(&report, &[]).len() <= LIMIT, "{piece:?}");
    }
}
