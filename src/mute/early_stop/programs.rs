//! What one command does, as far as its words say.

use crate::text::{file_name, regex};

/// Nothing is left unchecked if these do not run.
const INERT: &str = ": break cat cd continue date deactivate declare echo exit export kill local \
                     ls mkdir pkill popd printf pushd readonly return rm set shift sleep tail tee test \
                     trap true unset wait";
/// These may name a runner or a script, and do not start it.
const HANDLE_FILES: &str = "chmod cp curl git grep hash ln mv shellcheck touch type wget which";
const RUNNERS: &str = "_mocha ava ctest ginkgo gotestsum jasmine jest karma mocha nox pest phpunit \
                       py.test pytest rspec tox unittest vitest";
/// These run tests when they are told to, as in `go test`.
const TOOLS: &str = "bazel cargo cypress dart deno dotnet flutter go gradle gradlew just make manage.py mix \
                     mvn mvnw ng node playwright rails rake react-scripts swift";
const PACKAGE_MANAGERS: &str = "bun npm pnpm yarn";
const SHELLS: &str = "bash dash sh zsh";

pub(super) enum Program<'a> {
    Runner,
    /// With its arguments.
    Shell(&'a [String]),
    /// With its arguments.
    PackageManager(&'a [String]),
    /// `run-s` or `npm-run-all`, with its arguments.
    ScriptsInTurn(&'a [String]),
    /// Any of its words may be a script.
    Unknown,
    /// It starts no tests.
    Other,
}

impl<'a> Program<'a> {
    /// The first known program among `words`, so that any launcher may come before it.
    pub fn of(words: &'a [String]) -> Self {
        let asks = |word: &String| {
            is_in(
                "install add ci show --version --help --collect-only --no-run",
                word,
            )
        };
        let first = words.first().map_or("", String::as_str);
        let only_looks_up = first == "command" && words.iter().any(|word| word == "-v");
        if is_inert(words) || is_in(HANDLE_FILES, first) || only_looks_up {
            return Self::Other;
        }
        for (at, word) in words.iter().enumerate() {
            let (name, arguments) = (file_name(word), &words[at + 1..]);
            if asks(word) {
                return Self::Other;
            } else if is_in(RUNNERS, name)
                || (is_in(TOOLS, name) && asks_for_tests(name, arguments))
            {
                let mut flags = arguments.iter().filter(|word| word.starts_with('-'));
                return if flags.any(asks) {
                    Self::Other
                } else {
                    Self::Runner
                };
            } else if is_in(SHELLS, name) {
                return Self::Shell(arguments);
            } else if is_in(PACKAGE_MANAGERS, name) {
                return Self::PackageManager(arguments);
            } else if is_in("run-s npm-run-all", name) {
                return Self::ScriptsInTurn(arguments);
            }
        }
        Self::Unknown
    }
}

fn asks_for_tests(tool: &str, arguments: &[String]) -> bool {
    let mut plain = arguments
        .iter()
        .filter(|word| !word.starts_with(['-', '+']));
    match tool {
        "node" => arguments.iter().any(|word| word == "--test"),
        "cypress" => plain.next().is_some_and(|word| word == "run"),
        "gradle" | "gradlew" | "just" | "make" | "mvn" | "mvnw" | "rake" => {
            plain.any(|word| is_in("test tests spec verify", word))
        }
        _ => plain.next().is_some_and(|word| is_in("test nextest", word)),
    }
}

/// `words` without the assignments and the `!` before the program.
pub(super) fn from_the_program(words: &[String]) -> &[String] {
    let prefix = regex!(r"^(?:!$|\w+\+?=|\d?[<>])");
    let start = words.iter().position(|word| !prefix.is_match(word));
    &words[start.unwrap_or(words.len())..]
}

/// Whether the command checks nothing: it prints, tidies up or steers the script.
pub(super) fn is_inert(words: &[String]) -> bool {
    let Some(first) = words.first() else {
        return true;
    };
    let stops_containers = is_in("docker docker-compose podman", first)
        && words.iter().any(|word| is_in("down stop logs", word));
    is_in(INERT, first) || is_a_comparison(first) || stops_containers
}

pub(super) fn is_a_comparison(program: &str) -> bool {
    program == "test" || program.starts_with(['[', '('])
}

/// Whether a package's script that cannot be read is likely to run tests.
pub(super) fn is_named_for_tests(script: &str) -> bool {
    regex!(r"^(?:tests?|unit|spec|e2e|integration)(?:[:_-]|$)").is_match(script)
}

pub(super) fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|its| its == word)
}

/// The flag in `script` that makes a runner leave tests out after a failure.
pub(super) fn flag_that_stops(script: &str) -> Option<String> {
    let flag = regex!(concat!(
        r#"(?:(?:^|[\s=('"])(--?(?:test\.)?fail-?fast|--bail|--stop-on-(?:failure|error|defect))"#,
        r"|mocha\b[^;&|]*\s(-b)|unittest\b[^;&|]*\s(-[bcqv]*f[bcqv]*)|\bgo test\b[^;&|]*\s(-bench))",
        r"\b([= ](?:false|0)\b)?",
    ));
    let joined = script.replace("\\\n", " ");
    let lines = joined.lines().filter(|line| !line.trim().starts_with('#'));
    let mut flags = lines.flat_map(|line| flag.captures_iter(line));
    let found = flags.find(|its| its.get(5).is_none())?;
    let flag = (1..5).find_map(|group| found.get(group))?;
    Some(flag.as_str().to_owned())
}
