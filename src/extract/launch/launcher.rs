//! Starts the command for one test as a step started its runner.
//!
//! A fork chooses the step's words. So they only ever select among the launchers that are written
//! here, and the flags that `options` lists.

use super::Start;
use super::options::{self, path_after};
use crate::extract::runners::toolkit::command;
use crate::text::file_name;

/// Each is followed by `run`.
const PYTHON_LAUNCHERS: &[&str] = &["uv", "poetry", "pipenv", "pdm", "hatch", "pixi"];
const JAVASCRIPT_LAUNCHERS: &[(&str, &[&str])] = &[
    ("pnpm", &["pnpm", "exec"]),
    ("yarn", &["yarn"]),
    ("bunx", &["bunx"]),
    ("bun", &["bunx"]),
];
/// After one of these a runner's name is only a package's.
const WORDS_THAT_INSTALL: &[&str] = &["add", "i", "install", "show", "which"];

/// The runner that one of our own commands starts.
pub(super) fn program_of(command: &[String]) -> Option<&str> {
    let launchers = ["npx", "bundle", "exec", "python", "-m"];
    let mut words = command.iter().map(|word| file_name(word));
    words.find(|word| !launchers.contains(word))
}

/// Where among its words `start` starts `program`.
pub(super) fn position_of(program: &str, start: &Start) -> Option<usize> {
    let words = &start.words;
    let has = |wanted: &str| words.iter().any(|word| word == wanted);
    let (names, is_a_test_run): (&[&str], bool) = match program {
        "pytest" => (&["pytest", "py.test"], true),
        "unittest" if has("test") => (&["unittest", "manage.py"], true),
        "go" => (&["go", "gotestsum"], has("test") || has("gotestsum")),
        "cargo" => (&["cargo"], has("test") || has("nextest") || has("llvm-cov")),
        "playwright" => (&["playwright"], has("test")),
        "node" => (&["node"], has("--test")),
        "mvn" => (&["mvn", "mvnw"], true),
        "gradlew" => (&["gradlew", "gradle"], true),
        "ruby" => (&["ruby", "rake", "rails"], true),
        _ => (&[program], true),
    };
    let is_a_value = |at: usize| {
        let before = at.checked_sub(1).map(|before| words[before].as_str());
        matches!(before, Some("--with" | "--group" | "--extra"))
    };
    let at =
        (0..words.len()).find(|&at| names.contains(&file_name(&words[at])) && !is_a_value(at))?;
    let mut before = words[..at].iter();
    let installs = before.any(|word| WORDS_THAT_INSTALL.contains(&word.as_str()));
    (is_a_test_run && !installs).then_some(at)
}

impl Start {
    /// `plain` is the runner's own command for one test.
    pub fn applied_to(&self, plain: &[String]) -> Vec<String> {
        self.rewritten(plain).unwrap_or_else(|| plain.to_vec())
    }

    fn rewritten(&self, plain: &[String]) -> Option<Vec<String>> {
        let program = program_of(plain)?;
        let (before, own) = self.words.split_at(position_of(program, self)?);
        let (started_as, flags) = own.split_first()?;
        let at = plain.iter().position(|word| file_name(word) == program)?;
        let mut arguments = plain[at + 1..].to_vec();
        options::carry_over(program, flags, &mut arguments);
        let has = |wanted: &str| before.iter().any(|word| file_name(word) == wanted);
        let mut words = match (program, started_as.as_str()) {
            ("pytest" | "unittest", _) => python(program, before, started_as),
            ("mvn", "./mvnw") => command(&["./mvnw"]),
            ("gradlew", "gradle") => command(&["gradle"]),
            ("rspec", "rspec") | ("cucumber", "cucumber") | ("ruby", "ruby") if !has("bundle") => {
                command(&[program])
            }
            ("ruby", "rails" | "bin/rails" | "./bin/rails") => {
                arguments.retain(|word| !word.starts_with("-I"));
                command(&["bin/rails", "test"])
            }
            _ => match JAVASCRIPT_LAUNCHERS.iter().find(|(name, _)| has(name)) {
                Some((_, launcher)) if plain[0] == "npx" => {
                    command(&[launcher, &[program][..]].concat())
                }
                _ => plain[..=at].to_vec(),
            },
        };
        if started_as == "unittest" {
            arguments = discovery(flags, &arguments).unwrap_or(arguments);
        }
        words.append(&mut arguments);
        Some(words)
    }
}

fn python(program: &str, before: &[String], started_as: &str) -> Vec<String> {
    let has = |wanted: &str| before.iter().any(|word| file_name(word) == wanted);
    let mut words = Vec::new();
    if let Some(launcher) = PYTHON_LAUNCHERS.iter().find(|name| has(name)) {
        let mut flags = Vec::new();
        options::carry_over(launcher, before, &mut flags);
        words = [command(&[launcher, "run"]), flags].concat();
    }
    let is_python3 = before
        .iter()
        .any(|its| file_name(its).starts_with("python3"));
    let python = if is_python3 { "python3" } else { "python" };
    // Unlike the script, `-m` puts the current folder on the module path.
    words.extend(if file_name(started_as) == "manage.py" {
        command(&[python, "manage.py", "test"])
    } else if program == "unittest" || has("-m") {
        command(&[python, "-m", program])
    } else {
        command(&[program])
    });
    words
}

/// `unittest discover` names its tests from the folder that it starts in, so only discovery finds
/// them again.
fn discovery(flags: &[String], arguments: &[String]) -> Option<Vec<String>> {
    let start = path_after(&["-s", "--start-directory"], flags)
        .or_else(|| path_after(&["discover"], flags))?;
    let name = arguments.first()?;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._".contains(c) || !c.is_ascii();
    let module = name
        .rsplit('.')
        .nth(2)
        .filter(|_| name.chars().all(is_plain))?;
    let mut words = command(&["discover", "-s", start]);
    if let Some(top) = path_after(&["-t", "--top-level-directory"], flags) {
        words.extend(command(&["-t", top]));
    }
    // A pattern matches the whole name only if it holds a `*`. In brackets that is no wildcard.
    let whole_name = name.replacen('.', "[.*]", 1);
    words.extend(command(&["-p", &format!("{module}.py"), "-k", &whole_name]));
    Some(words)
}
