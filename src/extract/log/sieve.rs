//! Drops the quiet stretches of a long log before anything looks at its lines.
//!
//! The log is cut into blocks of whole lines. A block is kept if it, or one near it, holds a word
//! of trouble. Blocks depend on the content alone, so the result is the same however the bytes
//! arrive. What is dropped leaves a mark, so that a message that ran through it is not taken for
//! whole.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

/// Ends a line that was cut short, or that comes shortly before lines that were dropped.
pub(in crate::extract) const OMISSION: &str = " [some output is left out]";

/// A longer line is a block by itself.
const BLOCK_BYTES: usize = 16 * 1024;
/// Of a longer line, only the first block is kept.
const MAX_LINE_BYTES: usize = 256 * 1024;
/// Most logs are shorter than this, and lose nothing.
const BLOCKS_KEPT_AT_THE_START: usize = 32;
const BLOCKS_KEPT_AFTER_TROUBLE: usize = 2;

/// Few and at least three bytes long, so that the search runs on SIMD. Every runner prints one of
/// them when it starts, reports a failure and sums up.
#[rustfmt::skip]
const TROUBLE: &[&str] = &[
    "##[", "FAIL", "Fail", "fail", "rror", "ERR", "r\0o\0r", "panic", "xception", "fatal", "FATAL", "not ok", "ssert",
    "●", "✕", "✗", "✖", "✘", "passed", "passing", "unning", "Tests", "lak", "imed out", "illed", "RUN", "Merge ",
    "=== ", "--- PASS", "(retry ", "(Attempt ", "TRY ", "ok  \t", "Doc-tests", " across ", "Finished)", "START [", " OK ]",
    "..F", "F..", "..E", "E..", "❌", "× ", "@@ -", "ismatch", "out of date",
];

static TROUBLE_FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(TROUBLE)
        .expect("a few short literals always build")
});

pub(in crate::extract) struct Sieve {
    /// The block that is being filled.
    pending: Vec<u8>,
    is_in_long_line: bool,
    /// That line has outgrown the limit, and the rest of it is skipped.
    is_line_cut: bool,
    /// The last block that is kept after trouble. It waits here, to get the mark if a gap follows.
    last_kept: Vec<u8>,
    /// The block before this one, if it was quiet: it is kept after all if trouble follows.
    held: Vec<u8>,
    blocks_to_keep: usize,
    kept: Vec<u8>,
}

impl Default for Sieve {
    fn default() -> Self {
        Self {
            pending: Vec::new(),
            is_in_long_line: false,
            is_line_cut: false,
            last_kept: Vec::new(),
            held: Vec::new(),
            blocks_to_keep: BLOCKS_KEPT_AT_THE_START,
            kept: Vec::new(),
        }
    }
}

impl Sieve {
    /// Takes bytes up to the end of one block, and returns the rest.
    pub fn fill<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        if self.is_in_long_line {
            return self.fill_long_line(bytes);
        }
        let (taken, rest) = bytes.split_at(bytes.len().min(BLOCK_BYTES - self.pending.len()));
        self.pending.extend_from_slice(taken);
        if self.pending.len() == BLOCK_BYTES {
            let last_line_end = memchr::memrchr(b'\n', &self.pending)
                .or_else(|| memchr::memrchr(b'\r', &self.pending));
            match last_line_end {
                Some(at) => self.sift_block(at + 1),
                None => self.is_in_long_line = true,
            }
        }
        rest
    }

    fn fill_long_line<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        let end = memchr::memchr2(b'\n', b'\r', bytes);
        let (line, rest) = bytes.split_at(end.unwrap_or(bytes.len()));
        if !self.is_line_cut && self.pending.len() + line.len() > MAX_LINE_BYTES {
            self.is_line_cut = true;
            self.pending.truncate(BLOCK_BYTES);
            self.pending.extend_from_slice(OMISSION.as_bytes());
        }
        if !self.is_line_cut {
            self.pending.extend_from_slice(line);
        }
        let Some((line_end, rest)) = rest.split_first() else {
            return rest;
        };
        self.pending.push(*line_end);
        (self.is_in_long_line, self.is_line_cut) = (false, false);
        self.sift_block(self.pending.len());
        rest
    }

    fn sift_block(&mut self, end: usize) {
        let block = &self.pending[..end];
        if TROUBLE_FINDER.is_match(block) {
            self.blocks_to_keep = self.blocks_to_keep.max(1 + BLOCKS_KEPT_AFTER_TROUBLE);
        }
        if self.blocks_to_keep > 0 {
            self.blocks_to_keep -= 1;
            self.kept.append(&mut self.last_kept);
            self.kept.append(&mut self.held);
            let destination = if self.blocks_to_keep > 0 {
                &mut self.kept
            } else {
                &mut self.last_kept
            };
            destination.extend_from_slice(block);
        } else {
            if !self.held.is_empty() && !self.last_kept.is_empty() {
                mark_longest_line(&mut self.last_kept);
                self.kept.append(&mut self.last_kept);
            }
            self.held.clear();
            self.held.extend_from_slice(block);
        }
        self.pending.drain(..end);
    }

    pub fn kept_bytes(&self) -> usize {
        self.kept.len()
    }

    /// The whole lines kept since the last call.
    pub fn take_kept(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.kept)
    }

    /// What is left. The end of a log is always kept.
    pub fn finish(mut self) -> Vec<u8> {
        self.kept.append(&mut self.last_kept);
        self.kept.append(&mut self.held);
        self.kept.append(&mut self.pending);
        self.kept
    }
}

/// A line of its own, or one that was blank, would end an indented message before the mark.
fn mark_longest_line(block: &mut Vec<u8>) {
    let (mut start, mut longest) = (0, 0..0);
    for end in memchr::memchr2_iter(b'\n', b'\r', block).chain([block.len()]) {
        if end - start >= longest.len() {
            longest = start..end;
        }
        start = end + 1;
    }
    block.splice(longest.end..longest.end, OMISSION.bytes());
}
