//! V8 stack traces and the errors around them, which every JavaScript runner prints.

use std::ops::Range;

use super::RawFailure;
use super::toolkit::{ErrorText, MAX_FRAMES, Message, all_errors, as_assertion};
use crate::extract::frames::{Frame, repository_path};
use crate::text::regex;

const MAX_FRAME_BYTES: usize = 500;

/// Testing Library follows these with the whole page, whose text says nothing of why the test
/// failed.
const PAGE_DUMPS: &[&str] = &[
    "Ignored nodes: ",
    "Here are the accessible roles:",
    "Here are the matching elements:",
    "<body",
];

/// The frame on a line such as `at Cart.total (src/cart.ts:12:3)` or `at src/cart.ts:12:3`.
pub(in crate::extract) fn frame(line: &str) -> Option<Frame> {
    let rest = line.trim_start().strip_prefix("at ")?;
    let found =
        regex!(r"^(?:async )?(?:(.+?) \()?([^\s(].*?):(\d+):\d+\)?(?: \{|,)?$").captures(rest)?;
    // A loader adds a query to a module's URL, and a time of day is no place.
    let file = found[2]
        .split('?')
        .next()
        .filter(|file| !file.bytes().all(|byte| byte.is_ascii_digit()))?;
    // Node 14 and older name their own modules without the `node:`.
    let old_built_in = regex!(concat!(
        r"^(?:internal/(?:(?:process|modules|streams|fs)/.*|timers\.js|stream_base_commons\.js)",
        r"|(?:events|net|dns|fs|timers|domain|_http_\w+|_stream_\w+|_tls_wrap)\.js)$",
    ));
    Some(Frame {
        function: found.get(1).map(|name| name.as_str().to_owned()),
        file: if old_built_in.is_match(file) {
            format!("node:{file}")
        } else if file.starts_with("file://") {
            percent_decoded(file).unwrap_or_else(|| file.to_owned())
        } else {
            file.to_owned()
        },
        line: found[3].parse().ok(),
    })
}

/// An ES module is named by its URL, in which `[id]` is `%5Bid%5D`.
fn percent_decoded(url: &str) -> Option<String> {
    let decoded = percent_encoding::percent_decode_str(url)
        .decode_utf8()
        .ok()?;
    (!decoded.contains(char::is_control)).then(|| decoded.into_owned())
}

/// An error as a runner prints it, less the source code that it quotes.
#[derive(Debug, Clone, Default)]
pub(in crate::extract) struct PrintedError {
    pub message: ErrorText,
    /// The project's own frames, innermost first.
    pub frames: Vec<Frame>,
}

impl PrintedError {
    pub fn read<'a>(
        lines: impl IntoIterator<Item = &'a str>,
        frame_on: fn(&str) -> Option<Frame>,
    ) -> Self {
        let mut message = Message::default();
        let mut frames = Vec::new();
        let mut in_page_dump = false;
        for line in lines
            .into_iter()
            .map(str::trim)
            .filter(|line| !line.is_empty())
        {
            if let Some(frame) = frame_on(line) {
                in_page_dump = false;
                if frames.len() < MAX_FRAMES
                    && line.len() <= MAX_FRAME_BYTES
                    && frame.is_in_project()
                {
                    frames.push(frame);
                }
                continue;
            }
            in_page_dump |=
                !message.is_empty() && PAGE_DUMPS.iter().any(|start| line.starts_with(start));
            if in_page_dump {
                continue;
            }
            // TypeScript underlines the source line that it has just quoted.
            if message.len() > 1 && line.bytes().all(|byte| byte == b'~') {
                message.pop();
            } else if !is_source_or_native_frame(line) {
                message.push(line);
            }
        }
        Self {
            message: message.text(),
            frames,
        }
    }

    /// The same for Bun, Deno and browsers, whose traces also hold frames without a place, and
    /// modules that are built in or were downloaded.
    pub fn read_in_any_runtime<'a>(
        lines: impl IntoIterator<Item = &'a str>,
        frame_on: fn(&str) -> Option<Frame>,
    ) -> Self {
        let lines = lines
            .into_iter()
            .filter(|line| frame_on(line).is_some() || !is_frame(line));
        let mut error = Self::read(lines, frame_on);
        for frame in &mut error.frames {
            frame.file = frame.file.trim_start_matches("file://").to_owned();
        }
        let is_foreign = |file: &str| regex!(r"^[a-z]{3,}:").is_match(file) || !is_script(file);
        error.frames.retain(|frame| !is_foreign(&frame.file));
        error
    }

    /// All the errors of one test. It has a symptom only if each of them has one.
    pub fn joined(errors: Vec<Self>) -> Self {
        let (messages, frames): (Vec<_>, Vec<_>) = errors
            .into_iter()
            .map(|error| (error.message, error.frames))
            .unzip();
        Self {
            message: all_errors(&messages),
            frames: frames.into_iter().flatten().take(MAX_FRAMES).collect(),
        }
    }

    /// For a failed assertion whose wording no veto knows. The values that it quotes are no symptom.
    pub fn rule_out_symptoms(&mut self) {
        self.message = as_assertion(std::mem::take(&mut self.message));
    }

    /// The outermost file of the trace that is named like a test's.
    pub fn test_file(&self) -> Option<String> {
        let is_a_tests = regex!(r"(?:^|[/._-])(?:[Tt]ests?|specs?|e2e)[/._-]|[a-z](?:Spec|Test)\.");
        let mut files = self.frames.iter().rev().map(|frame| &frame.file);
        files
            .find(|file| is_a_tests.is_match(&repository_path(file)))
            .cloned()
    }

    /// The failure of the test `name`. Where the runner gives no `file`, the trace may.
    pub fn into_failure(self, name: &str, file: Option<&str>, span: Range<usize>) -> RawFailure {
        let file = file.map(str::to_owned).or_else(|| self.test_file());
        RawFailure {
            name: name.to_owned(),
            line: file.as_deref().and_then(|file| self.line_in(file)),
            file,
            message: self.message,
            frames: self.frames,
            span,
            ..RawFailure::default()
        }
    }

    /// The failure of a whole `file`, which stands for its tests.
    pub fn into_failure_to_load(self, file: &str, span: Range<usize>) -> RawFailure {
        RawFailure {
            failed_to_load: true,
            ..self.into_failure(&repository_path(file), Some(file), span)
        }
    }

    /// The innermost line of the trace that is in `file`.
    pub fn line_in(&self, file: &str) -> Option<u32> {
        let file = file.replace('\\', "/");
        let file = file.trim_start_matches("./");
        // In a workspace, one path may be relative to the package and the other to its root.
        let ends_with = |long: &str, short: &str| {
            long.strip_suffix(short)
                .is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
        };
        let is_in_file = |frame: &&Frame| {
            let path = frame.file.replace('\\', "/");
            ends_with(&path, file) || ends_with(file, &path)
        };
        self.frames.iter().find(is_in_file)?.line
    }
}

fn is_source_or_native_frame(line: &str) -> bool {
    regex!(r"^(?:(?:> *)?\d+ *\||\|\s*\^*$|at .*(?:<anonymous>\)?|\((?:index \d+|native)\))$)")
        .is_match(line)
}

/// Whether `line` is a frame, even one without a place such as `at <Jasmine>`.
pub(super) fn is_frame(line: &str) -> bool {
    line.starts_with([' ', '\t'])
        && line.trim_start().starts_with("at ")
        && regex!(r"^\s+at (?:(?:async )?\S+|.*\(.*\)(?: \{)?|.*:\d+)$").is_match(line)
}

/// Whether `line` only points at a place in the source line above it.
pub(super) fn is_caret(line: &str) -> bool {
    line.ends_with('^') && line.trim_start().bytes().all(|byte| byte == b'^')
}

/// A regex for a whole name, for runners that match a title after its suites and a space. A ` > `
/// may also be a part of the title.
pub(super) fn name_pattern(name: &str) -> String {
    let parts: Vec<String> = name.split(" > ").map(::regex::escape).collect();
    parts.join(" (?:> )?")
}

/// Whether `path` could be a test file of a JavaScript runner.
pub(in crate::extract) fn is_script(path: &str) -> bool {
    regex!(r"\.(?:[cm]?[jt]sx?|vue|svelte|coffee|res|feature|mdx?)$").is_match(path)
}

/// For the tests of the runners.
#[cfg(test)]
pub(super) mod testing {
    use crate::extract::runners::{RawFailure, Runner, RunnerOutput, reproduce};
    use crate::extract::{Patterns, TestToRun, failure::test_failure};

    pub(in crate::extract::runners) fn output_of(runner: &Runner, log: &str) -> RunnerOutput {
        (runner.parse)(&log.lines().collect::<Vec<_>>())
    }

    pub(in crate::extract::runners) fn names(tests: &[RawFailure]) -> Vec<&str> {
        tests.iter().map(|test| test.name.as_str()).collect()
    }

    pub(in crate::extract::runners) fn has_a_symptom(test: &RawFailure) -> bool {
        let failure = test_failure("any", test.clone(), &Patterns::default());
        failure.symptom.is_some()
    }

    pub(in crate::extract::runners) fn command_for(
        runner: &Runner,
        name: &str,
        file: &str,
    ) -> Option<String> {
        let test = TestToRun {
            runner: runner.name,
            name,
            file: Some(file),
            scope: None,
        };
        Some(reproduce(test)?.join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_url_of_a_module_gives_its_real_path() {
        let file = |path: &str| frame(&format!("at file:///{path}:3:20")).unwrap().file;
        assert_eq!(
            file("my%20app/%5Bid%5D/%C3%B6.js"),
            "file:///my app/[id]/ö.js"
        );
        for kept in ["100%.js", "a%0Ab.js", "%FF.js", "%aö.js"] {
            assert_eq!(file(kept), format!("file:///{kept}"));
        }
    }

    #[test]
    fn frames_are_read_in_each_of_their_forms() {
        for (line, function, file) in [
            (
                "at async Cart.total (src/(shop)/cart.ts:12:3)",
                Some("Cart.total"),
                "src/(shop)/cart.ts",
            ),
            (
                "at file:///app/cart.mjs?t=17:12:3 {",
                None,
                "file:///app/cart.mjs",
            ),
            (
                r"at new Cart (D:\a\cart.js:12:3)",
                Some("new Cart"),
                r"D:\a\cart.js",
            ),
            (
                "at Socket.emit (events.js:12:3)",
                Some("Socket.emit"),
                "node:events.js",
            ),
        ] {
            let expected = Frame {
                function: function.map(str::to_owned),
                file: file.to_owned(),
                line: Some(12),
            };
            assert_eq!(frame(line), Some(expected));
        }
        assert_eq!(frame("at 10:11:12"), None);
    }

    #[test]
    fn only_the_projects_frames_are_kept_in_any_runtime() {
        let lines = [
            "Error: no",
            "  at least one item is needed",
            "    at <Jasmine>",
            "    at assert (https://jsr.io/@std/assert/1.0.0/assert.ts:21:11)",
            "    at wrapped (ext:cli/40_test.js:300:11)",
            "    at run (native:7:39)",
            "    at file:///shop/cart_test.ts:4:2",
        ];
        let error = PrintedError::read_in_any_runtime(lines, frame);
        assert_eq!(error.message, "Error: no\nat least one item is needed");
        assert_eq!(error.frames, [Frame::at("/shop/cart_test.ts", "4")]);
    }

    #[test]
    fn a_dump_of_the_page_is_no_part_of_the_message() {
        let lines = [
            "Unable to find the text: Pay",
            "Ignored nodes: comments",
            "<p>socket hang up</p>",
        ];
        assert_eq!(
            PrintedError::read(lines, frame).message,
            "Unable to find the text: Pay"
        );
    }
}
