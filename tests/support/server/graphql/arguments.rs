//! A field's arguments. Its resolver takes those that it understands, and any that is left is an error.

use std::collections::BTreeMap;

use graphql_parser::query::Value as Literal;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// An input object's members are named like `filterBy.checkName`.
pub(super) struct Arguments(BTreeMap<String, Value>);

impl Arguments {
    pub fn new(literals: &[(String, Literal<String>)], variables: &Value) -> Self {
        let flattened =
            literals
                .iter()
                .flat_map(|(name, literal)| match to_json(literal, variables) {
                    Value::Null => Vec::new(),
                    Value::Object(members) => members
                        .into_iter()
                        .map(|(key, value)| (format!("{name}.{key}"), value))
                        .collect(),
                    value => vec![(name.clone(), value)],
                });
        Self(flattened.collect())
    }

    /// An argument of another type is left unused.
    pub fn take<T: DeserializeOwned>(&mut self, name: &str) -> Option<T> {
        let value = T::deserialize(self.0.get(name)?).ok()?;
        self.0.remove(name);
        Some(value)
    }

    pub fn text(&mut self, name: &str) -> Option<String> {
        self.take(name)
    }

    /// A test of whether a value is among those that the argument lists, in either case. Without it, any is.
    pub fn one_of(&mut self, name: &str) -> impl Fn(Option<&str>) -> bool + use<> {
        let listed: Option<Vec<String>> = self.take(name);
        move |value| {
            listed.as_ref().is_none_or(|listed| {
                value.is_some_and(|value| listed.contains(&value.to_uppercase()))
            })
        }
    }

    pub fn unused(&self) -> Option<&String> {
        self.0.keys().next()
    }
}

fn to_json(literal: &Literal<String>, variables: &Value) -> Value {
    match literal {
        Literal::Variable(name) => variables[name].clone(),
        Literal::Int(number) => json!(number.as_i64()),
        Literal::Float(number) => json!(number),
        Literal::String(text) | Literal::Enum(text) => json!(text),
        Literal::Boolean(flag) => json!(flag),
        Literal::Null => Value::Null,
        Literal::List(items) => items.iter().map(|item| to_json(item, variables)).collect(),
        Literal::Object(members) => members
            .iter()
            .map(|(key, value)| (key.clone(), to_json(value, variables)))
            .collect(),
    }
}
