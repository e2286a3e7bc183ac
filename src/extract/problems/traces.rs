//! The project's files in a stack trace of any language.

use crate::extract::frames::{Frame, repository_path};
use crate::extract::runners::{java, javascript};
use crate::text::regex;

const MAX_FILES: usize = 30;
/// Longer lines are data.
const MAX_FRAME_BYTES: usize = 1_000;

/// Each file once, those of the last lines first.
pub(super) fn trace_files(lines: &[&str]) -> Vec<String> {
    let frames = lines.iter().rev().filter_map(|line| frame(line));
    let mut files = Vec::new();
    for frame in frames.filter(Frame::is_in_project) {
        let file = repository_path(&frame.file);
        if !files.contains(&file) {
            files.push(file);
        }
        if files.len() == MAX_FILES {
            break;
        }
    }
    files
}

/// Whether `line` is a frame, the project's own or not.
pub(super) fn is_frame(line: &str) -> bool {
    java::is_frame(line) || frame(line).is_some()
}

fn frame(line: &str) -> Option<Frame> {
    if line.len() > MAX_FRAME_BYTES {
        return None;
    }
    if java::is_frame(line) {
        return java::failure_in(&[line], "").frames.pop();
    }
    // Rust's frames have the shape of JavaScript's.
    if let Some(frame) = javascript::frame(line) {
        return Some(frame);
    }
    let others = regex!(concat!(
        r#"^File "([^"]+)", line \d+"#,           // Python
        r"|^(\S+\.go):\d+(?: \+0x[0-9a-f]+)?$",   // Go
        r"|^thread '.* panicked at (\S+?):\d+",   // Rust
        r"|^(?:from )?(\S+\.rb):\d+:in ",         // Ruby
        r"|^at .* in (.+):line \d+$",             // .NET
        r"|^#\d+ (\S+\.php)\(\d+\)",              // PHP
        r"|^#\d+ 0x[0-9a-f]+ in .* (\S+?):\d+",   // sanitizers
        r"|^(?:\(.*\) )?(\S+\.exs?):\d+: ",       // Elixir
        r"|^((?:file://)?/\S+\.[cm]?[jt]s):\d+$", // where Node quotes the line that threw
    ));
    let groups = others.captures(line.trim())?;
    let file = groups.iter().skip(1).flatten().next()?;
    Some(Frame::at(file.as_str(), ""))
}
