//! With no answer there is one message, `{"error": …}` on stdout, and exit code 2.

use crate::stories::*;
use crate::support::{Outcome, Product, Server};

fn server() -> Server {
    Server::start(pull_with([wrong_total()]))
}

#[track_caller]
fn assert_error_says(outcome: Outcome, words: &[&str]) {
    let error = outcome.error();
    assert!(words.iter().all(|word| error.contains(word)), "{error}");
    assert_eq!(
        outcome
            .stderr
            .lines()
            .filter(|line| line.starts_with("error:"))
            .count(),
        1,
        "{outcome:#?}"
    );
}

#[test]
fn without_a_token_nothing_is_sent() {
    let server = server();

    assert_error_says(
        Product::new(&server).without("GH_TOKEN").run(["7"]),
        &["GH_TOKEN"],
    );
    assert_eq!(server.take_exchanges().len(), 0);
}

#[test]
fn a_wrong_token_is_not_tried_again_or_printed() {
    let server = server();

    let outcome = Product::new(&server)
        .env("GH_TOKEN", "mistyped-secret")
        .run(["7"]);

    assert!(!format!("{outcome:?}").contains("mistyped-secret"));
    assert_error_says(outcome, &["rejected the token", "GH_TOKEN"]);
    assert_eq!(server.take_exchanges().len(), 1);
}

#[test]
fn an_unknown_repository_is_named() {
    assert_error_says(
        Product::new(&server()).run(["acme/shoe#7"]),
        &["acme/shoe", "not found"],
    );
}

#[test]
fn an_unknown_pull_request_is_named() {
    assert_error_says(Product::new(&server()).run(["8"]), &["no pull request #8"]);
}

#[test]
fn outside_a_repository_the_flag_is_offered() {
    assert_error_says(
        Product::offline().without("GH_REPO").run(["7"]),
        &["--repo"],
    );
}

#[test]
fn a_bad_argument_is_named() {
    let product = Product::offline();

    assert_error_says(product.run(["7", "--since", "soon"]), &["--since", "7d"]);
    assert_error_says(product.run(["7", "--since", "-1d"]), &["--since"]);
    assert_error_says(product.run(["7", "--depe"]), &["--depe"]);
    assert_error_says(product.run(["seven"]), &["seven"]);
}

#[test]
fn a_file_that_is_missing_or_holds_something_else_is_named() {
    let product = Product::offline();
    product.write("other.json", "{}");

    for file in ["missing.json", "other.json"] {
        assert_error_says(product.run(["render", file]), &[file]);
        assert_error_says(product.run(["--snapshot", file]), &[file]);
        assert_error_says(product.run(["7", "--config", file]), &[file]);
    }
}

#[test]
fn a_host_where_nothing_listens_is_named() {
    assert_error_says(Product::offline().run(["7"]), &["127.0.0.1"]);
}

#[test]
fn no_arguments_give_the_usage() {
    assert!(Product::offline().run([""; 0]).stdout.contains("Usage:"));
}
