//! What kind of command a step ran.

use super::ending::Ending;
use super::servers::names_a_local_server;
use super::shell::{is_inert, whole_commands_in};
use crate::extract::log::Step;
use crate::extract::patterns::{COMMANDS, CommandKind, LineKind};
use crate::text::regex;

/// These prepare for another command or tidy up after it, and run nothing of the project's.
const CHORES: &[&str] = &[
    "cd", "pushd", "popd", "export", "mkdir", "rm", "mv", "cp", "ln", "chmod", "tar", "unzip",
    "tee", "gpg", "apt-key", "sleep", "ls", "which", "break",
];

/// The id of the pattern by which the step's action or script is of this kind.
pub(super) fn runs(step: &Step, kind: CommandKind) -> Option<&'static str> {
    let mut commands = step.header.iter().take(1).chain(step.script());
    commands.find_map(|line| id_of(line, kind))
}

/// The same, if the step's script does nothing but install, download or upload.
pub(super) fn only_installs(step: &Step) -> Option<&'static str> {
    only_runs(&step.script().join("\n"), CommandKind::Install)
}

/// The same for the command that Docker or Travis says has failed.
pub(super) fn failed_in_installing(ending: &Ending) -> Option<&'static str> {
    let failed = regex!(concat!(
        r#"\bprocess "/bin/\w+ (?:-\w+ (?:pipefail )?)+(.*)" did not complete successfully"#,
        r#"|^The command '/bin/\w+ -c (.*)' returned a non-zero"#,
        r#"|^The command "(?:eval |travis_retry )?(.*)" (?:failed and )?exited with [1-9]"#,
    ));
    let last_lines = ending.lines.iter().rev();
    let mut exits = last_lines.filter(|line| line.kind == LineKind::Exit);
    let groups = exits.find_map(|line| failed.captures(line.text))?;
    let command = groups.iter().skip(1).flatten().next()?;
    only_runs(
        &command.as_str().replace("\\\"", "\""),
        CommandKind::Install,
    )
}

/// The id of the pattern by which `script` runs a command of this kind, if its other commands only
/// install or do chores.
pub(super) fn only_runs(script: &str, kind: CommandKind) -> Option<&'static str> {
    if names_a_local_server(script) {
        return None;
    }
    let mut found = None;
    for command in whole_commands_in(script)? {
        let program = command.split(' ').next().unwrap_or_default();
        let is_a_download = matches!(program, "curl" | "wget" | "iwr" | "Invoke-WebRequest")
            && script.contains("https://");
        if let Some(id) = id_of(&command, kind) {
            found = found.or(Some(id));
        } else if is_a_download && kind == CommandKind::Install {
            found = found.or(Some("download-command"));
        } else if !is_a_download && !is_a_chore(program, &command) {
            return None;
        }
    }
    found
}

fn is_a_chore(program: &str, command: &str) -> bool {
    is_inert(program)
        || CHORES.contains(&program)
        || command.ends_with(" --version")
        || command.starts_with("apt-get clean")
        || command.contains(" -m venv ")
        || command.ends_with("/activate")
        || id_of(command, CommandKind::Install).is_some()
}

fn id_of(command: &str, kind: CommandKind) -> Option<&'static str> {
    let found = COMMANDS
        .candidates(command)
        .find(|pattern| pattern.meaning.runs == kind && pattern.is_match(command));
    found.map(|pattern| pattern.id.as_str())
}
