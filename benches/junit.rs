//! How fast `inspect` reads a large JUnit report, as a whole process. Run it with `cargo bench --bench junit`.
//!
//! A report of many failures takes its time by the failure, and not by the byte, so it comes in two sizes.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use divan::Bencher;
use divan::counter::{BytesCount, ItemsCount};

const CASES_A_SUITE: usize = 100;

struct Shape {
    cases: usize,
    /// One case in this many fails.
    fails_every: usize,
    /// How many lines each case prints.
    lines_of_output: usize,
}

fn main() {
    divan::main();
}

fn write_case(
    file: &mut impl Write,
    class: &str,
    case: usize,
    shape: &Shape,
) -> std::io::Result<()> {
    write!(
        file,
        r#"<testcase classname="{class}" name="addsItem{case}" time="0.{:03}">"#,
        case % 997
    )?;
    if case.is_multiple_of(shape.fails_every) {
        let error = format!("java.lang.AssertionError: expected:&lt;{case}&gt; but was:&lt;0&gt;");
        let frame = format!("\tat {class}.addsItem{case}(CartTest.java:12)");
        write!(
            file,
            "<failure message=\"{error}\">{error}\n{frame}\n</failure>"
        )?;
    } else if case.is_multiple_of(101) {
        write!(file, "<skipped/>")?;
    }
    if shape.lines_of_output > 0 {
        write!(file, "<system-out><![CDATA[")?;
        for line in 0..shape.lines_of_output {
            writeln!(
                file,
                "10:00:01.123 [main] INFO shop.Orders - order {line} of cart {case} is saved"
            )?;
        }
        write!(file, "]]></system-out>")?;
    }
    writeln!(file, "</testcase>")
}

fn write_report(path: &Path, shape: &Shape) -> std::io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(
        file,
        r#"<?xml version="1.0" encoding="UTF-8"?><testsuites>"#
    )?;
    for suite in 0..shape.cases / CASES_A_SUITE {
        let class = format!("org.shop.Cart{suite}Test");
        writeln!(
            file,
            r#"<testsuite name="{class}" tests="{CASES_A_SUITE}">"#
        )?;
        for case in 0..CASES_A_SUITE {
            write_case(&mut file, &class, suite * CASES_A_SUITE + case, shape)?;
        }
        writeln!(file, "</testsuite>")?;
    }
    writeln!(file, "</testsuites>")?;
    file.flush()
}

fn time(bencher: Bencher, shape: &Shape) {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let path = folder.path().join("junit.xml");
    write_report(&path, shape).expect("the report can be written");
    let size = path.metadata().expect("the report exists").len();
    let bencher = bencher
        .counter(BytesCount::new(size))
        .counter(ItemsCount::new(shape.cases));
    bencher.bench(|| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ci-flake-classifier"));
        command.arg("inspect").arg(&path).stdin(Stdio::null());
        assert!(
            command
                .output()
                .expect("the command starts")
                .status
                .success()
        );
    });
}

#[divan::bench(sample_count = 5, sample_size = 1)]
fn mostly_passing(bencher: Bencher) {
    let shape = Shape {
        cases: 500_000,
        fails_every: 10_000,
        lines_of_output: 0,
    };
    time(bencher, &shape);
}

#[divan::bench(sample_count = 5, sample_size = 1)]
fn mostly_passing_with_output(bencher: Bencher) {
    let shape = Shape {
        cases: 100_000,
        fails_every: 10_000,
        lines_of_output: 10,
    };
    time(bencher, &shape);
}

#[divan::bench(args = [500, 5_000], sample_count = 5, sample_size = 1)]
fn all_failing(bencher: Bencher, cases: usize) {
    let shape = Shape {
        cases,
        fails_every: 1,
        lines_of_output: 0,
    };
    time(bencher, &shape);
}
