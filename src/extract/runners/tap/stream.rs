//! Results, plans and subtests. A step may hold several streams, with other output between them.

use std::ops::Range;

use super::yaml::Yaml;
use super::{Leaves, comments, put_under};
use crate::extract::log::OMISSION;
use crate::extract::runners::javascript::is_script;
use crate::extract::runners::toolkit::number_in;
use crate::extract::runners::{RawFailure, RunnerOutput};
use crate::text::{indentation, regex};

pub(super) fn runs(lines: &[&str], part: Range<usize>) -> Vec<RunnerOutput> {
    let lines = &lines[..part.end];
    let mut runs = Vec::new();
    let mut stream = Stream::default();
    let mut at = part.start;
    while let Some(line) = lines.get(at) {
        if stream.ends_before(line) {
            runs.push(std::mem::take(&mut stream).finish());
        }
        at = stream.read(lines, at);
    }
    runs.push(stream.finish());
    runs
}

/// A line such as `not ok 3 - adds # TODO later`.
struct TestPoint<'a> {
    is_ok: bool,
    number: Option<usize>,
    /// All after the number.
    text: &'a str,
}

impl<'a> TestPoint<'a> {
    fn on(line: &'a str) -> Option<Self> {
        let line = line.trim_start();
        let rest = line.strip_prefix("not ").unwrap_or(line);
        let is_ok = rest.len() == line.len();
        let rest = rest.strip_prefix("ok")?;
        if !rest.is_empty() && !rest.starts_with(' ') {
            return None;
        }
        let rest = rest.trim_start();
        let (first, after) = rest.split_once(' ').unwrap_or((rest, ""));
        let number = first.parse().ok();
        let text = if number.is_some() { after } else { rest };
        Some(Self {
            is_ok,
            number,
            text: text.trim_start(),
        })
    }

    /// It was skipped, or is expected to fail.
    fn is_excused(&self) -> bool {
        self.text.contains('#')
            && regex!(r"(?i)(?:^|\s)#\s*(?:TODO|SKIP(?:PED)?)\b").is_match(self.text)
    }

    /// The description, without the times and the browser that some producers add.
    fn name(&self) -> String {
        let additions = regex!(concat!(
            r"^[-+] +|^[A-Z][A-Za-z ]* [\d.]+ - \[\w+ ms\] - ",
            r"| *# (?:time=|timeout after |in \d).*$| in \d+ms$| {2,}\d+ ms$",
        ));
        let name = additions.replace_all(self.text, "").replace(r"\#", "#");
        if name.is_empty() || name == "-" {
            return format!("test {}", self.number.unwrap_or_default());
        }
        name
    }
}

/// The number of tests in `1..5`.
fn plan_on(line: &str) -> Option<usize> {
    let rest = line.trim_start().strip_prefix("1..")?;
    let count = rest.split_once(" #").map_or(rest, |(count, _)| count);
    count.parse().ok()
}

/// Whether `line` belongs to the stream itself, and so to no failure's details.
pub(super) fn is_of_the_protocol(line: &str) -> bool {
    let text = line.trim_start();
    TestPoint::on(text).is_some()
        || plan_on(text).is_some()
        || ["# Subtest", "Bail out!", "TAP version "]
            .iter()
            .any(|start| text.starts_with(start))
}

/// The results at one depth, since their parent began.
#[derive(Default)]
struct Level {
    depth: usize,
    results: usize,
    last_number: Option<usize>,
    plan: Option<usize>,
}

impl Level {
    fn has_every_result(&self) -> bool {
        self.plan == Some(self.results)
    }

    /// Results that passed may be left out of a long log. Then the last one's number decides.
    fn keeps_its_plan(&self, has_a_gap: bool) -> bool {
        self.has_every_result()
            || (has_a_gap && self.plan.is_some() && self.plan == self.last_number)
    }
}

#[derive(Default)]
struct Stream<'a> {
    has_version: bool,
    top: Level,
    /// The subtests that are under way, outermost first.
    nested: Vec<Level>,
    /// The plan came after the results.
    has_closing_plan: bool,
    leaves: Leaves,
    ran: usize,
    /// Tests that failed only because their subtests did.
    failed_parents: usize,
    /// The text of the last of those, which node-tap prints twice after a timeout.
    last_parent: Option<&'a str>,
    /// The last comment. With it tape names the test that the next assertions are in.
    heading: Option<&'a str>,
    counted: usize,
    has_bailed_out: bool,
    has_broken_subtest: bool,
    misses_a_subtest: bool,
    has_a_gap: bool,
    is_of_node: bool,
}

impl<'a> Stream<'a> {
    fn ends_before(&self, line: &str) -> bool {
        if line.starts_with("TAP version ") {
            return true;
        }
        if line.starts_with("1..") {
            return self.top.plan.is_some() && plan_on(line).is_some();
        }
        let is_at_the_top = !line.starts_with(' ');
        let number = TestPoint::on(line).and_then(|point| point.number);
        number.is_some_and(|number| {
            self.has_closing_plan || (is_at_the_top && number == 1 && self.top.results > 0)
        })
    }

    /// Returns the index of the next line to read.
    fn read(&mut self, lines: &[&'a str], at: usize) -> usize {
        let line = lines[at];
        self.has_a_gap |= line.ends_with(OMISSION);
        if let Some(point) = TestPoint::on(line).filter(|point| self.expects(point)) {
            return self.read_result(&point, lines, at);
        }
        if let Some(plan) = plan_on(line) {
            self.level(indentation(line)).plan = Some(plan);
            self.has_closing_plan |= indentation(line) == 0 && self.top.results > 0;
        } else if let Some(comment) = line.strip_prefix("# ") {
            self.read_comment(comment);
        }
        self.has_version |= line.starts_with("TAP version ");
        self.has_bailed_out |= line.trim_start().starts_with("Bail out!");
        at + 1
    }

    /// Other programs say "ok" too, so a result needs a number or a stream that is under way.
    fn expects(&self, point: &TestPoint) -> bool {
        let is_under_way = match self.top.plan {
            Some(plan) => self.top.results < plan,
            None => self.has_version,
        };
        point.number.is_some() || (is_under_way && (!point.is_ok || !point.text.is_empty()))
    }

    fn read_comment(&mut self, comment: &'a str) {
        self.heading = Some(comment);
        self.is_of_node |= comment.starts_with("duration_ms ");
        if !comment.contains("fail") {
            return;
        }
        let total = regex!(
            r"^(?:fail +(\d+)$|Looks like you failed (\d+) test|failed (\d+) (?:of|among) \d+ test|\{ total: .* fail: (\d+))"
        );
        if let Some(found) = total.captures(comment) {
            let count = (1..=4).map(|group| number_in(&found, group)).max();
            self.counted = self.counted.max(count.unwrap_or(0));
        }
    }

    fn level(&mut self, depth: usize) -> &mut Level {
        if depth > 0 && self.nested.last().is_none_or(|last| last.depth < depth) {
            self.nested.push(Level {
                depth,
                ..Level::default()
            });
        }
        let mut nested = self.nested.iter_mut().rev();
        let level = nested.find(|level| level.depth <= depth);
        level.unwrap_or(&mut self.top)
    }

    /// Ends the subtests of a result at `depth`. Returns whether it has any.
    fn end_subtests(&mut self, depth: usize) -> bool {
        let mut has_any = false;
        while let Some(level) = self.nested.pop_if(|level| level.depth > depth) {
            has_any = true;
            self.has_broken_subtest |= !level.keeps_its_plan(self.has_a_gap);
            self.misses_a_subtest |= !level.has_every_result();
        }
        has_any
    }

    fn read_result(&mut self, point: &TestPoint<'a>, lines: &[&'a str], at: usize) -> usize {
        let depth = indentation(lines[at]);
        let has_subtests = self.end_subtests(depth);
        let level = self.level(depth);
        (level.results, level.last_number) = (level.results + 1, point.number);
        let yaml = Yaml::under(lines, at);
        let next = at + 1 + yaml.as_ref().map_or(0, Yaml::length);
        self.is_of_node |= yaml.as_ref().is_some_and(|yaml| self.shows_node(yaml));
        let is_excused = point.is_excused();
        self.ran += usize::from(!has_subtests && !is_excused);
        if is_excused || point.is_ok {
            // The failures inside such a test do not fail the run.
            if is_excused {
                self.leaves.drop_inside(depth);
            }
            self.leaves.end_test(depth, |_| {});
            return next;
        }
        let name = point.name();
        let is_a_file = depth == 0 && is_script(&name) && !name.contains(' ');
        let place_it = if is_a_file { move_to } else { put_under };
        let holds_failures = self
            .leaves
            .end_test(depth, |failure| place_it(&name, failure));
        let is_repeated = self.last_parent.take() == Some(point.text) && !has_subtests;
        if (holds_failures || is_repeated) && !yaml.as_ref().is_some_and(Yaml::has_own_error) {
            self.failed_parents += 1;
            self.last_parent = Some(point.text).filter(|text| text.contains("# time="));
            return next;
        }
        let mut failure = match &yaml {
            Some(yaml) => yaml.failure(&name, at..next),
            None => comments::failure_under(&name, lines, at),
        };
        let is_of_tape = yaml.is_some_and(|yaml| yaml.has("operator"));
        if let Some(test) = self.heading.filter(|_| is_of_tape) {
            put_under(test, &mut failure);
        }
        if is_a_file {
            (failure.file, failure.failed_to_load) = (Some(name), true);
        }
        let next = failure.span.end;
        self.leaves.push(depth, failure);
        next
    }

    /// Node announces each test as a subtest, and times it.
    fn shows_node(&self, yaml: &Yaml) -> bool {
        let is_announced = self
            .heading
            .is_some_and(|text| text.starts_with("Subtest: "));
        yaml.has("failureType") || (is_announced && yaml.has("duration_ms"))
    }

    fn finish(self) -> RunnerOutput {
        let is_a_stream = self.top.results > 0 || self.has_version || self.has_bailed_out;
        if self.is_of_node || !is_a_stream {
            return RunnerOutput::default();
        }
        let is_whole = self.top.keeps_its_plan(self.has_a_gap)
            && !self.has_bailed_out
            && !self.has_broken_subtest;
        let failed = self.leaves.into_failures();
        let counted = self.counted.saturating_sub(self.failed_parents);
        // Without a plan or a failure, these are just lines that start with "ok".
        let is_surely_tap = self.has_version || self.has_bailed_out || self.top.plan.is_some();
        let left_tests_out = self.misses_a_subtest
            || !self.top.has_every_result()
            || failed.iter().any(|test| test.failed_to_load);
        RunnerOutput {
            counted: counted.max(failed.len()),
            ran: (is_whole && !left_tests_out).then_some(self.ran),
            unfinished: !is_whole && (is_surely_tap || !failed.is_empty()),
            failed,
            retried: Vec::new(),
        }
    }
}

/// node-tap makes each file a test.
fn move_to(file: &str, failure: &mut RawFailure) {
    if failure
        .file
        .as_deref()
        .is_some_and(|own| own.ends_with(file))
    {
        return;
    }
    (failure.file, failure.line) = (Some(file.to_owned()), None);
}
