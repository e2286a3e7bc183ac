//! Turns the sections of several collectors into few queries, and gives each its own answer back.
//!
//! Equal sections are asked once. So is each node of `nodes(ids: …)`, since the history of two
//! verdicts is nearly the same runs, cut into sections at different places.

use std::collections::{BTreeMap, HashMap};

use futures::future::join_all;
use serde_json::Value;

use crate::github::graphql::{Answer, Answered, Part, in_requests, literal};
use crate::github::{GitHub, GitHubError};

const NODES_A_SECTION: usize = 25;
const BEFORE_THE_IDS: &str = "nodes(ids: ";

#[derive(Default)]
pub(super) struct Questions {
    /// In the order of asking, which keeps one collector's sections in one request.
    whole: Vec<Part>,
    /// By what is selected of them, the nodes' ids and weights.
    nodes: BTreeMap<String, BTreeMap<String, f64>>,
}

#[derive(Default)]
pub(super) struct Answers {
    /// By selection and pointer.
    whole: HashMap<(String, &'static str), Answer>,
    /// By what is selected of them, and then by id.
    nodes: HashMap<String, HashMap<String, Answered>>,
}

/// A section whose answer is a list with an item for each id.
struct Nodes<'a> {
    ids: Vec<String>,
    /// All that follows the ids.
    selected: &'a str,
}

impl<'a> Nodes<'a> {
    fn of(part: &'a Part) -> Option<Self> {
        if !part.pointer.is_empty() {
            return None;
        }
        let rest = part.selection.strip_prefix(BEFORE_THE_IDS)?;
        let mut literals = serde_json::Deserializer::from_str(rest).into_iter();
        Some(Self {
            ids: literals.next()?.ok()?,
            selected: rest.get(literals.byte_offset()..)?,
        })
    }
}

impl Questions {
    pub fn add(&mut self, part: &Part) {
        let is_the_same =
            |its: &Part| its.selection == part.selection && its.pointer == part.pointer;
        if let Some(Nodes { ids, selected }) = Nodes::of(part) {
            let weight = part.weight as f64 / ids.len() as f64;
            let weights = self.nodes.entry(selected.to_owned()).or_default();
            weights.extend(ids.into_iter().map(|id| (id, weight)));
        } else if !self.whole.iter().any(is_the_same) {
            self.whole.push(part.clone());
        }
    }

    /// Sends each query once. None is heavier than a single collector's may be.
    pub async fn send(self, github: &GitHub) -> Answers {
        let parts = self.into_parts();
        let requests = in_requests(&parts);
        let replies = join_all(requests.iter().map(|parts| github.request(parts))).await;
        let mut answers = Answers::default();
        for (parts, reply) in requests.iter().zip(replies) {
            for (part, answer) in parts.iter().zip(reply.unwrap_or_default()) {
                answers.add(part, answer);
            }
        }
        answers
    }

    fn into_parts(self) -> Vec<Part> {
        let mut parts = self.whole;
        for (selected, weights) in self.nodes {
            let nodes: Vec<(String, f64)> = weights.into_iter().collect();
            for nodes in nodes.chunks(NODES_A_SECTION) {
                let ids: Vec<&String> = nodes.iter().map(|(id, _)| id).collect();
                let weight: f64 = nodes.iter().map(|(_, weight)| weight).sum();
                parts.push(Part {
                    selection: format!("{BEFORE_THE_IDS}{}{selected}", literal(ids)),
                    pointer: "",
                    weight: weight.ceil() as usize,
                    cache_key: None,
                });
            }
        }
        parts
    }
}

impl Answers {
    /// A failure is kept only where it is about that section alone, and asking again cannot help.
    fn add(&mut self, part: &Part, answer: Answer) {
        match (Nodes::of(part), answer) {
            (Some(nodes), Ok(answered)) => self.add_nodes(nodes, answered),
            (None, answer @ (Ok(_) | Err(GitHubError::NotFound | GitHubError::Forbidden(_)))) => {
                let key = (part.selection.clone(), part.pointer);
                self.whole.insert(key, answer);
            }
            (_, Err(_)) => {}
        }
    }

    fn add_nodes(&mut self, nodes: Nodes, Answered { value, is_partial }: Answered) {
        let Value::Array(values) = value else {
            return;
        };
        // Only its position says which id an item is about.
        if values.len() != nodes.ids.len() {
            return;
        }
        let by_id = self.nodes.entry(nodes.selected.to_owned()).or_default();
        for (id, value) in nodes.ids.into_iter().zip(values) {
            by_id.insert(id, Answered { value, is_partial });
        }
    }

    /// `None` unless all of `part` was answered.
    pub fn to(&self, part: &Part) -> Option<Answer> {
        let Some(Nodes { ids, selected }) = Nodes::of(part) else {
            let key = (part.selection.clone(), part.pointer);
            return self.whole.get(&key).cloned();
        };
        let by_id = self.nodes.get(selected)?;
        let nodes: Vec<&Answered> = ids.iter().map(|id| by_id.get(id)).collect::<Option<_>>()?;
        Some(Ok(Answered {
            value: nodes.iter().map(|node| node.value.clone()).collect(),
            is_partial: nodes.iter().any(|node| node.is_partial),
        }))
    }
}
