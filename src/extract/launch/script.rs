//! A step's script as commands, each with the folder that it ran in. This is no shell: where it
//! cannot follow, the folder is unknown.

use super::{Start, follow};
use crate::text::{file_name, redact};

const MAX_COMMANDS: usize = 40;
const MAX_WORDS: usize = 40;
const MAX_SCRIPT_BYTES: usize = 8_000;
/// A package manager or make echoes a command before it prints much else.
const LINES_WITH_ECHOES: usize = 60;
const MAX_ECHO_BYTES: usize = 500;

/// These run their commands in folders of their own choice.
const TOOLS_THAT_MOVE: &[&str] = &[
    "docker",
    "docker-compose",
    "lerna",
    "nx",
    "podman",
    "ssh",
    "turbo",
    "workspace",
    "workspaces",
];
/// So do `LAUNCHERS`, when given one of these.
const FLAGS_THAT_MOVE: &[&str] = &[
    "-C",
    "-F",
    "-r",
    "-w",
    "-ws",
    "--cwd",
    "--dir",
    "--directory",
    "--filter",
    "--prefix",
    "--recursive",
    "--workspace",
    "--workspaces",
];
const LAUNCHERS: &[&str] = &["bun", "make", "npm", "npx", "pnpm", "poetry", "uv", "yarn"];
/// These name the project to build, in place of the current folder's.
const PROJECT_FLAGS: &[(&str, &[&str])] = &[
    ("cargo", &["--manifest-path"]),
    ("go", &["-C"]),
    ("gradle", &["-p", "--project-dir"]),
    ("gradlew", &["-p", "--project-dir"]),
    ("mvn", &["-f", "--file"]),
    ("mvnw", &["-f", "--file"]),
];
/// The runners that are usually started by a package's script or a makefile.
const ECHOED_PROGRAMS: &[&str] = &[
    "ava",
    "cargo",
    "cypress",
    "go",
    "gotestsum",
    "jasmine",
    "jest",
    "mocha",
    "node",
    "playwright",
    "pytest",
    "rspec",
    "unittest",
    "vitest",
];

enum Token {
    Word(String),
    EndOfCommand,
    Open,
    Close,
}

pub(super) fn commands(script: &str) -> Vec<Start> {
    commands_from(Some(String::new()), script)
}

/// The folder that all of `starts` ran in.
pub(super) fn only_folder(starts: &[Start]) -> Option<String> {
    let folder = starts.first()?.folder.clone();
    folder.filter(|one| starts.iter().all(|its| its.folder.as_ref() == Some(one)))
}

/// The commands that the script's last one echoed, each after that one's launcher.
pub(super) fn echoed(lines: &[&str], script: &[Start]) -> Vec<Start> {
    let Some(outer) = script.last() else {
        return Vec::new();
    };
    let launcher = outer.words.first().filter(|word| is_in(LAUNCHERS, word));
    let mut folder = only_folder(script);
    let mut starts = Vec::new();
    for line in lines.iter().take(LINES_WITH_ECHOES) {
        let marked = ["> ", "$ ", "+ "]
            .iter()
            .find_map(|its| line.strip_prefix(its));
        let is_make = launcher.is_some_and(|word| word == "make");
        let Some(echo) = marked.or(is_make.then_some(line)) else {
            continue;
        };
        if echo.len() > MAX_ECHO_BYTES || is_a_banner(echo) {
            continue;
        }
        let inner = commands_from(folder.clone(), &redact(echo));
        // A later echo may come from inside this command.
        let has_moved = inner.iter().any(|its| its.folder != folder);
        if has_moved || echo.starts_with("cd ") || echo.contains("Entering directory") {
            folder = None;
        }
        for mut start in inner {
            if start.words.iter().any(|word| is_in(ECHOED_PROGRAMS, word)) {
                start.words.splice(..0, launcher.cloned());
                starts.push(start);
            }
        }
    }
    starts.truncate(MAX_COMMANDS);
    starts
}

/// `shop@1.0.0 jest` names a package and its script.
fn is_a_banner(echo: &str) -> bool {
    echo.split(' ').next().is_some_and(|its| its.contains('@'))
}

fn commands_from(mut folder: Option<String>, script: &str) -> Vec<Start> {
    let mut starts = Vec::new();
    let mut outer_folders = Vec::new();
    let mut words = Vec::new();
    for token in tokens(&script[..script.floor_char_boundary(MAX_SCRIPT_BYTES)]) {
        if let Token::Word(word) = token {
            words.push(word);
            continue;
        }
        let mut words = std::mem::take(&mut words);
        let keywords = ["do", "then", "else", "if", "{"];
        let first = words.iter().position(|word| !is_in(&keywords, word));
        words.drain(..first.unwrap_or(words.len()));
        words.truncate(MAX_WORDS);
        match words.first().map(String::as_str) {
            Some("cd" | "pushd") => {
                let target = folder.zip(words.get(1));
                folder = target.and_then(|(from, to)| follow(&from, to));
            }
            Some("popd") => folder = None,
            None | Some("echo" | "export" | "printf" | "set" | "source" | "." | "fi" | "done") => {}
            Some(_) => starts.push(Start {
                folder: folder.clone().filter(|_| !moves(&words)),
                words,
            }),
        }
        match token {
            Token::Open => outer_folders.push(folder.clone()),
            Token::Close => folder = outer_folders.pop().flatten(),
            _ => {}
        }
    }
    starts.truncate(MAX_COMMANDS);
    starts
}

fn moves(words: &[String]) -> bool {
    // What follows the runner's name is for the runner, as in `npx mocha --recursive`.
    let is_the_end = |word: &String| word == "--" || is_in(ECHOED_PROGRAMS, word);
    let of_launcher = words.split(is_the_end).next().unwrap_or_default();
    let has = |words: &[String], list: &[&str]| {
        let mut names = words.iter().filter_map(|word| word.split('=').next());
        names.any(|name| list.contains(&name))
    };
    let runs = |program: &str| words.iter().any(|word| file_name(word) == program);
    let mut project_flags = PROJECT_FLAGS.iter();
    has(of_launcher, TOOLS_THAT_MOVE)
        || (has(of_launcher, LAUNCHERS) && has(of_launcher, FLAGS_THAT_MOVE))
        || project_flags.any(|(program, flags)| runs(program) && has(words, flags))
}

fn is_in(list: &[&str], word: &str) -> bool {
    list.contains(&file_name(word))
}

fn tokens(script: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut word = String::new();
    let mut chars = script.chars().chain(['\n']);
    while let Some(next) = chars.next() {
        let token = match next {
            '\'' | '"' => {
                word.extend(chars.by_ref().take_while(|c| *c != next));
                continue;
            }
            '\\' => {
                word.extend(chars.next().filter(|c| *c != '\n'));
                continue;
            }
            '#' if word.is_empty() => chars.find(|c| *c == '\n').map(|_| Token::EndOfCommand),
            // `2>&1` is one word.
            '&' if word.ends_with('>') => continue,
            '\n' | ';' | '&' | '|' => Some(Token::EndOfCommand),
            '(' => Some(Token::Open),
            ')' => Some(Token::Close),
            ' ' | '\t' => None,
            _ => {
                word.push(next);
                continue;
            }
        };
        if !word.is_empty() {
            tokens.push(Token::Word(std::mem::take(&mut word)));
        }
        tokens.extend(token);
    }
    tokens
}
