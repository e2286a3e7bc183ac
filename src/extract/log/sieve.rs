//! Drops the quiet stretches of a long log before anything looks at its lines.
//!
//! The log is cut into blocks of whole lines. A block is kept if it, or one near it, holds a word
//! of trouble. Blocks depend on the content alone, so the result is the same however the bytes
//! arrive.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

/// Also the longest line: the rest of a longer one is skipped.
const BLOCK_BYTES: usize = 16 * 1024;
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
    skipping_long_line: bool,
    /// The block before this one, if it was quiet: it is kept after all if trouble follows.
    held: Vec<u8>,
    blocks_to_keep: usize,
    kept: Vec<u8>,
}

impl Default for Sieve {
    fn default() -> Self {
        Self {
            pending: Vec::new(),
            skipping_long_line: false,
            held: Vec::new(),
            blocks_to_keep: BLOCKS_KEPT_AT_THE_START,
            kept: Vec::new(),
        }
    }
}

impl Sieve {
    /// Takes bytes up to the end of one block, and returns the rest.
    pub fn fill<'a>(&mut self, mut bytes: &'a [u8]) -> &'a [u8] {
        if self.skipping_long_line {
            let Some(end) = memchr::memchr2(b'\n', b'\r', bytes) else {
                return &[];
            };
            bytes = &bytes[end..];
            self.skipping_long_line = false;
        }
        let (taken, rest) = bytes.split_at(bytes.len().min(BLOCK_BYTES - self.pending.len()));
        self.pending.extend_from_slice(taken);
        if self.pending.len() == BLOCK_BYTES {
            self.sift_block();
        }
        rest
    }

    fn sift_block(&mut self) {
        let last_line_end =
            memchr::memrchr(b'\n', &self.pending).or_else(|| memchr::memrchr(b'\r', &self.pending));
        self.skipping_long_line = last_line_end.is_none();
        let end = last_line_end.map_or(BLOCK_BYTES, |at| at + 1);
        let block = &self.pending[..end];
        if TROUBLE_FINDER.is_match(block) {
            self.blocks_to_keep = self.blocks_to_keep.max(1 + BLOCKS_KEPT_AFTER_TROUBLE);
            self.kept.append(&mut self.held);
        }
        self.held.clear();
        let destination = if self.blocks_to_keep > 0 {
            &mut self.kept
        } else {
            &mut self.held
        };
        destination.extend_from_slice(block);
        if self.skipping_long_line {
            destination.push(b'\n');
        }
        self.blocks_to_keep = self.blocks_to_keep.saturating_sub(1);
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
        self.kept.append(&mut self.held);
        self.kept.append(&mut self.pending);
        self.kept
    }
}
