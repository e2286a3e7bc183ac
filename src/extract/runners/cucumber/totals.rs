//! The line that counts a run's scenarios, and which program printed it.

use crate::text::regex;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Behat,
    Behave,
    JavaScript,
    Jvm,
    Ruby,
    /// Another port, or the sum that parallel_tests prints last.
    Unknown,
}

#[derive(Clone, Copy)]
pub(super) struct Totals {
    pub dialect: Dialect,
    all: usize,
    failed: usize,
    /// Undefined or pending. Whether that fails a run is a setting.
    unwritten: usize,
    skipped: usize,
    pub flaky: usize,
}

impl Totals {
    /// Reads the first of `lines`.
    pub fn read(lines: &[&str]) -> Option<Self> {
        let line = lines.first()?;
        if !line.starts_with(|c: char| c.is_ascii_digit()) || !line.contains("cenario") {
            return None;
        }
        let (dialect, outcomes) = if regex!(r"^\d+ scenarios? passed, \d+ failed").is_match(line) {
            (Dialect::Behave, *line)
        } else {
            let found = regex!(r"^\d+ [Ss]cenarios? \((.*)\)$").captures(line)?;
            (dialect(lines), found.get(1)?.as_str())
        };
        let mut totals = Self {
            dialect,
            all: 0,
            failed: 0,
            unwritten: 0,
            skipped: 0,
            flaky: 0,
        };
        for outcome in outcomes.split(", ") {
            let number = outcome.split(' ').next()?.parse().unwrap_or(usize::MAX);
            totals.all = totals.all.saturating_add(number);
            let total = match outcome.rsplit(' ').next()? {
                "passed" => continue,
                "undefined" | "pending" => &mut totals.unwritten,
                "skipped" | "untested" => &mut totals.skipped,
                "flaky" => &mut totals.flaky,
                _ => &mut totals.failed,
            };
            *total = total.saturating_add(number);
        }
        Some(totals)
    }

    pub fn has_failures(&self) -> bool {
        self.failed > 0
    }

    /// Beside a failure, an unwritten scenario may be a second reason for the exit code. Ruby's
    /// Cucumber lists it if it is.
    pub fn counted(&self) -> usize {
        if self.dialect == Dialect::Ruby || !self.has_failures() {
            return self.failed;
        }
        self.failed.saturating_add(self.unwritten)
    }

    /// `--fail-fast` counts the scenarios that it never tried as skipped.
    pub fn ran(&self) -> Option<usize> {
        let may_have_stopped = self.failed == 1 && self.skipped > 0;
        let stops_by_skipping = self.dialect == Dialect::JavaScript;
        (!(may_have_stopped && stops_by_skipping)).then(|| self.all.saturating_sub(self.skipped))
    }
}

/// Each program words the duration, two lines down, in its own way.
fn dialect(lines: &[&str]) -> Dialect {
    if lines
        .first()
        .is_some_and(|line| line.contains(" Scenarios"))
    {
        return Dialect::Jvm;
    }
    let duration = lines.get(2).copied().unwrap_or_default();
    if duration.contains("(executing steps: ") || duration.ends_with(" executing your code)") {
        Dialect::JavaScript
    } else if regex!(r"^\d+m[\d.]+s \([\d.]+[KMG]?b\)$").is_match(duration) {
        Dialect::Behat
    } else if regex!(r"^\d+m\d+\.\d{3}s$").is_match(duration) {
        Dialect::Ruby
    } else {
        Dialect::Unknown
    }
}
