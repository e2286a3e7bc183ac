//! The one thing to do now.
//!
//! One entry leads: a blocker before the others, a required check before an optional one, and then
//! by its action. The step covers every entry with that action. `commands` spells the commands, and
//! `outside` those of other CI systems.

mod commands;
mod outside;

use crate::report::{Action, CheckVerdict, Classification, Gap, NextStep, Status};
use crate::snapshot::{Event, Run, Snapshot};
use crate::text::{count, repeat_line, shorten};
use commands::Commands;

/// A fix or an update runs everything again, so a rerun comes late.
const ORDER: [Action; 7] = [
    Action::Fix,
    Action::UpdateBranch,
    Action::Investigate,
    Action::FixSeparately,
    Action::WaitForBase,
    Action::Rerun,
    Action::CheckExternal,
];
const MAX_COMMANDS: usize = 5;
const MAX_NAME_BYTES: usize = 120;

pub(super) fn choose(
    snapshot: &Snapshot,
    status: Status,
    entries: &[CheckVerdict],
    not_run: &[Gap],
) -> NextStep {
    let commands = Commands::new(snapshot);
    if snapshot.subject.has_a_conflict() {
        let base = &snapshot.subject.base_branch;
        let summary = format!(
            "Resolve the conflicts with {base} and push: until then CI cannot test the merge."
        );
        return step(Action::ResolveConflicts, summary).with(commands.gh_pr("checkout"));
    }
    match (status, leading_entries(status, entries).as_slice()) {
        (Status::AwaitingApproval, _) => step(
            Action::AskMaintainer,
            "Ask a maintainer to approve the workflow runs.",
        ),
        (Status::Pending, _) => step(Action::Wait, "Wait for the checks that are still running.")
            .with([commands.wait()]),
        (_, leading @ [lead, ..]) => {
            suggest_repeating(step_for(snapshot, &commands, lead, leading), lead)
        }
        (Status::Passing, []) => step(Action::None, "Nothing to do: every check passed."),
        (Status::NoChecks, []) if snapshot.subject.is_a_commit() => step(
            Action::Investigate,
            "No check has run on this commit: only the last commit of a push gets a run, and \
             workflows have branch and path filters.",
        ),
        (Status::NoChecks, []) => step(
            Action::Investigate,
            "No check has run on this commit: look for a merge conflict, or a workflow's branch \
             and path filters.",
        ),
        (_, []) if let Some(first) = not_run.first() => step(
            Action::Investigate,
            format!(
                "No result of {} was seen on this commit: look for a draft, a path filter or a renamed job.",
                shorten(&first.what, MAX_NAME_BYTES)
            ),
        )
        .with([commands.list_checks()]),
        (_, []) => step(
            Action::Investigate,
            "Some checks could not be seen: look at them on GitHub.",
        )
        .with([commands.list_checks()]),
    }
}

/// The entry that leads, and then the others that have its action.
fn leading_entries(status: Status, entries: &[CheckVerdict]) -> Vec<&CheckVerdict> {
    let mut others: Vec<&CheckVerdict> = entries.iter().collect();
    others.retain(|entry| entry.action != Action::None);
    let first = (0..others.len()).min_by_key(|&at| {
        let entry = others[at];
        let explains_the_status = entry.blocks_merge == (status == Status::Blocking);
        let rank = ORDER.iter().position(|action| *action == entry.action);
        (!explains_the_status, !is_required(entry, entries), rank)
    });
    let Some(first) = first else {
        return Vec::new();
    };
    let lead = others.remove(first);
    others.retain(|entry| entry.action == lead.action);
    [vec![lead], others].concat()
}

/// A job is as good as required if a required gate follows it.
fn is_required(entry: &CheckVerdict, entries: &[CheckVerdict]) -> bool {
    let has_a_required_gate = entries.iter().any(|gate| {
        gate.action == Action::None && gate.run_id == entry.run_id && gate.required == Some(true)
    });
    entry.required == Some(true) || has_a_required_gate
}

fn step_for(
    snapshot: &Snapshot,
    commands: &Commands,
    lead: &CheckVerdict,
    entries: &[&CheckVerdict],
) -> NextStep {
    let mut checks = shorten(&lead.check_name, MAX_NAME_BYTES);
    if entries.len() > 1 {
        checks += &format!(" and {}", count(entries.len() - 1, "other check"));
    }
    let base = &snapshot.subject.base_branch;
    let view_logs = entries.iter().filter_map(|entry| {
        let has_ended = run_of(snapshot, entry).is_none_or(|run| run.outcome.is_finished());
        commands.view(entry, has_ended)
    });
    match lead.action {
        Action::Fix => {
            let summary = format!("Fix {} {checks}.{}", what_to_fix(lead), culprit(lead));
            step(Action::Fix, summary).with(view_logs)
        }
        Action::UpdateBranch => step(
            Action::UpdateBranch,
            format!(
                "Update the branch to pick up the fix on {base}; a rerun would test the broken \
                 base again."
            ),
        )
        .with(commands.gh_pr("update-branch")),
        Action::WaitForBase => step(
            Action::WaitForBase,
            format!(
                "Wait until {checks} is fixed on {base}, then update the branch.{}",
                culprit(lead)
            ),
        ),
        Action::FixSeparately => step(
            Action::FixSeparately,
            format!("Fix {checks} in a pull request of its own: it fails for every change."),
        )
        .with(view_logs),
        Action::CheckExternal => step(
            Action::CheckExternal,
            outside::unread_summary(snapshot, lead, &checks),
        )
        .with([commands.supply_a_log(&lead.check_name)]),
        Action::Rerun => rerun(snapshot, commands, entries, &checks),
        _ => step(
            Action::Investigate,
            format!("Look into {checks}: the evidence does not decide."),
        )
        .with(view_logs),
    }
}

/// A further sentence, where one commit is known to have brought the failure or to have fixed it.
fn culprit(entry: &CheckVerdict) -> String {
    let Some(since) = &entry.broken_since else {
        return String::new();
    };
    match (since.suspects.as_slice(), &since.fixed_by_sha) {
        (_, Some(fix)) if entry.action == Action::Fix => {
            format!(" It may be done already: the job did not fail in this way at {fix:.7}.")
        }
        ([only], None) if since.complete => {
            let pull = only.pr_number.map(|number| format!(" (#{number})"));
            format!(" It began at {:.7}{}.", only.sha, pull.unwrap_or_default())
        }
        _ => String::new(),
    }
}

/// Only what the change broke: a test that fails on the base too is not the author's to fix.
fn what_to_fix(entry: &CheckVerdict) -> String {
    let tests = entry.failing_tests.iter();
    let own: Vec<_> = tests
        .filter(|test| test.cause == Some(entry.cause))
        .collect();
    match own.as_slice() {
        [] => "the error in".to_owned(),
        [test] => format!("\"{}\" in", shorten(&test.name, MAX_NAME_BYTES)),
        several => format!("{} in", count(several.len(), "failing test")),
    }
}

fn rerun(
    snapshot: &Snapshot,
    commands: &Commands,
    entries: &[&CheckVerdict],
    checks: &str,
) -> NextStep {
    let runs: Vec<&Run> = entries
        .iter()
        .filter_map(|entry| run_of(snapshot, entry))
        .collect();
    let elsewhere = outside::rerun_commands(snapshot, commands, entries);
    if runs.is_empty() {
        return step(
            Action::Rerun,
            outside::rerun_summary(snapshot, entries, checks),
        )
        .with(elsewhere);
    }
    if runs.iter().any(|run| !run.outcome.is_finished()) {
        let summary = format!("Wait for the run to finish, then rerun {checks}.");
        return step(Action::Wait, summary).with([commands.wait()]);
    }
    if snapshot.repository.may_rerun == Some(false) {
        let summary = format!("Ask a maintainer to rerun {checks}: that needs write access.");
        return step(Action::AskMaintainer, summary);
    }
    let mut events = runs.iter().filter_map(|run| run.event());
    if snapshot.subject.pull().is_some() && events.all(Event::is_merge_queue) {
        let summary =
            format!("Add the pull request to the merge queue again, which reruns {checks}.");
        return step(Action::Rerun, summary).with(commands.gh_pr("merge"));
    }
    let pipelines = runs.iter().filter_map(|run| run.pipeline_run());
    let summary = if entries.iter().any(|entry| entry.is_held()) {
        format!("Rerun {checks}, then classify again.")
    } else {
        format!("Rerun {checks}.")
    };
    step(Action::Rerun, summary)
        .with(pipelines.map(|run| commands.rerun(run.id)))
        .with(elsewhere)
}

fn run_of<'a>(snapshot: &'a Snapshot, entry: &CheckVerdict) -> Option<&'a Run> {
    let id = entry.run_id?;
    let mut runs = snapshot.parts().flat_map(|part| &part.subject.runs);
    runs.find(|run| run.id().is_some_and(|its| its.0 == id))
}

/// Where a verdict is a guess or reruns have not helped, only running the test many times can tell.
fn suggest_repeating(mut step: NextStep, lead: &CheckVerdict) -> NextStep {
    let is_in_doubt =
        lead.classification == Classification::SuspectedFlaky || lead.action == Action::Investigate;
    let mut tests = lead.failing_tests.iter();
    if is_in_doubt
        && let Some(test) = tests.find(|test| test.reproduce.is_some())
        && let Some(command) = &test.reproduce
    {
        step.summary += " To see whether the test is flaky, repeat it.";
        step.commands.truncate(MAX_COMMANDS - 1);
        step.commands.push(repeat_line(
            "-k 20",
            test.working_directory.as_deref(),
            command,
        ));
    }
    step
}

fn step(action: Action, summary: impl Into<String>) -> NextStep {
    NextStep {
        action,
        summary: summary.into(),
        commands: Vec::new(),
    }
}

impl NextStep {
    fn with(mut self, commands: impl IntoIterator<Item = String>) -> Self {
        for command in commands {
            if self.commands.len() < MAX_COMMANDS && !self.commands.contains(&command) {
                self.commands.push(command);
            }
        }
        self
    }
}
