//! pytest and unittest: a `skip` decorator, or a mark on one parameter.

use tree_sitter::Node;

use super::{Language, Target};
use crate::quarantine::Refusal;
use crate::quarantine::source::{Insertion, Source, ancestors, only, parts};
use crate::text::regex;

pub(super) const LANGUAGE: Language = Language {
    extensions: &["py"],
    grammar: |_| tree_sitter_python::LANGUAGE.into(),
    skip,
};

fn skip(source: &Source, target: &Target) -> Result<Vec<Insertion>, Refusal> {
    let (name, case) = target
        .name
        .split_once(['[', ' '])
        .map_or((target.name, None), |(name, case)| (name, Some(case)));
    // pytest joins a name with `::`, and unittest with dots after the module's.
    let is_unittest = name.contains('.');
    let is_it = |function: &Node| {
        let path: Vec<&str> = scopes(*function)
            .into_iter()
            .chain([*function])
            .map(|node| source.field(node, "name"))
            .collect();
        if is_unittest {
            path.len() > 1 && name.ends_with(&format!(".{}", path.join(".")))
        } else {
            crate::extract::mask(&path.join("::")) == name
        }
    };
    let function = only(source.all("function_definition").into_iter().filter(is_it))?;
    let classes = source.all("class_definition");
    let is_extended = |class: &Node| {
        let mut bases = classes
            .iter()
            .filter_map(|other| other.child_by_field_name("superclasses"))
            .flat_map(parts);
        bases.any(|base| source.text(base) == source.field(*class, "name"))
    };
    if scopes(function).iter().any(is_extended) {
        return Err(Refusal::Other(
            "other classes inherit it, and would skip it too",
        ));
    }
    let definition = function
        .parent()
        .filter(|parent| parent.kind() == "decorated_definition")
        .unwrap_or(function);
    let decorators: Vec<Node> = parts(definition)
        .into_iter()
        .filter(|part| part.kind() == "decorator")
        .collect();
    if decorators.iter().any(|decorator| {
        regex!(r"^@(?:pytest\.mark\.|mark\.|unittest\.)?skip\b").is_match(source.text(*decorator))
    }) {
        return Err(Refusal::AlreadySkipped);
    }
    let note = target.note;
    let (module, marker) = if is_unittest {
        ("unittest", format!("unittest.skip(\"{note}\")"))
    } else {
        ("pytest", format!("pytest.mark.skip(reason=\"{note}\")"))
    };
    let edit = match case {
        None => vec![source.above(definition, &format!("@{marker}"), "")],
        Some(_) if is_unittest => return Err(Refusal::OneCase),
        Some(case) => {
            let id = case.strip_suffix(']').ok_or(Refusal::OneCase)?;
            let value = parameter(source, &decorators, id)?;
            vec![
                Insertion::new(value.start_byte(), "pytest.param("),
                Insertion::new(value.end_byte(), format!(", marks={marker})")),
            ]
        }
    };
    Ok(import(source, module, definition)
        .into_iter()
        .chain(edit)
        .collect())
}

fn scopes(function: Node) -> Vec<Node> {
    ancestors(function)
        .into_iter()
        .filter(|node| matches!(node.kind(), "class_definition" | "function_definition"))
        .collect()
}

/// The literal that gives the case `id`, where one `parametrize` lists plain values and lets pytest
/// name them.
fn parameter<'s>(
    source: &'s Source,
    decorators: &[Node<'s>],
    id: &str,
) -> Result<Node<'s>, Refusal> {
    let calls = decorators
        .iter()
        .flat_map(|decorator| parts(*decorator))
        .filter(|call| source.field(*call, "function").ends_with("parametrize"));
    let arguments = only(calls)
        .ok()
        .and_then(|call| call.child_by_field_name("arguments"))
        .map(parts)
        .unwrap_or_default();
    let [_, values] = arguments.as_slice() else {
        return Err(Refusal::OneCase);
    };
    let has_id = |value: &Node| {
        matches!(value.kind(), "string" | "integer")
            && source.text(*value).trim_matches(['"', '\'']) == id
    };
    let is_marked = |value: &Node| {
        value
            .child_by_field_name("arguments")
            .and_then(|list| parts(list).first().copied())
            .is_some_and(|first| has_id(&first))
            && source.text(*value).contains("mark.skip(")
    };
    let values = if matches!(values.kind(), "list" | "tuple") {
        parts(*values)
    } else {
        Vec::new()
    };
    if values.iter().any(is_marked) {
        return Err(Refusal::AlreadySkipped);
    }
    only(values.into_iter().filter(has_id)).map_err(|_| Refusal::OneCase)
}

/// After the imports that open the file, which keeps it below the docstring and `from __future__`.
fn import(source: &Source, module: &str, test: Node) -> Option<Insertion> {
    let statements = parts(source.root());
    let imports_it = |node: &Node| {
        node.kind() == "import_statement"
            && parts(*node).iter().any(|name| source.text(*name) == module)
    };
    if statements
        .iter()
        .any(|node| node.start_byte() < test.start_byte() && imports_it(node))
    {
        return None;
    }
    let is_docstring = |node: &Node| {
        node.kind() == "string"
            || (node.kind() == "expression_statement"
                && parts(*node).iter().all(|part| part.kind() == "string"))
    };
    let opening = statements
        .iter()
        .take_while(|node| node.kind().contains("import") || is_docstring(node))
        .last();
    let newline = source.newline();
    Some(match opening {
        Some(last) if last.kind().starts_with("import") => Insertion::new(
            source.end_of_line(*last),
            format!("{newline}import {module}"),
        ),
        Some(last) => Insertion::new(
            source.end_of_line(*last),
            format!("{newline}{newline}import {module}"),
        ),
        None => Insertion::new(
            statements.first()?.start_byte(),
            format!("import {module}{}", newline.repeat(3)),
        ),
    })
}
