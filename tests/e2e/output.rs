//! The formats of a report, and the files that it can be saved in and made from.

use crate::stories::*;
use crate::support::{Product, Server, fail, log, pass};

/// A known flake, a type error, a gate and a status.
fn server() -> Server {
    let mut world = known_flake();
    world
        .commit(300)
        .ci([pass("unit"), pass("types"), pass("ci-ok")]);
    let push = world.pull(7).files(["src/basket.ts"]).push(60).status(
        "ci/packaging",
        "failure",
        "Too large",
    );
    push.ci([
        wrong_total(),
        fail("types", log::tsc("src/basket.ts")),
        fail("ci-ok", log::gate()),
    ]);
    world.require("ci-ok");
    Server::start(world)
}

fn report_as(format: &str) -> String {
    Product::new(&server())
        .run(["7", "--format", format])
        .success()
}

#[test]
fn the_report_as_json() {
    insta::assert_snapshot!(report_as("json"));
}

#[test]
fn the_report_as_markdown() {
    insta::assert_snapshot!(report_as("markdown"));
}

#[test]
fn the_report_as_text() {
    insta::assert_snapshot!(report_as("text"));
}

#[test]
fn text_in_a_pipe_wraps_at_columns() {
    let server = server();
    let text_at = |columns: &str| {
        let product = Product::new(&server).env("COLUMNS", columns);
        product.run(["7", "--format", "text"]).success()
    };

    let narrow = text_at("50");

    let mut prose = narrow.lines().filter(|line| !line.contains("acme/shop"));
    assert!(prose.all(|line| line.chars().count() <= 50), "{narrow}");
    assert_eq!(text_at("0"), text_at("100"));
    assert_eq!(text_at("wide"), text_at("100"));
}

#[test]
fn a_pipe_gets_json_and_no_progress() {
    let outcome = Product::new(&server()).run(["7"]);

    assert_eq!(
        (outcome.stdout, outcome.stderr),
        (report_as("json"), String::new())
    );
}

#[test]
fn render_gives_a_saved_report_the_same_words_offline() {
    let json = report_as("json");
    let product = Product::offline().without("GH_TOKEN");
    product.write("report.json", &json);

    assert_eq!(
        product
            .run(["render", "report.json", "--format", "markdown"])
            .success(),
        report_as("markdown")
    );
    assert_eq!(
        product
            .run_with_input(["render", "-", "--format", "text"], &json)
            .success(),
        report_as("text")
    );
}

#[test]
fn the_schema_describes_every_field_of_a_report() {
    let report = Product::new(&server()).run(["7"]).json();

    let schema = Product::offline().run(["schema", "report"]).json();

    for field in report.as_object().unwrap().keys() {
        assert!(
            schema["properties"].get(field).is_some(),
            "the schema lacks {field}"
        );
    }
    for field in schema["required"].as_array().unwrap() {
        assert!(
            report.get(field.as_str().unwrap()).is_some(),
            "the report lacks {field}"
        );
    }
}

#[test]
fn a_saved_snapshot_gives_the_same_report_offline() {
    let server = server();
    let online = Product::new(&server);
    let report = online
        .run(["7", "--save-snapshot", "evidence.json"])
        .report();
    let offline = Product::offline().without("GH_TOKEN").without("GH_REPO");
    offline.write("evidence.json", online.read("evidence.json"));

    assert_eq!(
        offline.run(["--snapshot", "evidence.json"]).report(),
        report
    );
}

#[test]
fn the_table_says_when_the_flake_is_another_test_than_the_one_that_blocks() {
    let mut world = known_flake();
    let tests = [
        ("test_total", log::WRONG_TOTAL),
        ("test_tax", "KeyError: 'tax'"),
    ];
    let job = fail("unit", log::pytest_failures(&tests));
    world.pull(7).push(60).ci([job]);
    let server = Server::start(world);

    let text = Product::new(&server)
        .run(["7", "--format", "markdown"])
        .success();

    assert!(text.contains("[another test is flaky]"), "{text}");
    assert!(!text.contains("flaky elsewhere"), "{text}");
}

#[test]
fn a_closed_pull_request_is_recommended_its_next_step() {
    let mut world = pull_with([wrong_total()]);
    world.pull(7).merge(10);
    let server = Server::start(world);

    let text = Product::new(&server)
        .run(["7", "--format", "markdown"])
        .success();

    assert!(text.contains("Recommendation\n\nNothing to do"), "{text}");
}
