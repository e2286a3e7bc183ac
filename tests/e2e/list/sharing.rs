use std::collections::BTreeSet;

use super::{assert_as_alone, busy_repository, listed};
use crate::stories::*;
use crate::support::{Fault, Port, Product, Server, World, fail, log, pass};

/// What the product leaves of a budget of 5,000.
const RESERVE: u64 = 100;

/// The even ones of 20 to 39 have the known flake, and each odd one a bug of its own.
fn twenty_red() -> World {
    let mut world = known_flake();
    for number in 20..40 {
        let bug = log::pytest(&format!("test_page_{number}"), "KeyError: 'page'");
        let job = match number % 2 {
            0 => wrong_total(),
            _ => fail("unit", bug),
        };
        world.pull(number).push(100 - number as i64).ci([job]);
    }
    world
}

#[test]
fn twenty_red_ones_take_each_log_once_and_at_most_30_other_requests() {
    for flags in [&[][..], &["--no-cache"]] {
        let server = Server::start(twenty_red());

        let pulls = listed(&Product::new(&server), flags);

        let requests = server.take_api_requests();
        let paths = requests.iter().map(|request| &request.path);
        let (logs, others): (Vec<_>, Vec<_>) = paths.partition(|path| path.ends_with("/logs"));
        assert_eq!(logs.len(), BTreeSet::from_iter(&logs).len(), "{logs:#?}");
        assert!(others.len() <= 30, "{others:#?}");
        let blocked = pulls.iter().filter(|pull| pull["status"] == "blocking");
        assert_eq!((pulls.len(), blocked.count()), (21, 10));
    }
}

#[test]
fn more_than_run_at_once_share_what_the_first_have_read() {
    let mut world = twenty_red();
    for number in 40..55 {
        world.pull(number).push(30).ci([wrong_total()]);
    }
    let server = Server::start(world);

    let pulls = listed(&Product::new(&server), &["--limit", "50", "--no-cache"]);

    assert_eq!((pulls.len(), server.take_downloads()), (36, 36));
    assert_as_alone(&server, &pulls[30..], &[]);
}

#[test]
fn an_artifact_is_downloaded_once() {
    let report = log::junit(&[("test_total", Some(log::WRONG_TOTAL))]);
    let mut world = green_base();
    for number in 7..10 {
        let job = fail("unit", log::failed_step("make test", "")).artifact("junit", &report);
        world.pull(number).push(60).ci([job]);
    }
    let server = Server::start(world);

    let pulls = listed(&Product::new(&server), &["--deep", "--no-cache"]);

    assert_eq!(server.take_downloads(), 3 + 3);
    assert_as_alone(&server, &pulls, &["--deep"]);
}

#[test]
fn under_a_lasting_fault_each_still_gets_what_it_gets_alone() {
    for rule in [
        Fault::Status(404).always().on_port(Port::Blobs),
        Fault::Forbidden.on_path("/workflows/"),
        Fault::FieldForbidden("workflowRun").always(),
        Fault::FieldForbidden("checkSuites").always(),
        Fault::FieldCrashes("annotations").always(),
        Fault::FieldForbidden("checkRuns").on_body("nodes(ids"),
    ] {
        let server = Server::start(busy_repository());
        server.inject(rule);

        let pulls = listed(&Product::new(&server), &["7", "8", "10", "12"]);

        assert_as_alone(&server, &pulls, &[]);
    }
}

#[test]
fn a_passing_fault_changes_no_verdict() {
    let server = Server::start(busy_repository());
    let undisturbed = listed(&Product::new(&server), &[]);

    for rule in [
        Fault::Status(502).on_path("/graphql").after(1).times(3),
        Fault::QueryTimesOut.on_body("nodes(ids").times(2),
        Fault::TruncatedJson.on_path("/workflows/").times(2),
        Fault::ResetMidBody.always().on_port(Port::Blobs).times(2),
    ] {
        server.clear_faults();
        server.inject(rule);

        assert_eq!(listed(&Product::new(&server), &[]), undisturbed);
    }
}

#[test]
fn one_that_breaks_every_query_that_it_is_in_spoils_no_other() {
    let server = Server::start(busy_repository());
    let undisturbed = listed(&Product::new(&server), &[]);
    server.inject(Fault::Status(502).on_body("pullRequest(number: 8)"));

    let pulls = listed(&Product::new(&server), &[]);

    for (pull, before) in pulls.iter().zip(&undisturbed) {
        if pull["pr_number"] == 8 {
            assert_eq!(pull["status"], "unverified");
            assert!(pull["error"].to_string().contains("502"), "{pull:#}");
        } else {
            assert_eq!(pull, before);
        }
    }
}

#[test]
fn asking_again_for_a_conflict_sees_the_new_answer() {
    let mut world = pull_with([pass("unit")]);
    world.pull(7).mergeable("UNKNOWN");
    let server = Server::start(world);
    let worked_out = Fault::change(|world| _ = world.pull(7).mergeable("CONFLICTING"));
    server.inject(worked_out.on_body("{ mergeable }"));

    let pulls = listed(&Product::new(&server), &[]);

    assert_eq!(pulls[0]["next_step"]["action"], "resolve_conflicts");
}

#[test]
fn nothing_is_spent_of_the_reserve() {
    for spare in [0, 7] {
        let server = Server::start(twenty_red());
        server.set_rest_budget(RESERVE + spare);

        let list = Product::new(&server).run(["list"]).report();

        let mut requests = server.take_api_requests();
        requests.retain(|request| !request.is_graphql() && request.path != "/rate_limit");
        assert!(requests.len() as u64 <= spare, "{}", requests.len());
        assert!(
            list.each("gaps", "why")
                .concat()
                .contains("left for others")
        );
        assert!(!list.each("pulls", "status").contains(&"not_blocking"));
    }
}

/// Its own log shows only a symptom. The logs that the reserve leaves unread would say more.
#[test]
fn a_verdict_that_the_reserve_cut_short_is_not_green() {
    let mut world = pull_with([connection_reset()]);
    for number in 20..24 {
        world.pull(number).push(90).ci([connection_reset()]);
    }
    let server = Server::start(world);
    server.set_rest_budget(RESERVE + 2);

    let pulls = listed(&Product::new(&server), &["7"]);

    assert_eq!(pulls[0]["status"], "unverified");
    assert!(pulls[0]["error"].to_string().contains("left for others"));
}
