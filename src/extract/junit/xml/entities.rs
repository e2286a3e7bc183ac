//! From the bytes of a text or an attribute to its characters.

use std::borrow::Cow;

use quick_xml::escape::resolve_xml_entity;

use crate::text::decode_piece;

/// XML cannot hold NUL, which tests print all the same.
pub(super) fn text_without_nul(bytes: &[u8]) -> Cow<'_, str> {
    let text = decode_piece(bytes);
    match memchr::memchr(0, bytes) {
        Some(_) => text.replace('\0', "").into(),
        None => text,
    }
}

/// An unknown entity, or a bare `&`, stays as it is written.
pub(super) fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('&') {
        return text.into();
    }
    let mut parts = text.split('&');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let entity = part.split_once(';');
        match entity.and_then(|(name, rest)| Some((character_named(name)?, rest))) {
            Some((character, rest)) => {
                plain.push(character);
                plain.push_str(rest);
            }
            None => plain.extend(["&", part]),
        }
    }
    plain.into()
}

/// The character of an entity such as `lt`, `#60` or `#x3c`.
fn character_named(name: &str) -> Option<char> {
    let Some(number) = name.strip_prefix('#') else {
        return resolve_xml_entity(name)?.chars().next();
    };
    let (digits, radix, max_digits) = match number.strip_prefix(['x', 'X']) {
        Some(hex) => (hex, 16, 8),
        None => (number, 10, 10),
    };
    if !(1..=max_digits).contains(&digits.len()) || !digits.chars().all(|c| c.is_digit(radix)) {
        return None;
    }
    let code = u32::from_str_radix(digits, radix).ok();
    Some(
        code.and_then(char::from_u32)
            .unwrap_or(char::REPLACEMENT_CHARACTER),
    )
}
