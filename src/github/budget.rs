//! Staying within a token's hourly budget.

use std::sync::Arc;

use super::actions::Budgets;
use super::transport::{Api, Spending, Transport};
use super::{GitHub, GitHubError, Reserve};

impl GitHub {
    /// To be called before many requests leave at once. Asking is free, and a server without rate
    /// limits refuses it.
    pub async fn learn_the_budget(&self) {
        if let Ok(Budgets { core, graphql }) = self.budgets().await {
            let limits = &self.transport.link.limits;
            limits.assume_budget(Api::Rest, core.remaining, core.limit);
            if let Some(points) = graphql {
                limits.assume_budget(Api::GraphQl, points.remaining, points.limit);
            }
        }
    }

    /// A handle with patience of its own, which is refused what would come out of `reserve`.
    pub fn keeping(&self, reserve: Reserve) -> Result<Self, GitHubError> {
        let mut transport = Transport::new(self.transport.link.clone())?;
        transport.spending = Spending::keeping(Some(reserve));
        Ok(Self {
            transport: Arc::new(transport),
            ..self.clone()
        })
    }

    /// Refuses any request once this handle has made so many.
    pub fn cap_requests(&self, most: usize) {
        self.transport.spending.cap(most);
    }

    /// To REST and GraphQL, without those that GitHub does not charge for.
    pub fn requests_made(&self) -> usize {
        self.transport.spending.requests()
    }

    /// Whether a read was left out to keep the reserve or the cap.
    pub fn met_the_reserve(&self) -> bool {
        self.transport.spending.was_refused()
    }

    /// How many more REST requests may be spent, which leaves a reserve for the token's other users.
    ///
    /// A handle of shared reads cannot know what the others will spend, or have read already. So it
    /// plans without a limit, and is refused each request that would come out of the reserve.
    pub fn spare_requests(&self) -> usize {
        if self.shared.is_some() {
            return usize::MAX;
        }
        self.transport.spending.spare(&self.transport.link.limits)
    }
}
