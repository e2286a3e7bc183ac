use regex::Regex;

use super::{backtest, run};
use crate::stories::*;
use crate::support::world::Job;
use crate::support::{Product, Server, World, fail, log, pass};

const ASLEEP: &str = "sdk.Unavailable: warehouse 7 is still resuming";

fn asleep(test: &str) -> Job {
    fail("unit", log::pytest(test, ASLEEP))
}

fn mixed_history() -> World {
    let mut world = known_flake();
    world
        .pull(2)
        .push(500)
        .ci([wrong_total(), pass("lint")])
        .rerun([pass("unit"), pass("lint")]);
    world
        .pull(3)
        .push(400)
        .ci([asleep("test_stock")])
        .rerun([pass("unit")]);
    world
        .pull(4)
        .push(300)
        .ci([connection_reset()])
        .rerun([connection_reset()])
        .rerun([connection_reset()]);
    world
        .pull(5)
        .push(100)
        .ci([fail("unit", log::tsc("cart.ts"))]);
    world
}

fn shown(world: World) -> [String; 2] {
    let server = Server::start(world);
    let product = Product::new(&server);
    let date = Regex::new(r"\d{4}-\d\d-\d\d").expect("the pattern is valid");
    ["text", "markdown"].map(|format| {
        let printed = product.run(["backtest", "--format", format]).success();
        date.replace_all(&printed, "YYYY-MM-DD").into_owned()
    })
}

#[test]
fn the_result_reads_well() {
    let [text, markdown] = shown(mixed_history());

    insta::assert_snapshot!("as_text", text);
    insta::assert_snapshot!("as_markdown", markdown);
}

#[test]
fn the_symptom_that_it_offers_clears_the_flake() {
    let server = Server::start(mixed_history());
    let product = Product::new(&server);
    let before = run(&product, &[]);
    let pattern = before["missed_flakes"][0]["symptom"].as_str().unwrap();
    product.write(
        "new.toml",
        format!("[[symptoms]]\nid = 'new'\npattern = '{pattern}'"),
    );

    let after = run(&product, &["--config", "new.toml"]);

    assert_eq!(
        [&before["flakes"]["cleared"], &after["flakes"]["cleared"]],
        [1, 2]
    );
}

#[test]
fn no_symptom_is_offered_that_a_real_failure_has_too() {
    let mut world = mixed_history();
    let real = || asleep("test_refund");
    world
        .pull(6)
        .push(90)
        .ci([real()])
        .rerun([real()])
        .rerun([real()]);

    let result = backtest(world, &[]);

    let missed = result["missed_flakes"].as_array().unwrap();
    assert!(
        missed.len() == 2 && missed.iter().all(|flake| flake["symptom"].is_null()),
        "{result:#}"
    );
}

#[test]
fn the_advice_follows_the_rates() {
    let build_error = || fail("unit", log::tsc("cart.ts"));
    let download = || fail("unit", log::failed_download());
    for (real, advice) in [
        (build_error(), "Let the bot rerun"),
        (download(), "Do not let the bot"),
    ] {
        let mut world = green_base();
        for number in 1..=30 {
            let push = world.pull(number).push(2000 - 60 * number as i64);
            match number % 3 {
                0 => push.ci([download()]).rerun([pass("unit")]),
                _ => push
                    .ci([real.clone()])
                    .rerun([real.clone()])
                    .rerun([real.clone()]),
            };
        }

        let result = backtest(world, &[]);

        assert!(
            result["advice"].as_str().unwrap().starts_with(advice),
            "{result:#}"
        );
    }
}

#[test]
fn without_a_failure_it_says_that_it_cannot_tell() {
    let [text, _] = shown(pull_with([pass("unit")]));

    assert!(text.contains("It cannot tell: no job failed"), "{text}");
}

#[test]
fn names_and_errors_stay_text() {
    let name = "\x1b[2J##[error] @all `x`\n::stop::";
    let hostile = || {
        fail(
            name,
            log::pytest("test_a", "sdk.Odd: ``` @all <b> is <still> resuming"),
        )
    };
    let mut world = green_base();
    world.pull(7).push(300).ci([hostile()]).rerun([pass(name)]);
    let reset = || fail(name, log::pytest("test_b", log::CONNECTION_RESET));
    world
        .pull(8)
        .push(200)
        .ci([reset()])
        .rerun([reset()])
        .rerun([reset()]);

    for shown in shown(world) {
        assert!(shown.contains("test_a") && shown.contains("#8"), "{shown}");
        for danger in ["\x1b", "##[", "\n::"] {
            assert!(!shown.contains(danger), "{danger:?} in {shown}");
        }
    }
}

#[test]
fn the_schema_names_every_field_that_is_printed() {
    let result = backtest(mixed_history(), &[]);

    let schema = Product::offline().run(["schema", "backtest"]).json();

    let keys =
        |value: &serde_json::Value| Vec::from_iter(value.as_object().unwrap().keys().cloned());
    assert_eq!(keys(&schema["properties"]), keys(&result));
}
