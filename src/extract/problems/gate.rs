//! Recognises a step that does no work of its own, and fails because other jobs did.
//!
//! Such a step is a *gate*. It gets the verdict of the jobs that it follows, so a check that is
//! wrongly taken for one could be cleared.

use super::runs;
use super::shell::{commands_in, is_inert, is_inert_or_a_filter};
use crate::extract::log::Step;
use crate::extract::patterns::CommandKind;
use crate::text::regex;

pub(super) fn mirrors_other_jobs(step: &Step) -> bool {
    if runs(step, CommandKind::Gate).is_some() {
        return true;
    }

    if step.script().is_empty() {
        let is_inline_code = step
            .header
            .first()
            .is_some_and(|title| title.contains("/github-script@"));
        return is_inline_code && holds_a_failed_result(step.header) && speaks_of_failed_jobs(step);
    }
    let script = step.script().join("\n");
    let Some(commands) = commands_in(&script) else {
        return false;
    };
    if commands.iter().all(|word| is_inert_or_a_filter(word)) && holds_a_failed_result(step.header)
    {
        return true;
    }
    commands.iter().all(|word| is_inert(word))
        && !script.contains("$(")
        && speaks_of_failed_jobs(step)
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

fn speaks_of_failed_jobs(step: &Step) -> bool {
    let jobs = regex!(
        r"(?i)\bjobs\b|\bjob\(s\)|\b(?:required|dependent|upstream|previous|needed|matrix) (?:job|checks)\b"
    );
    step.lines
        .iter()
        .any(|line| jobs.is_match(line) && speaks_of_failure(line))
}

fn speaks_of_failure(line: &str) -> bool {
    regex!(r"(?i)fail|cancel|not (?:all )?(?:succe|pass)|unsuccessful").is_match(line)
}
