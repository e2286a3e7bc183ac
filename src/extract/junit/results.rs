//! Adds test cases up: which failed in the end, which passed on a retry, and which are one test
//! written twice.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use super::case::{Outcome, Placed, clean};
use super::dialects::{Dialect, Repeats};
use super::{TestName, TestReport};
use crate::extract::excerpt::excerpt;
use crate::extract::failure::{MAX_TESTS, test_failure};
use crate::extract::runners::RawFailure;
use crate::extract::{Findings, Patterns, TestFailure};
use crate::text::{redact, shorten};

const MAX_LISTED_TESTS: usize = 500_000;
const MAX_LISTED_BYTES: usize = 64 << 20;
const MAX_WARNINGS: usize = 20;
const MAX_PLACE_BYTES: usize = 1_000;

struct Failure {
    test: TestFailure,
    /// What `test` was made of, to which the errors of other tries are added.
    raw: RawFailure,
    /// `raw` has errors that `test` does not have yet.
    is_stale: bool,
    excerpt: String,
    document: usize,
    has_passed: bool,
    /// A Go test with no error of its own, which a failing subtest would explain.
    may_be_a_parent: bool,
}

/// The earlier cases of one name in a document.
#[derive(Default)]
struct Earlier {
    has_passed: bool,
    /// Positions in `Results::failures`.
    failures: Vec<usize>,
}

pub(super) struct Results<'a> {
    patterns: &'a Patterns,
    failures: Vec<Failure>,
    /// Only within a document is a pass a retry. Another document may come from another platform.
    earlier: HashMap<u64, Earlier>,
    hasher: RandomState,
    document: usize,
    passed: BTreeSet<TestName>,
    skipped: BTreeSet<TestName>,
    listed_bytes: usize,
    tests_run: usize,
    warnings: Vec<String>,
    unaccounted: Option<String>,
    /// The artifact's file that is being read, for warnings.
    pub member: Option<String>,
}

impl<'a> Results<'a> {
    pub fn new(patterns: &'a Patterns) -> Self {
        Self {
            patterns,
            failures: Vec::new(),
            earlier: HashMap::new(),
            hasher: RandomState::new(),
            document: 0,
            passed: BTreeSet::new(),
            skipped: BTreeSet::new(),
            listed_bytes: 0,
            tests_run: 0,
            warnings: Vec::new(),
            unaccounted: None,
            member: None,
        }
    }

    /// Notes a reason why failures may be missing.
    pub fn add_gap(&mut self, reason: String) {
        let reason = self
            .member
            .as_ref()
            .map(|member| format!("{member}: {reason}"))
            .unwrap_or(reason);
        let reason = redact(&reason).into_owned();
        self.warn(&reason);
        self.unaccounted.get_or_insert(reason);
    }

    pub fn first_gap(&self) -> Option<&str> {
        self.unaccounted.as_deref()
    }

    fn warn(&mut self, warning: &str) {
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.iter().any(|known| known == warning)
        {
            self.warnings.push(warning.to_owned());
        }
    }

    pub fn end_document(&mut self) {
        self.earlier = HashMap::new();
        self.document += 1;
    }

    pub fn add(&mut self, placed: Placed) {
        let (dialect, outcome) = (Dialect::of(placed), placed.case.outcome());
        if outcome == Outcome::Skipped {
            return self.list(dialect.identify(placed), outcome);
        }
        let identity = (
            placed.suite_name(),
            placed.suite.get("hostname"),
            placed.class(),
            placed.name(),
            placed.file(),
        );
        let key = (dialect.repeats != Repeats::OtherTests).then(|| self.hasher.hash_one(identity));
        let earlier = key.and_then(|key| self.earlier.remove(&key));
        self.tests_run += usize::from(earlier.is_none());
        let mut earlier = earlier.unwrap_or_default();
        match (outcome, earlier.failures.as_slice()) {
            (Outcome::Passed, []) => {
                earlier.has_passed = true;
                self.list(dialect.identify(placed), outcome);
            }
            // Nobody retries a pass, so after one the repeats are cases of a parameterised test.
            (Outcome::Passed, [only]) => {
                self.failures[*only].has_passed |=
                    !earlier.has_passed && dialect.repeats != Repeats::Invocations;
            }
            (Outcome::Passed, _) => {}
            _ => self.add_failure(placed, dialect, &mut earlier),
        }
        if let Some(key) = key
            && (!earlier.failures.is_empty() || self.earlier.len() < MAX_LISTED_TESTS)
        {
            self.earlier.insert(key, earlier);
        }
    }

    fn add_failure(&mut self, placed: Placed, dialect: &Dialect, earlier: &mut Earlier) {
        if self.failures.len() >= MAX_TESTS {
            return self.add_gap("there are more failures than can be listed".to_owned());
        }
        let failure = self.describe(placed, dialect);
        let is_same = |known: &Failure| {
            dialect.repeats != Repeats::Unknown
                || known.test.fingerprint == failure.test.fingerprint
        };
        let Some(position) = earlier
            .failures
            .iter()
            .copied()
            .find(|at| is_same(&self.failures[*at]))
        else {
            earlier.failures.push(self.failures.len());
            return self.failures.push(failure);
        };
        let known = &mut self.failures[position];
        earlier.has_passed |= known.has_passed;
        let has_passed = known.has_passed && failure.has_passed;
        known.absorb(failure);
        known.has_passed = has_passed;
    }

    fn describe(&self, placed: Placed, dialect: &Dialect) -> Failure {
        let case = placed.case;
        let has_passed = case.outcome() == Outcome::PassedOnRetry;
        let (first, later) = if has_passed {
            (&[][..], &case.flaky_faults)
        } else {
            (&case.faults[..], &case.rerun_faults)
        };
        let tries = [first]
            .into_iter()
            .filter(|first| !first.is_empty() || later.is_empty())
            .chain(later.chunks(1));
        let described = tries.map(|faults| {
            let (raw, text) = dialect.explain(placed, faults);
            let lines = text.lines().skip(raw.span.start);
            let test = tidy(dialect.runner, raw.clone(), self.patterns);
            let excerpt = excerpt([test.name.as_str()].into_iter().chain(lines));
            let may_be_a_parent = dialect.may_be_a_parent(&test.name, &text);
            Failure {
                test,
                raw,
                is_stale: false,
                excerpt,
                document: self.document,
                has_passed,
                may_be_a_parent,
            }
        });
        let mut failure = described
            .reduce(|mut first, later| {
                first.absorb(later);
                first
            })
            .expect("the first try stands in where there is no other");
        failure.update_test(self.patterns);
        failure
    }

    fn list(&mut self, raw: RawFailure, outcome: Outcome) {
        if self.passed.len() + self.skipped.len() >= MAX_LISTED_TESTS
            || self.listed_bytes >= MAX_LISTED_BYTES
        {
            return self.warn("there are more passed and skipped tests than can be listed");
        }
        let TestFailure {
            name, file, scope, ..
        } = tidy(
            "",
            RawFailure {
                failed_to_load: false,
                ..raw
            },
            self.patterns,
        );
        self.listed_bytes += name.len() + file.iter().chain(&scope).map(String::len).sum::<usize>();
        let list = if outcome == Outcome::Skipped {
            &mut self.skipped
        } else {
            &mut self.passed
        };
        list.insert(TestName { name, file, scope });
    }

    pub fn finish(mut self) -> TestReport {
        for failure in &mut self.failures {
            failure.update_test(self.patterns);
        }
        for TestFailure {
            name, file, scope, ..
        } in self.failures.iter().map(|failure| &failure.test)
        {
            let test = TestName {
                name: name.clone(),
                file: file.clone(),
                scope: scope.clone(),
            };
            self.passed.remove(&test);
            self.skipped.remove(&test);
        }
        let (retried, failed): (Vec<_>, Vec<_>) = self
            .failures
            .into_iter()
            .partition(|failure| failure.has_passed);
        let (mut retried, failed) = (distinct_leaves(retried), distinct_leaves(failed));
        let still_failing: HashSet<_> = failed
            .iter()
            .map(|failure| (failure.test.id(), &failure.test.name))
            .collect();
        retried.retain(|failure| !still_failing.contains(&(failure.test.id(), &failure.test.name)));
        let findings = Findings {
            reaches_its_end: true,
            excerpt: excerpt(failed.iter().flat_map(|failure| failure.excerpt.lines())),
            tests: failed.into_iter().map(|failure| failure.test).collect(),
            retried: retried.into_iter().map(|failure| failure.test).collect(),
            tests_run: self.unaccounted.is_none().then_some(self.tests_run),
            unaccounted: self.unaccounted,
            ..Findings::default()
        };
        let skipped = self
            .skipped
            .into_iter()
            .filter(|test| !self.passed.contains(test))
            .collect();
        TestReport {
            findings,
            passed: self.passed.into_iter().collect(),
            skipped,
            warnings: self.warnings,
        }
    }
}

impl Failure {
    /// Adds another try of the same test. One error is shown, and both count.
    fn absorb(&mut self, mut other: Self) {
        if rank(&other.test) < rank(&self.test) {
            std::mem::swap(self, &mut other);
        }
        self.raw.message.include_error(&other.raw.message);
        self.is_stale = true;
    }

    /// Apart from `absorb`, since a test can have very many tries.
    fn update_test(&mut self, patterns: &Patterns) {
        if std::mem::take(&mut self.is_stale) {
            self.test = tidy(&self.test.runner, self.raw.clone(), patterns);
        }
    }
}

fn tidy(runner: &str, raw: RawFailure, patterns: &Patterns) -> TestFailure {
    let bounded = |place: String| shorten(&clean(&place), MAX_PLACE_BYTES);
    let raw = RawFailure {
        name: clean(&raw.name),
        file: raw.file.map(bounded),
        scope: raw.scope.map(bounded),
        ..raw
    };
    test_failure(runner, raw, patterns)
}

/// The lowest is shown for all of a test's tries: a timeout on one must not excuse a wrong result on
/// another.
fn rank(test: &TestFailure) -> (bool, bool) {
    (test.error.is_empty(), test.symptom.is_some())
}

/// Without the parents of failed subtests, and without a failure that an earlier document has too.
fn distinct_leaves(mut failures: Vec<Failure>) -> Vec<Failure> {
    let paths: BTreeSet<_> = failures
        .iter()
        .map(|it| (it.test.scope.clone(), it.test.name.clone()))
        .collect();
    let has_subtest = |test: &TestFailure| {
        let (first, past) = (format!("{}/", test.name), format!("{}0", test.name));
        paths
            .range((test.scope.clone(), first)..(test.scope.clone(), past))
            .next()
            .is_some()
    };
    failures.retain(|failure| !(failure.may_be_a_parent && has_subtest(&failure.test)));
    let mut first_documents = HashMap::new();
    failures.retain(|Failure { test, document, .. }| {
        let key = (test.id(), test.name.clone(), test.fingerprint.clone());
        *first_documents.entry(key).or_insert(*document) == *document
    });
    failures
}
