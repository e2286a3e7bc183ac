//! PHPUnit 4 to 12, and ParaTest. Errors and failures are read from the numbered lists, or from
//! TestDox if there are none.

use std::ops::Range;

use super::toolkit::{CheckedTest, Message, command, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput};
use crate::extract::frames::{Frame, repository_path};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "phpunit",
    markers: &[BANNER, ", Assertions: ", " assertions)"],
    wraps: &[],
    parse,
    reproduce,
};

const BANNER: &str = " by Sebastian Bergmann";
const TESTDOX_MARGIN: [char; 7] = ['│', '┐', '├', '┊', '╵', '┴', '╷'];

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    // Without the slashes it ignores case, and `#` and `@` are short for a data set.
    let name = ::regex::escape(test.name()).replace('/', r"\/");
    let is_one_case = test.name().contains(" with data set ");
    let end = if is_one_case { "$" } else { "($|::| )" };
    let filter = format!(r"--filter=/\b{name}{end}/");
    Some(command(&["vendor/bin/phpunit", &filter]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut runs = Vec::new();
    let mut start = 0;
    let mut is_running = false;
    let died = |span| RunnerOutput {
        failed: failures(lines, span),
        unfinished: true,
        ..RunnerOutput::default()
    };
    for (at, line) in lines.iter().enumerate() {
        if line.contains(BANNER) {
            // `phpunit --version` prints the banner and nothing else.
            if is_running
                && lines[start..at]
                    .iter()
                    .any(|line| !line.is_empty() && !line.contains(BANNER))
            {
                runs.push(died(start..at));
            }
            (start, is_running) = (at, true);
        } else if let Some((counted, ran)) = totals(line) {
            let failed = if counted > 0 {
                failures(lines, start..at)
            } else {
                Vec::new()
            };
            runs.push(RunnerOutput {
                failed,
                counted,
                ran: Some(ran),
                ..RunnerOutput::default()
            });
            (start, is_running) = (at + 1, false);
        } else if line.contains("Fatal error: ") {
            is_running = true;
        }
    }
    runs.extend(is_running.then(|| died(start..lines.len())));
    sum_of_runs(runs)
}

/// The errors and failures, and the tests that ran.
fn totals(line: &str) -> Option<(usize, usize)> {
    if line == "No tests executed!" {
        return Some((0, 0));
    }
    if let Some(rest) = line.strip_prefix("OK (") {
        return Some((
            0,
            regex!(r"^(\d+) tests?, \d+ assertions?\)").captures(rest)?[1]
                .parse()
                .ok()?,
        ));
    }
    if !line.starts_with("Tests: ") || !line.contains(", Assertions: ") {
        return None;
    }
    let number = |label: &str| -> usize {
        let mut parts = line.trim_end_matches('.').split(", ");
        parts
            .find_map(|part| part.strip_prefix(label))
            .map_or(0, |digits| digits.parse().unwrap_or(usize::MAX))
    };
    let ran = number("Tests: ")
        .saturating_sub(number("Skipped: "))
        .saturating_sub(number("Incomplete: "));
    Some((number("Errors: ").saturating_add(number("Failures: ")), ran))
}

fn failures(lines: &[&str], run: Range<usize>) -> Vec<RawFailure> {
    let entries = listed_entries(lines, run.clone());
    if entries.is_empty() {
        return testdox_failures(lines, run);
    }
    entries
        .into_iter()
        .filter_map(|span| listed_failure(lines, span))
        .collect()
}

/// Risky, skipped and incomplete tests, warnings and deprecations have lists of the same shape.
fn listed_entries(lines: &[&str], run: Range<usize>) -> Vec<Range<usize>> {
    let list = regex!(r"^(?:There (?:was|were) \d+ .+|\d+ tests? triggered \d+ .+):$");
    let list_of_failures = regex!(r"^There (?:was|were) \d+ (?:PHPUnit )?(?:error|failure)s?:$");
    let mut entries: Vec<Range<usize>> = Vec::new();
    // The number that the next entry must have, since a message can hold a numbered list too.
    let mut next: Option<usize> = None;
    for at in run {
        let line = lines[at];
        if line.ends_with(':') && list.is_match(line) {
            next = list_of_failures.is_match(line).then_some(1);
        } else if matches!(line, "FAILURES!" | "ERRORS!") {
            next = None;
        } else if let Some(number) = next {
            if line
                .split_once(") ")
                .is_some_and(|(digits, _)| digits.parse() == Ok(number))
            {
                entries.push(at..at + 1);
                next = Some(number + 1);
            } else if let Some(entry) = entries.last_mut().filter(|entry| entry.end == at) {
                entry.end += 1;
            }
        }
    }
    entries
}

fn listed_failure(lines: &[&str], span: Range<usize>) -> Option<RawFailure> {
    let (heading, mut body) = lines.get(span.clone())?.split_first()?;
    let title = heading.split_once(") ")?.1;
    let (name, has_arguments) = without_arguments(title);
    if has_arguments && !title.ends_with(')') {
        let last_argument = body.iter().position(|line| line.ends_with(')'));
        body = &body[last_argument.map_or(0, |at| at + 1)..];
    }
    let class = name.split("::").next()?.rsplit('\\').next()?;
    let failure = error_in(body.iter().copied(), class);
    if name.ends_with(".phpt") {
        let file = repository_path(&name);
        return Some(RawFailure {
            name: file.clone(),
            file: Some(file),
            line: None,
            span,
            ..failure
        });
    }
    Some(RawFailure {
        name,
        span,
        ..failure
    })
}

/// The name as JUnit reports give it, whichever way this version spells a data set.
fn without_arguments(title: &str) -> (String, bool) {
    if let Some(parts) = regex!(r#"^(\S+ with data set (?:#\d+|".*?")) \("#).captures(title) {
        return (parts[1].to_owned(), true);
    }
    match regex!(r"^(\S+?::\w+)(?:(#\d+)|@(.*?))( with data \(.*)?$").captures(title) {
        Some(parts) => {
            let set = parts.get(2).map_or_else(
                || format!("\"{}\"", &parts[3]),
                |number| number.as_str().to_owned(),
            );
            (
                format!("{} with data set {set}", &parts[1]),
                parts.get(4).is_some(),
            )
        }
        None => (title.to_owned(), false),
    }
}

/// TestDox rewrites names as sentences, which cannot be turned back.
fn testdox_failures(lines: &[&str], run: Range<usize>) -> Vec<RawFailure> {
    let mut failures = Vec::new();
    let mut class = "";
    for at in run.clone() {
        let line = lines[at];
        if line == "Summary of non-successful tests:" {
            failures.clear();
        } else if let Some(sentence) = line.strip_prefix(" ✘ ") {
            let details = lines[at + 1..run.end]
                .iter()
                .map_while(|line| line.trim_start().strip_prefix(TESTDOX_MARGIN));
            let sentence = regex!(r" +\[?[\d.]+ ms\]?$")
                .replace(sentence, "")
                .replace('·', " ");
            let span = at..at + 1 + details.clone().count();
            let error = error_in(
                details.map(|line| line.strip_prefix(' ').unwrap_or(line)),
                "",
            );
            failures.push(RawFailure {
                name: format!("{class} > {sentence}"),
                span,
                ..error
            });
        } else if line.starts_with(char::is_alphabetic)
            && lines[..at].last().is_none_or(|above| above.is_empty())
        {
            class = line;
        }
    }
    failures
}

/// The message, frames and place of an error in a test of `class`.
pub(in crate::extract) fn error_in<'a>(
    body: impl Iterator<Item = &'a str>,
    class: &str,
) -> RawFailure {
    let mut message = Message::default();
    let mut frames = Vec::new();
    let mut in_message = true;
    // Frameworks put a logged exception's trace into the message.
    let noise = regex!(r"^(?:--$|-{9}$|Stack trace:$|#\d+ (?:/|[A-Z]:|\{main\}|\[internal))");
    for line in body.filter(|line| !line.is_empty()) {
        if let Some(frame) = frame(line) {
            frames.push(frame);
            in_message = false;
            continue;
        }
        in_message |= line.starts_with("Caused by");
        if in_message && !noise.is_match(line) {
            message.push(line);
        }
    }
    let stem = |frame: &&Frame| {
        frame
            .file
            .rsplit(['/', '\\', '.'])
            .nth(1)
            .unwrap_or_default()
            .to_ascii_lowercase()
    };
    let in_project = || frames.iter().filter(|frame| frame.is_in_project());
    let own = in_project()
        .find(|frame| stem(frame).eq_ignore_ascii_case(class))
        .or_else(|| in_project().find(|frame| stem(frame).ends_with("test")));
    let (file, line) = (
        own.map(|frame| frame.file.clone()),
        own.and_then(|frame| frame.line),
    );
    RawFailure {
        message: message.text(),
        file,
        line,
        frames,
        ..RawFailure::default()
    }
}

fn frame(line: &str) -> Option<Frame> {
    let (file, number) = line.rsplit_once(':')?;
    let line = Some(number.parse().ok()?);
    let is_path = regex!(
        r"^(?:(?:/|[A-Za-z]:\\|phar://)[^:]+\.(?:phpt?|inc)|[^\s:]+\.phpt?|phpvfscomposer://.+|/\S+/phpunit)$"
    );
    is_path.is_match(file).then(|| Frame {
        function: None,
        file: file.to_owned(),
        line,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = "PHPUnit 4.8.36 by Sebastian Bergmann and contributors.\n\n";
    const END: &str = "There was 1 failure:\n\n1) CartTest::testPays with data set #0 ('a\nb')\nno\n\nFAILURES!\nTests: 2, Assertions: 2, Failures: 1.\n";

    fn read(text: &str) -> RunnerOutput {
        parse(&text.lines().collect::<Vec<_>>())
    }

    #[test]
    fn a_data_set_has_one_name_in_every_version() {
        for title in [
            r#"A::b with data set "x (y)" (1, 'z')"#,
            "A::b@x (y) with data (1, 'z')",
            "A::b@x (y)",
        ] {
            assert_eq!(without_arguments(title).0, r#"A::b with data set "x (y)""#);
        }
        assert_eq!(
            without_arguments("A::b#2 with data (1)").0,
            "A::b with data set #2"
        );
    }

    #[test]
    fn arguments_over_several_lines_stay_out_of_the_message() {
        assert_eq!(read(END).failed[0].message, "no");
    }

    #[test]
    fn a_run_that_died_beside_one_that_failed_is_unfinished() {
        assert!(read(&format!("{START}..Killed\n{START}{END}")).unfinished);
        assert!(
            read(&format!(
                "{START}{END}PHP Fatal error:  Class 'Tax' not found"
            ))
            .unfinished
        );
        assert!(!read(&format!("{START}{START}{END}")).unfinished);
    }

    #[test]
    fn the_list_of_junits_text_runner_is_left_alone() {
        assert!(
            read("There was 1 failure:\n1) pays(shop.CartTest)\nFAILURES!!!\nTests run: 1,  Failures: 1").is_empty()
        );
    }
}
