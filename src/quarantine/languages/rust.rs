//! Rust: `#[ignore = "…"]`.

use tree_sitter::Node;

use super::{Language, Target};
use crate::quarantine::Refusal;
use crate::quarantine::source::{Insertion, Source, ancestors, only};
use crate::text::regex;

pub(super) const LANGUAGE: Language = Language {
    extensions: &["rs"],
    grammar: |_| tree_sitter_rust::LANGUAGE.into(),
    skip,
};

fn skip(source: &Source, target: &Target) -> Result<Vec<Insertion>, Refusal> {
    let has = |function: Node, pattern: &regex::Regex| {
        let before = std::iter::successors(function.prev_named_sibling(), Node::prev_named_sibling);
        before
            .take_while(|node| node.kind() == "attribute_item" || node.is_extra())
            .any(|node| pattern.is_match(source.text(node)))
    };
    let is_it = |function: &Node| {
        let modules = ancestors(*function)
            .into_iter()
            .filter(|node| node.kind() == "mod_item");
        let path: Vec<&str> = modules
            .chain([*function])
            .map(|node| source.field(node, "name"))
            .collect();
        let outer = target
            .name
            .strip_suffix(&crate::extract::mask(&path.join("::")));
        outer.is_some_and(|outer| is_module_of(outer, target.path))
            && has(*function, regex!(r"^#\[(?:\w+::)*\w*test\b"))
    };
    let function = only(source.all("function_item").into_iter().filter(is_it))?;
    if has(function, regex!(r"^#\[ignore\b")) {
        return Err(Refusal::AlreadySkipped);
    }
    let marker = format!("#[ignore = \"{}\"]", target.note);
    Ok(vec![source.above(function, &marker, &marker)])
}

/// The file comes from where the test panicked, which may be another module with a `tests::works`
/// of its own.
fn is_module_of(outer: &str, path: &str) -> bool {
    let mut folders = path
        .trim_end_matches(".rs")
        .trim_end_matches("/mod")
        .rsplit('/');
    let (stem, parent) = (
        folders.next().unwrap_or_default(),
        folders.next().unwrap_or_default(),
    );
    match outer.strip_suffix("::") {
        Some(modules) => modules.rsplit("::").next() == Some(stem),
        None => {
            outer.is_empty()
                && (matches!(stem, "lib" | "main") || matches!(parent, "tests" | "bin"))
        }
    }
}
