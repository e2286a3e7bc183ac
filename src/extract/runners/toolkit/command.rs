//! The parts of a command that runs one test again.
//!
//! Names come from a stranger's log. They are only ever a value, and never something that a runner
//! takes for a flag.

use crate::text::regex;

/// These put a name only behind the start of a filter, so it may begin as a flag does.
const RUNNERS_THAT_WRAP_A_NAME: &[&str] = &[
    "ava",
    "behave",
    "bun",
    "ctest",
    "cucumber",
    "cucumber-ruby",
    "deno",
    "ginkgo",
    "jasmine",
    "jest",
    "mocha",
    "node-test",
    "playwright",
    "rspec",
    "tap",
    "vitest",
];

/// A test, as a log or a report named it.
#[derive(Clone, Copy)]
pub(crate) struct TestToRun<'a> {
    pub runner: &'a str,
    pub name: &'a str,
    pub file: Option<&'a str>,
    pub scope: Option<&'a str>,
}

/// The parts of a [`TestToRun`] that are safe as arguments. Only [`CheckedTest::of`] makes one.
pub(in crate::extract) struct CheckedTest<'a> {
    test: TestToRun<'a>,
    line: Option<u32>,
}

impl<'a> CheckedTest<'a> {
    /// `None` if the name is not safe, or stands for a whole file. An unsafe file or scope is
    /// left out.
    pub fn of(test: TestToRun<'a>) -> Option<Self> {
        let file = test
            .file
            .filter(|file| is_a_value(file) && stays_inside(file));
        let scope = test.scope.filter(|scope| is_a_value(scope));
        let is_safe = if RUNNERS_THAT_WRAP_A_NAME.contains(&test.runner) {
            is_printable(test.name)
        } else {
            is_a_value(test.name)
        };
        if !is_safe || Some(test.name) == file {
            return None;
        }
        let test = TestToRun {
            file,
            scope,
            ..test
        };
        Some(Self { test, line: None })
    }

    pub fn at(self, line: Option<u32>) -> Self {
        Self { line, ..self }
    }

    /// The line of its file that the runner gave for the failure.
    pub fn line(&self) -> Option<u32> {
        self.line
    }

    pub fn name(&self) -> &'a str {
        self.test.name
    }

    pub fn file(&self) -> Option<&'a str> {
        self.test.file
    }

    pub fn scope(&self) -> Option<&'a str> {
        self.test.scope
    }

    /// The scope, for a runner that reads it as a path.
    pub fn scope_as_path(&self) -> Option<&'a str> {
        self.scope().filter(|path| stays_inside(path))
    }

    /// The name without the parameters of one case: `test_bind` for `test_bind[ipv4]`.
    pub fn name_without_case(&self) -> &'a str {
        let name = self.name();
        name.split(['[', '(', '{'])
            .next()
            .unwrap_or(name)
            .trim_end()
    }

    /// `[ipv4]` for `test_bind[ipv4]`.
    pub fn case_in_brackets(&self) -> Option<&'a str> {
        let rest = self.name().strip_prefix(self.name_without_case())?;
        rest.starts_with('[').then_some(rest)
    }

    /// The name as a JavaScript regex. Those runners match a title after its suites and a space. A
    /// ` > ` in the name may stand for that space, or be part of a title.
    pub fn javascript_pattern(&self) -> String {
        javascript_literal(self.name()).replace(" > ", " (> )?")
    }
}

/// A JavaScript regex for `text`. Some runners reject an escaped `-`, `&`, `#` or `~`.
pub(in crate::extract) fn javascript_literal(text: &str) -> String {
    regex!(r"[\\^$.*+?()\[\]{}|]")
        .replace_all(text, r"\$0")
        .into_owned()
}

/// A glob for `path` alone. A backslash would not do, since on Windows it separates folders.
pub(in crate::extract) fn glob_literal(path: &str) -> String {
    regex!(r"[\[*?()]").replace_all(path, "[$0]").into_owned()
}

fn is_a_value(text: &str) -> bool {
    is_printable(text) && !text.starts_with(['-', '@', '+'])
}

fn is_printable(text: &str) -> bool {
    !text.is_empty() && !text.contains(char::is_control)
}

/// Whether a path cannot leave the repository.
fn stays_inside(path: &str) -> bool {
    // `[...slug]` is a folder, and `...` is Go's wildcard.
    let leaves = |part: &str| part.contains("..") && !part.starts_with('[');
    !path.starts_with('/') && !path.split(['/', '\\']).any(leaves)
}

/// A program and its arguments.
pub(in crate::extract) fn command(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}
