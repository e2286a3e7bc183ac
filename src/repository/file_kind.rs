//! What a file is for, as far as its path tells.

use super::packages::is_manifest;
use crate::text::{file_name, regex};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileKind {
    Documentation,
    /// A workflow, or another CI system's pipeline.
    Ci,
    /// What says how to build and run the code: a manifest, a lock file, a Dockerfile, a script.
    Settings,
    Test,
    /// Anything else, helpers and data of tests included.
    Source,
}

const CI: &[&str] = &[
    ".github/",
    ".circleci/",
    ".buildkite/",
    ".gitlab-ci",
    ".travis.yml",
    "Jenkinsfile",
    "azure-pipelines",
];

/// Prose in these folders is data that code reads.
const DATA_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "spec",
    "testdata",
    "fixtures",
    "__fixtures__",
    "__snapshots__",
    "__tests__",
    "templates",
    "resources",
    "src",
];

impl FileKind {
    pub fn of(path: &str) -> Self {
        if is_documentation(path) {
            Self::Documentation
        } else if CI.iter().any(|start| path.starts_with(start)) {
            Self::Ci
        } else if subject_of_test(path).is_some() {
            Self::Test
        } else if is_settings(path) {
            Self::Settings
        } else {
            Self::Source
        }
    }
}

/// The folders that `path` is in, outermost first.
pub(crate) fn folders(path: &str) -> impl Iterator<Item = &str> {
    let folder = path.rsplit_once('/').map(|(folder, _)| folder);
    folder.into_iter().flat_map(|folder| folder.split('/'))
}

fn is_documentation(path: &str) -> bool {
    let prose = regex!(concat!(
        r"(?i)\.(?:md|mdx|markdown|rst|adoc)$",
        r"|^(?:readme|licen[cs]e|copying|notice|authors|changelog|changes|news|codeowners)(?:-\w+)?(?:\.txt)?$",
        r"|^\.(?:gitignore|editorconfig|mailmap)$|^mkdocs\.ya?ml$",
    ));
    let name = file_name(path);
    if prose.is_match(name) {
        let is_data = folders(path).any(|folder| DATA_FOLDERS.contains(&folder));
        return !is_data || name.starts_with("README");
    }
    // Deeper down, "docs" may well be a feature of the product.
    path.starts_with("docs/") || path.starts_with("doc/")
}

fn is_settings(path: &str) -> bool {
    let settings = regex!(concat!(
        r"(?i)\.(?:ya?ml|toml|ini|cfg|conf|properties|env|lock|sum|gradle|kts|tf|nix|bzl|bazel|cmake|mk",
        r"|sh|bash|ps1|bat|csproj|props|gemspec|dockerfile)$",
        r"|^\.|^(?:dockerfile|containerfile|makefile|justfile|cmakelists|pipfile|workspace)\b",
        r"|^(?:requirements|constraints).*\.(?:txt|in)$|^[jt]sconfig.*\.json$|\.conf(?:ig)?\.\w+$|^settings\.xml$",
    ));
    is_manifest(path) || is_lock_file(path) || settings.is_match(file_name(path))
}

pub(crate) fn is_lock_file(path: &str) -> bool {
    regex!(r"\.lock$|-lock\.(?:json|yaml)$|shrinkwrap\.json$").is_match(path)
}

/// What a test's file is named after: "worker" for `test_worker.py` and "Worker" for
/// `WorkerTest.java`, and "" for `tests.py`. `None` if it is not named as tests are.
pub(crate) fn subject_of_test(path: &str) -> Option<&str> {
    let names = regex!(concat!(
        r"^(?:test_(.+)|(.+?)(?:[._-](?:e2e|integration|unit))?[._-](?:tests?|spec|cy|unittest)",
        r"|(.+?)(?:Tests?|IT|Spec)|Test([A-Z].*)|tests()",
        r")\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|scala|groovy|rb|php|cs|cc|cpp|c|exs|dart|swift)$",
    ));
    let groups = names.captures(file_name(path))?;
    let subject = groups.iter().skip(1).flatten().next()?;
    Some(subject.as_str())
}

#[cfg(test)]
mod tests {
    use super::FileKind::{self, Ci, Documentation, Settings, Source, Test};

    #[test]
    fn a_path_tells_what_a_file_is_for() {
        for (kind, paths) in [
            (
                Documentation,
                "README.md web/CHANGELOG.md LICENSE-MIT docs/conf.py src/README.md",
            ),
            (
                Ci,
                ".github/workflows/ci.yml .github/actions/setup/run.sh Jenkinsfile",
            ),
            (
                Settings,
                "web/package.json uv.lock Dockerfile.dev .npmrc requirements-dev.txt ci/up.sh",
            ),
            (
                Test,
                "tests/test_a.py a_test.go a.spec.tsx CartTest.java shop/tests.py a_spec.rb",
            ),
            (
                Source,
                "app/docs/views.py tests/conftest.py src/latest.rs license.go changes.py",
            ),
            (Source, "tests/fixtures/page.md src/prompt.md src/test.rs"),
        ] {
            for path in paths.split(' ') {
                assert_eq!(FileKind::of(path), kind, "{path}");
            }
        }
    }
}
