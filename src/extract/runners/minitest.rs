//! Minitest 4 and later, with its own reporter, Rails' and those of minitest-reporters. Names are
//! `Class#test_name`.

use std::collections::HashSet;

use super::ruby::{self, Summaries};
use super::toolkit::{CheckedTest, Message, command, number_in, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput};
use crate::extract::frames::Frame;
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "minitest",
    markers: &[
        " assertions, ",
        "# Running:",
        "# Running tests",
        "Started with run options",
    ],
    wraps: &[],
    parse,
    reproduce,
};

struct Heading {
    name: String,
    assertion: Option<Frame>,
    length: usize,
    /// The body is indented, so other output can be told from it.
    is_indented: bool,
}

#[derive(Default)]
struct Reader<'a> {
    runs: Vec<RunnerOutput>,
    current: RunnerOutput,
    names: HashSet<String>,
    started: usize,
    summaries: Summaries,
    last_totals: &'a str,
    suite: &'a str,
}

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let filter = format!("--name={}", test.name());
    Some(command(&[
        "bundle",
        "exec",
        "ruby",
        "-Ilib",
        "-Itest",
        test.file()?,
        &filter,
    ]))
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let mut reader = Reader::default();
    let mut at = 0;
    while at < lines.len() {
        let is_test_units = at > 0 && lines[at] == "Error:" && ruby::is_rule(lines[at - 1]);
        if !is_test_units && let Some(heading) = heading(&lines[at..], reader.suite) {
            let failure = failure(heading, lines, at);
            at = failure.span.end;
            reader.add(failure);
        } else {
            reader.read_line(lines, at);
            at += 1;
        }
    }
    let owed = reader.started.max(if reader.started > 0 {
        ruby::parallel_processes(lines)
    } else {
        0
    });
    let died = !reader.current.failed.is_empty() || reader.runs.len() < owed;
    let last = RunnerOutput {
        failed: reader.current.failed,
        unfinished: died,
        ..RunnerOutput::default()
    };
    sum_of_runs(reader.runs.into_iter().chain([last]))
}

impl<'a> Reader<'a> {
    /// A test's teardown can fail after its body did, and two reporters can print one failure.
    fn add(&mut self, failure: RawFailure) {
        let continues = |last: &&mut RawFailure| {
            last.name == failure.name && last.span.end == failure.span.start
        };
        if self.names.insert(failure.name.clone()) {
            self.current.failed.push(failure);
        } else if let Some(last) = self.current.failed.last_mut().filter(continues) {
            last.message.append_error(&failure.message);
            last.span.end = failure.span.end;
        }
    }

    fn read_line(&mut self, lines: &[&'a str], at: usize) {
        let line = lines[at];
        if is_start(line) {
            self.started += 1;
        } else if is_finish(line) {
            self.summaries.announce();
        } else if line.ends_with("Interrupted. Exiting...") {
            self.current.unfinished = true;
        } else if line.contains("[MinitestRetry]") {
            self.current.retried.extend(retry(line, at));
        } else if let Some(totals) = totals(line) {
            // test-unit's totals start alike. Its versions before 2.4 print failures alike too.
            if !line.contains(" pendings, ") || !self.current.failed.is_empty() {
                self.end_run(line, totals);
            }
        } else if line.starts_with(char::is_alphabetic)
            && lines.get(at + 1).is_some_and(|next| is_spec_result(next))
        {
            // What a test prints also comes just before a result, but a class comes after a blank
            // line.
            if lines[..at].last().is_none_or(|above| above.is_empty()) {
                self.suite = line;
            }
        }
    }

    fn end_run(&mut self, line: &'a str, (counted, ran): (usize, usize)) {
        // With two reporters, one says "runs" where the other says "tests".
        let is_echo = line != self.last_totals
            && line.replace(" tests,", " runs,") == self.last_totals.replace(" tests,", " runs,");
        self.last_totals = if is_echo { "" } else { line };
        if !self.summaries.accept(counted) {
            return;
        }
        let mut run = std::mem::take(&mut self.current);
        let names = std::mem::take(&mut self.names);
        // Older versions of minitest-retry leave the class out.
        let methods: HashSet<_> = names
            .iter()
            .filter_map(|name| Some(name.split_once('#')?.1))
            .collect();
        let all_are_named = names.len() >= counted;
        run.retried.retain(|test| {
            all_are_named && !names.contains(&test.name) && !methods.contains(&*test.name)
        });
        self.runs.push(if is_echo {
            run
        } else {
            RunnerOutput {
                counted,
                ran: Some(ran),
                ..run
            }
        });
    }
}

fn is_start(line: &str) -> bool {
    matches!(line, "# Running:" | "# Running tests:")
        || line.starts_with("Started with run options")
        || line.starts_with("# Running tests with run options")
}

fn is_finish(line: &str) -> bool {
    ["Finished in ", "Finished tests in ", "Fabulous run in "]
        .iter()
        .any(|start| line.starts_with(start))
}

fn is_spec_result(line: &str) -> bool {
    line.starts_with("  ")
        && line.ends_with("s)")
        && regex!(r"(?:PASS|FAIL|ERROR|SKIP) \([\d.]+s\)$").is_match(line)
}

/// The failures, and the tests that ran.
fn totals(line: &str) -> Option<(usize, usize)> {
    if !line.contains(" assertions, ") {
        return None;
    }
    let totals = regex!(
        r"^(\d+) (?:runs|tests), \d+ assertions, (\d+) failures, (\d+) errors(?:, (\d+) skips)?"
    );
    let parts = totals.captures(line)?;
    Some((
        number_in(&parts, 2).saturating_add(number_in(&parts, 3)),
        number_in(&parts, 1).saturating_sub(number_in(&parts, 4)),
    ))
}

fn retry(line: &str, at: usize) -> Option<RawFailure> {
    let parts =
        regex!(r"\[MinitestRetry\] retry '(.+?)' count: \d+, +msg: ?(.*)").captures(line)?;
    let message = parts[2].split(r"\n").next()?.into();
    Some(RawFailure {
        name: parts[1].to_owned(),
        message,
        span: at..at + 1,
        ..RawFailure::default()
    })
}

pub(super) fn starts_a_failure(lines: &[&str]) -> bool {
    heading(lines, "").is_some()
}

fn heading(lines: &[&str], suite: &str) -> Option<Heading> {
    let (line, next) = (*lines.first()?, lines.get(1).copied().unwrap_or_default());
    if line.ends_with("Failure:") || line.ends_with("Error:") {
        return plain_heading(line, next);
    }
    if !line.contains("FAIL") && !line.contains("ERROR") {
        return None;
    }
    let (name, length) =
        if let Some(parts) = regex!(r"^  (\S.*?) *(?:FAIL|ERROR) \([\d.]+s\)$").captures(line) {
            (format!("{suite}#{}", &parts[1]), 1)
        } else if regex!(r#"(?:FAIL|ERROR)\[""#).is_match(line) {
            let parts = regex!(r"^ (.+)#([^#]+) \([\d.]+s\)$").captures(next)?;
            (format!("{}#{}", &parts[2], &parts[1]), 2)
        } else {
            (
                regex!(r"(?:FAIL|ERROR) (\S.*#test_.+) \([\d.]+s\)$").captures(line)?[1].to_owned(),
                1,
            )
        };
    Some(Heading {
        name,
        assertion: None,
        length,
        is_indented: true,
    })
}

fn plain_heading(line: &str, next: &str) -> Option<Heading> {
    regex!(r"^\s*(?:\d+\) )?(?:Failure|Error):$").find(line)?;
    let title = regex!(r"^(?:(\S.*#test.*?)|(test.*?)\((.+?)\))(?: \[([^\[\]]+):(\d+)\]:?|:)$")
        .captures(next)?;
    let name = match title.get(1) {
        Some(name) => name.as_str().to_owned(),
        None => format!("{}#{}", title.get(3)?.as_str(), title.get(2)?.as_str()),
    };
    let assertion = title.get(4).zip(title.get(5)).map(|(file, line)| Frame {
        function: None,
        file: file.as_str().to_owned(),
        line: line.as_str().parse().ok(),
    });
    Some(Heading {
        name,
        assertion,
        length: 2,
        is_indented: false,
    })
}

fn failure(heading: Heading, lines: &[&str], at: usize) -> RawFailure {
    let start = at + heading.length;
    let mut message = Message::default();
    let mut frames = Vec::new();
    let mut declared = None;
    let mut end = start;
    while let Some(line) = lines.get(end)
        && !ends_body(&lines[end..])
    {
        let text = line.trim_start();
        if let Some(frame) = rerun_location(text) {
            declared = Some(frame);
            break;
        } else if line.starts_with(' ')
            && let Some(frame) = ruby::frame(text)
        {
            frames.push(frame);
        } else if !text.is_empty() {
            if !frames.is_empty() || (heading.is_indented && end > start && !line.starts_with(' '))
            {
                break;
            }
            let wrappers = ["Minitest::Assertion:", "Minitest::UnexpectedError:"];
            let text = wrappers
                .iter()
                .find_map(|wrapper| text.strip_prefix(wrapper))
                .unwrap_or(text);
            message.push(text.trim_start());
        }
        end += 1;
    }
    frames.splice(0..0, heading.assertion);
    let outermost = frames
        .iter()
        .rfind(|frame| frame.is_in_project() && ruby::is_test_file(&frame.file));
    let own = declared.as_ref().or(outermost);
    RawFailure {
        name: heading.name,
        file: own.map(|own| own.file.clone()),
        line: own.and_then(|own| ruby::line_in(&own.file, &frames).or(own.line)),
        message: message.text(),
        frames,
        span: at..end,
        ..RawFailure::default()
    }
}

fn ends_body(lines: &[&str]) -> bool {
    let Some(line) = lines.first() else {
        return true;
    };
    is_start(line)
        || is_finish(line)
        || is_spec_result(line)
        || line.ends_with("Skipped:")
        || line.contains("[MinitestRetry]")
        || totals(line).is_some()
        || starts_a_failure(lines)
}

/// Rails ends each failure with the command that runs it again.
fn rerun_location(line: &str) -> Option<Frame> {
    let parts = regex!(r"^(?:\S*rails test|bin/test) (\S+):(\d+)$").captures(line)?;
    Some(Frame::at(&parts[1], &parts[2]))
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUN: &str = "# Running:\nFinished in 1s\n  1) Failure:\ntest_pay(CartTest) [test/cart_test.rb:4]:\nno\n\n2 tests, 2 assertions, 1 failures, 0 errors, 0 skips\n";

    fn read(text: &str) -> RunnerOutput {
        parse(&text.lines().collect::<Vec<_>>())
    }

    #[test]
    fn every_reporter_gives_the_same_name_and_message() {
        for log in [
            RUN,
            " FAIL CartTest#test_pay (0.01s)\n        no\n        test/cart_test.rb:4:in 'CartTest#test_pay'",
            " FAIL[\"test_pay\", CartTest, 0.1]\n test_pay#CartTest (0.10s)\n        no\n\n====|",
            "CartTest\n  test_add     PASS (0.00s)\nnoise\n  test_pay     FAIL (0.00s)\n        no",
        ] {
            let failed = read(log).failed;
            assert_eq!(
                (&*failed[0].name, &*failed[0].message),
                ("CartTest#test_pay", "no"),
                "{log}"
            );
        }
    }

    #[test]
    fn a_run_without_totals_is_unfinished() {
        assert!(!read(RUN).unfinished);
        assert!(read(&format!("# Running:\n..Killed\n{RUN}")).unfinished);
    }

    #[test]
    fn a_second_reporters_totals_are_not_counted_again() {
        let output = read(&format!(
            "{RUN}Finished in 1s\n2 runs, 2 assertions, 1 failures, 0 errors, 0 skips"
        ));
        assert_eq!((output.counted, output.ran), (1, Some(2)));
    }
}
