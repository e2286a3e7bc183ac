//! Finds the error in what one test printed.
//!
//! `t.Log` and `t.Error` print alike, so wording and order have to tell them apart. In doubt, a
//! line about a network or a timeout is left out, since it could clear a real failure, and any
//! other complaint is kept, since it can only make the fingerprint more particular.

use std::ops::Range;

use super::{Line, trace};
use crate::extract::frames::Frame;
use crate::extract::runners::RawFailure;
use crate::extract::runners::toolkit::{ErrorText, MAX_FRAMES, MAX_GO_ENTRIES, Message};
use crate::text::{indentation, regex};

const RACE_DETECTED: &str = "race detected during execution of test";

/// What one test's output says went wrong.
#[derive(Default)]
pub(in crate::extract) struct TestError {
    pub message: ErrorText,
    pub frames: Vec<Frame>,
    pub span: Option<Range<usize>>,
    /// The output holds a failed comparison, which is hardly ever mere logging.
    pub has_assertion: bool,
}

impl TestError {
    /// Reads the lines that belong to the test `name`, at any indentation.
    pub fn read(name: &str, lines: &[Line]) -> Self {
        if name.starts_with("Example")
            && let Some(start) = lines.iter().position(|line| line.text == "got:")
        {
            return Self::verbatim(&lines[start..]);
        }
        let entries = entries(lines);
        let all_errors = errors_among(&entries);
        let errors = worth_showing(&all_errors);
        let mut message = ErrorText::default();
        for entry in &errors {
            message.append_error(&entry.text);
        }
        for entry in all_errors {
            match entry.kind {
                Kind::Neutral => message.include(&entry.text),
                _ => message.include_error(&entry.text),
            }
        }
        Self {
            message,
            frames: errors.iter().flat_map(|entry| entry.frames()).collect(),
            span: errors
                .first()
                .zip(errors.last())
                .map(|(first, last)| first.index..last.end()),
            has_assertion: errors
                .iter()
                .any(|entry| matches!(entry.kind, Kind::Testify | Kind::Assertion)),
        }
    }

    /// Reads a panic or a fatal error of the runtime, from its first line to the end of its dump.
    pub fn of_crash(lines: &[Line]) -> Self {
        let message: Message = lines
            .iter()
            .map(|line| line.text.trim())
            .take_while(|text| !ends_crash_message(text))
            .map(|text| {
                text.trim_end_matches(" [recovered]")
                    .trim_end_matches(" [recovered, repanicked]")
            })
            .collect();
        // Before Go 1.25, a test's panic is printed twice.
        let mut texts = message.to_vec();
        texts.dedup();
        let frames = trace::goroutines(lines)
            .next()
            .map(trace::frames)
            .unwrap_or_default();
        let message = Message::from_iter(texts).text();
        Self {
            message,
            frames,
            span: span_of(lines),
            has_assertion: false,
        }
    }

    fn verbatim(lines: &[Line]) -> Self {
        let message: Message = lines.iter().map(|line| line.text).collect();
        Self {
            message: message.text(),
            span: span_of(lines),
            ..Self::default()
        }
    }

    pub fn is_race(&self) -> bool {
        self.message.contains(RACE_DETECTED)
    }

    /// The failure of the test `name`, whose result is printed on the line `verdict`.
    pub fn into_failure(mut self, name: &str, package: Option<&str>, verdict: usize) -> RawFailure {
        for frame in &mut self.frames {
            frame.file = locate(&frame.file, package);
        }
        let outermost = self
            .frames
            .iter()
            .rev()
            .find(|frame| frame.file.ends_with("_test.go") && frame.is_in_project());
        let own = outermost.and_then(|outermost| {
            self.frames
                .iter()
                .find(|frame| frame.file == outermost.file)
        });
        let span = self.span.unwrap_or(verdict..verdict + 1);
        // Other tests' output can lie between a parallel test's error and its result.
        let is_near = span.start.abs_diff(verdict).min(span.end.abs_diff(verdict)) <= 5;
        RawFailure {
            name: name.to_owned(),
            file: own.map(|frame| frame.file.clone()),
            line: own.and_then(|frame| frame.line),
            scope: package.map(str::to_owned),
            message: self.message,
            span: if is_near {
                span.start.min(verdict)..span.end.max(verdict + 1)
            } else {
                span
            },
            frames: self.frames,
            ..RawFailure::default()
        }
    }
}

fn ends_crash_message(text: &str) -> bool {
    text.is_empty()
        || text.starts_with("[signal ")
        || text == "running tests:"
        || trace::starts_goroutine(text)
}

fn span_of(lines: &[Line]) -> Option<Range<usize>> {
    Some(lines.first()?.index..lines.last()?.index + 1)
}

/// The repository's path for `file`, which may be a bare name, or start with its module's path
/// under `-trimpath`.
fn locate(file: &str, package: Option<&str>) -> String {
    let Some(package) = package.filter(|package| *package != "command-line-arguments") else {
        return file.to_owned();
    };
    let module = regex!(concat!(
        r"^(?:(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org|golang\.org)/[^/]+/[^/]+|[^/]+\.[^/]+/[^/]+|[^/]+)",
        r"(?:/v(?:[2-9]|[1-9]\d))?/",
    ));
    let folder = format!("{package}/");
    let prefix = module.find(&folder).map_or("", |prefix| prefix.as_str());
    let path = if file.contains('/') {
        file.to_owned()
    } else {
        format!("{folder}{file}")
    };
    path.strip_prefix(prefix).unwrap_or(&path).to_owned()
}

/// One call of `t.Log`, `t.Error` or their kin.
struct Entry<'a, 'b> {
    index: usize,
    file: &'a str,
    line: Option<u32>,
    /// The lines after the first.
    rest: &'b [Line<'a>],
    text: ErrorText,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Testify,
    Assertion,
    /// It speaks of a network or a timeout.
    Transient,
    Complaint,
    Neutral,
    /// It says itself that it is no error: a retry, a logger's record, tidying up.
    Noise,
}

fn entries<'a, 'b>(mut lines: &'b [Line<'a>]) -> Vec<Entry<'a, 'b>> {
    let mut entries = Vec::new();
    while let Some((first, later)) = lines.split_first() {
        lines = later;
        // Go 1.14 puts the test's name first.
        let heading = regex!(r"^\s+(?:Test\S*: )?((?:[A-Za-z]:)?[^\s:]+\.\w+):(\d+):(?: |$)");
        let Some(found) = heading.captures(first.text) else {
            continue;
        };
        let (Some(whole), Some(file)) = (found.get(0), found.get(1)) else {
            continue;
        };
        let depth = indentation(first.text);
        let length = later
            .iter()
            .take_while(|line| line.text.is_empty() || indentation(line.text) > depth)
            .count();
        let (rest, after) = later.split_at(length);
        lines = after;
        let (text, kind) = describe(&first.text[whole.end()..], rest);
        entries.push(Entry {
            index: first.index,
            file: file.as_str(),
            line: found[2].parse().ok(),
            rest,
            text,
            kind,
        });
    }
    entries
}

fn describe(first: &str, rest: &[Line]) -> (ErrorText, Kind) {
    let later = rest
        .iter()
        .map(|line| line.text.trim())
        .filter(|text| !text.is_empty());
    if later
        .clone()
        .next()
        .is_some_and(|text| text.starts_with("Error Trace:"))
    {
        return (testify_message(later), Kind::Testify);
    }
    let is_message = |text: &&str| {
        !trace::starts_goroutine(text) && !text.starts_with("Failing input written to ")
    };
    let message: Message = [first]
        .into_iter()
        .chain(later.take_while(is_message))
        .collect();
    // The `want` that shows its kind may come after a long value.
    let kind = kind_of(message.join("\n").trim());
    (message.text().reworded(|text| text.trim().to_owned()), kind)
}

/// The `Error:` and `Messages:` fields of a testify block.
fn testify_message<'a>(lines: impl Iterator<Item = &'a str>) -> ErrorText {
    let fields = lines
        .skip_while(|text| !text.starts_with("Error:"))
        .filter(|text| !text.starts_with("Test:  "));
    let value = |text: &'a str| {
        text.strip_prefix("Error:")
            .or(text.strip_prefix("Messages:"))
            .unwrap_or(text)
            .trim()
    };
    fields.map(value).collect::<Message>().text()
}

fn kind_of(text: &str) -> Kind {
    let is_transient = regex!(concat!(
        r"(?i)time[d ]*out|deadline|connect|\bECONN|\bEOF\b|socket|broken pipe|\bdial |no such host|unreachable|unavailable",
        r"|temporar|too many requests|bad gateway|already in use|no space left|\b(?:408|429|50[0234])\b",
    ))
    .is_match(text);
    let went_on = regex!(concat!(
        r"(?i)\bretrying\b|\b(?:will|to) (?:retry|try again)|trying again|backing off|\bignor(?:ed|ing)\b|\(expected\b",
        r"|as expected|\b(?:got|received) (?:the )?expected|\bcontinuing\b|falling back",
    ));
    let is_final = regex!(r"(?i)\bg[ai]v(?:e|ing) up\b|\b(?:after|still) retrying|\bwant(?:ed)?\b");
    let is_record = regex!(
        r#"^(?:\[?\d{4}[-/]\d\d[-/]\d\d[T ]|\{?"?(?:time|level|ts)"?[=:]|\[?(?:TRACE|DEBUG|INFO|WARN(?:ING)?)\b)"#
    );
    let is_tidying = regex!(
        r"(?i)^(?:stopping|stopped|cleaning|closing|shutting|tearing|terminating|removing) [^:]*$"
    );
    let compares =
        regex!(r"(?i)\b(?:want(?:ed|s)?|expect(?:ed|ing)?|mismatch|should|assertion failed)\b");
    let complains = regex!(
        r"(?i)fail|\berr|\bnot\b|n't\b|cannot|unable|unexpected|invalid|wrong|missing|\bgot\b|panic|race detected"
    );
    if (is_transient && went_on.is_match(text) && !is_final.is_match(text))
        || is_record.is_match(text)
    {
        Kind::Noise
    } else if compares.is_match(text) && !went_on.is_match(text) {
        Kind::Assertion
    } else if is_transient {
        Kind::Transient
    } else if complains.is_match(text) {
        Kind::Complaint
    } else if is_tidying.is_match(text) {
        Kind::Noise
    } else {
        Kind::Neutral
    }
}

fn errors_among<'e, 'a, 'b>(entries: &'e [Entry<'a, 'b>]) -> Vec<&'e Entry<'a, 'b>> {
    let has = |kind| entries.iter().any(|entry| entry.kind == kind);
    let (has_testify, has_assertion) = (has(Kind::Testify), has(Kind::Assertion));
    // `t.Fatal` ends a test, so the last entry is the likeliest error.
    let Some(last) = entries.iter().rfind(|entry| entry.kind != Kind::Noise) else {
        return Vec::new();
    };
    let is_error = |entry: &&Entry| match entry.kind {
        Kind::Testify | Kind::Assertion => true,
        Kind::Complaint => !has_testify || entry.index == last.index || entry.text == RACE_DETECTED,
        Kind::Transient => !has_testify && !has_assertion && entry.index == last.index,
        Kind::Neutral => !has_testify && (entry.file, entry.line) == (last.file, last.line),
        Kind::Noise => false,
    };
    let mut errors: Vec<_> = entries.iter().filter(is_error).collect();
    errors.dedup_by(|next, earlier| next.text == earlier.text);
    errors
}

fn worth_showing<'e, 'a, 'b>(errors: &[&'e Entry<'a, 'b>]) -> Vec<&'e Entry<'a, 'b>> {
    let mut errors = errors.to_vec();
    if errors.len() > MAX_GO_ENTRIES {
        // So many come from a logger, whose opening lines are the same however the test fails.
        let last = errors.last().map(|entry| entry.index);
        errors.retain(|entry| entry.kind != Kind::Neutral || Some(entry.index) == last);
    }
    errors.split_off(errors.len().saturating_sub(MAX_GO_ENTRIES))
}

impl Entry<'_, '_> {
    fn end(&self) -> usize {
        self.rest.last().map_or(self.index, |line| line.index) + 1
    }

    fn frames(&self) -> Vec<Frame> {
        let traced = if self.kind == Kind::Testify {
            self.rest
                .iter()
                .map_while(|line| testify_frame(line.text))
                .take(MAX_FRAMES)
                .collect()
        } else {
            trace::goroutines(self.rest)
                .next()
                .map(trace::frames)
                .unwrap_or_default()
        };
        // Only a test file is sure to be in the package's folder: a bare `logger.go` may be a
        // dependency's.
        if traced.is_empty() && (self.file.ends_with("_test.go") || self.file.contains('/')) {
            return vec![Frame {
                function: None,
                file: self.file.to_owned(),
                line: self.line,
            }];
        }
        traced
            .into_iter()
            .filter(|frame| frame.file.contains('/') || frame.file.ends_with("_test.go"))
            .collect()
    }
}

fn testify_frame(text: &str) -> Option<Frame> {
    let found = regex!(r"^\s*(?:Error Trace:\s*)?(\S+\.(?:go|s)):(\d+)$").captures(text)?;
    Some(Frame::at(&found[1], &found[2]))
}
