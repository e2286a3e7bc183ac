//! A failure's message and frames, and every limit that a runner puts on their size.

use std::ops::Deref;

use crate::extract::identity::mask;
use crate::text::shorten;

const MAX_MESSAGE_LINES: usize = 40;
const MAX_MESSAGE_BYTES: usize = 4_000;
pub(in crate::extract) const MAX_FRAMES: usize = 100;

// These limit one part of a message, so that it leaves room for the other parts.

/// The lines of each exception in a chain of the JVM.
pub(in crate::extract) const MAX_LINES_PER_EXCEPTION: usize = 12;
/// The exceptions that led to Python's last one.
pub(in crate::extract) const MAX_CAUSES: usize = 5;
/// The lines of each of those.
pub(in crate::extract) const MAX_CAUSE_LINES: usize = 3;
/// The errors of one Jest or Vitest test. The first are kept.
pub(in crate::extract) const MAX_ERRORS_OF_A_TEST: usize = 5;
/// The calls of `t.Error` and the like in one Go test. The last are kept.
pub(in crate::extract) const MAX_GO_ENTRIES: usize = 10;
/// The lines that a C or C++ program prints as it dies.
pub(in crate::extract) const MAX_LAST_WORDS: usize = 5;

/// How far an error is followed where the output may have nothing that marks its end.
pub(in crate::extract) const MAX_LINES_SEARCHED: usize = 60;

/// The lines of an error. Those past the limit are dropped.
#[derive(Debug, Default)]
pub(in crate::extract) struct Message<'a>(Vec<&'a str>);

impl<'a> Message<'a> {
    pub fn push(&mut self, line: &'a str) {
        if !self.is_full() {
            self.0.push(line);
        }
    }

    /// Takes back the last line, when the next shows that it was quoted source code.
    pub fn pop(&mut self) {
        self.0.pop();
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= MAX_MESSAGE_LINES
    }

    pub fn text(&self) -> String {
        join_message(&self.0)
    }
}

impl<'a> Deref for Message<'a> {
    type Target = [&'a str];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a> FromIterator<&'a str> for Message<'a> {
    fn from_iter<Lines: IntoIterator<Item = &'a str>>(lines: Lines) -> Self {
        Self(lines.into_iter().take(MAX_MESSAGE_LINES).collect())
    }
}

/// One message from its parts, such as an error and its causes, cut to the limit in bytes.
pub(in crate::extract) fn join_message(parts: &[impl AsRef<str>]) -> String {
    let parts: Vec<&str> = parts.iter().map(AsRef::as_ref).collect();
    shorten(&parts.join("\n"), MAX_MESSAGE_BYTES)
}

/// Adds another error of the same test, unless the message is full.
pub(in crate::extract) fn append_error(message: &mut String, error: &str) {
    if has_room(message) {
        message.extend(["\n", error]);
    }
}

/// The same, unless the message has that error already, apart from what changes between runs.
pub(in crate::extract) fn append_new_error(message: &mut String, error: &str) {
    if has_room(message) && !mask(message).contains(&mask(error)) {
        append_error(message, error);
    }
}

fn has_room(message: &str) -> bool {
    message.len() < MAX_MESSAGE_BYTES
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_bounded_however_it_is_collected() {
        let mut message: Message = std::iter::repeat("row").collect();
        message.push("one more");
        assert_eq!(message.text().lines().count(), MAX_MESSAGE_LINES);

        let long_line = "x".repeat(2 * MAX_MESSAGE_BYTES);
        let mut text = Message::from_iter([long_line.as_str()]).text();
        append_error(&mut text, "another error");
        assert_eq!(text.len(), MAX_MESSAGE_BYTES);
    }

    #[test]
    fn a_repeated_error_is_added_only_if_it_differs() {
        let mut message = "gave up after 2s".to_owned();
        append_new_error(&mut message, "gave up after 3s");
        append_new_error(&mut message, "wrong total");
        assert_eq!(message, "gave up after 2s\nwrong total");
    }
}
