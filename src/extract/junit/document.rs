//! Gathers a report's tags into suites and test cases, and checks them against the suites' own
//! counts.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::BufRead;
use std::rc::Rc;

use super::JunitError;
use super::case::{Case, Fault, Outcome, Placed, quoted};
use super::results::Results;
use super::xml::{Clipped, Ending, MAX_DEPTH, Node, Nodes, Tag};
use crate::extract::log::OMISSION;
use crate::text::{count, shorten};

const MAX_SUITE_NAMES: usize = 50_000;
const MAX_SUITE_NAME_BYTES: usize = 500;
const MAX_FAULTS_OF_A_CASE: usize = 20;
/// XML that has come this far without a suite is something else, such as a coverage report, and is
/// not read on.
const MAX_TAGS_BEFORE_A_SUITE: usize = 10_000;
const MAX_ROOT_NAME_BYTES: usize = 100;

/// Adds the test cases in `xml` to `results`. After an error, nothing has been added.
pub(in crate::extract) fn read(xml: impl BufRead, results: &mut Results) -> Result<(), JunitError> {
    let mut nodes = Nodes::new(xml);
    let mut document = Document::default();
    let ending = document.read(&mut nodes, results);
    if !document.is_junit {
        ending?;
        return Err(document
            .root
            .map_or(JunitError::NoContent, |root| JunitError::NotJunit { root }));
    }
    if let Some(why) = nodes.gap(ending) {
        results.add_gap(why);
    }
    document.abandon_case(results);
    results.end_document();
    Ok(())
}

struct Suite {
    tag: Tag,
    key: u64,
    file: Rc<str>,
    /// How many failures had been read when it opened.
    faults_before: usize,
}

/// An open element whose text is wanted.
struct Capture {
    tag: Tag,
    text: Clipped,
    /// Inside a retry's own `<system-out>`, which is no part of its error.
    is_paused: bool,
}

#[derive(Default)]
struct Document {
    root: Option<String>,
    /// How many elements named like the root are open. Only a wrapper around the suites needs it.
    open_roots: usize,
    is_junit: bool,
    suites: Vec<Suite>,
    root_suite_file: Rc<str>,
    suite_names: HashSet<String>,
    case: Option<Case>,
    capture: Option<Capture>,
    faults: usize,
}

fn is_suite(name: &str) -> bool {
    matches!(name, "testsuite" | "testsuites")
}

fn is_output(name: &str) -> bool {
    matches!(name, "system-out" | "system-err")
}

fn is_fault(name: &str) -> bool {
    matches!(
        name,
        "failure" | "error" | "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError"
    )
}

impl Document {
    fn read(
        &mut self,
        nodes: &mut Nodes<impl BufRead>,
        results: &mut Results,
    ) -> std::io::Result<Ending> {
        let mut tags = 0;
        while self.is_junit || tags < MAX_TAGS_BEFORE_A_SUITE {
            tags += 1;
            let text = self
                .capture
                .as_mut()
                .filter(|capture| !capture.is_paused)
                .map(|capture| &mut capture.text);
            match nodes.next(text)? {
                None if self.suites.is_empty() && self.case.is_none() && self.open_roots == 0 => {
                    break;
                }
                None | Some(Node::Cut) => return Ok(Ending::Cut),
                Some(Node::End { name }) => self.close(&name, results),
                Some(Node::Start { .. }) if self.suites.len() > MAX_DEPTH => {
                    return Ok(Ending::TooDeep);
                }
                Some(Node::Start { tag, is_empty }) => {
                    let root = self
                        .root
                        .get_or_insert_with(|| shorten(tag.name(), MAX_ROOT_NAME_BYTES));
                    // PHPUnit's configuration has `<testsuite>` elements too.
                    if root == "phpunit" {
                        break;
                    }
                    self.open_roots += usize::from(root == tag.name());
                    // The commonest tag of all is spared a copy of its name.
                    let closed = is_empty.then(|| match tag.name() {
                        "testcase" => Cow::Borrowed("testcase"),
                        name => Cow::Owned(name.to_owned()),
                    });
                    self.open(tag, results);
                    if let Some(name) = closed {
                        self.close(&name, results);
                    }
                }
            }
        }
        Ok(Ending::Whole)
    }

    fn open(&mut self, tag: Tag, results: &mut Results) {
        let name = tag.name();
        if is_suite(name) || name == "testcase" {
            self.is_junit = true;
            if self.case.is_some() {
                results.add_gap("a test case in the report is never closed".to_owned());
            }
            self.abandon_case(results);
            if is_suite(name) {
                self.open_suite(tag, results)
            } else {
                self.case = Some(Case {
                    tag,
                    ..Case::default()
                })
            }
        } else if is_fault(name) && (self.case.is_some() || !self.suites.is_empty()) {
            self.end_capture(results);
            self.capture = Some(Capture {
                tag,
                text: Clipped::default(),
                is_paused: false,
            });
        } else if let Some(capture) = &mut self.capture {
            capture.is_paused |= is_output(name);
        } else if let Some(case) = &mut self.case {
            if name == "skipped" {
                case.skipped = Some(tag);
            } else if is_output(name) && case.outcome() == Outcome::Failed {
                self.capture = Some(Capture {
                    tag,
                    text: Clipped::default(),
                    is_paused: false,
                });
            }
        }
    }

    fn open_suite(&mut self, tag: Tag, results: &Results) {
        let inherited = self
            .suites
            .last()
            .map(|suite| &suite.file)
            .filter(|file| !file.is_empty());
        let file = match tag.get("file") {
            "" => Rc::clone(inherited.unwrap_or(&self.root_suite_file)),
            own => own.into(),
        };
        if tag.get("name") == "Root Suite" {
            self.root_suite_file = Rc::clone(&file);
        }
        if self.suite_names.len() < MAX_SUITE_NAMES {
            self.suite_names
                .insert(shorten(tag.get("name"), MAX_SUITE_NAME_BYTES));
        }
        self.suites.push(Suite {
            key: results.key_of_suite(&tag),
            tag,
            file,
            faults_before: self.faults,
        });
    }

    fn close(&mut self, name: &str, results: &mut Results) {
        if self.root.as_deref() == Some(name) {
            self.open_roots = self.open_roots.saturating_sub(1);
        }
        if is_suite(name) {
            self.end_case(results);
            self.end_suite(results);
        } else if name == "testcase" {
            self.end_case(results);
        } else if let Some(capture) = &mut self.capture {
            capture.is_paused &= !is_output(name);
            if capture.tag.name() == name {
                self.end_capture(results);
            }
        }
    }

    fn end_capture(&mut self, results: &mut Results) {
        let Some(Capture { tag, text, .. }) = self.capture.take() else {
            return;
        };
        let fault = Fault {
            tag,
            text: text.into_string(),
        };
        self.faults += usize::from(matches!(fault.tag.name(), "failure" | "error"));
        let Some(case) = &mut self.case else {
            return self.add(
                &Case {
                    faults: vec![fault],
                    ..Case::default()
                },
                Outcome::Failed,
                results,
            );
        };
        let list = match fault.tag.name() {
            "failure" | "error" => &mut case.faults,
            "flakyFailure" | "flakyError" => &mut case.flaky_faults,
            "rerunFailure" | "rerunError" => &mut case.rerun_faults,
            // Errors go to stderr, which comes second.
            _ if fault.text.trim().is_empty() => return,
            _ => return case.output = fault.text,
        };
        if list.len() < MAX_FAULTS_OF_A_CASE {
            list.push(fault);
        } else if let Some(last) = list.last_mut().filter(|it| !it.text.ends_with(OMISSION)) {
            last.text = format!("{}\n{OMISSION}", last.body());
        }
    }

    /// A case that is never closed counts only if it failed: its failure may be in the part that is
    /// missing.
    fn abandon_case(&mut self, results: &mut Results) {
        self.end_capture(results);
        self.case.take_if(|case| case.outcome() != Outcome::Failed);
        self.end_case(results);
    }

    fn end_case(&mut self, results: &mut Results) {
        self.end_capture(results);
        if let Some(case) = self.case.take() {
            let outcome = case.outcome();
            self.faults += usize::from(case.faults.is_empty() && outcome == Outcome::Failed);
            self.add(&case, outcome, results);
        }
    }

    fn add(&self, case: &Case, outcome: Outcome, results: &mut Results) {
        let (none, suite) = (Tag::default(), self.suites.last());
        let placed = Placed {
            case,
            suite_key: suite.map_or(0, |suite| suite.key),
            suite: suite.map_or(&none, |suite| &suite.tag),
            root: self.suites.first().map_or(&none, |suite| &suite.tag),
            suite_file: suite.map_or("", |suite| &suite.file),
            suite_names: &self.suite_names,
        };
        results.add(placed, outcome);
    }

    fn end_suite(&mut self, results: &mut Results) {
        let Some(Suite {
            tag, faults_before, ..
        }) = self.suites.pop()
        else {
            return;
        };
        let (counted, named) = (
            tag.sum_of(&["failures", "errors"]),
            self.faults - faults_before,
        );
        if counted > named {
            let suite = match tag.get("name") {
                "" => "the report".to_owned(),
                name => format!("the suite \"{}\"", quoted(name)),
            };
            results.add_gap(format!(
                "{suite} counts {}, and names {named}",
                count(counted, "failure")
            ));
        }
        if self.suites.is_empty() {
            self.root_suite_file = Rc::default();
            results.end_document();
        }
    }
}
