//! What a failing Rust test prints, whichever runner ran it: panics, returned errors and
//! backtraces.

use std::ops::Range;

use super::RawFailure;
use super::toolkit::{ErrorText, Message};
use crate::extract::frames::{Frame, repository_path};
use crate::text::regex;

/// Panics that only pass on another thread's.
const RELAYED: &[&str] = &[
    "Any { .. }",
    "value: Any",
    "JoinError::Panic",
    "a scoped thread panicked",
    "PoisonError",
];

/// What the standard library and the runners print after a message.
#[rustfmt::skip]
const AFTER_A_MESSAGE: &[&str] = &[
    "note: run with `RUST_BACKTRACE", "note: Run with `RUST_BACKTRACE", "note: panic did not", "stack backtrace:",
    "Stack backtrace:", "failures:", "test result: ", "error: test failed", "(test ", "  stderr ───", "--- STDERR:",
    "──── STDERR:",
];

/// The last line of a crashed test's message, from `SEGV`, `SIGSEGV` or
/// `signal: 11, SIGSEGV: invalid memory reference`.
pub(super) fn crash_message(ending: &str) -> String {
    let signal = regex!(r"(?:^(?:SIG)?|, SIG)([A-Z]+)(?::|$)")
        .captures(ending)
        .filter(|found| &found[1] != "ABORT");
    signal.map_or_else(
        || format!("test process ended: {ending}"),
        |found| format!("test process ended: SIG{}", &found[1]),
    )
}

/// A test executable.
#[derive(Debug, Clone, Default)]
pub(in crate::extract) struct Binary {
    /// The name of its crate, which is all that both runners print.
    pub name: Option<String>,
    pub is_integration_test: bool,
}

/// A line of a test's output, and its index in the step.
pub(in crate::extract) type Line<'a> = (usize, &'a str);

/// A panic, or an error that the test returned.
#[derive(Default)]
struct Error<'a> {
    thread: Option<&'a str>,
    message: Message<'a>,
    place: Option<Frame>,
    backtrace: Vec<Frame>,
    span: Range<usize>,
}

/// Describes the failure of test `name` from its output. `span` is used if that output holds no
/// error.
pub(in crate::extract) fn failure(
    name: &str,
    binary: &Binary,
    output: &[Line],
    span: Range<usize>,
) -> RawFailure {
    let mut failure = RawFailure {
        name: name.to_owned(),
        scope: binary.name.clone(),
        span,
        ..RawFailure::default()
    };
    let note = should_panic_note(output);
    let errors = if note.is_some_and(|it| it.starts_with("test did not")) {
        Vec::new()
    } else {
        errors(output)
    };
    let mut message = ErrorText::default();
    if let Some((error, cause)) = decisive(name, &errors) {
        failure.span = error.span.clone();
        failure.frames = cause
            .into_iter()
            .chain([error])
            .flat_map(Error::frames)
            .collect();
        message = error.message.text();
        if let Some(cause) = cause {
            message.append(&"Caused by:".into());
            message.append(&cause.message.text());
        }
        if let Some(place) = error.place_in_test(name, binary) {
            (failure.file, failure.line) = (Some(place.file), place.line);
        }
    }
    if let Some(note) = note {
        let (text, place) = note
            .split_once(" at ")
            .map_or((note, None), |(text, at)| (text, place(at)));
        message.append(&text.into());
        if let Some(place) = place {
            (failure.file, failure.line) = (Some(place.file), place.line);
        }
    }
    if message.is_empty() {
        let lines = output.iter().map(|(_, line)| *line);
        let diagnostics: Message = lines.filter(|line| is_diagnostic(line)).collect();
        message = diagnostics.text_showing(diagnostics.get(..1).unwrap_or_default());
    }
    failure.message = message;
    failure
}

/// The thread in `thread 'tests::adds' (25) panicked at …`, and what follows "at".
pub(super) fn panic_header(line: &str) -> Option<(&str, &str)> {
    let (before, after) = line.split_once(" panicked at ")?;
    let (thread, _) = before.split_once("thread '")?.1.rsplit_once('\'')?;
    Some((thread, after))
}

fn should_panic_note<'a>(output: &[Line<'a>]) -> Option<&'a str> {
    let mut notes = output
        .iter()
        .filter_map(|(_, line)| line.strip_prefix("note: "));
    notes.find(|note| {
        note.starts_with("test did not panic as expected") || note.starts_with("panic did not ")
    })
}

/// A compiler's error in a doctest, or that of a custom harness or the runtime.
fn is_diagnostic(line: &str) -> bool {
    line.starts_with("Test compiled successfully")
        || line.starts_with("Test executable succeeded")
        || line.contains("error")
            && !line.starts_with("error: test failed")
            && regex!(r"^(?:\S+:\d+: |fatal runtime )?error(?:\[\w+\])?: ").is_match(line)
}

fn errors<'a>(output: &[Line<'a>]) -> Vec<Error<'a>> {
    let mut starts = Vec::new();
    let mut in_panic_message = false;
    for (at, (_, line)) in output.iter().enumerate() {
        let is_panic = panic_header(line).is_some();
        if is_panic || !in_panic_message && line.starts_with("Error: ") {
            starts.push(at);
        }
        in_panic_message = is_panic || in_panic_message && !ends_message(line);
    }
    let ends = starts.iter().skip(1).copied().chain([output.len()]);
    starts
        .iter()
        .zip(ends)
        .filter_map(|(start, end)| Error::read(&output[*start..end]))
        .collect()
}

/// The error that failed the test, and its cause if it only relays one. Others were caught, or are
/// another thread's.
fn decisive<'e, 'a>(
    name: &str,
    errors: &'e [Error<'a>],
) -> Option<(&'e Error<'a>, Option<&'e Error<'a>>)> {
    // An older harness answers a returned error with a panic of its own, and so does the runtime
    // before it aborts.
    let is_echo = |error: &Error| {
        let echoes = [
            "the test returned a termination value",
            "panic in a destructor",
            "function that cannot unwind",
        ];
        error.says(&echoes)
    };
    let is_own = |error: &Error| {
        error
            .thread
            .is_none_or(|thread| thread == name || thread == "main")
    };
    let own = errors
        .iter()
        .rposition(|error| is_own(error) && !is_echo(error));
    let at = own.or(errors.len().checked_sub(1))?;
    if !errors[at].says(RELAYED) {
        return Some((&errors[at], None));
    }
    let cause = errors[..at]
        .iter()
        .rfind(|earlier| earlier.thread.is_some());
    Some((&errors[at], cause))
}

fn ends_message(line: &str) -> bool {
    line == "FAILED"
        || line.starts_with("---- ") && line.ends_with(" stdout ----")
        || AFTER_A_MESSAGE.iter().any(|start| line.starts_with(start))
        || line.starts_with("test ") && line.contains(" ...")
}

/// `src/lib.rs:9:35`
fn place(text: &str) -> Option<Frame> {
    let found = regex!(r"^(.+?):(\d+)(?::\d+)?:?$").captures(text)?;
    Some(Frame {
        function: None,
        file: found[1].replace('\\', "/"),
        line: found[2].parse().ok(),
    })
}

/// Before Rust 1.73, the message came before its place: `panicked at 'no price', src/lib.rs:9:35`.
fn quoted_panic<'a>(lines: impl Iterator<Item = &'a str>) -> (Vec<&'a str>, Option<Frame>) {
    let mut texts = Vec::new();
    for line in lines {
        if let Some((text, at)) = line.rsplit_once("', ")
            && let Some(place) = place(at)
        {
            texts.push(text);
            return (texts, Some(place));
        }
        texts.push(line);
    }
    (texts, None)
}

impl<'a> Error<'a> {
    fn read(lines: &[Line<'a>]) -> Option<Self> {
        let (&(start, first), rest) = lines.split_first()?;
        let body = &rest[..rest
            .iter()
            .position(|(_, line)| ends_message(line))
            .unwrap_or(rest.len())];
        let end = body.last().map_or(start, |(index, _)| *index) + 1;
        let mut error = Self {
            span: start..end,
            backtrace: backtrace(&rest[body.len()..]),
            ..Self::default()
        };
        let body = body.iter().map(|(_, line)| *line);
        let texts = match panic_header(first) {
            None => [first].into_iter().chain(body).collect(),
            Some((thread, after)) => {
                error.thread = Some(thread);
                let (texts, place) = match after.strip_prefix('\'') {
                    Some(text) => quoted_panic([text].into_iter().chain(body)),
                    None => (body.collect(), place(after)),
                };
                error.place = place;
                texts
            }
        };
        error.message = texts.into_iter().filter(|line| !line.is_empty()).collect();
        Some(error)
    }

    fn says(&self, phrases: &[&str]) -> bool {
        self.message
            .iter()
            .any(|line| phrases.iter().any(|phrase| line.contains(phrase)))
    }

    fn frames(&self) -> Vec<Frame> {
        // Its file stands for the unknown function, so that `unwrap`s in different files are
        // different failures.
        let place = self.place.iter().map(|it| Frame {
            function: Some(repository_path(&it.file)),
            ..it.clone()
        });
        place.chain(self.backtrace_from_the_workspace()).collect()
    }

    /// A backtrace's paths start at the package, and a panic's at the workspace.
    fn backtrace_from_the_workspace(&self) -> impl Iterator<Item = Frame> {
        let place = self.place.as_ref().filter(|place| place.is_in_project());
        let package = place.and_then(|place| {
            let frame = self
                .backtrace
                .iter()
                .find(|frame| frame.line == place.line && frame.file.starts_with("./"))?;
            place.file.strip_suffix(&frame.file[2..])
        });
        self.backtrace.iter().map(
            move |frame| match (package, frame.file.strip_prefix("./")) {
                (Some(package), Some(file)) => Frame {
                    file: format!("{package}{file}"),
                    ..frame.clone()
                },
                _ => frame.clone(),
            },
        )
    }

    /// The test's own frame. Without a backtrace, the panic's place, unless that is plainly in
    /// other code.
    fn place_in_test(&self, name: &str, binary: &Binary) -> Option<Frame> {
        let suffix = format!("::{name}");
        let is_the_test = |function: &str| {
            function
                .trim_end_matches("::{{closure}}")
                .ends_with(&suffix)
        };
        let mut frames = self
            .backtrace_from_the_workspace()
            .filter(Frame::is_in_project);
        let own = frames.find(|frame| frame.function.as_deref().is_some_and(is_the_test));
        own.or_else(|| {
            self.place
                .clone()
                .filter(|place| place.is_in_project() && may_hold(&place.file, name, binary))
        })
        .or_else(|| integration_test_beside(self.place.as_ref()?, binary))
    }
}

/// Where Cargo looks for an integration test, in the package whose source panicked.
fn integration_test_beside(place: &Frame, binary: &Binary) -> Option<Frame> {
    if !binary.is_integration_test || !place.is_in_project() {
        return None;
    }
    let name = binary.name.as_ref()?;
    let package = place
        .file
        .get(..format!("/{}", place.file).rfind("/src/")?)?;
    Some(Frame {
        file: format!("{package}tests/{name}.rs"),
        ..Frame::default()
    })
}

fn may_hold(file: &str, test: &str, binary: &Binary) -> bool {
    let has_part = |part: &str| file.trim_end_matches(".rs").split('/').any(|it| it == part);
    if binary.is_integration_test {
        return has_part("tests") || !has_part("src");
    }
    let module = test.split_once("::").map(|(module, _)| module);
    module.is_none_or(|module| module.starts_with("test") || has_part(module))
        || has_part("lib")
        || has_part("main")
}

fn backtrace(lines: &[Line]) -> Vec<Frame> {
    let frame = |pair: &[Line]| {
        let at = place(pair[1].1.trim_start().strip_prefix("at ")?)?;
        let found = regex!(r"^\s*(?:\d+:\s+)?(?:0x[0-9a-f]+ - )?(.+?)(?:::h[0-9a-f]{16})?$")
            .captures(pair[0].1)?;
        Some(Frame {
            function: Some(found[1].to_owned()),
            ..at
        })
    };
    let has_backtrace = lines
        .first()
        .is_some_and(|(_, line)| line.ends_with("tack backtrace:"));
    if !has_backtrace {
        return Vec::new();
    }
    lines.windows(2).filter_map(frame).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(output: &str) -> RawFailure {
        failure(
            "cart::adds",
            &Binary::default(),
            &output.lines().enumerate().collect::<Vec<_>>(),
            0..1,
        )
    }

    #[test]
    fn the_old_and_the_new_panic_format_give_the_same_failure() {
        for output in [
            "thread 'cart::adds' panicked at 'no 'jam'\nin stock', src/cart.rs:9:35\nlater output",
            "thread 'cart::adds' panicked at src/cart.rs:9:35:\nno 'jam'\nin stock",
            "thread 'cart::adds' (71) panicked at src\\cart.rs:9:35:\nno 'jam'\nin stock\n",
        ] {
            let test = read(output);
            assert_eq!(test.message, "no 'jam'\nin stock");
            assert_eq!(
                (test.file.as_deref(), test.line),
                (Some("src/cart.rs"), Some(9))
            );
        }
    }

    #[test]
    fn errors_that_did_not_fail_the_test_stay_out_of_its_message() {
        let test = read(
            "Error: timed out\nthread 'server' panicked at src/a.rs:1:1:\nconnection reset\n\
             thread 'cart::adds' panicked at src/cart.rs:2:1:\nwrong total",
        );
        assert_eq!(test.message, "wrong total");
    }

    #[test]
    fn both_runners_words_for_a_signal_give_one_message() {
        assert_eq!(
            crash_message("signal: 11, SIGSEGV: invalid memory reference"),
            crash_message("SEGV")
        );
        assert_eq!(crash_message("SIGSEGV"), crash_message("SEGV"));
    }

    #[test]
    fn an_older_harness_does_not_hide_a_returned_error() {
        let test = read(
            "Error: SoldOut\nthread 'cart::adds' panicked at 'assertion failed: `(left == right)`\n  left: `1`,\n \
             right: `0`: the test returned a termination value with a non-zero status code', /rustc/a/lib.rs:1:5",
        );
        assert_eq!(test.message, "Error: SoldOut");
    }

    #[test]
    fn a_backtrace_in_a_workspace_member_gets_that_members_folder() {
        let test = read(
            "thread 'cart::adds' panicked at core/src/price.rs:9:5:\nno price\nstack backtrace:\n   0: shop::price\n   \
             at ./src/price.rs:9:5\n   1: shop::cart::adds\n   at ./src/cart.rs:3:1",
        );
        assert_eq!(
            (test.file.as_deref(), test.line),
            (Some("core/src/cart.rs"), Some(3))
        );
    }
}
