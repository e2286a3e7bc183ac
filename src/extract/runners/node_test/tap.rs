//! The TAP reporter, which is the default outside a terminal before Node 23.

use super::run::{Run, TestResult, crash};
use super::{nested, unquote};
use crate::extract::runners::javascript::{self, PrintedError};
use crate::text::{indentation, regex};

pub(super) fn runs(lines: &[&str]) -> Vec<Run> {
    let mut runs = Vec::new();
    let mut run = Run::default();
    let (mut index, mut last_result_end) = (0, 0);
    while let Some(line) = lines.get(index) {
        let start = index;
        index += 1;
        if let Some(total) = line.strip_prefix("# ") {
            run.read_total(total);
        } else if let Some((name, has_failed)) = result_line(line) {
            let depth = indentation(line);
            let has_details = lines
                .get(index)
                .is_some_and(|next| next.trim_start() == "---");
            let below = lines[index..]
                .iter()
                .take_while(|line| line.is_empty() || indentation(line) > depth);
            let is_end =
                |line: &&&str| line.trim_start() == "..." && indentation(line) == depth + 2;
            let length = if has_details {
                below.take_while(|line| !is_end(line)).count()
            } else {
                0
            };
            let details = Details {
                lines: &lines[index..index + length],
                depth: depth + 2,
            };
            index += length;
            let error = if has_failed {
                details.own_error()
            } else {
                None
            };
            if error.is_some() || run.has_results_below(depth) {
                run.add(TestResult {
                    crash: crash(&name, lines, last_result_end..start),
                    location: details.text("location"),
                    is_suite: details.text("type").is_some_and(|kind| kind == "suite"),
                    span: start..index,
                    parent: None,
                    name,
                    depth,
                    error,
                });
            }
            last_result_end = index;
        }
        if run.has_totals {
            runs.push(std::mem::take(&mut run));
        }
    }
    runs.push(run);
    runs
}

/// A test's name, and whether its result fails the run.
fn result_line(line: &str) -> Option<(String, bool)> {
    let text = line.trim_start();
    let rest = text
        .strip_prefix("not ")
        .unwrap_or(text)
        .strip_prefix("ok ")?;
    let found = regex!(r"^\d+(?: - (.*?))??( # (?:TODO|SKIP)\b.*)?$").captures(rest)?;
    let name = found
        .get(1)
        .map_or("", |name| name.as_str())
        .replace(r"\#", "#")
        .replace(r"\\", r"\");
    Some((name, text.starts_with("not ") && found.get(2).is_none()))
}

/// The YAML under a result.
struct Details<'a, 'b> {
    lines: &'b [&'a str],
    depth: usize,
}

impl Details<'_, '_> {
    fn text(&self, key: &str) -> Option<String> {
        self.lines.iter().enumerate().find_map(|(index, line)| {
            let value = line
                .get(self.depth..)?
                .strip_prefix(key)?
                .strip_prefix(": ")?;
            Some(if value == "|-" {
                nested(&self.lines[index + 1..], self.depth).join("\n")
            } else {
                unquote(value)
            })
        })
    }

    /// Other producers of TAP give no `failureType`.
    fn own_error(&self) -> Option<PrintedError> {
        self.text("failureType")
            .filter(|kind| kind != "subtestsFailed")?;
        let (error, stack) = (self.text("error").unwrap_or_default(), self.text("stack"));
        let kind = self
            .text("name")
            .or_else(|| stack.as_ref().map(|_| "Error".to_owned()));
        let message = kind.map_or_else(
            || error.clone(),
            |kind| format!("{kind}: {}", error.trim_start()),
        );
        let frames: Vec<_> = stack
            .iter()
            .flat_map(|stack| stack.lines())
            .map(|line| format!("at {}", line.trim()))
            .collect();
        let frames = frames
            .iter()
            .map(String::as_str)
            .filter(|line| javascript::frame(line).is_some());
        Some(PrintedError::read(
            message.lines().chain(frames),
            javascript::frame,
        ))
    }
}
