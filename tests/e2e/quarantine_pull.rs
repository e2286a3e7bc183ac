//! `quarantine --pr`.

use serde_json::{Value, json};

use crate::ledger_stories::*;
use crate::quarantine::{failing, flips, outcomes, pytest_file, quarantine};
use crate::support::log::TEST_FILE;
use crate::support::world::{DAY, Files};
use crate::support::{Fault, Product, Report, Server};

const FIRST: &str = "--pr --test test_1";

/// `test_1` and so on, all flaky.
fn flakes(count: usize) -> (Server, Product) {
    let names: Vec<String> = (1..=count).map(|number| format!("test_{number}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    // Many tests that fail at once are not taken for flakes.
    let logs: Vec<String> = names.chunks(3).map(failing).collect();
    let mut world = flips(
        &logs
            .iter()
            .map(String::as_str)
            .collect::<Vec<_>>()
            .repeat(3),
    );
    world.file(TEST_FILE, &pytest_file(&names));
    world.file("README.md", "A shop.\n");
    synced(world)
}

fn propose(product: &Product, words: &str) -> Report {
    quarantine(product, words).report()
}

/// There must be one branch and one labelled pull request, and the default branch must not have moved.
#[track_caller]
fn only_proposal(server: &Server) -> (String, Value) {
    server.with_world(|world| {
        let branches: Vec<&String> = world.git.branches.keys().collect();
        assert!(
            branches.len() == 1 && branches[0].starts_with("test/quarantine-2"),
            "{branches:?}"
        );
        assert_eq!(world.issues.len(), 1, "{:?}", world.issues);
        assert_eq!(world.issues[0]["labels"], json!(["flaky-test"]));
        (branches[0].clone(), world.issues[0].clone())
    })
}

fn proposed_files(server: &Server) -> Files {
    let (branch, _) = only_proposal(server);
    server.with_world(|world| world.files_on(&branch).cloned().unwrap_or_default())
}

/// How many tests the branch skips, which must be as many as it lists.
#[track_caller]
fn skipped(server: &Server) -> usize {
    let files = proposed_files(server);
    let [skipped, listed] =
        [TEST_FILE, FLAKY_LIST].map(|path| files[path].matches("FLAKY").count());
    assert_eq!(skipped, listed, "{files:?}");
    skipped
}

fn close(server: &Server, days_ago: i64) {
    server.with_world(|world| {
        let time = world.time(days_ago * DAY);
        (world.issues[0]["state"], world.issues[0]["closed_at"]) =
            ("closed".into(), time.to_string().into());
        world.pulls.last_mut().expect("one was opened").closed_at = Some(time);
    });
}

#[test]
fn the_pull_request_has_the_evidence_and_a_second_run_writes_nothing() {
    let (server, product) = flakes(2);
    assert_eq!(
        propose(&product, "--pr --tracker 12")["pull_request"]["outcome"],
        "created"
    );
    let (_, pull) = only_proposal(&server);
    assert_eq!(pull["title"], "test(quarantine): quarantine 2 flaky tests");
    assert!(
        ["#12", "`test_2`", "/job/"]
            .iter()
            .all(|part| pull["body"].to_string().contains(part)),
        "{pull}"
    );
    assert_eq!(
        Vec::from_iter(proposed_files(&server).keys()),
        [FLAKY_LIST, "README.md", TEST_FILE]
    );

    server.take_writes();
    assert_eq!(
        propose(&product, "--pr")["pull_request"]["outcome"],
        "unchanged"
    );
    assert!(server.take_writes().is_empty());
}

#[test]
fn a_dry_run_writes_nothing_and_foresees_the_outcome() {
    let (server, product) = flakes(2);
    for (words, outcome) in [
        (FIRST, "created"),
        ("--pr", "updated"),
        ("--pr", "unchanged"),
    ] {
        server.take_writes();
        assert_eq!(
            propose(&product, &format!("{words} --dry-run"))["pull_request"]["outcome"],
            outcome
        );
        assert!(server.take_writes().is_empty());
        assert_eq!(propose(&product, words)["pull_request"]["outcome"], outcome);
    }
}

#[test]
fn a_later_day_adds_to_the_open_pull_request_and_keeps_what_a_person_pushed() {
    const EARLIER: &str = "test/quarantine-2026-01-02";
    let (server, product) = flakes(2);
    propose(&product, FIRST);
    let pushed = server.with_world(|world| {
        let (_, head) = world.git.branches.pop_first().expect("a branch was pushed");
        world.git.branches.insert(EARLIER.to_owned(), head);
        world.pulls.last_mut().expect("one was opened").branch = EARLIER.to_owned();
        world.push_to(EARLIER, |files| {
            files
                .entry(TEST_FILE.to_owned())
                .or_default()
                .push_str("# Reviewed.\n")
        })
    });
    propose(&product, "--pr");

    assert_eq!(skipped(&server), 2);
    assert!(proposed_files(&server)[TEST_FILE].ends_with("# Reviewed.\n"));
    assert!(server.with_world(|world| world.descends_from(&world.git.branches[EARLIER], &pushed)));
}

#[test]
fn a_push_during_the_run_is_never_overwritten() {
    let (server, product) = flakes(2);
    propose(&product, FIRST);
    let (branch, _) = only_proposal(&server);
    let push = Fault::change(move |world| {
        drop(world.push_to(&branch, |files| drop(files.remove("README.md"))))
    });
    server.inject(push.on_path("/git/refs/").times(1));

    assert!(
        quarantine(&product, "--pr")
            .error()
            .contains("push the branch")
    );
    propose(&product, "--pr");
    assert_eq!(skipped(&server), 2);
    assert!(!proposed_files(&server).contains_key("README.md"));
}

#[test]
fn a_test_that_a_person_took_out_of_the_pull_request_is_not_put_back() {
    let (server, product) = flakes(2);
    propose(&product, FIRST);
    let (branch, _) = only_proposal(&server);
    server.with_world(|world| {
        let original = world.files.clone();
        world.push_to(&branch, |files| *files = original);
    });

    assert_eq!(
        outcomes(&propose(&product, "--pr")),
        ["test_1 postponed", "test_2 skipped"]
    );
    assert_eq!(
        outcomes(&propose(&product, "--pr")),
        ["test_1 postponed", "test_2 already_quarantined"]
    );
    assert_eq!(skipped(&server), 1);
}

#[test]
fn a_run_adds_at_most_ten_tests_whichever_reply_is_lost() {
    let lose = |server: &Server, body: &str| server.inject(Fault::LostReply.on_body(body).times(1));
    let writes = [
        ("\"base_tree\"", "\"parents\""),
        ("\"ref\":", "\"force\""),
        ("\"head\":", "\"title\":"),
        ("\"labels\":", "\"labels\":"),
    ];
    for (of_the_first_run, of_the_second) in writes {
        let (server, product) = flakes(12);
        lose(&server, of_the_first_run);
        let first = propose(&product, "--pr");
        assert_eq!(
            first.each("tests", "outcome"),
            [["skipped"; 10].as_slice(), &["postponed"; 2]].concat()
        );
        assert_eq!(skipped(&server), 10, "{of_the_first_run}");

        lose(&server, of_the_second);
        propose(&product, "--pr");
        assert_eq!(skipped(&server), 12, "{of_the_second}");
        assert_eq!(
            only_proposal(&server).1["title"],
            "test(quarantine): quarantine 12 flaky tests"
        );
    }
}

#[test]
fn the_tests_of_a_pull_request_that_was_closed_unmerged_wait_thirty_days() {
    let (server, product) = flakes(2);
    propose(&product, FIRST);
    close(&server, 29);
    assert_eq!(
        outcomes(&propose(&product, "--pr")),
        ["test_1 postponed", "test_2 skipped"]
    );
    assert_eq!(
        server.with_world(|world| (world.issues.len(), world.git.branches.len())),
        (2, 2)
    );

    server
        .with_world(|world| world.issues[0]["closed_at"] = world.time(31 * DAY).to_string().into());
    assert_eq!(
        outcomes(&propose(&product, "--pr")),
        ["test_1 skipped", "test_2 already_quarantined"]
    );
}

#[test]
fn a_token_that_may_not_open_pull_requests_is_told_the_setting_and_a_later_run_finishes_the_job() {
    let (server, product) = flakes(1);
    server.with_world(|world| world.workflows_may_open_pulls = false);
    let error = quarantine(&product, "--pr").error();
    assert!(
        error.contains("Allow GitHub Actions to create and approve pull requests"),
        "{error}"
    );

    server.with_world(|world| world.workflows_may_open_pulls = true);
    server.inject(Fault::LostReply.on_body("\"head\":").times(1));
    propose(&product, "--pr");
    assert_eq!(skipped(&server), 1);
}

#[test]
fn a_github_folder_that_is_not_a_folder_is_not_replaced_by_one() {
    let (server, product) = flakes(1);
    server.with_world(|world| world.file(".github", "../elsewhere"));

    assert!(
        quarantine(&product, "--pr")
            .error()
            .contains("not a plain file")
    );
    assert!(server.take_writes().is_empty());
}

#[test]
fn a_method_that_one_of_many_files_inherits_is_only_listed() {
    for (base, outcome) in [("TestCart", "listed"), ("object", "skipped")] {
        let mut world = flips(&[failing(&["TestCart::test_adds"]).as_str(); 3]);
        world.file(
            TEST_FILE,
            "class TestCart:\n    def test_adds(self):\n        pass\n",
        );
        for number in 0..30 {
            world.file(&format!("shop/part_{number}.py"), "A = 1\n");
        }
        world.file(
            "live/checks.py",
            &format!("class TestLive({base}):\n    pass\n"),
        );
        let (server, product) = synced(world);

        assert_eq!(
            outcomes(&propose(&product, "--pr")),
            [format!("TestCart::test_adds {outcome}")]
        );
        assert_eq!(
            proposed_files(&server)[TEST_FILE].contains("FLAKY"),
            outcome == "skipped"
        );
    }
}

#[test]
fn an_incomplete_ledger_is_called_so_until_it_is_complete() {
    let mut world = flips(&[failing(&["test_1"]).as_str(); 20]);
    world.file(TEST_FILE, &pytest_file(&["test_1"]));
    let server = Server::start(world);
    let product = Product::new(&server);
    ledger(&product, "sync --max-requests 12").success();

    let text = product
        .run([
            "quarantine",
            "--ledger",
            LEDGER,
            "--threshold",
            "1",
            "--format",
            "text",
        ])
        .success();
    assert!(
        text.contains("incomplete") && !text.contains("There is nothing"),
        "{text}"
    );
    assert_eq!(propose(&product, FIRST)["complete"], false);
    assert!(
        only_proposal(&server).1["body"]
            .to_string()
            .contains("incomplete")
    );

    sync(&product);
    assert_eq!(propose(&product, FIRST)["complete"], true);
    assert!(
        !only_proposal(&server).1["body"]
            .to_string()
            .contains("incomplete")
    );
}
