//! `quarantine --release`, and what a stopped `quarantine --apply` leaves.

use crate::ledger_stories::*;
use crate::quarantine::{
    assert_untouched, failing, flaky_total, outcomes, quarantine, source, three_flips,
};
use crate::support::log::TEST_FILE;
use crate::support::pass;

const RELEASE: &str = "--release --test test_total";

#[test]
fn a_release_restores_every_byte_and_only_with_apply() {
    for list in [None, Some("\u{feff}# Ours.\r\ntest_old\tslow")] {
        let (_server, product) = flaky_total();
        if let Some(list) = list {
            product.write(FLAKY_LIST, list);
        }
        quarantine(&product, "--apply").success();
        assert_eq!(
            outcomes(&quarantine(&product, RELEASE).report()),
            ["test_total released"]
        );
        assert!(product.read(TEST_FILE).contains("FLAKY"));

        quarantine(&product, &format!("{RELEASE} --apply")).success();
        assert_eq!(product.read(TEST_FILE), source());
        assert_eq!(
            std::fs::read_to_string(product.path(FLAKY_LIST))
                .ok()
                .as_deref(),
            list
        );
        assert_eq!(
            outcomes(&quarantine(&product, RELEASE).report()),
            ["test_total not_quarantined"]
        );
    }
}

#[test]
fn a_test_that_only_the_list_knows_is_released_and_an_unknown_name_is_an_error() {
    let (_server, product) = flaky_total();
    let marker = "#[ignore = \"FLAKY: quarantined 2026-01-02, see #1\"]\n";
    product.write(
        "tests/old.rs",
        format!("#[test]\n{marker}fn wakes() {{}}\n"),
    );
    product.write(FLAKY_LIST, "wakes\tFLAKY (skipped)\n");

    let error = quarantine(&product, "--release --apply --test wakes --test sleeps").error();
    assert!(
        error.contains("sleeps") && product.read("tests/old.rs").contains(marker),
        "{error}"
    );

    quarantine(&product, "--release --apply --test wakes").success();
    assert_eq!(product.read("tests/old.rs"), "#[test]\nfn wakes() {}\n");
    assert_eq!(product.read(FLAKY_LIST), "");
}

#[test]
fn a_recovered_test_is_released_and_not_proposed_again() {
    let mut world = three_flips(&failing(&["test_total"]));
    for minutes_ago in 1..=21 {
        world.commit(300 - 10 * minutes_ago).ci([pass("unit")]);
    }
    world.file(FLAKY_LIST, "test_total\tFLAKY\n");
    let (server, product) = synced(world);
    product.write(FLAKY_LIST, "test_total\tFLAKY\n");
    assert_eq!(
        outcomes(&quarantine(&product, "--release --apply").report()),
        ["test_total released"]
    );

    server.with_world(|world| world.file(FLAKY_LIST, ""));
    sync(&product);
    assert!(outcomes(&quarantine(&product, "--threshold 0").report()).is_empty());
}

#[test]
fn a_marker_whose_line_is_missing_or_unfinished_gets_it_whatever_the_score() {
    let (_server, product) = flaky_total();
    quarantine(&product, "--apply").success();
    let files = || [TEST_FILE, FLAKY_LIST].map(|path| product.read(path));
    let [marked, list] = files();
    for left in [
        list.replace(" (skipped)", ""),
        list.split_inclusive('\n').take(1).collect(),
    ] {
        product.write(FLAKY_LIST, left);
        quarantine(&product, "--apply --threshold 1").success();
        assert_eq!(files(), [marked.clone(), list.clone()]);
    }
}

#[test]
fn no_test_is_skipped_if_the_list_cannot_be_written() {
    let (_server, product) = flaky_total();
    product.write(".github", "Not a folder.");

    assert!(quarantine(&product, "--apply").error().contains(".github"));
    assert_untouched(&product);
}

#[test]
fn a_release_has_a_pull_request_of_its_own() {
    let (_server, checkout) = flaky_total();
    quarantine(&checkout, "--apply").success();
    let mut world = three_flips(&failing(&["test_total"]));
    for path in [TEST_FILE, FLAKY_LIST] {
        world.file(path, &checkout.read(path));
    }
    let (server, product) = synced(world);

    for outcome in ["created", "unchanged"] {
        let report = quarantine(&product, &format!("{RELEASE} --pr")).report();
        assert_eq!(report["pull_request"]["outcome"], outcome);
    }
    server.with_world(|world| {
        assert_eq!(world.issues[0]["title"], "test(quarantine): release 1 test");
        let branch = world.git.branches.keys().next().expect("one was pushed");
        assert!(branch.starts_with("test/release-"), "{branch}");
        let files = world.files_on(branch).expect("it has files");
        assert_eq!(files[TEST_FILE], source());
        assert!(!files[FLAKY_LIST].contains("test_total"));
    });
}

#[test]
fn an_entry_with_its_file_releases_only_that_files_test() {
    let list = "a.py::test_old\tFLAKY (skipped)\nb.py::test_old\tFLAKY (skipped)\n";
    let marked = "import pytest\n\n\n@pytest.mark.skip(reason=\"FLAKY: quarantined 2026-01-02, see #1\")\ndef test_old():\n    pass\n";
    let mut world = three_flips(&failing(&["test_total"]));
    world.file(FLAKY_LIST, list);
    let (_server, product) = synced(world);
    for (path, text) in [(FLAKY_LIST, list), ("a.py", marked), ("b.py", marked)] {
        product.write(path, text);
    }

    quarantine(&product, "--release --apply --test b.py::test_old").success();
    assert_eq!(product.read("a.py"), marked);
    assert_eq!(product.read("b.py"), "def test_old():\n    pass\n");
    assert_eq!(
        product.read(FLAKY_LIST),
        "a.py::test_old\tFLAKY (skipped)\n"
    );
}

#[test]
fn a_namesake_in_the_source_is_not_listed_and_a_moved_test_is_released() {
    let (_server, product) = flaky_total();
    product.write("tests/test_pay.py", source());
    quarantine(&product, "--apply").success();
    let list = product.read(FLAKY_LIST);
    assert!(
        list.contains(&format!("\n{TEST_FILE}::test_total\t")),
        "{list}"
    );

    std::fs::rename(product.path(TEST_FILE), product.path("tests/test_new.py")).unwrap();
    quarantine(&product, &format!("{RELEASE} --apply")).success();
    assert_eq!(product.read("tests/test_new.py"), source());
    assert!(!product.path(FLAKY_LIST).exists());
}

#[test]
fn the_next_apply_finishes_one_that_was_killed() {
    const DRAFT: &str = "tests/.ci-flake-classifier-draft-a1B2c3";
    let (_server, product) = flaky_total();
    quarantine(&product, "--apply --mode list").success();
    product.write(DRAFT, "import pyt");

    let report = quarantine(&product, "--apply").report();

    assert_eq!(outcomes(&report), ["test_total skipped"]);
    assert!(product.read(TEST_FILE).contains("FLAKY"));
    assert!(product.read(FLAKY_LIST).ends_with(" (skipped)\n"));
    assert!(!product.path(DRAFT).exists());
}

#[test]
fn a_test_that_a_person_listed_is_skipped_only_by_name() {
    let (_server, product) = flaky_total();
    product.write(FLAKY_LIST, "test_total\tslow disk\n");
    for words in ["--apply", "--apply --mode list --test test_total"] {
        quarantine(&product, words).success();
        assert_eq!(product.read(TEST_FILE), source());
    }

    quarantine(&product, "--apply --test test_total").success();

    assert!(product.read(TEST_FILE).contains("FLAKY"));
    assert_eq!(
        product.read(FLAKY_LIST),
        "test_total\tslow disk (skipped)\n"
    );
}
