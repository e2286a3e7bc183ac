//! One request to GitHub: paced by `limits`, counted by `spending`, timed by `patience`, and with redirects followed here
//! so that the token stays on its host. `reply` says what came back, and `download` streams a file.
//!
//! octocrab builds, signs and sends every API request. Its other layers are left off, because each
//! would be wrong here: its retry repeats writes, its redirects can pass the token on, its log
//! downloads ignore the status and buffer without limit, its `graphql` drops partial answers, and
//! its typed models reject a whole page for one value that they do not know.

mod download;
mod limits;
mod patience;
mod reply;
mod spending;

use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use http_body_util::BodyExt;
use octocrab::Octocrab;
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, timeout};
use url::Url;

use super::{GitHubError, Host, Token};
use crate::text::first_line;
pub(super) use limits::Api;
use limits::{Claim, Limits};
use patience::Patience;
use reply::{Reply, redirect_target};
pub(crate) use spending::Reserve;
pub(super) use spending::Spending;

/// GitHub allows 100, for all that shares the token. Each download also holds some megabytes.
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

/// What all commands with one token share.
pub(super) struct Link {
    pub host: Host,
    pub limits: Limits,
    token: Token,
    /// Has no token: octocrab adds it, and signed addresses take none.
    http: reqwest::Client,
    slots: Semaphore,
}

/// One command's side of a [`Link`].
pub(super) struct Transport {
    pub link: Arc<Link>,
    pub patience: Patience,
    pub spending: Spending,
    octocrab: Octocrab,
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

impl Link {
    pub fn new(host: Host, token: Token) -> Result<Self, GitHubError> {
        let http = reqwest::Client::builder()
            .user_agent(USER_AGENT)
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .map_err(|error| unreachable(&host.api, &error))?;
        Ok(Self {
            host,
            limits: Limits::new(),
            token,
            http,
            slots: Semaphore::new(MAX_CONCURRENT),
        })
    }

    /// Whether any request or download is under way.
    pub fn is_busy(&self) -> bool {
        self.slots.available_permits() < MAX_CONCURRENT
    }

    /// It spawns a task, and so lives no longer than the current runtime.
    fn octocrab(&self) -> octocrab::Result<Octocrab> {
        // octocrab prefixes every address with its base's path, so it gets the origin alone.
        let origin = self.host.api.origin().ascii_serialization();
        Octocrab::builder()
            .personal_token(self.token.secret.clone())
            .add_header(header::ACCEPT, "application/vnd.github+json".to_owned())
            .base_uri(&origin)?
            .upload_uri(&origin)?
            .build_with_reqwest(self.http.clone())
    }
}

impl Transport {
    pub fn new(link: Arc<Link>) -> Result<Self, GitHubError> {
        let octocrab = link.octocrab();
        Ok(Self {
            octocrab: octocrab.map_err(|error| unreachable(&link.host.api, &error))?,
            patience: Patience::default(),
            spending: Spending::keeping(None),
            link,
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
            tracing::debug!("a read failed: {error}");
            if !error.is_transient() || !self.back_off(pauses.next()).await {
                return Err(error);
            }
        }
    }

    /// Pauses before another try, or says that there should be none.
    pub async fn back_off(&self, pause: Option<Duration>) -> bool {
        let Some(pause) = pause.filter(|pause| *pause < self.patience.left()) else {
            return false;
        };
        tracing::debug!("trying again in {pause:?}");
        let start = Instant::now();
        sleep(pause).await;
        self.patience.lose_time_since(start);
        true
    }

    /// Sends a request once. Only one that a rate limit refused is sent again, since GitHub has not
    /// acted on it. The reply is a success, a 304, or a redirect that leaves the API.
    pub async fn send(&self, request: &Request<'_>) -> Result<Reply, GitHubError> {
        let (limits, api) = (&self.link.limits, request.api);
        let url = Url::parse(&request.url);
        let mut url = url.map_err(|error| GitHubError::Rejected(error.to_string()))?;
        let mut redirects = 0;
        while redirects <= MAX_REDIRECTS {
            let (mut reply, claim) = self.exchange(request, &url).await?;
            if reply.is_a_rate_limit(api) {
                drop(claim);
                let error = limits.pause(api, &reply.headers, &self.patience);
                let turn = limits.wait_for_turn(api, &self.patience).await;
                turn.map_err(|_| error)?;
                continue;
            }
            limits.note_budget(api, &reply.headers);
            let Some(target) = redirect_target(&url, reply.status, &reply.headers) else {
                return reply.accepted();
            };
            // A renamed repository answers 301 or 307. A 302 leads to a signed address.
            if target.origin() != self.link.host.api.origin() || reply.status == StatusCode::FOUND {
                reply.redirect = Some(target);
                return Ok(reply);
            }
            redirects += 1;
            url = target;
        }
        Err(GitHubError::Rejected("too many redirects".to_owned()))
    }

    async fn exchange(
        &self,
        request: &Request<'_>,
        url: &Url,
    ) -> Result<(Reply, Option<Claim<'_>>), GitHubError> {
        let _slot = self.link.slots.acquire().await;
        let limits = &self.link.limits;
        let claim = self.spending.claim(request.api, limits)?;
        limits.wait_for_turn(request.api, &self.patience).await?;
        let start = Instant::now();
        let response = self.in_time(url, self.start(request, url.as_str())).await?;
        let (head, mut stream) = response.into_parts();
        // The query is left out, since after a redirect it could hold a signature.
        let (method, path, took) = (&request.method, url.path(), start.elapsed());
        tracing::debug!("{method} {path}: {} in {took:.0?}", head.status.as_u16());
        limits.note_the_time(&head.headers);
        if head.status == StatusCode::NOT_MODIFIED {
            self.spending.refund();
        }
        if head.status.is_server_error() {
            self.patience.lose_time_since(start);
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
        let reply = Reply {
            status: head.status,
            headers: head.headers,
            body,
            redirect: None,
        };
        Ok((reply, claim))
    }

    /// Sends the request, and returns when the reply's headers have come.
    async fn start(
        &self,
        request: &Request<'_>,
        url: &str,
    ) -> octocrab::Result<http::Response<reqwest::Body>> {
        let response = match request.method {
            Method::POST => self.octocrab._post(url, request.body).await,
            Method::PATCH => self.octocrab._patch(url, request.body).await,
            Method::DELETE => self.octocrab._delete(url, request.body).await,
            _ => {
                let etag = request.etag.and_then(|its| HeaderValue::from_str(its).ok());
                let headers =
                    etag.map(|etag| HeaderMap::from_iter([(header::IF_NONE_MATCH, etag)]));
                self.octocrab._get_with_headers(url, headers).await
            }
        };
        Ok(response?.map(reqwest::Body::wrap))
    }

    /// Awaits the next sign of life from `url`. Time spent on a failure counts against patience.
    async fn in_time<T, E: std::error::Error>(
        &self,
        url: &Url,
        step: impl Future<Output = Result<T, E>>,
    ) -> Result<T, GitHubError> {
        if self.patience.left().is_zero() {
            return Err(GitHubError::Silent);
        }
        let start = Instant::now();
        let error = match timeout(self.patience.silence(), step).await {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => unreachable(url, &error),
            Err(_) => GitHubError::Silent,
        };
        self.patience.lose_time_since(start);
        Err(error)
    }
}

/// Only the innermost cause is told: the outer ones repeat the address, which may be signed.
fn unreachable(url: &Url, error: &dyn std::error::Error) -> GitHubError {
    let mut innermost = error;
    while let Some(source) = innermost.source() {
        innermost = source;
    }
    let cause = innermost.to_string();
    let without_address = cause.split(" for url").next().unwrap_or_default();
    GitHubError::Unreachable {
        host: url.host_str().unwrap_or_default().to_owned(),
        cause: first_line(without_address).to_owned(),
    }
}
