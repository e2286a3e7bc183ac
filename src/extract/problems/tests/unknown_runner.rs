//! A runner without a parser. It is invented, and so is all that it prints.

use super::*;
use crate::extract::problems::UNNAMED_TESTS;

const RESET: &str = "✗ pays\n    Error: read ECONNRESET\n    at pay (pay.js:3:1)";
const WRONG: &str = "✗ adds\n    the total is 3";

fn run(failures: &str, count: usize) -> Findings {
    let output = format!("✓ opens\n{failures}\n✓ closes\n9 checks, {count} failed\nAll done in 3s");
    failed("./till-tests", &output)
}

fn would_clear(findings: &Findings) -> bool {
    findings.unaccounted.is_none() && is_excused(findings)
}

fn has_a_symptom(findings: &Findings) -> bool {
    findings.problems.iter().any(|its| its.symptom.is_some())
}

#[test]
fn its_failure_and_its_tally_are_shown_however_much_follows() {
    let findings = run(&format!("{WRONG}{}", "\n✓ pays".repeat(500)), 1);
    for text in ["✗ adds", "the total is 3", "9 checks, 1 failed"] {
        assert!(findings.excerpt.contains(text), "{}", findings.excerpt);
    }
    let [problem] = &findings.problems[..] else {
        panic!("{findings:?}")
    };
    assert_eq!(problem.error, "✗ adds\n9 checks, 1 failed");
    assert_eq!(problem.pattern.as_deref(), Some(UNNAMED_TESTS));
}

#[test]
fn it_is_known_by_all_its_failures_and_none_of_its_passes() {
    let of = |failures: &str, passes: usize, count: usize| {
        let passes = "\n✓ shows an error".repeat(passes);
        let mut problems = run(&format!("{failures}{passes}"), count).problems;
        problems.remove(0).fingerprint
    };
    assert!(of(WRONG, 500, 1).is_some());
    assert_eq!(of(WRONG, 500, 1), of(WRONG, 520, 1));
    assert_ne!(of(WRONG, 500, 1), of(WRONG, 500, 2));
    assert_ne!(of(WRONG, 500, 1), of(&WRONG.replace('3', "4"), 500, 1));
}

#[test]
fn it_clears_only_if_every_failure_that_it_counts_has_a_symptom() {
    let another = RESET.replace("pays", "refunds");
    assert!(would_clear(&run(RESET, 1)));
    assert!(would_clear(&run(&format!("{RESET}\n{another}"), 2)));
    for (failures, count) in [
        (RESET.to_owned(), 2),
        (format!("{RESET}\n{RESET}"), 2),
        (format!("{RESET}\n{WRONG}"), 2),
        (format!("{RESET}\n{WRONG}"), 1),
        (format!("{RESET}\n    the total is 3"), 1),
        (format!("Error: the till has no drawer\n{RESET}"), 1),
        (format!("{RESET}\n✓ ends\nWARNING: DATA RACE"), 1),
    ] {
        let findings = run(&failures, count);
        assert!(has_a_symptom(&findings), "{failures}");
        assert!(!would_clear(&findings), "{failures}");
    }
    assert!(!would_clear(&failed("./till-tests", RESET)));
    let later = format!("{RESET}\n9 checks, 1 failed\nThe receipts differ");
    assert!(!would_clear(&failed("./till-tests", &later)));
}

#[test]
fn a_title_or_an_assertion_is_no_symptom() {
    for failure in [
        "✗ survives: connection refused\n    the total is 3",
        "✗ pays\n    Error: read ECONNRESET\n    expected 3 but got 4",
    ] {
        assert!(!has_a_symptom(&run(failure, 1)), "{failure}");
    }
}

#[test]
fn a_scripts_own_check_is_not_taken_for_a_test() {
    let findings = failed("./ci.sh", "✗ the changelog has no entry");
    assert_eq!(findings.problems[0].pattern, None);
}

#[test]
fn a_real_failure_in_its_title_its_details_or_its_total_keeps_it_from_clearing() {
    for failures in [
        RESET.replace("pays", "pays: expected 3, got 4"),
        format!("{RESET}\n    retrying took 3 tries, not 2"),
        format!("{RESET}\n    Checking the total\n    it is 3"),
    ] {
        assert!(!would_clear(&run(&failures, 1)), "{failures}");
    }
    let output = format!("{RESET}\n9 passed, 1 failed, 2 crashed");
    assert!(!would_clear(&failed("./till-tests", &output)));
}
