//! The checks that a merge requires. Branch protection and rulesets each have a list of their own.

use serde::Deserialize;

use super::{Page, in_pull};
use crate::github::{Repo, Section};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Protection {
    /// `None` without protection, and also where it does not bind the viewer.
    ref_update_rule: Option<UpdateRule>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct UpdateRule {
    required_status_check_contexts: Option<Vec<String>>,
}

impl Protection {
    pub fn names(self) -> Option<Vec<String>> {
        self.ref_update_rule?.required_status_check_contexts
    }
}

pub(crate) fn by_protection(repo: &Repo, number: u64) -> Section<Protection> {
    let selection = "baseRef { refUpdateRule { requiredStatusCheckContexts } }";
    Section::new(in_pull(repo, number, selection), "/pullRequest/baseRef", 1)
}

#[derive(Debug, Deserialize)]
pub(crate) struct Rule {
    #[serde(rename = "type")]
    kind: String,
    parameters: Option<Parameters>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Parameters {
    /// Other kinds of rule have none.
    #[serde(default)]
    required_status_checks: Vec<RequiredCheck>,
}

#[derive(Debug, Deserialize)]
struct RequiredCheck {
    context: String,
}

impl Rule {
    /// It requires checks, and GitHub did not say which.
    pub fn hides_its_names(&self) -> bool {
        self.kind == "REQUIRED_STATUS_CHECKS" && self.parameters.is_none()
    }

    pub fn names(self) -> impl Iterator<Item = String> {
        let checks = self
            .parameters
            .into_iter()
            .flat_map(|its| its.required_status_checks);
        checks.map(|check| check.context)
    }
}

pub(crate) fn by_rulesets(repo: &Repo, number: u64) -> Section<Page<Rule>> {
    let selection = "baseRef { rules(first: 100) { totalCount nodes { type parameters { \
                     ... on RequiredStatusChecksParameters { requiredStatusChecks { context } } } } } }";
    Section::new(
        in_pull(repo, number, selection),
        "/pullRequest/baseRef/rules",
        2,
    )
}
