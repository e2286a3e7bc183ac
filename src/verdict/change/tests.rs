use std::collections::BTreeMap;

use super::{ChangedFiles, Closeness, Site};
use crate::extract::{Findings, Symptom, TestFailure};
use crate::repository::packages::{is_manifest, packages};
use crate::snapshot::builder::Builder;
use crate::snapshot::{Job, Layout};
use crate::text::is_same_file;
use crate::verdict::evidence::{FailedJob, Sightings};
use crate::verdict::failure::Failure;

/// A repository's files, each with its text.
type Tree<'a> = &'a [(&'a str, &'a str)];

fn timeout_in(file: &str) -> TestFailure {
    TestFailure {
        file: Some(file.to_owned()),
        symptom: Some(Symptom {
            id: "test-timeout".to_owned(),
            description: String::new(),
            of_the_machine: false,
        }),
        ..TestFailure::default()
    }
}

fn layout_of(tree: Tree, test: &TestFailure) -> Layout {
    let manifests = tree.iter().filter(|(path, _)| is_manifest(path));
    let manifests: BTreeMap<_, _> = manifests
        .map(|(path, text)| ((*path).to_owned(), (*text).to_owned()))
        .collect();
    let file = test.file.clone().unwrap();
    let meant = tree
        .iter()
        .map(|(path, _)| (*path).to_owned())
        .filter(|path| is_same_file(path, &file));
    Layout {
        packages: packages(&manifests),
        files_meant: [(file.clone(), meant.collect())].into(),
    }
}

/// Checks how close a change of each file comes to `test`.
fn assert_closeness(tree: Option<Tree>, test: &TestFailure, expected: &[(&str, &str)]) {
    for (changed, expected) in expected {
        let mut builder = Builder::new(1, &[changed]);
        builder.head(vec![vec![Job::failed_with("unit", Findings::default())]]);
        let mut snapshot = builder.finish();
        snapshot.subject.layout = tree.map(|tree| layout_of(tree, test));
        let (run, sightings) = (&snapshot.subject.runs[0], Sightings::default());
        let files = ChangedFiles::of(&snapshot.subject);
        let failed_job = FailedJob::new(&snapshot, &sightings, &files, run, &run.jobs[0]);
        let failure = Failure::Test(test);
        let site = Site::of(&failure, snapshot.subject.layout.as_ref());
        let closeness = format!("{:?}", Closeness::of(&failed_job, &failure, &site));
        assert!(closeness.starts_with(expected), "{changed}: {closeness}");
    }
}

const WORKSPACE: Tree = &[
    ("package.json", r#"{"name": "shop"}"#),
    (
        "web/package.json",
        r#"{"name": "@shop/web", "dependencies": {"@shop/ui": "*"}}"#,
    ),
    (
        "ui/package.json",
        r#"{"name": "@shop/ui", "dependencies": {"@shop/money": "*"}}"#,
    ),
    ("money/package.json", r#"{"name": "@shop/money"}"#),
    (
        "admin/package.json",
        r#"{"name": "@shop/admin", "dependencies": {"@shop/web": "*"}}"#,
    ),
    ("web/src/cart.test.ts", ""),
    ("web/e2e/pay.spec.ts", ""),
];

#[test]
fn a_test_reaches_its_own_package_those_it_uses_and_what_they_share() {
    // The runner printed the path from the package's folder.
    assert_closeness(
        Some(WORKSPACE),
        &timeout_in("src/cart.test.ts"),
        &[
            ("web/src/cart.test.ts", "Touches"),
            ("web/src/cart.ts", "Near"),
            ("web/src/search.ts", "WithinReach"),
            ("web/src/search.test.ts", "WithinReach"),
            ("ui/src/button.ts", "WithinReach"),
            ("money/src/round.ts", "WithinReach"),
            ("package-lock.json", "WithinReach"),
            ("schemas/order.proto", "WithinReach"),
            ("ui/src/button.test.ts", "OutOfReach"),
            ("admin/src/cart.ts", "OutOfReach"),
            ("admin/package.json", "OutOfReach"),
            ("web/README.md", "OutOfReach"),
            (".github/workflows/ci.yml", "OutOfReach"),
        ],
    );
}

#[test]
fn any_source_is_within_reach_when_unsure() {
    let expected = [
        ("admin/src/users.ts", "WithinReach"),
        ("docs/users.md", "OutOfReach"),
    ];
    assert_closeness(None, &timeout_in("web/src/cart.test.ts"), &expected);
    assert_closeness(
        Some(WORKSPACE),
        &timeout_in("dist/unknown.test.js"),
        &expected,
    );
    assert_closeness(
        Some(WORKSPACE),
        &timeout_in("web/e2e/pay.spec.ts"),
        &expected,
    );
    let flat = [("package.json", ""), ("web/src/cart.test.ts", "")];
    assert_closeness(Some(&flat), &timeout_in("web/src/cart.test.ts"), &expected);
}

#[test]
fn a_test_is_near_the_file_that_it_is_named_after_on_its_own_topic() {
    assert_closeness(
        None,
        &timeout_in("tests/cart/test_form.py"),
        &[
            ("app/cart/form.py", "Near"),
            ("app/cart/form/__init__.py", "Near"),
            ("app/search/form.py", "WithinReach"),
        ],
    );
    let java = timeout_in("org/shop/CartTest.java");
    assert_closeness(
        None,
        &java,
        &[("core/src/main/java/org/shop/Cart.java", "Near")],
    );
}

#[test]
fn a_go_package_is_where_its_module_says() {
    let tree = [
        ("gateway/go.mod", "module example.test/shop/gateway/v2"),
        ("billing/go.mod", "module example.test/shop/billing"),
    ];
    let test = TestFailure {
        scope: Some("example.test/shop/gateway/v2/queue".to_owned()),
        ..timeout_in("queue/queue_test.go")
    };
    assert_closeness(
        Some(&tree),
        &test,
        &[
            ("gateway/queue/queue_test.go", "Touches"),
            ("gateway/queue/drain.go", "Near"),
            ("gateway/store/disk/file.go", "WithinReach"),
            ("billing/queue/queue_test.go", "OutOfReach"),
            ("billing/queue/drain.go", "OutOfReach"),
        ],
    );
}

#[test]
fn a_namesake_of_the_test_touches_it_unless_the_layout_tells_them_apart() {
    let test = TestFailure {
        working_directory: Some("api".to_owned()),
        ..timeout_in("api/tests/test_jobs.py")
    };
    let namesake = "api/plugins/mail/tests/test_jobs.py";
    assert_closeness(
        None,
        &test,
        &[
            (namesake, "Touches"),
            ("web/tests/test_jobs.py", "WithinReach"),
        ],
    );
    let tree = [
        ("api/setup.py", ""),
        ("api/tests/test_jobs.py", ""),
        (namesake, ""),
    ];
    assert_closeness(Some(&tree), &test, &[(namesake, "WithinReach")]);
}

#[test]
fn a_hang_is_no_error_of_a_tests_own_in_any_wording() {
    let is_in_doubt = |error: &str| {
        let test = TestFailure {
            error: error.to_owned(),
            ..TestFailure::default()
        };
        Closeness::WithinReach("src/queue.rs").casts_doubt_on(&Failure::Test(&test))
    };
    assert!(is_in_doubt("the worker's reply: unexpected EOF"));
    assert!(is_in_doubt(
        "called `Result::unwrap()` on an `Err` value: RecvTimeoutError"
    ));
    assert!(!is_in_doubt("expected [a, b], got [b, a]"));
}
