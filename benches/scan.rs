//! How fast `inspect` reads a large log, beside `grep` on the same file. Run it with
//! `cargo bench --bench scan`.
//!
//! Both are timed as whole processes. Each log is 100 MB of one kind of invented noise before one
//! failure. All but the quiet one have a word such as "error" in every block.

use std::fmt;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use divan::Bencher;
use divan::counter::BytesCount;

const BYTES: usize = 100_000_000;
const FAILURE: &str = "--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: got 1, want 2\nFAIL\nFAIL\tshop/cart\t0.01s\n";

/// A kind of noise, and its lines for a number.
struct Noise(&'static str, fn(usize) -> String);

const NOISES: &[Noise] = &[
    Noise("quiet", |n| {
        format!("[server] GET /api/orders/{n} 200 {} ms", n % 40)
    }),
    Noise("logged errors", |n| {
        format!("{{\"level\":\"error\",\"order\":{n},\"msg\":\"payment failed\"}}")
    }),
    Noise("logged traces", |n| {
        let frames = "\n\tat shop.web.Chain.next(Chain.java:31)".repeat(15);
        format!(
            "ERROR [pool-{}] order {n}\njava.io.IOException: closed{frames}",
            n % 8
        )
    }),
    Noise("passing Go tests", |n| {
        format!("=== RUN   Test{0}\n--- PASS: Test{0} (0.01s)", name(n))
    }),
    Noise("coloured passes", |n| {
        format!("  \x1b[32m✔\x1b[0m reports an error for {}", name(n))
    }),
    Noise("warnings", |n| {
        format!(
            "lib/{}.cc:{n}:9: warning: 'on_error' is deprecated",
            name(n)
        )
    }),
    Noise("BuildKit", |n| {
        format!(
            "#{} {}.5 checking for strerror in {}... yes",
            n % 90,
            n % 700,
            name(n)
        )
    }),
    Noise("groups", |n| {
        format!("##[group]{}\ndone\n##[endgroup]", name(n))
    }),
];

impl fmt::Display for Noise {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.0)
    }
}

fn main() {
    divan::main();
}

/// Letters alone, so that lines differ in more than their digits.
fn name(number: usize) -> String {
    let letter = |digit: u8| char::from(digit - b'0' + b'k');
    number.to_string().bytes().map(letter).collect()
}

fn write_log(path: &Path, bytes: usize, lines: fn(usize) -> String) -> std::io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    let (mut number, mut written) = (0, 0);
    while written < bytes {
        number += 1;
        for line in lines(number).lines() {
            let line = format!("2026-01-02T03:04:05.{:07}Z {line}\n", number % 10_000_000);
            file.write_all(line.as_bytes())?;
            written += line.len();
        }
    }
    file.write_all(FAILURE.as_bytes())?;
    file.flush()
}

fn time(bencher: Bencher, bytes: usize, lines: fn(usize) -> String, argv: &[&str]) {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let path = folder.path().join("job.log");
    write_log(&path, bytes, lines).expect("the log can be written");
    // grep stops at the first match when it writes to /dev/null, so the output is read.
    bencher.counter(BytesCount::new(bytes)).bench(|| {
        let mut command = Command::new(argv[0]);
        command.args(&argv[1..]).arg(&path);
        let output = command.env("LC_ALL", "C").stdin(Stdio::null()).output();
        assert!(output.expect("the command starts").status.success());
    });
}

const INSPECT: &[&str] = &[env!("CARGO_BIN_EXE_ci-flake-classifier"), "inspect"];

#[divan::bench(args = NOISES, sample_count = 5, sample_size = 1)]
fn inspect(bencher: Bencher, noise: &Noise) {
    time(bencher, BYTES, noise.1, INSPECT);
}

#[divan::bench(args = NOISES, sample_count = 5, sample_size = 1)]
fn grep(bencher: Bencher, noise: &Noise) {
    time(
        bencher,
        BYTES,
        noise.1,
        &["grep", "-cE", "FAIL|[Ee]rror|panicked"],
    );
}

/// Nothing of such a log can be dropped. Ten times the bytes should take ten times as long.
#[divan::bench(args = [300_000, 3_000_000], sample_count = 3, sample_size = 1)]
fn failed_steps(bencher: Bencher, bytes: usize) {
    let step = |n| {
        let failure = FAILURE.replace("Total", &name(n));
        format!(
            "##[group]Run go test\ngo test\nshell: bash\n##[endgroup]\n{failure}\
             ##[error]Process completed with exit code 1."
        )
    };
    time(bencher, bytes, step, INSPECT);
}

/// Nothing but failing tests, in one step. Ten times the bytes should take ten times as long.
#[divan::bench(args = [2_000_000, 20_000_000], sample_count = 3, sample_size = 1)]
fn failing_tests(bencher: Bencher, bytes: usize) {
    let test = |n| format!("--- FAIL: TestCase{n} (0.00s)\n    cart_test.go:9: got {n}, want 0\n");
    time(bencher, bytes, test, INSPECT);
}
