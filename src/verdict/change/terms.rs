//! A *term* is a host, a port, an image or a selector that an error names. A change that edits a
//! line with one may well have mistyped or renamed it.

use std::collections::BTreeSet;

use regex::Regex;

use crate::text::regex;
use crate::verdict::failure::Failure;

const MAX_TERMS: usize = 12;
const TERM_BYTES: std::ops::RangeInclusive<usize> = 3..=120;

/// Nobody has mistyped these, and all sorts of lines hold them.
const WELL_KNOWN: &str = "localhost 127.0.0.1 0.0.0.0 443 \
    github.com api.github.com codeload.github.com raw.githubusercontent.com \
    objects.githubusercontent.com release-assets.githubusercontent.com \
    ghcr.io docker.io registry-1.docker.io auth.docker.io quay.io gcr.io \
    registry.npmjs.org registry.yarnpkg.com nodejs.org \
    pypi.org files.pythonhosted.org conda.anaconda.org \
    crates.io index.crates.io static.crates.io static.rust-lang.org \
    proxy.golang.org sum.golang.org go.dev \
    repo.maven.apache.org repo1.maven.org services.gradle.org plugins.gradle.org \
    rubygems.org index.rubygems.org api.nuget.org \
    archive.ubuntu.com azure.archive.ubuntu.com security.ubuntu.com deb.debian.org \
    jestjs.io on.cypress.io playwright.dev";

/// Each group that takes part in a match is a term.
fn patterns() -> [&'static Regex; 10] {
    [
        // An address.
        regex!(r"\b[a-z][a-z0-9+]*://(?:[^\s/@]+@)?([\w.-]*\w)(?::(\d+))?"),
        regex!(
            r"\b(localhost|\d{1,3}(?:\.\d{1,3}){3}|[a-z][\w.-]*\.(?:com|org|net|io|dev|internal|local)):(\d{2,5})\b|::1\]?:(\d+)"
        ),
        // What a resolver or a socket could not reach.
        regex!(concat!(
            r#"(?:\b(?:ENOTFOUND|EAI_AGAIN|ECONN[A-Z]+|ETIMEDOUT|lookup|dial tcp|[Cc]onnect to|resolve host(?:name)?:?"#,
            r#"|host name|UnknownHostException:) |\bhost=)['"]?([\w.-]*\w)(?::(\d+))?"#,
        )),
        regex!(r"\b[Pp]ort[ =:]+(\d+)|:::(\d+)|\(['\x22][\w.:]+['\x22], (\d+)"),
        regex!(
            r#"\bresolv(?:e|ing) (?:host address )?['"‘]([\w.-]*\w)|\b(?:to|at|on) ([a-z][\w-]*):(\d{2,5})\b"#
        ),
        // A registry, which installers name without a scheme.
        regex!(concat!(
            r#"\b(?:(?:from|for|push|registry|reach host|host lookup:|be resolved:|Unknown host) ['"]?|repository \[)"#,
            r"((?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|cloud|internal|example))(?:$|[/:'\x22\s])",
        )),
        // An image.
        regex!(concat!(
            r#"(?:\bimage|\bpull|manifest for|metadata for|access denied for) ['"]?"#,
            r"(?:docker\.io/(?:library/)?)?([\w.-]+[/:][\w./:@-]*\w)",
        )),
        // What a browser test looked for: an attribute's value, or a text.
        regex!(concat!(
            r#"\[[\w-]+[*^$]?=\\?["']?([^\]"'\\]+)"#,
            r#"|(?:[Bb]y_?(?:test_id|TestId|text|Text|label|Label|LabelText|placeholder|Placeholder|title|Title)\(|[Bb]y_?[Rr]ole\([^)]*\bname[:=] ?"#,
            r#"|find content: |find (?:button|link|field) )["']([^"']+)["']"#,
        )),
        regex!(r#"["'`]text=([^"'`]+)"#),
        // An id or a class.
        regex!(concat!(
            r#"(?:[Ll]ocator\(|selector"?[: ]+|find element: |find css |element \()["'`]"#,
            r#"[^"'`]*[#.]([A-Za-z][\w-]+)"#,
        )),
    ]
}

pub(in crate::verdict) fn terms_in(failure: &Failure) -> BTreeSet<String> {
    failure.error().map(terms_of_error).unwrap_or_default()
}

fn terms_of_error(error: &str) -> BTreeSet<String> {
    let mut terms = BTreeSet::new();
    for pattern in patterns() {
        for groups in pattern.captures_iter(error) {
            let found = groups.iter().skip(1).flatten().map(|term| term.as_str());
            for term in found.filter(|term| is_telling(term)) {
                if terms.len() < MAX_TERMS {
                    terms.insert(term.to_owned());
                }
            }
        }
    }
    terms
}

fn is_telling(term: &str) -> bool {
    let is_well_known = WELL_KNOWN.split(' ').any(|known| known == term);
    // As in "could not resolve the host" and "unable to connect to server".
    let is_prose = matches!(term, "the" | "host" | "server" | "dependencies" | "address");
    TERM_BYTES.contains(&term.len()) && !is_well_known && !is_prose
}

#[cfg(test)]
mod tests {
    use super::terms_of_error;

    #[test]
    fn hosts_ports_images_and_selectors_are_terms() {
        for (error, expected) in [
            ("getaddrinfo ENOTFOUND mirorr.example", "mirorr.example"),
            ("curl: (6) Could not resolve host: dl.example", "dl.example"),
            (
                "dial tcp: lookup postgers on 127.0.0.1:53: no such host",
                "postgers",
            ),
            (
                "HTTPSConnectionPool(host='rates.example', port=443): Max retries",
                "rates.example",
            ),
            (
                "GET https://user@npm.example:4873/left-pad failed",
                "4873|npm.example",
            ),
            ("connect ECONNREFUSED 127.0.0.1:5433", "5433"),
            (
                "Failed to connect to localhost port 8001 after 0 ms",
                "8001",
            ),
            ("Connect call failed ('127.0.0.1', 6380)", "6380"),
            (
                "failed to load metadata for docker.io/library/node:99-slim: 503",
                "node:99-slim",
            ),
            ("Error 111 connecting to cache:6379.", "6379|cache"),
            ("Could not resolve 'apt.example'", "apt.example"),
            ("failed to push images.example/shop: EOF", "images.example"),
            (
                "getaddrinfo ENOTFOUND regsitry.npmjs.org",
                "regsitry.npmjs.org",
            ),
            ("waiting for locator('text=Pay now')", "Pay now"),
            ("waiting for getByTestId('pay-now')", "pay-now"),
            (
                "waiting for getByRole('button', { name: 'Pay now' })",
                "Pay now",
            ),
            ("waiting for locator('form #card-number')", "card-number"),
            (
                "Expected to find element: `[data-cy=total]`, but never found it.",
                "total",
            ),
            (
                "Unable to find an element by: [data-testid=\"total\"]",
                "total",
            ),
        ] {
            let terms: Vec<String> = terms_of_error(error).into_iter().collect();
            assert_eq!(terms.join("|"), expected, "{error}");
        }
    }

    #[test]
    fn public_registries_and_plain_errors_have_none() {
        for error in [
            "503 Service Unavailable - GET https://registry.npmjs.org/left-pad",
            "Could not resolve all files for configuration ':classpath'.",
            "assert User(name='admin') in users",
            "Exceeded timeout of 5000 ms. See https://jestjs.io/docs/api",
            "AssertionError: assert 100 == 119 at cart.test.js:120",
        ] {
            assert_eq!(terms_of_error(error).len(), 0, "{error}");
        }
    }
}
