//! Questions for the local git checkout. Each gives `None` outside a repository, or without git.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::text::decode;

/// What git prints, if it succeeds.
fn git(arguments: &[&str]) -> Option<String> {
    // Without the flag a read may take the index's lock, and fail a git command of the user's.
    let output = Command::new("git")
        .arg("--no-optional-locks")
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    if !output.status.success() {
        return None;
    }
    Some(decode(&output.stdout).trim_end().to_owned())
}

/// The top folder of the working tree.
pub(crate) fn top() -> Option<PathBuf> {
    git(&["rev-parse", "--show-toplevel"]).map(PathBuf::from)
}

/// The files that git tracks or would track, as paths from `top`.
pub(crate) fn files(top: &Path) -> Option<Vec<String>> {
    let listed = git(&[
        "-C",
        top.to_str()?,
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ])?;
    Some(listed.split_terminator('\0').map(str::to_owned).collect())
}

/// The commit that is checked out.
pub(crate) fn head_commit() -> Option<String> {
    git(&["rev-parse", "--verify", "HEAD"])
}

/// The diff of tracked files against the checked-out commit, without the file `except`.
pub(crate) fn uncommitted_changes(except: &Path) -> Option<String> {
    const DIFF: [&str; 9] = [
        "diff",
        "HEAD",
        "--full-index",
        "--no-ext-diff",
        "--no-textconv",
        "--no-color",
        "--no-relative",
        "--",
        ":/",
    ];
    let excluded = format!(":(exclude,literal){}", except.display());
    // git refuses to exclude a path outside the repository.
    git(&[&DIFF[..], &[&excluded]].concat()).or_else(|| git(&DIFF))
}

/// The branch that is checked out.
pub(crate) fn branch() -> Option<String> {
    git(&["symbolic-ref", "--quiet", "--short", "HEAD"])
}

/// The remote ref that `branch` tracks, such as `refs/heads/main`.
pub(crate) fn tracked_ref(branch: &str) -> Option<String> {
    git(&["config", &format!("branch.{branch}.merge")])
}

/// The name on the remote that the checked-out branch is pushed to.
pub(crate) fn pushed_branch() -> Option<String> {
    let pushed = git(&["rev-parse", "--abbrev-ref", "@{push}"])?;
    let (_remote, branch) = pushed.split_once('/')?;
    Some(branch.to_owned())
}

/// The addresses of the remotes: `upstream` first, then `origin`, then the others.
pub(crate) fn remote_addresses() -> Vec<String> {
    let listed = git(&["remote"]).unwrap_or_default();
    let mut names: Vec<&str> = listed.lines().collect();
    names.sort_by_key(|name| (*name != "upstream", *name != "origin"));
    names
        .into_iter()
        .filter_map(|name| git(&["remote", "get-url", "--", name]))
        .collect()
}
