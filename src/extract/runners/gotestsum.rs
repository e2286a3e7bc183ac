//! gotestsum, whose closing summary is the same in every format.
//!
//! The summary is turned back into the text of `go test -v`, so that a failure reads the same under
//! either.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::ginkgo::Suites;
use super::toolkit::{CheckedTest, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput, go_test};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "gotestsum",
    markers: &["=== FAIL: "],
    wraps: &["go-test", "ginkgo"],
    parse,
    reproduce,
};

const MAX_PACKAGE_DEPTH: usize = 20;

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let package = test.scope_as_path()?;
    let has_host = package
        .split('/')
        .next()
        .is_some_and(|first| first.contains('.'));
    if has_host {
        return Some(go_test::command_for(test.name(), package));
    }
    // The summary leaves out the module, and what remains is the package's folder.
    Some(go_test::command_for(test.name(), &format!("./{package}")))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let import_paths = ImportPaths::read(lines);
    let (mut runs, mut ran, mut names) = (Vec::new(), None::<usize>, HashSet::new());
    let mut entries = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if let Some(entry) = Entry::at(lines, index) {
            names.insert(entry.name.to_owned());
            entries.push(entry);
        } else if let Some(mut totals) = Totals::on(line) {
            // The totals of a re-run count its tests again.
            if totals.last_attempt == 0 {
                ran = Some(ran.unwrap_or(0).saturating_add(totals.ran));
            }
            totals.was_aborted = lines[index..]
                .iter()
                .take(4)
                .any(|line| line.starts_with("ERROR "));
            runs.push(summary(
                &std::mem::take(&mut entries),
                Some(&totals),
                &import_paths,
            ));
        }
    }
    if names.is_empty() {
        return RunnerOutput::default();
    }
    runs.push(summary(&entries, None, &import_paths));
    let mut output = RunnerOutput {
        ran,
        ..sum_of_runs(runs)
    };
    // The step may also run Go tests without gotestsum, or with one that died before its summary.
    names.extend(
        output
            .failed
            .iter()
            .chain(&output.retried)
            .map(|test| test.name.clone()),
    );
    let others = Suites::read(lines).with_go_tests(lines).failed;
    let others: Vec<_> = others
        .into_iter()
        .filter(|test| !names.contains(&test.name))
        .collect();
    output.counted = output.counted.saturating_add(others.len());
    output.failed.extend(others);
    output
}

struct Totals {
    last_attempt: usize,
    ran: usize,
    failures: usize,
    /// Lines that the `go` command wrote to stderr, as for a package that does not build.
    has_errors: bool,
    was_aborted: bool,
}

impl Totals {
    /// `DONE 2 runs, 9 tests, 1 skipped, 5 failures, 1 error in 6.532s`
    fn on(line: &str) -> Option<Self> {
        let counts =
            regex!(r"^(?:(\d+) runs, )?(\d+) tests?(?:, (\d+) skipped)?(?:, (\d+) failures?)?(?:, (\d+) errors?)? in ")
                .captures(line.strip_prefix("DONE ")?)?;
        let count = |group| {
            counts
                .get(group)
                .and_then(|count| count.as_str().parse().ok())
                .unwrap_or(0usize)
        };
        Some(Self {
            last_attempt: count(1).saturating_sub(1),
            ran: count(2).saturating_sub(count(3)),
            failures: count(4),
            has_errors: count(5) > 0,
            was_aborted: false,
        })
    }
}

/// `=== FAIL: cart TestTotal (re-run 1) (0.01s)`, and the lines below it.
struct Entry<'a> {
    index: usize,
    package: &'a str,
    /// Empty for a package that failed outside its tests.
    name: &'a str,
    attempt: usize,
    /// False for a test that was still running or paused when its binary died.
    has_result: bool,
    body: &'a [&'a str],
}

impl<'a> Entry<'a> {
    fn at(lines: &'a [&'a str], index: usize) -> Option<Self> {
        let title = lines[index].strip_prefix("=== FAIL: ")?;
        let found = regex!(r"^(\S+) (\S*)(?: \(re-run (\d+)\))? ?\((-?[\d.]+s|unknown|panic)\)$")
            .captures(title)?;
        let is_end = |line: &&str| {
            line.starts_with("=== FAIL: ") || *line == "=== Errors" || Totals::on(line).is_some()
        };
        let body = lines[index + 1..].split(is_end).next()?;
        Some(Self {
            index,
            package: found.get(1)?.as_str(),
            name: found.get(2)?.as_str(),
            attempt: found
                .get(3)
                .and_then(|attempt| attempt.as_str().parse().ok())
                .unwrap_or(0),
            has_result: found[4].starts_with(|first: char| first.is_ascii_digit()),
            body: &body[..body
                .iter()
                .rposition(|line| !line.is_empty())
                .map_or(0, |last| last + 1)],
        })
    }
}

fn summary(entries: &[Entry], totals: Option<&Totals>, import_paths: &ImportPaths) -> RunnerOutput {
    if entries.is_empty() {
        return RunnerOutput::default();
    }
    let mut packages: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
    entries
        .iter()
        .for_each(|entry| packages.entry(entry.package).or_default().push(entry));
    let outputs: Vec<_> = packages
        .values()
        .map(|entries| (entries, package(entries, import_paths)))
        .collect();
    let unfinished = totals.is_none() || outputs.iter().any(|(_, output)| output.unfinished);
    // Re-runs stop at a panic or an error, and then a test's absence from the last does not show
    // that it passed.
    let last_attempt = totals
        .filter(|totals| !(unfinished || totals.has_errors || totals.was_aborted))
        .map(|totals| totals.last_attempt);
    let unlisted = totals.map_or(0, |totals| totals.failures.saturating_sub(entries.len()));
    let mut sum = RunnerOutput {
        unfinished,
        counted: unlisted,
        ..RunnerOutput::default()
    };
    for (entries, output) in outputs {
        let is_final =
            |entry: &&&Entry| unlisted > 0 || last_attempt.is_none_or(|last| entry.attempt >= last);
        let failing: HashSet<&str> = entries
            .iter()
            .filter(is_final)
            .map(|entry| entry.name)
            .collect();
        let latest: HashMap<&str, &Entry> =
            entries.iter().map(|entry| (entry.name, *entry)).collect();
        sum.counted = sum
            .counted
            .saturating_add(output.counted.saturating_sub(output.failed.len()));
        for failure in output.failed {
            let entry = latest.get(failure.name.as_str());
            let has_passed = entry.is_some() && !failing.contains(failure.name.as_str());
            let specs = entry
                .map(|entry| ginkgo_specs(entry))
                .filter(|specs| !specs.failed.is_empty());
            let told = specs.unwrap_or(RunnerOutput {
                failed: vec![failure],
                counted: 1,
                ..RunnerOutput::default()
            });
            sum.retried.extend(told.retried);
            if has_passed {
                sum.retried.extend(told.failed);
            } else {
                sum.counted = sum.counted.saturating_add(told.counted);
                sum.unfinished |= told.unfinished;
                sum.failed.extend(told.failed);
            }
        }
    }
    sum.counted = sum
        .counted
        .saturating_add(usize::from(totals.is_some_and(|totals| totals.has_errors)));
    sum
}

/// The specs of the Ginkgo suite that the entry's test ran, if it ran one.
fn ginkgo_specs(entry: &Entry) -> RunnerOutput {
    let mut specs = Suites::read(entry.body).output;
    for spec in specs.failed.iter_mut().chain(&mut specs.retried) {
        spec.span = entry.index + 1 + spec.span.start..entry.index + 1 + spec.span.end;
    }
    specs
}

/// What `go test` would have reported for one package's entries, over all attempts.
fn package(entries: &[&Entry], import_paths: &ImportPaths) -> RunnerOutput {
    let Some(package) = entries.first().map(|entry| entry.package) else {
        return RunnerOutput::default();
    };
    let import_path = import_paths.of(package);
    // A file's folder is worked out from a path that starts with some module.
    let is_relative = import_path != Some(package);
    let path = if is_relative {
        format!("module/{package}")
    } else {
        package.to_owned()
    };
    let path = path.trim_end_matches("/.");
    let attempts = entries.chunk_by(|earlier, later| earlier.attempt == later.attempt);
    let text: Vec<_> = attempts
        .flat_map(|attempt| verbose_text(attempt, path))
        .collect();
    let mut output = go_test::parse(
        &text
            .iter()
            .map(|(_, line)| line.as_ref())
            .collect::<Vec<_>>(),
    );
    for RawFailure { scope, span, .. } in &mut output.failed {
        let indexes = text
            .get(span.clone())
            .unwrap_or_default()
            .iter()
            .map(|(index, _)| *index);
        *span = indexes.clone().min().unwrap_or(0)..indexes.max().map_or(0, |last| last + 1);
        *scope = Some(import_path.unwrap_or(package).to_owned());
    }
    output
}

/// One attempt's entries as `go test -v` prints them, each line with the place in the step that it
/// stands for.
fn verbose_text<'a>(entries: &[&Entry<'a>], path: &str) -> Vec<(usize, Cow<'a, str>)> {
    let (mut text, mut crash) = (Vec::new(), Vec::new());
    for entry in entries {
        let is_crash =
            |line: &&str| line.starts_with("panic: ") || line.starts_with("fatal error: ");
        let crash_start = entry
            .body
            .iter()
            .position(is_crash)
            .unwrap_or(entry.body.len());
        let is_framing = |line: &str| {
            matches!(line, "FAIL" | "PASS") || regex!(r"^(?:FAIL\s|\s*--- FAIL: )").is_match(line)
        };
        text.push((entry.index, format!("=== RUN   {}", entry.name).into()));
        for (offset, line) in entry
            .body
            .iter()
            .enumerate()
            .filter(|(_, line)| !is_framing(line))
        {
            let part = if offset < crash_start {
                &mut text
            } else {
                &mut crash
            };
            part.push((entry.index + 1 + offset, (*line).into()));
        }
        if entry.has_result && !entry.name.is_empty() {
            text.push((
                entry.index,
                format!("--- FAIL: {} (0.00s)", entry.name).into(),
            ));
        }
    }
    let end = entries.last().map_or(0, |entry| entry.index);
    if crash.is_empty()
        && entries
            .iter()
            .all(|entry| entry.has_result && !entry.name.is_empty())
    {
        text.push((end, "FAIL".into()));
    }
    text.append(&mut crash);
    text.push((end, format!("FAIL\t{path}\t0.000s").into()));
    text
}

/// The summary leaves out the module's part of a package's path. Only the formats that keep Go's
/// own lines give it.
struct ImportPaths<'a>(HashMap<&'a str, &'a str>);

impl<'a> ImportPaths<'a> {
    fn read(lines: &[&'a str]) -> Self {
        let mut shortest: HashMap<&str, &str> = HashMap::new();
        // Every format quotes these lines in the summary, but only for some kinds of failure.
        let before_summary = lines.iter().take_while(|line| **line != "=== Failed");
        for path in
            before_summary.filter_map(|line| line.strip_prefix("FAIL\t")?.split(['\t', ' ']).next())
        {
            let endings = path
                .rmatch_indices('/')
                .take(MAX_PACKAGE_DEPTH)
                .map(|(slash, _)| &path[slash + 1..]);
            for ending in endings.chain([path, "."]) {
                let known = shortest.entry(ending).or_insert(path);
                *known = if path.len() < known.len() {
                    path
                } else {
                    known
                };
            }
        }
        Self(shortest)
    }

    fn of(&self, package: &'a str) -> Option<&'a str> {
        let has_host = package
            .split_once('/')
            .is_some_and(|(first, _)| first.contains('.'));
        self.0.get(package).copied().or(has_host.then_some(package))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLAKE: &str =
        "=== Failed\n=== FAIL: . TestSync (0.00s)\n    sync_test.go:9: connection reset\n\n";

    fn parse_text(text: &str) -> RunnerOutput {
        parse(&text.lines().collect::<Vec<_>>())
    }

    #[test]
    fn a_test_that_the_last_run_does_not_list_passed_on_a_retry() {
        let output = parse_text(&format!("{FLAKE}DONE 2 runs, 2 tests, 1 failure in 1.0s"));
        assert_eq!((output.failed.len(), output.counted), (0, 0));
        assert_eq!(output.retried[0].file.as_deref(), Some("sync_test.go"));
    }

    #[test]
    fn nothing_is_taken_to_have_passed_when_the_re_runs_were_aborted() {
        let ending = "DONE 2 runs, 2 tests, 1 failure in 1.0s\nERROR rerun aborted because previous run had errors";
        let output = parse_text(&format!("{FLAKE}{ending}"));
        assert_eq!((output.failed.len(), output.retried.len()), (1, 0));
    }

    #[test]
    fn a_failure_of_plain_go_test_in_the_same_step_is_kept() {
        let plain = "--- FAIL: TestTotal (0.00s)\nFAIL\nFAIL\tshop/cart\t0.010s";
        let output = parse_text(&format!(
            "{FLAKE}DONE 2 runs, 2 tests, 1 failure in 1.0s\n{plain}"
        ));
        assert_eq!(output.failed[0].name, "TestTotal");
    }

    #[test]
    fn a_ginkgo_suite_is_told_by_its_specs() {
        let spec = "• [FAILED] [0.1 seconds]\nCart [It] adds\n/shop/cart_test.go:3\n\nFAIL! -- 0 Passed | 1 Failed";
        let output = parse_text(&format!(
            "=== FAIL: cart TestCart (0.10s)\n{spec}\n\nDONE 1 tests, 1 failure in 1.0s"
        ));
        assert_eq!(
            (
                output.failed[0].name.as_str(),
                output.failed.len(),
                output.counted
            ),
            ("Cart adds", 1, 1)
        );
    }
}
