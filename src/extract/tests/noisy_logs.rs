//! A log whose every line has a word of trouble is thinned out, and loses no failure by that.

use super::scan;

/// Past what is read in full. Few and long lines are quick to read in an unoptimised build.
fn noise(line: impl Fn(usize) -> String) -> String {
    let padding = "x".repeat(1_000);
    (0..2_800)
        .map(|number| format!("{} {padding}\n", line(number)))
        .collect()
}

fn a_servers_errors() -> String {
    noise(|number| format!("level=error msg=\"no reply\" id={number}"))
}

const GO_PASS: &str = "=== RUN   TestTax\n--- PASS: TestTax (0.00s)\n";
const GO_FAILURE: &str =
    "=== RUN   TestTotal\n    cart_test.go:9: got 1, want 2\n--- FAIL: TestTotal (0.00s)\n";
const GO_END: &str = "FAIL\nFAIL\tshop/cart\t0.01s\n";

#[test]
fn a_failure_in_the_middle_of_repeated_errors_is_read() {
    let noise = a_servers_errors();
    let findings = scan(&format!("{noise}{GO_FAILURE}{GO_END}{noise}"));
    let errors: Vec<_> = findings.tests.iter().map(|test| &test.error).collect();
    assert_eq!(errors, ["got 1, want 2"]);
}

#[test]
fn a_compilers_error_among_its_warnings_is_read() {
    let warnings = noise(|number| format!("cart.c:{number}:5: warning: unused variable 'error'"));
    let error = "tax.c:3:1: error: unknown type name 'money'\n";
    let findings = scan(&format!("{warnings}{error}{warnings}"));
    let files: Vec<_> = findings
        .problems
        .iter()
        .map(|it| it.file.as_deref())
        .collect();
    assert_eq!(files, [Some("tax.c")]);
}

#[test]
fn a_thinned_log_gives_no_total_of_tests() {
    let run = format!("{GO_PASS}{GO_FAILURE}{GO_END}");
    assert_eq!(scan(&run).tests_run, Some(2));
    assert_eq!(scan(&(a_servers_errors() + &run)).tests_run, None);
}

#[test]
fn a_go_test_whose_pass_was_dropped_has_not_failed() {
    let passes: String = (0..60_000)
        .map(|number| GO_PASS.replace("Tax", &format!("Tax{number}")))
        .collect();
    let findings = scan(&format!("{passes}{GO_FAILURE}{GO_END}"));
    let names: Vec<_> = findings.tests.iter().map(|test| &test.name).collect();
    assert_eq!(names, ["TestTotal"]);
    assert_eq!(findings.unaccounted, None);
}

#[test]
fn a_line_past_the_limit_keeps_its_end() {
    let flags = "--cfg feature ".repeat(40_000);
    let findings = scan(&format!(
        "error: could not compile `shop` (lib)\n\nCaused by:\n  process didn't exit successfully: \
         `rustc {flags}` (signal: 9, SIGKILL: kill)\n##[error]Process completed with exit code 101.\n"
    ));
    assert!(findings.excerpt.contains("SIGKILL"), "{}", findings.excerpt);
}

#[test]
fn past_a_thousand_failed_steps_the_rest_is_not_read_and_the_findings_say_so() {
    let step = |number| {
        format!(
            "##[group]Run go test\ngo test\nshell: bash\n##[endgroup]\n{}{GO_END}\
             ##[error]Process completed with exit code 1.\n",
            GO_FAILURE.replace("Total", &format!("Total{number}"))
        )
    };
    let findings = scan(&(0..1_100).map(step).collect::<String>());
    assert_eq!(findings.tests.len(), 999);
    assert!(findings.unaccounted.is_some());
}
