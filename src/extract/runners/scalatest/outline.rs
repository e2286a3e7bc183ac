//! The suite and the scopes above a test. A test's dash is as far in as its innermost scope:
//!
//! ```text
//! CartSpec:
//! A cart
//!   when empty
//!   - should be free
//! ```

use crate::text::{indentation, regex};

/// A longer line is a test's own output.
const MAX_SCOPE_BYTES: usize = 200;

#[derive(Default)]
pub(super) struct Outline<'a> {
    suite: &'a str,
    /// Outermost first, each with its indentation.
    scopes: Vec<(usize, &'a str)>,
}

impl<'a> Outline<'a> {
    /// Takes any line but a failure's. Returns whether it starts a suite.
    pub fn read(&mut self, line: &'a str) -> bool {
        if let Some(suite) = line.strip_suffix(':').filter(|name| is_a_class(name)) {
            (self.suite, self.scopes) = (suite, Vec::new());
            return true;
        }
        let (depth, text) = (indentation(line), line.trim_start());
        if text.starts_with("- ") {
            self.scopes.retain(|(own, _)| *own <= depth);
        } else if !self.suite.is_empty() && self.may_be_a_scope(depth, text) {
            self.scopes.retain(|(own, _)| *own < depth);
            self.scopes.push((depth, text));
        }
        false
    }

    /// Nothing marks a scope, so this only rules out what looks like a log or a trace.
    fn may_be_a_scope(&self, depth: usize, text: &str) -> bool {
        let deepest = self.scopes.last().map_or(0, |(own, _)| own + 2);
        let logged = regex!(concat!(
            r"^(?:[\[+{]|at \S+\(|\.\.\.|SLF4J|log4j|[Cc]ompiling |[Dd]one compiling)|\d\d:\d\d:\d\d",
            r"|\b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|SEVERE)\b|(?:Exception|Error): ",
        ));
        !text.is_empty()
            && text.len() <= MAX_SCOPE_BYTES
            && depth <= deepest
            && depth.is_multiple_of(2)
            && !logged.is_match(text)
    }

    /// The suite, title and full name of the test on this line. A scenario has no dash, and is
    /// further in than its feature.
    pub fn test(&mut self, line: &'a str) -> (&'a str, &'a str, String) {
        let (depth, text) = (indentation(line), line.trim_start());
        let dashed = text.strip_prefix("- ");
        self.scopes
            .retain(|(own, _)| *own < depth + usize::from(dashed.is_some()));
        let title = dashed.unwrap_or(text);
        let scopes = self.scopes.iter().map(|(_, scope)| *scope);
        let mut parts: Vec<&str> = [self.suite].into_iter().chain(scopes).collect();
        parts.retain(|part| !part.is_empty());
        parts.push(title);
        (self.suite, title, parts.join(" > "))
    }
}

pub(super) fn is_a_class(text: &str) -> bool {
    text.starts_with(char::is_uppercase)
        && text.contains(char::is_lowercase)
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(c, '_' | '$'))
}
