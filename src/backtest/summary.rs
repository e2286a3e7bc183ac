//! Adds the cases up. Pure.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::trial::{Judged, Trial};
use super::{advice, missed};
use crate::collect::Scope;
use crate::report::Gap;
use crate::report::backtest::{
    BACKTEST_SCHEMA_VERSION, Backtest, CaseOutcome, Rate, Reruns, RuleErrors,
};
use crate::statistics::{Z_95, interval, rounded};

/// All that was judged.
pub(super) struct Trials {
    pub repo: String,
    pub from: Timestamp,
    pub to: Timestamp,
    pub complete: bool,
    /// Newest first.
    pub all: Vec<Trial>,
    pub gaps: Vec<Gap>,
}

impl Trials {
    pub fn add(&mut self, judged: Judged) {
        self.all.extend(judged.trials);
        for Gap { what, why } in judged.gaps {
            let gap = Gap::new(format!("{what}, for some cases"), why);
            if !self.gaps.contains(&gap) {
                self.gaps.push(gap);
            }
        }
    }

    pub fn stop(&mut self, unseen: &str, why: impl ToString) {
        self.complete = false;
        self.gaps.push(Gap::new(unseen, why));
    }

    pub fn sum_up(self, scope: &Scope) -> Backtest {
        use CaseOutcome::{Flake, Real, Unsettled};
        let mut result = Backtest {
            schema_version: BACKTEST_SCHEMA_VERSION,
            deep: scope.deep,
            flakes: self.rate_of(&[Flake]),
            real: self.rate_of(&[Real]),
            unsettled: self.rate_of(&[Unsettled]),
            real_and_unsettled: self.rate_of(&[Real, Unsettled]),
            advice: String::new(),
            rules_that_erred: self.rules_that_erred(),
            missed_flakes: missed::commonest(&self.all),
            more_history: missed::more_history(&self.all, scope.window, scope.deep),
            reruns: self.reruns(),
            repo: self.repo,
            from: whole_seconds(self.from),
            to: whole_seconds(self.to),
            complete: self.complete,
            cases: self.all.into_iter().map(|trial| trial.case).collect(),
            gaps: self.gaps,
        };
        result.advice = advice::on(&result);
        result
    }

    fn rate_of(&self, outcomes: &[CaseOutcome]) -> Rate {
        let cases = self.all.iter().map(|trial| &trial.case);
        let cases = cases.filter(|case| outcomes.contains(&case.outcome));
        let total = cases.clone().count();
        let cleared = cases.clone().filter(|case| case.is_cleared()).count();
        let (low, high) = interval(cleared, total, Z_95);
        Rate {
            total,
            cleared,
            held: cases.filter(|case| case.held).count(),
            interval: (total > 0).then_some([rounded(low), rounded(high)]),
        }
    }

    fn rules_that_erred(&self) -> Vec<RuleErrors> {
        let mut by_rule: BTreeMap<&String, (usize, usize)> = BTreeMap::new();
        for Trial { case, .. } in &self.all {
            if case.is_a_cleared_real_failure() {
                by_rule.entry(&case.rule).or_default().0 += 1;
            } else if case.is_a_missed_flake() {
                by_rule.entry(&case.rule).or_default().1 += 1;
            }
        }
        let mut rules = Vec::new();
        for (rule, (real_cleared, flakes_blocked)) in by_rule {
            rules.push(RuleErrors {
                rule: rule.clone(),
                real_cleared,
                flakes_blocked,
            });
        }
        rules.sort_by_key(|its| Reverse((its.real_cleared, its.flakes_blocked)));
        rules
    }

    fn reruns(&self) -> Reruns {
        let [mut waiting, mut saved, mut wasted, mut unsettled] = [SignedDuration::ZERO; 4];
        // A run is rerun once, however many of its jobs are cases.
        let (mut attempts, mut with_a_flake) = (BTreeSet::new(), BTreeSet::new());
        for Trial { case, rerun, .. } in &self.all {
            let Some(rerun) = rerun else { continue };
            let attempt = (case.run_id, case.failed_at);
            attempts.insert(attempt);
            match case.outcome {
                CaseOutcome::Flake if with_a_flake.insert(attempt) => {
                    waiting += rerun.waited;
                    saved += rerun.needless;
                }
                CaseOutcome::Flake => {}
                CaseOutcome::Real => wasted += rerun.length,
                CaseOutcome::Unsettled => unsettled += rerun.length,
            }
        }
        Reruns {
            runs: attempts.len(),
            waiting_minutes_saved: minutes(waiting),
            ci_minutes_saved: minutes(saved),
            ci_minutes_wasted: minutes(wasted),
            ci_minutes_unsettled: minutes(unsettled),
        }
    }
}

fn minutes(length: SignedDuration) -> u64 {
    u64::try_from(length.as_secs()).unwrap_or(0).div_ceil(60)
}

fn whole_seconds(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}
