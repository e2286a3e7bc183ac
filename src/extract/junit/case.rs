//! One `<testcase>`, and the elements around it.

use std::collections::HashSet;

use super::xml::Tag;
use crate::extract::log::CleanText;
use crate::text::{first_line, redact, regex, shorten};

const MAX_QUOTED_BYTES: usize = 200;

/// A `<failure>`, an `<error>` or one of their kin.
pub(super) struct Fault {
    pub tag: Tag,
    pub text: String,
}

impl Fault {
    /// Its text, or else its `message`.
    pub fn body(&self) -> &str {
        if self.text.trim().is_empty() {
            self.tag.get("message")
        } else {
            &self.text
        }
    }
}

#[derive(Default)]
pub(super) struct Case {
    pub tag: Tag,
    pub faults: Vec<Fault>,
    /// Failed tries that a pass followed.
    pub flaky_faults: Vec<Fault>,
    /// Later tries that failed too.
    pub rerun_faults: Vec<Fault>,
    pub skipped: Option<Tag>,
    /// What the test printed.
    pub output: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Failed,
    PassedOnRetry,
    Passed,
    Skipped,
}

impl Case {
    pub fn outcome(&self) -> Outcome {
        let statuses = [self.tag.get("status"), self.tag.get("result")];
        let has_any_status = statuses.iter().any(|status| !status.is_empty());
        let has_status = |words: &[&str]| {
            let is_one = |status: &&str| words.iter().any(|word| status.eq_ignore_ascii_case(word));
            has_any_status && statuses.iter().any(is_one)
        };
        let has_fault =
            !self.faults.is_empty() || !self.rerun_faults.is_empty() || self.could_not_start();
        if has_fault
            || has_status(&[
                "fail", "failed", "failure", "error", "errored", "broken", "timeout", "timedout",
            ])
        {
            Outcome::Failed
        } else if !self.flaky_faults.is_empty() {
            Outcome::PassedOnRetry
        } else if self.skipped.is_some()
            || has_status(&[
                "skip",
                "skipped",
                "disabled",
                "notrun",
                "ignored",
                "pending",
                "suppressed",
                "untested",
            ])
        {
            Outcome::Skipped
        } else {
            Outcome::Passed
        }
    }

    /// CTest fails the run for these, and yet reports them as skipped.
    fn could_not_start(&self) -> bool {
        let reasons = [
            "Unable to find executable",
            "Required Files Missing",
            "Fixture dependency failed",
        ];
        let has_a_reason = |skipped: &Tag| reasons.contains(&skipped.get("message"));
        self.skipped.as_ref().is_some_and(has_a_reason) && self.tag.get("status") == "notrun"
    }
}

/// A case, with what the report says around it.
#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    pub case: &'a Case,
    /// The innermost suite.
    pub suite: &'a Tag,
    /// A hash of its name and its host.
    pub suite_key: u64,
    /// The outermost `<testsuites>` or `<testsuite>`.
    pub root: &'a Tag,
    /// The file that a suite around it names, or else Mocha's "Root Suite" before it.
    pub suite_file: &'a str,
    /// The names of the document's suites so far. Mocha writes nested suites side by side.
    pub suite_names: &'a HashSet<String>,
}

impl<'a> Placed<'a> {
    pub fn name(&self) -> &'a str {
        self.case.tag.get("name")
    }

    pub fn class(&self) -> &'a str {
        self.case.tag.get("classname")
    }

    pub fn suite_name(&self) -> &'a str {
        self.suite.get("name")
    }

    pub fn root_name(&self) -> &'a str {
        self.root.get("name")
    }

    pub fn file(&self) -> Option<&'a str> {
        [self.case.tag.get("file"), self.suite_file]
            .into_iter()
            .find(|file| !file.is_empty())
    }
}

/// A name or a message from a report, fit for a warning.
pub(in crate::extract) fn quoted(text: &str) -> String {
    shorten(first_line(&redact(&clean(text))), MAX_QUOTED_BYTES)
}

/// `text` without colour codes and control characters, as a log's lines are.
pub(in crate::extract) fn clean(text: &str) -> String {
    // XML cannot hold an escape byte, so writers spell it out or replace it.
    let spelled = regex!(r"(?:#x1B|&#27;|&amp#27;|\\u001[bB]|\\e|[\x{fffd}\x{241b}])(\[[0-9;]*m)");
    CleanText::new(spelled.replace_all(text, "\x1b$1").as_bytes())
        .lines()
        .0
        .join("\n")
}
