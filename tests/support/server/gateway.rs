//! What GitHub does to every request: the token, the rate limit, a renamed repository, and conditional reads.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::SocketAddr;

use jiff::Timestamp;
use serde_json::json;

use super::graphql::{self, SpoiltField};
use super::http::{Port, Request, Response};
use super::{READ_ONLY_TOKEN, TOKEN, rest};
use crate::support::World;

pub(super) const NOT_ACCESSIBLE: &str = "Resource not accessible by integration";
const HOURLY_LIMIT: u64 = 5000;
const HOUR: i64 = 3600;
/// Where a renamed repository redirects to.
const BY_ID: &str = "/repositories/1";

pub(super) struct Gateway {
    api: SocketAddr,
    blobs: SocketAddr,
    rest_root: &'static str,
    graphql_path: &'static str,
    pub rest_budget: u64,
    graphql_budget: u64,
    /// When the budgets are renewed, in seconds since the epoch.
    reset: i64,
}

impl Gateway {
    pub fn new(
        [api, blobs]: [SocketAddr; 2],
        rest_root: &'static str,
        graphql_path: &'static str,
    ) -> Self {
        let reset = Timestamp::now().as_second() + HOUR;
        Self {
            api,
            blobs,
            rest_root,
            graphql_path,
            rest_budget: HOURLY_LIMIT,
            graphql_budget: HOURLY_LIMIT,
            reset,
        }
    }

    pub fn api_url(&self) -> String {
        format!("http://{}{}", self.api, self.rest_root)
    }

    pub fn url_of(&self, request: &Request) -> String {
        format!("http://{}{}", self.api, request.without_query())
    }

    pub fn signed_url(&self, path: &str) -> String {
        format!("http://{}{path}?sig={}", self.blobs, digest(path))
    }

    pub fn answer(
        &mut self,
        request: &Request,
        world: &mut World,
        spoilt: Option<&SpoiltField>,
    ) -> Response {
        if request.port == Port::Blobs {
            return self.blob(request, world);
        }
        if let Some(refusal) = refusal(request) {
            return refusal;
        }
        let is_graphql = request.method == "POST" && request.path == self.graphql_path;
        if request.path.strip_prefix(self.rest_root) == Some("/rate_limit") {
            return self.budgets();
        }
        if *self.budget(is_graphql) == 0 {
            return primary_limit(request, HOUR);
        }
        let response = if is_graphql {
            Response::json(200, &graphql::execute(world, &request.json(), spoilt))
        } else {
            conditional(request, self.rest(request, world))
        };
        let budget = self.budget(is_graphql);
        *budget -= u64::from(response.status != 304);
        with_budget(response, *budget, self.reset)
    }

    fn budget(&mut self, is_graphql: bool) -> &mut u64 {
        if is_graphql {
            &mut self.graphql_budget
        } else {
            &mut self.rest_budget
        }
    }

    /// Asking is free, and works when nothing is left.
    fn budgets(&self) -> Response {
        let [core, graphql] = [self.rest_budget, self.graphql_budget]
            .map(|remaining| json!({ "limit": HOURLY_LIMIT, "remaining": remaining, "reset": self.reset }));
        Response::json(
            200,
            &json!({ "resources": { "core": core, "graphql": graphql } }),
        )
    }

    fn blob(&self, request: &Request, world: &mut World) -> Response {
        let path = request.without_query();
        if request.has_authorization() || request.parameter("sig") != Some(digest(path)) {
            return Response::bytes(
                403,
                b"<Error><Code>AuthenticationFailed</Code></Error>".to_vec(),
            );
        }
        rest::route(self, request, path, world)
    }

    fn rest(&self, request: &Request, world: &mut World) -> Response {
        let Some(path) = request.without_query().strip_prefix(self.rest_root) else {
            return Response::not_found();
        };
        if let Some(inside) = path.strip_prefix(BY_ID) {
            return rest::route(self, request, &format!("/repo{inside}"), world);
        }
        let Some(named) = path.strip_prefix("/repos/") else {
            return rest::route(self, request, path, world);
        };
        let (name, inside) = named.split_at(
            named
                .match_indices('/')
                .nth(1)
                .map_or(named.len(), |(index, _)| index),
        );
        if name.eq_ignore_ascii_case(&world.name) {
            rest::route(self, request, &format!("/repo{inside}"), world)
        } else if world.is_or_was_named(name) {
            let moved = request.path.replacen(&format!("/repos/{name}"), BY_ID, 1);
            Response::redirect(
                if request.method == "GET" { 301 } else { 307 },
                format!("http://{}{moved}", self.api),
            )
        } else {
            Response::not_found()
        }
    }
}

fn refusal(request: &Request) -> Option<Response> {
    let token = request
        .header("authorization")
        .and_then(|value| value.split_once(' '))
        .map(|(_, token)| token);
    if request.header("user-agent").is_none() {
        return Some(Response::error(
            403,
            "Please make sure your request has a User-Agent header.",
        ));
    }
    match token {
        Some(TOKEN) => None,
        Some(READ_ONLY_TOKEN) => request
            .is_write()
            .then(|| Response::error(403, NOT_ACCESSIBLE)),
        _ => Some(Response::error(401, "Bad credentials")),
    }
}

fn digest(content: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

fn conditional(request: &Request, response: Response) -> Response {
    if request.method != "GET" || response.status != 200 {
        return response;
    }
    let etag = format!("W/\"{}\"", digest(&response.body));
    let is_unchanged = request.header("if-none-match") == Some(&etag);
    if is_unchanged {
        Response::bytes(304, Vec::new())
    } else {
        response
    }
    .header("etag", etag)
}

fn with_budget(response: Response, remaining: u64, reset: i64) -> Response {
    response
        .header("x-ratelimit-limit", HOURLY_LIMIT)
        .header("x-ratelimit-remaining", remaining)
        .header("x-ratelimit-reset", reset)
}

/// REST refuses with 403, and GraphQL with 200.
pub(super) fn primary_limit(request: &Request, seconds_to_reset: i64) -> Response {
    let message = "API rate limit exceeded for user ID 1.";
    let response = if request.is_graphql() {
        Response::json(
            200,
            &json!({ "errors": [{ "type": "RATE_LIMITED", "message": message }] }),
        )
    } else {
        Response::error(403, message)
    };
    with_budget(response, 0, Timestamp::now().as_second() + seconds_to_reset)
}
