//! The numbered errors that follow Mocha's totals.

use super::{LOAD_ERROR, failing_total, is_passing_total, numbered};
use crate::extract::frames::Frame;
use crate::extract::runners::toolkit::{MAX_FRAMES, MAX_LINES_SEARCHED, Message};
use crate::extract::runners::{RawFailure, javascript};
use crate::text::{indentation, regex};

const MAX_TITLE_LINES: usize = 20;
/// Mocha's columns, counted from the margin of its totals.
const MESSAGE_COLUMN: usize = 3;
const STACK_COLUMN: usize = 4;
const INNER_TITLE_COLUMN: usize = 5;

/// Up to `counted` failures listed under the total on line `total`.
pub(super) fn failures(lines: &[&str], total: usize, counted: usize) -> Vec<RawFailure> {
    let margin = indentation(lines[total]);
    let mut headings: Vec<(usize, Vec<&str>)> = Vec::new();
    let mut end = lines.len();
    for (at, line) in lines.iter().enumerate().skip(total + 1) {
        if is_passing_total(line) || failing_total(line).is_some() {
            end = at;
            break;
        }
        if let Some((number, first)) = numbered(line)
            && indentation(line) == margin
            && number == headings.len() + 1
            && number <= counted
        {
            headings.extend(titles(first, &lines[at + 1..], margin).map(|titles| (at, titles)));
        }
    }
    let ends = headings.iter().skip(1).map(|(at, _)| *at).chain([end]);
    let failures = headings.iter().zip(ends).map(|((at, titles), end)| {
        let body = at + titles.len();
        let error = Error::read(lines.get(body..end).unwrap_or_default(), margin);
        let (file, line) = error
            .place()
            .map_or((None, None), |(file, line)| (Some(file), line));
        let (message, span) = (error.message.text(), *at..body + error.length);
        RawFailure {
            name: titles.join(" > "),
            file,
            line,
            message,
            frames: error.frames,
            span,
            ..Default::default()
        }
    });
    failures.collect()
}

/// The test file that threw while it was loaded, if line `at` says so. A syntax error has no frame
/// in one.
pub(super) fn load_failure(lines: &[&str], at: usize) -> Option<RawFailure> {
    let first = lines[at].trim_start().strip_prefix(LOAD_ERROR)?;
    let rest = lines[at + 1..]
        .iter()
        .take(MAX_LINES_SEARCHED)
        .take_while(|line| !line.contains(LOAD_ERROR));
    let error = Error::read(
        &std::iter::once(first)
            .chain(rest.copied())
            .collect::<Vec<_>>(),
        0,
    );
    let (file, line) = error.place()?;
    Some(RawFailure {
        name: crate::extract::frames::repository_path(&file),
        file: Some(file),
        line,
        message: error.message.text(),
        frames: error.frames,
        span: at..at + error.length.max(1),
        failed_to_load: true,
        ..RawFailure::default()
    })
}

/// A heading's suites and test, one for each line. Before Mocha 4 they share a line, and cannot be
/// told apart.
fn titles<'a>(first: &'a str, rest: &[&'a str], margin: usize) -> Option<Vec<&'a str>> {
    let mut titles = Vec::new();
    let mut title = first;
    for depth in 0..MAX_TITLE_LINES {
        let next = rest.get(depth).copied().unwrap_or_default();
        // A suite's own title may end with a colon.
        let goes_deeper = indentation(next) == margin + INNER_TITLE_COLUMN + 2 * depth;
        if !goes_deeper && let Some(last) = title.strip_suffix(':') {
            titles.push(last);
            return Some(titles);
        }
        titles.push(title);
        title = next.trim_start();
    }
    None
}

#[derive(Default)]
struct Error<'a> {
    message: Message<'a>,
    frames: Vec<Frame>,
    /// How many lines it takes up.
    length: usize,
}

impl<'a> Error<'a> {
    fn read(lines: &[&'a str], margin: usize) -> Self {
        let lines = &lines[..lines
            .iter()
            .position(|line| is_another_tool(line))
            .unwrap_or(lines.len())];
        let mut error = Self {
            length: message_length(lines, margin),
            ..Self::default()
        };
        lines[..error.length]
            .iter()
            .for_each(|line| error.add_text(line, margin));
        let mut in_cause = false;
        for (at, line) in lines.iter().enumerate().skip(error.length) {
            if line.is_empty() && !lines.get(at + 1).is_some_and(|next| is_stack(next)) {
                break;
            }
            in_cause =
                !is_stack(line) && (in_cause || line.trim_start().starts_with("Caused by: "));
            if in_cause {
                error.add_text(line, margin);
            } else if error.frames.len() < MAX_FRAMES {
                error.frames.extend(javascript::frame(line));
            }
            error.length = at + 1;
        }
        error
    }

    fn add_text(&mut self, line: &'a str, margin: usize) {
        if line.is_empty() {
            return;
        }
        if line.trim_start() == "^" && self.message.len() > 1 {
            // The line above was source code.
            self.message.pop();
            return;
        }
        // Only the first line of a message, and a diff, are indented by Mocha.
        let indent = indentation(line);
        let added = if indent >= margin + MESSAGE_COLUMN {
            indent.min(margin + STACK_COLUMN)
        } else {
            0
        };
        self.message.push(&line[added..]);
    }

    /// Mocha does not say which file a test is in, but its stack or its timeout usually does.
    fn place(&self) -> Option<(String, Option<u32>)> {
        let outermost = |is_test: fn(&Frame) -> bool| {
            self.frames
                .iter()
                .rfind(|f| f.is_in_project() && is_test(f))
        };
        let test =
            outermost(|frame| regex!(r"[._-](?:[Ss]pec|[Tt]est|cy)s?\.\w+$").is_match(&frame.file))
                .or_else(|| {
                    outermost(|frame| {
                        frame
                            .function
                            .as_ref()
                            .is_some_and(|name| name.starts_with("Context."))
                    })
                })
                .or_else(|| {
                    outermost(|frame| {
                        regex!(r"(?:^|[/\\])(?:test|spec)s?[/\\.]").is_match(&frame.file)
                    })
                });
        if let Some(test) = test {
            let innermost = self.frames.iter().find(|frame| frame.file == test.file)?;
            return Some((test.file.clone(), innermost.line));
        }
        let found = regex!(r"ensure it resolves\. \((.+)\)$").captures(self.message.first()?)?;
        Some((found[1].to_owned(), None))
    }
}

/// A message runs to its stack. Without one it ends at a double blank line, after which another
/// tool may be speaking.
fn message_length(lines: &[&str], margin: usize) -> usize {
    let gap = |size| {
        lines
            .windows(size)
            .position(|run| run.iter().all(|line| line.is_empty()))
            .unwrap_or(lines.len())
    };
    let (first_gap, wide_gap) = (gap(2), gap(3));
    let is_own_stack = |at: &usize| {
        is_stack(lines[*at])
            && (*at < first_gap || indentation(lines[*at]) == margin + STACK_COLUMN)
    };
    (0..wide_gap).find(is_own_stack).unwrap_or(first_gap)
}

fn is_stack(line: &str) -> bool {
    line.starts_with(' ')
        && line.trim_start().starts_with("at ")
        && regex!(r"(?:\)|:\d+|>)(?: \{)?$").is_match(line)
}

fn is_another_tool(line: &str) -> bool {
    [
        "Process completed with exit code",
        "npm ERR!",
        "npm error ",
        "  (Results)",
    ]
    .iter()
    .any(|start| line.starts_with(start))
}
