//! The only code that speaks HTTP to other CI systems. It only reads, and knows nothing of verdicts,
//! or of what a log means.
//!
//! Each provider is one file, which turns a check's address into an [`Address`] and reads the
//! [`Build`] behind it. Whoever posts a check chooses its address, so `ids` takes only ids from it,
//! and `hosts` alone says where a request and a token may go. `transport` sends a request, within
//! the `limits`. `reports` writes the results that a provider gives in JSON of its own as JUnit XML.

mod azure;
mod buildkite;
mod circleci;
mod error;
mod hosts;
mod ids;
mod jenkins;
mod limits;
mod model;
mod prow;
mod reports;
mod request;
#[cfg(test)]
mod tests;
mod transport;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;
use url::Url;

pub(crate) use error::ProviderError;
use hosts::Hosts;
pub(crate) use hosts::Setup;
use limits::lock;
pub(crate) use model::{Address, Build, BuildJob, JobResult};
use request::Sink;
use transport::Transport;

type Recogniser = fn(&Url, &Hosts) -> Option<Address>;

/// Prow is last, since its deck may be on any host.
const PROVIDERS: [Recogniser; 5] = [
    circleci::recognise,
    azure::recognise,
    buildkite::recognise,
    jenkins::recognise,
    prow::recognise,
];

type BuildCell = Arc<OnceCell<Result<Arc<Build>, ProviderError>>>;

/// Clones share everything: the client, the pace, the builds and what has been refused.
#[derive(Clone)]
pub(crate) struct Providers {
    recognisers: &'static [Recogniser],
    transport: Arc<Transport>,
    builds: Arc<Mutex<HashMap<String, BuildCell>>>,
}

impl Providers {
    /// Sends nothing, and needs no runtime.
    pub fn from_environment() -> Self {
        Self::new(&PROVIDERS, Hosts::read(&|name| std::env::var(name).ok()))
    }

    /// Recognises no address, and so asks nobody.
    pub fn none() -> Self {
        Self::new(&[], Hosts::read(&|_| None))
    }

    fn new(recognisers: &'static [Recogniser], hosts: Hosts) -> Self {
        Self {
            recognisers,
            transport: Arc::new(Transport::new(hosts)),
            builds: Arc::default(),
        }
    }

    /// Keeps the client and the pace, and forgets builds, refusals and the time lost to faults.
    pub fn fresh(&self) -> Self {
        Self {
            recognisers: self.recognisers,
            transport: Arc::new(self.transport.fresh()),
            builds: Arc::default(),
        }
    }

    /// What the environment holds, without the tokens themselves.
    pub fn setup(&self) -> Setup {
        self.transport.hosts().setup()
    }

    pub fn recognise(&self, url: &str) -> Option<Address> {
        let url = Url::parse(url).ok()?;
        if !url.username().is_empty() || url.password().is_some() {
            return None;
        }
        let mut recognisers = self.recognisers.iter();
        recognisers.find_map(|recognise| recognise(&url, self.transport.hosts()))
    }

    /// The provider is asked once for each build, however many callers want it.
    pub async fn build(&self, address: &Address) -> Result<Arc<Build>, ProviderError> {
        let cell = Arc::clone(lock(&self.builds).entry(address.build.clone()).or_default());
        cell.get_or_init(|| self.read_build(address)).await.clone()
    }

    async fn read_build(&self, address: &Address) -> Result<Arc<Build>, ProviderError> {
        let build = address.source.build(&self.transport).await?;
        if build.commits.is_empty() && address.source.names_its_commit() {
            let why = "the build's record does not name the one commit that it tested";
            return Err(ProviderError::Failed(why.to_owned()));
        }
        Ok(Arc::new(build))
    }

    /// Streams the whole log into a reader. A download that starts again gets a new reader.
    pub async fn read_log<R: Send>(
        &self,
        address: &Address,
        job: &BuildJob,
        max_megabytes: u64,
        new_reader: impl Fn() -> R + Send + Sync,
        feed: fn(&mut R, &[u8]),
    ) -> Result<R, ProviderError> {
        tracing::debug!("reading the log of {} in {}", job.id, address.build);
        let files = job.files.as_ref().ok_or(ProviderError::Gone)?;
        let mut sink = Reader {
            reader: None,
            new_reader,
            feed,
        };
        files.log(&self.transport, max_megabytes, &mut sink).await?;
        Ok(sink.reader.unwrap_or_else(sink.new_reader))
    }

    /// Each is a JUnit XML or a CTRF file.
    pub async fn test_reports(
        &self,
        address: &Address,
        job: &BuildJob,
    ) -> Result<Vec<Vec<u8>>, ProviderError> {
        tracing::debug!("reading the reports of {} in {}", job.id, address.build);
        match &job.files {
            Some(files) => files.test_reports(&self.transport).await,
            None => Ok(Vec::new()),
        }
    }
}

impl fmt::Debug for Providers {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Providers").finish_non_exhaustive()
    }
}

struct Reader<R, New> {
    reader: Option<R>,
    new_reader: New,
    feed: fn(&mut R, &[u8]),
}

impl<R: Send, New: Fn() -> R + Send> Sink for Reader<R, New> {
    fn restart(&mut self) {
        self.reader = None;
    }

    fn feed(&mut self, bytes: &[u8]) {
        (self.feed)(self.reader.get_or_insert_with(&self.new_reader), bytes);
    }
}
