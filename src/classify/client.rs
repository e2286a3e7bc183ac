//! The library's entry point.

use std::fmt;
use std::path::Path;

use super::{Error, ErrorKind, Options};
use crate::collect::{SubjectId, collect, reading};
use crate::github::{Cache, Connection, Host, Repo, Token};
use crate::report::Report;
use crate::snapshot::PullNumber;
use crate::verdict::judge;

/// Classifies pull requests on one GitHub host, with one token. It only reads.
///
/// Keep one for the life of the program. It is cheap to clone, and clones share their connections
/// and their pace, so that many calls at once stay within GitHub's limits. It reads no environment
/// variable but the proxy's, and writes no file unless it is given a [cache](Self::with_cache).
#[derive(Clone)]
pub struct Client(Connection);

impl Client {
    /// `host` is a name such as `github.com` or `github.example.com`, or the REST API's whole
    /// address. The token needs read access to actions, checks, contents, pull requests and statuses.
    ///
    /// It sends nothing, and needs no runtime.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidInput`] if either is malformed.
    pub fn new(host: &str, token: &str) -> Result<Self, Error> {
        let host = Host::parse(host).ok_or_else(|| {
            let advice = "Give a name such as github.com, or the address of its REST API.";
            invalid(format!("The host is not valid. {advice}"))
        })?;
        let token = Token::new(token, "the argument").map_err(invalid)?;
        let connection = Connection::new(host, token).map_err(reading("from GitHub"))?;
        Ok(Self(connection))
    }

    /// Keeps what cannot change, such as the findings of finished jobs, in a folder named
    /// `ci-flake-classifier` under `parent`. That saves requests, changes no verdict, and takes at
    /// most 100 MB. A folder that cannot be used means no cache.
    #[must_use]
    pub fn with_cache(self, parent: impl AsRef<Path>) -> Self {
        let cache = Cache::under(parent.as_ref(), self.0.host());
        Self(self.0.with_cache(cache))
    }

    /// The report on pull request `number` of `repo`, which is `owner/name`. Unlike the one that the
    /// command prints, it is never cut to size.
    ///
    /// Await it in a tokio runtime that has I/O and time enabled. The future is `Send`, and may be
    /// dropped at any point.
    ///
    /// # Errors
    ///
    /// Only when there is no answer at all. What could not be read of an answer is in
    /// [`Report::gaps`], and never makes it greener.
    pub async fn classify(
        &self,
        repo: &str,
        number: u64,
        options: &Options,
    ) -> Result<Report, Error> {
        let repo = Repo::parse(repo)
            .ok_or_else(|| invalid("The repository is not valid. Give it as OWNER/NAME."))?;
        let number = PullNumber::new(number)
            .ok_or_else(|| invalid(format!("No pull request has the number {number}.")))?;
        let github = self.0.open().map_err(reading("from GitHub"))?;
        let snapshot = collect(
            &github,
            &repo,
            &SubjectId::Pull(number),
            &options.scope(),
            &|_| {},
        )
        .await?;
        Ok(judge(&snapshot))
    }
}

fn invalid(message: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidInput, message.to_string())
}

/// Shows the host, and never the token.
impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut client = formatter.debug_struct("Client");
        client.field("host", &self.0.host().name());
        client.finish_non_exhaustive()
    }
}
