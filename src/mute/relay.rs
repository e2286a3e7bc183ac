//! Passes the command's output on as it comes, and gives its lines to all that read them.

use std::io::{self, Write};

use super::Muting;
use super::annotations::Annotations;
use super::early_stop::EarlyStops;
use super::list::List;
use super::namesakes::Passes;
use super::wider_failures::WiderFailures;
use crate::extract::{CommandScanner, Patterns, TestFailure};
use crate::text::shell_word;

/// A longer line is read in pieces.
const MAX_LINE_BYTES: usize = 64 * 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stream {
    Out,
    Error,
}

pub(super) struct Relay {
    output: Output,
    tail: Tail,
    /// For each stream, the start of a line that has not ended.
    unread: [Vec<u8>; 2],
}

/// What the output has shown.
pub(super) struct Output {
    pub scanner: CommandScanner,
    pub stops: EarlyStops,
    pub wider_failures: WiderFailures,
    pub passes: Passes,
    pub was_cut_off: bool,
}

/// What it takes to write after the command's output.
pub(super) struct Tail {
    /// For each stream.
    is_in_a_line: [bool; 2],
    /// `None` outside GitHub Actions.
    annotations: Option<Annotations>,
}

impl Stream {
    pub fn write(self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Out => io::stdout().write_all(bytes).and(io::stdout().flush()),
            Self::Error => io::stderr().write_all(bytes),
        }
    }
}

impl Relay {
    pub fn new(muting: &Muting, list: Option<&List>) -> Self {
        let words = std::iter::once(&muting.program).chain(&muting.arguments);
        let words: Vec<String> = words.map(|word| word.to_string_lossy().into()).collect();
        let quoted: Vec<String> = words.iter().map(|word| shell_word(word)).collect();
        Self {
            output: Output {
                scanner: CommandScanner::new(&quoted.join(" "), &Patterns::default()),
                stops: EarlyStops::of_command(&words),
                wider_failures: WiderFailures::of_command(&words),
                passes: Passes::of_tests_in(list),
                was_cut_off: false,
            },
            tail: Tail {
                is_in_a_line: [false; 2],
                annotations: muting.is_on_actions.then(Annotations::default),
            },
            unread: Default::default(),
        }
    }

    pub fn pass_on(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        let written = self.tail.write(stream, bytes);
        self.output.was_cut_off |= written.is_err();
        // Both streams are read as one, and by whole lines so that they do not cut into each other.
        let unread = &mut self.unread[stream as usize];
        unread.extend_from_slice(bytes);
        let mut ready = memchr::memrchr(b'\n', unread).map_or(0, |end| end + 1);
        if unread.len() - ready > MAX_LINE_BYTES {
            ready = unread.len();
        }
        self.output.read(unread.drain(..ready).as_slice());
        written
    }

    pub fn finish(mut self) -> (Output, Tail) {
        for unread in self.unread.iter().filter(|unread| !unread.is_empty()) {
            self.output.read(&[unread.as_slice(), b"\n"].concat());
        }
        (self.output, self.tail)
    }
}

impl Output {
    fn read(&mut self, lines: &[u8]) {
        self.scanner.feed(lines);
        let uncoloured = anstream::adapter::strip_bytes(lines).into_vec();
        let text = String::from_utf8_lossy(&uncoloured).replace('\r', "\n");
        self.stops.read(&text);
        self.wider_failures.read(&text);
        self.passes.read(&text);
    }
}

impl Tail {
    fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        let is_in_a_line = &mut self.is_in_a_line[stream as usize];
        let was_in_a_line = std::mem::replace(is_in_a_line, !bytes.ends_with(b"\n"));
        match &mut self.annotations {
            Some(annotations) => stream.write(&annotations.admit(stream, bytes, was_in_a_line)),
            None => stream.write(bytes),
        }
    }

    /// So that what we say starts a line, also where the two streams go to one place.
    pub fn end_the_line(&self) {
        if self.is_in_a_line.contains(&true) {
            let _ = Stream::Error.write(b"\n");
        }
    }

    pub fn annotate(&self, muted: &[TestFailure]) {
        if let Some(annotations) = &self.annotations {
            let _ = Stream::Error.write(annotations.command_for(muted).as_bytes());
        }
    }

    pub fn finish(self) {
        for (stream, line) in self.annotations.into_iter().flat_map(Annotations::held) {
            let _ = stream.write(&line);
        }
    }
}
