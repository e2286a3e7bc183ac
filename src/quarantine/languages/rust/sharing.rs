//! Whether a file is compiled more than once, as a suite that several test binaries share is.

use std::collections::{BTreeMap, BTreeSet};

use super::{declared_roots, declares, in_package};
use crate::quarantine::Sources;
use crate::quarantine::languages::{Target, test_files_around};
use crate::quarantine::sources::joined;
use crate::text::{file_name, folder_of, regex};

pub(super) fn is_compiled_twice(target: &Target) -> bool {
    let sources = target.sources;
    // For each file, the files that bring it in, and under which module's name.
    let mut users: BTreeMap<String, BTreeSet<(&str, String)>> = BTreeMap::new();
    for path in test_files_around(target.path, sources) {
        // `cargo test` runs no test of these.
        if regex!(r"^(?:build\.rs$|examples/|benches/)").is_match(in_package(path, sources).1) {
            continue;
        }
        for (file, module) in brought_in_by(path, sources) {
            users.entry(file).or_default().insert((path, module));
        }
    }
    let (mut path, mut seen) = (target.path, BTreeSet::new());
    while seen.insert(path) {
        let its_users = users.remove(path).unwrap_or_default();
        if its_users.len() + crates_rooted_at(path, sources) > 1 {
            return true;
        }
        path = its_users.first().map_or(path, |(parent, _)| parent);
    }
    false
}

/// The files that its `mod` and `include!` lines may mean, each with the module's name.
fn brought_in_by(path: &str, sources: &Sources) -> Vec<(String, String)> {
    let text = sources.text(path);
    let folder = folder_of(path);
    let mut found = Vec::new();
    let declaration =
        regex!(r"(?m)^[ \t]*((?:#\[[^\]]*\]\s*)*)(?:pub(?:\([^)]*\))?\s+)?mod\s+(\w+)\s*;");
    for module in declaration.captures_iter(&text) {
        let (_, [attributes, name]) = module.extract();
        if let Some(given) = regex!(r#"\bpath\s*=\s*"([^"]+)"#).captures(attributes) {
            found.push((joined(folder, &given[1]), name.to_owned()));
            continue;
        }
        let owns_its_folder = file_name(path) == "mod.rs" || crates_rooted_at(path, sources) > 0;
        let below = if owns_its_folder {
            folder
        } else {
            path.trim_end_matches(".rs")
        };
        for file in [format!("{name}.rs"), format!("{name}/mod.rs")] {
            found.push((joined(below, &file), name.to_owned()));
        }
    }
    for include in regex!(r#"(?m)^[^/\n]*\binclude!\s*\(\s*"([^"]+)"#).captures_iter(&text) {
        found.push((joined(folder, &include[1]), String::new()));
    }
    found
}

fn crates_rooted_at(path: &str, sources: &Sources) -> usize {
    let (manifest, inside) = in_package(path, sources);
    let manifest = sources.text(manifest);
    let target = regex!(r"^(src/bin|tests)/([^/]+?)(?:/main)?\.rs$").captures(inside);
    let is_found_by_cargo = match target.map(|target| target.extract()) {
        Some((_, [folder, name])) => {
            let mut switches =
                regex!(r"(?m)^\s*auto(bin|tests)s?\s*=\s*false").captures_iter(&manifest);
            declares(&manifest, name) || !switches.any(|switch| folder.ends_with(&switch[1]))
        }
        None => matches!(inside, "src/lib.rs" | "src/main.rs"),
    };
    let declared = declared_roots(&manifest).filter(|root| *root == inside);
    declared.count().max(usize::from(is_found_by_cargo))
}
