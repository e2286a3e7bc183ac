//! The function that runs as a given test, subtest or row.

use tree_sitter::Node;

use super::package::Package;
use crate::quarantine::Refusal;
use crate::quarantine::languages::Target;
use crate::quarantine::source::{Source, ancestors, descendants, parts};

#[derive(Clone)]
pub(super) struct Test<'s> {
    name: String,
    pub function: Node<'s>,
    /// The expression for its `*testing.T`.
    pub t: Option<String>,
    /// The type of the testify suite that it is in.
    pub suite: Option<&'s str>,
    /// The function runs under other names too.
    pub is_shared: bool,
    /// Its name is in the very table that its loop ranges over, or needs no table.
    is_certain: bool,
}

pub(super) fn tests_named<'s>(
    source: &'s Source,
    target: &Target,
    package: &Package,
) -> Result<Vec<Test<'s>>, Refusal> {
    let mut tests = functions(source, target, package);
    tests.extend(methods(source, target, package));
    let mut next = 0;
    while let Some(parent) = tests.get(next).cloned() {
        tests.extend(subtests(source, &parent, target));
        next += 1;
    }
    let has_a_parent = tests.iter().any(|test| {
        // A method of a suite may be in another file than the function that runs it.
        let below = target.name.strip_prefix(&format!("{}/", test.name));
        below.is_some_and(|below| !below.starts_with("Test"))
    });
    tests.retain(|test| target.is_named(&test.name));
    if tests.iter().any(|test| test.is_certain) {
        tests.retain(|test| test.is_certain);
    }
    if tests.is_empty() && has_a_parent {
        return Err(Refusal::OneCase);
    }
    Ok(tests)
}

fn functions<'s>(source: &'s Source, target: &Target, package: &Package) -> Vec<Test<'s>> {
    let top = target.name.split('/').next().unwrap_or_default();
    let mut found = Vec::new();
    for function in source.all("function_declaration") {
        let name = source.field(function, "name");
        if name.starts_with("Test") && target.is_same(name, top) {
            found.push(Test {
                name: name.to_owned(),
                function,
                t: tester(source, function),
                suite: None,
                is_shared: package.uses(name) > 0,
                is_certain: true,
            });
        }
    }
    found
}

/// testify runs the method `TestB` of a suite that `TestA` starts as `TestA/TestB`.
fn methods<'s>(source: &'s Source, target: &Target, package: &Package) -> Vec<Test<'s>> {
    let mut names = target.name.split('/');
    let (Some(top), Some(wanted)) = (names.next(), names.next()) else {
        return Vec::new();
    };
    let as_test = |method: Node<'s>| {
        let name = source.field(method, "name");
        let receiver = *parts(method.child_by_field_name("receiver")?).first()?;
        let suite = source.field(receiver, "type").trim_start_matches('*');
        let is_it = name.starts_with("Test") && target.is_same(name, wanted);
        if !is_it || !package.starts_suite(top, suite) {
            return None;
        }
        Some(Test {
            name: format!("{top}/{name}"),
            function: method,
            t: variable(source, receiver).map(|receiver| format!("{receiver}.T()")),
            suite: Some(suite),
            is_shared: package.uses(suite) > 1 || package.uses(name) > 0,
            is_certain: true,
        })
    };
    source
        .all("method_declaration")
        .into_iter()
        .filter_map(as_test)
        .collect()
}

fn variable<'s>(source: &'s Source, parameter: Node) -> Option<&'s str> {
    Some(source.field(parameter, "name")).filter(|name| !matches!(*name, "" | "_"))
}

/// The name of the function's `*testing.T`.
fn tester(source: &Source, function: Node) -> Option<String> {
    let parameter = *parts(function.child_by_field_name("parameters")?).first()?;
    if !source.field(parameter, "type").ends_with(".T") {
        return None;
    }
    variable(source, parameter).map(str::to_owned)
}

/// The name and the function of a call such as `t.Run(name, func(t *testing.T) {…})`.
pub(super) fn as_run<'s>(source: &Source, call: Node<'s>) -> Option<(Node<'s>, Node<'s>)> {
    if !source.field(call, "function").ends_with(".Run") {
        return None;
    }
    match parts(call.child_by_field_name("arguments")?).as_slice() {
        [name, body] if body.kind() == "func_literal" => Some((*name, *body)),
        _ => None,
    }
}

fn subtests<'s>(source: &'s Source, parent: &Test<'s>, target: &Target) -> Vec<Test<'s>> {
    let mut found = Vec::new();
    for call in descendants(parent.function) {
        let Some((name, function)) = as_run(source, call) else {
            continue;
        };
        let mut between = ancestors(call);
        between.retain(|node| node.start_byte() > parent.function.start_byte());
        if between.iter().any(|node| as_run(source, *node).is_some()) {
            continue;
        }
        // The function of a suite's `Run` takes nothing, and the suite has its `T`.
        let t = match source.field(function, "parameters") {
            "()" if parent.suite.is_some() => parent.t.clone(),
            _ => tester(source, function),
        };
        let repeats = between
            .iter()
            .any(|node| matches!(node.kind(), "for_statement" | "func_literal"));
        let subtest = |name: &str, is_a_row: bool, is_certain: bool| Test {
            name: format!("{}/{name}", parent.name),
            function,
            t: t.clone(),
            suite: parent.suite,
            is_shared: parent.is_shared || repeats || is_a_row,
            is_certain: parent.is_certain && is_certain,
        };
        if let Some(name) = printed(source, name) {
            found.push(subtest(&name, false, true));
            continue;
        }
        let Some(rest) = target.name.strip_prefix(&format!("{}/", parent.name)) else {
            continue;
        };
        let in_table = between.iter().filter_map(|node| table(source, *node));
        let rows: Vec<String> = in_table
            .flat_map(|table| rows(source, table, rest))
            .collect();
        let is_certain = !rows.is_empty();
        let mut rows = if is_certain {
            rows
        } else {
            self::rows(source, source.root(), rest)
        };
        rows.sort();
        rows.dedup();
        found.extend(rows.iter().map(|row| subtest(row, true, is_certain)));
    }
    found
}

/// The strings within `table` that start `rest`. A name that is not written out, such as a row's
/// number, would come to mean another row.
fn rows(source: &Source, table: Node, rest: &str) -> Vec<String> {
    let starts_it = |row: &String| {
        let below = rest.strip_prefix(row.as_str());
        !row.is_empty() && below.is_some_and(|below| below.is_empty() || below.starts_with('/'))
    };
    let strings = descendants(table)
        .into_iter()
        .filter_map(|node| printed(source, node));
    strings.filter(starts_it).collect()
}

/// What a loop ranges over, or the last declaration of that before it.
fn table<'s>(source: &'s Source, repetition: Node<'s>) -> Option<Node<'s>> {
    let clause = parts(repetition)
        .into_iter()
        .find(|part| part.kind() == "range_clause")?;
    let ranged = clause.child_by_field_name("right")?;
    let declares_it = |node: &Node| {
        let name = match node.kind() {
            "short_var_declaration" | "assignment_statement" => source.field(*node, "left"),
            "var_spec" => source.field(*node, "name"),
            _ => return false,
        };
        name == source.text(ranged) && node.start_byte() < ranged.start_byte()
    };
    descendants(source.root())
        .into_iter()
        .rfind(declares_it)
        .or(Some(ranged))
}

/// A string literal, as Go prints it in a test's name.
fn printed(source: &Source, literal: Node) -> Option<String> {
    let value = match literal.kind() {
        "raw_string_literal" => source.text(literal).trim_matches('`').to_owned(),
        "interpreted_string_literal" => serde_json::from_str(source.text(literal)).ok()?,
        _ => return None,
    };
    Some(value.replace(char::is_whitespace, "_"))
}
