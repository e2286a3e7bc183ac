//! Naming the pull request, and finding the repository, the token and the API.

use crate::stories::*;
use crate::support::server::TOKEN;
use crate::support::{Outcome, Port, Product, Server, classify};

fn server() -> Server {
    Server::start(pull_with([wrong_total()]))
}

#[track_caller]
fn assert_found(outcome: Outcome) {
    let report = outcome.report();
    assert_eq!(
        (report["repo"].as_str(), report["pr_number"].as_u64()),
        (Some("acme/shop"), Some(7))
    );
    assert_eq!(report.verdict("unit"), REAL);
}

/// A clone whose remotes, each a name and a repository, are on the server.
fn clone_with(server: &Server, remotes: &[(&str, &str)]) -> Product {
    let product = Product::new(server).without("GH_REPO");
    product.git(["init", "--initial-branch", "change-7"]);
    for (name, repository) in remotes {
        product.git([
            "remote",
            "add",
            name,
            &format!("{}/{repository}.git", server.origin()),
        ]);
    }
    product
}

#[test]
fn a_pull_request_is_a_number_with_or_without_a_hash() {
    let server = server();

    assert_found(Product::new(&server).run(["7"]));
    assert_found(Product::new(&server).run(["#7"]));
}

#[test]
fn a_full_reference_and_a_url_name_their_own_repository() {
    let server = server();
    let product = Product::new(&server).env("GH_REPO", "acme/other");

    assert_found(product.run(["acme/shop#7"]));
    assert_found(product.run([format!("{}/acme/shop/pull/7/files", server.origin())]));
}

#[test]
fn current_is_the_checked_out_branchs_pull_request_and_not_a_strangers_of_that_name() {
    let server = server();
    server.with_world(|world| world.pull(8).fork().branch("change-7").push(10).sha());

    assert_found(clone_with(&server, &[("origin", "acme/shop")]).run(["current"]));
}

#[test]
fn the_repo_flag_outranks_gh_repo_which_outranks_github_repository() {
    let server = server();

    assert_found(Product::new(&server).env("GH_REPO", "acme/other").run([
        "7",
        "--repo",
        "acme/shop",
    ]));
    assert_found(
        Product::new(&server)
            .env("GITHUB_REPOSITORY", "acme/other")
            .run(["7"]),
    );
}

#[test]
fn github_repository_outranks_the_remotes() {
    let server = server();

    assert_found(
        clone_with(&server, &[("origin", "acme/other")])
            .env("GITHUB_REPOSITORY", "acme/shop")
            .run(["7"]),
    );
}

#[test]
fn the_remote_upstream_outranks_origin() {
    let server = server();

    assert_found(
        clone_with(
            &server,
            &[("origin", "author-7/shop"), ("upstream", "acme/shop")],
        )
        .run(["7"]),
    );
}

#[test]
fn gh_token_outranks_github_token_which_also_works() {
    let server = server();

    assert_found(
        Product::new(&server)
            .env("GITHUB_TOKEN", "wrong")
            .run(["7"]),
    );
    assert_found(
        Product::new(&server)
            .without("GH_TOKEN")
            .env("GITHUB_TOKEN", TOKEN)
            .run(["7"]),
    );
}

#[test]
fn the_token_is_not_sent_to_the_address_of_a_download() {
    let server = server();

    assert_found(Product::new(&server).run(["7"]));

    let exchanges = server.take_exchanges();
    let downloads = exchanges
        .iter()
        .filter(|exchange| exchange.request.port == Port::Blobs);
    assert_eq!(
        downloads
            .map(|exchange| exchange.request.has_authorization())
            .collect::<Vec<_>>(),
        [false]
    );
}

#[test]
fn enterprise_server_has_graphql_beside_rest() {
    let server = Server::enterprise(pull_with([wrong_total()]));

    assert_found(Product::new(&server).run(["7"]));
}

#[test]
fn a_renamed_repository_is_reported_under_its_new_name() {
    let mut world = known_flake();
    world.pull(7).push(60).ci([wrong_total()]);
    world.rename("acme/store");

    let report = classify(world, 7);

    assert_eq!(report["repo"], "acme/store");
    assert_eq!(report.verdict("unit"), FLAKY);
}
