//! Masks credentials. GitHub masks only the secrets that it was told about.
//!
//! Each file finds one kind: `named` a value after a name such as `password`, `commands` one after a
//! program's short flag, `addresses` one in a URL, `vendors` a token with a known prefix, and
//! `private_keys` the body of a key. `value` reads a value, and says how much it looks like a secret.
//!
//! Fingerprints are made of masked text, so whatever is masked no longer tells two errors apart.
//! `docs/credentials.md` says what is caught.

mod addresses;
mod commands;
mod named;
mod private_keys;
#[cfg(test)]
mod tests;
mod value;
mod vendors;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

const MASK: &str = "***";
/// A mask can change how its neighbours read, so text is masked until it stays the same.
const MAX_ROUNDS: usize = 4;

/// Where credentials are in a text, in bytes.
type Spans = Vec<Range<usize>>;

struct Kind {
    /// Each credential of the kind comes with one of these, so most text never meets a regex.
    hints: &'static [&'static [&'static str]],
    find: fn(&str, &mut Spans),
}

const KINDS: [Kind; 4] = [named::KIND, commands::KIND, addresses::KIND, vendors::KIND];

/// Finds every hint, and knows the position in [`KINDS`] of each.
static HINTS: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
    let (hints, kinds): (Vec<&str>, Vec<usize>) = KINDS
        .iter()
        .enumerate()
        .flat_map(|(position, kind)| {
            kind.hints
                .concat()
                .into_iter()
                .map(move |hint| (hint, position))
        })
        .unzip();
    let searcher = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .kind(Some(AhoCorasickKind::DFA))
        .build(hints)
        .expect("a few short literals always build");
    (searcher, kinds)
});

/// `text` with each credential replaced by `***`.
pub(crate) fn redact(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for _ in 0..MAX_ROUNDS {
        let spans = credentials_in(&text);
        if spans.is_empty() {
            break;
        }
        text = Cow::Owned(masked(&text, &spans));
    }
    text
}

/// The same for the words of a command, where one word can say that the next is a password.
pub(crate) fn redact_words(words: &[String]) -> Vec<String> {
    let spans = credentials_in(&words.join(" "));
    let mut start = 0;
    let mut redacted = Vec::new();
    for word in words {
        let end = start + word.len();
        let first = spans.iter().find(|its| its.start < end && its.end > start);
        // A password with a space in it is one word here, so a flag's value is masked to its end.
        let flag = first.map(|span| &word[..span.start.saturating_sub(start)]);
        redacted.push(match flag {
            Some(flag) if !flag.contains(' ') && !flag.contains("://") => format!("{flag}{MASK}"),
            _ => redact(word).into_owned(),
        });
        start = end + 1;
    }
    redacted
}

/// In the order of their starts. They may overlap.
fn credentials_in(text: &str) -> Spans {
    let (searcher, kinds) = &*HINTS;
    let mut is_hinted = [false; KINDS.len()];
    for hint in searcher.find_overlapping_iter(text) {
        is_hinted[kinds[hint.pattern()]] = true;
    }
    let mut spans = Spans::new();
    for (kind, _) in KINDS.iter().zip(is_hinted).filter(|(_, hinted)| *hinted) {
        (kind.find)(text, &mut spans);
    }
    private_keys::find(text, &mut spans);
    spans.retain(|span| !span.is_empty() && text[span.clone()] != *MASK);
    spans.sort_by_key(|span| span.start);
    spans
}

fn masked(text: &str, spans: &[Range<usize>]) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for (index, span) in spans.iter().enumerate() {
        if index == 0 || span.start > done {
            masked.push_str(&text[done..span.start]);
            masked.push_str(MASK);
        }
        done = done.max(span.end);
    }
    masked + &text[done..]
}
