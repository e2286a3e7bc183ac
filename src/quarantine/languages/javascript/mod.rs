//! Jest, Vitest, Mocha, Cypress and Playwright, in JavaScript and TypeScript: `it.skip(…)` under a
//! comment.

mod generated;

use tree_sitter::Node;

use super::{Language, OUR_WORDS, Ranges, Target, importers};
use crate::quarantine::Refusal;
use crate::quarantine::source::{Insertion, Source, ancestors, descendants, only, parts};
use crate::text::regex;

pub(super) const LANGUAGE: Language = Language {
    extensions: &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"],
    grammar,
    holds: |source, target| !tests_named(source, target).is_empty(),
    skip,
    marker,
    spare_import: |_, _| None,
};

const TESTS: [&str; 5] = ["it", "test", "specify", "xit", "xtest"];
const SUITES: [&str; 3] = ["describe", "context", "suite"];
const SKIPS: [&str; 5] = ["skip", "todo", "fixme", "xit", "xtest"];
const MODIFIERS: [&str; 10] = [
    "concurrent",
    "sequential",
    "serial",
    "only",
    "fails",
    "skipIf",
    "runIf",
    "todoIf",
    "if",
    "failsIf",
];
const PRETTIER_IGNORE: &str = "// prettier-ignore";
/// Prettier's default, and the narrowest in common use.
const WIDTH: usize = 80;

fn grammar(path: &str) -> tree_sitter::Language {
    match path.rsplit('.').next() {
        Some("ts" | "mts" | "cts") => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        Some("tsx") => tree_sitter_typescript::LANGUAGE_TSX.into(),
        _ => tree_sitter_javascript::LANGUAGE.into(),
    }
}

fn skip(source: &Source, target: &Target) -> Result<Vec<Insertion>, Refusal> {
    let call = only(tests_named(source, target))?;
    let (words, note) = (words(source, call), target.note);
    if words.iter().any(|word| SKIPS.contains(word)) {
        return Err(Refusal::AlreadySkipped);
    }
    if words.contains(&"only") {
        return Err(Refusal::Other("it is marked `.only`"));
    }
    if ancestors(call)
        .into_iter()
        .any(|node| may_repeat(source, node))
    {
        return Err(Refusal::OneCase);
    }
    if has_subtests(source, call) {
        return Err(Refusal::RunsASuite);
    }
    if generated::may_have_its_name(source, call, target.name) {
        return Err(Refusal::Ambiguous);
    }
    importers::check_javascript(target)?;
    let callee = call
        .child_by_field_name("function")
        .ok_or(Refusal::NotFound)?;
    let comment = match source.indentation(call) {
        None => Insertion::new(call.start_byte(), format!("/* {note} */ ")),
        Some(indentation) => {
            let mut lines = format!("// {note}");
            if prettier_may_wrap(source, call, callee) {
                lines = format!("{lines}\n{PRETTIER_IGNORE}");
            }
            source.lines_at(
                source.start_of_comments_above(call, "//"),
                indentation,
                &lines,
            )
        }
    };
    Ok(vec![comment, Insertion::new(callee.end_byte(), ".skip")])
}

fn marker(source: &Source, target: &Target) -> Result<Ranges, Refusal> {
    let tests = tests_named(source, target).into_iter();
    only(tests.filter_map(|call| marker_of(source, call)))
}

fn marker_of(source: &Source, call: Node) -> Option<Ranges> {
    let text =
        |range: &std::ops::Range<usize>| source.all_text().get(range.clone()).unwrap_or_default();
    let mut ranges = Vec::new();
    let inline = regex!(r"/\* [^*]* \*/ $").find(source.line_before(call.start_byte()));
    if let Some(inline) = inline.filter(|inline| inline.as_str().contains(OUR_WORDS)) {
        ranges.push(call.start_byte() - inline.len()..call.start_byte());
    } else {
        source.indentation(call)?;
        let comments = source.comments_above(call, "//");
        let ours = comments
            .iter()
            .position(|line| text(line).contains(OUR_WORDS))?;
        let below = comments[..ours]
            .last()
            .filter(|line| text(line) == PRETTIER_IGNORE);
        let lines = comments.get(ours).into_iter().chain(below);
        ranges.extend(lines.map(|line| source.with_its_lines(line.clone())));
    }
    let callee = call.child_by_field_name("function")?;
    if source.field(callee, "property") != "skip" {
        return None;
    }
    ranges.push(callee.child_by_field_name("object")?.end_byte()..callee.end_byte());
    Some(ranges)
}

fn tests_named<'s>(source: &'s Source, target: &Target) -> Vec<Node<'s>> {
    let mut calls = source.all("call_expression");
    calls.retain(|call| {
        // The first call of `it.skipIf(…)(…)` is not the test.
        let is_a_condition = source.field(*call, "function").ends_with("If");
        !is_a_condition
            && is_test(&words(source, *call))
            && full_name(source, *call).is_some_and(|name| target.is_named(&name))
    });
    calls
}

fn arguments(call: Node) -> Vec<Node> {
    call.child_by_field_name("arguments")
        .map(parts)
        .unwrap_or_default()
}

fn is_function(node: Node) -> bool {
    matches!(
        node.kind(),
        "arrow_function" | "function_expression" | "function_declaration" | "method_definition"
    )
}

/// Prettier never wraps the head of a plain `it("title", () => {`. It may wrap any other call once
/// `.skip` is in it.
fn prettier_may_wrap(source: &Source, call: Node, callee: Node) -> bool {
    let takes_little = |body: &Node| {
        let parameters = body.child_by_field_name("parameters");
        is_function(*body) && parameters.is_none_or(|list| parts(list).len() <= 1)
    };
    let is_plain = matches!(source.text(callee), "it" | "test")
        && match arguments(call).as_slice() {
            [title, ..] if title.kind() == "binary_expression" => false,
            [_, body] => is_function(*body),
            [_, body, timeout] => takes_little(body) && timeout.kind() == "number",
            _ => false,
        };
    let line = source.line_before(source.end_of_line(callee));
    let is_a_chain = source.text(callee).contains('(');
    !is_plain && (is_a_chain || line.replace('\t', "    ").chars().count() + ".skip".len() > WIDTH)
}

/// As with `t.test(…)` in Node's runner, tap and tape.
fn has_subtests(source: &Source, call: Node) -> bool {
    let is_a_subtest = |inner: Node| {
        let words = words(source, inner);
        inner.kind() == "call_expression"
            && (is_test(&words) || words.get(1) == Some(&"test"))
            && arguments(inner).into_iter().skip(1).any(is_function)
    };
    arguments(call)
        .into_iter()
        .flat_map(descendants)
        .any(is_a_subtest)
}

/// The words of a call's function, such as `test`, `describe` and `serial`, without their arguments.
fn words<'s>(source: &'s Source, call: Node) -> Vec<&'s str> {
    let mut words = Vec::new();
    let mut next = call.child_by_field_name("function");
    while let Some(node) = next {
        next = match node.kind() {
            "call_expression" => node.child_by_field_name("function"),
            "member_expression" => {
                words.push(source.field(node, "property"));
                node.child_by_field_name("object")
            }
            _ => {
                words.push(source.text(node));
                None
            }
        };
    }
    words.reverse();
    words
}

fn is_test(words: &[&str]) -> bool {
    words.split_first().is_some_and(|(first, rest)| {
        TESTS.contains(first)
            && rest
                .iter()
                .all(|word| SKIPS.contains(word) || MODIFIERS.contains(word))
    })
}

fn is_suite(source: &Source, node: Node) -> bool {
    node.kind() == "call_expression"
        && words(source, node)
            .iter()
            .take(2)
            .any(|word| SUITES.contains(word))
}

/// A loop, or a function that is not the body of one suite and so may be called for several.
fn may_repeat(source: &Source, node: Node) -> bool {
    if !is_function(node) {
        return node.kind().starts_with("for_")
            || matches!(node.kind(), "while_statement" | "do_statement");
    }
    let Some(parent) = node.parent() else {
        return true;
    };
    // A function that is called where it is written runs once.
    if parent.kind() == "parenthesized_expression" {
        return false;
    }
    !parent.parent().is_some_and(|call| {
        is_suite(source, call)
            && !words(source, call)
                .iter()
                .any(|word| matches!(*word, "each" | "for"))
    })
}

/// `None` if its title, or a suite's, is computed.
fn full_name(source: &Source, call: Node) -> Option<String> {
    let titles: Option<Vec<String>> = ancestors(call)
        .into_iter()
        .filter(|node| is_suite(source, *node))
        .chain([call])
        .map(|call| title(source, *arguments(call).first()?))
        .collect();
    Some(titles?.join(" > "))
}

fn title(source: &Source, literal: Node) -> Option<String> {
    match literal.kind() {
        "string_fragment" => Some(source.text(literal).to_owned()),
        "escape_sequence" => {
            let escape = source.text(literal);
            let escaped = escape.strip_prefix('\\')?;
            if escaped.starts_with(char::is_alphanumeric) {
                return serde_json::from_str(&format!("\"{escape}\"")).ok();
            }
            Some(escaped.to_owned())
        }
        "binary_expression" if source.field(literal, "operator") != "+" => None,
        "string" | "template_string" | "binary_expression" => parts(literal)
            .into_iter()
            .map(|part| title(source, part))
            .collect(),
        _ => None,
    }
}
