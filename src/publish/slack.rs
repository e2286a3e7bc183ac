//! A message to a Slack webhook. Its address is a secret, so no error here holds it or a library's
//! account of it.

use std::time::Duration;

use http::{StatusCode, header};
use serde_json::Value;
use url::{Host, Url};

use super::ValidFlakeReport;
use super::issues::with_coverage;
use crate::render::flakes as render;
use crate::report::{FlakeReport, Publication, PublicationOutcome};
use crate::text::regex;

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_TRIES: usize = 3;
const LONGEST_WAIT_SECONDS: u64 = 60;

#[derive(Debug, thiserror::Error)]
pub(crate) enum SlackError {
    #[error("SLACK_WEBHOOK_URL is not set. Set it to the address of a Slack incoming webhook.")]
    NoWebhook,
    #[error("SLACK_WEBHOOK_URL is not an https address. Copy it again from Slack.")]
    BadWebhook,
    #[error(
        "Could not reach Slack, so nothing was sent. Check the network, HTTPS_PROXY and SLACK_WEBHOOK_URL."
    )]
    Unreachable,
    #[error(
        "Slack gave no clear answer, so the message may have arrived. Look in the channel before trying again."
    )]
    Unclear,
    #[error("Slack's rate limit is used up, so nothing was sent. Try again later.")]
    RateLimited,
    #[error(
        "Slack did not take the message: {0}. Check SLACK_WEBHOOK_URL, and that its channel still exists."
    )]
    Refused(String),
}

pub(crate) async fn slack(
    ValidFlakeReport { report, .. }: &ValidFlakeReport,
    dry_run: bool,
) -> Result<Publication, SlackError> {
    Ok(with_coverage(post(report, dry_run).await?, report))
}

async fn post(report: &FlakeReport, dry_run: bool) -> Result<Publication, SlackError> {
    let webhook = if dry_run {
        None
    } else {
        Some(Webhook::from_environment()?)
    };
    let Some(message) = render::slack(report) else {
        return Ok(Publication::skipped(if report.coverage.complete {
            "No test is new or quarantined, so there is no message."
        } else {
            "There is nothing for a message yet."
        }));
    };
    let Some(webhook) = webhook else {
        return Ok(Publication::planned(
            PublicationOutcome::Created,
            "Would send the message.",
            &format!("{message:#}"),
        ));
    };
    webhook.send(&message).await?;
    Ok(Publication::new(
        PublicationOutcome::Created,
        "Sent the message to Slack.",
        None,
    ))
}

/// It has no `Debug`, so that it cannot be printed.
struct Webhook(Url);

impl Webhook {
    fn from_environment() -> Result<Self, SlackError> {
        match std::env::var("SLACK_WEBHOOK_URL")
            .unwrap_or_default()
            .trim()
        {
            "" => Err(SlackError::NoWebhook),
            address => Self::parse(address).ok_or(SlackError::BadWebhook),
        }
    }

    fn parse(address: &str) -> Option<Self> {
        let webhook = Self(Url::parse(address).ok()?);
        (webhook.0.scheme() == "https" || (webhook.0.scheme() == "http" && webhook.is_loopback()))
            .then_some(webhook)
    }

    fn is_loopback(&self) -> bool {
        self.0.host().is_some_and(|host| match host {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        })
    }

    /// A channel cannot be looked at, so only a 429, which is sure to have posted nothing, is
    /// followed by another try.
    async fn send(&self, message: &Value) -> Result<(), SlackError> {
        let builder = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .timeout(TIMEOUT);
        let builder = if self.is_loopback() {
            builder.no_proxy()
        } else {
            builder
        };
        let client = builder.build().map_err(|_| SlackError::Unreachable)?;
        for tries_left in (0..MAX_TRIES).rev() {
            let request = client
                .post(self.0.clone())
                .header(header::CONTENT_TYPE, "application/json");
            let reply = request.body(message.to_string()).send().await;
            let reply = reply.map_err(|error| {
                if error.is_connect() {
                    SlackError::Unreachable
                } else {
                    SlackError::Unclear
                }
            })?;
            match reply.status() {
                status if status.is_success() => return Ok(()),
                status if status.is_server_error() => return Err(SlackError::Unclear),
                StatusCode::TOO_MANY_REQUESTS => match seconds_to_wait(&reply) {
                    seconds @ ..=LONGEST_WAIT_SECONDS if tries_left > 0 => {
                        tokio::time::sleep(Duration::from_secs(seconds)).await;
                    }
                    _ => break,
                },
                _ => return Err(self.refusal(reply).await),
            }
        }
        Err(SlackError::RateLimited)
    }

    /// Slack's reason is a word such as `no_service`. Anything else could be a page that repeats
    /// the address.
    async fn refusal(&self, mut reply: reqwest::Response) -> SlackError {
        let start = reply.chunk().await.ok().flatten().unwrap_or_default();
        let reason = std::str::from_utf8(&start).ok().filter(|word| {
            regex!("^[a-z_]{1,60}$").is_match(word) && !self.0.as_str().contains(word)
        });
        let reason = reason.map(|word| format!(", {word}")).unwrap_or_default();
        SlackError::Refused(format!("status {}{reason}", reply.status().as_u16()))
    }
}

fn seconds_to_wait(reply: &reqwest::Response) -> u64 {
    reply
        .headers()
        .get(header::RETRY_AFTER)
        .and_then(|value| value.to_str().ok()?.parse().ok())
        .unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_webhook_is_https_or_on_this_machine() {
        for address in [
            "https://hooks.example/a",
            "http://127.0.0.1:1/a",
            "http://[::1]/a",
            "http://localhost/a",
        ] {
            assert!(Webhook::parse(address).is_some(), "{address}");
        }
        for address in [
            "http://hooks.example/a",
            "http://127.0.0.1.example/a",
            "ftp://localhost/a",
            "hooks",
        ] {
            assert!(Webhook::parse(address).is_none(), "{address}");
        }
    }
}
