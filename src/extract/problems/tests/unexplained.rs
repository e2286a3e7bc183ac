//! Errors that no pattern describes.

use super::*;

#[test]
fn an_unknown_tools_last_error_is_shown_with_its_symptom() {
    let output = "seeding\nTypeError: fetch failed\n    at seed (ci.js:3:1) {\n  [cause]: Error: connect ECONNREFUSED 127.0.0.1:80\n}\n\nNode.js v22.1.0";
    let findings = failed("node ci.js", output);
    assert_eq!(kinds(&findings), [Other]);
    assert_eq!(
        findings.problems[0].symptom.as_ref().unwrap().id,
        "connection-refused"
    );
    assert!(findings.excerpt.contains("fetch failed") && !findings.excerpt.contains("exit code"));
}

#[test]
fn wrappers_counts_and_progress_are_no_fingerprint() {
    for output in [
        "",
        "make: *** [Makefile:3: ci] Error 1",
        "   Compiling shop v0.1.0\nerror: could not compile `shop`",
        "3 tests failed",
    ] {
        assert_eq!(fingerprints(output), [None], "{output}");
    }
}

#[test]
fn an_earlier_error_is_part_of_the_fingerprint() {
    assert_ne!(
        fingerprints("Error: bad tax\nError: giving up"),
        fingerprints("Error: bad total\nError: giving up")
    );
}

#[test]
fn a_cancelled_step_has_no_symptom_and_no_fingerprint() {
    let findings = scan(&step(
        "./ci.sh",
        "Error: read ECONNRESET\n##[error]The operation was canceled.",
    ));
    let [problem] = &findings.problems[..] else {
        panic!("{findings:?}")
    };
    assert_eq!(
        (problem.kind, &problem.symptom, &problem.fingerprint),
        (Other, &None, &None)
    );
}

#[test]
fn policy_and_permission_errors_are_other_and_shown() {
    for (script, error) in [
        (
            "npx commitlint --from HEAD~1",
            "✖   subject may not be empty [subject-empty]",
        ),
        (
            "docker push shop",
            "denied: requested access to the resource is denied",
        ),
        (
            "gh pr comment",
            "HTTP 403: Resource not accessible by integration (https://api.github.com/graphql)",
        ),
    ] {
        let findings = failed(script, error);
        assert!(
            kinds(&findings) == [Other]
                && !is_excused(&findings)
                && findings.excerpt.contains(error),
            "{error}"
        );
    }
}

#[test]
fn a_long_error_is_shown_with_the_cause_at_its_end() {
    let error = format!(
        "Error: {}the tax is missing",
        "could not total the cart: ".repeat(60)
    );
    let findings = failed("./ci.sh", &error);
    assert!(
        findings.excerpt.ends_with("tax is missing")
            && findings.problems[0].error.ends_with("tax is missing")
    );
}
