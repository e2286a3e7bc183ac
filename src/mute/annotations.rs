//! GitHub keeps the first ten annotations of each level in a step, and ours comes last. So the
//! tests' own are counted, and those that would take the last place are held until ours is out.

use super::relay::Stream;
use crate::extract::{MUTED_TITLE, TestFailure, muted_message};

const PLACES_OF_A_LEVEL: usize = 10;
/// A notice is tried first, since problem matchers make warnings that cannot be seen from here.
const LEVELS: [&str; 2] = ["notice", "warning"];
const MAX_HELD_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Annotations {
    /// For each of [`LEVELS`].
    taken: [usize; 2],
    held: Vec<(Stream, Vec<u8>)>,
    held_bytes: usize,
    /// The word that makes the runner obey commands again, after `::stop-commands::`.
    resuming_word: Option<String>,
}

impl Annotations {
    /// What of `bytes` can be written now.
    pub fn admit(&mut self, stream: Stream, bytes: &[u8], is_in_a_line: bool) -> Vec<u8> {
        let mut admitted = Vec::with_capacity(bytes.len());
        for (index, line) in bytes.split_inclusive(|byte| *byte == b'\n').enumerate() {
            let is_a_rest = index == 0 && is_in_a_line;
            if is_a_rest || self.admits(line) {
                admitted.extend_from_slice(line);
            } else {
                self.held_bytes += line.len();
                self.held.push((stream, line.to_vec()));
            }
        }
        admitted
    }

    fn admits(&mut self, line: &[u8]) -> bool {
        let start = line.trim_ascii_start();
        let Some(command) = start.strip_prefix(b"::").or(start.strip_prefix(b"##[")) else {
            return true;
        };
        let command = String::from_utf8_lossy(command.trim_ascii_end());
        let name = command.split([' ', ':', ']']).next().unwrap_or_default();
        if self.resuming_word.is_some() {
            self.resuming_word.take_if(|word| word == name);
            return true;
        }
        self.resuming_word = command.strip_prefix("stop-commands::").map(str::to_owned);
        let level = LEVELS.iter().position(|its| its.eq_ignore_ascii_case(name));
        let Some(level) = level.filter(|&level| self.taken[level] < PLACES_OF_A_LEVEL) else {
            return true;
        };
        let is_the_last = self.taken.iter().sum::<usize>() + 1 == PLACES_OF_A_LEVEL * LEVELS.len();
        if is_the_last && line.ends_with(b"\n") && self.held_bytes < MAX_HELD_BYTES {
            return false;
        }
        self.taken[level] += 1;
        true
    }

    /// The workflow command that names the `muted` tests.
    pub fn command_for(&self, muted: &[TestFailure]) -> String {
        let free = self.taken.iter().position(|its| *its < PLACES_OF_A_LEVEL);
        // An annotation of this level does not fail the step either.
        let level = free.map_or("error", |level| LEVELS[level]);
        let message = muted_message(muted)
            .replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A");
        let resume = self.resuming_word.as_ref();
        let resume = resume
            .map(|word| format!("::{word}::\n"))
            .unwrap_or_default();
        format!("{resume}::{level} title={MUTED_TITLE}::{message}\n")
    }

    pub fn held(self) -> Vec<(Stream, Vec<u8>)> {
        self.held
    }
}
