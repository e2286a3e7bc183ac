//! Logs and artifacts: the API redirects to a signed address, which is streamed without the token.

use tokio::time::Instant;

use super::{MAX_REDIRECTS, Request, Transport, redirect_target};
use crate::github::GitHubError;
use crate::github::sinks::Sink;

/// A server that drips bytes is never silent, so a download has a limit of its own.
const MAX_DOWNLOAD_TIME: std::time::Duration = std::time::Duration::from_secs(600);

impl Transport {
    /// Feeds the file behind `url` to a sink. Each try asks the API again, since the address lasts a minute, and
    /// starts a new sink, so that half a file is never taken for the whole.
    pub async fn download<S: Sink>(
        &self,
        url: &str,
        max_megabytes: u64,
        new_sink: impl Fn() -> S,
    ) -> Result<S, GitHubError> {
        self.retrying(|| async {
            let mut sink = new_sink();
            let reply = self.send(&Request::get(url.to_owned())).await?;
            match reply.redirect {
                Some(signed) => {
                    self.stream(signed, max_megabytes, |bytes| sink.feed(bytes))
                        .await?
                }
                None => sink.feed(&reply.body),
            }
            sink.check_whole().map(|()| sink)
        })
        .await
    }

    async fn stream(
        &self,
        mut url: url::Url,
        max_megabytes: u64,
        mut feed: impl FnMut(&[u8]),
    ) -> Result<(), GitHubError> {
        let _slot = self.link.slots.acquire().await;
        let start = Instant::now();
        for _ in 0..MAX_REDIRECTS {
            let mut response = self
                .in_time(&url, self.link.http.get(url.clone()).send())
                .await?;
            if let Some(target) = redirect_target(&url, response.status(), response.headers()) {
                url = target;
                continue;
            }
            match response.status().as_u16() {
                200 => {}
                404 => return Err(GitHubError::NotFound),
                // A 403 here is a signature that ran out, which the next try renews.
                status => return Err(GitHubError::Server(status)),
            }
            let mut size = 0;
            let declared = response.content_length().unwrap_or(0);
            while let Some(chunk) = self.in_time(&url, response.chunk()).await? {
                size += chunk.len() as u64;
                if size.max(declared) > max_megabytes << 20 {
                    return Err(GitHubError::TooLarge(max_megabytes));
                }
                if start.elapsed() > MAX_DOWNLOAD_TIME {
                    self.patience.lose_time_since(start);
                    return Err(GitHubError::Silent);
                }
                feed(&chunk);
            }
            // The address is signed, so only its host is told.
            let (host, took) = (url.host_str().unwrap_or_default(), start.elapsed());
            tracing::debug!("downloaded {size} bytes from {host} in {took:.0?}");
            return Ok(());
        }
        Err(GitHubError::Rejected("too many redirects".to_owned()))
    }
}
