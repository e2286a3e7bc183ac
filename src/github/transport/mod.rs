//! One request to GitHub: paced, timed, and with redirects followed by hand so that the token stays on its host.

mod download;
mod limits;

use std::time::Duration;

use http::{HeaderMap, Method, StatusCode, header};
use http_body_util::BodyExt;
use octocrab::Octocrab;
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, timeout};
use url::Url;

use super::{GitHubError, Host, Token};
pub(super) use limits::Api;
use limits::Limits;

/// GitHub allows 100, for everything that shares the token. Each download also holds some megabytes of its log.
const MAX_CONCURRENT: usize = 20;
const MAX_REDIRECTS: usize = 5;
const MAX_REPLY_MB: u64 = 64;
/// The pause before each further try of a read.
pub(super) const BACKOFF: [Duration; 3] = [
    Duration::from_millis(150),
    Duration::from_millis(600),
    Duration::from_millis(1500),
];
const USER_AGENT: &str = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));

pub(super) struct Transport {
    pub host: Host,
    pub limits: Limits,
    /// Holds the token.
    api: Octocrab,
    /// Has none: for the signed addresses that downloads redirect to.
    anonymous: reqwest::Client,
    slots: Semaphore,
}

pub(super) struct Request<'a> {
    pub api: Api,
    pub method: Method,
    pub url: String,
    pub body: Option<&'a Value>,
    pub etag: Option<&'a str>,
}

impl Request<'_> {
    pub fn get(url: String) -> Self {
        Self {
            api: Api::Rest,
            method: Method::GET,
            url,
            body: None,
            etag: None,
        }
    }
}

/// A reply that is a success, a 304, or a redirect that leaves the API.
pub(super) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    pub redirect: Option<Url>,
}

impl Transport {
    pub fn new(host: Host, token: &Token) -> Result<Self, GitHubError> {
        let origin = host.api.origin().ascii_serialization();
        let failed = |error: &dyn std::error::Error| unreachable(&host.api, error);
        let builder = reqwest::Client::builder()
            .user_agent(USER_AGENT)
            .redirect(reqwest::redirect::Policy::none());
        let anonymous = builder.build().map_err(|error| failed(&error))?;
        // octocrab prefixes every address with its base's path, so it gets the origin alone.
        let builder = Octocrab::builder()
            .personal_token(token.secret.clone())
            .base_uri(&origin);
        let api = builder.and_then(|builder| {
            builder
                .upload_uri(&origin)?
                .build_with_reqwest(anonymous.clone())
        });
        let api = api.map_err(|error| failed(&error))?;
        Ok(Self {
            host,
            limits: Limits::new(),
            api,
            anonymous,
            slots: Semaphore::new(MAX_CONCURRENT),
        })
    }

    /// Repeats a read while its failure is transient and there is patience left. Never for a write.
    pub async fn retrying<T, F>(&self, read: impl Fn() -> F) -> Result<T, GitHubError>
    where
        F: Future<Output = Result<T, GitHubError>>,
    {
        let mut pauses = BACKOFF.into_iter();
        loop {
            let error = match read().await {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            if !error.is_transient() || !self.back_off(pauses.next()).await {
                return Err(error);
            }
        }
    }

    /// Pauses before another try, or says that there should be none.
    pub async fn back_off(&self, pause: Option<Duration>) -> bool {
        let Some(pause) = pause.filter(|pause| *pause < self.limits.patience_left()) else {
            return false;
        };
        let start = Instant::now();
        sleep(pause).await;
        self.limits.lose_time_since(start);
        true
    }

    /// Sends a request once, but for rate limits: GitHub has not acted on a request that it refused for those.
    pub async fn send(&self, request: &Request<'_>) -> Result<Reply, GitHubError> {
        let mut url =
            Url::parse(&request.url).map_err(|error| GitHubError::Rejected(error.to_string()))?;
        let mut redirects = 0;
        loop {
            let mut reply = self.exchange(request, &url).await?;
            if is_rate_limit(request.api, &reply) {
                let error = self.limits.pause(request.api, &reply.headers);
                self.limits
                    .wait_for_turn(request.api)
                    .await
                    .map_err(|_| error)?;
                continue;
            }
            self.limits.note_budget(request.api, &reply.headers);
            let Some(target) = redirect_target(&url, reply.status, &reply.headers) else {
                return accept(reply);
            };
            // A renamed repository answers 301 or 307. A 302 leads to a signed address, which takes no token.
            if target.origin() != self.host.api.origin() || reply.status == StatusCode::FOUND {
                reply.redirect = Some(target);
                return Ok(reply);
            }
            redirects += 1;
            if redirects > MAX_REDIRECTS {
                return Err(GitHubError::Rejected("too many redirects".to_owned()));
            }
            url = target;
        }
    }

    async fn exchange(&self, request: &Request<'_>, url: &Url) -> Result<Reply, GitHubError> {
        let _slot = self.slots.acquire().await;
        self.limits.wait_for_turn(request.api).await?;
        let mut builder = http::Request::builder()
            .method(request.method.clone())
            .uri(url.as_str());
        builder = builder
            .header(header::ACCEPT, "application/vnd.github+json")
            .header(header::USER_AGENT, USER_AGENT);
        if let Some(etag) = request.etag {
            builder = builder.header(header::IF_NONE_MATCH, etag);
        }
        let built = self
            .api
            .build_request(builder, request.body)
            .map_err(|error| unreachable(url, &error))?;
        let start = Instant::now();
        let (head, mut stream) = self
            .in_time(url, self.api.execute(built))
            .await?
            .into_parts();
        if head.status.is_server_error() {
            self.limits.lose_time_since(start);
        }
        let mut body = Vec::new();
        while let Some(frame) = self
            .in_time(url, async { stream.frame().await.transpose() })
            .await?
        {
            body.extend_from_slice(frame.data_ref().map_or(&[][..], |data| data));
            if body.len() as u64 > MAX_REPLY_MB << 20 {
                return Err(GitHubError::TooLarge(MAX_REPLY_MB));
            }
        }
        Ok(Reply {
            status: head.status,
            headers: head.headers,
            body,
            redirect: None,
        })
    }

    /// Awaits the next sign of life from `url`. Time spent on a failure counts against patience.
    async fn in_time<T, E: std::error::Error>(
        &self,
        url: &Url,
        step: impl Future<Output = Result<T, E>>,
    ) -> Result<T, GitHubError> {
        if self.limits.patience_left().is_zero() {
            return Err(GitHubError::Silent);
        }
        let start = Instant::now();
        let outcome = timeout(self.limits.silence(), step)
            .await
            .map_err(|_| GitHubError::Silent);
        let outcome =
            outcome.and_then(|finished| finished.map_err(|error| unreachable(url, &error)));
        outcome.inspect_err(|_| self.limits.lose_time_since(start))
    }
}

/// Only the innermost cause is told: the outer ones repeat the address, which may be signed.
fn unreachable(url: &Url, error: &dyn std::error::Error) -> GitHubError {
    let mut innermost = error;
    while let Some(source) = innermost.source() {
        innermost = source;
    }
    let cause = innermost.to_string();
    let cause = cause.split(" for url").next().unwrap_or_default();
    GitHubError::Unreachable {
        host: url.host_str().unwrap_or_default().to_owned(),
        cause: crate::text::first_line(cause).to_owned(),
    }
}

fn redirect_target(url: &Url, status: StatusCode, headers: &HeaderMap) -> Option<Url> {
    url.join(
        headers
            .get(header::LOCATION)
            .filter(|_| status.is_redirection())?
            .to_str()
            .ok()?,
    )
    .ok()
}

fn message_in(body: &[u8]) -> String {
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    let details = json["errors"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|error| error["message"].as_str());
    let parts: Vec<&str> = json["message"]
        .as_str()
        .into_iter()
        .chain(details)
        .collect();
    crate::text::shorten(&crate::text::redact(&parts.join(": ")), 300)
}

fn is_rate_limit(api: Api, reply: &Reply) -> bool {
    let says_so = || {
        message_in(&reply.body)
            .to_lowercase()
            .contains("rate limit")
    };
    match reply.status {
        StatusCode::TOO_MANY_REQUESTS => true,
        StatusCode::FORBIDDEN => reply.headers.contains_key(header::RETRY_AFTER) || says_so(),
        // GraphQL reports a limit with 200, in a body that holds nothing else.
        StatusCode::OK => api == Api::GraphQl && reply.body.len() < 2048 && says_so(),
        _ => false,
    }
}

fn accept(reply: Reply) -> Result<Reply, GitHubError> {
    match reply.status.as_u16() {
        200..=299 | 304 => Ok(reply),
        401 => Err(GitHubError::BadToken),
        403 => Err(GitHubError::Forbidden(message_in(&reply.body))),
        404 => Err(GitHubError::NotFound),
        410 => Err(GitHubError::Expired),
        status @ (408 | 500 | 502..) => Err(GitHubError::Server(status)),
        status => Err(GitHubError::Rejected(format!(
            "{status} {}",
            message_in(&reply.body)
        ))),
    }
}
