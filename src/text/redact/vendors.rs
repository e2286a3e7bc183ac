//! Tokens that say by their start whose they are.

use super::value::is_random;
use super::{Kind, Spans};
use crate::text::regex;

pub(super) const KIND: Kind = Kind {
    hints: &[PREFIXES, HINTS_OF_FORMATS],
    find,
};

/// What a token starts with, in this very case.
#[rustfmt::skip]
const PREFIXES: &[&str] = &[
    // Code hosts, CI and registries.
    "gldt-", "glrt-", "glcbt-", "glptt-", "gloas-", "glsoat-", "glagent-", "ATATT3", "ATCTT3", "ATBB", "bkua_", "CCIPAT_",
    "CCIPRJ_", "dckr_pat_", "dckr_oat_", "rubygems_", "cio", "oy2", "AKCp", "cmVmdGtu", "sqp_", "squ_", "sqa_",
    // Clouds and databases.
    "ya29.", "GOCSPX-", "dop_v1_", "doo_v1_", "dor_v1_", "HRKU-", "nfp_", "fo1_", "fm2_", "pul-", "hvs.", "hvb.", "dapi",
    "dp.pt.", "dp.st.", "pscale_tkn_", "pscale_pw_", "sbp_", "sb_secret_", "tskey-", "AGE-SECRET-KEY-", "ops_eyJ",
    // Models.
    "hf_", "gsk_", "r8_", "xai-", "pplx-",
    // Payments, messages and monitoring.
    "sk_test_", "rk_test_", "whsec_", "sq0atp-", "sq0csp-", "shpat_", "shpca_", "shppa_", "shpss_", "xapp-", "xkeysib-",
    "lin_api_", "ntn_", "figd_", "PMAK-", "NRAK-", "sntrys_", "sntryu_", "glsa_", "glc_",
];

/// What is a credential by its form alone, however little random it is.
const FORMATS: &str = concat!(
    // An installation's token can end in a JWT, with its dots and dashes.
    r"ghs_\d+_[\w-]+(?:\.[\w-]+)*|gh[pousr]_[0-9A-Za-z_]{16,}(?:[.-][\w-]{8,})*",
    r"|github_pat_\w{16,}|glpat-[\w-]{16,}|xox[abcdeprs]-[\w-]{10,}",
    r"|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{30,}|npm_[0-9A-Za-z]{30,}|pypi-[\w-]{40,}|sk-[\w-]{24,}|[sr]k_live_\w{16,}",
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}|SG\.[\w-]{16,}\.[\w-]{16,}|\w+\.atlasv1\.[\w=-]{16,}|[\w~.]{3}8Q~[\w~.-]{24,}",
    r"|hooks\.slack\.com/\S+|discord(?:app)?\.com/api/webhooks/\d+/[\w-]+|webhook\.office\.com/webhook[\w@/-]+",
    r"|api\.telegram\.org/bot\d+:[\w-]+",
);

#[rustfmt::skip]
const HINTS_OF_FORMATS: &[&str] = &[
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox", "AKIA", "ASIA", "AIza", "npm_", "pypi-",
    "sk-", "k_live_", "eyJ", "SG.", ".atlasv1.", "8Q~", "hooks.slack", "webhook", "telegram",
];

/// After a prefix, this many letters and digits in a row are no word of a name.
const SHORTEST_RUN: usize = 16;

fn find(text: &str, spans: &mut Spans) {
    // A word also starts after `\n` in a printed string, and after `%3A` in an address.
    let tokens = regex!(&format!(
        r"(?:\b|\\[nrt]|%[0-9A-F]{{2}})(?:({FORMATS})|((?:{})([\w+-]{{16,}}(?:[./][\w+-]{{8,}})*=*)))",
        prefixes()
    ));
    for found in tokens.captures_iter(text) {
        let has_a_random_end = found.get(3).is_some_and(|end| is_a_token(end.as_str()));
        let token = found.get(1).or(found.get(2).filter(|_| has_a_random_end));
        spans.extend(token.map(|token| token.range()));
    }
}

fn prefixes() -> String {
    let escaped: Vec<String> = PREFIXES.iter().map(|its| ::regex::escape(its)).collect();
    escaped.join("|")
}

/// `hf_hub_download_with_retries` is a function.
fn is_a_token(end: &str) -> bool {
    let mut runs = end.split(|c: char| !c.is_ascii_alphanumeric());
    is_random(end) || runs.any(|run| run.len() >= SHORTEST_RUN)
}
