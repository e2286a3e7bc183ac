//! Who owns a file, by GitHub's rules for CODEOWNERS.
//!
//! A large repository has thousands of rules. So one search finds the rules whose longest literal
//! occurs in a path, and only those are compiled and tried.

use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

/// Where GitHub looks, in its order. The first file that exists is the only one that counts.
pub(crate) const PATHS: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];

/// GitHub does not load a file of this size.
const MAX_BYTES: usize = 3 * 1024 * 1024;

/// The rules of one CODEOWNERS file.
#[derive(Debug, Default)]
pub(crate) struct Owners {
    rules: Vec<Rule>,
    /// Each rule's literal, in the order of `rules`.
    literals: Option<AhoCorasick>,
}

impl Owners {
    /// Reads a file. As on GitHub, a line with invalid syntax is skipped.
    pub(crate) fn parse(text: &str) -> Owners {
        if text.len() >= MAX_BYTES {
            return Owners::default();
        }
        let lines = text.trim_start_matches('\u{feff}').lines();
        let rules: Vec<Rule> = lines.filter_map(Rule::parse).collect();
        let literals = AhoCorasick::new(rules.iter().map(|rule| &rule.literal)).ok();
        Owners { rules, literals }
    }

    /// The owners of a path from the repository's root. The last rule that matches decides, even if it names nobody.
    pub(crate) fn of(&self, path: &str) -> &[String] {
        let Some(literals) = &self.literals else {
            return &[];
        };
        let path = path.trim_start_matches("./");
        let rooted = format!("/{path}");
        let found = literals.find_overlapping_iter(&rooted);
        let mut candidates: Vec<usize> = found.map(|hit| hit.pattern().as_usize()).collect();
        candidates.sort_unstable();
        candidates.dedup();
        let mut last_first = candidates
            .iter()
            .rev()
            .filter_map(|&index| self.rules.get(index));
        last_first
            .find(|rule| rule.matches(path))
            .map_or(&[], |rule| &rule.owners)
    }
}

#[derive(Debug)]
struct Rule {
    /// Text that every matching path holds, once it has a leading `/`.
    literal: String,
    globs: Vec<String>,
    compiled: OnceLock<Option<GlobSet>>,
    owners: Vec<String>,
}

impl Rule {
    /// `None` for a blank line, a comment or invalid syntax.
    fn parse(line: &str) -> Option<Rule> {
        let line = line.trim();
        if line.is_empty() || line.starts_with(['#', '!']) || line.starts_with("\\#") {
            return None;
        }
        let pattern = Pattern::parse(line)?;
        let before_comment = pattern.rest.split('#').next().unwrap_or_default();
        let mut owners: Vec<String> = Vec::new();
        for owner in before_comment.split_whitespace() {
            if !is_owner(owner) {
                return None;
            }
            if !owners.iter().any(|known| known.eq_ignore_ascii_case(owner)) {
                owners.push(owner.to_owned());
            }
        }
        Some(Rule {
            globs: globs(&pattern.glob),
            literal: pattern.literal,
            compiled: OnceLock::new(),
            owners,
        })
    }

    fn matches(&self, path: &str) -> bool {
        let compiled = self.compiled.get_or_init(|| compile(&self.globs));
        compiled.as_ref().is_some_and(|globs| globs.is_match(path))
    }
}

/// The first word of a line.
struct Pattern<'a> {
    /// In globset's syntax.
    glob: String,
    /// Its longest run without a wildcard.
    literal: String,
    /// What follows it on the line.
    rest: &'a str,
}

impl<'a> Pattern<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut glob = String::new();
        let mut runs = vec![String::new()];
        let mut chars = line.chars();
        while let Some(next) = chars.next() {
            let plain = match next {
                ' ' | '\t' => break,
                '[' | ']' => return None,
                '*' | '?' => {
                    glob.push(next);
                    runs.push(String::new());
                    continue;
                }
                '\\' => chars.next()?,
                other => other,
            };
            if "*?[]{}\\".contains(plain) {
                glob.push('\\');
            }
            glob.push(plain);
            runs.last_mut()?.push(plain);
        }
        let longest = runs.into_iter().max_by_key(String::len);
        let literal = longest.filter(|run| !run.is_empty());
        Some(Pattern {
            glob,
            literal: literal.unwrap_or_else(|| "/".to_owned()),
            rest: chars.as_str(),
        })
    }
}

/// The globs for the files that a pattern names, and for those in the folders that it names.
fn globs(pattern: &str) -> Vec<String> {
    let only_folders = pattern.ends_with('/');
    let pattern = pattern.strip_suffix('/').unwrap_or(pattern);
    let from_root = match pattern.strip_prefix('/') {
        Some(anchored) => anchored.to_owned(),
        None if pattern.contains('/') => pattern.to_owned(),
        None => format!("**/{pattern}"),
    };
    let inside = format!("{from_root}/**");
    if only_folders {
        vec![inside]
    } else if from_root == "*" || from_root.ends_with("/*") {
        // Here GitHub differs from gitignore: `docs/*` does not reach into the folders of `docs`.
        vec![from_root]
    } else {
        vec![from_root, inside]
    }
}

fn compile(globs: &[String]) -> Option<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        let mut builder = GlobBuilder::new(glob);
        set.add(
            builder
                .literal_separator(true)
                .backslash_escape(true)
                .build()
                .ok()?,
        );
    }
    set.build().ok()
}

/// Whether a word is `@user`, `@org/team` or an e-mail address.
fn is_owner(word: &str) -> bool {
    match word.split_once('@') {
        Some(("", handle)) => handle.splitn(2, '/').all(|name| is_made_of(name, "-_.")),
        Some((mailbox, host)) => {
            is_made_of(mailbox, "-_.+%'") && is_made_of(host, "-.") && host.contains('.')
        }
        None => false,
    }
}

fn is_made_of(name: &str, punctuation: &str) -> bool {
    !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn owners(file: &str, path: &str) -> String {
        Owners::parse(file).of(path).join(" ")
    }

    #[test]
    fn patterns_match_as_on_github() {
        let cases: [(&str, &[&str], &[&str]); 17] = [
            ("*", &["a", "a/b/.c"], &[]),
            ("**", &["a", "a/b"], &[]),
            ("/*", &["a"], &["a/b"]),
            (
                "*.js",
                &["a.js", "x/y/a.js", "next.js/a.py"],
                &["a.jsx", "a.JS"],
            ),
            ("docs/*", &["docs/a.md"], &["docs/x/a.md", "x/docs/a.md"]),
            ("docs/*/", &["docs/x/a.md"], &["docs/a.md"]),
            (
                "docs/**",
                &["docs/a.md", "docs/x/a.md"],
                &["x/docs/a.md", "docs"],
            ),
            (
                "apps/",
                &["apps/a", "x/apps/y/a"],
                &["apps", "myapps/a", "Apps/a"],
            ),
            ("apps", &["apps", "x/apps/a"], &["apps2/a"]),
            ("/apps/", &["apps/y/a", "./apps/a"], &["x/apps/a"]),
            (
                "apps/cart",
                &["apps/cart", "apps/cart/x/a"],
                &["x/apps/cart/a"],
            ),
            ("**/logs", &["logs/a", "x/y/logs/z/a"], &["x/catalogs/a"]),
            (
                "a/**/test_?.py",
                &["a/test_1.py", "a/x/y/test_1.py"],
                &["a/test_12.py"],
            ),
            ("/a/*.py", &["a/b.py"], &["a/x/b.py"]),
            (r"my\ tests/", &["my tests/a"], &["my/a"]),
            ("*.{js,ts}", &["a.{js,ts}"], &["a.js"]),
            (r"/app/\[id\]/", &["app/[id]/a.ts"], &["app/i/a.ts"]),
        ];
        for (pattern, owned, others) in cases {
            let file = format!("{pattern} @a");
            for path in owned {
                assert_eq!(owners(&file, path), "@a", "{pattern} on {path}");
            }
            for path in others {
                assert_eq!(owners(&file, path), "", "{pattern} on {path}");
            }
        }
    }

    #[test]
    fn the_last_match_wins_even_without_owners() {
        let file = "* @all\n/apps/cart/ @cart\n/apps/ @old\n/apps/ @apps\n/apps/vendor\n";
        assert_eq!(owners(file, "README.md"), "@all");
        assert_eq!(owners(file, "apps/cart/a.py"), "@apps");
        assert_eq!(owners(file, "apps/vendor/a.py"), "");
    }

    #[test]
    fn invalid_lines_are_skipped() {
        for line in [
            "!a.c @b",
            "*.[ch] @b",
            "*.c b",
            "*.c @b <i>",
            "*.c @b,@c",
            "*.c @",
            "*.c @a/b/c",
            "a.c\\",
        ] {
            assert_eq!(owners(&format!("* @all\n{line}"), "a.c"), "@all", "{line}");
        }
        assert_eq!(owners("\\#a @b", "#a"), "");
    }

    #[test]
    fn comments_tabs_crlf_and_a_bom_change_nothing() {
        let file = "\u{feff}*.py\t@acme/cart  dev+ci@example.com @Acme/Cart #ask @b\r\n\r\n  # *.py @c\r\nc#/ @d";
        assert_eq!(owners(file, "a.py"), "@acme/cart dev+ci@example.com");
        assert_eq!(owners(file, "c#/a.cs"), "@d");
    }

    #[test]
    fn of_thousands_of_rules_only_the_likely_ones_are_compiled() {
        let file: String = (0..3000)
            .map(|n| format!("/services/s{n}/**/*.py @t{n}\n"))
            .collect();
        let owners = Owners::parse(&file);
        assert_eq!(owners.of("services/s17/tests/a.py"), ["@t17"]);
        let compiled = owners
            .rules
            .iter()
            .filter(|rule| rule.compiled.get().is_some());
        assert_eq!(compiled.count(), 1);
    }
}
