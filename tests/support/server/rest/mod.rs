//! The REST API and the blobs: one list of routes, and a file for each kind of thing.

mod artifacts;
mod branches;
mod comments;
mod compare;
mod git_data;
mod issues;
mod logs;
mod proposals;
mod pulls;
mod reruns;
mod runs;
mod slack;
mod statuses;

use serde_json::{Value, json};

use super::gateway::{Gateway, NOT_ACCESSIBLE};
use super::http::Port::{Api, Blobs};
use super::http::{Port, Request, Response};
use crate::support::World;

/// `None` is a 404.
type Handler = fn(&mut Call) -> Option<Response>;

/// `/repo` stands for `/repos/OWNER/NAME`, and `*` for one segment.
const ROUTES: &[(Port, &str, &str, Handler)] = &[
    (Api, "GET", "/repo/actions/runs", runs::list),
    (Api, "GET", "/repo/actions/workflows", runs::workflows),
    (Api, "GET", "/repo/actions/workflows/*/runs", runs::list),
    (Api, "GET", "/repo/actions/runs/*", runs::get),
    (Api, "GET", "/repo/actions/runs/*/attempts/*", runs::attempt),
    (Api, "GET", "/repo/actions/runs/*/jobs", runs::jobs),
    (Api, "GET", "/repo/actions/jobs/*", runs::job),
    (Api, "GET", "/repo/actions/jobs/*/logs", logs::redirect),
    (Blobs, "GET", "/logs/*", logs::download),
    (
        Api,
        "GET",
        "/repo/actions/runs/*/artifacts",
        artifacts::list,
    ),
    (
        Api,
        "GET",
        "/repo/actions/artifacts/*/zip",
        artifacts::redirect,
    ),
    (Api, "GET", "/repo/actions/artifacts", artifacts::count),
    (Blobs, "GET", "/artifacts/*", artifacts::download),
    (Api, "GET", "/repo/commits/*/statuses", statuses::list),
    (Api, "GET", "/repo/branches/*", branches::get),
    (Api, "GET", "/repo/branches/*/*", branches::get),
    (Api, "GET", "/repo/compare/*", compare::get),
    (Api, "GET", "/repo/pulls", pulls::list),
    (Api, "GET", "/repo/pulls/*/files", pulls::files),
    (Api, "POST", "/repo/pulls", proposals::open),
    (Api, "PATCH", "/repo/pulls/*", issues::edit),
    (Api, "POST", "/repo/issues/*/labels", proposals::label),
    (Api, "GET", "/repo/git/ref/heads/*", git_data::branch),
    (Api, "GET", "/repo/git/ref/heads/*/*", git_data::branch),
    (Api, "GET", "/repo/git/commits/*", git_data::commit),
    (Api, "GET", "/repo/git/trees/*", git_data::tree),
    (Api, "GET", "/repo/git/blobs/*", git_data::blob),
    (Api, "POST", "/repo/git/trees", git_data::create_tree),
    (Api, "POST", "/repo/git/commits", git_data::create_commit),
    (Api, "POST", "/repo/git/refs", git_data::create_branch),
    (
        Api,
        "PATCH",
        "/repo/git/refs/heads/*",
        git_data::move_branch,
    ),
    (
        Api,
        "PATCH",
        "/repo/git/refs/heads/*/*",
        git_data::move_branch,
    ),
    (Api, "GET", "/repo/issues", issues::list),
    (Api, "POST", "/repo/issues", issues::create),
    (Api, "PATCH", "/repo/issues/*", issues::edit),
    (Blobs, "POST", "/slack/*", slack::post),
    (Api, "GET", "/repo/issues/*/comments", comments::list),
    (Api, "POST", "/repo/issues/*/comments", comments::create),
    (Api, "PATCH", "/repo/issues/comments/*", comments::edit),
    (Api, "DELETE", "/repo/issues/comments/*", comments::delete),
    (
        Api,
        "POST",
        "/repo/actions/runs/*/rerun-failed-jobs",
        reruns::failed_jobs,
    ),
];

struct Call<'a> {
    gateway: &'a Gateway,
    request: &'a Request,
    world: &'a mut World,
    /// What each `*` of the route matched.
    captures: Vec<&'a str>,
}

pub(super) fn route(
    gateway: &Gateway,
    request: &Request,
    path: &str,
    world: &mut World,
) -> Response {
    if !world.may_read_actions && path.starts_with("/repo/actions/") {
        return Response::error(403, NOT_ACCESSIBLE);
    }
    let mut routes = ROUTES
        .iter()
        .filter(|(port, method, ..)| *port == request.port && *method == request.method);
    let found =
        routes.find_map(|(_, _, pattern, handler)| Some((captures(pattern, path)?, handler)));
    let response = found.and_then(|(captures, handler)| {
        handler(&mut Call {
            gateway,
            request,
            world,
            captures,
        })
    });
    response.unwrap_or_else(Response::not_found)
}

fn captures<'a>(pattern: &str, path: &'a str) -> Option<Vec<&'a str>> {
    let pairs = || pattern.split('/').zip(path.split('/'));
    let matches = pattern.split('/').count() == path.split('/').count()
        && pairs().all(|(expected, found)| expected == "*" || expected == found);
    matches.then(|| {
        pairs()
            .filter(|(expected, _)| *expected == "*")
            .map(|(_, found)| found)
            .collect()
    })
}

impl Call<'_> {
    /// The route's first `*`, as a number.
    fn id(&self) -> Option<u64> {
        self.captures.first()?.parse().ok()
    }

    /// The requested page of `items`, which `wrap` turns into the body.
    fn page<T>(
        &self,
        items: &[T],
        show: impl Fn(&T) -> Value,
        wrap: impl Fn(Value) -> Value,
    ) -> Response {
        let number = |name| {
            self.request
                .parameter(name)
                .and_then(|text| text.parse::<usize>().ok())
        };
        let (size, page) = (
            number("per_page").unwrap_or(30).clamp(1, 100),
            number("page").unwrap_or(1).max(1),
        );
        let shown: Vec<Value> = items
            .chunks(size)
            .nth(page - 1)
            .unwrap_or_default()
            .iter()
            .map(show)
            .collect();
        let response = Response::json(200, &wrap(json!(shown)));
        if page >= items.len().div_ceil(size) {
            return response;
        }
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(self.request.parameters().filter(|(name, _)| name != "page"));
        let next = query.append_pair("page", &(page + 1).to_string()).finish();
        response.header(
            "link",
            format!(
                "<{}?{next}>; rel=\"next\"",
                self.gateway.url_of(self.request)
            ),
        )
    }
}
