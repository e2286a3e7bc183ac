//! Robot Framework 3 and later. A name is `Suite.Inner Suite.Test`, and neither console shows a file.

mod dotted;
mod verbose;

use super::toolkit::{
    CheckedTest, ErrorText, Message, all_errors, as_assertion, command, follows_a_dead_run,
    number_in, sum_of_runs,
};
use super::{Runner, RunnerOutput};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "robot",
    markers: &["| PASS |", "| FAIL |", dotted::START],
    wraps: &[],
    parse,
    reproduce,
};

/// `--consolewidth` is 78 unless it is set.
const MIN_RULE_WIDTH: usize = 40;

const SKIPPED_FOR_RETRY: &str = "Skipped for Retry";

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    // A run over several folders is named after all of them.
    let name = match test.name().split_once('.') {
        Some((root, rest)) if root.contains(" & ") => rest,
        _ => test.name(),
    };
    let pattern = regex!(r"[\[*?]")
        .replace_all(name, "[$0]")
        .replace("...", "*");
    // Started from here, the suites above the run's own are part of the name.
    Some(command(&["robot", &format!("--test=*{pattern}"), "."]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let runs = verbose::runs(lines).into_iter().chain(dotted::runs(lines));
    sum_of_runs(runs.map(without_the_untried))
}

/// After `--exitonfailure`, a fatal error or a signal, the other tests fail without being run.
fn without_the_untried(mut run: RunnerOutput) -> RunnerOutput {
    let before = run.failed.len();
    run.failed.retain(|test| {
        !regex!(r"^(?:Critical f|F)ailure occurred and exit-on-failure mode is in use\.$")
            .is_match(&test.message)
    });
    let untried = before - run.failed.len();
    run.counted = run.counted.saturating_sub(untried);
    run.ran = run.ran.filter(|_| untried == 0);
    run.unfinished |= follows_a_dead_run(run.failed.len(), run.counted);
    run.unfinished |= run.failed.iter().any(|test| {
        test.message.starts_with("Test execution stopped due to")
            || test.message.starts_with("Error occurred and exit-on-error")
    });
    run
}

fn is_rule(line: &str, of: u8) -> bool {
    line.len() >= MIN_RULE_WIDTH && line.bytes().all(|byte| byte == of)
}

fn is_any_rule(line: &str) -> bool {
    is_rule(line, b'=') || is_rule(line, b'-')
}

/// The tests that failed, and those that ran.
fn totals(line: &str) -> Option<(usize, usize)> {
    let totals =
        regex!(r"^\d+ (?:test|task)s?(?: total)?, (\d+) passed, (\d+) failed(?:, \d+ skipped)?$");
    let parts = totals.captures(line)?;
    let failed = number_in(&parts, 2);
    Some((failed, number_in(&parts, 1).saturating_add(failed)))
}

/// A test's message, which holds the errors of its teardowns and of the keywords that it went past.
fn error_in(lines: &[&str]) -> ErrorText {
    let starts_another = regex!(r"^Also .*teardown failed:$|^\d+\) ");
    let lines: Vec<_> = lines
        .iter()
        .copied()
        .filter(|line| !matches!(*line, "" | "Several failures occurred:" | SKIPPED_FOR_RETRY))
        .filter(|line| !line.starts_with("[RETRY] "))
        .collect();
    let errors: Vec<_> = lines
        .chunk_by(|_, next| !starts_another.is_match(next))
        .map(one_error)
        .collect();
    all_errors(&errors)
}

fn one_error(lines: &[&str]) -> ErrorText {
    // The keywords that compare values name no exception.
    let comparison = regex!(concat!(
        r" [!=]= |(?i:\bshould )|' (?:does not|contains|starts with|ends with|matches)\b",
        r"|^(?:Multiline strings|Lists|Dictionaries) are different|^Following keys |^Expected error ",
    ));
    let text = lines.iter().copied().collect::<Message>().text();
    if lines.iter().any(|line| comparison.is_match(line)) {
        return as_assertion(text);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract::Patterns;

    #[test]
    fn a_comparison_or_a_second_error_rules_a_symptom_out() {
        let has_a_symptom = |message: &str| {
            let error = error_in(&message.lines().collect::<Vec<_>>());
            error.allows_a_symptom_in(&error, &Patterns::default())
        };
        let refused = "ConnectionRefusedError: [Errno 111] Connection refused";
        assert!(has_a_symptom(refused));
        assert!(!has_a_symptom(&format!("{refused} != ok")));
        assert!(!has_a_symptom(&format!(
            "wrong total\n\nAlso teardown failed:\n{refused}"
        )));
        assert!(!has_a_symptom(&format!(
            "Several failures occurred:\n\n1) {refused}\n\n2) no"
        )));
    }

    #[test]
    fn a_table_with_the_same_cells_is_left_alone() {
        assert!(parse(&["| adds | FAIL |", "| pays | PASS |"]).is_empty());
    }

    #[test]
    fn the_totals_of_version_3_count_all_tests_once() {
        let log = format!(
            "{0}\nCart\n{0}\nPays   | FAIL |\nno\n{1}\nCart   | FAIL |\n\
             1 critical test, 0 passed, 1 failed\n1 test total, 0 passed, 1 failed\n{0}",
            "=".repeat(78),
            "-".repeat(78)
        );
        let output = parse(&log.lines().collect::<Vec<_>>());
        assert_eq!(
            (output.counted, output.ran, output.unfinished),
            (1, Some(1), false)
        );
    }
}
