//! Reads a log that arrives in pieces, in bounded memory.

use super::job::Outline;
use super::log::{CleanText, LINES_OF_PROOF, Marker, Sieve, Step, StepOutcome, split_steps};
use super::other_ci::Translator;
use super::reading::{
    StepFindings, StepReading, passed_packages, runners, runners_without_a_total, shows_a_failure,
    tests_run,
};
use super::{Findings, JobLog, Merge, Patterns, ShownStep, error_lines};
use crate::text::regex;

/// Text that passed the sieve is parsed, and then dropped, whenever there is this much. Each such
/// piece of the log is a *stretch*.
const STRETCH_BYTES: usize = 6 * 1024 * 1024;
/// Short lines take more memory than their bytes.
const STRETCH_LINES: usize = 150_000;
/// So do failures, about 2 kB each.
const STRETCH_FAILURES: usize = 2_000;
/// Of a step that goes on, this much can be carried over to the next stretch.
const CARRIED_BYTES: usize = STRETCH_BYTES / 3;
/// A job has far fewer steps. More are folded into the last.
const MAX_STEPS: usize = 200;
/// Each costs time in proportion to the tests before it. The findings are incomplete by then, so
/// later steps are not read.
const MAX_FOLDED_FAILURES: usize = 800;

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
    translator: Translator,
    /// The last may go on in the next stretch.
    steps: Vec<StepReading>,
    /// One for each of `steps`.
    notes: Vec<StepNotes>,
    outline: Outline,
    /// How many steps failed at or past the limit, where steps are no longer kept apart.
    folded_failures: usize,
    /// The sieve has dropped repeated lines.
    lacks_repeats: bool,
    /// What the runners need to see again of the last step.
    carried: Vec<(String, Marker)>,
    tested_merge: Option<Merge>,
}

/// What is noted of a step beside its reading.
struct StepNotes {
    heading: Option<usize>,
    error_lines: Vec<String>,
    shown: Option<ShownStep>,
}

impl Scanner {
    pub fn new(patterns: &Patterns) -> Self {
        Self {
            sieve: Sieve::new(matters),
            stretch_bytes: STRETCH_BYTES,
            carried_bytes: CARRIED_BYTES,
            reader: Reader {
                patterns: patterns.clone(),
                translator: Translator::default(),
                steps: Vec::new(),
                notes: Vec::new(),
                outline: Outline::default(),
                folded_failures: 0,
                lacks_repeats: false,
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
            self.reader.lacks_repeats = self.sieve.has_dropped_repeats();
            if self.sieve.kept_bytes() >= self.stretch_bytes
                || self.sieve.kept_lines() >= STRETCH_LINES
                || self.sieve.kept_failures() >= STRETCH_FAILURES
            {
                self.reader
                    .read(self.sieve.take_kept(), Some(self.carried_bytes));
            }
        }
    }

    /// The findings of a saved file or a command's output.
    pub fn finish(self) -> Findings {
        self.finish_job().findings_of_a_file()
    }

    /// For the log of a job of GitHub Actions.
    pub fn finish_job(mut self) -> JobLog {
        self.reader.read(self.sieve.finish(), None);
        self.reader.finish()
    }
}

impl Reader {
    /// `room` is how many bytes can be carried over, if another stretch follows.
    fn read(&mut self, stretch: Vec<u8>, room: Option<usize>) {
        let mut clean = CleanText::new(&stretch);
        drop(stretch);
        if let Some(translated) = self.translator.translate(&clean, room.is_none()) {
            if self.tested_merge.is_none() {
                let mut lines = clean.as_printed();
                self.tested_merge = lines.find_map(|line| merge_by_jenkins(line.text));
            }
            clean = translated;
        }
        let earlier = std::mem::take(&mut self.carried);
        let (mut lines, mut markers) = clean.lines();
        lines.splice(..0, earlier.iter().map(|(line, _)| line.as_str()));
        markers.splice(..0, earlier.iter().map(|(_, marker)| *marker));
        if self.tested_merge.is_none() {
            self.tested_merge = lines.iter().find_map(|line| merge_in(line));
        }
        let steps = split_steps(&lines, &markers, self.lacks_repeats);
        for (index, step) in steps.iter().enumerate() {
            self.outline.add(step);
            if self.folded_failures >= MAX_FOLDED_FAILURES {
                continue;
            }
            let mut reading = StepReading::of(step, &self.patterns);
            let is_last = index + 1 == steps.len();
            if is_last && let Some(room) = room {
                // Once the step's list is cut, its failures are not worth reading twice.
                let is_cut = index == 0 && self.steps.last().is_some_and(StepReading::is_full);
                let room = if is_cut { 0 } else { room };
                self.carried = reading.carry_over(step, room, &self.patterns);
            }
            // The lines before the first header belong to the last step of the stretch before.
            self.add(step, reading, index == 0);
        }
    }

    fn add(&mut self, step: &Step, reading: StepReading, continues: bool) {
        let mut notes = StepNotes {
            heading: self.outline.position(),
            error_lines: Vec::new(),
            shown: None,
        };
        if !reading.says_nothing() || !step.has_ended {
            notes.shown = ShownStep::of(step);
        }
        if reading.is_vague() {
            notes.error_lines = error_lines::of(step);
        }
        let is_full = self.steps.len() >= MAX_STEPS;
        if self.steps.len() + 1 >= MAX_STEPS && step.outcome() == StepOutcome::Failed {
            self.folded_failures += 1;
        }
        match self.steps.last_mut().zip(self.notes.last_mut()) {
            Some((last, its_notes)) if continues || is_full => {
                last.continue_with(reading);
                its_notes.error_lines = notes.error_lines;
            }
            Some((last, its_notes)) if last.says_nothing() => {
                (*last, *its_notes) = (reading, notes);
            }
            _ => {
                self.steps.push(reading);
                self.notes.push(notes);
            }
        }
    }

    fn finish(mut self) -> JobLog {
        if let Some(has_ended) = self.translator.reaches_its_end() {
            self.outline.set_the_end(has_ended);
        }
        let tests_run = tests_run(&self.steps).filter(|_| !self.lacks_repeats);
        let (runners, passed_packages) = (runners(&self.steps), passed_packages(&self.steps));
        let runners_without_a_total = runners_without_a_total(&self.steps);
        let mut steps = Vec::new();
        for (reading, notes) in self.steps.into_iter().zip(self.notes) {
            let mut step = StepFindings::new(reading, notes.heading, notes.error_lines);
            step.shown = notes.shown;
            steps.push(step);
        }
        if self.folded_failures > 0
            && let Some(last) = steps.last_mut()
        {
            last.has_failed = true;
            last.only_reports = false;
            last.heading = None;
            last.shown = None;
            last.unaccounted = Some("the log has more steps than can be told apart".to_owned());
        }
        if let Some(doubt) = self.translator.doubt()
            && let Some(step) = steps.iter_mut().rfind(|step| step.has_failed)
        {
            step.only_reports = false;
            step.unaccounted.get_or_insert_with(|| doubt.to_owned());
        }
        JobLog {
            outline: self.outline,
            steps,
            tests_run,
            runners,
            runners_without_a_total,
            passed_packages,
            tested_merge: self.tested_merge,
        }
    }
}

/// Whether a raw line must be read however often the like of it occurs.
fn matters(raw: &[u8]) -> bool {
    // Another tool's prefix is stripped only where several lines have it.
    let clean = CleanText::new(&[raw, b"\n"].concat().repeat(LINES_OF_PROOF));
    let (lines, markers) = clean.lines();
    let (Some(line), Some(marker)) = (lines.first(), markers.first()) else {
        return false;
    };
    matches!(marker, Marker::Error | Marker::Section) || shows_a_failure(line)
}

fn merge_by_jenkins(line: &str) -> Option<Merge> {
    let (_, rest) = line.split_once("Merging remotes/")?;
    let merge = regex!(r"^\S+ commit ([0-9a-f]{40}) into PR head commit ([0-9a-f]{40})$");
    let found = merge.captures(rest)?;
    Some(Merge {
        head: found[2].to_owned(),
        base: found[1].to_owned(),
    })
}

/// What `actions/checkout` and Azure's checkout print for a pull request. No API gives the base that a run tested.
fn merge_in(line: &str) -> Option<Merge> {
    let rest = line.strip_prefix("HEAD is now at ")?;
    let found = regex!(r"^\S+ Merge ([0-9a-f]{40}) into ([0-9a-f]{40})$").captures(rest)?;
    Some(Merge {
        head: found[1].to_owned(),
        base: found[2].to_owned(),
    })
}
