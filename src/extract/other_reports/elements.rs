//! Walks the XML of .NET's reports, in bounded memory.
//!
//! In all of them a test or a suite is an element with its outcome in attributes, and with an
//! error's message and stack trace a level or two below.

use std::io::{self, BufRead};

use crate::extract::junit::Results;
use crate::extract::junit::xml::{Clipped, Ending, MAX_DEPTH, Node, Nodes, Tag};
use crate::extract::log::OMISSION;

/// These only hold the parts of an error, which belong to the element around them.
const WRAPPERS: &[&str] = &["Output", "ErrorInfo", "failure", "reason"];

/// An element that has been read to its end.
#[derive(Default)]
pub(super) struct Element {
    pub tag: Tag,
    pub message: String,
    pub trace: String,
    /// The tests at any depth inside it.
    pub inside: Tally,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub tests: usize,
    pub failures: usize,
}

impl Tally {
    pub fn of_a_test(has_failed: bool) -> Self {
        Self {
            tests: 1,
            failures: usize::from(has_failed),
        }
    }
}

/// Gives each element to `on_end` as it ends, with those that are open around it, outermost first.
/// `on_end` says what the element itself adds to their tallies.
pub(super) fn walk(
    xml: impl BufRead,
    results: &mut Results,
    mut on_end: impl FnMut(&Element, &[Element], &mut Results) -> Tally,
) {
    let mut nodes = Nodes::new(xml);
    let ending = read(&mut nodes, |element, around| {
        on_end(element, around, results)
    });
    if let Some(why) = nodes.gap(ending) {
        results.add_gap(why);
    }
}

fn read(
    nodes: &mut Nodes<impl BufRead>,
    mut on_end: impl FnMut(&Element, &[Element]) -> Tally,
) -> io::Result<Ending> {
    let mut open: Vec<Element> = Vec::new();
    let mut root = None;
    loop {
        let part = part_at(&open);
        let mut text = Clipped::default();
        let node = nodes.next(part.is_some().then_some(&mut text))?;
        if let Some(part) = part {
            keep(part, text.into_string(), &mut open);
        }
        match node {
            None if open.is_empty() => return Ok(Ending::Whole),
            None | Some(Node::Cut) => return Ok(Ending::Cut),
            Some(Node::Start { .. }) if open.len() >= MAX_DEPTH => return Ok(Ending::TooDeep),
            Some(Node::Start { tag, is_empty }) => {
                // Reports can follow one another in a file, if they are of one format.
                if open.is_empty() && root.get_or_insert(tag.name().to_owned()) != tag.name() {
                    return Ok(Ending::Malformed);
                }
                open.push(Element {
                    tag,
                    ..Element::default()
                });
                if !is_empty {
                    continue;
                }
            }
            Some(Node::End { name }) if open.last().is_some_and(|its| its.tag.name() == name) => {}
            Some(Node::End { .. }) => return Ok(Ending::Malformed),
        }
        end_element(&mut open, &mut on_end);
    }
}

fn end_element(open: &mut Vec<Element>, on_end: &mut impl FnMut(&Element, &[Element]) -> Tally) {
    let Some(element) = open.pop() else { return };
    let own = on_end(&element, open);
    if let Some(parent) = open.last_mut() {
        parent.inside.tests += element.inside.tests + own.tests;
        parent.inside.failures += element.inside.failures + own.failures;
    }
}

#[derive(Clone, Copy)]
enum Part {
    Message,
    Trace,
}

/// The part of an error that the innermost element holds.
fn part_at(open: &[Element]) -> Option<Part> {
    let [.., parent, element] = open else {
        return None;
    };
    match (parent.tag.name(), element.tag.name()) {
        ("ErrorInfo", "Message") | ("failure" | "reason", "message") | ("RunInfo", "Text") => {
            Some(Part::Message)
        }
        ("ErrorInfo", "StackTrace") | ("failure", "stack-trace") => Some(Part::Trace),
        _ => None,
    }
}

/// Gives the text of the innermost element to the test or the suite around it.
fn keep(part: Part, text: String, open: &mut [Element]) {
    let mut around = open.iter_mut().rev().skip(1);
    let Some(owner) = around.find(|its| !WRAPPERS.contains(&its.tag.name())) else {
        return;
    };
    match part {
        Part::Message if owner.message.is_empty() => owner.message = text,
        // A second message is not kept, so the first must not stand for the whole error.
        Part::Message if !text.trim().is_empty() && !owner.message.ends_with(OMISSION) => {
            owner.message.extend(["\n", OMISSION]);
        }
        Part::Trace if owner.trace.is_empty() => owner.trace = text,
        _ => {}
    }
}
