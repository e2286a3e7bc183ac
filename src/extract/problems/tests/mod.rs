mod build;
mod infrastructure;
mod steps;
mod transfers;
mod unexplained;
mod unknown_runner;
mod whole_step;

use crate::extract::ProblemKind::{self, Build, Exhausted, Infrastructure, Other};
use crate::extract::tests::{scan, step};
use crate::extract::{Findings, Fingerprint};

const EXIT: &str = "##[error]Process completed with exit code 1.";
const TYPE_ERROR: &str = "src/cart.ts(3,7): error TS2304: Cannot find name 'tax'.";
const NPM_RESET: &str = "npm error code ECONNRESET\nnpm error network aborted";
const FAILED_GO_TEST: &str =
    "--- FAIL: TestPay (0.00s)\n    pay_test.go:9: no\nFAIL\nFAIL\texample.com/shop/pay\t0.01s";

fn failed(script: &str, output: &str) -> Findings {
    scan(&step(script, &format!("{output}\n{EXIT}")))
}

fn kinds(findings: &Findings) -> Vec<ProblemKind> {
    findings
        .problems
        .iter()
        .map(|problem| problem.kind)
        .collect()
}

fn fingerprints(output: &str) -> Vec<Option<Fingerprint>> {
    failed("./ci.sh", output)
        .problems
        .into_iter()
        .map(|problem| problem.fingerprint)
        .collect()
}

fn is_excused(findings: &Findings) -> bool {
    findings
        .problems
        .iter()
        .all(|problem| problem.kind == Infrastructure || problem.symptom.is_some())
}

fn action(name: &str, output: &str) -> String {
    format!("##[group]Run {name}\nwith:\n  path: out\n##[endgroup]\n{output}\n")
}
