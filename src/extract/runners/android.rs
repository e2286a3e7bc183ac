//! Android's instrumentation tests, as Gradle runs them on a device. A failure is printed like any
//! of Gradle's, with the device after the test's name and only two lines of its trace.

use std::collections::{BTreeMap, HashSet};

use super::gradle::Title;
use super::toolkit::{CheckedTest, command, number_in, sum_of_runs};
use super::{RawFailure, Runner, RunnerOutput};
use crate::text::regex;

pub(super) const RUNNER: Runner = Runner {
    name: "android",
    markers: &[" tests on "],
    wraps: &[],
    parse,
    reproduce,
};

/// More devices than this do not run in one step. Gradle's parser reads the failures on the others.
const MAX_DEVICES: usize = 64;

/// What Gradle and the device say when the process or the system dies under the tests.
const DEATHS: &[&str] = &[
    "Test run failed to complete",
    "Test failed to run to completion",
    "Instrumentation run failed",
    "INSTRUMENTATION_ABORTED",
];

fn reproduce(test: &CheckedTest) -> Option<Vec<String>> {
    let (class, method) = test.name_without_case().rsplit_once('.')?;
    let filter = format!("-Pandroid.testInstrumentationRunnerArguments.class={class}#{method}");
    // A case of a parameterised test is not found by its method alone.
    let is_plain = test.name().matches('[').count() == 1 && !filter.contains([',', ' ']);
    is_plain.then(|| command(&["./gradlew", "connectedAndroidTest", &filter]))
}

/// The devices on which a step starts tests.
pub(super) struct Devices<'a>(HashSet<&'a str>);

impl<'a> Devices<'a> {
    pub fn of(lines: &[&'a str]) -> Self {
        let mut devices = HashSet::new();
        for (_, device) in lines.iter().filter_map(|line| tests_on(line, "Starting ")) {
            if devices.len() < MAX_DEVICES {
                devices.insert(device);
            }
        }
        Self(devices)
    }

    /// The device in `org.shop.CartTest > adds[DEVICE] FAILED`, where `outcome` is `] FAILED`.
    fn in_result(&self, line: &str, outcome: &str) -> Option<&'a str> {
        let (_, device) = line.strip_suffix(outcome)?.rsplit_once('[')?;
        self.0.get(device).copied()
    }

    pub fn has_failure(&self, line: &str) -> bool {
        self.in_result(line, "] FAILED").is_some()
    }
}

/// The count and the device in `Starting 12 tests on DEVICE`, where `verb` is `Starting `.
fn tests_on<'a>(line: &'a str, verb: &str) -> Option<(usize, &'a str)> {
    let (count, device) = line.strip_prefix(verb)?.split_once(" tests on ")?;
    Some((count.parse().ok()?, device))
}

/// The tests of one task on one device.
#[derive(Default)]
struct Run<'a> {
    output: RunnerOutput,
    expected: usize,
    /// Older versions of the plugin do not say.
    finished: Option<usize>,
    skipped: usize,
    death: Option<&'a str>,
}

fn parse(lines: &[&str]) -> RunnerOutput {
    let devices = Devices::of(lines);
    let mut outputs = Vec::new();
    let mut runs: BTreeMap<&str, Run> = BTreeMap::new();
    let mut has_ended = true;
    // A line about a death may not name the device.
    let mut last_device = "";
    for (at, line) in lines.iter().enumerate() {
        if let Some((expected, device)) = tests_on(line, "Starting ") {
            let run = Run {
                expected,
                ..Run::default()
            };
            outputs.extend(runs.insert(device, run).map(Run::finish));
            (last_device, has_ended) = (device, false);
        } else if line.starts_with("BUILD FAILED") || line.starts_with("BUILD SUCCESSFUL") {
            has_ended = true;
        } else {
            last_device = device_in(line, &devices).unwrap_or(last_device);
            if let Some(run) = runs.get_mut(last_device) {
                run.read(lines, at, &devices);
            }
        }
    }
    outputs.extend(runs.into_values().map(Run::finish));
    let mut output = sum_of_runs(outputs);
    output.unfinished |= !has_ended && !output.failed.is_empty();
    output
}

fn device_in<'a>(line: &'a str, devices: &Devices<'a>) -> Option<&'a str> {
    let of_totals = || Some(line.strip_prefix("Tests on ")?.split_once(" failed: ")?.0);
    let of_progress = || Some(line.strip_suffix(" failed)")?.rsplit_once(" Tests ")?.0);
    devices
        .in_result(line, "] FAILED")
        .or_else(|| devices.in_result(line, "] SKIPPED"))
        .or_else(|| tests_on(line, "Finished ").map(|(_, device)| device))
        .or_else(of_totals)
        .or_else(of_progress)
}

impl<'a> Run<'a> {
    fn read(&mut self, lines: &[&'a str], at: usize, devices: &Devices) {
        let line = lines[at];
        if devices.has_failure(line) {
            match failure(lines, at) {
                Some(failure) => self.output.failed.push(failure),
                None => self.output.unfinished = true,
            }
        } else if line.ends_with("] SKIPPED") {
            self.skipped += 1;
        } else if let Some((finished, _)) = tests_on(line, "Finished ") {
            self.finished = Some(finished);
        } else if let Some(failed) = failures_counted_in(line) {
            self.output.counted = self.output.counted.max(failed);
        } else if is_a_death(line) {
            self.death.get_or_insert(line.trim_start());
        }
    }

    fn finish(self) -> RunnerOutput {
        let mut output = self.output;
        let stopped_short = self.finished.is_some_and(|count| count < self.expected);
        output.unfinished |= self.death.is_some() || stopped_short;
        output.ran = self.finished.map(|all| all.saturating_sub(self.skipped));
        // The test in which the process died is the last to fail, and may have no error of its own.
        if let Some((test, death)) = output.failed.last_mut().zip(self.death)
            && test.message.is_empty()
        {
            test.message = death.into();
        }
        output
    }
}

fn failure(lines: &[&str], at: usize) -> Option<RawFailure> {
    let title = Title::parse(lines[at].strip_suffix(" FAILED")?)?;
    let mut failure = title.failure(lines, at);
    // A trace of one line is not indented.
    if let Some(below) = lines.get(at + 1)
        && failure.message.is_empty()
        && regex!(r"^Test (?:failed to run|instrumentation process crashed)|^(?:[a-z]\w*\.)+[A-Z][\w$]*(?::|$)")
            .is_match(below)
    {
        (failure.message, failure.span) = ((*below).into(), at..at + 2);
    }
    Some(failure)
}

/// `DEVICE Tests 3/9 completed. (0 skipped) (1 failed)`, or
/// `Tests on DEVICE failed: There was 1 failure(s).`
fn failures_counted_in(line: &str) -> Option<usize> {
    if !line.ends_with(" failed)") && !line.ends_with(" failure(s).") {
        return None;
    }
    let count = regex!(r"(?: skipped\) \(| failed: There was )(\d+) fail").captures(line)?;
    Some(number_in(&count, 1))
}

fn is_a_death(line: &str) -> bool {
    let text = line.trim_start();
    DEATHS.iter().any(|words| text.starts_with(words))
        || text.starts_with("Tests on ") && text.contains(" failed: ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extract::TestToRun;
    use crate::extract::runners::gradle;

    const START: &str = "Starting 3 tests on Pixel - 14\n";
    const FAILS: &str = "\nshop.CartTest > pays[Pixel - 14] FAILED\n\tjava.lang.AssertionError\n\tat shop.CartTest.pays(CartTest.kt:9)\n";

    fn read(log: &str) -> RunnerOutput {
        parse(&log.lines().collect::<Vec<_>>())
    }

    #[test]
    fn a_passing_run_gives_only_its_total() {
        let output = read(&format!(
            "{START}shop.CartTest > pays[Pixel - 14] SKIPPED\nFinished 3 tests on Pixel - 14\nBUILD SUCCESSFUL"
        ));
        assert_eq!((output.is_empty(), output.ran), (true, Some(2)));
    }

    #[test]
    fn a_run_that_finished_fewer_tests_than_it_started_is_unfinished() {
        let log = format!("{START}{FAILS}Finished 2 tests on Pixel - 14\nBUILD FAILED");
        assert!(read(&log).unfinished);
    }

    #[test]
    fn failures_that_were_not_printed_stay_counted() {
        for count in [
            "Pixel - 14 Tests 3/3 completed. (0 skipped) (2 failed)",
            "Tests on Pixel - 14 failed: There was 2 failure(s).",
        ] {
            let output = read(&format!("{START}{FAILS}{count}\nBUILD FAILED"));
            assert_eq!((output.counted, output.unfinished), (2, false));
        }
    }

    #[test]
    fn gradle_reads_a_failure_alike_but_only_where_no_device_was_announced() {
        let by_gradle = |log: &str| (gradle::RUNNER.parse)(&log.lines().collect::<Vec<_>>()).failed;
        let announced = format!("{START}{FAILS}");
        assert!(by_gradle(&announced).is_empty());
        assert_eq!(
            by_gradle(FAILS)[0].message,
            read(&announced).failed[0].message
        );
        assert_eq!(by_gradle(FAILS)[0].name, read(&announced).failed[0].name);
    }

    #[test]
    fn a_test_is_selected_without_its_device() {
        let test = TestToRun {
            runner: RUNNER.name,
            name: "shop.CartTest.pays[test(AVD) - 7.0]",
            file: None,
            scope: None,
        };
        assert_eq!(
            reproduce(&CheckedTest::of(test).unwrap()).unwrap()[2],
            "-Pandroid.testInstrumentationRunnerArguments.class=shop.CartTest#pays"
        );
    }
}
