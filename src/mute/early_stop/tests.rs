use super::scripts::Scripts;

fn stops(script: &str) -> bool {
    let words = ["sh", "-c", script].map(str::to_owned);
    Scripts::default().start(&words).is_err()
}

#[test]
fn a_flag_that_stops_at_a_failure_is_found_however_it_is_written() {
    for script in [
        "go test -failfast ./...",
        "go test \\\n\t-failfast \\\n\t./...",
        "flags=(-failfast -count=1)",
        "env GOFLAGS=-failfast go test",
        "go test -bench . ./...",
        "mocha -b",
        "vitest run --bail 1",
        "python -m unittest -f",
        "python -m unittest -bf",
    ] {
        assert!(stops(script), "{script}");
    }
    for script in [
        "cargo test --no-fail-fast",
        "go test -failfast=false",
        "jest --bail=0",
        "python -m unittest -b; rm -f out",
        "mocha\n# never use --bail",
    ] {
        assert!(!stops(script), "{script}");
    }
}

#[test]
fn work_that_failed_tests_leave_out_is_found() {
    for script in [
        "jest && tsc",
        "pytest a &&\n  pytest b",
        "cd web && npm run test:unit && npm run lint",
        "(cd api && uv run pytest) && { echo lint; ruff check; }",
        "set -e\npytest a\npytest b",
        "set -euo pipefail\ngo test ./... 2>&1 | tee log\ngo vet ./...",
        "bash -o errexit -c 'pytest; mypy'",
        "set -e; for its in a b; do pytest $its; done",
        "for its in a b; do pytest $its || exit 1; done",
        "pytest || { echo no; exit 1; }\nmypy",
        "if ! pytest; then exit 1; fi\nmypy",
        "pytest; code=$?\nif [[ $code != 0 && -n $CI ]]; then exit $code; fi\nmypy",
        "die() { exit 1; }\npytest || die\nmypy",
        "set -e\nunit() {\n  pytest\n}\nunit\nmypy",
        "set -e\nretry() { \"$@\"; }\nretry pytest\nmypy",
        "set -e\ncase $1 in\n  a|b) pytest ;;\nesac\nmypy",
    ] {
        assert!(stops(script), "{script}");
    }
}

#[test]
fn a_script_that_runs_its_tests_last_or_goes_on_does_not_stop() {
    for script in [
        "cd test && pytest",
        "tsc && jest && echo done",
        "set -e\npip install pytest\npytest --version\ncreatedb test\nmkdir -p test\npytest",
        "set -e\ncommand -v jest\nnpm ci\nnpx playwright install\ngo vet ./test\nnpm test",
        "set -e\ncd \"$(dirname \"$0\")\"\npytest | tee log\necho 'a; b'\ndocker compose down",
        "set -e\nif [ -n \"$CI\" ]; then\n  pytest a\nelif x; then pytest b\nelse\n  pytest c\nfi",
        "set -e\ncase $1 in\n  a) pytest a ;;\n  *) pytest b\nesac",
        "set -e\nif x; then pytest a; exit; fi\nif y; then exec pytest b; fi\npytest c",
        "set -e\nfunction unit {\n  pytest\n}\nmake build\nunit",
        "set -e\ncat <<EOF\npytest\nEOF\nmigrate\npytest",
        "set -e\npytest a || code=1\ncd b || exit 1\npytest b || code=1\nexit $code",
        "set -e\nset +e\npytest\ncode=$?\ncoverage xml\nexit $code",
        "for try in 1 2; do pytest && break; done",
        "pytest || exit 1",
        "set -e\nfor its in a b; do pytest $its || code=1; done\nmypy",
    ] {
        assert!(!stops(script), "{script}");
    }
}

#[test]
fn a_script_without_an_end_is_given_up_on() {
    for script in [
        "( ".repeat(50_000),
        "if a; then b; elif ".repeat(10_000),
        "f() { f; f; }; f".to_owned(),
        "fi ) } ;; \" ' $( function".to_owned(),
    ] {
        assert!(!stops(&script));
    }
}
