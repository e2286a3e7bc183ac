//! The triage file and its gate.
#![cfg(unix)]

use std::process::Stdio;

use serde_json::{Value, json};

use crate::repeat::{ALTERNATES, commit, in_a_repository, product, repeat};
use crate::support::Product;

const FILE: &str = ".ci-flake/triage.json";

fn deferral() -> Value {
    json!({"valid": false, "failed_checks": ["unit"], "disposition": {"kind": "deferred_nondeterministic", "check_id": "cart"}})
}

fn with(mut verdict: Value, field: &str, value: Value) -> Value {
    verdict[field] = value;
    verdict
}

fn recorded(outcomes: &str) -> Product {
    let product = in_a_repository();
    product
        .run([
            "triage",
            "record",
            "--check-id",
            "cart",
            "--outcomes",
            outcomes,
        ])
        .success();
    product
}

fn stored(product: &Product) -> Value {
    serde_json::from_str(&product.read(FILE)).expect("the triage file is JSON")
}

fn gate(product: &Product, verdict: &Value) -> (Option<i32>, Value) {
    let outcome = product.run_with_input(
        ["triage", "gate", "--check-id", "cart", "--verdict", "-"],
        &verdict.to_string(),
    );
    (outcome.code, outcome.json())
}

#[track_caller]
fn assert_refused(product: &Product, verdict: &Value, why: &str) {
    let (code, decision) = gate(product, verdict);
    assert_eq!(code, Some(1), "{decision}");
    assert_eq!(
        [
            &decision["valid"],
            &decision["deferred"],
            &decision["non_green_outcome"]
        ],
        [false, false, true]
    );
    assert!(
        decision["reason"]
            .as_str()
            .is_some_and(|reason| reason.contains(why)),
        "{decision}"
    );
}

#[test]
fn a_plain_valid_verdict_is_green() {
    let green = json!({"valid": true, "deferred": false, "non_green_outcome": false});

    assert_eq!(
        gate(
            &product(),
            &json!({"valid": true, "recommendation": "merge"})
        ),
        (Some(0), green)
    );
}

#[test]
fn mixed_runs_on_this_commit_are_deferred_recorded_and_not_green() {
    let product = in_a_repository();
    repeat(&product, &["-k", "2", "--check-id", "cart"], ALTERNATES);

    let (code, decision) = gate(&product, &deferral());

    assert_eq!(code, Some(0), "{decision}");
    assert_eq!(
        [
            &decision["valid"],
            &decision["deferred"],
            &decision["non_green_outcome"]
        ],
        [false, true, true]
    );
    assert_eq!(
        stored(&product)["deferrals"]["cart"]["reason"],
        decision["reason"]
    );
    product.run(["triage", "validate"]).success();

    repeat(&product, &["-k", "2", "--check-id", "cart"], "exit 1");
    assert_eq!(stored(&product)["deferrals"], json!({}));
}

#[test]
fn no_other_verdict_gets_through_on_good_evidence() {
    let product = recorded("pass,fail");
    let claim = |kind: &str, id: &str| {
        with(
            deferral(),
            "disposition",
            json!({"kind": kind, "check_id": id}),
        )
    };
    for (verdict, why) in [
        (with(deferral(), "valid", json!(true)), "nothing to defer"),
        (
            with(deferral(), "recommendation", json!("revise")),
            "recommends",
        ),
        (
            json!({"valid": true, "recommendation": "Block"}),
            "recommends",
        ),
        (with(deferral(), "failed_checks", json!([])), "must name"),
        (
            with(deferral(), "disposition", Value::Null),
            "claims no deferral",
        ),
        (
            claim("deferred_nondeterministic", "orders"),
            "another check",
        ),
        (
            with(deferral(), "failed_checks", json!(["lint", "cart"])),
            "other failed checks",
        ),
        (
            with(deferral(), "failed_checks", json!(["CI / cart", "lint"])),
            "other failed checks",
        ),
        (
            with(
                deferral(),
                "failed_checks",
                json!(["CI / cart", "Web / cart"]),
            ),
            "other failed checks",
        ),
        (claim("not_reproduced", "cart"), "Only a nondeterministic"),
        (json!({"valid": "true"}), "cannot be read"),
    ] {
        assert_refused(&product, &verdict, why);
    }
}

#[test]
fn only_mixed_runs_can_be_deferred() {
    for (outcomes, why) in [
        ("fail,fail", "must be fixed"),
        ("pass,pass", "No run failed"),
        ("fail", "insufficient"),
    ] {
        assert_refused(&recorded(outcomes), &deferral(), why);
    }
    assert_refused(&in_a_repository(), &deferral(), "no triage file");
}

#[test]
fn evidence_of_other_code_cannot_be_deferred() {
    let product = recorded("pass,fail");
    product.write("tracked.txt", "edited\n");
    assert_refused(&product, &deferral(), "have changed");

    let product = recorded("pass,fail");
    commit(&product);
    assert_refused(&product, &deferral(), "another commit");
}

#[test]
fn an_edited_file_neither_validates_nor_defers() {
    let mixed = json!("deferred_nondeterministic");
    for (outcomes, edits) in [
        ("fail,fail", vec![("/disposition", mixed.clone())]),
        (
            "fail,fail",
            vec![
                ("/disposition", mixed),
                ("/runs/0/passed", json!(true)),
                ("/passes", json!(1)),
                ("/failures", json!(1)),
            ],
        ),
        ("pass,fail", vec![("/check_id", json!("orders"))]),
    ] {
        let product = recorded(outcomes);
        let mut file = stored(&product);
        edits
            .into_iter()
            .for_each(|(field, value)| *file["checks"]["cart"].pointer_mut(field).unwrap() = value);
        product.write(FILE, file.to_string());

        assert_eq!(product.run(["triage", "validate"]).code, Some(1));
        assert_refused(&product, &deferral(), "does not add up");
    }
}

#[test]
fn a_corrupt_or_newer_file_is_refused_and_left_alone() {
    for text in ["{\"checks\": ", "{\"schema_version\": 2}"] {
        let product = product();
        product.write(FILE, text);

        assert_refused(&product, &deferral(), "left as it is");
        assert!(
            product
                .run(["repeat", "--", "true"])
                .error()
                .contains("left as it is")
        );
        assert_eq!(product.read(FILE), text);
    }
}

#[test]
fn writers_at_the_same_time_all_keep_their_entries() {
    let product = product();
    let record = |id: usize| {
        let mut command = product.command();
        command
            .args([
                "triage",
                "record",
                "--outcomes",
                "pass,fail",
                "--check-id",
                &id.to_string(),
            ])
            .stdout(Stdio::null());
        command.spawn().unwrap()
    };

    let writers: Vec<_> = (0..8).map(record).collect();

    writers
        .into_iter()
        .for_each(|mut writer| assert!(writer.wait().unwrap().success()));
    assert_eq!(stored(&product)["checks"].as_object().unwrap().len(), 8);
}

#[test]
fn the_sample_of_version_1_opens_whole() {
    let sample = include_str!("../../fixtures/triage/v1.json");
    let product = product();
    product.write(FILE, sample);

    product.run(["triage", "validate"]).success();
    product
        .run([
            "triage",
            "record",
            "--check-id",
            "new",
            "--outcomes",
            "pass",
        ])
        .success();

    let (before, after): (Value, Value) = (serde_json::from_str(sample).unwrap(), stored(&product));
    assert_eq!(
        (&after["checks"]["cart"], &after["deferrals"]),
        (&before["checks"]["cart"], &before["deferrals"])
    );
}

#[test]
fn a_file_past_the_limit_is_refused_and_left_as_it_is() {
    const BYTES: u64 = (128 << 20) + 1;
    let product = product();
    product.write(FILE, "");
    let file = std::fs::File::create(product.path(FILE)).unwrap();
    file.set_len(BYTES).unwrap();

    for command in ["triage validate", "repeat -k 1 -- sh -c true"] {
        let error = product.run(command.split(' ')).error();

        assert!(error.contains("limit of 128 MB"), "{error}");
    }
    assert_eq!(product.path(FILE).metadata().unwrap().len(), BYTES);
}

fn succeeds_in(product: &Product, folder: &str, arguments: &str) -> bool {
    let mut command = product.command();
    command.current_dir(product.path(folder));
    let output = command.args(arguments.split(' ')).output();
    output.is_ok_and(|output| output.status.success())
}

#[test]
fn the_file_is_at_the_top_of_the_checkout_and_ignores_itself() {
    let product = in_a_repository();
    product.write("api/app.py", "");

    assert!(succeeds_in(
        &product,
        "api",
        "triage record --check-id cart --outcomes pass,fail"
    ));

    assert_eq!(gate(&product, &deferral()).0, Some(0));
    assert_eq!(product.read(".ci-flake/.gitignore"), "*\n");
}

#[test]
fn a_file_in_the_current_folder_counts_until_the_check_has_newer_runs() {
    let product = in_a_repository();
    product.write("api/verdict.json", deferral().to_string());
    let in_api = |arguments: &str| succeeds_in(&product, "api", &format!("triage {arguments}"));
    let gate = "gate --check-id cart --verdict verdict.json";
    assert!(in_api(&format!(
        "record --check-id cart --outcomes pass,fail --evidence {FILE}"
    )));

    assert!(in_api("validate") && in_api(gate));
    assert!(in_api("record --check-id other --outcomes fail") && in_api(gate));
    assert!(in_api("record --check-id cart --outcomes fail,fail"));
    assert!(!in_api(gate));
}
