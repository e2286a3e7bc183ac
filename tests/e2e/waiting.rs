//! `--wait`. The world changes when it is polled, so no test depends on a clock.

use crate::stories::*;
use crate::support::server::Rule;
use crate::support::world::Job;
use crate::support::{Fault, Product, Server, World, pass, running};

/// Only the first query of a classification asks for this, and a poll is that query alone.
const POLL: &str = "viewerPermission";

/// Number 7 is running these jobs. With the run's id.
fn server_running(names: &[&str]) -> (Server, u64) {
    let mut world = green_base();
    let run = world
        .pull(7)
        .push(60)
        .ci(names.iter().map(|name| running(name)))
        .id();
    (Server::start(world), run)
}

/// Counts the polls that no earlier rule took.
fn at_poll(number: usize, change: impl Fn(&mut World) + Send + Sync + 'static) -> Rule {
    Fault::change(change).on_body(POLL).after(number).times(1)
}

fn finish(run: u64, job: Job) -> impl Fn(&mut World) + Send + Sync {
    move |world| {
        world.run(run).finish(job.clone());
    }
}

#[test]
fn waiting_ends_when_the_checks_finish_and_a_poll_is_one_query() {
    let (server, run) = server_running(&["unit"]);
    server.inject(at_poll(2, finish(run, pass("unit"))));

    let report = Product::new(&server).run(["7", "--wait", "1m"]).report();

    assert_eq!(report["status"], "passing");
    let requests = server.take_api_requests();
    let from_each_overview = requests
        .split(|request| request.body.contains(POLL))
        .skip(1);
    let followed_by: Vec<usize> = from_each_overview.map(<[_]>::len).collect();
    assert_eq!(
        followed_by,
        [2, 0, 0, 2],
        "only the first and the last look go on to the merge queue and the branch's protection"
    );
}

#[test]
fn finished_checks_are_not_waited_for() {
    let server = Server::start(pull_with([connection_reset()]));

    assert_eq!(
        Product::new(&server).run(["7", "--wait", "1m"]).report()["status"],
        "not_blocking"
    );
    assert_eq!(
        server
            .take_api_requests()
            .iter()
            .filter(|request| request.body.contains(POLL))
            .count(),
        1
    );
}

/// "browser" passes at the third poll, which only a wait that missed `change` would see.
#[track_caller]
fn assert_ends_the_wait(
    server: &Server,
    run: u64,
    change: impl Fn(&mut World) + Send + Sync + 'static,
) {
    server.inject(at_poll(1, change));
    server.inject(at_poll(2, finish(run, pass("browser"))));

    let report = Product::new(server).run(["7", "--wait", "1m"]).report();

    assert_eq!(report["status"], "blocking");
    assert_eq!(report.each("pending", "check_name"), ["browser"]);
}

#[test]
fn waiting_ends_when_a_running_job_fails_for_real() {
    let (server, run) = server_running(&["unit", "browser"]);

    assert_ends_the_wait(&server, run, finish(run, wrong_total()));
}

#[test]
fn a_broken_base_does_not_end_the_wait() {
    let mut world = green_base();
    world.commit(300).ci([wrong_total()]);
    world.commit(200).ci([wrong_total()]);
    let jobs = [wrong_total(), running("browser")];
    let run = world.pull(7).push(60).ci(jobs).id();
    let server = Server::start(world);
    server.inject(at_poll(1, finish(run, pass("browser"))));

    let report = Product::new(&server).run(["7", "--wait", "1m"]).report();

    assert_eq!(report.verdict("unit"), "genuine base_branch wait_for_base");
    assert!(report.each("pending", "check_name").is_empty());
}

#[test]
fn a_flake_does_not_end_the_wait() {
    let (server, run) = server_running(&["unit", "browser"]);
    server.with_world(finish(run, connection_reset()));
    server.inject(at_poll(1, finish(run, pass("browser"))));

    let report = Product::new(&server).run(["7", "--wait", "1m"]).report();

    assert_eq!(report["status"], "not_blocking");
    assert_eq!(report["next_step"]["action"], "rerun");
}

#[test]
fn wait_for_all_goes_on_though_something_blocks() {
    let (server, run) = server_running(&["unit", "browser"]);
    server.with_world(finish(run, wrong_total()));
    server.inject(at_poll(1, finish(run, pass("browser"))));

    let report = Product::new(&server)
        .run(["7", "--wait", "1m", "--wait-for-all"])
        .report();

    assert_eq!(report.verdict("unit"), REAL);
    assert!(
        report.each("pending", "check_name").is_empty(),
        "{report:?}"
    );
}

#[test]
fn at_its_limit_the_wait_ends_as_pending() {
    let (server, _) = server_running(&["unit"]);

    let outcome = Product::new(&server).run(["7", "--wait", "1s", "--exit-status"]);

    assert_eq!(
        (outcome.code, outcome.json()["status"].as_str()),
        (Some(8), Some("pending"))
    );
}

#[test]
fn checks_that_have_not_appeared_yet_are_waited_for() {
    let mut world = green_base();
    world.pull(7).push(1);
    let server = Server::start(world);
    server.inject(at_poll(1, |world| {
        world.pull(7).head().ci([pass("unit")]);
    }));

    assert_eq!(
        Product::new(&server).run(["7", "--wait", "1m"]).report()["status"],
        "passing"
    );
}

#[test]
fn no_check_is_waited_for_on_a_conflict() {
    let mut world = green_base();
    world.pull(7).mergeable("CONFLICTING").push(1);
    let server = Server::start(world);
    server.inject(at_poll(1, |world| {
        world.pull(7).head().ci([wrong_total()]);
    }));

    let report = Product::new(&server).run(["7", "--wait", "1m"]).report();

    assert_eq!(report["next_step"]["action"], "resolve_conflicts");
    assert_eq!(report["summary"]["total_failures"], 0);
}

#[test]
fn a_push_ends_the_wait_and_so_does_one_that_came_after_the_named_run() {
    let (server, run) = server_running(&["unit"]);
    server.inject(at_poll(1, |world| {
        world.pull(7).push(1).ci([running("browser")]);
    }));
    // Only a wait that went on would see this.
    server.inject(at_poll(4, |world| {
        world.pull(7).push(0).ci([pass("browser")]);
    }));

    for target in ["7".to_owned(), format!("--run={run}")] {
        let arguments = [&target, "--wait", "1m", "--wait-for-all"];
        let report = Product::new(&server).run(arguments).report();

        assert_eq!(report.each("pending", "check_name"), ["browser"]);
    }
}

#[test]
fn a_push_during_the_wait_is_the_one_that_is_judged() {
    let (server, _) = server_running(&["unit"]);
    server.inject(at_poll(1, |world| {
        world.pull(7).push(1).ci([wrong_total()]);
    }));

    assert_eq!(
        Product::new(&server)
            .run(["7", "--wait", "1m"])
            .report()
            .verdict("unit"),
        REAL
    );
}
