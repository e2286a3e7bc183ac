//! Jest, Vitest, Mocha, Cypress and Playwright, in JavaScript and TypeScript: `it.skip(…)` under a
//! comment.

use tree_sitter::Node;

use super::{Language, Target};
use crate::quarantine::Refusal;
use crate::quarantine::source::{Insertion, Source, ancestors, only, parts};

pub(super) const LANGUAGE: Language = Language {
    extensions: &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"],
    grammar,
    skip,
};

const TESTS: [&str; 5] = ["it", "test", "specify", "xit", "xtest"];
const SUITES: [&str; 3] = ["describe", "context", "suite"];
const SKIPS: [&str; 5] = ["skip", "todo", "fixme", "xit", "xtest"];
const MODIFIERS: [&str; 3] = ["concurrent", "sequential", "only"];

fn grammar(path: &str) -> tree_sitter::Language {
    match path.rsplit('.').next() {
        Some("ts" | "mts" | "cts") => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        Some("tsx") => tree_sitter_typescript::LANGUAGE_TSX.into(),
        _ => tree_sitter_javascript::LANGUAGE.into(),
    }
}

fn skip(source: &Source, target: &Target) -> Result<Vec<Insertion>, Refusal> {
    let is_it = |call: &Node| {
        is_test(&words(source, *call))
            && full_name(source, *call).is_some_and(|name| target.is_named(&name))
    };
    let call = only(source.all("call_expression").into_iter().filter(is_it))?;
    let (words, note) = (words(source, call), target.note);
    if words.iter().any(|word| SKIPS.contains(word)) {
        return Err(Refusal::AlreadySkipped);
    }
    if words.contains(&"only") {
        return Err(Refusal::Other("it is marked `.only`"));
    }
    if ancestors(call)
        .into_iter()
        .any(|node| is_loop(source, node))
    {
        return Err(Refusal::OneCase);
    }
    let callee = call
        .child_by_field_name("function")
        .ok_or(Refusal::NotFound)?;
    Ok(vec![
        source.above(call, &format!("// {note}"), &format!("/* {note} */")),
        Insertion::new(callee.end_byte(), ".skip"),
    ])
}

/// The words of a call's function, such as `test`, `describe` and `serial`.
fn words<'s>(source: &'s Source, call: Node) -> Vec<&'s str> {
    source
        .field(call, "function")
        .split(['.', '(', '`'])
        .map(str::trim)
        .collect()
}

fn is_test(words: &[&str]) -> bool {
    words.split_first().is_some_and(|(first, rest)| {
        TESTS.contains(first)
            && rest
                .iter()
                .all(|word| SKIPS.contains(word) || MODIFIERS.contains(word))
    })
}

fn is_loop(source: &Source, node: Node) -> bool {
    let repeats = |word: &&str| matches!(*word, "forEach" | "map" | "each" | "for");
    node.kind().starts_with("for_")
        || node.kind() == "while_statement"
        || (node.kind() == "call_expression" && words(source, node).iter().any(repeats))
}

/// `None` if its title, or a suite's, is computed.
fn full_name(source: &Source, call: Node) -> Option<String> {
    let is_suite = |node: &Node| {
        node.kind() == "call_expression"
            && words(source, *node)
                .iter()
                .take(2)
                .any(|word| SUITES.contains(word))
    };
    let titles: Option<Vec<String>> = ancestors(call)
        .into_iter()
        .filter(is_suite)
        .chain([call])
        .map(|call| title(source, call))
        .collect();
    Some(titles?.join(" > "))
}

fn title(source: &Source, call: Node) -> Option<String> {
    let literal = *parts(call.child_by_field_name("arguments")?)
        .first()
        .filter(|first| matches!(first.kind(), "string" | "template_string"))?;
    let piece = |part: Node| match part.kind() {
        "string_fragment" => Some(source.text(part)),
        "escape_sequence" => source
            .text(part)
            .strip_prefix('\\')
            .filter(|escaped| !escaped.starts_with(char::is_alphanumeric)),
        _ => None,
    };
    parts(literal).into_iter().map(piece).collect()
}
