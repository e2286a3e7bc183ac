//! Paths are from the repository's root where the log says which folder a runner ran in. The logs
//! are invented.

use super::scan;
use crate::extract::TestFailure;

const ROOT: &str = "/home/runner/work/shop/shop";

fn tests(log: &str) -> Vec<TestFailure> {
    scan(&log.replace("ROOT", ROOT)).tests
}

/// Each test as its folder, its file and the files of its trace.
fn places(log: &str) -> Vec<String> {
    let describe = |test: TestFailure| {
        let folder = test.working_directory.unwrap_or("?".to_owned());
        let trace = test.trace_files.join(" ");
        format!("[{folder}] {}: {trace}", test.file.unwrap_or_default())
    };
    tests(log).into_iter().map(describe).collect()
}

fn pytest(rootdir: &str, file: &str) -> String {
    format!(
        "= test session starts =\nrootdir: {rootdir}\n= FAILURES =\n_ test_a _\n../lib/b.py:2: in b\nE   boom\n\
         = short test summary info =\nFAILED {file}::test_a\n= 1 failed in 1s =\n"
    )
}

fn jest(frame: &str) -> String {
    format!(
        "FAIL src/a.test.js\n  ● adds\n\n    boom\n\n      at x ({frame}:1:1)\n\n\
         Test Suites: 1 failed, 1 total\nTests: 1 failed, 1 total\n"
    )
}

#[test]
fn pytests_rootdir_moves_its_paths_unless_they_may_start_elsewhere() {
    let moved = "[apps/api] apps/api/tests/a.py: apps/lib/b.py";
    for (rootdir, file, expected) in [
        ("ROOT/apps/api", "tests/a.py", moved),
        ("ROOT/apps/api, inifile: tox.ini", "tests/a.py", moved),
        (r"D:\a\shop\shop\apps\api", "tests/a.py", moved),
        ("ROOT", "tests/a.py", "[] tests/a.py: ../lib/b.py"),
        ("/srv/api", "tests/a.py", "[?] tests/a.py: ../lib/b.py"),
        (
            "ROOT/apps/api",
            "apps/api/a.py",
            "[?] apps/api/a.py: ../lib/b.py",
        ),
        ("ROOT/apps/api", "api/a.py", "[?] api/a.py: ../lib/b.py"),
    ] {
        assert_eq!(places(&pytest(rootdir, file)), [expected], "{rootdir}");
    }
}

#[test]
fn namesakes_in_two_services_are_two_failures_and_keep_their_printed_path() {
    let both = tests(&(pytest("ROOT/api", "a.py") + &pytest("ROOT/web", "a.py")));
    assert_ne!(both[0].fingerprint, both[1].fingerprint);
    assert_eq!(both[1].file_as_printed(), Some("a.py"));
    assert_eq!(tests(&pytest("ROOT/api", "a.py").repeat(2)).len(), 1);
}

#[test]
fn a_test_at_the_root_has_the_same_fingerprint_where_no_folder_is_named() {
    let of = |rootdir| tests(&pytest(rootdir, "a.py")).remove(0).fingerprint;
    assert_eq!(of("ROOT"), of("/srv"));
    assert_ne!(of("ROOT/api"), of("/srv"));
}

#[test]
fn a_scripts_folder_counts_only_for_the_one_run_that_it_started_there() {
    let run = jest("src/b.js");
    let (moved, unknown) = (
        "[web] web/src/a.test.js: web/src/b.js",
        "[?] src/a.test.js: src/b.js",
    );
    for (log, expected) in [
        (
            format!("> web@1.0.0 test ROOT/web\n> jest -w 2\n{run}"),
            moved,
        ),
        (
            format!("> web@1.0.0 test\n> jest\n{run}npm error path ROOT/web"),
            moved,
        ),
        (
            format!("make: Entering directory 'ROOT/web'\nnpx jest\n{run}"),
            moved,
        ),
        (format!("> web@1.0.0 test\n> jest\n{run}"), unknown),
        (
            format!("> web@1.0.0 test ROOT/web\n> cd app && jest\n{run}"),
            unknown,
        ),
        (
            format!("> shop@1.0.0 test ROOT\n> turbo run test\n{run}"),
            unknown,
        ),
        (
            format!("> web@1.0.0 test ROOT/web\n> jest\n{run}{run}"),
            unknown,
        ),
    ] {
        assert_eq!(places(&log), [expected], "{log}");
    }
}

#[test]
fn a_trace_can_start_below_the_folder() {
    let run = jest("a.test.js");
    assert_eq!(
        places(&format!("> web@1.0.0 test ROOT/web\n> jest\n{run}")),
        ["[web] web/src/a.test.js: web/src/a.test.js"]
    );
}

#[test]
fn an_absolute_frame_in_the_tests_file_shows_the_folder() {
    assert_eq!(
        places(&jest("ROOT/web/src/a.test.js")),
        ["[web] web/src/a.test.js: web/src/a.test.js"]
    );
    assert_eq!(
        places(&jest("ROOT/web/src/b.js")),
        ["[?] src/a.test.js: web/src/b.js"]
    );
}

#[test]
fn vitests_root_counts_unless_runs_overlap_or_the_file_is_a_projects() {
    let failure = |project| {
        format!(
            "⎯⎯ Failed Tests 1 ⎯⎯\n FAIL  {project}a.test.js > adds\nboom\n ❯ b.js:1:1\n⎯⎯[1/1]⎯\n\
             Test Files  1 failed (1)\n Tests  1 failed (1)\n"
        )
    };
    let (web, api) = (" RUN  v3.2.4 ROOT/web\n", " RUN  v3.2.4 ROOT/api\n");
    assert_eq!(
        places(&format!("{web}{}{api}{}", failure(""), failure(""))),
        [
            "[web] web/a.test.js: web/b.js",
            "[api] api/a.test.js: api/b.js"
        ]
    );
    for log in [
        format!("{web}{api}{}", failure("")),
        format!("{web}{}", failure("|ui| ")),
    ] {
        assert_eq!(places(&log), ["[?] a.test.js: b.js"]);
    }
}
