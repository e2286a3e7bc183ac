//! What is known of the change beyond its files' paths. It holds no source.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::repository::packages::Package;

/// How the repository is divided, at the subject's head.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub packages: Vec<Package>,
    /// For each path that a failure names, the repository's files that it may mean.
    pub files_meant: BTreeMap<String, Vec<String>>,
}

/// What the changed lines hold of the *terms* that failures name: hosts, ports, images and
/// selectors.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Patches {
    /// Each term that was looked for, with the first file in which a changed line holds it.
    pub terms: BTreeMap<String, Option<String>>,
    /// The changed files whose patch GitHub does not give: binary ones, and the very large.
    pub missing: BTreeSet<String>,
    /// The terms that were to be looked for when the patches could not be read.
    pub unread_for: BTreeSet<String>,
}
