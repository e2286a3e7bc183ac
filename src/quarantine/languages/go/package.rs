//! A Go package's test files: which they are, and what they say of one test.

use std::borrow::Cow;
use std::collections::BTreeSet;

use tree_sitter::Node;

use super::find::as_run;
use crate::quarantine::Sources;
use crate::quarantine::languages::{Target, words};
use crate::quarantine::source::{Source, descendants, parts};
use crate::report::FlakyTest;
use crate::text::{file_name, folder_of, regex};

pub(in crate::quarantine) fn is_its_test(test: &FlakyTest) -> bool {
    match test.file.as_deref() {
        Some(file) => file.ends_with(".go"),
        None => test
            .runner
            .as_deref()
            .is_some_and(|runner| runner.starts_with("go")),
    }
}

/// The test files of the package whose import path is the test's scope.
pub(in crate::quarantine) fn package_files<'a>(
    test: &FlakyTest,
    sources: &'a Sources,
) -> Vec<&'a str> {
    let scope = test.scope.as_deref().unwrap_or_default();
    let mut found = Vec::new();
    for manifest in sources.matching(|path| file_name(path) == "go.mod") {
        let text = sources.text(manifest);
        let module = regex!(r#"(?m)^\x{feff}?module\s+"?([^\s"]+)"#).captures(&text);
        let Some(below) = module.and_then(|module| scope.strip_prefix(&module[1])) else {
            continue;
        };
        if below.is_empty() || below.starts_with('/') {
            let folder = format!("{}{below}", folder_of(manifest));
            found.extend(test_files(folder.trim_start_matches('/'), sources));
        }
    }
    if found.is_empty() && !scope.is_empty() {
        // gotestsum can name a package by its folder.
        found = test_files(
            scope.trim_start_matches('.').trim_start_matches('/'),
            sources,
        );
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// The test files of the package that `path` is in.
pub(in crate::quarantine) fn files_beside<'a>(path: &str, sources: &'a Sources) -> Vec<&'a str> {
    if !path.ends_with(".go") {
        return Vec::new();
    }
    test_files(folder_of(path), sources)
}

fn test_files<'a>(folder: &str, sources: &'a Sources) -> Vec<&'a str> {
    sources.matching(|path| path.ends_with("_test.go") && folder_of(path) == folder)
}

pub(super) struct Package<'a>(Vec<Cow<'a, str>>);

impl<'a> Package<'a> {
    pub fn of(target: &Target<'a>) -> Self {
        let files = files_beside(target.path, target.sources);
        Self(files.iter().map(|path| target.sources.text(path)).collect())
    }

    fn lines(&self) -> impl Iterator<Item = &str> {
        let lines = self.0.iter().flat_map(|text| text.lines());
        lines.map(str::trim).filter(|line| !line.starts_with("//"))
    }

    /// How many lines use a function or a type, apart from declarations and strings.
    pub fn uses(&self, name: &str) -> usize {
        let declaration_or_string =
            regex!(r#"^func (?:\([^)]*\) )?\w+|^type \w+|"(?:[^"\\]|\\.)*"|//.*"#);
        self.lines()
            .filter(|line| line.contains(name))
            .filter(|line| {
                words(&declaration_or_string.replace_all(line, "")).any(|word| word == name)
            })
            .count()
    }

    /// Whether a struct embeds `suite`, and so inherits its tests.
    pub fn embeds(&self, suite: &str) -> bool {
        let field = regex!(r"(?:^|struct ?\{ ?|; )\*?(\w+)\s*(?:$|[;}]|//)");
        self.lines()
            .filter(|line| line.contains(suite))
            .any(|line| field.captures_iter(line).any(|found| &found[1] == suite))
    }

    /// Whether the function `test` runs a suite of this type.
    pub fn starts_suite(&self, test: &str, suite: &str) -> bool {
        self.0.iter().any(|text| {
            let Some((_, rest)) = text.split_once(&format!("func {test}(")) else {
                return false;
            };
            let body = regex!(r"\n(?:\}|func )")
                .split(rest)
                .next()
                .unwrap_or_default();
            body.contains("Run(") && words(body).any(|word| word == suite)
        })
    }

    /// Whether the function starts subtests or a suite, by itself or through the package's helpers.
    pub fn runs_a_suite(&self, source: &Source, function: Node) -> bool {
        let grammar = tree_sitter_go::LANGUAGE.into();
        let mut seen = BTreeSet::new();
        let Some(mut helpers) = calls_unless_suite(source, function) else {
            return true;
        };
        let mut parsed: Vec<Option<Source>> = self.0.iter().map(|_| None).collect();
        while let Some(helper) = helpers.pop() {
            if !seen.insert(helper.clone()) {
                continue;
            }
            let heads = [format!("func {helper}"), format!(") {helper}(")];
            for (text, slot) in self.0.iter().zip(&mut parsed) {
                if slot.is_none() && heads.iter().any(|head| text.contains(head)) {
                    *slot = Source::parse(text.as_bytes(), &grammar).ok();
                }
                let Some(file) = slot else { continue };
                for declared in parts(file.root()) {
                    if file.field(declared, "name") != helper {
                        continue;
                    }
                    match calls_unless_suite(file, declared) {
                        Some(more) => helpers.extend(more),
                        None => return true,
                    }
                }
            }
        }
        false
    }
}

/// The names that the function calls, or `None` if it starts subtests or a suite itself.
fn calls_unless_suite(source: &Source, function: Node) -> Option<Vec<String>> {
    let nodes = descendants(function);
    let testers: Vec<&str> = nodes
        .iter()
        .filter(|node| node.kind() == "parameter_declaration")
        .filter(|node| source.field(**node, "type").contains("testing."))
        .map(|node| source.field(*node, "name"))
        .collect();
    let is_a_tester = |text: &str| testers.contains(&text) || text.ends_with(".T()");
    let mut called = Vec::new();
    for call in nodes.iter().filter(|node| node.kind() == "call_expression") {
        let callee = source.field(*call, "function");
        let (owner, name) = callee.rsplit_once('.').unwrap_or(("", callee));
        let arguments = call
            .child_by_field_name("arguments")
            .map(parts)
            .unwrap_or_default();
        let takes_t = arguments
            .iter()
            .any(|argument| is_a_tester(source.text(*argument)));
        // testify, Ginkgo, gocheck and their like. A function of the package is looked into instead.
        let is_a_runner =
            regex!(r"^(?:Run(?:Specs\w*|Suites?|(?:Sub)?Tests)?|TestingT)$").is_match(name);
        if (takes_t && is_a_runner)
            || (name == "Run" && is_a_tester(owner))
            || as_run(source, *call).is_some()
        {
            return None;
        }
        called.push(name.to_owned());
    }
    // godog takes its `T` as an option.
    (!source.text(function).contains("TestingT:")).then_some(called)
}
