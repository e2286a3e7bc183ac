//! The lines with which Dart's reporters name a test or end a run.

use crate::extract::frames::repository_path;
use crate::extract::runners::toolkit::number_in;
use crate::text::regex;

pub(super) enum Heading<'a> {
    /// `00:03 +4 ~1 -2: TITLE [E]`
    Progress(Progress<'a>),
    /// The GitHub reporter's `❌ TITLE (failed)`.
    Failed(&'a str),
    /// Its `✅ TITLE` and `❎ TITLE (skipped)`.
    NotFailed(&'a str),
    End(Totals),
}

pub(super) struct Progress<'a> {
    pub title: &'a str,
    /// The tests that have passed or failed so far.
    pub results: usize,
    pub has_error: bool,
    pub did_not_complete: bool,
    /// The failures-only reporter prints no time, so its lines resemble those of a diff.
    pub is_timed: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Totals {
    pub passed: usize,
    pub failed: usize,
}

impl<'a> Heading<'a> {
    pub fn of(line: &'a str) -> Option<Self> {
        // Outside of Actions, nothing takes the workflow commands away.
        let line = line.trim_start_matches("::group::");
        let line = line.trim_start_matches("::error::");
        if let Some(rest) = line.strip_prefix("❌ ") {
            let title = rest
                .strip_suffix(" (failed)")
                .or(rest.strip_suffix(" (failed after test completion)"));
            return title.map(without_attempt).map(Self::Failed);
        }
        if let Some(title) = line.strip_prefix("✅ ").or(line.strip_prefix("❎ ")) {
            return Some(Self::NotFailed(title));
        }
        if !line.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == '🎉') {
            return None;
        }
        Self::of_progress(line).or_else(|| Self::of_githubs_totals(line))
    }

    fn of_progress(line: &'a str) -> Option<Self> {
        let (counts, text) = line.split_once(": ")?;
        if !counts.contains('+') {
            return None;
        }
        let parts = regex!(r"^(\d+:\d\d )?\+(\d+)(?: ~\d+)?(?: -(\d+))?$").captures(counts)?;
        let (passed, failed) = (number_in(&parts, 2), number_in(&parts, 3));
        match text {
            "Some tests failed." => {
                let failed = failed.max(1);
                return Some(Self::End(Totals { passed, failed }));
            }
            "All tests passed!" | "All other tests passed!" | "All tests skipped." => {
                return Some(Self::End(Totals { passed, failed }));
            }
            _ => {}
        }
        let with_error = without_attempt(text).strip_suffix(" [E]");
        let incomplete = with_error.and_then(|text| text.strip_suffix(" - did not complete"));
        Some(Self::Progress(Progress {
            title: without_attempt(incomplete.or(with_error).unwrap_or(text)),
            results: passed.saturating_add(failed),
            has_error: with_error.is_some(),
            did_not_complete: incomplete.is_some(),
            is_timed: parts.get(1).is_some(),
        }))
    }

    fn of_githubs_totals(line: &str) -> Option<Self> {
        if !line.ends_with('.') || !line.contains(" passed") {
            return None;
        }
        let parts = regex!(r"^(🎉 )?(\d+) tests? passed(?:, (\d+) failed)?(?:, \d+ skipped)?\.$")
            .captures(line)?;
        let (passed, failed) = (number_in(&parts, 2), number_in(&parts, 3));
        (parts.get(1).is_some() || failed > 0).then_some(Self::End(Totals { passed, failed }))
    }

    /// Whether it can only be at the start of a run.
    pub fn is_before_any_result(&self) -> bool {
        matches!(self, Self::Progress(progress) if progress.is_timed && progress.results == 0)
    }

    /// The index after what is printed under this heading, which is on line `at`.
    pub fn end_of_block(&self, lines: &[&str], at: usize) -> usize {
        if matches!(self, Self::End(_)) {
            return at + 1;
        }
        (at + 1..lines.len())
            .find(|&next| self.is_ended_by(lines[next], lines[next - 1]))
            .unwrap_or(lines.len())
    }

    /// Tests print ticks too. The reporter's own come after the end of a group, and have a path if
    /// the title before them has one.
    fn is_ended_by(&self, line: &str, above: &str) -> bool {
        match (self, Heading::of(line)) {
            (_, None) => false,
            (Self::Progress(progress), Some(Heading::NotFailed(_))) => !progress.is_timed,
            (Self::Failed(own), Some(Heading::NotFailed(title))) => {
                let is_a_title = title.contains(".dart")
                    || !own.contains(".dart: ")
                    || matches!(title, "Passing tests" | "Skipped tests");
                is_a_title && matches!(above, "" | "::endgroup::")
            }
            (Self::Failed(_), Some(Heading::Progress(progress))) => progress.is_timed,
            _ => true,
        }
    }
}

/// Newer versions number the tries of a test that may be tried again.
fn without_attempt(title: &str) -> &str {
    match title.rsplit_once(" (attempt ") {
        Some((start, rest)) if regex!(r"^\d+ of \d+\)$").is_match(rest) => start,
        _ => title,
    }
}

/// `[Chrome, Dart2Js] test/cart_test.dart: Cart adds`, where only the name is certain.
pub(super) struct Title<'a> {
    /// With its brackets and the space after them. Empty where one platform runs.
    platform: &'a str,
    pub file: Option<&'a str>,
    pub name: &'a str,
    /// It stands for the loading of `file`.
    pub is_loading: bool,
}

impl<'a> Title<'a> {
    pub fn of(text: &'a str) -> Self {
        let platform =
            regex!(r"^\[(?:VM|Chrome|Firefox|Safari|(?:Microsoft )?Edge|Node\.js)(?:, \w+)?\] ");
        let (platform, rest) = text.split_at(platform.find(text).map_or(0, |found| found.end()));
        let loaded = rest
            .strip_prefix("loading ")
            .or(rest.strip_prefix("compiling "))
            .filter(|file| file.ends_with(".dart"));
        let (file, name) = match (loaded, rest.find(".dart: ")) {
            (Some(file), _) => (Some(file), file),
            (None, Some(end)) => {
                let (file, name) = rest.split_at(end + ".dart".len());
                (Some(file), &name[": ".len()..])
            }
            (None, None) => (None, rest),
        };
        Self {
            platform,
            file,
            name,
            is_loading: loaded.is_some(),
        }
    }

    pub fn full_name(&self) -> String {
        if self.is_loading {
            return repository_path(self.name);
        }
        format!("{}{}", self.platform, self.name)
    }
}
