//! Validates the pieces of an address or of a record that go into a request or a command.

use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use url::Url;

const MAX_LENGTH: usize = 255;

/// The pieces of the path, still percent-encoded.
pub(super) fn segments(url: &Url) -> Vec<&str> {
    let segments = url.path().split('/');
    segments.filter(|segment| !segment.is_empty()).collect()
}

/// The host of an address that is HTTPS on the usual port.
pub(super) fn https_host(url: &Url) -> Option<&str> {
    if url.scheme() != "https" || url.port().is_some() {
        return None;
    }
    url.domain()
}

pub(super) fn is_number(text: &str) -> bool {
    (1..=20).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn is_uuid(text: &str) -> bool {
    let is_hex = |byte: u8| byte == b'-' || byte.is_ascii_hexdigit();
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.bytes().all(is_hex)
}

/// A name that is safe in a path and in a command.
pub(super) fn is_slug(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    text.len() <= MAX_LENGTH
        && !text.starts_with('-')
        && !text.trim_matches('.').is_empty()
        && text.bytes().all(is_plain)
}

pub(super) fn decoded(segment: &str) -> String {
    percent_decode_str(segment).decode_utf8_lossy().into_owned()
}

/// A percent-encoded name that no server takes for several pieces of a path, or for a step up.
pub(super) fn is_encoded_name(segment: &str) -> bool {
    let name = decoded(segment);
    // Jenkins encodes the slash in a branch's name twice, and a proxy may decode it twice.
    let steps_up = decoded(&name).split(['/', '\\']).any(|piece| piece == "..");
    name.len() <= MAX_LENGTH
        && !steps_up
        && !name.trim_matches('.').is_empty()
        && !name.contains(|c: char| c.is_control() || "/\\;?#".contains(c))
}

/// A record may have `HEAD` or nothing where a commit belongs.
pub(super) fn commit(text: &str) -> Option<String> {
    let is_hash = matches!(text.len(), 40 | 64) && text.bytes().all(|b| b.is_ascii_hexdigit());
    is_hash.then(|| text.to_ascii_lowercase())
}

pub(super) fn commits<'a>(texts: impl IntoIterator<Item = Option<&'a str>>) -> Vec<String> {
    texts.into_iter().flatten().filter_map(commit).collect()
}

pub(super) fn time(text: Option<&str>) -> Option<Timestamp> {
    text?.parse().ok()
}
