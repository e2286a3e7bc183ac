//! Rewrites the log of another CI system as GitHub Actions would have printed it, so that one reader
//! serves them all.
//!
//! The first line that only one system prints says whose log it is. That system's file then sorts
//! each line into a command, a command's output, or the wrapper's own, and tells the `transcript`
//! which commands passed and which failed. `checkout` knows the folders that they run in, and
//! `traces` the commands that a shell echoes.

mod azure;
mod buildkite;
mod checkout;
mod circleci;
mod jenkins;
mod openshift;
mod prow;
mod traces;
mod transcript;

use super::log::{CleanLine, CleanText, is_of_the_actions_runner};
pub(super) use checkout::{NEUTRAL_CHECKOUT, with_a_neutral_checkout};
pub(crate) use transcript::STOPPED;
use transcript::Transcript;

/// Knows the lines that one CI system puts around a job's output.
trait Wrapper: Send {
    /// Takes the lines of the next stretch.
    fn read(&mut self, lines: &[CleanLine], transcript: &mut Transcript);

    /// The log has ended.
    fn finish(&mut self, _transcript: &mut Transcript) {}

    /// Most systems have no last line to look for.
    fn reaches_its_end(&self) -> bool {
        true
    }
}

#[derive(Default)]
pub(super) struct Translator {
    system: System,
    transcript: Transcript,
}

#[derive(Default)]
enum System {
    #[default]
    Unknown,
    Actions,
    Other(Box<dyn Wrapper>),
}

impl Translator {
    /// `None` for a stretch that is to be read as it is.
    pub fn translate(&mut self, stretch: &CleanText, is_last: bool) -> Option<CleanText> {
        if matches!(self.system, System::Unknown) {
            let Some(system) = stretch.as_printed().find_map(system_of) else {
                self.transcript.continue_a_step();
                return None;
            };
            self.system = system;
        }
        let System::Other(wrapper) = &mut self.system else {
            return None;
        };
        let lines: Vec<CleanLine> = stretch.as_printed().collect();
        wrapper.read(&lines, &mut self.transcript);
        if is_last {
            wrapper.finish(&mut self.transcript);
            return Some(self.transcript.finish());
        }
        Some(self.transcript.take_stretch())
    }

    /// `None` unless the log is another system's.
    pub fn reaches_its_end(&self) -> Option<bool> {
        match &self.system {
            System::Other(wrapper) => Some(wrapper.reaches_its_end()),
            System::Unknown | System::Actions => None,
        }
    }

    /// Why the failures that the log shows may not be all.
    pub fn doubt(&self) -> Option<&'static str> {
        self.transcript.doubt
    }
}

fn system_of(line: CleanLine) -> Option<System> {
    if is_of_the_actions_runner(line) {
        return Some(System::Actions);
    }
    let wrapper: Box<dyn Wrapper> = if azure::prints(line) {
        Box::<azure::Azure>::default()
    } else if buildkite::prints(line.text) {
        Box::<buildkite::Buildkite>::default()
    } else if circleci::prints(line.text) {
        Box::<circleci::CircleCi>::default()
    } else if jenkins::prints(line.text) {
        Box::<jenkins::Jenkins>::default()
    } else if openshift::prints(line.text) {
        Box::<openshift::CiOperator>::default()
    } else if prow::prints(line.text) {
        Box::<prow::Prow>::default()
    } else {
        return None;
    };
    Some(System::Other(wrapper))
}

/// The exit code that `text` starts with. A process without one of its own was killed.
fn exit_code(text: &str) -> u32 {
    let mut numbers = text.split(|c: char| !c.is_ascii_digit());
    let code = numbers.next().and_then(|digits| digits.parse().ok());
    code.unwrap_or(255)
}
