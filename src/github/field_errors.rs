//! The `errors` of a GraphQL reply. One on a field that can be done without costs that field alone.

use serde::Deserialize;
use serde_json::Value;

use super::GitHubError;

/// Whoever reads one of these treats a null as "not known", which never clears a check.
const DISPENSABLE: &[&str] = &[
    "annotations",
    "app",
    "author",
    "defaultBranchRef",
    "description",
    "detailsUrl",
    "files",
    "headRepository",
    "mergeCommit",
    "steps",
    "summary",
    "targetUrl",
    "text",
    "title",
    "viewerPermission",
    "workflowRun",
];

#[derive(Deserialize)]
pub(super) struct FieldError {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(default)]
    path: Vec<Value>,
    #[serde(default)]
    message: String,
}

impl FieldError {
    pub fn to_error(&self) -> GitHubError {
        let message = crate::text::shorten(&self.message, 300);
        match self.kind.as_deref() {
            Some("FORBIDDEN" | "INSUFFICIENT_SCOPES") => GitHubError::Forbidden(message),
            Some("NOT_FOUND") => GitHubError::NotFound,
            // A field that this server does not know has no type. Neither has a crash, which says this.
            None if !message.starts_with("Something went wrong") => GitHubError::Rejected(message),
            _ => GitHubError::Broken(message),
        }
    }

    /// Whether it concerns the top-level field `alias`, or the whole query.
    pub fn is_in(&self, alias: &str) -> bool {
        self.path.first().is_none_or(|field| field == alias)
    }

    /// Whether the server refused the query because it has no such field.
    pub fn is_about_the_unknown(&self, field: &str) -> bool {
        self.kind.is_none() && self.message.contains(field)
    }

    /// One id of `nodes` that has been deleted, which leaves a null among good answers.
    pub fn is_a_missing_node(&self) -> bool {
        self.kind.as_deref() == Some("NOT_FOUND")
            && matches!(self.path.as_slice(), [_, Value::Number(_)])
    }

    /// If the field can be done without, puts `"<field>Failed": true` beside its null in `data`, and
    /// says so.
    pub fn mark_in(&self, data: &mut Value) -> bool {
        let Some((Value::String(field), parents)) = self.path.split_last() else {
            return false;
        };
        // A file's text is what was asked for. A check's is only an excerpt.
        let is_a_files_text = parents.last().is_some_and(|parent| parent == "object");
        if !DISPENSABLE.contains(&field.as_str()) || is_a_files_text {
            return false;
        }
        let parent = parents.iter().try_fold(data, |value, step| match step {
            Value::String(key) => value.get_mut(key),
            index => value.get_mut(usize::try_from(index.as_u64()?).ok()?),
        });
        // An error on a field that may not be null has taken its parent with it.
        let Some(Value::Object(parent)) = parent else {
            return false;
        };
        parent.insert(format!("{field}Failed"), Value::Bool(true));
        true
    }
}
