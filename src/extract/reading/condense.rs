//! Shrinks the first megabytes of a step to the lines that a runner's parser may still need.
//!
//! So much text is mostly a few kinds of line over and over: a server's log, or passing tests. What
//! a runner says of itself is rare, so it survives without anything here knowing the runners.

use std::collections::HashMap;
use std::ops::Range;

const LINES_KEPT_OF_A_KIND: usize = 64;
const LINES_KEPT_AROUND_A_FAILURE: usize = 30;
const LINES_KEPT_OF_A_FAILURE: usize = 200;
const WORDS_OF_A_KIND: usize = 2;
const BYTES_OF_A_WORD: usize = 8;

/// The positions of the lines in and around `spans`, and the last few of every kind. `None` if
/// these take more than `room` bytes.
pub(super) fn condense<'s>(
    lines: &[&str],
    spans: impl Iterator<Item = &'s Range<usize>>,
    mut room: usize,
) -> Option<Vec<usize>> {
    let mut is_near_a_failure = vec![false; lines.len()];
    for span in spans {
        let end = span.end.min(span.start + LINES_KEPT_OF_A_FAILURE) + LINES_KEPT_AROUND_A_FAILURE;
        let near = span.start.saturating_sub(LINES_KEPT_AROUND_A_FAILURE)..end.min(lines.len());
        is_near_a_failure
            .get_mut(near)
            .unwrap_or_default()
            .fill(true);
    }
    let mut kept = Vec::new();
    let mut seen: HashMap<_, usize> = HashMap::new();
    for (at, line) in lines.iter().enumerate().rev() {
        let times = seen.entry(kind_of(line)).or_default();
        *times += 1;
        if is_near_a_failure[at] || *times <= LINES_KEPT_OF_A_KIND {
            room = room.checked_sub(line.len() + 1)?;
            kept.push(at);
        }
    }
    kept.reverse();
    Some(kept)
}

/// How a line starts, without the words that hold a time, an id or a count.
fn kind_of(line: &str) -> [&[u8]; WORDS_OF_A_KIND] {
    let mut words = line
        .split_ascii_whitespace()
        .map(|word| &word.as_bytes()[..word.len().min(BYTES_OF_A_WORD)]);
    std::array::from_fn(|_| {
        words
            .find(|word| !word.iter().any(u8::is_ascii_digit))
            .unwrap_or_default()
    })
}
