//! Vitest: a `Failed Suites` and a `Failed Tests` section, where one or more `FAIL` lines share the
//! error below them.
//!
//! The sections go to stderr and the totals to stdout, so in a CI log the totals can land anywhere
//! among them.

use std::rc::Rc;

use super::javascript::{self, PrintedError, is_script};
use super::javascript_report::{self, Entry, FileRun, Subject, Totals, add_failed};
use super::toolkit::{CheckedTest, command};
use super::{Runner, RunnerOutput};
use crate::extract::frames::Frame;
use crate::text::regex;

pub(in crate::extract) const RUNNER: Runner = Runner {
    name: "vitest",
    markers: &[
        "⎯ Failed Tests ",
        "⎯ Failed Suites ",
        "Test Files  ",
        "RUN  v",
    ],
    wraps: &[],
    parse,
    reproduce,
};

const RULE: char = '⎯';

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let filter = format!("--testNamePattern=^ ?{}$", test.javascript_pattern());
    let mut path = test.file()?.to_owned();
    // npx gives `[id]` to a shell unquoted. A part of the path selects it too, and is no glob of a file.
    if path.contains('[') {
        path.pop();
    }
    Some(command(&["npx", "vitest", "run", &path, &filter]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let (mut entries, totals) = (Sections::read(lines), totals(lines));
    let mut progress = Progress::read(lines);
    let roots = roots(lines);
    for list in [&mut entries, &mut progress.failed, &mut progress.retried] {
        // The files of a workspace's project are given from a folder that the log does not name.
        for entry in list.iter_mut().filter(|it| it.file.project.is_empty()) {
            let runs_before = roots.partition_point(|(start, _)| *start < entry.span.start);
            entry.folder = roots[..runs_before].last().and_then(|(_, root)| *root);
        }
    }
    let started = lines
        .iter()
        .filter(|line| is_start(line.trim_start()))
        .count();
    let ended = lines
        .iter()
        .filter(|line| is_end(line.trim_start()))
        .count();
    // The count of tests comes a line after that of files.
    let was_cut = lines
        .last()
        .is_some_and(|line| line.trim_start().starts_with("Test Files  "));
    let has_died = was_cut || ended < started.max(1);
    // Tests may print crosses of their own, so those count only where the run did not end well.
    let needs_progress = entries.is_empty() && (has_died || totals.tests > 0);
    let output = javascript_report::output(
        if needs_progress {
            &progress.failed
        } else {
            &entries
        },
        &totals,
    );
    RunnerOutput {
        retried: progress
            .retried
            .iter()
            .filter_map(|entry| javascript_report::failure(&[entry]))
            .collect(),
        unfinished: has_died && !output.failed.is_empty(),
        ..output
    }
}

/// The line on which each run starts, and the folder in its `RUN  v3.2.4 /shop/web`. Runs that
/// overlap have none, since their lines cannot be told apart.
fn roots<'a>(lines: &[&'a str]) -> Vec<(usize, Option<&'a str>)> {
    let mut roots = Vec::new();
    let mut running = 0_usize;
    let mut overlap = false;
    for (at, text) in lines.iter().map(|line| line.trim_start()).enumerate() {
        if is_start(text) {
            overlap |= running > 0;
            running += 1;
            let root = text.splitn(4, ' ').nth(3);
            roots.push((at, if overlap { None } else { root }));
        } else if is_end(text) {
            running = running.saturating_sub(1);
        }
    }
    roots
}

fn is_start(text: &str) -> bool {
    text.starts_with("RUN  v")
}

fn is_end(text: &str) -> bool {
    text.starts_with("Test Files  ") || text == "No test files found, exiting with code 0"
}

fn totals(lines: &[&str]) -> Totals {
    let mut totals = Totals::default();
    let (mut in_totals, mut missed_coverage) = (false, false);
    for text in lines.iter().map(|line| line.trim_start()) {
        match text.split_once("  ") {
            Some(("Test Files", counts)) => {
                in_totals = true;
                totals.add_files(counts);
            }
            Some(("Tests", counts)) if in_totals => totals.add_tests(counts),
            Some(("Errors", counts)) if in_totals => add_failed(&mut totals.outside_tests, counts),
            Some(("Duration", _)) => in_totals = false,
            _ => missed_coverage |= text.starts_with("ERROR: Coverage for "),
        }
    }
    totals.outside_tests = totals
        .outside_tests
        .saturating_add(usize::from(missed_coverage && totals.files > 0));
    totals
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Other,
    Suites,
    Tests,
}

#[derive(Default)]
struct Sections<'a> {
    section: Section,
    run: usize,
    /// The `FAIL` lines of the error being read, and where the last of them is.
    titles: Vec<Title<'a>>,
    last_title_at: usize,
    body: Vec<&'a str>,
    in_trace: bool,
    entries: Vec<Entry<'a>>,
}

impl<'a> Sections<'a> {
    fn read(lines: &[&'a str]) -> Vec<Entry<'a>> {
        let mut sections = Self::default();
        for (at, text) in lines.iter().map(|line| line.trim_start()).enumerate() {
            if text.starts_with(RULE) {
                sections.read_rule(text.trim_matches(RULE).trim(), at);
            } else if sections.section != Section::Other {
                sections.read_line(text, at);
            }
        }
        sections.end_error(lines.len());
        sections.entries
    }

    fn read_rule(&mut self, label: &str, at: usize) {
        // A plain rule sets off an error's properties, and its causes follow them.
        if label.is_empty() {
            self.in_trace = true;
            return;
        }
        self.end_error(at);
        if label.starts_with("Failed Suites ") {
            self.run += 1;
            self.section = Section::Suites;
        } else if label.starts_with("Failed Tests ") {
            self.run += usize::from(self.section != Section::Suites);
            self.section = Section::Tests;
        } else if !label.starts_with('[') {
            self.section = Section::Other;
        }
    }

    fn read_line(&mut self, text: &'a str, at: usize) {
        if let Some(title) = text.strip_prefix("FAIL  ").and_then(Title::of) {
            if !self.body.is_empty() {
                self.end_error(at);
            }
            self.titles.push(title);
            (self.last_title_at, self.in_trace) = (at, false);
        } else if !self.titles.is_empty() && !text.is_empty() && !is_from_stdout(text) {
            let is_frame = text.starts_with("❯ ");
            self.in_trace = is_frame || (self.in_trace && !text.starts_with("Caused by: "));
            if is_frame || !self.in_trace {
                self.body.push(text);
            }
        }
    }

    fn end_error(&mut self, end: usize) {
        let is_readable = |line: &&str| !line.starts_with("❯ ") || frame(line).is_some();
        let error = Rc::new(PrintedError::read(
            self.body.drain(..).filter(is_readable),
            frame,
        ));
        for (index, title) in self.titles.drain(..).enumerate() {
            let subject = match (title.name, self.section) {
                (None, _) => Subject::File,
                (Some(name), Section::Suites) => Subject::Suite(name.to_owned()),
                (Some(name), _) => Subject::Test(name.to_owned()),
            };
            // The excerpt needs a shared error only once.
            let span = if index == 0 {
                self.last_title_at..end
            } else {
                end..end
            };
            self.entries.push(Entry {
                file: title.file(self.run),
                subject,
                error: Rc::clone(&error),
                span,
                folder: None,
            });
        }
    }
}

fn is_from_stdout(text: &str) -> bool {
    regex!(
        r"^(?:✓ |(?:Test Files|Tests|Errors|Type Errors|Snapshots|Start at|Duration)  (?:\d|no ))"
    )
    .is_match(text)
}

/// A frame such as `❯ Cart.total src/cart.ts:12:3`.
pub(in crate::extract) fn frame(line: &str) -> Option<Frame> {
    let Some(rest) = line.strip_prefix("❯ ") else {
        return javascript::frame(line);
    };
    let found = regex!(r"^(?:(.+) )?(\S+?):(\d+):\d+$").captures(rest)?;
    let function = found.get(1).map(|name| name.as_str().to_owned());
    Some(Frame {
        function,
        file: found[2].to_owned(),
        line: found[3].parse().ok(),
    })
}

/// `|project| path > suite > test`, or `path [ path ]` for a whole file.
#[derive(Clone, Copy)]
struct Title<'a> {
    project: &'a str,
    path: &'a str,
    name: Option<&'a str>,
}

impl<'a> Title<'a> {
    fn of(text: &'a str) -> Option<Self> {
        let (place, name) = text
            .split_once(" > ")
            .map_or((text, None), |(place, name)| (place, Some(name)));
        let place = place
            .split_once(" [ ")
            .map_or(place, |(place, _)| place)
            .trim();
        // With colour, a project's name is padded instead of set between bars.
        let (project, path) = place
            .rsplit_once("| ")
            .or_else(|| place.rsplit_once("  "))
            .unwrap_or(("", place));
        let path = regex!(r"(?::\d+){1,2}$")
            .find(path)
            .map_or(path, |position| &path[..position.start()])
            .trim();
        is_script(path).then_some(Self {
            project,
            path,
            name,
        })
    }

    fn file(&self, run: usize) -> FileRun<'a> {
        FileRun {
            run,
            project: self.project,
            path: self.path,
        }
    }
}

/// The lines printed as tests end. They alone show retries, and the failures of a run that died.
#[derive(Default)]
struct Progress<'a> {
    failed: Vec<Entry<'a>>,
    retried: Vec<Entry<'a>>,
}

impl<'a> Progress<'a> {
    fn read(lines: &[&'a str]) -> Self {
        let mut progress = Self::default();
        let (mut run, mut current_file) = (0, None);
        for (at, text) in lines.iter().map(|line| line.trim_start()).enumerate() {
            run += usize::from(is_start(text));
            if run == 0 {
                continue;
            }
            let Some((mark @ ("✓" | "×" | "❯"), rest)) = text.split_once(' ') else {
                continue;
            };
            if let Some(counts) = regex!(r" +\(\d+ tests?(?: \|[^()]*)?\)").find(rest) {
                current_file = Title::of(&rest[..counts.start()]);
            } else if mark != "✓" || rest.contains("(retry x") {
                let file = if mark == "❯" { None } else { current_file };
                let Some(entry) = Self::entry(lines, at, rest, file, run) else {
                    continue;
                };
                if mark == "✓" {
                    progress.retried.push(entry);
                } else {
                    progress.failed.push(entry);
                }
            }
        }
        progress
    }

    fn entry(
        lines: &[&str],
        at: usize,
        text: &'a str,
        file: Option<Title<'a>>,
        run: usize,
    ) -> Option<Entry<'a>> {
        let notes = regex!(r"(?: +(?:\d+m?s|\((?:retry|repeat) x\d+\)|\d+ MB heap used))+$");
        let text = notes
            .find(text)
            .map_or(text, |notes| &text[..notes.start()]);
        let in_full = Title::of(text).filter(|title| title.name.is_some());
        let title = in_full.or(file.map(|file| Title {
            name: Some(text),
            ..file
        }))?;
        let errors: Vec<_> = lines[at + 1..]
            .iter()
            .map_while(|line| line.trim_start().strip_prefix("→ "))
            .collect();
        Some(Entry {
            file: title.file(run),
            subject: Subject::Test(title.name?.to_owned()),
            span: at..at + 1 + errors.len(),
            error: Rc::new(PrintedError::read(errors, frame)),
            folder: None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = " RUN  v3.2.4 /shop\n";
    const SECTION: &str =
        "⎯⎯ Failed Tests 1 ⎯⎯\n FAIL   web  a.test.ts:3:1 > cart > adds\nError: boom\n";
    const TOTALS: &str = " Test Files  1 failed (1)\n      Tests  1 failed (1)\n   Duration  1s\n";

    fn read(log: &str) -> RunnerOutput {
        parse(&log.lines().collect::<Vec<_>>())
    }

    #[test]
    fn totals_in_the_middle_of_an_error_stay_out_of_its_message() {
        let output = read(&format!(
            "{START}{SECTION}{TOTALS} ❯ a.test.ts:4:2\n⎯⎯[1/1]⎯\n"
        ));
        let failure = &output.failed[0];
        assert_eq!(
            (failure.name.as_str(), failure.message.as_str()),
            ("cart > adds", "Error: boom")
        );
        assert_eq!(
            (failure.file.as_deref(), failure.line),
            (Some("a.test.ts"), Some(4))
        );
        assert_eq!((output.counted, output.unfinished), (1, false));
    }

    #[test]
    fn a_run_that_died_is_read_from_its_progress() {
        let output = read(&format!(
            "{START} ❯ a.test.ts (2 tests | 1 failed) 9ms\n   × cart > adds 3ms\n     → boom"
        ));
        assert_eq!(
            (
                output.failed[0].name.as_str(),
                output.failed[0].message.as_str()
            ),
            ("cart > adds", "boom")
        );
        assert!(output.unfinished);
    }

    #[test]
    fn a_later_run_that_died_leaves_the_step_unfinished() {
        assert!(read(&format!("{START}{SECTION}⎯⎯[1/1]⎯\n{TOTALS}{START}")).unfinished);
    }

    #[test]
    fn a_package_without_tests_did_not_die() {
        let log = format!(
            "{START}{SECTION}⎯⎯[1/1]⎯\n{TOTALS}{START}No test files found, exiting with code 0"
        );
        assert!(!read(&log).unfinished);
    }

    #[test]
    fn a_pass_on_a_retry_is_no_failure() {
        let output = read(&format!(
            "{START} ✓ a.test.ts > cart > adds 9ms (retry x1)\n Test Files  1 passed (1)"
        ));
        assert_eq!(
            (output.failed.len(), output.retried[0].name.as_str()),
            (0, "cart > adds")
        );
    }

    #[test]
    fn a_passing_run_reports_nothing() {
        assert!(
            read(&format!(
                "{START} ✓ a.test.ts (2 tests) 9ms\n Test Files  1 passed (1)"
            ))
            .is_empty()
        );
    }
}
