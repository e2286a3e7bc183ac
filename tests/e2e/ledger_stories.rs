//! What the ledger's tests share.

use serde_json::Value;

use crate::support::{Product, Report, Server, World};

pub const LEDGER: &str = "ledger.sqlite";
pub const FLAKY_LIST: &str = ".github/flaky-tests.txt";

/// Runs `ledger` with these words, on the ledger in the working directory.
pub fn ledger(product: &Product, words: &str) -> crate::support::Outcome {
    product.run(
        ["ledger", "--ledger", LEDGER]
            .into_iter()
            .chain(words.split(' ')),
    )
}

pub fn sync(product: &Product) -> Report {
    ledger(product, "sync --since 80d --format json").report()
}

pub fn export(product: &Product) -> String {
    ledger(product, "export").success()
}

pub fn report(product: &Product) -> Report {
    ledger(product, "report --format json").report()
}

pub fn synced(world: World) -> (Server, Product) {
    let server = Server::start(world);
    let product = Product::new(&server);
    let summary = sync(&product);
    assert_eq!(summary["complete"], true, "{summary:?}");
    (server, product)
}

pub fn report_on(world: World) -> Report {
    report(&synced(world).1)
}

/// Each test as its name, status and flips of failures, as in `test_total active 1/2`.
pub fn standings(report: &Report) -> Vec<String> {
    let describe = |test: &Value| {
        let [name, status] =
            ["name", "status"].map(|field| test[field].as_str().unwrap_or_default());
        format!("{name} {status} {}/{}", test["flips"], test["failures"])
    };
    report["tests"]
        .as_array()
        .expect("the tests are a list")
        .iter()
        .map(describe)
        .collect()
}
