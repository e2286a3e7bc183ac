//! `inspect`, which needs no GitHub.

use crate::support::{Product, log};

#[test]
fn inspect_names_the_failing_test_of_a_log() {
    let product = Product::offline();
    product.write("unit.log", log::pytest("test_total", log::WRONG_TOTAL));

    let findings = product.run(["inspect", "unit.log"]).report();

    assert_eq!(findings["failure"], "tests");
    assert_eq!(findings["complete"], true);
    assert_eq!(findings.each("failing_tests", "name"), ["test_total"]);
    assert_eq!(findings.each("failing_tests", "file"), [log::TEST_FILE]);
}

#[test]
fn inspect_tells_a_build_error_from_a_failed_download() {
    let product = Product::offline();
    product.write("build.log", log::tsc("src/cart.ts"));
    product.write("install.log", log::failed_download());

    assert_eq!(product.run(["inspect", "build.log"]).report()["failure"], "build");
    assert_eq!(product.run(["inspect", "install.log"]).report()["failure"], "infrastructure");
}
