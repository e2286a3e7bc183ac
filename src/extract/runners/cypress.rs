use super::{Runner, RunnerOutput};

pub(super) const RUNNER: Runner = Runner { name: "cypress", markers: &[], wraps: &[], parse };

fn parse(_lines: &[&str]) -> RunnerOutput {
    RunnerOutput::default()
}
