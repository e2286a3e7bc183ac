//! A password or a token before the host of an address. `named` reads query strings.

use super::value::{Value, is_random};
use super::{Kind, Spans};
use crate::text::regex;

pub(super) const KIND: Kind = Kind {
    hints: &[&["@"]],
    find,
};

/// A user's name can be random too, but is then shorter than a token.
const SHORTEST_TOKEN: usize = 12;

fn find(text: &str, spans: &mut Spans) {
    let user_and_password = regex!(r#":(?://|\\/\\/)([^\s/:"]*)(?::([^\s/"]*))?@"#);
    for found in user_and_password.captures_iter(text) {
        let user = found.get(1).filter(|user| {
            user.len() >= SHORTEST_TOKEN && Value::of(text, user.range(), false).is_random()
        });
        spans.extend(user.map(|user| user.range()));
        spans.extend(found.get(2).map(|password| password.range()));
    }
    // Go's MySQL driver, Oracle, and a password with a slash, which a port and a path are not.
    let others = regex!(concat!(
        r#"\w:([^\s:/"']+)@(?:tcp|unix)\(|jdbc:oracle:\w+:\w+/([^\s@]+)@"#,
        r"|://[\w.-]+:(\d*[A-Za-z+][\w+=-]*/[\w+=/-]*)@",
    ));
    for found in others.captures_iter(text) {
        let with_a_slash = found.get(3).filter(|its| is_random(its.as_str()));
        let password = found.get(1).or(found.get(2)).or(with_a_slash);
        spans.extend(password.map(|password| password.range()));
    }
}
