//! Adds test cases up: which failed in the end, which passed on a retry, and which are one test
//! written twice.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::BuildHasher;

use foldhash::quality::RandomState;

use super::case::{Outcome, Placed, clean};
use super::dialects::{Dialect, Repeats, says_nothing};
use super::xml::Tag;
use super::{TestName, TestReport};
use crate::extract::excerpt::excerpt;
use crate::extract::failure::{MAX_TESTS, test_failure};
use crate::extract::frames::repository_path;
use crate::extract::runners::RawFailure;
use crate::extract::runners::toolkit::ErrorText;
use crate::extract::{Findings, Patterns, TestFailure};
use crate::text::{count, redact, shorten};

const MAX_REMEMBERED_PASSES: usize = 2_000_000;
pub(in crate::extract) const MAX_SKIPPED_TESTS: usize = 500_000;
const MAX_SKIPPED_BYTES: usize = 64 << 20;
const MAX_WARNINGS: usize = 20;
const MAX_PLACE_BYTES: usize = 1_000;

/// A hash of a case's names and file, as the report writes them.
type CaseKey = u64;

/// A test that failed, from a report in another format.
pub(in crate::extract) struct FailedTest {
    pub runner: &'static str,
    pub test: RawFailure,
    /// Its errors in clean lines, for the excerpt.
    pub text: String,
    pub passed_on_retry: bool,
}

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

/// The earlier cases of one name in a document, of which some failed.
#[derive(Default)]
struct Earlier {
    has_passed: bool,
    /// Positions in `Results::failures`.
    failures: Vec<usize>,
}

pub(in crate::extract) struct Results<'a> {
    pub patterns: &'a Patterns,
    failures: Vec<Failure>,
    /// Only within a document is a pass a retry. Another document may come from another platform.
    earlier: HashMap<CaseKey, Earlier>,
    hasher: RandomState,
    document: usize,
    /// The last document in which each case passed. Most cases pass, so they are never named.
    passed: HashMap<CaseKey, usize, RandomState>,
    skipped: Vec<(TestName, Option<CaseKey>)>,
    skipped_bytes: usize,
    tests_run: usize,
    warnings: Vec<String>,
    unaccounted: Option<String>,
    /// The file of an archive or a folder that is being read, for warnings.
    pub member: Option<String>,
}

impl<'a> Results<'a> {
    pub fn new(patterns: &'a Patterns) -> Self {
        Self {
            patterns,
            failures: Vec::new(),
            earlier: HashMap::new(),
            hasher: RandomState::default(),
            document: 0,
            passed: HashMap::default(),
            skipped: Vec::new(),
            skipped_bytes: 0,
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

    /// Notes a gap if the report's own total is more than the failures that it names.
    pub fn check_total(&mut self, counted: usize, named: usize) {
        if counted > named {
            let counted = count(counted, "failure");
            self.add_gap(format!("the report counts {counted}, and names {named}"));
        }
    }

    pub fn has_a_gap(&self) -> bool {
        self.unaccounted.is_some()
    }

    /// Whether another failure can be listed. If not, that is a gap.
    pub fn has_room(&mut self, waiting: usize) -> bool {
        let has_room = self.failures.len() + waiting < MAX_TESTS;
        if !has_room && !self.has_a_gap() {
            self.add_gap("there are more failures than can be listed".to_owned());
        }
        has_room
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

    /// Equal for suites whose cases of one name are one test.
    pub(super) fn key_of_suite(&self, suite: &Tag) -> u64 {
        self.hasher
            .hash_one((suite.get("name"), suite.get("hostname")))
    }

    /// Adds a case of a JUnit report.
    pub(super) fn add(&mut self, placed: Placed, outcome: Outcome) {
        let key = self.hasher.hash_one((
            placed.suite_key,
            placed.class(),
            placed.name(),
            placed.file(),
        ));
        match outcome {
            Outcome::Passed => self.add_passed_case(placed, key),
            Outcome::Skipped => {
                self.list_as_skipped(Dialect::of(placed).identify(placed), Some(key))
            }
            Outcome::Failed | Outcome::PassedOnRetry => self.add_failed_case(placed, key),
        }
    }

    /// Adds a test of a format that writes each test once, however often it was tried.
    pub fn add_passed_test(&mut self) {
        self.tests_run += 1;
    }

    pub fn add_skipped_test(&mut self, test: RawFailure) {
        self.list_as_skipped(test, None);
    }

    pub fn add_failed_test(&mut self, failed: FailedTest) {
        let FailedTest {
            runner,
            test: mut raw,
            text,
            passed_on_retry,
        } = failed;
        self.tests_run += usize::from(!raw.failed_to_load);
        if !self.has_room(0) {
            return;
        }
        if says_nothing(&raw.message) {
            raw.message = ErrorText::default();
        }
        let test = tidy(runner, raw.clone(), self.patterns);
        self.failures.push(Failure {
            excerpt: excerpt([test.name.as_str()].into_iter().chain(text.lines())),
            test,
            raw,
            is_stale: false,
            document: self.document,
            has_passed: passed_on_retry,
            may_be_a_parent: false,
        });
    }

    /// The dialect is slow to tell, and matters only for a name that is repeated.
    fn add_passed_case(&mut self, placed: Placed, key: CaseKey) {
        if let Some(earlier) = self.earlier.get(&key) {
            // Nobody retries a pass, so after one the repeats are cases of a parameterised test.
            if let [only] = earlier.failures.as_slice() {
                self.failures[*only].has_passed |=
                    !earlier.has_passed && Dialect::of(placed).repeats != Repeats::Invocations;
            }
            return;
        }
        let is_repeat = self.remembers_every_pass()
            && self.passed.insert(key, self.document) == Some(self.document)
            && Dialect::of(placed).repeats != Repeats::OtherTests;
        self.tests_run += usize::from(!is_repeat);
    }

    fn remembers_every_pass(&self) -> bool {
        self.passed.len() < MAX_REMEMBERED_PASSES
    }

    fn add_failed_case(&mut self, placed: Placed, key: CaseKey) {
        if !self.has_room(0) {
            return;
        }
        let dialect = Dialect::of(placed);
        if dialect.repeats == Repeats::OtherTests {
            self.tests_run += 1;
            return self.add_failure(placed, dialect, &mut Earlier::default());
        }
        let mut earlier = self.earlier.remove(&key).unwrap_or_else(|| {
            let has_passed = self.passed.get(&key) == Some(&self.document);
            self.tests_run += usize::from(!has_passed);
            Earlier {
                has_passed: has_passed || !self.remembers_every_pass(),
                failures: Vec::new(),
            }
        });
        self.add_failure(placed, dialect, &mut earlier);
        self.earlier.insert(key, earlier);
    }

    fn add_failure(&mut self, placed: Placed, dialect: &Dialect, earlier: &mut Earlier) {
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

    fn list_as_skipped(&mut self, raw: RawFailure, key: Option<CaseKey>) {
        if self.skipped.len() >= MAX_SKIPPED_TESTS || self.skipped_bytes >= MAX_SKIPPED_BYTES {
            return self.warn("there are more skipped tests than can be listed");
        }
        // As `tidy` would name it, without the work on an error.
        let test = TestName {
            name: shorten(&redact(clean(&raw.name).trim()), MAX_PLACE_BYTES),
            file: raw.file.map(|file| repository_path(&bounded(file))),
            scope: raw.scope.map(bounded),
        };
        let places = test.file.iter().chain(&test.scope);
        self.skipped_bytes += test.name.len() + places.map(String::len).sum::<usize>();
        self.skipped.push((test, key));
    }

    /// The tests that were skipped, and ran nowhere else in the reports.
    fn take_skipped(&mut self) -> Vec<TestName> {
        let failed: HashSet<_> = self.failures.iter().map(|its| name_of(&its.test)).collect();
        let mut skipped = BTreeSet::new();
        for (test, key) in std::mem::take(&mut self.skipped) {
            let has_passed = key.is_some_and(|key| self.passed.contains_key(&key));
            if !has_passed && !failed.contains(&test) {
                skipped.insert(test);
            }
        }
        skipped.into_iter().collect()
    }

    pub fn finish(mut self) -> TestReport {
        for failure in &mut self.failures {
            failure.update_test(self.patterns);
        }
        let skipped = self.take_skipped();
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
        // Of two reports of one run, one may know only that a test was retried.
        let with_an_error = retried.iter().filter(|its| !its.test.error.is_empty());
        let described: HashSet<String> = with_an_error.map(|its| its.test.id()).collect();
        retried.retain(|its| !its.test.error.is_empty() || !described.contains(&its.test.id()));
        let findings = Findings {
            reaches_its_end: true,
            excerpt: excerpt(failed.iter().flat_map(|failure| failure.excerpt.lines())),
            tests: failed.into_iter().map(|failure| failure.test).collect(),
            retried: retried.into_iter().map(|failure| failure.test).collect(),
            tests_run: self.unaccounted.is_none().then_some(self.tests_run),
            unaccounted: self.unaccounted,
            ..Findings::default()
        };
        TestReport {
            findings,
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

fn name_of(test: &TestFailure) -> TestName {
    TestName {
        name: test.name.clone(),
        file: test.file.clone(),
        scope: test.scope.clone(),
    }
}

fn bounded(place: String) -> String {
    shorten(&clean(&place), MAX_PLACE_BYTES)
}

fn tidy(runner: &str, raw: RawFailure, patterns: &Patterns) -> TestFailure {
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
