//! `deno test`. Failures are read from the section `ERRORS`. The listing above it gives their
//! files and the retries, and names them where the run died.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::javascript::{self, PrintedError, is_caret};
use super::toolkit::{CheckedTest, command, follows_a_dead_run, number_in, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput};
use crate::text::{indentation, regex};

pub(super) const RUNNER: Runner = Runner {
    name: "deno",
    markers: &[
        " test from ",
        " tests from ",
        " ... FAILED (",
        "FAILED | ",
        "ok | ",
    ],
    wraps: &[],
    parse,
    reproduce,
};

const ERRORS: &str = " ERRORS";
const FAILURES: &str = " FAILURES";
/// Stands between a test and its step, and before a result.
const DOTS: &str = " ... ";
const MAX_STEPS_DEEP: usize = 30;
const ADVICE: &[&str] = &[
    "This error was not caught from a test",
    "It most likely originated from ",
    "To get more details where leaks occurred",
    "Warning Couldn't format source line",
];

/// A step cannot be picked, so its whole test runs. The test's own name may hold a ` > ` too.
fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let name = test.name();
    let ends = name.match_indices(" > ").map(|(at, _)| at);
    let names: Vec<String> = ends
        .chain([name.len()])
        .map(|end| ::regex::escape(&name[..end]))
        .collect();
    let filter = format!("--filter=/^(?:{})$/", names.join("|"));
    let file = test.file()?;
    Some(command(&["deno", "test", "--allow-all", &filter, file]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut runs = Vec::new();
    let mut start = 0;
    for (at, line) in lines.iter().enumerate() {
        if let Some(totals) = Totals::on(line) {
            runs.push(finished_run(lines, start..at, &totals));
            start = at + 1;
        }
    }
    let mut listing = Listing::read(lines, start..lines.len());
    let described = described_failures(lines, start..lines.len(), &mut listing);
    runs.push(RunnerOutput {
        unfinished: listing.has_started || !described.is_empty(),
        failed: if described.is_empty() {
            listing.failed
        } else {
            described
        },
        retried: listing.retried,
        ..RunnerOutput::default()
    });
    sum_of_runs(runs)
}

/// `FAILED | 2 passed (1 step) | 3 failed (4 steps) | 1 ignored (4s)`
struct Totals {
    passed: usize,
    failed: usize,
    passed_steps: usize,
    failed_steps: usize,
    ignored: usize,
}

impl Totals {
    fn on(line: &str) -> Option<Self> {
        if !line.starts_with("ok | ") && !line.starts_with("FAILED | ") {
            return None;
        }
        let found = regex!(
            r"^\w+ \| (\d+) passed(?: \((\d+) steps?\))? \| (\d+) failed(?: \((\d+) steps?\))?(?:.*\| (\d+) ignored)?"
        )
        .captures(line)?;
        Some(Self {
            passed: number_in(&found, 1),
            passed_steps: number_in(&found, 2),
            failed: number_in(&found, 3),
            failed_steps: number_in(&found, 4),
            ignored: number_in(&found, 5),
        })
    }
}

fn finished_run(lines: &[&str], run: Range<usize>, totals: &Totals) -> RunnerOutput {
    let mut listing = Listing::read(lines, run.clone());
    let mut failed = described_failures(lines, run.clone(), &mut listing);
    let described = failed.iter().filter(|test| !test.failed_to_load).count();
    let shown = listing.failed.len().max(described);
    if failed.is_empty() && totals.failed > 0 {
        failed = listing.failed;
    }
    let closing_list = lines[run].iter().skip_while(|line| **line != FAILURES);
    let listed = closing_list.filter(|line| Title::on(line).is_some());
    let all_failed = totals.failed.saturating_add(totals.failed_steps);
    let all_passed = totals.passed.saturating_add(totals.passed_steps);
    // An uncaught error cancels the other tests of its file, which are counted as failed.
    let has_cancelled = failed.iter().any(|test| test.failed_to_load);
    let counted = if has_cancelled {
        failed.len()
    } else {
        all_failed.saturating_sub(parents_of(&failed))
    };
    let counted = counted.max(listed.count());
    let ended = totals.passed.saturating_add(totals.failed);
    let left_tests_out = has_cancelled || ended.saturating_add(totals.ignored) < listing.planned;
    RunnerOutput {
        counted,
        ran: (!left_tests_out).then(|| all_passed.saturating_add(all_failed)),
        failed,
        retried: listing.retried,
        unfinished: follows_a_dead_run(shown, counted),
    }
}

/// How many tests and steps failed only because a step of theirs did.
fn parents_of(failed: &[RawFailure]) -> usize {
    let mut parents = HashSet::new();
    for test in failed {
        let ends = test.name.match_indices(" > ").take(MAX_STEPS_DEEP);
        parents.extend(ends.map(|(end, _)| (&test.file, &test.name[..end])));
    }
    for test in failed {
        parents.remove(&(&test.file, test.name.as_str()));
    }
    parents.len()
}

/// The line above an error.
enum Title<'a> {
    /// `checkout ... pays => ./cart_test.ts:10:11`
    Test {
        name: &'a str,
        file: &'a str,
        line: Option<u32>,
    },
    /// `./cart_test.ts (uncaught error)`
    File(&'a str),
}

impl<'a> Title<'a> {
    fn on(line: &'a str) -> Option<Self> {
        if let Some(file) = line.strip_suffix(" (uncaught error)") {
            return Some(Self::File(file));
        }
        let (name, place) = line.rsplit_once(" => ")?;
        let found = regex!(r"^(.+):(\d+):\d+$").captures(place)?;
        Some(Self::Test {
            name,
            file: found.get(1)?.as_str(),
            line: found[2].parse().ok(),
        })
    }
}

fn described_failures(lines: &[&str], run: Range<usize>, listing: &mut Listing) -> Vec<RawFailure> {
    let Some(start) = run.clone().find(|at| lines[*at] == ERRORS) else {
        return Vec::new();
    };
    let end = (start..run.end).find(|at| lines[*at] == FAILURES);
    let end = end.unwrap_or(run.end);
    let titles: Vec<(usize, Title)> = (start + 1..end)
        .filter(|at| lines[*at].starts_with("error: "))
        .filter_map(|at| Some((at - 1, Title::on(lines[at - 1])?)))
        .collect();
    let ends = titles.iter().skip(1).map(|(at, _)| *at).chain([end]);
    let failure = |((at, title), end): (&(usize, Title), usize)| {
        let error = error_in(&lines[at + 1..end]);
        match title {
            Title::File(file) => error.into_failure_to_load(file, *at..end),
            Title::Test { name, file, line } => {
                let mut failure = listing.failure(name, file, error, *at..end);
                if failure.file.as_deref() == Some(file) {
                    failure.line = failure.line.or(*line);
                }
                failure
            }
        }
    };
    titles.iter().zip(ends).map(failure).collect()
}

fn error_in(lines: &[&str]) -> PrintedError {
    let mut own: Vec<&str> = Vec::new();
    for line in lines {
        if own.is_empty() {
            let text = line.trim_start_matches("error: ");
            own.push(text.trim_start_matches("(in promise) "));
        } else if is_caret(line) && own.len() > 1 {
            own.pop();
        } else if !ADVICE.iter().any(|advice| line.starts_with(advice)) {
            own.push(line);
        }
    }
    PrintedError::read_in_any_runtime(own, javascript::frame)
}

/// The results as they came in.
#[derive(Default)]
struct Listing<'a> {
    has_started: bool,
    /// The tests that the files announced.
    planned: usize,
    /// Without their errors.
    failed: Vec<RawFailure>,
    retried: Vec<RawFailure>,
    /// The file of each test that failed. `None` if several files have one of that name.
    files: HashMap<&'a str, Option<&'a str>>,
    /// The first lines of the errors of a test's earlier tries.
    tries: HashMap<&'a str, Vec<PrintedError>>,
}

impl<'a> Listing<'a> {
    fn read(lines: &[&'a str], run: Range<usize>) -> Self {
        let mut listing = Self::default();
        let mut running = None;
        // The test and the steps that have begun, outermost first.
        let mut open: Vec<&str> = Vec::new();
        for at in run.take_while(|at| lines[*at] != ERRORS) {
            if let Some((tests, file)) = file_that_starts(lines[at]) {
                listing.planned = listing.planned.saturating_add(tests);
                (running, listing.has_started) = (Some(file), true);
            }
            // Other runners put dots after a name too, and are not worth the regex.
            if running.is_none() && !lines[at].contains(" => ") {
                continue;
            }
            let Some((file, name, result)) = result_on(lines[at]) else {
                continue;
            };
            let Some(file) = file.or(running) else {
                continue;
            };
            listing.has_started = true;
            open.truncate((indentation(lines[at]) / 2).min(MAX_STEPS_DEEP));
            open.push(name);
            listing.read_result(file, &open, result, at);
        }
        listing
    }

    fn read_result(&mut self, file: &'a str, names: &[&'a str], result: &str, at: usize) {
        let Some(&test) = names.first() else { return };
        let failure = |error: PrintedError| {
            error.into_failure(
                &names.join(DOTS).replace(DOTS, " > "),
                Some(file),
                at..at + 1,
            )
        };
        if let Some((_, error)) = result.split_once(" failed) (") {
            let error = error.strip_suffix(')').unwrap_or(error);
            let error = [error.trim_start_matches("Uncaught ")];
            let tries = self.tries.entry(test).or_default();
            tries.push(PrintedError::read(error, javascript::frame));
        } else if result.starts_with("FAILED") {
            let known = self.files.entry(test).or_insert(Some(file));
            known.take_if(|known| *known != file);
            if !result.starts_with("FAILED (due to ") {
                self.failed.push(failure(PrintedError::default()));
            }
        } else if result.starts_with("ok")
            && names.len() == 1
            && !self.files.contains_key(test)
            && let Some(errors) = self.tries.remove(test)
        {
            self.retried.push(failure(PrintedError::joined(errors)));
        }
    }

    /// With `describe` and `it`, the place where a test is `declared` is in a library.
    fn failure(
        &mut self,
        name: &str,
        declared: &str,
        error: PrintedError,
        span: Range<usize>,
    ) -> RawFailure {
        let test = name.split(DOTS).next().unwrap_or(name);
        let is_local = !declared.contains("://") && !declared.starts_with("ext:");
        let file = self.files.get(test).copied().flatten();
        let file = file.or(is_local.then_some(declared));
        let mut errors = vec![error];
        errors.extend(self.tries.remove(name).unwrap_or_default());
        PrintedError::joined(errors).into_failure(&name.replace(DOTS, " > "), file, span)
    }
}

/// The count and the file in `running 3 tests from ./cart_test.ts`.
fn file_that_starts(line: &str) -> Option<(usize, &str)> {
    let rest = line.strip_prefix("running ")?;
    let found = regex!(r"^(\d+) tests? from (.+\.\w+)$").captures(rest)?;
    Some((number_in(&found, 1), found.get(2)?.as_str()))
}

/// The file, the name and the result in `./cart_test.ts => adds ... ok (1ms)`. Only parallel runs
/// give the file, and a test that goes on has no result yet.
fn result_on(line: &str) -> Option<(Option<&str>, &str, &str)> {
    if !line.contains(" ...") {
        return None;
    }
    let found = regex!(
        r"^ *(?:(\.\.?/\S+) => )?(.+?) \.\.\.(?: ((?:ok|FAILED|ignored|cancelled|retrying) \(.*\)))?$"
    )
    .captures(line)?;
    let text = |group| found.get(group).map(|text| text.as_str());
    Some((text(1), text(2)?, text(3).unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract::runners::javascript::testing::*;

    const LISTING: &str = "running 1 test from ./cart_test.ts\ncart ...\n  adds ... FAILED (1ms)\ncart ... FAILED (due to 1 failed step) (2ms)\n";
    const END: &str = "\n ERRORS\n\ncart ... adds => https://jsr.io/@std/testing/1.0.0/_test_suite.ts:9:1\nerror: Error: no\n\n FAILURES\n\nFAILED | 0 passed | 1 failed (1 step) (3ms)\n";

    #[test]
    fn a_step_that_a_library_declared_has_the_file_that_ran() {
        let output = output_of(&RUNNER, &format!("{LISTING}{END}"));
        assert_eq!(names(&output.failed), ["cart > adds"]);
        assert_eq!(output.failed[0].file.as_deref(), Some("./cart_test.ts"));
        assert_eq!((output.counted, output.ran), (1, Some(2)));
    }

    #[test]
    fn a_failure_that_only_the_totals_show_is_counted() {
        let end = END.replace("1 failed", "2 failed");
        assert_eq!(output_of(&RUNNER, &format!("{LISTING}{end}")).counted, 2);
    }

    #[test]
    fn a_run_that_stopped_early_has_no_total() {
        let listing = LISTING.replace("1 test", "5 tests");
        assert_eq!(output_of(&RUNNER, &format!("{listing}{END}")).ran, None);
    }

    #[test]
    fn a_run_that_died_names_its_failures_by_the_listing() {
        let output = output_of(&RUNNER, LISTING);
        assert_eq!(
            (names(&output.failed), output.unfinished),
            (vec!["cart > adds"], true)
        );
    }

    #[test]
    fn a_command_picks_the_test_that_a_step_is_in() {
        assert_eq!(
            command_for(&RUNNER, "cart (1) > adds", "a_test.ts").unwrap(),
            r"deno test --allow-all --filter=/^(?:cart \(1\)|cart \(1\) > adds)$/ a_test.ts"
        );
    }
}
