use super::{ShownStep, workflow_steps};
use crate::extract::{Patterns, Scanner, TestToRun, reproduce};

fn step(script: &str, output: &str) -> ShownStep {
    let title = script.lines().next().unwrap();
    let log = format!(
        "##[group]Run {title}\n{script}\nshell: /usr/bin/bash -e {{0}}\n##[endgroup]\n{output}\n\
         ##[error]Process completed with exit code 1.\n"
    );
    Scanner::scan(log.as_bytes(), &Patterns::default())
        .steps
        .remove(0)
}

/// The folder, and the command for the test `a.B.c` in the file `f`.
fn rerun(runner: &str, script: &str, output: &str) -> String {
    let test = TestToRun {
        runner,
        name: "a.B.c",
        file: Some("f"),
        scope: Some("p"),
    };
    let plain = reproduce(test).unwrap();
    let start = step(script, output).start_of(&plain).unwrap();
    format!(
        "{}: {}",
        start.folder.as_deref().unwrap_or("?"),
        start.applied_to(&plain).join(" ")
    )
}

#[test]
fn a_runner_is_started_as_the_step_started_it() {
    for (runner, script, start) in [
        (
            "pytest",
            "pip install pytest\npython3 -m pytest -x",
            ": python3 -m pytest f::",
        ),
        ("pytest", "coverage run -m pytest", ": python -m pytest f::"),
        (
            "pytest",
            "cd api && uv run --extra dev pytest 2>&1 | tee log",
            "api: uv run --extra=dev pytest f::",
        ),
        (
            "pytest",
            "(cd web; make)\nA=1 poetry run \\\n  pytest",
            ": poetry run pytest f::",
        ),
        (
            "unittest",
            "python -m unittest discover -s tests",
            ": python -m unittest discover -s tests -p a.py -k a[.*]B.c",
        ),
        (
            "unittest",
            "python manage.py test",
            ": python manage.py test a.B.c",
        ),
        (
            "jest",
            "yarn jest -c e2e.config.js",
            ": yarn jest --config=e2e.config.js --run",
        ),
        (
            "mocha",
            "npx mocha --recursive -r tsx",
            ": npx mocha f --require=tsx",
        ),
        ("cucumber-ruby", "cucumber", ": cucumber f"),
        (
            "ctest",
            "ctest --test-dir build -C Debug -j2",
            ": ctest --test-dir build --build-config Debug --output",
        ),
        ("surefire", "./mvnw -B verify", ": ./mvnw test"),
        (
            "go-test",
            "go vet ./...\ngo test -race -tags db ./...",
            ": go test -race -tags=db -count=1",
        ),
        (
            "cargo test",
            "cargo test -p cart --all-features",
            ": cargo test --package=cart --all-features --",
        ),
    ] {
        let line = rerun(runner, script, "");
        assert!(line.starts_with(start), "{script}: {line}");
    }
}

#[test]
fn discovery_finds_a_test_whose_name_is_not_ascii() {
    let plain = ["python", "-m", "unittest", "test_a.Cart.test_größe"].map(str::to_owned);
    let step = step("python -m unittest discover -s tests", "");
    assert_eq!(
        step.start_of(&plain).unwrap().applied_to(&plain)[3..].join(" "),
        "discover -s tests -p test_a.py -k test_a[.*]Cart.test_größe"
    );
}

#[test]
fn a_package_script_starts_the_runner_that_it_echoes() {
    let line = rerun(
        "vitest",
        "cd web\npnpm test",
        "> web@1.0.0 test\n> vitest run",
    );
    assert!(line.starts_with("web: pnpm exec vitest run f"), "{line}");
}

#[test]
fn a_folder_that_cannot_be_followed_is_unknown() {
    for script in [
        "cd $APP && npx jest",
        "cd .. && npx jest",
        "cd /tmp && npx jest",
        "pnpm --filter web exec jest",
        "docker run image npx jest",
        "(cd a && npx jest); (cd b && npx jest)",
    ] {
        assert!(rerun("jest", script, "").starts_with("?: "), "{script}");
    }
    assert!(rerun("jest", "npm test", "> npm test -w web\n> jest").starts_with("?: "));
}

#[test]
fn no_program_or_flag_of_a_forks_choice_reaches_the_command() {
    for script in [
        "./evil/pytest -p evil",
        "uv run --with evil --extra '$(id)' pytest -p evil",
    ] {
        let line = rerun("pytest", script, "");
        assert!(
            line.ends_with(": pytest f::a.B.c") || line.ends_with(": uv run pytest f::a.B.c"),
            "{line}"
        );
    }
    for config in ["../evil.js", "/evil.js", "--evil", "'{\"evil\":1}'"] {
        assert!(!rerun("jest", &format!("npx jest -c {config}"), "").contains("evil"));
    }
}

#[test]
fn a_steps_command_is_masked_and_cut() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let script = format!("deploy {token} {}", "x ".repeat(400));
    let shown = step(&script, "");
    assert!(!format!("{shown:?}").contains(&token));
    assert_eq!(shown.command.unwrap().len(), 500);
}

const WORKFLOW: &str = "
defaults:
  run:
    working-directory: ./api
jobs:
  api:
    steps:
    - run: make test
# A comment at the margin.
    - name: Docs
      working-directory: 'docs' # the site
      run: |
        make html
        working-directory: no
  web:
    name: Web
    defaults:
      run:
        working-directory: shop/packages/${{ matrix.package }}
    steps:
      - uses: actions/checkout@v4
        with:
          path: shop
      - run: make test ${{ env.FLAGS }}
  twice:
    steps:
      - run: make test
      - run: make test
        working-directory: other
  20:
    steps:
      - &built { run: make all, name: 1.10, working-directory: lib }
      - uses: actions/cache@v4
        with: { path: true, repository: }
  aliased:
    steps: [*built]
";

#[test]
fn the_workflow_says_where_a_step_starts() {
    let workflow = workflow_steps(WORKFLOW);
    for (job, script, folder) in [
        ("api", "make test", Some("api")),
        ("api", "make html", Some("docs")),
        ("Web (cart)", "make test -j2", Some("packages/cart")),
        ("Web (cart, 20)", "make test -j2", None),
        ("20", "make all", Some("lib")),
        ("aliased", "make all", Some("lib")),
        ("twice", "make test", None),
        ("api", "make lint", None),
        ("called / api", "make test", None),
    ] {
        let found = step(script, "").first_folder(job, &workflow);
        assert_eq!(found.as_deref(), folder, "{job}: {script}");
    }
}

#[test]
fn a_file_that_is_no_workflow_has_no_steps() {
    let mut doubling = "a0: &a0 [x, x]\n".to_owned();
    for at in 1..40 {
        doubling += &format!("a{at}: &a{at} [*a{0}, *a{0}]\n", at - 1);
    }
    for text in ["", "jobs: 7", "jobs: {", &"[".repeat(100_000), &doubling] {
        assert_eq!(workflow_steps(text), []);
    }
}
