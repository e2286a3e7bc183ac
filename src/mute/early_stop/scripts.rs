//! Follows a command into the shell scripts and the scripts of `package.json` that it starts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::order::{Shell, exits_on_error};
use super::programs::{Program, flag_that_stops, is_in, is_named_for_tests};
use super::{Sign, shell};
use crate::mute::small_file;
use crate::text::{regex, shell_word};

/// Scripts may start each other without end.
const MAX_NESTING: usize = 8;
const MAX_STEPS: usize = 20_000;
const MAX_NAMED_FILES: usize = 500;
const FLAGS_WITH_A_FOLDER: &str = "--prefix --cwd --dir -C";
const FLAGS_WITH_A_PACKAGE: &str = "--workspace -w --filter -F workspace";

#[derive(Default)]
pub(super) struct Scripts {
    /// The files that the commands name. One may hold a runner's settings.
    pub named_files: BTreeSet<PathBuf>,
    steps: usize,
}

/// Where a command is. Folders are from the one that `mute` runs in.
#[derive(Clone, Default)]
pub(super) struct Place {
    pub folder: PathBuf,
    folder_of_script: PathBuf,
    nesting: usize,
}

impl Place {
    /// The file that `word` names. A variable at its start most likely stands for one of the
    /// folders that are tried.
    fn file(&self, word: &str) -> Option<PathBuf> {
        let path = regex!(r"^\$(?:\(.*\)|\{.*\}|\w+)/").replace(word, "");
        let folders = [&self.folder, &self.folder_of_script, Path::new("")];
        let mut paths = folders.iter().map(|folder| folder.join(&*path));
        paths.find(|path| path.is_file())
    }
}

impl Scripts {
    /// Looks at the command that `mute` was given.
    pub fn start(&mut self, words: &[String]) -> Result<bool, Sign> {
        check_flags(&words.join(" "))?;
        self.note_files(words, &Place::default());
        self.follow_command(words, &Place::default())
    }

    /// Looks at a line that a package manager or a shell echoed.
    pub fn echo(&mut self, line: &str) -> Result<bool, Sign> {
        self.follow_text(line, &Place::default(), false)
    }

    pub fn take_a_step(&mut self) -> bool {
        self.steps += 1;
        self.steps <= MAX_STEPS
    }

    pub fn note_files(&mut self, words: &[String], place: &Place) {
        let values = words.iter().filter_map(|word| word.rsplit('=').next());
        let room = MAX_NAMED_FILES.saturating_sub(self.named_files.len());
        let files = values.filter_map(|value| place.file(value));
        self.named_files.extend(files.take(room));
    }

    /// Whether the command runs tests.
    pub fn follow_command(&mut self, words: &[String], place: &Place) -> Result<bool, Sign> {
        match Program::of(words) {
            Program::Runner => Ok(true),
            Program::Other => Ok(false),
            Program::Shell(arguments) => self.follow_shell(arguments, place),
            Program::PackageManager(arguments) => self.follow_package_script(arguments, place),
            Program::ScriptsInTurn(arguments) => {
                self.follow_text(&scripts_in_turn(arguments, place), place, false)
            }
            Program::Unknown => {
                if let Some([_, text]) = words.windows(2).find(|pair| pair[0] == "--run") {
                    return self.follow_text(text, place, false);
                }
                let mut files = words.iter().filter_map(|word| place.file(word));
                match files.find(|path| is_a_shell_script(path)) {
                    Some(path) => self.follow_file(&path, place, false),
                    None => Ok(false),
                }
            }
        }
    }

    fn follow_text(&mut self, text: &str, place: &Place, exits: bool) -> Result<bool, Sign> {
        check_flags(text)?;
        if place.nesting >= MAX_NESTING {
            return Ok(false);
        }
        let mut place = place.clone();
        place.nesting += 1;
        let script = shell::parse(text);
        Shell::new(self, place, exits).follow(&script)
    }

    fn follow_file(&mut self, path: &Path, place: &Place, exits: bool) -> Result<bool, Sign> {
        let text = small_file(path).unwrap_or_default();
        let mut place = place.clone();
        place.folder_of_script = path.parent().unwrap_or(path).to_owned();
        let exits = exits || regex!(r"^#!.* -[a-z]*e").is_match(&text);
        self.follow_text(&text, &place, exits)
    }

    fn follow_shell(&mut self, arguments: &[String], place: &Place) -> Result<bool, Sign> {
        let is_an_option = |word: &&String| {
            word.starts_with(['-', '+']) || is_in("errexit nounset pipefail xtrace", word)
        };
        let (options, rest) = arguments.split_at(arguments.iter().take_while(is_an_option).count());
        let Some(script) = rest.first() else {
            return Ok(false);
        };
        let exits = exits_on_error(options, false);
        if options.iter().any(|its| regex!(r"^-[a-z]*c").is_match(its)) {
            return self.follow_text(script, place, exits);
        }
        match place.file(script) {
            Some(path) => self.follow_file(&path, place, exits),
            None => Ok(false),
        }
    }

    fn follow_package_script(&mut self, arguments: &[String], place: &Place) -> Result<bool, Sign> {
        let mut place = place.clone();
        let mut is_elsewhere = false;
        let mut words = arguments.iter();
        let name = loop {
            let Some(word) = words.next() else {
                return Ok(false);
            };
            if is_in(FLAGS_WITH_A_FOLDER, word) {
                place.folder.extend(words.next());
            } else if is_in(FLAGS_WITH_A_PACKAGE, word) {
                is_elsewhere = words.next().is_some();
            } else if !word.starts_with('-') && !is_in("run run-script", word) {
                break if word == "t" { "test" } else { word.as_str() };
            }
        };
        let elsewhere =
            regex!(r"^(?:-w|-ws|-r|--workspaces?|--filter|--recursive|--prefix)(?:=|$)");
        is_elsewhere |= words.any(|word| elsewhere.is_match(word));
        let scripts = package_scripts(&place);
        let text_of = |prefix| scripts.get(&format!("{prefix}{name}"))?.as_str();
        let Some(text) = text_of("").filter(|_| !is_elsewhere) else {
            // `yarn jest` and `npm exec jest` start a program.
            return Ok(is_named_for_tests(name) || self.follow_command(arguments, &place)?);
        };
        let before = self.follow_text(text_of("pre").unwrap_or_default(), &place, false)?;
        if before {
            return Err(format!("the script {name} runs only after tests that pass"));
        }
        let runs_tests = self.follow_text(text, &place, false)? || name == "test";
        let Some(after) = text_of("post") else {
            return Ok(runs_tests);
        };
        if !runs_tests {
            return self.follow_text(after, &place, false);
        }
        // As after any runner, what only tidies up may be left out.
        self.follow_text(&format!("jest && (\n{after}\n)"), &place, false)
            .map_err(|_| format!("the script post{name} runs only after tests that pass"))
    }
}

fn check_flags(text: &str) -> Result<(), Sign> {
    match flag_that_stops(text) {
        Some(flag) => Err(format!("it has the flag {flag}")),
        None => Ok(()),
    }
}

fn is_a_shell_script(path: &Path) -> bool {
    path.extension().is_some_and(|its| its == "sh")
        || small_file(path).is_some_and(|text| regex!(r"^#!.*sh\b").is_match(&text))
}

/// Those of the nearest `package.json`.
fn package_scripts(place: &Place) -> Map<String, Value> {
    let folder = std::path::absolute(Path::new(".").join(&place.folder)).unwrap_or_default();
    let mut folders = folder.ancestors();
    let text = folders.find_map(|its| small_file(&its.join("package.json")));
    let package: Value = serde_json::from_str(&text.unwrap_or_default()).unwrap_or_default();
    package["scripts"].as_object().cloned().unwrap_or_default()
}

/// The shell script that does what `run-s` does with `arguments`.
fn scripts_in_turn(arguments: &[String], place: &Place) -> String {
    let scripts = package_scripts(place);
    let mut commands = Vec::new();
    for word in arguments {
        let prefix = word.split_once('*').map(|(prefix, _)| prefix);
        for name in scripts.keys() {
            if name == word || prefix.is_some_and(|prefix| name.starts_with(prefix)) {
                commands.push(format!("npm run {}", shell_word(name)));
            }
        }
    }
    let mut flags = arguments.iter();
    let goes_on = flags.any(|flag| is_in("-c --continue-on-error", flag));
    commands.join(if goes_on { "; " } else { " && " })
}
