//! A failed download or upload, whatever the tool says after it. The outputs are invented, after
//! each tool's wording.

use super::*;

const RESET: &str = "curl: (56) Recv failure: Connection reset by peer";
const NO_DOWNLOAD: &str = "Download failed: https://dl.example.com/tax.tgz";

/// The outputs of those `cases`, each a script and its output, that are not read as `expected`.
fn misread(cases: &[(&str, &str)], expected: impl Fn(&Findings) -> bool) -> Vec<String> {
    let misread = cases
        .iter()
        .filter(|(script, output)| !expected(&failed(script, output)));
    misread.map(|(_, output)| (*output).to_owned()).collect()
}

fn is_a_failed_transfer(findings: &Findings) -> bool {
    kinds(findings) == [Infrastructure]
        && findings.problems[0].symptom.is_some()
        && findings.unaccounted.is_none()
}

#[test]
fn advice_and_consequences_do_not_hide_a_failed_transfer() {
    let outputs = [
        "  × Failed to download `tax==1.0`\n  ├─▶ Request failed after 3 retries\n  ╰─▶ operation timed out\n  help: `tax` was included because `shop` depends on it",
        "CondaHTTPError: HTTP 502 BAD GATEWAY for url <https://conda.example.com/tax.conda>\nElapsed: 00:01.2\n\nAn HTTP error occurred when trying to retrieve this URL.",
        "curl: (35) Recv failure: Connection reset by peer\nError: tax: Failed to download resource \"tax\"\nDownload failed: https://dl.example.com/tax.tgz",
        "╷\n│ Error: Failed to install provider\n│\n│ Error while installing acme/tax v1.0.0: Get \"https://dl.example.com/tax\": net/http: TLS\n│ handshake timeout\n╵\nTerraform exited with code 1.",
        "E: Failed to fetch http://apt.example.com/tax.deb  Unable to connect to apt.example.com:http:\nE: Unable to fetch some archives, maybe run apt-get update",
        "E: Could not get lock /var/lib/apt/lists/lock. It is held by process 9 (apt-get)\nE: Unable to lock directory /var/lib/apt/lists/",
        "Errors during downloading metadata for repository 'base':\n  - Curl error (28): Timeout was reached for https://rpm.example.com/repomd.xml\nError: Failed to download metadata for repo 'base': Cannot download repomd.xml: All mirrors were tried",
        "error: could not download file from 'https://dl.example.com/channel.toml' to '/tmp/a'\ninfo: caused by: error during download\ninfo: caused by: [28] Timeout was reached",
        "go: example.com/tax@v1.0.0: read \"https://proxy.example.com/tax.zip\": stream error: stream ID 9; INTERNAL_ERROR; received from peer",
        "go: downloading example.com/tax v1.0.0\nverifying example.com/tax@v1.0.0: Get \"https://sum.example.com/lookup\": net/http: TLS handshake timeout\ngo: downloading example.com/vat v1.0.0",
        "Exception in thread \"main\" java.io.IOException: Downloading from https://dl.example.com/gradle-bin.zip failed: timeout (10000ms)\n\tat org.gradle.wrapper.Install.forceFetch(Install.java:1)\nCaused by: java.net.SocketTimeoutException: Read timed out\n\t... 3 more",
        "* What went wrong:\nExecution failed for task ':compileJava'.\n> Could not resolve all files for configuration ':compileClasspath'.\n   > Could not resolve org.shop:tax:1.\n     Required by:\n         project :\n      > Could not GET 'https://repo.example.com/tax.pom'. Received status code 502 from server: Bad Gateway\n\n* Try:\n> Run with --stacktrace option to get the stack trace.\n\nDeprecated Gradle features were used in this build.\n\nBUILD FAILED in 9s\n\nPublishing build scan...\nhttps://scans.example.com/s/abc",
        "[error] sbt.librarymanagement.ResolveException: Error downloading org.shop:tax:1\n[error]   download error: Caught java.net.SocketException (Connection reset) while downloading https://repo.example.com/tax.pom\n[error] \tat sbt.Resolve.run(Resolve.scala:3)\n[error] Total time: 9 s, completed Jan 2, 2026",
        "shop.csproj : error NU1301: Unable to load the service index for source https://nuget.example.com/v3/index.json.\nshop.csproj : error NU1301:   Response status code does not indicate success: 503 (Service Unavailable).\n  Failed to restore shop.csproj (in 9 sec).\n\nBuild FAILED.\n    0 Warning(s)\n    1 Error(s)\n\nTime Elapsed 00:00:09.10",
        "In CurlDownloader.php line 9:\n\n  The \"https://repo.example.com/tax.zip\" file could not be downloaded (HTTP/2 504 )\n\ninstall [--prefer-source] [--prefer-dist]",
        "[!] CDN: trunk Repo update failed - 1 error(s):\nCDN: trunk URL couldn't be downloaded: https://cdn.example.com/tax.json Response: SSL connect error",
        "error: failed downloading 'https://dl.example.com/Tax.zip' which is required by binary target 'Tax': downloadError(\"The network connection was lost.\")",
        "error: unable to download 'https://cache.example.com/a.nar': HTTP error 502\nerror: 1 dependencies of derivation '/nix/store/a-shop.drv' failed to build",
        "error: Cannot build '/nix/store/a-tax.tgz.drv'.\n       Reason: builder failed with exit code 1.\n       Last 3 log lines:\n       > trying https://dl.example.com/tax.tgz\n       > curl: (22) The requested URL returned error: 503\n       > error: cannot download tax.tgz from any mirror\n       For full logs, run:\n         nix log /nix/store/a-tax.tgz.drv",
        "Error: looks like \"https://charts.example.com\" is not a valid chart repository or cannot be reached: failed to fetch https://charts.example.com/index.yaml : 502 Bad Gateway",
        "ERROR: failed to solve: failed to push registry.example.com/shop:1: failed to copy: io: read/write on closed pipe",
        "The push refers to repository [registry.example.com/shop]\n1a2b3c4d5e6f: Pushed\nreceived unexpected HTTP status: 500 Internal Server Error",
        "Error: initializing source docker://registry.example.com/tax:1: pinging container registry registry.example.com: Get \"https://registry.example.com/v2/\": net/http: TLS handshake timeout",
        "curl: (92) HTTP/2 stream 1 was not closed cleanly: INTERNAL_ERROR (err 2)",
        "curl: (18) transfer closed with 90 bytes remaining to read\nError: could not download https://dl.example.com/tax.tgz\nPlease check your network connection and try again.",
        "curl: (6) Could not resolve host: dl.example.com\n\ngzip: stdin: unexpected end of file\ntar: Child returned status 1\ntar: Error is not recoverable: exiting now",
        "Error: Download failed: server returned code 503 body ''. URL: https://cdn.example.com/chromium.zip\nFailed to install browsers\nError: Failed to download Chromium, caused by\nError: Download failure, code=1",
        "pip._vendor.urllib3.exceptions.ReadTimeoutError: Read timed out.\npy: exit 2 (3.1 seconds) /src> python -m pip install tax pid=9\n  py: FAIL code 2 (4.1 seconds)\n  evaluation failed :( (4.2 seconds)",
        "➤ YN0035: │ tax@npm:1: The remote server failed to provide the requested resource\n➤ YN0035: │   Response Code: 503 (Service Unavailable)\n➤ YN0035: │   Request Method: GET\n➤ YN0035: │   Request URL: https://registry.example.com/tax.tgz\n➤ YN0000: └ Completed\n➤ YN0000: · Failed with errors in 4s",
        "CMake Error at download-tax.cmake:170 (message):\n  Each download failed!\n\n    error: downloading 'https://dl.example.com/tax.tgz' failed\n          status_code: 28\n          status_string: \"Timeout was reached\"\n\nCMake Error at /usr/share/cmake/Modules/FetchContent.cmake:1 (message):\n  Build step for tax failed: 1\nCall Stack (most recent call first):\n  CMakeLists.txt:9 (FetchContent_MakeAvailable)\n\n-- Configuring incomplete, errors occurred!",
        "hdiutil: create failed - Resource busy",
    ];
    let cases = outputs.map(|output| ("./ci.sh", output));
    assert_eq!(misread(&cases, is_a_failed_transfer), [""; 0]);
}

#[test]
fn in_a_step_that_only_installs_the_wording_does_not_matter() {
    let output = "tax: 503 Service Unavailable\n\nOur apologies.\nThe team has been told.";
    for script in [
        "sudo apt-get update && sudo apt-get install -y libtax",
        "cd web\nCI=1 npm ci --no-audit",
        "curl -fLO https://example.com/tax.deb\nchmod +x tax.deb",
        "docker push \"$IMAGE\"",
    ] {
        assert!(is_a_failed_transfer(&failed(script, output)), "{script}");
    }
    for script in [
        "npm ci && npm test",
        "./install.sh",
        "docker push localhost:5000/shop",
    ] {
        assert!(!is_excused(&failed(script, output)), "{script}");
    }
}

#[test]
fn docker_and_travis_name_the_command_that_failed() {
    let docker = |command: &str| {
        let failure = format!(
            "ERROR: failed to solve: process \"/bin/sh -c {command}\" did not complete successfully: exit code: 1"
        );
        kinds(&scan(&action(
            "docker/build-push-action@v6",
            &format!(
                "#7 1.20 Error: socket hang up\n{failure}\n##[group]Reference\ndefault/default/abc\n##[endgroup]\n##[error]buildx failed with: {failure}"
            ),
        )))
    };
    assert_eq!(docker("pip install tax"), [Infrastructure]);
    assert_eq!(docker("node seed.js"), [Other]);

    let travis = |later: &str| {
        kinds(&scan(&format!(
            "Error: socket hang up\nThe command \"npm ci\" exited with 1.\n{later}\nDone. Your build exited with 1."
        )))
    };
    assert_eq!(travis("store build cache"), [Infrastructure]);
    assert_eq!(
        travis("no tax\nThe command \"./check\" exited with 1."),
        [Other]
    );
}

#[test]
fn an_actions_own_failed_request_is_infrastructure() {
    let kinds_of = |name: &str, input: &str, error: &str| {
        kinds(&scan(&format!(
            "##[group]Run {name}\nwith:\n  {input}\n##[endgroup]\n##[error]{error}\n"
        )))
    };
    let reset = "Unable to make request: ECONNRESET";
    assert_eq!(
        kinds_of("actions/upload-artifact@v4", "path: out", reset),
        [Infrastructure]
    );
    assert_eq!(
        kinds_of("acme/label@v1", "name: tax", reset),
        [Infrastructure]
    );
    assert_eq!(
        kinds_of("acme/label@v1", "name: tax", "Bad credentials"),
        [Other]
    );
    assert_eq!(
        kinds_of("acme/e2e@v1", "wait-on: http://localhost:3000", reset),
        [Other]
    );
    assert_eq!(
        kinds_of("actions/github-script@v7", "script: seed()", reset),
        [Other]
    );
}

#[test]
fn what_follows_a_failed_transfer_may_be_the_real_failure() {
    for later in [
        "Please run `make generate`",
        "hint: run the formatter and commit the result",
        "Falling back to the mirror",
        "Warning: will retry in 1 second",
        "Error: failed to install tax: checksum mismatch",
        "Dependency check failed",
        "E: Unable to locate package libtax",
        "ERROR: Failed building wheel for tax",
        "│ tax │ 3 │",
        "✗ adds",
    ] {
        let findings = failed("./ci.sh", &format!("{RESET}\n{NO_DOWNLOAD}\n\n{later}"));
        assert!(!is_excused(&findings), "{later}");
    }
    for later in [
        "Error: the hook threw",
        "Successfully installed tax-1.0",
        "tax requires Python 4",
    ] {
        let findings = failed("pip install tax", &format!("{RESET}\n{later}"));
        assert!(!is_excused(&findings), "{later}");
    }
}

#[test]
fn a_refusal_or_the_projects_own_server_is_no_failed_transfer() {
    let cases = [
        (
            "./ci.sh",
            "E: Failed to fetch http://apt.example.com/a.deb  404  Not Found\nE: Failed to fetch http://apt.example.com/b.deb  Connection failed",
        ),
        (
            "bun install",
            "error: GET https://registry.example.com/tax - 401\nerror: tax@1.0.0 failed to resolve",
        ),
        (
            "./ci.sh",
            "Error: failed to push registry.example.com/shop: 403 Forbidden",
        ),
        (
            "./ci.sh",
            "curl: (7) Failed to connect to localhost port 80: Connection refused\nDownload failed: http://localhost/tax.tgz",
        ),
        (
            "pip install tax",
            "Error: HTTPConnectionPool(host='localhost', port=80): Read timed out.",
        ),
        (
            "./ci.sh",
            "Error: failed to pull the orders from api:8080: 503 Service Unavailable",
        ),
        (
            "./ci.sh",
            "Failed to fetch users from https://api.example.com/users: 500 Internal Server Error",
        ),
        (
            "./ci.sh",
            "AssertionError: expected the download from https://dl.example.com to pass but got 503 Service Unavailable",
        ),
        (
            "./ci.sh",
            "Downloading https://dl.example.com/tax.tgz\nSeeding\nError: socket hang up",
        ),
        (
            "./ci.sh",
            "Downloading https://dl.example.com/tax.tgz\nError: connect ETIMEDOUT db:5432",
        ),
        (
            "./ci.sh",
            "Downloaded https://dl.example.com/tax.tgz\nError: socket hang up",
        ),
        (
            "./ci.sh",
            "Failed to push a reminder to https://api.example.com/push: 500 Internal Server Error",
        ),
        (
            "helm install shop ./chart --wait",
            "Error: INSTALLATION FAILED: context deadline exceeded",
        ),
        (
            "bun install",
            "error: ConnectionRefused\nError: connect: connection refused",
        ),
    ];
    let is_not_infrastructure = |findings: &Findings| !kinds(findings).contains(&Infrastructure);
    assert_eq!(misread(&cases, is_not_infrastructure), [""; 0]);
}

#[test]
fn the_error_names_its_server_so_that_a_change_to_it_is_seen() {
    let output = "Connecting to dl.example.com:443... connected.\nHTTP request sent, awaiting response... Read error (Connection reset by peer) in headers.\nGiving up.";
    let findings = failed("wget \"https://$HOST/tax\"", output);
    assert!(is_a_failed_transfer(&findings));
    assert!(findings.problems[0].error.contains("dl.example.com"));
}

#[test]
fn a_failed_download_does_not_excuse_a_compilers_crash() {
    let output = format!("cart.go:3:1: internal compiler error: bad type\nretrying\n{NPM_RESET}");
    assert_eq!(kinds(&failed("./ci.sh", &output)), [Infrastructure, Other]);
}

#[test]
fn trouble_that_a_real_failure_follows_is_not_the_cause() {
    let unavailable = "curl: (22) The requested URL returned error: 503";
    let lost = "Error: could not download https://dl.example.com/tax.tgz: connection reset by peer";
    let unpack = "curl -fsS --retry 3 -O https://dl.example.com/tax.tgz && tar xzf tax.tgz";
    for (script, output) in [
        (unpack, format!("{unavailable}\ngzip: stdin: not in gzip format\ntar: Child returned status 1")),
        ("poetry install", "pypi.org: Read timed out.\nInstalling dependencies from lock file\npyproject.toml has changed.".to_owned()),
        ("npm ci", format!("> shop@1.0.0 postinstall\n> node setup.js\n{lost}\nThe region is wrong")),
        ("./ci.sh", format!("{lost}\nError: failed to update the schema: the column exists")),
        ("nix build", "error: unable to download 'https://cache.example.com/a.nar': HTTP error 502\nerror: builder for '/nix/store/a-shop-1.0.drv' failed with exit code 2".to_owned()),
        ("node check.js", "Error: the download from https://cdn.example.com/a was not resumed after the connection closed".to_owned()),
    ] {
        assert!(!is_excused(&failed(script, &output)), "{output}");
    }
}

#[test]
fn a_failed_transfer_does_not_excuse_a_real_failure_before_it() {
    let lost = "error: unable to download 'https://cache.example.com/a.nar': HTTP error 502";
    for error in [
        "error: builder for '/nix/store/a-shop.drv' failed with exit code 2",
        "configure: error: tax.h is too old\nSending the log",
        "Error: Invalid value for variable",
    ] {
        let findings = failed("./ci.sh", &format!("{error}\n{lost}"));
        assert_eq!(kinds(&findings), [Infrastructure, Other], "{error}");
        assert!(findings.excerpt.contains(crate::text::first_line(error)));
    }
}

#[test]
fn a_missing_package_is_excused_only_by_the_loss_of_the_main_index() {
    let apt = |source: &str, later: &str| {
        format!(
            "W: Failed to fetch http://{source}/InRelease  Temporary failure resolving 'archive.ubuntu.com'\n{later}Reading package lists...\nE: Unable to locate package libtax"
        )
    };
    let main = "archive.ubuntu.com/ubuntu/dists/noble";
    for output in [
        &apt(main, ""),
        &format!("30.1 {}", apt(main, "").replace('\n', "\n30.2 ")),
        "npm warn audit 503 Service Unavailable - POST https://registry.example.com/audits\nnpm error audit endpoint returned an error",
        "WARNING: fetching https://dl-cdn.alpinelinux.org/alpine/v3.20/main: temporary error (try again later)\nERROR: unable to select packages:\n  tax (no such package):\n    required by: world[tax]",
        "Failed to fetch results from V2 feed at 'https://community.chocolatey.org/api/v2/Packages()' with following message : Response status code does not indicate success: 503 (Service Unavailable).\nUnable to find package 'tax'.\nChocolatey installed 0/1 packages. 1 packages failed.",
    ] {
        assert!(is_a_failed_transfer(&failed("./ci.sh", output)), "{output}");
    }
    for output in [
        apt("ppa.example.com/ubuntu/dists/noble", ""),
        apt("archive.ubuntu.com/ubuntu/dists/noble-backports", ""),
        apt(
            main,
            "Hit:1 http://archive.ubuntu.com/ubuntu noble InRelease\n",
        ),
    ] {
        assert!(!is_excused(&failed("./ci.sh", &output)), "{output}");
    }
}

#[test]
fn a_font_that_could_not_be_fetched_is_no_compile_error() {
    let request =
        "request to https://fonts.googleapis.com/css2?family=Inter failed, reason: read ECONNRESET";
    let font = "Failed to compile.\n\napp/layout.tsx\n`next/font` error:\nFailed to fetch `Inter` from Google Fonts.\n";
    let build = |output: String| failed("npm run build", &output);
    assert!(is_a_failed_transfer(&build(format!("{request}\n{font}"))));
    assert_eq!(kinds(&build(font.to_owned())), [Build]);
    let beside = build(format!(
        "{request}\n{font}\napp/page.tsx\nThe page has no default export"
    ));
    assert_eq!(kinds(&beside), [Build]);
}

#[test]
fn a_throttled_upload_of_coverage_is_a_failed_transfer() {
    let end = "##[error]Codecov: Failed to properly upload: The process '/opt/codecov' failed with exit code 1";
    for error in [
        r#"error - 2026-01-02 03:04:05,678 -- Commit creating failed: {"detail":"Request was throttled. Expected available in 9 seconds."}"#,
        "[2026-01-02T03:04:05.678Z] ['error'] There was an error running the uploader: Error uploading to https://codecov.io: Error: There was an error fetching the storage URL during POST: 429 - {'detail': ErrorDetail(string='Rate limit reached.', code='throttled')}",
    ] {
        let findings = failed("./codecov", &format!("{error}\n{end}"));
        assert!(is_a_failed_transfer(&findings), "{findings:?}");
    }
}

#[test]
fn a_refusal_or_a_broken_file_is_not_a_transfer_that_broke_off() {
    let cases = [
        (
            "git push",
            "remote: error: File a.bin is 200 MB; this exceeds the file size limit of 100 MB\nsend-pack: unexpected disconnect while reading sideband packet",
        ),
        (
            "git push",
            "error: RPC failed; HTTP 413\nsend-pack: unexpected disconnect while reading sideband packet",
        ),
        (
            "git fetch",
            "fatal: git upload-pack: not our ref 1a2b\nfatal: the remote end hung up unexpectedly",
        ),
        (
            "git fetch",
            "The filter has no such object.\nfatal: the remote end hung up unexpectedly",
        ),
        ("docker compose pull", "yaml: line 9: unexpected EOF"),
        ("docker login", "Error: cannot ask for a password: EOF"),
        (
            "pip install tax",
            "a.sh: line 1: unexpected EOF while looking for matching `)'",
        ),
        (
            "conda env create",
            "CondaHTTPError: HTTP 000 CONNECTION FAILED for url <https://conda.example.com/a>\nResolvePackageNotFound:\n  - taxx",
        ),
        (
            "./ci.sh",
            "Error: could not download https://dl.example.com/a.tgz: connection reset by peer\nCommand failed: node verify.js",
        ),
    ];
    assert_eq!(misread(&cases, |findings| !is_excused(findings)), [""; 0]);
    let broke_off = "error: RPC failed; curl 56 Recv failure: Connection reset by peer\nfatal: the remote end hung up unexpectedly";
    assert!(is_a_failed_transfer(&failed("git push", broke_off)));
}
