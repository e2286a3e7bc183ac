//! Whether to let the bot rerun, and what would help. Pure.

use crate::report::backtest::Backtest;
use crate::text::count;

/// With fewer, even no mistake at all leaves room for one in six.
const FEWEST_REAL: usize = 20;
const FEWEST_FLAKES: usize = 10;
/// Past one real failure in ten, reruns delay too many authors.
const MOST_REAL_CLEARED: f64 = 0.1;
/// Below this the bot leaves most reruns to people.
const FEWEST_FLAKES_CLEARED: f64 = 0.25;

pub(super) fn on(result: &Backtest) -> String {
    let Backtest { flakes, real, .. } = result;
    if result.cases.is_empty() && result.complete && !result.gaps.is_empty() {
        return "It cannot tell: no failure in this period could be judged, for want of what was not seen.".to_owned();
    }
    if result.cases.is_empty() && result.complete {
        return "It cannot tell: no job failed on a pull request in this period. Try a longer --since.".to_owned();
    }
    let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
    let has_few_cases = real.total < FEWEST_REAL || flakes.total < FEWEST_FLAKES;
    let decision = if has_few_cases {
        format!(
            "It cannot tell yet: that takes {FEWEST_FLAKES} flakes and {FEWEST_REAL} real failures, and it found {} and {}.",
            flakes.total, real.total
        )
    } else if share(real.cleared, real.total) > MOST_REAL_CLEARED {
        format!(
            "Do not let the bot rerun yet: it would have taken {} of {} for flakes.",
            real.cleared,
            count(real.total, "real failure")
        )
    } else if share(flakes.cleared, flakes.total) < FEWEST_FLAKES_CLEARED {
        "Letting the bot rerun would do little harm and little good, since it knows few of these flakes.".to_owned()
    } else {
        let unsettled = match result.unsettled.cleared {
            0 => String::new(),
            cleared => format!(", beside {cleared} that it cleared and nothing settled"),
        };
        format!(
            "Let the bot rerun: it would have known {} of {} flakes, and mistaken {} of {} real failures{unsettled}.",
            flakes.cleared, flakes.total, real.cleared, real.total
        )
    };
    match what_would_help(result, has_few_cases) {
        Some(help) => format!("{decision} {help}"),
        None => decision,
    }
}

fn what_would_help(result: &Backtest, has_few_cases: bool) -> Option<String> {
    let more = &result.more_history;
    let help = if !result.complete {
        "It had to stop, so run it again later: it goes on from the cache.".to_owned()
    } else if result.real.cleared > result.real.held {
        "Read the real failures that it cleared, and put their tests in `never_flaky`.".to_owned()
    } else if has_few_cases {
        "Try a longer --since, or a higher --limit.".to_owned()
    } else if more.deep > 0 && more.deep >= more.wider_window {
        format!("--deep might clear {} more.", count(more.deep, "flake"))
    } else if more.wider_window > 0 {
        format!(
            "A wider window, or a ledger, might clear {} more.",
            count(more.wider_window, "flake")
        )
    } else if result
        .missed_flakes
        .iter()
        .any(|flake| flake.symptom.is_some())
    {
        "A symptom in the configuration would clear some that it missed.".to_owned()
    } else {
        return None;
    };
    Some(help)
}
