//! What can go wrong with a request, and rules for when it does.
//!
//! ```ignore
//! server.inject(Fault::Status(502).on_path("/logs").times(2));
//! server.inject(Fault::ResetMidBody.always().on_port(Port::Blobs));
//! ```

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::gateway::{Gateway, NOT_ACCESSIBLE, primary_limit};
use super::graphql::{Failure, SpoiltField};
use super::http::{Delivery, Port, Request, Response};
use crate::support::World;

type Rewriter = dyn Fn(&Request, &mut Value) + Send + Sync;

#[derive(Clone)]
pub enum Fault {
    /// A 5xx, say. The request is not acted on.
    Status(u16),
    /// This body with status 200. The request is not acted on.
    Reply(serde_json::Value),
    /// The 403 of a missing permission.
    Forbidden,
    PrimaryRateLimit {
        seconds: i64,
    },
    SecondaryRateLimit {
        seconds: u64,
    },
    ResetMidBody,
    /// Half the body, in a reply that is well formed.
    TruncatedJson,
    /// The request is acted on, and the connection is reset without a reply.
    LostReply,
    Delay(Duration),
    /// With this status, to the same path on the port of the blobs.
    RedirectToBlobs(u16),
    /// One of GitHub's ways to cut a slow query off: status 200, and no data. The other is a 502.
    QueryTimesOut,
    /// The GraphQL field of this name crashes, and the rest of the query is answered.
    FieldCrashes(&'static str),
    FieldForbidden(&'static str),
    /// The world changes just before the request is answered.
    Change(Arc<dyn Fn(&mut World) + Send + Sync>),
    /// The reply's JSON is edited just before it is sent.
    Rewrite(Arc<Rewriter>),
}

impl Fault {
    pub fn change(change: impl Fn(&mut World) + Send + Sync + 'static) -> Self {
        Self::Change(Arc::new(change))
    }

    pub fn rewrite(edit: impl Fn(&Request, &mut Value) + Send + Sync + 'static) -> Self {
        Self::Rewrite(Arc::new(edit))
    }

    /// On every request to the API, until the rule is narrowed.
    pub fn always(self) -> Rule {
        Rule {
            fault: self,
            port: Port::Api,
            method: None,
            path: String::new(),
            body: String::new(),
            spared: 0,
            left: usize::MAX,
        }
    }

    pub fn on_path(self, part: impl ToString) -> Rule {
        self.always().on_path(part)
    }

    pub fn on_body(self, part: impl ToString) -> Rule {
        self.always().on_body(part)
    }

    pub(super) fn answer(
        &self,
        request: &Request,
        gateway: &mut Gateway,
        world: &mut World,
    ) -> Response {
        let spoilt = match *self {
            Self::FieldCrashes(name) => Some(SpoiltField {
                name,
                failure: Failure::crash(),
            }),
            Self::FieldForbidden(name) => Some(SpoiltField {
                name,
                failure: Failure::forbidden(),
            }),
            _ => None,
        };
        let mut answer = |world: &mut World| gateway.answer(request, world, spoilt.as_ref());
        match self {
            Self::Status(status) => Response::error(*status, "Server Error"),
            Self::Reply(body) => Response::json(200, body),
            Self::Forbidden => Response::error(403, NOT_ACCESSIBLE),
            Self::PrimaryRateLimit { seconds } => primary_limit(request, *seconds),
            Self::SecondaryRateLimit { seconds } => {
                Response::error(403, "You have exceeded a secondary rate limit.")
                    .header("retry-after", seconds)
            }
            Self::RedirectToBlobs(status) => {
                Response::redirect(*status, gateway.signed_url(request.without_query()))
            }
            Self::QueryTimesOut => {
                let message = "Something went wrong while executing your query. This may be the result of a timeout.";
                Response::json(
                    200,
                    &json!({ "data": null, "errors": [{ "message": message }] }),
                )
            }
            Self::ResetMidBody => Response {
                delivery: Delivery::ResetMidBody,
                ..answer(world)
            },
            Self::LostReply => Response {
                delivery: Delivery::Lost,
                ..answer(world)
            },
            Self::TruncatedJson => {
                let mut response = answer(world);
                response.body.truncate(response.body.len() / 2);
                response
            }
            Self::Delay(_) | Self::FieldCrashes(_) | Self::FieldForbidden(_) => answer(world),
            Self::Rewrite(edit) => {
                let mut response = answer(world);
                let mut reply = serde_json::from_slice(&response.body).expect("the reply is JSON");
                edit(request, &mut reply);
                response.body = reply.to_string().into_bytes();
                response
            }
            Self::Change(change) => {
                change(world);
                answer(world)
            }
        }
    }
}

pub struct Rule {
    fault: Fault,
    port: Port,
    method: Option<&'static str>,
    path: String,
    body: String,
    spared: usize,
    left: usize,
}

impl Rule {
    pub fn on_port(self, port: Port) -> Self {
        Self { port, ..self }
    }

    pub fn on_method(self, method: &'static str) -> Self {
        Self {
            method: Some(method),
            ..self
        }
    }

    pub fn on_path(self, part: impl ToString) -> Self {
        Self {
            path: part.to_string(),
            ..self
        }
    }

    pub fn on_body(self, part: impl ToString) -> Self {
        Self {
            body: part.to_string(),
            ..self
        }
    }

    /// Lets this many matching requests through first.
    pub fn after(self, spared: usize) -> Self {
        Self { spared, ..self }
    }

    pub fn times(self, left: usize) -> Self {
        Self { left, ..self }
    }

    pub(super) fn fault_for(&mut self, request: &Request) -> Option<Fault> {
        let matches = request.port == self.port
            && self.method.is_none_or(|method| method == request.method)
            && request.path.contains(&self.path)
            && request.body.contains(&self.body);
        if !matches {
            return None;
        }
        if self.spared > 0 {
            self.spared -= 1;
            return None;
        }
        self.left = self.left.checked_sub(1)?;
        Some(self.fault.clone())
    }
}
