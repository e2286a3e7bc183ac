//! Sends independent GraphQL selections together, and lets each succeed or fail by itself.

use std::marker::PhantomData;
use std::sync::atomic::Ordering;

use futures::FutureExt;
use futures::future::{BoxFuture, join, join_all};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::field_errors::FieldError;
use super::masking::mask_answer;
use super::transport::{Api, BACKOFF, Request};
use super::{GitHub, GitHubError};

/// The weight at which a request is full. A check suite with its failed jobs weighs 1.
const MAX_WEIGHT: usize = 250;

/// One top-level field of a query, whose answer is a `T`.
pub(crate) struct Section<T> {
    part: Part,
    answer: PhantomData<T>,
}

#[derive(Clone)]
pub(super) struct Part {
    pub selection: String,
    /// Where `T` lies in the field's value, as a JSON pointer.
    pub pointer: &'static str,
    pub weight: usize,
    pub cache_key: Option<String>,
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

pub(super) type Answer = Result<Answered, GitHubError>;

#[derive(Clone, Default)]
pub(super) struct Answered {
    pub value: Value,
    /// A field of it failed, so it is not kept in the cache.
    pub is_partial: bool,
}

pub(crate) struct Replies(Vec<Answer>);

impl Replies {
    pub fn take<T: DeserializeOwned>(&mut self, ticket: Ticket<T>) -> Result<T, GitHubError> {
        let answer = self.0.get_mut(ticket.0).ok_or(GitHubError::NotFound)?;
        let answered = std::mem::replace(answer, Ok(Answered::default()))?;
        Ok(serde_json::from_value(answered.value)?)
    }
}

#[derive(Deserialize)]
struct Envelope {
    #[serde(default)]
    data: Value,
    #[serde(default)]
    errors: Vec<FieldError>,
}

/// GitHub cuts a slow query off with a 502 or a 504, or with a 200 that holds only an error.
fn may_be_too_large(error: &GitHubError) -> bool {
    matches!(
        error,
        GitHubError::Server(502 | 504) | GitHubError::Broken(_) | GitHubError::Rejected(_)
    )
}

/// `parts` in their order, in as few requests as their weight allows.
pub(super) fn in_requests<'a>(parts: impl IntoIterator<Item = &'a Part>) -> Vec<Vec<&'a Part>> {
    let weight_of = |parts: &[&Part]| parts.iter().map(|part| part.weight).sum::<usize>();
    let mut requests: Vec<Vec<&Part>> = Vec::new();
    for part in parts {
        match requests.last_mut() {
            Some(last) if weight_of(last) + part.weight <= MAX_WEIGHT => last.push(part),
            _ => requests.push(vec![part]),
        }
    }
    requests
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
        let cached = |part: &Part| {
            Some(Answered {
                value: self.cache.get(part.cache_key.as_ref()?)?,
                is_partial: false,
            })
        };
        let mut answers: Vec<Option<Answer>> =
            batch.0.iter().map(|part| cached(part).map(Ok)).collect();
        let unanswered = batch
            .0
            .iter()
            .zip(&answers)
            .filter(|(_, its)| its.is_none());
        let wanted: Vec<&Part> = unanswered.map(|(part, _)| part).collect();
        let fresh = match &self.shared {
            Some(shared) => shared.answer(self, &wanted).await,
            None => self.answer_alone(&wanted).await,
        };
        let mut fresh = fresh.into_iter();
        for (part, slot) in batch
            .0
            .iter()
            .zip(&mut answers)
            .filter(|(_, slot)| slot.is_none())
        {
            *slot = fresh.next();
            if let (Some(key), Some(Ok(answered))) = (&part.cache_key, &slot)
                && !answered.is_partial
            {
                self.cache.put(key, &answered.value);
            }
        }
        Replies(answers.into_iter().flatten().collect())
    }

    /// An answer for each part, from queries that hold nothing else.
    pub(super) async fn answer_alone(&self, parts: &[&Part]) -> Vec<Answer> {
        let requests = in_requests(parts.iter().copied());
        let answers = join_all(requests.iter().map(|parts| self.answer(parts, 0))).await;
        answers.into_iter().flatten().collect()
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

    /// One query, sent once.
    pub(super) async fn request(&self, parts: &[&Part]) -> Result<Vec<Answer>, GitHubError> {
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
        let query = format!("query {{\n{}\n}}", fields.join("\n"));
        let Envelope { mut data, errors } = self.post_in_the_servers_schema(query).await?;
        if data.is_null() {
            return Err(errors.first().map_or_else(
                || GitHubError::Broken("it holds no data".to_owned()),
                FieldError::to_error,
            ));
        }
        let parts = parts.iter().enumerate();
        Ok(parts
            .map(|(index, part)| answer_in(&mut data, &errors, &format!("s{index}"), part))
            .collect())
    }

    /// Enterprise Server before 3.22 refuses a whole query that asks for a run's attempt.
    async fn post_in_the_servers_schema(&self, query: String) -> Result<Envelope, GitHubError> {
        if !self.lacks_run_attempt.load(Ordering::Relaxed) {
            let reply = self.post(&query).await?;
            let mut errors = reply.errors.iter();
            if !reply.data.is_null()
                || !errors.any(|error| error.is_about_the_unknown("runAttempt"))
            {
                return Ok(reply);
            }
            self.lacks_run_attempt.store(true, Ordering::Relaxed);
        }
        self.post(&query.replace("workflowRun { runAttempt ", "workflowRun { "))
            .await
    }

    async fn post(&self, query: &str) -> Result<Envelope, GitHubError> {
        let body = json!({ "query": query });
        let request = Request {
            api: Api::GraphQl,
            method: http::Method::POST,
            url: self.host().graphql.to_string(),
            body: Some(&body),
            etag: None,
        };
        Ok(serde_json::from_slice(
            &self.transport.send(&request).await?.body,
        )?)
    }
}

/// Takes the answer to `part` out of a reply.
fn answer_in(data: &mut Value, errors: &[FieldError], alias: &str, part: &Part) -> Answer {
    let mut is_partial = false;
    for error in errors.iter().filter(|error| error.is_in(alias)) {
        if error.mark_in(data) {
            is_partial = true;
        } else if !error.is_a_missing_node() {
            return Err(error.to_error());
        }
    }
    let missing = || GitHubError::Broken("a field is missing".to_owned());
    let field = data.get_mut(alias).ok_or_else(missing)?;
    // Without the repository, a file or a status that is not there is not known to be absent.
    if field.is_null() {
        return Err(GitHubError::NotFound);
    }
    let mut value = field
        .pointer_mut(part.pointer)
        .map(Value::take)
        .unwrap_or_default();
    mask_answer(&mut value);
    Ok(Answered { value, is_partial })
}
