//! Adding and removing lines of `.github/flaky-tests.txt`, whose other bytes are kept.

use super::languages::OUR_WORDS;
use crate::report::FlakyTest;
use crate::repository::flaky_list::{self, FlakyList};
use crate::text::decode;

/// What a list that we create starts with.
pub(super) const HEADER: &str = "# Quarantined tests: the test's name, a tab, and the reason.\n";
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub(crate) fn is_listed(list: &FlakyList, test: &FlakyTest) -> bool {
    list.entry_of(&test.name, test.file.as_deref()).is_some()
}

#[derive(Clone)]
pub(super) struct ListFile(pub Vec<u8>);

impl ListFile {
    pub fn has(&self, test: &FlakyTest) -> bool {
        names(&self.0, test)
    }

    pub fn entries(&self) -> FlakyList {
        FlakyList::parse(&decode(&self.0))
    }

    pub fn says_skipped(&self, test: &FlakyTest) -> bool {
        self.entries()
            .entry_of(&test.name, test.file.as_deref())
            .is_some_and(|entry| entry.is_skipped())
    }

    /// The test's line was written by us, and not by a person.
    pub fn has_our_line(&self, test: &FlakyTest) -> bool {
        self.entries()
            .entry_of(&test.name, test.file.as_deref())
            .is_some_and(|entry| entry.reason.starts_with(OUR_WORDS))
    }

    /// It is not in UTF-16.
    pub fn can_be_edited(&self) -> bool {
        !self.0.contains(&0) && !matches!(self.0[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
    }

    /// Whether a line that starts with `name` would be read back as an entry.
    pub fn can_take(&self, name: &str) -> bool {
        self.can_be_edited() && !name.contains(char::is_control) && !name.starts_with('#')
    }

    /// A list without a final line break stays so, which lets `remove` restore it.
    pub fn append(&mut self, line: &str) {
        let has_crlf = self.0.windows(2).any(|pair| pair == b"\r\n");
        let newline = if has_crlf { "\r\n" } else { "\n" };
        let is_finished = self.0.is_empty() || self.0.ends_with(b"\n") || self.0 == BYTE_ORDER_MARK;
        let parts = if is_finished {
            [line, newline]
        } else {
            [newline, line]
        };
        self.0.extend(parts.concat().bytes());
    }

    /// Adds `(skipped)` to the test's line.
    pub fn call_skipped(&mut self, test: &FlakyTest) {
        let mut edited = Vec::new();
        for line in self.0.split_inclusive(|byte| *byte == b'\n') {
            let (words, end) = line.split_at(line.trim_ascii_end().len());
            edited.extend(words);
            if names(line, test) {
                let has_a_reason =
                    words.contains(&b'\t') || words.windows(2).any(|two| two == b"  ");
                edited.push(if has_a_reason { b' ' } else { b'\t' });
                edited.extend(flaky_list::SKIPPED.bytes());
            }
            edited.extend(end);
        }
        self.0 = edited;
    }

    pub fn remove(&mut self, test: &FlakyTest) {
        let has_a_mark = self.0.starts_with(BYTE_ORDER_MARK);
        let (mark, text) = self.0.split_at(if has_a_mark { 3 } else { 0 });
        let mut kept = mark.to_vec();
        for line in text.split_inclusive(|byte| *byte == b'\n') {
            if !names(line, test) {
                kept.extend(line);
            } else if !line.ends_with(b"\n") {
                kept.pop_if(|last| *last == b'\n');
                kept.pop_if(|last| *last == b'\r');
            }
        }
        self.0 = kept;
    }
}

fn names(lines: &[u8], test: &FlakyTest) -> bool {
    is_listed(&FlakyList::parse(&decode(lines)), test)
}
