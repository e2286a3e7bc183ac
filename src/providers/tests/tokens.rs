//! Where tokens go, where replies may lead, and what a refusal says.

use std::collections::BTreeSet;

use serde_json::json;

use super::stand_in::*;
use super::*;

#[tokio::test]
async fn each_token_goes_to_its_own_provider_alone_and_to_no_signed_address() {
    let ci = OtherCi::start();
    for provider in PROVIDERS {
        log(&with_tokens(&ci), &ci.failed_build(provider, HEAD, "").url)
            .await
            .unwrap();
    }

    let sent: BTreeSet<String> = ci
        .seen("")
        .into_iter()
        .filter_map(|seen| {
            Some(format!(
                "{} {}",
                seen.url.split('/').nth(2)?,
                seen.credential?
            ))
        })
        .collect();

    let expected = [
        "api.buildkite.com authorization: Bearer kite-secret",
        "circleci.com circle-token: circle-secret",
        "dev.azure.com authorization: Basic OmF6dXJlLXNlY3JldA==",
        "jenkins.example authorization: Basic YWRhOmplbmtpbnMtc2VjcmV0",
    ];
    assert_eq!(Vec::from_iter(sent), expected);
    assert_eq!(ci.seen(CIRCLECI_OUTPUT)[0].credential, None);
}

#[tokio::test]
async fn a_token_follows_a_redirect_only_within_its_own_origin() {
    let ci = OtherCi::start();
    let posted = ci.failed_build("buildkite", HEAD, "");
    let (moved, stored) = (
        "https://api.buildkite.com/moved",
        "https://storage.googleapis.com/b/log",
    );
    ci.on(&posted.log_url, Reply::redirect("/moved"));
    ci.on(moved, Reply::redirect(stored));
    ci.on(stored, Reply::text("stored"));

    assert_eq!(log(&with_tokens(&ci), &posted.url).await.unwrap(), "stored");

    assert!(ci.seen(moved)[0].credential.is_some());
    assert_eq!(ci.seen(stored)[0].credential, None);
}

#[tokio::test]
async fn no_redirect_and_no_output_address_leads_to_another_host() {
    let ci = OtherCi::start();
    ci.on("stranger:*", Reply::text("[]"));
    for provider in PROVIDERS {
        let posted = ci.failed_build(provider, HEAD, "");
        ci.on(&posted.log_url, Reply::redirect(&ci.stranger));
        ci.on(
            format!("{BUILDKITE_FILES}/*"),
            Reply::redirect(&ci.stranger),
        );
        assert!(
            log(&with_tokens(&ci), &posted.url).await.is_err(),
            "{provider}"
        );
    }
    let url = ci.failed_build("circleci", HEAD, "").url;
    let action = json!({"failed": true, "output_url": format!("{}/?secret", ci.stranger)});
    ci.on(
        CIRCLECI,
        Reply::json(
            json!({"vcs_revision": HEAD, "outcome": "failed", "steps": [{"actions": [action]}]}),
        ),
    );

    assert_fails(log(&with_tokens(&ci), &url).await, "not trusted");

    assert!(ci.seen("stranger:").is_empty());
}

#[tokio::test]
async fn jenkins_cannot_lead_out_of_its_own_path() {
    let ci = OtherCi::start();
    let posted = ci.failed_build("jenkins", HEAD, "");
    ci.on(&posted.log_url, Reply::redirect("/other/log"));

    assert_fails(
        log(&with_tokens(&ci), &posted.url).await,
        "JENKINS_API_TOKEN",
    );

    assert!(ci.seen("https://jenkins.example/other").is_empty());
}

#[tokio::test]
async fn a_refusal_names_the_variable_to_set_or_says_that_it_was_rejected() {
    let ci = OtherCi::start();
    let urls = PROVIDERS.map(|provider| ci.failed_build(provider, HEAD, "").url);
    ci.refuse_all();
    assert_fails(build(&anonymous(&ci), &urls[0]).await, "not public");
    let variables = [
        "CIRCLE_TOKEN",
        "AZURE_DEVOPS_EXT_PAT",
        "BUILDKITE_API_TOKEN",
        "JENKINS_USER_ID and JENKINS_API_TOKEN",
    ];
    for (url, variable) in urls[1..].iter().zip(variables) {
        for (providers, words) in [
            (anonymous(&ci), format!("set {variable}")),
            (with_tokens(&ci), format!("{variable} was rejected")),
        ] {
            let outcome = build(&providers, url).await;
            assert!(
                matches!(outcome, Err(ProviderError::Refused(_))),
                "{outcome:?}"
            );
            assert_fails(outcome, &words);
        }
    }
}

#[tokio::test]
async fn a_page_for_signing_in_is_never_taken_for_a_log() {
    let ci = OtherCi::start();
    let posted = ci.failed_build("azure", HEAD, "");
    ci.on(
        &posted.log_url,
        Reply::text("<html>").header("content-type", "text/html"),
    );
    assert_fails(
        log(&anonymous(&ci), &posted.url).await,
        "set AZURE_DEVOPS_EXT_PAT",
    );
}

#[tokio::test]
async fn a_public_project_is_read_despite_a_stale_token() {
    for provider in PROVIDERS {
        let ci = OtherCi::start();
        let url = ci.failed_build(provider, HEAD, "1 failed").url;
        ci.with_token("https://*", Reply::status(401));
        assert!(
            log(&with_tokens(&ci), &url)
                .await
                .expect(provider)
                .contains("1 failed")
        );
    }
}

#[tokio::test]
async fn a_project_that_refused_is_not_asked_again_and_another_is() {
    let ci = OtherCi::start();
    ci.refuse_all();
    let providers = anonymous(&ci);
    for build_path in ["a/1", "a/2", "b/1"] {
        let url = format!("https://jenkins.example/ci/job/{build_path}/");
        assert_fails(build(&providers, &url).await, "JENKINS_API_TOKEN");
    }
    assert_eq!(ci.seen("").len(), 2);
}

#[tokio::test]
async fn a_buildkite_token_of_another_organization_leaves_the_public_routes() {
    let ci = OtherCi::start();
    let url = ci.failed_build("buildkite", HEAD, "1 failed").url;
    ci.on("https://api.buildkite.com/*", Reply::status(404));
    assert!(
        log(&with_tokens(&ci), &url)
            .await
            .unwrap()
            .contains("1 failed")
    );

    ci.on("https://buildkite.com/*", Reply::status(403));
    assert_fails(
        build(&with_tokens(&ci), &url).await,
        "of another organization",
    );
}
