//! Drops the quiet stretches of a long log before anything looks at its lines.
//!
//! The log is cut into blocks of whole lines. A block is kept if it, or one near it, has news of
//! `trouble`. Blocks depend on the content alone, so the result is the same however the bytes
//! arrive. What is dropped leaves a mark, so that a message that ran through it is not taken for
//! whole.

use super::echoes::Echoes;
use super::trouble::{Block, Matters, Trouble};

/// Stands for the middle of a line that was cut, or ends one that comes shortly before lines that
/// were dropped.
pub(in crate::extract) const OMISSION: &str = " [some output is left out]";

/// A longer line is a block by itself.
const BLOCK_BYTES: usize = 16 * 1024;
/// Of a longer line, only the first block and the end are kept.
const MAX_LINE_BYTES: usize = 256 * 1024;
const BYTES_KEPT_OF_A_LINES_END: usize = 4 * 1024;
/// Most logs are shorter than this, and lose nothing.
const BLOCKS_KEPT_AT_THE_START: usize = 32;
const BLOCKS_KEPT_AFTER_TROUBLE: usize = 2;

pub(in crate::extract) struct Sieve {
    /// The block that is being filled.
    pending: Vec<u8>,
    is_in_long_line: bool,
    /// That line has outgrown the limit, and has lost its middle.
    is_line_cut: bool,
    /// The last block that is kept after trouble. It waits here, to get the mark if a gap follows.
    last_kept: Vec<u8>,
    /// The block before this one, if it was quiet: it is kept after all if trouble follows.
    held: Vec<u8>,
    blocks_to_keep: usize,
    kept: Vec<u8>,
    kept_lines: usize,
    trouble: Trouble,
    echoes: Echoes,
    /// `held` has words of trouble, if only in repeats.
    holds_repeats: bool,
    has_dropped_repeats: bool,
}

impl Sieve {
    pub fn new(matters: Matters) -> Self {
        Self {
            pending: Vec::new(),
            is_in_long_line: false,
            is_line_cut: false,
            last_kept: Vec::new(),
            held: Vec::new(),
            blocks_to_keep: BLOCKS_KEPT_AT_THE_START,
            kept: Vec::new(),
            kept_lines: 0,
            trouble: Trouble::new(matters),
            echoes: Echoes::default(),
            holds_repeats: false,
            has_dropped_repeats: false,
        }
    }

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
        for piece in line.chunks(BLOCK_BYTES) {
            self.pending.extend_from_slice(piece);
            if self.pending.len() > MAX_LINE_BYTES {
                self.drop_the_middle();
            }
        }
        let Some((line_end, rest)) = rest.split_first() else {
            return rest;
        };
        self.end_long_line();
        self.pending.push(*line_end);
        self.sift_block(self.pending.len());
        rest
    }

    fn drop_the_middle(&mut self) {
        let end = self.pending.len() - BYTES_KEPT_OF_A_LINES_END;
        self.pending.drain(BLOCK_BYTES..end);
        self.is_line_cut = true;
    }

    fn end_long_line(&mut self) {
        if self.is_line_cut {
            self.drop_the_middle();
            // The end starts with a whole word, since half a credential would not be masked.
            let word = memchr::memchr(b' ', &self.pending[BLOCK_BYTES..]);
            let end = word.map_or(self.pending.len(), |space| BLOCK_BYTES + space);
            self.pending.splice(BLOCK_BYTES..end, OMISSION.bytes());
        }
        (self.is_in_long_line, self.is_line_cut) = (false, false);
    }

    fn sift_block(&mut self, end: usize) {
        let block = &self.pending[..end];
        let weight = self.trouble.weigh(block);
        let already_kept = self.kept.len();
        if self.echoes.are_in(block) || weight == Block::News {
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
            self.has_dropped_repeats |= self.holds_repeats && !self.held.is_empty();
            self.holds_repeats = weight == Block::Repetitive;
            self.held.clear();
            self.held.extend_from_slice(block);
        }
        self.kept_lines += memchr::memchr2_iter(b'\n', b'\r', &self.kept[already_kept..]).count();
        self.pending.drain(..end);
    }

    pub fn kept_bytes(&self) -> usize {
        self.kept.len()
    }

    pub fn kept_lines(&self) -> usize {
        self.kept_lines
    }

    /// How many of those lines repeat the shape of a failure.
    pub fn kept_failures(&self) -> usize {
        self.trouble.failures
    }

    /// Whether lines with a word of trouble were dropped. They may have been passing tests.
    pub fn has_dropped_repeats(&self) -> bool {
        self.has_dropped_repeats
    }

    /// The whole lines kept since the last call.
    pub fn take_kept(&mut self) -> Vec<u8> {
        (self.kept_lines, self.trouble.failures) = (0, 0);
        std::mem::take(&mut self.kept)
    }

    /// What is left. The end of a log is always kept.
    pub fn finish(mut self) -> Vec<u8> {
        self.end_long_line();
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
