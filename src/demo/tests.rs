use super::{NOTE, report};
use crate::render::{self, TerminalOptions};
use crate::report::{Action, Cause, Classification, CounterSignalKind, SignalKind};

#[test]
fn each_check_of_the_demo_shows_another_verdict() {
    let report = report();
    let verdicts: Vec<_> = report
        .classifications
        .iter()
        .map(|check| {
            (
                check.check_name.as_str(),
                check.classification,
                check.cause,
                check.action,
            )
        })
        .collect();
    assert_eq!(
        verdicts,
        [
            (
                "typecheck",
                Classification::Deterministic,
                Cause::Change,
                Action::Fix
            ),
            ("unit", Classification::Genuine, Cause::Change, Action::Fix),
            (
                "api",
                Classification::Genuine,
                Cause::BaseBranch,
                Action::UpdateBranch
            ),
            (
                "deploy/preview",
                Classification::ExternalUnknown,
                Cause::External,
                Action::CheckExternal
            ),
            (
                "integration",
                Classification::SuspectedFlaky,
                Cause::Infrastructure,
                Action::Rerun
            ),
            (
                "e2e",
                Classification::Flaky,
                Cause::FlakyTest,
                Action::Rerun
            ),
        ]
    );
    assert_eq!(
        report.classifications[1].counter_signals[0].kind,
        CounterSignalKind::TouchesChange
    );
    assert_eq!(
        report.classifications[5].signals[0].kind,
        SignalKind::CheckRecurrence
    );
    assert_eq!(report.gaps, []);
}

#[test]
fn every_format_says_that_the_demo_is_invented_and_links_to_no_real_host() {
    let report = report();
    assert_eq!(report.notes, [NOTE]);
    let text = render::terminal(
        &report,
        TerminalOptions {
            width: 100,
            links: false,
        },
    );
    for output in [
        text,
        render::markdown(&report),
        render::json(&report).unwrap(),
    ] {
        assert!(output.contains("its links are invented"), "{output}");
        let mut hosts = output
            .split("https://")
            .skip(1)
            .filter_map(|address| address.split('/').next());
        assert!(hosts.all(|host| host.ends_with(".example")), "{output}");
    }
}
