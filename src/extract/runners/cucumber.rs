//! cucumber: not read yet.

use super::{Runner, RunnerOutput};

pub(super) const RUNNER: Runner = Runner {
    name: "cucumber",
    markers: &[],
    wraps: &[],
    parse: |_| RunnerOutput::default(),
    reproduce: |_| None,
};
