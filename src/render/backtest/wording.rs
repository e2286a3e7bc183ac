//! The backtest's sentences. What comes from a log or a name is kept apart, for each format to escape.

use crate::report::backtest::{Backtest, Case, MissedFlake, Rate, RuleErrors};
use crate::text::count;

pub(super) const CLEARED: &str = "Real failures that it cleared";
pub(super) const RULES: &str = "Rules that erred";
pub(super) const MISSED: &str = "The commonest flakes that it missed";
pub(super) const RERUNS: &str = "Automatic reruns";
pub(super) const SYMPTOM: &str =
    "If that is always transient, add it to .github/ci-flake-classifier.toml:";
pub(super) const NOT_SEEN: &str = "Not seen:";
pub(super) const BLIND_SPOTS: &str = "The labels come from what happened next, and have blind spots: a flake that \
    nobody reran is \"unsettled\", and \"real\" favours failures that name a changed file. Each verdict had only what \
    was known then, but today's configuration.";

/// The two rates, and the second again with the unsettled: a label and its figures.
pub(super) fn rates(result: &Backtest) -> [(&'static str, String); 3] {
    [
        ("Flakes cleared", figures(&result.flakes)),
        ("Real failures cleared", figures(&result.real)),
        ("With the unsettled", figures(&result.real_and_unsettled)),
    ]
}

fn figures(rate: &Rate) -> String {
    let Some([low, high]) = rate.interval else {
        return "no cases".to_owned();
    };
    let share = rate.cleared as f64 / rate.total as f64;
    let [share, low, high] = [share, low, high].map(percent);
    let text = format!(
        "{} of {}, {share}% ({low} to {high}%)",
        rate.cleared, rate.total
    );
    match rate.held {
        0 => text,
        held => format!(
            "{text}: {held} held for a rerun, {} shown green",
            rate.cleared - held
        ),
    }
}

/// A rate that is not 0 never shows as 0.
fn percent(share: f64) -> String {
    let decimals = usize::from(share > 0.0 && share < 0.01);
    format!("{:.decimals$}", share * 100.0)
}

pub(super) fn scope(result: &Backtest) -> String {
    let [from, to] = [result.from, result.to].map(|time| time.strftime("%Y-%m-%d"));
    let depth = if result.deep { ", with --deep" } else { "" };
    let state = if result.complete { "" } else { "Incomplete. " };
    format!(
        "{state}{} on pull requests of {}, {from} to {to}{depth}. Brackets hold 95% intervals.",
        count(result.cases.len(), "failed job"),
        result.repo,
    )
}

/// Those shown green come first.
pub(super) fn cleared_real_failures(result: &Backtest) -> Vec<&Case> {
    let mut cases: Vec<&Case> = result.cases.iter().collect();
    cases.retain(|case| case.is_a_cleared_real_failure());
    cases.sort_by_key(|case| case.held);
    cases
}

pub(super) fn mistake(case: &Case) -> String {
    if case.held {
        format!("was held for a rerun, and {}.", case.why)
    } else {
        format!(
            "was shown green by the rule {}, and {}.",
            case.rule, case.why
        )
    }
}

pub(super) fn errors(rule: &RuleErrors) -> String {
    match (rule.real_cleared, rule.flakes_blocked) {
        (0, flakes) => format!("blocked {}", count(flakes, "flake")),
        (real, 0) => format!("cleared {}", count(real, "real failure")),
        (real, flakes) => format!(
            "cleared {} and blocked {}",
            count(real, "real failure"),
            count(flakes, "flake")
        ),
    }
}

pub(super) fn times(flake: &MissedFlake) -> String {
    match flake.times {
        1 => "was blocked once".to_owned(),
        times => format!("was blocked {times} times"),
    }
}

/// Lines for the configuration.
pub(super) fn symptom(position: usize, flake: &MissedFlake) -> Option<Vec<String>> {
    Some(vec![
        "[[symptoms]]".to_owned(),
        format!("id = \"missed-flake-{}\"", position + 1),
        format!("pattern = '{}'", flake.symptom.as_ref()?),
    ])
}

/// `None` where no flake was missed.
pub(super) fn more_history(result: &Backtest) -> Option<String> {
    let missed = result.flakes.total - result.flakes.cleared;
    let gain = match (result.more_history.deep, result.more_history.wider_window) {
        (0, 0) => "none had flaked alike in an earlier case, so more history is unlikely to help"
            .to_owned(),
        (deep, 0) => format!("--deep might clear {deep}, and a wider --window none"),
        (0, wider) => format!("a wider --window might clear {wider}"),
        (deep, wider) => format!("--deep might clear {deep}, and a wider --window {wider} more"),
    };
    (missed > 0).then(|| format!("Of {}, {gain}.", count(missed, "missed flake")))
}

/// `None` where there would have been none.
pub(super) fn reruns(result: &Backtest) -> Option<String> {
    let reruns = &result.reruns;
    let text = format!(
        "Rerunning {} at once would have saved {} of waiting for a person, and {} of jobs that people reran \
         though they had passed. It would have wasted {} on real failures, and spent {} on unsettled ones.",
        count(reruns.runs, "run"),
        waiting(reruns.waiting_minutes_saved),
        ci_minutes(reruns.ci_minutes_saved),
        ci_minutes(reruns.ci_minutes_wasted),
        reruns.ci_minutes_unsettled,
    );
    (reruns.runs > 0).then_some(text)
}

fn waiting(minutes: u64) -> String {
    match minutes {
        1 => "1 minute".to_owned(),
        ..120 => format!("{minutes} minutes"),
        _ => format!("{} hours", minutes / 60),
    }
}

fn ci_minutes(minutes: u64) -> String {
    count(usize::try_from(minutes).unwrap_or(usize::MAX), "CI minute")
}

pub(super) fn gaps(result: &Backtest) -> impl Iterator<Item = String> {
    result
        .gaps
        .iter()
        .map(|gap| format!("{} ({})", gap.what, gap.why))
}
