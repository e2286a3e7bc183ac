//! Skipping a test in Java.

use super::{assert_refuses, assert_skips};
use crate::quarantine::Refusal;

#[test]
fn a_java_test_gets_the_annotation_of_its_junit() {
    let sample = "+import org.junit.jupiter.api.Disabled;\n+import org.junit.jupiter.api.Test;\nclass CartTest {\n  @Test void pays() {}\n  \
                  class Empty {\n    +@Disabled(\"N\")\n    +@Test\n    void pays() {}\n  }\n}\n";
    assert_skips("CartTest.java", "shop.CartTest$Empty.pays", sample);
    assert_skips(
        "CartTest.java",
        "CartTest.pays",
        "import org.junit.*;\nclass CartTest {\n  +@Ignore(\"N\")\n  +@Test public void pays() {}\n}\n",
    );
    assert_refuses(
        "CartTest.java",
        "CartTest.pays[1]",
        "class CartTest { @ParameterizedTest void pays(int n) {} }",
        Refusal::OneCase,
    );
}

#[test]
fn a_java_import_that_was_there_outlives_the_marker() {
    let sample = "import org.junit.Ignore;\nimport org.junit.Test;\nclass A {\n  +@Ignore(\"N; keep Ignore\")\n  +@Test void pays() {}\n}\n";
    assert_skips("A.java", "A.pays", sample);
}
