//! pytest and unittest: a `skip` decorator, or for one case of a test, what `case` writes.

mod case;
mod imports;
mod style;

use tree_sitter::Node;

use super::{Language, OUR_WORDS, Ranges, Target, heirs, importers};
use crate::quarantine::Refusal;
use crate::quarantine::source::{Insertion, Source, ancestors, only, parts};
use crate::text::regex;
use style::Style;

pub(super) const LANGUAGE: Language = Language {
    extensions: &["py"],
    grammar: |_| tree_sitter_python::LANGUAGE.into(),
    holds: |source, target| !functions_named(source, target).is_empty(),
    skip,
    marker,
    spare_import: imports::spare,
};

/// A test's name, taken apart.
struct Name<'a> {
    function: &'a str,
    /// What follows the function's name, from its bracket or space on.
    case: Option<&'a str>,
    /// pytest joins a name with `::`, and unittest with dots after the module's.
    is_unittest: bool,
}

impl<'a> Name<'a> {
    fn of(name: &'a str) -> Self {
        let (function, case) = name.split_at(name.find(['[', ' ']).unwrap_or(name.len()));
        Self {
            function,
            case: Some(case).filter(|case| !case.is_empty()),
            is_unittest: function.contains('.'),
        }
    }
}

fn skip(source: &Source, target: &Target) -> Result<Vec<Insertion>, Refusal> {
    let name = Name::of(target.name);
    let function = only(functions_named(source, target))?;
    let decorators = decorators(function);
    let skips = regex!(r"^@(?:pytest\.mark\.|mark\.|unittest\.)?skip\b");
    if decorators
        .iter()
        .any(|node| skips.is_match(source.text(*node)))
    {
        return Err(Refusal::AlreadySkipped);
    }
    heirs::check(&scopes(source, function), target)?;
    importers::check_python(&as_imported(source, function), target)?;
    // unittest's decorator replaces the method with one that raises.
    let own_call = format!("self.{}(", source.field(function, "name"));
    if name.is_unittest && source.all_text().contains(&own_call) {
        return Err(Refusal::Other(
            "another test calls it, and would be skipped too",
        ));
    }
    let style = Style::of(source, function);
    let (modules, mut insertions) = match name.case {
        Some(_) if name.is_unittest => return Err(Refusal::OneCase),
        Some(case) => case::skip(source, function, case, target, &style)?,
        None => {
            let (module, call, keyword) = if name.is_unittest {
                ("unittest", "@unittest.skip", "")
            } else {
                ("pytest", "@pytest.mark.skip", "reason=")
            };
            let note = style.string(&imports::note(source, &[module], target.note));
            // A mark on a `staticmethod` object is lost.
            let is_a_wrapper =
                |node: &Node| matches!(source.text(*node).trim(), "@staticmethod" | "@classmethod");
            let first = decorators
                .iter()
                .copied()
                .find(|node| !is_a_wrapper(node))
                .unwrap_or(function);
            let indentation = source.indentation(first).unwrap_or_default();
            let lines = style.call(call, &format!("{keyword}{note}"), indentation.len());
            (
                vec![module],
                vec![source.lines_at(first.start_byte(), indentation, &lines)],
            )
        }
    };
    insertions.splice(..0, imports::add(source, &modules, function, target));
    Ok(insertions)
}

fn marker(source: &Source, target: &Target) -> Result<Ranges, Refusal> {
    let case = Name::of(target.name).case;
    let mut found = Vec::new();
    for function in functions_named(source, target) {
        if let Some(case) = case {
            found.extend(case::markers(source, function, case, target));
            continue;
        }
        for decorator in decorators(function) {
            let text = source.text(decorator);
            if regex!(r"^@(?:pytest\.mark|unittest)\.skip\(").is_match(text)
                && text.contains(OUR_WORDS)
            {
                found.push(vec![source.with_its_line(decorator)]);
            }
        }
    }
    only(found)
}

fn functions_named<'s>(source: &'s Source, target: &Target) -> Vec<Node<'s>> {
    let name = Name::of(target.name);
    let mut functions = source.all("function_definition");
    functions.retain(|function| {
        let mut path = scopes(source, *function);
        path.push(source.field(*function, "name"));
        if !name.is_unittest {
            return target.is_same(&path.join("::"), name.function);
        }
        let given: Vec<&str> = name.function.split('.').collect();
        let own = given
            .get(given.len().saturating_sub(path.len())..)
            .unwrap_or_default();
        path.len() > 1 && target.is_same(&own.join("."), &path.join("."))
    });
    functions
}

fn as_imported<'s>(source: &'s Source, function: Node) -> importers::Imported<'s> {
    let class = scopes(source, function).first().copied();
    let parameters = function.child_by_field_name("parameters").map(parts);
    importers::Imported {
        name: class.unwrap_or(source.field(function, "name")),
        is_a_plain_method: class.is_some() && parameters.unwrap_or_default().len() <= 1,
    }
}

/// The names of the classes and functions around it.
fn scopes<'s>(source: &'s Source, function: Node) -> Vec<&'s str> {
    ancestors(function)
        .into_iter()
        .filter(|node| matches!(node.kind(), "class_definition" | "function_definition"))
        .map(|node| source.field(node, "name"))
        .collect()
}

fn decorators(function: Node) -> Vec<Node> {
    let mut found = function.parent().map(parts).unwrap_or_default();
    found.retain(|part| part.kind() == "decorator");
    found
}

fn is_docstring(node: Node) -> bool {
    node.kind() == "string"
        || (node.kind() == "expression_statement"
            && parts(node).iter().all(|part| part.kind() == "string"))
}
