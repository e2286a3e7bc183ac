//! The lines of an error, and every limit on how much of a failure is shown. What is not shown
//! still counts: see [`ErrorText`].

use std::ops::Deref;

use super::ErrorText;

const MAX_MESSAGE_LINES: usize = 40;
pub(in crate::extract) const MAX_FRAMES: usize = 100;

// These limit what is shown of one part of a message, so that it leaves room for the other parts.

/// The lines of each exception in a chain of the JVM.
pub(in crate::extract) const MAX_LINES_PER_EXCEPTION: usize = 12;
/// The exceptions that led to Python's last one.
pub(in crate::extract) const MAX_CAUSES: usize = 5;
/// The lines of each of those.
pub(in crate::extract) const MAX_CAUSE_LINES: usize = 3;
/// The errors of one Jest or Vitest test. The first are shown.
pub(in crate::extract) const MAX_ERRORS_OF_A_TEST: usize = 5;
/// The calls of `t.Error` and the like in one Go test. The last are shown.
pub(in crate::extract) const MAX_GO_ENTRIES: usize = 10;
/// The lines that a C or C++ program prints as it dies.
pub(in crate::extract) const MAX_LAST_WORDS: usize = 5;

/// How far an error is followed where the output may have nothing that marks its end.
pub(in crate::extract) const MAX_LINES_SEARCHED: usize = 60;

/// All the lines of one error.
#[derive(Debug, Default)]
pub(in crate::extract) struct Message<'a>(Vec<&'a str>);

impl<'a> Message<'a> {
    pub fn push(&mut self, line: &'a str) {
        self.0.push(line);
    }

    /// Takes back the last line, when the next shows that it was quoted source code.
    pub fn pop(&mut self) {
        self.0.pop();
    }

    pub fn text(&self) -> ErrorText {
        self.text_showing(self)
    }

    /// The same, where only the lines `shown` are worth showing.
    pub fn text_showing(&self, shown: &[&str]) -> ErrorText {
        let shown = &shown[..shown.len().min(MAX_MESSAGE_LINES)];
        ErrorText::abridged(&shown.join("\n"), &self.0.join("\n"))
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
        Self(lines.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_past_the_limit_are_not_shown_and_still_count() {
        let ending_in = |last| {
            let rows = std::iter::repeat_n("row", 2 * MAX_MESSAGE_LINES);
            rows.chain([last]).collect::<Message>().text()
        };
        assert_eq!(ending_in("one").lines().count(), MAX_MESSAGE_LINES);
        assert_eq!(ending_in("one").digest(), ending_in("one").digest());
        assert_ne!(ending_in("one").digest(), ending_in("two").digest());
    }
}
