//! The library, as a bot that is written in Rust uses it.

use std::process::Command;
use std::time::Duration;

use ci_flake_classifier::report::{Classification, Report};
use ci_flake_classifier::{Client, Error, ErrorKind, Options};
use tokio::runtime::Runtime;

use crate::stories::*;
use crate::support::server::TOKEN;
use crate::support::{Fault, Product, Server, fail, log};

const PROXY_VARIABLES: [&str; 4] = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"];

/// The client honours a proxy even for loopback. Where one is set, this runs the current test again
/// in a process without it.
pub fn without_a_proxy(test: impl FnOnce()) {
    if PROXY_VARIABLES
        .iter()
        .all(|name| std::env::var_os(name).is_none())
    {
        return test();
    }
    let mut again = Command::new(std::env::current_exe().expect("the tests have a path"));
    for name in PROXY_VARIABLES {
        again.env_remove(name);
    }
    let thread = std::thread::current();
    again.args(["--exact", thread.name().expect("a test has a name")]);
    assert!(again.status().expect("the tests start").success());
}

pub fn client_of(server: &Server) -> Client {
    Client::new(&server.api_url(), TOKEN).expect("the host and the token are well formed")
}

/// In a task of a runtime of its own.
fn classify(client: &Client, repo: &'static str, number: u64) -> Result<Report, Error> {
    let (client, runtime) = (client.clone(), Runtime::new().expect("a runtime starts"));
    let task =
        runtime.spawn(async move { client.classify(repo, number, &Options::default()).await });
    runtime.block_on(task).expect("it does not panic")
}

#[test]
fn a_client_gives_the_report_that_the_command_prints_in_any_runtime() {
    without_a_proxy(|| {
        let server = Server::start(pull_with_known_flake());
        let printed = Product::new(&server).run(["7"]).json();
        let client = client_of(&server);

        for _ in 0..2 {
            let report = classify(&client, "acme/shop", 7).unwrap();
            assert_eq!(serde_json::to_value(&report).unwrap(), printed);
        }
    });
}

#[test]
fn options_widen_the_search() {
    without_a_proxy(|| {
        let server = Server::start(buried_flake());
        let (client, runtime) = (client_of(&server), Runtime::new().unwrap());
        let class_with = |options: Options| {
            let report = runtime.block_on(client.classify("acme/shop", 7, &options));
            report.unwrap().classifications[0].classification
        };
        let deep = Options::default().deep(true);

        assert_eq!(class_with(Options::default()), Classification::Genuine);
        assert_eq!(class_with(deep.clone()), Classification::Flaky);
        assert_eq!(
            class_with(deep.clone().max_logs(1)),
            Classification::Genuine
        );
        let two_hours = Duration::from_secs(7200);
        assert_eq!(class_with(deep.window(two_hours)), Classification::Genuine);
    });
}

#[test]
fn the_librarys_report_is_never_cut() {
    without_a_proxy(|| {
        let jobs = (0..120).map(|leg| fail(&format!("unit ({leg})"), log::failed_download()));
        let server = Server::start(pull_with(jobs));

        let report = classify(&client_of(&server), "acme/shop", 7).unwrap();

        assert_eq!(
            (report.classifications.len(), report.omitted_checks),
            (120, 0)
        );
    });
}

#[test]
fn a_cache_saves_the_downloads_and_leaves_its_parent_folder_alone() {
    without_a_proxy(|| {
        let server = Server::start(pull_with_known_flake());
        let parent = tempfile::tempdir().unwrap();
        let client = client_of(&server).with_cache(parent.path());
        let first = classify(&client, "acme/shop", 7).unwrap();
        assert_eq!(server.take_downloads(), 2);

        assert_eq!(classify(&client, "acme/shop", 7).unwrap(), first);

        assert_eq!(server.take_downloads(), 0);
        assert_eq!(parent.path().read_dir().unwrap().count(), 1);
    });
}

#[test]
fn each_kind_of_trouble_has_its_own_kind_of_error() {
    without_a_proxy(|| {
        let server = Server::start(pull_with_known_flake());
        let client = client_of(&server);
        let kind_for = |repo, number| classify(&client, repo, number).unwrap_err().kind();

        assert_eq!(kind_for("shop", 7), ErrorKind::InvalidInput);
        assert_eq!(kind_for("acme/shop", 0), ErrorKind::InvalidInput);
        assert_eq!(kind_for("acme/other", 7), ErrorKind::RepositoryNotFound);
        assert_eq!(kind_for("acme/shop", 99), ErrorKind::PullRequestNotFound);

        let stranger = Client::new(&server.api_url(), "not-the-token").unwrap();
        let refused = classify(&stranger, "acme/shop", 7).unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::Unauthorized);

        server.with_world(|world| world.file(".github/ci-flake-classifier.toml", "what"));
        assert_eq!(kind_for("acme/shop", 7), ErrorKind::Configuration);

        server.inject(Fault::Status(500).always());
        assert_eq!(kind_for("acme/shop", 7), ErrorKind::Unavailable);
    });
}

#[test]
fn a_client_refuses_a_bad_host_or_token_and_never_shows_a_good_one() {
    for (host, token) in [("", TOKEN), ("git.example", " "), ("git.example", "a b")] {
        let error = Client::new(host, token).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput, "{error}");
    }
    let client = Client::new("git.example", TOKEN).unwrap();
    assert!(!format!("{client:?}").contains(TOKEN));
}
