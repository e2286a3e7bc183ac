//! What a repository says of itself, and which repository the user means.
//!
//! `config` and `flaky_list` are the two files that maintainers keep, and `settings` loads both
//! from the default branch. `packages` reads manifests, and `file_kind` tells what a file is for.
//! `owners` reads CODEOWNERS. `git` asks the local checkout. `address` finds the repository in a
//! flag, the environment or the git remotes.

pub(crate) mod address;
pub(crate) mod config;
pub(crate) mod file_kind;
pub(crate) mod flaky_list;
pub(crate) mod git;
pub(crate) mod owners;
pub(crate) mod packages;
pub(crate) mod settings;
