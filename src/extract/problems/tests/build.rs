//! Errors of compilers, linters, formatters and audits.

use super::*;

#[test]
fn later_trouble_never_hides_a_build_error() {
    for trouble in [
        NPM_RESET,
        "##[error]The runner has received a shutdown signal.",
        "##[error]The operation was canceled.",
    ] {
        assert_eq!(
            kinds(&scan(&step("./ci.sh", &format!("{TYPE_ERROR}\n{trouble}")))),
            [Build],
            "{trouble}"
        );
    }
}

#[test]
fn a_build_error_that_names_network_trouble_is_still_a_build_error() {
    let output = "cart.go:9:2: error string \"dial: connection refused\" is repeated (goconst)";
    assert_eq!(kinds(&failed("./ci.sh", output)), [Build]);
}

#[test]
fn a_build_errors_fingerprint_survives_a_move_but_not_a_new_file_code_or_repeat() {
    let moved = TYPE_ERROR.replace("(3,7)", "(90,1)");
    assert_eq!(fingerprints(TYPE_ERROR), fingerprints(&moved));
    assert_ne!(
        fingerprints(TYPE_ERROR),
        fingerprints(&TYPE_ERROR.replace("cart", "pay"))
    );
    assert_ne!(
        fingerprints("error: 1 vulnerability found!\nVulnerability #1: GO-2024-0001"),
        fingerprints("Vulnerability #1: GO-2024-0002")
    );
    let twice = fingerprints(&format!("{TYPE_ERROR}\n{TYPE_ERROR}\n{moved}"));
    assert!(twice.len() == 2 && twice[0] != twice[1]);
}

#[test]
fn build_errors_beyond_the_cap_cannot_be_matched_with_the_base() {
    let output: Vec<_> = (0..150)
        .map(|file| TYPE_ERROR.replace("cart", &format!("cart{file}")))
        .collect();
    let found = fingerprints(&output.join("\n"));
    assert_eq!((found.len(), &found[99]), (100, &None));
}

#[test]
fn an_audit_counts_vulnerabilities_and_not_allowed_warnings() {
    let output = "Crate:  tax\nID:     RUSTSEC-2020-0001\nURL:    x\nSolution: Upgrade\n\n\
                  Crate:  vat\nWarning: unmaintained\nID:     RUSTSEC-2020-0002\n\nerror: 1 vulnerability found!";
    let errors: Vec<_> = failed("cargo audit", output)
        .problems
        .into_iter()
        .map(|problem| problem.error)
        .collect();
    assert_eq!(errors, ["tax: RUSTSEC-2020-0001"]);
}

#[test]
fn a_formatters_diff_names_its_files() {
    let diff = "diff --git a/go.mod b/go.mod\n--- a/go.mod\n+++ b/go.mod\n@@ -1 +1 @@\n-a\n+b";
    let findings = failed("go mod tidy\ngit diff --exit-code", diff);
    assert_eq!(
        (kinds(&findings), findings.problems[0].file.as_deref()),
        (vec![Build], Some("go.mod"))
    );
    assert_eq!(kinds(&failed("./compare.sh", diff)), [Other]);
}

#[test]
fn a_build_error_or_a_lost_runner_counts_beside_failing_tests() {
    assert_eq!(
        kinds(&failed(
            "./ci.sh",
            &format!("{TYPE_ERROR}\n{FAILED_GO_TEST}")
        )),
        [Build]
    );
    let lost = format!("{FAILED_GO_TEST}\n##[error]The runner has received a shutdown signal.");
    assert_eq!(kinds(&scan(&step("./ci.sh", &lost))), [Infrastructure]);
}

#[test]
fn compiler_output_that_a_test_printed_is_no_build_error() {
    let output = format!(
        "=== RUN   TestLint\ncart.go:3:1: undefined: tax\n--- PASS: TestLint (0.00s)\n{FAILED_GO_TEST}"
    );
    let findings = failed("go test -v ./...", &output);
    assert_eq!((findings.tests.len(), kinds(&findings)), (1, vec![]));
}

#[test]
fn a_linter_without_a_pattern_is_read_by_its_places() {
    let output = "docs/cart.md:3:9: Avoid the passive voice";
    assert_eq!(failed("vale docs", output).problems[0].line, Some(3));
    assert_eq!(kinds(&failed("vale docs", output)), [Build]);
    assert_eq!(kinds(&failed("./publish.sh", output)), [Other]);
}

#[test]
fn generated_code_that_is_out_of_date_is_a_build_problem() {
    let output = "writing\n".repeat(9)
        + "diff --git a/api.ts b/api.ts\n--- a/api.ts\n+++ b/api.ts\n@@ -1 +1 @@\n-a\n+b";
    let findings = failed("make generate\ngit diff --exit-code", &output);
    assert!(kinds(&findings) == [Build] && findings.excerpt.starts_with("diff --git"));
}
