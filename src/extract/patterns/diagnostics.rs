//! Finds what compilers, linters and resolvers said in a run of lines.

use regex::Captures;

use super::built_in::{DIAGNOSTICS, Role, Shape};
use super::catalogue::{LazyRegex, Pattern};
use crate::text::regex;

/// A linter lists this many findings under one file's name at the most, as far as we look.
const LINES_ABOVE: usize = 300;
const LINES_BELOW: usize = 5;
/// Bounds the work on a log that is nothing but diagnostics. Each role has its own, so warnings
/// cannot crowd out errors.
const MAX_OF_A_ROLE: usize = 2_000;

pub(in crate::extract) struct Diagnostic<'a> {
    pub pattern: &'static Pattern<Shape>,
    /// The index of the line that matched.
    pub at: usize,
    /// The index of an earlier line that belongs to it.
    pub heading: Option<usize>,
    pub file: Option<&'a str>,
    pub line: Option<u32>,
    pub subject: Option<&'a str>,
    pub message: Option<&'a str>,
}

impl<'a> Diagnostic<'a> {
    pub fn role(&self) -> Role {
        self.pattern.meaning.role
    }

    fn absorb(&mut self, groups: &Captures<'a>) {
        let group = |name| groups.name(name).map(|found| found.as_str());
        self.file = self.file.or(group("file"));
        self.line = self
            .line
            .or(group("line").and_then(|line| line.parse().ok()));
        self.subject = self.subject.or(group("subject"));
        self.message = self.message.or(group("message"));
    }
}

/// At most one diagnostic for each line, in order.
pub(in crate::extract) fn diagnostics_in<'a>(lines: &[&'a str]) -> Vec<Diagnostic<'a>> {
    let mut tried = [0; Role::Consequence as usize + 1];
    let mut found = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let candidates = DIAGNOSTICS.candidates(line).filter_map(|pattern| {
            let text = without_prefix(line);
            let tries = &mut tried[pattern.meaning.role as usize];
            (*tries < MAX_OF_A_ROLE && pattern.is_match(text)).then(|| {
                *tries += usize::from(pattern.meaning.above.is_some());
                read(pattern, lines, at)
            })?
        });
        let best = candidates
            .min_by_key(|diagnostic| (diagnostic.pattern.meaning.fallback, diagnostic.role()));
        if let Some(best) = best {
            tried[best.role() as usize] += 1;
            found.push(best);
        }
    }
    found
}

fn read<'a>(
    pattern: &'static Pattern<Shape>,
    lines: &[&'a str],
    at: usize,
) -> Option<Diagnostic<'a>> {
    let groups_at = |regex: &LazyRegex, index: usize| {
        regex
            .get()
            .captures(without_prefix(lines.get(index)?).trim())
    };
    let shape = &pattern.meaning;
    let mut diagnostic = Diagnostic {
        pattern,
        at,
        heading: None,
        file: None,
        line: None,
        subject: None,
        message: None,
    };
    diagnostic.absorb(&groups_at(&pattern.regex, at)?);
    for (regex, reach) in [(&shape.above, LINES_ABOVE), (&shape.directly_above, 1)] {
        if let Some(regex) = regex {
            let mut earlier = (at.saturating_sub(reach)..at).rev();
            let (index, groups) =
                earlier.find_map(|index| Some((index, groups_at(regex, index)?)))?;
            diagnostic.heading = Some(index);
            diagnostic.absorb(&groups);
        }
    }
    if let Some(regex) = &shape.below {
        diagnostic.absorb(&(at + 1..=at + LINES_BELOW).find_map(|index| groups_at(regex, index))?);
    }
    let is_withdrawn = shape
        .unless_above
        .as_ref()
        .and_then(|regex| groups_at(regex, at.checked_sub(1)?))
        .is_some();
    (!is_withdrawn).then_some(diagnostic)
}

/// `line` without what Docker, Turborepo, pnpm or concurrently put before the output of the command
/// that they run.
pub(in crate::extract) fn without_prefix(line: &str) -> &str {
    let first_word = line.split(' ').next().unwrap_or_default();
    let may_have_one = first_word
        .starts_with(|c: char| matches!(c, '#' | '[') || c.is_ascii_digit())
        || (first_word.ends_with(':') && first_word.matches(':').count() > 1)
        || first_word.contains('/');
    if !may_have_one {
        return line;
    }
    let prefix = regex!(concat!(
        r"^(?:#\d+ \d+\.\d+|#\d+|\d+\.\d{2,3}|\[\d\]|(?:@[\w.-]+/)?[\w-]+(?::[a-z][\w-]*)+:",
        r"|[\w-]+(?:/[\w-]+)+ (?:build|lint|test|check|type|format)[\w:-]*:)(?: |$)",
    ));
    prefix.find(line).map_or(line, |found| &line[found.end()..])
}
