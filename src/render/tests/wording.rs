//! What a report for people says, and what it leaves out.

use serde_json::{Value, json};

use super::{fixture, uncoloured};
use crate::render::{comment, markdown};
use crate::report::Report;

const OWN_JOB: &str = "https://github.com/acme/shop/actions/runs/1/job/1";
const OTHER_JOB: &str = "https://github.com/acme/shop/actions/runs/2/job/2";

/// A report of one check: a bare genuine failure, with `fields` laid over it.
fn report_of(fields: Value) -> Report {
    let mut report = fixture("v1");
    let mut check = serde_json::to_value(&report.classifications[0]).unwrap();
    let bare = json!({
        "check_name": "unit", "url": OWN_JOB, "classification": "genuine", "cause": "change",
        "action": "fix", "blocks_merge": true, "required": false, "reason": "It fails.",
        "signals": [], "counter_signals": [], "failing_tests": [], "excerpt": "",
    });
    for layer in [bare, fields] {
        let fields = layer.as_object().unwrap().clone();
        check.as_object_mut().unwrap().extend(fields);
    }
    report.classifications = vec![serde_json::from_value(check).unwrap()];
    report
}

fn formats(report: &Report) -> [String; 3] {
    [
        uncoloured(report, 80),
        markdown(report),
        comment(report, &[]),
    ]
}

#[test]
fn markdown_gives_the_verdict_and_the_next_step_before_anything_else() {
    let text = markdown(&fixture("v1"));
    let blocks: Vec<_> = text.split("\n\n").collect();
    assert!(blocks[1].starts_with("**❌ This change"), "{text}");
    assert!(blocks[2].starts_with("**Next step:**"), "{text}");
}

#[test]
fn a_broken_base_does_not_read_as_the_authors_bug_and_links_the_bases_job() {
    let report = report_of(json!({
        "cause": "base_branch",
        "action": "wait_for_base",
        "signals": [{"type": "base_fails", "strength": "none", "detail": "main too", "urls": [OTHER_JOB]}],
        "counter_signals": [{"type": "repeats_here", "detail": "failed 2 times", "urls": []}],
    }));
    for text in formats(&report) {
        assert!(
            text.contains("Broken base") && text.contains(OTHER_JOB),
            "{text}"
        );
        assert!(
            !text.contains("Genuine") && !text.contains("gainst a flake"),
            "{text}"
        );
    }
}

#[test]
fn what_was_not_read_is_still_said_beside_a_broken_base() {
    let report = report_of(json!({
        "cause": "base_branch",
        "counter_signals": [{"type": "unaccounted_failures", "detail": "some never ran", "urls": []}],
    }));
    for text in formats(&report) {
        assert!(text.contains("some never ran"), "{text}");
    }
}

#[test]
fn a_build_error_shows_its_place_and_quotes_what_ci_ran() {
    let report = report_of(json!({
        "classification": "deterministic",
        "errors": [{"file": "src/a.ts", "line": 18, "error": "TS2554"}],
        "step": {"name": "Check types", "command": "npx tsc --noEmit"},
        "counter_signals": [{"type": "touches_change", "detail": "it changes a", "urls": []}],
    }));
    let [terminal, markdown, _] = formats(&report);
    assert!(
        terminal.contains("not a suggestion):\n    │ npx tsc --noEmit"),
        "{terminal}"
    );
    assert!(
        markdown.contains("not a suggestion):_\n\n```text\nnpx tsc"),
        "{markdown}"
    );
    for text in formats(&report) {
        assert!(
            text.contains("src/a.ts:18") && text.contains("Check types"),
            "{text}"
        );
        assert!(!text.contains("gainst a flake"), "{text}");
    }
}

#[test]
fn a_step_named_after_its_command_is_shown_once() {
    let report = report_of(json!({
        "classification": "deterministic",
        "step": {"name": "Run make lint", "command": "make lint"},
    }));
    for text in formats(&report) {
        assert_eq!(text.matches("make lint").count(), 1, "{text}");
    }
}

#[test]
fn what_says_nothing_is_left_out() {
    let report = report_of(json!({
        "signals": [{"type": "check_recurrence", "strength": "none", "detail": "a namesake", "urls": []}],
        "excerpt": "total is NaN\n  https://on.cypress.io/uncaught\nProcess completed with exit code 1.\n\
                    Process completed with exit code 137.",
    }));
    for text in formats(&report) {
        assert!(
            text.contains("total is NaN") && text.contains("code 137"),
            "{text}"
        );
        for noise in ["not required", "a namesake", "cypress.io", "code 1."] {
            assert!(!text.contains(noise), "{text}");
        }
    }
}

#[test]
fn a_followers_row_has_no_confidence_and_no_signal() {
    let text = markdown(&report_of(json!({
        "cause": "another_job",
        "signals": [{"type": "follows_job", "strength": "none", "detail": "follows lint", "urls": []}],
    })));
    assert!(text.contains("| ↳ Follower | — | — |"), "{text}");
}
