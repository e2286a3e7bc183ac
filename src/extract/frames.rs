//! Stack frames and paths: which are the project's own, and what the repository calls them.

use super::other_ci::{NEUTRAL_CHECKOUT, with_a_neutral_checkout};
use crate::text::regex;

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Frame {
    pub function: Option<String>,
    pub file: String,
    pub line: Option<u32>,
}

/// Where runtimes and dependencies are installed.
const FOREIGN_FOLDERS: &[&str] = &[
    "node_modules/",
    "site-packages/",
    "dist-packages/",
    "/lib/python",
    "/hostedtoolcache/",
    "/go/pkg/mod/",
    "/usr/local/go/",
    "/usr/lib/",
    "/rustc/",
    "/.cargo/",
    "/.rustup/",
    "/gems/",
    "vendor/",
    "__cypress/runner",
];

impl Frame {
    /// A frame that names no function, from the text of `file:line`.
    pub fn at(file: &str, line: &str) -> Self {
        Self {
            function: None,
            file: file.to_owned(),
            line: line.parse().ok(),
        }
    }

    pub fn is_in_project(&self) -> bool {
        let file = self.file.replace('\\', "/");
        !(file.starts_with("node:")
            || file.starts_with('<')
            || FOREIGN_FOLDERS.iter().any(|folder| file.contains(folder)))
    }
}

/// `path` with forward slashes, and without the folder that CI checked the repository out to.
pub(super) fn repository_path(path: &str) -> String {
    if let Some(inside) = path_in_checkout(path) {
        return inside;
    }
    let path = path.trim().replace('\\', "/");
    let relative = regex!(r"^webpack://[^/]*/").replace(&path, "");
    relative.trim_start_matches("./").to_owned()
}

/// The same, but only for an absolute path in a folder that CI is known to check out to.
pub(super) fn path_in_checkout(path: &str) -> Option<String> {
    let path = path.trim().replace('\\', "/");
    if !path.starts_with('/') && !path.contains(":/") {
        return None;
    }
    let checkout = regex!(concat!(
        r"^(?:file://)?(?:(?:.*?/_?work|/__w|/?[A-Za-z]:/a)/[^/]+/[^/]+/|/github/workspace/|/home/travis/build/[^/]+/[^/]+/",
        r"|/(?:home/circleci|root)/project/)",
    ));
    let neutral;
    let inside = if let Some(found) = checkout.find(&path) {
        &path[found.end()..]
    } else {
        neutral = with_a_neutral_checkout(path.trim_start_matches("file://"));
        neutral.strip_prefix(NEUTRAL_CHECKOUT)?.strip_prefix('/')?
    };
    Some(inside.trim_start_matches("./").to_owned())
}

#[cfg(test)]
mod tests {
    use super::repository_path;

    #[test]
    fn the_checkout_folder_is_dropped() {
        for path in [
            "/home/runner/work/shop/shop/src/a.ts",
            r"D:\a\shop\shop\src\a.ts",
            "./src/a.ts",
            "webpack://shop/./src/a.ts",
        ] {
            assert_eq!(repository_path(path), "src/a.ts");
        }
        assert_eq!(repository_path("src/work/a/b/c.ts"), "src/work/a/b/c.ts");
    }
}
