//! The one thing to do now. Text from a log enters a command only as a quoted argument.

use crate::report::{Action, Cause, CheckVerdict, Classification, NextStep, Status};
use crate::snapshot::Snapshot;
use crate::text::{count, shorten};

/// A fix or an update runs everything again, so a rerun comes last.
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

pub(super) fn choose(snapshot: &Snapshot, status: Status, entries: &[CheckVerdict]) -> NextStep {
    let advisor = Advisor { snapshot, entries };
    let lead = entries
        .iter()
        .filter(|entry| entry.action != Action::None)
        .min_by_key(|entry| {
            (
                entry.blocks_merge != (status == Status::Blocking),
                !advisor.is_required(entry),
                ORDER.iter().position(|action| *action == entry.action),
            )
        });
    match (status, lead) {
        (Status::AwaitingApproval, _) => step(
            Action::AskMaintainer,
            "Ask a maintainer to approve the workflow runs.",
            [],
        ),
        (Status::Pending, _) => advisor.wait("Wait for the checks that are still running."),
        (_, Some(lead)) => with_repetition(advisor.step_for(lead), lead),
        (Status::Passing, None) => step(Action::None, "Nothing to do: every check passed.", []),
        (Status::NoChecks, None) => step(
            Action::Investigate,
            "No check has run on this commit: look for a merge conflict, or a workflow's branch and path filters.",
            [],
        ),
        (_, None) => step(
            Action::Investigate,
            "Some checks could not be seen: look at them on GitHub.",
            [advisor.gh_pr("checks")],
        ),
    }
}

/// Where a verdict is a guess or reruns have not helped, running the test many times is the evidence left to get.
fn with_repetition(mut step: NextStep, lead: &CheckVerdict) -> NextStep {
    let is_in_doubt =
        lead.classification == Classification::SuspectedFlaky || lead.action == Action::Investigate;
    if let Some(command) = lead
        .failing_tests
        .iter()
        .find_map(|test| test.reproduce.as_ref())
        .filter(|_| is_in_doubt)
    {
        step.summary += " To see whether the test is flaky, repeat it.";
        step.commands.truncate(MAX_COMMANDS - 1);
        step.commands.push(crate::text::repeat_line(command));
    }
    step
}

fn step(
    action: Action,
    summary: impl Into<String>,
    commands: impl IntoIterator<Item = String>,
) -> NextStep {
    let mut unique: Vec<String> = Vec::new();
    for command in commands {
        if unique.len() < MAX_COMMANDS && !unique.contains(&command) {
            unique.push(command);
        }
    }
    NextStep {
        action,
        summary: summary.into(),
        commands: unique,
    }
}

struct Advisor<'a> {
    snapshot: &'a Snapshot,
    entries: &'a [CheckVerdict],
}

impl Advisor<'_> {
    /// A job is as good as required if a required gate follows it.
    fn is_required(&self, entry: &CheckVerdict) -> bool {
        let gates_it =
            |gate: &CheckVerdict| gate.action == Action::None && gate.run_id == entry.run_id;
        entry.required == Some(true)
            || self
                .entries
                .iter()
                .any(|gate| gates_it(gate) && gate.required == Some(true))
    }

    fn step_for(&self, lead: &CheckVerdict) -> NextStep {
        let mut alike: Vec<&CheckVerdict> = vec![lead];
        alike.extend(
            self.entries
                .iter()
                .filter(|entry| entry.action == lead.action && !std::ptr::eq(*entry, lead)),
        );
        let others = if alike.len() > 1 {
            format!(" and {}", count(alike.len() - 1, "other check"))
        } else {
            String::new()
        };
        let checks = format!("{}{others}", shorten(&lead.check_name, 120));
        let base = &self.snapshot.pull.base_branch;
        let view_logs = alike.iter().filter_map(|entry| self.view(entry));
        match lead.action {
            Action::Fix => step(
                Action::Fix,
                format!("Fix {} {checks}.", subject_of(lead)),
                view_logs,
            ),
            Action::UpdateBranch => {
                let summary = format!(
                    "Update the branch to pick up the fix on {base}; a rerun would test the broken base again."
                );
                step(lead.action, summary, [self.gh_pr("update-branch")])
            }
            Action::WaitForBase => step(
                lead.action,
                format!("Wait until {checks} is fixed on {base}, then update the branch."),
                [],
            ),
            Action::FixSeparately => step(
                lead.action,
                format!("Fix {checks} in a pull request of its own: it fails for every change."),
                view_logs,
            ),
            Action::CheckExternal => step(
                lead.action,
                format!("Open {checks} on its own CI system, or pass its log with --log."),
                [],
            ),
            Action::Rerun => self.rerun(&alike, &checks),
            _ => step(
                Action::Investigate,
                format!("Look into {checks}: the evidence does not decide."),
                view_logs,
            ),
        }
    }

    fn rerun(&self, entries: &[&CheckVerdict], checks: &str) -> NextStep {
        let runs: Vec<u64> = entries.iter().filter_map(|entry| entry.run_id).collect();
        let run_of = |id: &u64| {
            self.snapshot.runs.iter().find(|run| {
                run.workflow()
                    .is_some_and(|workflow| workflow.run_id == *id)
            })
        };
        if runs.is_empty() {
            return step(
                Action::Rerun,
                format!("Rerun {checks} on its own CI system."),
                [],
            );
        }
        if runs
            .iter()
            .filter_map(run_of)
            .any(|run| !run.outcome.is_finished())
        {
            return self.wait(&format!("Wait for the run to finish, then rerun {checks}."));
        }
        if self.snapshot.pull.may_rerun == Some(false) {
            return step(
                Action::AskMaintainer,
                format!("Ask a maintainer to rerun {checks}: that needs write access."),
                [],
            );
        }
        if runs
            .iter()
            .filter_map(run_of)
            .all(|run| run.event() == Some("merge_group"))
        {
            return step(
                Action::Rerun,
                format!("Add the pull request to the merge queue again, which reruns {checks}."),
                [self.gh_pr("merge")],
            );
        }
        step(
            Action::Rerun,
            format!("Rerun {checks}."),
            runs.iter()
                .map(|run| format!("gh run rerun {run} --failed --repo {}", self.repo())),
        )
    }

    fn wait(&self, summary: &str) -> NextStep {
        step(
            Action::Wait,
            summary,
            [format!(
                "ci-flake-classifier {} --repo {} --wait 20m",
                self.snapshot.pull.number,
                self.repo()
            )],
        )
    }

    fn view(&self, entry: &CheckVerdict) -> Option<String> {
        let has_a_log = entry.classification != Classification::Unknown;
        Some(match entry.job_id.filter(|_| has_a_log) {
            Some(job) => format!(
                "gh run view --job {job} --log-failed --repo {}",
                self.repo()
            ),
            None => format!("gh run view {} --repo {}", entry.run_id?, self.repo()),
        })
    }

    fn gh_pr(&self, verb: &str) -> String {
        format!(
            "gh pr {verb} {} --repo {}",
            self.snapshot.pull.number,
            self.repo()
        )
    }

    /// A saved snapshot is untrusted too, so the name is quoted unless it is plain.
    fn repo(&self) -> String {
        let host = self
            .snapshot
            .host
            .as_ref()
            .map(|host| format!("{host}/"))
            .unwrap_or_default();
        crate::text::shell_word(&format!("{host}{}", self.snapshot.repo))
    }
}

/// Only what the change broke: a test that fails on the base too is not the author's to fix.
fn subject_of(entry: &CheckVerdict) -> String {
    let own: Vec<_> = entry
        .failing_tests
        .iter()
        .filter(|test| test.cause == Some(Cause::Change))
        .collect();
    match own.as_slice() {
        [] => "the error in".to_owned(),
        [test] => format!("\"{}\" in", shorten(&test.name, 120)),
        several => format!("{} in", count(several.len(), "failing test")),
    }
}
