//! Reads just enough of a shell script to tell whether it does any work.

use ::regex::Captures;

use crate::text::regex;

const SEPARATORS: [char; 4] = ['\n', ';', '|', '&'];
/// Words of the shell that start a command without being one.
const KEYWORDS: &[&str] = &[
    "if", "then", "else", "elif", "fi", "do", "done", "while", "esac", "!", "{", "}",
];
/// These change nothing and read no file.
const INERT_COMMANDS: &[&str] = &[
    "echo", "printf", "exit", "set", "[", "[[", "test", "true", "false", "for", "case", "break",
    "continue",
];
/// These can read files too, so they are allowed only where the results of other jobs are in sight.
const FILTERS: &[&str] = &[
    "jq", "grep", "wc", "tr", "read", "sort", "uniq", "tee", "declare", "local",
];

pub(super) fn is_inert(command: &str) -> bool {
    INERT_COMMANDS.contains(&command)
}

pub(super) fn is_inert_or_a_filter(command: &str) -> bool {
    is_inert(command) || FILTERS.contains(&command)
}

/// The first word of each command. `None` if a quoted substitution runs something that is not a
/// filter.
pub(super) fn commands_in(script: &str) -> Option<Vec<String>> {
    let plain = without_quotes(script)?;
    let commands = plain.split(SEPARATORS).filter_map(first_word);
    Some(commands.map(str::to_owned).collect())
}

/// The same with each command's arguments, and without a `sudo` before it.
pub(super) fn whole_commands_in(script: &str) -> Option<Vec<String>> {
    let plain = without_quotes(script)?;
    let mut commands = Vec::new();
    for command in plain.split(SEPARATORS) {
        let words = command.split_whitespace().skip_while(|word| {
            !is_a_program(word) || word.starts_with('-') || matches!(*word, "sudo" | "time")
        });
        let words: Vec<&str> = words.collect();
        if !words.is_empty() && !command.contains("=$(") {
            commands.push(words.join(" "));
        }
    }
    Some(commands)
}

fn without_quotes(script: &str) -> Option<String> {
    let mut substituted = regex!(r"\$\( *([\w./-]+)").captures_iter(script);
    if !substituted.all(|found| is_inert_or_a_filter(&found[1])) {
        return None;
    }
    // Quotes, tests, variables, arrays and comments can hold a `;` or a `|` that ends no command.
    let opaque = regex!(
        r#"\\\n|'[^']*'|"(?:[^"\\]|\\(?s:.))*"|\[\[(?s:.*?)\]\]|\$?\{[\w\[\]@!#]+\}|=\([^)]*\)|>&\d|(?m:(?:^|\s)#.*)"#
    );
    Some(opaque.replace_all(script, placeholder).into_owned())
}

/// What stands in for text that must not be split.
fn placeholder(found: &Captures) -> &'static str {
    match found[0].chars().next() {
        Some('[') => "test",
        Some('=') => "=",
        Some('\'' | '"' | '$') => "''",
        _ => " ",
    }
}

/// The program that `command` runs. `None` for `name=$(…)`, whose program was checked already.
fn first_word(command: &str) -> Option<&str> {
    if command.contains("=$(") {
        return None;
    }
    command.split_whitespace().find(|word| is_a_program(word))
}

fn is_a_program(word: &str) -> bool {
    !KEYWORDS.contains(&word) && !word.contains('=') && !word.ends_with(')')
}
