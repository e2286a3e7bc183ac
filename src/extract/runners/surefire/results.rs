//! The lists and totals that end each run of the plugin.

use super::name::TestName;
use crate::extract::runners::toolkit::number_in;
use crate::extract::runners::{RawFailure, java};
use crate::text::regex;

#[derive(Default)]
pub(super) struct Results<'a> {
    pub counted: usize,
    pub ran: Option<usize>,
    pub counted_flakes: bool,
    pub lists_reruns: bool,
    list: Option<List>,
    failures: Vec<(usize, &'a str)>,
    flakes: Vec<&'a str>,
}

#[derive(Clone, Copy)]
enum List {
    Failures,
    Flakes,
}

impl<'a> Results<'a> {
    /// Whether `text` was the totals of a whole run. Those of a class go on with its time.
    pub fn read_totals(&mut self, text: &str) -> bool {
        if !text.starts_with("Tests run: ") {
            return false;
        }
        self.list = None;
        let totals = regex!(
            r"^Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: (\d+))?$"
        );
        let Some(groups) = totals.captures(text) else {
            return false;
        };
        self.counted = self
            .counted
            .saturating_add(number_in(&groups, 2))
            .saturating_add(number_in(&groups, 3));
        self.ran = Some(
            self.ran
                .unwrap_or(0)
                .saturating_add(number_in(&groups, 1).saturating_sub(number_in(&groups, 4))),
        );
        self.counted_flakes |= number_in(&groups, 5) > 0;
        true
    }

    pub fn read(&mut self, text: &'a str, at: usize) {
        let (heading, rest) = text.split_once(':').unwrap_or_default();
        let (list, entry) = match heading {
            "Failures" | "Errors" | "Failed tests" | "Tests in error" => {
                (Some(List::Failures), rest.trim())
            }
            "Flakes" | "Flaked tests" => (Some(List::Flakes), rest.trim()),
            _ => (self.list, text.trim()),
        };
        self.list = list;
        match list {
            Some(_) if entry.is_empty() => {}
            Some(_) if regex!(r"^Run \d+: ").is_match(entry) => self.lists_reruns = true,
            Some(List::Failures) => self.failures.push((at, entry)),
            Some(List::Flakes) => self.flakes.push(entry),
            None => {}
        }
    }

    /// The names of the tests that passed on a rerun.
    pub fn flakes(&self) -> impl Iterator<Item = String> {
        self.flakes
            .iter()
            .map(|title| TestName::parse(title, "").to_string())
    }

    /// The listed failures, for a build that sent their traces to files. The list abbreviates
    /// classes and errors.
    pub fn failures(&self) -> Vec<RawFailure> {
        if self.counted == 0 {
            return Vec::new();
        }
        self.failures
            .iter()
            .filter_map(|(at, entry)| {
                Some(RawFailure {
                    span: *at..at + 1,
                    ..listed_failure(entry)?
                })
            })
            .collect()
    }
}

fn listed_failure(entry: &str) -> Option<RawFailure> {
    let with_package =
        regex!(r"^(?<method>[\w$]+(?:\[.*?\])?)\((?<class>[\w$]+\.[\w.$]+)\)(?:: (?<error>.*))?$");
    let abbreviated = regex!(
        r"^(?<class>[A-Z][\w$]*)(?:>[\w$]+)?\.(?<method>[\w$]+)(?::\d+\S*| »)(?: »)?(?: (?<error>.*))?$"
    );
    let groups = with_package
        .captures(entry)
        .or_else(|| abbreviated.captures(entry))?;
    let group = |name| groups.name(name).map_or("", |found| found.as_str());
    let name = java::test_name(group("class"), group("method"));
    Some(RawFailure {
        name,
        ..java::failure_in(&[group("error")], group("class"))
    })
}
