//! The end of a stream, in bounded memory and with credentials masked.

use std::borrow::Cow;

use crate::text::{redact, redact_words, regex};

const TAIL_BYTES: usize = 64 * 1024;
/// Kept before the tail, so that a credential that straddles its start is still recognised.
const MARGIN_BYTES: usize = 8 * 1024;
const SHORTEST_SECRET: usize = 8;

#[derive(Default)]
pub(super) struct Tail(Vec<u8>);

impl Tail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
        self.0
            .drain(..self.0.len().saturating_sub(TAIL_BYTES + MARGIN_BYTES));
    }

    pub fn into_text(self) -> String {
        last_bytes(&masked(&String::from_utf8_lossy(&self.0)), TAIL_BYTES).to_owned()
    }
}

pub(super) fn last_bytes(text: &str, limit: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(limit))..]
}

pub(super) fn without_colours(text: &str) -> Cow<'_, str> {
    regex!(r"\x1b\[[0-9;?]*[A-Za-z]").replace_all(text, "")
}

/// Here no CI masks the environment's secrets, so their values are masked too, whatever they look
/// like.
pub(super) fn masked(text: &str) -> String {
    redact(&without_the_environments_secrets(text)).into_owned()
}

pub(super) fn masked_command(words: &[String]) -> Vec<String> {
    let words = words
        .iter()
        .map(|word| without_the_environments_secrets(word));
    redact_words(&words.collect::<Vec<_>>())
}

fn without_the_environments_secrets(text: &str) -> String {
    let is_secret = |name: &str| {
        regex!(r"TOKEN|SECRET|PASSW|CREDENTIAL|WEBHOOK|_(?:KEY|PASS|PWD|PAT)$")
            .is_match(&name.to_uppercase())
    };
    let secrets = std::env::vars_os()
        .filter(|(name, _)| is_secret(&name.to_string_lossy()))
        .filter_map(|(_, value)| value.into_string().ok());
    secrets
        .filter(|secret| secret.len() >= SHORTEST_SECRET)
        .fold(text.to_owned(), |text, secret| text.replace(&secret, "***"))
}
