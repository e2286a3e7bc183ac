//! What a verdict costs on a busy repository. Run it with `cargo bench --bench classify`.
//!
//! The repository is invented, and the tests' own GitHub serves it on the loopback interface with 100 ms of latency.
//! The pull request has a known flake and a real failure. No history settles the second, so every mode reads all that
//! it may. Seconds are those of the whole process.
//!
//! A second table times the verdict alone, from a saved snapshot, where thousands of tests fail beside thousands of
//! changed files. Twice the size should take about twice as long.

#[path = "../tests/support/mod.rs"]
mod support;

use std::io::{self, Write};
use std::time::{Duration, Instant};

use support::world::{DAY, Job};
use support::{Port, Product, Server, World, fail, log, pass};

const LATENCY: Duration = Duration::from_millis(100);
const OTHER_PULLS: u64 = 120;
const PUSHES_A_PULL: i64 = 2;
const BASE_COMMITS: i64 = 80;
const SHARDS: u64 = 8;
const QUIET_LINES_A_LOG: usize = 2_000;
const JUDGED: u64 = OTHER_PULLS + 1;
/// Failing tests and changed files. The last are the most that are kept, and that GitHub lists.
const LARGE_CHANGES: [(usize, usize); 3] = [(1_250, 750), (2_500, 1_500), (5_000, 3_000)];
const PACKAGES: usize = 50;

fn shard(number: u64) -> String {
    format!("unit ({})", number % SHARDS)
}

fn failing(shard_number: u64, test: &str, error: &str) -> Job {
    let install: String = (0..QUIET_LINES_A_LOG)
        .map(|line| format!("Collecting package-{line}==1.0.{line}\n"))
        .collect();
    fail(
        &shard(shard_number),
        log::step("pip install .", &install) + &log::pytest(test, error),
    )
}

/// Every shard, and all pass but for `failures`.
fn jobs(failures: impl IntoIterator<Item = Job>) -> Vec<Job> {
    let mut jobs: Vec<Job> = failures.into_iter().collect();
    let passing: Vec<String> = (0..SHARDS)
        .map(shard)
        .filter(|name| jobs.iter().all(|job| job.name != *name))
        .collect();
    jobs.extend(passing.iter().map(|name| pass(name)));
    jobs
}

/// One pull request in ten met the flake and reran it, and three in ten first broke a test of their own.
fn busy_repository() -> World {
    let flake = || failing(0, "test_total", log::WRONG_TOTAL);
    let mut world = World::new();
    for commit in 1..=BASE_COMMITS {
        world.commit(6 * DAY * commit / BASE_COMMITS).ci(jobs([]));
    }
    for (number, opened) in (1..=OTHER_PULLS).zip((200..).step_by(60)) {
        let first = world.pull(number).push(opened);
        match number % 10 {
            0 => first.ci(jobs([flake()])).rerun([pass(&shard(0))]),
            1..=3 => first.ci(jobs([failing(
                number,
                &format!("test_shelf_{number}"),
                "KeyError: 'shelf'",
            )])),
            _ => first.ci(jobs([])),
        };
        for push in 1..PUSHES_A_PULL {
            world.pull(number).push(opened - 20 * push).ci(jobs([]));
        }
    }
    world
        .pull(JUDGED)
        .files(["shop/stock.py"])
        .push(30)
        .ci(jobs([flake(), failing(1, "test_vat", "KeyError: 'rate'")]));
    world
}

/// Each test has a file of its own, and none of those is changed, so no search through the change ends early.
fn large_change(tests: usize, files: usize) -> World {
    let test = |number: usize| {
        let package = number % PACKAGES;
        format!(
            "FAILED packages/p{package}/tests/test_case{number}.py::test_it - {}\n",
            log::WRONG_TOTAL
        )
    };
    let failures: String = (0..tests).map(test).collect();
    let output = format!(
        "{:=^80}\ncollected {tests} items\n\n{:=^80}\n{failures}{:=^80}",
        " test session starts ",
        " short test summary info ",
        format!(" {tests} failed in 9.52s "),
    );
    let file = |number: usize| format!("packages/p{}/src/part{number}.py", number % PACKAGES);
    let mut world = World::new();
    world.commit(DAY).ci([pass("unit")]);
    world
        .pull(JUDGED)
        .files((0..files).map(file))
        .push(30)
        .ci([fail("unit", log::failed_step("pytest --tb=no", &output))]);
    world
}

fn measure_a_large_change(tests: usize, files: usize, samples: usize) -> Duration {
    let server = Server::start(large_change(tests, files));
    let product = Product::new(&server);
    product
        .run([&JUDGED.to_string(), "--save-snapshot", "saved.json"])
        .success();
    let mut times = Vec::new();
    for _ in 0..samples {
        let start = Instant::now();
        let report = product.run(["--snapshot", "saved.json"]).report();
        times.push(start.elapsed());
        let against = report.check("unit")["counter_signals"].to_string();
        assert!(
            against.contains(&format!("{tests} tests fail")),
            "{against}"
        );
    }
    times.sort();
    times[times.len() / 2]
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    time: Duration,
    requests: usize,
    downloads: usize,
}

/// A fast wrong answer is worth nothing, so the verdicts are checked too.
fn measure(server: &Server, product: &Product, flags: &[&str]) -> Cost {
    let start = Instant::now();
    let outcome = product.run([JUDGED.to_string().as_str()].iter().chain(flags));
    let time = start.elapsed();
    assert_eq!(
        outcome.report().each("classifications", "classification"),
        ["genuine", "flaky"]
    );
    let exchanges = server.take_exchanges();
    let downloads = exchanges
        .iter()
        .filter(|exchange| exchange.request.port == Port::Blobs)
        .count();
    Cost {
        time,
        requests: exchanges.len() - downloads,
        downloads,
    }
}

fn main() -> io::Result<()> {
    // `cargo test` runs this without the flag, only to see that it works.
    let samples = if std::env::args().any(|argument| argument == "--bench") {
        5
    } else {
        1
    };
    let world = busy_repository();
    let runs = world.runs().count();
    let server = Server::start(world);
    server.set_latency(LATENCY);

    let mut rows =
        ["default, cold", "default, repeated", "--deep, cold"].map(|mode| (mode, Vec::new()));
    for _ in 0..samples {
        let (product, fresh) = (Product::new(&server), Product::new(&server));
        let ways: [(&Product, &[&str]); 3] =
            [(&product, &[]), (&product, &[]), (&fresh, &["--deep"])];
        for ((_, costs), (product, flags)) in rows.iter_mut().zip(ways) {
            costs.push(measure(&server, product, flags));
        }
    }

    let mut out = io::stdout().lock();
    writeln!(
        out,
        "{runs} runs of {SHARDS} jobs, {LATENCY:?} of latency, the median of {samples}\n"
    )?;
    writeln!(
        out,
        "{:<18} {:>8} {:>13} {:>10}",
        "mode", "seconds", "API requests", "downloads"
    )?;
    for (mode, mut costs) in rows {
        costs.sort();
        let Cost {
            time,
            requests,
            downloads,
        } = &costs[costs.len() / 2];
        writeln!(
            out,
            "{mode:<18} {:>8.2} {requests:>13} {downloads:>10}",
            time.as_secs_f64()
        )?;
    }

    writeln!(out, "\nfailing tests  changed files  seconds")?;
    // One size shows that it works.
    for (tests, files) in LARGE_CHANGES.into_iter().take(samples) {
        let seconds = measure_a_large_change(tests, files, samples).as_secs_f64();
        writeln!(out, "{tests:>13} {files:>14} {seconds:>8.2}")?;
    }
    Ok(())
}
