//! A credential that CI printed is in nothing that the tool prints or keeps.

use std::fs;

use crate::stories::*;
use crate::support::{Product, Server, World, fail, log};

/// It opens nothing.
fn invented() -> String {
    ["kq7", "Xz2"].concat().repeat(3)
}

/// Classifies number 7, and checks that each of `shown` is in the report.
#[track_caller]
fn assert_kept_nowhere(world: World, secret: &str, shown: &[&str]) {
    let server = Server::start(world);
    let product = Product::new(&server);

    let json = product.run(["7", "--save-snapshot", "saved"]).success();
    let markdown = product.run(["7", "--format", "markdown"]).success();

    for text in shown {
        assert!(json.contains(text), "{json}");
    }
    let cache = fs::read_dir(product.home().join("cache/ci-flake-classifier"));
    let cached = cache.expect("there is a cache").flatten();
    let cached = cached.map(|file| fs::read_to_string(file.path()).expect("it is text"));
    for text in cached.chain([json, markdown, product.read("saved")]) {
        assert!(!text.contains(secret), "{text}");
    }
}

#[test]
fn a_password_in_an_error_is_kept_nowhere() {
    let error = format!("OSError: ['psql', '--password', '{}'] failed", invented());
    let world = pull_with([fail("unit", log::pytest("test_deploy", &error))]);

    assert_kept_nowhere(world, &invented(), &["'--password', '***'"]);
}

#[test]
fn a_key_whose_start_is_before_the_excerpt_is_kept_nowhere() {
    let marker = |word| format!("{0}{word} PRIVATE KEY{0}\n", "-".repeat(5));
    let body = format!("{}\n", &invented().repeat(4)[..64]).repeat(40);
    let output = format!("{}{body}{}Error: bad key", marker("BEGIN"), marker("END"));
    let world = pull_with([fail("deploy", log::failed_step("./deploy.sh", &output))]);

    assert_kept_nowhere(world, &invented(), &["Error: bad key"]);
}

#[test]
fn what_annotations_steps_and_other_apps_say_is_kept_nowhere() {
    let says = |who: &str| format!("{who} token={}", invented());
    let deploy = fail("deploy", "").log_missing().note(&says("note"));
    let mut world = pull_with([deploy.steps(&[(&says("Run"), "failure")])]);
    let head = world.pull(7).head();
    let head = head.status("scan", "failure", &says("status"));
    head.app("Builder", [fail("image", "").summary(&says("summary"))]);

    let shown = ["note token=***", "status token=***", "summary token=***"];
    assert_kept_nowhere(world, &invented(), &shown);
}

#[test]
#[cfg(unix)]
fn a_password_among_the_words_of_a_repeated_command_is_not_stored() {
    let product = crate::repeat::product();
    let command = ["sh", "-c", "true", "--password", &invented()];

    let printed = product.run(["repeat", "-k", "1", "--"].iter().chain(&command));

    for text in [printed.success(), product.read(".ci-flake/triage.json")] {
        assert!(text.contains("--password ***"), "{text}");
        assert!(!text.contains(&invented()), "{text}");
    }
}
