//! How Playwright names a test: `[chromium] › e2e/cart.spec.ts:4:3 › Cart › adds`.

use std::ops::Range;

use super::error::Error;
use crate::extract::frames::{Frame, repository_path};
use crate::extract::runners::RawFailure;
use crate::text::regex;

/// `›` as PowerShell garbles it.
pub(super) const GARBLED_ARROW: &str = "ΓÇ║";

/// Ordered so that a test comes directly before its steps.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::extract) struct Label {
    project: Option<String>,
    file: String,
    line: Option<u32>,
    titles: Vec<String>,
}

impl Label {
    pub fn parse(text: &str) -> Option<Self> {
        if !text.contains('›') && !text.contains(GARBLED_ARROW) {
            return None;
        }
        let text = text.trim_start().replace(GARBLED_ARROW, "›");
        let found = regex!(r"^(?:\[(.+?)\] › )?(\S.*?\.\w+):(\d+):\d+ › (.+?)(?: (?:─|ΓöÇ|=)+)?$")
            .captures(&text)?;
        Some(Self {
            project: found.get(1).map(|project| project.as_str().to_owned()),
            file: found[2].replace('\\', "/"),
            line: found[3].parse().ok(),
            titles: found[4]
                .split(" › ")
                .map(|title| title.trim().to_owned())
                .collect(),
        })
    }

    pub fn in_summary(line: &str) -> Option<Self> {
        if super::numbered(line).is_some() {
            return None;
        }
        Self::parse(line.strip_prefix("  ")?)
    }

    /// A finished attempt in the list reporter, and whether it passed.
    pub fn in_list(line: &str) -> Option<(bool, Self)> {
        let (mark, rest) = line.trim_start().split_once(' ')?;
        let has_passed = match mark {
            "✓" | "ok" => true,
            "✘" | "x" => false,
            _ => return None,
        };
        let found =
            regex!(r"^ *(?:\d+ )?(.+?)(?: \(retry #\d+\))?(?: \([\d.]+\w+\))?$").captures(rest)?;
        Some((has_passed, Self::parse(&found[1])?))
    }

    /// Whether this is `test`, or a step of it: the heading of an error adds the steps that it
    /// happened in.
    pub fn is_within(&self, test: &Self) -> bool {
        (&self.project, &self.file, self.line) == (&test.project, &test.file, test.line)
            && self.titles.starts_with(&test.titles)
    }

    /// Whether the test's file lies in Playwright's output folder, which is emptied before each
    /// run.
    pub fn is_generated(&self, frames: &[Frame]) -> bool {
        self.own_frame(frames).is_some_and(|(folder, _)| {
            folder.starts_with("test-results/") || folder.contains("/test-results/")
        })
    }

    /// The innermost frame in the test's file, and the folders that its path has before the
    /// label's.
    fn own_frame<'a>(&self, frames: &'a [Frame]) -> Option<(String, &'a Frame)> {
        frames.iter().find_map(|frame| {
            let path = repository_path(&frame.file);
            let folder = path
                .strip_suffix(&self.file)
                .filter(|folder| folder.is_empty() || folder.ends_with('/'))?;
            Some((folder.to_owned(), frame))
        })
    }

    pub fn failure(&self, error: Error, span: Range<usize>) -> RawFailure {
        let (folder, line) = self
            .own_frame(&error.frames)
            .map(|(folder, frame)| (folder, frame.line))
            .unwrap_or_default();
        // The label's path starts at the configuration's folder, which need not be the repository's
        // root.
        let folder = if folder.starts_with('/') || folder.contains(':') {
            ""
        } else {
            &folder
        };
        let scope = match &self.project {
            Some(project) => Some(format!("[{project}] {}", self.file)),
            None => (!folder.is_empty()).then(|| self.file.clone()),
        };
        RawFailure {
            name: self.titles.join(" > "),
            file: Some(format!("{folder}{}", self.file)),
            line: line.or(self.line),
            scope,
            message: error.message,
            frames: error.frames,
            span,
            ..RawFailure::default()
        }
    }
}
