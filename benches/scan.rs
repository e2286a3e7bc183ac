//! How fast `inspect` reads a large log, beside `grep` on the same file. Run it with `cargo bench --bench scan`.
//!
//! Both are timed as whole processes. A quiet log is a server's access lines around one failure. In a noisy one every
//! tenth line holds the word "error", so that no stretch can be skipped.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use divan::Bencher;
use divan::counter::BytesCount;

const FAILURE: &str = "--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: got 1, want 2\nFAIL\nFAIL\tshop/cart\t0.01s\n";
const LOGS: [&str; 4] = [
    "quiet, 20 MB",
    "quiet, 200 MB",
    "noisy, 20 MB",
    "noisy, 200 MB",
];

fn main() {
    divan::main();
}

fn write_log(path: &Path, name: &str) -> std::io::Result<()> {
    let lines = if name.contains("200") {
        2_400_000
    } else {
        240_000
    };
    let mut file = BufWriter::new(File::create(path)?);
    for line in 0..lines {
        let outcome = if name.starts_with("noisy") && line % 10 == 0 {
            "error"
        } else {
            "200"
        };
        writeln!(
            file,
            "2026-01-02T03:04:05.{line:07}Z [server] GET /api/v1/orders/{} {outcome} {}.{} ms - 512",
            line % 9973,
            line % 40,
            line % 997
        )?;
    }
    file.write_all(FAILURE.as_bytes())?;
    file.flush()
}

fn time(bencher: Bencher, name: &str, command: impl Fn(&Path) -> Command + Sync) {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let path: PathBuf = folder.path().join("job.log");
    write_log(&path, name).expect("the log can be written");
    let size = path.metadata().expect("the log exists").len();
    // grep stops at the first match when it writes to /dev/null, so the output is read.
    bencher.counter(BytesCount::new(size)).bench(|| {
        assert!(
            command(&path)
                .stdin(Stdio::null())
                .output()
                .expect("the command starts")
                .status
                .success()
        );
    });
}

#[divan::bench(args = LOGS, sample_count = 5, sample_size = 1)]
fn inspect(bencher: Bencher, name: &str) {
    time(bencher, name, |path| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ci-flake-classifier"));
        command.arg("inspect").arg(path);
        command
    });
}

#[divan::bench(args = LOGS, sample_count = 5, sample_size = 1)]
fn grep(bencher: Bencher, name: &str) {
    time(bencher, name, |path| {
        let mut command = Command::new("grep");
        command
            .env("LC_ALL", "C")
            .args(["-cE", "FAIL|[Ee]rror|panicked"])
            .arg(path);
        command
    });
}
