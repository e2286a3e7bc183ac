//! test-unit: not read yet.

use super::{Runner, RunnerOutput};

pub(super) const RUNNER: Runner = Runner {
    name: "test-unit",
    markers: &[],
    wraps: &[],
    parse: |_| RunnerOutput::default(),
    reproduce: |_| None,
};
