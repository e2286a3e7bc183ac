//! What a reply's status and headers mean.

use http::{HeaderMap, StatusCode, header};
use serde_json::Value;
use url::Url;

use super::Api;
use crate::github::GitHubError;
use crate::text::{redact, shorten};

/// GraphQL reports a rate limit with 200, in a body that holds nothing else and so is short.
const MAX_BYTES_OF_A_REFUSAL: usize = 2048;

pub(in crate::github) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// Where it leads, if that is outside the API.
    pub redirect: Option<Url>,
}

impl Reply {
    pub(super) fn is_a_rate_limit(&self, api: Api) -> bool {
        match self.status {
            StatusCode::TOO_MANY_REQUESTS => true,
            StatusCode::FORBIDDEN => {
                self.headers.contains_key(header::RETRY_AFTER) || self.speaks_of_a_rate_limit()
            }
            StatusCode::OK if api == Api::GraphQl => {
                self.body.len() < MAX_BYTES_OF_A_REFUSAL && self.speaks_of_a_rate_limit()
            }
            _ => false,
        }
    }

    fn speaks_of_a_rate_limit(&self) -> bool {
        self.message().to_lowercase().contains("rate limit")
    }

    /// Itself, if it is a success or a 304.
    pub(super) fn accepted(self) -> Result<Self, GitHubError> {
        match self.status.as_u16() {
            200..=299 | 304 => Ok(self),
            401 => Err(GitHubError::BadToken),
            403 => Err(GitHubError::Forbidden(self.message())),
            404 => Err(GitHubError::NotFound),
            410 => Err(GitHubError::Expired),
            status @ (408 | 500 | 502..) => Err(GitHubError::Server(status)),
            status => Err(GitHubError::Rejected(format!(
                "{status} {}",
                self.message()
            ))),
        }
    }

    /// GitHub's own words for an error.
    fn message(&self) -> String {
        let json: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let errors = json["errors"].as_array().into_iter().flatten();
        let parts: Vec<&str> = std::iter::once(&json)
            .chain(errors)
            .filter_map(|error| error["message"].as_str())
            .collect();
        shorten(&redact(&parts.join(": ")), 300)
    }
}

pub(super) fn redirect_target(url: &Url, status: StatusCode, headers: &HeaderMap) -> Option<Url> {
    if !status.is_redirection() {
        return None;
    }
    url.join(headers.get(header::LOCATION)?.to_str().ok()?).ok()
}
