//! A password in a command whose flag does not say so, as a line or as a printed list of words.

use super::value::Value;
use super::{Kind, Spans};
use crate::text::{file_name, regex};

pub(super) const KIND: Kind = Kind {
    hints: &[
        PROGRAMS,
        &["-u", "auth", "pass:", "identified ", " password "],
    ],
    find,
};

/// What the names of those in [`takes_a_password`] start with.
#[rustfmt::skip]
const PROGRAMS: &[&str] = &[
    "mysql", "mariadb", "7z", "sshpass", "login", "mongo", "twine", "security", "sqlcmd", "unzip", "redis-cli", "nuget",
    "ldap",
];
/// How far before a flag its program is looked for.
const LONGEST_COMMAND: usize = 400;

fn find(text: &str, spans: &mut Spans) {
    find_after_a_flag(text, spans);
    find_after_a_user(text, spans);
    find_after_words(text, spans);
}

/// `-p` is a port or a package to most programs. MySQL takes it for a database before a space.
fn takes_a_password(program: &str, flag: &str, is_attached: bool) -> bool {
    let is_mysql = program.starts_with("mysql") || program.starts_with("mariadb");
    match (flag, program) {
        ("-p", _) if is_mysql => is_attached,
        ("-p", "7z" | "7za" | "sshpass") => true,
        ("-p", "login" | "mongo" | "mongosh" | "mongodump" | "mongorestore" | "twine")
        | ("-p" | "-P", "security")
        | ("-P", "sqlcmd" | "unzip")
        | ("-a", "redis-cli")
        | ("-k", "nuget") => !is_attached,
        _ => flag == "-w" && !is_attached && program.starts_with("ldap"),
    }
}

fn find_after_a_flag(text: &str, spans: &mut Spans) {
    let flags = regex!(r#"[ "'](-[pPakw])( +|\\*["'](?:, ?| ))?"#);
    let mut at = 0;
    while let Some(found) = flags.captures_at(text, at) {
        let (whole, is_attached) = (found.get_match(), found.get(2).is_none());
        at = whole.end();
        let mut programs = programs_before(text, whole.start());
        if programs.any(|program| takes_a_password(program, &found[1], is_attached)) {
            let value = Value::at(text, at);
            at = value.span.end;
            let is_a_password = value.may_be_a_password() && !value.text.starts_with('-');
            spans.extend(is_a_password.then_some(value.span));
        }
    }
}

/// The words of the command that goes on at `end`, without the values of flags: `--name mongo`.
fn programs_before(text: &str, end: usize) -> impl Iterator<Item = &str> {
    let start = text.ceil_char_boundary(end.saturating_sub(LONGEST_COMMAND));
    let command = text[start..end].rsplit(['\n', '|', '&', ';']).next();
    let words = (command.unwrap_or_default())
        .split([' ', '"', '\'', '`', ',', '[', '(', '\\'])
        .filter(|word| !word.is_empty());
    let earlier = std::iter::once("").chain(words.clone());
    earlier
        .zip(words)
        .filter(|(earlier, _)| !earlier.starts_with('-') || matches!(*earlier, "-c" | "--"))
        .map(|(_, word)| file_name(word))
}

/// As in OpenSSL's `-passin pass:…`, and SQL's `IDENTIFIED BY '…'`.
fn find_after_words(text: &str, spans: &mut Spans) {
    let words = regex!(concat!(
        r#"-pass\w*["', ]+(pass:)"#,
        r"|(?i-u:\bidentified (?:with \w+ )?by |\b(?:with|encrypted|login) password )",
    ));
    let mut at = 0;
    while let Some(found) = words.captures_at(text, at) {
        let value = Value::at(text, found.get_match().end());
        at = value.span.end;
        let is_prose = found.get(1).is_none() && !value.is_quoted;
        spans.extend((value.may_be_a_password() && !is_prose).then_some(value.span));
    }
}

/// As in `curl -u name:password` and `auth=('name', 'password')`.
fn find_after_a_user(text: &str, spans: &mut Spans) {
    let users = regex!(concat!(
        r#"(?:^|[ "'])(?:-[uU]|--user|--proxy-user|--auth)(?:=|\\*["'],? ?| *)\\*["']?([\w.@+-]*):"#,
        r#"|[Aa]uth(?:=\(|\()["']([\w.@+-]*)["'], ?"#,
    ));
    let mut at = 0;
    while let Some(found) = users.captures_at(text, at) {
        let Some(user) = found.iter().skip(1).flatten().next() else {
            return;
        };
        let password = Value::at(text, found.get_match().end());
        at = password.span.end;
        // `docker run -u` takes a user and a group.
        let is_a_group = password.text == user.as_str() || password.text.parse::<u16>().is_ok();
        if password.may_be_a_password() && !is_a_group {
            spans.push(password.span);
        } else if password.text.len() <= 1 && Value::of(text, user.range(), false).is_random() {
            spans.push(user.range());
        }
    }
}
