//! Tells the commands that a shell echoes from output that looks like them.

use super::transcript::Transcript;
use crate::text::regex;

/// Follows the output of a script under `set -x`. A diff starts its lines with `+ ` too.
#[derive(Default)]
pub(super) struct Traces {
    has_seen_a_diff: bool,
    follows_a_removal: bool,
}

impl Traces {
    /// The command that `line` echoes. Every line of the script's output must come here.
    pub fn command_in<'a>(
        &mut self,
        line: &'a str,
        transcript: &mut Transcript,
    ) -> Option<&'a str> {
        let follows_a_removal = self.follows_a_removal;
        self.follows_a_removal = line.starts_with("- ");
        self.has_seen_a_diff |= starts_a_diff(line);
        let command = line.strip_prefix("+ ").or(line.strip_prefix("++ "))?;
        if outlives_a_failure(command) || (follows_a_removal && !self.has_seen_a_diff) {
            transcript.suspect_earlier_commands();
        }
        let is_a_command =
            regex!(r"^(?:[a-z./:_'(][^\s@]*|\[\[|\w+\+?=\S*)(?: |$)").is_match(command);
        let is_an_installed_package = regex!(r"^\S+ \d+\.\d+\.\d").is_match(command);
        let is_in_a_diff = self.has_seen_a_diff || follows_a_removal;
        (is_a_command && !is_an_installed_package && !is_in_a_diff).then_some(command)
    }
}

fn starts_a_diff(line: &str) -> bool {
    const STARTS: [&str; 6] = [
        "@@ ",
        "--- a/",
        "- Expected",
        "+ actual - expected",
        "+ expected - actual",
        "AssertionError",
    ];
    STARTS.iter().any(|start| line.starts_with(start))
}

/// Whether a script that runs this command may have gone on after the one that failed it.
fn outlives_a_failure(command: &str) -> bool {
    regex!(concat!(
        r"^(?:(?:exit|return|trap|wait|true|false|:|'\['|\[\[?|\(\()(?: |$)|set \+(?:\w*e|o errexit))",
        r"|^(?:local |export )?(?:\w+=[1-9]\d{0,2}$|\w+\+=|(?i:\w*(?:fail|err|status|result|exit)\w*)=)",
    ))
    .is_match(command)
}

/// Whether the command is one that is run after a failure too.
pub(super) fn tidies_up(command: &str) -> bool {
    regex!(concat!(
        r"(?i)^(?:rm|cp|mv|cat|tail|tar|p?kill|echo|gsutil|aws s3)\b",
        r"|clean_?up|tear_?down|upload|codecov|\b(?:delete|destroy|down|stop|logs|prune|rm)\b",
    ))
    .is_match(command)
}

/// For a script of several lines, whose end the log does not mark.
pub(super) fn looks_like_a_command(line: &str) -> bool {
    let program = regex!(concat!(
        r"^(?:npm|npx|yarn|pnpm|bun|node|make|just|go|cargo|pytest|python3?|tox|uv|poetry|mvn|gradle|bazel",
        r"|bundle|rake|dotnet|docker|bash|sh|cd|[\w.-]*/[\w./-]+\.sh|\./[\w./-]+)(?: |$)",
    ));
    let output = regex!(r"^npm (?i:err|warn|notice|info|http)|^\w+ (?:\w+ )?(?:v\d|version )");
    program.is_match(line) && !output.is_match(line)
}
