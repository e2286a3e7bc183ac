//! Could the change have caused a failure?
//!
//! A dropped callback prints the same timeout as a slow runner, and its trace rarely names the
//! changed file. So the change is weighed, and [`Closeness`] says how close it comes. `site` finds
//! where in the repository a failure is. `terms` are what its error names that a changed line may
//! hold. `near` and `reach` compare the site with each changed file, and `packages` says which
//! package a file is in. `files` finds the changed files that are worth comparing.

mod files;
mod near;
mod packages;
mod reach;
mod site;
mod terms;

use std::rc::Rc;

use super::evidence::FailedJob;
use super::failure::Failure;
use crate::snapshot::Subject;
use crate::text::regex;
pub(super) use files::ChangedFiles;
use reach::Reach;
pub(super) use site::{Site, go_module_folder};
pub(super) use terms::terms_in;

/// Past these lines an error is mostly data.
const LINES_OF_A_HEADLINE: usize = 4;

/// Closest first. Each names a changed file.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Closeness<'a> {
    /// The failure names the file.
    Touches(&'a str),
    /// A changed line of the file holds a term of the error.
    Holds {
        file: &'a str,
        term: String,
    },
    /// A changed line of the file may hold a term of the error, and its patch was not seen.
    MayHold {
        file: &'a str,
        term: String,
    },
    /// It is what the test is there to test.
    Near(&'a str),
    /// It may be in a Go test's package, whose folder is only a guess without the layout.
    MayBeNear(&'a str),
    WithinReach(&'a str),
    OutOfReach,
}

impl<'a> Closeness<'a> {
    pub fn of(failed_job: &FailedJob<'a>, failure: &Failure, site: &Site) -> Self {
        let (subject, changed) = (&failed_job.snapshot.subject, failed_job.changed_files);
        if let Some(file) = changed.named_by(site) {
            return Self::Touches(file);
        }
        let terms = terms_in(failure);
        if let Some(holds) = terms.iter().find_map(|term| Self::holding(subject, term)) {
            return holds;
        }
        let reached = if failure.could_be_the_codes_doing(failed_job.job) {
            changed.within(Reach::new(subject, site, &failed_job.job.name))
        } else {
            Rc::default()
        };
        if let Some(file) = changed.near(site, &reached) {
            return Self::Near(file);
        }
        if site.go_package.is_some()
            && subject.layout.is_none()
            && let Some(file) = changed.in_go(&reached)
        {
            return Self::MayBeNear(file);
        }
        let by_reach = changed.likeliest_cause(&reached);
        let by_reach = by_reach.map_or(Self::OutOfReach, Self::WithinReach);
        if by_reach.casts_doubt_on(failure) {
            return by_reach;
        }
        for term in terms {
            if let Some(file) = changed.unseen_for(&term, &reached) {
                return Self::MayHold { file, term };
            }
        }
        by_reach
    }

    fn holding(subject: &'a Subject, term: &str) -> Option<Self> {
        let file = subject.patches.terms.get(term)?.as_deref()?;
        Some(Self::Holds {
            file,
            term: term.to_owned(),
        })
    }

    pub fn touches(&self) -> bool {
        matches!(self, Self::Touches(_) | Self::Holds { .. })
    }

    pub fn is_a_likely_cause(&self) -> bool {
        matches!(self, Self::Near(_) | Self::WithinReach(_))
    }

    /// Whether it puts a failure in doubt that history or a symptom would clear. An error of a
    /// test's own, seen before, needs more than a change within reach.
    pub fn casts_doubt_on(&self, failure: &Failure) -> bool {
        match self {
            Self::WithinReach(_) => is_a_mere_symptom(failure),
            Self::OutOfReach => false,
            _ => true,
        }
    }

    /// What the change does, as evidence against a flake.
    pub fn words(&self, subject: &Subject) -> Option<String> {
        let maker = subject.maker_of_the_change();
        Some(match self {
            Self::Touches(file) => format!("{maker} changes {file}"),
            Self::Holds { file, term } => {
                format!("the error names \"{term}\", and so does a changed line of {file}")
            }
            Self::MayHold { file, term } => {
                format!("the error names \"{term}\", and the changed lines of {file} were not seen")
            }
            Self::Near(file) => {
                format!("{maker} changes {file}, which is next to the test")
            }
            Self::MayBeNear(file) => {
                format!("{maker} changes {file}, which may be in the test's package")
            }
            Self::WithinReach(file) => {
                format!("{maker} changes {file}, which is within the failure's reach")
            }
            Self::OutOfReach => return None,
        })
    }
}

/// One hang or lost connection reads like another. This is wider than the symptoms that clear,
/// since a wording that they miss must not make a timeout pass for an error of the test's own.
fn is_a_mere_symptom(failure: &Failure) -> bool {
    let words = regex!(concat!(
        r"(?i:time(?:d |d-|d|-)?out|deadline|did not (?:finish|complete)|still pending|\bcancell?ed|CancelledError",
        r"|connection (?:was )?(?:reset|refused|closed|aborted|lost)|broken pipe|hang up|disconnected)",
        r"|\bE(?:OF|PIPE|CONN[A-Z]+|ADDRINUSE)\b|\bSIG(?:KILL|TERM)\b|queue\.Empty\b",
    ));
    failure.symptom().is_some()
        || failure.error().is_some_and(|error| {
            error
                .lines()
                .take(LINES_OF_A_HEADLINE)
                .any(|line| words.is_match(line))
        })
}

#[cfg(test)]
mod tests;
