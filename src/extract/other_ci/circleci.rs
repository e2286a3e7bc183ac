//! CircleCI: each step is a shebang, its command, and its output from a terminal, with CRLF.

use super::traces::looks_like_a_command;
use super::transcript::Transcript;
use super::{Wrapper, exit_code};
use crate::extract::log::{CleanLine, Hint};
use crate::text::regex;

const EXITED: &str = "Exited with code exit status ";

pub(super) fn prints(line: &str) -> bool {
    starts_a_step(line) || line.starts_with(EXITED)
}

#[derive(Default)]
pub(super) struct CircleCi {
    /// Only output ends in CRLF.
    marks_output: bool,
}

impl Wrapper for CircleCi {
    fn read(&mut self, mut lines: &[CleanLine], transcript: &mut Transcript) {
        while let Some((line, rest)) = lines.split_first() {
            lines = rest;
            let text = line.text;
            // A step may print a script, which then has the line ends of its output.
            if starts_a_step(text) && !(self.marks_output && line.hint == Hint::CarriageReturn) {
                self.marks_output = line.hint != Hint::CarriageReturn;
                transcript.pass();
                lines = read_the_command(rest, transcript);
            } else if let Some(code) = text.strip_prefix(EXITED) {
                // After a signal, the step has failed already.
                if transcript.failures == 0 || !transcript.is_empty() {
                    transcript.fail(exit_code(code));
                }
            } else if let Some(signal) = signal_in(text) {
                transcript.fail(if signal == "killed" { 137 } else { 255 });
            } else if text.starts_with("Too long with no output") || is_an_abort(text) {
                transcript.stop(text);
            } else if !text.starts_with("CircleCI received exit code ") {
                transcript.output(text, line.marker);
            }
        }
    }
}

fn starts_a_step(line: &str) -> bool {
    line.starts_with("#!/") && regex!(r"^#!/\S+(?: \S+)*? -e?o pipefail$").is_match(line)
}

fn signal_in(line: &str) -> Option<&str> {
    let signal = line.strip_prefix("Received ")?.strip_suffix(" signal")?;
    signal.strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])
}

fn is_an_abort(line: &str) -> bool {
    matches!(line, "Build was canceled" | "Step was canceled")
        || line.starts_with("Build timed out")
}

/// Returns the lines after it.
fn read_the_command<'a, 'b>(
    lines: &'a [CleanLine<'b>],
    transcript: &mut Transcript,
) -> &'a [CleanLine<'b>] {
    let is_output = |line: &CleanLine| line.hint == Hint::CarriageReturn;
    let ends_it = |line: &CleanLine| starts_a_step(line.text) || line.text.starts_with(EXITED);
    let end = lines
        .iter()
        .position(|line| is_output(line) || ends_it(line));
    if let Some(end) = end
        && end > 0
        && is_output(&lines[end])
        && !lines[end].text.starts_with(EXITED)
    {
        for line in lines[..end].iter().filter(|line| !line.text.is_empty()) {
            transcript.script(line.text);
        }
        return &lines[end..];
    }
    // The file was saved with one kind of line end, so the command's end can only be guessed.
    let Some((first, rest)) = lines.split_first().filter(|(first, _)| !ends_it(first)) else {
        return lines;
    };
    transcript.script(first.text);
    for line in rest
        .iter()
        .take_while(|line| looks_like_a_command(line.text))
    {
        transcript.script(line.text);
    }
    rest
}
