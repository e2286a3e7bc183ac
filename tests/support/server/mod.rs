//! Serves a [`World`] the way GitHub would, on two ports of 127.0.0.1: the API, and the blobs that it redirects to.
//!
//! `faults` may spoil a request, `gateway` does what GitHub does to every request, and `rest` or `graphql` answers it.

mod faults;
mod gateway;
mod graphql;
mod http;
mod proxy;
mod record;
mod rest;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::BufReader;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use super::World;
pub use faults::{Fault, Rule};
use gateway::Gateway;
use http::Response;
pub use http::{Port, Request};
pub use proxy::Proxy;

/// A token that may read and write.
pub const TOKEN: &str = "token-of-the-tests";
/// The only other token that the server accepts. It is refused every write, as on a fork's pull request.
pub const READ_ONLY_TOKEN: &str = "read-only-token-of-the-tests";

const LONGEST_SHUFFLE_MS: u64 = 40;

/// A request that was received, and the status that it was given.
#[derive(Debug, Clone)]
pub struct Exchange {
    pub request: Request,
    pub status: u16,
}

struct State {
    world: World,
    gateway: Gateway,
    rules: Vec<Rule>,
    latency: Duration,
    shuffle_seed: Option<u64>,
    exchanges: Vec<Exchange>,
}

struct Shared {
    state: Mutex<State>,
    is_stopped: AtomicBool,
}

/// Stops listening when dropped.
pub struct Server {
    shared: Arc<Shared>,
    addresses: [SocketAddr; 2],
}

impl Server {
    /// With the paths of github.com.
    pub fn start(world: World) -> Self {
        Self::with_paths(world, "", "/graphql")
    }

    /// With the paths of Enterprise Server, and no others.
    pub fn enterprise(world: World) -> Self {
        Self::with_paths(world, "/api/v3", "/api/graphql")
    }

    fn with_paths(world: World, rest_root: &'static str, graphql_path: &'static str) -> Self {
        let listeners = [(); 2].map(|()| {
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a loopback port is free")
        });
        let addresses = listeners
            .each_ref()
            .map(|listener| listener.local_addr().expect("the listener is bound"));
        let gateway = Gateway::new(addresses, rest_root, graphql_path);
        let state = State {
            world,
            gateway,
            rules: Vec::new(),
            latency: Duration::ZERO,
            shuffle_seed: None,
            exchanges: Vec::new(),
        };
        let shared = Arc::new(Shared {
            state: Mutex::new(state),
            is_stopped: AtomicBool::new(false),
        });
        for (listener, port) in listeners.into_iter().zip([Port::Api, Port::Blobs]) {
            let shared = Arc::clone(&shared);
            thread::spawn(move || shared.listen(&listener, port));
        }
        Self { shared, addresses }
    }

    /// The API port's address without a path.
    pub fn origin(&self) -> String {
        format!("http://{}", self.addresses[0])
    }

    pub fn api_url(&self) -> String {
        self.shared.state().gateway.api_url()
    }

    pub fn slack_webhook(&self) -> String {
        self.shared.state().gateway.signed_url("/slack/secret-path")
    }

    /// Reads or changes the world between two requests.
    pub fn with_world<T>(&self, visit: impl FnOnce(&mut World) -> T) -> T {
        visit(&mut self.shared.state().world)
    }

    /// Of the rules that match a request, the first that is due applies.
    pub fn inject(&self, rule: Rule) {
        self.shared.state().rules.push(rule);
    }

    pub fn clear_faults(&self) {
        self.shared.state().rules.clear();
    }

    /// Delays every reply. Requests still overlap.
    pub fn set_latency(&self, latency: Duration) {
        self.shared.state().latency = latency;
    }

    /// Delays each reply by a time of its own, so that those of one wave arrive in another order for
    /// each seed.
    pub fn shuffle_replies(&self, seed: Option<u64>) {
        self.shared.state().shuffle_seed = seed;
    }

    /// How many more REST requests the token may make this hour.
    pub fn set_rest_budget(&self, requests: u64) {
        self.shared.state().gateway.rest_budget = requests;
    }

    /// The exchanges since the last call, in order of arrival.
    pub fn take_exchanges(&self) -> Vec<Exchange> {
        std::mem::take(&mut self.shared.state().exchanges)
    }

    /// As [`Self::take_exchanges`], but only the writes, each as its method, last segment and status: `POST comments 201`.
    pub fn take_writes(&self) -> Vec<String> {
        let describe = |Exchange { request, status }| {
            format!(
                "{} {} {status}",
                request.method,
                request
                    .without_query()
                    .rsplit('/')
                    .next()
                    .unwrap_or_default()
            )
        };
        self.take_exchanges()
            .into_iter()
            .filter(|exchange| exchange.request.is_write())
            .map(describe)
            .collect()
    }

    /// As [`Self::take_exchanges`], but only the number of downloads.
    pub fn take_downloads(&self) -> usize {
        self.take_exchanges()
            .iter()
            .filter(|exchange| exchange.request.port == Port::Blobs)
            .count()
    }

    /// As [`Self::take_exchanges`], but only whether any path held `part`.
    pub fn was_asked_for(&self, part: &str) -> bool {
        let requests = self.take_api_requests();
        requests.iter().any(|request| request.path.contains(part))
    }

    /// As [`Self::take_exchanges`], but only the requests to the API, which are what a budget counts.
    pub fn take_api_requests(&self) -> Vec<Request> {
        let requests = self
            .take_exchanges()
            .into_iter()
            .map(|exchange| exchange.request);
        requests
            .filter(|request| request.port == Port::Api)
            .collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.is_stopped.store(true, Ordering::SeqCst);
        for address in self.addresses {
            // Only a connection wakes a listener.
            drop(TcpStream::connect(address));
        }
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn listen(self: Arc<Self>, listener: &TcpListener, port: Port) {
        for stream in listener
            .incoming()
            .take_while(|_| !self.is_stopped.load(Ordering::SeqCst))
            .flatten()
        {
            let shared = Arc::clone(&self);
            thread::spawn(move || shared.converse(&stream, port));
        }
    }

    fn converse(&self, stream: &TcpStream, port: Port) -> std::io::Result<()> {
        stream.set_nodelay(true)?;
        let mut reader = BufReader::new(stream);
        while let Some(request) = Request::read(port, &mut reader) {
            record::append(&request);
            let (response, latency) = self.state().answer(request);
            thread::sleep(latency);
            response.write(stream)?;
        }
        Ok(())
    }
}

impl State {
    fn answer(&mut self, request: Request) -> (Response, Duration) {
        let fault = self
            .rules
            .iter_mut()
            .find_map(|rule| rule.fault_for(&request));
        let response = match &fault {
            Some(fault) => fault.answer(&request, &mut self.gateway, &mut self.world),
            None => self.gateway.answer(&request, &mut self.world, None),
        };
        let delay = match fault {
            Some(Fault::Delay(delay)) => delay,
            _ => self.latency + self.shuffle_delay(&request),
        };
        self.exchanges.push(Exchange {
            request,
            status: response.status,
        });
        (response, delay)
    }

    fn shuffle_delay(&self, request: &Request) -> Duration {
        let Some(seed) = self.shuffle_seed else {
            return Duration::ZERO;
        };
        let mut hasher = DefaultHasher::new();
        (seed, request.without_query(), &request.body).hash(&mut hasher);
        Duration::from_millis(hasher.finish() % LONGEST_SHUFFLE_MS)
    }
}
