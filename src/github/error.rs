//! Why a request gave no answer. None of these holds a token or a signed address.

use std::time::Duration;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub(crate) enum GitHubError {
    #[error("GitHub rejected the token")]
    BadToken,
    #[error("GitHub refused: {0}")]
    Forbidden(String),
    #[error("not found")]
    NotFound,
    #[error("expired")]
    Expired,
    #[error("GitHub's rate limit is used up{}", lifts_in(*.wait))]
    RateLimited { wait: Option<Duration> },
    #[error("the token's API budget is nearly spent, and the rest is left for others")]
    Reserved,
    #[error("could not reach {host}: {cause}")]
    Unreachable { host: String, cause: String },
    #[error("GitHub did not answer in time")]
    Silent,
    #[error("GitHub answered with status {0}")]
    Server(u16),
    #[error("GitHub's reply was broken: {0}")]
    Broken(String),
    #[error("GitHub did not accept the request: {0}")]
    Rejected(String),
    #[error("it is larger than the limit of {0} MB")]
    TooLarge(u64),
}

fn lifts_in(wait: Option<Duration>) -> String {
    wait.map(|wait| format!(" for another {} min", wait.as_secs().div_ceil(60).max(1)))
        .unwrap_or_default()
}

impl GitHubError {
    /// Whether the same read may well succeed in a moment.
    pub fn is_transient(&self) -> bool {
        matches!(
            self,
            Self::Unreachable { .. } | Self::Silent | Self::Server(_) | Self::Broken(_)
        )
    }

    /// The reason, naming the permission that a refused read needs.
    pub fn needing(&self, permission: &str) -> String {
        match self {
            Self::Forbidden(_) => format!("the token lacks the permission `{permission}`"),
            other => other.to_string(),
        }
    }

    /// What the user can do about it.
    pub fn advice(&self) -> &'static str {
        match self {
            Self::BadToken => "Set GH_TOKEN to a valid token, or run `gh auth login`.",
            Self::Forbidden(_) => {
                "The token needs read access to actions, checks, contents, pull requests and statuses."
            }
            Self::NotFound | Self::Expired => {
                "Check the name, and that the token can see the repository."
            }
            Self::RateLimited { .. } => "Try again when it lifts, or use another token.",
            Self::Reserved => {
                "Try again within the hour, when it is renewed, or use another token."
            }
            Self::Unreachable { .. } => {
                "Check the network, HTTPS_PROXY, and GH_HOST or GITHUB_API_URL."
            }
            Self::Silent | Self::Server(_) | Self::Broken(_) => "Try again in a moment.",
            Self::Rejected(_) | Self::TooLarge(_) => {
                "Check that GH_HOST or GITHUB_API_URL names a current GitHub server."
            }
        }
    }
}

impl From<serde_json::Error> for GitHubError {
    fn from(error: serde_json::Error) -> Self {
        Self::Broken(crate::text::shorten(&error.to_string(), 200))
    }
}
