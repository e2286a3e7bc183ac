//! V8 stack traces and the errors around them, which every JavaScript runner prints.

use super::toolkit::{ErrorText, MAX_FRAMES, Message};
use crate::extract::frames::Frame;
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
        } else {
            file.to_owned()
        },
        line: found[3].parse().ok(),
    })
}

/// An error as Jest and Vitest print it, less the source code that they quote.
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

/// Whether `path` could be a test file of a JavaScript runner.
pub(in crate::extract) fn is_script(path: &str) -> bool {
    regex!(r"\.(?:[cm]?[jt]sx?|vue|svelte|coffee|res|feature|mdx?)$").is_match(path)
}

#[cfg(test)]
mod tests {
    use super::*;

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
