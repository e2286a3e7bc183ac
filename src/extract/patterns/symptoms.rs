//! Finds the built-in symptom on an error's own lines, unless a veto rules it out.

use super::built_in::{Reach, SYMPTOMS, Trouble, VETOES};
use crate::extract::Symptom;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Setting {
    Anywhere,
    /// The error is known to be a failed download.
    Download,
    /// Only the trouble of a transfer counts, and no test's or wait's timeout.
    Transfer,
}

impl Setting {
    fn allows(self, trouble: &Trouble) -> bool {
        match self {
            Self::Anywhere => !trouble.only_in_downloads,
            Self::Download => true,
            Self::Transfer => trouble.of_a_transfer,
        }
    }
}

/// The machine's trouble comes first, then the most telling wording, then the earliest line.
pub(super) fn find(error: &str, setting: Setting) -> Option<Symptom> {
    let mut found: Vec<_> = (error.lines())
        .flat_map(|line| {
            SYMPTOMS
                .candidates(line)
                .map(move |pattern| (line, pattern))
        })
        .filter(|(_, pattern)| setting.allows(&pattern.meaning))
        .filter(|(line, pattern)| pattern.is_match(line) && !has_veto(line, Reach::Line))
        .map(|(_, pattern)| pattern)
        .collect();
    if found.is_empty() || is_definite(error) {
        return None;
    }
    if error.lines().any(|line| has_veto(line, Reach::Most)) {
        found.retain(|pattern| pattern.meaning.despite_assertions);
    }
    let best = found.into_iter().min_by_key(|pattern| {
        (
            !pattern.meaning.of_the_machine,
            pattern.meaning.only_in_downloads,
            !pattern.meaning.despite_assertions,
        )
    })?;
    Some(Symptom {
        id: best.id.clone(),
        description: best.meaning.description.clone(),
        of_the_machine: best.meaning.of_the_machine,
    })
}

/// Whether `error` holds a refusal or a mistake in the code, which no rerun will change.
pub(in crate::extract) fn is_definite(error: &str) -> bool {
    error.lines().any(|line| has_veto(line, Reach::All))
}

/// The line of `error` that rules out the most symptoms on its other lines.
pub(in crate::extract) fn strongest_veto(error: &str) -> Option<&str> {
    [Reach::All, Reach::Most]
        .into_iter()
        .find_map(|reach| error.lines().find(|line| has_veto(line, reach)))
}

fn has_veto(line: &str, reach: Reach) -> bool {
    VETOES
        .candidates(line)
        .any(|veto| veto.meaning.rules_out == reach && veto.is_match(line))
}
