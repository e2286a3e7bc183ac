//! What to do about a check of another CI system, in that system's own words.

use super::commands::{Commands, SAVED_LOG};
use crate::report::CheckVerdict;
use crate::snapshot::{Outside, Snapshot};
use crate::text::{regex, shell_word};
use crate::verdict::checks::failing_jobs;

/// For a check whose log was not seen.
pub(super) fn unread_summary(snapshot: &Snapshot, lead: &CheckVerdict, checks: &str) -> String {
    let by_hand = format!(
        "Open {checks} on its own CI system, or save its log as {SAVED_LOG} and pass that with --log."
    );
    let looks_like_jenkins =
        |url: &String| regex!(r"/job/[^/]+/\d+/display/redirect").is_match(url);
    match jobs_of(snapshot, &[lead]).first() {
        Some(Outside {
            title,
            why_unread: Some(why),
            ..
        }) => {
            format!("The log on {title} was not read ({why}). {by_hand}")
        }
        None if lead.url.as_ref().is_some_and(looks_like_jenkins) => {
            format!(
                "{by_hand} If that is your Jenkins, its logs are read once JENKINS_URL names it."
            )
        }
        _ => by_hand,
    }
}

pub(super) fn rerun_summary(
    snapshot: &Snapshot,
    entries: &[&CheckVerdict],
    checks: &str,
) -> String {
    let jobs = jobs_of(snapshot, entries);
    let title = jobs
        .first()
        .map(|first| &first.title)
        .filter(|title| jobs.len() >= entries.len() && jobs.iter().all(|job| job.title == **title));
    let Some(title) = title else {
        return format!("Rerun {checks} on its own CI system.");
    };
    let comment = jobs.iter().find_map(|job| job.rerun.comment.as_ref());
    let how = match comment.filter(|_| snapshot.subject.pull().is_some()) {
        Some(comment) => format!(" by commenting {comment}"),
        None => String::new(),
    };
    if entries.iter().any(|entry| entry.is_held()) {
        format!("Rerun {checks} on {title}{how}, then classify again.")
    } else {
        format!("Rerun {checks} on {title}{how}.")
    }
}

pub(super) fn rerun_commands(
    snapshot: &Snapshot,
    commands: &Commands,
    entries: &[&CheckVerdict],
) -> Vec<String> {
    let mut lines = Vec::new();
    for Outside { rerun, .. } in jobs_of(snapshot, entries) {
        if let Some((comment, gh)) = rerun.comment.as_ref().zip(commands.gh_pr("comment")) {
            lines.push(format!("{gh} --body {}", shell_word(comment)));
            continue;
        }
        for words in &rerun.commands {
            let words: Vec<String> = words.iter().map(|word| shell_word(word)).collect();
            lines.push(words.join(" "));
        }
    }
    lines
}

fn jobs_of<'a>(snapshot: &'a Snapshot, entries: &[&CheckVerdict]) -> Vec<&'a Outside> {
    let failing = failing_jobs(snapshot).into_iter().map(|(_, job)| job);
    failing
        .filter(|job| entries.iter().any(|entry| entry.check_name == job.name))
        .filter_map(|job| job.outside.as_deref())
        .collect()
}
