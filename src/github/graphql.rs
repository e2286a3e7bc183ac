//! Sends independent GraphQL selections together, and lets each succeed or fail by itself.

use std::marker::PhantomData;

use futures::FutureExt;
use futures::future::{BoxFuture, join, join_all};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::transport::{Api, BACKOFF, Request};
use super::{GitHub, GitHubError};

/// The weight at which a request is full. A check suite with its failed jobs weighs 1.
const MAX_WEIGHT: usize = 250;

/// One top-level field of a query, whose answer is a `T`.
pub(crate) struct Section<T> {
    part: Part,
    answer: PhantomData<T>,
}

struct Part {
    selection: String,
    /// Where `T` lies in the field's value, as a JSON pointer.
    pointer: &'static str,
    weight: usize,
    cache_key: Option<String>,
}

impl<T> Section<T> {
    pub(super) fn new(selection: String, pointer: &'static str, weight: usize) -> Self {
        Self {
            part: Part {
                selection,
                pointer,
                weight,
                cache_key: None,
            },
            answer: PhantomData,
        }
    }

    /// Lets the answer be cached for as long as `state`, which must cover all that could change it, stays the same.
    pub fn valid_while(mut self, state: Option<String>) -> Self {
        self.part.cache_key = state.map(|state| format!("{state}\n{}", self.part.selection));
        self
    }
}

#[derive(Default)]
pub(crate) struct Batch(Vec<Part>);

/// Claims a section's answer from the [`Replies`].
pub(crate) struct Ticket<T>(usize, PhantomData<T>);

impl Batch {
    pub fn add<T>(&mut self, section: Section<T>) -> Ticket<T> {
        self.0.push(section.part);
        Ticket(self.0.len() - 1, PhantomData)
    }
}

type Answer = Result<Value, GitHubError>;

pub(crate) struct Replies(Vec<Answer>);

impl Replies {
    pub fn take<T: DeserializeOwned>(&mut self, ticket: Ticket<T>) -> Result<T, GitHubError> {
        let answer = self.0.get_mut(ticket.0).ok_or(GitHubError::NotFound)?;
        Ok(serde_json::from_value(std::mem::replace(
            answer,
            Ok(Value::Null),
        )?)?)
    }
}

#[derive(Deserialize)]
struct Envelope {
    #[serde(default)]
    data: Value,
    #[serde(default)]
    errors: Vec<FieldError>,
}

#[derive(Deserialize)]
struct FieldError {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(default)]
    path: Vec<Value>,
    #[serde(default)]
    message: String,
}

impl FieldError {
    fn to_error(&self) -> GitHubError {
        let message = crate::text::shorten(&self.message, 300);
        match self.kind.as_deref() {
            Some("FORBIDDEN" | "INSUFFICIENT_SCOPES") => GitHubError::Forbidden(message),
            Some("NOT_FOUND") => GitHubError::NotFound,
            // A field that this server does not know has no type. Neither has a crash, which says this.
            None if !message.starts_with("Something went wrong") => GitHubError::Rejected(message),
            _ => GitHubError::Broken(message),
        }
    }

    /// One id of `nodes` that has been deleted, which leaves a null among good answers.
    fn is_missing_node(&self) -> bool {
        self.kind.as_deref() == Some("NOT_FOUND")
            && matches!(self.path.as_slice(), [_, Value::Number(_)])
    }
}

/// GitHub cuts a slow query off with a 502 or a 504, or with a 200 that holds only an error.
fn may_be_too_large(error: &GitHubError) -> bool {
    matches!(
        error,
        GitHubError::Server(502 | 504) | GitHubError::Broken(_) | GitHubError::Rejected(_)
    )
}

/// A GraphQL literal. JSON's strings and lists are valid ones.
pub(super) fn literal(value: impl serde::Serialize) -> Value {
    json!(value)
}

impl GitHub {
    pub async fn ask<T: DeserializeOwned>(&self, section: Section<T>) -> Result<T, GitHubError> {
        let mut batch = Batch::default();
        let ticket = batch.add(section);
        self.send(batch).await.take(ticket)
    }

    /// Answers every section, from the cache or in as few concurrent requests as their weight allows.
    pub async fn send(&self, batch: Batch) -> Replies {
        let cached = |part: &Part| self.cache.get::<Value>(part.cache_key.as_ref()?);
        let mut answers: Vec<Option<Answer>> =
            batch.0.iter().map(|part| cached(part).map(Ok)).collect();
        let mut requests: Vec<Vec<&Part>> = Vec::new();
        for (part, _) in batch
            .0
            .iter()
            .zip(&answers)
            .filter(|(_, answer)| answer.is_none())
        {
            match requests.last_mut() {
                Some(last)
                    if last.iter().map(|each| each.weight).sum::<usize>() + part.weight
                        <= MAX_WEIGHT =>
                {
                    last.push(part)
                }
                _ => requests.push(vec![part]),
            }
        }
        let mut fresh = join_all(requests.iter().map(|parts| self.answer(parts, 0)))
            .await
            .into_iter()
            .flatten();
        for (part, slot) in batch
            .0
            .iter()
            .zip(&mut answers)
            .filter(|(_, slot)| slot.is_none())
        {
            *slot = fresh.next();
            if let (Some(key), Some(Ok(value))) = (&part.cache_key, &slot) {
                self.cache.put(key, value);
            }
        }
        Replies(answers.into_iter().flatten().collect())
    }

    /// Asks again for what failed. A query that GitHub cut off or would not take is asked in halves.
    fn answer<'a>(&'a self, parts: &'a [&'a Part], tries: usize) -> BoxFuture<'a, Vec<Answer>> {
        async move {
            let mut answers = self
                .request(parts)
                .await
                .unwrap_or_else(|error| vec![Err(error); parts.len()]);
            let may_split = parts.len() > 1;
            let is_worth_asking_again = |answer: &Answer| {
                answer.as_ref().is_err_and(|error| {
                    error.is_transient() || (may_split && matches!(error, GitHubError::Rejected(_)))
                })
            };
            let failed: Vec<usize> = (0..parts.len())
                .filter(|&index| is_worth_asking_again(&answers[index]))
                .collect();
            let Some(&first) = failed.first() else {
                return answers;
            };
            if !self.transport.back_off(BACKOFF.get(tries).copied()).await {
                return answers;
            }
            let again: Vec<&Part> = failed.iter().map(|&index| parts[index]).collect();
            let split = answers[first].as_ref().is_err_and(may_be_too_large);
            let (left, right) = again.split_at(if split { again.len() / 2 } else { 0 });
            let (left, right) =
                join(self.answer(left, tries + 1), self.answer(right, tries + 1)).await;
            for (index, answer) in failed.into_iter().zip(left.into_iter().chain(right)) {
                answers[index] = answer;
            }
            answers
        }
        .boxed()
    }

    async fn request(&self, parts: &[&Part]) -> Result<Vec<Answer>, GitHubError> {
        if parts.is_empty() {
            return Ok(Vec::new());
        }
        let fields: Vec<String> = parts
            .iter()
            .enumerate()
            .map(|(index, part)| format!("s{index}: {}", part.selection))
            .collect();
        tracing::debug!(
            "asking GraphQL for {}",
            crate::text::count(parts.len(), "section")
        );
        let body = json!({ "query": format!("query {{\n{}\n}}", fields.join("\n")) });
        let url = self.host().graphql.to_string();
        let request = Request {
            api: Api::GraphQl,
            method: http::Method::POST,
            url,
            body: Some(&body),
            etag: None,
        };
        let Envelope { mut data, errors } =
            serde_json::from_slice(&self.transport.send(&request).await?.body)?;
        if data.is_null() {
            return Err(errors.first().map_or_else(
                || GitHubError::Broken("it holds no data".to_owned()),
                FieldError::to_error,
            ));
        }
        let answer = |(index, part): (usize, &&Part)| {
            let alias = format!("s{index}");
            let spoils = |error: &&FieldError| {
                error.path.first().is_none_or(|field| *field == alias) && !error.is_missing_node()
            };
            match (errors.iter().find(spoils), data.get_mut(&alias)) {
                (Some(error), _) => Err(error.to_error()),
                (None, Some(field)) => Ok(field
                    .pointer_mut(part.pointer)
                    .map(Value::take)
                    .unwrap_or_default()),
                (None, None) => Err(GitHubError::Broken("a field is missing".to_owned())),
            }
        };
        Ok(parts.iter().enumerate().map(answer).collect())
    }
}
