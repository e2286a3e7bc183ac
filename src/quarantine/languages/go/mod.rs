//! Go: `t.Skip(…)` as the first statement of a test, a subtest or a method of a testify suite.
//! Where one function serves several tests, such as the rows of a table, it is skipped by name.

mod find;
mod package;

use tree_sitter::Node;

use super::{Language, OUR_WORDS, Ranges, Target};
use crate::quarantine::Refusal;
use crate::quarantine::source::{Insertion, Source, only, parts};
use package::Package;
pub(in crate::quarantine) use package::{files_beside, is_its_test, package_files};

pub(super) const LANGUAGE: Language = Language {
    extensions: &["go"],
    grammar: |_| tree_sitter_go::LANGUAGE.into(),
    holds,
    skip,
    marker,
    spare_import: |_, _| None,
};

/// gofmt breaks up a function of one line that is longer, or has more statements.
const ONE_LINE_BYTES: usize = 100;
const ONE_LINE_STATEMENTS: usize = 5;

/// A test whose subtests have computed names counts.
fn holds(source: &Source, target: &Target) -> bool {
    !find::tests_named(source, target, &Package::of(target)).is_ok_and(|tests| tests.is_empty())
}

fn skip(source: &Source, target: &Target) -> Result<Vec<Insertion>, Refusal> {
    let package = Package::of(target);
    let test = only(find::tests_named(source, target, &package)?)?;
    if package.runs_a_suite(source, test.function) {
        return Err(Refusal::RunsASuite);
    }
    if test.suite.is_some_and(|suite| package.embeds(suite)) {
        return Err(Refusal::Inherited);
    }
    let t = test.t.ok_or(Refusal::Other("its *testing.T has no name"))?;
    let statements = statements(test.function);
    let first = *statements.first().ok_or(Refusal::Other("it is empty"))?;
    if source.text(first).starts_with(&format!("{t}.Skip")) {
        return Err(Refusal::AlreadySkipped);
    }
    let call = format!("{t}.Skip(\"{}\")", target.note);
    let Some(indentation) = source.indentation(first) else {
        if test.is_shared {
            return Err(Refusal::OneCase);
        }
        return on_its_line(source, test.function, &t, target.note)
            .map(|call| vec![Insertion::new(first.start_byte(), call)]);
    };
    let lines = if test.is_shared {
        // A string of JSON is also one of Go.
        let name = serde_json::Value::from(target.name);
        format!("if {t}.Name() == {name} {{\n\t{call}\n}}")
    } else {
        call
    };
    let at = source.start_of_comments_above(first, "//");
    Ok(vec![source.lines_at(at, indentation, &lines)])
}

/// The call for a function of one line, with as much of the note as lets it stay on that line.
fn on_its_line(source: &Source, function: Node, t: &str, note: &str) -> Result<String, Refusal> {
    let braces = "{  }".len();
    let length = source.text(function).len().saturating_sub(braces + 1);
    [note, note.split(',').next().unwrap_or(note)]
        .map(|note| format!("{t}.Skip(\"{note}\"); "))
        .into_iter()
        .find(|call| {
            length + call.len() <= ONE_LINE_BYTES
                && statements(function).len() < ONE_LINE_STATEMENTS
        })
        .ok_or(Refusal::Other(
            "it is written on one line, which has no room for a marker",
        ))
}

fn marker(source: &Source, target: &Target) -> Result<Ranges, Refusal> {
    let is_ours = |node: &Node| source.text(*node).contains(&format!(".Skip(\"{OUR_WORDS}"));
    let mut found = source.all("if_statement");
    found.retain(|guard| {
        let name = source.field(*guard, "condition").split_once(".Name() == ");
        let name = name.and_then(|(_, name)| serde_json::from_str::<String>(name).ok());
        is_ours(guard) && name.is_some_and(|name| target.is_named(&name))
    });
    if found.is_empty() {
        found = find::tests_named(source, target, &Package::of(target))?
            .into_iter()
            .flat_map(|test| statements(test.function))
            .filter(|statement| statement.kind() == "expression_statement" && is_ours(statement))
            .filter(|statement| !source.text(*statement).contains("func("))
            .collect();
    }
    Ok(vec![source.with_its_line(only(found)?)])
}

fn statements(function: Node) -> Vec<Node> {
    let body = function
        .child_by_field_name("body")
        .map(parts)
        .unwrap_or_default();
    match body.as_slice() {
        [list] if list.kind() == "statement_list" => parts(*list),
        _ => body,
    }
}
