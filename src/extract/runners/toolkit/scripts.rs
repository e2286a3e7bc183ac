//! The folder in which a package manager or make says that it started a runner.

use std::ops::Range;

use crate::text::regex;

/// The scripts of a step that ran one runner once, in a folder that the log names.
pub(in crate::extract::runners) struct Scripts<'a>(Vec<(Range<usize>, &'a str)>);

impl<'a> Scripts<'a> {
    /// `program` starts the runner, and `is_totals` knows the line that it prints once in a run.
    pub fn running(program: &str, is_totals: fn(&str) -> bool, lines: &[&'a str]) -> Self {
        let starts: Vec<(usize, Option<&str>)> = lines
            .iter()
            .enumerate()
            .filter_map(|(at, line)| Some((at, banner(line)?)))
            .collect();
        let ends = starts.iter().skip(1).map(|(at, _)| *at);
        let mut scripts = Vec::new();
        for (&(start, folder), end) in starts.iter().zip(ends.chain([lines.len()])) {
            let output = &lines[start + 1..end];
            let starts_it = output
                .first()
                .is_some_and(|echo| starts_here(program, echo));
            // A second run may be any later command's, in any folder.
            if !starts_it || output.iter().filter(|line| is_totals(line)).count() != 1 {
                continue;
            }
            let folder = folder.or_else(|| output.iter().find_map(|line| failed_in(line)));
            scripts.extend(folder.map(|folder| (start..end, folder)));
        }
        Self(scripts)
    }

    /// The folder of the script that printed this line.
    pub fn folder_at(&self, line: usize) -> Option<&'a str> {
        let position = self.0.partition_point(|(lines, _)| lines.end <= line);
        let (lines, folder) = self.0.get(position)?;
        lines.contains(&line).then_some(*folder)
    }
}

/// Whether the line starts a script or ends make's stay in a folder, and the folder if it names one.
fn banner(line: &str) -> Option<Option<&str>> {
    let shape = if line.starts_with("> ") {
        regex!(r"^> \S+@\S* \S+(?: (.+))?$")
    } else if line.starts_with("make") {
        regex!(r"^make(?:\[\d+\])?: (?:Entering directory [`'](.+)'|Leaving directory .*)$")
    } else {
        return None;
    };
    Some(shape.captures(line)?.get(1).map(|folder| folder.as_str()))
}

/// Whether an echoed command runs `program` without moving to another folder.
fn starts_here(program: &str, command: &str) -> bool {
    let moves = regex!(
        r"\b(?:cd|pushd|docker|lerna|workspaces?)\b| (?:-[CFrw]|--(?:cwd|dir|directory|prefix|filter|recursive))\b"
    );
    let words: Vec<&str> = command.split([' ', '/']).collect();
    words
        .iter()
        .position(|word| *word == program)
        .is_some_and(|at| !moves.is_match(&words[..at].join(" ")))
}

/// npm names the folder only when the script fails.
fn failed_in(line: &str) -> Option<&str> {
    [
        "npm error path ",
        "npm ERR! path ",
        "npm ERR!   at location: ",
    ]
    .iter()
    .find_map(|start| line.strip_prefix(start))
}
