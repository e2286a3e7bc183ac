//! The packages of a repository, from their manifests, and which of them use which.
//!
//! A package uses another if its manifest mentions that one's name. That finds more than a package
//! manager would, which only ever holds a check that could have been cleared.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::text::{file_name, folder_of, regex};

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
type Manifest = (&'static str, fn() -> &'static Regex);

const MANIFESTS: &[Manifest] = &[
    ("package.json", name_in_json),
    ("composer.json", name_in_json),
    ("pyproject.toml", assigned_name),
    ("setup.py", assigned_name),
    ("setup.cfg", assigned_name),
    ("Cargo.toml", assigned_name),
    ("go.mod", || regex!(r#"(?m)^module\s+"?([^\s"]+)"#)),
    ("pom.xml", || regex!(r"<artifactId>\s*([^<\s]+)")),
    ("build.gradle", archive_name),
    ("build.gradle.kts", archive_name),
    ("Gemfile", assigned_name),
    ("mix.exs", || regex!(r"\bapp: :(\w+)")),
    ("pubspec.yaml", || regex!(r"(?m)^name: *(\w+)")),
    (".csproj", || regex!(r"<AssemblyName>([^<]+)")),
];

/// Manifests in these folders are other people's, or a test's data.
const FOREIGN_FOLDERS: &[&str] = &[
    "node_modules",
    "vendor",
    "fixtures",
    "__fixtures__",
    "testdata",
];

fn name_in_json() -> &'static Regex {
    regex!(r#""name"\s*:\s*"([^"]+)""#)
}

fn assigned_name() -> &'static Regex {
    regex!(r#"(?m)(?:^\s*|setup\()name\s*=\s*["']?([\w.-]+)"#)
}

fn archive_name() -> &'static Regex {
    regex!(r#"archivesName\s*=\s*["']([\w.-]+)"#)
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

/// A package for each manifest, given by its path and its text.
pub(crate) fn packages(manifests: &BTreeMap<String, String>) -> Vec<Package> {
    let mut packages = Vec::new();
    let mut texts = Vec::new();
    for (path, text) in manifests {
        // A Maven module names its parent, and the parent all its modules, which is no use of them.
        let text = regex!(r"(?s)<parent>.*?</parent>|<modules>.*?</modules>").replace_all(text, "");
        let name = manifest_at(path).and_then(|(_, name)| name().captures(&text));
        packages.push(Package {
            folder: folder_of(path).to_owned(),
            name: name.map(|groups| groups[1].to_owned()),
            uses: BTreeSet::new(),
        });
        texts.push(text);
    }
    let uses: Vec<_> = texts.iter().map(|text| used_in(text, &packages)).collect();
    for (package, mut uses) in packages.iter_mut().zip(uses) {
        uses.remove(&package.folder);
        package.uses = uses;
    }
    packages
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
                r#"{"name": "@shop/N"}"#,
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

    #[test]
    fn a_package_whose_dependencies_are_in_another_file_may_use_any() {
        let web = "setup(name='web', install_requires=read('requirements.txt'))";
        assert_eq!(
            uses_of_web("setup.py", "", web),
            ["admin", "libs/order-core"]
        );
    }
}
