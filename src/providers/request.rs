//! What a provider asks of the transport, and where the answer goes.

use url::Url;

use super::ProviderError;
use super::hosts::{Hosts, Service};

/// Takes a download piece by piece.
pub(super) trait Sink: Send {
    /// Forgets all that was fed.
    fn restart(&mut self);
    fn feed(&mut self, bytes: &[u8]);
}

impl Sink for Vec<u8> {
    fn restart(&mut self) {
        self.clear();
    }

    fn feed(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

/// A GET. It has no `Debug`, since its address may be signed.
#[derive(Clone)]
pub(super) struct Request {
    pub service: Service,
    /// Under the service's root, unless it is signed.
    target: String,
    query: Vec<(&'static str, String)>,
    pub accept: &'static str,
    /// A reply gave the address, which carries its own permission and takes no token.
    pub is_signed: bool,
    /// What a refusal also holds for, such as a project. Nothing in it is asked again in the same way.
    pub scope: Option<String>,
}

impl Request {
    /// `path` is made of validated ids, and has no leading slash.
    pub fn json(service: Service, path: String) -> Self {
        Self {
            service,
            target: path,
            query: Vec::new(),
            accept: "application/json",
            is_signed: false,
            scope: None,
        }
    }

    pub fn text(service: Service, path: String) -> Self {
        Self {
            accept: "text/plain",
            ..Self::json(service, path)
        }
    }

    pub fn file(service: Service, path: String) -> Self {
        Self {
            accept: "*/*",
            ..Self::json(service, path)
        }
    }

    pub fn signed(service: Service, url: &str) -> Self {
        Self {
            is_signed: true,
            ..Self::file(service, url.to_owned())
        }
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.query.push((name, value.to_string()));
        self
    }

    pub fn within(mut self, scope: impl ToString) -> Self {
        self.scope = Some(scope.to_string());
        self
    }

    /// The real address.
    pub fn url(&self, hosts: &Hosts) -> Result<Url, ProviderError> {
        let url = match hosts.root(self.service) {
            Some(root) if !self.is_signed => Url::parse(&format!("{root}{}", self.target)),
            _ => Url::parse(&self.target),
        };
        let mut url = url.map_err(|_| ProviderError::not_understood(self.service.title()))?;
        if !self.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&self.query);
        }
        Ok(url)
    }
}
