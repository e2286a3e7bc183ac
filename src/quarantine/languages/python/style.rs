//! Writing Python as Black and Ruff would leave it, whatever their line length.

use tree_sitter::Node;

use crate::quarantine::source::Source;

/// The narrowest line length in common use.
const WIDTH: usize = 79;

pub(super) struct Style {
    quote: char,
    /// One level of indentation.
    pub level: String,
}

impl Style {
    pub fn of(source: &Source, function: Node) -> Self {
        let (mut single, mut double) = (0, 0);
        for string in source.all("string") {
            let text = source.text(string).trim_start_matches(char::is_alphabetic);
            // Docstrings, and strings that hold a quote, do not show what the file prefers.
            match (text.matches('\'').count(), text.matches('"').count()) {
                (2, 0) => single += 1,
                (0, 2) => double += 1,
                _ => {}
            }
        }
        let outer = source.indentation(function).unwrap_or_default();
        let body = function.child_by_field_name("body");
        let inner = body.and_then(|body| source.indentation(body));
        let level = inner.and_then(|inner| inner.strip_prefix(outer));
        Self {
            quote: if single > double { '\'' } else { '"' },
            level: level.unwrap_or("    ").to_owned(),
        }
    }

    /// A literal, in the quotes that need fewer escapes.
    pub fn string(&self, text: &str) -> String {
        let other = if self.quote == '"' { '\'' } else { '"' };
        let is_worse = text.matches(self.quote).count() > text.matches(other).count();
        let quote = if is_worse { other } else { self.quote };
        let escaped = text
            .replace('\\', r"\\")
            .replace(quote, &format!("\\{quote}"));
        format!("{quote}{escaped}{quote}")
    }

    /// A call that starts in `column`, on one line if that is sure to fit.
    pub fn call(&self, function: &str, argument: &str, column: usize) -> String {
        let line = format!("{function}({argument})");
        if column + line.len() <= WIDTH {
            return line;
        }
        self.spread(function, &[argument])
    }

    /// A call with a line for each argument. Its last comma keeps a formatter from joining them.
    pub fn spread(&self, function: &str, arguments: &[&str]) -> String {
        let lines: String = arguments
            .iter()
            .map(|one| format!("{},\n", self.indented(one)))
            .collect();
        format!("{function}(\n{lines})")
    }

    pub fn indented(&self, lines: &str) -> String {
        format!(
            "{}{}",
            self.level,
            lines.replace('\n', &format!("\n{}", self.level))
        )
    }
}
