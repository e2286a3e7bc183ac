//! JUnit 5's `@Disabled` and JUnit 4's `@Ignore`.

use tree_sitter::Node;

use super::{Language, Target};
use crate::quarantine::Refusal;
use crate::quarantine::source::{Insertion, Source, ancestors, only, parts};

pub(super) const LANGUAGE: Language = Language {
    extensions: &["java"],
    grammar: |_| tree_sitter_java::LANGUAGE.into(),
    skip,
};

/// Each version's package, and the annotation in it that skips a test.
const JUNITS: [(&str, &str); 2] = [
    ("org.junit.jupiter.api", "Disabled"),
    ("org.junit", "Ignore"),
];

fn skip(source: &Source, target: &Target) -> Result<Vec<Insertion>, Refusal> {
    let name = target.name.trim_end_matches("()");
    let (name, is_one_case) = name
        .split_once(['[', '(', '{'])
        .map_or((name, false), |(name, _)| (name, true));
    let name = format!(".{}", name.replace('$', ".").replace(" > ", "."));
    let methods = source.all("method_declaration").into_iter();
    let method = only(methods.filter(|method| is_test_called(source, *method, &name)))?;
    let annotations = annotations(source, method);
    if is_one_case || !annotations.contains(&"Test") {
        return Err(Refusal::OneCase);
    }
    if JUNITS
        .iter()
        .any(|(_, marker)| annotations.contains(marker))
    {
        return Err(Refusal::AlreadySkipped);
    }
    let junit = JUNITS.into_iter().filter_map(|(package, marker)| {
        Some((package, marker, import_of(source, package, "Test")?))
    });
    let (package, marker, import_of_test) =
        only(junit).map_err(|_| Refusal::Other("its imports show neither JUnit 4 nor JUnit 5"))?;
    let (annotation, import) = (
        format!("@{marker}(\"{}\")", target.note),
        format!("import {package}.{marker};"),
    );
    let import = import_of(source, package, marker)
        .is_none()
        .then(|| source.above(import_of_test, &import, &import));
    Ok(import
        .into_iter()
        .chain([source.above(method, &annotation, &annotation)])
        .collect())
}

/// Whether the method is a test whose classes and name are the end of `dotted_name`.
fn is_test_called(source: &Source, method: Node, dotted_name: &str) -> bool {
    let path: Vec<&str> = ancestors(method)
        .into_iter()
        .filter(|node| node.kind() == "class_declaration")
        .chain([method])
        .map(|node| source.field(node, "name"))
        .collect();
    dotted_name.ends_with(&format!(".{}", path.join(".")))
        && annotations(source, method)
            .iter()
            .any(|annotation| annotation.ends_with("Test"))
}

/// Their names, without packages.
fn annotations<'s>(source: &'s Source, method: Node) -> Vec<&'s str> {
    parts(method)
        .into_iter()
        .filter(|part| part.kind() == "modifiers")
        .flat_map(parts)
        .filter_map(|annotation| source.field(annotation, "name").rsplit('.').next())
        .collect()
}

/// The import of the class, or of its whole package.
fn import_of<'s>(source: &'s Source, package: &str, class: &str) -> Option<Node<'s>> {
    let endings = [class, "*"].map(|last| format!(" {package}.{last};"));
    source.all("import_declaration").into_iter().find(|import| {
        endings
            .iter()
            .any(|ending| source.text(*import).ends_with(ending))
    })
}
