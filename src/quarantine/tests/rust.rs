//! Skipping a test in Rust.

use super::{assert_refuses, assert_skips};
use crate::quarantine::{Refusal, Sources, marker};
use crate::report::FlakyTest;

#[test]
fn a_rust_test_is_found_by_its_modules() {
    let sample = "fn works() {}\nmod tests {\n    #[tokio::test]\n    +#[ignore = \"N\"]\n    +async fn works() {}\n    mod more { #[test] fn works() {} }\n}\n";
    assert_skips("src/cart/mod.rs", "cart::tests::works", sample);
    assert_skips(
        "tests/api.rs",
        "works",
        "#[test] +#[ignore = \"N\"] +fn works() {}",
    );
    assert_refuses(
        "src/cart.rs",
        "orders::tests::works",
        "mod tests { #[test] fn works() {} }",
        Refusal::NotFound,
    );
}

#[test]
fn a_rust_test_without_its_own_file_is_found_by_its_modules_and_binary() {
    let (top, inner) = (
        "#[test]\nfn works() {}\n",
        "mod tests {\n#[test]\nfn works() {}\n}\n",
    );
    let files = [
        ("Cargo.toml", "[package]\nname = \"the-shop\"\n"),
        ("src/cart.rs", inner),
        ("src/old/cart.rs", inner),
        ("src/helper.rs", inner),
        ("tests/lib.rs", top),
        ("tests/api/main.rs", top),
        ("tests/api/login.rs", top),
        (
            "tool/Cargo.toml",
            "[[bin]]\nname = \"tool\"\npath = \"core/main.rs\"\n",
        ),
        ("tool/core/cart.rs", inner),
    ];
    let mut sources = Sources::new(files.map(|(path, _)| path.to_owned()));
    sources
        .contents
        .extend(files.map(|(path, text)| (path.to_owned(), text.into())));
    for (name, scope, file, expected) in [
        (
            "cart::tests::works",
            Some("the_shop"),
            Some("src/helper.rs"),
            Ok("src/cart.rs"),
        ),
        (
            "cart::tests::works",
            Some("tool"),
            None,
            Ok("tool/core/cart.rs"),
        ),
        ("old::cart::tests::works", None, None, Ok("src/old/cart.rs")),
        ("works", Some("lib"), None, Ok("tests/lib.rs")),
        ("login::works", Some("api"), None, Ok("tests/api/login.rs")),
        ("works", None, None, Err(Refusal::Ambiguous)),
    ] {
        let test = FlakyTest {
            name: name.to_owned(),
            printed_names: vec![name.to_owned()],
            runner: Some("nextest".to_owned()),
            scope: scope.map(str::to_owned),
            file: file.map(str::to_owned),
            ..FlakyTest::default()
        };
        let path = marker::add(&test, super::NOTE, &sources).map(|(path, _)| path);
        assert_eq!(path, expected.map(str::to_owned), "{name}");
    }
}
