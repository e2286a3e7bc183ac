//! What flakes cost, in the words that every format shares: the totals, and the jobs that flip.

use crate::report::{FlakeReport, FlakyJob, Totals};
use crate::text::count;

pub(super) const JOBS: &str = "Failed, and then passed in the same run.";
const SYMPTOMS_SHOWN: usize = 3;

/// The totals, where they say something. A report of an earlier release has none, and a zero from
/// an incomplete ledger would read as good news.
pub(super) fn totals(report: &FlakeReport) -> Option<Totals> {
    let totals = report.totals;
    let is_zero = totals.runs_red_by_flakes == 0 && totals.minutes_lost == 0;
    if totals.runs == 0 || (is_zero && !report.coverage.complete) {
        return None;
    }
    Some(totals)
}

/// "Flakes turned 6.9% of runs red (31 of 450) and cost 4.2 hours of CI. They explain 31 of 80 red runs."
pub(super) fn summary(report: &FlakeReport) -> Option<String> {
    let Totals {
        runs,
        red_runs,
        runs_red_by_flakes: red,
        minutes_lost,
    } = totals(report)?;
    if !report.coverage.complete {
        return Some(lower_bounds(red, minutes_lost));
    }
    let mut text = if red == 0 {
        format!("Flakes alone turned no run red (0 of {runs})")
    } else {
        let share = percent(red, runs);
        format!("Flakes turned {share} of runs red ({red} of {runs})")
    };
    if minutes_lost > 0 {
        let joint = if red == 0 { ", but" } else { " and" };
        text += &format!("{joint} cost {} of CI", duration(minutes_lost));
    }
    if red > 0 {
        text += &format!(". They explain {red} of {}", count(red_runs, "red run"));
    }
    Some(text + ".")
}

/// An incomplete ledger gives no share: it counts runs that it has not read, so one would be far too low.
fn lower_bounds(red: usize, minutes_lost: u64) -> String {
    let mut parts = Vec::new();
    if red > 0 {
        parts.push(format!("turned at least {} red", count(red, "run")));
    }
    if minutes_lost > 0 {
        parts.push(format!("cost at least {} of CI", duration(minutes_lost)));
    }
    format!("Flakes {}.", parts.join(" and "))
}

/// "6.9%" or "39%". Some is never rounded to none, nor most to all.
pub(super) fn percent(part: usize, whole: usize) -> String {
    let share = part as f64 / whole.max(1) as f64 * 100.0;
    if part == 0 {
        "0%".to_owned()
    } else if part >= whole {
        "100%".to_owned()
    } else if share < 0.1 {
        "under 0.1%".to_owned()
    } else if share < 9.95 {
        format!("{share:.1}%")
    } else {
        format!("{:.0}%", share.min(99.0))
    }
}

/// "96 min", "4.2 hours" or "310 hours".
pub(super) fn duration(minutes: u64) -> String {
    let hours = minutes as f64 / 60.0;
    match minutes {
        ..120 => format!("{minutes} min"),
        120..6000 => format!("{hours:.1} hours"),
        _ => format!("{hours:.0} hours"),
    }
}

/// "96 min lost", unless none was.
pub(super) fn lost(minutes: u64) -> Option<String> {
    (minutes > 0).then(|| format!("{} lost", duration(minutes)))
}

/// Costliest first, but those that flip without a named test lead: no test's entry shows their cost.
pub(super) fn jobs(report: &FlakeReport) -> Vec<&FlakyJob> {
    let mut jobs: Vec<&FlakyJob> = report.jobs.iter().collect();
    jobs.sort_by_key(|job| job.flips_without_a_test == 0);
    jobs
}

/// "3 more jobs not shown.", where only the first `shown` are.
pub(super) fn jobs_left_out(report: &FlakeReport, shown: usize) -> Option<String> {
    let more = report.jobs.len().saturating_sub(shown);
    (more > 0).then(|| format!("{} not shown.", count(more, "more job")))
}

/// "12 flips, 9 without a named test · 96 min lost".
pub(super) fn job_figures(job: &FlakyJob) -> String {
    let mut text = count(job.flips, "flip");
    match job.flips_without_a_test {
        0 => {}
        all if all >= job.flips => text += " without a named test",
        some => text += &format!(", {some} without a named test"),
    }
    text.extend(lost(job.minutes_lost).map(|lost| format!(" · {lost}")));
    text
}

/// The commonest. A repository can name its own, so they still need escaping.
pub(super) fn symptoms(job: &FlakyJob) -> Option<String> {
    let shown = &job.symptoms[..job.symptoms.len().min(SYMPTOMS_SHOWN)];
    (!shown.is_empty()).then(|| shown.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_makes_some_none_or_most_all() {
        let shares = [0, 1, 690, 999, 3_900, 9_999, 10_000].map(|part| percent(part, 10_000));
        assert_eq!(
            shares,
            ["0%", "under 0.1%", "6.9%", "10%", "39%", "99%", "100%"]
        );
    }

    #[test]
    fn long_times_are_in_hours() {
        assert_eq!(
            [119, 252, 18_600].map(duration),
            ["119 min", "4.2 hours", "310 hours"]
        );
    }
}
