//! Reads what a command printed as the failed step that it would be in a job's log, so that all
//! that is asked of such a step is asked of it.

use std::collections::BTreeSet;

use super::{Findings, Patterns, Scanner};

pub(crate) struct CommandScanner(Scanner);

pub(crate) struct FailedCommand {
    pub findings: Findings,
    /// These had failures, and give no total of their tests, or one that is known to fall short.
    pub runners_without_a_total: BTreeSet<String>,
}

impl CommandScanner {
    pub fn new(command_line: &str, patterns: &Patterns) -> Self {
        let script = without_markers(command_line.replace('\r', "\n").as_bytes());
        let mut scanner = Scanner::new(patterns);
        scanner.feed(b"##[group]Run the command\n");
        scanner.feed(&script);
        scanner.feed(b"\nshell: sh\n##[endgroup]\n");
        Self(scanner)
    }

    /// A piece should end where a line does.
    pub fn feed(&mut self, lines: &[u8]) {
        self.0.feed(&without_markers(lines));
    }

    pub fn finish(mut self, exit_code: u8) -> FailedCommand {
        let end = format!(
            "\n##[error]Process completed with exit code {exit_code}.\n\
             Cleaning up orphan processes\n"
        );
        self.0.feed(end.as_bytes());
        let mut log = self.0.finish_job();
        let runners_without_a_total = std::mem::take(&mut log.runners_without_a_total);
        // A later step is the one that failed only if the output itself seemed to start it.
        let has_one_step = log.steps.first().is_some_and(|step| step.has_failed);
        let mut findings = log.findings(&[]);
        if !has_one_step {
            findings.unaccounted = Some("its output reads like several steps of a job".to_owned());
        }
        FailedCommand {
            findings,
            runners_without_a_total,
        }
    }
}

/// A marker of the Actions runner could start another step, and hide the lines before it.
fn without_markers(text: &[u8]) -> Vec<u8> {
    let mut plain = text.to_vec();
    for marker in ["##[group]", "##[endgroup]", "##[section]"] {
        for at in memchr::memmem::find_iter(text, marker) {
            plain[at] = b' ';
        }
    }
    plain
}
