use super::{Runner, RunnerOutput};

pub(super) const RUNNER: Runner = Runner { name: "mocha", markers: &[], wraps: &[], parse };

fn parse(_lines: &[&str]) -> RunnerOutput {
    RunnerOutput::default()
}
