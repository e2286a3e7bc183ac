//! Files that version 1 wrote must open whole in every later release. The samples are never edited.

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
    assert_is_kept(&sample("ledger/v1.jsonl"), &export(product));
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
    assert_is_kept(&sample("snapshots/v1.json"), &product.read("again.json"));
}
