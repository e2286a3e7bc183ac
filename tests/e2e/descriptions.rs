//! GitHub's descriptions of its APIs: every query is sent, so that `.ci/descriptions` checks it, and a
//! field that they call optional may be missing.

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use serde_json::json;

use crate::ledger_stories::synced;
use crate::quarantine::{failing, flips, pytest_file, quarantine};
use crate::stories::*;
use crate::support::log::TEST_FILE;
use crate::support::{Fault, Product, Server};

fn source_in(folder: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let files = fs::read_dir(folder).expect("the folder exists").flatten();
    files
        .filter_map(|file| fs::read_to_string(file.path()).ok())
        .collect()
}

#[test]
fn doctor_tries_every_query() {
    let function = Regex::new(r"fn (\w+)\([^)]*\) -> Section<").unwrap();
    let (queries, doctor) = (source_in("src/github/queries"), source_in("src/doctor"));

    let calls: Vec<String> = function
        .captures_iter(&queries)
        .map(|found| format!("::{}(", &found[1]))
        .collect();

    assert!(calls.len() > 20, "{calls:?}");
    for call in calls {
        assert!(doctor.contains(&call), "src/doctor never calls {call})");
    }
}

#[test]
fn a_run_whose_attempt_github_leaves_out_is_not_rerun() {
    for (attempt, outcome) in [(None, "skipped"), (Some(1), "rerun")] {
        let server = Server::start(pull_with_known_flake());
        let product = Product::new(&server);
        let report = product.run(["7"]).report();
        product.write("report.json", report.0.to_string());
        let id = &report.check("unit")["run_id"];
        let mut run = json!({
            "id": id, "workflow_id": 1, "event": "pull_request", "status": "completed",
            "head_sha": report["head_sha"], "html_url": "https://example.com/run",
            "created_at": "2020-01-01T00:00:00Z", "updated_at": "2020-01-01T00:00:00Z",
        });
        if let Some(attempt) = attempt {
            run["run_attempt"] = attempt.into();
        }
        server.inject(Fault::Reply(run).on_path(format!("/runs/{id}?")));

        let printed = product.run(["publish", "rerun", "report.json"]).report();

        assert_eq!(printed.each("results", "outcome"), [outcome], "{printed:?}");
    }
}

#[test]
fn a_file_that_is_not_utf8_is_proposed_as_a_blob_with_its_bytes() {
    const COMMENT: &[u8] = b"# caf\xe9\n";
    let (log, text) = (failing(&["test_1"]), pytest_file(&["test_1"]));
    let mut world = flips(&[log.as_str(); 3]);
    world.file(TEST_FILE, &text);
    let (server, product) = synced(world);
    // The stand-in keeps only text, so it is told what to answer.
    let content = BASE64_STANDARD.encode([COMMENT, text.as_bytes()].concat());
    server.inject(Fault::Reply(json!({ "content": content })).on_path("/git/blobs/"));
    server.inject(Fault::Reply(json!({ "sha": "new-blob" })).on_path("/git/blobs"));

    quarantine(&product, "--pr");

    let requests = server.take_api_requests();
    let sent_to = |end: &str| {
        let request = requests
            .iter()
            .find(|its| its.is_write() && its.path.ends_with(end));
        request.expect(end).json()
    };
    let sent = BASE64_STANDARD.decode(sent_to("/git/blobs")["content"].as_str().unwrap());
    assert!(sent.unwrap().starts_with(COMMENT));
    assert!(
        sent_to("/git/trees")
            .to_string()
            .contains(r#""sha":"new-blob""#)
    );
}
