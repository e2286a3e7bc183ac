//! Replies that fail, stop short, or are too large or too many.

use super::stand_in::*;
use super::*;

#[tokio::test]
async fn a_download_that_is_cut_starts_again_with_a_new_reader() {
    let ci = OtherCi::start();
    let posted = ci.failed_build("jenkins", HEAD, "");
    ci.on(&posted.log_url, Reply::text("the whole log"));
    ci.once(&posted.log_url, Reply::text("the whole log").cut());
    assert_eq!(
        log(&anonymous(&ci), &posted.url).await.unwrap(),
        "the whole log"
    );
}

#[tokio::test]
async fn a_download_that_is_always_cut_is_an_error_after_three_tries() {
    let ci = OtherCi::start();
    let posted = ci.failed_build("prow", HEAD, "");
    ci.on(&posted.log_url, Reply::gzip("the whole log").cut());
    assert_fails(log(&anonymous(&ci), &posted.url).await, "cut short");
    assert_eq!(ci.seen(&posted.log_url).len(), 3);
}

#[tokio::test]
async fn a_passing_fault_is_tried_again_unless_the_wait_is_long() {
    let ci = OtherCi::start();
    let url = ci.failed_build("circleci", HEAD, "").url;
    for fault in [
        Reply::status(503),
        Reply::status(429).header("retry-after", "0"),
    ] {
        ci.once(CIRCLECI, fault);
        assert_eq!(build(&anonymous(&ci), &url).await.unwrap().commits, [HEAD]);
    }
    ci.once(CIRCLECI, Reply::status(429).header("retry-after", "3600"));
    assert_fails(build(&anonymous(&ci), &url).await, "HTTP 429");
}

#[tokio::test]
async fn a_log_over_the_limit_is_an_error_however_well_it_is_packed() {
    let ci = OtherCi::start();
    let large = "x".repeat(1024 * 1024 + 1);
    for reply in [Reply::gzip(&large), Reply::text(large)] {
        for provider in PROVIDERS {
            let posted = ci.failed_build(provider, HEAD, "");
            ci.on(&posted.log_url, reply.clone());
            let outcome = log(&with_tokens(&ci), &posted.url).await;
            assert!(
                matches!(outcome, Err(ProviderError::TooLarge(1))),
                "{provider}"
            );
        }
    }
}

#[tokio::test]
async fn a_missing_build_is_gone_and_a_garbled_one_is_not_quoted() {
    let ci = OtherCi::start();
    for provider in PROVIDERS {
        let url = ci.failed_build(provider, HEAD, "").url;
        ci.on("https://*", Reply::status(404));
        assert!(
            matches!(
                build(&with_tokens(&ci), &url).await,
                Err(ProviderError::Gone)
            ),
            "{provider}"
        );
        ci.on("https://*", Reply::text("secret"));
        assert_fails(build(&with_tokens(&ci), &url).await, "not understood");
    }
}

#[tokio::test]
async fn redirects_in_a_circle_end() {
    let ci = OtherCi::start();
    let posted = ci.failed_build("prow", HEAD, "");
    ci.on(&posted.log_url, Reply::redirect(&posted.log_url));
    assert_fails(
        log(&anonymous(&ci), &posted.url).await,
        "redirected too often",
    );
}

#[tokio::test]
async fn past_fifty_requests_buildkite_is_read_from_its_site_or_not_at_all() {
    let ci = OtherCi::start();
    let (providers, url) = (with_tokens(&ci), ci.failed_build("buildkite", HEAD, "").url);
    for _ in 0..52 {
        build(&providers.fresh(), &url).await.unwrap();
    }
    assert_eq!(ci.seen(BUILDKITE_API).len(), 50);

    ci.on("https://buildkite.com/*", Reply::status(403));
    assert_fails(build(&providers, &url).await, "50 requests a minute");
}

#[tokio::test]
async fn after_a_429_buildkites_api_is_left_alone() {
    let ci = OtherCi::start();
    let url = ci.failed_build("buildkite", HEAD, "1 failed").url;
    ci.once(
        BUILDKITE_API,
        Reply::status(429).header("ratelimit-user-reset", "59"),
    );
    assert!(
        log(&with_tokens(&ci), &url)
            .await
            .unwrap()
            .contains("1 failed")
    );
    assert_eq!(ci.seen(BUILDKITE_API).len(), 1);
}
