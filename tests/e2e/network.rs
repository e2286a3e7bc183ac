//! The way to GitHub: proxies, and redirects that must not get the token.

use crate::stories::*;
use crate::support::server::Proxy;
use crate::support::{Fault, Port, Product, Server};

/// For each request, whether the proxy passed it on.
fn proxied(server: &Server) -> Vec<bool> {
    server
        .take_exchanges()
        .iter()
        .map(|exchange| exchange.request.header("via").is_some())
        .collect()
}

/// For each request to the port of the blobs, whether it had the token.
fn tokens_at_blobs(server: &Server) -> Vec<bool> {
    let requests = server
        .take_exchanges()
        .into_iter()
        .map(|exchange| exchange.request);
    requests
        .filter(|request| request.port == Port::Blobs)
        .map(|request| request.has_authorization())
        .collect()
}

#[test]
fn a_proxy_carries_the_api_and_the_downloads_unless_no_proxy_names_the_host() {
    let server = Server::start(pull_with_known_flake());
    let product = Product::new(&server).env("HTTP_PROXY", Proxy::before(&server).url());

    assert_eq!(
        product.run(["7", "--no-cache"]).report().verdict("unit"),
        FLAKY
    );
    assert!(!proxied(&server).contains(&false));

    assert_eq!(
        product
            .env("NO_PROXY", "127.0.0.1")
            .run(["7"])
            .report()
            .verdict("unit"),
        FLAKY
    );
    assert!(!proxied(&server).contains(&true));
}

#[test]
fn a_chain_of_redirects_is_followed_without_the_token() {
    let server = Server::start(pull_with([connection_reset()]));
    for status in [301, 302, 307] {
        server.inject(
            Fault::RedirectToBlobs(status)
                .always()
                .on_port(Port::Blobs)
                .times(1),
        );
    }

    assert_eq!(
        Product::new(&server).run(["7"]).report().verdict("unit"),
        SUSPECTED
    );
    assert_eq!(tokens_at_blobs(&server), [false; 4]);
}

#[test]
fn a_loop_of_redirects_is_a_gap() {
    let server = Server::start(pull_with([connection_reset()]));
    server.inject(Fault::RedirectToBlobs(302).always().on_port(Port::Blobs));

    let report = Product::new(&server).run(["7"]).report();

    assert_eq!(report.verdict("unit"), UNKNOWN);
    assert!(
        report.each("gaps", "why").concat().contains("redirects"),
        "{report:?}"
    );
}

#[test]
fn a_redirect_like_a_renames_does_not_take_the_token_to_another_origin() {
    let server = Server::start(pull_with([connection_reset()]));
    server.inject(Fault::RedirectToBlobs(301).on_path("/actions/"));

    assert_eq!(
        Product::new(&server).run(["7"]).report().verdict("unit"),
        UNKNOWN
    );
    assert!(!tokens_at_blobs(&server).contains(&true));
}
