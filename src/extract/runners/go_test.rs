use super::{Runner, RunnerOutput};

pub(super) const RUNNER: Runner = Runner { name: "go-test", markers: &[], wraps: &[], parse };

fn parse(_lines: &[&str]) -> RunnerOutput {
    RunnerOutput::default()
}
