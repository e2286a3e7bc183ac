//! A failing status is followed to the CI system that posted it.

use serde_json::json;

use crate::stories::*;
use crate::support::providers::{self, OtherCi, PROVIDERS, Posted, Reply, TOKENS};
use crate::support::{Product, Report, Server, log};

const EXTERNAL: &str = "external_unknown external check_external";

/// Number 7 has one failing status, whose build is of its head unless `tested` names another commit.
struct Story {
    github: Server,
    ci: OtherCi,
    posted: Posted,
}

impl Story {
    fn new(provider: &str, tested: Option<&str>) -> Self {
        let (mut world, ci) = (green_base(), OtherCi::start());
        let head = world.pull(7).push(60).sha();
        let output = log::output_of(&log::pytest("test_total", log::WRONG_TOTAL));
        let posted = ci.failed_build(provider, tested.unwrap_or(&head), &output);
        world
            .pull(7)
            .head()
            .status(posted.name, "failure", "Failed")
            .linking_to(&posted.url);
        Self {
            github: Server::start(world),
            ci,
            posted,
        }
    }

    fn product(&self) -> Product {
        let variables = self.ci.variables.iter();
        variables.fold(Product::new(&self.github), |product, (name, value)| {
            product.env(name, value)
        })
    }

    fn product_with_tokens(&self) -> Product {
        TOKENS
            .into_iter()
            .fold(self.product(), |product, (name, value)| {
                product.env(name, value)
            })
    }

    fn report(&self) -> Report {
        self.product().run(["7"]).report()
    }
}

#[test]
fn a_failing_test_is_found_at_each_provider_and_no_token_is_shown() {
    for provider in PROVIDERS {
        let story = Story::new(provider, None);

        let outcome = story.product_with_tokens().run(["7"]);

        let report = outcome.report();
        let check = report.check(story.posted.name);
        assert_eq!(check["provider"], provider);
        assert_eq!(report.verdict(story.posted.name), REAL, "{report:?}");
        assert!(check.to_string().contains("test_total"), "{report:?}");
        assert!(!format!("{outcome:?}").contains("secret"));
    }
}

#[test]
fn a_refusal_leaves_the_check_external_and_the_gap_says_what_to_set() {
    let advice = [
        "not public",
        "CIRCLE_TOKEN",
        "AZURE_DEVOPS_EXT_PAT",
        "BUILDKITE_API_TOKEN",
        "JENKINS_API_TOKEN",
    ];
    for (provider, advice) in PROVIDERS.into_iter().zip(advice) {
        let story = Story::new(provider, None);
        story.ci.refuse_all();

        let report = story.report();

        assert_eq!(report.verdict(story.posted.name), EXTERNAL, "{provider}");
        for part in ["gaps", "next_step"] {
            assert!(report[part].to_string().contains(advice), "{report:?}");
        }
    }
}

#[test]
fn the_build_of_another_commit_is_not_followed() {
    for provider in PROVIDERS {
        let story = Story::new(provider, Some(&"9".repeat(40)));

        let report = story.report();

        assert_eq!(report.verdict(story.posted.name), EXTERNAL, "{provider}");
        assert!(!report.0.to_string().contains("test_total"), "{report:?}");
    }
}

#[test]
fn a_log_that_is_gone_is_unknown() {
    for provider in PROVIDERS {
        let story = Story::new(provider, None);
        story.ci.on(&story.posted.log_url, Reply::status(404));
        story.ci.on(
            format!("{}/*", providers::BUILDKITE_FILES),
            Reply::status(404),
        );

        let report = story.report();

        assert_eq!(report.verdict(story.posted.name), UNKNOWN, "{report:?}");
    }
}

#[test]
fn no_external_asks_nobody() {
    for provider in PROVIDERS {
        let story = Story::new(provider, None);

        let report = story
            .product_with_tokens()
            .run(["7", "--no-external"])
            .report();

        assert_eq!(report.verdict(story.posted.name), EXTERNAL, "{provider}");
        assert!(story.ci.seen("").is_empty(), "{provider}");
    }
}

#[test]
fn a_jenkins_that_the_environment_does_not_name_is_not_asked() {
    let story = Story::new("jenkins", None);

    let report = story
        .product_with_tokens()
        .without("JENKINS_URL")
        .run(["7"])
        .report();

    assert_eq!(report.verdict(story.posted.name), EXTERNAL);
    assert!(report["next_step"].to_string().contains("JENKINS_URL"));
    assert!(story.ci.seen("").is_empty());
}

#[test]
fn a_test_that_only_the_providers_results_name_is_found() {
    let story = Story::new("jenkins", None);
    let case = json!({"className": "tests.test_tax", "name": "test_rate", "status": "FAILED", "errorDetails": "KeyError: 'rate'"});
    let results = Reply::json(json!({"suites": [{"cases": [case]}]}));
    story.ci.on(
        format!("{}/testReport/api/json", providers::JENKINS),
        results,
    );
    let log = "[Pipeline] Start of Pipeline\n[Pipeline] sh\n+ ./check\n[Pipeline] End of Pipeline\n\
               ERROR: script returned exit code 1\nFinished: FAILURE\n";
    story.ci.on(&story.posted.log_url, Reply::text(log));

    let report = story.report();

    assert!(
        report
            .check(story.posted.name)
            .to_string()
            .contains("test_rate"),
        "{report:?}"
    );
}

#[test]
fn doctor_says_which_tokens_are_set_and_asks_no_provider() {
    let story = Story::new("circleci", None);
    let product = story.product().env("CIRCLE_TOKEN", "circle-secret");
    let product = product.env("JENKINS_URL", "https://ada:secret@jenkins.example/ci");

    let printed = product.run(["doctor"]).success();

    let expected = "a token is set for CircleCI; none for Azure Pipelines (AZURE_DEVOPS_EXT_PAT), \
                    Buildkite (BUILDKITE_API_TOKEN), Jenkins (JENKINS_USER_ID and JENKINS_API_TOKEN); \
                    the Jenkins at https://jenkins.example/ci/ is trusted";
    assert!(
        printed.contains(expected) && !printed.contains("secret"),
        "{printed}"
    );
    assert!(story.ci.seen("").is_empty());
}

#[test]
fn doctor_warns_of_a_jenkins_address_that_cannot_be_used() {
    let story = Story::new("jenkins", None);

    let printed = story
        .product()
        .env("JENKINS_URL", "jenkins.example")
        .run(["doctor"])
        .success();

    assert!(
        printed.contains("Set JENKINS_URL to a whole address"),
        "{printed}"
    );
}
