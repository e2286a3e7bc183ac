//! Whose server an error names.

use crate::text::regex;

/// A server on this machine is the project's own, and the change may have broken it.
pub(super) fn names_a_local_server(text: &str) -> bool {
    let local_server = regex!(concat!(
        r#"(?:://|to |host |host=['"]?|tcp |ECONN[A-Z]+ |curl .* |push |pull |repository \[)"#,
        r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[?::1\b)",
    ));
    local_server.is_match(text)
}

/// A name in a public domain, or a public address.
pub(super) fn names_another_machine(text: &str) -> bool {
    let host = regex!(concat!(
        r#"(?:://(?:[^\s/@]+@)?|\b(?:to|from|for|host:?|lookup|tcp|push|pull|address|ENOTFOUND|EAI_AGAIN|E(?:CONN[A-Z]+|TIMEDOUT)) ['"‘`]?|host=['"]?|repository \[|Exception: )"#,
        r"((?:[A-Za-z0-9-]+\.)+(?:com|org|net|io|dev|sh|rs|co|edu|gov|cloud|app|ai|ms|de|cn|fr|uk|example)\b|\d{1,3}(?:\.\d{1,3}){3})",
    ));
    let is_private = regex!(r"^(?:127|10|0|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d");
    host.captures_iter(text)
        .any(|found| !is_private.is_match(&found[1]))
}

/// A name of one word, or a private address, with a port: a service that the job started.
pub(super) fn names_a_container(text: &str) -> bool {
    let container = regex!(concat!(
        r"(?:://|\b(?:to|from|tcp|ECONN[A-Z]+|ETIMEDOUT) )",
        r"(?:[a-z][\w-]*|(?:10|172|192\.168)\.[\d.]+)(?::| port )\d{2,5}(?:$|[/:, ])",
    ));
    text.lines().any(|line| container.is_match(line))
}
