//! OpenShift's Prow: the log is ci-operator's, which quotes the output of what failed.

use super::Wrapper;
use super::prow::{self, Prow};
use super::transcript::Transcript;
use crate::extract::log::{CleanLine, Marker};
use crate::text::regex;

pub(super) fn prints(line: &str) -> bool {
    after_the_level(line).is_some_and(is_the_operators)
}

#[derive(Default)]
pub(super) struct CiOperator {
    /// The container or the image build that is being quoted.
    quote: Option<Quote>,
    /// How many of those no line of the summary has claimed yet.
    unclaimed_quotes: usize,
    failed_steps: usize,
}

struct Quote {
    script: Prow,
    /// Only its first line has the operator's prefix.
    has_begun: bool,
    failures_before: usize,
}

impl Wrapper for CiOperator {
    fn read(&mut self, lines: &[CleanLine], transcript: &mut Transcript) {
        for (at, line) in lines.iter().enumerate() {
            let message = after_the_level(line.text);
            if let Some(message) = message.filter(|message| is_the_operators(message)) {
                self.end_the_quote(transcript);
                self.read_message(message, transcript);
            } else if let Some(quote) = &mut self.quote {
                let text = match message {
                    Some(message) if !quote.has_begun => message,
                    _ => line.text,
                };
                quote.has_begun = true;
                note_the_checkout(text, transcript);
                quote.script.read_line(text, lines.get(at + 1), transcript);
                if transcript.failures > quote.failures_before {
                    self.quote = None;
                }
            } else {
                self.read_summary(message.unwrap_or(line.text), transcript);
            }
        }
    }

    fn finish(&mut self, transcript: &mut Transcript) {
        self.end_the_quote(transcript);
        if self.failed_steps > transcript.failures {
            transcript.doubt = Some("a step failed, and the log does not quote its output");
        }
    }
}

impl CiOperator {
    fn read_message(&mut self, message: &str, transcript: &mut Transcript) {
        if message.starts_with("Logs for container ") || message.ends_with("printing logs:") {
            self.unclaimed_quotes += 1;
            self.quote = Some(Quote {
                script: Prow::default(),
                has_begun: false,
                failures_before: transcript.failures,
            });
        } else if regex!(r"^Step \S+ failed after ").is_match(message) {
            self.failed_steps += 1;
        } else if message.starts_with("Reporting job state 'aborted'") {
            transcript.stop("The job was aborted");
        } else if message.starts_with("Reporting job state 'failed'") && transcript.failures == 0 {
            transcript.fail(1);
        }
    }

    /// The summary has a line for each step that failed. One without a quote is a failure of its own.
    fn read_summary(&mut self, line: &str, transcript: &mut Transcript) {
        if prow::prints(line) {
            match prow::stop_in(line) {
                Some(words) => transcript.stop(words),
                None if transcript.failures == 0 && line.contains("\"error\"") => {
                    transcript.fail(1)
                }
                None => {}
            }
            return;
        }
        let Some(reason) = line.trim_start().strip_prefix("* could not ") else {
            return;
        };
        let had_output = regex!(r"ContainerFailed|the build \S+ failed").is_match(reason);
        if had_output && self.unclaimed_quotes > 0 {
            self.unclaimed_quotes -= 1;
            return;
        }
        if !had_output {
            let reason = regex!(r"\bci-op-[a-z0-9]+").replace_all(reason, "ci-op");
            transcript.output(&format!("could not {reason}"), Marker::Error);
        }
        transcript.fail(1);
    }

    fn end_the_quote(&mut self, transcript: &mut Transcript) {
        if self.quote.take().is_some() {
            transcript.fail(1);
        }
    }
}

/// What follows `INFO[2026-01-02T03:04:05Z] `.
fn after_the_level(line: &str) -> Option<&str> {
    let (level, rest) = line.split_at_checked(5)?;
    if !matches!(level, "INFO[" | "WARN[" | "ERRO[" | "DEBU[" | "FATA[") {
        return None;
    }
    let (time, message) = rest.split_once(']')?;
    time.ends_with('Z')
        .then(|| message.strip_prefix(' ').unwrap_or(message))
}

/// The programs under test may log in the same form.
fn is_the_operators(message: &str) -> bool {
    regex!(concat!(
        r"^(?:ci-operator version |Running step \S+\.$|Logs for container \S+ in pod \S+:$|Build \S+ failed, printing logs:$",
        r"|Step (?:phase )?\S+ (?:failed|succeeded) after |Ran for \d\S*$|Some steps failed:$|Reporting job state ')",
    ))
    .is_match(message)
}

/// The operator's images hold the repository under Go's old source folder.
fn note_the_checkout(line: &str, transcript: &mut Transcript) {
    if line.contains("/go/src/")
        && let Some(found) =
            regex!(r#"(?:^|[\s'"(])(/go/src/github\.com/[\w.-]+/[\w.-]+)"#).captures(line)
    {
        transcript.checks_out_to(&found[1]);
    }
}
