//! Which changed files could the failing code have run or read? When unsure, any.

use std::collections::BTreeSet;

use super::Site;
use super::files::ChangedFile;
use super::packages::{package_of, used_by};
use crate::repository::file_kind::FileKind;
use crate::snapshot::{Layout, Subject};
use crate::text::{folder_of, is_under, regex};

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Reach {
    /// The folders of the packages that the test may be in. `None` where any source is within reach.
    homes: Option<BTreeSet<String>>,
    /// The failure is in a file of the documentation, as a doctest's is.
    is_in_documentation: bool,
    /// The job builds or tests the documentation.
    is_a_docs_job: bool,
    /// It is a test of an action or a script of CI.
    is_in_ci: bool,
}

struct Packages<'a> {
    homes: &'a BTreeSet<String>,
    /// Those, and all that they use.
    used: BTreeSet<String>,
    /// The folders that those are below.
    above_used: BTreeSet<String>,
}

impl Reach {
    pub fn new(subject: &Subject, site: &Site, job_name: &str) -> Self {
        let mut kinds = site.files.iter().map(|file| FileKind::of(file));
        let layout = subject.layout.as_ref();
        Self {
            is_in_documentation: kinds.any(|kind| kind == FileKind::Documentation),
            is_a_docs_job: regex!(r"(?i)\bdoc(?:s|umentation|tests?)?\b").is_match(job_name),
            is_in_ci: site.test_file.as_deref().map(FileKind::of) == Some(FileKind::Ci),
            homes: layout
                .filter(|_| !is_end_to_end(site, job_name))
                .and_then(|layout| homes_of(layout, site)),
        }
    }

    /// Those of `files` that it includes.
    pub fn positions_in(&self, files: &[ChangedFile], layout: Option<&Layout>) -> Vec<usize> {
        let packages = layout.zip(self.homes.as_ref());
        let packages = packages.map(|(layout, homes)| Packages::of(layout, homes));
        (0..files.len())
            .filter(|&at| self.includes(&files[at], packages.as_ref()))
            .collect()
    }

    fn includes(&self, changed: &ChangedFile, packages: Option<&Packages>) -> bool {
        match (changed.kind, packages) {
            (FileKind::Documentation, _) => {
                self.is_a_docs_job
                    || (self.is_in_documentation && !folder_of(changed.path).is_empty())
            }
            (FileKind::Ci, _) => self.is_in_ci,
            (_, None) => true,
            // Another test can leak a port or a timer, but only into the run that it is part of.
            (FileKind::Test, Some(packages)) => packages.homes.contains(&changed.package),
            (FileKind::Settings | FileKind::Source, Some(packages)) => packages.may_read(changed),
        }
    }
}

fn homes_of(layout: &Layout, site: &Site) -> Option<BTreeSet<String>> {
    let files = site.test_files(layout)?;
    let homes: BTreeSet<String> = files.iter().map(|file| package_of(layout, file)).collect();
    // A package of nothing but tests reaches the others by their paths, or over the network.
    let only_tests = regex!(r"(?i)integration|(?:^|[/._-])(?:tests?|specs?)$");
    let has_a_manifest = |home: &String| layout.packages.iter().any(|its| its.folder == *home);
    let has_only_tests = |home: &String| only_tests.is_match(home) && has_a_manifest(home);
    (!homes.iter().any(has_only_tests)).then_some(homes)
}

impl<'a> Packages<'a> {
    fn of(layout: &Layout, homes: &'a BTreeSet<String>) -> Self {
        let used = used_by(layout, homes);
        let mut above_used = BTreeSet::new();
        for folder in &used {
            let slashes = folder.match_indices('/').map(|(at, _)| at);
            above_used.extend(slashes.chain([0]).map(|end| folder[..end].to_owned()));
        }
        Self {
            homes,
            used,
            above_used,
        }
    }

    fn may_read(&self, changed: &ChangedFile) -> bool {
        let is_inside = self.homes.iter().any(|home| is_under(changed.path, home));
        // Such as a workspace's lock file, or a folder of shared code without a manifest.
        let is_shared = self.above_used.contains(&changed.package) && !changed.is_private;
        // Packages are listed by their folders, and tools are set up, in the folders above them.
        let folder = folder_of(changed.path);
        let is_above = self.homes.iter().any(|home| is_under(home, folder));
        self.used.contains(&changed.package) || is_inside || is_shared || is_above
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
