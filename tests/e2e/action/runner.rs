//! As much of GitHub's runner as it takes to run the real steps of `action.yml`.

use std::collections::BTreeMap;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::support::Product;
use crate::support::server::TOKEN;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const BINARY: &str = env!("CARGO_BIN_EXE_ci-flake-classifier");
/// All that the scripts can start, so that neither `gh`, `cargo` nor an installed classifier is within reach.
const TOOLS: [&str; 13] = [
    "bash",
    "cat",
    "cp",
    "curl",
    "cut",
    "grep",
    "gzip",
    "jq",
    "mkdir",
    "sed",
    "sha256sum",
    "shasum",
    "tar",
];

pub fn read_yaml(relative: &str) -> Value {
    let convert =
        "import json, sys, yaml; print(json.dumps(yaml.load(open(sys.argv[1]), yaml.BaseLoader)))";
    let output = Command::new("python3")
        .args(["-c", convert])
        .arg(Path::new(ROOT).join(relative))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

pub struct Runner {
    pub product: Product,
    /// What `github.action_repository` gives. Empty, nothing is downloaded.
    action_repository: &'static str,
    /// The server that has the action's releases. It stands for the API too.
    releases: Option<String>,
}

#[derive(Debug, Default)]
pub struct Finished {
    pub code: i32,
    pub log: String,
    pub summary: String,
    pub outputs: BTreeMap<String, String>,
}

impl Finished {
    #[track_caller]
    pub fn success(self) -> Self {
        assert_eq!(self.code, 0, "{self:#?}");
        self
    }

    /// The error annotation of a step that had no answer.
    #[track_caller]
    pub fn error(&self) -> &str {
        assert_eq!(self.code, 2, "{self:#?}");
        self.log
            .lines()
            .find(|line| line.starts_with("::error "))
            .unwrap_or_else(|| panic!("{self:#?}"))
    }
}

impl Runner {
    /// With the binary on PATH.
    pub fn new(product: Product) -> Self {
        let runner = Self::bare(product);
        symlink(BINARY, runner.tool("ci-flake-classifier")).unwrap();
        runner
    }

    pub fn bare(product: Product) -> Self {
        let product = product
            .without("GH_TOKEN")
            .without("GH_REPO")
            .env("GITHUB_REPOSITORY", "acme/shop")
            .env("GITHUB_ACTION_PATH", ROOT)
            .env("RUNNER_OS", "Linux")
            .env("RUNNER_ARCH", "X64");
        let runner = Self {
            product,
            action_repository: "",
            releases: None,
        };
        let path = env::var_os("PATH").unwrap();
        for name in TOOLS {
            if let Some(found) = env::split_paths(&path)
                .map(|folder| folder.join(name))
                .find(|file| file.is_file())
            {
                symlink(found, runner.tool(name)).unwrap();
            }
        }
        runner
    }

    /// The action is `tools/classifier` on the server at `origin`.
    pub fn fetched_from(self, origin: &str) -> Self {
        Self {
            product: self.product.env("GITHUB_SERVER_URL", origin),
            action_repository: "tools/classifier",
            releases: Some(origin.to_owned()),
        }
    }

    pub fn event(self, name: &str, payload: &Value) -> Self {
        self.product.write("event.json", payload.to_string());
        let path = self.product.path("event.json");
        Self {
            product: self
                .product
                .env("GITHUB_EVENT_NAME", name)
                .env("GITHUB_EVENT_PATH", path),
            ..self
        }
    }

    pub fn tool(&self, name: &str) -> PathBuf {
        self.product.home().join("bin").join(name)
    }

    /// Runs the action's steps until one fails. `with` is a step's `with`.
    pub fn run(&self, with: &Value) -> Finished {
        let action = read_yaml("action.yml");
        let mut context =
            json!({ "github": { "token": TOKEN, "action_repository": self.action_repository } });
        for (name, input) in action["inputs"].as_object().unwrap() {
            context["inputs"][name] = with
                .get(name)
                .cloned()
                .unwrap_or(evaluate(&input["default"], &context).into());
        }
        let mut given = with.as_object().unwrap().keys();
        assert!(
            given.all(|name| context["inputs"].get(name).is_some()),
            "an unknown input in {with}"
        );

        let mut finished = Finished::default();
        for file in ["path", "summary"] {
            self.product.write(&format!("runner/{file}"), "");
        }
        for step in action["runs"]["steps"].as_array().unwrap() {
            if finished.code == 0 && is_wanted(step, &context) {
                self.run_step(step, &mut context, &mut finished);
            }
        }
        finished.summary = self.product.read("runner/summary");
        for (name, output) in action["outputs"].as_object().unwrap() {
            finished
                .outputs
                .insert(name.clone(), evaluate(&output["value"], &context));
        }
        finished
    }

    fn run_step(&self, step: &Value, context: &mut Value, finished: &mut Finished) {
        let script = step["run"].as_str().unwrap();
        assert!(
            step["shell"] == "bash" && !script.contains("${{"),
            "inputs go through env only: {step}"
        );
        self.product.write("runner/output", "");
        let added = self.product.read("runner/path");
        let path =
            env::join_paths(added.lines().map(PathBuf::from).chain([self.tool("")])).unwrap();
        let variables = step["env"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, value)| (name, evaluate(value, context)));

        let output = (self.product.scrubbed("bash"))
            .args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script])
            .envs(
                self.releases
                    .iter()
                    .map(|origin| ("GITHUB_API_URL", origin)),
            )
            .env("PATH", path)
            .env("RUNNER_TEMP", self.product.path("runner"))
            .env("GITHUB_PATH", self.product.path("runner/path"))
            .env("GITHUB_OUTPUT", self.product.path("runner/output"))
            .env("GITHUB_STEP_SUMMARY", self.product.path("runner/summary"))
            .envs(variables)
            .output()
            .unwrap();

        finished.code = output.status.code().unwrap();
        finished.log += &String::from_utf8_lossy(&[output.stdout, output.stderr].concat());
        for line in self.product.read("runner/output").lines() {
            let (name, value) = line.split_once('=').unwrap();
            context["steps"][step["id"].as_str().unwrap()]["outputs"][name] = value.into();
        }
    }
}

/// A literal, or one `${{ a.b.c }}`.
fn evaluate(value: &Value, context: &Value) -> String {
    let text = value.as_str().unwrap();
    let Some(path) = text
        .strip_prefix("${{ ")
        .and_then(|rest| rest.strip_suffix(" }}"))
    else {
        return text.into();
    };
    path.split('.')
        .fold(context, |value, key| &value[key])
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

pub fn write_script(path: &Path, body: &str) {
    fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// The one kind of `if` that the action has: `inputs.NAME != 'true'`.
fn is_wanted(step: &Value, context: &Value) -> bool {
    step["if"].as_str().is_none_or(|condition| {
        let input = condition
            .strip_prefix("inputs.")
            .and_then(|rest| rest.strip_suffix(" != 'true'"))
            .unwrap();
        ![json!(true), json!("true")].contains(&context["inputs"][input])
    })
}
