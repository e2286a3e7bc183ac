//! The test that was running when a timeout or a fatal signal ended the process. `-v` announces it,
//! and otherwise the stacks that the interpreter dumps show its function.

use super::session::Session;
use super::{WORKER_CRASHED, locate, named_by_id};
use crate::extract::frames::Frame;
use crate::extract::runners::{RawFailure, python};
use crate::text::file_name;

/// The interpreter's last words, which land on whatever line pytest had begun.
pub(super) fn fatal_error(line: &str) -> Option<&str> {
    let start = line
        .find("Fatal Python error: ")
        .or_else(|| line.find("Windows fatal exception: access violation"))?;
    Some(&line[start..])
}

/// Whether an interpreter that ran this session's tests has died. xdist goes on with a new worker,
/// and `-q` prints no header that would show a session to be open.
pub(super) fn has_died(session: &Session, failed: &[RawFailure], lines: &[&str]) -> bool {
    let Some(start) = session.fatal_error else {
        return false;
    };
    if session.total.is_some() {
        return failed.iter().any(|test| test.message == WORKER_CRASHED);
    }
    let dump = lines.get(start..session.end).unwrap_or_default();
    frames_in(dump).any(|frame| frame.file.contains("_pytest"))
}

/// `failed` has the tests that the session has named already.
pub(super) fn killer(
    session: &Session,
    failed: &[RawFailure],
    lines: &[&str],
) -> Option<RawFailure> {
    announced_before(session, lines).or_else(|| {
        let test = in_the_dump(session, lines)?;
        let is_named = |other: &RawFailure| function_of(&other.name) == function_of(&test.name);
        (session.total.is_none() && !failed.iter().any(is_named)).then_some(test)
    })
}

fn announced_before(session: &Session, lines: &[&str]) -> Option<RawFailure> {
    let (start, id) = session.running?;
    let last_words = lines.get(start..session.end)?;
    let message = last_words.iter().find_map(|line| {
        let timeout = line
            .contains("+++ Timeout +++")
            .then_some("Failed: Timeout from pytest-timeout.");
        timeout.or_else(|| fatal_error(line))
    })?;
    Some(failure(id, message, start, last_words))
}

/// The line of `-v` has no line break yet, so a CI system may print it after the dump.
fn in_the_dump(session: &Session, lines: &[&str]) -> Option<RawFailure> {
    let start = session.fatal_error?;
    let dump = lines.get(start..session.end)?;
    let message = fatal_error(dump.first()?)?;
    // A stack is dumped innermost first, and one test can call another.
    let own = frames_in(dump).filter(is_a_test).last();
    let function = own.as_ref().and_then(|frame| frame.function.as_deref());
    if let Some((_, id)) = session.running
        && function.is_none_or(|function| function == function_of(id))
    {
        return Some(failure(id, message, start, dump));
    }
    // A frame shows neither the test's class nor its parameters.
    let path = own.as_ref()?.file.as_str();
    let inside = session
        .rootdir
        .and_then(|root| path.strip_prefix(root)?.strip_prefix(['/', '\\']));
    let id = format!("{}::{}", inside.unwrap_or(path), function?);
    Some(failure(&id, message, start, dump))
}

fn failure(id: &str, message: &str, start: usize, last_words: &[&str]) -> RawFailure {
    let mut failure = RawFailure {
        message: message.into(),
        frames: frames_in(last_words).collect(),
        span: start..start + last_words.len(),
        ..named_by_id(id, start)
    };
    locate(&mut failure);
    // The stacks of all threads are dumped, so their files count and their order does not.
    for frame in &mut failure.frames {
        frame.function = None;
    }
    failure
}

fn frames_in(lines: &[&str]) -> impl Iterator<Item = Frame> {
    lines.iter().filter_map(|line| python::frame(line))
}

fn is_a_test(frame: &Frame) -> bool {
    let function = frame.function.as_deref().unwrap_or_default();
    function.starts_with("test")
        && frame.is_in_project()
        && file_name(&frame.file.replace('\\', "/")).contains("test")
}

/// `test_adds` for `TestCart::test_adds[2]`.
fn function_of(name: &str) -> &str {
    let path = name.split('[').next().unwrap_or(name);
    path.rsplit("::").next().unwrap_or(path)
}
