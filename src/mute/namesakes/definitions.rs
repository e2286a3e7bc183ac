//! Does a file's source define a test of some name? Names that are made at run time are not found.

use tree_sitter::{Node, Parser};

use crate::extract::TestFailure;
use crate::text::{file_name, regex};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Language {
    Go,
    JavaScript,
    Python,
    Rust,
}

impl Language {
    pub fn of_file(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1 {
            "go" => Some(Self::Go),
            "js" | "jsx" | "cjs" | "mjs" | "ts" | "tsx" | "cts" | "mts" => Some(Self::JavaScript),
            "py" => Some(Self::Python),
            "rs" => Some(Self::Rust),
            _ => None,
        }
    }

    pub fn of_test(test: &TestFailure) -> Option<Self> {
        match test.runner.as_str() {
            "go-test" | "gotestsum" => Some(Self::Go),
            "jest" | "mocha" | "node-test" | "playwright" | "vitest" => Some(Self::JavaScript),
            "pytest" => Some(Self::Python),
            "cargo test" | "nextest" => Some(Self::Rust),
            _ => Self::of_file(test.file.as_deref()?),
        }
    }

    /// Whether a runner would look for tests in a file of this language.
    pub fn may_have_tests_in(self, path: &str) -> bool {
        match self {
            Self::Go => path.ends_with("_test.go"),
            Self::JavaScript => regex!(r"(?i)test|spec|e2e|\.cy\.").is_match(path),
            Self::Python => file_name(path).contains("test"),
            Self::Rust => true,
        }
    }

    /// How many tests called `name` the file defines. Only in JavaScript can there be two.
    pub fn count(self, name: &str, path: &str, source: &str) -> usize {
        let function = name.split(['[', '/']).next().unwrap_or(name);
        match self {
            Self::Go => source.contains(&format!("func {function}(")).into(),
            Self::JavaScript => count_in_javascript(name, path, source),
            Self::Python => is_in_python(function, source).into(),
            Self::Rust => is_in_rust(name, path, source).into(),
        }
    }
}

fn is_in_python(name: &str, source: &str) -> bool {
    let function = name.rsplit("::").next().unwrap_or(name);
    if !source.contains(function) {
        return false;
    }
    // The classes and functions around a line, each with its indentation.
    let mut open: Vec<(usize, &str)> = Vec::new();
    let heading = regex!(r"(?m)^([ \t]*)(?:class|def|async def) (\w+)");
    heading.captures_iter(source).any(|found| {
        let (_, [indentation, own_name]) = found.extract();
        open.retain(|(depth, _)| *depth < indentation.len());
        open.push((indentation.len(), own_name));
        open.iter().map(|(_, its)| *its).eq(name.split("::"))
    })
}

fn is_in_rust(name: &str, path: &str, source: &str) -> bool {
    let parts: Vec<&str> = name.split("::").collect();
    let Some((function, modules)) = parts.split_last() else {
        return false;
    };
    let Some(inline) = modules.strip_prefix(modules_of_file(path).as_slice()) else {
        return false;
    };
    let test = regex!(
        r"(?m)^([ \t]*)#\[[\w:]*test\b.*?\](?:\s*(?:#\[.*?\]|//.*))*\s*(?:pub )?(?:async )?fn (\w+)"
    );
    let mut tests = test.captures_iter(source);
    inline
        .iter()
        .all(|its| source.contains(&format!("mod {its} ")))
        && tests.any(|its| &its[2] == *function && its[1].is_empty() == inline.is_empty())
}

/// Where a file is in its crate, by cargo's usual layout.
fn modules_of_file(path: &str) -> Vec<&str> {
    let parts: Vec<&str> = path.trim_end_matches(".rs").split('/').collect();
    let source = parts.iter().rposition(|part| *part == "src");
    let start = match (source, parts.iter().position(|part| *part == "tests")) {
        (Some(at), _) if parts.get(at + 1) == Some(&"bin") => at + 3,
        (Some(at), _) => at + 1,
        (None, Some(at)) => at + 2,
        (None, None) => parts.len(),
    };
    let mut modules = parts.get(start..).unwrap_or_default().to_vec();
    modules.pop_if(|last| ["lib", "main", "mod"].contains(last));
    modules
}

fn count_in_javascript(name: &str, path: &str, source: &str) -> usize {
    // Parsing is slow, and most files are ruled out at once.
    let mut words = name.split(|c: char| !c.is_alphanumeric());
    if !words.all(|word| source.contains(word)) {
        return 0;
    }
    let grammar = match path.ends_with("ts") {
        true => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        false => tree_sitter_typescript::LANGUAGE_TSX,
    };
    let mut parser = Parser::new();
    let is_ready = parser.set_language(&grammar.into()).is_ok();
    let Some(tree) = is_ready.then(|| parser.parse(source, None)).flatten() else {
        return 0;
    };
    let mut count = 0;
    // Each with the part of the name that its groups leave.
    let mut nodes = vec![(tree.root_node(), name)];
    while let Some((node, mut rest)) = nodes.pop() {
        if let Some(title) = title_of(node, source) {
            count += usize::from(title == rest);
            match rest
                .strip_prefix(&title)
                .and_then(|its| its.strip_prefix(" > "))
            {
                Some(inner) => rest = inner,
                None => continue,
            }
        }
        nodes.extend(node.named_children(&mut node.walk()).map(|its| (its, rest)));
    }
    count
}

/// The title in a call such as `describe("feed", …)` or `it.skip("keeps order", …)`.
fn title_of(call: Node, source: &str) -> Option<String> {
    let callee = source.get(call.child_by_field_name("function")?.byte_range())?;
    let declares = regex!(r"^(?:t\.|[xf])?(?:describe|context|suite|it|test|specify)\b");
    let arguments = call.child_by_field_name("arguments")?;
    if !declares.is_match(callee) || arguments.named_child_count() < 2 {
        return None;
    }
    let first = source.get(arguments.named_child(0)?.byte_range())?;
    let title = match first.starts_with(['"', '\'', '`']) {
        true => first.get(1..first.len() - 1)?,
        // Jest and Vitest take a class or a function for its name.
        false => first.trim_end_matches(".name"),
    };
    Some(
        regex!(r#"\\(['"`\\])"#)
            .replace_all(title, "$1")
            .into_owned(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_defined_only_by_its_whole_name() {
        let script = "describe('feed', () => { it('order', f); it(\"order\", f); it('can\\'t', f) })\n\
                      describe.each([1])(`pay`, () => { test.skip('order', f); get('sum', f) })";
        let python = "class TestA:\n    def test_a(self): pass\n\nasync def test_b(): pass\n";
        let rust =
            "fn a() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    #[ignore]\n    fn b() {}\n}";
        for (path, source, name, count) in [
            ("a.test.js", script, "feed > order", 2),
            ("a.test.js", script, "feed > can't", 1),
            ("a.test.ts", script, "pay > order", 1),
            ("a.test.js", script, "order", 0),
            ("a.test.js", script, "pay > sum", 0),
            ("test_a.py", python, "TestA::test_a[1]", 1),
            ("test_a.py", python, "test_b", 1),
            ("test_a.py", python, "test_a", 0),
            ("test_a.py", python, "TestA::test_b", 0),
            ("src/lib.rs", rust, "tests::b", 1),
            ("tests/feed.rs", rust, "tests::b", 1),
            ("src/feed/mod.rs", rust, "feed::tests::b", 1),
            ("src/feed.rs", rust, "tests::b", 0),
            ("src/lib.rs", rust, "a", 0),
            ("src/lib.rs", rust, "b", 0),
        ] {
            let found = Language::of_file(path).map(|its| its.count(name, path, source));
            assert_eq!(found, Some(count), "{name} in {path}");
        }
    }
}
