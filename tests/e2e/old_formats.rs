//! Files that a release wrote must open whole in every later release. The samples are never edited.

use serde_json::Value;

use crate::ledger_stories::*;
use crate::stories::*;
use crate::support::Product;

fn sample(path: &str) -> Vec<u8> {
    std::fs::read(format!("{}/fixtures/{path}", env!("CARGO_MANIFEST_DIR")))
        .expect("the sample exists")
}

/// A later version may add fields, and may lose none.
fn is_kept(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), _) => old
            .iter()
            .all(|(key, old)| key == "schema_version" || is_kept(old, &new[key])),
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_kept(old, new))
        }
        _ => old == new,
    }
}

fn assert_is_kept(old: &[u8], new: &str) {
    let values = |bytes: &[u8]| -> Value {
        serde_json::Deserializer::from_slice(bytes)
            .into_iter::<Value>()
            .map(|value| value.expect("it is JSON"))
            .collect()
    };
    assert!(is_kept(&values(old), &values(new.as_bytes())), "{new}");
}

/// The sample's dates are long past, so no status changes with today's.
fn assert_holds_the_sample(product: &Product) {
    let text = export(product);
    let records = text.strip_suffix("{\"type\":\"end\"}\n");
    assert_is_kept(
        &sample("ledger/v1.jsonl"),
        records.expect("an export has an end"),
    );
    assert_eq!(report(product)["coverage"]["complete"], false);
    assert_eq!(
        standings(&report(product)),
        ["test_total active 2/2", "test_payment quarantined 1/1"]
    );
}

#[test]
fn a_version_1_ledger_opens_whole() {
    let product = Product::offline();
    product.write(LEDGER, sample("ledger/v1.sqlite"));

    assert_holds_the_sample(&product);
}

#[test]
fn a_version_1_export_imports_whole() {
    let product = Product::offline();
    product.write("v1.jsonl", sample("ledger/v1.jsonl"));

    ledger(&product, "import v1.jsonl").success();

    assert_holds_the_sample(&product);
}

#[test]
fn a_version_2_ledger_and_its_export_open_whole() {
    let (opened, imported) = (Product::offline(), Product::offline());
    opened.write(LEDGER, sample("ledger/v2.sqlite"));
    imported.write("v2.jsonl", sample("ledger/v2.jsonl"));
    ledger(&imported, "import v2.jsonl").success();

    for product in [opened, imported] {
        assert_is_kept(&sample("ledger/v2.jsonl"), &export(&product));
        let report = report(&product);
        assert_eq!(report["coverage"]["complete"], true);
        assert_eq!(report.each("jobs", "name"), ["unit", "docs"]);
        assert_eq!(report["tests"][0]["owners"][0], "@acme/cart");
    }
}

#[test]
fn a_version_1_snapshot_opens_whole() {
    let product = Product::offline();
    product.write("v1.json", sample("snapshots/v1.json"));

    let report = product
        .run(["--snapshot", "v1.json", "--save-snapshot", "again.json"])
        .report();

    assert_eq!(
        [report.verdict("unit"), report.verdict("types")],
        [FLAKY, "deterministic change fix"]
    );
    assert_eq!(product.run(["--snapshot", "again.json"]).report(), report);
    let old: Value = serde_json::from_str(&product.read("v1.json")).unwrap();
    let new: Value = serde_json::from_str(&product.read("again.json")).unwrap();
    let new_runs = [&new["subject"]["runs"], &new["history"]["runs"]]
        .map(items)
        .concat();
    assert_eq!(new_runs.len(), items(&old["runs"]).len());
    for old_run in items(&old["runs"]) {
        let new_run = new_runs
            .iter()
            .find(|run| run["key"] == old_run["key"])
            .unwrap();
        let (old_jobs, new_jobs) = (items(&old_run["jobs"]), items(&new_run["jobs"]));
        assert_eq!(old_jobs.len(), new_jobs.len());
        for (old_job, new_job) in old_jobs.iter().zip(&new_jobs) {
            for field in [
                "name",
                "outcome",
                "started_at",
                "url",
                "annotations",
                "summary",
                "log",
            ] {
                assert!(
                    is_kept(&old_job[field], &new_job[field]),
                    "{field} of {old_job}"
                );
            }
        }
    }
    for (was, is) in [
        ("/config", "/repository/config"),
        ("/flaky_list", "/repository/flaky_list"),
        ("/pull/files", "/subject/files"),
        ("/gaps", "/subject/gaps"),
        ("/others", "/history/pulls"),
        ("/recorded", "/history/ledger"),
    ] {
        assert!(
            is_kept(old.pointer(was).unwrap(), new.pointer(is).unwrap()),
            "{was}"
        );
    }
}

fn items(list: &Value) -> Vec<Value> {
    list.as_array().expect("it is a list").clone()
}

#[test]
fn a_version_2_snapshot_opens_whole() {
    let product = Product::offline();
    product.write("v2.json", sample("snapshots/v2.json"));

    let report = product
        .run(["--snapshot", "v2.json", "--save-snapshot", "again.json"])
        .report();

    assert_eq!(report.verdict("unit"), FLAKY);
    assert_is_kept(&sample("snapshots/v2.json"), &product.read("again.json"));
}
