//! `mute` around real test runners. `.ci/run` installs them.

use std::env;

use crate::mute::assert_kept;
use crate::support::{Outcome, Product};

const LIST: &str = ".github/flaky-tests.txt";

fn project(listed: &str, files: &[(&str, &str)]) -> Product {
    // With an empty cache, Go compiles its standard library for each test.
    let go_cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/go-cache");
    let mut product = Product::offline()
        .env("GITHUB_ACTIONS", "true")
        .env("GOCACHE", go_cache);
    for name in ["PATH", "HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "GOROOT"] {
        if let Some(value) = env::var_os(name) {
            product = product.env(name, value);
        }
    }
    product.write(LIST, listed);
    for (path, text) in files {
        product.write(path, text);
    }
    product
}

fn mute(product: &Product, command: &str) -> Outcome {
    product.run(["mute", "--"].into_iter().chain(command.split(' ')))
}

#[test]
#[ignore = "needs pytest"]
fn pytest_is_muted_only_for_a_whole_run_and_one_test() {
    let tests = "def test_order():\n    assert 1 == 2\n\ndef test_count():\n    pass\n";
    let product = project("test_order", &[("test_feed.py", tests)]);
    mute(&product, "pytest").success();
    let with_report = "mute --junit out.xml -- pytest -q --junitxml=out.xml";
    product.run(with_report.split(' ')).success();
    assert_kept(&mute(&product, "pytest -x"), 1, "may have stopped");

    product.write("test_stock.py", "def test_order():\n    pass\n");
    for command in ["pytest", "pytest -v"] {
        assert_kept(&mute(&product, command), 1, "matches two tests");
    }
    product.write(LIST, "test_feed.py::test_order");
    mute(&product, "pytest").success();
}

#[test]
#[ignore = "needs go"]
fn go_is_muted_only_for_a_whole_run_and_one_package() {
    let test = |body| {
        format!("package p\nimport \"testing\"\nfunc TestOrder(t *testing.T) {{ {body} }}\n")
    };
    let fails = test("t.Fatal(\"late\")");
    let product = project(
        "TestOrder",
        &[
            ("go.mod", "module example.test/shop\n"),
            ("feed/a_test.go", &fails),
        ],
    );
    mute(&product, "go test ./...").success();
    assert_kept(&mute(&product, "go test -failfast ./..."), 1, "-failfast");

    for other in [&fails, &test("")] {
        product.write("stock/a_test.go", other);
        assert_kept(&mute(&product, "go test ./..."), 1, "matches two tests");
    }
    product.write(LIST, "feed/a_test.go::TestOrder");
    mute(&product, "go test ./...").success();
    product.write("feed/a_test.go", test("panic(\"late\")"));
    assert_kept(&mute(&product, "go test ./..."), 1, "muted nothing");
}

#[test]
#[ignore = "needs go"]
fn a_listed_subtest_does_not_excuse_its_parent() {
    let source = "package p\nimport \"testing\"\nfunc TestOrder(t *testing.T) {\n\
                  t.Run(\"late\", func(t *testing.T) { t.Fatal(\"late\") })\n";
    let product = project(
        "TestOrder/late",
        &[("go.mod", "module example.test/shop\n")],
    );
    product.write("a_test.go", format!("{source}}}"));
    mute(&product, "go test").success();

    product.write("a_test.go", format!("{source}t.Error(\"leak\") }}"));
    for command in ["go test", "go test -v", "go test -json"] {
        assert_kept(&mute(&product, command), 1, "list TestOrder too");
    }
    product.write(LIST, "TestOrder/late\nTestOrder");
    mute(&product, "go test").success();
}

#[test]
#[ignore = "needs jest and vitest"]
fn jest_and_vitest_are_muted_unless_they_are_set_to_bail() {
    let files = [
        ("package.json", "{}"),
        (
            "feed.test.js",
            "describe('feed', () => { it('keeps order', () => { expect(1).toBe(2) }); it('counts', () => {}) })",
        ),
        ("stock.test.js", "it('counts', () => {})"),
    ];
    let product = project("feed > keeps order", &files);
    let commands = [
        "jest --runInBand --reporters=default --reporters=github-actions",
        "vitest run --globals",
    ];
    for command in commands {
        mute(&product, command).success();
    }
    product.write("package.json", r#"{"jest": {"bail": 1}}"#);
    product.write("vitest.config.mjs", "export default { test: { bail: 1 } }");
    for command in commands {
        assert_kept(&mute(&product, command), 1, "may have stopped");
    }
}

#[test]
#[ignore = "starts cargo"]
fn cargo_is_muted_only_if_it_goes_on_to_the_next_binary() {
    let files = [
        (
            "Cargo.toml",
            "[package]\nname = \"shop\"\nedition = \"2021\"\n[workspace]\n",
        ),
        (
            "src/lib.rs",
            "#[test]\nfn keeps_order() { assert_eq!(1, 2) }\n",
        ),
        ("tests/stock.rs", "#[test]\nfn counts() {}\n"),
    ];
    let product = project("keeps_order", &files);
    mute(&product, "cargo test --offline --no-fail-fast").success();
    assert_kept(
        &mute(&product, "cargo test --offline"),
        101,
        "--no-fail-fast",
    );

    product.write(
        "tests/stock.rs",
        "#[test]\nfn counts() { std::process::abort() }\n",
    );
    assert_kept(
        &mute(&product, "cargo test --offline --no-fail-fast"),
        101,
        "muted nothing",
    );
}
