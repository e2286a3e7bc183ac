//! The folder in which each script of a workflow starts, from the workflow's file.
//!
//! It reads YAML's block style by its indentation. A step written in any other way is not found, and
//! so has no folder.

use serde::{Deserialize, Serialize};

use super::{MAX_TITLE_BYTES, ShownStep, follow};
use crate::text::{first_line, redact, regex, shorten};

const MAX_STEPS: usize = 500;
const MAX_DEPTH: usize = 8;

/// A `run` step of a workflow.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WorkflowStep {
    /// The job's name, or else its id.
    job: String,
    name: Option<String>,
    /// Of its script.
    first_line: String,
    /// From the workspace. It may hold expressions.
    folder: String,
    /// Where in the workspace the job checks the repository out.
    checkout: String,
}

/// A key of the file, or an item of a list, with the lines below it.
struct Node<'a> {
    key: &'a str,
    value: &'a str,
    children: Vec<Self>,
    /// The first line below it, as it is written.
    next_line: &'a str,
}

pub(crate) fn workflow_steps(text: &str) -> Vec<WorkflowStep> {
    let root = Node {
        key: "",
        value: "",
        children: nodes(&indented_lines(text), 0),
        next_line: "",
    };
    let kept = |text: &str| shorten(&redact(text), MAX_TITLE_BYTES);
    let default = ["defaults", "run", "working-directory"];
    let mut found = Vec::new();
    for job in root.below("jobs") {
        let checkout = job.below("steps").iter().find(|step| {
            let action = step.text(&["uses"]).unwrap_or_default();
            action.starts_with("actions/checkout@") && step.text(&["with", "repository"]).is_none()
        });
        let checkout = checkout.and_then(|step| step.text(&["with", "path"]));
        let of_job = job.text(&default).or(root.text(&default));
        let job_name = job.text(&["name"]).unwrap_or(job.key);
        for step in job.below("steps") {
            let Some(script) = step.text(&["run"]) else {
                continue;
            };
            found.push(WorkflowStep {
                job: kept(job_name),
                name: step.text(&["name"]).map(kept),
                first_line: kept(script),
                folder: kept(step.text(&["working-directory"]).or(of_job).unwrap_or(".")),
                checkout: kept(checkout.unwrap_or(".")),
            });
        }
    }
    // A part of the list could make one step pass for another.
    if found.len() > MAX_STEPS {
        found.clear();
    }
    found
}

impl ShownStep {
    /// The folder that it started in, from the repository's root. `None` unless all the steps of
    /// the workflow that it may be agree.
    pub fn first_folder(&self, job: &str, workflow: &[WorkflowStep]) -> Option<String> {
        let line = first_line(self.command.as_deref()?);
        let mut steps: Vec<&WorkflowStep> = workflow.iter().collect();
        steps.retain(|step| step.is_of(job) && may_start(&step.first_line, line));
        let has_its_name = |step: &&WorkflowStep| step.name.as_ref() == Some(&self.name);
        if steps.iter().any(has_its_name) {
            steps.retain(has_its_name);
        }
        let mut folders = steps.iter().map(|step| step.folder_in(job));
        let first = folders.next()?;
        first.filter(|one| folders.all(|other| other.as_ref() == Some(one)))
    }
}

impl WorkflowStep {
    fn is_of(&self, job: &str) -> bool {
        match self.job.split_once("${{") {
            Some((start, _)) => job.starts_with(start),
            None => job == self.job || self.matrix_values(job).is_some(),
        }
    }

    /// GitHub adds them to the name of a leg: `unit (web, 20)`.
    fn matrix_values<'a>(&self, job: &'a str) -> Option<&'a str> {
        let rest = job.strip_prefix(&self.job)?;
        rest.strip_prefix(" (")?.strip_suffix(')')
    }

    fn folder_in(&self, job: &str) -> Option<String> {
        let mut folder = regex!(r"^\$\{\{ *github\.workspace *\}\}")
            .replace(&self.folder, ".")
            .into_owned();
        if let Some(value) = self.matrix_values(job).filter(|its| !its.contains(',')) {
            let expression = regex!(r"\$\{\{ *matrix\.[\w-]+ *\}\}");
            folder = expression
                .replace(&folder, ::regex::NoExpand(value))
                .into_owned();
        }
        let (folder, checkout) = (follow("", &folder)?, follow("", &self.checkout)?);
        if checkout.is_empty() {
            return Some(folder);
        }
        let inside = format!("{folder}/");
        follow("", inside.strip_prefix(&format!("{checkout}/"))?)
    }
}

/// Whether a script that is written so can start with `line`, once its expressions are filled in.
fn may_start(written: &str, line: &str) -> bool {
    let known = written.split("${{").next().unwrap_or(written);
    line.starts_with(known.trim_end_matches('…'))
}

impl<'a> Node<'a> {
    fn child(&self, key: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.key == key)
    }

    fn below(&self, key: &str) -> &[Self] {
        self.child(key).map_or(&[], |child| &child.children)
    }

    /// The first line of the text at this path of keys.
    fn text(&self, keys: &[&str]) -> Option<&'a str> {
        let mut node = self;
        for key in keys {
            node = node.child(key)?;
            // What is in braces or behind an alias is not read. No folder is called like that.
            if node.value.starts_with(['{', '*']) {
                return Some(node.value);
            }
        }
        if node.value.is_empty() || node.value.starts_with(['|', '>']) {
            return Some(node.next_line);
        }
        let value = node.value.split(" #").next()?.trim();
        let unquoted = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
        Some(unquoted('"').or(unquoted('\'')).unwrap_or(value))
    }
}

/// Each line with its depth. A list's `-` is a line of its own, deeper than a key in its column.
fn indented_lines(text: &str) -> Vec<(usize, &str)> {
    let mut lines = Vec::new();
    for line in text.lines().map(str::trim_end) {
        let mut rest = line.trim_start();
        if rest == "-" || rest.starts_with("- ") {
            lines.push((2 * (line.len() - rest.len()) + 1, "-"));
            rest = rest[1..].trim_start();
        }
        if !rest.is_empty() {
            lines.push((2 * (line.len() - rest.len()), rest));
        }
    }
    lines
}

fn nodes<'a>(mut lines: &[(usize, &'a str)], depth: usize) -> Vec<Node<'a>> {
    let mut found = Vec::new();
    while depth < MAX_DEPTH
        && let Some((&(indent, line), rest)) = lines.split_first()
    {
        lines = rest;
        if line.starts_with('#') {
            continue;
        }
        let is_after = |(its, text): &(usize, &str)| *its <= indent && !text.starts_with('#');
        let (below, after) = rest.split_at(rest.iter().position(is_after).unwrap_or(rest.len()));
        let (key, value) = line.split_once(':').unwrap_or((line, ""));
        found.push(Node {
            key,
            value: value.trim(),
            children: nodes(below, depth + 1),
            next_line: below.first().map_or("", |(_, text)| text),
        });
        lines = after;
    }
    found
}
