use super::{busy_repository, listed, numbers};
use crate::stories::*;
use crate::support::{Fault, Product, Server, pass};

#[test]
fn filters_come_before_the_limit() {
    let mut world = busy_repository();
    world.pull(1).author("Ana").label("ready");
    world.pull(7).author("ana");
    world.pull(8).author("github-actions").label("ready");
    let server = Server::start(world);
    let product = Product::new(&server);
    let chosen = |arguments: &[&str]| numbers(&listed(&product, arguments));

    assert_eq!(chosen(&["--limit", "2"]), [12, 11]);
    assert_eq!(chosen(&["--author", "ana", "--limit", "1"]), [7]);
    assert_eq!(chosen(&["--author", "ana", "--label", "ready"]), [1]);
    assert_eq!(chosen(&["--author", "@me"]), [8]);
    assert_eq!(chosen(&["--author", "github-actions[bot]"]), [8]);
    assert_eq!(chosen(&["7", "8", "--label", "ready"]), [8]);
}

#[test]
fn an_author_is_found_past_the_first_page() {
    let mut world = green_base();
    world.pull(1).author("ana").push(500).ci([pass("unit")]);
    for number in 2..120 {
        world.pull(number).push(100);
    }
    let server = Server::start(world);

    let pulls = listed(&Product::new(&server), &["--author", "ana"]);

    assert_eq!(numbers(&pulls), [1]);
}

#[test]
fn a_pull_request_whose_author_cannot_be_read_is_not_filtered_out() {
    let server = Server::start(pull_with([wrong_total()]));
    server.inject(Fault::FieldCrashes("author").always());

    let pulls = listed(&Product::new(&server), &["--author", "author-7"]);

    assert_eq!(numbers(&pulls), [7]);
}

#[test]
fn named_ones_come_once_in_their_order_and_a_missing_one_spoils_no_other() {
    let server = Server::start(busy_repository());

    let pulls = listed(&Product::new(&server), &["7", "999", "acme/shop#13", "#7"]);

    assert_eq!(numbers(&pulls), [7, 999, 13]);
    let statuses: Vec<_> = pulls.iter().map(|pull| &pull["status"]).collect();
    assert_eq!(statuses, ["not_blocking", "unverified", "passing"]);
    assert!(
        pulls[1]["error"]
            .to_string()
            .contains("no such pull request")
    );
    assert_eq!(pulls[0].get("error"), None);
}

#[test]
fn bad_input_is_told_its_cure_before_any_request() {
    for (arguments, cure) in [
        (&["twelve"][..], "1234"),
        (&["current"], "1234"),
        (&["--limit", "0"], "at least 1"),
        (&["--limit", "-1"], "at least 1"),
        (&["--author", " "], "give a name"),
        (&["--format", "brief"], "markdown"),
        (&["acme/shop#1", "acme/site#2"], "one repository at a time"),
        (&["1", "acme/site#2"], "one repository at a time"),
    ] {
        let error = Product::offline()
            .run([&["list"], arguments].concat())
            .error();

        assert!(error.contains(cure), "{arguments:?}: {error}");
    }
}

#[test]
fn what_keeps_all_from_being_judged_is_one_error() {
    let mut world = busy_repository();
    world.file(CONFIGURATION, "version = ");
    let server = Server::start(world);
    let product = Product::new(&server);

    assert!(product.run(["list"]).error().contains("has a mistake"));
    let elsewhere = product.run(["list", "7", "--repo", "acme/site"]).error();
    assert!(elsewhere.contains("acme/site was not found"), "{elsewhere}");
}

#[test]
fn a_listing_that_fails_is_not_taken_for_an_empty_one() {
    let server = Server::start(busy_repository());
    server.inject(Fault::FieldForbidden("pullRequests").always());

    let error = Product::new(&server).run(["list"]).error();

    assert!(error.contains("the open pull requests"), "{error}");
}
