//! Whether another file may have the test that failed. A package's library and its program are
//! printed under one name, and their tests can have the same modules.

use tree_sitter::Node;

use super::{attributes, full_names, in_package, places};
use crate::quarantine::Refusal;
use crate::quarantine::languages::{Target, mentions};
use crate::quarantine::source::{Source, ancestors};

/// `target` is the test that was found among `candidates`, and `is_logged` says that CI's output
/// names its file.
pub(in crate::quarantine) fn check_rivals(
    target: &Target,
    candidates: &[&str],
    is_logged: bool,
) -> Result<(), Refusal> {
    let (manifest, inside) = in_package(target.path, target.sources);
    let is_in_library =
        inside.starts_with("src/") && inside != "src/main.rs" && !inside.starts_with("src/bin/");
    for &path in candidates {
        // A test of any binary of the package can panic in its library.
        let may_call_it = is_in_library && in_package(path, target.sources).0 == manifest;
        if path == target.path || !path.ends_with(".rs") || (is_logged && !may_call_it) {
            continue;
        }
        let rival = Target { path, ..*target };
        let may_have_it = match rival.parse() {
            Some(source) => may_define(&source, &rival),
            None => mentions(&rival),
        };
        if may_have_it {
            return Err(Refusal::MayBeIn(path.to_owned()));
        }
    }
    Ok(())
}

/// Whether the file has the test's module, with a macro in it or a function of the test's name
/// under an attribute.
pub(super) fn may_define(source: &Source, target: &Target) -> bool {
    let name = target.name.rsplit("::").next().unwrap_or_default();
    let mut functions = source.all("function_item");
    functions.retain(|function| {
        source.field(*function, "name") == name
            && attributes(*function).any(|node| !node.is_extra())
    });
    let macros = source.all("macro_invocation").into_iter();
    let places = places(target.path, target.sources);
    macros
        .filter(|call| makes_items(*call))
        .chain(functions)
        .any(|item| full_names(source, item, name, &places).any(|full| target.is_named(&full)))
}

fn makes_items(call: Node) -> bool {
    ancestors(call).iter().all(|node| {
        matches!(
            node.kind(),
            "source_file" | "mod_item" | "declaration_list" | "expression_statement"
        )
    })
}
