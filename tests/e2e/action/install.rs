//! Where the action gets its binary. The releases are made by the script that makes the real ones.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::Command;
use std::{fs, thread};

use serde_json::json;

use super::runner::{BINARY, Finished, ROOT, Runner, read_yaml, write_script};
use crate::support::Product;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LINUX: &str = "x86_64-unknown-linux-musl";

/// A runner without the binary, whose action has a release with no files yet.
fn runner() -> Runner {
    let product = Product::offline();
    product.write("demo.json", product.run(["demo"]).success());
    let origin = serve(product.path("release"));
    Runner::bare(product).fetched_from(&origin)
}

/// A reply's status, its `location` and its body.
type Reply = (u16, String, Vec<u8>);

/// `answer` is given a request's path, and its headers in lower case.
fn listen(answer: impl Fn(&str, &str) -> Option<Reply> + Send + 'static) -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap();
            let reply = answer(path, &head[1..].join("\n").to_lowercase());
            let (status, location, body) = reply.unwrap_or((404, String::new(), Vec::new()));
            let length = body.len();
            write!(stream, "HTTP/1.1 {status} \r\nlocation: {location}\r\n").unwrap();
            write!(
                stream,
                "connection: close\r\ncontent-length: {length}\r\n\r\n"
            )
            .unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    origin
}

/// The files of `folder` below `prefix`, for a request without a token.
fn serve_at(prefix: String, folder: PathBuf) -> String {
    listen(move |path, headers| {
        let file = fs::read(folder.join(path.strip_prefix(&prefix)?)).ok()?;
        (!headers.contains("authorization")).then_some((200, String::new(), file))
    })
}

fn serve(folder: PathBuf) -> String {
    serve_at(
        format!("/tools/classifier/releases/download/v{VERSION}/"),
        folder,
    )
}

/// As GitHub serves a private release: through the API alone, with a redirect to another server.
fn serve_privately(folder: PathBuf, token: &'static str) -> String {
    let storage = serve_at("/".to_owned(), folder);
    let archive = format!("ci-flake-classifier-{LINUX}-v{VERSION}.tar.gz");
    let names = [format!("{archive}.sha256"), archive];
    listen(move |path, headers| {
        let path = path.strip_prefix("/repos/tools/classifier/releases/")?;
        if !headers.contains(&format!("authorization: bearer {}", token.to_lowercase())) {
            return None;
        }
        if path == format!("tags/v{VERSION}") {
            let assets = [0, 1].map(|id| json!({"id": id, "name": names[id]}));
            return Some((
                200,
                String::new(),
                json!({"assets": assets}).to_string().into(),
            ));
        }
        let id: usize = path.strip_prefix("assets/")?.parse().ok()?;
        let wants_the_file = headers.contains("accept: application/octet-stream");
        wants_the_file.then(|| (302, format!("{storage}/{}", names[id]), Vec::new()))
    })
}

/// Gives the archive's path in the runner's folder. A script stands in for the binary, which is slow to compress.
fn release(runner: &Runner, target: &str) -> String {
    let binary = runner.product.path("ci-flake-classifier");
    write_script(&binary, &format!("exec '{BINARY}' \"$@\""));
    let mut package = Command::new("bash");
    package
        .arg(format!("{ROOT}/.ci/package"))
        .arg(binary)
        .arg(target)
        .arg(runner.product.path("release"));
    assert!(package.status().unwrap().success());
    format!("release/ci-flake-classifier-{target}-v{VERSION}.tar.gz")
}

/// A `cargo install` that notes how it was called, and installs the binary under test.
fn add_cargo(runner: &Runner) {
    let note = runner.product.path("cargo-call");
    let script = format!(
        "echo \"$* token=$GH_TOKEN$INPUT_TOKEN\" > '{}'\nwhile [ \"$1\" != --root ]; do shift || exit; done\n\
         mkdir \"$2/bin\" && cp '{BINARY}' \"$2/bin\"",
        note.display()
    );
    write_script(&runner.tool("cargo"), &script);
}

fn run(runner: &Runner) -> Finished {
    runner.run(&json!({ "report": "demo.json" }))
}

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn every_kind_of_runner_finds_its_release() {
    let targets = read_yaml(".github/workflows/release.yml")["jobs"]["build"]["strategy"]["matrix"]
        ["include"]
        .take();
    let machines = [
        ("Linux", "X64"),
        ("Linux", "ARM64"),
        ("macOS", "X64"),
        ("macOS", "ARM64"),
        ("Windows", "X64"),
    ];
    assert_eq!(targets.as_array().unwrap().len(), machines.len());
    for (index, (system, processor)) in machines.into_iter().enumerate() {
        let mut runner = runner();
        runner.product = runner
            .product
            .env("RUNNER_OS", system)
            .env("RUNNER_ARCH", processor);
        release(&runner, targets[index]["target"].as_str().unwrap());

        assert_eq!(run(&runner).success().outputs["status"], "blocking");
    }
}

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn a_release_is_laid_out_as_cargo_binstall_is_told() {
    let runner = runner();
    let archive = release(&runner, LINUX);
    let manifest: toml::Table = toml::from_str(include_str!("../../../Cargo.toml")).unwrap();
    let told = |key: &str| {
        let template = manifest["package"]["metadata"]["binstall"][key]
            .as_str()
            .unwrap()
            .to_owned();
        let name = "ci-flake-classifier";
        [
            ("repo", ""),
            ("name", name),
            ("bin", name),
            ("target", LINUX),
            ("version", VERSION),
            ("binary-ext", ""),
        ]
        .iter()
        .fold(template, |text, (variable, value)| {
            text.replace(&format!("{{ {variable} }}"), value)
        })
    };

    let listing = Command::new("tar")
        .arg("-tzf")
        .arg(runner.product.path(&archive))
        .output()
        .unwrap()
        .stdout;

    assert_eq!(
        told("pkg-url"),
        archive.replace("release/", &format!("/releases/download/v{VERSION}/"))
    );
    assert!(
        String::from_utf8(listing)
            .unwrap()
            .lines()
            .any(|entry| entry == told("bin-dir"))
    );
}

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn a_release_that_cannot_be_verified_is_an_error_and_nothing_is_built() {
    let runner = runner();
    add_cargo(&runner);
    let archive = release(&runner, LINUX);

    runner.product.write(&archive, "something else");
    assert!(run(&runner).error().contains("does not match its checksum"));
    runner.product.write(&format!("{archive}.sha256"), "");
    assert!(run(&runner).error().contains("does not match its checksum"));
    fs::remove_file(runner.product.path(&format!("{archive}.sha256"))).unwrap();
    assert!(run(&runner).error().contains("checksum of"));

    assert_eq!(runner.product.read("runner/path"), "");
    assert!(!runner.product.path("cargo-call").exists());
}

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn without_a_release_the_actions_own_source_is_built_with_no_token() {
    let runner = runner();
    assert!(run(&runner).error().contains("Install Rust"));
    add_cargo(&runner);

    assert_eq!(run(&runner).success().outputs["status"], "blocking");

    let call = runner.product.read("cargo-call");
    assert!(
        call.starts_with(&format!("install --locked --path {ROOT} ")) && call.ends_with("token=\n"),
        "{call}"
    );
}

#[test]
#[ignore = "needs bash, curl, jq and PyYAML"]
fn a_private_release_is_downloaded_with_a_token_that_only_github_sees() {
    for input in ["token", "download-token"] {
        let runner = runner();
        let origin = serve_privately(runner.product.path("release"), "reads-the-copy");
        let runner = runner.fetched_from(&origin);
        release(&runner, LINUX);
        assert!(run(&runner).error().contains("download-token"));

        let finished = runner.run(&json!({ "report": "demo.json", input: "reads-the-copy" }));

        let log = finished.success().log;
        assert!(log.contains("checksum matches") && !log.contains("reads-the-copy"));
    }
}
