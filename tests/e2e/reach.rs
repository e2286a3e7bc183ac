//! Which changes are within a failing test's reach, in a repository of several packages. The logs
//! are invented.

use crate::stories::*;
use crate::support::{Fault, Product, Server, World, classify, fail, log, pass};

/// A repository, and a log in which one of its tests fails with a symptom.
struct Project {
    /// Paths and texts.
    files: Vec<(&'static str, &'static str)>,
    log: String,
}

impl Project {
    fn changing(&self, changed: &str) -> World {
        let mut world = changing(changed, pull_with([fail("unit", &self.log)]));
        for (path, text) in &self.files {
            world.file(path, text);
        }
        world
    }

    #[track_caller]
    fn assert_verdicts(&self, expected: &[(&str, &str)]) {
        for (changed, verdict) in expected {
            let report = classify(self.changing(changed), 7);
            assert_eq!(report.verdict("unit"), *verdict, "{changed}: {report:?}");
        }
    }
}

fn python() -> Project {
    let log = log::pytest("test_payment", log::CONNECTION_RESET);
    Project {
        files: vec![
            (
                "api/pyproject.toml",
                "[project]\nname = 'api'\ndependencies = ['money']",
            ),
            ("api/tests/test_cart.py", ""),
            ("api/shop/cart.py", ""),
            ("libs/money/pyproject.toml", "[project]\nname = 'money'"),
            ("mailer/pyproject.toml", "[project]\nname = 'mailer'"),
        ],
        log: log.replace("work/shop/shop", "work/shop/shop/api"),
    }
}

#[test]
fn a_python_test_reaches_its_project_and_what_that_depends_on() {
    python().assert_verdicts(&[
        ("api/tests/test_cart.py", REAL),
        ("api/shop/cart.py", REAL),
        ("api/shop/stock.py", HELD),
        ("api/tests/conftest.py", HELD),
        ("libs/money/money/round.py", HELD),
        ("uv.lock", HELD),
        ("mailer/mailer/send.py", SUSPECTED),
    ]);
}

#[test]
fn another_services_file_of_the_same_name_is_not_the_tests() {
    python().assert_verdicts(&[
        ("api/tests/test_cart.py", REAL),
        ("mailer/tests/test_cart.py", SUSPECTED),
        ("mailer/shop/cart.py", SUSPECTED),
    ]);
}

fn workspaces() -> Project {
    let output = "\
FAIL packages/web/src/cart.test.js
  ● cart › pays

    read ECONNRESET

      at Object.pay (packages/web/src/cart.test.js:4:37)

Test Suites: 1 failed, 1 total
Tests:       1 failed, 3 passed, 4 total
Snapshots:   0 total
Time:        0.795 s
Ran all test suites.";
    Project {
        files: vec![
            ("package.json", r#"{"workspaces": ["packages/*"]}"#),
            (
                "packages/web/package.json",
                r#"{"name": "@shop/web", "dependencies": {"@shop/ui": "*"}}"#,
            ),
            ("packages/web/src/cart.test.js", ""),
            (
                "packages/ui/package.json",
                r#"{"name": "@shop/ui", "dependencies": {"@shop/money": "*"}}"#,
            ),
            ("packages/money/package.json", r#"{"name": "@shop/money"}"#),
            (
                "packages/admin/package.json",
                r#"{"name": "@shop/admin", "dependencies": {"@shop/web": "*"}}"#,
            ),
        ],
        log: log::failed_step("npx jest", output),
    }
}

/// It uses the test's package, and not the other way round.
const OTHER_WORKSPACE: &str = "packages/admin/src/users.js";

#[test]
fn a_workspaces_test_reaches_the_packages_that_it_uses_even_through_another() {
    workspaces().assert_verdicts(&[
        ("packages/web/src/stock.js", HELD),
        ("packages/ui/src/button.js", HELD),
        ("packages/money/src/round.js", HELD),
        ("package-lock.json", HELD),
        ("packages/ui/src/button.test.js", SUSPECTED),
        (OTHER_WORKSPACE, SUSPECTED),
    ]);
}

#[test]
fn an_end_to_end_test_reaches_every_package() {
    for (job, verdict) in [("e2e", HELD), ("web", SUSPECTED)] {
        let project = workspaces();
        let mut world = project.changing(OTHER_WORKSPACE);
        world.pull(7).force_push(30).ci([fail(job, project.log)]);

        assert_eq!(classify(world, 7).verdict(job), verdict);
    }
}

#[test]
fn packages_that_cannot_be_read_put_any_source_within_reach() {
    let spoilers: [fn(&Server); 3] = [
        |server| server.inject(Fault::Forbidden.on_path("/git/trees/")),
        |server| server.inject(Fault::Forbidden.on_body("package.json")),
        |server| server.with_world(|world| world.git.truncates_trees = true),
    ];
    for spoil in spoilers {
        let server = Server::start(workspaces().changing(OTHER_WORKSPACE));
        spoil(&server);

        let report = Product::new(&server).run(["7"]).report();

        assert_eq!(report.verdict("unit"), HELD);
        assert_eq!(report.each("gaps", "what"), ["the repository's packages"]);
    }
    workspaces().assert_verdicts(&[(OTHER_WORKSPACE, SUSPECTED)]);
}

#[test]
fn a_tree_that_is_served_at_the_second_try_changes_nothing() {
    let server = Server::start(workspaces().changing(OTHER_WORKSPACE));
    server.inject(Fault::TruncatedJson.on_path("/git/trees/").times(1));

    let report = Product::new(&server).run(["7"]).report();

    assert_eq!(report.verdict("unit"), SUSPECTED);
}

#[test]
fn the_tree_is_asked_for_only_where_it_could_change_a_verdict() {
    for (changed, job, is_asked_for) in [
        ("shop/stock.py", connection_reset(), true),
        (DOCUMENTATION, connection_reset(), false),
        (log::TEST_FILE, connection_reset(), false),
        ("shop/stock.py", wrong_total(), false),
        ("shop/stock.py", fail("unit", log::failed_download()), false),
        ("shop/stock.py", pass("unit"), false),
    ] {
        let server = Server::start(changing(changed, pull_with([job])));

        let report = Product::new(&server).run(["7"]).report();

        assert_eq!(
            server.was_asked_for("/git/trees/"),
            is_asked_for,
            "{changed}: {report:?}"
        );
    }
}

/// The module's path ends in `/v2`, and says nothing of its folder.
fn go(error: &str) -> Project {
    Project {
        files: vec![
            ("backend/go.mod", "module example.test/acme/store/v2\n"),
            ("backend/cart/cart_test.go", ""),
            ("tools/go.mod", "module example.test/acme/linters\n"),
        ],
        log: log::go_test("example.test/acme/store/v2/cart", "TestPay", error),
    }
}

#[test]
fn a_go_test_is_found_by_its_modules_path_and_reaches_that_module() {
    go("read tcp: read: connection reset by peer").assert_verdicts(&[
        ("backend/cart/cart_test.go", REAL),
        ("backend/cart/rounding.go", HELD),
        ("backend/stock/stock.go", HELD),
        ("tools/cart/cart_test.go", SUSPECTED),
        ("tools/lint/lint.go", SUSPECTED),
    ]);
}

fn known_go_flake_beside(changed: &str) -> World {
    let project = go("got 41, want 42");
    let mut world = project.changing(changed);
    world
        .pull(1)
        .push(600)
        .ci([fail("unit", project.log)])
        .rerun([pass("unit")]);
    world
}

#[test]
fn a_known_go_flake_is_held_by_a_change_to_its_own_package_alone() {
    for (changed, verdict) in [
        ("backend/cart/rounding.go", HELD),
        ("backend/stock/stock.go", FLAKY),
    ] {
        assert_eq!(
            classify(known_go_flake_beside(changed), 7).verdict("unit"),
            verdict
        );
    }
}

#[test]
fn a_known_go_flake_whose_package_cannot_be_placed_is_not_cleared_beside_go_code() {
    for (changed, is_green) in [
        ("backend/cart/cart_test.go", false),
        ("backend/cart/rounding.go", false),
        ("web/cart.js", true),
    ] {
        let server = Server::start(known_go_flake_beside(changed));
        server.inject(Fault::Forbidden.on_path("/git/trees/"));

        let report = Product::new(&server).run(["7"]).report();

        assert_eq!(
            report["status"] == "not_blocking",
            is_green,
            "{changed}: {report:?}"
        );
    }
}

#[test]
fn a_cargo_test_reaches_its_crate_and_the_crates_that_it_depends_on() {
    let output = r#"     Running tests/paying.rs (target/debug/deps/paying-507999230d6984fa)

running 2 tests
test adds ... ok
test pays ... FAILED

failures:

---- pays stdout ----

thread 'pays' panicked at crates/cart/tests/paying.rs:17:9:
called `Result::unwrap()` on an `Err` value: Os { code: 104, kind: ConnectionReset, message: "Connection reset by peer" }

failures:
    pays

test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.37s

error: test failed, to rerun pass `-p cart --test paying`"#;
    let project = Project {
        files: vec![
            ("Cargo.toml", "[workspace]\nmembers = ['crates/*']"),
            (
                "crates/cart/Cargo.toml",
                "[package]\nname = 'cart'\n[dependencies]\nmoney.workspace = true",
            ),
            ("crates/cart/tests/paying.rs", ""),
            ("crates/money/Cargo.toml", "[package]\nname = 'money'"),
            ("crates/admin/Cargo.toml", "[package]\nname = 'admin'"),
        ],
        log: log::failed_step("cargo test --workspace", output),
    };

    project.assert_verdicts(&[
        ("crates/cart/tests/paying.rs", REAL),
        ("crates/cart/src/lib.rs", HELD),
        ("crates/money/src/lib.rs", HELD),
        ("Cargo.lock", HELD),
        ("crates/admin/src/lib.rs", SUSPECTED),
    ]);
}

const JAVA_TEST: &str = "cart/src/test/java/org/shop/CartTest.java";
/// The module `cart` depends on `money`, and not on `admin`.
const JAVA_VERDICTS: &[(&str, &str)] = &[
    (JAVA_TEST, REAL),
    ("cart/src/main/java/org/shop/Stock.java", HELD),
    ("money/src/main/java/org/shop/Rounding.java", HELD),
    ("admin/src/main/java/org/shop/Users.java", SUSPECTED),
];

#[test]
fn a_maven_test_reaches_its_module_and_the_modules_that_it_depends_on() {
    let output = "\
[INFO] --- surefire:3.2.5:test (default-test) @ cart ---
[INFO]  T E S T S
[INFO] Running org.shop.CartTest
[ERROR] Tests run: 4, Failures: 0, Errors: 1, Skipped: 0, Time elapsed: 0.210 s <<< FAILURE! -- in org.shop.CartTest
[ERROR] org.shop.CartTest.pays -- Time elapsed: 0.012 s <<< ERROR!
java.net.SocketException: Connection reset
\tat org.shop.CartTest.pays(CartTest.java:21)

[INFO] Results:
[ERROR] Errors:
[ERROR]   CartTest.pays:21 » Socket Connection reset
[ERROR] Tests run: 4, Failures: 0, Errors: 1, Skipped: 0
[INFO] BUILD FAILURE
[ERROR] Failed to execute goal org.apache.maven.plugins:maven-surefire-plugin:3.2.5:test (default-test) on project cart: There are test failures.";
    let project = Project {
        files: vec![
            (
                "pom.xml",
                "<artifactId>all</artifactId><modules><module>cart</module><module>admin</module></modules>",
            ),
            (
                "cart/pom.xml",
                "<parent><artifactId>all</artifactId></parent><artifactId>cart</artifactId>\
                 <dependency><artifactId>shop-money</artifactId></dependency>",
            ),
            (JAVA_TEST, ""),
            ("money/pom.xml", "<artifactId>shop-money</artifactId>"),
            ("admin/pom.xml", "<artifactId>admin</artifactId>"),
        ],
        log: log::failed_step("mvn -B verify", output),
    };

    project.assert_verdicts(JAVA_VERDICTS);
    project.assert_verdicts(&[("pom.xml", HELD)]);
}

#[test]
fn a_gradle_test_reaches_its_project_and_the_projects_that_it_depends_on() {
    let output = "\
> Task :cart:test FAILED

org.shop.CartTest > pays FAILED
    java.net.SocketException: Connection reset
        at org.shop.CartTest.pays(CartTest.java:21)

4 tests completed, 1 failed

FAILURE: Build failed with an exception.

* What went wrong:
Execution failed for task ':cart:test'.
> There were failing tests. See the report at: file:///home/runner/work/shop/shop/cart/build/reports/tests/test/index.html

BUILD FAILED in 10s";
    let project = Project {
        files: vec![
            (
                "cart/build.gradle",
                "dependencies { api project(':money') }",
            ),
            (JAVA_TEST, ""),
            ("money/build.gradle", ""),
            ("admin/build.gradle", ""),
        ],
        log: log::failed_step("./gradlew test", output),
    };

    project.assert_verdicts(JAVA_VERDICTS);
    project.assert_verdicts(&[("gradle/libs.versions.toml", HELD)]);
}
