use super::{fixture, uncoloured};
use crate::render::headline::{Tone, headline};
use crate::render::markdown;
use crate::report::{Action, Cause, Classification, Confidence, Gap, Report, Status, Summary};

/// A report with one failing check for each of `checks`, and nothing else.
fn report(status: Status, checks: &[(Classification, Cause)]) -> Report {
    let sample = fixture("cleared");
    let check = |&(classification, cause): &(Classification, Cause)| {
        let mut check = sample.classifications[0].clone();
        (check.classification, check.cause, check.blocks_merge) =
            (classification, cause, classification.blocks_merge());
        check
    };
    Report {
        status,
        classifications: checks.iter().map(check).collect(),
        summary: Summary::default(),
        ..sample.clone()
    }
}

fn with_gap(report: Report) -> Report {
    Report {
        gaps: vec![Gap::new("the changed files", "forbidden")],
        ..report
    }
}

const FLAKY: (Classification, Cause) = (Classification::Flaky, Cause::FlakyTest);
const SUSPECTED: (Classification, Cause) = (Classification::SuspectedFlaky, Cause::Infrastructure);
const EXTERNAL: (Classification, Cause) = (Classification::ExternalUnknown, Cause::External);
const CHANGE: (Classification, Cause) = (Classification::Genuine, Cause::Change);
const BASE: (Classification, Cause) = (Classification::Genuine, Cause::BaseBranch);
const EVERYWHERE: (Classification, Cause) = (Classification::Deterministic, Cause::Environment);
const FOLLOWER: (Classification, Cause) = (Classification::Genuine, Cause::AnotherJob);
const UNREAD: (Classification, Cause) = (Classification::Unknown, Cause::Unknown);
const OUTAGE: (Classification, Cause) = (Classification::Unknown, Cause::Infrastructure);

#[test]
fn every_status_has_its_own_answer() {
    for (status, checks, tone, words) in [
        (Status::Passing, &[][..], Tone::Good, "Every check passed"),
        (
            Status::NotBlocking,
            &[FLAKY],
            Tone::Good,
            "Not this change's fault",
        ),
        (
            Status::NotBlocking,
            &[FLAKY, SUSPECTED],
            Tone::Good,
            "Probably not",
        ),
        (Status::Pending, &[FLAKY], Tone::Open, "still running"),
        (Status::AwaitingApproval, &[], Tone::Open, "approval"),
        (
            Status::Unverified,
            &[FLAKY, EXTERNAL],
            Tone::Open,
            "outside GitHub Actions",
        ),
        (Status::Unverified, &[], Tone::Open, "could not be seen"),
        (Status::NoChecks, &[], Tone::Open, "no check ran"),
        (
            Status::Blocking,
            &[BASE, CHANGE],
            Tone::Bad,
            "This change broke CI",
        ),
        (
            Status::Blocking,
            &[BASE, FOLLOWER],
            Tone::Bad,
            "but blocked: the base branch",
        ),
        (
            Status::Blocking,
            &[EVERYWHERE],
            Tone::Bad,
            "but blocked: every change",
        ),
        (Status::Blocking, &[OUTAGE], Tone::Bad, "infrastructure"),
        (
            Status::Blocking,
            &[BASE, UNREAD],
            Tone::Bad,
            "not clear whose fault",
        ),
        (
            Status::Blocking,
            &[FOLLOWER],
            Tone::Bad,
            "not clear whose fault",
        ),
        (
            Status::Blocking,
            &[BASE, EXTERNAL],
            Tone::Bad,
            "not cleared yet",
        ),
    ] {
        let answer = headline(&report(status, checks));
        assert!(
            answer.0 == tone && answer.1.contains(words),
            "{status:?} with {checks:?} gave {answer:?}"
        );
    }
}

#[test]
fn a_gap_rules_out_good_news() {
    assert_eq!(
        headline(&with_gap(report(Status::Passing, &[]))).0,
        Tone::Open
    );
    assert_eq!(
        headline(&with_gap(report(Status::NotBlocking, &[FLAKY]))).0,
        Tone::Open
    );
    assert!(
        headline(&with_gap(report(Status::Blocking, &[BASE])))
            .1
            .ends_with("not cleared yet")
    );
}

#[test]
fn blame_is_hedged_when_confidence_is_low() {
    let mut report = report(Status::Blocking, &[CHANGE]);
    report.classifications[0].confidence = Confidence::Low;
    assert_eq!(headline(&report).1, "This change probably broke CI");
}

#[test]
fn a_status_that_the_checks_contradict_is_not_believed() {
    assert_eq!(headline(&report(Status::Passing, &[CHANGE])).0, Tone::Bad);
    assert_eq!(
        headline(&report(Status::NotBlocking, &[EXTERNAL])).0,
        Tone::Open
    );
    assert_eq!(
        headline(&Report {
            pending: fixture("v1").pending,
            ..report(Status::Passing, &[])
        })
        .0,
        Tone::Open
    );
}

#[test]
fn a_passing_report_has_no_empty_sections() {
    let mut report = report(Status::Passing, &[]);
    (report.next_step.action, report.next_step.commands) = (Action::None, Vec::new());
    assert_eq!(
        uncoloured(&report, 80),
        "✓ Every check passed\n\nacme/shop#102 at 3f2a9c1\n"
    );
    let text = markdown(&report);
    assert_eq!(
        text.lines()
            .filter(|line| line.starts_with(['|', '#']))
            .skip(1)
            .collect::<Vec<_>>(),
        ["### Recommendation"]
    );
}
