//! The errors under one of Dart's headings, apart from what the test printed. Flutter prints an
//! exception in a box, and then fails the test with an error that only points to the box.

use crate::extract::frames::Frame;
use crate::extract::runners::toolkit::{ErrorText, MAX_FRAMES, Message};
use crate::text::regex;

const POINTER_TO_A_BOX: &str = "Test failed. See exception logs above.";

/// What follows the message in a box.
const DETAILS_OF_A_BOX: &[&str] = &[
    "When the exception was thrown",
    "The relevant error-causing widget",
    "The test description was",
];

/// The packages of the test frameworks and of Flutter itself.
#[rustfmt::skip]
const FRAMEWORKS: &[&str] = &[
    "fake_async", "flutter", "flutter_test", "integration_test", "matcher", "stack_trace", "stream_channel",
    "test", "test_api", "test_core",
];

/// How a reporter sets errors apart from prints. A box is a print, and may be in any of them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    OnlyPrints,
    Indented,
    /// Nothing marks where the prints end.
    AfterPrints,
}

/// All the errors of one test. The first is shown.
#[derive(Default)]
pub(super) struct Errors {
    texts: Vec<ErrorText>,
    frames: Vec<Frame>,
    has_a_box: bool,
    points_to_a_box: bool,
}

impl Errors {
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    pub fn extend(&mut self, more: Self) {
        self.texts.extend(more.texts);
        self.frames.extend(more.frames);
        self.has_a_box |= more.has_a_box;
        self.points_to_a_box |= more.points_to_a_box;
    }

    pub fn into_parts(mut self) -> (ErrorText, Vec<Frame>) {
        let mut texts = self.texts.into_iter();
        let mut message = texts.next().unwrap_or_default();
        texts.for_each(|text| message.include_error(&text));
        if self.points_to_a_box && !self.has_a_box {
            message.append(&POINTER_TO_A_BOX.into());
            message.mark_a_gap();
        }
        self.frames.truncate(MAX_FRAMES);
        (message, self.frames)
    }
}

/// What one block says.
#[derive(Default)]
pub(super) struct Block {
    pub errors: Errors,
    pub is_tried_again: bool,
    /// Known only where errors are printed as they happen.
    pub fails_after_the_last_retry: bool,
    /// How many of its lines it takes to reach the end of the last error.
    pub length: usize,
}

pub(super) fn read(title: &str, lines: &[&str], layout: Layout) -> Block {
    let mut block = Block::default();
    // The lines since the last trace. An error ends with them, if a trace or nothing follows.
    let mut text = Vec::new();
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        at += 1;
        if starts_a_box(line) {
            let length = lines[at..].iter().take_while(|line| !ends_a_box(line));
            let length = length.count();
            block.add_box(&lines[at..at + length]);
            at = lines.len().min(at + length + 1);
            block.length = at;
            if layout == Layout::AfterPrints {
                text.clear();
            }
            continue;
        }
        if line
            .strip_prefix("Retry: ")
            .is_some_and(|name| title.ends_with(name))
        {
            if layout == Layout::Indented {
                block.add_error(&text, layout);
            }
            text.clear();
            (block.is_tried_again, block.fails_after_the_last_retry) = (true, false);
            continue;
        }
        let is_a_print = match layout {
            Layout::OnlyPrints => true,
            Layout::Indented => !line.starts_with("  "),
            Layout::AfterPrints => matches!(*line, "" | "::endgroup::"),
        };
        if is_a_print {
            continue;
        }
        block.length = at;
        if layout == Layout::AfterPrints && is_a_raw_frame(line) {
            // The reporter shortens its traces, so the test printed this one.
            text.clear();
        } else if is_in_a_trace(line.trim_start()) {
            block.add_error(&std::mem::take(&mut text), layout);
            block.errors.frames.extend(frame(line.trim_start()));
        } else if layout == Layout::Indented {
            text.push(&line[2..]);
        } else {
            text.push(line);
        }
    }
    block.add_error(&text, layout);
    block
}

impl Block {
    fn add_error(&mut self, lines: &[&str], layout: Layout) {
        let Some(last) = lines.last() else { return };
        self.fails_after_the_last_retry |= layout == Layout::Indented;
        if let Some(pointer) = lines.iter().position(|line| *line == POINTER_TO_A_BOX) {
            self.errors.points_to_a_box = true;
            // The pointer has no trace to part it from the next error.
            let rest = lines[pointer..].iter().copied().filter(|line| {
                *line != POINTER_TO_A_BOX && !line.starts_with("The test description was")
            });
            return self.add_error(&rest.collect::<Vec<_>>(), layout);
        }
        if layout == Layout::Indented {
            return self.errors.texts.push(text_of(lines));
        }
        let lines = &lines[start_of_the_error(lines)..];
        let mut text = text_of(lines);
        // Only the last line is surely no print, so a symptom must hold for it alone.
        if lines.len() > 1 {
            text.include_error(&text_of(&[last]));
        }
        self.errors.texts.push(text);
    }

    fn add_box(&mut self, lines: &[&str]) {
        let is_a_detail = |line: &str| {
            is_a_raw_frame(line) || DETAILS_OF_A_BOX.iter().any(|start| line.starts_with(start))
        };
        let message = lines.iter().copied().take_while(|line| !is_a_detail(line));
        let message: Vec<&str> = message.filter(|line| !line.is_empty()).collect();
        self.errors.texts.push(text_of(&message));
        let frames = lines.iter().filter_map(|line| frame(line.trim_start()));
        self.errors.frames.extend(frames);
        self.errors.has_a_box = true;
    }
}

pub(super) fn starts_a_box(line: &str) -> bool {
    line.starts_with("══╡ EXCEPTION CAUGHT BY ")
}

fn ends_a_box(line: &str) -> bool {
    line.starts_with("═════")
}

fn text_of(lines: &[&str]) -> ErrorText {
    let text = lines.join("\n");
    // Flutter tells objects apart by a hash that differs from run to run.
    let text = regex!(r"#[0-9a-f]{5}\b").replace_all(&text, "#…");
    // It also puts the compiler's first error in the middle of a line, where no pattern finds it.
    let text = regex!(r"(Compilation failed for testPath=.*?\.dart:) ").replace(&text, "$1\n");
    text.lines().collect::<Message>().text()
}

/// Where the prints most likely end. In doubt they are kept.
fn start_of_the_error(lines: &[&str]) -> usize {
    let is_certain =
        |line: &&str| line.starts_with("Expected: ") || line.starts_with("Failed to load \"");
    if let Some(start) = lines.iter().position(is_certain) {
        return start;
    }
    let error = regex!(concat!(
        r"^(?:\w*(?:Exception|Error)\b|Bad state: |Invalid argument|Unsupported operation: ",
        r"|Null check operator |type '.*' is not a subtype|'\S+': Failed assertion)",
    ));
    let Some(last) = lines.iter().rposition(|line| error.is_match(line)) else {
        return 0;
    };
    let before = lines[..last].iter().rposition(|line| !error.is_match(line));
    before.map_or(0, |before| before + 1)
}

/// `#3      main (file:///shop/test/cart_test.dart:9:5)`, as the VM prints it.
fn is_a_raw_frame(line: &str) -> bool {
    line == "<asynchronous suspension>"
        || line.starts_with('#') && regex!(r"^#\d+ +\S.* \(.+\)$").is_match(line)
}

fn is_in_a_trace(text: &str) -> bool {
    text.starts_with("===== asynchronous gap")
        || is_a_raw_frame(text)
        || regex!(r"^(?:(?:dart|package):\S+|\S+\.(?:dart|js))(?: \d+(?::\d+)?)?  +\S")
            .is_match(text)
}

/// A frame of the project, in the reporter's form or the VM's.
fn frame(text: &str) -> Option<Frame> {
    if !text.contains(".dart") {
        return None;
    }
    let short = regex!(r"^(?<file>\S+\.dart) (?<line>\d+)(?::\d+)?  +(?<function>.+)$");
    let raw = regex!(r"^#\d+ +(?<function>.+) \((?<file>\S+\.dart):(?<line>\d+)(?::\d+)?\)$");
    let parts = short.captures(text).or_else(|| raw.captures(text))?;
    Some(Frame {
        function: Some(parts["function"].to_owned()),
        ..Frame::at(&path_of(&parts["file"])?, &parts["line"])
    })
}

/// `package:shop/cart.dart` is `lib/cart.dart` in that package. `None` for a framework's file.
fn path_of(uri: &str) -> Option<String> {
    if uri.starts_with("dart:") || uri.starts_with("org-dartlang") {
        return None;
    }
    let Some(path) = uri.strip_prefix("package:") else {
        return Some(uri.trim_start_matches("file://").to_owned());
    };
    let (package, path) = path.split_once('/')?;
    (!FRAMEWORKS.contains(&package)).then(|| format!("lib/{path}"))
}
