//! Collects a job's commands, and writes them as steps of GitHub Actions once their outcome is known.

use super::checkout::{with_a_neutral_checkout, without_the_folder};
use super::traces::tidies_up;
use crate::extract::log::{CleanText, END_OF_THE_JOB, Marker};
use crate::extract::problems::{Gravity, gravity};

/// The title of a step whose command is not known, or is one of several.
const UNNAMED: &str = "the script";
/// A build may use many agents. Only the latest folders are looked for.
const MAX_FOLDERS: usize = 8;
pub(crate) const STOPPED: &str = "the job was stopped before its end, so more may have failed";
const KILLED: &str = "a process was killed, perhaps for want of memory";
const CANCELLED: &str = "The operation was canceled.";

#[derive(Default)]
pub(super) struct Transcript {
    written: CleanText,
    /// Those whose outcome is not known yet.
    commands: Vec<Command>,
    /// The first of `commands` began in an earlier stretch, which has its header.
    is_continued: bool,
    /// The last of `commands` may have run after the one that failed.
    suspects_earlier_commands: bool,
    /// What the system said as it stopped the job. It replaces the next exit code.
    stop: Option<String>,
    was_stopped: bool,
    folders: Vec<String>,
    pub failures: usize,
    /// Why the failures that the log shows may not be all.
    pub doubt: Option<&'static str>,
}

#[derive(Default)]
struct Command {
    title: Option<String>,
    script: Vec<String>,
    output: Vec<(String, Marker)>,
}

impl Command {
    fn gravity(&self) -> Gravity {
        let lines: Vec<&str> = self.output.iter().map(|(text, _)| text.as_str()).collect();
        gravity(&lines)
    }

    fn is_empty(&self) -> bool {
        self.script.is_empty() && self.output.iter().all(|(text, _)| text.is_empty())
    }

    fn joined(mut commands: Vec<Self>) -> Self {
        if commands.len() == 1 {
            return commands.remove(0);
        }
        let mut all = Self {
            title: Some(UNNAMED.to_owned()),
            ..Self::default()
        };
        for command in commands {
            all.script.extend(command.script);
            all.output.extend(command.output);
        }
        all
    }
}

impl Transcript {
    /// Starts the next command. That says nothing yet of how the one before it went.
    pub fn start(&mut self) {
        self.commands.push(Command::default());
    }

    /// For a command whose script the log does not show.
    pub fn name(&mut self, title: &str) {
        self.current().title = Some(title.to_owned());
    }

    pub fn script(&mut self, line: &str) {
        let line = self.neutral(line);
        self.current().script.push(line);
    }

    pub fn output(&mut self, line: &str, marker: Marker) {
        // Any other marker could start a step, and hide the lines before it.
        let marker = match marker {
            Marker::Error | Marker::Warning => marker,
            _ => Marker::None,
        };
        let line = self.neutral(line);
        self.current().output.push((line, marker));
    }

    pub fn checks_out_to(&mut self, folder: &str) {
        let folder = folder.trim_end_matches(['/', '\\']);
        // A short one, such as `/src`, is a part of other paths too.
        let is_distinct = folder.matches(['/', '\\']).count() > 1;
        if !is_distinct || self.folders.iter().any(|known| known == folder) {
            return;
        }
        self.folders.truncate(MAX_FOLDERS - 1);
        self.folders.insert(0, folder.to_owned());
    }

    pub fn suspect_earlier_commands(&mut self) {
        self.suspects_earlier_commands = true;
    }

    /// Whether nothing has run since the last outcome.
    pub fn is_empty(&self) -> bool {
        !self.is_continued && self.commands.iter().all(Command::is_empty)
    }

    pub fn shows_failed_tests(&self) -> bool {
        let mut commands = self.commands.iter();
        commands.any(|command| command.gravity() == Gravity::Failure)
    }

    /// All commands since the last outcome have passed.
    pub fn pass(&mut self) {
        if self.stop.is_some() {
            return self.fail(1);
        }
        for command in std::mem::take(&mut self.commands) {
            self.write_passed(command);
        }
        (self.is_continued, self.suspects_earlier_commands) = (false, false);
    }

    /// One of the commands since the last outcome has failed.
    pub fn fail(&mut self, exit_code: u32) {
        let Some(reason) = self.stop.take() else {
            return self.fail_with(&format!("Process completed with exit code {exit_code}."));
        };
        if reason != CANCELLED {
            self.output(&reason, Marker::Error);
        }
        self.fail_with(CANCELLED);
    }

    /// The machine went away. `line` says so without naming it.
    pub fn lose_the_agent(&mut self, line: &str) {
        self.commands.pop_if(|last| last.is_empty());
        self.fail_with(line);
    }

    /// The system stops the job, for a time limit or because someone aborted it. Commands print
    /// more as they die, so the step stays open.
    pub fn stop(&mut self, line: &str) {
        self.doubt.get_or_insert(STOPPED);
        self.stop_with(line);
    }

    /// The system kills what it has stopped. Any other kill is the job's own failure.
    pub fn note_a_kill(&mut self) {
        if !self.was_stopped {
            self.doubt = Some(KILLED);
        }
    }

    /// Another job's failure may be the cause, or a time limit. So it is no failure of its own,
    /// and yet no flaky test may stand for it.
    pub fn cancel(&mut self) {
        if self.is_continued || self.shows_failed_tests() {
            self.doubt.get_or_insert(STOPPED);
        }
        self.stop_with(CANCELLED);
    }

    fn stop_with(&mut self, line: &str) {
        if !self.was_stopped {
            (self.stop, self.was_stopped) = (Some(line.to_owned()), true);
        }
    }

    /// The lines so far were read as they were printed.
    pub fn continue_a_step(&mut self) {
        self.is_continued = true;
    }

    /// What has been written, with the open commands as a step that goes on.
    pub fn take_stretch(&mut self) -> CleanText {
        if !self.commands.is_empty() {
            let open = Command::joined(std::mem::take(&mut self.commands));
            self.write(open);
            self.is_continued = true;
        }
        std::mem::take(&mut self.written)
    }

    pub fn finish(&mut self) -> CleanText {
        if self.stop.is_some() {
            self.fail(1);
        }
        if self.is_empty() {
            self.written.add(END_OF_THE_JOB, Marker::None);
        } else {
            self.write_up_to_the_last_step();
        }
        std::mem::take(&mut self.written)
    }

    fn fail_with(&mut self, line: &str) {
        self.write_up_to_the_last_step();
        self.written.add(line, Marker::Error);
        self.failures += 1;
    }

    /// The last step is the last command, or all of them where an earlier one may be what failed.
    fn write_up_to_the_last_step(&mut self) {
        let mut commands = std::mem::take(&mut self.commands);
        if self.can_blame_the_last_of(&commands) {
            let last = commands.split_off(commands.len() - 1);
            for command in std::mem::replace(&mut commands, last) {
                self.write_passed(command);
            }
        }
        self.write(Command::joined(commands));
        self.suspects_earlier_commands = false;
    }

    fn can_blame_the_last_of(&self, commands: &[Command]) -> bool {
        let Some((last, earlier)) = commands.split_last() else {
            return false;
        };
        if earlier.is_empty() || self.is_continued || self.suspects_earlier_commands {
            return false;
        }
        let its_gravity = last.gravity();
        let may_tidy_up = last.script.first().is_none_or(|line| tidies_up(line));
        if may_tidy_up && its_gravity < Gravity::Failure {
            return false;
        }
        earlier.iter().all(|its| its.gravity() <= its_gravity)
    }

    fn write_passed(&mut self, mut command: Command) {
        for (_, marker) in &mut command.output {
            if *marker == Marker::Error {
                *marker = Marker::None;
            }
        }
        self.write(command);
    }

    fn write(&mut self, command: Command) {
        if !std::mem::take(&mut self.is_continued) {
            let title = command.title.as_ref().or(command.script.first());
            let title = title.map_or(UNNAMED, String::as_str);
            self.written.add(&format!("Run {title}"), Marker::Group);
            for line in &command.script {
                self.written.add(line, Marker::None);
            }
            self.written.add("shell: sh", Marker::None);
            self.written.add("", Marker::EndGroup);
        }
        for (line, marker) in &command.output {
            self.written.add(line, *marker);
        }
    }

    fn current(&mut self) -> &mut Command {
        if self.commands.is_empty() {
            self.start();
        }
        let last = self.commands.len() - 1;
        &mut self.commands[last]
    }

    fn neutral(&self, line: &str) -> String {
        let mut line = line.to_owned();
        for folder in &self.folders {
            if line.contains(folder) {
                line = without_the_folder(&line, folder);
            }
        }
        with_a_neutral_checkout(&line).into_owned()
    }
}
