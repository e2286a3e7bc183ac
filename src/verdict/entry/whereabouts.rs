//! Where a failure is, and how to run it again. This is only shown: no verdict rests on it.

use crate::extract::{ShownStep, StepResult, TestFailure, TestToRun, follow};
use crate::report::{BuildError, FailedStep};
use crate::text::{is_under, regex, shorten};
use crate::verdict::change::{Site, go_module_folder};
use crate::verdict::evidence::FailedJob;
use crate::verdict::failure::Failure;

const MAX_ERROR_BYTES: usize = 400;
/// These always name a test's file from the folder that they ran in.
const RUNNERS_WITH_RELATIVE_PATHS: &[&str] = &["jest", "pytest", "rspec", "vitest"];

/// A failing test's part of the report.
pub(super) struct Rerun {
    pub file: Option<String>,
    pub command: Option<Vec<String>>,
    pub working_directory: Option<String>,
}

/// The step of the job's worst failure.
pub(super) fn failed_step(failed_job: &FailedJob, worst: &Failure) -> Option<FailedStep> {
    let shown = step_of(failed_job, worst).or(shown_steps(failed_job).first());
    if let Some(step) = shown {
        return Some(FailedStep {
            name: step.name.clone(),
            command: step.command.clone(),
            working_directory: step
                .first_folder(&failed_job.job.name, &failed_job.run.workflow_steps)
                .map(as_reported),
        });
    }
    let mut listed = failed_job.job.steps.iter();
    let step = listed.find(|step| step.result != StepResult::Passed)?;
    Some(FailedStep {
        name: step.name.clone(),
        command: None,
        working_directory: None,
    })
}

/// `None` for a test that ran, and for a line such as "exit code 1", which says nothing.
pub(super) fn build_error(failed_job: &FailedJob, failure: &Failure) -> Option<BuildError> {
    let (file, line) = match failure {
        Failure::Test(test) if test.does_not_build => (&test.file, test.line),
        Failure::Problem(its) if its.fingerprint.is_some() || its.file.is_some() => {
            (&its.file, its.line)
        }
        _ => return None,
    };
    Some(BuildError {
        file: file
            .as_deref()
            .map(|its| failed_job.whole_path(failure, its)),
        line,
        error: shorten(failure.error()?, MAX_ERROR_BYTES),
    })
}

impl FailedJob<'_> {
    /// The file that a build error calls `printed`, from the repository's root as far as is known.
    pub(in crate::verdict) fn whole_path(&self, failure: &Failure, printed: &str) -> String {
        let test = failure.test();
        if test.is_some_and(|its| its.working_directory.is_some()) {
            return printed.to_owned();
        }
        let step = step_of(self, failure);
        match step.and_then(|step| from_the_root(self, step, step.folder.as_deref()?)) {
            Some(folder) => file_from_the_root(self, &folder, printed),
            None => only_changed_file(self, printed)
                .unwrap_or(printed)
                .to_owned(),
        }
    }
}

/// The changed file that `printed` can mean, if there is exactly one.
fn only_changed_file<'a>(failed_job: &FailedJob<'a>, printed: &str) -> Option<&'a str> {
    let changed = &failed_job.snapshot.subject.files;
    let tail = format!("/{printed}");
    let paths = changed.paths.iter();
    let mut meant = paths.filter(|path| *path == printed || path.ends_with(&tail));
    let first = meant.next()?;
    (changed.complete && meant.next().is_none()).then_some(first)
}

pub(super) fn rerun(failed_job: &FailedJob, test: &TestFailure, site: &Site) -> Rerun {
    let command_for = |file| {
        let to_run = TestToRun {
            runner: &test.runner,
            name: test.enclosing_test.as_deref().unwrap_or(&test.name),
            file,
            scope: test.scope.as_deref(),
        };
        to_run.command_at(test.line)
    };
    let printed = test.file_as_printed();
    let step = step_of(failed_job, &Failure::Test(test));
    let start = step.and_then(|step| step.start_of(&command_for(printed)?));
    let started_in = step
        .zip(start.as_ref())
        .and_then(|(step, start)| from_the_root(failed_job, step, start.folder.as_deref()?));
    let folder = folder_of_test(failed_job, test, started_in);
    let file = match (&folder, printed) {
        (Some(folder), Some(printed)) if is_from(folder, printed, test) => follow(folder, printed),
        (Some(folder), Some(printed)) if !Site::is_go(test) && test.working_directory.is_none() => {
            Some(file_from_the_root(failed_job, folder, printed))
        }
        _ => None,
    };
    let file = file.or_else(|| site.test_file.clone());
    let inside = |folder: &String| file.as_deref()?.strip_prefix(folder)?.strip_prefix('/');
    // Cargo names a documentation test by its file as it printed it.
    let is_rust = printed.is_some_and(|file| file.ends_with(".rs"));
    let argument = folder.as_ref().filter(|_| !is_rust).and_then(inside);
    let command = command_for(argument.or(printed)).map(|plain| match &start {
        Some(start) => start.applied_to(&plain),
        None => plain,
    });
    Rerun {
        command,
        file,
        working_directory: folder.map(as_reported),
    }
}

/// A report calls the root ".".
fn as_reported(folder: String) -> String {
    if folder.is_empty() {
        return ".".to_owned();
    }
    folder
}

/// From the repository's root, which itself is "".
fn folder_of_test(
    failed_job: &FailedJob,
    test: &TestFailure,
    started_in: Option<String>,
) -> Option<String> {
    let layout = failed_job.snapshot.subject.layout.as_ref();
    let shown = test.working_directory.clone();
    let folder = if Site::is_go(test) {
        layout
            .and_then(|layout| go_module_folder(layout, test))
            .or(started_in)
    } else if test.runner == "pytest" {
        // Its `rootdir` is where its configuration is, which may be above where it was started.
        started_in.or(shown)
    } else {
        shown.or(started_in)
    };
    let by_layout = || {
        let printed = test
            .file_as_printed()
            .filter(|_| has_relative_paths(test))?;
        let [file] = layout?.files_meant.get(printed)?.as_slice() else {
            return None;
        };
        file.strip_suffix(printed).map(str::to_owned)
    };
    follow("", &folder.or_else(by_layout)?)
}

/// Whether `printed` surely starts at `folder`. A test report can give a path from the root instead.
/// In Python, though, a package is often named like the folder that holds it.
fn is_from(folder: &str, printed: &str, test: &TestFailure) -> bool {
    has_relative_paths(test) && (test.runner == "pytest" || !is_under(printed, folder))
}

fn has_relative_paths(test: &TestFailure) -> bool {
    RUNNERS_WITH_RELATIVE_PATHS.contains(&test.runner.as_str())
}

/// A tool that ran in `folder` names a file from there, or else from a folder above it.
fn file_from_the_root(failed_job: &FailedJob, folder: &str, printed: &str) -> String {
    // The compilers of the JVM and .NET give whole paths, and their runners only a class's.
    let is_of_a_class = regex!(r"\.(?:java|kts?|scala|groovy|cs|fs)$").is_match(printed);
    if folder.is_empty() || is_of_a_class {
        return printed.to_owned();
    }
    let from_there = follow(folder, printed).unwrap_or_else(|| printed.to_owned());
    let mut starts = std::iter::once(0).chain(folder.match_indices('/').map(|(at, _)| at + 1));
    let Some(at) = starts.find(|&at| is_under(printed, &folder[at..])) else {
        return from_there;
    };
    // `api/orders.py` in `services/api` can be either, since a package is often named like its folder.
    let from_above = format!("{}{printed}", &folder[..at]);
    let is_changed = |path| failed_job.snapshot.subject.files.paths.contains(path);
    // A whole path was cut at the root, and Cargo names files from its workspace.
    let is_likely = at == 0 || printed.ends_with(".rs");
    if is_changed(&from_above) || (is_likely && !is_changed(&from_there)) {
        return from_above;
    }
    from_there
}

/// `folder` is from the one that the step started in.
fn from_the_root(failed_job: &FailedJob, step: &ShownStep, folder: &str) -> Option<String> {
    let FailedJob { run, job, .. } = failed_job;
    match step.first_folder(&job.name, &run.workflow_steps) {
        Some(first) => follow(&first, folder),
        // A script that changes its folder itself was hardly given one as well.
        None => follow("", folder).filter(|its| !its.is_empty()),
    }
}

fn shown_steps<'a>(failed_job: &FailedJob<'a>) -> &'a [ShownStep] {
    failed_job.job.findings().map_or(&[], |its| &its.steps)
}

fn step_of<'a>(failed_job: &FailedJob<'a>, failure: &Failure) -> Option<&'a ShownStep> {
    let name = failure.test().map(|test| test.name.as_str());
    ShownStep::holding(shown_steps(failed_job), name.or(failure.error())?)
}
