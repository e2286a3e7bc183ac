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
    let annotations = |method: Node| -> Vec<&str> {
        let modifiers = parts(method)
            .into_iter()
            .filter(|part| part.kind() == "modifiers")
            .flat_map(parts);
        modifiers
            .filter_map(|annotation| source.field(annotation, "name").rsplit('.').next())
            .collect()
    };
    let is_it = |method: &Node| {
        let classes = ancestors(*method)
            .into_iter()
            .filter(|node| node.kind() == "class_declaration");
        let path: Vec<&str> = classes
            .chain([*method])
            .map(|node| source.field(node, "name"))
            .collect();
        name.ends_with(&format!(".{}", path.join(".")))
            && annotations(*method)
                .iter()
                .any(|annotation| annotation.ends_with("Test"))
    };
    let method = only(source.all("method_declaration").into_iter().filter(is_it))?;
    if is_one_case || !annotations(method).contains(&"Test") {
        return Err(Refusal::OneCase);
    }
    if JUNITS
        .iter()
        .any(|(_, marker)| annotations(method).contains(marker))
    {
        return Err(Refusal::AlreadySkipped);
    }
    let imports = source.all("import_declaration");
    let import_of = |package: &str, class: &str| {
        let names_it = |import: &&Node| {
            [class, "*"].iter().any(|last| {
                source
                    .text(**import)
                    .ends_with(&format!(" {package}.{last};"))
            })
        };
        imports.iter().find(names_it).copied()
    };
    let junit = JUNITS
        .into_iter()
        .filter_map(|(package, marker)| Some((package, marker, import_of(package, "Test")?)));
    let (package, marker, import_of_test) =
        only(junit).map_err(|_| Refusal::Other("its imports show neither JUnit 4 nor JUnit 5"))?;
    let (annotation, import) = (
        format!("@{marker}(\"{}\")", target.note),
        format!("import {package}.{marker};"),
    );
    let import = import_of(package, marker)
        .is_none()
        .then(|| source.above(import_of_test, &import, &import));
    Ok(import
        .into_iter()
        .chain([source.above(method, &annotation, &annotation)])
        .collect())
}
