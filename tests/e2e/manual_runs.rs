//! A run that a person, a schedule or another workflow started neither passes nor blocks.

use crate::stories::*;
use crate::support::{classify, fail, log, pass, running};

const UNCOUNTED: [&str; 3] = ["workflow_dispatch", "schedule", "workflow_run"];

#[test]
fn a_head_whose_only_run_is_manual_has_no_checks() {
    let only_run_by = |event| {
        let mut world = green_base();
        world.pull(7).push(60).ci([pass("unit")]).event(event);
        classify(world, 7)
    };

    for event in UNCOUNTED {
        let report = only_run_by(event);
        assert_eq!(report["status"], "no_checks", "{event}");
        assert!(
            report["notes"].to_string().contains("Left out"),
            "{report:?}"
        );
    }
    assert_eq!(only_run_by("push")["status"], "passing");
}

#[test]
fn a_manual_deployment_that_failed_or_is_running_holds_nothing_up() {
    let failed = fail("deploy", log::tsc("src/cart.ts"));
    for (job, if_counted) in [(failed, "blocking"), (running("deploy"), "pending")] {
        for (event, status) in [("workflow_dispatch", "passing"), ("push", if_counted)] {
            let mut world = pull_with([pass("unit")]);
            world
                .pull(7)
                .head()
                .workflow("Deploy", [job.clone()])
                .event(event);

            assert_eq!(classify(world, 7)["status"], status, "{event}");
        }
    }
}

#[test]
fn a_later_manual_pass_does_not_take_a_red_check_away() {
    let mut world = pull_with([wrong_total()]);
    world
        .pull(7)
        .head()
        .ci([pass("unit")])
        .event("workflow_dispatch")
        .at(10);

    let report = classify(world, 7);

    assert_ne!(report["status"], "passing", "{report:?}");
    assert_eq!(report.each("classifications", "check_name"), ["unit"]);
}

#[test]
fn a_manual_run_satisfies_no_required_check() {
    for (event, status) in [("workflow_dispatch", "unverified"), ("push", "passing")] {
        let mut world = pull_with([pass("unit")]);
        world.require("browser");
        world
            .pull(7)
            .head()
            .workflow("Browser", [pass("browser")])
            .event(event);

        assert_eq!(classify(world, 7)["status"], status, "{event}");
    }
}
