//! Which changed files could the failing code have run or read? When unsure, any.

use std::collections::BTreeSet;

use super::Site;
use super::packages::{is_private_to, package_of, used_by};
use crate::repository::file_kind::FileKind;
use crate::snapshot::{Layout, Subject};
use crate::text::{folder_of, is_under, regex};

pub(super) struct Reach<'a> {
    /// `None` where any source is within reach.
    packages: Option<Packages<'a>>,
    /// The failure is in a file of the documentation, as a doctest's is.
    is_in_documentation: bool,
    /// The job builds or tests the documentation.
    is_a_docs_job: bool,
    /// It is a test of an action or a script of CI.
    is_in_ci: bool,
}

struct Packages<'a> {
    layout: &'a Layout,
    /// The folders of the packages that the test may be in.
    homes: BTreeSet<String>,
    /// Those, and all that they use.
    used: BTreeSet<String>,
}

impl<'a> Reach<'a> {
    pub fn new(subject: &'a Subject, site: &Site, job_name: &str) -> Self {
        let mut kinds = site.files.iter().map(|file| FileKind::of(file));
        let layout = subject.layout.as_ref();
        Self {
            is_in_documentation: kinds.any(|kind| kind == FileKind::Documentation),
            is_a_docs_job: regex!(r"(?i)\bdoc(?:s|umentation|tests?)?\b").is_match(job_name),
            is_in_ci: site.test_file.as_deref().map(FileKind::of) == Some(FileKind::Ci),
            packages: layout
                .filter(|_| !is_end_to_end(site, job_name))
                .and_then(|layout| Packages::of(layout, site)),
        }
    }

    pub fn includes(&self, changed: &str) -> bool {
        match (FileKind::of(changed), &self.packages) {
            (FileKind::Documentation, _) => {
                self.is_a_docs_job || (self.is_in_documentation && !folder_of(changed).is_empty())
            }
            (FileKind::Ci, _) => self.is_in_ci,
            (_, None) => true,
            // Another test can leak a port or a timer, but only into the run that it is part of.
            (FileKind::Test, Some(packages)) => packages.is_at_home(changed),
            (FileKind::Settings | FileKind::Source, Some(packages)) => packages.may_read(changed),
        }
    }
}

impl<'a> Packages<'a> {
    fn of(layout: &'a Layout, site: &Site) -> Option<Self> {
        let files = site.test_files(layout)?;
        let homes: BTreeSet<String> = files.iter().map(|file| package_of(layout, file)).collect();
        // A package of nothing but tests reaches the others by their paths, or over the network.
        let only_tests = regex!(r"(?i)integration|(?:^|[/._-])(?:tests?|specs?)$");
        let mut folders = layout.packages.iter().map(|package| &package.folder);
        if folders.any(|folder| only_tests.is_match(folder) && homes.contains(folder)) {
            return None;
        }
        Some(Self {
            layout,
            used: used_by(layout, &homes),
            homes,
        })
    }

    fn is_at_home(&self, changed: &str) -> bool {
        self.homes.contains(&package_of(self.layout, changed))
    }

    fn may_read(&self, changed: &str) -> bool {
        let package = package_of(self.layout, changed);
        let is_inside = self.homes.iter().any(|home| is_under(changed, home));
        // Such as a workspace's lock file, or a folder of shared code without a manifest.
        let is_shared = self.used.iter().any(|used| is_under(used, &package))
            && !is_private_to(self.layout, &package, changed);
        // Packages are listed by their folders, and tools are set up, in the folders above them.
        let is_above = self
            .homes
            .iter()
            .any(|home| is_under(home, folder_of(changed)));
        self.used.contains(&package) || is_inside || is_shared || is_above
    }
}

fn is_end_to_end(site: &Site, job_name: &str) -> bool {
    let words = regex!(concat!(
        r"(?i)(?:^|[^a-z])(?:e2e|end.to.end|acceptance|smoke|system.tests?|cypress|playwright|selenium)",
        r"(?:[^a-z]|$)",
    ));
    site.is_in_a_browser
        || words.is_match(job_name)
        || site
            .test_file
            .as_ref()
            .is_some_and(|file| words.is_match(file))
}
