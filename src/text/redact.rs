//! Masks what looks like a credential. GitHub masks only the secrets that it was told about.

use std::borrow::Cow;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::regex;

/// Every shape below holds one of these, so most text never meets a regex.
static HINTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let hints = [
        "ghp_",
        "gho_",
        "ghu_",
        "ghs_",
        "ghr_",
        "github_pat_",
        "glpat-",
        "xox",
        "akia",
        "asia",
        "aiza",
        "npm_",
        "pypi-",
        "sk-",
        "k_live_",
        "eyj",
        "hooks.slack",
        "private key",
        "@",
        "bearer",
        "authorization",
        "token",
        "secret",
        "passw",
        "key",
        "sig=",
        "signature=",
    ];
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .build(hints)
        .expect("a few short literals always build")
});

/// `text` with each credential replaced by `***`.
pub(crate) fn redact(text: &str) -> Cow<'_, str> {
    if !HINTS.is_match(text) {
        return Cow::Borrowed(text);
    }
    let known_formats = regex!(concat!(
        // An installation's token can end in a JWT, with its dots and dashes.
        r"\b(?:ghs_\d+_[\w-]+(?:\.[\w-]+)*|gh[pousr]_[0-9A-Za-z_]{16,}(?:[.-][\w-]{8,})*",
        r"|github_pat_\w{16,}|glpat-[\w-]{16,}|xox[abeprs]-[\w-]{10,}",
        r"|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{30,}|npm_[0-9A-Za-z]{30,}|pypi-[\w-]{40,}|sk-[\w-]{24,}|[sr]k_live_\w{16,}",
        r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}|hooks\.slack\.com/\S+)",
        r"|-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\z)",
    ));
    let password_in_url = regex!(r"(://[^\s/:@]*:)[^\s/@]+@");
    let labelled = regex!(concat!(
        r#"((?i-u:\bbearer +|authorization["']?[:=] *["']?(?:basic|token) +|[?&](?:sig|[\w-]*signature)="#,
        r#"|(?:token|secret|password|passwd|(?:api|access|secret|private)[_-]?key)["']?(?:=|: *| = )["']?))"#,
        r"([\w+/.~%!@#$^-]{8,}=*)",
    ));
    let masked = known_formats.replace_all(text, "***");
    let masked = password_in_url.replace_all(&masked, "$1***@");
    let masked = labelled.replace_all(&masked, |found: &::regex::Captures| {
        // "Unexpected token: undefined" is prose; a value after `=`, or with a digit in it, is not.
        let is_secret =
            found[1].ends_with('=') || found[2].bytes().any(|byte| byte.is_ascii_digit());
        if is_secret {
            format!("{}***", &found[1])
        } else {
            found[0].to_owned()
        }
    });
    Cow::Owned(masked.into_owned())
}

#[cfg(test)]
mod tests {
    use super::redact;

    #[test]
    fn credentials_are_masked() {
        let token = format!("ghp_{}", "a1".repeat(18));
        for (text, expected) in [
            (format!("using {token} now"), "using *** now"),
            (
                "postgres://app:hunter2@db/shop".into(),
                "postgres://app:***@db/shop",
            ),
            (
                "Authorization: Bearer abc123def456".into(),
                "Authorization: Bearer ***",
            ),
            ("DB_PASSWORD=correcthorse".into(), "DB_PASSWORD=***"),
            (
                "https://blob.example/log?sv=1&sig=AbCdEfGh%2B".into(),
                "https://blob.example/log?sv=1&sig=***",
            ),
        ] {
            assert_eq!(redact(&text), expected);
        }
    }

    #[test]
    fn prose_about_tokens_is_left_alone() {
        for text in [
            "Unexpected token: undefined",
            "expected password to be rejected",
            "task-runner-with-a-very-long-name",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
