//! Damaged and hostile logs.
//!
//! To fuzz, set `PROPTEST_CASES` to a large number and `PROPTEST_RNG_SEED` to any other.

use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};

use super::fixtures::fixture_logs;
use crate::extract::{Findings, Patterns, Scanner};
use crate::text::regex;

static LOGS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    fixture_logs()
        .iter()
        .map(|path| std::fs::read(path).unwrap())
        .collect()
});

/// What slicing, counting and indentation trip over.
#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    "", " ", "    ", "\t", "\n", "\r", "\0", "é", "●", "\u{a0}", "\u{2003}", "\u{feff}", "😀", "İ", "٣", "\x1b[", "0", "-1",
    "18446744073709551615", "99999999999999999999999", ":", "::", "(", ")", "[", "]", "'", "\"", "/", "\\", "=", "_", " > ",
];

fn check<S: Strategy>(cases: u32, values: S, property: impl Fn(S::Value) -> TestCaseResult) {
    let is_set = |name| std::env::var_os(name).is_some();
    let asked = Config::default();
    let config = Config {
        cases: if is_set("PROPTEST_CASES") {
            asked.cases
        } else {
            cases
        },
        rng_seed: if is_set("PROPTEST_RNG_SEED") {
            asked.rng_seed
        } else {
            RngSeed::Fixed(1)
        },
        failure_persistence: None,
        ..asked
    };
    assert_eq!(
        TestRunner::new(config)
            .run(&values, property)
            .map_err(|error| error.to_string()),
        Ok(())
    );
}

fn scan(log: &[u8]) -> Findings {
    Scanner::scan(log, &Patterns::default())
}

fn lines_of(log: &[u8]) -> Vec<Vec<u8>> {
    log.split_inclusive(|byte| *byte == b'\n')
        .map(<[u8]>::to_vec)
        .collect()
}

#[derive(Debug, Clone)]
enum Damage {
    Delete,
    Repeat,
    SwapWith(Index),
    CutLogAfter,
    CutLogBefore,
    CutLine(Index),
    Insert(Index, &'static str),
    Indent(&'static str),
    ReplaceNumbers(&'static str),
    ReplaceSpaces(&'static str),
    SpliceIn { log: Index, from: Index },
}

fn damage() -> impl Strategy<Value = Damage> {
    let (index, awkward) = (any::<Index>, || select(AWKWARD));
    prop_oneof![
        select(vec![
            Damage::Delete,
            Damage::Repeat,
            Damage::CutLogAfter,
            Damage::CutLogBefore
        ]),
        index().prop_map(Damage::SwapWith),
        index().prop_map(Damage::CutLine),
        (index(), awkward()).prop_map(|(at, text)| Damage::Insert(at, text)),
        awkward().prop_map(Damage::Indent),
        awkward().prop_map(Damage::ReplaceNumbers),
        awkward().prop_map(Damage::ReplaceSpaces),
        (index(), index()).prop_map(|(log, from)| Damage::SpliceIn { log, from }),
    ]
}

impl Damage {
    fn apply(&self, lines: &mut Vec<Vec<u8>>, place: Index) {
        if lines.is_empty() {
            return;
        }
        let at = place.index(lines.len());
        let (line, count) = (lines[at].clone(), lines.len());
        let text = String::from_utf8_lossy(&line);
        let split = |column: &Index| line.split_at(column.index(line.len() + 1));
        match self {
            Self::Delete => drop(lines.remove(at)),
            Self::Repeat => lines.insert(at, line),
            Self::SwapWith(other) => lines.swap(at, other.index(count)),
            Self::CutLogAfter => lines.truncate(at + 1),
            Self::CutLogBefore => drop(lines.drain(..at)),
            Self::CutLine(column) => lines[at] = [split(column).0, b"\n"].concat(),
            Self::Insert(column, text) => {
                lines[at] = [split(column).0, text.as_bytes(), split(column).1].concat()
            }
            Self::Indent(margin) => {
                lines[at] = format!("{margin}{}", text.trim_start_matches(' ')).into()
            }
            Self::ReplaceNumbers(by) => {
                lines[at] = regex!(r"\d+").replace_all(&text, *by).into_owned().into()
            }
            Self::ReplaceSpaces(by) => lines[at] = text.replacen(' ', by, 3).into(),
            Self::SpliceIn { log, from } => {
                let other = lines_of(log.get::<Vec<u8>>(&LOGS));
                lines.splice(
                    at..at,
                    other
                        .iter()
                        .skip(from.index(other.len() + 1))
                        .take(30)
                        .cloned(),
                );
            }
        }
    }
}

fn damaged_log() -> impl Strategy<Value = Vec<u8>> {
    (any::<Index>(), vec((damage(), any::<Index>()), 1..12)).prop_map(|(log, damages)| {
        let mut lines = lines_of(log.get::<Vec<u8>>(&LOGS));
        damages
            .iter()
            .for_each(|(damage, place)| damage.apply(&mut lines, *place));
        lines.concat()
    })
}

/// Reads `log` without a panic, and to findings that stay within bounds.
fn is_read_safely(log: &[u8]) -> TestCaseResult {
    let findings = scan(log);
    prop_assert!(
        findings.excerpt.lines().count() <= 20,
        "{}",
        findings.excerpt
    );
    Ok(())
}

#[test]
fn a_damaged_log_is_read_safely() {
    check(400, damaged_log(), |log| is_read_safely(&log));
}

#[test]
fn a_shuffled_log_is_read_safely() {
    let shuffled = any::<Index>()
        .prop_flat_map(|log| Just(lines_of(log.get::<Vec<u8>>(&LOGS))).prop_shuffle());
    check(100, shuffled, |lines| is_read_safely(&lines.concat()));
}

#[test]
fn random_bytes_are_read_safely() {
    check(100, vec(any::<u8>(), 0..2_000), |log| is_read_safely(&log));
}

#[test]
fn the_findings_do_not_depend_on_how_the_bytes_arrive() {
    let blocks_of_noise = "GET /cart 200\n".repeat(1_100);
    check(
        100,
        (any::<Index>(), 0..3_usize, vec(1..5_000_usize, 1..8)),
        |(log, blocks, sizes)| {
            let log = [
                blocks_of_noise.repeat(blocks).as_bytes(),
                log.get::<Vec<u8>>(&LOGS),
            ]
            .concat();
            let mut scanner = Scanner::new(&Patterns::default());
            let mut rest = log.as_slice();
            for size in [1, 1, 2].iter().chain(&sizes).cycle() {
                let Some(piece) = rest
                    .split_off(..rest.len().min(*size))
                    .filter(|piece| !piece.is_empty())
                else {
                    break;
                };
                scanner.feed(piece);
            }
            prop_assert_eq!(scanner.finish(), scan(&log));
            Ok(())
        },
    );
}

/// Whether the log could be that of a run which ended here: it has printed totals, or its runner
/// prints none.
fn could_have_ended(log: &str) -> bool {
    regex!(r"(?m)^Tests: |test result: |Total tests: |^FAIL! |^ℹ duration_ms |^FAIL$|FAIL\\[nt]|^FAIL\t").is_match(log)
}

#[test]
fn a_log_that_was_cut_short_never_reads_as_complete_with_fewer_failures() {
    let mut wrong = Vec::new();
    for (path, log) in fixture_logs().iter().zip(&*LOGS) {
        let (lines, failures) = (lines_of(log), scan(log).tests.len());
        let is_misread = |length: &usize| {
            let cut = lines[..*length].concat();
            let findings = scan(&cut);
            let looks_complete = findings.unaccounted.is_none() && findings.problems.is_empty();
            looks_complete
                && (1..failures).contains(&findings.tests.len())
                && !could_have_ended(&String::from_utf8_lossy(&cut))
        };
        let misread = if failures > 1 {
            (0..lines.len()).find(is_misread)
        } else {
            None
        };
        wrong.extend(misread.map(|length| format!("{} after line {length}", path.display())));
    }
    assert!(
        wrong.is_empty(),
        "read as complete, and `could_have_ended` knows no totals in:\n{}",
        wrong.join("\n")
    );
}
