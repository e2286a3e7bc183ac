//! Why a provider's answer could not be had.

use super::hosts::Service;

/// Each is shown as a clause of a gap, so none holds a token, a signed address or a reply's text.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum ProviderError {
    /// Says which variable to set, or that it was rejected.
    #[error("{0}")]
    Refused(String),
    /// For test reports, which a job can be judged without.
    #[error("they need a token: set {0}")]
    NeedsAToken(&'static str),
    #[error("the provider does not have it, or no longer does")]
    Gone,
    /// The limit, in megabytes.
    #[error("it is larger than the limit of {0} MB")]
    TooLarge(u64),
    #[error("{0}")]
    Failed(String),
}

impl ProviderError {
    pub(super) fn needs_a_token(service: Service) -> Self {
        Self::NeedsAToken(service.token_variables().unwrap_or_default())
    }

    pub(super) fn not_understood(title: &str) -> Self {
        Self::Failed(format!("the reply of {title} was not understood"))
    }

    pub(super) fn too_many(what: &str, limit: usize) -> Self {
        Self::Failed(format!("there are more than {limit} {what}"))
    }
}
