//! A pull request that was closed or merged keeps its verdicts, and needs nothing.

use crate::report::{Action, NextStep, Report};

pub(super) fn need_nothing(report: &mut Report) {
    for entry in &mut report.classifications {
        entry.action = Action::None;
    }
    report.next_step = NextStep {
        action: Action::None,
        summary: "Nothing to do: the pull request is no longer open.".to_owned(),
        commands: Vec::new(),
    };
    let note = "The pull request is closed or merged. These are the checks of its last commit.";
    report.notes.insert(0, note.to_owned());
}
