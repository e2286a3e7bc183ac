//! Recognises a step that does no work of its own, and fails because other jobs did.
//!
//! A gate takes the side of the jobs that it follows, so a check that is wrongly taken for one could be cleared.

use super::runs;
use crate::extract::log::Step;
use crate::extract::patterns::CommandKind;
use crate::text::regex;

/// Words of the shell that start a command without being one.
const KEYWORDS: &[&str] = &[
    "if", "then", "else", "elif", "fi", "do", "done", "while", "esac", "!", "{", "}",
];
const INERT_COMMANDS: &[&str] = &[
    "echo", "printf", "exit", "set", "[", "[[", "test", "true", "false", "for", "case", "break",
    "continue",
];
/// These can read files too, so they are allowed only where the results of other jobs are in sight.
const FILTERS: &[&str] = &[
    "jq", "grep", "wc", "tr", "read", "sort", "uniq", "tee", "declare", "local",
];

pub(super) fn mirrors_other_jobs(step: &Step) -> bool {
    if runs(step, CommandKind::Gate).is_some() {
        return true;
    }
    let speaks_of_jobs = || step.lines.iter().any(|line| speaks_of_failed_jobs(line));
    if step.script().is_empty() {
        let is_inline_code = step
            .header
            .first()
            .is_some_and(|title| title.contains("/github-script@"));
        return is_inline_code && holds_a_failed_result(step.header) && speaks_of_jobs();
    }
    let script = step.script().join("\n");
    let Some(commands) = commands_in(&script) else {
        return false;
    };
    let only = |more: &[&str]| {
        commands
            .iter()
            .all(|word| INERT_COMMANDS.contains(&word.as_str()) || more.contains(&word.as_str()))
    };
    (only(FILTERS) && holds_a_failed_result(step.header))
        || (only(&[]) && !script.contains("$(") && speaks_of_jobs())
}

pub(super) fn is_inert(command: &str) -> bool {
    INERT_COMMANDS.contains(&command)
}

/// `toJSON(needs)`, or a job's result that was expanded into a variable, a comparison or a list.
pub(super) fn holds_a_failed_result(header: &[&str]) -> bool {
    let result = regex!(concat!(
        r#"\bresult\\?"?: ?\\?"?(?:failure|cancelled)\b"#,
        r#"|(?:^ +[\w-]+: |\w=\(?|\bfor \w+ in |\bcase )["'\[]*(?:(?:success|skipped)["', ]+)*(?:failure|cancelled)(?:["', ]+(?:success|skipped|failure|cancelled))*["'\])]*(?:$|;| in\b)"#,
        r#"|(?:\[|\btest|\|\||&&|-[ao]) +["']?(?:failure|cancelled)["']? +(?:!=|==?) "#,
    ));
    header.iter().any(|line| result.is_match(line))
}

fn speaks_of_failed_jobs(line: &str) -> bool {
    let jobs = regex!(
        r"(?i)\bjobs\b|\bjob\(s\)|\b(?:required|dependent|upstream|previous|needed|matrix) (?:job|checks)\b"
    );
    jobs.is_match(line)
        && regex!(r"(?i)fail|cancel|not (?:all )?(?:succe|pass)|unsuccessful").is_match(line)
}

/// The first word of each command. `None` if a quoted substitution runs something that is not a filter.
pub(super) fn commands_in(script: &str) -> Option<Vec<String>> {
    let mut substituted = regex!(r"\$\( *([\w./-]+)").captures_iter(script);
    if substituted
        .any(|found| !INERT_COMMANDS.contains(&&found[1]) && !FILTERS.contains(&&found[1]))
    {
        return None;
    }
    let opaque = regex!(
        r#"\\\n|'[^']*'|"(?:[^"\\]|\\(?s:.))*"|\[\[(?s:.*?)\]\]|\$?\{[\w\[\]@!#]+\}|=\([^)]*\)|>&\d|(?m:(?:^|\s)#.*)"#
    );
    let plain = opaque.replace_all(script, |found: &::regex::Captures| {
        match found[0].chars().next() {
            Some('[') => "test",
            Some('=') => "=",
            Some('\'' | '"' | '$') => "''",
            _ => " ",
        }
    });
    let is_a_command =
        |word: &&str| !KEYWORDS.contains(word) && !word.contains('=') && !word.ends_with(')');
    let commands = plain.split(['\n', ';', '|', '&']).filter_map(|command| {
        let is_a_substitution = command.contains("=$(");
        command
            .split_whitespace()
            .find(is_a_command)
            .filter(|_| !is_a_substitution)
    });
    Some(commands.map(str::to_owned).collect())
}
