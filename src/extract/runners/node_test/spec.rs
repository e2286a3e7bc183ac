//! The spec reporter. Its tree gives each test's suites, and its closing list says which tests
//! failed, and why.

use std::collections::{HashMap, VecDeque};

use super::run::{Run, TestResult, crash, inspected_error};
use super::{nested, unquote};
use crate::extract::runners::javascript::PrintedError;
use crate::text::{indentation, regex};

const LIST_HEADING: &str = "✖ failing tests:";
const SIGNS: [char; 5] = ['✖', '✔', '▶', '⚠', '﹣'];

pub(super) fn runs(lines: &[&str]) -> Vec<Run> {
    let mut runs = Vec::new();
    let mut tree = Tree::default();
    let mut index = 0;
    while let Some(line) = lines.get(index) {
        let title = Title::on(line);
        let starts_next_run =
            tree.run.has_totals && (line.starts_with("ℹ tests ") || title.is_some());
        if *line == LIST_HEADING {
            index = tree.read_list(lines, index + 1);
            runs.push(std::mem::take(&mut tree).run);
            continue;
        } else if starts_next_run {
            runs.push(std::mem::take(&mut tree).without_list());
        }
        if let Some(total) = line.strip_prefix("ℹ ") {
            tree.run.read_total(total);
        }
        index = title.map_or(index + 1, |title| tree.read_result(&title, lines, index));
    }
    runs.push(tree.without_list());
    runs
}

/// A line such as `✖ adds (1.2ms) # TODO`.
struct Title<'a> {
    sign: char,
    /// All after the sign, which the tree and the list print alike.
    text: &'a str,
    name: &'a str,
    duration: Option<&'a str>,
    is_todo: bool,
}

impl<'a> Title<'a> {
    fn on(line: &'a str) -> Option<Self> {
        let line = line.trim_start();
        let text = line.strip_prefix(SIGNS)?.strip_prefix(' ')?;
        let found =
            regex!(r"^(.*?)(?: \(([\d.]+)ms\)( # .*)?|( # (?:TODO|SKIP)))?$").captures(text)?;
        Some(Self {
            sign: line.chars().next()?,
            text,
            name: found.get(1)?.as_str(),
            duration: found.get(2).map(|duration| duration.as_str()),
            is_todo: found.get(3).or(found.get(4)).is_some(),
        })
    }

    fn has_failed(&self) -> bool {
        self.sign == '✖' && !self.is_todo
    }
}

#[derive(Default)]
struct Tree<'a> {
    run: Run,
    positions: HashMap<&'a str, VecDeque<usize>>,
    last_result_end: usize,
    /// Few other tools time a test to the microsecond.
    has_fine_duration: bool,
}

impl<'a> Tree<'a> {
    /// Returns the index of the next line to read.
    fn read_result(&mut self, title: &Title<'a>, lines: &[&str], index: usize) -> usize {
        let depth = indentation(lines[index]);
        let ends_suite = self.run.has_results_below(depth);
        // Only a cancelled test has no duration. Anything else opens a suite, or is a test's own
        // output.
        if title.duration.is_none() && (depth == 0 || !(ends_suite || title.has_failed())) {
            return index + 1;
        }
        let fraction = title.duration.and_then(|duration| duration.split_once('.'));
        self.has_fine_duration |= fraction.is_some_and(|(_, digits)| digits.len() >= 3);
        let below = lines[index + 1..]
            .iter()
            .take_while(|line| line.is_empty() || indentation(line) > depth);
        let body =
            &lines[index + 1..][..below.take_while(|line| Title::on(line).is_none()).count()];
        let end = index + 1 + body.len();
        // Node 18 ends a suite with the sign that opened it, whether or not it failed.
        if title.has_failed() || ends_suite || title.sign == '▶' {
            let has_own_error =
                title.has_failed() && (!ends_suite || body.iter().any(|line| !line.is_empty()));
            self.positions
                .entry(title.text)
                .or_default()
                .push_back(self.run.results.len());
            self.run.add(TestResult {
                name: title.name.to_owned(),
                depth,
                error: has_own_error.then(|| error(body)),
                crash: crash(title.name, lines, self.last_result_end..index),
                span: index..end,
                ..TestResult::default()
            });
        }
        self.last_result_end = end;
        end
    }

    /// Reads the list that starts at `index`, and returns where it ends.
    fn read_list(&mut self, lines: &[&str], mut index: usize) -> usize {
        let mut location = None;
        let mut is_listed = vec![false; self.run.results.len()];
        while let Some(line) = lines.get(index) {
            if let Some(place) = line.strip_prefix("test at ") {
                location = Some(place.to_owned());
            } else if let Some(title) =
                Title::on(line).filter(|title| title.has_failed() || title.is_todo)
            {
                let body = nested(&lines[index + 1..], 0);
                let known = self
                    .positions
                    .get_mut(title.text)
                    .and_then(VecDeque::pop_front);
                if body.iter().all(|line| line.is_empty())
                    || (known.is_none() && location.is_none() && !title.is_todo)
                {
                    break;
                }
                let (location, span) = (location.take(), index..index + 1 + body.len());
                index += body.len();
                if !title.is_todo {
                    let position = known.unwrap_or_else(|| self.add_missing(&title));
                    is_listed.resize(self.run.results.len(), false);
                    is_listed[position] = true;
                    let result = &mut self.run.results[position];
                    (result.error, result.location) = (Some(error(body)), location);
                    if result.crash.is_none() {
                        result.span = span;
                    }
                }
            } else if !line.is_empty() {
                break;
            }
            index += 1;
        }
        // A failure that the list leaves out was some test's own output. If not, the totals still
        // count it.
        let unlisted = self
            .run
            .results
            .iter_mut()
            .zip(is_listed)
            .filter(|(_, is_listed)| !is_listed);
        unlisted.for_each(|(result, _)| result.error = None);
        index
    }

    fn add_missing(&mut self, title: &Title) -> usize {
        self.run.results.push(TestResult {
            name: title.name.to_owned(),
            ..TestResult::default()
        });
        self.run.results.len() - 1
    }

    /// The run passed, died, or is of a version that prints no list.
    fn without_list(mut self) -> Run {
        if self.run.has_passed() || !(self.run.has_totals || self.has_fine_duration) {
            self.run.results.clear();
        }
        self.run
    }
}

fn error(body: &[&str]) -> PrintedError {
    let error = inspected_error(body);
    PrintedError {
        message: error.message.reworded(unquote),
        ..error
    }
}
