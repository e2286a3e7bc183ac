//! Prow: the output of one script, and lines of JSON from the entrypoint that ran it.

use super::traces::Traces;
use super::transcript::Transcript;
use super::{Wrapper, exit_code};
use crate::extract::log::{CleanLine, Marker};
use crate::text::regex;

const ENTRYPOINT: &str = r#"{"component":"entrypoint""#;
const FAILED: &str = "Error executing test process";

pub(super) fn prints(line: &str) -> bool {
    line.ends_with('}') && line.contains(ENTRYPOINT)
}

#[derive(Default)]
pub(super) struct Prow {
    traces: Traces,
    /// Kubernetes' images stop Docker after the job, and say much about it.
    is_stopping_docker: bool,
}

impl Wrapper for Prow {
    fn read(&mut self, lines: &[CleanLine], transcript: &mut Transcript) {
        for (at, line) in lines.iter().enumerate() {
            self.read_line(line.text, lines.get(at + 1), transcript);
        }
    }
}

impl Prow {
    pub fn read_line(&mut self, line: &str, next: Option<&CleanLine>, transcript: &mut Transcript) {
        if prints(line)
            && let Some((output, event)) = line.split_once(ENTRYPOINT)
        {
            if !output.is_empty() {
                transcript.output(output, Marker::None);
            }
            // More than one process failed, so the last command is not all.
            if next.is_some_and(|next| prints(next.text)) {
                transcript.suspect_earlier_commands();
            }
            *self = Self::default();
            read_event(event, transcript);
        } else if self.is_stopping_docker || line == "Cleaning up after docker in docker." {
            self.is_stopping_docker = line != "Done cleaning up after docker in docker.";
        } else if let Some(command) = self.traces.command_in(line, transcript) {
            transcript.start();
            transcript.script(command);
        } else if !is_of_a_helper(line) {
            transcript.output(line, Marker::None);
        }
    }
}

fn is_of_a_helper(line: &str) -> bool {
    const STARTS: [&str; 3] = [
        r#"{"component":"sidecar""#,
        "wrapper.sh] [",
        "error: failed to execute wrapped command: ",
    ];
    STARTS.iter().any(|start| line.starts_with(start))
}

/// The entrypoint's words, if it stopped the process.
pub(super) fn stop_in(event: &str) -> Option<&str> {
    let stop = regex!(r"Process did not finish before \S+ timeout|Entrypoint received interrupt");
    stop.find(event).map(|found| found.as_str())
}

fn read_event(event: &str, transcript: &mut Transcript) {
    if let Some(words) = stop_in(event) {
        return transcript.stop(words);
    }
    if !event.contains(FAILED) {
        return;
    }
    match event.split_once("exit status ") {
        Some((_, code)) => transcript.fail(exit_code(code)),
        None if event.contains("signal: killed") => transcript.fail(137),
        None => transcript.fail(1),
    }
}
