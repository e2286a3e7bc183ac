//! Did a test pass in a try that failed? Verdicts and the ledger both ask here.
//!
//! Logs name only the tests that fail, so a pass has to be inferred.

/// What is known of a try in which some tests failed, and the test in question did not.
pub(crate) struct RedTry<Runners> {
    /// Every failure was read, each is a test, and every test file loaded.
    pub failed_only_in_tests: bool,
    pub tests_run: Option<usize>,
    /// The runner of each failing test.
    pub failing_runners: Runners,
}

impl<'a, Runners: Iterator<Item = &'a str>> RedTry<Runners> {
    /// Whether it surely reached a test of `runner`, which was seen in a try of `tests_run` tests.
    pub fn passed_test_of(mut self, runner: &str, tests_run: Option<usize>) -> bool {
        // A runner that stops at its first failure runs fewer tests.
        let ran_as_many = tests_run.is_some() && self.tests_run == tests_run;
        // Another runner is another step, and a failed step ends the job.
        let reached_its_step = self.failing_runners.all(|failing| failing == runner);
        self.failed_only_in_tests && ran_as_many && reached_its_step
    }
}
