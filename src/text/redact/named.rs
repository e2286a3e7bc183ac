//! A value after a name that says what it is: in a setting, a long flag, a header, a query string or
//! a printed structure of any language.
//!
//! The less the name and the punctuation after it say, the more the value must look like a secret.

use std::ops::Range;

use super::value::{QUOTE, Value};
use super::{Kind, Spans};
use crate::text::regex;

pub(super) const KIND: Kind = Kind {
    hints: &[HINTS],
    find,
};

#[rustfmt::skip]
const HINTS: &[&str] = &[
    "pass", "pw", "secret", "token", "key", "auth", "bearer", "basic", "cookie", "credential", "sess", "sid", "sig",
    "jwt", "_pat", "code=",
];

#[rustfmt::skip]
const PASSWORDS: &[&str] = &[
    "password", "passwd", "passphrase", "passcode", "storepass", "keypass", "dbpass", "smtppass", "userpass", "adminpass",
];
#[rustfmt::skip]
const DOUBTFUL: &[&str] = &["pass", "pw", "pwd", "sshpass", "auth", "credential", "credentials", "jwt", "session", "sid"];
/// What a key is for, where that makes it a secret. A cache's key and a primary key are none.
#[rustfmt::skip]
const SECRET_KEYS: &[&str] = &[
    "api", "access", "secret", "private", "account", "master", "signing", "encryption", "license", "client", "app",
    "application", "auth", "subscription", "deploy", "ssh", "admin", "service", "shared", "storage", "consumer", "hmac",
    "functions", "write", "role", "repo", "session", "refresh",
];
/// The same for a variable in capitals, whose key is taken for a secret unless it is one of these.
#[rustfmt::skip]
const PLAIN_KEYS: &[&str] = &[
    "cache", "public", "primary", "foreign", "partition", "sort", "project", "object", "idempotency", "routing", "s3",
];
/// These can follow the word that counts, as in `SECRET_KEY_BASE`.
#[rustfmt::skip]
const ENDINGS: &[&str] = &[
    "base", "b", "value", "string", "str", "data", "raw", "plain", "text", "hex", "confirmation", "header", "prod",
    "production", "staging", "dev", "old", "new",
];

#[derive(Clone, Copy, PartialEq)]
enum Noun {
    /// A person may have chosen it, so it can look like a word.
    Password,
    /// A key or a token whose name says what it opens.
    Key,
    /// Parsers have tokens too.
    Token,
    /// The name also has other meanings, as `auth` and `session` have.
    Doubtful,
    /// It means a credential only before `=`, as `code` does in a query string.
    Parameter,
    /// The header, whose value follows a scheme.
    Authorization,
    /// `Bearer` or `Basic`.
    Scheme,
    Cookies,
}

/// What stands between the name and the value.
#[derive(Clone, Copy, PartialEq)]
enum Join {
    /// `name=value`.
    Equals,
    /// A flag's space, an element's tag, an arrow, or a colon without a space.
    Assignment,
    /// `name: value` or `name = value`, which is also how prose and source read.
    Colon,
    /// A space or a comma.
    Loose,
}

fn find(text: &str, spans: &mut Spans) {
    let names = regex!(&format!(
        r"(?i-u)[\w.-]*(?:{})[\w.-]*",
        HINTS.join("|").replace('=', "")
    ));
    let (mut at, mut end_of_cookies) = (0, 0);
    while let Some(found) = names.find_at(text, at) {
        at = found.end();
        let (before, name) = (&text[..found.start()], found.as_str());
        let Some(noun) = noun_of(before, name) else {
            continue;
        };
        let Some((join, length)) = join_of(before, name, &text[at..]) else {
            continue;
        };
        let start = at + length;
        if noun != Noun::Cookies {
            let secret = secret_at(text, found.range(), start, noun, join);
            at = secret.as_ref().map_or(at, |secret| secret.end);
            spans.extend(secret);
        } else if start >= end_of_cookies {
            end_of_cookies = add_cookies(text, start, spans);
        }
    }
}

/// The value at `start`, if it is a secret.
fn secret_at(
    text: &str,
    name: Range<usize>,
    start: usize,
    noun: Noun,
    join: Join,
) -> Option<Range<usize>> {
    let (before, name) = (&text[..name.start], &text[name]);
    let value = Value::at(text, start);
    if noun == Noun::Authorization
        && join != Join::Loose
        && let Some(credentials) = after_a_scheme(text, value.span.start)
    {
        return credentials.may_be_a_key().then_some(credentials.span);
    }
    // Passing over it would mean reading it again for each name inside it.
    if value.is_very_long() {
        return Some(value.span);
    }
    let is_assigned = match join {
        Join::Equals | Join::Assignment => true,
        Join::Colon => value.is_quoted || is_a_line_of_settings(before, &value, text),
        // As in a frame of a trace: `at getToken (/app/chunk-5f3a9c1e.js)`.
        Join::Loose if value.text.starts_with(['(', '[', '/']) => return None,
        Join::Loose => false,
    };
    let is_secret = match noun {
        Noun::Password if is_assigned => value.may_be_a_password(),
        Noun::Key | Noun::Token if join == Join::Equals && !value.is_quoted => {
            value.is_a_long_word()
        }
        Noun::Key if is_assigned => value.may_be_a_key(),
        Noun::Password | Noun::Key | Noun::Token if join != Join::Loose => value.may_be_a_token(),
        Noun::Scheme if name.eq_ignore_ascii_case("bearer") => value.may_be_a_token(),
        Noun::Parameter => join == Join::Equals && value.is_random(),
        _ => value.is_random(),
    };
    is_secret.then_some(value.span)
}

/// What `name` says of its value. Only its end counts: a `token_type` is no token.
fn noun_of(before: &str, name: &str) -> Option<Noun> {
    let is_in_a_query = before.ends_with(['?', '&']) || before.ends_with("&amp;");
    let words = regex!(r"[A-Z]?[a-z]+|S3|[A-Z]+").find_iter(name);
    let mut words: Vec<String> = words.map(|word| word.as_str().to_lowercase()).collect();
    while words.len() > 1 && words.pop_if(|last| ENDINGS.contains(&&**last)).is_some() {}
    let whole = words.concat();
    let last = words.pop()?;
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| whole.ends_with(ending));
    let is_a_variable = !words.is_empty() && !name.contains(char::is_lowercase);
    let is_for = |purposes: &[&str], noun: &str| {
        let purpose = whole.strip_suffix(noun);
        purpose.is_some_and(|purpose| purposes.iter().any(|its| purpose.ends_with(its)))
    };
    let is_named_earlier = |noun: &str| is_a_variable && words.iter().any(|word| word == noun);
    Some(match last.as_str() {
        _ if ends_with(PASSWORDS) => Noun::Password,
        // The shell's own `PWD` is a folder.
        "pwd" if name != "PWD" || before.ends_with(';') => Noun::Password,
        "pass" | "pw" if is_a_variable || name.starts_with('-') => Noun::Password,
        "secret" if !words.is_empty() => Noun::Password,
        _ if is_for(SECRET_KEYS, "key") || is_for(SECRET_KEYS, "token") => Noun::Key,
        "key" | "token" | "pat" if is_a_variable && !is_for(PLAIN_KEYS, "key") => Noun::Key,
        "token" if name.starts_with('-') => Noun::Key,
        _ if ends_with(&["token", "secret"]) => Noun::Token,
        "sig" | "signature" if is_in_a_query => Noun::Token,
        "key" | "code" if is_in_a_query => Noun::Parameter,
        "key" if ends_with_a_purpose(before) => Noun::Doubtful,
        "authorization" => Noun::Authorization,
        "bearer" | "basic" => Noun::Scheme,
        "cookie" | "cookies" => Noun::Cookies,
        // Runners print `PASS: name`, and an image can be `shop/auth:5f3a9c1e`.
        _ if name == "PASS" || (before.ends_with('/') && ends_with(DOUBTFUL)) => Noun::Parameter,
        _ if DOUBTFUL.contains(&last.as_str()) || ends_with(&["sessionid", "sessid"]) => {
            Noun::Doubtful
        }
        "id" | "name" | "file" | "path" | "dir" | "url" | "arn" | "sha" => return None,
        _ if ["password", "secret", "token"]
            .into_iter()
            .any(is_named_earlier) =>
        {
            Noun::Parameter
        }
        _ => return None,
    })
}

/// As prose does before "key", in "the API key".
fn ends_with_a_purpose(before: &str) -> bool {
    let Some(before) = before.strip_suffix(' ') else {
        return false;
    };
    let word = before.rsplit(|c: char| !c.is_ascii_alphabetic()).next();
    word.is_some_and(|word| SECRET_KEYS.iter().any(|its| its.eq_ignore_ascii_case(word)))
}

/// How `name` is joined to a value at the start of `rest`, and how many bytes that takes.
fn join_of(before: &str, name: &str, rest: &str) -> Option<(Join, usize)> {
    let joins = regex!(
        &concat!(
            // The name's own quote and bracket.
            r"^(?:\\*(?:QUOTE))?\]?(?:",
            // As in `{"name": "PASSWORD", "value": …}`, in YAML's form of that, and in an attribute.
            r#"(?<pair>,?(?:\s|\\+n)+\\*["']?[Vv]alue\\*["']?(?:: ?|=)|,\\*"[Vv]alue\\*":)"#,
            r"|(?<arrow> *(?:=>|->)(?: *\n)? *)|(?<comparison> ===? )|(?<equals>=|%3[Dd])",
            r"|(?<colon> *:?= +| +=| *: +)|(?<tight>:|%3[Aa])|(?<tag>>(?:<!\[CDATA\[)?)",
            r"|(?<loose>, ?| (?:is|was|provided|used):? | +)",
            // Node colours what it prints.
            r")(?:\x1b\[[0-9;]*m)?",
        )
        .replace("QUOTE", QUOTE)
    );
    let found = joins.captures(rest)?;
    let length = found[0].len();
    let is = |group: &str| found.name(group).is_some();
    let is_a_flag = name.starts_with('-') && !rest[length..].starts_with('-');
    let join = if is("equals") {
        Join::Equals
    } else if is("tight") && rest[length..].starts_with(':') {
        return None;
    } else if is("pair") || is("arrow") || is("tight") || (is("loose") && is_a_flag) {
        Join::Assignment
    } else if is("tag") {
        before.ends_with(['<', ':']).then_some(Join::Assignment)?
    } else if is("colon") {
        Join::Colon
    } else {
        Join::Loose
    };
    Some((join, length))
}

/// Whether the name and the value have a line to themselves, as in YAML and INI files. Source reads
/// alike, and names a variable or a type.
fn is_a_line_of_settings(before: &str, value: &Value, text: &str) -> bool {
    // pytest starts the lines of an error with `E`.
    let margin = before.trim_end_matches([' ', '\t', '-', '+', 'E']);
    let rest = &text[value.span.end..];
    (margin.is_empty() || margin.ends_with('\n'))
        && (rest.is_empty() || rest.starts_with(['\n', '\r']))
        && value.text.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// The credentials in `Basic dXNlcjpwYXNz`, if a scheme is at `start`.
fn after_a_scheme(text: &str, start: usize) -> Option<Value<'_>> {
    let scheme = regex!(r"^\[?[A-Za-z-]{3,12} +").find(&text[start..])?;
    Some(Value::at(text, start + scheme.end()))
}

/// Adds the values in `a=1; b=2` that may open a session, and says where the list ends.
fn add_cookies(text: &str, start: usize, spans: &mut Spans) -> usize {
    let cookie = regex!(r#"^(?:; ?|\[?b?\\*["']?)([\w.-]+)=([^\s;,"'\\\]]*)"#);
    let mut at = start;
    while let Some(found) = cookie.captures(&text[at..]) {
        at += found[0].len();
        let value = Value::of(text, at - found[2].len()..at, false);
        let is_an_attribute = ["domain", "path", "max-age"].contains(&&*found[1].to_lowercase());
        if !is_an_attribute && value.may_be_a_token() {
            spans.push(value.span);
        }
    }
    if at == start {
        let value = Value::at(text, start);
        at = value.span.end;
        spans.extend(value.is_random().then_some(value.span));
    }
    at
}
