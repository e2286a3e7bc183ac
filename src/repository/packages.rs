//! The packages of a repository, from their manifests, and which of them use which.
//!
//! A package uses another if its manifest mentions that one's name. That finds more than a package
//! manager would, which only ever holds a check that could have been cleared.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::{file_name, folder_of, is_under, regex};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Package {
    /// From the repository's root, which itself is "".
    pub folder: String,
    /// For Go, the module's path.
    pub name: Option<String>,
    /// The folders of the packages that it may depend on.
    pub uses: BTreeSet<String>,
}

/// A kind of manifest: how its file's name ends, and what finds the package's name in it.
type Manifest = (&'static str, fn(&str) -> Option<String>);

const MANIFESTS: &[Manifest] = &[
    ("package.json", name_in_json),
    ("composer.json", name_in_json),
    ("pyproject.toml", assigned_name),
    ("setup.py", assigned_name),
    ("setup.cfg", assigned_name),
    ("Cargo.toml", assigned_name),
    ("go.mod", |text| {
        found(regex!(r#"(?m)^module\s+"?([^\s"]+)"#), text)
    }),
    ("go.work", |_| None),
    ("pom.xml", name_in_a_pom),
    ("build.gradle", |_| None),
    ("build.gradle.kts", |_| None),
    ("Gemfile", |_| None),
    ("mix.exs", |text| found(regex!(r"\bapp: :(\w+)"), text)),
    ("pubspec.yaml", |text| {
        found(regex!(r"(?m)^name: *(\w+)"), text)
    }),
    (".csproj", |_| None),
];

/// At the root, each of these makes the whole repository one package, but for those inside it.
const AT_THE_ROOT: &[&str] = &[
    "requirements.txt",
    "manage.py",
    "settings.gradle",
    "settings.gradle.kts",
    "CMakeLists.txt",
    "meson.build",
    "MODULE.bazel",
    "WORKSPACE",
];

/// Gradle builds every other project with the code in these.
const BUILD_LOGIC: &[&str] = &["buildSrc", "build-logic"];

/// Manifests in these folders are other people's, or a test's data.
const FOREIGN_FOLDERS: &[&str] = &[
    "node_modules",
    "vendor",
    "fixtures",
    "__fixtures__",
    "testdata",
];

fn found(name: &Regex, text: &str) -> Option<String> {
    Some(name.captures(text)?[1].to_owned())
}

fn name_in_json(text: &str) -> Option<String> {
    let json: Value = serde_json::from_str(text).ok()?;
    Some(json.get("name")?.as_str()?.to_owned())
}

fn assigned_name(text: &str) -> Option<String> {
    found(
        regex!(r#"(?m)(?:^\s*|setup\()name\s*=\s*["']?([\w.-]+)"#),
        text,
    )
}

fn name_in_a_pom(text: &str) -> Option<String> {
    let own = regex!(r"(?s)<parent>.*?</parent>").replace(text, "");
    found(regex!(r"<artifactId>\s*([^<\s]+)"), &own)
}

fn manifest_at(path: &str) -> Option<&'static Manifest> {
    let name = file_name(path);
    MANIFESTS
        .iter()
        .find(|(end, _)| name == *end || (end.starts_with('.') && name.ends_with(end)))
}

pub(crate) fn is_manifest(path: &str) -> bool {
    manifest_at(path).is_some() && !path.split('/').any(|part| FOREIGN_FOLDERS.contains(&part))
}

/// Those of a repository's `paths` that [`packages`] wants.
pub(crate) fn manifests_among(paths: &[String]) -> Vec<&String> {
    let folders: BTreeSet<&str> = paths
        .iter()
        .filter(|path| is_manifest(path))
        .map(|path| folder_of(path))
        .collect();
    let adds_to_a_manifest = |path: &str| {
        regex!(r"^requirements.*\.(?:txt|in)$").is_match(file_name(path))
            && folders.contains(folder_of(path))
    };
    paths
        .iter()
        .filter(|path| {
            is_manifest(path) || AT_THE_ROOT.contains(&path.as_str()) || adds_to_a_manifest(path)
        })
        .collect()
}

/// A package for each manifest, given by its path and its text.
pub(crate) fn packages(manifests: &BTreeMap<String, String>) -> Vec<Package> {
    let mut packages = Vec::new();
    for (path, text) in manifests {
        packages.push(Package {
            folder: folder_of(path).to_owned(),
            name: manifest_at(path).and_then(|(_, name_in)| name_in(text)),
            uses: BTreeSet::new(),
        });
    }
    let mut inherited = Vec::new();
    for (at, (path, text)) in manifests.iter().enumerate() {
        // A Maven parent lists its modules and their versions, which is no use of them.
        let lists =
            regex!(r"(?s)<modules>.*?</modules>|<dependencyManagement>.*?</dependencyManagement>");
        packages[at].uses = used_in(&lists.replace_all(text, ""), &packages);
        if let Some(text) = for_those_below(path, text) {
            inherited.push((folder_of(path), used_in(&text, &packages)));
        }
    }
    for package in &mut packages {
        let above = inherited
            .iter()
            .filter(|(folder, _)| is_under(&package.folder, folder));
        package
            .uses
            .extend(above.flat_map(|(_, uses)| uses).cloned());
        package.uses.remove(&package.folder);
    }
    packages
}

/// The part of a manifest that the packages below it may use without saying so.
fn for_those_below(path: &str, text: &str) -> Option<String> {
    match file_name(path) {
        "go.work" => Some(text.to_owned()),
        "package.json" => {
            let json: Value = serde_json::from_str(text).ok()?;
            Some(format!(
                "{} {}",
                json["dependencies"], json["devDependencies"]
            ))
        }
        _ => None,
    }
}

/// The folders of the packages that a manifest mentions.
fn used_in(manifest: &str, packages: &[Package]) -> BTreeSet<String> {
    // Its dependencies are in a file that was not read, so they may be any.
    let lists_them_elsewhere = regex!(r"requirements[\w/-]*\.(?:txt|in)").is_match(manifest);
    let words = regex!(r"[\w@./\\-]+").find_iter(manifest);
    let words: Vec<&str> = words.map(|word| word.as_str()).collect();
    let names: BTreeSet<String> = words.iter().map(|word| plain(word)).collect();
    // Gradle's `:libs:core` and `projects.libs.core`, a path such as `../core`, and Cargo's
    // `core.workspace`. A scoped name such as `@angular/core` is not a folder.
    let parts = words.iter().filter(|word| !word.starts_with('@'));
    let parts = parts.flat_map(|word| word.split(['/', '\\']).chain(word.split('.')));
    let parts: BTreeSet<String> = parts.map(plain).collect();
    let is_mentioned = |package: &&Package| {
        let name = package.name.as_deref().map(plain);
        let folder = plain(file_name(&package.folder));
        name.is_some_and(|name| names.contains(&name) || parts.contains(&name))
            || (!folder.is_empty() && parts.contains(&folder))
            || package
                .folder
                .split('/')
                .any(|part| BUILD_LOGIC.contains(&part))
    };
    packages
        .iter()
        .filter(|package| lists_them_elsewhere || is_mentioned(package))
        .map(|package| package.folder.clone())
        .collect()
}

/// `order-api`, `order_api` and `orderApi` are one name.
fn plain(name: &str) -> String {
    name.replace(['-', '_'], "").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the package in `web` uses, beside a `core` that it names and an `admin` that it does not.
    fn uses_of_web(file: &str, library: &str, web: &str) -> Vec<String> {
        let manifests = BTreeMap::from([
            (
                format!("libs/order-core/{file}"),
                library.replace('N', "core"),
            ),
            (format!("admin/{file}"), library.replace('N', "admin")),
            (format!("web/{file}"), web.to_owned()),
        ]);
        let web = packages(&manifests).pop().expect("web is the last");
        web.uses.into_iter().collect()
    }

    #[test]
    fn each_kind_of_manifest_says_which_package_it_uses() {
        for (file, library, web) in [
            (
                "package.json",
                r#"{"author": {"name": "A shop"}, "name": "@shop/N"}"#,
                r#"{"name": "web", "dependencies": {"@shop/core": "*", "@other/admin": "1"}}"#,
            ),
            (
                "pyproject.toml",
                "[project]\nname = \"shop-N\"",
                "[project]\nname = \"web\"\ndependencies = [\"shop_core>=1\"]",
            ),
            (
                "Cargo.toml",
                "[package]\nname = \"shop-N\"",
                "[package]\nname = \"web\"\n[dependencies]\nshop-core.workspace = true",
            ),
            (
                "go.mod",
                "module example.test/N/v2",
                "module example.test/web\nrequire example.test/core/v2 v2.0.0",
            ),
            (
                "pom.xml",
                "<parent><artifactId>all</artifactId></parent><artifactId>shop-N</artifactId>",
                "<parent><artifactId>all</artifactId></parent><artifactId>web</artifactId>\
                 <dependency><artifactId>shop-core</artifactId></dependency>",
            ),
            ("build.gradle", "", "api project(':libs:order-core')"),
            ("build.gradle.kts", "", "api(projects.libs.orderCore)"),
            (
                "A.csproj",
                "",
                r#"<ProjectReference Include="..\libs\order-core\A.csproj" />"#,
            ),
        ] {
            assert_eq!(
                uses_of_web(file, library, web),
                ["libs/order-core"],
                "{file}"
            );
        }
    }

    /// What the last of these files' packages uses.
    fn uses_of_the_last(files: &[(&str, &str)]) -> Vec<String> {
        let paths: Vec<String> = files.iter().map(|(path, _)| (*path).to_owned()).collect();
        assert_eq!(manifests_among(&paths).len(), files.len());
        let manifests = paths
            .into_iter()
            .zip(files.iter().map(|(_, text)| (*text).to_owned()));
        packages(&manifests.collect())
            .pop()
            .unwrap()
            .uses
            .into_iter()
            .collect()
    }

    #[test]
    fn a_package_uses_what_a_parent_a_workspace_or_its_requirements_give_it() {
        let hoisted =
            r#"{"workspaces": ["admin", "core", "web"], "devDependencies": {"core": "*"}}"#;
        let child =
            "<parent><artifactId>shop-base</artifactId></parent><artifactId>web</artifactId>";
        for (files, expected) in [
            (
                &[
                    ("package.json", hoisted),
                    ("admin/package.json", "{}"),
                    ("core/package.json", "{}"),
                    ("web/package.json", "{}"),
                ][..],
                "core",
            ),
            (
                &[
                    ("go.work", "use (./core ./web)"),
                    ("core/go.mod", ""),
                    ("web/go.mod", ""),
                ],
                "core",
            ),
            (
                &[
                    ("base/pom.xml", "<artifactId>shop-base</artifactId>"),
                    ("web/pom.xml", child),
                ],
                "base",
            ),
            (
                &[("buildSrc/build.gradle", ""), ("web/build.gradle", "")],
                "buildSrc",
            ),
            (
                &[
                    ("core/setup.py", ""),
                    ("web/pyproject.toml", ""),
                    ("web/requirements.txt", "-e ../core"),
                ],
                "core",
            ),
        ] {
            assert_eq!(uses_of_the_last(files), [expected], "{files:?}");
        }
    }

    #[test]
    fn a_package_whose_dependencies_are_in_another_file_may_use_any() {
        let web = "setup(name='web', install_requires=read('requirements.txt'))";
        assert_eq!(
            uses_of_web("setup.py", "", web),
            ["admin", "libs/order-core"]
        );
    }
}
