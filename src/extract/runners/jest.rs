//! Jest: a `FAIL path` line for each file, a `● suite › test` block under it for each error, and
//! totals at the end.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use super::javascript::{PrintedError, frame, is_script};
use super::javascript_report::{self, Entry, FileRun, Subject, Totals};
use super::toolkit::{CheckedTest, Scripts, command, javascript_literal};
use super::{RawFailure, Runner, RunnerOutput};
use crate::text::{indentation, regex};

pub(in crate::extract) const RUNNER: Runner = Runner {
    name: "jest",
    markers: &["Test Suites: ", "  ● ", RETRY_TITLE],
    wraps: &[],
    parse,
    reproduce,
};

const RETRY_TITLE: &str = "LOGGING RETRY ERRORS ";

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let filter = format!("--testNamePattern=^{}$", test.javascript_pattern());
    let file = test.file()?;
    // npx gives `[id]` to a shell unquoted, where it is a glob. It quotes a word with a backslash.
    if file.contains('[') {
        let path = format!("{}$", javascript_literal(file));
        return Some(command(&["npx", "jest", &path, &filter]));
    }
    // Without the flag a path is a regex.
    Some(command(&["npx", "jest", "--runTestsByPath", file, &filter]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut reader = Reader {
        lines,
        ..Reader::default()
    };
    let mut at = 0;
    while at < lines.len() {
        at = reader.read(at);
    }
    reader.finish()
}

#[derive(Default)]
struct Reader<'a> {
    lines: &'a [&'a str],
    run: usize,
    /// Files were reported since the last totals.
    is_running: bool,
    /// The failing file whose errors come next.
    file: Option<FileRun<'a>>,
    /// Where `jest-light-runner`, which has no bullets, would print its next title.
    bare_title_at: Option<usize>,
    in_summary: bool,
    entries: Vec<Entry<'a>>,
    /// What a summary or the `github-actions` reporter printed, mostly for the second time.
    repeats: Vec<Entry<'a>>,
    /// Retries are printed before the line that names their file.
    retries_without_file: Vec<(&'a str, Range<usize>)>,
    retries: Vec<Entry<'a>>,
    /// The whole text of each header, by the project and path that it was split into.
    headers: HashMap<(&'a str, &'a str), &'a str>,
    totals: Totals,
    missed_coverage: bool,
}

impl<'a> Reader<'a> {
    /// Reads whatever starts at this line, and returns where it ends.
    fn read(&mut self, at: usize) -> usize {
        let text = self.lines[at].trim_start();
        if let Some(title) = text.strip_prefix("● ") {
            return self.read_bulleted(at, title);
        } else if let Some(name) = text.strip_prefix(RETRY_TITLE) {
            return self.read_retry(at, name.trim());
        } else if let Some(header) = Header::on(text) {
            self.start_file(&header, at);
        } else if let Some(path) = text
            .trim_start_matches("::group::")
            .strip_prefix("Errors thrown in ")
        {
            (self.file, self.in_summary) = (
                Some(FileRun {
                    run: self.run,
                    project: "",
                    path,
                }),
                true,
            );
        } else if text == "Summary of all failing tests" {
            self.in_summary = true;
        } else if let Some(counts) = text.strip_prefix("Test Suites: ") {
            self.end_run(counts, at);
        } else if text.starts_with("Jest: ") && text.contains("threshold") {
            self.missed_coverage = true;
        } else if self.bare_title_at == Some(at) {
            return self.read_bare(at).unwrap_or(at + 1);
        }
        at + 1
    }

    fn start_file(&mut self, header: &Header<'a>, at: usize) {
        let file = FileRun {
            run: self.run,
            project: header.project,
            path: header.path,
        };
        if !file.project.is_empty() {
            self.headers.insert((file.project, file.path), header.whole);
        }
        self.file = header.has_failed.then_some(file);
        self.bare_title_at = Some(at + 1);
        self.is_running = true;
        for (name, span) in std::mem::take(&mut self.retries_without_file) {
            let error = Rc::new(read_error(
                self.lines.get(span.start + 2..span.end).unwrap_or_default(),
            ));
            self.retries.push(Entry {
                file,
                subject: Subject::Test(name.to_owned()),
                error,
                span,
                folder: None,
            });
        }
    }

    fn end_run(&mut self, file_counts: &str, at: usize) {
        self.totals.add_files(file_counts);
        let test_counts = self.lines[at..]
            .iter()
            .take(4)
            .find_map(|line| line.trim_start().strip_prefix("Tests: "));
        test_counts
            .into_iter()
            .for_each(|counts| self.totals.add_tests(counts));
        (self.file, self.is_running, self.in_summary) = (None, test_counts.is_none(), false);
        self.run += 1;
    }

    fn read_bulleted(&mut self, at: usize, title: &str) -> usize {
        let depth = indentation(self.lines[at]);
        // Warnings about the configuration start at the margin, and notices such as open handles
        // have two spaces.
        if depth == 0 || (title.starts_with(' ') && !title.contains(" › ")) {
            return at + 1;
        }
        let span = at..self.end_of_block(at + 1, depth);
        let first_text = self.lines[at + 1..span.end]
            .iter()
            .find(|line| !line.is_empty());
        let is_console = title == "Console"
            && first_text.is_none_or(|line| line.trim_start().starts_with("console."));
        if !is_console {
            let subject = match title {
                "Test suite failed to run" => Subject::File,
                _ => Subject::Test(title.trim_start_matches([' ', '›']).replace(" › ", " > ")),
            };
            self.add(subject, span.clone());
        }
        span.end
    }

    fn read_bare(&mut self, at: usize) -> Option<usize> {
        let title = self.lines[at];
        if title.is_empty() || indentation(title) != 0 || indentation(self.lines.get(at + 1)?) != 4
        {
            return None;
        }
        let end = self.end_of_block(at + 1, 3);
        self.lines[at + 1..end]
            .iter()
            .find_map(|line| frame(line))?;
        self.add(Subject::Test(title.to_owned()), at..end);
        self.bare_title_at = Some(end);
        Some(end)
    }

    /// Keeps the first try's error, which follows the title and a line that says `RETRY 1`.
    fn read_retry(&mut self, at: usize, name: &'a str) -> usize {
        if self
            .lines
            .get(at + 1)
            .is_none_or(|line| !line.trim_start().starts_with("RETRY "))
        {
            return at + 1;
        }
        let end = self.end_of_block(at + 2, indentation(self.lines[at]) + 1);
        self.retries_without_file.push((name, at..end));
        end
    }

    fn end_of_block(&self, from: usize, depth: usize) -> usize {
        from + self
            .lines
            .iter()
            .skip(from)
            .take_while(|line| line.is_empty() || indentation(line) > depth)
            .count()
    }

    fn add(&mut self, subject: Subject, span: Range<usize>) {
        let Some(file) = self.file else { return };
        let error = Rc::new(read_error(&self.lines[span.start + 1..span.end]));
        let list = if self.in_summary {
            &mut self.repeats
        } else {
            &mut self.entries
        };
        list.push(Entry {
            file,
            subject,
            error,
            span,
            folder: None,
        });
    }

    /// `my app/a.test.js` looks like a file of the project `my`, until a trace shows the path.
    fn rejoin_paths_with_spaces(&mut self) {
        let mut paths = HashMap::new();
        for entry in &self.entries {
            let parts = (entry.file.project, entry.file.path);
            if let Some(&whole) = self.headers.get(&parts)
                && entry.error.frames.iter().any(|frame| frame.file == whole)
            {
                paths.insert(parts, whole);
            }
        }
        let lists = [&mut self.entries, &mut self.repeats, &mut self.retries];
        for Entry { file, .. } in lists.into_iter().flatten() {
            if let Some(whole) = paths.get(&(file.project, file.path)) {
                (file.project, file.path) = ("", whole);
            }
        }
    }

    fn finish(mut self) -> RunnerOutput {
        self.rejoin_paths_with_spaces();
        // A summary may leave out the project's name, or the `./` of a file at the root.
        let key = |entry: &Entry<'a>| {
            let path = entry.file.path.trim_start_matches("./");
            (entry.file.run, path, entry.subject.clone())
        };
        let known: HashSet<_> = self.entries.iter().map(key).collect();
        self.entries.extend(
            self.repeats
                .into_iter()
                .filter(|entry| !known.contains(&key(entry))),
        );
        let is_totals = |line: &str| line.trim_start().starts_with("Test Suites: ");
        let scripts = Scripts::running("jest", is_totals, self.lines);
        for entry in self.entries.iter_mut().chain(&mut self.retries) {
            entry.folder = scripts.folder_at(entry.span.start);
        }
        self.totals.outside_tests = usize::from(self.missed_coverage && !self.entries.is_empty());
        let output = javascript_report::output(&self.entries, &self.totals);
        RunnerOutput {
            retried: passed_in_the_end(&self.retries, &output.failed),
            unfinished: self.is_running && !output.failed.is_empty(),
            ..output
        }
    }
}

/// A line such as `FAIL web src/cart.test.ts (5.2 s)`.
struct Header<'a> {
    has_failed: bool,
    whole: &'a str,
    project: &'a str,
    path: &'a str,
}

impl<'a> Header<'a> {
    fn on(text: &'a str) -> Option<Self> {
        let rest = text
            .strip_prefix("FAIL ")
            .or_else(|| text.strip_prefix("PASS "))?
            .trim_start();
        let rest = regex!(r" \(\d[^()]*\)$")
            .find(rest)
            .map_or(rest, |timing| &rest[..timing.start()]);
        // Vitest's lines start the same way, and go on to name a test.
        if !is_script(rest) || rest.contains(" > ") {
            return None;
        }
        // With colour, a project's name is padded. Without, the path starts with the first word
        // that has a folder.
        let is_path = |word: &&str| word.contains(['/', '\\']) && !word.starts_with('@');
        let start: usize = rest
            .split_inclusive(' ')
            .take_while(|word| !is_path(word))
            .map(str::len)
            .sum();
        let (project, path) = rest
            .split_once("  ")
            .or_else(|| {
                rest.split_at_checked(start)
                    .filter(|(_, path)| !path.is_empty())
            })
            .or_else(|| rest.rsplit_once(' '))
            .unwrap_or(("", rest));
        Some(Self {
            has_failed: text.starts_with("FAIL"),
            whole: rest,
            project: project.trim(),
            path: path.trim(),
        })
    }
}

pub(in crate::extract) fn read_error(body: &[&str]) -> PrintedError {
    // A page of general advice stands between this headline and the syntax error itself.
    let has_advice = body
        .iter()
        .take(2)
        .any(|line| line.trim_start() == "Jest encountered an unexpected token");
    let details = body
        .iter()
        .position(|line| has_advice && line.trim_start() == "Details:");
    PrintedError::read(
        body.iter().copied().skip(details.map_or(0, |at| at + 1)),
        frame,
    )
}

/// The retry log joins a test's suites with spaces alone.
fn passed_in_the_end(retries: &[Entry], failed: &[RawFailure]) -> Vec<RawFailure> {
    let key = |failure: &RawFailure| (failure.file.clone(), failure.name.replace(" > ", " "));
    let mut known: HashSet<_> = failed.iter().map(key).collect();
    let retried = retries
        .iter()
        .filter_map(|entry| javascript_report::failure(&[entry]));
    retried
        .filter(|failure| known.insert(key(failure)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FAILURE: &str = "FAIL a.test.js\n  ● cart › adds\n\n    boom\n\n";
    const TOTALS: &str = "Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 total\n";

    fn read(log: &str) -> RunnerOutput {
        parse(&log.lines().collect::<Vec<_>>())
    }

    #[test]
    fn a_project_name_is_no_part_of_the_path() {
        for (line, path) in [
            (
                "FAIL   web app  my tests/a.test.ts (5.1 s, 80 MB heap size)",
                "my tests/a.test.ts",
            ),
            (
                "FAIL @shop/web src/my tests/a.test.ts",
                "src/my tests/a.test.ts",
            ),
            ("FAIL web a.test.ts (7.2s)", "a.test.ts"),
        ] {
            assert_eq!(Header::on(line).map(|header| header.path), Some(path));
        }
    }

    #[test]
    fn a_trace_tells_a_space_in_the_path_from_a_projects_name() {
        for path in ["my app/a.test.js", "app/a.test.js"] {
            let error = format!("  ● adds\n\n    boom\n\n      at Object.fails ({path}:3:9)");
            let output = read(&format!("FAIL my app/a.test.js\n{error}\n\n{TOTALS}"));
            assert_eq!(output.failed[0].file.as_deref(), Some(path));
        }
    }

    #[test]
    fn a_run_without_totals_is_unfinished() {
        assert!(read(FAILURE).unfinished);
        assert!(read(&format!("{FAILURE}{TOTALS}PASS b.test.js")).unfinished);
        assert!(!read(&format!("{FAILURE}{TOTALS}")).unfinished);
    }

    #[test]
    fn a_second_run_repeats_a_failure_only_if_the_error_is_the_same() {
        let run = format!("{FAILURE}{TOTALS}");
        let repeated = read(&run.repeat(2));
        assert_eq!((repeated.failed.len(), repeated.counted), (1, 1));
        assert_eq!(
            read(&format!("{run}{}", run.replace("boom", "bang")))
                .failed
                .len(),
            2
        );
    }

    #[test]
    fn an_unread_file_and_missed_coverage_are_counted() {
        assert_eq!(
            read(&format!(
                "{FAILURE}{}",
                TOTALS.replace("Suites: 1", "Suites: 2")
            ))
            .counted,
            2
        );
        let coverage = "Jest: \"global\" coverage threshold for lines (90%) not met: 50%\n";
        assert_eq!(read(&format!("{FAILURE}{coverage}{TOTALS}")).counted, 2);
    }

    #[test]
    fn a_timeout_in_a_hook_does_not_join_a_failed_assertion() {
        let log = format!(
            "FAIL a.test.js\n  ● a\n    expect(received).toBe(1)\n  ● a\n    Exceeded timeout\n{TOTALS}"
        );
        assert_eq!(read(&log).failed[0].message, "expect(received).toBe(1)");
    }

    #[test]
    fn titles_without_bullets_are_read_under_a_failing_file() {
        let log = format!(
            "FAIL a.test.js\ncart > adds\n    Error: boom\n        at file:///a.test.js:3:1\n\n{TOTALS}"
        );
        let output = read(&log);
        assert_eq!(
            (output.failed[0].name.as_str(), output.failed[0].line),
            ("cart > adds", Some(3))
        );
    }

    #[test]
    fn other_bullets_are_no_failures() {
        assert!(
            read("  ● nginx.service\n    failed\nPASS a.test.js\n  ● Console\n\n    console.log\n")
                .is_empty()
        );
        let notice = "  ●  Cannot log after tests are done.\n";
        assert_eq!(read(&format!("{FAILURE}{notice}{TOTALS}")).failed.len(), 1);
    }
}
