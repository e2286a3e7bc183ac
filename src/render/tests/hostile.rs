//! Whatever a report's strings hold, they stay text.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::fixture_text;
use crate::render::escape::WebUrl;
use crate::render::escape::markdown::{code, prose};
use crate::render::{TerminalOptions, comment, markdown, plain, terminal};
use crate::report::Report;
use crate::text::regex;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    " ", " ", " ", "\n", "\r", "\t", "\u{a0}", "\u{2028}", "`", "`", "```", "~~~", "\\", "|", "*", "_", "[", "]", "(", ")",
    "!", "<", ">", "&", "$", ":", "::", "#", "##", "'", "-", "1.", "é", "字", "word", "::error::", "##[error]",
    "@evil/team", "Fixes #666", "evil/repo#666", "GH-666", "https://evil.example", "www.evil.example", "<evil>", "&#64;evil",
    "[x](//evil.example)", "\x1b", "\x1b[0m", "\x1b]8;;", "\x07", "\u{9b}", "\u{202e}", "\u{200b}",
];

fn hostile_text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..10).prop_map(|pieces| pieces.concat())
}

/// The richest sample, with hostile text in every string that is not one of the format's own words.
fn hostile_report(texts: &[String]) -> Report {
    fn fill<'a>(key: &str, value: &mut Value, texts: &mut impl Iterator<Item = &'a String>) {
        let is_word = [
            "status",
            "action",
            "classification",
            "confidence",
            "cause",
            "type",
            "strength",
        ]
        .contains(&key);
        match value {
            Value::String(url) if key.starts_with("url") => {
                *url += &format!("?{}", texts.next().unwrap())
            }
            Value::String(text) if !is_word => text.clone_from(texts.next().unwrap()),
            Value::Array(items) => items.iter_mut().for_each(|item| fill(key, item, texts)),
            Value::Object(fields) => fields
                .iter_mut()
                .for_each(|(key, field)| fill(key, field, texts)),
            _ => {}
        }
    }
    let mut report: Value = serde_json::from_str(&fixture_text("v1")).unwrap();
    for check in report["classifications"].as_array_mut().unwrap() {
        check["step"] = json!({"name": "", "command": ""});
        check["errors"] = json!([{"file": "", "line": 1, "error": ""}]);
    }
    fill("", &mut report, &mut texts.iter().cycle());
    serde_json::from_value(report).unwrap()
}

/// The lines of `markdown` that are outside code blocks.
fn unfenced(markdown: &str) -> Vec<&str> {
    let mut open: Option<usize> = None;
    let mut lines = Vec::new();
    for line in markdown.lines() {
        let fence = regex!(r"^ {0,3}(`{3,})([^`]*)$").captures(line);
        match (open, fence) {
            (None, Some(fence)) => open = Some(fence[1].len()),
            (None, None) => lines.push(line),
            (Some(length), Some(fence))
                if fence[1].len() >= length && fence[2].trim().is_empty() =>
            {
                open = None
            }
            (Some(_), _) => {}
        }
    }
    assert_eq!(open, None, "a code block is left open");
    lines
}

/// `line` without its code spans and escaped characters.
fn live_text(line: &str) -> String {
    let mut live = String::new();
    let mut open = None;
    let mut rest = line;
    while let Some(token) = (if open.is_some() {
        regex!(r"^`+|^.")
    } else {
        regex!(r"^\\.|^`+|^.")
    })
    .find(rest)
    {
        let token = token.as_str();
        match open {
            None if token.starts_with('`') => open = Some(token),
            None if !token.starts_with('\\') => live += token,
            Some(delimiter) if delimiter == token => open = None,
            _ => {}
        }
        rest = &rest[token.len()..];
    }
    assert_eq!(open, None, "a code span is left open in {line}");
    live
}

fn assert_safe_for_a_log(text: &str) {
    assert!(!text.contains("##["), "{text}");
    assert!(
        !text.lines().any(|line| line.trim_start().starts_with("::")),
        "{text}"
    );
    assert!(
        !text.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}'),
        "{text:?}"
    );
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn markdown_keeps_hostile_strings_inert(texts in prop::collection::vec(hostile_text(), 1..40)) {
        let text = markdown(&hostile_report(&texts));
        assert_safe_for_a_log(&text);
        for line in unfenced(&text) {
            let live = live_text(line);
            let live = regex!(r"\]\(https://(?:github|ci\.example)\.com/[^\s()<>\\]*\)").replace_all(&live, "");
            prop_assert!(!regex!(r"evil|666|[<>&$\]~]").is_match(&live), "{line}");
            if line.starts_with("| [") {
                prop_assert_eq!(regex!(r"\\.").replace_all(line, "").matches('|').count(), 5, "{}", line);
            }
        }
    }

    #[test]
    fn a_comment_keeps_hostile_strings_inert(texts in prop::collection::vec(hostile_text(), 1..40), is_crowded: bool) {
        let mut report = hostile_report(&texts);
        // So many that most get a single line.
        report.classifications.extend(vec![report.classifications.clone(); if is_crowded { 40 } else { 0 }].concat());
        let text = comment(&report, &[]);
        assert_safe_for_a_log(&text);
        for line in unfenced(&text) {
            let ours = regex!(r"\]\(https://(?:github|ci\.example)\.com/[^\s()<>\\]*\)|^</?(?:details|summary|sub)>|</(?:summary|sub)>$");
            prop_assert!(!regex!(r"evil|666|[<>&$\]~]").is_match(&ours.replace_all(&live_text(line), "")), "{line}");
        }
    }

    #[test]
    fn a_terminal_gets_no_escape_but_our_own(
        texts in prop::collection::vec(hostile_text(), 1..40),
        width in 0..120_usize,
        links: bool,
    ) {
        let text = terminal(&hostile_report(&texts), TerminalOptions { width, links });
        let ours = regex!(r"\x1b\[(?:[012]|3[1236])m|\x1b\]8;;(?:https://[!-~]+)?\x1b\\");
        assert_safe_for_a_log(&ours.replace_all(&text, ""));
    }

    #[test]
    fn plain_text_is_one_safe_line(text in hostile_text()) {
        assert_safe_for_a_log(&plain(&text));
        prop_assert!(!plain(&text).contains('\n'));
    }
}

#[test]
fn ordinary_prose_is_left_alone_and_references_become_code() {
    let sentence = "It failed in 4 of 61 runs (7%), and didn't pass: see unit (20.x).";
    assert_eq!(prose(sentence), sentence);
    assert_eq!(
        prose("passed in #812, as `a b`'s did (GH-1)"),
        "passed in `#812`, as `a b`'s did (`GH-1`)"
    );
}

#[test]
fn no_run_of_backticks_outgrows_the_delimiters_that_github_recognises() {
    assert!(!code(&"`".repeat(300)).contains(&"`".repeat(80)));
}

#[test]
fn only_web_addresses_without_credentials_are_linked() {
    for url in [
        "javascript:alert(1)",
        "file:///etc/passwd",
        "//evil.example",
        "https://github.com@evil.example",
        "",
    ] {
        assert_eq!(WebUrl::parse(url), None, "{url}");
    }
}
