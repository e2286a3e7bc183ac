//! Which addresses are taken, and what is taken from them. Nothing here sends a request.

use url::Url;

use super::stand_in::{OtherCi, UUID};
use super::*;
use crate::providers::hosts::Service;

#[test]
fn every_form_of_an_address_gives_its_build_and_job() {
    let providers = anonymous(&OtherCi::start());
    let table = "
        https://deck.example/view/gcs/b/logs/post-x/9 prow/b/logs/post-x/9 9
        https://circleci.com/gh/Acme/shop/9?utm_source=x circleci/gh/acme/shop/9 9
        https://app.circleci.com/pipelines/github/acme/shop/3/workflows/UUID/jobs/9 circleci/gh/acme/shop/9 9
        https://app.circleci.com/pipelines/circleci/o/p/3/workflows/UUID circleci/workflow/UUID/ -
        https://app.circleci.com/workflow/UUID/job/UUID circleci/workflow/UUID/UUID UUID
        https://dev.azure.com/acme/My%20Shop/_build/results?buildId=9 azure/acme/my%20shop/9 -
        https://acme.visualstudio.com/shop/_build/results?buildId=9&jobId=UUID azure/acme/shop/9 UUID
        https://buildkite.com/acme/shop/builds/9 buildkite/acme/shop/9 -
        https://buildkite.com/acme/shop/builds/9#UUID/12-40 buildkite/acme/shop/9 UUID
        https://buildkite.com/acme/shop/builds/9/steps/canvas?jid=UUID buildkite/acme/shop/9 UUID
        https://jenkins.example/ci/view/all/job/shop/job/a%252Fb/9/console jenkins/job/shop/job/a%252Fb/9 9";
    for row in table.replace("UUID", UUID).trim().lines() {
        let (url, expected) = row.trim().split_once(' ').unwrap();
        let address = providers.recognise(url).expect(url);
        let job = address.job.as_deref().unwrap_or("-");
        assert_eq!(format!("{} {job}", address.build), expected);
        assert_eq!(Providers::none().recognise(url), None);
    }
}

#[test]
fn a_look_alike_host_or_an_odd_id_is_not_recognised() {
    let providers = anonymous(&OtherCi::start());
    let urls = "
        http://deck.example/view/gs/b/logs/x/9
        https://deck.example/view/s3/b/logs/x/9
        https://deck.example/view/gs/b/logs/x%2F..%2F..%2Fy/9
        https://deck.example/view/gs/b/logs/x/latest
        https://circleci.com.example/gh/acme/shop/9
        https://circleci.com@ci.example/gh/acme/shop/9
        https://me@circleci.com/gh/acme/shop/9
        https://circleci.com:8443/gh/acme/shop/9
        https://circleci.com/workflow/$(id)
        https://dev.azure.com/acme/shop/_build/results?buildId=9/../1
        https://dev.azure.com/acme/a%2F..%2Fb/_build/results?buildId=9
        https://notvisualstudio.com/shop/_build/results?buildId=9
        https://buildkite.com/--help/shop/builds/9
        https://buildkite.com/acme/shop/builds/9#../../x
        https://other.example/ci/job/shop/9/
        http://jenkins.example/ci/job/shop/9/
        https://jenkins.example:8443/ci/job/shop/9/
        https://jenkins.example/ci2/job/shop/9/
        https://jenkins.example/ci/../job/shop/9/
        https://jenkins.example/ci/job/..;/9/
        https://jenkins.example/ci/job/..%252F..%252Fx/9/
        https://jenkins.example/ci/job/shop/lastBuild/";
    for url in urls.split_whitespace() {
        assert_eq!(providers.recognise(url), None, "{url}");
    }
}

#[test]
fn no_jenkins_is_trusted_unless_the_environment_names_it() {
    let providers = providers_with(&OtherCi::start(), &[("JENKINS_URL", "")]);
    assert_eq!(providers.recognise(stand_in::JENKINS), None);
}

#[test]
fn a_check_has_one_name_on_a_pull_request_and_on_the_base() {
    let providers = anonymous(&OtherCi::start());
    let table = "
        https://deck.example/view/gs/b/logs/x/9 | pull-unit | Prow | unit
        https://deck.example/view/gs/b/logs/x/9 | post-unit | Prow | unit
        https://buildkite.com/acme/shop/builds/9 | buildkite/shop/pr | shop | buildkite/shop
        https://buildkite.com/acme/shop/builds/9#UUID | buildkite/shop/pr/unit | shop | buildkite/shop/unit
        https://buildkite.com/acme/shop/builds/9#UUID | buildkite/shop/pr | shop | buildkite/shop/pr
        https://jenkins.example/ci/job/shop/job/PR-7/9 | jenkins/pr-merge | shop | jenkins
        https://jenkins.example/ci/job/shop/job/main/9 | jenkins/branch | shop | jenkins
        https://jenkins.example/ci/job/shop/job/PR-7-head/9 | jenkins/pr-head | shop (unmerged) | jenkins
        https://dev.azure.com/a/b/_build?buildId=9 | CI (new) | CI (new) | CI (new)
        https://dev.azure.com/a/b/_build?buildId=9&jobId=UUID | CI (new) (py (3)) | CI (new) | CI (new) (py (3))";
    for row in table.replace("UUID", UUID).trim().lines() {
        let cells: Vec<&str> = row.trim().split(" | ").collect();
        let address = providers.recognise(cells[0]).expect(row);
        assert_eq!(
            [address.pipeline(cells[1]), address.job_name(cells[1])],
            cells[2..]
        );
    }
}

#[test]
fn a_reply_may_lead_only_to_its_providers_stores() {
    let hosts = Hosts::read(&|_| None);
    for (service, url, is_allowed) in [
        (
            Service::CircleCi,
            "https://circle-production-action-output.s3.amazonaws.com/x",
            true,
        ),
        (
            Service::CircleCi,
            "http://circle-production-action-output.s3.amazonaws.com/x",
            false,
        ),
        (Service::CircleCi, "https://other.s3.amazonaws.com/x", false),
        (Service::CircleCi, "https://notcircleci.com/x", false),
        (
            Service::BuildkiteApi,
            "https://acme.s3.eu-west-1.amazonaws.com/x",
            true,
        ),
        (
            Service::BuildkiteApi,
            "https://s3.amazonaws.com.example/x",
            false,
        ),
        (
            Service::BuildkiteApi,
            "https://s3-1.elb.amazonaws.com/x",
            false,
        ),
        (Service::Storage, "https://circleci.com/x", false),
    ] {
        assert_eq!(
            hosts.allows(service, &Url::parse(url).unwrap()),
            is_allowed,
            "{url}"
        );
    }
}

#[test]
fn an_unusable_replacement_is_an_error_and_not_the_real_host() {
    let url = Url::parse("https://circleci.com/api").unwrap();
    for replacement in ["nonsense", "http://proxy.example"] {
        let hosts =
            Hosts::read(&|name| (name == "CI_FLAKE_CIRCLECI_URL").then(|| replacement.to_owned()));
        assert_fails(
            hosts.destination(Service::CircleCi, &url),
            "CI_FLAKE_CIRCLECI_URL",
        );
    }
}
