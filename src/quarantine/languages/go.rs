//! Go: `t.Skip(…)` as the first statement of a test or a subtest.

use tree_sitter::Node;

use super::{Language, Target};
use crate::quarantine::Refusal;
use crate::quarantine::source::{Insertion, Source, descendants, only, parts};

pub(super) const LANGUAGE: Language = Language {
    extensions: &["go"],
    grammar: |_| tree_sitter_go::LANGUAGE.into(),
    skip,
};

fn skip(source: &Source, target: &Target) -> Result<Vec<Insertion>, Refusal> {
    let tests = source
        .all("function_declaration")
        .into_iter()
        .map(|function| (source.field(function, "name").to_owned(), function));
    let mut named: Vec<(String, Node)> =
        tests.filter(|(name, _)| name.starts_with("Test")).collect();
    let mut next = 0;
    while let Some((parent, function)) = named.get(next).cloned() {
        let written = subtests(source, function)
            .into_iter()
            .filter_map(|(name, body)| Some((format!("{parent}/{}", name?), body)));
        named.extend(written);
        next += 1;
    }
    let (_, function) = match only(named.iter().filter(|(name, _)| target.is_named(name))) {
        Err(Refusal::NotFound)
            if named
                .iter()
                .any(|(name, _)| target.name.starts_with(&format!("{name}/"))) =>
        {
            Err(Refusal::OneCase)
        }
        found => found,
    }?;
    if !subtests(source, *function).is_empty() {
        return Err(Refusal::Other(
            "it has subtests, which would all be skipped",
        ));
    }
    let t = tester(source, *function).ok_or(Refusal::Other("its *testing.T has no name"))?;
    let body = function
        .child_by_field_name("body")
        .map(parts)
        .unwrap_or_default();
    let first = body.first().and_then(|first| {
        if first.kind() == "statement_list" {
            parts(*first).first().copied()
        } else {
            Some(*first)
        }
    });
    let first = first.ok_or(Refusal::Other("it is empty"))?;
    if source.text(first).starts_with(&format!("{t}.Skip")) {
        return Err(Refusal::AlreadySkipped);
    }
    let call = format!("{t}.Skip(\"{}\")", target.note);
    Ok(vec![source.above(first, &call, &format!("{call};"))])
}

/// The name of the function's `*testing.T`.
fn tester<'s>(source: &'s Source, function: Node) -> Option<&'s str> {
    let parameter = *parts(function.child_by_field_name("parameters")?).first()?;
    Some(source.field(parameter, "name")).filter(|name| {
        !matches!(*name, "" | "_") && source.field(parameter, "type").ends_with(".T")
    })
}

/// The function's own `t.Run` calls: each one's name as Go prints it, unless it is computed, and
/// its function.
fn subtests<'s>(source: &'s Source, function: Node<'s>) -> Vec<(Option<String>, Node<'s>)> {
    let run = format!("{}.Run", tester(source, function).unwrap_or_default());
    let is_own = |call: &Node| {
        let mut enclosing = std::iter::successors(call.parent(), Node::parent);
        enclosing.find(|node| tester(source, *node).is_some()) == Some(function)
    };
    let calls = descendants(function)
        .into_iter()
        .filter(|call| source.field(*call, "function") == run)
        .filter(is_own);
    let subtest = |call: Node<'s>| {
        let arguments = parts(call.child_by_field_name("arguments")?);
        let [name, body] = arguments.as_slice() else {
            return None;
        };
        let is_written_out =
            name.kind().ends_with("string_literal") && body.kind() == "func_literal";
        Some((
            is_written_out.then(|| {
                source
                    .text(*name)
                    .trim_matches(['"', '`'])
                    .replace(' ', "_")
            }),
            *body,
        ))
    };
    calls.filter_map(subtest).collect()
}
