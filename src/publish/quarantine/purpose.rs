//! What differs between the pull request that quarantines tests and the one that releases them.

use crate::quarantine::{Action, is_listed};
use crate::report::FlakyTest;
use crate::repository::flaky_list::FlakyList;
use crate::text::count;

pub(super) struct Purpose {
    /// The hidden line by which we know our pull request.
    pub marker: &'static str,
    pub branch_prefix: &'static str,
    verb: &'static str,
    noun: &'static str,
    lists: bool,
}

impl Purpose {
    pub fn of(action: Action) -> Self {
        match action {
            Action::Quarantine(_) => Self {
                marker: "<!-- ci-flake-classifier: quarantine -->",
                branch_prefix: "test/quarantine-",
                verb: "quarantine",
                noun: "flaky test",
                lists: true,
            },
            Action::Release => Self {
                marker: "<!-- ci-flake-classifier: release -->",
                branch_prefix: "test/release-",
                verb: "release",
                noun: "test",
                lists: false,
            },
        }
    }

    pub fn title(&self, tests: usize) -> String {
        format!(
            "test(quarantine): {} {}",
            self.verb,
            count(tests, self.noun)
        )
    }

    /// Whether `list` already has the test as the pull request would have it.
    pub fn is_met(&self, list: &FlakyList, test: &FlakyTest) -> bool {
        is_listed(list, test) == self.lists
    }
}
