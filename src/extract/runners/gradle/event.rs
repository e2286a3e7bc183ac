//! A line that says how a test ended, and the exception under it.

use crate::extract::frames::Frame;
use crate::extract::runners::{RawFailure, java};
use crate::text::regex;

/// A test's class, any nested classes or parameterised method, and its own name. Each may be a
/// display name.
pub(in crate::extract::runners) struct Title<'a> {
    class: &'a str,
    parts: Vec<&'a str>,
}

impl<'a> Title<'a> {
    pub fn of_failure(lines: &[&'a str], at: usize) -> Option<Self> {
        let title = lines[at].strip_suffix(" FAILED")?;
        let below = lines.get(at + 1).copied().unwrap_or_default();
        let has_exception = below.starts_with([' ', '\t'])
            && regex!(r"^\s+[\w$]+\.[\w.$]+(?::| at |$)").is_match(below);
        let is_set_apart = at > 0 && lines[at - 1].is_empty();
        match Self::parse(title) {
            Some(title) => (has_exception || is_set_apart).then_some(title),
            // Kotlin Multiplatform joins the class and the method.
            None if has_exception && !title.starts_with([' ', '>']) => {
                let (class, _) = title
                    .split('[')
                    .next()?
                    .rsplit_once('.')
                    .filter(|(class, _)| !class.contains(' '))?;
                Some(Self {
                    class,
                    parts: vec![&title[class.len() + 1..]],
                })
            }
            None => None,
        }
    }

    /// The test-logger plugin lists tests under their class, which is `heading`.
    pub fn of_logged_failure(line: &'a str, heading: &'a str) -> Option<Self> {
        let (method, rest) = line
            .trim_start()
            .strip_prefix("Test ")?
            .rsplit_once(" FAILED")?;
        let is_listed = line.starts_with("  ") && (rest.is_empty() || rest.starts_with(" ("));
        is_listed.then(|| Self {
            class: heading,
            parts: vec![method],
        })
    }

    pub fn of_pass(line: &'a str) -> Option<Self> {
        Self::parse(line.strip_suffix(" PASSED")?)
    }

    pub fn parse(title: &'a str) -> Option<Self> {
        if title.starts_with([' ', '\t', '>']) {
            return None;
        }
        let mut parts: Vec<&str> = title.split(" > ").collect();
        let is_a_wrapper = |part: &&&str| {
            [
                "Gradle Test Run",
                "Gradle Test Executor",
                "Gradle suite",
                "Gradle test",
            ]
            .iter()
            .any(|name| part.starts_with(name))
        };
        let wrappers = parts
            .iter()
            .take_while(is_a_wrapper)
            .count()
            .min(parts.len().checked_sub(2)?);
        let class = parts.drain(..=wrappers).next_back()?;
        Some(Self { class, parts })
    }

    /// The package is there only where Gradle prints it. Taking it from a trace would let the error
    /// change the name.
    pub fn name(&self) -> String {
        let mut name = self.class.to_owned();
        let mut is_in_class = is_identifier(self.class);
        for (index, part) in self.parts.iter().enumerate() {
            let is_last = index + 1 == self.parts.len();
            if is_last && self.is_qualified(part) {
                return java::test_name("", part);
            } else if is_in_class
                && !is_last
                && is_identifier(part)
                && part.starts_with(char::is_uppercase)
            {
                name = name + "$" + part;
            } else if is_in_class {
                (name, is_in_class) = (java::test_name(&name, part), false);
            } else {
                name = name
                    + if part.starts_with('[') { "" } else { " > " }
                    + part.trim_end_matches("()");
            }
        }
        name
    }

    /// Gradle 6 and 7 end a parameterised test's title with its whole name.
    fn is_qualified(&self, part: &str) -> bool {
        let path = part.split(['(', '[']).next().unwrap_or(part);
        self.parts.len() > 1
            && is_identifier(path)
            && path
                .split(['.', '$'])
                .rev()
                .skip(1)
                .any(|name| name == self.class)
    }

    /// Whether the title is a class and a method, which no other test of the task is likely to
    /// share.
    pub fn is_unique(&self) -> bool {
        matches!(self.parts[..], [method] if is_identifier(self.class) && is_identifier(method.trim_end_matches("()")))
            && !self.is_a_class_failure()
    }

    pub fn is_a_class_failure(&self) -> bool {
        matches!(
            self.parts.last(),
            Some(&("classMethod" | "initializationError" | "executionError"))
        )
    }

    /// The failure that this title announces on line `at`.
    pub fn failure(&self, lines: &[&str], at: usize) -> RawFailure {
        let is_indented = |line: &&&str| {
            line.is_empty()
                || (line.starts_with([' ', '\t']) && !line.trim_start().starts_with("Test "))
        };
        let trace = &lines[at + 1..][..lines[at + 1..].iter().take_while(is_indented).count()];
        let failure = match trace.first().and_then(|line| short_place(line)) {
            Some(_) => self.in_short_format(trace),
            None => java::failure_in(trace, java::qualified(self.class, trace)),
        };
        RawFailure {
            name: self.name(),
            span: at..at + 1 + failure.span.end,
            ..failure
        }
    }

    /// The short format has a line for each exception, with its type and one place.
    fn in_short_format(&self, trace: &[&str]) -> RawFailure {
        let chain = &trace[..trace.iter().take_while(|line| !line.is_empty()).count()];
        let mut failure = java::failure_in(chain, self.class);
        let (package, class) = self.class.rsplit_once('.').unwrap_or(("", self.class));
        let class = class.split('$').next().unwrap_or(class);
        for (file, line) in chain.iter().filter_map(|line| short_place(line)) {
            if failure.line.is_none() && file.split('.').next() == Some(class) {
                let path = format!("{}/{file}", package.replace('.', "/"));
                (failure.file, failure.line) =
                    (Some(path.trim_start_matches('/').to_owned()), line);
            }
            failure.frames.push(Frame {
                function: None,
                file: file.to_owned(),
                line,
            });
        }
        failure
    }
}

fn short_place(line: &str) -> Option<(&str, Option<u32>)> {
    let groups =
        regex!(r"^\s+(?:Caused by: )?[\w.$]+ at ([\w$-]+\.\w+)(?::(-?\d+))?$").captures(line)?;
    Some((
        groups.get(1)?.as_str(),
        groups.get(2).and_then(|line| line.as_str().parse().ok()),
    ))
}

fn is_identifier(text: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(c, '_' | '$' | '.'))
}
