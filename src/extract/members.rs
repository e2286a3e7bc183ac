//! The files in an archive or a folder, and what their names say of them.

use std::io::{self, Read};

use crate::text::regex;

/// Files that can be opened in any order.
pub(crate) trait Members {
    /// Their paths, with forward slashes.
    fn names(&self) -> Vec<String>;

    /// The file at this position in `names`.
    fn open(&mut self, index: usize) -> io::Result<Box<dyn Read + '_>>;
}

/// The parts of an HTML report, packages, coverage data, what Gradle and Playwright keep for their
/// next run, and macOS's own files.
pub(super) fn holds_no_results(path: &str) -> bool {
    regex!(concat!(
        r"(?i)(?:^|/)(?:\._[^/]*|\.DS_Store|\.coverage|\.last-run\.json|binary/[\w-]+\.bin(?:\.idx)?)$",
        r"|\.(?:html?|css|js|map|svg|ico|ttf|eot|otf|jar|war|apk|whl|pyc|exec|gcda|gcno|profraw)$",
    ))
    .is_match(path)
}

/// Such a file that is empty, or of another kind, is a report that was lost.
pub(super) fn is_named_like_a_report(path: &str) -> bool {
    regex!(r"(?i)\.(?:xml|trx)$|(?:ctrf|jest|vitest|result|report)[^/]*\.json$").is_match(path)
}

pub(super) fn is_named_json(path: &str) -> bool {
    path.to_ascii_lowercase().ends_with(".json")
}
