//! Azure Pipelines: each task is a section, with a banner before its output.

use super::transcript::Transcript;
use super::{Wrapper, exit_code};
use crate::extract::log::{CleanLine, Marker};
use crate::text::regex;

/// A banner that goes on for longer is output.
const MAX_BANNER_LINES: usize = 12;
const LOST_AGENT: [&str; 2] = [
    "We stopped hearing from agent",
    "The agent has received a shutdown signal",
];

pub(super) fn prints(line: CleanLine) -> bool {
    match line.marker {
        Marker::Section => line.text.starts_with("Starting: "),
        Marker::Error => exit_code_in(line.text).is_some(),
        _ => false,
    }
}

#[derive(Default)]
pub(super) struct Azure {
    task: Task,
    /// A job's log is a section around those of its tasks.
    open_sections: usize,
    has_lost_its_agent: bool,
}

#[derive(Default)]
struct Task {
    name: String,
    part: Part,
    /// A script can write errors and pass. Other tasks write them when they fail.
    is_a_script: bool,
    /// The task said that it made a script, so its name is not its command.
    has_made_a_script: bool,
    has_an_error: bool,
    ends_on_an_error: bool,
    exit_code: Option<u32>,
    lost_agent: Option<&'static str>,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Part {
    Start,
    /// With the number of its lines so far.
    Banner(usize),
    Script,
    #[default]
    Output,
}

impl Wrapper for Azure {
    fn read(&mut self, lines: &[CleanLine], transcript: &mut Transcript) {
        for line in lines {
            let section = (line.marker == Marker::Section).then_some(line.text);
            if let Some(name) = section.and_then(|text| text.strip_prefix("Starting: ")) {
                std::mem::take(&mut self.task).end(transcript);
                self.task.name = name.to_owned();
                self.task.part = Part::Start;
                self.open_sections += 1;
            } else if section.is_some_and(|text| text.starts_with("Finishing: ")) {
                std::mem::take(&mut self.task).end(transcript);
                self.open_sections = self.open_sections.saturating_sub(1);
            } else if line.marker == Marker::Error {
                self.task.read_error(line.text, transcript);
                self.has_lost_its_agent |= self.task.lost_agent.is_some();
            } else if section.is_none() && !line.text.starts_with("##[debug]") {
                self.task.read(*line, transcript);
            }
        }
    }

    fn finish(&mut self, transcript: &mut Transcript) {
        if self.task.has_failed() {
            std::mem::take(&mut self.task).end(transcript);
        }
    }

    fn reaches_its_end(&self) -> bool {
        self.open_sections == 0 || self.has_lost_its_agent
    }
}

impl Task {
    fn read(&mut self, line: CleanLine, transcript: &mut Transcript) {
        let text = line.text;
        match self.part {
            Part::Start if text.starts_with("=====") => self.part = Part::Banner(0),
            Part::Banner(_) if text.starts_with("=====") => self.part = Part::Output,
            Part::Banner(lines) if lines < MAX_BANNER_LINES => {
                self.is_a_script |=
                    regex!(r"^Task +: (?:Bash|Command [Ll]ine|PowerShell)").is_match(text);
                self.part = Part::Banner(lines + 1);
            }
            _ if text.ends_with("= Starting Command Output ===========================") => {
                self.part = Part::Output;
            }
            Part::Script => transcript.script(text),
            _ if text == "Generating script." => self.has_made_a_script = true,
            _ if text == "Script contents:" && self.has_made_a_script => {
                self.name.clear();
                self.part = Part::Script;
            }
            _ if starts_the_shell(text) => {}
            _ => {
                self.part = Part::Output;
                self.ends_on_an_error &= text.is_empty();
                transcript.output(text, line.marker);
            }
        }
    }

    fn read_error(&mut self, text: &str, transcript: &mut Transcript) {
        self.part = Part::Output;
        let stops = regex!(concat!(
            r"^The task has timed out|ran longer than the maximum time",
            r"|^The [Oo]peration (?:was|will be) cancel",
        ));
        if let Some(code) = exit_code_in(text) {
            self.exit_code = Some(code);
        } else if let Some(words) = LOST_AGENT.iter().find(|words| text.starts_with(**words)) {
            self.lost_agent = Some(words);
        } else if stops.is_match(text) {
            // An agent that shuts down cancels its task.
            if self.lost_agent.is_none() {
                transcript.stop(text);
            }
        } else {
            if text.contains("wrote one or more lines to the standard error stream") {
                self.exit_code.get_or_insert(1);
            }
            self.has_an_error = true;
            self.ends_on_an_error = !regex!(r"^\S+\.\w+[:(]\d+").is_match(text);
            transcript.output(text, Marker::Error);
        }
    }

    fn has_failed(&self) -> bool {
        self.exit_code.is_some()
            || self.lost_agent.is_some()
            || self.ends_on_an_error
            || (self.has_an_error && !self.is_a_script)
    }

    fn end(self, transcript: &mut Transcript) {
        let is_named_by_its_command = !self.has_made_a_script
            && self
                .name
                .starts_with(|c: char| c.is_ascii_lowercase() || c == '.');
        if is_named_by_its_command {
            transcript.script(&self.name);
        } else if !self.name.is_empty() {
            transcript.name(&self.name);
        }
        if let Some(line) = self.lost_agent {
            transcript.lose_the_agent(line);
        } else if self.has_failed() {
            transcript.fail(self.exit_code.unwrap_or(1));
        } else {
            transcript.pass();
        }
    }
}

fn exit_code_in(text: &str) -> Option<u32> {
    let (shell, code) = text.split_once(" exited with code '")?;
    matches!(shell, "Bash" | "PowerShell" | "Cmd.exe").then(|| exit_code(code))
}

/// The script's file has a random name.
fn starts_the_shell(text: &str) -> bool {
    text.starts_with("Formatted command: ")
        || (text.contains("_temp")
            && regex!(
                r#"^(?:(?:##)?\[command\]|"|/)\S*(?:bash|pwsh|\.exe)"? .*_temp[/\\][0-9a-f-]{36}\."#
            )
            .is_match(text))
}
