//! swift-testing: not read yet.

use super::{Runner, RunnerOutput};

pub(super) const RUNNER: Runner = Runner {
    name: "swift-testing",
    markers: &[],
    wraps: &[],
    parse: |_| RunnerOutput::default(),
    reproduce: |_| None,
};
