use super::{backtest, cases, run};
use crate::stories::*;
use crate::support::{Fault, Product, Server, World, fail, log, pass};

/// What the product leaves of a budget of 5,000.
const RESERVE: u64 = 100;

fn thirty_flakes() -> World {
    let mut world = green_base();
    for number in 1..=30 {
        let job = fail("unit", log::failed_download());
        world
            .pull(number)
            .push(1500 - 40 * number as i64)
            .ci([job])
            .rerun([pass("unit")]);
    }
    world
}

#[test]
fn each_log_is_read_once_and_other_requests_are_few() {
    let mut world = green_base();
    for number in 1..=30 {
        let job = fail(
            "unit",
            log::pytest(&format!("test_{number}"), "KeyError: 'shelf'"),
        );
        world
            .pull(number)
            .push(1500 - 40 * number as i64)
            .ci([job])
            .rerun([pass("unit")]);
    }
    let server = Server::start(world);

    let result = run(&Product::new(&server), &["--no-cache"]);

    let requests = server.take_api_requests();
    let (logs, others): (Vec<_>, Vec<_>) =
        requests.iter().partition(|its| its.path.ends_with("/logs"));
    assert_eq!((cases(&result).len(), logs.len()), (30, 30));
    assert!(others.len() < 30, "{}", others.len());
}

#[test]
fn it_stops_at_the_reserve_and_goes_on_from_the_cache() {
    let server = Server::start(thirty_flakes());
    let product = Product::new(&server);

    server.set_rest_budget(RESERVE + 20);
    let first = run(&product, &[]);
    let downloads = server.take_downloads();
    server.set_rest_budget(RESERVE + 20);
    let second = run(&product, &[]);

    assert_eq!(first["complete"], false);
    assert!((1..20).contains(&cases(&first).len()), "{first:#}");
    assert!(first["advice"].as_str().unwrap().contains("run it again"));
    assert_eq!(
        (&second["complete"], cases(&second).len()),
        (&true.into(), 30)
    );
    assert_eq!(downloads + server.take_downloads(), 30);
}

#[test]
fn without_a_budget_to_list_runs_it_is_incomplete_and_claims_nothing() {
    let server = Server::start(thirty_flakes());
    server.set_rest_budget(RESERVE);

    let result = run(&Product::new(&server), &[]);

    assert_eq!(
        (&result["complete"], cases(&result).len()),
        (&false.into(), 0)
    );
    assert!(
        result["advice"]
            .as_str()
            .unwrap()
            .starts_with("It cannot tell")
    );
}

#[test]
fn a_case_whose_log_could_not_be_read_is_left_out_and_not_counted_as_blocked() {
    let mut world = green_base();
    let job = world
        .pull(7)
        .push(60)
        .ci([connection_reset()])
        .job_id("unit");
    let server = Server::start(world);
    server.inject(Fault::Status(500).on_path(format!("/jobs/{job}/logs")));

    let result = run(&Product::new(&server), &[]);

    assert_eq!(
        (&result["complete"], cases(&result).len()),
        (&false.into(), 0)
    );
    assert!(
        result["gaps"].to_string().contains("status 500"),
        "{result:#}"
    );
}

#[test]
fn a_case_whose_log_has_expired_is_left_out_for_good() {
    let result = backtest(pull_with([wrong_total().log_expired()]), &[]);

    assert_eq!(
        (&result["complete"], cases(&result).len()),
        (&true.into(), 0)
    );
    assert!(result["gaps"].to_string().contains("expired"), "{result:#}");
}

#[test]
fn a_run_with_more_than_100_jobs_is_listed_whole() {
    let legs = (0..120).map(|leg| pass(&format!("unit ({leg})")));
    let mut world = green_base();
    world
        .pull(7)
        .push(60)
        .ci(legs.chain([wrong_total()]))
        .rerun([pass("unit")]);

    assert_eq!(backtest(world, &[])["flakes"]["total"], 1);
}
