//! Whether a computed title, as of `it.each` or a template, may give the name of a test that is
//! written out. The flake could then be either.

use tree_sitter::Node;

use super::{arguments, full_name, is_suite, is_test, title, words};
use crate::quarantine::languages::is_same_name;
use crate::quarantine::source::{Source, ancestors, descendants, parts};
use crate::text::regex;

/// Stands for a computed part of a title.
const HOLE: &str = "\0";
const TABLES: [&str; 2] = ["each", "for"];

/// `written` is the test that `name` was matched with.
pub(super) fn may_have_its_name(source: &Source, written: Node, name: &str) -> bool {
    let is_exact = full_name(source, written).is_some_and(|full| is_same_name(name, &full));
    let mut calls = source.all("call_expression").into_iter();
    calls.any(|call| {
        // A bare `%s` fits any name, so a test that matches exactly yields only to values in sight.
        values_that_give(name, source, call).is_some_and(|values| {
            !is_exact || values.iter().all(|value| is_in_the_data(source, value))
        })
    })
}

/// What the computed parts of this test's titles would have to be.
fn values_that_give<'n>(name: &'n str, source: &Source, call: Node) -> Option<Vec<&'n str>> {
    let mut callee = words(source, call);
    callee.retain(|word| !TABLES.contains(word));
    let takes_a_table = regex!(r"\.(?:each|for)$").is_match(source.field(call, "function"));
    if !is_test(&callee) || takes_a_table || arguments(call).len() < 2 {
        return None;
    }
    let mut calls = ancestors(call);
    calls.retain(|node| is_suite(source, *node));
    calls.push(call);
    let titles: Vec<String> = calls
        .into_iter()
        .filter_map(|call| title_with_holes(source, call))
        .map(|title| ::regex::escape(&title))
        .collect();
    let pattern = titles.join(" (?:> )?");
    if !pattern.contains(HOLE) {
        return None;
    }
    let pattern = format!("^{}$", pattern.replace(HOLE, "([^>]+?)"));
    let found = ::regex::Regex::new(&pattern).ok()?.captures(name)?;
    let values = found.iter().skip(1).flatten();
    Some(values.map(|value| value.as_str()).collect())
}

fn title_with_holes(source: &Source, call: Node) -> Option<String> {
    let text = with_holes(source, *arguments(call).first()?);
    if !words(source, call).iter().any(|word| TABLES.contains(word)) {
        return Some(text);
    }
    let placeholder = regex!(r"%[sdifjoOp#$]|\$[\w.]+");
    Some(placeholder.replace_all(&text, HOLE).into_owned())
}

fn with_holes(source: &Source, node: Node) -> String {
    if let Some(text) = title(source, node) {
        return text;
    }
    if node.kind() != "template_string" && source.field(node, "operator") != "+" {
        return HOLE.to_owned();
    }
    let pieces = parts(node).into_iter();
    pieces.map(|piece| with_holes(source, piece)).collect()
}

/// Whether an array in the file has this string or number.
fn is_in_the_data(source: &Source, value: &str) -> bool {
    let mut nodes = source.all("array").into_iter().flat_map(descendants);
    nodes.any(|node| {
        matches!(node.kind(), "string_fragment" | "number") && source.text(node) == value
    })
}
