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

#[test]
fn a_list_of_errors_that_was_cut_is_not_complete() {
    for (script, line) in [
        ("tsc", TYPE_ERROR),
        ("gofmt -l .", "cart.go"),
        ("vale docs", "docs/cart.md:3:9: Avoid the passive voice"),
    ] {
        for count in [100, 101] {
            let lines = (0..count).map(|file| line.replace("cart", &format!("cart{file}")));
            let findings = failed(script, &lines.collect::<Vec<_>>().join("\n"));
            assert_eq!(findings.problems.len(), 100, "{script}");
            assert_eq!(findings.unaccounted.is_some(), count > 100, "{script}");
        }
    }
}

/// The outputs are invented, after each tool's wording.
#[test]
fn a_build_that_fails_without_a_diagnostic_is_a_build_problem_and_shows_why() {
    for layout in [
        "@\nERROR: /src/cart/BUILD:3:8: Executing genrule //cart:rates failed: (Exit 1): bash failed\nINFO: Elapsed time: 3.1s\nERROR: Build did NOT complete successfully",
        "error: builder for '/nix/store/a-shop.drv' failed with exit code 2;\n       last 1 log lines:\n       > @\nerror: 1 dependencies of derivation '/nix/store/b-all.drv' failed to build",
        "checking for libtax... no\nconfigure: error: @",
        "* What went wrong:\nExecution failed for task ':app:processDebugManifest'.\n> @\n\n* Try:\n> Run with --stacktrace option\n\nBUILD FAILED in 3s",
        "[ERROR] Failed to execute goal org.shop:rates-maven-plugin:1:generate (default) on project shop: @",
        "@\nclang: error: linker command failed with exit code 1 (use -v to see invocation)",
        "error: @\n** BUILD FAILED **",
        "error during build:\n@",
    ] {
        let findings = failed("./ci.sh", &layout.replace('@', "the rates are empty"));
        assert_eq!(kinds(&findings), [Build], "{layout}");
        assert!(findings.excerpt.contains("the rates are empty"), "{layout}");
        assert!(findings.problems[0].fingerprint.is_some(), "{layout}");
    }
}

#[test]
fn a_script_that_only_builds_fails_in_its_build() {
    let error = "Error: the page has no title";
    let pattern = |script| failed(script, error).problems.remove(0).pattern;
    assert_eq!(pattern("npm ci\nnpm run build").unwrap(), "build-command");
    assert_eq!(pattern("npm run build\n./smoke.sh"), None);
    // Its history may show that such a build is flaky, and nothing clears an error of the build.
    assert_eq!(kinds(&failed("npm run build", error)), [Other]);
}

#[test]
fn a_build_with_another_cause_is_no_build_problem() {
    for output in [
        "Execution failed for task ':generateJooq'.\n> java.net.ConnectException: Connection refused",
        "Execution failed for task ':compileJava'.\n> Could not GET 'https://repo.example.com/a.pom'. Received status code 401 from server: Unauthorized",
        "Execution failed for task ':smoke'.\n> Process finished with non-zero exit value 1",
        "error: failed to run custom build command for `shop`\n\nCaused by:\n  process didn't exit successfully (signal: 15, SIGTERM)",
        "ERROR: Failed building wheel for tax\nSuccessfully installed tax-1.0\nError: no rate",
        "error during build:\nError: EBUSY: resource busy or locked",
        "Execution failed for task ':mergeResources'.\n> AAPT2 Daemon #0: Daemon startup failed",
        "error: unable to attach DB: database is locked\n** BUILD FAILED **",
        "FAILED: cart.o\nsccache: error: Server startup failed",
        "ERROR: /src/BUILD:1:1: Compiling a.cc failed: (Exit 34): UNAVAILABLE: io exception",
    ] {
        assert!(
            !kinds(&failed("./ci.sh", output)).contains(&Build),
            "{output}"
        );
    }
}

#[test]
fn a_crash_of_a_tool_is_shown_and_is_no_compile_error() {
    let passing = "ok  \texample.com/shop/pay\t0.01s\n".repeat(500);
    for (crash, later) in [
        (
            "cart.go:3:1: internal compiler error: bad type",
            "FAIL\texample.com/shop [build failed]",
        ),
        ("go: no such tool \"cover\"", passing.as_str()),
        (
            "cart.cc:3:1: internal compiler error: in tsubst",
            "make: *** [Makefile:3: cart.o] Error 1",
        ),
        (
            "An exception has occurred in the compiler (21).",
            "> Compilation failed; see the compiler error output for details.",
        ),
        (
            "error: no profile can be merged",
            "error: failed to generate the report",
        ),
    ] {
        let findings = failed("make build", &format!("{crash}\n{later}"));
        assert_eq!(kinds(&findings), [Other], "{crash}");
        assert!(findings.problems[0].error == crash && findings.excerpt.contains(crash));
        assert!(!is_excused(&findings));
        let beside_an_error = failed("make build", &format!("{TYPE_ERROR}\n{crash}\n{later}"));
        assert_eq!(kinds(&beside_an_error), [Build], "{crash}");
    }
}
