//! Older ledgers and snapshots hold coarse fingerprints, and paths from the runner's folder. What
//! they recorded is still recognised, and nothing newer is compared so coarsely.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::ledger_stories::*;
use crate::stories::*;
use crate::support::world::{DAY, Job};
use crate::support::{Product, Server, World, fail, log, pass};

/// Written before whole messages counted, of three invented tests that failed and then passed.
const OLD_EXPORT: &str = include_str!("../../fixtures/ledger/v1-coarse-fingerprints.jsonl");

const WORKFLOW: &str = "900";

fn invoice(total: &str) -> Job {
    let items = "\nE   item: a book".repeat(60);
    let error = format!("ValueError: the invoice differs{items}\nE   total: {total}");
    fail("unit", log::pytest("test_invoice", &error))
}

fn worker(state: &str) -> Job {
    let error = format!("RuntimeError: the worker {state}");
    fail("unit", log::pytest("test_worker", &error))
}

fn total_in(folder: &str, job: &str, error: &str) -> Job {
    let rootdir = format!("shop/shop/{folder}\n");
    let log = log::pytest("test_total", error).replace("shop/shop\n", &rootdir);
    fail(job, log)
}

fn api_total() -> Job {
    total_in("services/api", "unit", log::WRONG_TOTAL)
}

/// Imports the old export as if it were from ten days ago, and from the workflow of every world.
fn import_old_export(product: &Product) {
    let then = Timestamp::now() - SignedDuration::from_hours(24 * 10);
    let mut export = String::new();
    for line in OLD_EXPORT.lines() {
        let mut line: Value = serde_json::from_str(line).expect("it is JSON");
        if let Some(time) = line.get_mut("time") {
            *time = then.to_string().into();
            line["workflow"] = WORKFLOW.into();
        }
        export += &format!("{line}\n");
    }
    product.write("old.jsonl", export);
    ledger(product, "import old.jsonl").success();
}

fn verdict(product: &Product) -> String {
    let arguments = ["7", "--since", "3d", "--ledger", LEDGER];
    product.run(arguments).report().verdict("unit")
}

fn by_the_old_ledger(world: World) -> String {
    let server = Server::start(world);
    let product = Product::new(&server);
    import_old_export(&product);
    verdict(&product)
}

/// `flake` flipped too long ago for anything but the ledger to know, and number 7 ran `ours`.
fn after_a_flip_of(flake: Job, ours: Job) -> World {
    let mut world = pull_with([ours]);
    let run = world.pull(1).push(20 * DAY).ci([flake]);
    run.rerun([pass("unit")]);
    world
}

fn by_a_new_ledger(flake: Job, ours: Job) -> String {
    let (_server, product) = synced(after_a_flip_of(flake, ours));
    verdict(&product)
}

#[test]
fn a_flake_in_an_old_ledger_is_still_recognised() {
    for (job, expected) in [
        (invoice("pending"), FLAKY),
        (worker("(pid=125) is gone"), FLAKY),
        (worker("(pid=125) is stuck"), REAL),
        (api_total(), FLAKY),
        (total_in("services/api", "unit", "KeyError: 'tax'"), REAL),
    ] {
        assert_eq!(by_the_old_ledger(pull_with([job])), expected);
    }
}

#[test]
fn a_new_ledger_tells_a_late_difference_and_another_service_apart() {
    let billing = total_in("services/billing", "unit", log::WRONG_TOTAL);
    for (flake, ours, expected) in [
        (invoice("pending"), invoice("pending"), FLAKY),
        (invoice("pending"), invoice("100"), REAL),
        (worker("(pid=7) is gone"), worker("(pid=9) is gone"), FLAKY),
        (api_total(), api_total(), FLAKY),
        (api_total(), billing, REAL),
    ] {
        assert_eq!(by_a_new_ledger(flake, ours), expected);
    }
}

#[test]
fn a_record_that_names_no_folder_fits_a_failure_that_does_and_the_reverse() {
    let log = log::pytest("test_total", log::WRONG_TOTAL).replace("rootdir: ", "");
    let anywhere = || fail("unit", &log);

    assert_eq!(by_a_new_ledger(anywhere(), api_total()), FLAKY);
    assert_eq!(by_a_new_ledger(api_total(), anywhere()), FLAKY);
}

#[test]
fn a_line_of_the_flaky_list_with_a_path_from_the_runners_folder_still_counts() {
    for (file, is_listed) in [("tests/test_cart.py", true), ("tests/test_tax.py", false)] {
        let mut world = pull_with([api_total()]);
        world.pull(1).push(600).ci([api_total()]);
        world.file(FLAKY_LIST, &format!("{file}::test_total\tslow\n"));

        let signals = crate::support::classify(world, 7).signals("unit");

        let is_quarantined = signals.iter().any(|it| it.starts_with("quarantined"));
        assert_eq!(is_quarantined, is_listed, "{signals:?}");
    }
}

#[test]
fn old_and_new_records_of_a_test_are_one_history_and_a_namesake_has_its_own() {
    let mut world = green_base();
    let billing = total_in("services/billing", "billing", log::WRONG_TOTAL);
    let run = world.pull(1).push(600).ci([api_total(), billing]);
    run.rerun([pass("unit"), pass("billing")]);
    let (_server, product) = synced(world);
    import_old_export(&product);

    let report = report(&product);

    let mut flips: Vec<_> = report["tests"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|test| test["name"] == "test_total")
        .map(|test| (test["file"].as_str().unwrap(), test["flips"].as_u64()))
        .collect();
    flips.sort();
    assert_eq!(
        flips,
        [
            ("services/api/tests/test_cart.py", Some(2)),
            ("services/billing/tests/test_cart.py", Some(1))
        ]
    );
}

#[test]
fn an_error_in_old_and_new_records_counts_as_one() {
    let mut world = green_base();
    let newest = total_in("services/api", "unit", "KeyError: 'tax'");
    for (number, minutes_ago, job) in [(1, 900, api_total()), (2, 600, newest)] {
        let run = world.pull(number).push(minutes_ago).ci([job]);
        run.rerun([pass("unit")]);
    }
    let (_server, product) = synced(world);
    let usual_error = || report(&product)["tests"][0]["error"].clone();
    assert_eq!(usual_error(), "KeyError: 'tax'");

    import_old_export(&product);

    assert_eq!(usual_error(), log::WRONG_TOTAL);
}

/// Gives each failure its coarse fingerprint as its only one.
fn make_old(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_old),
        Value::Object(fields) => {
            if let Some(coarse) = fields.remove("coarse_fingerprint") {
                fields.insert("fingerprint".to_owned(), coarse);
            }
            fields.values_mut().for_each(make_old);
        }
        _ => {}
    }
}

#[test]
fn a_failure_in_an_old_snapshot_is_found_in_a_new_ledger() {
    for (flake, expected) in [(invoice("pending"), FLAKY), (wrong_total(), REAL)] {
        let (_server, product) = synced(after_a_flip_of(flake, invoice("pending")));
        product.run(["7", "--since", "3d", "--save-snapshot", "new.json"]);
        let mut snapshot: Value = serde_json::from_str(&product.read("new.json")).unwrap();
        make_old(&mut snapshot);
        product.write("old.json", snapshot.to_string());

        let outcome = product.run(["--snapshot", "old.json", "--ledger", LEDGER]);

        assert_eq!(outcome.report().verdict("unit"), expected);
    }
}
