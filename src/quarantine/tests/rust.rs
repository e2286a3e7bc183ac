//! Skipping a test in Rust.

use super::{assert_refuses, assert_skips};
use crate::quarantine::Refusal;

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
