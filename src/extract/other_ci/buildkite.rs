//! Buildkite: the agent opens a group for each phase of a job, and echoes commands after a prompt.

use super::traces::looks_like_a_command;
use super::transcript::Transcript;
use super::{Wrapper, exit_code};
use crate::extract::log::{CleanLine, Hint, Marker};
use crate::text::regex;

const ERROR: &str = "🚨 Error: ";
const COMMAND_ERROR: &str = "user command error: ";
const LOST_AGENT: &str = "Exited with status -1 (agent lost)";

pub(super) fn prints(line: &str) -> bool {
    starts_a_phase(line) || line.starts_with("🚨 Error: The command exited with status ")
}

#[derive(Default)]
pub(super) struct Buildkite {
    /// Yarn echoes scripts after `$ ` too. Without colour, only a phase's first is the agent's.
    awaits_a_command: bool,
    /// Later lines of a command have no prompt.
    is_in_a_command: bool,
}

impl Wrapper for Buildkite {
    fn read(&mut self, lines: &[CleanLine], transcript: &mut Transcript) {
        for line in lines {
            let is_prompted = line.hint == Hint::Prompt || self.awaits_a_command;
            if is_prompted && let Some(command) = line.text.strip_prefix("$ ") {
                transcript.start();
                transcript.script(command);
                (self.awaits_a_command, self.is_in_a_command) = (false, true);
            } else if !self.read_the_agents(line.text, transcript) {
                self.awaits_a_command = false;
                self.is_in_a_command &= looks_like_a_command(line.text);
                if self.is_in_a_command {
                    transcript.script(line.text);
                }
                transcript.output(line.text, line.marker);
            }
        }
    }
}

impl Buildkite {
    /// Whether the line is the agent's own.
    fn read_the_agents(&mut self, line: &str, transcript: &mut Transcript) -> bool {
        let is_an_error = line.starts_with(ERROR) || line.starts_with(COMMAND_ERROR);
        if is_an_error && line.ends_with("signal: killed") {
            transcript.note_a_kill();
        }
        if starts_a_phase(line) {
            let is_late = regex!(r"post-command|artifact|pre-exit").is_match(line);
            if is_late && transcript.failures == 0 {
                transcript.suspect_earlier_commands();
            } else {
                transcript.pass();
            }
            self.awaits_a_command = true;
        } else if let Some(error) = line.strip_prefix(ERROR) {
            read_error(error, transcript);
        } else if line.starts_with("# Received cancellation signal") {
            transcript.cancel();
        } else if line.ends_with(LOST_AGENT) {
            transcript.lose_the_agent(LOST_AGENT);
        } else if let Some(folder) = line.strip_prefix("# Creating \"") {
            transcript.checks_out_to(folder.trim_end_matches('"'));
        } else {
            return line == "^^^ +++"
                || line.starts_with(COMMAND_ERROR)
                || (line.starts_with("~~~ ") && !line.ends_with('~'));
        }
        true
    }
}

fn starts_a_phase(line: &str) -> bool {
    line.starts_with("~~~ ")
        && regex!(concat!(
            r"^~~~ (?:Preparing (?:working directory|plugins)|Uploading artifacts",
            r"|Running (?:commands?|(?:batch )?script|(?:global|agent|local|repository|plugin) .*hook))$",
        ))
        .is_match(line)
}

fn read_error(error: &str, transcript: &mut Transcript) {
    let status = error.split_once(" exited with status ");
    // The agent says it again for a plugin that ran the command.
    if status.is_some() && transcript.failures > 0 && transcript.is_empty() {
        return;
    }
    if error.contains("interrupted by a signal") {
        transcript.stop(error);
    } else if status.is_none() {
        transcript.output(error, Marker::Error);
    }
    transcript.fail(status.map_or(1, |(_, code)| exit_code(code)));
}
