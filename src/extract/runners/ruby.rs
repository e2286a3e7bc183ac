//! What Ruby's runners share: its backtraces, and parallel_tests around any of them.

use crate::extract::frames::Frame;
use crate::text::regex;

/// One line of a backtrace, without its indentation. Ruby 3.4 changed the opening quote.
pub(super) fn frame(line: &str) -> Option<Frame> {
    let parts = regex!(r"^((?:[A-Za-z]:)?[^\s:]+|<internal:[^>]+>):(\d+)(?::in [`'](.*)')?$")
        .captures(line)?;
    let function = parts.get(3).map(|name| name.as_str().to_owned());
    let is_code = function.is_some() || parts[1].ends_with(".rb");
    is_code.then(|| Frame {
        function,
        file: parts[1].to_owned(),
        line: parts[2].parse().ok(),
    })
}

pub(super) fn is_test_file(path: &str) -> bool {
    regex!(r"(?:_test|_spec|(?:^|/)test_[^/]+)\.rb$").is_match(path)
        && !path.ends_with("test_helper.rb")
}

pub(super) fn line_in(file: &str, frames: &[Frame]) -> Option<u32> {
    let file = file.trim_start_matches("./");
    frames.iter().find(|frame| frame.file.ends_with(file))?.line
}

/// Whether `line` is one of those that test-unit draws around a failure.
pub(super) fn is_rule(line: &str) -> bool {
    line.len() >= 40 && line.bytes().all(|byte| byte == b'=')
}

/// How many processes parallel_tests started. Each owes a summary.
pub(super) fn parallel_processes(lines: &[&str]) -> usize {
    let announcement = regex!(r"^(\d+) process(?:es)? for \d+ (?:spec|test)s?, ~");
    announced_processes(announcement, lines)
}

/// The same, around Cucumber.
pub(super) fn parallel_feature_processes(lines: &[&str]) -> usize {
    let announcement = regex!(r"^(\d+) process(?:es)? for \d+ (?:feature|scenario)s?, ~");
    announced_processes(announcement, lines)
}

fn announced_processes(announcement: &::regex::Regex, lines: &[&str]) -> usize {
    let announced = lines.iter().filter(|line| line.contains(" per process"));
    announced
        .filter_map(|line| announcement.captures(line)?[1].parse().ok())
        .fold(0, usize::saturating_add)
}

/// Tells a run's own totals from the sum that parallel_tests prints last, which no "Finished in"
/// announces.
#[derive(Default)]
pub(super) struct Summaries {
    announced: usize,
    failures: usize,
}

impl Summaries {
    pub fn announce(&mut self) {
        self.announced += 1;
    }

    /// Whether totals with this many failures are another run's.
    pub fn accept(&mut self, failures: usize) -> bool {
        let is_new = self.announced > 0 || failures > self.failures;
        if is_new {
            self.announced = self.announced.saturating_sub(1);
            self.failures = self.failures.saturating_add(failures);
        }
        is_new
    }
}
