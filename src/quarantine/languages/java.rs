//! JUnit 5's `@Disabled` and JUnit 4's `@Ignore`.

use std::ops::Range;

use tree_sitter::Node;

use super::{Language, OUR_WORDS, Ranges, Target, heirs, keeps};
use crate::quarantine::Refusal;
use crate::quarantine::source::{Insertion, Source, ancestors, only, parts};

pub(super) const LANGUAGE: Language = Language {
    extensions: &["java"],
    grammar: |_| tree_sitter_java::LANGUAGE.into(),
    holds: |source, target| !methods_named(source, target).0.is_empty(),
    skip,
    marker,
    spare_import,
};

/// Each version's package, and the annotation in it that skips a test.
const JUNITS: [(&str, &str); 2] = [
    ("org.junit.jupiter.api", "Disabled"),
    ("org.junit", "Ignore"),
];

fn skip(source: &Source, target: &Target) -> Result<Vec<Insertion>, Refusal> {
    let (methods, is_one_case) = methods_named(source, target);
    let method = only(methods)?;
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
    heirs::check(&classes(source, method), target)?;
    let junit = JUNITS.into_iter().filter_map(|(package, marker)| {
        Some((package, marker, import_of(source, package, "Test")?))
    });
    let (package, marker, import_of_test) =
        only(junit).map_err(|_| Refusal::Other("its imports show neither JUnit 4 nor JUnit 5"))?;
    let mut insertions = Vec::new();
    let mut note = target.note.to_owned();
    let import = format!("import {package}.{marker};");
    if import_of(source, package, marker).is_none() {
        let mut imports = source.all("import_declaration").into_iter();
        let next = imports.find(|other| {
            source.text(*other).starts_with("import org.junit.")
                && source.text(*other) > import.as_str()
        });
        insertions.push(source.above(next.unwrap_or(import_of_test), &import, &import));
    } else if source.all_text().contains(&import)
        && (!is_used(source, marker) || source.all_text().contains(&keeps(marker)))
    {
        note.push_str(&keeps(marker));
    }
    let annotation = format!("@{marker}(\"{note}\")");
    insertions.push(source.above(method, &annotation, &annotation));
    Ok(insertions)
}

fn marker(source: &Source, target: &Target) -> Result<Ranges, Refusal> {
    let (methods, _) = methods_named(source, target);
    let ours = methods
        .into_iter()
        .flat_map(parts)
        .filter(|part| part.kind() == "modifiers")
        .flat_map(parts)
        .filter(|annotation| source.text(*annotation).contains(OUR_WORDS));
    Ok(vec![source.with_its_line(only(ours)?)])
}

fn spare_import(source: &Source, marker: &str) -> Option<Range<usize>> {
    let (package, class) = JUNITS
        .into_iter()
        .find(|(_, class)| marker.contains(&format!("@{class}(")))?;
    let import = import_of(source, package, class)?;
    let is_kept = source.text(import).contains('*')
        || marker.contains(&keeps(class))
        || is_used(source, class);
    (!is_kept).then(|| source.with_its_line(import))
}

fn is_used(source: &Source, class: &str) -> bool {
    let names = source
        .all("identifier")
        .into_iter()
        .chain(source.all("type_identifier"));
    names
        .filter(|name| source.text(*name) == class)
        .any(|name| {
            ancestors(name)
                .iter()
                .all(|node| node.kind() != "import_declaration")
        })
}

/// The tests whose classes and name are the end of the target's, and whether that names one case.
fn methods_named<'s>(source: &'s Source, target: &Target) -> (Vec<Node<'s>>, bool) {
    let name = target.name.trim_end_matches("()");
    let (name, is_one_case) = name
        .split_once(['[', '(', '{'])
        .map_or((name, false), |(name, _)| (name, true));
    let name = name.replace('$', ".").replace(" > ", ".");
    let given: Vec<&str> = name.split('.').collect();
    let mut methods = source.all("method_declaration");
    methods.retain(|method| {
        let mut path = classes(source, *method);
        path.push(source.field(*method, "name"));
        let own = given
            .get(given.len().saturating_sub(path.len())..)
            .unwrap_or_default();
        target.is_same(&own.join("."), &path.join("."))
            && annotations(source, *method)
                .iter()
                .any(|annotation| annotation.ends_with("Test"))
    });
    (methods, is_one_case)
}

fn classes<'s>(source: &'s Source, method: Node) -> Vec<&'s str> {
    ancestors(method)
        .into_iter()
        .filter(|node| node.kind() == "class_declaration")
        .map(|node| source.field(node, "name"))
        .collect()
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
