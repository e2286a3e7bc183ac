//! What a test's errors say: a short text to show, and a digest of all of it.

use std::collections::BTreeSet;
use std::ops::Deref;

use crate::extract::Patterns;
use crate::extract::failure::MAX_ERROR_BYTES;
use crate::extract::identity::{comparable_message, mask};
use crate::extract::log::OMISSION;
use crate::extract::patterns::{is_definite, strongest_veto};
use crate::text::{digest, redact, shorten};

/// More than is shown in the end, since masking credentials can shorten a text.
const MAX_SHOWN_BYTES: usize = 4_000;

/// Reads as the text that is shown. Of the rest it keeps what a fingerprint and a symptom need, so
/// it stays small however long the errors are. Join two with its methods: `format!` would lose that.
#[derive(Debug, Clone, Default, PartialEq)]
pub(in crate::extract) struct ErrorText {
    shown: String,
    /// One for each error or cause. As a set, it is the same however often and in whatever order a
    /// test's tries ran into them.
    digests: BTreeSet<String>,
    /// The line, shown or not, that speaks most against a symptom.
    veto: Option<String>,
    is_abridged: bool,
    /// An error that is not shown has no symptom.
    hides_a_plain_error: bool,
    /// A part of it was never read.
    has_a_gap: bool,
}

impl ErrorText {
    /// The error `whole`, of which only `shown` is shown.
    pub fn abridged(shown: &str, whole: &str) -> Self {
        let comparable = comparable_message(&redact(whole));
        let mut digests = BTreeSet::new();
        if !comparable.is_empty() {
            digests.insert(digest([comparable.as_str()]));
        }
        Self {
            shown: shorten(shown, MAX_SHOWN_BYTES),
            digests,
            veto: strongest_veto(whole).map(|line| shorten(line, MAX_SHOWN_BYTES)),
            is_abridged: whole.len() > shown.len().min(MAX_SHOWN_BYTES),
            hides_a_plain_error: false,
            has_a_gap: whole.contains(OMISSION),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.shown
    }

    /// The same errors in other words, for what reporters spell in different ways.
    pub fn reworded(self, reword: impl Fn(&str) -> String) -> Self {
        let shown = reword(&self.shown);
        if self.is_abridged || shown == self.shown {
            return Self { shown, ..self };
        }
        Self {
            has_a_gap: self.has_a_gap,
            ..shown.into()
        }
    }

    /// Adds more of the same error, such as its cause. It is shown if there is room.
    pub fn append(&mut self, more: &Self) {
        if self.shown.len() >= MAX_SHOWN_BYTES {
            return self.include(more);
        }
        if !self.shown.is_empty() {
            self.shown.push('\n');
        }
        self.shown.push_str(&more.shown);
        self.take_in(more);
    }

    /// Adds another error of the same test. It is shown if there is room.
    pub fn append_error(&mut self, error: &Self) {
        if self.shown.len() >= MAX_ERROR_BYTES {
            return self.include_error(error);
        }
        self.append(error);
    }

    /// The same, but an error that only repeats what is shown is not shown again.
    pub fn append_new_error(&mut self, error: &Self) {
        if self.shown.len() >= MAX_ERROR_BYTES || mask(self).contains(&mask(error)) {
            return self.include_error(error);
        }
        self.append(error);
    }

    /// Adds more of the same error, without showing it.
    pub fn include(&mut self, more: &Self) {
        self.is_abridged |= !self.has_all_of(more);
        self.take_in(more);
    }

    /// Adds another error of the same test, without showing it.
    pub fn include_error(&mut self, error: &Self) {
        if !self.hides_a_plain_error && !self.has_all_of(error) {
            self.hides_a_plain_error = Patterns::default().symptom_in(error).is_none();
        }
        self.include(error);
    }

    fn has_all_of(&self, other: &Self) -> bool {
        other.digests.is_subset(&self.digests)
    }

    fn take_in(&mut self, other: &Self) {
        self.digests.extend(other.digests.iter().cloned());
        if self.veto.is_none() || other.veto.as_deref().is_some_and(is_definite) {
            self.veto.clone_from(&other.veto);
        }
        self.is_abridged |= other.is_abridged;
        self.hides_a_plain_error |= other.hides_a_plain_error;
        self.has_a_gap |= other.has_a_gap;
    }

    /// Notes that a part of the errors could not be read.
    pub fn mark_a_gap(&mut self) {
        self.has_a_gap = true;
    }

    /// Equal for texts that differ only in what changes between runs. `None` for one that is empty,
    /// or was not read whole.
    pub fn digest(&self) -> Option<String> {
        if self.has_a_gap || self.digests.is_empty() {
            return None;
        }
        Some(digest(self.digests.iter().map(String::as_str)))
    }

    /// Whether a symptom in the `shown` part holds for the rest too.
    pub fn allows_a_symptom_in(&self, shown: &str, patterns: &Patterns) -> bool {
        if self.has_a_gap || self.hides_a_plain_error {
            return false;
        }
        let veto = self.veto.as_deref().unwrap_or_default();
        patterns.symptom_in(&format!("{shown}\n{veto}")).is_some()
    }
}

impl Deref for ErrorText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.shown
    }
}

impl From<&str> for ErrorText {
    fn from(text: &str) -> Self {
        Self::abridged(text, text)
    }
}

impl From<String> for ErrorText {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl PartialEq<&str> for ErrorText {
    fn eq(&self, text: &&str) -> bool {
        self.shown == *text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_errors(errors: &[&str]) -> ErrorText {
        let mut text = ErrorText::default();
        for error in errors {
            text.append_error(&(*error).into());
        }
        text
    }

    #[test]
    fn an_error_that_there_is_no_room_to_show_still_counts() {
        let long = "x".repeat(2 * MAX_SHOWN_BYTES);
        let text = of_errors(&[&long, "wrong total"]);
        assert_eq!(text.len(), MAX_SHOWN_BYTES);
        assert_eq!(text.digest(), of_errors(&[&long, "wrong total"]).digest());
        assert_ne!(text.digest(), of_errors(&[&long, "wrong tax"]).digest());
    }

    #[test]
    fn the_order_and_the_number_of_tries_do_not_count() {
        assert_eq!(
            of_errors(&["gave up after 2s", "wrong total", "gave up after 3s"]).digest(),
            of_errors(&["wrong total", "gave up after 9s"]).digest()
        );
    }
}
