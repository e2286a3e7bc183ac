//! Where downloads go, and how a whole file is told from half of one in a reply that is otherwise well formed.

use super::GitHubError;

const TAIL_BYTES: usize = 4096;

pub(crate) trait Sink {
    fn feed(&mut self, bytes: &[u8]);

    /// An error has the download tried again.
    fn check_whole(&self) -> Result<(), GitHubError>;
}

fn holds(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

/// A job's log, passed on as it arrives.
pub(crate) struct LogSink<R> {
    pub reader: R,
    pub size: usize,
    read: fn(&mut R, &[u8]),
    tail: Vec<u8>,
}

impl<R> LogSink<R> {
    pub fn new(reader: R, read: fn(&mut R, &[u8])) -> Self {
        Self {
            reader,
            size: 0,
            read,
            tail: Vec::new(),
        }
    }

    /// Whether its last words are ones that can end a job.
    fn has_an_ending(&self) -> bool {
        let last_line = self
            .tail
            .trim_ascii_end()
            .rsplit(|byte| *byte == b'\n')
            .next()
            .unwrap_or_default();
        holds(last_line, "##[error]")
            || holds(&self.tail, "Cleaning up orphan processes")
            || holds(&self.tail, "Post job cleanup.")
    }
}

impl<R> Sink for LogSink<R> {
    fn feed(&mut self, bytes: &[u8]) {
        (self.read)(&mut self.reader, bytes);
        self.size += bytes.len();
        self.tail
            .extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        self.tail
            .drain(..self.tail.len().saturating_sub(TAIL_BYTES));
    }

    /// The runner writes whole lines, even when it is lost.
    fn check_whole(&self) -> Result<(), GitHubError> {
        let is_empty = self.size <= '\u{feff}'.len_utf8();
        let is_whole = is_empty || self.tail.ends_with(b"\n") || self.has_an_ending();
        is_whole
            .then_some(())
            .ok_or_else(|| GitHubError::Broken("the log stops in the middle of a line".to_owned()))
    }
}

/// An artifact, in memory.
pub(super) struct ZipSink {
    pub bytes: Vec<u8>,
    pub listed_size: u64,
}

impl Sink for ZipSink {
    fn feed(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Older servers list the unpacked size, so a shorter file counts as cut only if it lacks a zip's last record.
    fn check_whole(&self) -> Result<(), GitHubError> {
        let is_whole =
            self.bytes.len() as u64 >= self.listed_size || holds(&self.bytes, "PK\x05\x06");
        is_whole
            .then_some(())
            .ok_or_else(|| GitHubError::Broken("the artifact is cut short".to_owned()))
    }
}
