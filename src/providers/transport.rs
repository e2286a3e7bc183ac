//! Sends a GET with care: timed, retried, limited in size, and with a token going to its own host alone.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE, LOCATION};
use reqwest::{Client, Response};
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, timeout};
use url::Url;

use super::ProviderError;
use super::hosts::{Hosts, Service, is_loopback};
use super::limits::{BUILDKITE_REQUESTS_A_MINUTE, Pace, Patience, lock};
use super::request::{Request, Sink};

pub(super) const MEGABYTE: u64 = 1024 * 1024;
const MAX_RECORD_MB: u64 = 32;
/// For each service, so that a dead one does not hold up the others.
const MAX_CONCURRENT: usize = 8;
const MAX_REDIRECTS: usize = 5;
const MAX_SILENCE: Duration = Duration::from_secs(15);
const MAX_DOWNLOAD_TIME: Duration = Duration::from_secs(300);
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const BACKOFF: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
const USER_AGENT: &str = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));

/// What outlives one command.
struct Link {
    hosts: Hosts,
    /// One that honours a proxy, and one for this machine, where a proxy would see tokens in the clear.
    clients: [OnceLock<Option<Client>>; 2],
    slots: [Semaphore; 6],
    buildkite_pace: Mutex<Pace>,
}

impl Link {
    fn client(&self, destination: &Url) -> Option<&Client> {
        let is_local = is_loopback(destination);
        let client = self.clients[usize::from(is_local)].get_or_init(|| {
            let builder = Client::builder()
                .user_agent(USER_AGENT)
                .redirect(reqwest::redirect::Policy::none());
            let builder = if is_local {
                builder.no_proxy()
            } else {
                builder
            };
            builder.build().ok()
        });
        client.as_ref()
    }
}

pub(super) struct Transport {
    link: Arc<Link>,
    patience: [Mutex<Patience>; 6],
    /// Each scope that refused us, and whether that was with the token.
    refused: Mutex<HashSet<(Service, String, bool)>>,
}

/// Why one try failed.
enum Fault {
    /// Another try may work. It holds what happened, and how long we were told to wait.
    Passing(String, Duration),
    Refused,
    Lasting(ProviderError),
}

impl From<ProviderError> for Fault {
    fn from(error: ProviderError) -> Self {
        Self::Lasting(error)
    }
}

fn passing(what: &str) -> Fault {
    Fault::Passing(what.to_owned(), Duration::ZERO)
}

/// `what` is said of the request, as in "got no answer".
fn failure(service: Service, what: &str) -> ProviderError {
    ProviderError::Failed(format!("the request to {} {what}", service.title()))
}

impl Transport {
    pub fn new(hosts: Hosts) -> Self {
        Self::on(Arc::new(Link {
            hosts,
            clients: Default::default(),
            slots: Service::ALL.map(|_| Semaphore::new(MAX_CONCURRENT)),
            buildkite_pace: Mutex::default(),
        }))
    }

    pub fn fresh(&self) -> Self {
        Self::on(self.link.clone())
    }

    fn on(link: Arc<Link>) -> Self {
        Self {
            link,
            patience: Default::default(),
            refused: Mutex::default(),
        }
    }

    pub fn hosts(&self) -> &Hosts {
        &self.link.hosts
    }

    pub fn has_token(&self, service: Service) -> bool {
        self.hosts().credential(service).is_some()
    }

    pub async fn json<T: DeserializeOwned>(&self, request: &Request) -> Result<T, ProviderError> {
        parse(request.service, &self.bytes(request, MAX_RECORD_MB).await?)
    }

    pub async fn bytes(&self, request: &Request, max_mb: u64) -> Result<Vec<u8>, ProviderError> {
        let mut bytes = Vec::new();
        self.download(std::slice::from_ref(request), max_mb, &mut bytes)
            .await?;
        Ok(bytes)
    }

    /// Feeds the sink the replies in turn. The requests are of one service and one scope.
    pub async fn download(
        &self,
        requests: &[Request],
        max_mb: u64,
        sink: &mut dyn Sink,
    ) -> Result<(), ProviderError> {
        let first = requests.first().ok_or(ProviderError::Gone)?;
        let service = first.service;
        let has_token = self.has_token(service) && !first.is_signed;
        // A public project refuses a stale token or another organization's, and answers without one.
        let ways: &[bool] = match (has_token, service) {
            (true, Service::BuildkiteApi) => &[true],
            (true, _) => &[true, false],
            (false, _) => &[false],
        };
        for &with_token in ways {
            let key = first.scope.clone().map(|its| (service, its, with_token));
            if let Some(key) = &key
                && lock(&self.refused).contains(key)
            {
                continue;
            }
            match self
                .retry(service, requests, with_token, max_mb, sink)
                .await
            {
                Ok(()) => return Ok(()),
                Err(Fault::Refused) => lock(&self.refused).extend(key),
                // Without the token, a private project may look like one that is not there.
                Err(Fault::Lasting(ProviderError::Gone)) if has_token && !with_token => {}
                Err(Fault::Lasting(error)) => return Err(error),
                Err(Fault::Passing(what, _)) => return Err(failure(service, &what)),
            }
        }
        if first.is_signed {
            return Err(failure(service, "for a signed address was refused"));
        }
        Err(refusal(service, has_token))
    }

    async fn retry(
        &self,
        service: Service,
        requests: &[Request],
        with_token: bool,
        max_mb: u64,
        sink: &mut dyn Sink,
    ) -> Result<(), Fault> {
        let _slot = self.link.slots[service as usize].acquire().await;
        let patience = &self.patience[service as usize];
        let mut pauses = BACKOFF.into_iter();
        loop {
            let start = Instant::now();
            let left = lock(patience).left(start);
            if left.is_zero() {
                return Err(passing("was not sent, since earlier ones kept failing"));
            }
            let once = self.try_once(requests, with_token, max_mb, sink);
            let outcome = timeout(MAX_DOWNLOAD_TIME, once).await;
            let (what, wait) = match outcome.unwrap_or_else(|_| Err(passing("took too long"))) {
                Err(Fault::Passing(what, wait)) => (what, wait),
                settled => return settled,
            };
            lock(patience).lose(start, Instant::now());
            match pauses.next() {
                Some(pause) if wait <= LONGEST_WAIT.min(left) => sleep(pause.max(wait)).await,
                _ => return Err(Fault::Passing(what, wait)),
            }
            lock(patience).lose(start, Instant::now());
        }
    }

    async fn try_once(
        &self,
        requests: &[Request],
        with_token: bool,
        max_mb: u64,
        sink: &mut dyn Sink,
    ) -> Result<(), Fault> {
        sink.restart();
        let mut room = max_mb.saturating_mul(MEGABYTE);
        for request in requests {
            let mut response = self.open(request, with_token).await?;
            if response.content_length().is_some_and(|size| size > room) {
                return Err(ProviderError::TooLarge(max_mb).into());
            }
            loop {
                let piece = match timeout(MAX_SILENCE, response.chunk()).await {
                    Ok(Ok(Some(piece))) => piece,
                    Ok(Ok(None)) => break,
                    _ => return Err(passing("was cut short")),
                };
                let rest = room.checked_sub(piece.len() as u64);
                room = rest.ok_or(ProviderError::TooLarge(max_mb))?;
                sink.feed(&piece);
            }
        }
        Ok(())
    }

    /// Follows redirects up to a reply whose body is what was asked for.
    async fn open(&self, request: &Request, mut with_token: bool) -> Result<Response, Fault> {
        let service = request.service;
        let mut url = request.url(self.hosts())?;
        for _ in 0..=MAX_REDIRECTS {
            if !self.hosts().allows(service, &url) {
                return Err(match service {
                    // These send a stranger to a page for signing in.
                    Service::Azure | Service::Jenkins => Fault::Refused,
                    _ => failure(service, "led to a host that is not trusted").into(),
                });
            }
            with_token &= self.hosts().is_own(service, &url);
            let response = self.send(request, &url, with_token).await?;
            if !response.status().is_redirection() {
                return self.accept(service, response);
            }
            let next = header(&response, LOCATION.as_str()).and_then(|to| url.join(to).ok());
            url = next.ok_or_else(|| ProviderError::not_understood(service.title()))?;
        }
        Err(failure(service, "was redirected too often").into())
    }

    async fn send(
        &self,
        request: &Request,
        url: &Url,
        with_token: bool,
    ) -> Result<Response, Fault> {
        let service = request.service;
        let is_paced = service == Service::BuildkiteApi && with_token;
        if is_paced && !lock(&self.link.buildkite_pace).take_turn(Instant::now()) {
            return Err(past_the_pace().into());
        }
        let destination = self.hosts().destination(service, url)?;
        let client = self.link.client(&destination);
        let client = client.ok_or_else(|| failure(service, "could not be set up"))?;
        let mut builder = client.get(destination).header(ACCEPT, request.accept);
        if with_token && let Some((name, value)) = self.hosts().credential(service) {
            builder = builder.header(name.clone(), value.clone());
        }
        // reqwest's errors quote the address, so none is passed on.
        let response = match timeout(MAX_SILENCE, builder.send()).await {
            Ok(Ok(response)) => response,
            Ok(Err(error)) if error.is_connect() => return Err(passing("could not connect")),
            _ => return Err(passing("got no answer")),
        };
        tracing::debug!("GET from {}: {}", service.title(), response.status());
        Ok(response)
    }

    fn accept(&self, service: Service, response: Response) -> Result<Response, Fault> {
        let content_type = header(&response, CONTENT_TYPE.as_str()).unwrap_or_default();
        let is_a_page = content_type.starts_with("text/html");
        match response.status().as_u16() {
            200 if !is_a_page => Ok(response),
            // A web page in place of a record or a log is one for signing in.
            200 | 203 | 401 | 403 => Err(Fault::Refused),
            204 | 404 | 410 => Err(ProviderError::Gone.into()),
            429 if service == Service::BuildkiteApi => {
                let wait = time_to_wait(&response).unwrap_or(Duration::MAX);
                lock(&self.link.buildkite_pace).pause(Instant::now(), wait);
                Err(past_the_pace().into())
            }
            status @ (408 | 429 | 500 | 502..=504) => Err(Fault::Passing(
                format!("was answered with HTTP {status}"),
                time_to_wait(&response).unwrap_or_default(),
            )),
            status => Err(failure(service, &format!("was answered with HTTP {status}")).into()),
        }
    }
}

pub(super) fn parse<T: DeserializeOwned>(
    service: Service,
    json: &[u8],
) -> Result<T, ProviderError> {
    let json = json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json);
    serde_json::from_slice(json).map_err(|_| ProviderError::not_understood(service.title()))
}

pub(super) fn refusal(service: Service, has_token: bool) -> ProviderError {
    let title = service.title();
    ProviderError::Refused(match service.token_variables() {
        Some(variables) if has_token => format!("the token in {variables} was rejected by {title}"),
        Some(variables) => format!("a token is needed for {title}: set {variables}"),
        None => format!("the bucket in {title} is not public, and no token is used for it"),
    })
}

fn past_the_pace() -> ProviderError {
    ProviderError::Failed(format!(
        "the {BUILDKITE_REQUESTS_A_MINUTE} requests a minute that Buildkite allows are used up, so try again in a minute"
    ))
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn time_to_wait(response: &Response) -> Option<Duration> {
    let names = ["retry-after", "ratelimit-user-reset", "ratelimit-reset"].into_iter();
    let seconds = names.filter_map(|name| header(response, name)?.trim().parse().ok());
    seconds.max().map(Duration::from_secs)
}
