//! Masks credentials in what jobs and other apps wrote, as soon as a reply is read, so that neither
//! the cache nor anything after it holds them.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::text::redact;

/// The fields of GraphQL's check runs, annotations, statuses and commits that hold such text.
const FIELDS: &[&str] = &[
    "title",
    "summary",
    "message",
    "messageHeadline",
    "description",
    "detailsUrl",
    "targetUrl",
];

/// For an answer of GraphQL, which is cached as it came.
pub(super) fn mask_answer(answer: &mut Value) {
    match answer {
        Value::Array(items) => items.iter_mut().for_each(mask_answer),
        Value::Object(fields) => {
            // A file has a `text` too, which must be read as it is.
            let is_a_check_run = fields.contains_key("summary");
            for (name, value) in fields {
                // A step without a name of its own is named after its command.
                if FIELDS.contains(&name.as_str())
                    || (is_a_check_run && matches!(name.as_str(), "text" | "steps"))
                {
                    mask_all(value);
                } else {
                    mask_answer(value);
                }
            }
        }
        _ => {}
    }
}

fn mask_all(value: &mut Value) {
    match value {
        Value::String(text) => mask(text),
        Value::Array(items) => items.iter_mut().for_each(mask_all),
        Value::Object(fields) => fields.values_mut().for_each(mask_all),
        _ => {}
    }
}

fn mask(text: &mut String) {
    if let Cow::Owned(masked) = redact(text) {
        *text = masked;
    }
}

/// For a field of a REST reply, which is cached as it was read.
pub(super) fn masked<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let mut text = String::deserialize(deserializer)?;
    mask(&mut text);
    Ok(text)
}

pub(super) fn masked_if_any<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    let mut text = Option::<String>::deserialize(deserializer)?;
    text.iter_mut().for_each(mask);
    Ok(text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::mask_answer;
    use crate::github::actions::{Status, Step};

    fn leak() -> String {
        format!("https://ci.example/1?token={}", "x7".repeat(6))
    }

    #[test]
    fn what_a_check_says_is_masked_and_a_file_is_not() {
        let check = |text: &str| {
            json!([{
                "title": text, "summary": null, "text": text, "detailsUrl": text,
                "annotations": { "nodes": [{ "message": text }] },
                "steps": { "nodes": [{ "name": text }] },
            }, { "text": leak() }])
        };
        let mut answer = check(&leak());
        mask_answer(&mut answer);
        assert_eq!(answer, check("https://ci.example/1?token=***"));
    }

    #[test]
    fn a_status_and_a_step_from_rest_are_masked_before_they_are_cached() {
        let reply = json!({
            "node_id": "1", "context": "deploy", "state": "failure", "created_at": "2026-01-02T03:04:05Z",
            "description": leak(), "target_url": leak(), "name": leak(),
        });
        let status: Status = serde_json::from_value(reply.clone()).unwrap();
        let step: Step = serde_json::from_value(reply).unwrap();
        assert!(!json!([status, step]).to_string().contains("x7"));
    }
}
