//! The folder in which each script of a workflow starts, from the workflow's file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{MAX_TITLE_BYTES, ShownStep, follow};
use crate::text::{first_line, redact, regex, shorten};

const MAX_STEPS: usize = 500;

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

/// The little of a workflow's file that is needed.
#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    defaults: Defaults,
    jobs: BTreeMap<String, Job>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Job {
    name: Option<String>,
    defaults: Defaults,
    steps: Vec<Step>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Defaults {
    run: Step,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Step {
    name: Option<String>,
    run: Option<String>,
    working_directory: Option<String>,
    uses: String,
    with: Inputs,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Inputs {
    repository: Option<String>,
    path: Option<String>,
}

/// A file that is not a workflow has no steps.
pub(crate) fn workflow_steps(text: &str) -> Vec<WorkflowStep> {
    let file: File = serde_saphyr::from_str(text).unwrap_or_default();
    let kept = |text: &str| shorten(&redact(first_line(text.trim())), MAX_TITLE_BYTES);
    let mut found = Vec::new();
    for (id, job) in &file.jobs {
        let checkout = job.steps.iter().find(|step| {
            step.uses.starts_with("actions/checkout@") && step.with.repository.is_none()
        });
        let checkout = checkout.and_then(|step| step.with.path.as_deref());
        for step in &job.steps {
            let Some(script) = &step.run else {
                continue;
            };
            let folder = [step, &job.defaults.run, &file.defaults.run]
                .into_iter()
                .find_map(|its| its.working_directory.as_deref());
            found.push(WorkflowStep {
                job: kept(job.name.as_ref().unwrap_or(id)),
                name: step.name.as_deref().map(kept),
                first_line: kept(script),
                folder: kept(folder.unwrap_or(".")),
                checkout: kept(checkout.unwrap_or(".")),
            });
            // A part of the list could make one step pass for another.
            if found.len() > MAX_STEPS {
                return Vec::new();
            }
        }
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
