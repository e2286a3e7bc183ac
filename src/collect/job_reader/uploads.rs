//! Which job uploaded an artifact, and whether it may hold test reports. An artifact names neither
//! its job nor its attempt, so only its time and its name can tell.

use std::collections::BTreeSet;

use jiff::SignedDuration;

use crate::github::actions::Artifact;
use crate::snapshot::Job;

/// Reports are uploaded in a job's last steps.
const NEAR_THE_END: SignedDuration = SignedDuration::from_secs(120);
const AT_THE_END: SignedDuration = SignedDuration::from_secs(15);
const CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(5);
const REPORT_WORDS: [&str; 7] = [
    "junit", "test", "report", "result", "surefire", "xunit", "xml",
];
/// What else goes by those words, and is large.
const OTHER_WORDS: [&str; 5] = ["coverage", "screenshot", "video", "trace", "binar"];

/// How well a job fits an artifact. Greater is better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    shared_words: usize,
    is_near_the_end: bool,
    is_at_the_end: bool,
}

/// The one of `jobs` that uploaded it, where only one can have and it may hold reports. Another
/// job's flake must never explain this one's failure.
pub(in crate::collect) fn uploader<'a>(jobs: &[&'a Job], artifact: &Artifact) -> Option<&'a Job> {
    match possible_uploaders(jobs, artifact).as_slice() {
        [job] => Some(job),
        _ => None,
    }
}

/// Those of `jobs` that fit it best, if it may hold reports.
pub(super) fn possible_uploaders<'a>(jobs: &[&'a Job], artifact: &Artifact) -> Vec<&'a Job> {
    let Some(best) = jobs.iter().filter_map(|job| fit(job, artifact)).max() else {
        return Vec::new();
    };
    let may_hold_reports = is_named_like_reports(artifact)
        || (best.shared_words > 0 && !is_named_with(artifact, &OTHER_WORDS));
    let mut fitting = jobs.to_vec();
    fitting.retain(|job| may_hold_reports && fit(job, artifact) == Some(best));
    fitting
}

/// `None` if the job was not running then, or nothing at all points to it.
fn fit(job: &Job, artifact: &Artifact) -> Option<Fit> {
    let created = artifact.created_at?;
    let before_the_end = job.completed_at?.duration_since(created);
    let was_running = job.started_at? <= created && before_the_end >= -CLOCK_SKEW;
    let fit = Fit {
        shared_words: words(&artifact.name)
            .intersection(&words(&job.name))
            .count(),
        is_near_the_end: before_the_end <= NEAR_THE_END,
        is_at_the_end: before_the_end <= AT_THE_END,
    };
    (was_running && fit > Fit::default()).then_some(fit)
}

pub(in crate::collect) fn is_named_like_reports(artifact: &Artifact) -> bool {
    is_named_with(artifact, &["junit"])
        || (is_named_with(artifact, &REPORT_WORDS) && !is_named_with(artifact, &OTHER_WORDS))
}

fn is_named_with(artifact: &Artifact, words: &[&str]) -> bool {
    let name = artifact.name.to_lowercase();
    words.iter().any(|word| name.contains(word))
}

fn words(name: &str) -> BTreeSet<String> {
    name.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}
