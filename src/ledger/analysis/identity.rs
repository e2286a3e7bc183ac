//! The tests that have failed in any job. A log and a report may name one test differently.

use std::collections::HashMap;

use crate::extract::comparable_name;
use crate::ledger::record::{Execution, Failure, name_hash};
use crate::text::is_same_file;

pub(super) struct Test {
    pub name: String,
    pub file: Option<String>,
    pub scope: Option<String>,
    /// `file` is known to be from the repository's root.
    has_whole_path: bool,
    pub runner: String,
    pub hash: String,
    /// The positions of the series in which it has failed.
    pub series: Vec<usize>,
}

impl Test {
    /// The scopes decide where both are known, and then the files. A place that is unknown fits.
    fn may_be_at_place_of(&self, failure: &Failure) -> bool {
        if self.has_whole_path && failure.working_directory.is_some() {
            return self.file == failure.file;
        }
        match (&self.scope, &failure.scope, &self.file, &failure.file) {
            (Some(ours), Some(its), _, _) | (_, _, Some(ours), Some(its)) => {
                is_same_file(ours, its)
            }
            _ => true,
        }
    }
}

#[derive(Default)]
pub(super) struct Tests {
    pub all: Vec<Test>,
    by_name: HashMap<String, Vec<usize>>,
    /// Masking a name takes a dozen regexes, and most names come up again and again.
    comparable: HashMap<String, String>,
}

impl Tests {
    /// They come first, so that a path from some folder joins the right one of two namesakes.
    pub fn add_those_with_whole_paths(&mut self, executions: &[Execution]) {
        let jobs = executions.chunk_by(|a, b| (&a.workflow, &a.job) == (&b.workflow, &b.job));
        for (series, tries) in jobs.enumerate() {
            let results = tries.iter().flat_map(|execution| &execution.results);
            for failure in results.flat_map(|results| &results.failures) {
                if failure.working_directory.is_some() {
                    self.position_of(failure, series);
                }
            }
        }
    }

    /// A log and a report spell a test's place differently, and some of its failures name none.
    pub fn position_of(&mut self, failure: &Failure, series: usize) -> usize {
        let name = self
            .comparable
            .entry(failure.name.clone())
            .or_insert_with(|| comparable_name(&failure.name));
        let namesakes = self.by_name.entry(name.clone()).or_default();
        let position = best_fit(&self.all, namesakes, failure, series).unwrap_or_else(|| {
            let (name, runner) = (failure.name.clone(), failure.runner.clone());
            namesakes.push(self.all.len());
            self.all.push(Test {
                hash: name_hash(&name),
                name,
                file: failure.file.clone(),
                scope: None,
                has_whole_path: failure.working_directory.is_some(),
                runner,
                series: Vec::new(),
            });
            self.all.len() - 1
        });
        let test = &mut self.all[position];
        for (known, seen) in [
            (&mut test.file, &failure.file),
            (&mut test.scope, &failure.scope),
        ] {
            if !test.has_whole_path
                && seen.as_ref().map(String::len) > known.as_ref().map(String::len)
            {
                known.clone_from(seen);
            }
        }
        if let Err(at) = test.series.binary_search(&series) {
            test.series.insert(at, series);
        }
        position
    }
}

/// The test among `namesakes` that a failure is of. Where several fit, it is the one that has
/// failed in this job. No guess is made between tests that are known to be in different folders.
fn best_fit(all: &[Test], namesakes: &[usize], failure: &Failure, series: usize) -> Option<usize> {
    let mut fitting = namesakes.to_vec();
    fitting.retain(|&at| all[at].may_be_at_place_of(failure));
    if fitting.iter().any(|&at| all[at].series.contains(&series)) {
        fitting.retain(|&at| all[at].series.contains(&series));
    }
    if fitting.iter().filter(|&&at| all[at].has_whole_path).count() > 1 {
        fitting.retain(|&at| !all[at].has_whole_path);
    }
    fitting.first().copied()
}
