//! What a field resolves to, before the query has selected from it.

use serde_json::{Value, json};

use super::Arguments;
use crate::support::server::gateway::NOT_ACCESSIBLE;

const MAX_PAGE: usize = 100;

pub(super) enum Node<'w> {
    Scalar(Value),
    Object(Object<'w>),
    List(Vec<Node<'w>>),
    /// This field is null, with an error.
    Failed(Failure),
    /// The whole query is refused.
    Invalid(String),
}

type Links<'w> = Box<dyn Fn(&str, &mut Arguments) -> Option<Node<'w>> + 'w>;

pub(super) struct Object<'w> {
    pub type_name: &'static str,
    plain: Value,
    links: Links<'w>,
}

#[derive(Clone)]
pub struct Failure {
    pub kind: Option<&'static str>,
    pub message: String,
}

impl Failure {
    pub fn crash() -> Self {
        Self {
            kind: None,
            message: "Something went wrong while executing your query.".to_owned(),
        }
    }

    pub fn forbidden() -> Self {
        Self {
            kind: Some("FORBIDDEN"),
            message: NOT_ACCESSIBLE.to_owned(),
        }
    }
}

impl<'w> Object<'w> {
    pub fn field(&self, name: &str, arguments: &mut Arguments) -> Option<Node<'w>> {
        if name == "__typename" {
            return Some(Node::Scalar(json!(self.type_name)));
        }
        self.plain
            .get(name)
            .cloned()
            .map(Node::plain)
            .or_else(|| (self.links)(name, arguments))
    }
}

impl<'w> Node<'w> {
    pub const NULL: Self = Self::Scalar(Value::Null);

    /// `plain` holds the fields that are mere data. `links` resolves those that take arguments or lead on.
    pub fn object(
        type_name: &'static str,
        plain: Value,
        links: impl Fn(&str, &mut Arguments) -> Option<Self> + 'w,
    ) -> Self {
        Self::Object(Object {
            type_name,
            plain,
            links: Box::new(links),
        })
    }

    pub fn plain(value: Value) -> Self {
        match value {
            Value::Object(_) => Self::object("Object", value, |_, _| None),
            Value::Array(items) => Self::List(items.into_iter().map(Self::plain).collect()),
            scalar => Self::Scalar(scalar),
        }
    }

    /// An object whose one field is `name`.
    pub fn holding(
        type_name: &'static str,
        name: &'static str,
        value: impl Fn() -> Self + 'w,
    ) -> Self {
        Self::object(type_name, Value::Null, move |field, _| {
            (field == name).then(&value)
        })
    }

    pub fn not_found(what: &str) -> Self {
        Self::Failed(Failure {
            kind: Some("NOT_FOUND"),
            message: format!("Could not resolve to {what}."),
        })
    }

    /// The page of `items` that `first`, `last` and `after` ask for.
    pub fn connection<T: Copy + 'w>(
        arguments: &mut Arguments,
        items: impl IntoIterator<Item = T>,
        show: impl Fn(T) -> Self + 'w,
    ) -> Self {
        let items: Vec<T> = items.into_iter().collect();
        let total = items.len();
        let after = arguments.text("after").map_or(Some(0), |cursor| {
            cursor.strip_prefix("cursor:")?.parse().ok()
        });
        let (start, end) = match (
            after.map(|after: usize| after.min(total)),
            arguments.take("first"),
            arguments.take("last"),
        ) {
            (Some(after), Some(first @ 1..=MAX_PAGE), None) => (after, total.min(after + first)),
            (Some(after), None, Some(last @ 1..=MAX_PAGE)) => {
                (after.max(total.saturating_sub(last)), total)
            }
            _ => {
                return Self::Invalid(
                    "A connection needs a valid cursor, and `first` or `last` from 1 to 100"
                        .to_owned(),
                );
            }
        };
        let end_cursor = (start < end).then(|| format!("cursor:{end}"));
        let page_info = json!({ "hasNextPage": end < total, "hasPreviousPage": start > 0, "endCursor": end_cursor });
        Self::object(
            "Connection",
            json!({ "totalCount": total, "pageInfo": page_info }),
            move |field, _| {
                (field == "nodes")
                    .then(|| Self::List(items[start..end].iter().copied().map(&show).collect()))
            },
        )
    }
}
