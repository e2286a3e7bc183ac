//! Executes any GraphQL query over the part of GitHub's schema that `repository`, `checks` and `rules` describe.
//!
//! A field or an argument that they do not know fails the whole query, so that nothing is ignored in silence.

mod arguments;
mod checks;
mod node;
mod repository;
mod rules;

use graphql_parser::query::{
    Definition, Field, OperationDefinition, Selection, SelectionSet, TypeCondition,
};
use serde_json::{Map, Value, json};

use crate::support::World;
use arguments::Arguments;
pub(super) use node::Failure;
use node::{Node, Object};

/// Every field of this name fails.
pub(super) struct SpoiltField {
    pub name: &'static str,
    pub failure: Failure,
}

pub(super) fn execute(world: &World, body: &Value, spoilt: Option<&SpoiltField>) -> Value {
    let query = body["query"].as_str().unwrap_or_default();
    if !world.has_run_attempt && query.contains("runAttempt") {
        let message = "Field 'runAttempt' doesn't exist on type 'WorkflowRun'";
        let extensions = json!({ "code": "undefinedField", "fieldName": "runAttempt" });
        return json!({ "errors": [{ "message": message, "extensions": extensions }] });
    }
    let mut execution = Execution {
        variables: &body["variables"],
        spoilt,
        path: Vec::new(),
        errors: Vec::new(),
    };
    match execution.query(world, query) {
        Ok(data) if execution.errors.is_empty() => json!({ "data": data }),
        Ok(data) => json!({ "data": data, "errors": execution.errors }),
        Err(message) => json!({ "errors": [{ "message": message }] }),
    }
}

struct Execution<'a> {
    variables: &'a Value,
    spoilt: Option<&'a SpoiltField>,
    path: Vec<Value>,
    errors: Vec<Value>,
}

/// The error says what is wrong with the query itself.
type Executed<T> = Result<T, String>;

impl Execution<'_> {
    fn query(&mut self, world: &World, text: &str) -> Executed<Value> {
        let document =
            graphql_parser::parse_query::<String>(text).map_err(|error| error.to_string())?;
        let selections = match document.definitions.as_slice() {
            [Definition::Operation(OperationDefinition::Query(query))] => &query.selection_set,
            [Definition::Operation(OperationDefinition::SelectionSet(selections))] => selections,
            _ => return Err("This server takes one query, without named fragments".to_owned()),
        };
        self.complete(repository::query(world), selections)
    }

    fn complete(&mut self, node: Node, selections: &SelectionSet<String>) -> Executed<Value> {
        match node {
            Node::Invalid(message) => Err(message),
            Node::Failed(Failure { kind, message }) => {
                self.errors
                    .push(json!({ "type": kind, "path": self.path, "message": message }));
                Ok(Value::Null)
            }
            Node::List(items) => items
                .into_iter()
                .enumerate()
                .map(|(index, item)| self.descend(json!(index), item, selections))
                .collect(),
            Node::Scalar(Value::Null) => Ok(Value::Null),
            Node::Scalar(value) if selections.items.is_empty() => Ok(value),
            Node::Object(object) if !selections.items.is_empty() => {
                self.select(&object, selections).map(Value::Object)
            }
            Node::Scalar(_) | Node::Object(_) => Err(format!(
                "Objects, and only objects, take selections: {:?}",
                self.path
            )),
        }
    }

    fn descend(
        &mut self,
        step: Value,
        node: Node,
        selections: &SelectionSet<String>,
    ) -> Executed<Value> {
        self.path.push(step);
        let value = self.complete(node, selections);
        self.path.pop();
        value
    }

    fn select(
        &mut self,
        object: &Object,
        selections: &SelectionSet<String>,
    ) -> Executed<Map<String, Value>> {
        let mut answer = Map::new();
        for selection in &selections.items {
            match selection {
                Selection::Field(field) => {
                    let key = field.alias.as_ref().unwrap_or(&field.name);
                    let value = self.descend(
                        json!(key),
                        self.resolve(object, field)?,
                        &field.selection_set,
                    )?;
                    if answer
                        .insert(key.clone(), value.clone())
                        .is_some_and(|earlier| earlier != value)
                    {
                        return Err(format!(
                            "Field '{key}' is selected twice, in different ways"
                        ));
                    }
                }
                Selection::InlineFragment(fragment) => {
                    if fragment
                        .type_condition
                        .as_ref()
                        .is_none_or(|TypeCondition::On(name)| name == object.type_name)
                    {
                        answer.extend(self.select(object, &fragment.selection_set)?);
                    }
                }
                Selection::FragmentSpread(spread) => {
                    return Err(format!("Fragment {} is not defined", spread.fragment_name));
                }
            }
        }
        Ok(answer)
    }

    fn resolve<'w>(&self, object: &Object<'w>, field: &Field<String>) -> Executed<Node<'w>> {
        let name = &field.name;
        if let Some(spoilt) = self.spoilt.filter(|spoilt| spoilt.name == name) {
            return Ok(Node::Failed(spoilt.failure.clone()));
        }
        let mut arguments = Arguments::new(&field.arguments, self.variables);
        let node = object.field(name, &mut arguments);
        let node = node.ok_or_else(|| {
            format!(
                "Field '{name}' doesn't exist on type '{}', or lacks an argument",
                object.type_name
            )
        })?;
        arguments.unused().map_or(Ok(node), |unused| {
            Err(format!("Field '{name}' doesn't accept argument '{unused}'"))
        })
    }
}
