//! What a verdict costs of the token's budget, and what is left for others.

use std::time::Duration;

use crate::stories::*;
use crate::support::{Fault, Product, Server, pass};

/// What the product leaves of a budget of 5,000.
const RESERVE: u64 = 100;

/// Where GraphQL shows no protection, only REST can say that there is none.
#[test]
fn a_green_pull_request_costs_two_requests_and_three_if_no_protection_shows() {
    let mut protected = pull_with([pass("unit")]);
    protected.require("unit");

    for (world, requests) in [(protected, 2), (pull_with([pass("unit")]), 3)] {
        let server = Server::start(world);

        Product::new(&server).run(["7"]).success();

        assert_eq!(server.take_api_requests().len(), requests);
    }
}

#[test]
fn a_full_spot_check_costs_at_most_24_requests_and_6_when_repeated() {
    let mut world = changing("shop/stock.py", buried_flake());
    for minutes_ago in 100..400 {
        world.commit(minutes_ago).ci([pass("unit")]);
    }
    let server = Server::start(world);
    let product = Product::new(&server);

    for most in [24, 6] {
        assert_eq!(product.run(["7"]).report()["scan"]["logs_read"], 1 + 15);

        let paths: Vec<String> = server
            .take_api_requests()
            .into_iter()
            .map(|request| request.path)
            .collect();
        assert!(paths.len() <= most, "{paths:#?}");
    }
}

#[test]
fn history_stops_at_the_reserve_and_says_so() {
    let server = Server::start(buried_flake());
    server.set_rest_budget(RESERVE + 7);
    // Of replies that overlap, the one that tells of the larger budget may well come last.
    server.inject(
        Fault::Delay(Duration::from_millis(300))
            .on_path("/actions/")
            .times(1),
    );

    let report = Product::new(&server).run(["7", "--deep"]).report();

    assert_eq!(report.verdict("unit"), REAL);
    assert!(
        report
            .each("gaps", "why")
            .concat()
            .contains("left for others"),
        "{report:?}"
    );
    assert_eq!(
        server
            .take_api_requests()
            .iter()
            .filter(|request| !request.is_graphql())
            .count(),
        7
    );
}

#[test]
fn the_checks_own_log_is_read_even_from_the_reserve() {
    let server = Server::start(pull_with([connection_reset()]));
    server.set_rest_budget(5);

    assert_eq!(
        Product::new(&server).run(["7"]).report().verdict("unit"),
        SUSPECTED
    );
}

#[test]
fn a_spent_budget_clears_nothing_and_is_not_asked_again() {
    let server = Server::start(pull_with_known_flake());
    server.set_rest_budget(0);

    let report = Product::new(&server).run(["7"]).report();

    assert_eq!(report.verdict("unit"), UNKNOWN);
    assert!(
        report.each("gaps", "why").concat().contains("rate limit"),
        "{report:?}"
    );
    let refused = server
        .take_exchanges()
        .iter()
        .filter(|exchange| exchange.status == 403)
        .count();
    assert!(
        refused <= 2,
        "only the log and the listing, which overlap, should meet the limit: {refused}"
    );
}
