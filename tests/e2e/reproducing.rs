//! What a report says of the step that failed, and of how and where to run a test again.
#![allow(clippy::unwrap_used, reason = "the helpers are test code too")]

use std::process::Command;

use serde_json::{Value, json};

use crate::stories::*;
use crate::support::world::Job;
use crate::support::{Fault, Product, Server, World, classify, fail, log};

const WORKFLOW: &str = ".github/workflows/ci.yml";
const JEST: &str = "FAIL src/cart.test.js\n  ● cart › adds\n\n    Error: 100 is not 119\n\n\
    Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 total";

/// The workflow runs `command` in the folder `web`.
fn failing_in_web(command: &str, job: Job) -> World {
    let mut world = pull_with([job]);
    let step = format!("      - run: {command}\n        working-directory: web\n");
    world.file(WORKFLOW, &format!("jobs:\n  unit:\n    steps:\n{step}"));
    world
}

fn jest_in_web() -> World {
    let job = fail("unit", log::failed_step("pnpm jest", JEST));
    failing_in_web("pnpm jest", job)
}

#[test]
fn the_workflow_gives_the_folder_of_a_runner_that_prints_none() {
    let report = classify(jest_in_web(), 7);

    let test = &report.check("unit")["failing_tests"][0];
    assert_eq!(test["working_directory"], "web");
    assert_eq!(test["file"], "web/src/cart.test.js");
    assert_eq!(
        test["reproduce"].as_array().unwrap()[..5],
        [
            "pnpm",
            "exec",
            "jest",
            "--runTestsByPath",
            "src/cart.test.js"
        ]
    );
}

#[test]
fn a_build_error_of_an_unknown_folder_is_in_the_one_changed_file_that_it_can_mean() {
    let output = "src/a.ts(3,7): error TS2322: Type 'a' is not assignable to type 'b'.";
    for (changed, file) in [
        (["ui/src/a.ts", "ui/mysrc/a.ts"], "ui/src/a.ts"),
        (["ui/src/a.ts", "web/src/a.ts"], "src/a.ts"),
    ] {
        let mut world = pull_with([fail("unit", log::failed_step("make -C ui", output))]);
        world.pull(7).files(changed);

        let report = classify(world, 7);

        let check = report.check("unit");
        assert_eq!(check["errors"][0]["file"], file);
        let reason = check["reason"].as_str().unwrap();
        assert!(reason.contains(&format!(" {file}")), "{reason}");
    }
}

#[test]
fn a_build_errors_reason_names_the_changed_file_and_no_namesake() {
    for (changed, is_named) in [("web/src/a.ts", true), ("admin/src/a.ts", false)] {
        let world = failing_in_web("npx tsc --noEmit", fail("unit", log::tsc("src/a.ts")));

        let report = classify(changing(changed, world), 7);

        let reason = report.check("unit")["reason"].as_str().unwrap();
        assert_eq!(reason.contains(changed), is_named, "{reason}");
    }
}

#[test]
fn without_the_workflow_the_folder_is_null_and_nothing_is_missed() {
    let server = Server::start(jest_in_web());
    server.inject(Fault::FieldForbidden("object").on_body(WORKFLOW));

    let report = Product::new(&server)
        .run(["7", "--repo", "acme/shop"])
        .report();

    let test = &report.check("unit")["failing_tests"][0];
    assert_eq!(test["working_directory"], Value::Null);
    assert_eq!(report["gaps"], json!([]));
}

#[test]
fn a_build_error_has_its_file_its_line_and_its_step() {
    let job = fail("unit", log::tsc("src/cart.ts")).steps(&[("Types", "failure")]);
    let report = classify(failing_in_web("npx tsc --noEmit", job), 7);

    let entry = report.check("unit");
    assert_eq!(
        entry["step"],
        json!({ "name": "Types", "command": "npx tsc --noEmit", "working_directory": "web" })
    );
    assert_eq!(entry["errors"][0]["file"], "web/src/cart.ts");
    assert_eq!(entry["errors"][0]["line"], 12);
}

#[test]
fn a_package_that_is_named_like_its_folder_keeps_both_in_an_errors_path() {
    let mut world = pull_with([fail("unit", log::tsc("web/cart.ts"))]);
    let step = "{ run: npx tsc --noEmit, working-directory: apps/web }";
    world.file(WORKFLOW, &format!("jobs:\n  unit:\n    steps: [{step}]"));

    let report = classify(world, 7);

    let error = &report.check("unit")["errors"][0];
    assert_eq!(error["file"], "apps/web/web/cart.ts");
}

#[test]
fn of_several_failed_steps_the_one_that_blocks_is_named() {
    let flaky = log::pytest(
        "test_payment",
        "ConnectionResetError: [Errno 104] Connection reset by peer",
    );
    let report = classify(
        pull_with([fail("unit", flaky + &log::tsc("src/cart.ts"))]),
        7,
    );

    assert_eq!(report.check("unit")["step"]["command"], "npx tsc --noEmit");
}

/// The `node_modules` whose `.bin` is on `PATH`. Without one, `npx` would download the program.
#[cfg(unix)]
fn node_modules_with(program: &str) -> std::path::PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    let bin = std::env::split_paths(&path)
        .find(|folder| folder.ends_with("node_modules/.bin") && folder.join(program).exists());
    bin.expect("it is installed").parent().unwrap().to_owned()
}

/// Runs `command` in `web`, which holds `files`, and makes its output a job's log. Then runs each
/// test's `reproduce`. Returns what each of those runs wrote to the file `ran`.
fn reproduced(command: &str, files: &[(&str, &str)]) -> Vec<String> {
    let checkout = Product::offline();
    for (path, text) in files {
        checkout.write(&format!("web/{path}"), text);
    }
    #[cfg(unix)]
    if let Some(rest) = command.strip_prefix("npx ") {
        let packages = node_modules_with(rest.split(' ').next().unwrap());
        std::os::unix::fs::symlink(packages, checkout.path("web/node_modules")).unwrap();
    }
    let run = |words: Vec<&str>, folder: &str| {
        checkout.write("web/ran", "");
        let mut program = Command::new(words[0]);
        program.args(&words[1..]).current_dir(checkout.path(folder));
        let output = program.output().expect("it is installed");
        assert!(!output.status.success(), "{words:?}: {output:?}");
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    };
    let root = checkout.path("").canonicalize().unwrap();
    let printed = run(command.split(' ').collect(), "web")
        .replace(root.to_str().unwrap(), "/home/runner/work/shop/shop");
    let job = fail("unit", log::failed_step(command, &printed));
    let report = classify(failing_in_web(command, job), 7);

    let mut ran = Vec::new();
    for test in report.check("unit")["failing_tests"].as_array().unwrap() {
        let words = test["reproduce"].as_array().unwrap().iter();
        run(
            words.filter_map(Value::as_str).collect(),
            test["working_directory"].as_str().unwrap(),
        );
        ran.push(checkout.read("web/ran"));
    }
    ran.sort();
    ran
}

#[test]
#[ignore = "needs pytest"]
fn the_real_pytest_runs_exactly_the_failed_case() {
    let tests = r#"
import pytest

@pytest.mark.parametrize("case", ["a > b", "a > b twice", "[id]"])
def test_total(case):
    with open("ran", "a") as file:
        file.write(case)
    assert "twice" in case
"#;
    assert_eq!(
        reproduced("pytest", &[("tests/test_cart.py", tests)]),
        ["[id]", "a > b"]
    );
}

#[test]
#[ignore = "needs Node"]
fn the_real_node_runs_the_failed_test_or_the_one_that_declares_it() {
    let tests = r#"
const { describe, it, test } = require("node:test");
const ran = (name) => require("node:fs").appendFileSync("ran", name);
const fails = (name) => () => { ran(name); throw new Error("wrong"); };
describe("cart", () => {
  it("keeps gross > net", fails("in a suite"));
  it("keeps gross > net twice", () => ran("neighbour"));
});
test("order", (t) => t.test("ships", fails("subtest")));
"#;
    assert_eq!(
        reproduced(
            "node --test --test-reporter=tap",
            &[("app/[id]/cart.test.js", tests)]
        ),
        ["in a suite", "subtest"]
    );
}

#[test]
#[ignore = "needs Python"]
fn the_real_unittest_discovers_exactly_the_failed_test() {
    let tests = r#"
import unittest

def ran(name):
    with open("ran", "a") as file:
        file.write(name)

class Cart(unittest.TestCase):
    def test_größe(self):
        ran("wanted")
        self.fail()

    def test_größe_twice(self):
        ran("neighbour")
"#;
    assert_eq!(
        reproduced(
            "python3 -m unittest discover -s tests",
            &[("tests/test_cart.py", tests)]
        ),
        ["wanted"]
    );
}

/// Runs a file that has `describe` and `it` from its `imports`, beside a namesake that its path
/// would match as a pattern.
#[cfg(unix)]
fn reproduced_in_javascript(command: &str, imports: &str, more_tests: &str) -> Vec<String> {
    let file = |test: &str, more_tests: &str| {
        format!(
            r#"{imports}
const ran = (name) => appendFileSync("ran", name);
const fails = (name) => () => {{ ran(name); throw new Error("wrong"); }};
describe("-1 (größe)", () => {{
  it("keeps 'gross' > net", {test});
  it("keeps 'gross' > net twice", () => ran("neighbour"));
}});
{more_tests}"#
        )
    };
    reproduced(
        command,
        &[
            ("package.json", "{}"),
            (
                "my app/[id]/cart.test.js",
                &file("fails('wanted')", more_tests),
            ),
            ("my app/i/cart.test.js", &file("() => ran('namesake')", "")),
        ],
    )
}

#[test]
#[cfg(unix)]
#[ignore = "needs Jest"]
fn the_real_jest_runs_exactly_the_failed_test() {
    let imports = "const { appendFileSync } = require('node:fs');";
    assert_eq!(
        reproduced_in_javascript("npx jest", imports, ""),
        ["wanted"]
    );
}

#[test]
#[cfg(unix)]
#[ignore = "needs Vitest"]
fn the_real_vitest_runs_exactly_the_failed_test() {
    let imports =
        "import { appendFileSync } from 'node:fs'; import { describe, it } from 'vitest';";
    assert_eq!(
        reproduced_in_javascript("npx vitest run", imports, ""),
        ["wanted"]
    );
}

#[test]
#[cfg(unix)]
#[ignore = "needs Playwright"]
fn the_real_playwright_runs_exactly_the_failed_test_with_or_without_tags() {
    let imports = "const { appendFileSync } = require('node:fs');
const { test: it } = require('@playwright/test');
const describe = it.describe;";
    let tagged = r#"
describe("order", { tag: "@slow" }, () => {
  it("ships", { tag: "@mail" }, fails("tagged"));
  it("Ships", { tag: "@mail" }, () => ran("neighbour"));
});"#;
    assert_eq!(
        reproduced_in_javascript("npx playwright test", imports, tagged),
        ["tagged", "wanted"]
    );
}
