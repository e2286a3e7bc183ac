//! Pest and Laravel's `artisan test`, which both print through Collision. A name is
//! `Tests\Feature\CartTest > it adds`.

use std::collections::VecDeque;

use super::toolkit::{CheckedTest, Message, command, follows_a_dead_run, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput};
use crate::extract::frames::Frame;
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "pest",
    markers: &["  ⨯ ", "   FAILED  ", "  Tests:  "],
    wraps: &[],
    parse,
    reproduce,
};

/// Ends what was cut to the terminal's width.
const CUT: char = '…';

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let (_, title) = test.name().split_once(" > ")?;
    // The filter spells a data set differently, so all of a test's sets are run.
    let title = regex!(r#" with (?:\(|data ?set ).*"#).replace(title, "");
    if title.ends_with(CUT) {
        return None;
    }
    let pattern = ::regex::escape(&title)
        .replace('/', r"\/")
        .replace(" → ", "`? → `?");
    let filter = format!("--filter=/::`?{pattern}(?: with .*)?$/");
    Some(command(&["vendor/bin/pest", test.file()?, &filter]))
}

/// A failed test's line under its class, while the tests run.
struct Mark<'a> {
    class: &'a str,
    title: String,
    at: usize,
}

#[derive(Default)]
struct Run<'a> {
    class: Option<&'a str>,
    /// In the order in which they are described later.
    marks: VecDeque<Mark<'a>>,
    /// How many marks there were before any was described.
    marked: usize,
    failed: Vec<RawFailure>,
    /// Risky tests are described only where they fail the run.
    risky: usize,
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut runs = Vec::new();
    let mut run = Run::default();
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        if let Some(failure) = run.described(lines, at) {
            at = failure.span.end;
            run.failed.push(failure);
            continue;
        }
        if let Some(totals) = totals(line) {
            runs.push(std::mem::take(&mut run).finish(Some(totals)));
        } else if line.starts_with("   RISKY  ") && line.contains(" > ") {
            run.risky += 1;
        } else if let Some(class) = class(line) {
            run.class = Some(class);
        } else if let Some((class, title)) = run.class.zip(line.strip_prefix("  ⨯ ")) {
            let title = regex!(r" +\d+\.\d\ds$").replace(title, "").replace('`', "");
            run.marks.push_back(Mark { class, title, at });
            run.marked += 1;
        }
        at += 1;
    }
    runs.push(run.finish(None));
    sum_of_runs(runs)
}

impl Run<'_> {
    fn described(&mut self, lines: &[&str], at: usize) -> Option<RawFailure> {
        let (title, exception) = heading(lines[at])?;
        let length = lines[at + 1..]
            .iter()
            .take_while(|line| !ends_an_error(line))
            .count();
        let span = at..at + 1 + length;
        // The heading is cut sooner than the mark, and how soon depends on the error.
        let title = title.replace('`', "");
        let is_the_same = |mark: &mut Mark| {
            let name = mark.name();
            name.starts_with(title.trim_end_matches(CUT))
                || title.starts_with(name.trim_end_matches(CUT))
        };
        let name = self
            .marks
            .pop_front_if(is_the_same)
            .map_or(title, |mark| mark.name());
        Some(RawFailure {
            span: span.clone(),
            ..error_in(name, exception, &lines[at + 1..span.end])
        })
    }

    fn finish(mut self, totals: Option<Totals>) -> RunnerOutput {
        let counted = totals.map_or(usize::MAX, |totals| totals.failed);
        let shown = self.marked.max(self.failed.len());
        let missing = counted.saturating_sub(self.failed.len());
        let undescribed = self.marks.iter().take(missing).map(|mark| RawFailure {
            span: mark.at..mark.at + 1,
            ..error_in(mark.name(), None, &[])
        });
        self.failed.extend(undescribed);
        RunnerOutput {
            counted: totals.map_or(0, |totals| totals.failed.saturating_add(self.risky)),
            ran: totals.and_then(|totals| totals.ran),
            unfinished: follows_a_dead_run(shown, counted)
                || (totals.is_none() && (self.class.is_some() || shown > 0)),
            failed: self.failed,
            ..RunnerOutput::default()
        }
    }
}

impl Mark<'_> {
    fn name(&self) -> String {
        format!("{} > {}", self.class, self.title)
    }
}

#[derive(Clone, Copy)]
struct Totals {
    failed: usize,
    ran: Option<usize>,
}

fn totals(line: &str) -> Option<Totals> {
    let outcomes = line.strip_prefix("  Tests:  ")?.trim_start();
    let shape = regex!(r"^(\d+ [a-z]+(?:, \d+ [a-z]+)*)(?: \(\d+ assertions?.*\))?$");
    let outcomes = shape.captures(outcomes)?.get(1)?.as_str();
    let (mut failed, mut ran, mut stopped_early) = (0, 0_usize, false);
    for (number, outcome) in outcomes.split(", ").filter_map(|part| part.split_once(' ')) {
        let number = number.parse().unwrap_or(usize::MAX);
        match outcome {
            // Jest's totals, indented.
            "total" => return None,
            "pending" => stopped_early = true,
            "skipped" | "incomplete" | "incompleted" | "todo" | "todos" => continue,
            "failed" => failed = number,
            _ => {}
        }
        ran = ran.saturating_add(number);
    }
    Some(Totals {
        failed,
        ran: (!stopped_early).then_some(ran),
    })
}

fn class(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("   ")?;
    if !rest.contains('\\') {
        return None;
    }
    let heading =
        regex!(r"^(?:PASS|FAIL|WARN|DEPR|NOTI|TODO)  (\w+(?:\\[^\s\\.]+)+)(?: - \d+ todos?)?$");
    Some(heading.captures(rest)?.get(1)?.as_str())
}

/// The name above an error, and the exception's class where it is beside it.
fn heading(line: &str) -> Option<(&str, Option<&str>)> {
    let rest = line
        .strip_prefix("   FAILED  ")
        .or_else(|| line.strip_prefix("  • "))?;
    let heading = regex!(r"^(\w+(?:\\[^\s\\]*)+(?: >.*?| ?…)?)(?:  +([A-Z]\w*))?$");
    let parts = heading
        .captures(rest)
        .filter(|parts| parts[1].contains(['>', CUT]))?;
    Some((
        parts.get(1)?.as_str(),
        parts.get(2).map(|class| class.as_str()),
    ))
}

fn ends_an_error(line: &str) -> bool {
    line.starts_with("  ───")
        || totals(line).is_some()
        || heading(line).is_some()
        || class(line).is_some()
}

fn error_in(name: String, exception: Option<&str>, body: &[&str]) -> RawFailure {
    let mut message = Message::default();
    let mut frames = Vec::new();
    let mut in_diff = false;
    // Laravel puts a logged exception's trace into the message.
    let noise = regex!(r"^(?:Stack trace:$|#\d+ (?:/|[A-Z]:|\{main\}|\[internal))");
    for line in body
        .iter()
        .map(|line| line.trim_start())
        .filter(|line| !line.is_empty())
    {
        // Pest 1 prints the difference after the trace.
        in_diff |= line == "--- Expected";
        if let Some(frame) = frame(line) {
            frames.push(frame);
            in_diff = false;
        } else if (frames.is_empty() || in_diff) && !noise.is_match(line) {
            message.push(line);
        }
    }
    let first = exception.map(|class| format!("{class}: {}", message.first().unwrap_or(&"")));
    let rest = message.iter().copied().skip(usize::from(first.is_some()));
    let message: Message = first.as_deref().into_iter().chain(rest).collect();
    let class = name.split(" >").next().unwrap_or_default();
    let file_name = format!("/{}.php", class.rsplit('\\').next().unwrap_or_default());
    let own = frames
        .iter()
        .find(|frame| frame.file.replace('\\', "/").ends_with(&file_name));
    RawFailure {
        file: own
            .map(|frame| frame.file.clone())
            .or_else(|| usual_path(class)),
        line: own.and_then(|frame| frame.line),
        message: message.text(),
        frames,
        name,
        ..RawFailure::default()
    }
}

/// Pest makes a class's name of its file's path.
fn usual_path(class: &str) -> Option<String> {
    let path = class
        .strip_prefix(r"Tests\")
        .filter(|path| !path.ends_with(CUT))?;
    Some(format!("tests/{}.php", path.replace('\\', "/")))
}

/// `at app/Cart.php:9` above the quoted source, or `2   tests/CartTest.php:4` under it.
fn frame(line: &str) -> Option<Frame> {
    let parts = regex!(r"^(?:at |\d+ +)(\S.*\.php):(\d+)$").captures(line)?;
    Some(Frame::at(&parts[1], &parts[2]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract::{TestToRun, reproduce};

    fn read(log: &str) -> RunnerOutput {
        parse(&log.lines().collect::<Vec<_>>())
    }

    #[test]
    fn a_run_that_died_names_what_it_had_marked() {
        let output = read("   FAIL  Tests\\CartTest\n  ⨯ it pays    0.02s\nKilled");
        assert!(output.unfinished);
        assert_eq!(output.failed[0].name, r"Tests\CartTest > it pays");
    }

    #[test]
    fn a_run_that_stopped_early_has_no_total() {
        let ran = |outcomes| read(&format!("  Tests:    {outcomes} (3 assertions)")).ran;
        assert_eq!(ran("1 failed, 2 skipped, 3 passed"), Some(4));
        assert_eq!(ran("1 failed, 3 passed, 9 pending"), None);
    }

    #[test]
    fn a_risky_test_that_fails_the_run_is_counted() {
        let log =
            "   RISKY  Tests\\CartTest > it adds\n  Tests:    1 risky, 1 passed (1 assertions)";
        assert_eq!(read(log).counted, 1);
    }

    #[test]
    fn indented_totals_of_jest_are_left_alone() {
        assert!(read("  Tests:       1 failed, 2 passed, 3 total").is_empty());
    }

    #[test]
    fn the_filter_leaves_out_the_data_set_and_is_not_made_of_a_cut_name() {
        let filter = |name| {
            let file = Some("tests/CartTest.php");
            let test = TestToRun {
                runner: "pest",
                name,
                file,
                scope: None,
            };
            reproduce(test)?.pop()
        };
        assert_eq!(
            filter(r"Tests\CartTest > tax → it adds 1/2 with (1, 2)").unwrap(),
            r"--filter=/::`?tax`? → `?it adds 1\/2(?: with .*)?$/"
        );
        assert_eq!(filter(r"Tests\CartTest > it ad…"), None);
    }
}
