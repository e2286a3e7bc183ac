//! Trouble with the network or the machine, and what it must not excuse.

use super::*;

#[test]
fn a_download_that_ends_the_step_is_infrastructure() {
    for output in [
        NPM_RESET,
        "error An unexpected error occurred: \"https://registry.example.com/tax.tgz: Request failed \\\"500 Internal Server Error\\\"\".",
        " ERR_PNPM_FETCH_503  GET https://registry.example.com/tax: Service Unavailable - 503",
        "ERROR: Could not install packages due to an OSError: (Caused by ResponseError('too many 503 error responses'))",
        "WARNING: Retrying (Retry(total=0, connect=None)) after connection broken by 'ConnectionResetError(104, 'x')': /simple/tax/\n\
         ERROR: Could not find a version that satisfies the requirement tax (from versions: none)\n\
         ERROR: No matching distribution found for tax",
        "  × Failed to download `tax==1.0`\n  ├─▶ error sending request\n  ╰─▶ operation timed out\n  Caused by: operation timed out",
        "cart.go:4:2: example.com/tax@v1.0.0: read \"https://proxy.example.com/tax.zip\": unexpected EOF\nFAIL\texample.com/shop [setup failed]\nFAIL",
        "error: failed to get `tax` as a dependency of package `shop`\n\nCaused by:\n  [6] Couldn't resolve host name",
        "error: RPC failed; curl 18 transfer closed with outstanding read data remaining\nfatal: early EOF\nfatal: fetch-pack: invalid index-pack output",
        "E: Failed to fetch http://mirror.example.com/tax.deb  503  Service Unavailable\nE: Unable to fetch some archives, maybe run apt-get update?",
        "ssh: connect to host example.com port 22: Connection timed out",
        "#8 3.102 npm error code ETIMEDOUT\n#8 ERROR: process \"/bin/sh -c npm ci\" did not complete successfully: exit code: 1",
        "cart.c:9:1: fatal error: error writing to /tmp/cc.s: No space left on device",
    ] {
        assert_eq!(
            kinds(&failed("./ci.sh", output)),
            [Infrastructure],
            "{output}"
        );
    }
}

#[test]
fn what_the_runner_prints_after_its_verdict_is_not_the_steps() {
    let log = step(
        "npm ci",
        &format!("{NPM_RESET}\n{EXIT}\nPrepare all required actions"),
    );
    assert_eq!(kinds(&scan(&log)), [Infrastructure]);
}

#[test]
fn a_setup_action_that_meets_the_network_is_infrastructure() {
    let log = "##[group]Run actions/setup-node@v4\nwith:\n  node-version: 22\n##[endgroup]\n##[error]Unexpected HTTP response: 500\n";
    assert_eq!(kinds(&scan(log)), [Infrastructure]);
}

#[test]
fn recovered_trouble_and_refusals_excuse_nothing() {
    for output in [
        "warning: spurious network error (2 tries remaining): [6] Could not resolve host: example.com",
        "curl: (6) Could not resolve host: example.com\nError: the schema is out of date",
        "curl: (6) Could not resolve host: example.com\n   Compiling shop v0.1.0",
        "Error: read ECONNRESET\nchecking the licence headers",
        "Error: ENOSPC: no space left on device, write\nError: the schema is out of date",
        "npm error code E403\nnpm error 403 Forbidden - PUT https://registry.example.com/shop",
        "Error response from daemon: manifest for tax:9 not found: manifest unknown",
        "curl: (22) The requested URL returned error: 500",
        "✗ adds the tax\ncurl: (6) Could not resolve host: example.com",
        "12 examples, 2 failures\nError: read ECONNRESET",
        "Traceback (most recent call last):\n  File \"ci.py\", line 3, in <module>\n    fail(\"x: connection refused\")\nValueError: bad total",
    ] {
        assert!(!is_excused(&failed("./ci.sh", output)), "{output}");
    }
}

#[test]
fn only_a_remote_servers_error_is_infrastructure() {
    let output = "curl: (22) The requested URL returned error: 500";
    assert_eq!(
        kinds(&failed("curl -f https://example.com/tool.tgz", output)),
        [Infrastructure]
    );
    assert_eq!(
        kinds(&failed("curl -f https://localhost:8443/health", output)),
        [Other]
    );
}

#[test]
fn limits_of_time_and_memory_are_not_infrastructure() {
    for output in [
        "curl: (6) Could not resolve host: example.com\n##[error]The action 'Wait' has timed out after 5 minutes.",
        "##[error]Process completed with exit code 137.",
        &format!(
            "error: could not compile `shop`\n\nCaused by:\n  process didn't exit successfully: `rustc` (signal: 9, SIGKILL: kill)\n{EXIT}"
        ),
    ] {
        assert_eq!(
            kinds(&scan(&step("./ci.sh", output))),
            [Exhausted],
            "{output}"
        );
    }
}

#[test]
fn a_job_killed_with_a_full_disk_is_infrastructure() {
    let full = "error: couldn't create a temp dir: No space left on device (os error 28)";
    let killed = |errors: &str| {
        kinds(&scan(&step(
            "make",
            &format!("{errors}\nhalf a li\n{}", EXIT.replace(" 1.", " 137.")),
        )))
    };
    assert_eq!(killed(&format!("{full}\n{full}")), [Infrastructure]);
    assert_eq!(killed(&format!("{full}\nerror: no tax")), [Exhausted]);
}

#[test]
fn a_failed_lookup_in_apt_or_wget_is_a_download_that_names_its_host() {
    let apt = "E: Failed to fetch http://dl.example.com/tax.deb ";
    for output in [
        format!("{apt} Could not resolve 'dl.example.com'"),
        format!(
            "{apt} Temporary failure resolving 'dl.example.com'\nE: Unable to fetch some archives, maybe run apt-get update"
        ),
        "wget: unable to resolve host address ‘dl.example.com’".to_owned(),
        "wget: unable to resolve host address 'dl.example.com'".to_owned(),
    ] {
        let findings = failed("./ci.sh", &output);
        assert_eq!(kinds(&findings), [Infrastructure], "{output}");
        assert!(findings.problems[0].error.contains("dl.example.com"));
    }
    assert!(!is_excused(&failed(
        "./ci.sh",
        &format!("{apt} 404  Not Found")
    )));
}

#[test]
fn a_limit_is_seen_behind_the_errors_that_follow_from_it() {
    let output = "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory\n 1: 0xb7a940 node::Abort() [node]\nError: the worker is gone";
    assert_eq!(kinds(&failed("./ci.sh", output)), [Exhausted]);
}

#[test]
fn an_earlier_full_disk_is_listed_and_excuses_no_later_error() {
    let output =
        "cp: error writing 'a': No space left on device\ncopying\nError: the archive is empty";
    let findings = failed("./ci.sh", output);
    assert_eq!(kinds(&findings), [Other, Infrastructure]);
    assert!(!is_excused(&findings));
}
