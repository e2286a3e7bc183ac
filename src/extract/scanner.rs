//! Reads a log that arrives in pieces, in bounded memory.

use super::log::{CleanText, Marker, Sieve, split_steps};
use super::reading::{StepReading, combine};
use super::{Findings, Merge, Patterns};
use crate::text::regex;

/// Text that passed the sieve is parsed, and then dropped, whenever there is this much. Each such
/// piece of the log is a *stretch*.
const STRETCH_BYTES: usize = 6 * 1024 * 1024;
/// Of a step that goes on, this much can be carried over to the next stretch.
const CARRIED_BYTES: usize = STRETCH_BYTES / 3;
/// A job has far fewer steps. More are folded into the last.
const MAX_STEPS: usize = 200;

/// Is fed a log in pieces of any size, and gives its [`Findings`] at the end.
pub(crate) struct Scanner {
    sieve: Sieve,
    stretch_bytes: usize,
    carried_bytes: usize,
    reader: Reader,
}

/// Reads the stretches, and keeps what their steps said.
struct Reader {
    patterns: Patterns,
    /// The last may go on in the next stretch.
    steps: Vec<StepReading>,
    /// What the runners need to see again of the last step.
    carried: Vec<(String, Marker)>,
    tested_merge: Option<Merge>,
}

impl Scanner {
    pub fn new(patterns: &Patterns) -> Self {
        Self {
            sieve: Sieve::default(),
            stretch_bytes: STRETCH_BYTES,
            carried_bytes: CARRIED_BYTES,
            reader: Reader {
                patterns: patterns.clone(),
                steps: Vec::new(),
                carried: Vec::new(),
                tested_merge: None,
            },
        }
    }

    #[cfg(test)]
    pub fn with_limits(stretch_bytes: usize, carried_bytes: usize) -> Self {
        Self {
            stretch_bytes,
            carried_bytes,
            ..Self::new(&Patterns::default())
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
            if self.sieve.kept_bytes() >= self.stretch_bytes {
                self.reader
                    .read(self.sieve.take_kept(), Some(self.carried_bytes));
            }
        }
    }

    pub fn finish(mut self) -> Findings {
        self.reader.read(self.sieve.finish(), None);
        Findings {
            reaches_its_end: true,
            tested_merge: self.reader.tested_merge,
            ..combine(self.reader.steps)
        }
    }
}

impl Reader {
    /// `room` is how many bytes can be carried over, if another stretch follows.
    fn read(&mut self, stretch: Vec<u8>, room: Option<usize>) {
        let clean = CleanText::new(&stretch);
        drop(stretch);
        let earlier = std::mem::take(&mut self.carried);
        let (mut lines, mut markers) = clean.lines();
        lines.splice(..0, earlier.iter().map(|(line, _)| line.as_str()));
        markers.splice(..0, earlier.iter().map(|(_, marker)| *marker));
        if self.tested_merge.is_none() {
            self.tested_merge = lines.iter().find_map(|line| merge_in(line));
        }
        let steps = split_steps(&lines, &markers);
        for (index, step) in steps.iter().enumerate() {
            let mut reading = StepReading::of(step, &self.patterns);
            let is_last = index + 1 == steps.len();
            if is_last && let Some(room) = room {
                self.carried = reading.carry_over(step, room, &self.patterns);
            }
            // The lines before the first header belong to the last step of the stretch before.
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
    Some(Merge {
        head: found[1].to_owned(),
        base: found[2].to_owned(),
    })
}
