//! Goroutine dumps and race reports, which give each frame as a function's line and then its
//! file's.

use super::Line;
use crate::extract::frames::Frame;
use crate::extract::runners::toolkit::MAX_FRAMES;
use crate::text::regex;

pub(in crate::extract::runners) fn starts_goroutine(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with("goroutine ") && text.ends_with("]:")
}

/// The lines of each goroutine in a dump. The one that panicked is first.
pub(super) fn goroutines<'a, 'b>(lines: &'b [Line<'a>]) -> impl Iterator<Item = &'b [Line<'a>]> {
    lines.split(|line| starts_goroutine(line.text)).skip(1)
}

/// The frames in `lines`, innermost first, without the standard library's.
pub(in crate::extract::runners) fn frames(lines: &[Line]) -> Vec<Frame> {
    lines
        .iter()
        .zip(lines.iter().skip(1))
        .filter_map(|(call, place)| frame(call.text, place.text))
        .take(MAX_FRAMES)
        .collect()
}

fn frame(call: &str, place: &str) -> Option<Frame> {
    let found = regex!(r"^\s+(\S.*\.go):(\d+)(?: \+0x[0-9a-f]+)?(?: fp=.*)?$").captures(place)?;
    let call = call.trim();
    let function = match call.strip_prefix("created by ") {
        Some(creator) => creator.split(' ').next()?,
        None => call.strip_suffix(')')?.rsplit_once('(')?.0,
    };
    let file = &found[1];
    let short_name = function.rsplit('/').next()?;
    (!is_toolchain(function, file)).then(|| Frame {
        function: Some(short_name.to_owned()),
        file: file.to_owned(),
        line: found[2].parse().ok(),
    })
}

/// Go can be installed anywhere, but its own packages have no host in their path and lie under
/// `src/`.
fn is_toolchain(function: &str, file: &str) -> bool {
    let package = function.split('.').next().unwrap_or_default();
    let folder = file.rsplit_once('/').map_or("", |(folder, _)| folder);
    matches!(package, "panic" | "runtime" | "testing")
        || file.ends_with("_testmain.go")
        || folder.ends_with("/src/runtime")
        || folder
            .strip_suffix(package)
            .is_some_and(|root| root.ends_with("/src/") && !file.ends_with("_test.go"))
}

/// The top-level test that `frames` run in, or were started by.
pub(super) fn test_function(frames: &[Frame]) -> Option<&str> {
    frames
        .iter()
        .rev()
        .filter(|frame| frame.file.ends_with("_test.go"))
        .find_map(|frame| {
            let name = frame.function.as_deref()?.split('.').nth(1)?;
            (name != "TestMain"
                && ["Test", "Fuzz", "Example"]
                    .iter()
                    .any(|kind| name.starts_with(kind)))
            .then_some(name)
        })
}
