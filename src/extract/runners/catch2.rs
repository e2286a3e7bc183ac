//! catch2: not read yet.

use super::{Runner, RunnerOutput};

pub(super) const RUNNER: Runner = Runner {
    name: "catch2",
    markers: &[],
    wraps: &[],
    parse: |_| RunnerOutput::default(),
    reproduce: |_| None,
};
