//! Skipping a test in Rust.

use super::{assert_refuses, assert_skips, flake, marked_file};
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

const MANIFEST: (&str, &str) = ("Cargo.toml", "[package]\nname = \"shop\"\n");

#[test]
fn a_test_that_may_be_the_librarys_or_the_programs_is_refused() {
    let written = "mod tests {\n#[test]\nfn parses() {}\n}\n";
    let made = "mod tests {\ncase!(parses);\n}\n";
    let unrelated = "setup!();\nmod tests {\n#[test]\nfn other() { assert!(parses()); }\n}\n";
    let may_be_in = |path: &str| Err(Refusal::MayBeIn(path.to_owned()));
    for (library, program, logged, expected) in [
        (made, written, "", may_be_in("src/lib.rs")),
        (made, written, "src/lib.rs", may_be_in("src/lib.rs")),
        (written, made, "", may_be_in("src/main.rs")),
        (written, written, "src/lib.rs", may_be_in("src/main.rs")),
        (
            written,
            written,
            "src/main.rs",
            Ok("src/main.rs".to_owned()),
        ),
        (unrelated, written, "", Ok("src/main.rs".to_owned())),
        (
            written,
            unrelated,
            "src/lib.rs",
            Ok("src/lib.rs".to_owned()),
        ),
    ] {
        let test = FlakyTest {
            scope: Some("shop".to_owned()),
            ..flake("tests::parses", logged)
        };
        let files = [MANIFEST, ("src/lib.rs", library), ("src/main.rs", program)];
        assert_eq!(marked_file(&test, &files), expected, "{files:?} {logged}");
    }
}

#[test]
fn a_test_in_a_file_that_several_binaries_share_is_refused() {
    for (other, is_shared) in [
        ("mod suite;", true),
        ("#[path = \"suite/store.rs\"]\nmod checks;", true),
        ("mod checks { include!(\"./suite/store.rs\"); }", true),
        ("// mod suite;\nmod common;", false),
    ] {
        let files = [
            MANIFEST,
            ("tests/suite/mod.rs", "pub mod store;"),
            ("tests/suite/store.rs", "#[test]\nfn works() {}\n"),
            ("tests/pg.rs", "mod common;\nmod suite;"),
            ("tests/sqlite.rs", other),
        ];
        assert_eq!(
            marked_file(&flake("suite::store::works", ""), &files).err(),
            is_shared.then_some(Refusal::CompiledTwice),
            "{other}"
        );
    }
}

#[test]
fn a_module_beside_the_test_binaries_is_one_itself_unless_the_manifest_says_otherwise() {
    let explicit = "[package]\nautotests = false\n[[test]]\nname = \"all\"\n";
    for (manifest, is_shared) in [(MANIFEST.1, true), (explicit, false)] {
        let files = [
            ("Cargo.toml", manifest),
            ("tests/all.rs", "mod store;"),
            ("tests/store.rs", "#[test]\nfn works() {}\n"),
        ];
        let refusal = marked_file(&flake("store::works", ""), &files).err();
        assert_eq!(refusal, is_shared.then_some(Refusal::CompiledTwice));
    }
}

#[test]
fn a_macro_in_another_binary_does_not_keep_a_declared_test_from_being_skipped() {
    let manifest = "[package]\nname = \"shop\"\n[[test]]\nname = \"api\"\npath = \"tests/api.rs\"\n\
                    [[test]]\nname = \"cli\"\npath = \"tests/cli.rs\"\n";
    let files = [
        ("Cargo.toml", manifest),
        ("src/lib.rs", "setup!();"),
        ("tests/api.rs", "#[test]\nfn works() {}\n"),
        ("tests/cli.rs", "case!(works);"),
    ];
    let test = FlakyTest {
        scope: Some("api".to_owned()),
        ..flake("works", "")
    };
    assert_eq!(marked_file(&test, &files), Ok("tests/api.rs".to_owned()));
}
