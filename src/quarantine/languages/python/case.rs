//! One case of a pytest test. A plain value on a line of its own gets a mark. Any other case, such
//! as one of anyio's backends or of a fixture, is skipped by the name that pytest gives it.

use tree_sitter::Node;

use super::style::Style;
use super::{decorators, imports, is_docstring};
use crate::extract::mask;
use crate::quarantine::Refusal;
use crate::quarantine::languages::{OUR_WORDS, Ranges, Target};
use crate::quarantine::source::{Insertion, Source, descendants, only, parts};

/// The modules that the insertions need, and the insertions.
type Skip = (Vec<&'static str>, Vec<Insertion>);

/// `case` is the end of the test's name, with its brackets.
pub(super) fn skip(
    source: &Source,
    function: Node,
    case: &str,
    target: &Target,
    style: &Style,
) -> Result<Skip, Refusal> {
    let id = id_of(case).ok_or(Refusal::OneCase)?;
    let values = values(source, function);
    let is_skipped = |value: &Node| {
        first_argument(*value).is_some_and(|first| has_id(source, first, id, target))
            && source.text(*value).contains("mark.skip(")
    };
    if values.iter().any(is_skipped) {
        return Err(Refusal::AlreadySkipped);
    }
    let value = only(
        values
            .into_iter()
            .filter(|value| has_id(source, *value, id, target)),
    );
    if let Some(mark) = value
        .ok()
        .and_then(|value| mark(source, value, target, style))
    {
        return Ok((vec!["pytest"], mark));
    }
    // An id that looks random, and is not in the file, will be another in the next run.
    let is_random = mask(id) != id && !id.split('-').all(|piece| source.all_text().contains(piece));
    if is_random || !id.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return Err(Refusal::OneCase);
    }
    Ok((
        vec!["os", "pytest"],
        vec![guard(source, function, target, style)?],
    ))
}

fn mark(source: &Source, value: Node, target: &Target, style: &Style) -> Option<Vec<Insertion>> {
    let indentation = source.indentation(value)?;
    if source
        .all_text()
        .get(value.end_byte()..source.end_of_line(value))?
        != ","
    {
        return None;
    }
    let note = style.string(&imports::note(source, &["pytest"], target.note));
    let marks = style.spread("marks=pytest.mark.skip", &[&format!("reason={note}")]);
    let call = style.spread("pytest.param", &["\0", &marks]);
    let call = call.replace('\n', &format!("{}{indentation}", source.newline()));
    let (before, after) = call.split_once('\0')?;
    Some(vec![
        Insertion::new(value.start_byte(), before),
        Insertion::new(value.end_byte(), after),
    ])
}

fn guard(
    source: &Source,
    function: Node,
    target: &Target,
    style: &Style,
) -> Result<Insertion, Refusal> {
    let rebinds_a_module = descendants(function).into_iter().any(|node| {
        node.kind() == "identifier"
            && matches!(source.text(node), "os" | "pytest")
            && node
                .parent()
                .is_none_or(|parent| parent.kind() != "attribute")
    });
    let first = statements(function)
        .into_iter()
        .find(|node| !is_docstring(*node));
    let place = first.and_then(|first| Some((first, source.indentation(first)?)));
    let (Some((first, indentation)), false) = (place, rebinds_a_module) else {
        return Err(Refusal::OneCase);
    };
    let (variable, nothing) = (style.string("PYTEST_CURRENT_TEST"), style.string(""));
    let condition = style.spread(
        &format!("if os.getenv({variable}, {nothing}).endswith"),
        &[&style.string(&format!("::{} (call)", target.name))],
    );
    let note = style.string(&imports::note(source, &["os", "pytest"], target.note));
    let skip = style.call("pytest.skip", &note, indentation.len() + style.level.len());
    let lines = format!("{condition}:\n{}\n", style.indented(&skip));
    Ok(source.lines_at(
        source.start_of_comments_above(first, "#"),
        indentation,
        &lines,
    ))
}

pub(super) fn markers(source: &Source, function: Node, case: &str, target: &Target) -> Vec<Ranges> {
    let id = id_of(case).unwrap_or_default();
    let is_ours = |node: &Node| source.text(*node).contains(OUR_WORDS);
    let mut found = Vec::new();
    for call in values(source, function).into_iter().filter(is_ours) {
        if let Some(value) = first_argument(call).filter(|value| has_id(source, *value, id, target))
        {
            found.push(vec![
                call.start_byte()..value.start_byte(),
                value.end_byte()..call.end_byte(),
            ]);
        }
    }
    for guard in statements(function).into_iter().filter(is_ours) {
        let name = guard
            .child_by_field_name("condition")
            .and_then(first_argument);
        let name = name
            .map(|name| unquoted(source.text(name)))
            .unwrap_or_default();
        let name = name
            .strip_prefix("::")
            .and_then(|name| name.strip_suffix(" (call)"));
        let is_it = |name: &str| {
            if target.is_masked {
                target.is_named(name)
            } else {
                name == target.name
            }
        };
        // A comment that follows it may be a part of its node.
        let last = descendants(guard)
            .into_iter()
            .rfind(|node| node.kind() == ")");
        if let (true, Some(last)) = (name.is_some_and(is_it), last) {
            let lines = source.with_its_lines(guard.start_byte()..last.end_byte());
            let with_its_gap = lines.start..source.after_blank_line(lines.end);
            found.push(vec![with_its_gap]);
        }
    }
    found
}

/// The text of a literal that [`Style::string`] wrote.
fn unquoted(literal: &str) -> String {
    let inner = literal
        .get(1..literal.len().saturating_sub(1))
        .unwrap_or_default();
    crate::text::regex!(r"\\(.)")
        .replace_all(inner, "$1")
        .into_owned()
}

fn id_of(case: &str) -> Option<&str> {
    case.strip_prefix('[')?.strip_suffix(']')
}

fn statements(function: Node) -> Vec<Node> {
    function
        .child_by_field_name("body")
        .map(parts)
        .unwrap_or_default()
}

fn first_argument(call: Node) -> Option<Node> {
    parts(call.child_by_field_name("arguments")?)
        .first()
        .copied()
}

fn has_id(source: &Source, value: Node, id: &str, target: &Target) -> bool {
    let written = source.text(value).trim_matches(['"', '\'']);
    matches!(value.kind(), "string" | "integer")
        && (written == id || (target.is_masked && target.is_same(written, id)))
}

/// What its one `parametrize` lists, where that lets pytest name the cases.
fn values<'s>(source: &'s Source, function: Node<'s>) -> Vec<Node<'s>> {
    let calls = decorators(function)
        .into_iter()
        .flat_map(parts)
        .filter(|call| source.field(*call, "function").ends_with("parametrize"));
    let arguments = only(calls)
        .ok()
        .and_then(|call| call.child_by_field_name("arguments"));
    match arguments.map(parts).unwrap_or_default().as_slice() {
        [_, values] if matches!(values.kind(), "list" | "tuple") => parts(*values),
        _ => Vec::new(),
    }
}
