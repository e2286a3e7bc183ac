//! Jenkins: one log for all of a build's stages.
//!
//! It does not mark the step that failed. A failure is printed where it is caught, or else at the
//! very end, after the skipped stages and the `post` actions. So the commands of the last stage that
//! ran stay open until another stage runs one.

mod lines;

use super::traces::Traces;
use super::transcript::Transcript;
use super::{Wrapper, exit_code};
use crate::extract::log::{CleanLine, Marker};
use crate::text::regex;
use lines::{
    ends_a_freestyle_step, loses_the_agent, misses_a_gate, runs_a_script, starts_a_freestyle_step,
    stop_in, workspace_in,
};

const ENGINE: &str = "[Pipeline] ";
const EXITED: &str = "ERROR: script returned exit code ";
const LOST_AGENT: &str = "Agent was removed";
/// Of a step that runs no script, only the last lines are kept.
const MAX_LINES_ASIDE: usize = 400;

pub(super) fn prints(line: &str) -> bool {
    line.starts_with(ENGINE) || line.starts_with(EXITED) || ends_a_freestyle_step(line)
}

#[derive(Default)]
pub(super) struct Jenkins {
    speaker: Speaker,
    traces: Traces,
    /// The next line may be the trace of a script's first command.
    awaits_a_command: bool,
    /// Lines start with the time of day.
    has_a_clock: bool,
    /// A stage has begun, and has run no script yet.
    is_in_a_new_stage: bool,
    is_in_post_actions: bool,
    /// The output of the last step that is no script, or of the `post` actions.
    aside: Vec<String>,
    /// An error that the engine has begun to print.
    complaint: Vec<String>,
    /// The open commands passed, and yet the build is red for them.
    is_unstable: bool,
    has_lost_contact: bool,
    has_lost_an_agent: bool,
    is_green: bool,
    /// How many of the transcript's failures are stages that went on after their tests had failed.
    unstable_stages: usize,
    has_finished: bool,
    parallel: Parallel,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Speaker {
    #[default]
    Script,
    OtherStep,
    /// Between steps, only the engine prints.
    Engine,
}

#[derive(Default)]
struct Parallel {
    depth: usize,
    is_failing: bool,
    /// Its failure is printed once more at the end.
    has_failed: bool,
}

impl Wrapper for Jenkins {
    fn read(&mut self, lines: &[CleanLine], transcript: &mut Transcript) {
        let last = lines.iter().rfind(|line| !line.text.is_empty());
        self.is_green = last.is_some_and(|line| line.text.ends_with("Finished: SUCCESS"));
        for line in lines {
            let text = self.without_the_clock(line.text);
            if let Some(step) = text.strip_prefix(ENGINE) {
                self.settle_the_complaint(transcript);
                self.read_step(step, transcript);
            } else if !self.read_the_engines(text, transcript) {
                self.read_output(text, transcript);
            }
        }
    }

    fn finish(&mut self, transcript: &mut Transcript) {
        self.settle_the_complaint(transcript);
        if self.parallel.depth > 0 {
            self.parallel.is_failing = true;
            self.end_parallel(transcript);
        }
    }

    fn reaches_its_end(&self) -> bool {
        self.has_finished
    }
}

impl Jenkins {
    fn without_the_clock<'a>(&mut self, line: &'a str) -> &'a str {
        if !self.has_a_clock && !self.awaits_a_command {
            return line;
        }
        let Some(clock) = regex!(r"^\[?\d\d:\d\d:\d\d\]?(?: {1,2}|$)").find(line) else {
            return line;
        };
        let rest = &line[clock.end()..];
        self.has_a_clock |= rest.starts_with("+ ");
        if self.has_a_clock { rest } else { line }
    }

    fn read_step(&mut self, step: &str, transcript: &mut Transcript) {
        if step == "parallel" && !self.is_in_post_actions {
            if self.parallel.depth == 0 {
                self.end_the_stage(transcript);
            }
            self.parallel.depth += 1;
        } else if self.parallel.depth > 0 {
            if step == "// parallel" {
                self.parallel.depth -= 1;
                if self.parallel.depth == 0 {
                    self.end_parallel(transcript);
                }
            }
        } else if let Some(stage) = step.strip_prefix("{ (") {
            self.is_in_post_actions = stage.starts_with("Declarative: Post Actions");
            // A scripted pipeline runs such a stage after a failure too.
            if regex!(r"(?i)clean|tear ?down|^post\b|notif|final|archiv").is_match(stage) {
                transcript.suspect_earlier_commands();
            } else {
                self.is_in_a_new_stage = true;
            }
            self.speaker = Speaker::Engine;
        } else if step.starts_with(['}', '/']) || step == "End of Pipeline" {
            self.speaker = Speaker::Engine;
        } else if !self.is_in_post_actions && runs_a_script(step) {
            self.start_a_script(transcript);
        } else {
            if !self.is_in_post_actions {
                self.aside.clear();
            }
            self.is_unstable |= !self.is_green && step == "unstable";
            self.speaker = Speaker::OtherStep;
        }
    }

    fn start_a_script(&mut self, transcript: &mut Transcript) {
        if std::mem::take(&mut self.is_in_a_new_stage) {
            self.end_the_stage(transcript);
        }
        transcript.start();
        self.aside.clear();
        self.traces = Traces::default();
        (self.speaker, self.awaits_a_command) = (Speaker::Script, true);
        self.has_lost_contact = false;
    }

    fn end_the_stage(&mut self, transcript: &mut Transcript) {
        // A script may catch its tests' failure, and set the build's result in silence.
        if self.is_unstable || (!self.is_green && transcript.shows_failed_tests()) {
            self.unstable_stages += 1;
            transcript.suspect_earlier_commands();
            self.fail(1, transcript);
        } else {
            transcript.pass();
        }
    }

    /// Branches print into one another, so nothing says which of them an error belongs to.
    fn end_parallel(&mut self, transcript: &mut Transcript) {
        self.speaker = Speaker::Engine;
        let is_unstable = !self.is_green && transcript.shows_failed_tests();
        if !std::mem::take(&mut self.parallel.is_failing) && !is_unstable {
            return transcript.pass();
        }
        self.parallel.has_failed = true;
        transcript.doubt =
            Some("parallel branches printed into one another, so more may have failed");
        transcript.fail(1);
    }

    /// Whether the line is Jenkins' own, wherever it stands.
    fn read_the_engines(&mut self, line: &str, transcript: &mut Transcript) -> bool {
        if let Some(code) = line.strip_prefix(EXITED) {
            self.fail(exit_code(code), transcript);
        } else if line.starts_with("Failed in branch ") && self.parallel.depth > 0 {
            self.parallel.is_failing = true;
        } else if ends_a_freestyle_step(line) {
            let has_complained = !self.complaint.is_empty();
            self.settle_the_complaint(transcript);
            if !has_complained {
                self.fail(1, transcript);
            }
            self.speaker = Speaker::Engine;
        } else if starts_a_freestyle_step(line) {
            self.is_in_a_new_stage = true;
            self.start_a_script(transcript);
        } else if line == "Post stage" && self.parallel.depth == 0 {
            self.is_in_post_actions = true;
        } else if let Some(
            result @ ("SUCCESS" | "UNSTABLE" | "FAILURE" | "ABORTED" | "NOT_BUILT"),
        ) = line.strip_prefix("Finished: ")
        {
            self.end_the_build(result, transcript);
        } else if misses_a_gate(line) {
            transcript.doubt = Some("a quality gate was missed too");
            return false;
        } else if let Some(words) = stop_in(line) {
            transcript.stop(words);
        } else if let Some(folder) = workspace_in(line) {
            transcript.checks_out_to(folder);
        } else if line.starts_with("Cannot contact ") && line.contains("Exception") {
            self.has_lost_contact = true;
        } else if line == "FATAL: command execution failed" {
            self.speaker = Speaker::Engine;
            return false;
        } else {
            return line == "Sending interrupt signal to process"
                || (line.starts_with("Stage \"") && line.contains("\" skipped due to "))
                || line.ends_with("; cancelling node body");
        }
        true
    }

    fn read_output(&mut self, line: &str, transcript: &mut Transcript) {
        if self.parallel.depth > 0 {
            self.parallel.is_failing |= loses_the_agent(line);
            return transcript.output(line, Marker::None);
        }
        match self.speaker {
            Speaker::Script => {
                let is_first = std::mem::take(&mut self.awaits_a_command);
                if is_first && let Some(command) = line.strip_prefix("+ ") {
                    return transcript.script(command);
                }
                if let Some(command) = self.traces.command_in(line, transcript) {
                    transcript.script(command);
                }
                transcript.output(line, Marker::None);
            }
            _ if !self.complaint.is_empty() || self.starts_a_complaint(line) => {
                if self.complaint.len() < MAX_LINES_ASIDE {
                    self.complaint.push(line.to_owned());
                }
            }
            Speaker::Engine => {}
            Speaker::OtherStep => {
                if self.aside.len() == 2 * MAX_LINES_ASIDE {
                    self.aside.drain(..MAX_LINES_ASIDE);
                }
                self.aside.push(line.to_owned());
            }
        }
    }

    fn starts_a_complaint(&self, line: &str) -> bool {
        let error =
            regex!(r"^(?:ERROR: |FATAL: |Also: |(?:[a-z]\w*\.)+[\w$]*(?:Exception|Error)\b)");
        line.starts_with("Error when executing ")
            || (self.speaker == Speaker::Engine && (error.is_match(line) || loses_the_agent(line)))
    }

    /// A failure that is no exit code: a lost agent, an `error` step, an exception.
    fn settle_the_complaint(&mut self, transcript: &mut Transcript) {
        let complaint = std::mem::take(&mut self.complaint);
        if complaint.is_empty() || self.repeats_a_parallel_failure(transcript) {
            return;
        }
        let is_of_post_actions = complaint[0].starts_with("Error when executing ");
        if complaint.iter().any(|line| loses_the_agent(line)) {
            // The stage's own outcome is still to come.
            if !is_of_post_actions {
                self.lose_the_agent(transcript);
            }
            return;
        }
        if is_of_post_actions {
            transcript.doubt =
                Some("a `post` action failed too, and the log does not say after what");
        }
        transcript.suspect_earlier_commands();
        transcript.start();
        for line in std::mem::take(&mut self.aside) {
            transcript.output(&line, Marker::None);
        }
        let mut messages = complaint.iter().filter(|line| !line.starts_with("Also: "));
        if let Some(message) = messages.find(|line| !line.starts_with([' ', '\t'])) {
            transcript.output(message, Marker::Error);
        }
        self.fail(1, transcript);
    }

    fn repeats_a_parallel_failure(&self, transcript: &Transcript) -> bool {
        self.parallel.has_failed && transcript.is_empty()
    }

    fn fail(&mut self, exit_code: u32, transcript: &mut Transcript) {
        self.is_unstable = false;
        if self.parallel.depth > 0 {
            self.parallel.is_failing = true;
        } else if self.has_lost_contact && exit_code == 255 {
            self.lose_the_agent(transcript);
        } else if !self.repeats_a_parallel_failure(transcript) {
            transcript.fail(exit_code);
        }
    }

    fn lose_the_agent(&mut self, transcript: &mut Transcript) {
        (self.has_lost_an_agent, self.is_unstable) = (true, false);
        transcript.lose_the_agent(LOST_AGENT);
    }

    fn end_the_build(&mut self, result: &str, transcript: &mut Transcript) {
        self.finish(transcript);
        self.parallel.depth = 0;
        (self.speaker, self.has_finished) = (Speaker::Engine, true);
        match result {
            // A build whose agent was removed counts as aborted.
            "ABORTED" | "NOT_BUILT" if !self.has_lost_an_agent => {
                transcript.stop("The build was aborted")
            }
            "FAILURE" if transcript.failures == 0 => {
                transcript.suspect_earlier_commands();
                transcript.fail(1);
            }
            "FAILURE" if transcript.failures == self.unstable_stages => {
                transcript.doubt = Some("failed tests make a build unstable, and this one failed");
                self.end_the_stage(transcript);
            }
            _ => self.end_the_stage(transcript),
        }
    }
}
