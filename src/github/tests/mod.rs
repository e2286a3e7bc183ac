//! Our types read every reply that GitHub's description of REST allows.
//!
//! `.ci/descriptions` writes the barest replies to each call that the tests made. In them, whatever
//! is optional is left out, and whatever may be null is null.

use std::collections::BTreeMap;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::actions::{Artifact, Comparison, Counted, Job, JobOfRun, Meta, RateLimit, Run, Status};
use super::branch_runs::Workflow;
use super::changes::{FilePatch, PatchesBetween};
use super::git_data::{Blob, Branch, Commit, Object, Ref, Tree};
use super::issues::{Comment, Issue, Pull};

fn read<T: DeserializeOwned>(reply: &Value) -> serde_json::Result<()> {
    T::deserialize(reply).map(drop)
}

/// Reads a reply as the client does. `operation` is GitHub's name for the call.
fn read_reply_to(operation: &str, reply: &Value) -> serde_json::Result<()> {
    match operation {
        "actions/get-workflow-run" | "actions/get-workflow-run-attempt" => read::<Run>(reply),
        "actions/list-artifacts-for-repo" | "actions/list-workflow-run-artifacts" => {
            read::<Counted<Artifact>>(reply)
        }
        "actions/get-job-for-workflow-run" => read::<JobOfRun>(reply),
        "actions/list-repo-workflows" => read::<Counted<Workflow>>(reply),
        "actions/list-jobs-for-workflow-run" => read::<Counted<Job>>(reply),
        "actions/list-workflow-runs" | "actions/list-workflow-runs-for-repo" => {
            read::<Counted<Run>>(reply)
        }
        "git/create-blob" | "git/create-commit" | "git/create-tree" => read::<Object>(reply),
        "git/get-blob" => read::<Blob>(reply),
        "git/get-commit" => read::<Commit>(reply),
        "git/get-ref" => read::<Ref>(reply),
        "git/get-tree" => read::<Tree>(reply),
        "issues/create" | "issues/update" | "pulls/create" | "pulls/update" => read::<Issue>(reply),
        "issues/create-comment" | "issues/update-comment" => read::<Comment>(reply),
        "issues/list-comments" => read::<Vec<Comment>>(reply),
        "issues/list-for-repo" => read::<Vec<Issue>>(reply),
        "meta/get" => read::<Meta>(reply),
        "pulls/list" => read::<Vec<Pull>>(reply),
        "pulls/list-files" => read::<Vec<FilePatch>>(reply),
        "rate-limit/get" => read::<RateLimit>(reply),
        "repos/compare-commits-with-basehead" | "repos/compare-commits" => {
            read::<Comparison>(reply).and(read::<PatchesBetween>(reply))
        }
        "repos/get-branch" => read::<Branch>(reply),
        "repos/list-commit-statuses-for-ref" => read::<Vec<Status>>(reply),
        "actions/re-run-workflow-failed-jobs"
        | "git/create-ref"
        | "git/update-ref"
        | "issues/add-labels" => read::<IgnoredAny>(reply),
        new => panic!("name here the type that reads the reply to {new}"),
    }
}

#[test]
#[ignore = "needs the replies that .ci/run writes"]
fn no_type_requires_a_field_that_github_may_leave_out() {
    let path = std::env::var_os("BAREST_REPLIES").expect(".ci/run sets BAREST_REPLIES");
    let replies: BTreeMap<String, Vec<Value>> =
        serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert!(!replies.is_empty());

    let mut refused = BTreeMap::new();
    for (operation, replies) in &replies {
        for reply in replies {
            if let Err(error) = read_reply_to(operation, reply) {
                refused.insert(operation, error);
            }
        }
    }

    assert!(refused.is_empty(), "{refused:#?}");
}
