//! `skill install`: the skills for coding agents, which are embedded in the binary.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::{CliError, CliResult, files, output};
use crate::disk;
use crate::report::InstalledSkills;
use crate::repository::git;

struct Skill {
    name: &'static str,
    text: &'static str,
    /// Claude Code shows it beside the command. The open format has no such field, so only its copy
    /// gets one.
    argument_hint: &'static str,
}

const SKILLS: &[Skill] = &[
    Skill {
        name: "ci-flake-classifier",
        text: include_str!("../../skills/ci-flake-classifier/SKILL.md"),
        argument_hint: "<PR> [--deep] [--since Nd]",
    },
    Skill {
        name: "flaky-test-quarantine",
        text: include_str!("../../skills/flaky-test-quarantine/SKILL.md"),
        argument_hint: "sweep | <test name>",
    },
];

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Write the skills to .agents/skills and .claude/skills of this repository
    Install {
        /// Install them in your home folder, for every repository
        #[arg(long)]
        user: bool,
    },
}

pub(super) fn run(Command::Install { user }: &Command) -> CliResult<ExitCode> {
    let root = if *user {
        etcetera::home_dir().map_err(|_| {
            CliError::new("The home folder is not known. Set HOME, or leave out --user.")
        })?
    } else {
        git::top().unwrap_or_else(|| PathBuf::from("."))
    };
    let mut written = Vec::new();
    for skill in SKILLS {
        let hinted = skill.text.replacen(
            "\ndescription:",
            &format!("\nargument-hint: \"{}\"\ndescription:", skill.argument_hint),
            1,
        );
        written.push(install(&root.join(".agents"), skill.name, skill.text)?);
        written.push(install(&root.join(".claude"), skill.name, &hinted)?);
    }
    if output::is_terminal() {
        output::print(
            &written
                .iter()
                .map(|path| format!("Wrote {path}\n"))
                .collect::<String>(),
        )
    } else {
        output::print_json(&InstalledSkills { installed: written })
    }
}

fn install(agent_folder: &Path, name: &str, text: &str) -> CliResult<String> {
    let folder = agent_folder.join("skills").join(name);
    disk::create_folder(&folder)?;
    let path = folder.join("SKILL.md");
    files::write(&path, text)?;
    Ok(path.display().to_string())
}
