//! Reads a log that arrives in pieces, in bounded memory.

use super::log::{CleanText, Sieve, split_steps};
use super::reading::{StepReading, combine};
use super::{Findings, Merge, Patterns};
use crate::text::regex;

/// Text that passed the sieve is parsed, and forgotten, whenever there is this much.
const STRETCH_BYTES: usize = 6 * 1024 * 1024;
/// A job has far fewer steps. More are folded into the last.
const MAX_STEPS: usize = 200;

pub(crate) struct Scanner {
    sieve: Sieve,
    reader: Reader,
}

struct Reader {
    patterns: Patterns,
    /// The last may go on in the next stretch.
    steps: Vec<StepReading>,
    tested_merge: Option<Merge>,
}

impl Scanner {
    pub fn new(patterns: &Patterns) -> Self {
        Self {
            sieve: Sieve::default(),
            reader: Reader { patterns: patterns.clone(), steps: Vec::new(), tested_merge: None },
        }
    }

    /// The findings of a log that is already in memory.
    pub fn scan(log: &[u8], patterns: &Patterns) -> Findings {
        let mut scanner = Self::new(patterns);
        scanner.feed(log);
        scanner.finish()
    }

    pub fn feed(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            bytes = self.sieve.fill(bytes);
            if self.sieve.kept_bytes() >= STRETCH_BYTES {
                self.reader.read(self.sieve.take_kept());
            }
        }
    }

    pub fn finish(mut self) -> Findings {
        self.reader.read(self.sieve.finish());
        Findings { tested_merge: self.reader.tested_merge, ..combine(self.reader.steps) }
    }
}

impl Reader {
    fn read(&mut self, stretch: Vec<u8>) {
        let clean = CleanText::new(&stretch);
        drop(stretch);
        let (lines, markers) = clean.lines();
        if self.tested_merge.is_none() {
            self.tested_merge = lines.iter().find_map(|line| merge_in(line));
        }
        for (index, step) in split_steps(&lines, markers).iter().enumerate() {
            let reading = StepReading::of(step, &self.patterns);
            let continues = index == 0 || self.steps.len() >= MAX_STEPS;
            match self.steps.last_mut() {
                Some(last) if continues => last.continue_with(reading),
                Some(last) if last.says_nothing() => *last = reading,
                _ => self.steps.push(reading),
            }
        }
    }
}

/// What `actions/checkout` prints for a pull request. No API gives the base that a run tested.
fn merge_in(line: &str) -> Option<Merge> {
    let rest = line.strip_prefix("HEAD is now at ")?;
    let found = regex!(r"^\S+ Merge ([0-9a-f]{40}) into ([0-9a-f]{40})$").captures(rest)?;
    Some(Merge { head: found[1].to_owned(), base: found[2].to_owned() })
}
