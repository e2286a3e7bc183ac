//! pytest, which writes `tests/test_cart.py::TestCart::test_total` as the class
//! `tests.test_cart.TestCart`.

use super::{Dialect, Repeats};
use crate::extract::junit::case::Placed;
use crate::extract::runners::RawFailure;
use crate::extract::runners::pytest::{self, traceback};
use crate::text::regex;

pub(super) const PYTEST: Dialect = Dialect {
    runner: pytest::RUNNER.name,
    repeats: Repeats::Retries,
    recognises,
    name,
    error: |_, test, faults| with_pytest_errors(test, faults),
};

fn recognises(placed: Placed) -> bool {
    let has_test_module =
        || regex!(r"^(?:[\w-]+\.)*(?:test_\w+|[a-z_0-9]+_test)(?:\.|$)").is_match(placed.class());
    // A project can rename the suite. unittest's writers name it after the class.
    placed.suite_name() == "pytest"
        || placed.root_name() == "pytest tests"
        || placed.name().starts_with("test")
            && !placed.suite_name().starts_with(placed.class())
            && has_test_module()
}

fn name(placed: Placed) -> RawFailure {
    let (class, own_file) = (placed.class(), placed.file());
    let is_module =
        |name: &str| name.contains('.') && !name.contains([' ', '[']) || own_file.is_some();
    let is_collection = placed
        .case
        .faults
        .iter()
        .any(|fault| fault.tag.get("message") == "collection failure");
    if class.is_empty()
        && (is_collection || placed.case.skipped.is_some() && is_module(placed.name()))
    {
        let file = own_file.map_or_else(
            || format!("{}.py", placed.name().replace('.', "/")),
            str::to_owned,
        );
        return RawFailure {
            name: file.clone(),
            file: Some(file),
            failed_to_load: true,
            ..RawFailure::default()
        };
    }
    let parts: Vec<&str> = class.split('.').filter(|part| !part.is_empty()).collect();
    let is_class = |part: &&&str| part.trim_start_matches('_').starts_with(char::is_uppercase);
    let classes = parts.iter().skip(1).rev().take_while(is_class).count();
    let (module, classes) = parts.split_at(parts.len() - classes);
    // For an inherited test, `file` is that of the base class, so the module is the better guide.
    let file = (!module.is_empty()).then(|| format!("{}.py", module.join("/")));
    let same_file =
        own_file.filter(|own| own.replace(['/', '\\'], ".").starts_with(&module.join(".")));
    RawFailure {
        name: [classes, &[placed.name()]].concat().join("::"),
        file: same_file.map(str::to_owned).or(file),
        ..RawFailure::default()
    }
}

pub(in crate::extract) fn with_pytest_errors(
    mut test: RawFailure,
    faults: &[Vec<&str>],
) -> RawFailure {
    let Some(lines) = faults.first() else {
        return test;
    };
    let chain = traceback::read(lines);
    test.message = traceback::with_type(chain.message());
    if test.message.starts_with("worker '") {
        test.message = pytest::WORKER_CRASHED.into();
    }
    for later in &faults[1..] {
        let error = traceback::with_type(traceback::read(later).message());
        test.message.include_error(&error);
    }
    test.frames = chain.frames();
    test.span = chain
        .offset()
        .saturating_sub(pytest::LINES_BEFORE_THE_ERROR)..lines.len();
    pytest::locate(&mut test);
    test
}
