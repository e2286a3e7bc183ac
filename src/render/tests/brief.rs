//! The brief format's bound on its size, and what it gives up to keep it.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::fixture_text;
use crate::render::brief;

const LIMIT: usize = 2_500;

fn laid_over(mut base: Value, fields: Value) -> Value {
    let fields = fields.as_object().unwrap().clone();
    base.as_object_mut().unwrap().extend(fields);
    base
}

/// Each of `checks` is laid over a bare genuine failure, and `fields` over the report.
fn brief_of(checks: Vec<Value>, fields: Value) -> String {
    let bare = json!({
        "check_name": "unit", "classification": "genuine", "confidence": "high", "cause": "change",
        "action": "fix", "blocks_merge": true, "occurrences": 1, "reason": "It fails.",
    });
    let checks = checks.into_iter().map(|its| laid_over(bare.clone(), its));
    let report = laid_over(
        serde_json::from_str(&fixture_text("v1")).unwrap(),
        json!({"classifications": checks.collect::<Vec<_>>(), "pending": [], "gaps": [], "notes": []}),
    );
    brief(&serde_json::from_value(laid_over(report, fields)).unwrap())
}

fn four_jest_failures(title_bytes: usize, folders: usize) -> String {
    let (name, file) = (
        "t".repeat(title_bytes),
        "checkout/".repeat(folders) + "a.test.tsx",
    );
    let test = json!({
        "name": name, "file": file, "line": 7, "error": "Error: no element ".repeat(9),
        "classification": "genuine", "reproduce": ["npx", "jest", "--runTestsByPath", file, "-t", name],
    });
    brief_of(vec![json!({"failing_tests": [test]}); 4], json!({}))
}

#[test]
fn a_tests_name_gives_way_before_its_command() {
    let text = four_jest_failures(125, 8);
    assert_eq!(text.matches("\n  $ ").count(), 4, "{text}");
    assert!(text.len() < LIMIT && !text.contains("\n  test "), "{text}");
}

#[test]
fn the_first_command_stays_and_the_others_point_to_the_json() {
    let text = four_jest_failures(250, 20);
    assert_eq!(text.matches("\n  $ ").count(), 1, "{text}");
    assert_eq!(text.matches("command: see --format json").count(), 3);
    assert_eq!(text.matches("a.test.tsx:7").count(), 3, "{text}");
    assert!(text.len() < LIMIT, "{text}");
}

#[test]
fn errors_that_are_left_out_are_counted_and_a_bare_exit_code_is_not_shown() {
    let error = json!({"error": "no such rate\nProcess completed with exit code 1."});
    for (errors, words) in [(3, "and 2 more errors"), (5, "and at least 4 more errors")] {
        let text = brief_of(vec![json!({"errors": vec![&error; errors]})], json!({}));
        assert!(
            text.contains(words) && !text.contains("exit code"),
            "{text}"
        );
    }
}

#[test]
fn a_follower_has_no_class_and_no_confidence() {
    let follower = json!({"cause": "another_job", "action": "none"});
    assert!(brief_of(vec![follower], json!({})).ends_with("none: unit. It fails."));
}

#[test]
fn a_check_that_awaits_approval_is_not_running() {
    let fields = json!({"status": "awaiting_approval", "pending": [{"check_name": "CI"}]});
    let text = brief_of(Vec::new(), fields);
    assert!(
        text.contains("\nawaiting approval: CI") && !text.contains("running"),
        "{text}"
    );
}

#[test]
fn gaps_do_not_displace_the_first_notes() {
    let gaps = vec![json!({"what": "a log", "why": "it expired"}); 9];
    let text = brief_of(
        Vec::new(),
        json!({"gaps": gaps, "notes": ["local", "closed", "thin"]}),
    );
    assert!(
        text.contains("note: local\nnote: closed\nmore gaps"),
        "{text}"
    );
}

fn long_text() -> impl Strategy<Value = String> {
    let piece = prop::sample::select(&["w", "word ", "字", "😀", "\n", "\x07", "'", "##["][..]);
    (piece, 0..700usize).prop_map(|(piece, times)| format!("a{}", piece.repeat(times)))
}

fn any_check() -> impl Strategy<Value = Value> {
    let action = prop::sample::select(&["fix", "rerun", "investigate", "resolve_conflicts"][..]);
    let texts = prop::array::uniform5(long_text());
    (action, texts, 0..3usize).prop_map(|(action, [name, reason, file, error, command], tests)| {
        let test = json!({
            "name": name, "file": file, "line": u32::MAX, "error": error,
            "classification": "external_unknown", "reproduce": [command],
        });
        json!({
            "check_name": name, "reason": reason, "action": action, "confidence": "moderate",
            "classification": "external_unknown", "url": "https://ci.example/".to_owned() + &file,
            "failing_tests": vec![test; tests], "omitted_tests": usize::MAX,
            "errors": vec![json!({"file": file, "error": error}); 5],
            "step": {"name": name, "command": command, "working_directory": file},
            "broken_since": {"first_red_sha": name, "fixed_by_sha": name},
        })
    })
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn four_failures_fit_whatever_the_text(
        checks in prop::collection::vec(any_check(), 4),
        text in long_text(),
        command_bytes in 0..300usize,
        others in 0..7usize,
    ) {
        let commands = vec![format!("gh {}", "x".repeat(command_bytes)); others];
        let printed = brief_of(checks, json!({
            "status": "awaiting_approval", "head_sha": text, "omitted_checks": usize::MAX,
            "next_step": {"action": "update_branch", "summary": text, "commands": commands},
            "pending": vec![json!({"check_name": text}); others],
            "gaps": vec![json!({"what": text, "why": text}); others],
            "notes": vec![&text; others],
        }));
        prop_assert!(printed.len() < LIMIT, "{} bytes: {printed}", printed.len());
    }
}
