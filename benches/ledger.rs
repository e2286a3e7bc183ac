//! How `ledger report` grows with the ledger. Run it with `cargo bench --bench ledger`, with `-- RUNS…` for other sizes.
//!
//! The ledgers are invented, and built by `ledger import`. Seconds are those of the whole process.

#[path = "../tests/support/mod.rs"]
mod support;

use std::io::{self, Write};
use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use support::Product;

const REPO: &str = "acme/shop";
const JOBS: u64 = 50;
const TESTS_A_JOB: u64 = 10;
const RUNS: [u64; 2] = [200, 2_000];
/// Each test flips once in this many runs.
const RUNS_A_FLIP: u64 = 50;
const REPEATS: usize = 5;

/// A test is observed only from its first failure on, so all flip in the first run.
fn flips_in(run: u64, job: u64, test: u64) -> bool {
    run == 1 || (run + job + test * (RUNS_A_FLIP / TESTS_A_JOB)).is_multiple_of(RUNS_A_FLIP)
}

fn failure(job: u64, test: u64) -> Value {
    let file = format!("tests/test_shelf_{job}.py");
    json!({
        "name": format!("test_shelf_{job}_item_{test}"), "file": file, "runner": "pytest",
        "error": "TimeoutError: the shelf did not answer in 5 seconds",
        "fingerprint": format!("{job:032x}{test:032x}"), "trace_files": [file, "shop/shelf.py"],
    })
}

/// One job in one run: it passes, at once or on a rerun.
fn tries(run: u64, job: u64, time: Timestamp) -> Vec<Value> {
    let execution = |attempt: u64, results: Value| {
        json!({
            "type": "execution", "repo": REPO, "workflow": "1", "job": format!("unit ({job})"), "run_id": run,
            "sha": format!("{run:040x}"), "attempt": attempt, "job_id": (run * JOBS + job) * 2 + attempt,
            "branch": "main", "is_push": true, "time": time, "results": results,
        })
    };
    let failures: Vec<Value> = (0..TESTS_A_JOB)
        .filter(|test| flips_in(run, job, *test))
        .map(|test| failure(job, test))
        .collect();
    if failures.is_empty() {
        return vec![execution(1, Value::Null)];
    }
    let url = format!("https://github.example/{REPO}/actions/runs/{run}/job/{job}");
    let results = json!({ "url": url, "seconds": 300, "failures": failures, "tests_run": 400 });
    vec![execution(1, results), execution(2, Value::Null)]
}

/// The export, and how often its tests are observed: each once in every try of its job.
fn export(runs: u64) -> (String, u64) {
    let mut text = format!(
        "{}\n{}\n",
        json!({ "type": "ledger_export", "schema_version": 1 }),
        json!({ "type": "repository", "repo": REPO, "default_branch": "main" })
    );
    let (now, mut observations) = (Timestamp::now(), 0);
    for run in 1..=runs {
        let time = now - SignedDuration::from_mins(20 * (runs - run + 1).cast_signed());
        let synced = json!({ "type": "run", "repo": REPO, "id": run, "attempt": 2, "branch": "main", "time": time });
        let executions: Vec<Value> = (0..JOBS).flat_map(|job| tries(run, job, time)).collect();
        observations += executions.len() as u64 * TESTS_A_JOB;
        text.extend(
            [synced]
                .iter()
                .chain(&executions)
                .map(|line| format!("{line}\n")),
        );
    }
    (text, observations)
}

/// The fastest of several reports, in seconds.
fn time_report(product: &Product, observations: u64) -> f64 {
    let once = |_| {
        let start = Instant::now();
        let outcome = product.run(["ledger", "report", "--format", "json"]);
        let seconds = start.elapsed().as_secs_f64();
        let report = outcome.report();
        let tests = report["tests"].as_array().expect("the tests are a list");
        assert_eq!(tests.len() as u64, JOBS * TESTS_A_JOB);
        assert_eq!(
            tests
                .iter()
                .filter_map(|test| test["observations"].as_u64())
                .sum::<u64>(),
            observations
        );
        seconds
    };
    (0..REPEATS).map(once).fold(f64::INFINITY, f64::min)
}

fn main() -> io::Result<()> {
    let asked: Vec<u64> = std::env::args()
        .filter_map(|argument| argument.parse().ok())
        .collect();
    let mut out = io::stdout().lock();
    writeln!(out, "{:>6} {:>13} {:>8}", "runs", "observations", "seconds")?;
    for &runs in if asked.is_empty() { &RUNS[..] } else { &asked } {
        let (product, (text, observations)) = (Product::offline(), export(runs));
        product.write("export.jsonl", text);
        product.run(["ledger", "import", "export.jsonl"]).success();
        writeln!(
            out,
            "{runs:>6} {observations:>13} {:>8.3}",
            time_report(&product, observations)
        )?;
    }
    Ok(())
}
