//! `go test`, plain, with `-v` and with `-json`.
//!
//! `package` works out which test printed each line and how the test binary ended, `output` finds the error in one
//! test's lines, and `trace` reads goroutine dumps. `json` turns events back into each package's text.

mod json;
pub(in crate::extract) mod output;
mod package;
#[cfg(test)]
mod tests;
pub(super) mod trace;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use self::package::{Ending, Package, PackageResult};
use super::{RawFailure, Runner, RunnerOutput};
use crate::extract::identity::mask;
use crate::text::regex;

pub(in crate::extract) const RUNNER: Runner = Runner {
    name: "go-test",
    markers: &[
        "--- FAIL: ",
        "--- PASS: ",
        "FAIL\t",
        r"FAIL\t",
        "panic: test timed out",
    ],
    wraps: &[],
    parse,
};

/// Past this size, a message takes in no more errors from repeats of its test.
const MAX_MERGED_BYTES: usize = 2_000;

/// A line of a test binary's output, and its place in the step.
#[derive(Debug, Clone, Copy)]
pub(in crate::extract) struct Line<'a> {
    pub index: usize,
    pub text: &'a str,
}

pub(super) fn parse(lines: &[&str]) -> RunnerOutput {
    let mut events = json::Streams::default();
    let mut text = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if !events.accept(index, line) {
            text.push((
                Line {
                    index,
                    text: without_log_prefix(line),
                },
                None,
            ));
        }
    }
    let mut totals = Totals::default();
    totals.read(text.into_iter(), None);
    for (package, stream) in events.packages() {
        totals.read(stream.lines(), Some(package));
    }
    totals.into_output()
}

/// Go programs that run `go test` often relay its output through the `log` package.
fn without_log_prefix(line: &str) -> &str {
    if line.as_bytes().get(4) != Some(&b'/') {
        return line;
    }
    regex!(r"^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d ")
        .find(line)
        .map_or(line, |prefix| &line[prefix.end()..])
}

/// What all the packages of a step add up to.
#[derive(Default)]
struct Totals {
    failed: Vec<RawFailure>,
    positions: HashMap<(Option<String>, String), usize>,
    /// Packages that hold a failure for which no test could be listed.
    unexplained: HashSet<Option<String>>,
    unbuilt: HashSet<String>,
    unfinished: bool,
    ran: Option<usize>,
    has_failed_without_a_total: bool,
}

impl Totals {
    /// Reads lines, each with the test that printed it where that is known already.
    fn read<'a>(
        &mut self,
        lines: impl Iterator<Item = (Line<'a>, Option<&'a str>)>,
        known_package: Option<&str>,
    ) {
        let mut package = Package::default();
        for (line, test) in lines {
            match package_line(line.text) {
                Some(PackageLine::Unbuilt(path)) => {
                    self.unbuilt.insert(path.to_owned());
                }
                Some(PackageLine::Failed(path)) => {
                    self.add(
                        std::mem::take(&mut package).finish(Ending::Failed, Some(path)),
                        Some(path),
                    );
                }
                Some(PackageLine::Passed) => self.add(
                    std::mem::take(&mut package).finish(Ending::Passed, None),
                    None,
                ),
                None => package.read(line, test),
            }
        }
        self.add(
            package.finish(Ending::Unknown, known_package),
            known_package,
        );
    }

    fn add(&mut self, result: PackageResult, path: Option<&str>) {
        self.unfinished |= result.died;
        self.ran = self
            .ran
            .into_iter()
            .chain(result.ran)
            .reduce(usize::saturating_add);
        self.has_failed_without_a_total |= result.ran.is_none() && !result.failed.is_empty();
        if result.has_unlisted_failure {
            self.unexplained.insert(path.map(str::to_owned));
        }
        for failure in result.failed {
            match self
                .positions
                .entry((failure.scope.clone(), failure.name.clone()))
            {
                Entry::Occupied(position) => {
                    merge_repeat(&mut self.failed[*position.get()], &failure)
                }
                Entry::Vacant(position) => {
                    position.insert(self.failed.len());
                    self.failed.push(failure);
                }
            }
        }
    }

    fn into_output(self) -> RunnerOutput {
        let ran_and_failed = self.failed.len() + self.unexplained.len();
        // By itself, a package that does not build is no test failure.
        let counted = if ran_and_failed == 0 {
            0
        } else {
            ran_and_failed + self.unbuilt.len()
        };
        let ran = self.ran.filter(|_| !self.has_failed_without_a_total);
        RunnerOutput {
            failed: self.failed,
            retried: Vec::new(),
            counted,
            ran,
            unfinished: self.unfinished,
        }
    }
}

/// With `-count`, a test can fail in two ways, and the first must not stand for the second.
fn merge_repeat(first: &mut RawFailure, repeat: &RawFailure) {
    if first.message.len() < MAX_MERGED_BYTES
        && !mask(&first.message).contains(&mask(&repeat.message))
    {
        first.message = format!("{}\n{}", first.message, repeat.message);
    }
}

/// The line with which the `go` command closes a package's output.
enum PackageLine<'a> {
    Passed,
    Failed(&'a str),
    Unbuilt(&'a str),
}

fn package_line(text: &str) -> Option<PackageLine<'_>> {
    if text.starts_with("ok ") {
        return regex!(r"^ok\s+\S+\s+(?:\d+\.\d+s|\(cached\))")
            .is_match(text)
            .then_some(PackageLine::Passed);
    }
    let rest = text.strip_prefix("FAIL")?;
    let found =
        regex!(r"^\s+(\S+)\s+(?:\d+\.\d+s(?:\s|$)|(\[(?:build|setup) failed\]))").captures(rest)?;
    let path = found.get(1)?.as_str();
    Some(if found.get(2).is_some() {
        PackageLine::Unbuilt(path)
    } else {
        PackageLine::Failed(path)
    })
}
