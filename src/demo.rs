//! An invented pull request of a web shop, put through the real extraction and the real verdicts.

use crate::extract::{Patterns, Scanner};
use crate::report::Report;
use crate::snapshot::builder::Builder;
use crate::snapshot::{Job, KnownCommit, Outcome, PullNumber, Snapshot};
use crate::verdict;

const NOTE: &str = "This is a demo: the repository, its logs and its links are invented.";
const CHECKS: [&str; 6] = ["api", "e2e", "export", "integration", "typecheck", "unit"];
const OTHER_AUTHORS: [&str; 3] = ["backend-developer", "designer", "frontend-developer"];

const API: &str = include_str!("../fixtures/demo/api.log");
const E2E: &str = include_str!("../fixtures/demo/e2e.log");
const E2E_ELSEWHERE: &str = include_str!("../fixtures/demo/e2e-elsewhere.log");
const EXPORT: &str = include_str!("../fixtures/demo/export.log");
const INTEGRATION: &str = include_str!("../fixtures/demo/integration.log");
const TYPECHECK: &str = include_str!("../fixtures/demo/typecheck.log");
const UNIT: &str = include_str!("../fixtures/demo/unit.log");

pub(crate) fn report() -> Report {
    let mut report = verdict::judge(&snapshot());
    report.notes.insert(0, NOTE.to_owned());
    report
}

fn snapshot() -> Snapshot {
    let mut shop = Builder::new(101, &["src/cart/discount.ts", "src/cart/summary.ts"]);

    // A quiet week, in which a browser test fails twice and passes when it is run again.
    for (number, author) in (83..=100).zip(OTHER_AUTHORS.into_iter().cycle()) {
        let attempts = match number {
            88 | 96 => vec![
                all_pass_but(&[("e2e", E2E_ELSEWHERE)]),
                vec![Job::invented("e2e", Outcome::Passed)],
            ],
            _ => vec![all_pass_but(&[])],
        };
        shop.other_pull(number, author, &["src/catalog/search.ts"], attempts);
        if number < 100 {
            shop.base_commit(vec![all_pass_but(&[])]);
        }
    }

    // The base breaks for two commits, the pull request is tested on the second, and then the base is fixed.
    let last_green = shop.base_commit(vec![all_pass_but(&[])]).head_sha.clone();
    let broken = || vec![all_pass_but(&[("api", API)])];
    let culprit = shop.base_commit(broken()).head_sha.clone();
    shop.base_commit(broken());
    let failures = [
        ("api", API),
        ("e2e", E2E),
        ("export", EXPORT),
        ("integration", INTEGRATION),
        ("typecheck", TYPECHECK),
        ("unit", UNIT),
    ];
    shop.head(vec![all_pass_but(&failures)]);
    shop.statuses(vec![Job {
        summary: "The preview could not be deployed".to_owned(),
        url: Some("https://previews.example/acme/shop/101".to_owned()),
        ..Job::invented("deploy/preview", Outcome::Failed)
    }]);
    shop.base_commit(vec![all_pass_but(&[])]);
    let mut snapshot = shop.finish();
    let known = KnownCommit {
        parent: Some(last_green),
        title: "Sort orders by the time of placing".to_owned(),
        author: OTHER_AUTHORS[0].to_owned(),
        pull: Some(PullNumber(98)),
    };
    snapshot.history.commits.insert(culprit, known);
    // No changed line holds a host, a port or a selector that the errors name.
    let terms = verdict::change_wanted(&snapshot).terms.into_iter();
    snapshot.subject.patches.terms = terms.map(|term| (term, None)).collect();
    snapshot
}

/// The workflow's jobs, of which those named fail with the given logs.
fn all_pass_but(failures: &[(&str, &str)]) -> Vec<Job> {
    let job = |name| match failures.iter().find(|(failed, _)| *failed == name) {
        Some((_, log)) => {
            Job::failed_with(name, Scanner::scan(log.as_bytes(), &Patterns::default()))
        }
        None => Job::invented(name, Outcome::Passed),
    };
    CHECKS.map(job).into()
}

#[cfg(test)]
mod tests {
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
                    "export",
                    Classification::SuspectedFlaky,
                    Cause::FlakyTest,
                    Action::Rerun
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
            report.classifications[6].signals[0].kind,
            SignalKind::CheckRecurrence
        );
        assert!(report.classifications[3].is_held() && report.summary.held == 1);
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
}
