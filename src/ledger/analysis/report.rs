//! The analysis as a [`FlakeReport`].

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use jiff::civil::Date;
use url::Url;

use super::costs::{Costs, CountedRun, Flipped};
use super::summary::{self, History};
use super::{Analysis, date_of, score};
use crate::report::{Day, FLAKE_SCHEMA_VERSION, FlakeReport, FlakyTest, TestStatus};
use crate::repository::flaky_list::FlakyList;
use crate::repository::owners::Owners;

impl Analysis {
    /// With `everything`, also the tests whose every failure has an explanation, such as a bug
    /// since fixed.
    pub fn report(&self, everything: bool) -> FlakeReport {
        let list = FlakyList::parse(&self.repository.flaky_list);
        let (index, owners) = (list.index(), Owners::parse(&self.repository.code_owners));
        let (mut tests, mut broken, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        let (mut flipped, mut flips_by_day) = (Flipped::new(), BTreeMap::new());
        for history in self.histories() {
            add_flipped(&history, &mut flipped);
            for time in history.flips().filter(|time| self.view.covers(*time)) {
                *flips_by_day.entry(date_of(time)).or_default() += 1;
            }
            broken.extend(history.breakage());
            let entries = index.entries_of(&history.test.name, history.test.file.as_deref());
            if everything || !entries.is_empty() || history.is_worth_listing() {
                tests.push(self.placed(
                    history.summary(entries.first().copied()),
                    &history,
                    &owners,
                ));
            }
            seen.extend(entries.into_iter().map(|entry| &entry.test));
        }
        let unseen = list.0.iter().filter(|entry| !seen.contains(&entry.test));
        tests.extend(unseen.map(|entry| summary::of_unseen(entry, &self.view)));
        tests.sort_by(worse_first);
        broken.sort_by(|a, b| (a.since, &a.name).cmp(&(b.since, &b.name)));
        let costs = Costs::of(&self.series, &flipped, &self.view);
        let first_run = self.runs.iter().map(|run| run.time).min();
        FlakeReport {
            schema_version: FLAKE_SCHEMA_VERSION,
            repo: self.repository.repo.clone(),
            branch: self
                .view
                .branch
                .clone()
                .or_else(|| self.repository.default_branch.clone()),
            runs_reviewed: self.runs.iter().filter(|run| !run.is_of_a_fork).count(),
            from: whole_seconds(self.view.since.or(first_run).unwrap_or(self.view.now)),
            to: whole_seconds(self.view.now),
            tests,
            omitted_tests: 0,
            broken,
            incidents: self.incidents.clone(),
            trend: self.trend(&costs, &flips_by_day),
            coverage: self.coverage.clone(),
            totals: costs.totals(&self.runs),
            jobs: costs.jobs(),
        }
    }

    /// Adds its owners and the link to its file.
    fn placed(&self, mut test: FlakyTest, history: &History, owners: &Owners) -> FlakyTest {
        let Some(file) = &history.test.file else {
            return test;
        };
        let found = self.repository.paths.get(file).and_then(Option::as_ref);
        test.owners = owners.of(found.unwrap_or(file)).to_vec();
        test.source_url = found.and_then(|path| self.link_to(path, &test.urls));
        test
    }

    /// The repository's own page is the start of a job's.
    fn link_to(&self, path: &str, jobs: &[String]) -> Option<String> {
        let (repository, _) = jobs
            .iter()
            .find_map(|url| url.rsplit_once("/actions/runs/"))?;
        let mut link = Url::parse(repository).ok()?;
        link.path_segments_mut()
            .ok()?
            .extend(["blob", "HEAD"])
            .extend(path.split('/'));
        Some(link.into())
    }

    fn trend(&self, costs: &Costs, flips: &BTreeMap<Date, usize>) -> Vec<Day> {
        let mut runs: BTreeMap<Date, Vec<&CountedRun>> =
            flips.keys().map(|date| (*date, Vec::new())).collect();
        for run in &self.runs {
            runs.entry(date_of(run.time)).or_default().push(run);
        }
        let day = |(date, runs): (Date, Vec<&CountedRun>)| Day {
            date,
            runs: runs.iter().filter(|run| !run.is_of_a_fork).count(),
            flips: flips.get(&date).copied().unwrap_or(0),
            totals: costs.totals(runs),
        };
        runs.into_iter().map(day).collect()
    }
}

fn add_flipped(history: &History, flipped: &mut Flipped) {
    for (&series, walk) in history.test.series.iter().zip(&history.walks) {
        for failed in walk.failures.iter().filter(|failed| failed.flip.is_some()) {
            *flipped.entry((series, failed.position)).or_default() += 1;
        }
    }
}

/// By rank and then by failures, with the fixed tests last.
fn worse_first(a: &FlakyTest, b: &FlakyTest) -> Ordering {
    let rank = |test: &FlakyTest| score::rank(test.score, test.minutes_lost);
    (a.status == TestStatus::Fixed)
        .cmp(&(b.status == TestStatus::Fixed))
        .then(rank(b).total_cmp(&rank(a)))
        .then(b.failures.cmp(&a.failures))
        .then_with(|| (&a.name, &a.file).cmp(&(&b.name, &b.file)))
}

fn whole_seconds(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}
