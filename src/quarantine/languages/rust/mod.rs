//! Rust: `#[ignore = "…"]`. A test is found by its modules and its binary, since one that returns
//! `Err` names no file, and one that panics in a helper names the helper's.

mod rivals;
mod sharing;

use tree_sitter::Node;

use super::{Language, OUR_WORDS, Ranges, Target};
use crate::quarantine::source::{Insertion, Source, ancestors, only};
use crate::quarantine::{Refusal, Sources};
use crate::report::FlakyTest;
use crate::text::{folder_of, is_under, regex};
pub(in crate::quarantine) use rivals::check_rivals;

pub(super) const LANGUAGE: Language = Language {
    extensions: &["rs"],
    grammar: |_| tree_sitter_rust::LANGUAGE.into(),
    holds: rivals::may_define,
    skip,
    marker,
    spare_import: |_, _| None,
};

fn skip(source: &Source, target: &Target) -> Result<Vec<Insertion>, Refusal> {
    let function = only(tests_named(source, target))?;
    if attributes(function).any(|node| regex!(r"^#\[ignore\b").is_match(source.text(node))) {
        return Err(Refusal::AlreadySkipped);
    }
    if sharing::is_compiled_twice(target) {
        return Err(Refusal::CompiledTwice);
    }
    let marker = format!("#[ignore = \"{}\"]", target.note);
    Ok(vec![source.above(function, &marker, &marker)])
}

fn marker(source: &Source, target: &Target) -> Result<Ranges, Refusal> {
    let ours = tests_named(source, target)
        .into_iter()
        .flat_map(attributes)
        .filter(|node| source.text(*node).starts_with("#[ignore"))
        .filter(|node| source.text(*node).contains(OUR_WORDS));
    Ok(vec![source.with_its_line(only(ours)?)])
}

fn attributes(function: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(function.prev_named_sibling(), Node::prev_named_sibling)
        .take_while(|node| node.kind() == "attribute_item" || node.is_extra())
}

fn tests_named<'s>(source: &'s Source, target: &Target) -> Vec<Node<'s>> {
    let places = places(target.path, target.sources);
    let mut functions = source.all("function_item");
    functions.retain(|function| {
        let is_test = |node| regex!(r"^#\[(?:\w+::)*\w*test\b").is_match(source.text(node));
        let name = source.field(*function, "name");
        full_names(source, *function, name, &places).any(|full| target.is_named(&full))
            && attributes(*function).any(is_test)
    });
    functions
}

/// What a test called `name` may be printed as, if it stands where `item` does.
fn full_names(
    source: &Source,
    item: Node,
    name: &str,
    places: &[Place],
) -> impl Iterator<Item = String> {
    let inner: Vec<&str> = ancestors(item)
        .into_iter()
        .filter(|node| node.kind() == "mod_item")
        .map(|node| source.field(node, "name"))
        .chain([name])
        .collect();
    let inner = inner.join("::");
    places
        .iter()
        .map(move |place| format!("{}{inner}", place.modules))
}

/// The manifest of the file's package, and the file's path from that package's folder.
fn in_package<'a>(path: &'a str, sources: &'a Sources) -> (&'a str, &'a str) {
    let manifest = sources.nearest(path, "Cargo.toml").unwrap_or_default();
    let inside = path.strip_prefix(folder_of(manifest)).unwrap_or(path);
    (manifest, inside.trim_start_matches('/'))
}

/// The crate roots whose paths a manifest gives.
fn declared_roots(manifest: &str) -> impl Iterator<Item = &str> {
    regex!(r#"(?m)^\s*path\s*=\s*["'](?:\./)?([^"']+\.rs)"#)
        .captures_iter(manifest)
        .filter_map(|found| Some(found.get(1)?.as_str()))
}

/// Whether a manifest has a package or a target of this name.
fn declares(manifest: &str, name: &str) -> bool {
    regex!(r#"(?m)^\s*name\s*=\s*["']([\w-]+)"#)
        .captures_iter(manifest)
        .any(|found| found[1].replace('-', "_") == name.replace('-', "_"))
}

/// Where a file's tests may be, by Cargo's layout.
struct Place {
    /// What their names start with: nothing, or modules that each end in `::`.
    modules: String,
    /// `None` where the path does not tell.
    binary: Option<String>,
}

fn places(path: &str, sources: &Sources) -> Vec<Place> {
    let (manifest, inside) = in_package(path, sources);
    let mut found = usual_places(inside);
    // A manifest can put the root of a crate anywhere.
    for root in declared_roots(&sources.text(manifest)) {
        let folder = folder_of(root);
        if inside == root {
            found.extend(usual_places("src/lib.rs"));
        } else if is_under(inside, folder) && found.iter().all(|place| place.binary.is_none()) {
            let below = inside
                .strip_prefix(folder)
                .unwrap_or(inside)
                .trim_start_matches('/');
            found.extend(usual_places(&format!("src/{below}")));
        }
    }
    found
}

/// For a path from its package's folder.
fn usual_places(inside: &str) -> Vec<Place> {
    let mut parts: Vec<&str> = inside.trim_end_matches(".rs").split('/').collect();
    // Without a manifest beside it, the crate starts at its `src` or `tests`.
    let start = parts
        .iter()
        .position(|part| matches!(*part, "src" | "tests"));
    parts.drain(..start.unwrap_or_default());
    let is_a_binary = matches!(parts.as_slice(), ["tests" | "examples" | "benches", _]);
    let is_a_root = parts
        .pop_if(|last| !is_a_binary && matches!(*last, "lib" | "main"))
        .is_some();
    let is_a_module = parts
        .pop_if(|last| !is_a_binary && *last == "mod")
        .is_some();
    let place = |modules: &[&str], binary: Option<&str>| Place {
        modules: modules.iter().map(|name| format!("{name}::")).collect(),
        binary: binary.map(|name| name.replace('-', "_")),
    };
    match parts.as_slice() {
        ["src", "bin", name, rest @ ..] | ["tests" | "examples" | "benches", name, rest @ ..] => {
            let mut found = Vec::new();
            if !(is_a_module && rest.is_empty()) {
                found.push(place(rest, Some(name)));
            }
            if !is_a_root {
                found.push(place(&[&[*name], rest].concat(), None));
            }
            found
        }
        ["src", modules @ ..] | modules => vec![place(modules, None)],
    }
}

pub(in crate::quarantine) fn is_its_test(test: &FlakyTest) -> bool {
    let runner = test.runner.as_deref().unwrap_or_default();
    ["cargo", "nextest", "libtest"]
        .iter()
        .any(|name| runner.contains(name))
        || test
            .file
            .as_deref()
            .is_some_and(|file| file.ends_with(".rs"))
}

/// The files whose modules start the test's name, and that may be in its binary.
pub(in crate::quarantine) fn module_files<'a>(
    test: &FlakyTest,
    sources: &'a Sources,
) -> Vec<&'a str> {
    let name = test.printed_names.first().unwrap_or(&test.name);
    let binary = test
        .scope
        .as_deref()
        .filter(|scope| regex!(r"^[\w-]+$").is_match(scope));
    let is_it = |path: &str| {
        path.ends_with(".rs")
            && places(path, sources).iter().any(|place| {
                name.starts_with(&place.modules)
                    && binary.is_none_or(|binary| is_in_binary(path, place, binary, sources))
            })
    };
    sources.to_search(is_it).unwrap_or_default()
}

fn is_in_binary(path: &str, place: &Place, binary: &str, sources: &Sources) -> bool {
    let binary = binary.replace('-', "_");
    let (manifest, inside) = in_package(path, sources);
    if manifest.is_empty() {
        return place.binary.as_ref().is_none_or(|own| *own == binary);
    }
    let text = sources.text(manifest);
    let mut is_declared = false;
    for section in regex!(r"(?m)^\s*\[+").split(&text) {
        let stands_apart = regex!(r"^(?:test|example|bench)\]").is_match(section);
        let is_its_root = declared_roots(section).any(|root| root == inside);
        if stands_apart && is_its_root && place.modules.is_empty() {
            return declares(section, &binary);
        }
        // Such a target is not made of the library's files.
        let is_elsewhere = stands_apart && inside.starts_with("src/") && !section.contains("src/");
        is_declared |= !is_elsewhere && declares(section, &binary);
    }
    match &place.binary {
        Some(own) => *own == binary || (is_declared && text.contains(inside)),
        // A module beside a package's other binaries may be a part of any of them.
        None => is_declared || regex!(r"^(?:tests|examples|benches|src/bin)/").is_match(inside),
    }
}
