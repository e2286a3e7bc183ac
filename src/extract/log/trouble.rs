//! Says whether a block of raw lines may show a failure.
//!
//! It may if it holds a word of trouble. But a noisy log holds such words on every line: a server
//! logs "error", a compiler warns, each test says that it passed. So once a log is long, a line is
//! reduced to its *shape*, and a harmless shape that has been read many times is no longer news.

use std::collections::HashMap;
use std::ops::Range;

use super::trouble_words;

/// Until blocks with trouble add up to this, each of them is read.
const BYTES_READ_IN_FULL: usize = 2 * 1024 * 1024;
/// After that, a shape is read this many times in each step.
const TIMES_A_SHAPE_IS_READ: u32 = 200;
/// Further shapes, and longer ones, are always read.
const MAX_SHAPES: usize = 5_000;
const MAX_SHAPE_BYTES: usize = 500;
/// Stands for any run of letters, digits and spaces.
const WORDS: u8 = b'a';
const START_OF_A_STEP: &[u8] = b"##[group]Run ";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Block {
    /// It has no word of trouble.
    Quiet,
    /// Each line with such a word has a harmless shape that was read many times.
    Repetitive,
    News,
}

/// Whether a raw line shows a failed test, a crash or a step's end. Its shape is then always read.
pub(in crate::extract) type Matters = fn(&[u8]) -> bool;

pub(super) struct Trouble {
    matters: Matters,
    bytes_to_read_in_full: usize,
    shapes: HashMap<Box<[u8]>, Seen>,
    /// Reused for each line.
    shape: Vec<u8>,
    /// The last line that was found harmless, with its line end.
    last_harmless: Vec<u8>,
    /// How many lines had a shape that is known to matter.
    pub failures: usize,
}

enum Seen {
    Times(u32),
    Harmless,
    Matters,
}

impl Trouble {
    pub fn new(matters: Matters) -> Self {
        Self {
            matters,
            bytes_to_read_in_full: BYTES_READ_IN_FULL,
            shapes: HashMap::new(),
            shape: Vec::new(),
            last_harmless: Vec::new(),
            failures: 0,
        }
    }

    /// `block` is whole lines.
    pub fn weigh(&mut self, block: &[u8]) -> Block {
        if !trouble_words::any_in(block) {
            return Block::Quiet;
        }
        if self.bytes_to_read_in_full > 0 {
            self.bytes_to_read_in_full = self.bytes_to_read_in_full.saturating_sub(block.len());
            return Block::News;
        }
        // Much noise is one line with other numbers, which is quicker to compare than to search.
        let mut block = block;
        while let Some(rest) = after_the_like_of(&self.last_harmless, block) {
            block = rest;
        }
        let words = trouble_words::all_in(block);
        let mut rest = words.as_slice();
        let mut weight = Block::Repetitive;
        while let Some(first) = rest.first() {
            let line = line_around(block, first);
            let its_words;
            (its_words, rest) =
                rest.split_at(rest.iter().take_while(|it| it.start < line.end).count());
            let start = first
                .start
                .min(line.start + timestamp_length(&block[line.clone()]));
            self.make_shape(block, start..line.end, its_words);
            if block[first.start..].starts_with(START_OF_A_STEP) {
                self.shapes.clear();
                self.last_harmless.clear();
            }
            if self.is_news(&block[line.clone()]) {
                weight = Block::News;
            } else if rest.is_empty() {
                self.last_harmless = [&block[line], b"\n"].concat();
            }
        }
        weight
    }

    /// A line's shape is how it starts, its marks and its `words` of trouble.
    fn make_shape(&mut self, block: &[u8], line: Range<usize>, words: &[Range<usize>]) {
        self.shape.clear();
        // Runners indent what their tests print, and a total often starts with its number.
        let first = block[line.start];
        self.shape.push(match first {
            b' ' => b' ',
            b'0'..=b'9' => b'0',
            _ => WORDS,
        });
        let mut done = line.start;
        for word in words {
            // The letters before it tell one exception from another.
            let before = block[done..word.start].iter().rev();
            let start = word.start - before.take_while(|it| it.is_ascii_alphabetic()).count();
            add_marks(&mut self.shape, &block[done..start]);
            self.shape.push(what_precedes(&block[line.start..start]));
            self.shape.extend_from_slice(&block[start..word.end]);
            done = word.end;
        }
        add_marks(&mut self.shape, &block[done..line.end]);
    }

    /// Counts `line`, whose shape has just been made.
    fn is_news(&mut self, line: &[u8]) -> bool {
        let Some(seen) = self.shapes.get_mut(self.shape.as_slice()) else {
            if self.shapes.len() < MAX_SHAPES && self.shape.len() <= MAX_SHAPE_BYTES {
                self.shapes
                    .insert(self.shape.as_slice().into(), Seen::Times(1));
            }
            return true;
        };
        match seen {
            Seen::Harmless => return false,
            Seen::Matters => self.failures += 1,
            Seen::Times(times) if *times < TIMES_A_SHAPE_IS_READ => *times += 1,
            // A shape has no digits, and "0 failed" must not make "1 failed" harmless.
            Seen::Times(_) if (self.matters)(line) || (self.matters)(&without_zeros(line)) => {
                *seen = Seen::Matters;
            }
            Seen::Times(_) => *seen = Seen::Harmless,
        }
        true
    }
}

/// The rest of `block`, if it starts with `line` but for its numbers.
fn after_the_like_of<'a>(mut line: &[u8], mut block: &'a [u8]) -> Option<&'a [u8]> {
    line.first()?;
    loop {
        let chunks = line.as_chunks::<8>().0.iter().zip(block.as_chunks::<8>().0);
        let mut same = 8 * chunks.take_while(|(one, other)| one == other).count();
        let bytes = line[same..].iter().zip(&block[same..]);
        same += bytes.take_while(|(one, other)| one == other).count();
        if same == line.len() {
            return Some(&block[same..]);
        }
        // The difference must lie in a number that both have.
        let is_in_a_number = line[..same].last().is_some_and(u8::is_ascii_digit);
        let digits = |text: &[u8]| {
            text[same..]
                .iter()
                .take_while(|it| it.is_ascii_digit())
                .count()
        };
        let (ours, theirs) = (digits(line), digits(block));
        if ours + theirs == 0 || (!is_in_a_number && ours.min(theirs) == 0) {
            return None;
        }
        (line, block) = (&line[same + ours..], &block[same + theirs..]);
    }
}

fn line_around(block: &[u8], word: &Range<usize>) -> Range<usize> {
    let start = memchr::memrchr2(b'\n', b'\r', &block[..word.start]).map_or(0, |at| at + 1);
    let end = memchr::memchr2(b'\n', b'\r', &block[word.end..]);
    start..end.map_or(block.len(), |at| word.end + at)
}

/// Of the one that GitHub puts before each line, with its space.
fn timestamp_length(line: &[u8]) -> usize {
    const LENGTH: usize = "2026-01-02T03:04:05.1234567Z ".len();
    if line.get(LENGTH - 2..LENGTH) == Some(b"Z ") && line[10] == b'T' {
        LENGTH
    } else {
        0
    }
}

/// What each byte is in a shape.
const SYMBOLS: [u8; 256] = {
    let mut symbols = [WORDS; 256];
    let mut byte = u8::MAX;
    while byte > 0 {
        if !byte.is_ascii_alphanumeric() && byte != b' ' {
            symbols[byte as usize] = byte;
        }
        byte -= 1;
    }
    symbols
};

/// Adds `text` with each run of words as one symbol. Most bytes of a noisy log come here, so the
/// loop has no branch: it writes every symbol, and moves on only after one that is to stay.
fn add_marks(shape: &mut Vec<u8>, text: &[u8]) {
    let start = shape.len();
    shape.extend_from_slice(text);
    let symbols = &mut shape[start..];
    let (mut length, mut was_a_mark) = (0, true);
    for byte in text {
        let symbol = SYMBOLS[usize::from(*byte)];
        symbols[length] = symbol;
        length += usize::from((symbol != WORDS) | was_a_mark);
        was_a_mark = symbol != WORDS;
    }
    shape.truncate(start + length);
}

/// Tells "1 test failed" from "1 call failed", and ": error:" from ": read error:".
fn what_precedes(before: &[u8]) -> u8 {
    match before {
        [.., b'e', b's', b't', b's', b' '] | [.., b'e', b's', b't', b' ']
            if !before.ends_with(b"quest ") && !before.ends_with(b"quests ") =>
        {
            b't'
        }
        [.., b'0'..=b'9', b' '] => b'0',
        [.., b'a'..=b'z' | b'A'..=b'Z', b' '] => WORDS,
        _ => b' ',
    }
}

fn without_zeros(line: &[u8]) -> Vec<u8> {
    let one_for_zero = |byte: &u8| if *byte == b'0' { b'1' } else { *byte };
    line.iter().map(one_for_zero).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What `line` weighs after `noise` has been read many times.
    fn after(noise: &str, line: &str) -> Block {
        let mut trouble = Trouble {
            bytes_to_read_in_full: 0,
            ..Trouble::new(|line| line.ends_with(b" 1 failed"))
        };
        trouble.weigh(format!("{noise}\n").repeat(300).as_bytes());
        trouble.weigh(format!("{noise}\n{line}\n{noise}\n").as_bytes())
    }

    #[test]
    fn a_line_that_differs_only_in_its_words_and_numbers_is_a_repeat() {
        for (noise, line) in [
            ("level=error id=1 to=db", "level=error id=22 to=the cache"),
            ("--- PASS: TestA (0.00s)", "--- PASS: TestTotal (12.50s)"),
            (
                "GET /cart error",
                "a line without such a word, and with [other] marks",
            ),
        ] {
            assert_eq!(after(noise, line), Block::Repetitive, "{line}");
        }
    }

    #[test]
    fn another_word_of_trouble_mark_or_margin_is_news() {
        for (noise, line) in [
            ("--- PASS: TestA (0.00s)", "--- FAIL: TestA (0.00s)"),
            ("a.c:1: warning: unused error", "a.c:1: error: unused name"),
            ("ok 1 handles an error", "not ok 1 handles an error"),
            ("✓ handles an error", "✗ handles an error"),
            ("ConnectException: no", "NullPointerException: no"),
            ("  panic: no", "panic: no"),
            ("a call failed", "1 test failed"),
            ("3 requests failed", "1 test failed"),
            ("WARNING: error in a call", "WARNING: DATA RACE"),
            ("3 calls failed", "9 passed 1 failed"),
            ("a.go:1: read error: no", "a.c:1: error: no"),
        ] {
            assert_eq!(after(noise, line), Block::News, "{line}");
        }
    }

    #[test]
    fn a_line_is_like_another_only_if_no_more_than_its_numbers_differ() {
        let rest =
            |block: &'static str| after_the_like_of(b"error 12 in part 3\n", block.as_bytes());
        assert_eq!(rest("error 1 in part 345\nnext"), Some(b"next".as_slice()));
        assert_eq!(rest("error 97 in part 3\n"), Some(b"".as_slice()));
        for other in [
            "error  in part 3\n",
            "error 12 in part 3 FAIL\n",
            "error 12 on part 3\n",
            "error 12",
            "",
        ] {
            assert_eq!(rest(other), None, "{other}");
        }
    }

    #[test]
    fn repeated_failures_are_counted_so_that_a_stretch_can_end_early() {
        let mut trouble = Trouble {
            bytes_to_read_in_full: 0,
            ..Trouble::new(|line| line.starts_with(b"FAIL"))
        };
        trouble.weigh("FAIL a\nerror b\n".repeat(301).as_bytes());
        assert_eq!(trouble.failures, 100);
    }

    #[test]
    fn each_step_starts_afresh() {
        assert_eq!(after("##[group]suite", "##[group]Run make"), Block::News);
    }

    #[test]
    fn a_shape_that_can_show_a_failure_stays_news() {
        assert_eq!(after("3 passed, 1 failed", ""), Block::News);
        assert_eq!(after("3 passed, 0 failed", ""), Block::News);
    }
}
