//! The source keeps the shape that `docs/architecture.md` describes.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// What each module may import. A module comes after all that it imports, so there is no cycle.
const IMPORTS: &[(&str, &str)] = &[
    ("text", ""),
    ("time", ""),
    ("statistics", ""),
    ("disk", ""),
    ("report", "text"),
    ("render", "report text"),
    ("github", "text"),
    ("providers", "text"),
    ("extract", "report text"),
    ("repository", "extract github text"),
    ("snapshot", "extract report repository text"),
    ("verdict", "extract report repository snapshot text"),
    (
        "collect",
        "extract github providers report repository snapshot text time verdict",
    ),
    (
        "ledger",
        "collect extract github report repository snapshot statistics text",
    ),
    (
        "classify",
        "collect extract github ledger providers report repository snapshot text verdict",
    ),
    (
        "backtest",
        "collect extract github providers report snapshot statistics text time verdict",
    ),
    ("quarantine", "disk extract report repository text"),
    (
        "publish",
        "extract github quarantine render report repository text",
    ),
    ("repeat", "disk extract report repository statistics text"),
    ("mute", "extract render repository text verdict"),
    ("doctor", "github providers report repository text"),
    ("demo", "extract report snapshot verdict"),
];

/// These give the same answer for the same input.
const PURE: [&str; 5] = ["extract", "render", "report", "snapshot", "verdict"];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(path)).expect("the file exists")
}

fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

fn stem(path: &Path) -> String {
    let stem = path.file_stem().expect("it has a name");
    stem.to_string_lossy().into_owned()
}

/// The code in a file or a folder, without its tests.
fn code_in(path: &Path) -> String {
    if path.is_dir() && !path.ends_with("tests") {
        entries_of(path).iter().map(|its| code_in(its)).collect()
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        let text = read(path);
        text.split("mod tests {").take(1).collect()
    } else {
        String::new()
    }
}

/// Each module with its code.
fn modules() -> Vec<(String, String)> {
    let paths = entries_of(&root().join("src"));
    let modules = paths.iter().map(|path| (stem(path), code_in(path)));
    modules
        .filter(|(name, _)| name != "lib" && name != "main")
        .collect()
}

fn imports_in(code: &str) -> BTreeSet<&str> {
    let path = Regex::new(r"crate::(\w+|\{[^}]*\})").expect("the pattern is valid");
    path.find_iter(code)
        .flat_map(|found| found.as_str()["crate::".len()..].split(['{', ',', ' ', '\n', '}']))
        .filter(|name| !name.is_empty())
        .collect()
}

#[test]
fn imports_go_one_way() {
    for (position, (module, allowed)) in IMPORTS.iter().enumerate() {
        for import in allowed.split_whitespace() {
            let mut earlier = IMPORTS[..position].iter();
            assert!(
                earlier.any(|(name, _)| *name == import),
                "{module}, {import}"
            );
        }
    }
    for (module, code) in modules().iter().filter(|(name, _)| name != "cli") {
        let (_, allowed) = IMPORTS
            .iter()
            .find(|(name, _)| name == module)
            .expect(module);
        for import in imports_in(code) {
            let is_allowed = import == module || allowed.split(' ').any(|name| name == import);
            assert!(is_allowed, "{module} must not import {import}");
        }
    }
}

#[test]
fn pure_modules_reach_no_file_clock_process_or_network() {
    let impure = r"std::(?:fs|env|process|net)|::now\(|tokio|repository::(?:git|address|settings)";
    let impure = Regex::new(impure).unwrap();
    for (module, code) in modules() {
        if PURE.contains(&module.as_str()) {
            assert_eq!(impure.find(&code), None, "{module}");
        }
    }
}

#[test]
fn only_github_providers_and_publish_speak_http() {
    for (module, code) in modules() {
        let speaks_http = code.contains("reqwest") || code.contains("octocrab");
        assert_eq!(
            speaks_http,
            ["github", "providers", "publish"].contains(&module.as_str()),
            "{module}"
        );
    }
}

#[test]
fn providers_are_only_read() {
    let write = Regex::new(r"\.(?:post|put|patch|delete|body|execute)\(|Method::").unwrap();
    assert_eq!(write.find(&code_in(&root().join("src/providers"))), None);
}

#[test]
fn the_manual_lists_exactly_the_modules_that_exist() {
    let manual = read("docs/architecture.md");
    let table = manual.split("| `src/` |").nth(1).unwrap();
    let rows = table.lines().skip(2).take_while(|row| row.starts_with('|'));
    let names = rows.flat_map(|row| row.split('|').nth(1).unwrap().split(','));

    let listed: BTreeSet<String> = names
        .map(|name| stem(Path::new(name.trim_matches([' ', '`']))))
        .collect();

    let paths = entries_of(&root().join("src"));
    assert_eq!(listed, paths.iter().map(|path| stem(path)).collect());
}

#[test]
fn the_manual_names_every_rule() {
    let manual = read("docs/verdicts.md");
    let files = entries_of(&root().join("src/verdict/rules"));
    for file in files.iter().filter(|file| !file.ends_with("mod.rs")) {
        let rule = stem(file);
        assert!(read(file).contains(&format!("\"{rule}\"")), "{rule}");
        assert!(manual.contains(&format!("`{rule}`")), "{rule}");
    }
}
